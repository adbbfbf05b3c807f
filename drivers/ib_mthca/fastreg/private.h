/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of fastreg/ share. Documentation/fastreg.md has the design.
 *
 * Lock order: &mthca_fastreg.visit_mutex -> a CQ's lock -> a send queue's lock -> a region's lock
 * -> &mthca_fastreg.lock. The lock of &mthca_fastreg.regions is a leaf.
 */
#ifndef MTHCA_FASTREG_PRIVATE_H
#define MTHCA_FASTREG_PRIVATE_H

#include <linux/kref.h>
#include <linux/workqueue.h>

#include "fastreg/fastreg.h"

/**
 * struct mthca_fastreg - An adapter's share of it
 * @dev: the adapter
 * @span: how many MPT entries a region has
 * @user_bits: the bits of a region's key that its user may change
 * @regions: each &struct mthca_fast_mr, by its first MPT index; the lock is irq-safe
 * @sync: runs SYNC_TPT
 * @queue: runs @work; storage depends on it to write memory back
 * @work: runs mthca_fastreg_round()
 * @visit_mutex: keeps the QP that a round has taken off @stalled from being freed
 * @lock: protects the rest
 * @stalled: the QPs that hold WQEs back
 * @syncs_begun: the number of the last SYNC_TPT that was started. A ticket is such a number.
 * @syncs_ended: and of the last that finished
 * @sync_wanted: an entry was revoked since the last one was started
 */
struct mthca_fastreg {
	struct mthca_dev *dev;
	u32 span;
	u32 user_bits;
	struct xarray regions;
	void (*sync)(struct mthca_dev *dev);
	struct workqueue_struct *queue;
	struct delayed_work work;
	struct mutex visit_mutex;	/* see above */
	spinlock_t lock;		/* see above */
	struct list_head stalled;
	u64 syncs_begun;
	u64 syncs_ended;
	bool sync_wanted;
};

/**
 * struct mthca_fast_mr - A region from ib_alloc_mr()
 * @ib: the core's part
 * @users: its owner, and each request that has yet to be carried out
 * @fastreg: its adapter's
 * @pdn: its PD
 * @mtt: where the adapter finds its pages
 * @max_pages: the size of @pages
 * @nr_pages: how many the last mapping listed. This and @pages are the owner's to serialise.
 * @pages: their bus addresses
 * @lock: protects the rest
 * @key: its key, give or take &mthca_fastreg.user_bits
 * @mappings: how often @pages was rewritten
 * @promised: the last request that was posted for it was a registration
 * @promised_key: the key of the last such registration, or the one that the region began with
 * @live: the MPT has an entry for it
 * @live_key: with this key
 * @ticket: the adapter may have its last entry cached until this SYNC_TPT ends
 * @gone: its owner has freed it
 */
struct mthca_fast_mr {
	struct ib_mr ib;
	struct kref users;
	struct mthca_fastreg *fastreg;
	u32 pdn;
	struct mthca_mtt mtt;
	u32 max_pages;
	u32 nr_pages;
	u64 *pages;
	spinlock_t lock;		/* see above */
	u32 key;
	u32 mappings;
	bool promised;
	u32 promised_key;
	bool live;
	u32 live_key;
	u64 ticket;
	bool gone;
};

#define to_mthca_fast_mr(p) container_of(p, struct mthca_fast_mr, ib)

/**
 * struct mthca_fast_request - A registration or an invalidation, beside its NOP in a send queue
 * @mr: its region, with a reference, until it is carried out; then NULL
 * @ticket: the NOP is held back until this SYNC_TPT ends
 * @waits: it is not to be carried out until an earlier send has completed
 * @after: which one: the value of &mthca_wq.posted just after that was built
 * @revokes: it may take a key away
 * @page_shift: a registration's, as are the rest
 * @key: the new key
 * @access: enum ib_access_flags
 * @mappings: what the region's count was at the post
 * @nr_pages: likewise
 * @iova: likewise
 * @length: likewise
 */
struct mthca_fast_request {
	struct mthca_fast_mr *mr;
	u64 ticket;
	bool waits;
	u32 after;
	bool revokes;
	u8 page_shift;
	u32 key;
	int access;
	u32 mappings;
	u32 nr_pages;
	u64 iova;
	u64 length;
};

/**
 * struct mthca_fast_qp - A send queue's share, under its lock
 * @qp: whose it is
 * @node: in &mthca_fastreg.stalled, under that lock
 * @held: the index of the first WQE that the adapter has not been given
 * @cursor: the index of the first whose request, if it has one, has not been carried out
 * @passed: how many WQEs came before that one, as &mthca_wq.posted counts them
 * @last_signalled: that count just after the last send that will have a CQE
 * @last_user: and just after the last that names memory other than by the PD's own key
 * @waiting: the request at @cursor waits for a completion; read without the lock
 * @requests: one for each WQE; an ordinary send's has no region and no ticket
 */
struct mthca_fast_qp {
	struct mthca_qp *qp;
	struct list_head node;
	u32 held;
	u32 cursor;
	u32 passed;
	u32 last_signalled;
	u32 last_user;
	bool waiting;
	struct mthca_fast_request requests[];
};

/* sync.c */
int mthca_fastreg_start(struct mthca_dev *dev);
void mthca_fastreg_stop(struct mthca_dev *dev);
/* For an entry that has just been revoked. The caller sees to it that a round follows. */
u64 mthca_ticket_take(struct mthca_fastreg *fastreg);
bool mthca_ticket_served(struct mthca_fastreg *fastreg, u64 ticket);
/* Has a round visit the QP, within @delay jiffies. */
void mthca_fastreg_stall(struct mthca_fastreg *fastreg, struct mthca_fast_qp *fast,
			 unsigned long delay);
void mthca_fastreg_round(struct mthca_fastreg *fastreg);

/* region.c */
extern const struct ib_device_ops mthca_fast_mr_ops;
/* These two leave the MPT entries and the MTTs to the caller. */
struct mthca_fast_mr *mthca_fast_mr_new(struct ib_pd *pd, u32 key, const struct mthca_mtt *mtt,
					u32 max_pages);
void mthca_fast_mr_end(struct mthca_fast_mr *mr);
/* Each checks a work request and fills in @request, or refuses it and changes nothing. */
int mthca_request_register(struct mthca_qp *qp, const struct ib_reg_wr *wr,
			   struct mthca_fast_request *request);
int mthca_request_invalidate(struct mthca_qp *qp, u32 key, struct mthca_fast_request *request);
/* False if it has to be tried again after a SYNC_TPT. */
bool mthca_request_carry_out(struct mthca_fast_request *request, bool registers);
/* Lets go of its region, if it still has one. */
void mthca_request_finish(struct mthca_fast_request *request);

/* queue.c */
int mthca_fastreg_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad_wr);
void mthca_fastreg_visit(struct mthca_qp *qp);

#endif
