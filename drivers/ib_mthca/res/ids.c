// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers for table entries. The IDA alone keeps them unique, so callers that race over
 * &mthca_ids.next disturb nothing but the order.
 */
#include <verbena/xarray.h>

#include "res/res.h"

void mthca_ids_init(struct mthca_ids *ids, u32 first, u32 entries, u32 mask)
{
	ida_init(&ids->used);
	ids->first = first;
	ids->entries = entries;
	ids->mask = mask;
	atomic_set(&ids->next, 0);
}

void mthca_ids_destroy(struct mthca_ids *ids)
{
	WARN_ON_ONCE(verbena_xa_in_use(&ids->used.xa));
	ida_destroy(&ids->used);
}

int mthca_id_get(struct mthca_ids *ids, u32 *number, gfp_t gfp)
{
	u32 next = atomic_read(&ids->next), last = ids->entries - 1;
	u32 lap = next & ~last;
	int index;

	if (ids->first >= ids->entries)
		return -ENOMEM;

	index = ida_alloc_range(&ids->used, max(next & last, ids->first), last, gfp);
	if (index == -ENOSPC) {
		lap += ids->entries;
		index = ida_alloc_range(&ids->used, ids->first, last, gfp);
	}
	if (index < 0)
		return -ENOMEM;

	atomic_set(&ids->next, lap + index + 1);
	*number = (lap + index) & ids->mask;
	/* A QP number of all ones means multicast. */
	if (*number == ids->mask)
		*number = index;
	return 0;
}

/* Takes all of these indexes or none. -ENOSPC if one is out. */
static int block_claim(struct mthca_ids *ids, u32 start, u32 count)
{
	for (u32 index = start; index < start + count; index++) {
		int got = ida_alloc_range(&ids->used, index, index, GFP_KERNEL);

		if (got < 0) {
			while (index > start)
				ida_free(&ids->used, --index);
			return got;
		}
	}
	return 0;
}

int mthca_id_get_block(struct mthca_ids *ids, u32 count, u32 *number)
{
	u32 next = ALIGN((u32)atomic_read(&ids->next), count);

	for (u32 tries = ids->entries / count; tries; tries--, next += count) {
		u32 start = next & (ids->entries - 1);
		int err = start < ids->first ? -ENOSPC : block_claim(ids, start, count);

		if (err == -ENOSPC)
			continue;
		if (err)
			return err;
		atomic_set(&ids->next, next + count);
		*number = next & ids->mask;
		return 0;
	}
	return -ENOMEM;
}

void mthca_id_put(struct mthca_ids *ids, u32 number)
{
	ida_free(&ids->used, number & (ids->entries - 1));
}
