// SPDX-License-Identifier: GPL-2.0
/* Which netdev belongs to which port. */
#include <linux/hashtable.h>
#include <linux/netdevice.h>

#include "device/private.h"
#include "netlink/netlink.h"

/*
 * Ports by netdev, read under RCU for every packet that a soft device receives. A port that
 * changes chains can lead a reader astray, so a miss counts only if the sequence has not moved.
 */
static DEFINE_HASHTABLE(ports_by_netdev, 6);
static DEFINE_SEQLOCK(ports_by_netdev_lock);

static void port_move_reference(struct ib_port_data *port, struct net_device *from,
				struct net_device *to)
{
#ifdef HAVE_IB_PORT_NETDEV_TRACKER
	netdev_put(from, &port->netdev_tracker);
	netdev_hold(to, &port->netdev_tracker, GFP_ATOMIC);
#else
	dev_put(from);
	dev_hold(to);
#endif
}

/* Returns whether anything changed. */
static bool port_set_netdev(struct ib_port_data *port, struct net_device *netdev)
{
	struct net_device *old;
	unsigned long flags;

	write_seqlock_irqsave(&ports_by_netdev_lock, flags);
	spin_lock(&port->netdev_lock);
	old = rcu_replace_pointer(port->netdev, netdev, lockdep_is_held(&port->netdev_lock));
	if (old != netdev) {
		hash_del_rcu(&port->ndev_hash_link);
		if (netdev)
			hash_add_rcu(ports_by_netdev, &port->ndev_hash_link, (unsigned long)netdev);
		port_move_reference(port, old, netdev);
	}
	spin_unlock(&port->netdev_lock);
	write_sequnlock_irqrestore(&ports_by_netdev_lock, flags);
	return old != netdev;
}

/**
 * ib_device_set_netdev() - Say which netdev a port runs on
 * @device: a device whose port count is set; it need not be registered yet
 * @netdev: the netdev, or NULL for none
 * @port: the port
 *
 * The port holds the netdev. On NETDEV_UNREGISTER the driver has to set NULL, or unregister.
 *
 * Context: Process.
 * Return: 0, -EINVAL if there is no such port, or -ENOMEM.
 */
int ib_device_set_netdev(struct ib_device *device, struct net_device *netdev, u32 port)
{
	int err = ibdev_check_port(device, port, "set netdev") ?: ibdev_ports_alloc(device);

	if (err)
		return err;
	/* The reference keeps the device in its namespace, and so keeps that one's socket. */
	if (!port_set_netdev(&device->port_data[port], netdev) || !ib_device_try_get(device))
		return 0;
	if (ibdev_is_listed(device))
		nldev_notify(device, port, netdev ? NLDEV_NETDEV_ATTACHED : NLDEV_NETDEV_DETACHED);
	ib_device_put(device);
	return 0;
}
EXPORT_SYMBOL(ib_device_set_netdev);

static struct net_device *port_get_netdev(struct ib_device *device, u32 port)
{
	struct net_device *netdev;
	struct ib_port_data *data;
	unsigned long flags;

	if (!device->port_data || !rdma_is_port_valid(device, port))
		return NULL;
	if (device->ops.get_netdev)
		return device->ops.get_netdev(device, port);

	data = &device->port_data[port];
	spin_lock_irqsave(&data->netdev_lock, flags);
	netdev = rcu_dereference_protected(data->netdev, lockdep_is_held(&data->netdev_lock));
	dev_hold(netdev);
	spin_unlock_irqrestore(&data->netdev_lock, flags);
	return netdev;
}

/**
 * ib_device_get_netdev() - Find the netdev that a port runs on
 * @device: the device
 * @port: the port
 *
 * Kernels that keep this from drivers also expect it to hide a netdev that is being removed.
 *
 * Return: the netdev, for the caller to dev_put(), or NULL.
 */
struct net_device *ib_device_get_netdev(struct ib_device *device, u32 port)
{
	struct net_device *netdev = port_get_netdev(device, port);

#ifndef HAVE_IB_DEVICE_GET_NETDEV
	if (netdev && netdev->reg_state != NETREG_REGISTERED) {
		dev_put(netdev);
		netdev = NULL;
	}
#endif
	return netdev;
}

#ifdef HAVE_IB_DEVICE_GET_NETDEV
EXPORT_SYMBOL(ib_device_get_netdev);
#endif

/**
 * ib_device_get_by_netdev() - Find a registered device that has a port on a netdev
 * @netdev: the netdev, as given to ib_device_set_netdev()
 * @driver_id: the device's driver, or RDMA_DRIVER_UNKNOWN for any
 *
 * Context: Any.
 * Return: the device, to be let go with ib_device_put(), or NULL.
 */
struct ib_device *ib_device_get_by_netdev(struct net_device *netdev, enum rdma_driver_id driver_id)
{
	struct ib_port_data *port;
	unsigned int seq;

	guard(rcu)();
	do {
		seq = read_seqbegin(&ports_by_netdev_lock);
		hash_for_each_possible_rcu(ports_by_netdev, port, ndev_hash_link,
					   (unsigned long)netdev)
			if (rcu_access_pointer(port->netdev) == netdev &&
			    ibdev_try_get_of(port->ib_dev, driver_id))
				return port->ib_dev;
	} while (read_seqretry(&ports_by_netdev_lock, seq));
	return NULL;
}
EXPORT_SYMBOL(ib_device_get_by_netdev);

/* Tells netlink of the netdevs that the driver set before anyone could have listened. */
void ibdev_netdevs_announce(struct ib_device *device)
{
	u32 port;

	rdma_for_each_port(device, port) {
		struct net_device *netdev = ib_device_get_netdev(device, port);

		if (netdev)
			nldev_notify(device, port, NLDEV_NETDEV_ATTACHED);
		dev_put(netdev);
	}
}

void ibdev_netdevs_drop(struct ib_device *device)
{
	u32 port;

	if (device->port_data)
		rdma_for_each_port(device, port)
			port_set_netdev(&device->port_data[port], NULL);
}
