// SPDX-License-Identifier: GPL-2.0
/* The two forms of a memory key, which res/res.h describes. */
#include "family.h"
#include "res/private.h"

/* It lies above the index in a table of any size. */
#define ENTRY_KEY_TOP BIT(31)

u32 mthca_key_to_entry(const struct mthca_dev *dev, u32 key)
{
	return ror32(key, dev->family->key_rotation);
}

u32 mthca_key_from_entry(const struct mthca_dev *dev, u32 entry_key)
{
	return rol32(entry_key, dev->family->key_rotation);
}

u32 mthca_key_index(const struct mthca_dev *dev, u32 key)
{
	return mthca_key_to_entry(dev, key) & (dev->tables[MTHCA_TABLE_MPT].entries - 1);
}

u32 mthca_key_span(const struct mthca_dev *dev)
{
	return mthca_key_index(dev, MTHCA_KEY_CONSUMER_BITS) + 1;
}

u32 mthca_key_make(const struct mthca_dev *dev, u32 number)
{
	/* INIT_HCA has promised this of every key, in return for faster look-ups. */
	if (dev->caps.sinai_keys) {
		number &= ~MTHCA_SINAI_KEY_COPY;
		if (number & MTHCA_SINAI_KEY_BIT)
			number |= MTHCA_SINAI_KEY_COPY;
	}
	/* Nothing could be received into a region with this key. */
	if (mthca_key_from_entry(dev, number) == MTHCA_KEY_END_OF_LIST)
		number |= ENTRY_KEY_TOP;
	return mthca_key_from_entry(dev, number);
}
