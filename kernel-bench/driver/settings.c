// SPDX-License-Identifier: GPL-2.0
/*
 * A NIC that carries nothing and only keeps what ethtool sets, for kernel-bench/commands.
 * The kernel's command line gives it a driver's limits, under the names of rxsim's keys.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/ethtool_netlink.h>
#include <linux/moduleparam.h>

#include "compat.h"

#define PARAMETER(name) static unsigned int name; module_param(name, uint, 0)
PARAMETER(ring_min);
PARAMETER(ring_max);
PARAMETER(mtu_max);
PARAMETER(rx_frames_max);
PARAMETER(rx_buf_len);
PARAMETER(has_dim);
PARAMETER(has_buffer_queues);
PARAMETER(has_rx_channels);
PARAMETER(has_split);
PARAMETER(has_hds_thresh);
PARAMETER(has_rx_buf_len);
PARAMETER(has_gro_hw);
PARAMETER(has_lro);
PARAMETER(has_ntuple);
PARAMETER(takes_pause);
PARAMETER(takes_copybreak);
PARAMETER(split_needs_hw_gro);
PARAMETER(split_never_off);

#define QUEUES_MAX 128
#define RULES_MAX 1024
#define HDS_THRESH_DEFAULT 256

static struct ethtool_ringparam rings = { .rx_pending = 1 };
static struct ethtool_coalesce coalesce;
static struct ethtool_pauseparam pause;
static struct ethtool_rx_flow_spec rules[RULES_MAX];
static u32 rule_count, queues = 4, copybreak, indirection[QUEUES_MAX];
static u8 split = ETHTOOL_TCP_DATA_SPLIT_DISABLED;

static void get_rings(struct net_device *dev, struct ethtool_ringparam *ring,
		      struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	*ring = rings;
	ring->rx_max_pending = ring_max;
	ring->rx_mini_max_pending = ring->rx_jumbo_max_pending = has_buffer_queues ? ring_max : 0;
	more->rx_buf_len = rx_buf_len;
	more->tcp_data_split = split ?: ETHTOOL_TCP_DATA_SPLIT_DISABLED;
#if RXBENCH_LINUX_7
	more->hds_thresh_max = has_hds_thresh ? HDS_THRESH_DEFAULT : 0;
#endif
}

static int set_rings(struct net_device *dev, struct ethtool_ringparam *ring,
		     struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	bool on = more->tcp_data_split == ETHTOOL_TCP_DATA_SPLIT_ENABLED;
	bool off = more->tcp_data_split == ETHTOOL_TCP_DATA_SPLIT_DISABLED;

	if (ring->rx_pending < ring_min || (off && split_never_off && has_split) ||
	    (on && split_needs_hw_gro && !(dev->features & NETIF_F_GRO_HW)))
		return -EINVAL;
	rings = *ring;
	rx_buf_len = more->rx_buf_len;
	split = more->tcp_data_split;
	return 0;
}

static void get_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	*(has_rx_channels ? &channels->max_rx : &channels->max_combined) = QUEUES_MAX;
	*(has_rx_channels ? &channels->rx_count : &channels->combined_count) = queues;
	channels->max_tx = channels->tx_count = has_rx_channels;
}

static int set_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	queues = channels->rx_count + channels->combined_count;
	for (u32 slot = 0; slot < QUEUES_MAX && !netif_is_rxfh_configured(dev); slot++)
		indirection[slot] = slot % queues;
	return netif_set_real_num_rx_queues(dev, queues);
}

static int get_coalesce(struct net_device *dev, struct ethtool_coalesce *values,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	*values = coalesce;
	return 0;
}

static int set_coalesce(struct net_device *dev, struct ethtool_coalesce *values,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	if (values->rx_max_coalesced_frames > rx_frames_max)
		return -ERANGE;
	/* mlx5 and bnxt ignore the limits in a call that changes the mode. */
	if (values->use_adaptive_rx_coalesce == coalesce.use_adaptive_rx_coalesce)
		coalesce = *values;
	coalesce.use_adaptive_rx_coalesce = values->use_adaptive_rx_coalesce;
	return 0;
}

static void get_pause(struct net_device *dev, struct ethtool_pauseparam *values)
{
	*values = pause;
}

static int set_pause(struct net_device *dev, struct ethtool_pauseparam *values)
{
	pause = *values;
	return 0;
}

static int get_tunable(struct net_device *dev, const struct ethtool_tunable *tunable, void *value)
{
	*(u32 *)value = copybreak;
	return tunable->id == ETHTOOL_RX_COPYBREAK ? 0 : -EOPNOTSUPP;
}

static int set_tunable(struct net_device *dev, const struct ethtool_tunable *tunable,
		       const void *value)
{
	if (tunable->id != ETHTOOL_RX_COPYBREAK || !takes_copybreak)
		return -EOPNOTSUPP;
	copybreak = *(const u32 *)value;
	return 0;
}

static int get_rules(struct net_device *dev, struct ethtool_rxnfc *request, u32 *locations)
{
	switch (request->cmd) {
	case ETHTOOL_GRXRINGS:
		request->data = queues;
		return 0;
	case ETHTOOL_GRXCLSRLALL:
		if (request->rule_cnt < rule_count)
			return -EMSGSIZE;
		for (u32 at = 0; at < rule_count; at++)
			locations[at] = at;
		fallthrough;
	case ETHTOOL_GRXCLSRLCNT:
		request->rule_cnt = rule_count;
		request->data = RULES_MAX | RX_CLS_LOC_SPECIAL;
		return 0;
	case ETHTOOL_GRXCLSRULE:
		if (request->fs.location >= rule_count)
			return -ENOENT;
		request->fs = rules[request->fs.location];
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int add_rule(struct net_device *dev, struct ethtool_rxnfc *request)
{
	if (request->cmd != ETHTOOL_SRXCLSRLINS || !(dev->features & NETIF_F_NTUPLE))
		return -EOPNOTSUPP;
	if (request->fs.ring_cookie >= queues || rule_count == RULES_MAX)
		return -EINVAL;
	request->fs.location = rule_count;
	rules[rule_count++] = request->fs;
	return 0;
}

static u32 indirection_size(struct net_device *dev)
{
	return QUEUES_MAX;
}

static int get_rxfh(struct net_device *dev, struct ethtool_rxfh_param *rxfh)
{
	if (rxfh->indir)
		memcpy(rxfh->indir, indirection, sizeof(indirection));
	return 0;
}

static int set_rxfh(struct net_device *dev, struct ethtool_rxfh_param *rxfh,
		    struct netlink_ext_ack *extack)
{
	if (rxfh->indir)
		memcpy(indirection, rxfh->indir, sizeof(indirection));
	return 0;
}

#if RXBENCH_LINUX_7
static u32 queue_count(struct net_device *dev)
{
	return queues;
}
#endif

static struct ethtool_ops operations = {
	.get_ringparam = get_rings,
	.set_ringparam = set_rings,
	.get_channels = get_channels,
	.set_channels = set_channels,
	.get_coalesce = get_coalesce,
	.set_coalesce = set_coalesce,
	.get_pauseparam = get_pause,
	.get_tunable = get_tunable,
	.set_tunable = set_tunable,
	.get_rxnfc = get_rules,
	.set_rxnfc = add_rule,
	.get_rxfh_indir_size = indirection_size,
	.get_rxfh = get_rxfh,
	.set_rxfh = set_rxfh,
#if RXBENCH_LINUX_7
	.get_rx_ring_count = queue_count,
#endif
};

/* mlx5 keeps hardware GRO on for as long as it has been asked to split headers. */
static netdev_features_t fix_features(struct net_device *dev, netdev_features_t features)
{
	bool is_kept = split_needs_hw_gro && split == ETHTOOL_TCP_DATA_SPLIT_ENABLED;

	return features | (is_kept ? NETIF_F_GRO_HW : 0);
}

static const struct net_device_ops device_operations = { .ndo_fix_features = fix_features };

static int __init settings_init(void)
{
	struct net_device *dev;

	if (!ring_max)
		return 0;
	dev = alloc_netdev_mqs(0, "planned0", NET_NAME_USER, ether_setup, 1, QUEUES_MAX);
	if (!dev)
		return -ENOMEM;
	coalesce.use_adaptive_rx_coalesce = has_dim;
	operations.set_pauseparam = takes_pause ? set_pause : NULL;
	operations.supported_coalesce_params = ETHTOOL_COALESCE_RX_USECS |
					       (has_dim ? ETHTOOL_COALESCE_USE_ADAPTIVE_RX : 0) |
					       (rx_frames_max ? ETHTOOL_COALESCE_RX_MAX_FRAMES : 0);
	operations.supported_ring_params = (has_split ? ETHTOOL_RING_USE_TCP_DATA_SPLIT : 0) |
					   (has_rx_buf_len ? ETHTOOL_RING_USE_RX_BUF_LEN : 0);
#if RXBENCH_LINUX_7
	operations.supported_ring_params |= has_hds_thresh ? ETHTOOL_RING_USE_HDS_THRS : 0;
#endif
	dev->ethtool_ops = &operations;
	dev->netdev_ops = &device_operations;
	dev->max_mtu = mtu_max;
	dev->features = NETIF_F_RXCSUM;
	dev->hw_features = (has_gro_hw ? NETIF_F_GRO_HW : 0) | (has_lro ? NETIF_F_LRO : 0) |
			   (has_ntuple ? NETIF_F_NTUPLE : 0);
	netif_set_tso_max_size(dev, GSO_MAX_SIZE);
	return register_netdev(dev);
}
late_initcall(settings_init);
