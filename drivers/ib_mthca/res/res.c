// SPDX-License-Identifier: GPL-2.0
/* Starts and stops an adapter's allocators, and takes the driver's own share of each. */
#include <linux/io.h>

#include "res/private.h"

#define CREATE_TRACE_POINTS
#include "res/trace.h"

#define PDN_MASK GENMASK(23, 0)
/* Entries 0 and 1 would allow the keys 0, which is "none", and MTHCA_KEY_END_OF_LIST. */
#define FIRST_USABLE_MPT 2

static int allocators_open(struct mthca_dev *dev)
{
	const struct mthca_table *uars = &dev->tables[MTHCA_TABLE_UAR_SCRATCH];
	const struct mthca_table *mpts = &dev->tables[MTHCA_TABLE_MPT];
	const struct mthca_table *mtts = &dev->tables[MTHCA_TABLE_MTT];
	struct mthca_resources *res = kzalloc(sizeof(*res), GFP_KERNEL);
	int err;

	if (!res)
		return -ENOMEM;
	err = mthca_segments_init(&res->segments, mtts->entries, mtts->reserved);
	if (err) {
		mthca_err(dev, "cannot manage %u MTT segments, %u of them reserved; see num_mtt\n",
			  mtts->entries, mtts->reserved);
		kfree(res);
		return err;
	}

	mthca_ids_init(&res->pds, dev->caps.reserved_pds, dev->caps.nr_pds, PDN_MASK);
	mthca_ids_init(&res->mpts, max_t(u32, mpts->reserved, FIRST_USABLE_MPT), mpts->entries,
		       U32_MAX);
	/* Adapters have only ever been driven with the UAR after the reserved ones left alone. */
	mthca_ids_init(&res->uars, uars->reserved + 1, uars->entries, uars->entries - 1);
	dev->res = res;
	return 0;
}

static void allocators_close(struct mthca_dev *dev)
{
	struct mthca_resources *res = dev->res;

	mthca_ids_destroy(&res->uars);
	mthca_ids_destroy(&res->mpts);
	mthca_ids_destroy(&res->pds);
	mthca_segments_destroy(&res->segments);
	kfree(res);
	dev->res = NULL;
}

static int kernel_uar_open(struct mthca_dev *dev)
{
	int err = mthca_id_get(&dev->res->uars, &dev->uar_index, GFP_KERNEL);

	if (err)
		return err;
	dev->uar = pci_iomap_range(dev->pdev, MTHCA_BAR_UARS, dev->uar_index * PAGE_SIZE,
				   PAGE_SIZE);
	if (!dev->uar) {
		mthca_id_put(&dev->res->uars, dev->uar_index);
		return -ENOMEM;
	}
	return 0;
}

static void kernel_uar_close(struct mthca_dev *dev)
{
	pci_iounmap(dev->pdev, dev->uar);
	dev->uar = NULL;
	mthca_id_put(&dev->res->uars, dev->uar_index);
}

int mthca_resources_open(struct mthca_dev *dev)
{
	int err;

	err = allocators_open(dev);
	if (err)
		return err;
	err = kernel_uar_open(dev);
	if (err)
		goto close_allocators;
	err = mthca_records_open(dev);
	if (err)
		goto close_uar;
	err = mthca_pdn_get(dev, &dev->pdn);
	if (err)
		goto close_records;
	return 0;

close_records:
	mthca_records_close(dev);
close_uar:
	kernel_uar_close(dev);
close_allocators:
	allocators_close(dev);
	return err;
}

void mthca_resources_close(struct mthca_dev *dev)
{
	mthca_pdn_put(dev, dev->pdn);
	mthca_records_close(dev);
	kernel_uar_close(dev);
	allocators_close(dev);
}
