// SPDX-License-Identifier: GPL-2.0
/* MPT entries, which the adapter is given by command or finds stored in its table. */
#include "res/private.h"
#include "res/trace.h"

static const struct {
	enum ib_access_flags access;
	u32 flag;
} mpt_rights[] = {
	{ IB_ACCESS_LOCAL_WRITE, MTHCA_MPT_WRITE },
	{ IB_ACCESS_REMOTE_READ, MTHCA_MPT_PEER_READ },
	{ IB_ACCESS_REMOTE_WRITE, MTHCA_MPT_PEER_WRITE },
	{ IB_ACCESS_REMOTE_ATOMIC, MTHCA_MPT_PEER_ATOMIC },
};

void mthca_mpt_encode(const struct mthca_dev *dev, struct mthca_mpt *mpt, u32 key,
		      const struct mthca_region *region)
{
	u32 flags = FIELD_PREP(MTHCA_MPT_OWNER_BYTE, MTHCA_MPT_HOST_OWNS) | MTHCA_MPT_MEMORY_IO |
		    MTHCA_MPT_NOT_WINDOW | MTHCA_MPT_READ;
	u32 log_pages = 0;
	u64 mtts = 0;

	for (size_t i = 0; i < ARRAY_SIZE(mpt_rights); i++)
		if (region->access & mpt_rights[i].access)
			flags |= mpt_rights[i].flag;

	if (region->mtt) {
		mtts = mthca_mtt_address(dev, region->mtt);
		log_pages = region->page_shift - MTHCA_PAGE_SHIFT;
	} else {
		flags |= MTHCA_MPT_UNTRANSLATED;
	}

	*mpt = (struct mthca_mpt){
		.flags = cpu_to_be32(flags),
		.log_pages = cpu_to_be32(log_pages),
		.key = cpu_to_be32(mthca_key_to_entry(dev, key)),
		.pdn = cpu_to_be32(region->pdn),
		.iova = cpu_to_be64(region->iova),
		.length = cpu_to_be64(region->length),
		.mtt_high = cpu_to_be32(upper_32_bits(mtts)),
		.mtt_low = cpu_to_be32(lower_32_bits(mtts)),
	};
}

static void indexes_put(struct mthca_dev *dev, u32 first, u32 count)
{
	while (count--)
		mthca_id_put(&dev->res->mpts, first++);
}

/* Takes @count adjacent entries with memory behind them, and makes a key for the first. */
static int entries_get(struct mthca_dev *dev, u32 count, u32 *key)
{
	struct mthca_ids *ids = &dev->res->mpts;
	u32 number, first;
	int err;

	err = count == 1 ? mthca_id_get(ids, &number, GFP_KERNEL) :
			   mthca_id_get_block(ids, count, &number);
	if (err) {
		mthca_refuse(dev, err, "the MPT has no room for another region; see num_mpt");
		return err;
	}

	*key = mthca_key_make(dev, number);
	first = mthca_key_index(dev, *key);
	err = mthca_table_get(dev, MTHCA_TABLE_MPT, first, count);
	if (err)
		indexes_put(dev, first, count);
	return err;
}

static void entries_put(struct mthca_dev *dev, u32 first, u32 count)
{
	mthca_table_put(dev, MTHCA_TABLE_MPT, first, count);
	indexes_put(dev, first, count);
}

int mthca_mpt_create(struct mthca_dev *dev, const struct mthca_region *region, u32 *key)
{
	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	u32 new_key, index;
	int err;

	if (IS_ERR(box))
		return PTR_ERR(box);
	err = entries_get(dev, 1, &new_key);
	if (err)
		return err;

	index = mthca_key_index(dev, new_key);
	mthca_mpt_encode(dev, box->data, new_key, region);
	err = mthca_command(dev, SW2HW_MPT, .in = box->dma, .index = index);
	if (err) {
		entries_put(dev, index, 1);
		return err;
	}
	trace_mthca_region(dev, new_key, region);
	*key = new_key;
	return 0;
}

void mthca_mpt_destroy(struct mthca_dev *dev, u32 key)
{
	u32 index = mthca_key_index(dev, key);

	mthca_reclaim(dev, HW2SW_MPT, .variant = MTHCA_MPT_DISCARD, .index = index);
	trace_mthca_region_end(dev, key);
	entries_put(dev, index, 1);
}

/* The owner has the entry's first byte to itself, so that one store hands the entry over. */
static void entries_hand_to(struct mthca_dev *dev, u32 first, u32 count, enum mthca_mpt_owner owner)
{
	const struct mthca_table *table = &dev->tables[MTHCA_TABLE_MPT];

	while (count--)
		table->backing->ops->store_byte(table->backing, mthca_entry_offset(table, first++),
						owner);
	/* The adapter must see this before any change to the entry or its MTTs, or any doorbell. */
	wmb();
}

int mthca_mpt_reserve(struct mthca_dev *dev, u32 span, u32 *key)
{
	int err;

	if (READ_ONCE(dev->dead))
		return -EIO;

	err = entries_get(dev, span, key);
	if (!err)
		entries_hand_to(dev, mthca_key_index(dev, *key), span, MTHCA_MPT_HOST_OWNS);
	return err;
}

void mthca_mpt_release(struct mthca_dev *dev, u32 span, u32 key)
{
	u32 first = round_down(mthca_key_index(dev, key), span);

	if (!READ_ONCE(dev->dead))
		entries_hand_to(dev, first, span, MTHCA_MPT_HOST_OWNS);
	mthca_reclaim(dev, SYNC_TPT);
	trace_mthca_region_end(dev, key);
	entries_put(dev, first, span);
}

void mthca_mpt_store(struct mthca_dev *dev, u32 key, const struct mthca_region *region)
{
	const struct mthca_table *table = &dev->tables[MTHCA_TABLE_MPT];
	u32 index = mthca_key_index(dev, key);
	union {
		struct mthca_mpt fields;
		__be64 words[sizeof(struct mthca_mpt) / sizeof(__be64)];
	} entry;

	mthca_mpt_encode(dev, &entry.fields, key, region);
	/* A mailbox leaves this out, but an entry in the table has its key twice. */
	entry.fields.local_key = entry.fields.key;

	entries_hand_to(dev, index, 1, MTHCA_MPT_HOST_OWNS);
	table->backing->ops->store(table->backing, mthca_entry_offset(table, index), entry.words,
				   ARRAY_SIZE(entry.words));
	/* A peer can make the adapter read the entry at any time: it must never be half written. */
	wmb();
	entries_hand_to(dev, index, 1, MTHCA_MPT_ADAPTER_OWNS);
	trace_mthca_region(dev, key, region);
}

void mthca_mpt_revoke(struct mthca_dev *dev, u32 key)
{
	entries_hand_to(dev, mthca_key_index(dev, key), 1, MTHCA_MPT_HOST_OWNS);
	trace_mthca_region_end(dev, key);
}
