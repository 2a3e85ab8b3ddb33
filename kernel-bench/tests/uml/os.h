/* SPDX-License-Identifier: GPL-2.0 */
/* What uml/ takes from user-mode Linux, so that it can be compiled and tested without a kernel. */
#define CONFIG_NR_CPUS 2
#define UM_NSEC_PER_SEC 1000000000L

long long os_nsecs(void);
int uml_curr_cpu(void);
int uml_need_resched(void);
void uml_ipi_handler(int vector);
int um_get_signals(void);
void block_signals(void);
void unblock_signals(void);
void deliver_alarm(void);
