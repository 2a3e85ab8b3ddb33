// SPDX-License-Identifier: GPL-2.0
/* The sending application. It splices the same pages again and again, as sendfile would. */
#include <linux/bvec.h>
#include <net/sock.h>

#include "rxbench.h"

#define SOURCE_SIZE SZ_1M

static int write_at(struct socket *socket, u32 offset, u64 bytes, int flags)
{
	static struct page *pages;
	u32 length = min_t(u64, bytes, SOURCE_SIZE - offset);
	struct msghdr message = {
		.msg_flags = flags | MSG_SPLICE_PAGES | MSG_NOSIGNAL | (length < bytes ? MSG_MORE : 0),
	};
	struct bio_vec source;

	pages = pages ?: alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(SOURCE_SIZE));
	if (!pages)
		return -ENOMEM;
	bvec_set_page(&source, pages, SOURCE_SIZE, 0);
	iov_iter_bvec(&message.msg_iter, ITER_SOURCE, &source, 1, offset + length);
	iov_iter_advance(&message.msg_iter, offset);
	return sock_sendmsg(socket, &message);
}

/* Returns how many of the bytes it wrote. */
int write_some(struct socket *socket, u64 bytes, int flags)
{
	return write_at(socket, 0, bytes, flags);
}

int write_all(struct socket *socket, u64 bytes)
{
	u32 offset = 0;

	while (bytes) {
		int sent = write_at(socket, offset, bytes, 0);

		if (sent < 0)
			return sent;
		bytes -= sent;
		offset = (offset + sent) % SOURCE_SIZE;
	}
	return 0;
}

int writer_run(struct flow *flow)
{
	const struct rxbench_config *config = &bench.config;
	u64 next_write = bench.started_at, interval = config->write_interval_ns;
	int error = 0;

	if (config->response_size)
		return client_run(flow);
	if (config->collective)
		return steps_write(flow);
	if (!interval)
		return write_all(flow->sender, U64_MAX);
	if (!config->writes_together)
		next_write += link_random_below(interval);
	while (!error) {
		sleep_until(next_write);
		error = write_all(flow->sender, config->write_size);
		next_write += config->writes_at_random ? link_random_exponential(interval) : interval;
	}
	return error;
}
