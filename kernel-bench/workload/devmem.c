// SPDX-License-Identifier: MIT
/* Binds one udmabuf to all RX queues, through generic netlink. */
#include <linux/genetlink.h>
#include <linux/netdev.h>
#include <linux/version.h>
#include <net/if.h>
#include <string.h>
#include <sys/socket.h>

#include "workload.h"

struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[4096];
};

static struct message new_request(__u16 family, __u8 command)
{
	return (struct message){
		.header = { .nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN),
			    .nlmsg_type = family,
			    .nlmsg_flags = NLM_F_REQUEST },
		.generic = { .cmd = command, .version = 1 },
	};
}

static void put(struct message *message, __u16 type, const void *value, size_t size)
{
	struct nlattr attribute = { .nla_len = NLA_HDRLEN + size, .nla_type = type };
	char *end = (char *)message + message->header.nlmsg_len;

	memcpy(end, &attribute, sizeof(attribute));
	memcpy(end + NLA_HDRLEN, value, size);
	message->header.nlmsg_len += NLA_ALIGN(attribute.nla_len);
}

static void put_u32(struct message *message, __u16 type, __u32 value)
{
	put(message, type, &value, sizeof(value));
}

/* Sends the message, and replaces it with the reply. */
static void exchange(int netlink, struct message *message, const char *purpose)
{
	CHECK(send(netlink, message, message->header.nlmsg_len, 0));
	CHECK(recv(netlink, message, sizeof(*message), 0));
	if (message->header.nlmsg_type == NLMSG_ERROR) {
		int error;

		memcpy(&error, NLMSG_DATA(&message->header), sizeof(error));
		fail("%s: %s", purpose, strerror(-error));
	}
}

static __u16 netdev_family(int netlink)
{
	struct message message = new_request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	struct nlattr attribute;
	__u16 family;

	put(&message, CTRL_ATTR_FAMILY_NAME, NETDEV_FAMILY_NAME, sizeof(NETDEV_FAMILY_NAME));
	exchange(netlink, &message, "looking up the netdev family");
	for (char *next = message.attributes; next < (char *)&message + message.header.nlmsg_len;
	     next += NLA_ALIGN(attribute.nla_len)) {
		memcpy(&attribute, next, sizeof(attribute));
		if (attribute.nla_type == CTRL_ATTR_FAMILY_ID) {
			memcpy(&family, next + NLA_HDRLEN, sizeof(family));
			return family;
		}
	}
	fail("the netdev family has no id");
}

void devmem_bind(const struct rxbench_config *config)
{
	/* It stays open, since the binding ends with it. */
	int netlink = CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
	struct message message = new_request(netdev_family(netlink), NETDEV_CMD_BIND_RX);

	put_u32(&message, NETDEV_A_DMABUF_IFINDEX, if_nametoindex(RXBENCH_RECEIVER));
	put_u32(&message, NETDEV_A_DMABUF_FD, create_udmabuf(config->memory_size));
#if LINUX_VERSION_MAJOR >= 7
	if (config->rx_buf_len > PAGE_SIZE)
		put_u32(&message, NETDEV_A_DMABUF_RX_PAGE_SIZE, config->rx_buf_len);
#endif
	for (__u32 queue = 0; queue < config->queues; queue++) {
		struct message nested = new_request(0, 0);

		put_u32(&nested, NETDEV_A_QUEUE_ID, queue);
		put_u32(&nested, NETDEV_A_QUEUE_TYPE, NETDEV_QUEUE_TYPE_RX);
		put(&message, NETDEV_A_DMABUF_QUEUES | NLA_F_NESTED, nested.attributes,
		    nested.header.nlmsg_len - NLMSG_LENGTH(GENL_HDRLEN));
	}
	exchange(netlink, &message, "bind-rx");
}
