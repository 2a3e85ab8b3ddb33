// SPDX-License-Identifier: GPL-2.0
/*
 * The driver of the one RX queue, in idpf's shape: a buffer and a header slot for each descriptor,
 * and a refill after the poll. A packet that finds no buffer waits, and is counted as late.
 */
#include <linux/etherdevice.h>
#include <net/gro.h>

#include "live.h"

struct descriptor {
	netmem_ref netmem;
	dma_addr_t address;
	union {
		/* Of a payload buffer. */
		u64 posted_at;
		/* Of a header. */
		u32 offset;
	};
};

struct ring {
	struct descriptor *descriptors;
	u32 mask, head, tail;
};

struct live_queue live;

static struct {
	struct ring payload, headers;
	/* The end of the payload buffers that the NIC knows of. */
	u32 doorbell;
	netmem_ref previous;
	bool is_running;
} __um_apart state;

static struct rx_queue *const queue = bench.queues;

static struct descriptor *ring_at(const struct ring *ring, u32 index)
{
	return &ring->descriptors[index & ring->mask];
}

static void post_payload(netmem_ref netmem, u64 now)
{
	*ring_at(&state.payload, state.payload.tail++) = (struct descriptor){
		.netmem = netmem,
		.address = page_pool_get_dma_addr_netmem(netmem),
		.posted_at = now,
	};
}

static void post_header(void)
{
	struct descriptor *header = ring_at(&state.headers, state.headers.tail++);
	u32 size = bench.config.header_size;

	header->netmem = page_pool_dev_alloc_netmem(live.header_pool, &header->offset, &size);
	if (!header->netmem)
		panic("rxbench: no memory for a header");
	header->address = page_pool_get_dma_addr_netmem(header->netmem) + header->offset;
}

static noinline void rxbench_refill(u64 now)
{
	while (state.payload.tail - state.payload.head < bench.config.ring_pages) {
		netmem_ref netmem = alloc_page_for(queue);

		if (!netmem) {
			live.refills_failed++;
			break;
		}
		post_payload(netmem, now);
		if (live.header_pool && state.headers.tail - state.headers.head < bench.config.ring_pages)
			post_header();
	}
	state.doorbell += rounddown(state.payload.tail - state.doorbell, (u32)bench.config.unit_pages);
}

static noinline void rxbench_recycle_header(netmem_ref netmem, bool takes_lock)
{
	/* Without an owner, the pool cannot tell that its own poll is the caller. */
	if (takes_lock)
		WRITE_ONCE(queue->napi.list_owner, -1);
	page_pool_put_full_netmem(netmem_get_pp(netmem), netmem, !takes_lock);
	if (takes_lock)
		WRITE_ONCE(queue->napi.list_owner, SOFTIRQ_CPU);
}

static struct sk_buff *build_head(void)
{
	const struct descriptor *header = live.header_pool ? ring_at(&state.headers, state.headers.head++) : NULL;
	void *slot = header ? netmem_address(header->netmem) + header->offset : NULL;
	bool is_head = slot && bench.config.header_size > RXBENCH_PACKED_HEADER;
	struct sk_buff *skb = is_head ? napi_build_skb(slot, bench.config.header_size) :
					napi_alloc_skb(&queue->napi, HEAD_SIZE);

	if (!skb)
		panic("rxbench: no memory for an skb");
	if (is_head)
		skb_reserve(skb, NET_SKB_PAD);
	put_ethernet_header(skb);
	if (is_head || !slot) {
		sender_take(skb_put(skb, sizeof(struct data_headers)));
	} else {
		/* A packed slot has no room for skb_shared_info, so it cannot be an skb's head. */
		sender_take(slot);
		skb_put_data(skb, slot, sizeof(struct data_headers));
		rxbench_recycle_header(header->netmem, false);
	}
	return skb;
}

static void add_frag(struct sk_buff *skb, u32 length)
{
	netmem_ref netmem = ring_at(&state.payload, state.payload.head++)->netmem;
	long stride = netmem_is_net_iov(netmem) ? sizeof(struct net_iov) : sizeof(struct page);

	if (skb_shinfo(skb)->nr_frags && live.header_pool && bench.config.header_per_buffer)
		rxbench_recycle_header(ring_at(&state.headers, state.headers.head++)->netmem,
				       bench.config.dummy_takes_lock);
	/* libeth asks each buffer for its pool, so the poll reads the line with the reference count. */
	skb_add_rx_frag_netmem(skb, skb_shinfo(skb)->nr_frags, netmem, netmem_get_pp(netmem)->p.offset,
			       length, PAGE_SIZE);
	live.buffers_in_order += abs((long)(netmem - state.previous)) == stride;
	state.previous = netmem;
}

/* The bytes after which a fresh buffer begins. */
static u32 run_length(const struct completion_plan *plan)
{
	return full_mss() * (bench.config.packing == RXBENCH_PER_SEGMENT ? 1 : plan->segments);
}

static u32 buffers_for(const struct completion_plan *plan)
{
	return DIV_ROUND_UP(run_length(plan), PAGE_SIZE) *
	       (bench.config.packing == RXBENCH_PER_SEGMENT ? plan->segments : 1);
}

static void receive(struct completion_plan plan, u32 buffers)
{
	struct sk_buff *skb = build_head();
	u32 left = 0;

	if (ring_at(&state.payload, state.payload.head + buffers - 1)->posted_at > plan.done_at)
		live.late_segments += plan.segments;
	for (u32 index = 0; index < buffers; index++) {
		u32 length;

		left = left ?: run_length(&plan);
		length = min_t(u32, left, PAGE_SIZE);
		add_frag(skb, length);
		left -= length;
	}
	finish_skb(skb, queue, plan.flow, plan.segments, full_mss());
	napi_gro_receive(&queue->napi, skb);
	live.segments += plan.segments;
	live.buffers += buffers;
	live.packets++;
}

/* An ACK that is sent from now on brings data a round trip later at the earliest. */
static void watch(u64 now, u64 unmasked_at)
{
	const struct completion_plan *plan = sender_next();

	set_timer(&queue->timer, max(plan ? plan->done_at : now + bench.config.rtt_ns, unmasked_at));
}

static int rxbench_poll(struct napi_struct *napi, int budget)
{
	const struct completion_plan *plan;
	u64 now = ktime_get_ns();
	int work = 0;

	sender_clean_acks(budget);
	while (work < budget && state.is_running && (plan = sender_next())) {
		u32 buffers = buffers_for(plan);

		if (plan->done_at > now)
			now = ktime_get_ns();
		if (plan->done_at > now || buffers > state.doorbell - state.payload.head)
			break;
		work += bench.config.budget_by_segment ? plan->segments : 1;
		receive(*plan, buffers);
		if (bench.config.replace)
			rxbench_refill(now);
	}
	rxbench_refill(ktime_get_ns());
	live.polls++;
	um_poll();
	if (work >= budget)
		return budget;
	if (bench.config.never_idles && state.is_running) {
		gro_flush_normal(&napi->gro, false);
		return budget;
	}
	if (napi_complete_done(napi, work) && state.is_running) {
		now = ktime_get_ns();
		watch(now, now + bench.config.rx_usecs_ns);
	}
	return work;
}

static enum hrtimer_restart rxbench_interrupt(struct hrtimer *timer)
{
	const struct completion_plan *plan = sender_next();
	u64 now = ktime_get_ns();

	if (plan && plan->done_at <= now) {
		live.interrupts++;
		napi_schedule(&queue->napi);
	} else if (state.is_running) {
		watch(now, now);
	}
	return HRTIMER_NORESTART;
}

static int ring_create(struct ring *ring)
{
	u32 slots = roundup_pow_of_two(bench.config.ring_pages);

	ring->mask = slots - 1;
	ring->descriptors = kvcalloc(slots, sizeof(*ring->descriptors), GFP_KERNEL);
	return ring->descriptors ? 0 : -ENOMEM;
}

static void post_first(netmem_ref netmem)
{
	post_payload(netmem, 0);
	if (live.header_pool)
		post_header();
}

/* Fills the ring, and lets the traffic come. */
int queue_begin(void)
{
	int error = ring_create(&state.payload) ?: ring_create(&state.headers);

	if (error)
		return error;
	if (bench.config.header_size) {
		live.header_pool = pool_for(queue, bench.config.header_pool_size, 0);
		if (IS_ERR(live.header_pool))
			return PTR_ERR(live.header_pool);
	}
	rxbench_probes.header_pool = live.header_pool;
	rxbench_probes.napi = &queue->napi;
	order_deal(queue->pool, post_first);
	sender_begin();
	local_bh_disable();
	state.is_running = true;
	napi_schedule(&queue->napi);
	local_bh_enable();
	return 0;
}

void queue_end(void)
{
	WRITE_ONCE(state.is_running, false);
}

/* A queue restarts only to get a memory provider, and queue_begin() comes after that. */
void queue_fill(struct rx_queue *unused)
{
}

void queue_drain(struct rx_queue *unused)
{
}

void queue_init(struct rx_queue *unused, struct net_device *dev, u32 index)
{
	hrtimer_setup(&queue->timer, rxbench_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	netif_napi_add(dev, &queue->napi, rxbench_poll);
	queue->napi.weight = bench.config.napi_weight;
}
