// SPDX-License-Identifier: GPL-2.0
/* Runs the traffic, and prints `result NAME VALUE` lines on the host's standard output. */
#include "receive.h"

/* Wide enough to cover a jiffy, and a slot of the timer wheel that holds the first timeout. */
#define START_PHASE_NS (8 * NSEC_PER_MSEC)
/* Not a round number, so that samples do not fall in step with holds or jiffies. */
#define CENSUS_INTERVAL_NS 487000
#define STALL_NS (30ULL * NSEC_PER_SEC)

#define COUNTERS(X)                                                                                \
	X(bytes) X(segments) X(drops) X(socket_drops) X(retransmits) X(timeouts) X(loss_probes)    \
	X(acks) X(interrupts) X(polls) X(enospc) X(lost) X(packets) X(bare_acks) X(skbs) X(answered) \
	X(steps) X(steps_timed_out)
#define PLACES(X) X(ring) X(pool) X(provider) X(receive_queue) X(out_of_order) X(held)

struct counters {
#define X(name) u64 name;
	COUNTERS(X)
#undef X
	struct page_pool_stats pool;
};

static void read_counters(struct counters *counters)
{
	*counters = (struct counters){};
	local_bh_disable();
	for_each_queue(queue) {
		/* Drops at an empty ring are counted only when someone looks. */
		if (!queue->posted)
			nic_advance(queue, ktime_get_ns());
		counters->segments += queue->segments;
		counters->packets += queue->packets;
		counters->bare_acks += queue->bare_acks;
		counters->lost += queue->lost;
		counters->drops += queue->drops;
		counters->interrupts += queue->interrupts;
		counters->polls += queue->polls;
		page_pool_get_stats(queue->pool, &counters->pool);
	}
	for_each_flow(flow) {
		counters->bytes += flow->bytes_read;
		counters->socket_drops += atomic_read(&flow->receiver->sk->sk_drops);
		counters->retransmits += tcp_sk(flow->sender->sk)->total_retrans;
		counters->acks += flow->acks;
		counters->answered += flow->answered;
		counters->enospc += flow->enospc;
	}
	counters->skbs = snmp_fold_field(dev_net(bench.receiver)->mib.ip_statistics, IPSTATS_MIB_INPKTS);
	counters->timeouts = sender_timeouts();
	counters->steps = bench.steps;
	counters->steps_timed_out = bench.steps_timed_out;
	counters->loss_probes = sender_loss_probes();
	local_bh_enable();
}

static u64 buffer_space(const struct sk_buff *skb)
{
	u64 space = skb->truesize - SKB_TRUESIZE(skb_end_offset(skb));
	const struct sk_buff *member;

	skb_walk_frags(skb, member)
		space -= SKB_TRUESIZE(skb_end_offset(member));
	return space;
}

u64 out_of_order_bytes(struct sock *sk)
{
	struct sk_buff *skb;
	u64 bytes = 0;

	skb_rbtree_walk(skb, &tcp_sk(sk)->out_of_order_queue)
		bytes += skb->len;
	return bytes;
}

/* What the pools have taken from their provider or the page allocator. */
u64 provided_pages(void)
{
	u64 pages = 0;

	for_each_queue(queue) {
		const struct page_pool *pool = queue->pool;

		if (pool)
			pages += pool->pages_state_hold_cnt - (u32)atomic_read(&pool->pages_state_release_cnt);
	}
	return pages;
}

/* Bottom halves must be off. */
void take_census(struct census *census)
{
	*census = (struct census){};
	for_each_queue(queue) {
		census->ring += queue->posted + (u64)(queue->staged_pages + queue->spare_count) * page_bytes();
		census->pool += (u64)idle_pages(queue->pool) * page_bytes();
	}
	if (bench.config.api != RXBENCH_COPY)
		census->provider = bench.config.memory_size - provided_pages() * page_bytes();
	for_each_flow(flow) {
		struct sock *sk = flow->receiver->sk;
		struct sk_buff *skb;

		skb_queue_walk(&sk->sk_receive_queue, skb)
			census->receive_queue += buffer_space(skb);
		skb_rbtree_walk(skb, &tcp_sk(sk)->out_of_order_queue)
			census->out_of_order += buffer_space(skb);
		census->held += flow->holdings.space;
	}
}

/* Sleeps until the end, and reports where the memory was on average. */
static void watch_memory(u64 end)
{
	struct census sum = {}, census;
	u64 samples = 0;

	do {
		sleep_until(min(ktime_get_ns() + CENSUS_INTERVAL_NS, end));
		local_bh_disable();
		take_census(&census);
		local_bh_enable();
#define X(name) sum.name += census.name;
		PLACES(X)
#undef X
		samples++;
	} while (ktime_get_ns() < end);
#define X(name) report("space_" #name, sum.name / samples);
	PLACES(X)
#undef X
}

static void report_counters(const struct counters *before, const struct counters *after)
{
#define X(name) report(#name, after->name - before->name);
	COUNTERS(X)
#undef X
#define X(name) report("alloc_" #name, after->pool.alloc_stats.name - before->pool.alloc_stats.name);
	POOL_ALLOC_COUNTERS(X)
#undef X
#define X(name) \
	report("recycle_" #name, after->pool.recycle_stats.name - before->pool.recycle_stats.name);
	POOL_RECYCLE_COUNTERS(X)
#undef X
	report("drops_with_warmup", after->lost + after->drops + after->socket_drops);
}

static void report_flows(u64 since)
{
	u64 rcvbuf = 0, silent = 0;

	for_each_flow(flow) {
		rcvbuf += flow->receiver->sk->sk_rcvbuf;
		silent += flow->last_read_at < since;
	}
	report("rcvbuf", rcvbuf / bench.config.flows);
	report("flows_silent", silent);
}

static u64 last_read_at(void)
{
	u64 time = bench.started_at;

	for_each_flow(flow)
		time = max(time, flow->last_read_at);
	return time;
}

/* Goes on after the measurement until something is read, or nothing has been for STALL_NS. */
static bool has_stalled(u64 end)
{
	/* Quick retries would cost real time, and slow ones find the same pages. */
	if (bench.config.refill_retry_ns)
		bench.config.refill_retry_ns = max_t(u64, bench.config.refill_retry_ns, NSEC_PER_MSEC);
	while (last_read_at() <= end) {
		if (ktime_get_ns() >= last_read_at() + STALL_NS)
			return true;
		sleep_until(ktime_get_ns() + NSEC_PER_MSEC);
	}
	return false;
}

int measure(void)
{
	const struct rxbench_config *config = &bench.config;
	struct counters before, after;
	bool comes_up = true;
	u64 begin, end;

	for (u32 joined = 0; joined < 2 * config->flows; joined++)
		wait_for_completion(&bench.joined);
	for_each_queue(queue)
		comes_up &= !(config->needs_full_ring && queue->first_fill_failed);
	sleep_until(ktime_get_ns() + link_random_below(START_PHASE_NS));
	bench.started_at = ktime_get_ns();
	begin = bench.started_at + config->warmup_ns;
	end = begin + config->duration_ns;
	trace_begin();
	if (comes_up)
		complete_all(&bench.started);

	sleep_until(begin);
	read_counters(&before);
	latency_restart();
	watch_memory(end);
	read_counters(&after);
	report("latency_p50_ns", latency_percentile(50));
	report("latency_p99_ns", latency_percentile(99));
	report("space_peak", bench.pages_peak * page_bytes());
	report_counters(&before, &after);
	report_flows(begin);
	trace_flush();
	bench.config.trace_fd = 0;
	report("came_up", comes_up);
	report("stalled", !comes_up || has_stalled(end));
	bench.stopped = true;
	return 0;
}
