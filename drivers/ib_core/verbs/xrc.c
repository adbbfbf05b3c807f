// SPDX-License-Identifier: GPL-2.0
/*
 * XRC domains, and the target QPs that processes share through them.
 *
 * A target belongs to its domain, which lists it by number in tgt_qps. Users get handles: bare
 * &struct ib_qp whose real_qp is the target. The target's use count is the number of its handles,
 * and it is destroyed with the last of them. The domain's tgt_qps_rwsem is held for reading to
 * open a handle, and for writing to add or destroy a target.
 */
#include "security/qp.h"
#include "verbs/private.h"

struct ib_xrcd *ib_alloc_xrcd_user(struct ib_device *device, struct inode *inode,
				   struct ib_udata *udata)
{
	struct ib_xrcd *xrcd __free(kfree) = NULL;
	int err;

	if (!device->ops.alloc_xrcd)
		return ERR_PTR(verbs_missing(why_device(device), "allocate XRC domain"));
	xrcd = rdma_zalloc_drv_obj(device, ib_xrcd);
	if (!xrcd)
		return ERR_PTR(-ENOMEM);
	xa_init(&xrcd->tgt_qps);
	init_rwsem(&xrcd->tgt_qps_rwsem);
	xrcd->inode = inode;
	xrcd->device = device;

	err = verbs_call(why_device(device), "allocate XRC domain",
			 device->ops.alloc_xrcd, xrcd, udata);
	return err ? ERR_PTR(err) : no_free_ptr(xrcd);
}
EXPORT_SYMBOL(ib_alloc_xrcd_user);

int ib_dealloc_xrcd_user(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	struct ib_device *device = xrcd->device;
	int users = atomic_read(&xrcd->usecnt);
	int err;

	if (users)
		return refuse(why_device(device), -EBUSY,
			      "free XRC domain: QPs or SRQs are still in it (%d)", users);
	err = verbs_call(why_device(device), "free XRC domain",
			 device->ops.dealloc_xrcd, xrcd, udata);
	if (!err)
		kfree(xrcd);
	return err;
}
EXPORT_SYMBOL(ib_dealloc_xrcd_user);

/* Every handle hears of the target's events, as if they were its own. */
static void target_event(struct ib_event *event, void *context)
{
	struct ib_qp *target = context, *handle;
	unsigned long flags;

	spin_lock_irqsave(&target->device->qp_open_list_lock, flags);
	list_for_each_entry(handle, &target->open_list, open_list) {
		struct ib_event own = *event;

		own.element.qp = handle;
		if (handle->event_handler)
			handle->event_handler(&own, handle->qp_context);
	}
	spin_unlock_irqrestore(&target->device->qp_open_list_lock, flags);
}

static struct ib_qp *handle_open(struct ib_qp *target, struct ib_uqp_object *uobject,
				 void (*on_event)(struct ib_event *, void *), void *context)
{
	struct ib_qp *handle __free(kfree) = kzalloc(sizeof(*handle), GFP_KERNEL);
	int err;

	lockdep_assert_held(&target->xrcd->tgt_qps_rwsem);
	if (!handle)
		return ERR_PTR(-ENOMEM);
	handle->device = target->device;
	handle->real_qp = target;
	handle->qp_type = target->qp_type;
	handle->qp_num = target->qp_num;
	handle->uobject = uobject;
	handle->qp_context = context;
	handle->event_handler = on_event;

	err = ibsec_handle_open(handle);
	if (err)
		return ERR_PTR(err);
	atomic_inc(&target->usecnt);
	scoped_guard(spinlock_irqsave, &target->device->qp_open_list_lock)
		list_add_tail(&handle->open_list, &target->open_list);
	return_ptr(handle);
}

/* Returns how many handles are left. Once it is 0, the target may vanish. */
static int handle_close(struct ib_qp *handle)
{
	struct ib_qp *target = handle->real_qp;

	scoped_guard(spinlock_irqsave, &target->device->qp_open_list_lock)
		list_del(&handle->open_list);
	ibsec_handle_close(handle);
	kfree(handle);
	return atomic_dec_return(&target->usecnt);
}

/* A target that the driver will not destroy stays in its domain, where it can be opened again. */
static bool target_destroy(struct ib_qp *target)
{
	struct ib_xrcd *xrcd = target->xrcd;
	u32 qp_num = target->qp_num;

	lockdep_assert_held_write(&xrcd->tgt_qps_rwsem);
	if (verbs_qp_stop(target, NULL))
		return false;
	xa_cmpxchg(&xrcd->tgt_qps, qp_num, target, NULL, 0);
	kfree(target);
	return true;
}

/* Makes a target in @attr's domain, and returns the first handle on it. */
struct ib_qp *verbs_xrc_create(struct ib_device *device, struct ib_pd *pd,
			       struct ib_qp_init_attr *attr, struct ib_uqp_object *uobject,
			       const char *caller)
{
	struct ib_xrcd *xrcd = attr->xrcd;
	struct ib_qp *target, *handle;
	int err;

	if (!xrcd)
		return refuse_ptr(why_object(device, 0, WHY_QP, 0), -EINVAL,
				  "create QP (XRC_TGT): it needs an XRC domain");
	target = verbs_qp_create(device, pd, attr, NULL, NULL, caller);
	if (IS_ERR(target))
		return target;
	/* It outlives its creator, so it holds only the domain. In RESET it has no events yet. */
	target->pd = NULL;
	target->srq = NULL;
	target->send_cq = NULL;
	target->recv_cq = NULL;
	target->qp_context = target;
	target->event_handler = target_event;

	guard(rwsem_write)(&xrcd->tgt_qps_rwsem);
	err = xa_insert(&xrcd->tgt_qps, target->qp_num, target, GFP_KERNEL);
	handle = err ? ERR_PTR(err) :
		       handle_open(target, uobject, attr->event_handler, attr->qp_context);
	if (!IS_ERR(handle) || !target_destroy(target))
		atomic_inc(&xrcd->usecnt);
	return handle;
}

/* Closes a handle, and destroys the target if that was its last. */
void verbs_xrc_release(struct ib_qp *handle)
{
	struct ib_qp *target = handle->real_qp;
	struct ib_xrcd *xrcd = target->xrcd;
	bool destroyed;

	down_write(&xrcd->tgt_qps_rwsem);
	destroyed = !handle_close(handle) && target_destroy(target);
	up_write(&xrcd->tgt_qps_rwsem);
	/* Last, since it lets the domain be freed. */
	if (destroyed)
		atomic_dec(&xrcd->usecnt);
}

/**
 * ib_open_qp() - Get a handle on a target QP
 * @xrcd: the domain that it is in
 * @attr: its number and type, and the handler for its events
 *
 * Return: the handle, -EINVAL if the domain has no such QP, or another error pointer.
 */
struct ib_qp *ib_open_qp(struct ib_xrcd *xrcd, struct ib_qp_open_attr *attr)
{
	const struct why_subject *subject = why_object(xrcd->device, 0, WHY_QP, attr->qp_num);
	struct ib_qp *target;

	if (attr->qp_type != IB_QPT_XRC_TGT)
		return refuse_ptr(subject, -EINVAL, "open QP (%s): only XRC_TGT can be shared",
				  verbs_qp_type_name(attr->qp_type));

	guard(rwsem_read)(&xrcd->tgt_qps_rwsem);
	target = xa_load(&xrcd->tgt_qps, attr->qp_num);
	if (!target)
		return refuse_ptr(subject, -EINVAL, "open QP: the XRC domain has no QP %u",
				  attr->qp_num);
	return handle_open(target, NULL, attr->event_handler, attr->qp_context);
}
EXPORT_SYMBOL(ib_open_qp);

/**
 * ib_close_qp() - Give up a handle, but leave its target in the domain even if it was the last
 * @qp: the handle
 *
 * Return: 0, or -EINVAL if @qp is no handle.
 */
int ib_close_qp(struct ib_qp *qp)
{
	if (qp == qp->real_qp)
		return refuse(why_qp(qp), -EINVAL, "close QP: it is no handle on a shared QP");
	handle_close(qp);
	return 0;
}
EXPORT_SYMBOL(ib_close_qp);
