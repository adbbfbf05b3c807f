// SPDX-License-Identifier: GPL-2.0
/* A device's CQs and QPs as a whole: finding them, and what befalls them all. */
#include <rdma/uverbs_ioctl.h>
#include <verbena/xarray.h>

#include "queue/private.h"

/* An object leaves its table before its owner lets go, so what is there has a user. */
struct t3_cq *t3_cq_find(struct t3_dev *dev, u32 cqid)
{
	struct t3_cq *cq;

	guard(spinlock_irqsave)(&dev->cqs.xa_lock);
	cq = xa_load(&dev->cqs, cqid);
	if (cq)
		refcount_inc(&cq->users.count);
	return cq;
}

/* The first with a number from *@qpid to @last. */
static struct t3_qp *qp_find_from(struct t3_dev *dev, unsigned long *qpid, unsigned long last)
{
	struct t3_qp *qp;

	guard(spinlock_irqsave)(&dev->qps.xa_lock);
	qp = xa_find(&dev->qps, qpid, last, XA_PRESENT);
	if (qp)
		refcount_inc(&qp->users.count);
	return qp;
}

struct t3_qp *t3_qp_find(struct t3_dev *dev, u32 qpid)
{
	unsigned long index = qpid;

	return qp_find_from(dev, &index, qpid);
}

static void qps_visit(struct t3_dev *dev, void (*visit)(struct t3_qp *qp))
{
	struct t3_qp *qp;

	for (unsigned long qpid = 0; (qp = qp_find_from(dev, &qpid, ULONG_MAX)); qpid++) {
		scoped_guard(spinlock_irqsave, &qp->lock)
			visit(qp);
		t3_users_put(&qp->users);
	}
}

static void qp_follow_doorbells(struct t3_qp *qp)
{
	t3_qp_publish(qp);
	/* The adapter knows no other QP. This does nothing while the pause lasts. */
	if (!(t3_qp_state_flags(qp->state) & (T3_ABI_QP_IDLE | T3_ABI_QP_FLUSH)))
		t3_doorbell(t3_qp_dev(qp), qp->ib.qp_num);
}

void t3_queues_follow_doorbells(struct t3_dev *dev)
{
	qps_visit(dev, qp_follow_doorbells);
}

static void qp_fail(struct t3_qp *qp)
{
	t3_qp_step(qp, T3_QP_ENDED_ABORTED);
}

void t3_queues_fail(struct t3_dev *dev)
{
	qps_visit(dev, qp_fail);
}

void t3_queues_init(struct t3_dev *dev)
{
	xa_init_flags(&dev->qps, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->cqs, XA_FLAGS_LOCK_IRQ);
	init_llist_head(&dev->remains);
	dev->ib.uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	if (dev->silicon == T3_SILICON_A)
		dev->ib.uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
					   BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
					   BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ);
}

void t3_queues_stop(struct t3_dev *dev)
{
	struct t3_qp_assets *assets;

	if (t3_is_dead(dev))
		return;
	llist_for_each_entry(assets, dev->remains.first, node) {
		t3_notice(dev, "the adapter never gave up a QP, so its ring is never freed");
		assets->buffer = NULL;
	}
}

void t3_queues_exit(struct t3_dev *dev)
{
	struct t3_qp_assets *assets, *next;

	llist_for_each_entry_safe(assets, next, llist_del_all(&dev->remains), node)
		t3_qp_assets_free(dev, assets);
	WARN_ON_ONCE(verbena_xa_in_use(&dev->qps) || verbena_xa_in_use(&dev->cqs));
	xa_destroy(&dev->qps);
	xa_destroy(&dev->cqs);
}

static void qp_hold(struct ib_qp *ib)
{
	refcount_inc(&to_t3_qp(ib)->users.count);
}

static void qp_let_go(struct ib_qp *ib)
{
	t3_users_put(&to_t3_qp(ib)->users);
}

/*
 * iw_cm takes its hold only afterwards, and any process can name any QP. Both calls come under one
 * spinlock, though, and so within an RCU read section, which t3_qp_destroy() waits out.
 */
static struct ib_qp *qp_by_number(struct ib_device *ib, int qpn)
{
	struct t3_dev *dev = to_t3_dev(ib);
	struct t3_qp *qp;

	guard(spinlock_irqsave)(&dev->qps.xa_lock);
	qp = xa_load(&dev->qps, (u32)qpn);
	if (!qp)
		return NULL;
	qp->looked_up = get_state_synchronize_rcu();
	return &qp->ib;
}

#ifdef HAVE_CREATE_CQ_ATTRS
static int cq_create_verb(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs)
{
	return t3_cq_create(ib, attr, attrs ? &attrs->driver_udata : NULL);
}
#else
#define cq_create_verb t3_cq_create
#endif

const struct ib_device_ops t3_queue_ops = {
	.create_cq = cq_create_verb,
	.destroy_cq = t3_cq_destroy,
	.poll_cq = t3_poll_cq,
	.req_notify_cq = t3_cq_arm,
	.create_qp = t3_qp_create,
	.destroy_qp = t3_qp_destroy,
	.modify_qp = t3_qp_modify,
	.query_qp = t3_qp_query,
	.post_send = t3_post_send,
	.post_recv = t3_post_recv,
	.iw_add_ref = qp_hold,
	.iw_rem_ref = qp_let_go,
	.iw_get_qp = qp_by_number,

	INIT_RDMA_OBJ_SIZE(ib_cq, t3_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, t3_qp, ib),
};
