// SPDX-License-Identifier: GPL-2.0
/* The life of a CQ, which cannot end while it has users. For those that the core polls, see cq/. */
#include "verbs/private.h"

/* @resized is NULL for a CQ that was to be created. */
static __cold noinline int cq_explain(struct ib_device *device, const struct ib_cq *resized,
				      u32 entries, u32 vector, int err)
{
	struct verbs_text text = {};

	verbs_text_add_excess(&text, "cqe", entries, device->attrs.max_cqe);
	verbs_text_add_excess(&text, "comp_vector", vector, max(device->num_comp_vectors, 1) - 1);
	if (!resized)
		verbs_text_add_full(&text, device, RDMA_RESTRACK_CQ, "max_cq",
				    device->attrs.max_cq);
	if (!text.len)
		verbs_text_add(&text, "the driver refused cqe %u", entries);
	return refuse(why_object(device, 0, WHY_CQ, resized ? resized->res.id : 0), err,
		      "%s CQ: %s", resized ? "resize" : "create", text.buf);
}

struct ib_cq *__ib_create_cq(struct ib_device *device, ib_comp_handler on_completion,
			     void (*on_event)(struct ib_event *, void *), void *context,
			     const struct ib_cq_init_attr *attr, const char *caller)
{
	struct ib_cq *cq __free(kfree) = NULL;
	int err;

	if (!device->ops.create_cq)
		return ERR_PTR(verbs_missing(why_object(device, 0, WHY_CQ, 0), "create CQ"));
	cq = rdma_zalloc_drv_obj(device, ib_cq);
	if (!cq)
		return ERR_PTR(-ENOMEM);
	*cq = (struct ib_cq){
		.device = device,
		.comp_handler = on_completion,
		.event_handler = on_event,
		.cq_context = context,
	};
	verbs_res_init(&cq->res, RDMA_RESTRACK_CQ, caller);

	err = device->ops.create_cq(cq, attr, NULL);
	if (verbs_res_created(&cq->res, err))
		return ERR_PTR(cq_explain(device, NULL, attr->cqe, attr->comp_vector, err));
	return_ptr(cq);
}
EXPORT_SYMBOL(__ib_create_cq);

static int cq_check_own(const struct ib_cq *cq, const char *verb)
{
	if (cq->shared)
		return refuse(why_tracked(cq->device, WHY_CQ, cq), -EOPNOTSUPP,
			      "%s: it belongs to the pool, and others may be using it", verb);
	return 0;
}

int rdma_set_cq_moderation(struct ib_cq *cq, u16 count, u16 period_us)
{
	struct ib_device *device = cq->device;
	const struct ib_cq_caps *limits = &device->attrs.cq_caps;
	int err = cq_check_own(cq, "moderate CQ");

	if (err)
		return err;
	if (!device->ops.modify_cq)
		return verbs_missing(why_tracked(device, WHY_CQ, cq), "moderate CQ");
	err = device->ops.modify_cq(cq, count, period_us);
	if (err)
		refuse(why_tracked(device, WHY_CQ, cq), err,
		       "moderate CQ: the driver refused %u completions or %u us; its limits are %u and %u",
		       count, period_us, limits->max_cq_moderation_count,
		       limits->max_cq_moderation_period);
	return err;
}
EXPORT_SYMBOL(rdma_set_cq_moderation);

int ib_resize_cq(struct ib_cq *cq, int entries)
{
	struct ib_device *device = cq->device;
	int err = cq_check_own(cq, "resize CQ");

	if (err)
		return err;
	if (!device->ops.resize_cq)
		return verbs_missing(why_tracked(device, WHY_CQ, cq), "resize CQ");
	err = device->ops.resize_cq(cq, entries, NULL);
	return err ? cq_explain(device, cq, entries, 0, err) : 0;
}
EXPORT_SYMBOL(ib_resize_cq);

int ib_destroy_cq_user(struct ib_cq *cq, struct ib_udata *udata)
{
	int users = atomic_read(&cq->usecnt);
	int err = cq_check_own(cq, "destroy CQ");

	if (err)
		return err;
	if (users)
		return refuse(why_tracked(cq->device, WHY_CQ, cq), -EBUSY,
			      "destroy CQ: work queues still complete on it (%d)", users);

	rdma_restrack_begin_del(&cq->res);
	err = verbs_call(why_tracked(cq->device, WHY_CQ, cq), "destroy CQ",
			 cq->device->ops.destroy_cq, cq, udata);
	if (!verbs_res_destroyed(&cq->res, err))
		kfree(cq);
	return err;
}
EXPORT_SYMBOL(ib_destroy_cq_user);
