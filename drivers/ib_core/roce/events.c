// SPDX-License-Identifier: GPL-2.0
/*
 * Carries changes in the network to the RoCE ports.
 *
 * Notifiers can be atomic and drivers sleep to change a GID, so changes are queued. They are
 * applied in order, so addresses get their indices in the order in which they were configured. A
 * change that cannot be queued has every port compared with its netdevs instead: none is lost.
 */
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "roce/port.h"
#include "roce/roce.h"

#define ROCE_MAX_QUEUED 4096

enum roce_change_kind {
	ROCE_ADDRESS_ADDED,
	ROCE_ADDRESS_REMOVED,
	ROCE_NETDEV_CHANGED,
};

/**
 * struct roce_change - Something that has happened in the network
 * @work: applies it
 * @kind: what it was
 * @netdev: where. It is not a reference, so that a backlog cannot delay an unregistration. Should
 *	a new netdev get the same address, the old one's later changes undo any mistake.
 * @gid: the address, if it is about one
 */
struct roce_change {
	struct work_struct work;
	enum roce_change_kind kind;
	struct net_device *netdev;
	union ib_gid gid;
};

/* Protects roce_ports and everything on it. */
static DEFINE_MUTEX(roce_lock);
static LIST_HEAD(roce_ports);
static struct workqueue_struct *roce_wq;
static atomic_t roce_queued;

static void roce_reconcile_all(struct work_struct *work)
{
	struct roce_port *port;

	guard(rtnl)();
	guard(mutex)(&roce_lock);
	list_for_each_entry(port, &roce_ports, node)
		roce_port_reconcile(port);
}

static void roce_reconcile_incomplete(struct work_struct *work)
{
	struct roce_port *port;

	guard(rtnl)();
	guard(mutex)(&roce_lock);
	list_for_each_entry(port, &roce_ports, node)
		if (port->incomplete)
			roce_port_reconcile(port);
}

static DECLARE_WORK(roce_overflow_work, roce_reconcile_all);
static DECLARE_WORK(roce_refill_work, roce_reconcile_incomplete);

void roce_slot_freed(void)
{
	queue_work(roce_wq, &roce_refill_work);
}

void roce_flush(void)
{
	/* A change may queue a refill. */
	flush_workqueue(roce_wq);
	flush_work(&roce_refill_work);
}

static void roce_apply_address(const struct roce_change *change)
{
	struct roce_port *port;

	guard(mutex)(&roce_lock);
	list_for_each_entry(port, &roce_ports, node) {
		if (change->kind == ROCE_ADDRESS_ADDED)
			roce_port_add_address(port, change->netdev, &change->gid);
		else
			roce_port_remove_address(port, change->netdev, &change->gid);
	}
}

static void roce_apply_netdev(const struct roce_change *change)
{
	struct roce_port *port;

	/* The event came from the middle of some operation, and this waits for its end. */
	guard(rtnl)();
	guard(mutex)(&roce_lock);
	list_for_each_entry(port, &roce_ports, node)
		if (roce_port_depends_on(port, change->netdev))
			roce_port_reconcile(port);
}

static void roce_apply(struct work_struct *work)
{
	struct roce_change *change = container_of(work, struct roce_change, work);

	if (change->kind == ROCE_NETDEV_CHANGED)
		roce_apply_netdev(change);
	else
		roce_apply_address(change);
	kfree(change);
	atomic_dec(&roce_queued);
}

static void roce_report(enum roce_change_kind kind, struct net_device *netdev,
			const struct in6_addr *address)
{
	struct roce_change *change = NULL;

	/* Pairs with roce_device_add(): either we see its port, or its first survey sees this. */
	smp_mb();

	/* A change that is still queued could reach a port yet to come, so its sequel must too. */
	if (list_empty(&roce_ports) && !atomic_read(&roce_queued))
		return;

	/* A comparison that has not begun will cover this change as well. */
	if (!work_pending(&roce_overflow_work) && atomic_read(&roce_queued) < ROCE_MAX_QUEUED)
		change = kzalloc(sizeof(*change), GFP_ATOMIC | __GFP_NOWARN);
	if (!change) {
		queue_work(roce_wq, &roce_overflow_work);
		return;
	}

	INIT_WORK(&change->work, roce_apply);
	change->kind = kind;
	change->netdev = netdev;
	if (address)
		memcpy(&change->gid, address, sizeof(change->gid));
	atomic_inc(&roce_queued);
	queue_work(roce_wq, &change->work);
}

static int roce_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	switch (event) {
	case NETDEV_REGISTER:
	case NETDEV_UNREGISTER:
	case NETDEV_UP:
	case NETDEV_CHANGEADDR:
	case NETDEV_CHANGEUPPER:
	case NETDEV_BONDING_FAILOVER:
		roce_report(ROCE_NETDEV_CHANGED, netdev_notifier_info_to_dev(info), NULL);
	}
	return NOTIFY_DONE;
}

/* A netdev can have one IPv4 address several times, with different prefix lengths. */
static bool ipv4_address_remains(const struct in_ifaddr *removed)
{
	const struct in_ifaddr *ifa;

	guard(rcu)();
	in_dev_for_each_ifa_rcu(ifa, removed->ifa_dev)
		if (ifa != removed && ifa->ifa_address == removed->ifa_address)
			return true;
	return false;
}

static int roce_ipv4_event(struct notifier_block *block, unsigned long event, void *info)
{
	const struct in_ifaddr *ifa = info;
	struct in6_addr mapped;

	ipv6_addr_set_v4mapped(ifa->ifa_address, &mapped);
	if (event == NETDEV_UP)
		roce_report(ROCE_ADDRESS_ADDED, ifa->ifa_dev->dev, &mapped);
	else if (event == NETDEV_DOWN && !ipv4_address_remains(ifa))
		roce_report(ROCE_ADDRESS_REMOVED, ifa->ifa_dev->dev, &mapped);
	return NOTIFY_DONE;
}

static int roce_ipv6_event(struct notifier_block *block, unsigned long event, void *info)
{
	const struct inet6_ifaddr *ifa = info;

	if (event == NETDEV_UP)
		roce_report(ROCE_ADDRESS_ADDED, ifa->idev->dev, &ifa->addr);
	else if (event == NETDEV_DOWN)
		roce_report(ROCE_ADDRESS_REMOVED, ifa->idev->dev, &ifa->addr);
	return NOTIFY_DONE;
}

static struct notifier_block roce_netdev_notifier = { .notifier_call = roce_netdev_event };
static struct notifier_block roce_ipv4_notifier = { .notifier_call = roce_ipv4_event };
static struct notifier_block roce_ipv6_notifier = { .notifier_call = roce_ipv6_event };

int roce_device_add(struct ib_device *device)
{
	u32 port_num;

	rdma_for_each_port(device, port_num) {
		struct roce_port *port;

		if (!rdma_protocol_roce(device, port_num))
			continue;
		port = kzalloc(sizeof(*port), GFP_KERNEL);
		if (!port) {
			roce_device_remove(device);
			return -ENOMEM;
		}
		port->table = gid_table_of(device, port_num);

		guard(rtnl)();
		guard(mutex)(&roce_lock);
		list_add_tail(&port->node, &roce_ports);
		/* Pairs with roce_report(). */
		smp_mb();
		roce_port_reconcile(port);
		port->announce = true;
	}
	return 0;
}

void roce_device_remove(struct ib_device *device)
{
	struct roce_port *port, *next;

	guard(mutex)(&roce_lock);
	list_for_each_entry_safe(port, next, &roce_ports, node) {
		if (port->table->device == device) {
			list_del(&port->node);
			kfree(port);
		}
	}
}

/* NULL for a port that is not RoCE, or whose device is not registered. */
static struct roce_port *roce_port_find(const struct ib_device *device, u32 port_num)
{
	struct roce_port *port;

	lockdep_assert_held(&roce_lock);

	list_for_each_entry(port, &roce_ports, node)
		if (port->table->device == device && port->table->port == port_num)
			return port;
	return NULL;
}

static void roce_rescan(struct ib_device *device, u32 port_num)
{
	struct roce_port *port;

	if (!gid_table_of(device, port_num) || !rdma_protocol_roce(device, port_num))
		return;

	guard(rtnl)();
	guard(mutex)(&roce_lock);
	port = roce_port_find(device, port_num);
	if (port)
		roce_port_reconcile(port);
}

/**
 * rdma_roce_rescan_device() - Bring a device's GIDs up to date after its netdevs were swapped
 * @device: the device
 *
 * Context: Process context. Takes the RTNL.
 */
void rdma_roce_rescan_device(struct ib_device *device)
{
	u32 port;

	rdma_for_each_port(device, port)
		roce_rescan(device, port);
}
EXPORT_SYMBOL(rdma_roce_rescan_device);

#ifdef HAVE_RDMA_ROCE_RESCAN_PORT
/* As rdma_roce_rescan_device(), for one port. */
void rdma_roce_rescan_port(struct ib_device *device, u32 port)
{
	roce_rescan(device, port);
}
EXPORT_SYMBOL(rdma_roce_rescan_port);

/* Takes the GIDs of a netdev that the port no longer uses out of its table. Sleeps. */
void roce_del_all_netdev_gids(struct ib_device *device, u32 port_num, struct net_device *netdev)
{
	struct roce_port *port;

	guard(mutex)(&roce_lock);
	port = roce_port_find(device, port_num);
	if (port)
		roce_port_remove_netdev(port, netdev);
}
EXPORT_SYMBOL(roce_del_all_netdev_gids);
#endif

int roce_init(void)
{
	int err;

	roce_wq = alloc_ordered_workqueue("ib_roce_gids", 0);
	if (!roce_wq)
		return -ENOMEM;

	err = register_netdevice_notifier(&roce_netdev_notifier);
	if (err) {
		destroy_workqueue(roce_wq);
		return err;
	}
	/* These fail only for a block that is registered already. */
	register_inetaddr_notifier(&roce_ipv4_notifier);
	if (IS_ENABLED(CONFIG_IPV6))
		register_inet6addr_notifier(&roce_ipv6_notifier);
	return 0;
}

void roce_exit(void)
{
	unregister_netdevice_notifier(&roce_netdev_notifier);
	unregister_inetaddr_notifier(&roce_ipv4_notifier);
	if (IS_ENABLED(CONFIG_IPV6))
		unregister_inet6addr_notifier(&roce_ipv6_notifier);
	destroy_workqueue(roce_wq);
}
