// SPDX-License-Identifier: GPL-2.0
/* The buffers that an application keeps, the oldest first, and when it returns them. */
#include "rxbench.h"

static u32 count(const struct holdings *holdings)
{
	return holdings->tail - holdings->head;
}

static void grow(struct holdings *holdings)
{
	u32 used = count(holdings), slots = max(2 * used, 1024U);
	struct holding *entries = kvmalloc_array(slots, sizeof(*entries), GFP_KERNEL);

	if (!entries)
		panic("rxbench: no memory for the application's tokens");
	for (u32 index = 0; index < used; index++)
		entries[index] = *holdings_at(holdings, index);
	kvfree(holdings->entries);
	holdings->entries = entries;
	holdings->mask = slots - 1;
	holdings->head = 0;
	holdings->tail = used;
}

void holdings_add(struct holdings *holdings, u64 token, u32 length, u64 due)
{
	if (!holdings->entries || count(holdings) > holdings->mask)
		grow(holdings);
	holdings->entries[holdings->tail++ & holdings->mask] = (struct holding){ token, due, length };
	holdings->space += ALIGN(length, space_unit());
}

/* When a whole batch is first due. */
u64 holdings_next_release(const struct holdings *holdings)
{
	u64 batch = bench.config.release_batch;

	return count(holdings) >= batch ? holdings_at(holdings, batch - 1)->due : NEVER;
}

/* Once a batch is due, the application returns all that are. */
u32 holdings_to_return(struct holdings *holdings, u64 now)
{
	if (holdings_next_release(holdings) <= now) {
		while (holdings->to_return < count(holdings) &&
		       holdings_at(holdings, holdings->to_return)->due <= now)
			holdings->to_return++;
	}
	return holdings->to_return;
}

struct holding holdings_take(struct holdings *holdings)
{
	struct holding holding = *holdings_at(holdings, 0);

	holdings->head++;
	holdings->to_return--;
	holdings->space -= ALIGN(holding.length, space_unit());
	return holding;
}
