/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A port's GID table, for those who write it: the port cache and RoCE GID management.
 *
 * Lock order, outermost first:
 *	the RTNL
 *	roce_lock
 *	ib_gid_table.write_lock		(held across the driver's add_gid and del_gid)
 *	ib_gid_table.lock, ib_device.cache_lock
 */
#ifndef IB_CORE_CACHE_TABLE_H
#define IB_CORE_CACHE_TABLE_H

#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <private/core.h>
#include <rdma/ib_cache.h>

/**
 * struct gid_entry - One GID, from its arrival in a slot until another takes its place
 * @attr: what users see; only its ndev changes, to NULL when the entry is retired
 * @users: the references that users hold, and one more while the entry is live
 * @memory: held by the slot, by @users as a whole, and by @rcu while that is pending
 * @live: lookups find it; cleared for good when it is retired
 * @wanted: it survives the next gid_table_sweep()
 * @by_gid: its place in the table's hash, while it is live
 * @hw_context: the driver's
 * @netdev: the counted reference behind @attr's, which ends a grace period after retirement
 * @netdev_name: with the GID and its type, how an address is recognised when it returns
 * @mac: the netdev's address as the driver saw it in add_gid
 * @retired_seq: orders the table's retirements
 * @rcu: lets go of @netdev
 *
 * Users of a RoCE entry have given its index to the adapter, so its slot is not reused until the
 * last has gone. They never keep the netdev, which is free to unregister.
 */
struct gid_entry {
	struct ib_gid_attr attr;
	refcount_t users;
	struct kref memory;
	bool live;
	bool wanted;
	struct hlist_node by_gid;
	void *hw_context;
	struct net_device *netdev;
	char netdev_name[IFNAMSIZ];
	u8 mac[ETH_ALEN] __aligned(2);
	u64 retired_seq;
	struct rcu_head rcu;
};

/**
 * struct ib_gid_table - The GIDs of one port
 * @device: the device
 * @port: the port
 * @write_lock: serialises changes; protects @retirements and each entry's @wanted
 * @retirements: how many entries have been retired
 * @lock: taken as well to change @slots, @by_gid or an entry's @live, so either will do to read
 * @by_gid: the live entries
 * @reserved: how many slots, from the first, are kept for default GIDs
 * @len: the number of slots
 * @slots: each is NULL or the last entry to have been there, live or not
 */
struct ib_gid_table {
	struct ib_device *device;
	u32 port;
	struct mutex write_lock;	/* see above */
	u64 retirements;
	rwlock_t lock;
	DECLARE_HASHTABLE(by_gid, 7);
	unsigned int reserved;
	unsigned int len;
	struct gid_entry *slots[] __counted_by(len);
};

/**
 * struct gid_key - What tells one GID of a RoCE port from another
 * @gid: the value
 * @type: the RoCE version
 * @netdev: the netdev that has the address
 * @is_default: it is made from the MAC address, and belongs in its type's reserved slot
 */
struct gid_key {
	union ib_gid gid;
	enum ib_gid_type type;
	struct net_device *netdev;
	bool is_default;
};

static inline struct gid_entry *to_gid_entry(const struct ib_gid_attr *attr)
{
	return container_of(attr, struct gid_entry, attr);
}

static inline bool gid_equal(const union ib_gid *a, const union ib_gid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline struct hlist_head *gid_table_bucket(struct ib_gid_table *table,
						  const union ib_gid *gid)
{
	return &table->by_gid[jhash(gid, sizeof(*gid), 0) % HASH_SIZE(table->by_gid)];
}

/* NULL if there is no such port, or the device has never been registered. */
static inline struct ib_gid_table *gid_table_of(const struct ib_device *device, u32 port)
{
	if (!device->port_data || !rdma_is_port_valid(device, port))
		return NULL;
	return device->port_data[port].cache.gid;
}

struct ib_gid_table *gid_table_alloc(struct ib_device *device, u32 port);
void gid_table_free(struct ib_gid_table *table);

/* For ports whose driver chooses the GIDs. */
int gid_table_set(struct ib_gid_table *table, unsigned int index, const union ib_gid *gid,
		  struct net_device *netdev);

/* For RoCE ports. */
int gid_table_add(struct ib_gid_table *table, const struct gid_key *key, bool own_slot_only);
bool gid_table_remove(struct ib_gid_table *table, const struct gid_key *key);
bool gid_table_remove_netdev(struct ib_gid_table *table, const struct net_device *netdev);
bool gid_table_has_netdev(struct ib_gid_table *table, const struct net_device *netdev);
bool gid_table_keep(struct ib_gid_table *table, const struct gid_key *key);
unsigned int gid_table_sweep(struct ib_gid_table *table);

#endif
