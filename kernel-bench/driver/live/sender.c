// SPDX-License-Identifier: GPL-2.0
/*
 * The senders and the link, as arithmetic. Each flow sends TSO packets in turn, within the
 * receiver's window and its own send buffer. It has no congestion window, as nothing is lost.
 *
 * Data takes the whole round trip, so all times here are those of arrival at the NIC.
 */
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/inet.h>
#include <net/ip.h>

#include "live.h"

#define ACK_SLOTS 16384
#define HANDSHAKE_NS (5 * NSEC_PER_SEC)
#define TIMESTAMP_OPTION                                                                           \
	htonl(TCPOPT_NOP << 24 | TCPOPT_NOP << 16 | TCPOPT_TIMESTAMP << 8 | TCPOLEN_TIMESTAMP)

/* The TX ring. An entry stays until the ACK has had its effect. */
static struct {
	/* The TX queue's lock guards these. */
	u32 tail;
	u64 sent, lost;
	u32 head __um_apart, cleaned;
	struct ack {
		u64 effect_ps;
		struct sk_buff *skb;
		u32 sequence;
		__be32 timestamp;
		u16 flow, window;
	} slots[ACK_SLOTS] __um_apart;
} acks;

static struct {
	u64 free_at_ps, spacing_ps;
	/* Of the TSO packet that is on the wire. */
	u32 segments_left;
	struct completion_plan next;
	struct peer {
		struct data_headers headers;
		u32 snd_nxt, snd_una, window_end, written;
		u8 window_scale;
		bool is_answered;
	} peers[RXBENCH_FLOWS_MAX];
} __um_apart link;

/* Close enough to milliseconds. */
static __be32 timestamp_at(u64 ps)
{
	return htonl((ps >> 30) + 1);
}

/* As in Linux, a writer that has filled its buffer sleeps until a third of it is free. */
static void let_write(struct peer *peer)
{
	u32 size = bench.config.send_buffer, used = peer->written - peer->snd_una;

	if (bench.config.steady_writer || 3ULL * used <= 2ULL * size)
		peer->written = peer->snd_una + size;
}

static void take_ack(void)
{
	const struct ack *ack = &acks.slots[acks.head % ACK_SLOTS];
	struct peer *peer = &link.peers[ack->flow];

	peer->snd_una = ack->sequence;
	peer->window_end = ack->sequence + (ack->window << peer->window_scale);
	peer->headers.echo = ack->timestamp;
	let_write(peer);
	smp_store_release(&acks.head, acks.head + 1);
}

/* Less than a whole TSO packet goes only if no ACK is to come. */
static u32 sendable(const struct peer *peer)
{
	s32 room = min((s32)(peer->window_end - peer->snd_nxt), (s32)(peer->written - peer->snd_nxt));

	if (room >= (s32)(bench.config.tso_segments * full_mss()))
		return bench.config.tso_segments;
	return room > 0 && peer->snd_una == peer->snd_nxt ? room / full_mss() : 0;
}

static bool start_next_flow(void)
{
	for (u32 tried = 0; tried < bench.config.flows; tried++) {
		if (++link.next.flow >= bench.config.flows)
			link.next.flow = 0;
		link.segments_left = sendable(&link.peers[link.next.flow]);
		if (link.segments_left) {
			link.peers[link.next.flow].headers.timestamp = timestamp_at(link.free_at_ps);
			return true;
		}
	}
	return false;
}

static noinline bool start_tso_packet(void)
{
	u32 tail = smp_load_acquire(&acks.tail);

	for (;;) {
		while (acks.head != tail && acks.slots[acks.head % ACK_SLOTS].effect_ps <= link.free_at_ps)
			take_ack();
		if (start_next_flow())
			return true;
		if (acks.head == tail)
			return false;
		link.free_at_ps = acks.slots[acks.head % ACK_SLOTS].effect_ps;
	}
}

/* NULL while every flow waits for an ACK that has not been sent. */
const struct completion_plan *sender_next(void)
{
	if (link.next.segments)
		return &link.next;
	if (!link.segments_left && !start_tso_packet())
		return NULL;
	link.next.segments = min_t(u32, link.segments_left, bench.config.aggregate_segments);
	link.free_at_ps += link.next.segments * link.spacing_ps;
	link.next.done_at = link.free_at_ps / 1000;
	return &link.next;
}

static void write_headers(struct data_headers *headers, const struct peer *peer, u32 bytes)
{
	*headers = peer->headers;
	headers->ip.tot_len = htons(sizeof(*headers) + bytes);
	headers->ip.check = ip_fast_csum(&headers->ip, headers->ip.ihl);
	headers->tcp.seq = htonl(peer->snd_nxt);
}

/* The CPU writes the headers, and so pays for the miss that reading them after DMA would be. */
void sender_take(struct data_headers *headers)
{
	struct peer *peer = &link.peers[link.next.flow];
	u32 bytes = link.next.segments * full_mss();

	write_headers(headers, peer, bytes);
	peer->snd_nxt += bytes;
	be16_add_cpu(&peer->headers.ip.id, link.next.segments);
	link.segments_left -= link.next.segments;
	headers->tcp.psh = !link.segments_left;
	link.next.segments = 0;
}

void sender_clean_acks(int budget)
{
	for (u32 tail = smp_load_acquire(&acks.tail); acks.cleaned != tail;) {
		napi_consume_skb(acks.slots[acks.cleaned % ACK_SLOTS].skb, budget);
		smp_store_release(&acks.cleaned, acks.cleaned + 1);
	}
}

u64 sender_acks(void)
{
	return READ_ONCE(acks.sent);
}

u64 sender_acks_lost(void)
{
	return READ_ONCE(acks.lost);
}

void sender_begin(void)
{
	link.spacing_ps = frame_ps(bench.config.mtu);
	link.free_at_ps = ktime_get_ns() * 1000;
}

static void take_syn_ack(struct peer *peer, const struct sk_buff *skb)
{
	struct tcp_options_received options = {};

	tcp_parse_options(dev_net(bench.receiver), skb, &options, 0, NULL);
	peer->window_scale = options.snd_wscale;
	peer->headers.echo = htonl(options.rcv_tsval);
	peer->headers.tcp.ack_seq = htonl(ntohl(tcp_hdr(skb)->seq) + 1);
	peer->snd_una = peer->snd_nxt = peer->written = ntohl(tcp_hdr(skb)->ack_seq);
	peer->window_end = peer->snd_una + ntohs(tcp_hdr(skb)->window);
	let_write(peer);
	smp_store_release(&peer->is_answered, true);
}

/* The other CPU's indices are read once in a while, since each read is a miss. */
static bool has_room_for_ack(void)
{
	static u32 known_room;

	if (!known_room)
		known_room = ACK_SLOTS - max(acks.tail - smp_load_acquire(&acks.head),
					     acks.tail - smp_load_acquire(&acks.cleaned));
	return known_room && known_room--;
}

netdev_tx_t link_send_ack(struct sk_buff *skb, struct net_device *dev)
{
	const struct flow *flow = flow_of(skb);
	const struct tcphdr *tcp = tcp_hdr(skb);

	if (flow && tcp->syn) {
		take_syn_ack(&link.peers[flow - bench.flows], skb);
	} else if (flow && has_room_for_ack()) {
		acks.slots[acks.tail % ACK_SLOTS] = (struct ack){
			.effect_ps = (ktime_get_ns() + bench.config.rtt_ns) * 1000,
			.skb = skb,
			.sequence = ntohl(tcp->ack_seq),
			/* The timestamps come first among an ACK's options. */
			.timestamp = ((const __be32 *)(tcp + 1))[1],
			.flow = flow - bench.flows,
			.window = ntohs(tcp->window),
		};
		acks.sent++;
		smp_store_release(&acks.tail, acks.tail + 1);
		return NETDEV_TX_OK;
	} else if (flow) {
		acks.lost++;
	}
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static int send_handshake(const struct peer *peer, bool is_syn)
{
	const __be32 syn_options[] = {
		htonl(TCPOPT_MSS << 24 | TCPOLEN_MSS << 16 | (full_mss() + TCPOLEN_TSTAMP_ALIGNED)),
		htonl(TCPOPT_NOP << 24 | TCPOPT_WINDOW << 16 | TCPOLEN_WINDOW << 8),
	};
	struct sk_buff *skb = netdev_alloc_skb(bench.receiver, HEAD_SIZE);
	u32 more = is_syn ? sizeof(syn_options) : 0;
	struct data_headers *headers;

	if (!skb)
		return -ENOMEM;
	put_ethernet_header(skb);
	headers = skb_put(skb, sizeof(*headers));
	write_headers(headers, peer, more);
	skb_put_data(skb, syn_options, more);
	headers->tcp.doff += more / 4;
	headers->tcp.syn = is_syn;
	headers->tcp.ack = !is_syn;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	skb->protocol = eth_type_trans(skb, bench.receiver);
	return netif_rx(skb) == NET_RX_SUCCESS ? 0 : -ENOBUFS;
}

static int connect_peer(struct peer *peer, u16 port)
{
	u64 deadline = ktime_get_ns() + HANDSHAKE_NS;
	int error;

	peer->headers = (struct data_headers){
		.ip = { .version = 4, .ihl = sizeof(struct iphdr) / 4, .frag_off = htons(IP_DF),
			.ttl = IPDEFTTL, .protocol = IPPROTO_TCP },
		.tcp = { .source = htons(port), .dest = htons(port), .ack = 1, .window = htons(U16_MAX),
			 .doff = (sizeof(struct tcphdr) + TCPOLEN_TSTAMP_ALIGNED) / 4 },
		.timestamp_option = TIMESTAMP_OPTION,
		.timestamp = timestamp_at(ktime_get_ns() * 1000),
	};
	peer->headers.ip.saddr = in_aton(RXBENCH_SENDER_ADDRESS);
	peer->headers.ip.daddr = in_aton(RXBENCH_RECEIVER_ADDRESS);
	error = send_handshake(peer, true);
	while (!error && !smp_load_acquire(&peer->is_answered)) {
		if (ktime_get_ns() > deadline)
			return -ETIMEDOUT;
		msleep(1);
	}
	return error ?: send_handshake(peer, false);
}

/* Connects every flow to its listener. */
int sender_create(void)
{
	int error = 0;

	for (u32 flow = 0; flow < bench.config.flows && !error; flow++)
		error = connect_peer(&link.peers[flow], RXBENCH_PORT + flow);
	return error;
}
