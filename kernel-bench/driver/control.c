// SPDX-License-Identifier: GPL-2.0
/* /dev/rxbench, through which the workload sets up the bench and lends it threads. */
#include <linux/miscdevice.h>
#include <linux/uaccess.h>

#include "rxbench.h"

struct bench bench;
unsigned long rxbench_chunks_walked ____cacheline_aligned_in_smp;

static int add_receiver(const void __user *argument)
{
	struct rxbench_config *config = &bench.config;

	if (bench.receiver)
		return -EEXIST;
	if (copy_from_user(config, argument, sizeof(*config)))
		return -EFAULT;
	if (config->flows > RXBENCH_FLOWS_MAX || config->queues > RXBENCH_QUEUES_MAX)
		return -ERANGE;
	init_completion(&bench.joined);
	init_completion(&bench.started);
	for_each_flow(flow) {
		flow->index = flow - bench.flows;
		flow->queue = &bench.queues[rxbench_queue_of(config, flow->index)];
		skb_queue_head_init(&flow->waiting);
	}
	return receiver_create();
}

static int join(bool reads, const void __user *argument)
{
	struct rxbench_role role;
	struct socket *socket;
	struct flow *flow;
	int error;

	if (copy_from_user(&role, argument, sizeof(role)))
		return -EFAULT;
	if (role.flow >= bench.config.flows)
		return -ERANGE;
	socket = sockfd_lookup(role.socket, &error);
	if (!socket)
		return error;
	flow = &bench.flows[role.flow];
	*(reads ? &flow->receiver : &flow->sender) = socket;
	error = LIVE ? set_cpus_allowed_ptr(current, cpumask_of(bench.config.reader_cpu)) : 0;
	if (error)
		return error;
	complete(&bench.joined);
	wait_for_completion(&bench.started);
	return reads || LIVE ? reader_run(flow, &role) : writer_run(flow);
}

static long control_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case RXBENCH_ADD_RECEIVER:
		return add_receiver((void __user *)argument);
	case RXBENCH_ADD_SENDER:
		return bench.receiver ? sender_create() : -ENODEV;
	case RXBENCH_READ:
	case RXBENCH_WRITE:
		return join(command == RXBENCH_READ, (void __user *)argument);
	case RXBENCH_MEASURE:
		WARN(bench.config.plants_warning, "rxbench: the warning that was asked for");
		return (LIVE ? bench.receiver : bench.sender) ? measure() : -ENODEV;
	default:
		return -ENOTTY;
	}
}

static const struct file_operations control_operations = { .unlocked_ioctl = control_ioctl };

static struct miscdevice control_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "rxbench",
	.fops = &control_operations,
};
builtin_misc_device(control_device);
