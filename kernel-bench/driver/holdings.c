// SPDX-License-Identifier: GPL-2.0
/* The buffers that an application keeps, the oldest first, and when it returns them. */
#include "rxbench.h"

static u32 count(const struct holdings *holdings)
{
	return holdings->tail - holdings->head;
}

/* Makes room for that many more. */
void holdings_reserve(struct holdings *holdings, u32 more)
{
	u32 used = count(holdings), slots;
	struct holding *entries;

	if (holdings->entries && used + more <= holdings->mask + 1)
		return;
	slots = roundup_pow_of_two(max(used + more, 1024U));
	entries = kvmalloc_array(slots, sizeof(*entries), GFP_KERNEL);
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
		/* They fall due in order, so if the newest is due, all are. */
		if (holdings_at(holdings, count(holdings) - 1)->due <= now)
			holdings->to_return = count(holdings);
		while (holdings->to_return < count(holdings) &&
		       holdings_at(holdings, holdings->to_return)->due <= now)
			holdings->to_return++;
	}
	return holdings->to_return;
}
