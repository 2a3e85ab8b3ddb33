// SPDX-License-Identifier: GPL-2.0
/* A CSV row with both ends of a flow, for each ACK, change of the sender's state and poll. */
#include <os.h>

#include "rxbench.h"

#define ROW_MAX 512

static const char header[] =
	"time_ns,event,flow,snd_una,snd_nxt,cwnd,ssthresh,ca_state,snd_wnd,sacked,lost,retrans,"
	"srtt_us,rto_us,sndbuf,posted,drops,rcv_nxt,copied,rcvbuf,rcv_ssthresh,rcvq_space,rcv_rtt_us,"
	"scaling_ratio,rmem_alloc,out_of_order_bytes,free_pages,held_pages\n";
static const char *const ca_states[] = { "open", "disorder", "cwr", "recovery", "loss" };

static char buffer[SZ_64K];
static u32 used;

void trace_flush(void)
{
	for (u32 done = 0; done < used;) {
		int written = os_write_file(bench.config.trace_fd, buffer + done, used - done);

		if (written <= 0)
			panic("rxbench: cannot write the trace: error %d", -written);
		done += written;
	}
	used = 0;
}

void trace_begin(void)
{
	if (!bench.config.trace_fd)
		return;
	for_each_flow(flow)
		flow->first_seq = tcp_sk(flow->sender->sk)->snd_una;
	used = scnprintf(buffer, sizeof(buffer), "%s", header);
}

/* Bytes since the flow began. What it has read tells how often the sequence has wrapped. */
static s64 position(const struct flow *flow, u32 seq)
{
	return flow->bytes_read + (s32)(seq - flow->first_seq - (u32)flow->bytes_read);
}

void trace_flow(struct flow *flow, const char *event)
{
	struct sock *sender, *receiver;
	struct tcp_sock *tx, *rx;
	struct census census;

	if (!bench.config.trace_fd || !bench.started_at)
		return;
	sender = flow->sender->sk;
	receiver = flow->receiver->sk;
	tx = tcp_sk(sender);
	rx = tcp_sk(receiver);
	flow->traced_ca_state = inet_csk(sender)->icsk_ca_state;
	take_census(&census);
	if (used + ROW_MAX > sizeof(buffer))
		trace_flush();
	used += scnprintf(buffer + used, ROW_MAX,
			  "%llu,%s,%u,%lld,%lld,%u,%u,%s,%u,%u,%u,%u,%u,%u,%d,"
			  "%llu,%llu,%lld,%lld,%d,%u,%u,%u,%u,%d,%llu,%llu,%llu\n",
			  ktime_get_ns() - bench.started_at, event, flow->index,
			  position(flow, tx->snd_una), position(flow, tx->snd_nxt), tcp_snd_cwnd(tx),
			  tx->snd_ssthresh, ca_states[flow->traced_ca_state], tx->snd_wnd,
			  tx->sacked_out, tx->lost_out, tx->retrans_out, tx->srtt_us >> 3,
			  jiffies_to_usecs(inet_csk(sender)->icsk_rto), sender->sk_sndbuf,
			  flow->queue->posted / bench.config.rx_buf_len, flow->queue->drops,
			  position(flow, rx->rcv_nxt), position(flow, rx->copied_seq),
			  receiver->sk_rcvbuf, rx->rcv_ssthresh, (u32)rx->rcvq_space.space,
			  rx->rcv_rtt_est.rtt_us >> 3, rx->scaling_ratio,
			  atomic_read(&receiver->sk_rmem_alloc), out_of_order_bytes(receiver),
			  (census.pool + census.provider) / PAGE_SIZE, census.held / PAGE_SIZE);
}
