// SPDX-License-Identifier: GPL-2.0
/* Requests and responses of fixed sizes: the client's loop, the server's answer, and the latencies. */
#include <linux/sort.h>
#include <net/sock.h>

#include "rxbench.h"

#define LATENCIES_MAX (1 << 20)

static u32 latencies[LATENCIES_MAX], latency_count;

struct client {
	struct flow *flow;
	/* When each unanswered request was due, by its number modulo the depth. */
	u64 *due;
	u64 next_due, written, unwritten_bytes, received_bytes;
};

void latency_restart(void)
{
	latency_count = 0;
}

void latency_add(u64 ns)
{
	if (latency_count < LATENCIES_MAX)
		latencies[latency_count++] = min_t(u64, ns, U32_MAX);
}

static int compare(const void *one, const void *other)
{
	return (*(const u32 *)one > *(const u32 *)other) - (*(const u32 *)one < *(const u32 *)other);
}

/* Of the first million. */
u64 latency_percentile(u32 percent)
{
	sort(latencies, latency_count, sizeof(*latencies), compare, NULL);
	return latency_count ? latencies[(latency_count - 1) * percent / 100] : 0;
}

int server_respond(struct flow *flow)
{
	const struct rxbench_config *config = &bench.config;
	int error = 0;

	while (!error && config->response_size &&
	       flow->bytes_read >= (flow->responses + 1) * config->write_size) {
		flow->responses++;
		error = write_all(flow->receiver, config->response_size);
	}
	return error;
}

static int read_responses(struct client *client)
{
	struct flow *flow = client->flow;
	struct msghdr message = {};
	int bytes;

	if (skb_queue_empty(&flow->sender->sk->sk_receive_queue))
		return 0;
	iov_iter_discard(&message.msg_iter, ITER_DEST, INT_MAX);
	bytes = sock_recvmsg(flow->sender, &message, MSG_DONTWAIT | MSG_TRUNC);
	if (bytes <= 0)
		return bytes ?: -EPIPE;
	client->received_bytes += bytes;
	while (client->received_bytes >= (flow->answered + 1) * bench.config.response_size) {
		u64 due = client->due[flow->answered++ % bench.config.depth];

		latency_add(ktime_get_ns() - due);
	}
	return 0;
}

static u64 next_write(const struct client *client)
{
	return client->written - client->flow->answered < bench.config.depth ? client->next_due : NEVER;
}

/* It never blocks, since the server may wait for it to read. */
static int write_requests(struct client *client)
{
	u64 interval = bench.config.write_interval_ns, now = ktime_get_ns();

	while (client->unwritten_bytes || next_write(client) <= now) {
		int sent;

		if (!client->unwritten_bytes) {
			client->due[client->written++ % bench.config.depth] =
				interval ? client->next_due : now;
			client->next_due += link_random_exponential(interval);
			client->unwritten_bytes = bench.config.write_size;
		}
		sent = write_some(client->flow->sender, client->unwritten_bytes, MSG_DONTWAIT);
		if (sent < 0)
			return sent == -EAGAIN ? 0 : sent;
		client->unwritten_bytes -= sent;
	}
	return 0;
}

int client_run(struct flow *flow)
{
	const struct rxbench_config *config = &bench.config;
	struct sock *sk = flow->sender->sk;
	struct client client = {
		.flow = flow,
		.due = kcalloc(config->depth, sizeof(u64), GFP_KERNEL),
		.next_due = bench.started_at + link_random_below(config->write_interval_ns ?: config->rtt_ns),
	};
	int error = client.due ? 0 : -ENOMEM;

	while (!error) {
		DEFINE_WAIT(wait);

		prepare_to_wait(sk_sleep(sk), &wait, TASK_INTERRUPTIBLE);
		if (skb_queue_empty(&sk->sk_receive_queue) &&
		    !(client.unwritten_bytes && sk_stream_is_writeable(sk)))
			schedule_until(client.unwritten_bytes ? NEVER : next_write(&client));
		finish_wait(sk_sleep(sk), &wait);
		error = read_responses(&client) ?: write_requests(&client);
	}
	kfree(client.due);
	return error;
}
