/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sender, a link and a receiving NIC in one kernel. No payload is ever written or read.
 *
 * Nothing here takes a lock. There is one CPU, and virtual time stands still while bottom halves
 * are off, so no timer can interrupt such code.
 *
 * With CONFIG_SMP this is the live bench, where live/ replaces the link, the NIC and its driver.
 */
#ifndef RXBENCH_H
#define RXBENCH_H

#include <linux/dim.h>
#include <linux/ip.h>
#include <linux/netdevice.h>
#include <net/page_pool/helpers.h>
#include <net/tcp.h>

#include "abi.h"
#include "compat.h"

#define LIVE IS_ENABLED(CONFIG_SMP)
#define NEVER U64_MAX
/* When a buffer is due while its message lacks bytes. Far off, with room to add to it. */
#define UNTIL_WHOLE (1ULL << 62)
/* The IP and TCP headers of a data segment, with timestamps. */
#define DATA_HEADERS 52

struct headers {
	struct iphdr ip;
	struct tcphdr tcp;
	u8 options[MAX_TCP_OPTION_SPACE];
};

/* What is left of a TSO packet on its way to the NIC. */
struct burst {
	struct list_head node;
	u64 next_arrival_ps, last_arrival_ps, spacing_ps;
	u32 flow, bytes, mss;
	/* Those of the next segment, but with the flags of the last. */
	struct headers headers;
};

struct packet_frag {
	netmem_ref netmem;
	u32 offset, length;
	/* The length, and the rest of the buffer or stride. */
	u32 space;
};

/* A segment or a hardware aggregate in the ring. */
struct packet {
	struct list_head node;
	u64 opened_ps;
	u32 flow, bytes, mss, segments, frag_count;
	struct headers headers;
	/* The end of a block that was skipped for it, with the ring's reference. */
	struct packet_frag filler;
	struct packet_frag frags[MAX_SKB_FRAGS];
};

struct moderation {
	/* The least time between interrupts, and the frames that end it early. */
	u64 delay_ns;
	u32 frames;
	struct dim dim;
	/* What net_dim is shown, and by what factor the present sample is scaled. */
	u64 micropackets, microbytes, load_ppm;
};

enum poll_phase { POLL_IDLE, POLL_RECEIVING, POLL_ENDING };

struct rx_queue {
	u32 index;
	struct page_pool *pool;

	/* The NIC's side. */
	struct list_head bursts, open_packets, completions;
	u32 open_count;
	/* Pages that the NIC has not used up, the oldest first, and how much of that one it has. */
	netmem_ref *pages;
	u32 page_mask, page_head, page_tail, page_offset;
	/* Bytes that the NIC knows of. */
	u64 posted;

	/* The driver's side. */
	struct napi_struct napi;
	struct hrtimer timer;
	enum poll_phase phase;
	/* Packets whose CPU time is being paid. */
	struct list_head taken;
	u32 work;
	u64 owed_bytes;
	/* With `posts_blocks`, the first page whose reference the ring still has. */
	u32 page_kept;
	u32 staged_pages, spare_count;
	netmem_ref *spares;
	bool starved, first_fill_failed;
	/* Whether this poll has found no more completions. */
	bool has_caught_up;
	u64 unmasked_at, retry_at, first_tx_done_at, last_tx_done_at, first_response_at, last_response_at;

	u64 segments, packets, bare_acks, lost, drops, interrupts, polls;
	struct moderation moderation;
} ____cacheline_aligned_in_smp;

/* A buffer that the application has read and not returned. */
struct holding {
	u64 token, due;
	u32 length, space;
};

struct holdings {
	struct holding *entries;
	u32 mask, head, tail;
	/* How many of the oldest the application has decided to return. */
	u32 to_return;
	u64 space;
};

struct flow {
	u32 index;
	struct rx_queue *queue;
	struct socket *sender, *receiver;
	/* TSO packets that wait for the link. */
	struct sk_buff_head waiting;
	struct holdings holdings ____cacheline_aligned_in_smp;
	u32 first_seq;
	u8 traced_ca_state;
	u64 bytes_read, last_read_at, next_pause_at, acks, enospc, responses, answered, messages;
};

struct bench {
	struct rxbench_config config;
	struct net_device *sender, *receiver;
	struct rx_queue queues[RXBENCH_QUEUES_MAX];
	struct flow flows[RXBENCH_FLOWS_MAX];
	/* Completed once by each reader and writer. */
	struct completion joined;
	struct completion started;
	u64 started_at, steps, steps_timed_out, pages_peak;
	bool stopped;
};

extern struct bench bench;
/* lib/genalloc.c is patched to count each chunk that it visits. */
extern unsigned long rxbench_chunks_walked;

#define for_each_queue(queue) \
	for (struct rx_queue *queue = bench.queues; queue < bench.queues + bench.config.queues; queue++)
#define for_each_flow(flow) \
	for (struct flow *flow = bench.flows; flow < bench.flows + bench.config.flows; flow++)

static inline u32 headers_length(const struct headers *headers)
{
	return sizeof(headers->ip) + headers->tcp.doff * 4;
}

/* The size of the payload pool's pages. */
static inline u32 page_bytes(void)
{
	return max_t(u32, bench.config.rx_buf_len, PAGE_SIZE);
}

/* The unit in which the NIC uses up buffer space. */
static inline u32 space_unit(void)
{
	return bench.config.packing == RXBENCH_STRIDES ? 64 : bench.config.rx_buf_len;
}

static inline u32 full_mss(void)
{
	return bench.config.mtu - DATA_HEADERS;
}

/* Starts the timer, or stops it for NEVER. */
static inline void set_timer(struct hrtimer *timer, u64 time)
{
	if (time == NEVER)
		hrtimer_try_to_cancel(timer);
	else if (!hrtimer_is_queued(timer) || hrtimer_get_expires(timer) != (ktime_t)time)
		hrtimer_start(timer, time, HRTIMER_MODE_ABS_HARD);
}

/* Sleeps in the task's current state, until the time or a wake-up. */
static inline void schedule_until(u64 time)
{
	ktime_t expires = time;

	schedule_hrtimeout(time == NEVER ? NULL : &expires, HRTIMER_MODE_ABS);
}

static inline void sleep_until(u64 time)
{
	while (ktime_get_ns() < time) {
		set_current_state(TASK_IDLE);
		schedule_until(time);
	}
}

/* dma.c */
struct device *dma_device_create(void);

/* holdings.c */
void holdings_reserve(struct holdings *holdings, u32 more);
u32 holdings_to_return(struct holdings *holdings, u64 now);
u64 holdings_next_release(const struct holdings *holdings);

static inline const struct holding *holdings_at(const struct holdings *holdings, u32 index)
{
	return &holdings->entries[(holdings->head + index) & holdings->mask];
}

/*
 * These two are inline for speed. The time between a live reader's read and its release decides
 * whether the deferred frees come first.
 */
static inline void holdings_add(struct holdings *holdings, u64 token, u32 length, u64 due, u32 unit)
{
	u32 space = ALIGN(length, unit);

	holdings->entries[holdings->tail++ & holdings->mask] = (struct holding){ token, due, length, space };
	holdings->space += space;
}

static inline u64 due_if_read_at(u64 now)
{
	return !LIVE && bench.config.collective ? UNTIL_WHOLE : now + bench.config.hold_ns;
}

static inline struct holding holdings_take(struct holdings *holdings)
{
	struct holding holding = *holdings_at(holdings, 0);

	holdings->head++;
	holdings->to_return--;
	holdings->space -= holding.space;
	return holding;
}

/* link.c */
u64 link_random_below(u64 limit);
u64 link_random_exponential(u64 mean);
int sender_create(void);
netdev_tx_t link_send_ack(struct sk_buff *skb, struct net_device *dev);

/* measure.c */
struct census {
	/* In bytes of buffer space. */
	u64 ring, pool, provider, receive_queue, out_of_order, held;
};

u64 out_of_order_bytes(struct sock *sk);
u64 provided_pages(void);
void take_census(struct census *census);
int measure(void);

/* moderation.c */
void moderation_init(struct moderation *moderation);
void moderation_count(struct moderation *moderation, const struct packet *packet);
void moderation_sample(struct moderation *moderation, u64 interrupts);

/* napi.c */
void queue_init(struct rx_queue *queue, struct net_device *dev, u32 index);
void queue_fill(struct rx_queue *queue);
void queue_drain(struct rx_queue *queue);
void queue_watch(struct rx_queue *queue);
void queue_transmitted(struct rx_queue *queue, u64 now, bool is_response);

/* refill.c */
void refill(struct rx_queue *queue);
bool refill_replace(struct rx_queue *queue, const struct packet *packet);
void ring_doorbell(struct rx_queue *queue, u64 now);

/* netdev.c */
struct net_device *netdev_create(const char *name, unsigned int rx_queues);
struct page_pool *pool_for(struct rx_queue *queue, u32 size, u32 flags);
int receiver_create(void);

/* nic.c */
void nic_init(void);
void nic_advance(struct rx_queue *queue, u64 now);
bool nic_has_completions(const struct rx_queue *queue);
void nic_close_aggregates(struct rx_queue *queue);
u64 nic_quiet_until(struct rx_queue *queue);
u64 nic_frames_due(const struct rx_queue *queue);
void nic_free_packet(struct packet *packet);

/* reader.c */
void reader_count(struct flow *flow, u64 bytes, u64 now);
void reader_pause(struct flow *flow);
int reader_run(struct flow *flow, const struct rxbench_role *role);

/* live/probes.c. In virtual time a reader's calls take none, and nothing need preempt it. */
#if LIVE
void reader_begins_read(void);
void reader_begins_release(void);
void reader_ends_call(void);
void reader_work(u64 bytes);
#else
static inline void reader_begins_read(void) {}
static inline void reader_begins_release(void) {}
static inline void reader_ends_call(void) {}
static inline void reader_work(u64 bytes) {}
#endif

/* report.c */
__printf(1, 2) void print(const char *format, ...);
void report(const char *name, u64 value);

/* requests.c */
int client_run(struct flow *flow);
#if LIVE
static inline int server_respond(struct flow *flow) { return 0; }
#else
int server_respond(struct flow *flow);
#endif
void latency_restart(void);
void latency_add(u64 ns);
u64 latency_percentile(u32 percent);

/* steps.c */
u64 sender_timeouts(void);
u64 sender_loss_probes(void);
int steps_write(struct flow *flow);
#if LIVE
static inline void steps_count_read(struct flow *flow) {}
#else
void steps_count_read(struct flow *flow);
#endif

/* trace.c */
void trace_begin(void);
void trace_flow(struct flow *flow, const char *event);
void trace_flush(void);

/* writer.c */
int write_some(struct socket *socket, u64 bytes, int flags);
int write_all(struct socket *socket, u64 bytes);
int writer_run(struct flow *flow);

/* zcrx.c */
int zcrx_run(struct flow *flow, const struct rxbench_role *role);

#endif
