// SPDX-License-Identifier: GPL-2.0
/*
 * A send queue that takes registrations and invalidations. Each has a NOP for its WQE, so the
 * adapter completes or flushes it in its turn. Software does the work, in the queue's order, and
 * keeps the NOP and all that follows from the adapter until the work has taken effect.
 */
#include "family.h"
#include "fastreg/private.h"
#include "path/poll.h"
#include "path/send.h"

/* A CQE raises no event unless its user asked for one, so a wait for it also looks this often. */
#define LOOK_JIFFIES 1

static struct mthca_fastreg *qp_fastreg(const struct mthca_qp *qp)
{
	return to_mthca_dev(qp->ib.device)->fastreg;
}

static const struct mthca_path *qp_path(const struct mthca_qp *qp)
{
	return to_mthca_dev(qp->ib.device)->family->path;
}

/* Whether a poll has yet to pass the send that brought &mthca_wq.posted to @mark. */
static bool sq_owes(const struct mthca_wq *sq, u32 mark)
{
	return sq->posted - mark < mthca_wq_in_use(sq, sq->posted);
}

static bool request_must_wait(struct mthca_qp *qp, struct mthca_fast_request *request)
{
	if (request->waits && !sq_owes(&qp->sq, request->after))
		request->waits = false;
	return request->waits;
}

/* Carries out requests in order, or skips them if they are to be flushed. */
static void queue_carry_out(struct mthca_qp *qp)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;
	struct mthca_wq *sq = &qp->sq;
	bool flushing = sq->flushing || sq->abandoned || READ_ONCE(qp->path.failed);

	WRITE_ONCE(fast->waiting, false);
	for (; fast->passed != sq->posted; fast->passed++) {
		struct mthca_fast_request *request = &fast->requests[fast->cursor];
		bool registers = sq->slots[fast->cursor].verb == IB_WR_REG_MR;

		if (request->mr && !flushing) {
			/* The change of state that ends this also resumes the queue. */
			if (READ_ONCE(qp->state) == IB_QPS_SQD)
				return;
			if (request_must_wait(qp, request)) {
				WRITE_ONCE(fast->waiting, true);
				mthca_fastreg_stall(qp_fastreg(qp), fast, LOOK_JIFFIES);
				return;
			}
			if (!mthca_request_carry_out(request, registers)) {
				mthca_fastreg_stall(qp_fastreg(qp), fast, 0);
				return;
			}
		}
		mthca_request_finish(request);
		fast->cursor = mthca_wq_after(sq, fast->cursor);
	}
}

/* Gives the adapter the WQEs up to the first whose request has not taken effect. */
static void queue_release(struct mthca_qp *qp)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;
	const struct mthca_path *path = qp_path(qp);
	struct mthca_batch batch = {};
	struct mthca_wq *sq = &qp->sq;

	for (u32 ready = fast->passed - sq->given; ready; ready--) {
		u64 ticket = fast->requests[fast->held].ticket;
		u32 index = fast->held;

		if (ticket && !sq->abandoned && !mthca_ticket_served(qp_fastreg(qp), ticket)) {
			mthca_fastreg_stall(qp_fastreg(qp), fast, 0);
			break;
		}
		fast->requests[index].ticket = 0;
		mthca_batch_add(path, qp, &batch, index, mthca_wq_wqe(qp, sq, index),
				&sq->slots[index]);
		fast->held = mthca_wq_after(sq, index);
	}
	mthca_batch_announce(path, qp, &batch);
}

static void queue_advance(struct mthca_qp *qp)
{
	lockdep_assert_held(&qp->sq.lock);
	queue_carry_out(qp);
	queue_release(qp);
}

/* Makes sure of a CQE for the last WQE that was built, which the adapter must not have yet. */
static void queue_watch_last(struct mthca_qp *qp)
{
	struct mthca_wq *sq = &qp->sq;
	u32 index = (sq->next ?: sq->entries) - 1;
	struct mthca_wqe *wqe = mthca_wq_wqe(qp, sq, index);

	sq->slots[index].flags |= MTHCA_SLOT_WATCHED;
	if (!qp->signal_all && !(wqe->flags & cpu_to_be32(MTHCA_WQE_SIGNAL))) {
		sq->slots[index].flags |= MTHCA_SLOT_HIDDEN;
		wqe->flags |= cpu_to_be32(MTHCA_WQE_SIGNAL);
	}
	qp->path.fastreg->last_signalled = sq->posted;
}

static bool send_uses_region(const struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	if (wr->send_flags & IB_SEND_INLINE)
		return false;
	for (int i = 0; i < wr->num_sge; i++)
		if (wr->sg_list[i].lkey != qp->ib.pd->local_dma_lkey)
			return true;
	return false;
}

static int queue_add_send(struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	struct mthca_wq *sq = &qp->sq;
	struct ib_send_wr plain;
	bool uses_region;
	int err;

	/* The adapter has no such packet. The peer sees no invalidation, and so does its own. */
	if (wr->opcode == IB_WR_SEND_WITH_INV) {
		plain = *wr;
		plain.opcode = IB_WR_SEND;
		wr = &plain;
	}
	err = mthca_send_build(qp_path(qp), qp, wr, mthca_wq_wqe(qp, sq, sq->next),
			       &sq->slots[sq->next]);
	if (err)
		return err;
	mthca_send_accept(sq, sq->next);
	if (sq->flushing)
		return 0;

	/* Once the adapter has it, it is too late to ask for the CQE that a request may need. */
	uses_region = send_uses_region(qp, wr);
	if (uses_region || (BIT(wr->opcode) & MTHCA_FETCHING_VERBS))
		queue_watch_last(qp);
	if (uses_region)
		qp->path.fastreg->last_user = sq->posted;
	return 0;
}

static int queue_add_request(struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;
	bool fence = wr->send_flags & IB_SEND_FENCE;
	struct mthca_wq *sq = &qp->sq;
	struct mthca_fast_request *request = &fast->requests[sq->next];
	struct mthca_wqe *wqe = mthca_wq_wqe(qp, sq, sq->next);
	int err;

	if (!sq->accepts && !sq->flushing)
		return qp_refuse(qp, -EINVAL, "it cannot send before it reaches RTS");
	if (wr->opcode == IB_WR_REG_MR)
		err = mthca_request_register(qp, reg_wr(wr), request);
	else
		err = mthca_request_invalidate(qp, wr->ex.invalidate_rkey, request);
	if (err)
		return err;

	if (fence && sq->given != sq->posted)
		queue_watch_last(qp);
	request->waits = fence || request->revokes;
	request->after = fence ? fast->last_signalled : fast->last_user;

	wqe->flags = cpu_to_be32(mthca_send_flags(qp_path(qp), wr->send_flags & IB_SEND_SIGNALED));
	wqe->immediate = 0;
	sq->slots[sq->next] = (struct mthca_slot){
		.wqe = wqe,
		.wr_id = wr->wr_id,
		.verb = wr->opcode,
		.order = MTHCA_WQE_NOP | (fence ? MTHCA_BELL_FENCE : 0),
		.units = sizeof(*wqe) / MTHCA_WQE_UNIT,
	};
	mthca_send_accept(sq, sq->next);
	return 0;
}

/* A mark that was left behind would come round again with the counter. */
static void mark_refresh(const struct mthca_wq *sq, u32 *mark)
{
	if (!sq_owes(sq, *mark))
		*mark = READ_ONCE(sq->retired);
}

static int queue_add(struct mthca_qp *qp, const struct ib_send_wr *wr)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;
	struct mthca_wq *sq = &qp->sq;
	int err;

	if (mthca_wq_in_use(sq, sq->posted) >= sq->entries)
		return mthca_refuse_full(qp, sq);
	mark_refresh(sq, &fast->last_signalled);
	mark_refresh(sq, &fast->last_user);
	if (wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV)
		err = queue_add_request(qp, wr);
	else
		err = queue_add_send(qp, wr);
	if (!err && (qp->signal_all || (wr->send_flags & IB_SEND_SIGNALED)))
		fast->last_signalled = sq->posted;
	return err;
}

int mthca_fastreg_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr)
{
	struct mthca_qp *qp = to_mthca_qp(ib);
	int err = 0;

	if (!qp->path.fastreg)
		return to_mthca_dev(ib->device)->family->path_ops->post_send(ib, wr, bad_wr);

	guard(spinlock_irqsave)(&qp->sq.lock);
	for (; wr && !err; wr = wr->next) {
		err = queue_add(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	queue_advance(qp);
	return err;
}

void mthca_fastreg_resume(struct mthca_qp *qp)
{
	guard(spinlock_irqsave)(&qp->sq.lock);
	queue_advance(qp);
}

void mthca_fastreg_completed(struct mthca_qp *qp)
{
	if (READ_ONCE(qp->path.fastreg->waiting))
		mthca_fastreg_stall(qp_fastreg(qp), qp->path.fastreg, 0);
}

/* Ends a wait by what is in the CQ, as its user may not poll until the held sends have gone. */
static void queue_look_in_cq(struct mthca_qp *qp)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;
	struct mthca_fast_request *request;
	struct mthca_wq *sq = &qp->sq;
	struct mthca_cq *cq = sq->cq;

	guard(spinlock_irqsave)(&cq->lock);
	guard(spinlock)(&sq->lock);
	request = &fast->requests[fast->cursor];
	if (!fast->waiting || !request_must_wait(qp, request))
		return;
	for (u32 i = mthca_cq_pending(cq); i--;) {
		const struct mthca_cqe *cqe = mthca_ring_cqe(&cq->ring, cq->consumed + i);
		u32 index = (be32_to_cpu(cqe->wqe) - sq->offset) >> sq->shift;

		if (be32_to_cpu(cqe->qpn) != qp->qpn || !mthca_cqe_is_send(cqe) ||
		    !mthca_wq_is_outstanding(sq, index))
			continue;
		/* This is the queue's newest CQE, and speaks for the others. */
		if (mthca_cqe_failed(cqe))
			WRITE_ONCE(qp->path.failed, true);
		else if (mthca_wq_distance(sq, index) + 1 >= request->after - sq->retired)
			request->waits = false;
		return;
	}
}

void mthca_fastreg_visit(struct mthca_qp *qp)
{
	if (READ_ONCE(qp->path.fastreg->waiting))
		queue_look_in_cq(qp);
	mthca_fastreg_resume(qp);
}

/* An entry that is already revoked keeps its ticket, and the round for that still runs. */
void mthca_fastreg_discard(struct mthca_qp *qp)
{
	struct mthca_fast_qp *fast = qp->path.fastreg;

	lockdep_assert_held(&qp->sq.lock);
	for (u32 count = qp->sq.posted - qp->sq.given; count; count--) {
		mthca_request_finish(&fast->requests[fast->held]);
		fast->requests[fast->held].ticket = 0;
		fast->held = mthca_wq_after(&qp->sq, fast->held);
	}
	fast->held = 0;
	fast->cursor = 0;
	fast->passed = 0;
	fast->last_signalled = 0;
	fast->last_user = 0;
	WRITE_ONCE(fast->waiting, false);
}

int mthca_fastreg_qp_open(struct mthca_qp *qp)
{
	struct mthca_fast_qp *fast;

	if (!qp_fastreg(qp) || qp->service != MTHCA_SERVICE_RC)
		return 0;
	fast = kvzalloc(struct_size(fast, requests, qp->sq.entries), GFP_KERNEL);
	if (!fast)
		return -ENOMEM;
	fast->qp = qp;
	INIT_LIST_HEAD(&fast->node);
	qp->path.fastreg = fast;
	return 0;
}

/* The QP is in reset and out of its CQs, so nothing is held and nothing can stall it again. */
void mthca_fastreg_qp_close(struct mthca_qp *qp)
{
	struct mthca_fastreg *fastreg = qp_fastreg(qp);

	if (!qp->path.fastreg)
		return;
	scoped_guard(mutex, &fastreg->visit_mutex)
		scoped_guard(spinlock_irq, &fastreg->lock)
			list_del(&qp->path.fastreg->node);
	kvfree(qp->path.fastreg);
	qp->path.fastreg = NULL;
}
