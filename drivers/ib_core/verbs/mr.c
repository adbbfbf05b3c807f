// SPDX-License-Identifier: GPL-2.0
/* The memory regions that are registered in a protection domain. */
#include <rdma/signature.h>

#include "verbs/private.h"
#include "verbs/trace.h"

#define why_new_mr(pd) why_object((pd)->device, 0, WHY_MR, 0)

/* Fills in the core's part of a region that a driver has allocated, and publishes it. */
static struct ib_mr *mr_adopt(struct ib_mr *mr, struct ib_pd *pd, enum ib_mr_type type,
			      struct ib_sig_attrs *signature)
{
	mr->type = type;
	mr->sig_attrs = signature;
	mr->need_inval = false;
	mr->uobject = NULL;
	mr->dm = NULL;
	mr->device = pd->device;
	mr->pd = pd;
	atomic_inc(&pd->usecnt);

	verbs_res_inherit(&mr->res, RDMA_RESTRACK_MR, pd);
	rdma_restrack_add(&mr->res);
	trace_verbena_mr_create(mr);
	return mr;
}

struct ib_mr *ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access)
{
	struct ib_device *device = pd->device;
	struct ib_mr *mr;

	if (access & IB_ACCESS_ON_DEMAND &&
	    !(device->attrs.kernel_cap_flags & IBK_ON_DEMAND_PAGING))
		return refuse_ptr(why_new_mr(pd), -EINVAL,
				  "register MR: the device cannot page on demand");
	if (!device->ops.reg_user_mr)
		return ERR_PTR(verbs_missing(why_new_mr(pd), "register MR"));

	mr = device->ops.reg_user_mr(pd, start, length, iova, access, NULL);
	if (IS_ERR(mr))
		return refuse_ptr(why_new_mr(pd), PTR_ERR(mr),
				  "register MR: the driver refused %llu bytes with access %#x; its limit is %llu",
				  length, access, device->attrs.max_mr_size);
	mr->length = length;
	mr->iova = iova;
	return mr_adopt(mr, pd, IB_MR_TYPE_USER, NULL);
}
EXPORT_SYMBOL(ib_reg_user_mr);

/**
 * ib_alloc_mr() - Make an empty region, for ib_map_mr_sg() and fast registration
 * @pd: its protection domain
 * @type: IB_MR_TYPE_MEM_REG or IB_MR_TYPE_SG_GAPS
 * @entries: how many pages, or with gaps how many pieces, it must be able to hold
 *
 * Return: the region, or an error pointer.
 */
struct ib_mr *ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 entries)
{
	struct ib_device *device = pd->device;
	struct ib_mr *mr;

	if (!device->ops.alloc_mr)
		return ERR_PTR(verbs_missing(why_new_mr(pd), "allocate MR"));
	if (type == IB_MR_TYPE_INTEGRITY)
		return refuse_ptr(why_new_mr(pd), -EINVAL,
				  "allocate MR: an integrity MR comes from ib_alloc_mr_integrity()");

	mr = device->ops.alloc_mr(pd, type, entries);
	if (IS_ERR(mr))
		return refuse_ptr(why_new_mr(pd), PTR_ERR(mr),
				  "allocate MR: the driver refused type %d with %u pages; its limit is %u",
				  type, entries, device->attrs.max_fast_reg_page_list_len);
	return mr_adopt(mr, pd, type, NULL);
}
EXPORT_SYMBOL(ib_alloc_mr);

/**
 * ib_alloc_mr_integrity() - Make an empty region for data with protection information
 * @pd: its protection domain
 * @data_entries: how many pieces of data it must be able to hold
 * @meta_entries: and how many of protection information; at least one
 *
 * Return: the region, or an error pointer.
 */
struct ib_mr *ib_alloc_mr_integrity(struct ib_pd *pd, u32 data_entries, u32 meta_entries)
{
	const struct ib_device_ops *ops = &pd->device->ops;
	struct ib_sig_attrs *signature __free(kfree) = NULL;
	struct ib_mr *mr;

	if (!ops->alloc_mr_integrity || !ops->map_mr_sg_pi)
		return ERR_PTR(verbs_missing(why_new_mr(pd), "allocate integrity MR"));
	if (!meta_entries)
		return refuse_ptr(why_new_mr(pd), -EINVAL,
				  "allocate integrity MR: it needs at least one metadata entry");
	signature = kzalloc(sizeof(*signature), GFP_KERNEL);
	if (!signature)
		return ERR_PTR(-ENOMEM);

	mr = ops->alloc_mr_integrity(pd, data_entries, meta_entries);
	if (IS_ERR(mr))
		return refuse_ptr(why_new_mr(pd), PTR_ERR(mr),
				  "allocate integrity MR: the driver refused %u data and %u metadata entries",
				  data_entries, meta_entries);
	return mr_adopt(mr, pd, IB_MR_TYPE_INTEGRITY, no_free_ptr(signature));
}
EXPORT_SYMBOL(ib_alloc_mr_integrity);

int ib_dereg_mr_user(struct ib_mr *mr, struct ib_udata *udata)
{
	/* The driver frees the MR, so tracking must end first, and the rest be read now. */
	atomic_t *pd_uses = &mr->pd->usecnt, *dm_uses = mr->dm ? &mr->dm->usecnt : NULL;
	struct ib_sig_attrs *signature = mr->sig_attrs;
	struct ib_device *device = mr->device;
	u32 id = mr->res.id;
	int err;

	trace_verbena_mr_destroy(mr);
	rdma_restrack_del(&mr->res);
	err = verbs_call(why_object(device, 0, WHY_MR, id), "deregister MR",
			 device->ops.dereg_mr, mr, udata);
	if (err)
		return err;

	kfree(signature);
	if (dm_uses)
		atomic_dec(dm_uses);
	atomic_dec(pd_uses);
	return 0;
}
EXPORT_SYMBOL(ib_dereg_mr_user);

int ib_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		 struct ib_sge *ranges, u32 count)
{
	int err;

	if (!pd->device->ops.advise_mr)
		return verbs_missing(why_tracked(pd->device, WHY_PD, pd), "advise MR");
	err = count ? pd->device->ops.advise_mr(pd, advice, flags, ranges, count, NULL) : 0;
	if (err)
		refuse(why_tracked(pd->device, WHY_PD, pd), err,
		       "advise MR: the driver refused advice %d with flags %#x for %u ranges",
		       advice, flags, count);
	return err;
}
EXPORT_SYMBOL(ib_advise_mr);

int ib_check_mr_status(struct ib_mr *mr, u32 checks, struct ib_mr_status *status)
{
	return verbs_call(why_tracked(mr->device, WHY_MR, mr), "check MR status",
			  mr->device->ops.check_mr_status, mr, checks, status);
}
EXPORT_SYMBOL(ib_check_mr_status);
