// SPDX-License-Identifier: GPL-2.0
/* A QP's life. */
#include <rdma/uverbs_ioctl.h>

#include "queue/private.h"

#define MIN_RQ_ENTRIES 16U

void t3_qp_lock_all(struct t3_qp *qp, unsigned long *irq)
{
	struct t3_cq *first = to_t3_cq(qp->ib.send_cq);
	struct t3_cq *second = to_t3_cq(qp->ib.recv_cq);

	if (first->id > second->id)
		swap(first, second);
	spin_lock_irqsave(&first->lock, *irq);
	if (second != first)
		spin_lock_nested(&second->lock, SINGLE_DEPTH_NESTING);
	spin_lock(&qp->lock);
}

void t3_qp_unlock_all(struct t3_qp *qp, unsigned long irq)
{
	struct t3_cq *first = to_t3_cq(qp->ib.send_cq);
	struct t3_cq *second = to_t3_cq(qp->ib.recv_cq);

	if (first->id > second->id)
		swap(first, second);
	spin_unlock(&qp->lock);
	if (second != first)
		spin_unlock(&second->lock);
	spin_unlock_irqrestore(&first->lock, irq);
}

static int check_most(struct t3_dev *dev, const char *name, u32 value, u32 most)
{
	if (value <= most)
		return 0;
	return t3_refuse(dev, -EINVAL, "a QP asks for a %s of %u, and the most is %u", name, value,
			 most);
}

static int qp_check(struct t3_dev *dev, const struct ib_qp_init_attr *init, u32 max_inline)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type != IB_QPT_RC)
		return t3_refuse(dev, -EOPNOTSUPP, "a QP has type %u, and iWARP has only RC",
				 init->qp_type);
	if (init->create_flags)
		return t3_refuse(dev, -EOPNOTSUPP, "a QP takes no flags, but has %#x",
				 init->create_flags);
	if (init->srq || !init->send_cq || !init->recv_cq)
		return t3_refuse(dev, -EINVAL, "a QP needs both its CQs, and takes no SRQ");
	if (t3_is_dead(dev))
		return t3_refuse(dev, -EIO, "a QP cannot be made on an adapter that has failed");
	return check_most(dev, "max_send_wr", cap->max_send_wr, T3_MAX_QP_WRS) ?:
	       check_most(dev, "max_recv_wr", cap->max_recv_wr, T3_MAX_QP_WRS) ?:
	       check_most(dev, "max_send_sge", cap->max_send_sge, T3_MAX_SGE) ?:
	       check_most(dev, "max_recv_sge", cap->max_recv_sge, T3_MAX_SGE) ?:
	       check_most(dev, "max_inline_data", cap->max_inline_data, max_inline);
}

/* No request of ours takes two slots. */
static void qp_measure(struct t3_qp *qp, const struct ib_qp_cap *cap, struct t3_wq_setup *setup)
{
	setup->log_sends = order_base_2(cap->max_send_wr);
	setup->log_receives = order_base_2(max(cap->max_recv_wr + 1, MIN_RQ_ENTRIES));
	setup->log_slots = order_base_2(BIT(setup->log_sends) + BIT(setup->log_receives));
	qp->cap = (struct ib_qp_cap){
		.max_send_wr = min_t(u32, BIT(setup->log_sends), T3_MAX_QP_WRS),
		.max_recv_wr = BIT(setup->log_receives) - 1,
		.max_send_sge = T3_MAX_SGE,
		.max_recv_sge = T3_MAX_SGE,
		.max_inline_data = setup->max_inline,
		.max_rdma_ctxs = cap->max_rdma_ctxs,
	};
}

void t3_qp_assets_free(struct t3_dev *dev, struct t3_qp_assets *assets)
{
	t3_pbl_free(dev, &assets->scratch);
	t3_rqt_free(dev, &assets->rqt);
	t3_buffer_free(assets->buffer);
	if (assets->qpid)
		t3_qpid_free(dev, assets->context, assets->qpid);
	kfree(assets);
}

static int assets_fill(struct t3_dev *dev, struct t3_qp_assets *assets,
		       const struct t3_wq_setup *setup)
{
	int qpid = t3_qpid_alloc(dev, assets->context);
	u32 receives = BIT(setup->log_receives);
	struct t3_buffer *buffer;
	int err;

	if (qpid < 0)
		return qpid;
	assets->qpid = qpid;
	buffer = t3_buffer_alloc(dev, T3_SLOT_BYTES << setup->log_slots);
	if (IS_ERR(buffer))
		return PTR_ERR(buffer);
	assets->buffer = buffer;
	err = t3_rqt_alloc(dev, receives, &assets->rqt);
	if (err || !setup->privileged)
		return err;
	return t3_pbl_alloc(dev, receives * T3_SCRATCH_PER_RECEIVE, &assets->scratch);
}

/* Unless the process posts by itself, nothing that we rely on is in the ring. */
static int qp_equip(struct t3_qp *qp, struct t3_wq_setup *setup)
{
	void *slots = qp->assets->buffer->cpu;

	qp->ib.qp_num = qp->assets->qpid;
	qp->flags = qp->bypass ? slots + T3_ABI_QP_FLAGS_OFFSET : &qp->own_flags;
	qp->cause = qp->bypass ? slots + T3_ABI_QP_CAUSE_OFFSET : &qp->own_cause;
	setup->qpid = qp->assets->qpid;
	setup->slots = slots;
	setup->flags = qp->flags;
	setup->cause = qp->cause;
	setup->send_cq = &to_t3_cq(qp->ib.send_cq)->ring;
	setup->receive_cq = &to_t3_cq(qp->ib.recv_cq)->ring;
	if (qp->bypass)
		return 0;
	setup->shadows = kvcalloc(BIT(setup->log_sends) + BIT(setup->log_receives),
				  sizeof(*setup->shadows), GFP_KERNEL);
	if (setup->privileged)
		setup->waiting = kvcalloc(BIT(setup->log_sends), T3_SLOT_BYTES, GFP_KERNEL);
	return !setup->shadows || (setup->privileged && !setup->waiting) ? -ENOMEM : 0;
}

static int qp_share(struct t3_qp *qp, struct ib_udata *udata)
{
	const struct t3_wq_setup *setup = &qp->wq.setup;
	struct t3_qp_assets *assets = qp->assets;
	struct rdma_user_mmap_entry *offer;
	struct t3_abi_qp answer = {
		.qpid = assets->qpid,
		.log_slots = setup->log_slots,
		.log_sends = setup->log_sends,
		.log_receives = setup->log_receives,
	};

	if (udata->outlen < sizeof(answer))
		return t3_qp_refuse(qp, -EINVAL, "the answer needs %zu bytes, and has room for %zu",
				    sizeof(answer), udata->outlen);
	offer = t3_buffer_offer(assets->buffer, assets->context);
	if (IS_ERR(offer))
		return PTR_ERR(offer);
	qp->ring_offer = offer;
	answer.ring_key = rdma_user_mmap_get_offset(offer);
	offer = t3_doorbell_offer(assets->context, assets->qpid);
	if (IS_ERR(offer))
		return PTR_ERR(offer);
	qp->doorbell_offer = offer;
	answer.doorbell_key = rdma_user_mmap_get_offset(offer);
	return ib_copy_to_udata(udata, &answer, sizeof(answer));
}

static void qp_free(struct t3_qp *qp)
{
	struct t3_dev *dev = t3_qp_dev(qp);

	rdma_user_mmap_entry_remove(qp->doorbell_offer);
	rdma_user_mmap_entry_remove(qp->ring_offer);
	kvfree(qp->wq.setup.waiting);
	kvfree(qp->wq.setup.shadows);
	if (!qp->abandoned || t3_is_dead(dev)) {
		t3_qp_assets_free(dev, qp->assets);
		return;
	}
	/* A process's numbers go with its context, which is gone before the remains are freed. */
	if (qp->assets->context)
		qp->assets->qpid = 0;
	llist_add(&qp->assets->node, &dev->remains);
}

/* The table has room already. Once it is there, it misses no pause and no failure. */
static void qp_enter(struct t3_qp *qp)
{
	struct t3_wq_setup setup = qp->wq.setup;
	struct t3_dev *dev = t3_qp_dev(qp);
	unsigned long irq;

	t3_qp_lock_all(qp, &irq);
	if (!qp->bypass)
		t3_wq_attach(&qp->wq, &setup);
	scoped_guard(spinlock, &dev->qps.xa_lock)
		__xa_store(&dev->qps, qp->ib.qp_num, qp, GFP_ATOMIC);
	t3_qp_publish(qp);
	if (t3_is_dead(dev))
		t3_qp_step(qp, T3_QP_ENDED_ABORTED);
	t3_qp_unlock_all(qp, irq);
}

int t3_qp_create(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct t3_dev *dev = to_t3_dev(ib->device);
	struct t3_qp *qp = to_t3_qp(ib);
	struct t3_wq_setup *setup = &qp->wq.setup;
	int err;

	qp->bypass = udata && dev->silicon != T3_SILICON_A;
	setup->privileged = !udata;
	setup->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	/* The system call for posting brings no data, only a process's addresses. */
	setup->max_inline = udata && !qp->bypass ? 0 : T3_MAX_INLINE_BYTES;
	err = qp_check(dev, init, setup->max_inline);
	if (err)
		return err;
	qp_measure(qp, &init->cap, setup);
	spin_lock_init(&qp->lock);
	t3_users_init(&qp->users);
	qp->looked_up = get_completed_synchronize_rcu();
	tasklet_setup(&qp->tasklet, t3_qp_do_chores);
	INIT_DELAYED_WORK(&qp->gate_work, t3_fastreg_work);

	qp->assets = kzalloc(sizeof(*qp->assets), GFP_KERNEL);
	if (!qp->assets)
		return -ENOMEM;
	if (udata)
		qp->assets->context = rdma_udata_to_drv_context(udata, struct t3_context, ib);
	err = assets_fill(dev, qp->assets, setup) ?: qp_equip(qp, setup);
	if (!err && udata)
		err = qp_share(qp, udata);
	if (!err)
		err = xa_reserve_irq(&dev->qps, ib->qp_num, GFP_KERNEL);
	if (err) {
		qp_free(qp);
		return err;
	}
	qp_enter(qp);
	init->cap = qp->cap;
	return 0;
}

int t3_qp_destroy(struct ib_qp *ib, struct ib_udata *udata)
{
	struct t3_qp *qp = to_t3_qp(ib);
	unsigned long irq;

	/* A failed QP cannot be claimed. A claim that it has lasts until the adapter lets go. */
	scoped_guard(spinlock_irqsave, &qp->lock) {
		qp->dying = true;
		t3_qp_step(qp, T3_QP_TO_ERR);
	}
	xa_erase_irq(&t3_qp_dev(qp)->qps, ib->qp_num);
	/* iw_cm may have found it, and be about to become a user. */
	cond_synchronize_rcu(qp->looked_up);
	t3_users_wait(&qp->users);
	tasklet_kill(&qp->tasklet);

	t3_qp_lock_all(qp, &irq);
	if (!qp->bypass)
		t3_wq_detach(&qp->wq);
	t3_qp_unlock_all(qp, irq);
	/* Only now can no poll queue it. */
	cancel_delayed_work_sync(&qp->gate_work);
	qp_free(qp);
	return 0;
}
