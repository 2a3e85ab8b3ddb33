// SPDX-License-Identifier: GPL-2.0
/*
 * The two host cores under the CPUs. In a virtual machine they move, so their distance is measured
 * around each run.
 */
#include <linux/delay.h>
#include <linux/sort.h>

#include "live.h"

#define BATCHES 15
#define TRIPS_IN_BATCH 20
#define PLACEMENT_TRIES 100

static struct { u32 count; } __um_apart ball;

static void wait_for_ball(u32 count)
{
	while (READ_ONCE(ball.count) != count)
		;
}

static void return_ball(void *unused)
{
	for (u32 trip = 0; trip < BATCHES * TRIPS_IN_BATCH; trip++) {
		wait_for_ball(2 * trip + 1);
		WRITE_ONCE(ball.count, 2 * trip + 2);
	}
}

static int by_size(const void *left, const void *right)
{
	return cmp_int(*(const u64 *)left, *(const u64 *)right);
}

/* The picoseconds in which a cache line goes to the other core and comes back. */
u64 cores_round_trip(void)
{
	u64 times[BATCHES];
	u32 count = 0;

	guard(preempt)();
	WRITE_ONCE(ball.count, 0);
	smp_call_function_single(!SOFTIRQ_CPU, return_ball, NULL, false);
	for (u32 batch = 0; batch < BATCHES; batch++) {
		u64 began = ktime_get_ns();

		for (u32 trip = 0; trip < TRIPS_IN_BATCH; trip++) {
			WRITE_ONCE(ball.count, ++count);
			wait_for_ball(++count);
		}
		times[batch] = ktime_get_ns() - began;
	}
	sort(times, BATCHES, sizeof(*times), by_size, NULL);
	return times[BATCHES / 2] * 1000 / TRIPS_IN_BATCH;
}

static void pin(void *errors)
{
	int cpu = smp_processor_id();

	((int *)errors)[cpu] = um_pin(cpu ? bench.config.host_core_1 : bench.config.host_core_0);
}

/* Returns -EAGAIN if the cores are not as far apart as the run wants. */
int cores_claim(void)
{
	int errors[2];

	on_each_cpu(pin, errors, true);
	if (errors[0] || errors[1])
		return errors[0] ?: errors[1];
	for (u32 try = 0; try < PLACEMENT_TRIES; try++) {
		u64 round_trip_ns;

		WRITE_ONCE(um_idle_spins, true);
		round_trip_ns = cores_round_trip() / 1000;
		if (round_trip_ns >= bench.config.round_trip_min_ns &&
		    round_trip_ns <= bench.config.round_trip_max_ns)
			return 0;
		/* A hypervisor may put a core that has slept somewhere else. */
		WRITE_ONCE(um_idle_spins, false);
		msleep(2);
	}
	return -EAGAIN;
}
