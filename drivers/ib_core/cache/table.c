// SPDX-License-Identifier: GPL-2.0
/* Puts GIDs into the slots of a port's table, and takes them out. */
#include <linux/etherdevice.h>
#include <verbena/why.h>

#include "cache/table.h"
#include "roce/roce.h"

#define CREATE_TRACE_POINTS
#include "cache/trace.h"

/* An index has to fit ib_gid_attr. */
#define GID_TABLE_MAX (U16_MAX + 1)

static void gid_entry_free(struct kref *memory)
{
	kfree(container_of(memory, struct gid_entry, memory));
}

static void gid_entry_forget(struct gid_entry *entry)
{
	if (entry)
		kref_put(&entry->memory, gid_entry_free);
}

/* Returns true if that was the last user. Touches nothing but the entry, in any context. */
static bool gid_entry_put(struct gid_entry *entry)
{
	if (!refcount_dec_and_test(&entry->users))
		return false;
	gid_entry_forget(entry);
	return true;
}

/**
 * rdma_hold_gid_attr() - Take another reference to a GID
 * @attr: a GID to which the caller holds one already
 *
 * Context: Any.
 */
void rdma_hold_gid_attr(const struct ib_gid_attr *attr)
{
	refcount_inc(&to_gid_entry(attr)->users);
}
EXPORT_SYMBOL(rdma_hold_gid_attr);

/**
 * rdma_put_gid_attr() - Drop a reference to a GID
 * @attr: the GID; if it has left its table, its slot is free once the last reference has gone
 *
 * Context: Any.
 */
void rdma_put_gid_attr(const struct ib_gid_attr *attr)
{
	bool roce = attr->gid_type != IB_GID_TYPE_IB;

	if (gid_entry_put(to_gid_entry(attr)) && roce)
		roce_slot_freed();
}
EXPORT_SYMBOL(rdma_put_gid_attr);

static void gid_entry_put_netdev(struct rcu_head *rcu)
{
	struct gid_entry *entry = container_of(rcu, struct gid_entry, rcu);

	dev_put(entry->netdev);
	gid_entry_forget(entry);
}

/* The entry must be live. It stays in its slot, as the record of who was there last. */
static void gid_entry_retire(struct ib_gid_table *table, struct gid_entry *entry)
{
	lockdep_assert_held(&table->write_lock);

	trace_verbena_gid_retire(entry);
	scoped_guard(write_lock_irqsave, &table->lock) {
		WRITE_ONCE(entry->live, false);
		hlist_del(&entry->by_gid);
	}
	entry->retired_seq = ++table->retirements;

	if (rdma_cap_roce_gid_table(table->device, table->port))
		table->device->ops.del_gid(&entry->attr, &entry->hw_context);

	if (entry->netdev) {
		RCU_INIT_POINTER(entry->attr.ndev, NULL);
		kref_get(&entry->memory);
		call_rcu(&entry->rcu, gid_entry_put_netdev);
	}
	gid_entry_put(entry);
}

/* Makes a live entry in a slot that has none. */
static int gid_entry_create(struct ib_gid_table *table, unsigned int index,
			    const struct gid_key *key)
{
	struct ib_device *device = table->device;
	struct gid_entry *entry, *previous;

	lockdep_assert_held(&table->write_lock);

	entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	entry->attr.device = device;
	entry->attr.port_num = table->port;
	entry->attr.index = index;
	entry->attr.gid = key->gid;
	entry->attr.gid_type = key->type;
	refcount_set(&entry->users, 1);
	kref_init(&entry->memory);
	if (key->netdev) {
		entry->netdev = key->netdev;
		RCU_INIT_POINTER(entry->attr.ndev, key->netdev);
		strscpy(entry->netdev_name, key->netdev->name, sizeof(entry->netdev_name));
		memcpy(entry->mac, key->netdev->dev_addr, ETH_ALEN);
	}

	if (rdma_cap_roce_gid_table(device, table->port)) {
		int err = device->ops.add_gid(&entry->attr, &entry->hw_context);

		if (err) {
			kfree(entry);
			return refuse(why_object(device, table->port, WHY_GID, index), err,
				      "the driver did not accept GID %pI6c of %s",
				      &key->gid, key->netdev->name);
		}
	}

	dev_hold(entry->netdev);
	kref_get(&entry->memory);
	previous = table->slots[index];
	scoped_guard(write_lock_irqsave, &table->lock) {
		entry->live = true;
		table->slots[index] = entry;
		hlist_add_head(&entry->by_gid, gid_table_bucket(table, &key->gid));
	}
	gid_entry_forget(previous);
	trace_verbena_gid_add(entry);
	return 0;
}

static struct gid_entry *gid_slot_live(const struct ib_gid_table *table, unsigned int index)
{
	struct gid_entry *entry = table->slots[index];

	return entry && entry->live ? entry : NULL;
}

/* A count that has reached zero stays there, so the answer holds for as long as write_lock. */
static bool gid_slot_is_free(const struct ib_gid_table *table, unsigned int index)
{
	return !table->slots[index] || !refcount_read(&table->slots[index]->users);
}

/**
 * gid_table_set() - Mirror one slot of a table that the driver keeps
 * @table: the table of a port that is not RoCE
 * @index: the slot, which must exist
 * @gid: what the driver has there; zero means nothing
 * @netdev: the port's netdev, or NULL
 *
 * Return: 1 if the slot changed, 0 if it was already so, or -ENOMEM with the slot left empty.
 */
int gid_table_set(struct ib_gid_table *table, unsigned int index, const union ib_gid *gid,
		  struct net_device *netdev)
{
	struct gid_key key = { .gid = *gid, .type = IB_GID_TYPE_IB, .netdev = netdev };
	struct gid_entry *entry;

	guard(mutex)(&table->write_lock);
	entry = gid_slot_live(table, index);
	if (entry) {
		if (gid_equal(&entry->attr.gid, gid) && entry->netdev == netdev)
			return 0;
		gid_entry_retire(table, entry);
	}
	if (rdma_is_zero_gid(gid))
		return !!entry;
	return gid_entry_create(table, index, &key) ?: 1;
}

static bool gid_entry_is_default(const struct ib_gid_table *table, const struct gid_entry *entry)
{
	return entry->attr.index < table->reserved;
}

/* Finds the live entry for @key, among the default GIDs or among the others. */
static struct gid_entry *gid_table_find(struct ib_gid_table *table, const struct gid_key *key,
					bool is_default)
{
	struct gid_entry *entry;

	lockdep_assert_held(&table->write_lock);

	hlist_for_each_entry(entry, gid_table_bucket(table, &key->gid), by_gid)
		if (entry->netdev == key->netdev && entry->attr.gid_type == key->type &&
		    gid_entry_is_default(table, entry) == is_default &&
		    gid_equal(&entry->attr.gid, &key->gid))
			return entry;
	return NULL;
}

/* The slot that @key has a claim to, if that is free: its reserved one, or the one it had last. */
static int gid_table_own_slot(const struct ib_gid_table *table, const struct gid_key *key)
{
	const struct gid_entry *last = NULL;

	if (key->is_default) {
		unsigned long types = roce_gid_type_mask_support(table->device, table->port);
		unsigned int index = hweight_long(types & (BIT(key->type) - 1));

		return index < table->len && gid_slot_is_free(table, index) ? index : -ENOSPC;
	}

	for (unsigned int index = table->reserved; index < table->len; index++) {
		const struct gid_entry *entry = table->slots[index];

		/* Slots are first used in order, so none beyond this one has a past. */
		if (!entry)
			break;
		if (gid_slot_is_free(table, index) && entry->attr.gid_type == key->type &&
		    gid_equal(&entry->attr.gid, &key->gid) &&
		    !strncmp(entry->netdev_name, key->netdev->name, IFNAMSIZ) &&
		    (!last || entry->retired_seq > last->retired_seq))
			last = entry;
	}
	return last ? last->attr.index : -ENOSPC;
}

static int gid_table_first_free_slot(const struct ib_gid_table *table, const struct gid_key *key)
{
	const struct why_subject *why = why_object(table->device, table->port, WHY_GID, 0);
	unsigned int lingering = 0;

	if (key->is_default)
		return refuse(why, -ENOSPC,
			      "default GID %pI6c of %s waits for its slot: the old one is still in use",
			      &key->gid, key->netdev->name);

	for (unsigned int index = table->reserved; index < table->len; index++) {
		if (gid_slot_is_free(table, index))
			return index;
		lingering += !table->slots[index]->live;
	}
	return refuse(why, -ENOSPC,
		      "no slot for GID %pI6c of %s: all %u are taken, %u by removed GIDs still in use",
		      &key->gid, key->netdev->name, table->len, lingering);
}

/**
 * gid_table_add() - Give a RoCE GID a slot
 * @table: the table
 * @key: the GID; the caller keeps its netdev from being freed
 * @own_slot_only: add it only if it can have its reserved slot, or the one it had last
 *
 * An address that equals the default GID of its netdev is served by that entry.
 *
 * Return: 0, -EEXIST if the table has it, -EAGAIN if @own_slot_only stood in the way, -ENOSPC,
 * -ENOMEM, or the driver's error.
 */
int gid_table_add(struct ib_gid_table *table, const struct gid_key *key, bool own_slot_only)
{
	int index;

	guard(mutex)(&table->write_lock);
	if (gid_table_find(table, key, true) ||
	    (!key->is_default && gid_table_find(table, key, false)))
		return -EEXIST;

	index = gid_table_own_slot(table, key);
	if (index < 0)
		index = own_slot_only ? -EAGAIN : gid_table_first_free_slot(table, key);
	return index < 0 ? index : gid_entry_create(table, index, key);
}

/* Returns true if the table had it. @key's netdev is only compared, and may be gone. */
bool gid_table_remove(struct ib_gid_table *table, const struct gid_key *key)
{
	struct gid_entry *entry;

	guard(mutex)(&table->write_lock);
	entry = gid_table_find(table, key, key->is_default);
	if (entry)
		gid_entry_retire(table, entry);
	return entry;
}

/* Returns true if @netdev had any GID. */
bool gid_table_remove_netdev(struct ib_gid_table *table, const struct net_device *netdev)
{
	bool found = false;

	guard(mutex)(&table->write_lock);
	for (unsigned int index = 0; index < table->len; index++) {
		struct gid_entry *entry = gid_slot_live(table, index);

		if (entry && entry->netdev == netdev) {
			gid_entry_retire(table, entry);
			found = true;
		}
	}
	return found;
}

/* @netdev is only compared, and may be gone. */
bool gid_table_has_netdev(struct ib_gid_table *table, const struct net_device *netdev)
{
	struct gid_entry *entry;
	unsigned int bucket;

	guard(mutex)(&table->write_lock);
	hash_for_each(table->by_gid, bucket, entry, by_gid)
		if (entry->netdev == netdev)
			return true;
	return false;
}

/**
 * gid_table_keep() - Spare a GID from the next gid_table_sweep()
 * @table: the table
 * @key: the GID
 *
 * Adapters store the source MAC address with the GID, so an entry made under another is not kept.
 *
 * Return: true if the table has a current entry for @key.
 */
bool gid_table_keep(struct ib_gid_table *table, const struct gid_key *key)
{
	struct gid_entry *entry;

	guard(mutex)(&table->write_lock);
	entry = gid_table_find(table, key, key->is_default);
	if (!entry || !ether_addr_equal_unaligned(entry->mac, key->netdev->dev_addr))
		return false;
	entry->wanted = true;
	return true;
}

/* Retires each GID that has not been kept since the last sweep, and returns how many. */
unsigned int gid_table_sweep(struct ib_gid_table *table)
{
	unsigned int retired = 0;

	guard(mutex)(&table->write_lock);
	for (unsigned int index = 0; index < table->len; index++) {
		struct gid_entry *entry = gid_slot_live(table, index);

		if (!entry)
			continue;
		if (!entry->wanted) {
			gid_entry_retire(table, entry);
			retired++;
		}
		entry->wanted = false;
	}
	return retired;
}

struct ib_gid_table *gid_table_alloc(struct ib_device *device, u32 port)
{
	int len = device->port_data[port].immutable.gid_tbl_len;
	struct ib_gid_table *table;

	if (len < 0 || len > GID_TABLE_MAX)
		return refuse_ptr(why_port(device, port), -EINVAL,
				  "the driver reports %d GID slots; a port has from 0 to %d",
				  len, GID_TABLE_MAX);

	table = kvzalloc(struct_size(table, slots, len), GFP_KERNEL);
	if (!table)
		return ERR_PTR(-ENOMEM);
	table->len = len;
	table->device = device;
	table->port = port;
	if (rdma_protocol_roce(device, port))
		table->reserved = hweight_long(roce_gid_type_mask_support(device, port));
	mutex_init(&table->write_lock);
	rwlock_init(&table->lock);
	return table;
}

/* No entry may be live. A reference that someone has leaked can still be dropped safely. */
void gid_table_free(struct ib_gid_table *table)
{
	if (!table)
		return;

	for (unsigned int index = 0; index < table->len; index++) {
		if (!gid_slot_is_free(table, index))
			dev_warn(&table->device->dev,
				 "GID %u of port %u outlives its device: a module leaked a reference\n",
				 index, table->port);
		gid_entry_forget(table->slots[index]);
	}
	mutex_destroy(&table->write_lock);
	kvfree(table);
}
