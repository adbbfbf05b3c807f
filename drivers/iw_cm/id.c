// SPDX-License-Identifier: GPL-2.0
/* An ID from its making to its freeing. */
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <verbena/iw_cm.h>

#include "id.h"
#include "portmap/portmap.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* How long a disconnect or a destroy lets an accepted peer finish its handshake. */
unsigned long iwcm_accept_patience_jiffies = 10 * HZ;

struct iwcm_id *iwcm_get(struct iwcm_id *cm)
{
	refcount_inc(&cm->refs);
	return cm;
}

/* Destroying has released all else, so the last reference may go in any context. */
void iwcm_put(struct iwcm_id *cm)
{
	if (refcount_dec_and_test(&cm->refs)) {
		iwcm_list_del(cm);
		if (cm->owner)
			put_task_struct(cm->owner);
		kfree(cm);
		module_put(THIS_MODULE);
	}
}

static void iwcm_driver_get(struct iw_cm_id *id)
{
	iwcm_get(to_iwcm(id));
}

static void iwcm_driver_put(struct iw_cm_id *id)
{
	iwcm_put(to_iwcm(id));
}

struct iwcm_id *iwcm_alloc(struct ib_device *device, gfp_t gfp)
{
	struct iwcm_id *cm = kzalloc(sizeof(*cm), gfp);

	BUILD_BUG_ON(IWCM_IDLE != 0);
	if (!cm)
		return NULL;

	cm->id.add_ref = iwcm_driver_get;
	cm->id.rem_ref = iwcm_driver_put;
	cm->id.event_handler = iwcm_report;
	cm->id.device = device;
	refcount_set(&cm->refs, 1);
	INIT_WORK(&cm->work, iwcm_deliver);
	init_waitqueue_head(&cm->changed);
	spin_lock_init(&cm->lock);
	INIT_LIST_HEAD(&cm->requests);
	if (iwcm_list_add(cm, gfp)) {
		kfree(cm);
		return NULL;
	}
	/* A driver calls through the ID without depending on this module, even after a destroy. */
	__module_get(THIS_MODULE);
	return cm;
}

/**
 * iw_create_cm_id() - Make an ID
 * @device: an iWARP device
 * @cm_handler: gets the ID's events, one at a time and in process context. If it returns other
 *	than 0, the ID that it was given is destroyed.
 * @context: the owner's own
 *
 * Context: Process.
 * Return: the ID, or -ENOMEM.
 */
struct iw_cm_id *iw_create_cm_id(struct ib_device *device, iw_cm_handler cm_handler, void *context)
{
	struct iwcm_id *cm = iwcm_alloc(device, GFP_KERNEL);

	if (!cm)
		return ERR_PTR(-ENOMEM);
	cm->id.context = context;
	cm->id.cm_handler = cm_handler;
	return &cm->id;
}
EXPORT_SYMBOL(iw_create_cm_id);

void iwcm_set_owner(struct iwcm_id *cm, struct task_struct *task)
{
	lockdep_assert_held(&cm->lock);
	if (task && !cm->owner)
		cm->owner = get_task_struct(task);
}

#ifndef VERBENA_STOCK_CORE
/**
 * verbena_iw_cm_set_owner() - Name the process that an ID works for, in the log and the list
 * @id: a new ID. Those made for its requests get the same owner.
 * @task: a thread of the process, or NULL to leave the ID the kernel's
 *
 * Context: Process.
 */
void verbena_iw_cm_set_owner(struct iw_cm_id *id, struct task_struct *task)
{
	struct iwcm_id *cm = to_iwcm(id);

	guard(spinlock_irq)(&cm->lock);
	iwcm_set_owner(cm, task);
}
EXPORT_SYMBOL_GPL(verbena_iw_cm_set_owner);
#endif

/**
 * iwcm_step() - Apply an input to an ID's state
 * @cm: the ID
 * @input: what happened
 *
 * Context: Any. The caller holds @cm->lock.
 * Return: the effects to carry out, or -EINVAL with the reason logged and the state unchanged.
 */
int iwcm_step(struct iwcm_id *cm, enum iwcm_input input)
{
	const struct iwcm_rule *rule = iwcm_rule(cm->state, input);

	lockdep_assert_held(&cm->lock);
	trace_verbena_iw_cm_step(cm, input, rule);
	if (!rule->legal)
		return refuse(why_iwcm(cm), -EINVAL, "%s is not allowed while the ID is %s",
			      iwcm_input_name(input), iwcm_state_name(cm->state));

	if (rule->next != cm->state) {
		cm->state = rule->next;
		wake_up_all(&cm->changed);
	}
	return rule->effects;
}

/*
 * siw waits for the peer's ready-to-receive message (RFC 6581) for as long as TCP stays open, so a
 * silent peer could hold the owner for ever. A QP in error makes the driver report the CLOSE.
 */
static void iwcm_outwait_accept(struct iwcm_id *cm)
{
	struct ib_qp *qp = NULL;

	scoped_guard(spinlock_irq, &cm->lock) {
		if (wait_event_lock_irq_timeout(cm->changed, cm->state != IWCM_ACCEPTING, cm->lock,
						iwcm_accept_patience_jiffies))
			return;
		refuse(why_iwcm(cm), -ETIMEDOUT,
		       "%pISpc is reset: it was accepted, but never finished its handshake",
		       &cm->summary.peer);
		qp = cm->qp;
		cm->id.device->ops.iw_add_ref(qp);
	}
	iwcm_qp_move(qp, IB_QPS_ERR);
	iwcm_qp_put(cm, qp);
}

/**
 * iwcm_apply() - Apply a call to an ID's state, once any handshake that it must wait for is over
 * @cm: the ID
 * @input: the call, a disconnect or a destroy
 * @qp: if an effect needs the QP, gets it with a reference for iwcm_qp_put(); otherwise NULL
 *
 * Context: Process. Takes @cm->lock.
 * Return: as iwcm_step().
 */
int iwcm_apply(struct iwcm_id *cm, enum iwcm_input input, struct ib_qp **qp)
{
	int effects;

	*qp = NULL;
	iwcm_outwait_accept(cm);
	spin_lock_irq(&cm->lock);
	wait_event_lock_irq(cm->changed, !(iwcm_rule(cm->state, input)->effects & IWCM_FX_WAIT),
			    cm->lock);
	effects = iwcm_step(cm, input);

	/* The peer may close at any moment, and the ID's own reference goes when it does. */
	if (effects > 0 && (effects & (IWCM_FX_CLOSE_QP | IWCM_FX_ABORT_QP))) {
		*qp = cm->qp;
		cm->id.device->ops.iw_add_ref(*qp);
	}
	spin_unlock_irq(&cm->lock);
	return effects;
}

void iwcm_qp_put(struct iwcm_id *cm, struct ib_qp *qp)
{
	if (qp)
		cm->id.device->ops.iw_rem_ref(qp);
}

/* A driver refuses only if the connection has closed by itself meanwhile, which is as good. */
void iwcm_qp_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	ib_modify_qp(qp, &attr, IB_QP_STATE);
}

/* Carries out %IWCM_FX_RELEASE. The new state queues nothing more. */
void iwcm_release(struct iwcm_id *cm)
{
	struct portmap_mapping *mapping;
	struct iwcm_id *request, *next;
	LIST_HEAD(unseen);
	struct ib_qp *qp;

	scoped_guard(spinlock_irq, &cm->lock) {
		list_splice_init(&cm->requests, &unseen);
		cm->nr_requests = 0;
		cm->outcome.event = 0;
		cm->close.event = 0;
		qp = cm->qp;
		cm->qp = NULL;
		mapping = cm->mapping;
		cm->mapping = NULL;
	}

	list_for_each_entry_safe(request, next, &unseen, request_node) {
		refuse(why_iwcm(cm), 0,
		       "request from %pISpc rejected: the listener on %pISpc closed",
		       &request->outcome.remote_addr, &cm->id.local_addr);
		iw_destroy_cm_id(&request->id);
	}
	iwcm_qp_put(cm, qp);
	portmap_unmap(&cm->id, mapping);
}

/**
 * iw_destroy_cm_id() - Destroy an ID, ending whatever it is doing
 * @cm_id: the ID
 *
 * Waits for the outcome of a connect or accept, and for a callback that another task is running.
 * Requests that a listener has not seen yet are rejected.
 *
 * Context: Process. Once this returns, no callback starts and the driver is not called again.
 */
void iw_destroy_cm_id(struct iw_cm_id *cm_id)
{
	struct iwcm_id *cm __free(iwcm_put) = iwcm_get(to_iwcm(cm_id));
	struct ib_qp *qp;
	int effects = iwcm_apply(cm, IWCM_DESTROY, &qp);

	/* If a callback's result got here first, what is left is to wait for it. */
	if (effects >= 0) {
		if (effects & IWCM_FX_UNLISTEN)
			cm_id->device->ops.iw_destroy_listen(cm_id);
		if (effects & IWCM_FX_REJECT)
			cm_id->device->ops.iw_reject(cm_id, NULL, 0);
		if (effects & IWCM_FX_ABORT_QP)
			iwcm_qp_move(qp, IB_QPS_ERR);
		iwcm_qp_put(cm, qp);
		iwcm_release(cm);
		refcount_dec(&cm->refs);
	}

	scoped_guard(spinlock_irq, &cm->lock)
		wait_event_lock_irq(cm->changed, !cm->deliverer || cm->deliverer == current,
				    cm->lock);
}
EXPORT_SYMBOL(iw_destroy_cm_id);
