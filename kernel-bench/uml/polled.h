/* SPDX-License-Identifier: GPL-2.0 */
/* What the live bench adds to user-mode Linux. Both its kernel side and its host side include this. */
#ifndef __UM_POLLED_H
#define __UM_POLLED_H

/* Each CPU is a host thread, so its own variables are one access through %fs. */
#define um_local_read(type, name)                                                                  \
	({                                                                                         \
		type value__;                                                                      \
		asm volatile("mov %%fs:" #name "@tpoff, %0" : "=r"(value__));                      \
		value__;                                                                           \
	})
/* For a value that one task always finds the same, which the compiler may then keep. */
#define um_local_read_stable(type, name)                                                           \
	({                                                                                         \
		type value__;                                                                      \
		asm("mov %%fs:" #name "@tpoff, %0" : "=r"(value__));                               \
		value__;                                                                           \
	})
#define um_local_write(name, value) asm volatile("mov %0, %%fs:" #name "@tpoff" : : "r"(value) : "memory")

/* Apart by two cache lines, since a CPU may fetch them in pairs. */
#define __um_apart __attribute__((aligned(128)))

struct um_idle {
	unsigned long long cycles, ipis;
	int is_idle;
} __um_apart;

extern struct um_idle um_idle[];
/* Until this is set, an idle CPU leaves its core to the host. */
extern int um_idle_spins;

static inline unsigned long long um_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

/* Takes the interrupts that are due, unless they are off. */
void um_poll(void);

/* For hot paths, where each further instruction lets fewer cache misses overlap. */
static inline void um_poll_sometimes(void)
{
	_Bool is_due;

	asm volatile("decl %%fs:um_polls_to_skip@tpoff" : "=@ccs"(is_due));
	if (__builtin_expect(is_due, 0))
		um_poll();
}

/* Signals that came while interrupts were off are rare, and left to unblock_signals(). */
static inline void um_set_interrupts(int enable, void (*unblock)(void))
{
	um_local_write(signals_enabled, enable);
	if (enable && __builtin_expect(um_local_read(int, signals_pending), 0)) {
		um_local_write(signals_enabled, 0);
		unblock();
	}
}

void um_polled_idle(void);
int um_polled_ipi(int cpu, int vector);
int um_polled_timer(int cpu, unsigned long long nsecs, unsigned long long period);

/* These act on the calling CPU, and return zero or a negative errno. */
int um_pin(int core);
int um_sample_every(unsigned long long nsecs, void (*take)(unsigned long address));

/* The time for which the host has run a CPU since um_pin(). */
unsigned long long um_ran_ns(int cpu);

#endif
