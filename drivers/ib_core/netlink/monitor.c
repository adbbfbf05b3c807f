// SPDX-License-Identifier: GPL-2.0
/* The events that `rdma monitor` shows. */
#include <linux/netdevice.h>
#include <verbena/why.h>

#include "device/device.h"
#include "netlink/nldev.h"

#ifdef HAVE_RDMA_NL_NOTIFY_EVENT
static const struct monitor_event {
	const char *name;
	enum rdma_nl_notify_event_type number;
	bool of_port;
} monitor_events[] = {
	[NLDEV_REGISTERED] = { "register", RDMA_REGISTER_EVENT },
	[NLDEV_UNREGISTERED] = { "unregister", RDMA_UNREGISTER_EVENT },
	[NLDEV_NETDEV_ATTACHED] = { "netdev attach", RDMA_NETDEV_ATTACH_EVENT, true },
	[NLDEV_NETDEV_DETACHED] = { "netdev detach", RDMA_NETDEV_DETACH_EVENT, true },
};

/* Of a netdev in another namespace, listeners learn only that something happened. */
static void monitor_put_port(struct nldev_msg *msg, struct ib_device *device, u32 port,
			     const struct net *net)
{
	struct net_device *netdev = ib_device_get_netdev(device, port);

	if (!netdev) {
		nldev_put_port(msg, device, port);
	} else if (net_eq(dev_net(netdev), net)) {
		nldev_put_port(msg, device, port);
		nldev_put_netdev(msg, netdev);
	}
	dev_put(netdev);
}

static int monitor_send(struct ib_device *device, u32 port, const struct monitor_event *event)
{
	struct nldev_msg msg = { .skb = nlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL) };
	struct net *net = read_pnet(&device->coredev.rdma_net);

	if (!msg.skb)
		return -ENOMEM;
	nldev_msg_begin(&msg, 0, 0, RDMA_NLDEV_CMD_MONITOR, 0);
	if (event->of_port)
		monitor_put_port(&msg, device, port, net);
	else
		nldev_put_device(&msg, device);
	nldev_put_u8(&msg, RDMA_NLDEV_ATTR_EVENT_TYPE, event->number);
	/* Two names and four numbers always fit. */
	nldev_msg_end(&msg);
	return rdma_nl_multicast(net, msg.skb, RDMA_NL_GROUP_NOTIFY, GFP_KERNEL);
}

/**
 * nldev_notify() - Tell the listeners in a device's network namespace of a change
 * @device: the device
 * @port: the port whose netdev has changed, or 0
 * @event: what happened
 *
 * Context: Process. The caller keeps the device in its namespace, by a reference or by its
 * unregistration_lock.
 */
void nldev_notify(struct ib_device *device, u32 port, enum nldev_event event)
{
	int err = monitor_send(device, port, &monitor_events[event]);

	/* -ESRCH only says that nobody is listening. */
	if (err && err != -ESRCH)
		refuse(why_port(device, port), err, "a monitor has missed the %s event",
		       monitor_events[event].name);
}
#else
/* This kernel's netlink has no group for such events. */
void nldev_notify(struct ib_device *device, u32 port, enum nldev_event event)
{
}
#endif
