/* SPDX-License-Identifier: GPL-2.0 */
/* The adapter's formats for ICM mappings, MTTs, MPT entries and doorbell records. */
#ifndef MTHCA_RES_LAYOUT_H
#define MTHCA_RES_LAYOUT_H

#include "cmd/cmd.h"
#include "res/res.h"

/* An item in the mailbox of MAP_FA, MAP_ICM_AUX or MAP_ICM. Only the last reads @icm_address. */
struct mthca_mapping {
	__be64 icm_address;
	__be64 block;
};

static_assert(sizeof(struct mthca_mapping) == 16);

/* The rest of @block is a bus address, which is a multiple of the block's size. */
#define MTHCA_MAPPING_LOG_PAGES GENMASK_ULL(11, 0)

/* The rest of an MTT is a page's bus address. */
#define MTHCA_MTT_PRESENT BIT_ULL(0)
#define MTHCA_MTT_BYTES sizeof(__be64)

/* The mailbox of WRITE_MTT. */
struct mthca_mtt_list {
	__be64 destination;
	__be64 reserved;
	__be64 mtts[MTHCA_MTT_BATCH];
};

static_assert(sizeof(struct mthca_mtt_list) == MTHCA_MAILBOX_BYTES);

struct mthca_mpt {
	__be32 flags;
	__be32 log_pages;
	__be32 key;
	__be32 pdn;
	__be64 iova;
	__be64 length;
	__be32 local_key;
	__be32 windows[2];
	__be32 mtt_high;
	__be32 mtt_low;
	__be32 reserved[3];
};

static_assert(sizeof(struct mthca_mpt) == 64);

#define MTHCA_MPT_OWNER_BYTE GENMASK(31, 24)
#define MTHCA_MPT_MEMORY_IO BIT(17)
#define MTHCA_MPT_PEER_ATOMIC BIT(14)
#define MTHCA_MPT_PEER_WRITE BIT(13)
#define MTHCA_MPT_PEER_READ BIT(12)
#define MTHCA_MPT_WRITE BIT(11)
#define MTHCA_MPT_READ BIT(10)
#define MTHCA_MPT_UNTRANSLATED BIT(9)
#define MTHCA_MPT_NOT_WINDOW BIT(8)

enum mthca_mpt_owner {
	MTHCA_MPT_ADAPTER_OWNS = 0x00,
	MTHCA_MPT_HOST_OWNS = 0xf0,
};

/* The variant of HW2SW_MPT that does not hand the entry back in a mailbox. */
#define MTHCA_MPT_DISCARD 1

/* The two bits of an entry's key that a Sinai wants to be equal. */
#define MTHCA_SINAI_KEY_BIT BIT(3)
#define MTHCA_SINAI_KEY_COPY BIT(23)

/* A doorbell record, as one 64-bit word. The upper half is its counter. */
#define MTHCA_RECORD_QUEUE GENMASK_ULL(31, 8)
#define MTHCA_RECORD_TYPE GENMASK_ULL(7, 5)
#define MTHCA_RECORDS_PER_PAGE ((u32)(MTHCA_PAGE_SIZE / sizeof(__be64)))

#endif
