// SPDX-License-Identifier: GPL-2.0
/* The receiving application's loop for copy and devmem: read, return what is due, and wait. */
#include <net/sock.h>

#include "rxbench.h"

/* What one SO_DEVMEM_DONTNEED takes. */
#define RANGES_MAX 128
#define TOKENS_MAX 1024
/* A paid release is cut into calls of this size, so that its pages come back as time passes. */
#define PAID_TOKENS_MAX 64

void reader_count(struct flow *flow, u64 bytes, u64 now)
{
	flow->bytes_read += bytes;
	flow->last_read_at = now;
}

void reader_pause(struct flow *flow)
{
	if (!bench.config.pause_ns || ktime_get_ns() < flow->next_pause_at)
		return;
	sleep_until(ktime_get_ns() + bench.config.pause_ns);
	flow->next_pause_at = ktime_get_ns() + bench.config.pause_interval_ns;
}

static void pay(u64 cost_ps)
{
	if (cost_ps >= 1000)
		sleep_until(ktime_get_ns() + cost_ps / 1000);
}

/* Returns how many tokens the read gave. Each is held from the time at which it is paid for. */
static u32 hold_tokens(struct flow *flow, const void *control, const void *end, u64 now)
{
	u32 tokens = 0;

	for (; control < end; control += CMSG_SPACE(sizeof(struct dmabuf_cmsg))) {
		const struct dmabuf_cmsg *frag = CMSG_DATA(control);

		tokens++;
		holdings_add(&flow->holdings, frag->frag_token, frag->frag_size,
			     now + tokens * bench.config.read_ps / 1000 + bench.config.hold_ns);
	}
	return tokens;
}

static int read_once(struct flow *flow, void *control)
{
	struct msghdr message = {};
	int bytes;
	u64 now;

	if (control) {
		message.msg_control = control;
		message.msg_controllen = bench.config.control_size;
	}
	iov_iter_discard(&message.msg_iter, ITER_DEST, bench.config.read_size);
	/* MSG_TRUNC does all that a copying read does, except the copy. */
	bytes = sock_recvmsg(flow->receiver, &message,
			     MSG_DONTWAIT | (control ? MSG_SOCK_DEVMEM : MSG_TRUNC));
	if (bytes <= 0)
		return bytes ?: -EPIPE;
	now = ktime_get_ns();
	reader_count(flow, bytes, now);
	if (control)
		pay(hold_tokens(flow, control, message.msg_control, now) * bench.config.read_ps);
	return 0;
}

static int release_once(struct flow *flow)
{
	const struct rxbench_config *config = &bench.config;
	struct holdings *holdings = &flow->holdings;
	u32 limit = min_t(u64, config->release_max, config->release_ps ? PAID_TOKENS_MAX : TOKENS_MAX);
	struct dmabuf_token ranges[RANGES_MAX], *last = NULL;
	int tokens, freed;
	u32 count = 0;

	for (tokens = 0; tokens < limit && holdings->to_return; tokens++) {
		u32 token = holdings_at(holdings, 0)->token;

		if (!config->merge_tokens || !last || last->token_start + last->token_count != token) {
			if (count == RANGES_MAX)
				break;
			last = &ranges[count++];
			*last = (struct dmabuf_token){ .token_start = token };
		}
		last->token_count++;
		holdings_take(holdings);
	}
	rxbench_chunks_walked = 0;
	freed = sock_setsockopt(flow->receiver, SOL_SOCKET, SO_DEVMEM_DONTNEED, KERNEL_SOCKPTR(ranges),
				count * sizeof(*ranges));
	if (freed != tokens)
		return freed < 0 ? freed : -EBADE;
	pay(tokens * config->release_ps + rxbench_chunks_walked * config->chunk_ps);
	return 0;
}

static void wait_for_work(struct flow *flow)
{
	struct sock *sk = flow->receiver->sk;
	DEFINE_WAIT(wait);

	prepare_to_wait(sk_sleep(sk), &wait, TASK_INTERRUPTIBLE);
	if (skb_queue_empty(&sk->sk_receive_queue))
		schedule_until(holdings_next_release(&flow->holdings));
	finish_wait(sk_sleep(sk), &wait);
}

int reader_run(struct flow *flow, const struct rxbench_role *role)
{
	void *control = NULL;
	int error = 0;

	flow->next_pause_at = bench.started_at + bench.config.pause_interval_ns;
	if (bench.config.api == RXBENCH_ZCRX)
		return IS_ENABLED(CONFIG_IO_URING_ZCRX) ? zcrx_run(flow, role) : -EOPNOTSUPP;
	if (bench.config.api == RXBENCH_DEVMEM) {
		control = kvmalloc(bench.config.control_size, GFP_KERNEL);
		if (!control)
			return -ENOMEM;
	}
	while (!error) {
		wait_for_work(flow);
		reader_pause(flow);
		if (!skb_queue_empty(&flow->receiver->sk->sk_receive_queue))
			error = read_once(flow, control) ?: server_respond(flow);
		holdings_to_return(&flow->holdings, ktime_get_ns());
		while (!error && flow->holdings.to_return)
			error = release_once(flow);
	}
	kvfree(control);
	return error;
}
