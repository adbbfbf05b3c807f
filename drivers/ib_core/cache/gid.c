// SPDX-License-Identifier: GPL-2.0
/*
 * Answers questions about GIDs. Everything here may be called in any context, and a GID that is
 * returned is a reference, to be dropped with rdma_put_gid_attr().
 */
#include <linux/if_vlan.h>
#include <verbena/why.h>

#include "cache/table.h"

#define NO_VLAN 0xffff

union ib_gid zgid;
EXPORT_SYMBOL(zgid);

bool rdma_is_zero_gid(const union ib_gid *gid)
{
	return !memchr_inv(gid, 0, sizeof(*gid));
}
EXPORT_SYMBOL(rdma_is_zero_gid);

/* The names that sysfs and configfs use. InfiniBand and RoCE v1 share one. */
const char *ib_cache_gid_type_str(enum ib_gid_type gid_type)
{
	switch (gid_type) {
	case IB_GID_TYPE_IB:
	case IB_GID_TYPE_ROCE:
		return "IB/RoCE v1";
	case IB_GID_TYPE_ROCE_UDP_ENCAP:
		return "RoCE v2";
	default:
		return "Invalid GID type";
	}
}
EXPORT_SYMBOL(ib_cache_gid_type_str);

/* Returns the first type called @text, which may end in a newline, or -EINVAL. */
int ib_cache_gid_parse_type_str(const char *text)
{
	for (enum ib_gid_type type = 0; type < IB_GID_TYPE_SIZE; type++)
		if (sysfs_streq(text, ib_cache_gid_type_str(type)))
			return type;
	return refuse(why_object(NULL, 0, WHY_GID, 0), -EINVAL,
		      "\"%.32s\" is no GID type: write \"IB/RoCE v1\" or \"RoCE v2\"", text);
}
EXPORT_SYMBOL(ib_cache_gid_parse_type_str);

/* Returns a bit for each &enum ib_gid_type that the port's table can hold. */
unsigned long roce_gid_type_mask_support(struct ib_device *device, u32 port)
{
	if (!rdma_protocol_roce(device, port))
		return BIT(IB_GID_TYPE_IB);
	return (rdma_protocol_roce_eth_encap(device, port) ? BIT(IB_GID_TYPE_ROCE) : 0) |
	       (rdma_protocol_roce_udp_encap(device, port) ? BIT(IB_GID_TYPE_ROCE_UDP_ENCAP) : 0);
}
EXPORT_SYMBOL(roce_gid_type_mask_support);

static struct ib_gid_table *gid_table_or_refuse(struct ib_device *device, u32 port)
{
	struct ib_gid_table *table = gid_table_of(device, port);

	if (!table)
		refuse(why_device(device), -EINVAL,
		       "port %u has no GID table: the ports are %u to %u", port,
		       rdma_start_port(device), rdma_end_port(device));
	return table;
}

/**
 * rdma_get_gid_attr() - Get the GID at an index
 * @device: the device
 * @port_num: its port
 * @index: the slot
 *
 * Return: the GID, -ENODATA if the slot is empty, or -EINVAL if there is no such port or slot.
 */
const struct ib_gid_attr *rdma_get_gid_attr(struct ib_device *device, u32 port_num, int index)
{
	struct ib_gid_table *table = gid_table_or_refuse(device, port_num);
	struct gid_entry *entry;

	if (!table)
		return ERR_PTR(-EINVAL);
	if (index < 0 || index >= table->len)
		return refuse_ptr(why_object(device, port_num, WHY_GID, index), -EINVAL,
				  "GID index %d is outside the table of %u", index, table->len);

	guard(read_lock_irqsave)(&table->lock);
	entry = table->slots[index];
	if (!entry || !entry->live)
		return ERR_PTR(-ENODATA);
	refcount_inc(&entry->users);
	return &entry->attr;
}
EXPORT_SYMBOL(rdma_get_gid_attr);

/**
 * rdma_query_gid() - Copy the GID at an index
 * @device: the device
 * @port_num: its port
 * @index: the slot
 * @gid: where to put the value
 *
 * Return: 0, -ENOENT if the slot is empty, or -EINVAL if there is no such port or slot.
 */
int rdma_query_gid(struct ib_device *device, u32 port_num, int index, union ib_gid *gid)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(device, port_num, index);

	if (IS_ERR(attr))
		return PTR_ERR(attr) == -ENODATA ? -ENOENT : PTR_ERR(attr);
	*gid = attr->gid;
	rdma_put_gid_attr(attr);
	return 0;
}
EXPORT_SYMBOL(rdma_query_gid);

/**
 * rdma_find_gid_by_filter() - Find a GID by its value and the caller's own test
 * @device: the device
 * @gid: the value
 * @port_num: the port
 * @filter: sees entries with that value, with interrupts off, and must look up no GID
 * @context: passed to @filter
 *
 * Return: the accepted GID with the lowest index, -ENOENT, or -EINVAL if there is no such port.
 */
const struct ib_gid_attr *
rdma_find_gid_by_filter(struct ib_device *device, const union ib_gid *gid, u32 port_num,
			bool (*filter)(const union ib_gid *, const struct ib_gid_attr *, void *),
			void *context)
{
	struct ib_gid_table *table = gid_table_or_refuse(device, port_num);
	struct gid_entry *entry, *first = NULL;

	if (!table)
		return ERR_PTR(-EINVAL);

	guard(read_lock_irqsave)(&table->lock);
	hlist_for_each_entry(entry, gid_table_bucket(table, gid), by_gid) {
		if (first && first->attr.index < entry->attr.index)
			continue;
		if (gid_equal(&entry->attr.gid, gid) && filter(gid, &entry->attr, context))
			first = entry;
	}
	if (!first)
		return ERR_PTR(-ENOENT);
	refcount_inc(&first->users);
	return &first->attr;
}

static bool gid_matches_key(const union ib_gid *gid, const struct ib_gid_attr *attr, void *context)
{
	const struct gid_key *key = context;

	return attr->gid_type == key->type &&
	       (!key->netdev || key->netdev == rcu_access_pointer(attr->ndev));
}

/**
 * rdma_find_gid_by_port() - Find a GID on one port
 * @device: the device
 * @gid: the value
 * @gid_type: the type
 * @port: the port
 * @ndev: the netdev that it must belong to, or NULL for any
 *
 * Return: the match with the lowest index, or -ENOENT, also if there is no such port.
 */
const struct ib_gid_attr *rdma_find_gid_by_port(struct ib_device *device, const union ib_gid *gid,
						enum ib_gid_type gid_type, u32 port,
						struct net_device *ndev)
{
	struct gid_key key = { .type = gid_type, .netdev = ndev };
	const struct ib_gid_attr *attr;

	attr = rdma_find_gid_by_filter(device, gid, port, gid_matches_key, &key);
	return IS_ERR(attr) ? ERR_PTR(-ENOENT) : attr;
}
EXPORT_SYMBOL(rdma_find_gid_by_port);

/* As rdma_find_gid_by_port(), on the first port that has a match. */
const struct ib_gid_attr *rdma_find_gid(struct ib_device *device, const union ib_gid *gid,
					enum ib_gid_type gid_type, struct net_device *ndev)
{
	const struct ib_gid_attr *attr = ERR_PTR(-ENOENT);
	u32 port;

	rdma_for_each_port(device, port) {
		attr = rdma_find_gid_by_port(device, gid, gid_type, port, ndev);
		if (!IS_ERR(attr))
			break;
	}
	return attr;
}
EXPORT_SYMBOL(rdma_find_gid);

/* Fills @out from *@count up to @room. Returns false if that is too little. */
static bool gid_table_dump(struct ib_gid_table *table, struct ib_uverbs_gid_entry *out,
			   size_t room, size_t *count)
{
	guard(read_lock_irqsave)(&table->lock);
	for (unsigned int index = 0; index < table->len; index++) {
		const struct gid_entry *entry = table->slots[index];
		struct ib_uverbs_gid_entry *row;

		if (!entry || !entry->live)
			continue;
		if (*count == room)
			return false;
		row = &out[(*count)++];
		*row = (struct ib_uverbs_gid_entry){
			.port_num = table->port,
			.gid_index = index,
			.gid_type = entry->attr.gid_type,
			.netdev_ifindex = entry->netdev ? READ_ONCE(entry->netdev->ifindex) : 0,
		};
		memcpy(&row->gid, &entry->attr.gid, sizeof(row->gid));
	}
	return true;
}

/**
 * rdma_query_gid_table() - List the GIDs of every port
 * @device: the device
 * @entries: the array to fill, in order of port and index
 * @max_entries: its length
 *
 * Return: the number of GIDs, or -EINVAL if they do not all fit.
 */
ssize_t rdma_query_gid_table(struct ib_device *device, struct ib_uverbs_gid_entry *entries,
			     size_t max_entries)
{
	size_t count = 0;
	u32 port;

	rdma_for_each_port(device, port) {
		struct ib_gid_table *table = gid_table_of(device, port);

		if (table && !gid_table_dump(table, entries, max_entries, &count))
			return refuse(why_object(device, port, WHY_GID, 0), -EINVAL,
				      "the device has more GIDs than the %zu that the buffer holds",
				      max_entries);
	}
	return count;
}
EXPORT_SYMBOL(rdma_query_gid_table);

/* Returns what the driver's add_gid stored. */
void *rdma_read_gid_hw_context(const struct ib_gid_attr *attr)
{
	return to_gid_entry(attr)->hw_context;
}
EXPORT_SYMBOL(rdma_read_gid_hw_context);

static int gid_refuse_retired(const struct ib_gid_attr *attr, int err)
{
	return refuse(why_object(attr->device, attr->port_num, WHY_GID, attr->index), err,
		      "GID %pI6c at index %u was removed from the table while in use; look it up again",
		      &attr->gid, attr->index);
}

/**
 * rdma_read_gid_attr_ndev_rcu() - Get the netdev of a GID
 * @attr: the GID
 *
 * Context: An RCU read-side critical section, with which the result's validity ends.
 * Return: the netdev, -EINVAL if the GID has left its table, or -ENODEV if it never had one.
 */
struct net_device *rdma_read_gid_attr_ndev_rcu(const struct ib_gid_attr *attr)
{
	struct net_device *netdev = rcu_dereference(attr->ndev);

	if (!READ_ONCE(to_gid_entry(attr)->live))
		return ERR_PTR(gid_refuse_retired(attr, -EINVAL));
	return netdev ?: ERR_PTR(-ENODEV);
}
EXPORT_SYMBOL(rdma_read_gid_attr_ndev_rcu);

/* A netdev that sits directly on a VLAN, as a macvlan can, sends with that VLAN's tag. */
static u16 netdev_vlan_tag_rcu(struct net_device *netdev)
{
	struct list_head *cursor = &netdev->adj_list.lower;

	if (!is_vlan_dev(netdev))
		netdev = netdev_next_lower_dev_rcu(netdev, &cursor);
	return netdev && is_vlan_dev(netdev) ? vlan_dev_vlan_id(netdev) : NO_VLAN;
}

/**
 * rdma_read_gid_l2_fields() - Get the Ethernet source of a GID
 * @attr: the GID; a driver may also pass the one that its add_gid or del_gid was given
 * @vlan_id: if not NULL, receives the VLAN ID, or 0xffff for none
 * @smac: if not NULL, receives the MAC address
 *
 * Return: 0, or -ENODEV if the GID has no netdev.
 */
int rdma_read_gid_l2_fields(const struct ib_gid_attr *attr, u16 *vlan_id, u8 *smac)
{
	struct net_device *netdev;

	guard(rcu)();
	netdev = rcu_dereference(attr->ndev);
	if (!netdev)
		return to_gid_entry(attr)->netdev ? gid_refuse_retired(attr, -ENODEV) : -ENODEV;
	if (vlan_id)
		*vlan_id = netdev_vlan_tag_rcu(netdev);
	if (smac)
		memcpy(smac, netdev->dev_addr, ETH_ALEN);
	return 0;
}
EXPORT_SYMBOL(rdma_read_gid_l2_fields);
