// SPDX-License-Identifier: GPL-2.0
/* Runs the polled IPIs and timers on the host. */
#include <assert.h>
#include <time.h>

#include <os.h>
#include <polled.h>

char init_task[1];
static int enabled = 1, alarms, vectors;

long long os_nsecs(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UM_NSEC_PER_SEC + now.tv_nsec;
}

int uml_curr_cpu(void) { return 0; }
int uml_need_resched(void) { return 0; }
int um_get_signals(void) { return enabled; }
void block_signals(void) { enabled = 0; }
void unblock_signals(void) { enabled = 1; }
void deliver_alarm(void) { alarms++; }

void uml_ipi_handler(int vector)
{
	assert(!enabled);
	vectors |= 1 << vector;
}

static void ipis_wait_for_interrupts_and_their_own_cpu(void)
{
	um_polled_ipi(0, 0);
	um_polled_ipi(0, 2);
	um_polled_ipi(1, 1);
	block_signals();
	um_poll();
	assert(!vectors);
	unblock_signals();
	um_poll();
	assert(vectors == 5 && enabled && um_idle[0].ipis == 2);
}

static void a_timer_ends_idling_once(void)
{
	um_polled_timer(0, UM_NSEC_PER_SEC * 100, 0);
	um_poll();
	assert(!alarms);
	um_polled_timer(0, 100000, 0);
	block_signals();
	um_polled_idle();
	assert(alarms == 1 && !enabled && um_idle[0].cycles && !um_idle[0].is_idle);
	unblock_signals();
	um_poll();
	assert(alarms == 1);
}

static void a_period_repeats_until_it_is_stopped(void)
{
	um_polled_timer(0, 100000, 100000);
	um_polled_idle();
	um_polled_idle();
	assert(alarms == 3);
	um_polled_timer(0, 0, 0);
	nanosleep(&(struct timespec){ .tv_nsec = 1000000 }, NULL);
	unblock_signals();
	um_poll();
	assert(alarms == 3);
}

int main(void)
{
	ipis_wait_for_interrupts_and_their_own_cpu();
	a_timer_ends_idling_once();
	a_period_repeats_until_it_is_stopped();
}
