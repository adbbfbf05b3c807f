// SPDX-License-Identifier: GPL-2.0
/* PD numbers, which are all that keeps one owner's queues from another's regions. */
#include "res/private.h"

int mthca_pdn_get(struct mthca_dev *dev, u32 *pdn)
{
	int err = mthca_id_get(&dev->res->pds, pdn, GFP_KERNEL);

	if (err)
		mthca_refuse(dev, err, "all %u PDs are in use", dev->caps.nr_pds);
	return err;
}

void mthca_pdn_put(struct mthca_dev *dev, u32 pdn)
{
	mthca_id_put(&dev->res->pds, pdn);
}

int mthca_pdn_adopt(struct xarray *owned, u32 pdn)
{
	return xa_insert(owned, pdn, xa_mk_value(1), GFP_KERNEL);
}

/* Returns how many holders there were. A number with none is not there, and stays so. */
static unsigned long holders_add(struct xarray *owned, u32 pdn, int change)
{
	unsigned long before, after;

	guard(spinlock)(&owned->xa_lock);
	before = xa_to_value(xa_load(owned, pdn));
	after = before + change;
	/* Replacing an entry allocates nothing. */
	if (before)
		__xa_store(owned, pdn, after ? xa_mk_value(after) : NULL, GFP_ATOMIC);
	return before;
}

bool mthca_pdn_hold(struct xarray *owned, u32 pdn)
{
	return holders_add(owned, pdn, 1);
}

void mthca_pdn_release(struct mthca_dev *dev, struct xarray *owned, u32 pdn)
{
	if (holders_add(owned, pdn, -1) == 1)
		mthca_pdn_put(dev, pdn);
}
