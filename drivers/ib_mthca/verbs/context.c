// SPDX-License-Identifier: GPL-2.0
/* User contexts: each has a UAR, which its process maps to ring doorbells. */
#include <rdma/mthca-abi.h>

#include "queue/queue.h"
#include "verbs/private.h"

static int context_alloc(struct ib_ucontext *ib, struct ib_udata *udata)
{
	struct mthca_uar *uar = &to_mthca_ucontext(ib)->uar;
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_alloc_ucontext_resp reply = {
		.qp_tab_size = dev->tables[MTHCA_TABLE_QP].entries,
		.uarc_size = dev->tables[MTHCA_TABLE_UAR_CONTEXT].entry_bytes,
	};

	if (READ_ONCE(dev->dead))
		return mthca_refuse(dev, -EAGAIN, "no user context until the adapter is reset");
	xa_init(&to_mthca_ucontext(ib)->pds);
	return mthca_reply(udata, &reply, sizeof(reply)) ?: mthca_uar_alloc(dev, uar);
}

static void context_free(struct ib_ucontext *ib)
{
	struct mthca_ucontext *context = to_mthca_ucontext(ib);

	mthca_uar_free(to_mthca_dev(ib->device), &context->uar);
	/* An insertion that ran out of memory may have left empty nodes. */
	xa_destroy(&context->pds);
}

/* There is only the UAR to map, so the offset means nothing. */
static int context_mmap(struct ib_ucontext *ib, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1)
		return mthca_refuse(to_mthca_dev(ib->device), -EINVAL,
				    "a UAR is one page, and cannot be mapped as %lu",
				    vma_pages(vma));

	/* The core keeps track of such a mapping, and can take it away again. */
	return rdma_user_mmap_io(ib, vma, to_mthca_ucontext(ib)->uar.pfn, PAGE_SIZE,
				 pgprot_noncached(vma->vm_page_prot), NULL);
}

/*
 * That this exists lets the core remove the device from under its processes. The core destroys
 * their objects and revokes their mappings, and a context holds nothing else of a process.
 */
static void context_disassociate(struct ib_ucontext *ib)
{
}

static const struct ib_device_ops context_ops = {
	.alloc_ucontext = context_alloc,
	.dealloc_ucontext = context_free,
	.mmap = context_mmap,
	.disassociate_ucontext = context_disassociate,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mthca_ucontext, ib),
};

const struct mthca_part mthca_context_part = { .ops = &context_ops };
