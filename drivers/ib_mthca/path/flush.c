// SPDX-License-Identifier: GPL-2.0
/*
 * Flushes the kernel's work in software once an adapter is dead. Its users wait for completions
 * before they let go of a device, so without this it could never be removed or reset.
 *
 * Nothing is written to a CQ's ring. A poll that finds the ring empty takes flushes straight from
 * the work queues, and an irq_work calls the handlers in the context that they expect.
 */
#include "path/poll.h"

/* Every QP of the kernel's, on any adapter. The mutex comes before the CQs' locks. */
static LIST_HEAD(kernel_qps);
static DEFINE_MUTEX(kernel_qps_mutex);

/* The core promises that a CQ's handler does not run twice at once. */
static DEFINE_SPINLOCK(handler_lock);

int mthca_flush_take(struct mthca_cq *cq, int budget, struct ib_wc *wc)
{
	struct mthca_wq *wq;
	int taken = 0;

	lockdep_assert_held(&cq->lock);
	hlist_for_each_entry(wq, &cq->abandoned, node)
		while (taken < budget && mthca_wq_outstanding(wq))
			mthca_complete_flushed(wq, &wc[taken++]);
	return taken;
}

bool mthca_flush_pending(const struct mthca_cq *cq)
{
	const struct mthca_wq *wq;

	lockdep_assert_held(&cq->lock);
	hlist_for_each_entry(wq, &cq->abandoned, node)
		if (mthca_wq_outstanding(wq))
			return true;
	return false;
}

void mthca_flush_kick(struct mthca_qp *qp)
{
	irq_work_queue(&qp->path.notifier);
}

/* Any of the CQ's QPs will do, as each looks at the whole CQ. */
void mthca_flush_armed(struct mthca_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	if (mthca_cq_has_entries(cq))
		mthca_flush_kick(hlist_entry(cq->abandoned.first, struct mthca_wq, node)->qp);
}

/* An error completion is a solicited one, so either kind of arming counts. */
static bool cq_claim_event(struct mthca_cq *cq)
{
	guard(spinlock)(&cq->lock);
	if (!mthca_cq_is_armed(cq) || !mthca_cq_has_entries(cq))
		return false;
	cq->armed = 0;
	return true;
}

static void cq_notify(struct mthca_cq *cq)
{
	if (cq_claim_event(cq) && cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

/* An SRQ's WQEs are not flushed. Its users wait for this event instead, and expect it once. */
static void qp_tell_last_wqe(struct mthca_qp *qp)
{
	struct ib_event event = {
		.device = qp->ib.device,
		.element.qp = &qp->ib,
		.event = IB_EVENT_QP_LAST_WQE_REACHED,
	};

	if (qp->ib.srq && READ_ONCE(qp->state) == IB_QPS_ERR && qp->ib.event_handler &&
	    !atomic_xchg(&qp->path.last_wqe_told, true))
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static void qp_notify(struct irq_work *work)
{
	struct mthca_qp *qp = container_of(work, struct mthca_qp, path.notifier);

	guard(spinlock_irqsave)(&handler_lock);
	cq_notify(qp->sq.cq);
	cq_notify(qp->rq.cq);
	qp_tell_last_wqe(qp);
}

static void wq_abandon(struct mthca_wq *wq)
{
	guard(spinlock_irqsave)(&wq->cq->lock);
	guard(spinlock)(&wq->lock);
	if (!wq->abandoned)
		hlist_add_head(&wq->node, &wq->cq->abandoned);
	WRITE_ONCE(wq->abandoned, true);
}

static void qp_abandon(struct mthca_qp *qp)
{
	wq_abandon(&qp->sq);
	wq_abandon(&qp->rq);
	mthca_qp_path_state_changed(qp);
}

void mthca_path_device_died(struct mthca_dev *dev)
{
	struct mthca_qp *qp;

	guard(mutex)(&kernel_qps_mutex);
	list_for_each_entry(qp, &kernel_qps, path.node)
		if (qp->ib.device == &dev->ib)
			qp_abandon(qp);
}

void mthca_flush_enlist(struct mthca_qp *qp)
{
	init_irq_work(&qp->path.notifier, qp_notify);
	guard(mutex)(&kernel_qps_mutex);
	list_add_tail(&qp->path.node, &kernel_qps);
	if (READ_ONCE(to_mthca_dev(qp->ib.device)->dead))
		qp_abandon(qp);
}

static void wq_delist(struct mthca_wq *wq)
{
	guard(spinlock_irqsave)(&wq->cq->lock);
	hlist_del_init(&wq->node);
}

void mthca_flush_delist(struct mthca_qp *qp)
{
	scoped_guard(mutex, &kernel_qps_mutex)
		list_del(&qp->path.node);
	wq_delist(&qp->sq);
	wq_delist(&qp->rq);
	/* Nothing can kick it now. It is not cancelled, as it may be due for another QP. */
	irq_work_sync(&qp->path.notifier);
}
