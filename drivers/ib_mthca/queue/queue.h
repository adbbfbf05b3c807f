/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CQs, SRQs and QPs, as the code that makes them and the data path share them. A process's queues
 * are in its own memory: for them, @buf, the locks and the counters are unused.
 */
#ifndef MTHCA_QUEUE_H
#define MTHCA_QUEUE_H

#include <linux/irq_work.h>
#include <rdma/ib_pack.h>

#include "res/res.h"

#define MTHCA_CQE_BYTES 32
#define MTHCA_AV_BYTES 32
/* The longest LRH, GRH, BTH, DETH and immediate data that a special QP's send can have. */
#define MTHCA_SPECIAL_HEADER_BYTES 72

/* The types of an EQ's entries. */
enum mthca_event {
	MTHCA_EVENT_COMPLETION = 0x00,
	MTHCA_EVENT_PATH_MIGRATED = 0x01,
	MTHCA_EVENT_ESTABLISHED = 0x02,
	MTHCA_EVENT_SQ_DRAINED = 0x03,
	MTHCA_EVENT_CQ_ERROR = 0x04,
	MTHCA_EVENT_QP_FATAL = 0x05,
	MTHCA_EVENT_EEC_FATAL = 0x06,
	MTHCA_EVENT_MIGRATION_FAILED = 0x07,
	MTHCA_EVENT_CATASTROPHE = 0x08,
	MTHCA_EVENT_PORT_CHANGE = 0x09,
	MTHCA_EVENT_COMMAND = 0x0a,
	MTHCA_EVENT_ECC = 0x0e,
	MTHCA_EVENT_EQ_OVERFLOW = 0x0f,
	MTHCA_EVENT_INVALID_REQUEST = 0x10,
	MTHCA_EVENT_ACCESS_ERROR = 0x11,
	MTHCA_EVENT_SRQ_FATAL = 0x12,
	MTHCA_EVENT_LAST_WQE = 0x13,
	MTHCA_EVENT_SRQ_LIMIT = 0x14,
};

/* @pds has its PD numbers: see mthca_pdn_adopt(). */
struct mthca_ucontext {
	struct ib_ucontext ib;
	struct xarray pds;
	struct mthca_uar uar;
};

/* @dma_key reaches all bus addresses, for reading and writing. Only the kernel's PDs have one. */
struct mthca_pd {
	struct ib_pd ib;
	u32 pdn;
	u32 dma_key;
	/* NULL for the kernel's. */
	struct mthca_ucontext *owner;
	/* How many QP0s and QP1s it has: verbs/trap.c counts them, for tavor/av.c. */
	atomic_t special_qps;
};

/**
 * struct mthca_ah - A kernel address handle; libmthca makes its own
 * @ib: the core's part
 * @av: the address vector, in the adapter's format
 * @placed: where a Tavor fetches its copy from
 * @placed_key: and by which key
 * @placed_cpu: that copy, if it is in host memory
 */
struct mthca_ah {
	struct ib_ah ib;
	__be32 av[MTHCA_AV_BYTES / sizeof(__be32)];
	u64 placed;
	u32 placed_key;
	void *placed_cpu;
};

/* A CQ's entries: a power of two of them, one of which always stays empty. */
struct mthca_cq_ring {
	struct mthca_buf buf;
	u32 entries;
};

/**
 * struct mthca_cq - A completion queue
 * @ib: the core's part
 * @cqn: its number
 * @user: it is a process's
 * @resize_mutex: held for a resize, and to sweep a QP's entries out
 * @lock: protects @ring, @next_ring and @consumed, and the tails of the work queues that it serves
 * @ring: where completions are taken from
 * @next_ring: where the adapter may already be putting them, during a resize; or NULL
 * @consumed: how many were taken, modulo 2^32
 * @events: how many completion events came, for the sequence number of the arming
 * @consumer_record: tells a mem-free adapter @consumed
 * @arm_record: and how it is armed
 * @armed: what it was last armed for: %IB_CQ_SOLICITED, %IB_CQ_NEXT_COMP or 0. This and the next
 *	four are the data path's, under @lock.
 * @armed_at: @events at that time; the next event uses the arming up
 * @queues: the kernel's work queues that complete here, by QP number
 * @recent: the QP of the last completion, or NULL
 * @abandoned: the work queues that a dead adapter has left for software to flush
 * @owner: the context whose PD number it holds, or NULL
 * @pdn: that number
 */
struct mthca_cq {
	struct ib_cq ib;
	u32 cqn;
	bool user;
	struct mutex resize_mutex;	/* see above */
	spinlock_t lock;		/* see above */
	struct mthca_cq_ring ring;
	struct mthca_cq_ring *next_ring;
	u32 consumed;
	u32 events;
	struct mthca_record consumer_record;
	struct mthca_record arm_record;
	u32 armed;
	u32 armed_at;
	struct rb_root queues;
	struct mthca_qp *recent;
	struct hlist_head abandoned;
	struct mthca_ucontext *owner;
	u32 pdn;
};

/**
 * struct mthca_srq - A shared receive queue
 * @ib: the core's part
 * @srqn: its number
 * @user: it is a process's
 * @entries: its WQEs, the spare one included
 * @max_sge: the scatter entries of each
 * @shift: each has 1 << this bytes
 * @buf: the WQEs
 * @record: tells a mem-free adapter how many were posted
 * @lock: protects @path
 * @path: the data path's own state
 */
struct mthca_srq {
	struct ib_srq ib;
	u32 srqn;
	bool user;
	u32 entries;
	u32 max_sge;
	u8 shift;
	struct mthca_buf buf;
	struct mthca_record record;
	spinlock_t lock;		/* see above */
	struct mthca_srq_path *path;
};

/**
 * struct mthca_wq - One of a QP's two work queues
 * @entries: its WQEs; 0 for none
 * @max_sge: the data segments of each
 * @shift: each has 1 << this bytes
 * @offset: where they start in the QP's buffer
 * @record: tells a mem-free adapter how many were posted
 * @lock: serialises posting, and protects the members between it and @cq
 * @slots: what polling needs to know of each WQE
 * @last: the WQE that the adapter was given last, to which the next is linked
 * @next: the index of the WQE to fill next
 * @given: how many WQEs the adapter has been told of, modulo 2^32
 * @posted: a send queue's count of those that were built
 * @accepts: the opcodes that a send queue takes in its QP's state, as a set; the number of WQEs
 *	that a receive queue may hold in it
 * @flushing: whatever is posted to a send queue will complete in error
 * @abandoned: the adapter is dead, so software has to flush the queue
 * @cq: where it completes, if it is the kernel's. That CQ's lock protects this and the rest.
 * @oldest: the index of the oldest WQE that is not known to be finished
 * @retired: how many came before that one
 * @branch: in &mthca_cq.queues
 * @node: in &mthca_cq.abandoned
 * @qp: whose it is
 *
 * The members after @lock are the data path's. Posting reads @retired, and polling @given,
 * without the other's lock.
 */
struct mthca_wq {
	u32 entries;
	u32 max_sge;
	u8 shift;
	u32 offset;
	struct mthca_record record;
	spinlock_t lock;		/* see above */
	struct mthca_slot *slots;
	struct mthca_wqe *last;
	u32 next;
	u32 given;
	u32 posted;
	u32 accepts;
	bool flushing;
	bool abandoned;

	struct mthca_cq *cq;
	u32 oldest;
	u32 retired;
	struct rb_node branch;
	struct hlist_node node;
	struct mthca_qp *qp;
};

/**
 * struct mthca_qp_path - The rest of the data path's state for one of the kernel's QPs
 * @node: in the list of them all
 * @av_owner: the first word of an address vector that has the QP's port and PD
 * @max_message: a longer send needs a closer look
 * @headers: a special QP's packet headers, one for each send WQE
 * @headers_dma: their bus address
 * @notifier: stands in for a dead adapter's interrupts
 * @last_wqe_told: the "last WQE" event has been given, or is the adapter's to give
 * @failed: it has had an error completion since it was last reset
 * @fastreg: its state for fast registration; NULL if it cannot do that
 */
struct mthca_qp_path {
	struct list_head node;
	__be32 av_owner;
	u32 max_message;
	void *headers;
	dma_addr_t headers_dma;
	struct irq_work notifier;
	atomic_t last_wqe_told;
	bool failed;
	struct mthca_fast_qp *fastreg;
};

/* The service types of a QP's context. */
enum mthca_service {
	MTHCA_SERVICE_RC = 0,
	MTHCA_SERVICE_UC = 1,
	MTHCA_SERVICE_UD = 3,
	MTHCA_SERVICE_SPECIAL = 7,
};

/* What a QP's context names besides its queues. It is fixed when the QP is made. */
struct mthca_qp_wiring {
	u32 uar_index;
	u32 pdn;
	u32 wqe_key;
	u32 send_cqn;
	u32 recv_cqn;
	bool has_srq;
	u32 srqn;
	/* The low half of the address of its entries in the RDB. */
	u32 rdb;
};

/* Attributes as they were last given. An event's handler cannot wait to ask the adapter. */
struct mthca_qp_notes {
	/* enum ib_access_flags */
	int access;
	u8 responder_depth;
	/* 0 if no alternate path is loaded. */
	u8 alt_port;
	u16 alt_dlid;
};

/**
 * struct mthca_qp - A queue pair
 * @ib: the core's part
 * @qpn: the adapter's number for it, which for QP0 and QP1 is not @ib.qp_num
 * @service: its type
 * @user: it is a process's
 * @signal_all: every send completes visibly
 * @max_inline: how much data a send may carry in its WQE
 * @sq: the send queue
 * @rq: the receive queue
 * @buf: the WQEs of both
 * @path: see &struct mthca_qp_path
 * @mutex: serialises modify and query
 * @state: as last set or read; the adapter may have moved it to an error state since
 * @port: its port. This, @state and the next three are written under @mutex, and read anywhere.
 * @pkey_index: a special QP's
 * @qkey: likewise
 * @initiator_depth: how many reads and atomics it may have outstanding
 * @send_psn: a special QP's next PSN, under the send queue's lock
 * @wiring: see &struct mthca_qp_wiring
 * @notes_lock: a leaf, for @notes; under it, a path migration changes @port without @mutex
 * @notes: see &struct mthca_qp_notes. They change under @mutex as well.
 * @port_open: it is a QP0 whose port INIT_IB has opened; under @mutex
 *
 * Members that only queue/qp*.c use come after @send_psn.
 */
struct mthca_qp {
	struct ib_qp ib;
	u32 qpn;
	enum mthca_service service;
	bool user;
	bool signal_all;
	u32 max_inline;
	struct mthca_wq sq;
	struct mthca_wq rq;
	struct mthca_buf buf;
	struct mthca_qp_path path;

	struct mutex mutex;		/* see above */
	enum ib_qp_state state;
	u8 port;
	u16 pkey_index;
	u32 qkey;
	u8 initiator_depth;
	u32 send_psn;

	struct mthca_qp_wiring wiring;
	spinlock_t notes_lock;		/* see above */
	struct mthca_qp_notes notes;
	bool port_open;
};

#define to_mthca_ucontext(p) container_of(p, struct mthca_ucontext, ib)
#define to_mthca_pd(p) container_of(p, struct mthca_pd, ib)
#define to_mthca_ah(p) container_of(p, struct mthca_ah, ib)
#define to_mthca_cq(p) container_of(p, struct mthca_cq, ib)
#define to_mthca_srq(p) container_of(p, struct mthca_srq, ib)
#define to_mthca_qp(p) container_of(p, struct mthca_qp, ib)

/* queue/eq.c */
u32 mthca_completion_eqn(const struct mthca_dev *dev);
u32 mthca_async_eqn(const struct mthca_dev *dev);
/* Waits for the handlers that are running, so that an object out of its table is out of use. */
void mthca_eqs_synchronize(struct mthca_dev *dev);

/* The EQs call these in interrupt context, with a number that came from the adapter unchecked. */
void mthca_cq_on_completion(struct mthca_dev *dev, u32 cqn);
void mthca_cq_on_error(struct mthca_dev *dev, u32 cqn, u8 syndrome);
void mthca_srq_on_event(struct mthca_dev *dev, u32 srqn, enum mthca_event event, u8 vendor);
void mthca_qp_on_event(struct mthca_dev *dev, u32 qpn, enum mthca_event event, u8 vendor);

/* The data path, for the code that makes the kernel's queues. Process context. */

/* Gives every entry of a new ring to the adapter. */
void mthca_cq_ring_clear(struct mthca_cq_ring *ring);
/*
 * After RESIZE_CQ, moves what is pending into @cq->next_ring unless a poll has done so. Either way
 * @cq->ring is then the new ring, and the structure that @cq->next_ring pointed to holds the old.
 */
void mthca_cq_switch_ring(struct mthca_cq *cq);
/* These come once the geometry, the buffer and the records are there. */
int mthca_srq_path_open(struct mthca_srq *srq);
void mthca_srq_path_close(struct mthca_srq *srq);
int mthca_qp_path_open(struct mthca_qp *qp);
void mthca_qp_path_close(struct mthca_qp *qp);
/*
 * For a QP that the adapter has put in reset: drops its CQEs and empties its queues. A poll that
 * had found the QP has ended by the time this returns.
 */
void mthca_qp_path_reset(struct mthca_qp *qp);
/* For a QP whose state has just been set by a modify. */
void mthca_qp_path_state_changed(struct mthca_qp *qp);
/* Process context, once @dev->dead is set. From then on software flushes the kernel's work. */
void mthca_path_device_died(struct mthca_dev *dev);

/* queue/av.c. Any context. */

/* The adapter's code for the fastest rate that it has on @port and that does not exceed @rate. */
u8 mthca_rate_encode(struct mthca_dev *dev, u32 port, enum ib_rate rate);
enum ib_rate mthca_rate_decode(struct mthca_dev *dev, u32 port, u8 code);
/* Refuses, with a reason, an address that is visibly wrong. For QPs' paths too. */
int mthca_address_check(struct mthca_dev *dev, const struct rdma_ah_attr *address);
bool mthca_ah_is_global(const struct mthca_ah *ah);
/* Fills in the LRH's and the GRH's addresses, SL, class, flow label and hop limit. */
int mthca_ah_fill_header(struct mthca_dev *dev, const struct mthca_ah *ah,
			 struct ib_ud_header *header);

#endif
