// SPDX-License-Identifier: GPL-2.0
/* A collective: each flow brings one message, and the next step waits for all of them. */
#include <net/ip.h>
#include <net/tcp.h>

#include "rxbench.h"

static DECLARE_WAIT_QUEUE_HEAD(step_ends);
static u64 start, timeouts_before, probes_before;
static u32 whole;

u64 sender_timeouts(void)
{
	return snmp_fold_field(dev_net(bench.sender)->mib.net_statistics, LINUX_MIB_TCPTIMEOUTS);
}

u64 sender_loss_probes(void)
{
	return snmp_fold_field(dev_net(bench.sender)->mib.net_statistics, LINUX_MIB_TCPLOSSPROBES);
}

int steps_write(struct flow *flow)
{
	int error = 0;

	start = start ?: bench.started_at;
	for (u64 step = 0; !error; step++) {
		wait_event_idle(step_ends, bench.steps == step);
		sleep_until(start);
		error = write_all(flow->sender, bench.config.write_size);
	}
	return error;
}

static void end_step(u64 now)
{
	/* The probe for a lone segment waits as long as a timeout, and is not counted as one. */
	bool probed_late = sender_loss_probes() > probes_before &&
			   now - start >= jiffies_to_nsecs(TCP_RTO_MIN);

	latency_add(now - start);
	bench.steps++;
	bench.steps_timed_out += probed_late || sender_timeouts() > timeouts_before;
	timeouts_before = sender_timeouts();
	probes_before = sender_loss_probes();
	whole = 0;
	start = now + bench.config.compute_ns;
	wake_up_all(&step_ends);
}

/* The time of holding starts when a message is whole. */
void steps_count_read(struct flow *flow)
{
	struct holdings *holdings = &flow->holdings;
	u64 now = ktime_get_ns(), size = bench.config.write_size;
	bool is_whole = flow->bytes_read == (flow->messages + 1) * size;

	if (!bench.config.collective || !is_whole)
		return;
	for (u32 at = holdings->tail; at != holdings->head; at--) {
		struct holding *holding = &holdings->entries[(at - 1) & holdings->mask];

		if (holding->due < UNTIL_WHOLE)
			break;
		holding->due = now + bench.config.hold_ns;
	}
	flow->messages++;
	if (++whole == bench.config.flows)
		end_step(now);
}
