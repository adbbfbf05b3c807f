// SPDX-License-Identifier: GPL-2.0
/* Protection domains. */
#include <rdma/mthca-abi.h>
#include <rdma/uverbs_ioctl.h>

#include "queue/queue.h"
#include "verbs/private.h"

static int pd_give_to_user(struct mthca_pd *pd, struct ib_udata *udata)
{
	struct mthca_alloc_pd_resp reply = { .pdn = pd->pdn };

	pd->owner = rdma_udata_to_drv_context(udata, struct mthca_ucontext, ib);
	return mthca_reply(udata, &reply, sizeof(reply)) ?:
	       mthca_pdn_adopt(&pd->owner->pds, pd->pdn);
}

/* A process could guess this key, which is why its PDs never get one. */
static int pd_open_all_memory(struct mthca_dev *dev, struct mthca_pd *pd)
{
	const struct mthca_region everything = {
		.pdn = pd->pdn,
		.access = IB_ACCESS_LOCAL_WRITE,
		.length = U64_MAX,
	};

	return mthca_mpt_create(dev, &everything, &pd->dma_key);
}

static int pd_alloc(struct ib_pd *ib, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_pd *pd = to_mthca_pd(ib);
	int err;

	err = mthca_pdn_get(dev, &pd->pdn);
	if (err)
		return err;
	err = udata ? pd_give_to_user(pd, udata) : pd_open_all_memory(dev, pd);
	if (err)
		mthca_pdn_put(dev, pd->pdn);
	return err;
}

static int pd_free(struct ib_pd *ib, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_pd *pd = to_mthca_pd(ib);

	if (pd->owner) {
		mthca_pdn_release(dev, &pd->owner->pds, pd->pdn);
	} else {
		mthca_mpt_destroy(dev, pd->dma_key);
		mthca_pdn_put(dev, pd->pdn);
	}
	return 0;
}

static const struct ib_device_ops pd_ops = {
	.alloc_pd = pd_alloc,
	.dealloc_pd = pd_free,
	INIT_RDMA_OBJ_SIZE(ib_pd, mthca_pd, ib),
};

const struct mthca_part mthca_pd_part = { .ops = &pd_ops };
