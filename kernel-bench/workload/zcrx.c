// SPDX-License-Identifier: MIT
/* Gives each RX queue a zcrx area, and each reader a ring that shares its queue's. */
#include <linux/io_uring.h>
#include <net/if.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

#if __has_include(<linux/io_uring/zcrx.h>)
#include <linux/io_uring/zcrx.h>

static int exported[RXBENCH_QUEUES_MAX];

static int create_ring(const struct rxbench_config *config)
{
	struct io_uring_params parameters = {
		.cq_entries = config->cq_entries,
		.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_CQE32 |
			 IORING_SETUP_CQSIZE | IORING_SETUP_NO_SQARRAY,
	};

	return CHECK(syscall(SYS_io_uring_setup, 1, &parameters));
}

void zcrx_register(const struct rxbench_config *config)
{
	size_t area_size = config->memory_size / config->queues;
	size_t entries_size = config->refill_entries * sizeof(struct io_uring_zcrx_rqe);

	for (__u32 queue = 0; queue < config->queues; queue++) {
		struct io_uring_zcrx_area_reg area = {
			.len = area_size,
			.flags = IORING_ZCRX_AREA_DMABUF,
			.dmabuf_fd = create_udmabuf(area_size),
		};
		/* The entries, in whole pages, and room for the ring's head and tail. */
		struct io_uring_region_desc region = { .size = (entries_size / PAGE_SIZE + 2) * PAGE_SIZE };
		struct io_uring_zcrx_ifq_reg interface = {
			.if_idx = if_nametoindex(RXBENCH_RECEIVER),
			.if_rxq = queue,
			.rq_entries = config->refill_entries,
			.rx_buf_len = config->rx_buf_len > PAGE_SIZE ? config->rx_buf_len : 0,
			.area_ptr = (uintptr_t)&area,
			.region_ptr = (uintptr_t)&region,
		};
		int ring = create_ring(config);

		CHECK(syscall(SYS_io_uring_register, ring, IORING_REGISTER_ZCRX_IFQ, &interface, 1));
		struct zcrx_ctrl export = { .zcrx_id = interface.zcrx_id, .op = ZCRX_CTRL_EXPORT };
		CHECK(syscall(SYS_io_uring_register, ring, IORING_REGISTER_ZCRX_CTRL, &export, 0));
		exported[queue] = export.zc_export.zcrx_fd;
	}
}

/* Only the thread that creates a ring may enter it. */
void zcrx_join(const struct rxbench_config *config, struct rxbench_role *role)
{
	static _Thread_local struct __kernel_timespec deadline;
	static _Thread_local struct io_uring_getevents_arg argument;
	struct io_uring_zcrx_ifq_reg interface = {
		.if_idx = exported[rxbench_queue_of(config, role->flow)],
		.flags = ZCRX_REG_IMPORT,
	};

	role->ring = create_ring(config);
	CHECK(syscall(SYS_io_uring_register, role->ring, IORING_REGISTER_ZCRX_IFQ, &interface, 1));
	role->zcrx_id = interface.zcrx_id;
	role->wait_deadline = argument.ts = (uintptr_t)&deadline;
	role->wait_argument = (uintptr_t)&argument;
}

#else

void zcrx_register(const struct rxbench_config *config __attribute__((unused)))
{
	fail("this kernel has no zcrx");
}

void zcrx_join(const struct rxbench_config *config __attribute__((unused)),
	       struct rxbench_role *role __attribute__((unused)))
{
	fail("this kernel has no zcrx");
}

#endif
