// SPDX-License-Identifier: GPL-2.0
/* Finds an ID: by its own communication ID, or by a name that it has claimed. */
#include <linux/jhash.h>
#include <linux/random.h>
#include <linux/xarray.h>

#include "cm.h"

/* The buckets spread the locking. Each is a tree, so no choice of names makes a lookup slow. */
#define CM_NR_BUCKETS 256

static struct cm_bucket {
	spinlock_t lock;	/* protects the tree */
	struct rb_root names;
} cm_buckets[CM_NR_BUCKETS];

static DEFINE_XARRAY_ALLOC(cm_ids);
static u32 cm_next_index;

/*
 * A communication ID is its index plus a random offset, so that a host that has restarted is
 * unlikely to use one that its peers remember.
 */
static u32 cm_id_offset __ro_after_init;

void __init cm_index_init(void)
{
	cm_id_offset = get_random_u32();
	for (size_t i = 0; i < CM_NR_BUCKETS; i++)
		spin_lock_init(&cm_buckets[i].lock);
}

/* Gives @conn a communication ID, by which it can be found from then on. May sleep. */
int cm_id_add(struct cm_conn *conn)
{
	u32 index;
	int err;

	/* On the wire, 0 means "not known yet". */
	for (;;) {
		err = xa_alloc_cyclic(&cm_ids, &index, NULL, xa_limit_32b, &cm_next_index,
				      GFP_KERNEL);
		if (err < 0)
			return err;
		if (index + cm_id_offset)
			break;
		xa_erase(&cm_ids, index);
	}

	conn->id.local_id = cpu_to_be32(index + cm_id_offset);
	/* The slot is reserved, so this needs no memory. */
	xa_store(&cm_ids, index, conn, GFP_KERNEL);
	return 0;
}

void cm_id_remove(struct cm_conn *conn)
{
	xa_erase(&cm_ids, cm_local_id(conn) - cm_id_offset);
}

/* Returns the ID with a reference, or NULL. */
struct cm_conn *cm_id_find(u32 local_id)
{
	struct cm_conn *conn;

	guard(rcu)();
	conn = xa_load(&cm_ids, local_id - cm_id_offset);
	return conn && kref_get_unless_zero(&conn->ref) ? conn : NULL;
}

/* Returns the first ID at or after *@index with a reference, and moves *@index to it; or NULL. */
struct cm_conn *cm_id_next(unsigned long *index)
{
	struct cm_conn *conn;

	guard(rcu)();
	conn = xa_find(&cm_ids, index, U32_MAX, XA_PRESENT);
	while (conn && !kref_get_unless_zero(&conn->ref))
		conn = xa_find_after(&cm_ids, index, U32_MAX, XA_PRESENT);
	return conn;
}

static struct cm_bucket *cm_bucket_of(const struct cm_key *key)
{
	u32 hash = jhash_3words(upper_32_bits(key->scope), lower_32_bits(key->scope), key->number,
				cm_id_offset);

	return &cm_buckets[hash % CM_NR_BUCKETS];
}

static int cm_key_compare(const void *key, const struct rb_node *node)
{
	static_assert(sizeof(struct cm_key) == 2 * sizeof(u64), "padding would be compared");

	return memcmp(key, &rb_entry(node, struct cm_name, node)->key, sizeof(struct cm_key));
}

static int cm_name_compare(struct rb_node *a, const struct rb_node *b)
{
	return cm_key_compare(&rb_entry(a, struct cm_name, node)->key, b);
}

/* An ID drops its names before its owner's reference goes, so one that is in a tree is alive. */
static struct cm_conn *cm_name_holder(struct rb_node *node)
{
	struct cm_name *name = rb_entry_safe(node, struct cm_name, node);
	struct cm_conn *conn;

	if (!name)
		return NULL;
	if (name->key.kind == CM_NAME_PEER_QP)
		conn = container_of(name, struct cm_conn, qp_name);
	else
		conn = container_of(name, struct cm_conn, name);
	kref_get(&conn->ref);
	return conn;
}

/* Returns the ID that has the name, with a reference, or NULL. */
struct cm_conn *cm_name_find(const struct cm_key *key)
{
	struct cm_bucket *bucket = cm_bucket_of(key);

	guard(spinlock_irqsave)(&bucket->lock);
	return cm_name_holder(rb_find(key, &bucket->names, cm_key_compare));
}

static bool cm_bucket_find_service(struct cm_bucket *bucket, u32 device_index, u64 mask,
				   u64 *service_id)
{
	struct cm_name *name, *next;

	guard(spinlock_irqsave)(&bucket->lock);
	rbtree_postorder_for_each_entry_safe(name, next, &bucket->names, node) {
		if (name->key.kind == CM_NAME_SERVICE && name->key.number == device_index &&
		    (name->key.scope & mask) == *service_id) {
			*service_id = name->key.scope;
			return true;
		}
	}
	return false;
}

/*
 * Looks through every name for a service ID that equals *@service_id in the bits of @mask, and
 * stores it there. Only the start of a listen with a mask needs this. May sleep.
 */
bool cm_name_find_service(u32 device_index, u64 mask, u64 *service_id)
{
	for (size_t i = 0; i < CM_NR_BUCKETS; i++) {
		if (cm_bucket_find_service(&cm_buckets[i], device_index, mask, service_id))
			return true;
		cond_resched();
	}
	return false;
}

/**
 * cm_name_claim() - Make an ID findable by a name
 * @conn: the ID, locked, with no name of this kind yet
 * @key: the name
 *
 * Return: NULL, or the ID that has the name already, with a reference.
 */
struct cm_conn *cm_name_claim(struct cm_conn *conn, const struct cm_key *key)
{
	struct cm_name *name = key->kind == CM_NAME_PEER_QP ? &conn->qp_name : &conn->name;
	struct cm_bucket *bucket = cm_bucket_of(key);
	struct rb_node *taken;

	lockdep_assert_held(&conn->lock);
	guard(spinlock)(&bucket->lock);
	name->key = *key;
	taken = rb_find_add(&name->node, &bucket->names, cm_name_compare);
	if (taken)
		name->key.kind = CM_NAME_NONE;
	return cm_name_holder(taken);
}

/* The caller holds the lock of the name's ID. A name that was never claimed is left alone. */
void cm_name_drop(struct cm_name *name)
{
	struct cm_bucket *bucket;

	lockdep_assert_irqs_disabled();
	if (name->key.kind == CM_NAME_NONE)
		return;
	bucket = cm_bucket_of(&name->key);
	guard(spinlock)(&bucket->lock);
	rb_erase(&name->node, &bucket->names);
	name->key.kind = CM_NAME_NONE;
}
