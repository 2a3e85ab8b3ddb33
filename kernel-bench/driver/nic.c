// SPDX-License-Identifier: GPL-2.0
/*
 * The receiving NIC: it fills posted buffers, builds aggregates and drops what does not fit.
 *
 * Only the driver posts buffers, so arrivals are worked out when someone looks.
 */
#include "rxbench.h"

static struct kmem_cache *packet_cache;

void nic_init(void)
{
	packet_cache = KMEM_CACHE(packet, SLAB_PANIC);
}

void nic_free_packet(struct packet *packet)
{
	kmem_cache_free(packet_cache, packet);
}

static void close_packet(struct rx_queue *queue, struct packet *packet)
{
	list_move_tail(&packet->node, &queue->completions);
	queue->open_count--;
}

static u64 timeout_ps(const struct packet *packet)
{
	return packet->opened_ps + bench.config.hw_gro_timeout_ns * 1000;
}

static struct packet *oldest_open(struct rx_queue *queue)
{
	return list_first_entry_or_null(&queue->open_packets, struct packet, node);
}

static void close_expired(struct rx_queue *queue, u64 before_ps)
{
	struct packet *packet;

	while ((packet = oldest_open(queue)) && timeout_ps(packet) < before_ps)
		close_packet(queue, packet);
}

/* Bytes that the packet's last buffer or stride can still take. */
static u32 room_in(const struct packet *packet)
{
	const struct packet_frag *last;

	if (!packet || !packet->frag_count || bench.config.packing == RXBENCH_PER_SEGMENT)
		return 0;
	last = &packet->frags[packet->frag_count - 1];
	return last->space - last->length;
}

static u32 space_for(const struct packet *packet, u32 length)
{
	return ALIGN(length - min(length, room_in(packet)), space_unit());
}

/*
 * A striding queue lets no segment run from one block into the next, so a short segment shifts
 * those after it only that far. This gives up the rest of a block's last page.
 */
static u32 filler_for(const struct rx_queue *queue, const struct packet *packet, u32 length)
{
	u32 rest = page_bytes() - queue->page_offset;

	if (bench.config.packing != RXBENCH_STRIDES || bench.config.replace || !queue->page_offset ||
	    (queue->page_head + 1) % bench.config.unit_pages || (packet && packet->filler.space))
		return 0;
	return space_for(packet, length) > rest ? rest : 0;
}

static void skip(struct rx_queue *queue, struct packet *packet, u32 space)
{
	packet->filler.netmem = queue->pages[queue->page_head++ & queue->page_mask];
	packet->filler.space = space;
	queue->posted -= space;
	queue->page_offset = 0;
}

static void append(struct rx_queue *queue, struct packet *packet, u32 length)
{
	bool strides = bench.config.packing == RXBENCH_STRIDES;
	struct packet_frag *last = packet->frag_count ? &packet->frags[packet->frag_count - 1] : NULL;
	u32 part = min(length, room_in(packet));

	packet->bytes += length;
	packet->segments++;
	if (part)
		last->length += part;
	for (length -= part; length; length -= part) {
		netmem_ref netmem = queue->pages[queue->page_head & queue->page_mask];
		u32 offset = queue->page_offset, space = space_unit();

		if (strides)
			space = min_t(u32, ALIGN(length, space), page_bytes() - offset);
		part = min(length, space);
		if (strides && last && last->netmem == netmem && last->offset + last->space == offset) {
			last->length += part;
			last->space += space;
		} else {
			last = &packet->frags[packet->frag_count++];
			*last = (struct packet_frag){ netmem, offset, part, space };
			page_pool_ref_netmem(netmem);
		}
		queue->posted -= space;
		queue->page_offset += space;
		if (queue->page_offset == page_bytes()) {
			/* The ring's reference is never the last, as this frag has one. */
			if (!bench.config.posts_blocks)
				page_pool_unref_netmem(netmem, 1);
			queue->page_head++;
			queue->page_offset = 0;
		}
	}
}

/* Whether the aggregate has the bytes and the frags for another full segment. */
static bool can_grow(const struct rx_queue *queue, const struct packet *packet)
{
	u32 bytes_max = min_t(u32, bench.config.hw_gro_max_size,
			      U16_MAX - headers_length(&packet->headers));
	u32 space = space_for(packet, packet->mss);
	u32 frags = bench.config.packing == RXBENCH_STRIDES ? DIV_ROUND_UP(space, page_bytes()) + 1 :
							      space / space_unit();

	return packet->bytes + packet->mss <= bytes_max && packet->frag_count + frags <= MAX_SKB_FRAGS;
}

/* The flow's open aggregate, if the segment continues it. Otherwise it is closed. */
static struct packet *aggregate_for(struct rx_queue *queue, const struct burst *burst, u32 length)
{
	const struct headers *headers = &burst->headers;
	struct packet *packet;

	list_for_each_entry(packet, &queue->open_packets, node) {
		if (packet->flow != burst->flow)
			continue;
		if (length && length <= packet->mss &&
		    ntohl(packet->headers.tcp.seq) + packet->bytes == ntohl(headers->tcp.seq))
			return packet;
		close_packet(queue, packet);
		break;
	}
	return NULL;
}

static struct packet *open_packet(struct rx_queue *queue, const struct burst *burst, u32 length)
{
	struct packet *packet = kmem_cache_alloc(packet_cache, GFP_ATOMIC);

	if (!packet)
		panic("rxbench: no memory for a completion");
	packet->opened_ps = burst->next_arrival_ps;
	packet->flow = burst->flow;
	packet->mss = length;
	packet->bytes = packet->segments = packet->frag_count = packet->filler.space = 0;
	packet->headers = burst->headers;
	packet->headers.tcp.psh = 0;
	if (queue->open_count >= bench.config.hw_gro_max_flows)
		close_packet(queue, oldest_open(queue));
	list_add_tail(&packet->node, &queue->open_packets);
	queue->open_count++;
	return packet;
}

static void receive_segment(struct rx_queue *queue, const struct burst *burst, u32 length)
{
	bool aggregates = bench.config.gro == RXBENCH_GRO_HW;
	struct packet *packet = NULL;
	u32 filler;

	if (bench.started_at && bench.config.loss_ppb &&
	    link_random_below(NSEC_PER_SEC) < bench.config.loss_ppb) {
		queue->lost++;
		return;
	}
	if (aggregates) {
		close_expired(queue, burst->next_arrival_ps);
		packet = aggregate_for(queue, burst, length);
	}
	queue->segments++;
	filler = filler_for(queue, packet, length);
	/* A window probe needs a descriptor too. The handshake passes, so that every run starts. */
	if (bench.started_at && queue->posted < (length ? filler + space_for(packet, length) : 1)) {
		queue->drops++;
		return;
	}
	packet = packet ?: open_packet(queue, burst, length);
	if (filler)
		skip(queue, packet, filler);
	append(queue, packet, length);
	if (length == burst->bytes && burst->headers.tcp.psh)
		packet->headers.tcp.psh = 1;
	if (!aggregates || !length || length < packet->mss || !can_grow(queue, packet) ||
	    (length < full_mss() && packet->headers.tcp.psh))
		close_packet(queue, packet);
}

/* Receives all that has arrived by now. */
void nic_advance(struct rx_queue *queue, u64 now)
{
	struct burst *burst;

	while ((burst = list_first_entry_or_null(&queue->bursts, struct burst, node)) &&
	       burst->next_arrival_ps <= now * 1000) {
		u32 length = min(burst->bytes, burst->mss);

		receive_segment(queue, burst, length);
		burst->bytes -= length;
		be32_add_cpu(&burst->headers.tcp.seq, length);
		be16_add_cpu(&burst->headers.ip.id, 1);
		burst->next_arrival_ps =
			min(burst->next_arrival_ps + burst->spacing_ps, burst->last_arrival_ps);
		if (!burst->bytes) {
			list_del(&burst->node);
			kfree(burst);
		}
	}
	close_expired(queue, now * 1000 + 1);
}

static bool shows_open_packet(const struct rx_queue *queue)
{
	return bench.config.completes_segments && queue->open_count;
}

bool nic_has_completions(const struct rx_queue *queue)
{
	return !list_empty(&queue->completions) || shows_open_packet(queue);
}

void nic_close_aggregates(struct rx_queue *queue)
{
	while (queue->open_count)
		close_packet(queue, oldest_open(queue));
}

/* Zero if the limit of frames is reached, and else a time before which it is not. */
u64 nic_frames_due(const struct rx_queue *queue)
{
	s64 missing = queue->moderation.frames;
	const struct packet *packet;
	const struct burst *burst;
	u64 time_ps = NEVER;

	if (!missing)
		return NEVER;
	list_for_each_entry(packet, &queue->completions, node)
		missing -= bench.config.budget_by_segment ? packet->segments : 1;
	list_for_each_entry(packet, &queue->open_packets, node)
		missing -= bench.config.completes_segments ? packet->segments : 0;
	if (missing <= 0)
		return 0;
	if (!queue->posted)
		return NEVER;
	list_for_each_entry(burst, &queue->bursts, node) {
		s64 segments = burst->bytes ? DIV_ROUND_UP(burst->bytes, burst->mss) : 1;

		time_ps = min(burst->next_arrival_ps + (min(missing, segments) - 1) * burst->spacing_ps,
			      burst->last_arrival_ps);
		missing -= segments;
		if (missing <= 0)
			break;
	}
	return time_ps == NEVER ? NEVER : DIV_ROUND_UP(time_ps, 1000);
}

/* A time before which the driver has nothing to take. */
u64 nic_quiet_until(struct rx_queue *queue)
{
	const struct burst *burst = list_first_entry_or_null(&queue->bursts, struct burst, node);
	const struct packet *packet = oldest_open(queue);
	u64 time_ps = packet ? timeout_ps(packet) : NEVER;

	if (nic_has_completions(queue))
		return 0;
	/* An empty ring drops every packet, and raises no interrupt for it. */
	if (burst && (queue->posted || packet || !bench.started_at))
		time_ps = min(time_ps, burst->next_arrival_ps);
	return time_ps == NEVER ? NEVER : DIV_ROUND_UP(time_ps, 1000);
}
