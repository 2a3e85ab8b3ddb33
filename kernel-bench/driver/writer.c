// SPDX-License-Identifier: GPL-2.0
/* The sending application. It splices the same pages again and again, as sendfile would. */
#include <linux/bvec.h>
#include <net/sock.h>

#include "rxbench.h"

#define SOURCE_SIZE SZ_1M

static int write_bytes(struct flow *flow, const struct bio_vec *source, u64 bytes)
{
	u32 offset = 0;

	while (bytes) {
		u32 length = min_t(u64, bytes, SOURCE_SIZE - offset);
		struct msghdr message = {
			.msg_flags = MSG_SPLICE_PAGES | MSG_NOSIGNAL | (length < bytes ? MSG_MORE : 0),
		};
		int sent;

		iov_iter_bvec(&message.msg_iter, ITER_SOURCE, source, 1, offset + length);
		iov_iter_advance(&message.msg_iter, offset);
		sent = sock_sendmsg(flow->sender, &message);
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
	struct page *pages = alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(SOURCE_SIZE));
	u64 next_write = bench.started_at;
	struct bio_vec source;
	int error = 0;

	if (!pages)
		return -ENOMEM;
	bvec_set_page(&source, pages, SOURCE_SIZE, 0);
	if (!config->write_interval_ns)
		return write_bytes(flow, &source, U64_MAX);
	if (!config->writes_together)
		next_write += link_random_below(config->write_interval_ns);
	for (; !error; next_write += config->write_interval_ns) {
		sleep_until(next_write);
		error = write_bytes(flow, &source, config->write_size);
	}
	return error;
}
