// SPDX-License-Identifier: GPL-2.0
/*
 * The driver of an RX queue: its interrupt and its poll.
 *
 * A poll pays for CPU time by returning without completing NAPI. A timer then resumes it.
 */
#include <net/ip.h>

#include "receive.h"

/* Packets that are paid for at a time. */
#define PAID_BATCH 16

static struct sk_buff *build_skb_for(struct rx_queue *queue, struct packet *packet)
{
	struct sk_buff *skb = napi_alloc_skb(&queue->napi, HEAD_SIZE);
	u32 length = headers_length(&packet->headers);

	if (!skb)
		panic("rxbench: no memory for an skb");
	put_ethernet_header(skb);
	packet->headers.ip.tot_len = htons(length + packet->bytes);
	ip_send_check(&packet->headers.ip);
	skb_put_data(skb, &packet->headers, length);

	for (u32 index = 0; index < packet->frag_count; index++) {
		const struct packet_frag *frag = &packet->frags[index];

		skb_add_rx_frag_netmem(skb, index, frag->netmem, frag->offset, frag->length,
				       frag->space);
	}
	finish_skb(skb, queue, packet->flow, packet->segments, packet->mss);
	return skb;
}

static void receive_taken(struct rx_queue *queue)
{
	struct packet *packet, *next;

	list_for_each_entry_safe(packet, next, &queue->taken, node) {
		if (packet->filler.space) {
			if (!bench.config.posts_blocks)
				page_pool_put_full_netmem(queue->pool, packet->filler.netmem, true);
			queue->owed_bytes += packet->filler.space;
		}
		if (!bench.config.replace) {
			for (u32 index = 0; index < packet->frag_count; index++)
				queue->owed_bytes += packet->frags[index].space;
		}
		if (!bench.config.replace || refill_replace(queue, packet))
			napi_gro_receive(&queue->napi, build_skb_for(queue, packet));
		nic_free_packet(packet);
	}
	INIT_LIST_HEAD(&queue->taken);
}

static u32 take_packets(struct rx_queue *queue, u32 budget)
{
	u32 count = 0;

	while (count < PAID_BATCH && queue->work < budget && !queue->has_caught_up &&
	       nic_has_completions(queue)) {
		struct packet *packet;

		if (list_empty(&queue->completions)) {
			nic_close_aggregates(queue);
			queue->has_caught_up = list_is_singular(&queue->completions);
		}
		packet = list_first_entry(&queue->completions, struct packet, node);
		moderation_count(&queue->moderation, packet);
		list_move_tail(&packet->node, &queue->taken);
		queue->work += bench.config.budget_by_segment ? packet->segments : 1;
		queue->packets++;
		queue->bare_acks += !packet->bytes;
		count++;
	}
	return count;
}

/* Returns whether the poll must stop for the time that its work takes. */
static bool pay(struct rx_queue *queue, u64 now, u32 packets)
{
	u64 cost = (packets * bench.config.packet_ps + rxbench_chunks_walked * bench.config.chunk_ps) /
		   1000;

	rxbench_chunks_walked = 0;
	if (!cost)
		return false;
	/* The application runs meanwhile as if on another CPU, so it must not recycle directly. */
	WRITE_ONCE(queue->napi.list_owner, -1);
	set_timer(&queue->timer, now + cost);
	return true;
}

static void go_idle(struct rx_queue *queue, u64 now)
{
	const struct rxbench_config *config = &bench.config;
	bool retries = queue->starved && config->refill_retry_ns &&
		       queue->posted / config->rx_buf_len < config->refill_retry_below;

	queue->phase = POLL_IDLE;
	if (queue->first_response_at <= now)
		queue->first_response_at = queue->last_response_at > now ? queue->last_response_at : NEVER;
	queue->unmasked_at = now + queue->moderation.delay_ns;
	moderation_sample(&queue->moderation, queue->interrupts);
	queue->retry_at = retries ? now + config->refill_retry_ns : NEVER;
	if (!queue->starved || queue->last_tx_done_at <= now)
		queue->first_tx_done_at = NEVER;
	else if (queue->first_tx_done_at <= now)
		queue->first_tx_done_at = queue->last_tx_done_at;
	queue_watch(queue);
}

static int resume_poll(struct rx_queue *queue, int budget)
{
	u64 now = ktime_get_ns();
	int work;

	while (queue->phase == POLL_RECEIVING) {
		u32 packets;

		receive_taken(queue);
		nic_advance(queue, now);
		packets = take_packets(queue, budget);
		if (!packets) {
			if (!bench.config.replace)
				refill(queue);
			queue->phase = POLL_ENDING;
		}
		if (pay(queue, now, packets))
			return 0;
	}
	ring_doorbell(queue, now);
	queue->polls++;
	work = min_t(int, queue->work, budget);
	queue->work = 0;
	queue->has_caught_up = false;
	queue->phase = POLL_RECEIVING;
	if (work < budget && napi_complete_done(&queue->napi, work))
		go_idle(queue, now);
	if (bench.config.trace_fd) {
		for_each_flow(flow) {
			if (flow->queue == queue)
				trace_flow(flow, "poll");
		}
	}
	return work;
}

static int poll(struct napi_struct *napi, int budget)
{
	/* The poll may have interrupted a reader, which pays for its own walks. */
	unsigned long reader_chunks = rxbench_chunks_walked;
	int work;

	rxbench_chunks_walked = 0;
	work = resume_poll(container_of(napi, struct rx_queue, napi), budget);
	rxbench_chunks_walked = reader_chunks;
	return work;
}

static u64 tx_done_at(const struct rx_queue *queue)
{
	if (queue->first_response_at == NEVER)
		return queue->first_tx_done_at;
	return min(queue->first_tx_done_at, queue->first_response_at + bench.config.tx_completion_ns);
}

/* Sets an idle queue's timer for the first moment at which it may need a poll. */
void queue_watch(struct rx_queue *queue)
{
	u64 interrupt_at;

	if (queue->phase != POLL_IDLE)
		return;
	interrupt_at = max(min(nic_quiet_until(queue), tx_done_at(queue)), queue->unmasked_at);
	set_timer(&queue->timer, min3(interrupt_at, nic_frames_due(queue), queue->retry_at));
}

/* A response's completion asks for a poll. An ACK's matters only to a ring that is short. */
void queue_transmitted(struct rx_queue *queue, u64 now, bool is_response)
{
	if (is_response && bench.config.tx_completion_ns) {
		queue->last_response_at = now;
		queue->first_response_at = min(queue->first_response_at, now);
		queue_watch(queue);
	}
	if (!bench.config.tx_completion_ns || (queue->phase == POLL_IDLE && !queue->starved))
		return;
	queue->last_tx_done_at = now + bench.config.tx_completion_ns;
	queue->first_tx_done_at = min(queue->first_tx_done_at, queue->last_tx_done_at);
	queue_watch(queue);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct rx_queue *queue = container_of(timer, struct rx_queue, timer);
	u64 now = ktime_get_ns();
	bool interrupts;

	if (queue->phase != POLL_IDLE) {
		__napi_schedule(&queue->napi);
		return HRTIMER_NORESTART;
	}
	nic_advance(queue, now);
	interrupts = !nic_frames_due(queue) ||
		     (queue->unmasked_at <= now &&
		      (nic_has_completions(queue) || tx_done_at(queue) <= now));
	if (interrupts || queue->retry_at <= now) {
		queue->interrupts += interrupts;
		queue->phase = POLL_RECEIVING;
		napi_schedule(&queue->napi);
	} else {
		queue_watch(queue);
	}
	return HRTIMER_NORESTART;
}

/* The first fill, and then the pages that stay posted for packets that never come. */
void queue_fill(struct rx_queue *queue)
{
	const struct rxbench_config *config = &bench.config;
	u64 now = ktime_get_ns();

	local_bh_disable();
	queue->owed_bytes = config->ring_pages * page_bytes();
	refill(queue);
	ring_doorbell(queue, now);
	while (queue->spare_count < config->spare_pages &&
	       (queue->spares[queue->spare_count] = alloc_page_for(queue)))
		queue->spare_count++;
	queue->first_fill_failed = queue->starved || queue->spare_count < config->spare_pages;
	/* A ring that only replaces its buffers keeps the size of its first fill. */
	queue->starved &= !config->replace;
	go_idle(queue, now);
	local_bh_enable();
}

/* Queues stop only to get a memory provider, before any packet comes. */
void queue_drain(struct rx_queue *queue)
{
	hrtimer_cancel(&queue->timer);
	while (queue->page_head != queue->page_tail)
		page_pool_put_full_netmem(queue->pool,
					  queue->pages[queue->page_head++ & queue->page_mask], false);
	while (queue->spare_count)
		page_pool_put_full_netmem(queue->pool, queue->spares[--queue->spare_count], false);
	queue->page_kept = queue->page_head;
	queue->posted = queue->staged_pages = 0;
}

void queue_init(struct rx_queue *queue, struct net_device *dev, u32 index)
{
	/* More for the page that the NIC has begun, or for the slot that is not posted. */
	u32 slots = roundup_pow_of_two(bench.config.ring_pages + bench.config.unit_pages);

	queue->index = index;
	queue->page_mask = slots - 1;
	queue->pages = kvcalloc(slots, sizeof(netmem_ref), GFP_KERNEL);
	queue->spares = kvcalloc(bench.config.spare_pages, sizeof(netmem_ref), GFP_KERNEL);
	if (!queue->pages || !queue->spares)
		panic("rxbench: no memory for a ring");
	INIT_LIST_HEAD(&queue->bursts);
	INIT_LIST_HEAD(&queue->open_packets);
	INIT_LIST_HEAD(&queue->completions);
	INIT_LIST_HEAD(&queue->taken);
	moderation_init(&queue->moderation);
	hrtimer_setup(&queue->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	netif_napi_add(dev, &queue->napi, poll);
	queue->napi.weight = bench.config.napi_weight;
}
