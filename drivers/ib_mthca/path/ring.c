// SPDX-License-Identifier: GPL-2.0
/* Work on a CQ's ring as a whole: handing over to a new one, and taking a QP's entries out. */
#include "family.h"
#include "path/poll.h"

static const struct mthca_path *cq_path(const struct mthca_cq *cq)
{
	return to_mthca_dev(cq->ib.device)->family->path;
}

void mthca_cq_ring_clear(struct mthca_cq_ring *ring)
{
	for (u32 i = 0; i < ring->entries; i++)
		mthca_ring_cqe(ring, i)->owner = MTHCA_CQE_ADAPTER_OWNS;
}

/* How many entries wait in the current ring. */
u32 mthca_cq_pending(const struct mthca_cq *cq)
{
	u32 count = 0;

	lockdep_assert_held(&cq->lock);
	while (count < cq->ring.entries - 1 && mthca_ring_peek(&cq->ring, cq->consumed + count))
		count++;
	return count;
}

/* Where the adapter goes on in the new ring, if it left @pending entries in the old one. */
static u32 cq_resume_point(const struct mthca_cq *cq, u32 pending)
{
	u32 producer = cq->consumed + pending;

	return cq_path(cq)->forgets_cq_laps ? producer & (cq->ring.entries - 1) : producer;
}

/* The adapter has left the old ring for good. What is unread goes just before its new entries. */
static void cq_move_over(struct mthca_cq *cq)
{
	u32 pending = min(mthca_cq_pending(cq), cq->next_ring->entries - 1);
	u32 start = cq_resume_point(cq, pending) - pending;

	for (u32 i = 0; i < pending; i++)
		*mthca_ring_cqe(cq->next_ring, start + i) =
			*mthca_ring_cqe(&cq->ring, cq->consumed + i);
	cq->consumed = start;
	swap(cq->ring, *cq->next_ring);
	cq->next_ring = NULL;
}

static bool cq_new_ring_started(const struct mthca_cq *cq)
{
	return cq->next_ring && mthca_ring_peek(cq->next_ring, cq_resume_point(cq, 0));
}

/* For a poll that finds the old ring empty during a resize. True if it should look again. */
bool mthca_cq_follow_resize(struct mthca_cq *cq)
{
	if (!cq_new_ring_started(cq))
		return false;
	cq_move_over(cq);
	return true;
}

void mthca_cq_switch_ring(struct mthca_cq *cq)
{
	guard(spinlock_irqsave)(&cq->lock);
	if (cq->next_ring)
		cq_move_over(cq);
}

/* In the new ring of a resize, or to be flushed by software. */
bool mthca_cq_has_other_entries(struct mthca_cq *cq)
{
	return cq_new_ring_started(cq) ||
	       (!hlist_empty(&cq->abandoned) && mthca_flush_pending(cq));
}

/*
 * Drops the entries of a QP that the adapter has reset, and so will write no more for. The others
 * close up towards the newest, because the adapter may be adding entries after that one.
 */
void mthca_cq_sweep(struct mthca_cq *cq, struct mthca_qp *qp)
{
	u32 dropped = 0;

	lockdep_assert_held(&cq->lock);
	for (u32 i = mthca_cq_pending(cq); i--;) {
		struct mthca_cqe *cqe = mthca_ring_cqe(&cq->ring, cq->consumed + i);
		struct mthca_slot slot;

		if (be32_to_cpu(cqe->qpn) != qp->qpn) {
			if (dropped)
				*mthca_ring_cqe(&cq->ring, cq->consumed + i + dropped) = *cqe;
			continue;
		}
		if (qp->ib.srq && !mthca_cqe_is_send(cqe))
			mthca_srq_reclaim(to_mthca_srq(qp->ib.srq), be32_to_cpu(cqe->wqe), &slot);
		dropped++;
	}
	if (!dropped)
		return;
	for (u32 i = 0; i < dropped; i++)
		mthca_ring_cqe(&cq->ring, cq->consumed++)->owner = MTHCA_CQE_ADAPTER_OWNS;
	cq_path(cq)->release_cqes(cq, dropped);
}

static int wq_compare(const void *qpn, const struct rb_node *node)
{
	u32 wanted = *(const u32 *)qpn, own = rb_entry(node, struct mthca_wq, branch)->qp->qpn;

	return wanted < own ? -1 : wanted > own;
}

/* Only the CQ's own QPs are searched, as its lock does not keep any other from being freed. */
struct mthca_qp *mthca_cq_find_qp(struct mthca_cq *cq, u32 qpn)
{
	struct rb_node *node = rb_find(&qpn, &cq->queues, wq_compare);

	lockdep_assert_held(&cq->lock);
	cq->recent = node ? rb_entry(node, struct mthca_wq, branch)->qp : NULL;
	return cq->recent;
}
