// SPDX-License-Identifier: GPL-2.0
/*
 * Waits until a ULP has seen the completion of everything that it posted. The QP is moved to the
 * error state, which flushes its queues in order, and a marker is posted behind the rest.
 */
#include "verbs/private.h"
#include "verbs/trace.h"

/* A drain that takes this long is logged, so that a stuck ULP has an explanation. */
#define DRAIN_SLOW_S		30
#define DRAIN_POLL_MS		10
#define LAST_WQE_TIMEOUT_S	60

struct marker {
	struct ib_cqe cqe;
	struct completion seen;
};

static void marker_done(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&container_of(wc->wr_cqe, struct marker, cqe)->seen);
}

/* There is no giving up: the marker is on the stack, and the CQ would still point to it. */
static void marker_wait(struct marker *marker, struct ib_qp *qp, struct ib_cq *cq,
			const char *queue)
{
	unsigned long slow = jiffies + DRAIN_SLOW_S * HZ;
	bool direct = cq->poll_ctx == IB_POLL_DIRECT;
	unsigned long nap = direct ? msecs_to_jiffies(DRAIN_POLL_MS) : DRAIN_SLOW_S * HZ;
	bool logged = false;

	while (direct || !logged) {
		if (direct)
			ib_process_cq_direct(cq, -1);
		if (wait_for_completion_timeout(&marker->seen, nap))
			return;
		if (!logged && time_after_eq(jiffies, slow)) {
			refuse(why_qp(qp), 0,
			       "drain QP: the %s queue is still not flushed after %d s",
			       queue, DRAIN_SLOW_S);
			logged = true;
		}
	}
	wait_for_completion(&marker->seen);
}

static int post_send_marker(struct ib_qp *qp, struct ib_cqe *cqe)
{
	/* An empty write. A UD QP's driver may read it as a datagram before it flushes it. */
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr as_write;
		struct ib_ud_wr as_datagram;
	} request;

	memset(&request, 0, sizeof(request));
	request.wr.opcode = IB_WR_RDMA_WRITE;
	request.wr.wr_cqe = cqe;
	return ib_post_send(qp, &request.wr, NULL);
}

static int post_recv_marker(struct ib_qp *qp, struct ib_cqe *cqe)
{
	return ib_post_recv(qp, &(struct ib_recv_wr){ .wr_cqe = cqe }, NULL);
}

static bool qp_start_flush(struct ib_qp *qp, const char *queue)
{
	int err = ib_modify_qp(qp, &(struct ib_qp_attr){ .qp_state = IB_QPS_ERR }, IB_QP_STATE);

	if (err)
		refuse(why_qp(qp), err,
		       "drain QP: it cannot enter ERR, so the %s queue is left as it is", queue);
	return !err;
}

static void drain_queue(struct ib_qp *qp, struct ib_cq *cq, const char *queue,
			int (*post)(struct ib_qp *qp, struct ib_cqe *cqe))
{
	struct marker marker = { .cqe.done = marker_done };
	int err;

	if (!qp_start_flush(qp, queue))
		return;
	init_completion(&marker.seen);
	err = post(qp, &marker.cqe);
	if (err)
		refuse(why_qp(qp), err,
		       "drain QP: the %s queue took no marker; it needs room for one more WR",
		       queue);
	else
		marker_wait(&marker, qp, cq, queue);
}

/**
 * ib_drain_sq() - Flush the send queue, and wait until all its completions have been handled
 * @qp: the QP, which is left in the error state
 *
 * The CQ must come from ib_alloc_cq(). It and the queue need room for one more entry, and nobody
 * may post meanwhile.
 *
 * Context: Sleeps.
 */
void ib_drain_sq(struct ib_qp *qp)
{
	void (*own_way)(struct ib_qp *qp) = qp->device->ops.drain_sq;

	if (own_way)
		own_way(qp);
	else
		drain_queue(qp, qp->send_cq, "send", post_send_marker);
	trace_verbena_sq_drained(qp);
}
EXPORT_SYMBOL(ib_drain_sq);

/**
 * ib_drain_rq() - As ib_drain_sq(), for the receive queue
 * @qp: the QP, which has no SRQ
 */
void ib_drain_rq(struct ib_qp *qp)
{
	void (*own_way)(struct ib_qp *qp) = qp->device->ops.drain_rq;

	if (own_way)
		own_way(qp);
	else
		drain_queue(qp, qp->recv_cq, "receive", post_recv_marker);
	trace_verbena_rq_drained(qp);
}
EXPORT_SYMBOL(ib_drain_rq);

#ifdef HAVE_QP_SRQ_COMPLETION
/*
 * No marker can be posted for one QP of an SRQ. Instead the adapter raises an event once the QP
 * will take no more from it, so the core listens in on the QP's events.
 */
static void watch_for_last_wqe(struct ib_event *event, void *context)
{
	struct ib_qp *qp = event->element.qp;

	/* It comes once, and holds until the QP is reset: a second drain must not wait for it. */
	if (event->event == IB_EVENT_QP_LAST_WQE_REACHED)
		complete_all(&qp->srq_completion);
	if (qp->registered_event_handler)
		qp->registered_event_handler(event, qp->qp_context);
}

void verbs_qp_set_handler(struct ib_qp *qp, void (*handler)(struct ib_event *event, void *context))
{
	init_completion(&qp->srq_completion);
	qp->registered_event_handler = handler;
	qp->event_handler = watch_for_last_wqe;
}

void verbs_qp_was_reset(struct ib_qp *qp)
{
	reinit_completion(&qp->srq_completion);
}

static void drain_srq(struct ib_qp *qp)
{
	struct ib_cq *cq = ib_srq_has_cq(qp->srq->srq_type) ? qp->srq->ext.cq : qp->recv_cq;
	int budget, handled;

	if (!cq || !qp_start_flush(qp, "shared receive"))
		return;
	if (!wait_for_completion_timeout(&qp->srq_completion, LAST_WQE_TIMEOUT_S * HZ)) {
		refuse(why_qp(qp), 0, "drain QP: no \"last WQE reached\" event came in %d s",
		       LAST_WQE_TIMEOUT_S);
		return;
	}
	/* Other QPs may keep the CQ busy, but all of ours are within one CQ's length. */
	for (budget = cq->cqe; budget > 0; budget -= handled) {
		handled = ib_process_cq_direct(cq, budget);
		if (handled <= 0)
			break;
	}
	trace_verbena_rq_drained(qp);
}
#else
/* On this kernel a ULP with an SRQ waits for the last WQE itself. */
void verbs_qp_set_handler(struct ib_qp *qp, void (*handler)(struct ib_event *event, void *context))
{
	qp->event_handler = handler;
}

void verbs_qp_was_reset(struct ib_qp *qp)
{
}

static void drain_srq(struct ib_qp *qp)
{
}
#endif

/**
 * ib_drain_qp() - As ib_drain_sq(), for both of a QP's queues
 * @qp: the QP
 */
void ib_drain_qp(struct ib_qp *qp)
{
	ib_drain_sq(qp);
	if (qp->srq)
		drain_srq(qp);
	else
		ib_drain_rq(qp);
}
EXPORT_SYMBOL(ib_drain_qp);
