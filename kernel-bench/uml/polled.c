// SPDX-License-Identifier: GPL-2.0
/*
 * IPIs and timers without signals. A signal costs tens of thousands of cycles, and masking one a
 * system call. Here each is a word in memory, at which a CPU looks when idle and now and then.
 */
#include <time.h>

#include <kern_util.h>
#include <os.h>
#include <polled.h>
#include <smp.h>

/* The first CPU waits for the NIC's interrupt. The other has only ticks and IPIs to take. */
#define POLLS_TO_SKIP(cpu) ((cpu) ? 255 : 7)
#define CALIBRATION_NS 1000000
#define NAP_NS 10000
#define NEVER (~0ULL)

extern char init_task[];

__thread int um_cpu_number, um_polls_to_skip;
__thread void *um_current = init_task;

struct um_idle um_idle[CONFIG_NR_CPUS];
int um_idle_spins __um_apart;

static struct {
	unsigned int vectors;
} __um_apart mailboxes[CONFIG_NR_CPUS];

static struct {
	unsigned long long due, period;
} __um_apart timers[CONFIG_NR_CPUS] = { [0 ... CONFIG_NR_CPUS - 1] = { .due = NEVER } };

/* A timer that fires a little early is set again, so the rate need not be exact. */
static unsigned long long cycles_in(unsigned long long nsecs)
{
	static unsigned long long per_1024_ns;

	if (!per_1024_ns) {
		unsigned long long began = os_nsecs(), cycles = um_cycles(), passed;

		while ((passed = os_nsecs() - began) < CALIBRATION_NS)
			;
		per_1024_ns = (um_cycles() - cycles) * 1024 / passed;
	}
	return nsecs * per_1024_ns / 1024;
}

/* Zero stops the timer. */
int um_polled_timer(int cpu, unsigned long long nsecs, unsigned long long period)
{
	timers[cpu].period = cycles_in(period);
	timers[cpu].due = nsecs ? um_cycles() + cycles_in(nsecs) : NEVER;
	return 0;
}

int um_polled_ipi(int cpu, int vector)
{
	__atomic_fetch_or(&mailboxes[cpu].vectors, 1U << vector, __ATOMIC_SEQ_CST);
	return 0;
}

static int has_mail(int cpu)
{
	return __atomic_load_n(&mailboxes[cpu].vectors, __ATOMIC_RELAXED);
}

static void take_ipis(int cpu)
{
	unsigned int vectors = __atomic_exchange_n(&mailboxes[cpu].vectors, 0, __ATOMIC_SEQ_CST);

	block_signals();
	for (; vectors; vectors &= vectors - 1) {
		um_idle[cpu].ipis++;
		uml_ipi_handler(__builtin_ctz(vectors));
	}
	unblock_signals();
}

void um_poll(void)
{
	int cpu = um_cpu_number;

	um_polls_to_skip = POLLS_TO_SKIP(cpu);
	if (!um_get_signals())
		return;
	if (has_mail(cpu))
		take_ipis(cpu);
	if (um_cycles() >= timers[cpu].due) {
		timers[cpu].due = timers[cpu].period ? um_cycles() + timers[cpu].period : NEVER;
		deliver_alarm();
	}
}

/* Interrupts are off before and after, as the idle loop wants. */
void um_polled_idle(void)
{
	int cpu = um_cpu_number;
	volatile struct um_idle *idle = &um_idle[cpu];
	unsigned long long now, last;

	unblock_signals();
	idle->is_idle = 1;
	last = um_cycles();
	do {
		if (__atomic_load_n(&um_idle_spins, __ATOMIC_RELAXED))
			asm volatile("pause" : : : "memory");
		else
			nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
		now = um_cycles();
		/* Added as it passes, since the other CPU may read it at any time. */
		idle->cycles += now - last;
		last = now;
	} while (now < timers[cpu].due && !has_mail(cpu) && !uml_need_resched());
	idle->is_idle = 0;
	um_poll();
	block_signals();
}
