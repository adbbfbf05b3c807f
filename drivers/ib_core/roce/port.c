// SPDX-License-Identifier: GPL-2.0
/*
 * Works out which GIDs a RoCE port should have, and makes its table so. For each RoCE version
 * that the port speaks, these are:
 *
 * - a default GID, made from the MAC address of the port's netdev, or of its bond if it is in one;
 * - a GID for each IP address of that netdev, and of every netdev stacked on it, in any namespace,
 *   whose traffic it carries. A bond's standby member carries none of the bond's.
 */
#include <linux/inetdevice.h>
#include <linux/list_sort.h>
#include <net/addrconf.h>
#include <net/bonding.h>

#include "device/device.h"
#include "roce/port.h"
#include "roce/roce.h"

/* A GID that the table lacks. */
struct missing_gid {
	struct list_head node;
	struct gid_key key;
};

/**
 * struct survey - One comparison of a port's table with its netdevs, made under the RTNL
 * @port: the port
 * @missing: the GIDs to add
 * @room: how many more of them are worth listing
 */
struct survey {
	struct roce_port *port;
	struct list_head missing;
	unsigned int room;
};

static bool netdev_is_present(const struct net_device *netdev)
{
	return netdev && READ_ONCE(netdev->reg_state) <= NETREG_REGISTERED;
}

static bool netdev_is_standby_of(const struct net_device *lower, struct net_device *upper)
{
	const struct net_device *active;

	if (!netif_is_bond_master(upper))
		return false;
	guard(rcu)();
	active = bond_option_active_slave_get_rcu(netdev_priv(upper));
	return active && active != lower;
}

/*
 * Visits @netdev and the netdevs whose traffic it carries, until @visit returns true, and returns
 * the one at which it did. Needs RCU or the RTNL. The kernel stacks no deeper than MAX_NEST_DEV.
 */
static struct net_device *stack_walk(struct net_device *netdev,
				     bool (*visit)(struct net_device *, void *), void *context)
{
	struct net_device *upper, *found;
	struct list_head *cursor;

	if (!netdev_is_present(netdev))
		return NULL;
	if (visit(netdev, context))
		return netdev;

	netdev_for_each_upper_dev_rcu(netdev, upper, cursor) {
		if (netdev_is_standby_of(netdev, upper))
			continue;
		found = stack_walk(upper, visit, context);
		if (found)
			return found;
	}
	return NULL;
}

static bool netdev_is(struct net_device *netdev, void *sought)
{
	return netdev == *(const struct net_device **)sought;
}

/* Returns @netdev with a reference if the port carries its traffic, and so proves it alive. */
static struct net_device *roce_port_get_carried(struct roce_port *port,
						const struct net_device *netdev)
{
	struct net_device *base = ib_device_get_netdev(port->table->device, port->table->port);
	struct net_device *found;

	scoped_guard(rcu) {
		found = stack_walk(base, netdev_is, &netdev);
		dev_hold(found);
	}
	dev_put(base);
	return found;
}

/* Can a change to @netdev alter the port's GIDs? */
bool roce_port_depends_on(struct roce_port *port, const struct net_device *netdev)
{
	struct net_device *carried = roce_port_get_carried(port, netdev);

	dev_put(carried);
	return carried || gid_table_has_netdev(port->table, netdev);
}

static unsigned long roce_port_types(const struct roce_port *port)
{
	return roce_gid_type_mask_support(port->table->device, port->table->port);
}

static void roce_port_announce(const struct roce_port *port)
{
	struct ib_event event = {
		.event = IB_EVENT_GID_CHANGE,
		.device = port->table->device,
		.element.port_num = port->table->port,
	};

	if (port->announce)
		ib_dispatch_event(&event);
}

static void roce_port_add(struct roce_port *port, const struct gid_key *key, bool own_slot_only)
{
	int err = gid_table_add(port->table, key, own_slot_only);

	if (!err)
		roce_port_announce(port);
	else if (err != -EEXIST && !own_slot_only)
		port->incomplete = true;
}

static void roce_port_removed(struct roce_port *port)
{
	roce_port_announce(port);
	if (port->incomplete)
		roce_slot_freed();
}

void roce_port_add_address(struct roce_port *port, const struct net_device *netdev,
			   const union ib_gid *gid)
{
	struct gid_key key = { .gid = *gid, .netdev = roce_port_get_carried(port, netdev) };
	unsigned long types = roce_port_types(port);

	if (!key.netdev)
		return;
	for_each_set_bit(key.type, &types, IB_GID_TYPE_SIZE)
		roce_port_add(port, &key, false);
	dev_put(key.netdev);
}

void roce_port_remove_address(struct roce_port *port, struct net_device *netdev,
			      const union ib_gid *gid)
{
	struct gid_key key = { .gid = *gid, .netdev = netdev };
	unsigned long types = roce_port_types(port);

	for_each_set_bit(key.type, &types, IB_GID_TYPE_SIZE)
		if (gid_table_remove(port->table, &key))
			roce_port_removed(port);
}

void roce_port_remove_netdev(struct roce_port *port, const struct net_device *netdev)
{
	if (gid_table_remove_netdev(port->table, netdev))
		roce_port_announce(port);
}

static void survey_gid(struct survey *survey, struct net_device *netdev,
		       const struct in6_addr *address, bool is_default)
{
	struct gid_key key = { .netdev = netdev, .is_default = is_default };
	unsigned long types = roce_port_types(survey->port);

	memcpy(&key.gid, address, sizeof(key.gid));
	for_each_set_bit(key.type, &types, IB_GID_TYPE_SIZE) {
		struct missing_gid *missing;

		if (gid_table_keep(survey->port->table, &key))
			continue;

		missing = survey->room ? kmalloc(sizeof(*missing), GFP_KERNEL) : NULL;
		if (!missing) {
			survey->port->incomplete = true;
			continue;
		}
		missing->key = key;
		list_add_tail(&missing->node, &survey->missing);
		survey->room--;
	}
}

static void survey_default_gid(struct survey *survey, struct net_device *base)
{
	struct net_device *master = netdev_master_upper_dev_get(base);
	struct net_device *owner = master && netif_is_bond_master(master) ? master : base;
	struct in6_addr address = { .s6_addr = { 0xfe, 0x80 } };

	addrconf_ifid_eui48(&address.s6_addr[8], owner);
	survey_gid(survey, owner, &address, true);
}

static bool survey_addresses(struct net_device *netdev, void *survey)
{
	struct in_device *ipv4 = __in_dev_get_rtnl(netdev);
	struct inet6_dev *ipv6 = __in6_dev_get(netdev);
	const struct inet6_ifaddr *ifa6;
	const struct in_ifaddr *ifa;
	struct in6_addr mapped;

	if (ipv4) {
		in_dev_for_each_ifa_rtnl(ifa, ipv4) {
			ipv6_addr_set_v4mapped(ifa->ifa_address, &mapped);
			survey_gid(survey, netdev, &mapped, false);
		}
	}
	/* Autoconfiguration adds to this list without the RTNL, but nothing leaves it so. */
	if (ipv6)
		list_for_each_entry_rcu(ifa6, &ipv6->addr_list, if_list, lockdep_rtnl_is_held())
			survey_gid(survey, netdev, &ifa6->addr, false);
	return false;
}

/* GIDs that arrive together get their indices in the order of `ip address`, default GIDs first. */
static u64 missing_gid_rank(const struct list_head *node)
{
	const struct gid_key *key = &list_entry(node, struct missing_gid, node)->key;

	if (key->is_default)
		return 0;
	return (net_eq(dev_net(key->netdev), &init_net) ? 0 : BIT_ULL(32)) + key->netdev->ifindex;
}

static int missing_gid_compare(void *unused, const struct list_head *a, const struct list_head *b)
{
	return missing_gid_rank(a) > missing_gid_rank(b);
}

/* Removing needs no memory, so a netdev that is on its way out is always let go. */
void roce_port_reconcile(struct roce_port *port)
{
	struct ib_gid_table *table = port->table;
	struct net_device *base = ib_device_get_netdev(table->device, table->port);
	struct survey survey = {
		.port = port,
		.missing = LIST_HEAD_INIT(survey.missing),
		/* More than fit: some may equal a default GID, and an overflow should be logged. */
		.room = table->len + 2 * IB_GID_TYPE_SIZE,
	};
	struct missing_gid *missing, *next;

	ASSERT_RTNL();

	port->incomplete = false;
	if (netdev_is_present(base)) {
		survey_default_gid(&survey, base);
		stack_walk(base, survey_addresses, &survey);
	}
	if (gid_table_sweep(table))
		roce_port_announce(port);

	/* Those that return go first, or a newcomer could take a slot that one of them had. */
	list_sort(NULL, &survey.missing, missing_gid_compare);
	list_for_each_entry(missing, &survey.missing, node)
		roce_port_add(port, &missing->key, true);
	list_for_each_entry_safe(missing, next, &survey.missing, node) {
		roce_port_add(port, &missing->key, false);
		kfree(missing);
	}
	dev_put(base);
}
