/* SPDX-License-Identifier: GPL-2.0 */
/* The interfaces that differ between 6.12 and 7.3, under 7.3's names. */
#ifndef RXBENCH_COMPAT_H
#define RXBENCH_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#define RXBENCH_LINUX_7 (LINUX_VERSION_MAJOR >= 7)

#if RXBENCH_LINUX_7
#define QUEUE_CONFIG_PARAMETER struct netdev_queue_config *queue_config,
#define DIM_SAMPLE(sample) (&(sample))
#else
#define QUEUE_CONFIG_PARAMETER
#define DIM_SAMPLE(sample) (sample)
#define napi_disable_locked napi_disable
#define napi_enable_locked napi_enable

static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#endif
