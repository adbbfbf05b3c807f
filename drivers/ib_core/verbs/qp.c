// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a QP. It holds its PD, CQs, SRQ and indirection table by their use counts, and the
 * source GIDs of its two paths. Its own use count is raised by multicast groups, flows and XRC
 * handles, each of which keeps it from being destroyed.
 */
#include <rdma/ib_cache.h>
#include <rdma/rdma_counter.h>
#include <rdma/rw.h>

#include "security/qp.h"
#include "verbs/private.h"
#include "verbs/trace.h"

static void qp_count_uses(struct ib_qp *qp, int delta)
{
	atomic_t *counts[] = {
		qp->rwq_ind_tbl ? &qp->rwq_ind_tbl->usecnt : NULL,
		qp->srq ? &qp->srq->usecnt : NULL,
		qp->send_cq ? &qp->send_cq->usecnt : NULL,
		qp->recv_cq ? &qp->recv_cq->usecnt : NULL,
		qp->pd ? &qp->pd->usecnt : NULL,
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(counts); i++)
		if (counts[i])
			atomic_add(delta, counts[i]);
}

void ib_qp_usecnt_inc(struct ib_qp *qp)
{
	qp_count_uses(qp, 1);
}
EXPORT_SYMBOL(ib_qp_usecnt_inc);

void ib_qp_usecnt_dec(struct ib_qp *qp)
{
	qp_count_uses(qp, -1);
}
EXPORT_SYMBOL(ib_qp_usecnt_dec);

static void qp_take_cqs(struct ib_qp *qp, const struct ib_qp_init_attr *attr)
{
	qp->recv_cq = attr->recv_cq;
	qp->send_cq = attr->send_cq;
}

/* Drivers read all of this while they create the QP. */
static void qp_init(struct ib_qp *qp, const struct ib_qp_init_attr *attr)
{
	qp->real_qp = qp;
	qp->qp_type = attr->qp_type;
	qp->port = attr->port_num;

	qp_take_cqs(qp, attr);
	qp->srq = attr->srq;
	qp->rwq_ind_tbl = attr->rwq_ind_tbl;
	if (attr->qp_type == IB_QPT_XRC_TGT)
		qp->xrcd = attr->xrcd;

	qp->qp_context = attr->qp_context;
	verbs_qp_set_handler(qp, attr->event_handler);

	INIT_LIST_HEAD(&qp->open_list);
	INIT_LIST_HEAD(&qp->sig_mrs);
	INIT_LIST_HEAD(&qp->rdma_mrs);
	spin_lock_init(&qp->mr_lock);
}

/**
 * verbs_qp_create() - Make a QP, without raising any use count
 * @device: the device
 * @pd: its protection domain, or NULL for an XRC target
 * @attr: what is wanted; the sizes are raised to what was allocated
 * @udata: a program's data for the driver, or NULL
 * @uobject: the program's handle, or NULL
 * @caller: the ULP's name, or NULL if the QP is the current process's
 *
 * Return: the QP, or an error pointer.
 */
struct ib_qp *verbs_qp_create(struct ib_device *device, struct ib_pd *pd,
			      struct ib_qp_init_attr *attr, struct ib_udata *udata,
			      struct ib_uqp_object *uobject, const char *caller)
{
	struct ib_qp *qp __free(kfree) = NULL;
	int err;

	if (!device->ops.create_qp)
		return ERR_PTR(verbs_missing(why_object(device, 0, WHY_QP, 0), "create QP"));
	qp = rdma_zalloc_drv_obj_numa(device, ib_qp);
	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->uobject = uobject;
	qp->pd = pd;
	qp->device = device;
	qp_init(qp, attr);

	err = ibsec_qp_create(qp);
	if (err)
		return ERR_PTR(err);

	verbs_res_init(&qp->res, RDMA_RESTRACK_QP, caller);
	err = device->ops.create_qp(qp, attr, udata);
	/* mlx4 picks the CQs of an XRC QP itself, and leaves its choice in @attr. */
	qp_take_cqs(qp, attr);
	if (verbs_res_created(&qp->res, err)) {
		ibsec_qp_free(qp);
		verbs_create_explain(device, attr, err);
		return ERR_PTR(err);
	}
	trace_verbena_qp_create(qp);
	return_ptr(qp);
}

/**
 * ib_create_qp_user() - Make a QP for ib_uverbs, which calls ib_qp_usecnt_inc() on the result
 * @device: the device
 * @pd: its protection domain, or NULL for an XRC target
 * @attr: what is wanted; the sizes are raised to what was allocated
 * @udata: the program's data for the driver
 * @uobject: the program's handle
 * @caller: the owner of an XRC target, which can outlive the program
 *
 * Return: the QP, or for an XRC target the first handle on it, or an error pointer.
 */
struct ib_qp *ib_create_qp_user(struct ib_device *device, struct ib_pd *pd,
				struct ib_qp_init_attr *attr, struct ib_udata *udata,
				struct ib_uqp_object *uobject, const char *caller)
{
	if (attr->qp_type == IB_QPT_XRC_TGT)
		return verbs_xrc_create(device, pd, attr, uobject, caller);
	return verbs_qp_create(device, pd, attr, udata, uobject, NULL);
}
EXPORT_SYMBOL(ib_create_qp_user);

/**
 * ib_create_qp_kernel() - Make a QP for a kernel ULP
 * @pd: its protection domain
 * @attr: what is wanted; the sizes are raised to what was allocated. With cap.max_rdma_ctxs, and
 *	then port_num too, the QP gets the queue space and the MRs that rdma_rw needs.
 * @caller: the ULP's name
 *
 * Return: the QP, or an error pointer.
 */
struct ib_qp *ib_create_qp_kernel(struct ib_pd *pd, struct ib_qp_init_attr *attr,
				  const char *caller)
{
	bool uses_rw = attr->cap.max_rdma_ctxs;
	struct ib_device *device = pd->device;
	struct ib_qp *qp;
	int err;

	if (uses_rw) {
		if (!rdma_is_port_valid(device, attr->port_num))
			return refuse_ptr(why_object(device, 0, WHY_QP, 0), -EINVAL,
					  "create QP: max_rdma_ctxs needs a port, and port %u does not exist",
					  attr->port_num);
		rdma_rw_init_qp(device, attr);
	}
	qp = verbs_qp_create(device, pd, attr, NULL, NULL, caller);
	if (IS_ERR(qp))
		return qp;
	qp_count_uses(qp, 1);

	qp->integrity_en = attr->create_flags & IB_QP_CREATE_INTEGRITY_EN;
	qp->max_write_sge = attr->cap.max_send_sge;
	qp->max_read_sge = min_t(u32, qp->max_write_sge, device->attrs.max_sge_rd);
	err = uses_rw ? rdma_rw_init_mrs(qp, attr) : 0;
	if (err) {
		ib_destroy_qp_user(qp, NULL);
		return ERR_PTR(err);
	}
	return qp;
}
EXPORT_SYMBOL(ib_create_qp_kernel);

/**
 * verbs_qp_stop() - Undo verbs_qp_create(), except for freeing the memory
 * @qp: the QP, which has no users
 * @udata: a program's data for the driver, or NULL
 *
 * Netlink and the security checks find QPs by themselves, so both are shut out before the driver
 * is called.
 *
 * Return: 0, or the driver's error, after which the QP still exists.
 */
int verbs_qp_stop(struct ib_qp *qp, struct ib_udata *udata)
{
	int err;

	trace_verbena_qp_destroy(qp);
	rdma_restrack_begin_del(&qp->res);
	ibsec_qp_suspend(qp);
	rdma_counter_unbind_qp(qp, true);
	if (!qp->uobject)
		rdma_rw_cleanup_mrs(qp);

	err = verbs_call(why_qp(qp), "destroy QP", qp->device->ops.destroy_qp, qp, udata);
	if (verbs_res_destroyed(&qp->res, err)) {
		ibsec_qp_resume(qp);
		return err;
	}

	ibsec_qp_free(qp);
	if (qp->av_sgid_attr)
		rdma_put_gid_attr(qp->av_sgid_attr);
	if (qp->alt_path_sgid_attr)
		rdma_put_gid_attr(qp->alt_path_sgid_attr);
	return 0;
}

/**
 * ib_destroy_qp_user() - Destroy a QP, or give up a handle on a shared one
 * @qp: the QP or handle
 * @udata: a program's data for the driver, or NULL
 *
 * Return: 0, -EBUSY while it has users, or the driver's error.
 */
int ib_destroy_qp_user(struct ib_qp *qp, struct ib_udata *udata)
{
	int users = atomic_read(&qp->usecnt);
	int err;

	if (users)
		return refuse(why_qp(qp), -EBUSY,
			      "destroy QP: multicast groups, flows or XRC handles still use it (%d)",
			      users);
	if (qp != qp->real_qp) {
		verbs_xrc_release(qp);
		return 0;
	}
	if (qp->mrs_used > 0)
		refuse(why_qp(qp), 0, "destroy QP: %d MRs were not returned to its pools, and leak",
		       qp->mrs_used);

	err = verbs_qp_stop(qp, udata);
	if (err)
		return err;
	qp_count_uses(qp, -1);
	kfree(qp);
	return 0;
}
EXPORT_SYMBOL(ib_destroy_qp_user);
