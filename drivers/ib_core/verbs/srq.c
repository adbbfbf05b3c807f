// SPDX-License-Identifier: GPL-2.0
/* The life of a shared receive queue, which cannot end while QPs receive from it. */
#include "verbs/private.h"

/* Adds @delta to the use count of everything that the SRQ stands on. */
static void srq_count_uses(struct ib_srq *srq, int delta)
{
	if (srq->srq_type == IB_SRQT_XRC && srq->ext.xrc.xrcd)
		atomic_add(delta, &srq->ext.xrc.xrcd->usecnt);
	if (ib_srq_has_cq(srq->srq_type))
		atomic_add(delta, &srq->ext.cq->usecnt);
	atomic_add(delta, &srq->pd->usecnt);
}

static __cold noinline int srq_explain(struct ib_device *device, const struct ib_srq_attr *attr,
				       int err)
{
	struct verbs_text text = {};

	verbs_text_add_excess(&text, "max_wr", attr->max_wr, device->attrs.max_srq_wr);
	verbs_text_add_excess(&text, "max_sge", attr->max_sge, device->attrs.max_srq_sge);
	verbs_text_add_full(&text, device, RDMA_RESTRACK_SRQ, "max_srq", device->attrs.max_srq);
	if (!text.len)
		verbs_text_add(&text, "the driver refused max_wr %u, max_sge %u, srq_limit %u",
			       attr->max_wr, attr->max_sge, attr->srq_limit);
	return refuse(why_object(device, 0, WHY_SRQ, 0), err, "create SRQ: %s", text.buf);
}

/**
 * ib_create_srq_user() - Make a shared receive queue
 * @pd: its protection domain, whose owner it shares
 * @init: what is wanted; the sizes are raised to what was allocated
 * @uobject: NULL for a kernel ULP
 * @udata: likewise
 *
 * Return: the SRQ, or an error pointer.
 */
struct ib_srq *ib_create_srq_user(struct ib_pd *pd, struct ib_srq_init_attr *init,
				  struct ib_usrq_object *uobject, struct ib_udata *udata)
{
	struct ib_srq *srq __free(kfree) = NULL;
	struct ib_device *device = pd->device;
	int err;

	if (!device->ops.create_srq)
		return ERR_PTR(verbs_missing(why_object(device, 0, WHY_SRQ, 0), "create SRQ"));
	srq = rdma_zalloc_drv_obj(device, ib_srq);
	if (!srq)
		return ERR_PTR(-ENOMEM);
	*srq = (struct ib_srq){
		.device = device,
		.pd = pd,
		.uobject = uobject,
		.srq_type = init->srq_type,
		.event_handler = init->event_handler,
		.srq_context = init->srq_context,
		.ext.cq = ib_srq_has_cq(init->srq_type) ? init->ext.cq : NULL,
		.ext.xrc.xrcd = init->srq_type == IB_SRQT_XRC ? init->ext.xrc.xrcd : NULL,
	};
	verbs_res_inherit(&srq->res, RDMA_RESTRACK_SRQ, pd);

	srq_count_uses(srq, 1);
	err = device->ops.create_srq(srq, init, udata);
	if (verbs_res_created(&srq->res, err)) {
		srq_count_uses(srq, -1);
		return ERR_PTR(srq_explain(device, &init->attr, err));
	}
	return_ptr(srq);
}
EXPORT_SYMBOL(ib_create_srq_user);

static __cold noinline int srq_explain_modify(struct ib_srq *srq, const struct ib_srq_attr *attr,
					      enum ib_srq_attr_mask mask, int err)
{
	const struct ib_device_attr *limits = &srq->device->attrs;
	struct verbs_text text = {};

	if (mask & IB_SRQ_MAX_WR && !(limits->device_cap_flags & IB_DEVICE_SRQ_RESIZE))
		verbs_text_add(&text, "max_wr %u, but the device cannot resize an SRQ",
			       attr->max_wr);
	else if (mask & IB_SRQ_MAX_WR)
		verbs_text_add_excess(&text, "max_wr", attr->max_wr, limits->max_srq_wr);
	if (mask & IB_SRQ_LIMIT)
		verbs_text_add_excess(&text, "srq_limit", attr->srq_limit, limits->max_srq_wr);
	if (!text.len)
		verbs_text_add(&text, "the driver refused mask %#x with max_wr %u, srq_limit %u",
			       mask, mask & IB_SRQ_MAX_WR ? attr->max_wr : 0,
			       mask & IB_SRQ_LIMIT ? attr->srq_limit : 0);
	return refuse(why_tracked(srq->device, WHY_SRQ, srq), err, "modify SRQ: %s", text.buf);
}

int ib_modify_srq(struct ib_srq *srq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask)
{
	int err;

	if (!srq->device->ops.modify_srq)
		return verbs_missing(why_tracked(srq->device, WHY_SRQ, srq), "modify SRQ");
	err = srq->device->ops.modify_srq(srq, attr, mask, NULL);
	return err ? srq_explain_modify(srq, attr, mask, err) : 0;
}
EXPORT_SYMBOL(ib_modify_srq);

int ib_query_srq(struct ib_srq *srq, struct ib_srq_attr *attr)
{
	return verbs_call(why_tracked(srq->device, WHY_SRQ, srq), "query SRQ",
			  srq->device->ops.query_srq, srq, attr);
}
EXPORT_SYMBOL(ib_query_srq);

int ib_destroy_srq_user(struct ib_srq *srq, struct ib_udata *udata)
{
	int users = atomic_read(&srq->usecnt);
	int err;

	if (users)
		return refuse(why_tracked(srq->device, WHY_SRQ, srq), -EBUSY,
			      "destroy SRQ: QPs still receive from it (%d)", users);

	rdma_restrack_begin_del(&srq->res);
	err = verbs_call(why_tracked(srq->device, WHY_SRQ, srq), "destroy SRQ",
			 srq->device->ops.destroy_srq, srq, udata);
	if (verbs_res_destroyed(&srq->res, err))
		return err;
	srq_count_uses(srq, -1);
	kfree(srq);
	return 0;
}
EXPORT_SYMBOL(ib_destroy_srq_user);
