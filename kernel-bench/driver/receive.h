/* SPDX-License-Identifier: GPL-2.0 */
/* What the two drivers' receive paths share. Inline, since the live one's cycles are measured. */
#ifndef RXBENCH_RECEIVE_H
#define RXBENCH_RECEIVE_H

#include <linux/etherdevice.h>

#include "rxbench.h"

/* Room for the headers that are copied into an skb's head. */
#define HEAD_SIZE 128
/* The Ethernet header, checksum, preamble and gap between frames. */
#define FRAMING 38

#define POOL_ALLOC_COUNTERS(X) X(fast) X(slow) X(empty) X(refill)
#define POOL_RECYCLE_COUNTERS(X) X(cached) X(cache_full) X(ring) X(ring_full)

static inline u64 frame_ps(u32 ip_length)
{
	return DIV_ROUND_UP((ip_length + FRAMING) * 8ULL * PSEC_PER_SEC, bench.config.rate_bps);
}

/* NULL for anything but the flows' TCP. */
static inline struct flow *flow_of(const struct sk_buff *skb)
{
	u32 index;

	if (skb->protocol != htons(ETH_P_IP) || ip_hdr(skb)->protocol != IPPROTO_TCP)
		return NULL;
	index = ntohs(tcp_hdr(skb)->dest) - RXBENCH_PORT;
	return index < bench.config.flows && !bench.stopped ? &bench.flows[index] : NULL;
}

static inline netmem_ref alloc_page_for(struct rx_queue *queue)
{
	return page_pool_alloc_netmems(queue->pool, GFP_ATOMIC | __GFP_NOWARN);
}

static inline u32 idle_pages(const struct page_pool *pool)
{
	const struct ptr_ring *ring = &pool->ring;
	u32 waiting = (ring->producer - ring->consumer_head + ring->size) % ring->size;

	if (!waiting && ring->queue[ring->consumer_head % ring->size])
		waiting = ring->size;
	return pool->alloc.count + waiting;
}

static inline void put_ethernet_header(struct sk_buff *skb)
{
	struct ethhdr *ethernet = skb_put(skb, ETH_HLEN);

	ether_addr_copy(ethernet->h_dest, bench.receiver->dev_addr);
	ether_addr_copy(ethernet->h_source, bench.receiver->dev_addr);
	ethernet->h_proto = htons(ETH_P_IP);
}

/* Fills in what a NIC's completion says of a packet. */
static inline void finish_skb(struct sk_buff *skb, const struct rx_queue *queue, u32 flow,
			      u32 segments, u32 mss)
{
	if (segments > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_TCPV4;
		skb_shinfo(skb)->gso_size = mss;
		skb_shinfo(skb)->gso_segs = segments;
	}
	skb_mark_for_recycle(skb);
	skb_set_hash(skb, flow + 1, PKT_HASH_TYPE_L4);
	skb_record_rx_queue(skb, queue->index);
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	skb->protocol = eth_type_trans(skb, bench.receiver);
}

#endif
