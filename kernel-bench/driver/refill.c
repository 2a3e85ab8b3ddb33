// SPDX-License-Identifier: GPL-2.0
/* How the driver replaces the buffers that packets have taken. */
#include "receive.h"

static bool stage(struct rx_queue *queue, netmem_ref netmem)
{
	if (!netmem)
		return false;
	queue->pages[queue->page_tail++ & queue->page_mask] = netmem;
	queue->staged_pages++;
	return true;
}

/* Drops the ring's references to used pages, but for the last `kept` that it has allocated. */
static void release_used(struct rx_queue *queue, u32 kept)
{
	while (queue->page_tail - queue->page_kept > kept)
		page_pool_put_full_netmem(queue->pool,
					  queue->pages[queue->page_kept++ & queue->page_mask], true);
}

static bool stage_block(struct rx_queue *queue)
{
	u32 pages = 0;

	while (pages < bench.config.unit_pages && stage(queue, alloc_page_for(queue)))
		pages++;
	if (pages == bench.config.unit_pages)
		return true;
	for (queue->staged_pages -= pages; pages; pages--)
		page_pool_put_full_netmem(queue->pool,
					  queue->pages[--queue->page_tail & queue->page_mask], true);
	return false;
}

/*
 * As mlx5 does. The ring has one slot more than it posts, and a slot keeps its pages until it is
 * filled again. If a block cannot be had, the other empty slots give theirs up first.
 */
static void refill_blocks(struct rx_queue *queue)
{
	u32 unit = bench.config.unit_pages, ring = bench.config.ring_pages;
	u32 missing = queue->owed_bytes / page_bytes() / unit;

	queue->starved = false;
	if (missing < (ring / unit >= 7 ? 2 : 1))
		return;
	for (; missing && !queue->starved; missing--) {
		release_used(queue, ring);
		if (!stage_block(queue)) {
			release_used(queue, ring - (missing - 1) * unit);
			queue->starved = !stage_block(queue);
		}
		if (!queue->starved)
			queue->owed_bytes -= unit * page_bytes();
	}
}

void refill(struct rx_queue *queue)
{
	if (bench.config.posts_blocks)
		return refill_blocks(queue);
	while (queue->owed_bytes >= page_bytes() && stage(queue, alloc_page_for(queue)))
		queue->owed_bytes -= page_bytes();
	queue->starved = queue->owed_bytes >= page_bytes();
}

/* Tells the NIC of new buffers, in whole units. */
void ring_doorbell(struct rx_queue *queue, u64 now)
{
	u32 pages = rounddown(queue->staged_pages, (u32)bench.config.unit_pages);

	nic_advance(queue, now);
	bench.pages_peak = max(bench.pages_peak, provided_pages());
	queue->staged_pages -= pages;
	queue->posted += (u64)pages * page_bytes();
}

/* As bnxt does: if a buffer cannot be replaced, it and those after it go back to the ring. */
bool refill_replace(struct rx_queue *queue, const struct packet *packet)
{
	u32 replaced = 0;

	while (replaced < packet->frag_count && stage(queue, alloc_page_for(queue)))
		replaced++;
	if (replaced == packet->frag_count)
		return true;
	for (u32 index = 0; index < packet->frag_count; index++) {
		if (index < replaced)
			page_pool_put_full_netmem(queue->pool, packet->frags[index].netmem, true);
		else
			stage(queue, packet->frags[index].netmem);
	}
	queue->drops += packet->segments;
	return false;
}
