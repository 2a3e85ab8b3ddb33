// SPDX-License-Identifier: GPL-2.0
/* The profile: where each CPU was at each tick of a host timer. It needs no cycle counter. */
#include <linux/kallsyms.h>

#include "live.h"

#define PACE_ROUNDS 2000
/* A check that an interrupt of the host has hit must not outweigh the others. */
#define PACE_CYCLES_MAX (4ULL * PACE_ROUNDS)

struct sample {
	unsigned long address;
	u32 slice;
	enum context context;
};

static struct {
	struct sample *samples;
	u32 count, room;
	u64 pace_cycles, pace_rounds;
} __um_apart logs[2];
static u32 slice __um_apart;

/* Work slows down while the host runs something else on the core's other thread. */
static void check_pace(int cpu)
{
	u64 began;

	/* Neither its own code nor misses that are under way may hold the work up. */
	rxbench_work(PACE_ROUNDS / 10);
	mb();
	rmb();
	began = um_cycles();
	rxbench_work(PACE_ROUNDS);
	logs[cpu].pace_cycles += min(um_cycles() - began, PACE_CYCLES_MAX);
	logs[cpu].pace_rounds += PACE_ROUNDS;
}

/* Returns the cycles that all checks of a CPU's pace have taken, and gives their rounds. */
u64 sampler_pace(int cpu, u64 *rounds)
{
	*rounds = READ_ONCE(logs[cpu].pace_rounds);
	return READ_ONCE(logs[cpu].pace_cycles);
}

/* A signal handler, which may have interrupted anything. */
static void take(unsigned long address)
{
	int cpu = raw_smp_processor_id();
	enum context context = in_serving_softirq() ? CONTEXT_softirq : task_context();

	if (bench.stopped || um_idle[cpu].is_idle || logs[cpu].count == logs[cpu].room)
		return;
	check_pace(cpu);
	logs[cpu].samples[logs[cpu].count++] = (struct sample){ address, READ_ONCE(slice), context };
}

static void start_here(void *errors)
{
	((int *)errors)[smp_processor_id()] = um_sample_every(bench.config.sample_ns, take);
}

int sampler_start(void)
{
	const struct rxbench_config *config = &bench.config;
	int errors[2];

	for (int cpu = 0; cpu < 2; cpu++) {
		/* With room for a run that starts or ends late. */
		logs[cpu].room = (config->warmup_ns + config->duration_ns + NSEC_PER_SEC) / config->sample_ns;
		logs[cpu].samples = kvcalloc(logs[cpu].room, sizeof(struct sample), GFP_KERNEL);
		if (!logs[cpu].samples)
			return -ENOMEM;
	}
	on_each_cpu(start_here, errors, true);
	return errors[0] ?: errors[1];
}

void sampler_next_slice(void)
{
	WRITE_ONCE(slice, slice + 1);
}

/* Prints `sample SNAPSHOT CPU CONTEXT FUNCTION`, with the number of the snapshot that came next. */
void sampler_report(void)
{
#define X(name) #name,
	static const char *const contexts[] = { CONTEXTS(X) };
#undef X

	for (int cpu = 0; cpu < 2; cpu++) {
		for (u32 index = 0; index < logs[cpu].count; index++) {
			const struct sample *sample = &logs[cpu].samples[index];

			print("sample %u %d %s ", sample->slice, cpu, contexts[sample->context]);
			if (is_kernel_text(sample->address))
				print("%ps\n", (void *)sample->address);
			else
				print("[host]\n");
		}
	}
}
