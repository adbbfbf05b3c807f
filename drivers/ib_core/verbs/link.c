// SPDX-License-Identifier: GPL-2.0
/* Describes a link in InfiniBand's terms: its layer, its static rate, its width and speed. */
#include <linux/ethtool.h>

#include "device/device.h"
#include "verbs/private.h"

/*
 * The static rates of a path record. @mult is in units of 2.5 Gb/s, and follows the name of the
 * rate; @mbps is the signalling rate, which from FDR on is a little above it.
 */
#define RATE(gbps, times, signalling) \
	[IB_RATE_##gbps##_GBPS] = { .mult = (times), .mbps = (signalling) }
static const struct {
	int mult;
	int mbps;
} rates[] = {
	RATE(2_5, 1, 2500),
	RATE(5, 2, 5000),
	RATE(10, 4, 10000),
	RATE(14, 6, 14062),
	RATE(20, 8, 20000),
	RATE(25, 10, 25781),
	RATE(28, 11, 28125),
	RATE(30, 12, 30000),
	RATE(40, 16, 40000),
	RATE(50, 20, 53125),
	RATE(56, 22, 56250),
	RATE(60, 24, 60000),
	RATE(80, 32, 80000),
	RATE(100, 40, 103125),
	RATE(112, 45, 112500),
	RATE(120, 48, 120000),
	RATE(168, 67, 168750),
	RATE(200, 80, 206250),
	RATE(300, 120, 309375),
	RATE(400, 160, 425000),
	RATE(600, 240, 637500),
#ifdef HAVE_IB_RATE_800_GBPS
	RATE(800, 320, 850000),
#endif
};

static bool rate_is_known(unsigned int rate)
{
	return rate < ARRAY_SIZE(rates) && rates[rate].mult;
}

__attribute_const__ int ib_rate_to_mult(enum ib_rate rate)
{
	return rate_is_known(rate) ? rates[rate].mult : -1;
}
EXPORT_SYMBOL(ib_rate_to_mult);

__attribute_const__ int ib_rate_to_mbps(enum ib_rate rate)
{
	return rate_is_known(rate) ? rates[rate].mbps : -1;
}
EXPORT_SYMBOL(ib_rate_to_mbps);

__attribute_const__ enum ib_rate mult_to_ib_rate(int mult)
{
	for (unsigned int rate = 0; rate < ARRAY_SIZE(rates); rate++)
		if (rate_is_known(rate) && rates[rate].mult == mult)
			return rate;
	return IB_RATE_PORT_CURRENT;
}
EXPORT_SYMBOL(mult_to_ib_rate);

__attribute_const__ enum rdma_transport_type rdma_node_get_transport(unsigned int node_type)
{
	switch (node_type) {
	case RDMA_NODE_RNIC:
		return RDMA_TRANSPORT_IWARP;
	case RDMA_NODE_USNIC:
		return RDMA_TRANSPORT_USNIC;
	case RDMA_NODE_USNIC_UDP:
		return RDMA_TRANSPORT_USNIC_UDP;
	case RDMA_NODE_UNSPECIFIED:
		return RDMA_TRANSPORT_UNSPECIFIED;
	default:
		return RDMA_TRANSPORT_IB;
	}
}
EXPORT_SYMBOL(rdma_node_get_transport);

enum rdma_link_layer rdma_port_get_link_layer(struct ib_device *device, u32 port)
{
	bool ib_node = rdma_node_get_transport(device->node_type) == RDMA_TRANSPORT_IB;

	if (!device->ops.get_link_layer)
		return ib_node ? IB_LINK_LAYER_INFINIBAND : IB_LINK_LAYER_ETHERNET;
	return device->ops.get_link_layer(device, port);
}
EXPORT_SYMBOL(rdma_port_get_link_layer);

/* For a netdev that does not count its lanes: the first row that is fast enough. */
static const struct link_shape {
	u32 mbps;
	u8 width;
	u16 speed;
} link_shapes[] = {
	{ 1000, IB_WIDTH_1X, IB_SPEED_SDR },
	{ 10000, IB_WIDTH_1X, IB_SPEED_FDR10 },
	{ 20000, IB_WIDTH_4X, IB_SPEED_DDR },
	{ 25000, IB_WIDTH_1X, IB_SPEED_EDR },
	{ 40000, IB_WIDTH_4X, IB_SPEED_FDR10 },
	{ 50000, IB_WIDTH_2X, IB_SPEED_EDR },
	{ 100000, IB_WIDTH_4X, IB_SPEED_EDR },
	{ 200000, IB_WIDTH_4X, IB_SPEED_HDR },
	{ U32_MAX, IB_WIDTH_4X, IB_SPEED_NDR },
};

/* For one that does. Anything else is reported as the least: 1X, and SDR. */
static const u8 lane_widths[] = {
	[2] = IB_WIDTH_2X, [4] = IB_WIDTH_4X, [8] = IB_WIDTH_8X, [12] = IB_WIDTH_12X,
};

static const struct {
	u32 mbps;
	u16 speed;
} lane_speeds[] = {
	{ 5000, IB_SPEED_DDR }, { 10000, IB_SPEED_FDR10 }, { 14000, IB_SPEED_FDR },
	{ 25000, IB_SPEED_EDR }, { 50000, IB_SPEED_HDR }, { 100000, IB_SPEED_NDR },
};

/* Finds the InfiniBand link nearest to an Ethernet one. @lanes is 0 if unknown. */
void verbs_link_shape(u32 mbps, u32 lanes, u16 *speed, u8 *width)
{
	const struct link_shape *shape = link_shapes;

	if (!lanes) {
		while (shape->mbps < mbps)
			shape++;
		*width = shape->width;
		*speed = shape->speed;
		return;
	}

	*width = (lanes < ARRAY_SIZE(lane_widths) ? lane_widths[lanes] : 0) ?: IB_WIDTH_1X;
	*speed = IB_SPEED_SDR;
	for (unsigned int i = 0; i < ARRAY_SIZE(lane_speeds); i++)
		if (lane_speeds[i].mbps == mbps / lanes)
			*speed = lane_speeds[i].speed;
}

/* False if the netdev is on its way out. One that will not tell its speed counts as 1 Gb/s. */
static bool netdev_shape(struct net_device *netdev, u16 *speed, u8 *width)
{
	struct ethtool_link_ksettings link = {};

	guard(rtnl)();
	if (netdev->reg_state != NETREG_REGISTERED)
		return false;
	if (__ethtool_get_link_ksettings(netdev, &link) || link.base.speed == (u32)SPEED_UNKNOWN)
		link.base.speed = SPEED_1000;
	verbs_link_shape(link.base.speed, link.lanes, speed, width);
	return true;
}

/**
 * ib_get_eth_speed() - Give the speed of an Ethernet port as InfiniBand would
 * @device: the device
 * @port: its port
 * @speed: gets the &enum ib_port_speed of one lane
 * @width: gets the &enum ib_port_width
 *
 * Context: Takes the RTNL.
 * Return: 0, -EINVAL if the port is not Ethernet, or -ENODEV if it has no netdev.
 */
int ib_get_eth_speed(struct ib_device *device, u32 port, u16 *speed, u8 *width)
{
	struct net_device *netdev;
	bool found = false;

	if (rdma_port_get_link_layer(device, port) != IB_LINK_LAYER_ETHERNET)
		return refuse(why_port(device, port), -EINVAL,
			      "read the Ethernet speed: the link layer is not Ethernet");

	netdev = ib_device_get_netdev(device, port);
	if (netdev) {
		found = netdev_shape(netdev, speed, width);
		dev_put(netdev);
	}
	if (!found)
		return refuse(why_port(device, port), -ENODEV,
			      "read the Ethernet speed: the port has no registered netdev");
	return 0;
}
EXPORT_SYMBOL(ib_get_eth_speed);
