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
	const size_t step = CMSG_SPACE(sizeof(struct dmabuf_cmsg));
	u64 due = due_if_read_at(now), read_ps = LIVE ? 0 : bench.config.read_ps;
	u32 tokens = 0, unit = space_unit();
	struct holdings holdings;

	holdings_reserve(&flow->holdings, DIV_ROUND_UP(end - control, step));
	for (holdings = flow->holdings; control < end; control += step) {
		const struct dmabuf_cmsg *frag = CMSG_DATA(control);

		tokens++;
		holdings_add(&holdings, frag->frag_token, frag->frag_size,
			     due + tokens * read_ps / 1000, unit);
	}
	flow->holdings = holdings;
	return tokens;
}

/* The buffer is devmem's for control messages, or the one that a live reader copies into. */
static int read_once(struct flow *flow, const struct kvec *buffer)
{
	bool is_devmem = bench.config.api == RXBENCH_DEVMEM;
	struct msghdr message = {};
	int bytes, flags = 0;
	u64 now;

	iov_iter_discard(&message.msg_iter, ITER_DEST, bench.config.read_size);
	if (is_devmem) {
		message.msg_control = buffer->iov_base;
		message.msg_controllen = buffer->iov_len;
		flags = MSG_SOCK_DEVMEM;
	} else if (LIVE) {
		iov_iter_kvec(&message.msg_iter, ITER_DEST, buffer, 1, buffer->iov_len);
	} else {
		/* It does all that a copying read does, except the copy. */
		flags = MSG_TRUNC;
	}
	reader_begins_read();
	bytes = sock_recvmsg(flow->receiver, &message, MSG_DONTWAIT | flags);
	reader_ends_call();
	if (bytes <= 0)
		return bytes ?: -EPIPE;
	now = ktime_get_ns();
	reader_count(flow, bytes, now);
	if (is_devmem)
		pay(hold_tokens(flow, buffer->iov_base, message.msg_control, now) * bench.config.read_ps);
	reader_work(bytes);
	steps_count_read(flow);
	return 0;
}

static int release_once(struct flow *flow)
{
	const struct rxbench_config *config = &bench.config;
	struct holdings holdings = flow->holdings;
	u32 limit = min_t(u64, config->release_max, config->release_ps ? PAID_TOKENS_MAX : TOKENS_MAX);
	struct dmabuf_token ranges[RANGES_MAX];
	bool merges = config->merge_tokens;
	u32 count = 0, start = 0, end = 0;
	int tokens, freed;

	for (tokens = 0; tokens < limit && holdings.to_return; tokens++) {
		u32 token = holdings_at(&holdings, 0)->token;

		if (!merges || !count || token != end) {
			if (count == RANGES_MAX)
				break;
			count++;
			start = token;
		}
		end = token + 1;
		ranges[count - 1] = (struct dmabuf_token){ start, end - start };
		holdings_take(&holdings);
	}
	flow->holdings = holdings;
	rxbench_chunks_walked = 0;
	reader_begins_release();
	freed = sock_setsockopt(flow->receiver, SOL_SOCKET, SO_DEVMEM_DONTNEED, KERNEL_SOCKPTR(ranges),
				count * sizeof(*ranges));
	reader_ends_call();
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
	struct kvec buffer = {};
	int error = 0;

	flow->next_pause_at = bench.started_at + bench.config.pause_interval_ns;
	if (bench.config.api == RXBENCH_ZCRX)
		return IS_ENABLED(CONFIG_IO_URING_ZCRX) ? zcrx_run(flow, role) : -EOPNOTSUPP;
	if (bench.config.api == RXBENCH_DEVMEM)
		buffer.iov_len = bench.config.control_size;
	else if (LIVE)
		buffer.iov_len = bench.config.read_size;
	buffer.iov_base = kvzalloc(buffer.iov_len, GFP_KERNEL);
	if (!buffer.iov_base)
		return -ENOMEM;
	while (!error) {
		wait_for_work(flow);
		reader_pause(flow);
		if (!skb_queue_empty(&flow->receiver->sk->sk_receive_queue))
			error = read_once(flow, &buffer) ?: server_respond(flow);
		holdings_to_return(&flow->holdings, ktime_get_ns());
		while (!error && flow->holdings.to_return)
			error = release_once(flow);
	}
	kvfree(buffer.iov_base);
	return error;
}
