/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bench in real time, on two cores. The sender and the NIC run on the CPU that is measured,
 * so they do as little as they can: they keep no packets, and lose none.
 */
#ifndef RXBENCH_LIVE_H
#define RXBENCH_LIVE_H

#include "../receive.h"
#include "probes.h"

/* It takes the interrupts. Nothing but the ACKs' ring is touched by the other CPU. */
#define SOFTIRQ_CPU 0

/* The IP and TCP headers of a data segment. */
struct data_headers {
	struct iphdr ip;
	struct tcphdr tcp;
	__be32 timestamp_option, timestamp, echo;
};

/* What the NIC completes next: a segment or an aggregate. */
struct completion_plan {
	u64 done_at;
	u32 flow, segments;
};

#define QUEUE_COUNTERS(X)                                                                          \
	X(segments) X(packets) X(buffers) X(buffers_in_order) X(late_segments) X(polls)            \
	X(interrupts) X(refills_failed)

struct live_queue {
	struct page_pool *header_pool;
#define X(name) u64 name;
	QUEUE_COUNTERS(X)
#undef X
} __um_apart;

extern struct live_queue live;

/* cores.c */
int cores_claim(void);
u64 cores_round_trip(void);

/* order.c */
void order_deal(struct page_pool *pool, void (*post)(netmem_ref netmem));

/* poll.c */
int queue_begin(void);
void queue_end(void);

/* probes.c */
enum context task_context(void);
void work_calibrate(void);

/* sampler.c */
int sampler_start(void);
u64 sampler_pace(int cpu, u64 *rounds);
void sampler_next_slice(void);
void sampler_report(void);

/* sender.c */
void sender_begin(void);
const struct completion_plan *sender_next(void);
void sender_take(struct data_headers *headers);
void sender_clean_acks(int budget);
u64 sender_acks(void);
u64 sender_acks_lost(void);

#endif
