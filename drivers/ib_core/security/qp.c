// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps QPs out of partitions that their owners may not use.
 *
 * A QP names a slot of a port's P_Key table. It is checked when it picks one, and again whenever
 * the slot's contents or the policy change; if it then fails, it is moved to the error state.
 * Both happen under the label's mutex, and a recheck follows the change that caused it. So a
 * modify either sees the change, or ends before the recheck looks at the QP.
 */
#ifdef CONFIG_SECURITY_INFINIBAND
#include <linux/kref.h>
#include <linux/security.h>
#include <linux/xarray.h>

#include "security/private.h"
#include "security/qp.h"

enum { PRIMARY, ALTERNATE, NR_PATHS };

/* The two halves can be set by different calls. */
struct pkey_slot {
	u32 port;
	u16 index;
	bool has_port;
	bool has_index;
};

/**
 * struct qp_label - What is kept for a QP, or for a handle on a shared one
 * @sec: what ib_qp.qp_sec points to. We use its qp, dev, security and mutex; destroying, while the
 *	driver must not be called; and shared_qp_list, which links a QP's label with its handles'.
 * @ref: held by the QP, and by a recheck that is looking at it
 * @id: its index in qp_labels; a handle's label is not there
 * @slots: what the QP's paths use
 * @wanted: what they will use if the modify in progress succeeds
 * @evicted: the QP has been moved to the error state, and has picked no slot since
 *
 * The mutex of a QP's label protects everything in it and in its handles' labels.
 */
struct qp_label {
	struct ib_qp_security sec;
	struct kref ref;
	u32 id;
	struct pkey_slot slots[NR_PATHS];
	struct pkey_slot wanted[NR_PATHS];
	bool evicted;
};

static DEFINE_XARRAY_ALLOC(qp_labels);

static struct qp_label *label_of(const struct ib_qp *qp)
{
	return qp->qp_sec ? container_of(qp->qp_sec, struct qp_label, sec) : NULL;
}

static struct qp_label *label_alloc(struct ib_qp *qp, struct ib_device *device)
{
	struct qp_label *label __free(kfree) = kzalloc(sizeof(*label), GFP_KERNEL);
	int err;

	if (!label)
		return ERR_PTR(-ENOMEM);
	err = security_ib_alloc_security(&label->sec.security);
	if (err)
		return ERR_PTR(err);
	label->sec.qp = qp;
	label->sec.dev = device;
	mutex_init(&label->sec.mutex);
	INIT_LIST_HEAD(&label->sec.shared_qp_list);
	kref_init(&label->ref);
	return_ptr(label);
}

static void label_release(struct kref *ref)
{
	struct qp_label *label = container_of(ref, struct qp_label, ref);

	security_ib_free_security(label->sec.security);
	kfree(label);
}

static void label_put(struct qp_label *label)
{
	kref_put(&label->ref, label_release);
}

static bool device_has_ib_port(struct ib_device *device)
{
	unsigned int port;

	rdma_for_each_port(device, port)
		if (rdma_protocol_ib(device, port))
			return true;
	return false;
}

/**
 * ib_create_qp_security() - Label a new QP as the current process's
 * @qp: the QP
 * @device: its device; one without an InfiniBand port has no partitions, and gets no labels
 *
 * Return: 0, or an error.
 */
int ib_create_qp_security(struct ib_qp *qp, struct ib_device *device)
{
	struct qp_label *label;
	int err;

	if (!device_has_ib_port(device))
		return 0;
	label = label_alloc(qp, device);
	if (IS_ERR(label))
		return PTR_ERR(label);
	/* A recheck may find it at once, but leaves a QP alone until it has picked a slot. */
	err = xa_alloc(&qp_labels, &label->id, label, xa_limit_32b, GFP_KERNEL);
	if (err)
		label_put(label);
	else
		qp->qp_sec = &label->sec;
	return err;
}
EXPORT_SYMBOL(ib_create_qp_security);

void ibsec_qp_free(struct ib_qp *qp)
{
	struct qp_label *label = label_of(qp);

	if (!label)
		return;
	/* A recheck that still holds the label finds it suspended, or without slots. */
	xa_cmpxchg(&qp_labels, label->id, label, NULL, 0);
	qp->qp_sec = NULL;
	label_put(label);
}

static int slot_refuse(const struct qp_label *label, const struct pkey_slot *slot, int err,
		       const char *verb, const struct ibsec_partition *denied)
{
	const struct why_subject *subject = why_object(label->sec.dev, slot->port, WHY_QP,
						       label->sec.qp->qp_num);

	if (!denied)
		return refuse(subject, err, "%s: PKEY_INDEX %u is not in the table of port %u",
			      verb, slot->index, slot->port);
	return refuse(subject, err,
		      "%s: the security policy denies P_Key %#06x (index %u) on subnet %#llx", verb,
		      denied->pkey, slot->index, denied->subnet_prefix);
}

/* Asks for @label's owner, and for the owner of every handle linked with it. */
static int label_may_use(struct qp_label *label, const struct ibsec_partition *partition)
{
	int err = ibsec_may_use(label->sec.security, partition);
	struct ib_qp_security *handle;

	list_for_each_entry(handle, &label->sec.shared_qp_list, shared_qp_list)
		err = err ?: ibsec_may_use(handle->security, partition);
	return err;
}

/* With @picking, a slot that cannot be read is an error; one already in use is let be. */
static int label_check(struct qp_label *label, const struct pkey_slot slots[NR_PATHS],
		       const char *verb, bool picking)
{
	for (const struct pkey_slot *slot = slots; slot < slots + NR_PATHS; slot++) {
		struct ibsec_partition partition;
		int err;

		if (!slot->has_port || !slot->has_index)
			continue;
		err = ibsec_partition_read(label->sec.dev, slot->port, slot->index, &partition);
		if (err && picking)
			return slot_refuse(label, slot, err, verb, NULL);
		err = err ? 0 : label_may_use(label, &partition);
		if (err)
			return slot_refuse(label, slot, err, verb, &partition);
	}
	return 0;
}

static void label_recheck(struct qp_label *label)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_event event = { .event = IB_EVENT_QP_FATAL };
	struct ib_qp *qp = label->sec.qp;

	lockdep_assert_held(&label->sec.mutex);
	if (label->sec.destroying || label->evicted ||
	    !label_check(label, label->slots, "QP moved to ERR", false))
		return;

	/* This modify picks no slot, so it does not take the mutex again. */
	label->evicted = !ib_modify_qp(qp, &attr, IB_QP_STATE);
	/* A shared QP's handler tells each of its handles. */
	event.device = qp->device;
	event.element.qp = qp;
	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}

/* Returns the first label at or after *@id, of @device unless that is NULL, with a reference. */
static struct qp_label *label_get_next(unsigned long *id, const struct ib_device *device)
{
	struct qp_label *label;

	xa_lock(&qp_labels);
	xa_for_each_start(&qp_labels, *id, label, *id) {
		if (!device || label->sec.dev == device) {
			kref_get(&label->ref);
			break;
		}
	}
	xa_unlock(&qp_labels);
	return label;
}

static void recheck_device(const struct ib_device *device)
{
	struct qp_label *label;

	for (unsigned long id = 0; (label = label_get_next(&id, device)); id++) {
		scoped_guard(mutex, &label->sec.mutex)
			label_recheck(label);
		label_put(label);
		cond_resched();
	}
}

void ibsec_recheck_qps(void)
{
	recheck_device(NULL);
}

/* A QP can have a path on each port, so those of the other ports are simply checked as well. */
void ibsec_port_changed(struct ib_device *device, u32 port)
{
	recheck_device(device);
}

/* Only a QP that its owner has leaked is left by now. No recheck may follow it to the device. */
void ibsec_device_release(struct ib_device *device)
{
	struct qp_label *label;
	unsigned long id;

	xa_lock(&qp_labels);
	xa_for_each(&qp_labels, id, label)
		if (label->sec.dev == device)
			__xa_erase(&qp_labels, id);
	xa_unlock(&qp_labels);
}

void ibsec_qp_suspend(struct ib_qp *qp)
{
	if (!qp->qp_sec)
		return;
	guard(mutex)(&qp->qp_sec->mutex);
	qp->qp_sec->destroying = true;
}

void ibsec_qp_resume(struct ib_qp *qp)
{
	if (!qp->qp_sec)
		return;
	guard(mutex)(&qp->qp_sec->mutex);
	qp->qp_sec->destroying = false;
	/* A recheck may have passed it by meanwhile. */
	label_recheck(label_of(qp));
}

/* QP0 and QP1 carry a P_Key with each MAD, and a driver's internal QPs have no owner. */
static bool modify_picks_slot(const struct ib_qp *qp, int mask)
{
	return qp->qp_sec && mask & (IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ALT_PATH) &&
	       qp->qp_type != IB_QPT_SMI && qp->qp_type != IB_QPT_GSI &&
	       qp->qp_type < IB_QPT_RESERVED1;
}

int ibsec_qp_modify_begin(struct ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct qp_label *label = label_of(qp);
	struct pkey_slot *wanted;
	int err;

	if (!modify_picks_slot(qp, mask))
		return 0;

	mutex_lock(&label->sec.mutex);
	wanted = memcpy(label->wanted, label->slots, sizeof(label->wanted));
	if (mask & IB_QP_PORT) {
		wanted[PRIMARY].port = attr->port_num;
		wanted[PRIMARY].has_port = true;
	}
	if (mask & IB_QP_PKEY_INDEX) {
		wanted[PRIMARY].index = attr->pkey_index;
		wanted[PRIMARY].has_index = true;
	}
	if (mask & IB_QP_ALT_PATH)
		wanted[ALTERNATE] = (struct pkey_slot){
			.port = attr->alt_port_num, .has_port = true,
			.index = attr->alt_pkey_index, .has_index = true,
		};

	err = label_check(label, wanted, "modify QP", true);
	if (err)
		mutex_unlock(&label->sec.mutex);
	return err;
}

void ibsec_qp_modify_end(struct ib_qp *qp, int mask, bool applied)
{
	struct qp_label *label = label_of(qp);

	if (!modify_picks_slot(qp, mask))
		return;

	if (applied) {
		memcpy(label->slots, label->wanted, sizeof(label->slots));
		label->evicted = false;
	}
	mutex_unlock(&label->sec.mutex);
}

int ibsec_handle_open(struct ib_qp *handle)
{
	struct qp_label *shared = label_of(handle->real_qp);
	struct qp_label *own;
	int err;

	if (!shared)
		return 0;
	own = label_alloc(handle, handle->device);
	if (IS_ERR(own))
		return PTR_ERR(own);

	guard(mutex)(&shared->sec.mutex);
	err = label_check(own, shared->slots, "open QP", true);
	if (err) {
		label_put(own);
		return err;
	}
	list_add_tail(&own->sec.shared_qp_list, &shared->sec.shared_qp_list);
	handle->qp_sec = &own->sec;
	return 0;
}

void ibsec_handle_close(struct ib_qp *handle)
{
	if (!handle->qp_sec)
		return;
	scoped_guard(mutex, &handle->real_qp->qp_sec->mutex)
		list_del(&handle->qp_sec->shared_qp_list);
	label_put(label_of(handle));
}
#endif
