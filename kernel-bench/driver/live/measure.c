// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the traffic, and prints all counters as they were every few milliseconds. The host can then
 * leave out the slices in which something else had one of the cores.
 */
#include <linux/delay.h>

#include "live.h"

/* For headers, skbs, and the nodes of the tokens' xarray that wait for RCU. */
#define TOUCHED_PAGES (SZ_32M / PAGE_SIZE)
#define SNAPSHOT_COUNTERS(X)                                                                       \
	X(ns) X(cycles) X(bytes) X(acks) X(enospc) QUEUE_COUNTERS(X)
/* Where the payload is at that moment, in bytes. */
#define GAUGES(X) X(queued) X(backlog) X(held) X(pooled)

extern unsigned int sysctl_sched_base_slice;

struct pool_snapshot {
	struct page_pool_stats stats;
	u64 takes, handoffs, ring_puts[2];
};

struct snapshot {
#define X(name) u64 name;
	SNAPSHOT_COUNTERS(X) GAUGES(X)
#undef X
	struct pool_snapshot payload, header;
	u64 ran_ns[2], idle[2], ipis[2], pace_cycles[2], pace_rounds[2];
	struct probe_counters cpus[2];
};

static struct snapshot *snapshots;
static u32 taken, wanted;
static struct hrtimer timer;
static DECLARE_COMPLETION(finished);

static void take_pool_snapshot(struct pool_snapshot *snapshot, const struct page_pool *pool)
{
	page_pool_get_stats(pool, &snapshot->stats);
	snapshot->takes = READ_ONCE(pool->ring.producer_takes);
	snapshot->handoffs = READ_ONCE(pool->ring.producer_handoffs);
	for (int cpu = 0; cpu < 2; cpu++)
		snapshot->ring_puts[cpu] = per_cpu_ptr(pool->recycle_stats, cpu)->ring;
}

static void take_snapshot(struct snapshot *snapshot)
{
	snapshot->ns = ktime_get_ns();
	snapshot->cycles = um_cycles();
	for (int cpu = 0; cpu < 2; cpu++) {
		snapshot->ran_ns[cpu] = um_ran_ns(cpu);
		snapshot->idle[cpu] = READ_ONCE(um_idle[cpu].cycles);
		snapshot->ipis[cpu] = READ_ONCE(um_idle[cpu].ipis);
		snapshot->pace_cycles[cpu] = sampler_pace(cpu, &snapshot->pace_rounds[cpu]);
		snapshot->cpus[cpu] = rxbench_probes.cpus[cpu];
	}
	for_each_flow(flow) {
		const struct sock *sk = flow->receiver->sk;
		u32 copied = READ_ONCE(tcp_sk(sk)->copied_seq);

		snapshot->bytes += READ_ONCE(flow->bytes_read);
		snapshot->enospc += READ_ONCE(flow->enospc);
		snapshot->held += READ_ONCE(flow->holdings.space);
		snapshot->queued += READ_ONCE(tcp_sk(sk)->rcv_nxt) - copied;
		snapshot->backlog += READ_ONCE(sk->sk_backlog.len);
	}
#define X(name) snapshot->name = live.name;
	QUEUE_COUNTERS(X)
#undef X
	snapshot->acks = sender_acks();
	snapshot->pooled = (u64)idle_pages(bench.queues->pool) * PAGE_SIZE;
	take_pool_snapshot(&snapshot->payload, bench.queues->pool);
	if (live.header_pool)
		take_pool_snapshot(&snapshot->header, live.header_pool);
}

/* A timer, since a task would have to compete with those that are measured. */
static enum hrtimer_restart on_timer(struct hrtimer *unused)
{
	take_snapshot(&snapshots[taken++]);
	sampler_next_slice();
	if (taken == wanted) {
		queue_end();
		complete(&finished);
		return HRTIMER_NORESTART;
	}
	hrtimer_forward_now(&timer, bench.config.slice_ns);
	return HRTIMER_RESTART;
}

static void print_pool(const char *pool, const struct pool_snapshot *snapshot)
{
	const struct page_pool_stats *stats = &snapshot->stats;

	print(" %s_takes=%llu %s_handoffs=%llu", pool, snapshot->takes, pool, snapshot->handoffs);
	for (int cpu = 0; cpu < 2; cpu++)
		print(" %s_ring_puts.%d=%llu", pool, cpu, snapshot->ring_puts[cpu]);
#define X(name) print(" %s_alloc_" #name "=%llu", pool, stats->alloc_stats.name);
	POOL_ALLOC_COUNTERS(X)
#undef X
#define X(name) print(" %s_recycle_" #name "=%llu", pool, stats->recycle_stats.name);
	POOL_RECYCLE_COUNTERS(X)
#undef X
}

static void print_cpu(const struct snapshot *snapshot, int cpu)
{
	const struct probe_counters *counters = &snapshot->cpus[cpu];

#define ONE(name, value) print(" " name ".%d=%llu", cpu, value);
	ONE("ran_ns", snapshot->ran_ns[cpu])
	ONE("idle", snapshot->idle[cpu])
	ONE("ipis", snapshot->ipis[cpu])
	ONE("pace_cycles", snapshot->pace_cycles[cpu])
	ONE("pace_rounds", snapshot->pace_rounds[cpu])
#define X(name) ONE(#name, counters->name)
	EVENTS(X)
#undef X
#define X(name)                                                                                    \
	ONE("cycles_" #name, counters->spent[CONTEXT_##name].cycles)                               \
	ONE("payload_last_" #name, counters->spent[CONTEXT_##name].payload_last)                   \
	ONE("header_last_" #name, counters->spent[CONTEXT_##name].header_last)
	CONTEXTS(X)
#undef X
#define X(name)                                                                                    \
	ONE(#name "_waits", counters->waits[LOCK_##name])                                          \
	ONE(#name "_wait_cycles", counters->wait_cycles[LOCK_##name])
	LOCKS(X)
#undef X
#undef ONE
}

static void print_snapshot(const struct snapshot *snapshot)
{
	print("snapshot");
#define X(name) print(" " #name "=%llu", snapshot->name);
	SNAPSHOT_COUNTERS(X) GAUGES(X)
#undef X
	print_pool("payload", &snapshot->payload);
	print_pool("header", &snapshot->header);
	print_cpu(snapshot, 0);
	print_cpu(snapshot, 1);
	print("\n");
}

static void report_sockets(void)
{
	u64 drops = 0, rcvbuf = 0;

	for_each_flow(flow) {
		drops += atomic_read(&flow->receiver->sk->sk_drops);
		rcvbuf += flow->receiver->sk->sk_rcvbuf;
	}
	report("lost", drops + sender_acks_lost());
	report("rcvbuf", rcvbuf / bench.config.flows);
}

/* The host maps a page when it is first touched. These are the ones that the run allocates next. */
static void touch_free_pages(void)
{
	bool copies = bench.config.api == RXBENCH_COPY;
	struct page *page, *next;
	LIST_HEAD(pages);

	for (u32 count = 0; count < TOUCHED_PAGES + (copies ? bench.config.dealt_pages : 0); count++) {
		page = alloc_page(GFP_KERNEL | __GFP_NOWARN);
		if (!page)
			break;
		WRITE_ONCE(*(u8 *)page_address(page), 0);
		list_add(&page->lru, &pages);
	}
	list_for_each_entry_safe(page, next, &pages, lru)
		__free_page(page);
}

static int run_traffic(void)
{
	const struct rxbench_config *config = &bench.config;
	int error;

	wanted = DIV_ROUND_UP(config->duration_ns, config->slice_ns) + 1;
	snapshots = kvcalloc(wanted, sizeof(*snapshots), GFP_KERNEL);
	if (!snapshots)
		return -ENOMEM;
	sysctl_sched_base_slice = config->sched_slice_ns;
	work_calibrate();
	bench.started_at = ktime_get_ns();
	complete_all(&bench.started);
	error = sampler_start() ?: queue_begin();
	if (error)
		return error;
	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, config->warmup_ns, HRTIMER_MODE_REL_PINNED_HARD);
	wait_for_completion(&finished);
	bench.stopped = true;
	return 0;
}

int measure(void)
{
	int error = set_cpus_allowed_ptr(current, cpumask_of(SOFTIRQ_CPU));

	for_each_flow(flow)
		wait_for_completion(&bench.joined);
	touch_free_pages();
	error = error ?: cores_claim();
	if (error == -EAGAIN) {
		report("round_trip_before_ps", cores_round_trip());
		report("placed", false);
		return 0;
	}
	if (error)
		return error;
	report("round_trip_before_ps", cores_round_trip());
	error = run_traffic();
	if (error)
		return error;
	/* The readers finish what is queued. */
	msleep(2);
	report("round_trip_after_ps", cores_round_trip());
	WRITE_ONCE(um_idle_spins, false);
	report_sockets();
	for (u32 index = 0; index < taken; index++)
		print_snapshot(&snapshots[index]);
	sampler_report();
	report("placed", true);
	return 0;
}
