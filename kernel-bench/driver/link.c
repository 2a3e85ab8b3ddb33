// SPDX-License-Identifier: GPL-2.0
/*
 * The link and the sender's NIC, which takes a TSO packet from each flow in turn.
 *
 * As in rxsim, data takes the whole round trip and an ACK takes only the jitter. A response
 * also takes its time at the link's rate.
 */
#include <linux/int_log.h>
#include <linux/prandom.h>

#include "receive.h"

/* Sent packets are freed at most this late, so that one timer serves several. */
#define COMPLETION_DELAY_NS 10000ULL

/* What the link keeps in an skb that it holds. */
struct link_cb {
	/* When data was queued; later, when it has left, or when an ACK arrives. */
	u64 time;
	struct flow *flow;
};
#define LINK_CB(skb) ((struct link_cb *)(skb)->cb)

static struct {
	struct napi_struct napi;
	struct hrtimer timer;
	struct rnd_state random;
	struct sk_buff_head sent, acks;
	u32 waiting, turn;
	u64 free_at_ps, back_free_at_ps;
} link;

u64 link_random_below(u64 limit)
{
	return mul_u64_u32_shr(limit, prandom_u32_state(&link.random), 32);
}

u64 link_random_exponential(u64 mean)
{
	/* Both logarithms have 24 bits after the point. */
	u64 log2 = (32 << 24) - intlog2(prandom_u32_state(&link.random) | 1), ln_of_2 = 11629080;

	return mul_u64_u32_shr(mean, log2 * ln_of_2 >> 24, 24);
}

static void put_on_wire(struct sk_buff *skb, struct flow *flow)
{
	struct burst *burst = kmalloc(sizeof(*burst), GFP_ATOMIC);
	u32 headers = sizeof(struct iphdr) + tcp_hdrlen(skb);
	u64 start_ps = max(link.free_at_ps, LINK_CB(skb)->time * 1000);
	u64 rtt_ps = bench.config.rtt_ns * 1000;
	u32 full_segments;

	if (!burst)
		panic("rxbench: no memory for the link");
	memcpy(&burst->headers, skb_network_header(skb), headers);
	burst->flow = flow->index;
	burst->bytes = skb->len - ETH_HLEN - headers;
	burst->mss = skb_is_gso(skb) ? skb_shinfo(skb)->gso_size : burst->bytes;
	burst->spacing_ps = frame_ps(headers + burst->mss);
	full_segments = burst->bytes ? (burst->bytes - 1) / burst->mss : 0;
	link.free_at_ps = start_ps + full_segments * burst->spacing_ps +
			  frame_ps(headers + burst->bytes - full_segments * burst->mss);
	burst->last_arrival_ps = link.free_at_ps + rtt_ps;
	burst->next_arrival_ps = min(start_ps + burst->spacing_ps + rtt_ps, burst->last_arrival_ps);

	list_add_tail(&burst->node, &flow->queue->bursts);
	if (list_is_singular(&flow->queue->bursts))
		queue_watch(flow->queue);
	/* TCP small queues counts the skb until its last segment has left. */
	LINK_CB(skb)->time = DIV_ROUND_UP(link.free_at_ps, 1000);
	__skb_queue_tail(&link.sent, skb);
}

/* Starts every packet whose turn has come by now. */
static void advance(u64 now)
{
	while (link.waiting && link.free_at_ps <= now * 1000) {
		struct flow *flow = &bench.flows[link.turn];
		struct sk_buff *skb = __skb_dequeue(&flow->waiting);

		if (++link.turn == bench.config.flows)
			link.turn = 0;
		if (skb) {
			link.waiting--;
			put_on_wire(skb, flow);
		}
	}
}

static void watch(void)
{
	/* The next packet must be on the wire before it is due at the NIC. */
	u64 delay = min(COMPLETION_DELAY_NS, bench.config.rtt_ns / 2);
	struct sk_buff *sent = skb_peek(&link.sent), *ack = skb_peek(&link.acks);

	if (!test_bit(NAPI_STATE_SCHED, &link.napi.state))
		set_timer(&link.timer, min(sent ? LINK_CB(sent)->time + delay : NEVER,
					   ack ? LINK_CB(ack)->time : NEVER));
}

static netdev_tx_t link_send_data(struct sk_buff *skb, struct net_device *dev)
{
	struct flow *flow = flow_of(skb);
	u64 now = ktime_get_ns();

	if (!flow) {
		dev_kfree_skb_any(skb);
		return NETDEV_TX_OK;
	}
	if (bench.started_at && inet_csk(flow->sender->sk)->icsk_ca_state != flow->traced_ca_state)
		trace_flow(flow, "state");
	advance(now);
	LINK_CB(skb)->time = now;
	__skb_queue_tail(&flow->waiting, skb);
	link.waiting++;
	advance(now);
	watch();
	return NETDEV_TX_OK;
}

netdev_tx_t link_send_ack(struct sk_buff *skb, struct net_device *dev)
{
	struct flow *flow = flow_of(skb);
	u64 now = ktime_get_ns();
	u32 bytes;

	if (!flow) {
		dev_kfree_skb_any(skb);
		return NETDEV_TX_OK;
	}
	skb_orphan(skb);
	bytes = skb->len - skb_tcp_all_headers(skb);
	if (bytes) {
		u32 segments = DIV_ROUND_UP(bytes, full_mss());

		link.back_free_at_ps = max(link.back_free_at_ps, now * 1000) +
				       frame_ps(bytes + segments * (DATA_HEADERS + FRAMING) - FRAMING);
		now = DIV_ROUND_UP(link.back_free_at_ps, 1000);
	}
	flow->acks += !bytes;
	queue_transmitted(flow->queue, now, bytes);
	/* They leave the queue in order, so jitter reorders none. */
	*LINK_CB(skb) = (struct link_cb){ now + link_random_below(2 * bench.config.jitter_ns), flow };
	__skb_queue_tail(&link.acks, skb);
	watch();
	return NETDEV_TX_OK;
}

static struct sk_buff *take_due(struct sk_buff_head *queue, u64 now)
{
	struct sk_buff *skb = skb_peek(queue);

	return skb && LINK_CB(skb)->time <= now ? __skb_dequeue(queue) : NULL;
}

static int poll(struct napi_struct *napi, int budget)
{
	u64 now = ktime_get_ns();
	struct sk_buff *skb;

	advance(now);
	while ((skb = take_due(&link.sent, now)))
		consume_skb(skb);
	while ((skb = take_due(&link.acks, now))) {
		struct flow *flow = LINK_CB(skb)->flow;

		if (__dev_forward_skb(bench.sender, skb) == NET_RX_SUCCESS)
			netif_receive_skb(skb);
		trace_flow(flow, "ack");
	}
	/* The sender's work does not count against the receiver's netdev_budget. */
	napi_complete(napi);
	watch();
	return 0;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	napi_schedule(&link.napi);
	return HRTIMER_NORESTART;
}

static void link_init(struct net_device *sender)
{
	/* Small seeds would give nearly the same first draws. */
	prandom_seed_state(&link.random, (bench.config.seed + 1) * GOLDEN_RATIO_64);
	skb_queue_head_init(&link.sent);
	skb_queue_head_init(&link.acks);
	hrtimer_setup(&link.timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_HARD);
	netif_napi_add(sender, &link.napi, poll);
	napi_enable(&link.napi);
}

int sender_create(void)
{
	static const struct net_device_ops operations = { .ndo_start_xmit = link_send_data };
	struct net_device *dev = netdev_create(RXBENCH_SENDER, 1);

	if (!dev)
		return -ENOMEM;
	dev->netdev_ops = &operations;
	netif_set_tso_max_size(dev, GSO_MAX_SIZE);
	dev->gso_max_size = dev->gso_ipv4_max_size = bench.config.gso_max_size;
	nic_init();
	link_init(dev);
	bench.sender = dev;
	return register_netdev(dev);
}
