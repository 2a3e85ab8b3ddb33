/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counters that kernelbench/live/edits.py puts into the stack. Each CPU has its own.
 *
 * Next to nothing is counted for each page. Twenty more instructions there keep the misses on
 * reference counts from overlapping, which makes a release half as costly again.
 */
#ifndef RXBENCH_PROBES_H
#define RXBENCH_PROBES_H

#include <linux/preempt.h>
#include <linux/skbuff.h>
#include <net/page_pool/types.h>
#include <shared/polled.h>

/* What a CPU is doing. The reader says which of the first three. */
#define CONTEXTS(X) X(other) X(read) X(release) X(softirq)
#define LOCKS(X) X(payload) X(header) X(defer) X(socket) X(tokens) X(other)
#define EVENTS(X)                                                                                  \
	X(tcp_skbs) X(skbs_read) X(deferred) X(defer_kicks) X(defer_cycles) X(flushes) X(flushed)  \
	X(flushed_in_read) X(flushed_in_release) X(flushed_direct) X(last_refill) X(reads)         \
	X(releases)

#define X(name) CONTEXT_##name,
enum context { CONTEXTS(X) CONTEXT_COUNT };
#undef X
#define X(name) LOCK_##name,
enum lock_kind { LOCKS(X) LOCK_COUNT };
#undef X

/* Cycles, and the pages of each pool whose last reference was dropped. */
struct spending {
	u64 cycles, payload_last, header_last;
};

struct probe_counters {
#define X(name) u64 name;
	EVENTS(X)
#undef X
	struct spending spent[CONTEXT_COUNT];
	u64 waits[LOCK_COUNT], wait_cycles[LOCK_COUNT];
} __um_apart;

struct probes {
	struct probe_counters cpus[2];
	enum context reader_context __um_apart;
	/* These do not change during a run. */
	const struct napi_struct *napi __um_apart;
	const struct page_pool *header_pool;
	u32 frag_rounds;
};

extern struct probes rxbench_probes;

#define rxbench_here() (&rxbench_probes.cpus[raw_smp_processor_id()])
#define rxbench_count(event) (rxbench_here()->event++)

void rxbench_work(u64 rounds);
void rxbench_flushed(const struct sk_buff *skb);
void rxbench_run_softirq(void (*action)(void));

static inline void rxbench_frag_work(void)
{
	if (rxbench_probes.frag_rounds)
		rxbench_work(rxbench_probes.frag_rounds);
}

/* Nothing reads the time stamp of an skb that only waits to be freed. */
static inline void rxbench_deferred(struct sk_buff *skb)
{
	rxbench_count(deferred);
	skb->tstamp = um_cycles();
}

/* These are in the lock's own cache line, so they add no miss. */
static inline void rxbench_producer_locked(struct page_pool *pool)
{
	int cpu = raw_smp_processor_id();

	pool->ring.producer_takes++;
	if (unlikely(pool->ring.producer_cpu != cpu)) {
		pool->ring.producer_cpu = cpu;
		pool->ring.producer_handoffs++;
	}
}

#endif
