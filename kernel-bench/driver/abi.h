/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the workload and the driver share. */
#ifndef RXBENCH_ABI_H
#define RXBENCH_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define RXBENCH_FLOWS_MAX 16
#define RXBENCH_QUEUES_MAX 16
/* Flow N uses this port plus N at both ends. */
#define RXBENCH_PORT 5000
#define RXBENCH_RECEIVER "receiver"
#define RXBENCH_SENDER "sender"
/* Documentation addresses. The guest has no device that leads out of it. */
#define RXBENCH_RECEIVER_ADDRESS "192.0.2.1"
#define RXBENCH_SENDER_ADDRESS "192.0.2.2"
/* The `header_size` of a slot that is copied out. */
#define RXBENCH_PACKED_HEADER 64

enum rxbench_api { RXBENCH_COPY, RXBENCH_DEVMEM, RXBENCH_ZCRX };
enum rxbench_gro { RXBENCH_GRO_OFF, RXBENCH_GRO_SW, RXBENCH_GRO_HW };
enum rxbench_packing { RXBENCH_PER_SEGMENT, RXBENCH_PER_AGGREGATE, RXBENCH_STRIDES };

/*
 * kernelbench/config.py derives these from a scenario. Sizes are in bytes unless they say pages.
 * `steering` has four bits for each flow's queue. Zero turns off `trace_fd`, `write_interval_ns`,
 * `refill_retry_ns`, `tx_completion_ns`, `pause_ns`, `rcvbuf` and a limit of frames. A
 * `response_size` makes the writes requests, which are a closed loop without an interval.
 */
#define RXBENCH_PARAMETERS(X)                                                                      \
	X(seed) X(warmup_ns) X(duration_ns) X(trace_fd) X(plants_warning) X(live)                  \
	X(rate_bps) X(mtu) X(rtt_ns) X(jitter_ns) X(loss_ppb)                                      \
	X(flows) X(write_size) X(write_interval_ns) X(writes_together)                             \
	X(writes_at_random) X(response_size) X(depth) X(collective) X(compute_ns)                  \
	X(send_buffer) X(gso_max_size) X(reno)                                                     \
	X(queues) X(steering) X(rx_buf_len) X(packing) X(rx_usecs_ns) X(rx_frames)                 \
	X(adaptive) X(dim_usecs) X(dim_frames) X(dim_start) X(dim_noise_ppm)                       \
	X(completes_segments) X(posts_blocks)                                                      \
	X(gro) X(gro_max_size) X(hw_gro_max_size) X(hw_gro_timeout_ns) X(hw_gro_max_flows)         \
	X(ring_pages) X(unit_pages) X(spare_pages) X(pool_size) X(needs_full_ring)                 \
	X(replace) X(refill_retry_ns) X(refill_retry_below) X(tx_completion_ns)                    \
	X(napi_weight) X(budget_by_segment) X(netdev_budget)                                       \
	X(memory_size) X(segment_size) X(tcp_rmem_max) X(rcvbuf)                                   \
	X(api) X(read_size) X(control_size) X(hold_ns) X(pause_ns) X(pause_interval_ns)            \
	X(release_batch) X(release_max) X(merge_tokens) X(cq_entries) X(refill_entries) X(rearm)   \
	X(packet_ps) X(read_ps) X(release_ps) X(chunk_ps)

/* kernelbench/live/config.py derives these, which are zero in virtual time. */
#define RXBENCH_LIVE_PARAMETERS(X)                                                                 \
	X(host_core_0) X(host_core_1) X(round_trip_min_ns) X(round_trip_max_ns) X(reader_cpu)      \
	X(slice_ns) X(sample_ns) X(tso_segments) X(aggregate_segments) X(steady_writer)            \
	X(header_size) X(header_pool_size) X(header_per_buffer) X(dummy_takes_lock)                \
	X(dealt_pages) X(shuffled) X(never_idles) X(frag_work_cycles) X(byte_work_millicycles)     \
	X(skb_defer_max) X(netdev_budget_usecs) X(sched_slice_ns)

struct rxbench_config {
#define X(name) __u64 name;
	RXBENCH_PARAMETERS(X)
	RXBENCH_LIVE_PARAMETERS(X)
#undef X
};

static inline unsigned int rxbench_queue_of(const struct rxbench_config *config, unsigned int flow)
{
	return config->steering >> (4 * flow) & 15;
}

/* `dim_usecs` and `dim_frames` have twelve bits for each of five profiles. */
static inline unsigned int rxbench_profile(__u64 profiles, unsigned int index)
{
	return profiles >> (12 * index) & 4095;
}

/* A thread's part in a flow. */
struct rxbench_role {
	__u32 flow;
	__s32 socket;
	/* For a zcrx reader: its ring, and the arguments that it passes to io_uring_enter. */
	__s32 ring;
	__u32 zcrx_id;
	__u64 wait_argument;
	__u64 wait_deadline;
};

/*
 * Each creates its device in the caller's network namespace. The receiver comes first. The live
 * bench's sender has no device, and connects its flows at once.
 */
#define RXBENCH_ADD_RECEIVER _IOW('x', 0, struct rxbench_config)
#define RXBENCH_ADD_SENDER _IO('x', 1)
/* These loop in the kernel, since each system call would cost real time. Only errors return. */
#define RXBENCH_READ _IOW('x', 2, struct rxbench_role)
#define RXBENCH_WRITE _IOW('x', 3, struct rxbench_role)
/* Waits for all readers and writers, runs the traffic and prints the results. */
#define RXBENCH_MEASURE _IO('x', 4)

#endif
