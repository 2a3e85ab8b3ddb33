// SPDX-License-Identifier: GPL-2.0
/* What the live bench asks of the host: a core for each CPU, its time there, and a sampler. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include <os.h>
#include <polled.h>
#include <smp.h>

static clockid_t clocks[CONFIG_NR_CPUS];
static void (*take_sample)(unsigned long address);

int um_pin(int core)
{
	cpu_set_t cores;

	CPU_ZERO(&cores);
	CPU_SET(core, &cores);
	/* The name sched_setaffinity() would bind to the kernel's own function. */
	return -(pthread_setaffinity_np(pthread_self(), sizeof(cores), &cores) ?:
		 pthread_getcpuclockid(pthread_self(), &clocks[uml_curr_cpu()]));
}

unsigned long long um_ran_ns(int cpu)
{
	struct timespec time = {};

	clock_gettime(clocks[cpu], &time);
	return time.tv_sec * UM_NSEC_PER_SEC + time.tv_nsec;
}

static void on_sample(int signal, siginfo_t *info, void *context)
{
	take_sample(((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
}

/* User-mode Linux never masks SIGPROF, so this sees code that runs with interrupts off too. */
int um_sample_every(unsigned long long nsecs, void (*take)(unsigned long address))
{
	struct sigaction action = {
		.sa_sigaction = on_sample,
		.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
	};
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = SIGPROF,
		._sigev_un._tid = gettid(),
	};
	struct timespec period = { nsecs / UM_NSEC_PER_SEC, nsecs % UM_NSEC_PER_SEC };
	timer_t timer;

	take_sample = take;
	sigfillset(&action.sa_mask);
	if (sigaction(SIGPROF, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &(struct itimerspec){ period, period }, NULL))
		return -errno;
	return 0;
}
