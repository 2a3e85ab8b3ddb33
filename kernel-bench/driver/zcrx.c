// SPDX-License-Identifier: GPL-2.0
/* The receiving application's loop for io_uring zcrx, on the kernel's mapping of its rings. */
#include <linux/file.h>
#include <linux/io_uring_types.h>
#include <linux/syscalls.h>

#include "../../../io_uring/zcrx.h"
#include "rxbench.h"

/* How soon the application tries a full refill ring again. */
#define REFILL_RETRY_NS 20000

static void queue_request(struct io_ring_ctx *ring, const struct rxbench_role *role)
{
	ring->sq_sqes[ring->rings->sq.tail++ & (ring->sq_entries - 1)] = (struct io_uring_sqe){
		.opcode = IORING_OP_RECV_ZC,
		.ioprio = IORING_RECV_MULTISHOT,
		.fd = role->socket,
		.zcrx_ifq_idx = role->zcrx_id,
	};
}

/* Submits what is queued, and waits for one completion or the deadline. */
static int enter(struct io_ring_ctx *ring, const struct rxbench_role *role, u64 deadline)
{
	struct timespec64 time = ns_to_timespec64(min_t(u64, deadline, KTIME_MAX / 2));
	long result;

	if (put_timespec64(&time, u64_to_user_ptr(role->wait_deadline)))
		return -EFAULT;
	reader_begins_read();
	result = sys_io_uring_enter(role->ring, ring->rings->sq.tail - ring->rings->sq.head, 1,
				    IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG |
					    IORING_ENTER_ABS_TIMER,
				    u64_to_user_ptr(role->wait_argument),
				    sizeof(struct io_uring_getevents_arg));
	reader_ends_call();
	return result >= 0 || result == -ETIME ? 0 : result;
}

static int reap(struct flow *flow, struct io_ring_ctx *ring, const struct rxbench_role *role)
{
	struct io_rings *rings = ring->rings;
	u64 now = ktime_get_ns(), bytes_before = flow->bytes_read;

	holdings_reserve(&flow->holdings, rings->cq.tail - rings->cq.head);
	for (; rings->cq.head != rings->cq.tail; rings->cq.head++) {
		/* A 32-byte entry takes two slots. */
		const struct io_uring_cqe *cqe = &rings->cqes[2 * (rings->cq.head & (ring->cq_entries - 1))];

		if (cqe->res > 0) {
			reader_count(flow, cqe->res, now);
			holdings_add(&flow->holdings, ((const struct io_uring_zcrx_cqe *)(cqe + 1))->off,
				     cqe->res, due_if_read_at(now), space_unit());
		} else if (cqe->res == -ENOSPC) {
			flow->enospc++;
			if (bench.config.rearm)
				queue_request(ring, role);
		} else {
			return cqe->res ?: -EPIPE;
		}
	}
	reader_work(flow->bytes_read - bytes_before);
	steps_count_read(flow);
	return 0;
}

static void write_refill_entries(struct flow *flow, struct zcrx_rq *refill)
{
	u32 head, tail;

	if (!holdings_to_return(&flow->holdings, ktime_get_ns()))
		return;
	reader_begins_release();
	head = smp_load_acquire(&refill->ring->head);
	for (tail = refill->ring->tail; flow->holdings.to_return && tail - head < refill->nr_entries; tail++) {
		struct holding holding = holdings_take(&flow->holdings);

		refill->rqes[tail & (refill->nr_entries - 1)] =
			(struct io_uring_zcrx_rqe){ .off = holding.token, .len = holding.length };
	}
	smp_store_release(&refill->ring->tail, tail);
	reader_ends_call();
}

int zcrx_run(struct flow *flow, const struct rxbench_role *role)
{
	CLASS(fd, file)(role->ring);
	struct io_zcrx_ifq *interface;
	struct io_ring_ctx *ring;
	int error = 0;

	if (fd_empty(file))
		return -EBADF;
	ring = fd_file(file)->private_data;
	interface = xa_load(&ring->zcrx_ctxs, role->zcrx_id);
	if (!interface)
		return -ENOENT;
	queue_request(ring, role);
	while (!error) {
		u64 deadline = flow->holdings.to_return ? ktime_get_ns() + REFILL_RETRY_NS :
							  holdings_next_release(&flow->holdings);

		error = enter(ring, role, deadline) ?: reap(flow, ring, role) ?: server_respond(flow);
		write_refill_entries(flow, &interface->rq);
		reader_pause(flow);
	}
	return error;
}
