/* SPDX-License-Identifier: GPL-2.0 */
/* What queues and verbs are built from. Everything sleeps unless it says otherwise. */
#ifndef MTHCA_RES_H
#define MTHCA_RES_H

#include <linux/idr.h>

#include "mthca.h"

/* res/icm.c: host memory that a mem-free adapter is lent, with MAP_FA or MAP_ICM_AUX. */
struct mthca_loan;
struct mthca_loan *mthca_loan_firmware(struct mthca_dev *dev, u32 adapter_pages);
struct mthca_loan *mthca_loan_auxiliary(struct mthca_dev *dev, u64 adapter_pages);
/* Unmaps and frees it. Ignores NULL and error pointers. */
void mthca_loan_recall(struct mthca_dev *dev, struct mthca_loan *loan);

/*
 * res/table.c. Opening comes once the profile has filled in dev->tables and before INIT_HCA; it
 * backs the reserved entries, and the EQ and group tables whole. Closing comes after CLOSE_HCA.
 */
int mthca_tables_open(struct mthca_dev *dev);
void mthca_tables_close(struct mthca_dev *dev);
/* Makes sure of memory behind these entries, and lets go of it. Card memory is always there. */
int mthca_table_get(struct mthca_dev *dev, enum mthca_table_kind kind, u32 first, u32 count);
void mthca_table_put(struct mthca_dev *dev, enum mthca_table_kind kind, u32 first, u32 count);

/*
 * res/res.c, after INIT_HCA: the allocators, the kernel's UAR and doorbell records, and the
 * driver's PD. It sets dev->uar, dev->uar_index and dev->pdn.
 */
int mthca_resources_open(struct mthca_dev *dev);
void mthca_resources_close(struct mthca_dev *dev);

/**
 * struct mthca_ids - Numbers for the entries of a table, handed out in rotation
 * @used: the indexes that are out
 * @first: the lowest index
 * @entries: the table's size, a power of two
 * @mask: the bits that a number may have. Those above the index change with each lap, so that a
 *	stale packet or key seldom names a new object.
 * @next: the number to try next
 */
struct mthca_ids {
	struct ida used;
	u32 first;
	u32 entries;
	u32 mask;
	atomic_t next;
};

void mthca_ids_init(struct mthca_ids *ids, u32 first, u32 entries, u32 mask);
void mthca_ids_destroy(struct mthca_ids *ids);
/* Any context that @gfp allows. -ENOMEM if the table is full. */
int mthca_id_get(struct mthca_ids *ids, u32 *number, gfp_t gfp);
/* @count numbers from a multiple of @count, which is a power of two. Each is put by itself. */
int mthca_id_get_block(struct mthca_ids *ids, u32 count, u32 *number);
void mthca_id_put(struct mthca_ids *ids, u32 number);

/* res/pdn.c */
int mthca_pdn_get(struct mthca_dev *dev, u32 *pdn);
void mthca_pdn_put(struct mthca_dev *dev, u32 pdn);

/*
 * A process's numbers, each with a count of its holders in @owned. The core does not know that a
 * CQ has a PD, and lets the PD go first; its number must not then pass to another owner.
 *
 * Adopting makes the caller the first holder. Holding fails if @owned lacks the number. The last
 * release puts it.
 */
int mthca_pdn_adopt(struct xarray *owned, u32 pdn);
bool mthca_pdn_hold(struct xarray *owned, u32 pdn);
void mthca_pdn_release(struct mthca_dev *dev, struct xarray *owned, u32 pdn);

/* res/mtt.c: a run of page addresses. A zeroed one is empty, and freeing that does nothing. */
struct mthca_mtt {
	u32 first_segment;
	u32 segments;
};

/* As many pages as one WRITE_MTT takes, and so a good number to write at a time. */
#define MTHCA_MTT_BATCH 510

int mthca_mtt_alloc(struct mthca_dev *dev, struct mthca_mtt *mtt, u32 pages);
void mthca_mtt_free(struct mthca_dev *dev, struct mthca_mtt *mtt);
/* Fill a run from its start to its end: the entry after the last one written may be cleared. */
int mthca_mtt_write(struct mthca_dev *dev, const struct mthca_mtt *mtt, u32 first,
		    const u64 *pages, u32 count);

/**
 * struct mthca_region - What an MPT entry says
 * @pdn: its PD
 * @access: enum ib_access_flags
 * @iova: its first byte
 * @length: its size
 * @page_shift: the size of the pages in @mtt
 * @mtt: its pages; NULL for a region of bus addresses
 */
struct mthca_region {
	u32 pdn;
	int access;
	u64 iova;
	u64 length;
	u8 page_shift;
	const struct mthca_mtt *mtt;
};

/* This key ends a scatter list whose WQE has no size of its own, so no region may have it. */
#define MTHCA_KEY_END_OF_LIST 0x100
/* The bits that ib_update_fast_reg_key() replaces. */
#define MTHCA_KEY_CONSUMER_BITS 0xff

/* res/mpt.c. A key is in the form that WQEs, contexts and peers use. */
int mthca_mpt_create(struct mthca_dev *dev, const struct mthca_region *region, u32 *key);
void mthca_mpt_destroy(struct mthca_dev *dev, u32 key);

/*
 * res/key.c, in any context. An MPT entry holds its key in a form whose low bits are the entry's
 * index. A consumer may change the low 8 bits of the form that it sees, with
 * ib_update_fast_reg_key(), and the effect depends on the adapter:
 *
 * - Mem-free: the consumer's form is the entry's, rotated left by 8 bits. The consumer changes the
 *   entry's bits 31:24, so all 256 keys name the same entry.
 * - Sinai: bits 3 and 23 of the entry's form must also agree. They are the consumer's bits 11 and
 *   31, so a key from this driver keeps the rule whatever its low 8 bits become.
 * - Tavor: the two forms are the same. The consumer changes the index, so the 256 keys name 256
 *   adjacent entries. A region that moves to a new key leaves the old one's entry to be revoked.
 */
u32 mthca_key_to_entry(const struct mthca_dev *dev, u32 key);
u32 mthca_key_from_entry(const struct mthca_dev *dev, u32 entry_key);
u32 mthca_key_index(const struct mthca_dev *dev, u32 key);
/* How many MPT entries the 256 variants of a key name: 1, or on a Tavor up to 256. */
u32 mthca_key_span(const struct mthca_dev *dev);

/*
 * Regions that the host writes straight into the tables, with no command. All of it needs
 * mthca_direct_access(), which is false on a Tavor whose memory is hidden or not mapped.
 *
 * The adapter caches both tables, so what a store replaces or revokes may go on working until
 * SYNC_TPT has finished. The caller serialises the stores to an entry or a run.
 */
bool mthca_direct_access(const struct mthca_dev *dev);
/* Reserves and backs @span entries, aligned to that power of two. They start out revoked. */
int mthca_mpt_reserve(struct mthca_dev *dev, u32 span, u32 *key);
/* Takes any variant. It revokes the entries and runs SYNC_TPT, so their MTTs may then be freed. */
void mthca_mpt_release(struct mthca_dev *dev, u32 span, u32 key);

/*
 * The three stores work in any context, and each is ordered before any later store, doorbell or
 * command. Revoke an entry before changing its MTTs, and store the MTTs before the entry.
 *
 * Linux's fast memory regions changed only the key, start and length of an entry that SW2HW_MPT
 * had set up. That an adapter accepts an entry written whole is known only of the model.
 */
void mthca_mtt_store(struct mthca_dev *dev, const struct mthca_mtt *mtt, u32 first,
		     const u64 *pages, u32 count);
/* @key is a variant of a reserved key. @region->page_shift is from 12 to 31. */
void mthca_mpt_store(struct mthca_dev *dev, u32 key, const struct mthca_region *region);
void mthca_mpt_revoke(struct mthca_dev *dev, u32 key);

/**
 * struct mthca_memory - Zeroed, coherent memory
 * @chunk_shift: each chunk has 1 << this bytes, and no fewer than a page
 * @chunk_mask: the bits of an offset within one
 * @nr_chunks: 0 if nothing is allocated; freeing then does nothing
 * @chunks: the memory
 */
struct mthca_memory {
	u8 chunk_shift;
	u32 chunk_mask;
	u32 nr_chunks;
	struct mthca_chunk {
		void *cpu;
		dma_addr_t dma;
	} *chunks;
};

static inline void *mthca_memory_at(const struct mthca_memory *memory, u32 offset)
{
	return memory->chunks[offset >> memory->chunk_shift].cpu + (offset & memory->chunk_mask);
}

/**
 * struct mthca_buf - Memory for a queue, registered from address 0. A zeroed one may be freed.
 * @key: what the adapter reaches it by
 * @memory: what the host reaches it by
 * @mtt: its pages
 */
struct mthca_buf {
	u32 key;
	struct mthca_memory memory;
	struct mthca_mtt mtt;
};

/* @access is 0 for a queue that the adapter only reads, or IB_ACCESS_LOCAL_WRITE. */
int mthca_buf_alloc(struct mthca_dev *dev, struct mthca_buf *buf, size_t bytes, u32 pdn,
		    int access);
void mthca_buf_free(struct mthca_dev *dev, struct mthca_buf *buf);

/* Any context. */
static inline void *mthca_buf_at(const struct mthca_buf *buf, u32 offset)
{
	return mthca_memory_at(&buf->memory, offset);
}

/* res/uar.c: a process's doorbell page, and the pages of doorbell records that it has pinned. */
struct mthca_uar {
	u32 index;
	unsigned long pfn;
	struct mthca_user_pages *pages;
};

int mthca_uar_alloc(struct mthca_dev *dev, struct mthca_uar *uar);
void mthca_uar_free(struct mthca_dev *dev, struct mthca_uar *uar);

enum mthca_record_type {
	MTHCA_RECORD_CQ_CONSUMER = 1,
	MTHCA_RECORD_CQ_ARM = 2,
	MTHCA_RECORD_SQ = 3,
	MTHCA_RECORD_RQ = 4,
	MTHCA_RECORD_SRQ = 5,
};

/**
 * struct mthca_record - A doorbell record. Where UARs have no context, none is ever held.
 * @held: there is something to put
 * @index: its place in its UAR's context
 * @words: its two words, if it is the kernel's
 * @owner: its UAR, if it is a process's
 */
struct mthca_record {
	bool held;
	u32 index;
	__be32 *words;
	struct mthca_uar *owner;
};

/* res/record.c. Both succeed, leaving @record zeroed, on an adapter that uses no records. */
int mthca_record_alloc(struct mthca_dev *dev, struct mthca_record *record,
		       enum mthca_record_type type, u32 queue_number);
/* @index and @user_page come from user space. The page stays pinned until @uar is freed. */
int mthca_record_pin(struct mthca_dev *dev, struct mthca_record *record, struct mthca_uar *uar,
		     u32 index, u64 user_page);
void mthca_record_put(struct mthca_dev *dev, struct mthca_record *record);

#endif
