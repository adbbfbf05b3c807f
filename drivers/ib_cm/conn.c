// SPDX-License-Identifier: GPL-2.0
/* The life of an ID, from creation through each change of state to destruction. */
#include <linux/completion.h>
#include <linux/sched/task.h>

#include "cm.h"
#include "trace.h"

static void cm_conn_release(struct kref *ref)
{
	struct cm_conn *conn = container_of(ref, struct cm_conn, ref);

	if (conn->process)
		put_task_struct(conn->process);
	cm_device_put(conn->dev);
	kfree_rcu(conn, rcu);
}

/*
 * Ignores NULL and error pointers. The last reference may free the device, so a caller that could
 * hold it must be able to sleep.
 */
void cm_conn_put(struct cm_conn *conn)
{
	if (!IS_ERR_OR_NULL(conn))
		kref_put(&conn->ref, cm_conn_release);
}

static struct task_struct *cm_process_get(const struct cm_conn *listener)
{
	if (listener)
		return listener->process ? get_task_struct(listener->process) : NULL;
	return cm_in_process() ? get_task_struct(current->group_leader) : NULL;
}

/**
 * cm_conn_create() - Make an idle ID
 * @dev: its device
 * @listener: NULL, unless it is for a peer's request. It then starts busy, so that it has no event
 *	of its own until its listener has been offered it and cm_worker_leave() is called.
 *
 * Context: May sleep.
 * Return: the ID with its owner's reference, or an error pointer.
 */
struct cm_conn *cm_conn_create(struct cm_device *dev, const struct cm_conn *listener)
{
	struct cm_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	int err;

	if (!conn)
		return ERR_PTR(-ENOMEM);
	conn->id.device = dev->ibdev;
	conn->id.remote_cm_qpn = 1;
	conn->dev = dev;
	conn->process = cm_process_get(listener);
	conn->busy = listener;
	conn->unowned = listener;
	kref_get(&dev->ref);
	kref_init(&conn->ref);
	spin_lock_init(&conn->lock);
	INIT_LIST_HEAD(&conn->inbox);
	INIT_LIST_HEAD(&conn->held);
	INIT_WORK(&conn->work, cm_worker_run);
	cm_clock_init(conn);

	err = cm_id_add(conn);
	if (err) {
		cm_conn_put(conn);
		return ERR_PTR(err);
	}
	return conn;
}

struct ib_cm_id *ib_create_cm_id(struct ib_device *device, ib_cm_handler handler, void *context)
{
	struct cm_device *dev = cm_device_find(device);
	struct cm_conn *conn;

	if (!dev)
		return refuse_ptr(why_object(device, 0, WHY_IB_CM, 0), -ENODEV,
				  "create ID: the device is not registered for kernel clients");
	conn = cm_conn_create(dev, NULL);
	cm_device_put(dev);
	if (IS_ERR(conn))
		return ERR_CAST(conn);

	/* An idle ID has no events, so nothing reads these yet. */
	conn->id.cm_handler = handler;
	conn->id.context = context;
	return &conn->id;
}
EXPORT_SYMBOL(ib_create_cm_id);

/* What an event would do to an ID, which the caller has locked. */
struct cm_step cm_conn_peek(const struct cm_conn *conn, enum cm_event event)
{
	lockdep_assert_held(&conn->lock);
	/* A handler that is still running must not bring the ID back to life. */
	if (conn->dead)
		return (struct cm_step){ .state = IB_CM_IDLE, .effects = CM_ROUTINE };
	return cm_state_next(conn->id.state, conn->id.lap_state, event);
}

/* Returns 0 if the state of a locked ID allows a call by its owner, and otherwise -EINVAL. */
int cm_conn_check(const struct cm_conn *conn, enum cm_event event)
{
	struct cm_step step = cm_conn_peek(conn, event);
	char needs[128];

	if (step.legal)
		return 0;
	trace_ib_cm_step(conn, event, &step);
	/* Only a handler that is racing with the ID's destruction can still call. */
	if (conn->dead)
		return -EINVAL;
	if (conn->trouble.kind == CM_WITHDRAWN)
		return refuse(why_conn(conn), -EINVAL,
			      "%s is too late: the request for service ID %#llx had been withdrawn",
			      cm_event_name(event), be64_to_cpu(conn->id.service_id));
	cm_state_needs(conn->id.state, event, needs, sizeof(needs));
	return refuse(why_conn(conn), -EINVAL, "%s is not allowed in state %s (%s), only in %s",
		      cm_event_name(event), cm_state_name(conn->id.state),
		      cm_lap_state_name(conn->id.lap_state), needs);
}

/**
 * cm_conn_step() - Apply an event to an ID's state; nothing else writes that
 * @conn: the ID
 * @event: what happened
 *
 * Ends whatever the new state has no use for: resending, names, and a share of the device's
 * half-open quota, which the caller takes before it steps an ID out of IDLE for a request.
 *
 * Context: Any. The caller holds @conn->lock.
 * Return: the step. Sending, counting and notifying are left to the caller.
 */
struct cm_step cm_conn_step(struct cm_conn *conn, enum cm_event event)
{
	struct cm_step step = cm_conn_peek(conn, event);
	enum ib_cm_state from = conn->id.state;

	trace_ib_cm_step(conn, event, &step);
	if (!step.legal)
		return step;
	conn->id.state = step.state;
	conn->id.lap_state = step.lap_state;

	if (step.effects & CM_STOP_RESEND)
		cm_clock_stop(conn);
	if (cm_state_half_open(from) && !cm_state_half_open(step.state))
		cm_quota_return(&conn->dev->half_open);
	if (from == IB_CM_LISTEN)
		cm_listener_end(conn);
	cm_lap_resume(conn);
	if (step.state == IB_CM_IDLE) {
		cm_clock_stop(conn);
		/* A request that was abandoned is meant to come again. */
		if (conn->print && event != CM_ABANDON)
			cm_echo_expect(conn->dev, conn->print);
		conn->print = 0;
		cm_name_drop(&conn->name);
		cm_name_drop(&conn->qp_name);
	} else if (step.state == IB_CM_TIMEWAIT && from != IB_CM_TIMEWAIT) {
		/* The peer may use its QP again now, but a late copy of its REQ is still known. */
		cm_clock_timewait(conn);
		cm_name_drop(&conn->qp_name);
	}
	return step;
}

static bool cm_conn_goes_quietly(const struct cm_conn *conn, int verdict)
{
	if (conn->unowned)
		return true;
	if (conn->id.state == IB_CM_REQ_RCVD && verdict == -ENOMEM) {
		refuse(why_conn(conn), 0,
		       "REQ dropped, to be sent again: the listener on service ID %#llx has no room",
		       be64_to_cpu(conn->id.service_id));
		return true;
	}
	/* An XRC target QP is shared, and outlives the process that accepted for it. */
	return conn->id.state == IB_CM_ESTABLISHED && conn->qp.type == IB_QPT_XRC_TGT;
}

/**
 * cm_conn_close() - Begin to destroy an ID: take leave of the peer, and accept nothing more
 * @conn: the ID, locked and not yet dead
 * @verdict: what its handler returned, or 0 if its owner is destroying it
 */
void cm_conn_close(struct cm_conn *conn, int verdict)
{
	enum cm_event event = cm_conn_goes_quietly(conn, verdict) ? CM_ABANDON : CM_DESTROY;
	enum cm_reply reply = cm_conn_peek(conn, event).reply;
	struct cm_msg farewell;

	if (reply)
		cm_compose(conn, reply, &farewell);
	if (reply == CM_SAY_REJ_CONSUMER || reply == CM_SAY_SIDR_REJECT)
		refuse(why_conn(conn), verdict < 0 ? verdict : 0,
		       "peer rejected for service ID %#llx: the ID was %s in state %s (%s, code %u: %s)",
		       be64_to_cpu(conn->id.service_id),
		       verdict ? "given up by its handler" : "destroyed",
		       cm_state_name(conn->id.state), cm_msg_name(farewell.type),
		       cm_refusal_code(&farewell),
		       cm_refusal_words(farewell.type, cm_refusal_code(&farewell)));
	cm_conn_step(conn, event);
	WRITE_ONCE(conn->dead, true);
	if (reply)
		cm_conn_transmit(conn, &farewell);
}

/**
 * cm_conn_dispose() - Finish destroying an ID
 * @conn: the ID, dead and not busy
 *
 * Being dead, it takes no step, message or worker. So nothing sets its timer again, and nothing
 * else touches its inbox or its routes.
 *
 * Context: May sleep.
 */
void cm_conn_dispose(struct cm_conn *conn)
{
	struct cm_rx *rx, *next;

	timer_shutdown_sync(&conn->clock.timer);
	cm_id_remove(conn);
	list_splice(&conn->held, &conn->inbox);
	list_for_each_entry_safe(rx, next, &conn->inbox, link) {
		list_del(&rx->link);
		cm_receive_unclaimed(rx);
		cond_resched();
	}
	cm_route_release(&conn->route);
	cm_migration_reset(conn);
	kfree(conn->migration);
	kfree(conn->memory);
	cm_conn_put(conn);
}

/* Waits only for the message that the ID's worker has in hand: for no answer, nor the adapter. */
void ib_destroy_cm_id(struct ib_cm_id *id)
{
	struct cm_conn *conn = to_cm_conn(id);
	DECLARE_COMPLETION_ONSTACK(left);
	bool busy = false;

	might_sleep();
	scoped_guard(spinlock_irqsave, &conn->lock) {
		if (conn->sharers) {
			conn->sharers--;
			return;
		}
		cm_conn_close(conn, 0);
		busy = conn->busy;
		if (busy)
			conn->left = &left;
	}
	if (busy)
		wait_for_completion(&left);
	cm_conn_dispose(conn);
}
EXPORT_SYMBOL(ib_destroy_cm_id);
