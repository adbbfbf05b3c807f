// SPDX-License-Identifier: GPL-2.0
/* Acts on the adapter's notifications: completion events, TERMINATEs and errors. */
#include "queue/private.h"
#include "queue/trace.h"

struct notification {
	__be32 flags;
	__be16 cq_index;
	__be16 cqid;
	__be32 reserved[2];
	struct t3_raw_cqe cqe;
};

static_assert(sizeof(struct notification) == T3_NOTIFICATION_BYTES);

static enum t3_qp_event event_of(const struct t3_cqe *cqe)
{
	if (cqe->opcode != T3_OP_TERMINATE || cqe->status)
		return T3_QP_FAULT;
	return cqe->send_side ? T3_QP_TERMINATE_LEFT : T3_QP_TERMINATE_CAME;
}

static enum ib_event_type alert_of(const struct t3_cqe *cqe)
{
	if (event_of(cqe) != T3_QP_FAULT || t3_cqe_refuses_peer(cqe))
		return IB_EVENT_QP_REQ_ERR;
	return t3_status_severity(cqe->status) == T3_SEVERITY_ACCESS ? IB_EVENT_QP_ACCESS_ERR :
								       IB_EVENT_QP_FATAL;
}

static void fault_log(struct t3_qp *qp, const struct t3_cqe *cqe)
{
	bool response = cqe->opcode == T3_OP_READ_RESPONSE;

	/* A response goes the other way than its READ. */
	t3_notice(t3_qp_dev(qp), "QP %u: %s %s failed: %s (status %#04x)", qp->ib.qp_num,
		  cqe->send_side != response ? "our" : "the peer's",
		  t3_opcode_words(response ? T3_OP_READ : cqe->opcode),
		  t3_status_words(cqe->status), cqe->status);
}

/*
 * An error may come as a notification, in the CQ, or both ways. Only the first counts. @raw is
 * for one that may not be in the CQ, so that the flush can give its request the status.
 */
static void qp_suffer(struct t3_qp *qp, const struct t3_cqe *cqe, const struct t3_raw_cqe *raw)
{
	enum t3_qp_event event = event_of(cqe);

	guard(spinlock_irqsave)(&qp->lock);
	if (t3_qp_rule(qp->state, event)->effects & T3_QP_ALERT) {
		qp->alert = alert_of(cqe);
		if (event == T3_QP_FAULT) {
			qp->terminate_code = t3_terminate_code(cqe);
			if (raw)
				*qp->cause = *raw;
			fault_log(qp, cqe);
		}
	}
	t3_qp_step(qp, event);
}

void t3_qp_polled_fault(struct t3_wq *wq, const struct t3_cqe *cqe, bool by_adapter)
{
	qp_suffer(container_of(wq, struct t3_qp, wq), cqe, NULL);
}

static void notify_qp(struct t3_dev *dev, const struct t3_cqe *cqe, const struct t3_raw_cqe *raw)
{
	struct t3_qp *qp = t3_qp_find(dev, cqe->qpid);

	if (qp) {
		qp_suffer(qp, cqe, raw);
		t3_users_put(&qp->users);
	}
	/*
	 * Only a notification is believed in this: a process can write to its CQ. The stock core
	 * would deliver an event that came after the unregistration, to a device that is freed.
	 */
	if (t3_status_severity(cqe->status) == T3_SEVERITY_DEVICE && ib_device_try_get(&dev->ib)) {
		struct ib_event event = { .device = &dev->ib, .event = IB_EVENT_DEVICE_FATAL };

		ib_dispatch_event(&event);
		ib_device_put(&dev->ib);
	}
}

void t3_queues_notify(struct t3_dev *dev, const u8 bytes[T3_NOTIFICATION_BYTES])
{
	struct notification notification;
	struct t3_cqe cqe;
	struct t3_cq *cq;
	u32 cqid;

	memcpy(&notification, bytes, sizeof(notification));
	cqid = be16_to_cpu(notification.cqid);
	t3_cqe_decode(&notification.cqe, &cqe);
	trace_iw_cxgb3_notification(dev, cqid, &cqe);
	if (t3_cqe_is_trouble(&cqe))
		notify_qp(dev, &cqe, &notification.cqe);

	/* An error may have used up the arming too, or have left a CQE. */
	cq = t3_cq_find(dev, cqid);
	if (cq) {
		t3_cq_signal(cq);
		t3_users_put(&cq->users);
	}
}
