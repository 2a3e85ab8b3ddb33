// SPDX-License-Identifier: GPL-2.0
/*
 * The order in which pages start. They are sorted after binding, and lose that over seconds. A run
 * is shorter, so it can start from either end.
 */
#include <linux/prandom.h>
#include <linux/sort.h>

#include "live.h"

static int by_address(const void *left, const void *right)
{
	return cmp_int(*(const unsigned long *)left, *(const unsigned long *)right);
}

static void shuffle(netmem_ref *pages, u32 count)
{
	struct rnd_state random;

	prandom_seed_state(&random, (bench.config.seed + 1) * GOLDEN_RATIO_64);
	for (; count > 1; count--) {
		u32 other = reciprocal_scale(prandom_u32_state(&random), count);

		swap(pages[count - 1], pages[other]);
	}
}

static u32 take(struct page_pool *pool, netmem_ref *pages, u32 wanted)
{
	u32 count = 0;

	while (count < wanted && (pages[count] = page_pool_alloc_netmems(pool, GFP_KERNEL)))
		count++;
	return count;
}

/* Takes the pages that will circulate, and deals them to the ring, the pool and the provider. */
void order_deal(struct page_pool *pool, void (*post)(netmem_ref netmem))
{
	const struct rxbench_config *config = &bench.config;
	u32 wanted = max(config->dealt_pages, config->spare_pages), count, next = 0;
	netmem_ref *pages = kvcalloc(wanted + 1, sizeof(*pages), GFP_KERNEL);

	if (!pages)
		panic("rxbench: no memory to deal pages");
	/* Spare pages stay posted for packets that never come. */
	take(pool, pages, config->spare_pages);
	count = take(pool, pages, config->dealt_pages);
	sort(pages, count, sizeof(*pages), by_address, NULL);
	if (config->shuffled)
		shuffle(pages, count);
	while (next < min_t(u32, count, config->ring_pages))
		post(pages[next++]);
	for (u32 pooled = 0; pooled < config->pool_size && next < count; pooled++)
		page_pool_put_full_netmem(pool, pages[next++], false);
	/* The pool's ring is full now. A provider hands out first what it got last. */
	while (count > next)
		page_pool_put_full_netmem(pool, pages[--count], false);
	kvfree(pages);
}
