// SPDX-License-Identifier: GPL-2.0
/* The probes that are too long to be inline, and the reader's artificial work. */
#include <net/hotdata.h>

#include "live.h"

/* Work is cut into pieces of this many rounds, so that interrupts can come between them. */
#define WORK_PIECE 4096
#define CALIBRATION_STEPS 200
#define CALIBRATION_TRIES 200
#define MULTIPLIES_IN_STEP 32
/* Of every x86-64 core since 2011. */
#define MULTIPLY_LATENCY 3

struct probes rxbench_probes;
/* The cycles of the time stamp counter in a thousand of the core. */
static u64 calibration_cycles __read_mostly;

/* A round is two instructions in one cycle. They fill the core's window, as real work does. */
noinline __aligned(64) void rxbench_work(u64 rounds)
{
	asm volatile("1: dec %0; jg 1b" : "+r"(rounds) : : "cc");
}

/* A chain of multiplications takes as long when another thread shares the core. The work does not. */
void work_calibrate(void)
{
	u64 least = U64_MAX, product = 1;

	for (u32 try = 0; try < CALIBRATION_TRIES; try++) {
		u64 began = um_cycles();

		for (u32 step = 0; step < CALIBRATION_STEPS; step++)
			asm volatile(".rept %c1; imul %0, %0; .endr" : "+r"(product) : "i"(MULTIPLIES_IN_STEP));
		least = min(least, um_cycles() - began);
	}
	calibration_cycles = least * 1000 / (CALIBRATION_STEPS * MULTIPLIES_IN_STEP * MULTIPLY_LATENCY);
	report("core_kilocycle", calibration_cycles);
	rxbench_probes.frag_rounds = bench.config.frag_work_cycles * 1000 / calibration_cycles;
}

void reader_work(u64 bytes)
{
	s64 rounds = bench.config.byte_work_millicycles ?
			     bytes * bench.config.byte_work_millicycles / calibration_cycles : 0;

	for (; rounds > 0; rounds -= WORK_PIECE) {
		rxbench_work(min(rounds, WORK_PIECE));
		um_poll();
		cond_resched();
	}
}

static u64 recycled_here(const struct page_pool *pool)
{
	const struct page_pool_recycle_stats *stats = pool ? this_cpu_ptr(pool->recycle_stats) : NULL;

	return stats ? stats->cached + stats->ring + stats->ring_full + stats->released_refcnt : 0;
}

/* Books what this CPU has spent since the last call to the context that ends now. */
static void book(enum context context)
{
	static struct { struct spending spending; } __um_apart booked[2];
	int cpu = raw_smp_processor_id();
	struct spending *before = &booked[cpu].spending, *spent = &rxbench_here()->spent[context];
	struct spending now = {
		.cycles = um_cycles() - um_idle[cpu].cycles,
		.payload_last = recycled_here(bench.queues->pool),
		.header_last = recycled_here(rxbench_probes.header_pool),
	};

	spent->cycles += now.cycles - before->cycles;
	spent->payload_last += now.payload_last - before->payload_last;
	spent->header_last += now.header_last - before->header_last;
	*before = now;
}

/* All readers share a CPU. One that is preempted inside a call leaves the rest of it to the next. */
enum context task_context(void)
{
	return raw_smp_processor_id() == (int)bench.config.reader_cpu ?
		       READ_ONCE(rxbench_probes.reader_context) : CONTEXT_other;
}

void rxbench_run_softirq(void (*action)(void))
{
	bool is_measured = READ_ONCE(rxbench_probes.napi);

	if (is_measured)
		book(task_context());
	action();
	if (is_measured)
		book(CONTEXT_softirq);
}

static void enter(enum context context)
{
	book(task_context());
	WRITE_ONCE(rxbench_probes.reader_context, context);
}

void reader_begins_read(void)
{
	rxbench_count(reads);
	enter(CONTEXT_read);
}

void reader_begins_release(void)
{
	rxbench_count(releases);
	enter(CONTEXT_release);
}

void reader_ends_call(void)
{
	enter(CONTEXT_other);
	um_poll();
	cond_resched();
}

void rxbench_flushed(const struct sk_buff *skb)
{
	struct probe_counters *counters = rxbench_here();
	enum context reader;

	counters->flushed++;
	/* The other CPU frees only ACKs. */
	if (raw_smp_processor_id() != SOFTIRQ_CPU || !rxbench_probes.napi)
		return;
	reader = READ_ONCE(rxbench_probes.reader_context);
	counters->flushed_in_read += reader == CONTEXT_read;
	counters->flushed_in_release += reader == CONTEXT_release;
	counters->flushed_direct += rxbench_probes.napi->list_owner == SOFTIRQ_CPU;
	counters->defer_cycles += um_cycles() - skb->tstamp;
}

static enum lock_kind kind_of(const void *lock)
{
	const struct skb_defer_node *node = per_cpu_ptr(net_hotdata.skb_defer_nodes, SOFTIRQ_CPU);

	if (!bench.started_at)
		return LOCK_other;
	if (lock == &bench.queues->pool->ring.producer_lock)
		return LOCK_payload;
	if (rxbench_probes.header_pool && lock == &rxbench_probes.header_pool->ring.producer_lock)
		return LOCK_header;
	if (lock >= (const void *)node && lock < (const void *)(node + 1))
		return LOCK_defer;
	for_each_flow(flow) {
		if (lock == &flow->receiver->sk->sk_lock.slock)
			return LOCK_socket;
		if (lock == &flow->receiver->sk->sk_user_frags.xa_lock)
			return LOCK_tokens;
	}
	return LOCK_other;
}

/* Every spinlock that is found taken comes here, so one that is free pays nothing. */
void rxbench_lock_wait(struct qspinlock *lock, u32 value)
{
	u64 began = um_cycles();
	enum lock_kind kind = kind_of(lock);

	queued_spin_lock_slowpath(lock, value);
	rxbench_count(waits[kind]);
	rxbench_here()->wait_cycles[kind] += um_cycles() - began;
}
