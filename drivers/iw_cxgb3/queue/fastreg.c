// SPDX-License-Identifier: GPL-2.0
/*
 * Fast registration.
 *
 * A work request has room for ten pages, and the NFS client refuses a device with so few. For more,
 * the request is a gate that registers one byte, for nobody's use: so the adapter checks the STag,
 * and does so after any invalidation that came before. The control QP then writes the whole region,
 * as it would a process's, and the sends behind the gate go on.
 */
#include "queue/private.h"

static struct workqueue_struct *fastreg_workers;

static u8 rights_of(int access)
{
	return T3_RIGHT_LOCAL_READ |
	       (access & IB_ACCESS_LOCAL_WRITE ? T3_RIGHT_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? T3_RIGHT_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? T3_RIGHT_REMOTE_WRITE : 0);
}

int t3_fastreg_describe(struct t3_qp *qp, const struct ib_reg_wr *wr, struct t3_send *send,
			struct t3_fastreg *region)
{
	struct t3_mr *mr = container_of(wr->mr, struct t3_mr, ib);

	lockdep_assert_held(&qp->lock);
	if (!mr->max_pages || mr->ib.pd != qp->ib.pd)
		return t3_qp_refuse(qp, -EINVAL,
				    "STag %#x is not one for fast registration in its PD",
				    mr->ib.rkey);
	if ((wr->key ^ mr->ib.rkey) >> 8)
		return t3_qp_refuse(qp, -EINVAL,
				    "STag %#x differs from its region's %#x beyond the key",
				    wr->key, mr->ib.rkey);
	if (mr->ib.length > min_t(u64, (u64)mr->nr_pages * mr->ib.page_size, T3_MAX_REGION_BYTES))
		return t3_qp_refuse(qp, -EINVAL,
				    "STag %#x: %llu bytes exceed its %u pages, or are not under 4 GiB",
				    wr->key, mr->ib.length, mr->nr_pages);
	*region = (struct t3_fastreg){
		.start = mr->ib.iova,
		.bytes = mr->ib.length,
		.pages = mr->pages,
		.nr_pages = mr->nr_pages,
		.page_shift = order_base_2(mr->ib.page_size),
		.rights = rights_of(wr->access),
	};
	if (wr->access & IB_ZERO_BASED) {
		region->zero_based = true;
		region->start &= mr->ib.page_size - 1;
	}

	send->opcode = T3_OP_FASTREG;
	send->stag = wr->key;
	send->fastreg = region;
	send->gate = mr->nr_pages > T3_MAX_FASTREG_PAGES;
	if (send->gate) {
		mr->long_stag = wr->key;
		mr->long_access = wr->access;
		region->nr_pages = 1;
		region->bytes = 1;
		region->rights = rights_of(0);
	}
	return 0;
}

/* An owner need not poll a CQ on which it expects nothing, so look again each tick. */
void t3_fastreg_watch(struct t3_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->wq.gated)
		queue_delayed_work(fastreg_workers, &qp->gate_work, 1);
}

void t3_fastreg_at_gate(struct t3_wq *wq)
{
	mod_delayed_work(fastreg_workers, &container_of(wq, struct t3_qp, wq)->gate_work, 0);
}

static void gate_pass(struct t3_qp *qp, u32 stag, int err)
{
	if (!err) {
		if (t3_wq_open_gate(&qp->wq))
			t3_qp_defer(qp, T3_CHORE_SIGNAL_CQS);
		t3_qp_commit(qp);
	} else if (qp->state == T3_QP_RTS) {
		t3_qp_refuse(qp, err, "it fails, since STag %#x could not be registered", stag);
		t3_qp_step(qp, T3_QP_TO_ERR);
	}
}

void t3_fastreg_work(struct work_struct *work)
{
	struct t3_qp *qp = container_of(to_delayed_work(work), struct t3_qp, gate_work);
	enum t3_gate gate;
	unsigned long irq;
	u32 stag = 0;
	u16 epoch;
	int err;

	t3_qp_lock_all(qp, &irq);
	gate = t3_wq_gate(&qp->wq, &stag);
	if (gate == T3_GATE_AHEAD)
		t3_fastreg_watch(qp);
	epoch = qp->epoch;
	t3_qp_unlock_all(qp, irq);
	if (gate != T3_GATE_REACHED)
		return;

	err = t3_region_extend(container_of(qp->ib.pd, struct t3_pd, ib), stag);
	t3_qp_lock_all(qp, &irq);
	if (qp->epoch == epoch)
		gate_pass(qp, stag, err);
	t3_qp_unlock_all(qp, irq);
}

int t3_queues_module_init(void)
{
	/* Writing out memory waits for these. */
	fastreg_workers = alloc_workqueue("iw_cxgb3_reg", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return fastreg_workers ? 0 : -ENOMEM;
}

void t3_queues_module_exit(void)
{
	destroy_workqueue(fastreg_workers);
}
