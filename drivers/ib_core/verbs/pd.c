// SPDX-License-Identifier: GPL-2.0
/* Protection domains, which decide who may touch which memory. */
#include "verbs/private.h"

/* Gives a new PD its keys, from a region over all of memory if the device has none to offer. */
static int pd_get_keys(struct ib_pd *pd, const char *caller)
{
	struct ib_device *device = pd->device;
	bool has_lkey = device->attrs.kernel_cap_flags & IBK_LOCAL_DMA_LKEY;
	bool wants_rkey = pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY;
	int access = (has_lkey ? 0 : IB_ACCESS_LOCAL_WRITE) |
		     (wants_rkey ? IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE : 0);
	struct ib_mr *all;

	if (has_lkey)
		pd->local_dma_lkey = device->local_dma_lkey;
	if (!access)
		return 0;

	if (!device->ops.get_dma_mr)
		return verbs_missing(why_object(device, 0, WHY_PD, 0), "get a DMA MR");
	all = device->ops.get_dma_mr(pd, access);
	if (IS_ERR(all))
		return verbs_refused(why_object(device, 0, WHY_PD, 0), "get a DMA MR",
				     PTR_ERR(all));
	/* It is part of the PD: neither tracked, nor counted as a user. */
	all->type = IB_MR_TYPE_DMA;
	all->pd = pd;
	all->device = device;
	all->need_inval = false;
	all->uobject = NULL;
	pd->__internal_mr = all;

	if (!has_lkey)
		pd->local_dma_lkey = all->lkey;
	if (wants_rkey) {
		pd->unsafe_global_rkey = all->rkey;
		pr_warn("%s: %s uses an unsafe global rkey, which opens all memory to its peers\n",
			device->name, caller);
	}
	return 0;
}

/**
 * __ib_alloc_pd() - Make a protection domain for a kernel ULP
 * @device: the device
 * @flags: IB_PD_UNSAFE_GLOBAL_RKEY, or 0
 * @caller: the ULP's name
 *
 * Return: the PD, whose local_dma_lkey reaches any DMA address, or an error pointer.
 */
struct ib_pd *__ib_alloc_pd(struct ib_device *device, unsigned int flags, const char *caller)
{
	struct ib_pd *pd __free(kfree) = NULL;
	int err;

	if (!device->ops.alloc_pd)
		return ERR_PTR(verbs_missing(why_object(device, 0, WHY_PD, 0), "allocate PD"));
	pd = rdma_zalloc_drv_obj(device, ib_pd);
	if (!pd)
		return ERR_PTR(-ENOMEM);
	pd->flags = flags;
	pd->device = device;
	verbs_res_init(&pd->res, RDMA_RESTRACK_PD, caller);

	err = verbs_call(why_object(device, 0, WHY_PD, 0), "allocate PD",
			 device->ops.alloc_pd, pd, NULL);
	if (verbs_res_created(&pd->res, err))
		return ERR_PTR(err);

	err = pd_get_keys(pd, caller);
	if (err) {
		ib_dealloc_pd_user(no_free_ptr(pd), NULL);
		return ERR_PTR(err);
	}
	return_ptr(pd);
}
EXPORT_SYMBOL(__ib_alloc_pd);

/**
 * ib_dealloc_pd_user() - Free a protection domain
 * @pd: the PD; the caller has seen to it that nothing uses it
 * @udata: NULL for a kernel ULP
 *
 * Return: 0, or the driver's error, after which the PD still exists.
 */
int ib_dealloc_pd_user(struct ib_pd *pd, struct ib_udata *udata)
{
	struct ib_device *device = pd->device;
	struct ib_mr *all = pd->__internal_mr;
	int err;

	rdma_restrack_begin_del(&pd->res);
	if (all) {
		verbs_call(why_tracked(device, WHY_PD, pd), "free a PD's DMA MR",
			   device->ops.dereg_mr, all, NULL);
		pd->__internal_mr = NULL;
	}
	err = verbs_call(why_tracked(device, WHY_PD, pd), "free PD",
			 device->ops.dealloc_pd, pd, udata);
	if (!verbs_res_destroyed(&pd->res, err))
		kfree(pd);
	return err;
}
EXPORT_SYMBOL(ib_dealloc_pd_user);
