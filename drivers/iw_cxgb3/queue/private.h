/* SPDX-License-Identifier: GPL-2.0 */
/* CQs and QPs, as the files of queue/ share them. */
#ifndef T3_QUEUE_PRIVATE_H
#define T3_QUEUE_PRIVATE_H

#include <linux/interrupt.h>

#include "queue/queue.h"
#include "queue/state.h"
#include "res/res.h"
#include "ring/ring.h"

/* Who uses an object: its owner until the destroy, which then waits for the others. */
struct t3_users {
	refcount_t count;
	struct completion gone;
};

static inline void t3_users_init(struct t3_users *users)
{
	refcount_set(&users->count, 1);
	init_completion(&users->gone);
}

static inline void t3_users_put(struct t3_users *users)
{
	if (refcount_dec_and_test(&users->count))
		complete(&users->gone);
}

static inline void t3_users_wait(struct t3_users *users)
{
	t3_users_put(users);
	wait_for_completion(&users->gone);
}

/**
 * struct t3_cq - A completion queue
 * @ib: the core's side
 * @id: the adapter's number for it
 * @users: notifications that are being handled. The core keeps it while a QP uses it.
 * @buffer: the CQEs, and a process's flag word
 * @offer: lets a process map @buffer; NULL for the kernel
 * @bypass: the process polls by itself, and of @ring we use only the geometry and the flag
 * @user_consumed: with @bypass, where the process counts
 * @lock: protects what follows
 * @armed: the owner is due one event
 * @calling: some CPU is in the completion handler
 * @call_again: and is to call it once more
 * @credited: on a T3A, how many CQEs the adapter knows to be consumed
 * @own_flag: the flag word, without @bypass
 * @ring: what ring/ keeps
 */
struct t3_cq {
	struct ib_cq ib;
	u32 id;
	struct t3_users users;
	struct t3_buffer *buffer;
	struct rdma_user_mmap_entry *offer;
	bool bypass;
	u32 __user *user_consumed;
	spinlock_t lock; /* see above */
	bool armed;
	bool calling;
	bool call_again;
	u32 credited;
	u32 own_flag;
	struct t3_cq_ring ring;
};

/**
 * struct t3_qp_assets - What the adapter uses for a QP, which may have to outlive it
 * @node: in &t3_dev.remains, if the adapter never let go
 * @context: whose number @qpid is; NULL for the kernel
 * @qpid: the QP's number, or 0
 * @buffer: the ring
 * @rqt: the adapter's copy of the receive queue
 * @scratch: for the kernel's own QPs, a page list for each receive by bus address
 */
struct t3_qp_assets {
	struct llist_node node;
	struct t3_context *context;
	u32 qpid;
	struct t3_buffer *buffer;
	struct t3_extent rqt;
	struct t3_extent scratch;
};

/* An SGE by bus address lies within two of the largest pages. */
#define T3_SCRATCH_PER_SGE 2
#define T3_SCRATCH_PER_RECEIVE (T3_MAX_SGE * T3_SCRATCH_PER_SGE)

/* What a QP's tasklet is to do. */
#define T3_CHORE_TERMINATE BIT(0)
#define T3_CHORE_ALERT BIT(1)
#define T3_CHORE_SIGNAL_CQS BIT(2)

/**
 * struct t3_qp - A queue pair
 * @ib: the core's side
 * @users: iw_cm, a connection's claim, and whoever has just found it in the table
 * @looked_up: RCU's state when iw_cm last asked for it by number. Under the table's lock.
 * @assets: see there
 * @cap: what was granted
 * @ring_offer: lets a process map the ring; NULL for the kernel
 * @doorbell_offer: likewise
 * @bypass: the process posts by itself, and of @wq only the setup is used
 * @flags: the flag word: in the ring with @bypass, and otherwise @own_flags. We only write it.
 * @cause: the same for the CQE that failed the QP
 * @tasklet: does @chores, none of which can be done under a lock
 * @gate_work: finishes a long registration
 * @lock: protects what follows
 * @state: written by t3_qp_step() alone
 * @initialised: an idle QP is in INIT, not in RESET
 * @abandoned: the adapter never let go of @assets
 * @dying: it is being destroyed, so it starts no chore
 * @epoch: how often the ring has been emptied
 * @access: qp_access_flags, which only a query uses: the regions' rights decide
 * @carrier: the connection that has claimed it, or NULL
 * @link: what that has agreed on
 * @chores: T3_CHORE_ bits
 * @alert: the event for %T3_CHORE_ALERT
 * @terminate_code: the code for %T3_CHORE_TERMINATE
 * @own_flags: see @flags
 * @own_cause: see @cause
 * @wq: what ring/ keeps
 */
struct t3_qp {
	struct ib_qp ib;
	struct t3_users users;
	unsigned long looked_up;
	struct t3_qp_assets *assets;
	struct ib_qp_cap cap;
	struct rdma_user_mmap_entry *ring_offer;
	struct rdma_user_mmap_entry *doorbell_offer;
	bool bypass;
	u64 *flags;
	struct t3_raw_cqe *cause;
	struct tasklet_struct tasklet;
	struct delayed_work gate_work;
	spinlock_t lock; /* see above */
	enum t3_qp_state state;
	bool initialised;
	bool abandoned;
	bool dying;
	u16 epoch;
	int access;
	struct t3_carrier *carrier;
	struct t3_link link;
	unsigned int chores;
	enum ib_event_type alert;
	u16 terminate_code;
	u64 own_flags;
	struct t3_raw_cqe own_cause;
	struct t3_wq wq;
};

static inline struct t3_cq *to_t3_cq(struct ib_cq *ib)
{
	return container_of(ib, struct t3_cq, ib);
}

static inline struct t3_qp *to_t3_qp(struct ib_qp *ib)
{
	return container_of(ib, struct t3_qp, ib);
}

static inline struct t3_dev *t3_qp_dev(const struct t3_qp *qp)
{
	return to_t3_dev(qp->ib.device);
}

#define t3_qp_refuse(qp, err, fmt, ...) ({						\
	const struct t3_qp *refuser = (qp);						\
											\
	t3_refuse(t3_qp_dev(refuser), err, "QP %u: " fmt, refuser->ib.qp_num, ##__VA_ARGS__);	\
})

/* table.c. What is found is held, until t3_users_put(). */
struct t3_cq *t3_cq_find(struct t3_dev *dev, u32 cqid);
struct t3_qp *t3_qp_find(struct t3_dev *dev, u32 qpid);

/* cq.c */
int t3_cq_create(struct ib_cq *ib, const struct ib_cq_init_attr *attr, struct ib_udata *udata);
int t3_cq_destroy(struct ib_cq *ib, struct ib_udata *udata);

/* completion.c */
int t3_poll_cq(struct ib_cq *ib, int most, struct ib_wc *wcs);
int t3_cq_arm(struct ib_cq *ib, enum ib_cq_notify_flags flags);
/* Calls the completion handler, if the CQ is armed. With no lock held. */
void t3_cq_signal(struct t3_cq *cq);

/* qp.c */
int t3_qp_create(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata);
int t3_qp_destroy(struct ib_qp *ib, struct ib_udata *udata);
void t3_qp_assets_free(struct t3_dev *dev, struct t3_qp_assets *assets);
/* Takes the locks of both its CQs and its own, and turns interrupts off. */
void t3_qp_lock_all(struct t3_qp *qp, unsigned long *irq);
void t3_qp_unlock_all(struct t3_qp *qp, unsigned long irq);

/* step.c. The first three need the QP's lock. */

/* Returns false if the table has no such cell. One that restarts needs t3_qp_lock_all(). */
bool t3_qp_step(struct t3_qp *qp, enum t3_qp_event event);
/* Brings the flag word up to date. */
void t3_qp_publish(struct t3_qp *qp);
void t3_qp_defer(struct t3_qp *qp, unsigned int chores);
void t3_qp_do_chores(struct tasklet_struct *tasklet);

/* modify.c */
int t3_qp_modify(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int t3_qp_query(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init);

/* work.c */
int t3_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad);
int t3_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);

/* With the QP's lock: tells whoever must know of the requests that have been admitted. */
void t3_qp_commit(struct t3_qp *qp);

/* fastreg.c. The first two need the QP's lock. */

/* Makes @send a registration, which @region describes. */
int t3_fastreg_describe(struct t3_qp *qp, const struct ib_reg_wr *wr, struct t3_send *send,
			struct t3_fastreg *region);
void t3_fastreg_watch(struct t3_qp *qp);
/* For &t3_cq_ring.at_gate and &t3_qp.gate_work. */
void t3_fastreg_at_gate(struct t3_wq *wq);
void t3_fastreg_work(struct work_struct *work);

/* notify.c. For &t3_cq_ring.fault. */
void t3_qp_polled_fault(struct t3_wq *wq, const struct t3_cqe *cqe, bool by_adapter);

#endif
