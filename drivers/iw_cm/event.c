// SPDX-License-Identifier: GPL-2.0
/*
 * Carries events from the driver, in any context, to the owner, in a worker.
 *
 * Every ID has a work item of its own, which keeps its events in order while other IDs' run. A
 * connection's events have their place in the ID, so reporting one never fails for lack of memory.
 */
#include "id.h"
#include "portmap/portmap.h"

struct workqueue_struct *iwcm_wq;
atomic_long_t iwcm_backlog_overflows;

static void iwcm_kick(struct iwcm_id *cm)
{
	lockdep_assert_held(&cm->lock);
	/* The worker takes the lock before it lets go, so the reference is never too late. */
	if (queue_work(iwcm_wq, &cm->work))
		iwcm_get(cm);
}

/* The driver's private data lasts only as long as its call. Just two types of event have any. */
static void iwcm_keep(struct iwcm_id *cm, struct iw_cm_event *slot, const struct iw_cm_event *event)
{
	bool has_data = event->event == IW_CM_EVENT_CONNECT_REQUEST ||
			event->event == IW_CM_EVENT_CONNECT_REPLY;

	*slot = *event;
	if (has_data && event->private_data && event->private_data_len) {
		slot->private_data = memcpy(cm->private_data, event->private_data,
					    event->private_data_len);
	} else {
		slot->private_data = NULL;
		slot->private_data_len = 0;
	}
}

static void iwcm_count_overflow(struct iwcm_id *listener)
{
	atomic_long_inc(&iwcm_backlog_overflows);
	iwcm_note_error(listener, "the backlog overflowed", 0);
}

/* On an error the request stays the driver's, which turns the peer away. */
static int iwcm_queue_request(struct iwcm_id *listener, const struct iw_cm_event *event)
{
	struct iwcm_id *cm;

	lockdep_assert_held(&listener->lock);
	if (event->status)
		return refuse(why_iwcm(listener), -EINVAL,
			      "request from %pISpc dropped: the driver gave it status %d, not 0",
			      &event->remote_addr, event->status);
	if (listener->nr_requests >= listener->backlog) {
		iwcm_count_overflow(listener);
		return refuse(why_iwcm(listener), -ENOMEM,
			      "request from %pISc refused: the backlog of %u on %pISpc is full",
			      &event->remote_addr, listener->backlog, &listener->id.local_addr);
	}

	cm = iwcm_alloc(listener->id.device, GFP_ATOMIC | __GFP_NOWARN);
	if (!cm)
		return refuse(why_iwcm(listener), -ENOMEM,
			      "request from %pISc refused: no memory for its ID",
			      &event->remote_addr);

	cm->id.provider_data = event->provider_data;
	cm->id.m_remote_addr = event->remote_addr;
	cm->id.m_local_addr = event->local_addr;
	iwcm_keep(cm, &cm->outcome, event);
	spin_lock_nested(&cm->lock, SINGLE_DEPTH_NESTING);
	iwcm_set_owner(cm, listener->owner);
	iwcm_note_ends(cm, &event->local_addr, &event->remote_addr);
	iwcm_step(cm, IWCM_OFFER);
	spin_unlock(&cm->lock);

	list_add_tail(&cm->request_node, &listener->requests);
	listener->nr_requests++;
	iwcm_kick(listener);
	return 0;
}

static int iwcm_input_of(const struct iwcm_id *cm, const struct iw_cm_event *event)
{
	switch (event->event) {
	case IW_CM_EVENT_CONNECT_REQUEST:
		return IWCM_RX_REQUEST;
	case IW_CM_EVENT_CONNECT_REPLY:
		return event->status ? IWCM_RX_REFUSED : IWCM_RX_ACCEPTED;
	case IW_CM_EVENT_ESTABLISHED:
		return IWCM_RX_ESTABLISHED;
	case IW_CM_EVENT_DISCONNECT:
		return IWCM_RX_DISCONNECT;
	case IW_CM_EVENT_CLOSE:
		return IWCM_RX_CLOSE;
	}
	return refuse(why_iwcm(cm), -EINVAL, "the driver reported event %d, which does not exist",
		      event->event);
}

static void iwcm_note_failed_connect(struct iwcm_id *cm, int status)
{
	if (status == -ECONNREFUSED)
		iwcm_note_error(cm, "rejected, or nothing listens on that port", 0);
	else if (status == -ECONNRESET)
		iwcm_note_error(cm, "rejected or reset by the peer", 0);
	else if (status == -ETIMEDOUT)
		iwcm_note_error(cm, "the request got no answer", 0);
	else
		iwcm_note_error(cm, "connect failed", status);
}

/* A close is an error if the driver says so, or if the connection never came about. */
static void iwcm_note_close(struct iwcm_id *cm, enum iwcm_state from, int status)
{
	const char *what = from == IWCM_ACCEPTING ? "closed before its handshake was complete" :
						    "closed abruptly";

	if (!status && from != IWCM_ACCEPTING)
		return;
	iwcm_note_error(cm, what, status);
	refuse(why_iwcm(cm), status, "the connection of QP %u with %pISpc was %s", cm->summary.qpn,
	       &cm->summary.peer, what);
}

static int iwcm_take_event(struct iwcm_id *cm, enum iwcm_input input,
			   const struct iw_cm_event *event)
{
	enum iwcm_state from = cm->state;
	int effects = iwcm_step(cm, input);

	if (effects <= 0)
		return effects;
	if (effects & IWCM_FX_QUEUE_REQUEST)
		return iwcm_queue_request(cm, event);

	iwcm_keep(cm, effects & IWCM_FX_TELL_CLOSE ? &cm->close : &cm->outcome, event);
	if (effects & IWCM_FX_TELL_RESET) {
		cm->outcome.event = IW_CM_EVENT_CONNECT_REPLY;
		cm->outcome.status = -ECONNRESET;
		cm->outcome.local_addr = cm->id.local_addr;
		cm->outcome.remote_addr = cm->id.remote_addr;
	}
	if (effects & IWCM_FX_TELL_CLOSE)
		iwcm_note_close(cm, from, event->status);
	else if (cm->state == IWCM_CLOSED)
		iwcm_note_failed_connect(cm, cm->outcome.status);
	iwcm_kick(cm);
	return 0;
}

/**
 * iwcm_report() - Take an event from the driver; this is every ID's event_handler
 * @id: the ID, on which the driver holds a reference
 * @event: the event, which is copied
 *
 * Context: Any.
 * Return: 0; -ENOMEM for a request that there is no room for; or -EINVAL for an event that makes
 * no sense in the ID's state.
 */
int iwcm_report(struct iw_cm_id *id, struct iw_cm_event *event)
{
	struct iwcm_id *cm = to_iwcm(id);
	int input = iwcm_input_of(cm, event);
	int err = 0;

	if (input < 0)
		return input;

	scoped_guard(spinlock_irqsave, &cm->lock)
		err = iwcm_take_event(cm, input, event);
	return err;
}

/* Moves the ID's oldest event to @event, and makes the caller its deliverer. */
static bool iwcm_claim_event(struct iwcm_id *cm, struct iw_cm_event *event)
{
	struct iw_cm_event *slot = cm->outcome.event ? &cm->outcome : &cm->close;

	lockdep_assert_held(&cm->lock);
	if (!slot->event)
		return false;

	*event = *slot;
	slot->event = 0;
	cm->deliverer = current;
	return true;
}

/* The caller stops being the deliverer, and the worker takes up whatever waits. */
void iwcm_delivery_end(struct iwcm_id *cm)
{
	spin_lock_irq(&cm->lock);
	cm->deliverer = NULL;
	wake_up_all(&cm->changed);
	if (cm->outcome.event || cm->close.event || cm->nr_requests)
		iwcm_kick(cm);
	spin_unlock_irq(&cm->lock);
}

static void iwcm_note_declined(struct iwcm_id *listener, const struct iwcm_id *cm, int err)
{
	/* That is how rdma_ucm says that its own backlog, of requests not yet read, is full. */
	if (err == -ENOMEM) {
		guard(spinlock_irq)(&listener->lock);
		iwcm_count_overflow(listener);
	}
	refuse(why_iwcm(listener), err, "request from %pISc rejected: the listener on %pISpc %s",
	       &cm->id.remote_addr, &listener->id.local_addr,
	       err == -ENOMEM ? "has no room in its backlog" : "declined it");
}

/* Gives the listener's callback a request's ID. It starts with the listener's present callback. */
static void iwcm_deliver_request(struct iwcm_id *listener, struct iwcm_id *request)
{
	struct iwcm_id *cm __free(iwcm_put) = iwcm_get(request);
	struct iw_cm_event event;
	int err;

	scoped_guard(spinlock_irq, &cm->lock)
		iwcm_claim_event(cm, &event);

	cm->id.context = listener->id.context;
	cm->id.cm_handler = listener->id.cm_handler;
	portmap_translate_request(&listener->id, &cm->id, &event);
	scoped_guard(spinlock_irq, &cm->lock)
		iwcm_note_ends(cm, &event.local_addr, &event.remote_addr);

	err = cm->id.cm_handler(&cm->id, &event);
	if (err) {
		iwcm_note_declined(listener, cm, err);
		iw_destroy_cm_id(&cm->id);
	}
	iwcm_delivery_end(cm);
}

/* The driver knows the addresses on the wire; the owner is shown the ones that it asked for. */
static void iwcm_finish_connect(struct iwcm_id *cm, struct iw_cm_event *reply)
{
	struct iw_cm_id *id = &cm->id;

	if (reply->status) {
		refuse(why_iwcm(cm), reply->status, "connect to %pISpc ended with status %d: %s",
		       &id->remote_addr, reply->status, iwcm_reject_msg(reply->status));
		return;
	}
	id->m_remote_addr = reply->remote_addr;
	reply->remote_addr = id->remote_addr;
	id->m_local_addr = reply->local_addr;
	reply->local_addr = id->local_addr;
}

static void iwcm_deliver_next(struct iwcm_id *cm)
{
	struct iwcm_id *request = NULL;
	struct iw_cm_event event;
	struct ib_qp *qp = NULL;

	scoped_guard(spinlock_irq, &cm->lock) {
		if (cm->deliverer || cm->state == IWCM_DESTROYED)
			return;

		if (cm->nr_requests) {
			request = list_first_entry(&cm->requests, struct iwcm_id, request_node);
			list_del(&request->request_node);
			cm->nr_requests--;
			cm->deliverer = current;
		} else if (!iwcm_claim_event(cm, &event)) {
			return;
		}
		if (cm->state == IWCM_CLOSED)
			swap(qp, cm->qp);
	}

	/* First, since the callback may destroy the QP, and drivers wait there for references. */
	iwcm_qp_put(cm, qp);

	if (request) {
		iwcm_deliver_request(cm, request);
	} else {
		if (event.event == IW_CM_EVENT_CONNECT_REPLY)
			iwcm_finish_connect(cm, &event);
		if (cm->id.cm_handler(&cm->id, &event))
			iw_destroy_cm_id(&cm->id);
	}
	iwcm_delivery_end(cm);
}

/* Delivers one event and queues itself for the next, so a busy listener cannot hog a rescuer. */
void iwcm_deliver(struct work_struct *work)
{
	struct iwcm_id *cm = container_of(work, struct iwcm_id, work);

	iwcm_deliver_next(cm);
	iwcm_put(cm);
}
