// SPDX-License-Identifier: GPL-2.0
/* The receiving network device, and the queue operations that a memory provider needs. */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/nsproxy.h>
#include <net/netdev_queues.h>

#include "rxbench.h"

/* Without ARP a device sends to its own address, so both have the same. */
static const u8 address[ETH_ALEN] = { 2, 0, 0, 0, 0, 1 };

struct page_pool *pool_for(struct rx_queue *queue, u32 size, u32 flags)
{
	struct page_pool_params parameters = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV | flags,
		.order = get_order(page_bytes()),
		.pool_size = size,
		.nid = NUMA_NO_NODE,
		.dev = bench.receiver->dev.parent,
		.napi = &queue->napi,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = page_bytes(),
		.netdev = bench.receiver,
		.queue_idx = queue->index,
	};

	return page_pool_create(&parameters);
}

static int pool_create(struct net_device *dev, QUEUE_CONFIG_PARAMETER void *memory, int index)
{
	struct page_pool **pool = memory;

	*pool = pool_for(&bench.queues[index], bench.config.pool_size, PP_FLAG_ALLOW_UNREADABLE_NETMEM);
	return PTR_ERR_OR_ZERO(*pool);
}

static void pool_destroy(struct net_device *dev, void *memory)
{
	page_pool_destroy(*(struct page_pool **)memory);
}

static int queue_start(struct net_device *dev, QUEUE_CONFIG_PARAMETER void *memory, int index)
{
	struct rx_queue *queue = &bench.queues[index];

	queue->pool = *(struct page_pool **)memory;
	napi_enable_locked(&queue->napi);
	queue_fill(queue);
	return 0;
}

static int queue_stop(struct net_device *dev, void *memory, int index)
{
	struct rx_queue *queue = &bench.queues[index];

	napi_disable_locked(&queue->napi);
	queue_drain(queue);
	page_pool_disable_direct_recycling(queue->pool);
	*(struct page_pool **)memory = queue->pool;
	return 0;
}

static int receiver_open(struct net_device *dev)
{
	for_each_queue(queue) {
		struct page_pool *pool;
#if RXBENCH_LINUX_7
		int error = pool_create(dev, NULL, &pool, queue->index) ?:
			    queue_start(dev, NULL, &pool, queue->index);
#else
		int error = pool_create(dev, &pool, queue->index) ?:
			    queue_start(dev, &pool, queue->index);
#endif
		if (error)
			return error;
	}
	return 0;
}

#if RXBENCH_LINUX_7
static void default_queue_config(struct net_device *dev, struct netdev_queue_config *queue_config)
{
	queue_config->rx_page_size = page_bytes();
}
#endif

static const struct netdev_queue_mgmt_ops queue_operations = {
	.ndo_queue_mem_size = sizeof(struct page_pool *),
	.ndo_queue_mem_alloc = pool_create,
	.ndo_queue_mem_free = pool_destroy,
	.ndo_queue_start = queue_start,
	.ndo_queue_stop = queue_stop,
#if RXBENCH_LINUX_7
	.ndo_default_qcfg = default_queue_config,
	.supported_params = QCFG_RX_PAGE_SIZE,
#endif
};

static const struct net_device_ops receiver_operations = {
	.ndo_open = receiver_open,
	.ndo_start_xmit = link_send_ack,
};

struct net_device *netdev_create(const char *name, unsigned int rx_queues)
{
	struct net_device *dev = alloc_netdev_mqs(0, name, NET_NAME_USER, ether_setup, 1, rx_queues);

	if (!dev)
		return NULL;
	dev_net_set(dev, current->nsproxy->net_ns);
	eth_hw_addr_set(dev, address);
	dev->flags |= IFF_NOARP;
	dev->priv_flags |= IFF_NO_QUEUE;
	dev->features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_RXCSUM | NETIF_F_TSO | NETIF_F_HIGHDMA;
	dev->mtu = dev->max_mtu = bench.config.mtu;
	return dev;
}

int receiver_create(void)
{
	struct net_device *dev = netdev_create(RXBENCH_RECEIVER, bench.config.queues);
	int error;

	if (!dev)
		return -ENOMEM;
	dev->dev.parent = dma_device_create();
	if (IS_ERR(dev->dev.parent))
		return PTR_ERR(dev->dev.parent);
	dev->netdev_ops = &receiver_operations;
	dev->queue_mgmt_ops = &queue_operations;
	dev->gro_max_size = dev->gro_ipv4_max_size = bench.config.gro_max_size;
#if RXBENCH_LINUX_7
	dev->cfg->hds_config = ETHTOOL_TCP_DATA_SPLIT_ENABLED;
#endif
	for_each_queue(queue)
		queue_init(queue, dev, queue - bench.queues);
	bench.receiver = dev;
	error = register_netdev(dev);
	/* Registering turns GRO on. */
	if (bench.config.gro == RXBENCH_GRO_OFF) {
		dev->wanted_features &= ~NETIF_F_GRO;
		dev->features &= ~NETIF_F_GRO;
	}
	return error;
}
