// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each object of a device an ID, by which it can be found for as long as it lives.
 *
 * An entry starts with one reference, its owner's. Lookups add to that, under the table's lock.
 * To take the object away, the owner marks its slot hidden, drops the first reference and waits
 * for the rest. The slot stays until the deletion is committed, so undoing one cannot fail.
 */
#include <verbena/cm_res.h>
#include <verbena/why.h>
#include <verbena/xarray.h>

#include "restrack/table.h"

/* The entry in a hidden slot is only ever compared, never followed. */
#define SLOT_HIDDEN XA_MARK_2
#define SLOT_DETAIL RESTRACK_DD

/* Every port has a QP0 and a QP1, so their IDs carry the port above the 24-bit QP number. */
#define QP_ID_PORT_SHIFT 24

#define KIND(text, object) { .name = text, \
	.to_device = (long)offsetof(object, device) - (long)offsetof(object, res) }

/* @to_device leads from an entry to the device pointer of the object around it. */
static const struct restrack_kind {
	const char *name;
	long to_device;
} restrack_kinds[RDMA_RESTRACK_MAX] = {
	[RDMA_RESTRACK_PD] = KIND("pd", struct ib_pd),
	[RDMA_RESTRACK_CQ] = KIND("cq", struct ib_cq),
	[RDMA_RESTRACK_QP] = KIND("qp", struct ib_qp),
	[RDMA_RESTRACK_CM_ID] = { .name = "cm_id" },
	[RDMA_RESTRACK_MR] = KIND("mr", struct ib_mr),
	[RDMA_RESTRACK_CTX] = KIND("ctx", struct ib_ucontext),
	[RDMA_RESTRACK_COUNTER] = KIND("counter", struct rdma_counter),
	[RDMA_RESTRACK_SRQ] = KIND("srq", struct ib_srq),
};

/* The names are ABI: the resource summary reports them. */
const char *restrack_type_name(enum rdma_restrack_type type)
{
	return restrack_kinds[type].name;
}

static struct ib_device *entry_device(struct rdma_restrack_entry *res)
{
	if (res->type == RDMA_RESTRACK_CM_ID)
		return container_of(res, struct verbena_cm_res, res)->id->device;
	return *(struct ib_device **)((void *)res + restrack_kinds[res->type].to_device);
}

static struct restrack_table *entry_table(struct rdma_restrack_entry *res)
{
	return &entry_device(res)->res->tables[res->type];
}

int restrack_device_init(struct ib_device *device)
{
	struct rdma_restrack_root *root = kzalloc(sizeof(*root), GFP_KERNEL);

	if (!root)
		return -ENOMEM;
	for (unsigned int type = 0; type < RDMA_RESTRACK_MAX; type++)
		xa_init_flags(&root->tables[type].entries, XA_FLAGS_ALLOC);
	mutex_init(&root->counter_lock);
	device->res = root;
	return 0;
}

void restrack_device_release(struct ib_device *device)
{
	struct rdma_restrack_root *root = device->res;

	if (!root)
		return;
	for (unsigned int type = 0; type < RDMA_RESTRACK_MAX; type++) {
		struct restrack_table *table = &root->tables[type];

		WARN(verbena_xa_in_use(&table->entries),
		     "%s is freed with %u of its %s objects left\n", device->name, table->shown,
		     restrack_type_name(type));
		xa_destroy(&table->entries);
	}
	mutex_destroy(&root->counter_lock);
	device->res = NULL;
	kfree(root);
}

static void entry_drop_task(struct rdma_restrack_entry *res)
{
	struct task_struct *task = res->task;

	res->task = NULL;
	if (task)
		put_task_struct(task);
}

static void entry_set_task(struct rdma_restrack_entry *res, struct task_struct *task)
{
	if (task)
		get_task_struct(task);
	entry_drop_task(res);
	res->task = task;
	res->user = true;
}

/**
 * rdma_restrack_new() - Prepare the entry of a new object
 * @res: the entry, whatever it holds: the stock ib_mthca does not zero its MRs
 * @type: the kind of object around it
 *
 * If the object is never added, rdma_restrack_put() or rdma_restrack_del() undoes this.
 */
void rdma_restrack_new(struct rdma_restrack_entry *res, enum rdma_restrack_type type)
{
	*res = (struct rdma_restrack_entry){ .type = type };
	init_completion(&res->comp);
	kref_init(&res->kref);
}
EXPORT_SYMBOL(rdma_restrack_new);

/**
 * rdma_restrack_set_name() - Say who owns an object
 * @res: its entry, not yet added
 * @caller: a kernel owner's name, which must outlive the object; NULL for the calling process
 */
void rdma_restrack_set_name(struct rdma_restrack_entry *res, const char *caller)
{
	if (caller)
		res->kern_name = caller;
	else
		entry_set_task(res, current);
}
EXPORT_SYMBOL(rdma_restrack_set_name);

/**
 * rdma_restrack_parent_name() - Give an object the owner of another
 * @res: its entry, not yet added
 * @parent: the other's entry
 */
void rdma_restrack_parent_name(struct rdma_restrack_entry *res,
			       const struct rdma_restrack_entry *parent)
{
	if (parent->user)
		entry_set_task(res, parent->task);
	else
		res->kern_name = parent->kern_name;
}
EXPORT_SYMBOL(rdma_restrack_parent_name);

static void slot_count(struct restrack_table *table, u32 id, int change)
{
	lockdep_assert_held(&table->entries.xa_lock);
	table->shown += change;
	if (xa_get_mark(&table->entries, id, SLOT_DETAIL))
		table->details += change;
}

/*
 * Takes the slot of an ID that the driver chose. A driver may hand a number out again as soon as
 * it has destroyed the previous holder, before that deletion is committed, so a hidden slot is
 * taken over.
 */
static int slot_claim(struct restrack_table *table, struct rdma_restrack_entry *res, u32 id,
		      bool detail)
{
	struct xarray *entries = &table->entries;
	void *dying = xa_get_mark(entries, id, SLOT_HIDDEN) ? xa_load(entries, id) : NULL;
	void *found;

	lockdep_assert_held(&entries->xa_lock);
	res->id = id;
	found = __xa_cmpxchg(entries, id, dying, res, GFP_KERNEL);
	if (found != dying) {
		res->id = 0;
		return xa_err(found) ?: -EBUSY;
	}
	__xa_clear_mark(entries, id, SLOT_HIDDEN);
	if (detail)
		__xa_set_mark(entries, id, SLOT_DETAIL);
	else
		__xa_clear_mark(entries, id, SLOT_DETAIL);
	return 0;
}

static int slot_claim_qp(struct restrack_table *table, struct ib_qp *qp)
{
	bool per_port = qp->qp_type == IB_QPT_SMI || qp->qp_type == IB_QPT_GSI;
	u32 id = qp->qp_num | (per_port ? qp->port << QP_ID_PORT_SHIFT : 0);
	int err = slot_claim(table, &qp->res, id, qp->qp_type >= IB_QPT_DRIVER);

	if (err == -EBUSY)
		refuse(why_object(qp->device, qp->port, WHY_QP, qp->qp_num), 0,
		       "the QP is not tracked: the driver has given its number to another too");
	return err;
}

static int slot_claim_counter(struct restrack_table *table, struct rdma_counter *counter)
{
	int err = slot_claim(table, &counter->res, counter->id, false);

	if (err == -EBUSY)
		refuse(why_object(counter->device, counter->port, WHY_COUNTER, counter->id), 0,
		       "the counter is not tracked: the driver has given its ID to another too");
	return err;
}

/* An object that cannot be entered works all the same; it is only missing from the listings. */
static void entry_add(struct rdma_restrack_entry *res)
{
	struct restrack_table *table = entry_table(res);
	int err;

	xa_lock(&table->entries);
	if (res->type == RDMA_RESTRACK_QP)
		err = slot_claim_qp(table, container_of(res, struct ib_qp, res));
	else if (res->type == RDMA_RESTRACK_COUNTER)
		err = slot_claim_counter(table, container_of(res, struct rdma_counter, res));
	else
		err = __xa_alloc_cyclic(&table->entries, &res->id, res, xa_limit_32b,
					&table->next_id, GFP_KERNEL);
	if (err >= 0) {
		slot_count(table, res->id, 1);
		res->valid = true;
	}
	xa_unlock(&table->entries);
}

/**
 * rdma_restrack_add() - Give a finished object its ID, and let lookups find it
 * @res: its entry
 *
 * A CM ID is ignored: it comes from an rdma_cm whose structures are unknown here.
 *
 * Context: Process. May sleep.
 */
void rdma_restrack_add(struct rdma_restrack_entry *res)
{
	if (res->type == RDMA_RESTRACK_CM_ID)
		return;
	if (res->no_track)
		res->valid = true;
	else
		entry_add(res);
}
EXPORT_SYMBOL(rdma_restrack_add);

/**
 * verbena_restrack_add_cm_id() - As rdma_restrack_add(), for an ID of Verbena's rdma_cm
 * @cm: the ID, which has a device. Nothing happens if it is tracked already.
 *
 * Context: Process. May sleep.
 */
void verbena_restrack_add_cm_id(struct verbena_cm_res *cm)
{
	if (!cm->res.valid)
		entry_add(&cm->res);
}
EXPORT_SYMBOL_GPL(verbena_restrack_add_cm_id);

static void entry_set_hidden(struct rdma_restrack_entry *res, bool hidden)
{
	struct restrack_table *table;

	if (res->no_track)
		return;
	table = entry_table(res);
	xa_lock(&table->entries);
	if (xa_load(&table->entries, res->id) == res) {
		if (hidden)
			__xa_set_mark(&table->entries, res->id, SLOT_HIDDEN);
		else
			__xa_clear_mark(&table->entries, res->id, SLOT_HIDDEN);
		slot_count(table, res->id, hidden ? -1 : 1);
	}
	xa_unlock(&table->entries);
}

/**
 * rdma_restrack_begin_del() - Hide an object, and wait until nobody is looking at it
 * @res: its entry, which keeps its ID and its owner
 *
 * Either rdma_restrack_commit_del() or rdma_restrack_abort_del() must follow.
 *
 * Context: Process. Sleeps.
 */
void rdma_restrack_begin_del(struct rdma_restrack_entry *res)
{
	if (!res->valid)
		return;
	entry_set_hidden(res, true);
	rdma_restrack_put(res);
	wait_for_completion(&res->comp);
}

#ifdef HAVE_EXPORT_RDMA_RESTRACK_BEGIN_DEL
EXPORT_SYMBOL(rdma_restrack_begin_del);
#endif

/**
 * rdma_restrack_abort_del() - Show an object again that could not be destroyed
 * @res: its entry, hidden by rdma_restrack_begin_del()
 */
void rdma_restrack_abort_del(struct rdma_restrack_entry *res)
{
	if (!res->valid)
		return;
	/* The wait consumed the completion, which is therefore ready for the next. */
	kref_init(&res->kref);
	entry_set_hidden(res, false);
}

#ifdef HAVE_EXPORT_RDMA_RESTRACK_ABORT_DEL
EXPORT_SYMBOL(rdma_restrack_abort_del);
#endif

/**
 * rdma_restrack_commit_del() - Give up the ID and the owner of a destroyed object
 * @res: its entry, hidden by rdma_restrack_begin_del()
 */
void rdma_restrack_commit_del(struct rdma_restrack_entry *res)
{
	/* The slot may have been taken over. Emptying one allocates nothing. */
	if (res->valid && !res->no_track)
		xa_cmpxchg(&entry_table(res)->entries, res->id, res, NULL, GFP_NOWAIT);
	res->valid = false;
	entry_drop_task(res);
}

#ifdef HAVE_EXPORT_RDMA_RESTRACK_COMMIT_DEL
EXPORT_SYMBOL(rdma_restrack_commit_del);
#endif

/**
 * rdma_restrack_del() - Stop tracking an object, which may then be freed
 * @res: its entry, whether or not it was added
 *
 * Context: Process. Sleeps.
 */
void rdma_restrack_del(struct rdma_restrack_entry *res)
{
	rdma_restrack_begin_del(res);
	rdma_restrack_commit_del(res);
}
EXPORT_SYMBOL(rdma_restrack_del);

/**
 * rdma_restrack_sync() - Wait for those who may have seen an object before its owner changed it
 * @res: its entry, which must not be deleted meanwhile
 *
 * Context: Process. Sleeps.
 */
void rdma_restrack_sync(struct rdma_restrack_entry *res)
{
	rdma_restrack_begin_del(res);
	rdma_restrack_abort_del(res);
}

#ifdef HAVE_EXPORT_RDMA_RESTRACK_SYNC
EXPORT_SYMBOL(rdma_restrack_sync);
#endif

/**
 * rdma_restrack_get() - Keep an object from being destroyed
 * @res: its entry
 *
 * Return: 0 if it is too late.
 */
int __must_check rdma_restrack_get(struct rdma_restrack_entry *res)
{
	return kref_get_unless_zero(&res->kref);
}
EXPORT_SYMBOL(rdma_restrack_get);

static void entry_idle(struct kref *kref)
{
	struct rdma_restrack_entry *res = container_of(kref, struct rdma_restrack_entry, kref);

	/* No deletion will follow for an object that was never added. */
	if (!res->valid)
		entry_drop_task(res);
	complete(&res->comp);
}

/**
 * rdma_restrack_put() - Drop a reference
 * @res: the entry
 *
 * Return: 1 if it was the last.
 */
int rdma_restrack_put(struct rdma_restrack_entry *res)
{
	return kref_put(&res->kref, entry_idle);
}
EXPORT_SYMBOL(rdma_restrack_put);

static bool slot_get(struct restrack_table *table, u32 id, struct rdma_restrack_entry *res)
{
	lockdep_assert_held(&table->entries.xa_lock);
	return !xa_get_mark(&table->entries, id, SLOT_HIDDEN) && rdma_restrack_get(res);
}

/**
 * rdma_restrack_get_byid() - Find an object
 * @dev: its device
 * @type: its kind
 * @id: its ID
 *
 * Return: its entry, to be let go with rdma_restrack_put(), or ERR_PTR(-ENOENT).
 */
struct rdma_restrack_entry *rdma_restrack_get_byid(struct ib_device *dev,
						   enum rdma_restrack_type type, u32 id)
{
	struct restrack_table *table = &dev->res->tables[type];
	struct rdma_restrack_entry *found;

	guard(spinlock)(&table->entries.xa_lock);
	found = xa_load(&table->entries, id);
	return found && slot_get(table, id, found) ? found : ERR_PTR(-ENOENT);
}
EXPORT_SYMBOL(rdma_restrack_get_byid);

/**
 * restrack_get_next() - Take one step through a device's objects, in the order of their IDs
 * @device: the device
 * @type: the kind of object
 * @id: the lowest ID to consider; is set to one more than that of the object found
 * @details: whether the driver's own objects count
 *
 * Context: Process. May sleep.
 * Return: an entry, to be let go with rdma_restrack_put(), or NULL at the end.
 */
struct rdma_restrack_entry *restrack_get_next(struct ib_device *device,
					      enum rdma_restrack_type type, u64 *id, bool details)
{
	struct restrack_table *table = &device->res->tables[type];
	struct rdma_restrack_entry *found;
	unsigned long index;

	if (*id > U32_MAX)
		return NULL;
	/* A walk may pass a great many objects without sleeping for any other reason. */
	cond_resched();

	guard(spinlock)(&table->entries.xa_lock);
	xa_for_each_start(&table->entries, index, found, *id) {
		if (!details && xa_get_mark(&table->entries, index, SLOT_DETAIL))
			continue;
		if (slot_get(table, index, found)) {
			*id = index + 1ULL;
			return found;
		}
	}
	return NULL;
}

/**
 * restrack_find_id() - Find the ID of an object that may have been freed
 * @device: its device
 * @type: its kind
 * @res: where its entry is, or was. It is only compared, with each of its kind in turn.
 * @id: is set to the ID
 *
 * Context: Process. May sleep.
 * Return: whether the device has such an object.
 */
bool restrack_find_id(struct ib_device *device, enum rdma_restrack_type type,
		      const struct rdma_restrack_entry *res, u32 *id)
{
	struct rdma_restrack_entry *found;
	unsigned long index;

	xa_for_each(&device->res->tables[type].entries, index, found) {
		if (found == res) {
			*id = index;
			return true;
		}
		cond_resched();
	}
	return false;
}

/**
 * restrack_ulp_has_pd() - Does any module but the driver still have a PD, or is one being freed?
 * @device: the device
 * @name: is set to that module's name
 * @size: the room there
 */
bool restrack_ulp_has_pd(struct ib_device *device, char *name, size_t size)
{
	struct xarray *entries = &device->res->tables[RDMA_RESTRACK_PD].entries;
	struct rdma_restrack_entry *pd;
	unsigned long id;

	guard(spinlock)(&entries->xa_lock);
	xa_for_each(entries, id, pd) {
		const char *owner = "a module";

		if (!xa_get_mark(entries, id, SLOT_HIDDEN)) {
			owner = rdma_is_kernel_res(pd) ? pd->kern_name : NULL;
			if (!owner || !strcmp(owner, module_name(device->ops.owner)))
				continue;
		}
		strscpy(name, owner, size);
		return true;
	}
	return false;
}

/**
 * rdma_restrack_count() - Count a device's objects of one kind, in constant time
 * @dev: the device
 * @type: the kind
 * @show_details: whether the driver's own objects count
 *
 * Return: the number.
 */
int rdma_restrack_count(struct ib_device *dev, enum rdma_restrack_type type, bool show_details)
{
	struct restrack_table *table = &dev->res->tables[type];

	guard(spinlock)(&table->entries.xa_lock);
	return table->shown - (show_details ? 0 : table->details);
}
EXPORT_SYMBOL(rdma_restrack_count);
