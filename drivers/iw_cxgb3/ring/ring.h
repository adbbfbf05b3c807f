/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Work requests and completions, for the kernel and the provider alike. The code in this folder
 * takes no lock, allocates nothing and touches no register.
 *
 * It is built with include/ and drivers/iw_cxgb3/ on the include path. The provider puts its own
 * "ring/host.h" before them. That header gives, with the kernel's meanings:
 *
 *	bool, u8, u16, u32, s32, u64, __be32, __be64, size_t, uintptr_t, NULL, EINVAL, ENOMEM
 *	BIT(), GENMASK(), FIELD_GET(), FIELD_PREP(), ARRAY_SIZE(), static_assert() of one argument
 *	cpu_to_be32(), be32_to_cpu(), cpu_to_be64(), memcpy(), memset(), snprintf()
 *	READ_ONCE(), WRITE_ONCE(), smp_load_acquire(), smp_store_release(), smp_mb()
 *	dma_rmb(), dma_wmb()
 *	t3_host_sge		a macro for the tag of the verbs' SGE: ib_sge or ibv_sge
 *	T3_HOST_STATUS(name)	IB_WC_##name or IBV_WC_##name
 *
 * The caller has one lock for each CQ and one for each QP, and takes CQs' first. Posting needs
 * only the QP's, and polling only the CQ's.
 *
 * No completion is queued in software. A CQE marks its request in the QP's shadow queue, from
 * where requests are reported in order; so a flush cannot overflow a CQ. The kernel starts a flush
 * through the flag words of the user ABI, which t3_cq_poll() watches by itself.
 */
#ifndef T3_RING_H
#define T3_RING_H

#include "ring/host.h"

#include <uapi/verbena/cxgb3-abi.h>

#include "ring/header.h"
#include "ring/limits.h"

enum t3_opcode {
	T3_OP_WRITE,
	T3_OP_READ,
	T3_OP_READ_RESPONSE,
	T3_OP_SEND,
	T3_OP_SEND_INV,
	T3_OP_SEND_SOLICITED,
	T3_OP_SEND_SOLICITED_INV,
	T3_OP_TERMINATE,
	T3_OP_INIT,
	T3_OP_BIND,
	T3_OP_FASTREG,
	T3_OP_LOCAL_INV,
	T3_OP_MODIFY_QP,
	T3_OP_BYPASS,
	T3_OP_READ_INV,
};

/* The statuses that software gives, or treats specially. status.c has them all. */
enum t3_status {
	T3_STATUS_OK = 0x00,
	T3_STATUS_BOUNDS = 0x06,
	T3_STATUS_FLUSHED = 0x0c,
	T3_STATUS_NO_RECEIVE = 0x13,
	T3_STATUS_MSN = 0x18,
	T3_STATUS_INTERNAL = 0x1f,
};

/* A CQE as the adapter writes it. */
struct t3_raw_cqe {
	__be32 header;
	__be32 bytes;
	union {
		/* Send side: echoed from the request, so in host order. */
		u32 counter;
		__be32 stag;
	};
	__be32 msn;
};

/* The same in host order. @counter is for the send side, @stag and @msn for the other. */
struct t3_cqe {
	u32 qpid;
	u32 bytes;
	u32 counter;
	u32 stag;
	u32 msn;
	u8 opcode;
	u8 status;
	bool send_side;
};

/* An entry of a shadow queue. The caller provides the memory, and does not look inside. */
struct t3_shadow {
	u64 id;
	u32 bytes;
	u32 stag;
	u8 opcode;
	u8 status;
	bool signalled;
	bool done;
	/* It is a gate, and the adapter has yet to be seen to reach it. */
	bool gate;
};

/* A send or receive queue. All of it is private to ring/. */
struct t3_half {
	struct t3_wq *wq;
	struct t3_cq_ring *cq;
	struct t3_shadow *shadows;
	u32 mask;
	u32 capacity;
	/* Under the QP's lock. Like the other counters, it runs freely. */
	u32 posted;
	/* The rest is under the CQ's lock. */
	u32 retired;
	/* One past the latest request that has had a CQE. */
	u32 reached;
	/* No READ before this is unfinished. */
	u32 next_read;
	/* By the time that the CQ has consumed this many, no CQE from before the flush is left. */
	u32 flush_due;
	struct t3_half *next_member;
	struct t3_half *next_flush;
	struct t3_half *next_reporting;
	/* It is on the CQ's list of flushes. */
	bool listed;
	/* What has no CQE by now will get none. */
	bool flushing;
	/* The CQ has shown that the QP failed, so later CQEs count as flushed. */
	bool failed;
	/* A request has been given the status that failed the QP. */
	bool blamed;
	/* An error has been reported, which no success may follow. */
	bool broken;
};

/**
 * struct t3_wq_setup - What a QP's queues are made of
 * @qpid: the QP's number
 * @slots: the ring, zeroed but for the flags
 * @log_slots: as in &struct t3_abi_qp
 * @log_sends: likewise
 * @log_receives: likewise
 * @shadows: room for (1 << @log_sends) + (1 << @log_receives) entries
 * @waiting: if @privileged, room for 1 << @log_sends slots, for the sends behind a gate
 * @send_cq: where sends complete
 * @receive_cq: where receives do; it may be the same
 * @flags: for a process, the ring's byte %T3_ABI_QP_FLAGS_OFFSET
 * @cause: for a process, the ring's byte %T3_ABI_QP_CAUSE_OFFSET
 * @max_inline: up to %T3_MAX_INLINE_BYTES
 * @signal_all: sq_sig_all
 * @privileged: it is the kernel's own, and so may register and invalidate regions
 */
struct t3_wq_setup {
	u32 qpid;
	void *slots;
	u32 log_slots;
	u32 log_sends;
	u32 log_receives;
	struct t3_shadow *shadows;
	void *waiting;
	struct t3_cq_ring *send_cq;
	struct t3_cq_ring *receive_cq;
	const u64 *flags;
	const struct t3_raw_cqe *cause;
	u32 max_inline;
	bool signal_all;
	bool privileged;
};

/* A QP's queues. Under its lock the caller may read @setup, @gated, and a refusal's @reason. */
struct t3_wq {
	struct t3_wq_setup setup;
	struct t3_half sends;
	struct t3_half receives;
	u32 produced;
	u32 committed;
	u32 epoch;
	/* The send with the counter @gate is one, and has not been opened. */
	bool gated;
	u32 gate;
	char reason[96];
};

#define T3_CQ_BUCKETS 256

/**
 * struct t3_cq_ring - A CQ. The caller zeroes it, and sets the first five members.
 * @cqes: the ring, zeroed
 * @log_entries: log2 of its size
 * @flag: for a process, the word after the last CQE
 * @fault: called from t3_cq_poll(), so under the CQ's lock, for a CQE that fails its QP. If
 *	@by_adapter, the kernel is notified too, and a process need do nothing. Otherwise only
 *	software has seen it, @cqe->status is software's, and a process modifies the QP to ERR.
 * @at_gate: called in the same way when the adapter has reached a gate; a process has none
 * @consumed: how many CQEs have been taken; a process gives its address to the kernel
 * @reporting: private: a stack of the queues that may have more to report
 * @first_flush: private: the queues that wait to be flushed
 * @last_flush: private: the end of that list
 * @members: private: the queues that complete here, hashed by QP number
 */
struct t3_cq_ring {
	struct t3_raw_cqe *cqes;
	u32 log_entries;
	u32 *flag;
	void (*fault)(struct t3_wq *wq, const struct t3_cqe *cqe, bool by_adapter);
	void (*at_gate)(struct t3_wq *wq);
	u32 consumed;
	struct t3_half *reporting;
	struct t3_half *first_flush;
	struct t3_half *last_flush;
	struct t3_half *members[T3_CQ_BUCKETS];
};

/* wq.c. These need the locks of both CQs and, but for the first two, the QP's. */

/* Sets up all of @wq, and makes it known to its CQs. */
void t3_wq_attach(struct t3_wq *wq, const struct t3_wq_setup *setup);
/* Once the kernel has destroyed the QP: takes it and its CQEs out of the CQs. */
void t3_wq_detach(struct t3_wq *wq);
/*
 * Around a modify to RESET or INIT, with the locks held throughout. Before one to INIT, refuse
 * with EINVAL if t3_wq_is_flushing(): completions have yet to be polled. After either succeeds,
 * call t3_wq_follow(), which starts afresh if the kernel has emptied the ring.
 */
bool t3_wq_is_flushing(const struct t3_wq *wq);
void t3_wq_follow(struct t3_wq *wq);

/* post.c. These need the QP's lock. */

/* The rights of a fast registration. */
#define T3_RIGHT_REMOTE_WRITE 1
#define T3_RIGHT_REMOTE_READ 2
#define T3_RIGHT_LOCAL_WRITE 4
#define T3_RIGHT_LOCAL_READ 8

struct t3_fastreg {
	u64 start;
	u64 bytes;
	const u64 *pages;
	u32 nr_pages;
	u8 page_shift;
	u8 rights;
	bool zero_based;
};

/**
 * struct t3_send - A request for the send queue, unchecked
 * @id: wr_id
 * @opcode: %T3_OP_SEND, _SEND_INV, _WRITE or _READ; if privileged, _READ_INV, _FASTREG or
 *	_LOCAL_INV too. The caller refuses verbs that are none of these, with EINVAL.
 * @sges: sg_list
 * @nr_sges: num_sge
 * @stag: the remote STag, the one to invalidate, or the one to register
 * @remote_address: for a WRITE or a READ
 * @fastreg: for %T3_OP_FASTREG
 * @signalled: the verbs' flag
 * @solicited: likewise
 * @fenced: likewise
 * @inlined: likewise; it counts only for a SEND or a WRITE
 * @gate: for %T3_OP_FASTREG: the caller has more to do once the adapter has done its part
 */
struct t3_send {
	u64 id;
	enum t3_opcode opcode;
	const struct t3_host_sge *sges;
	int nr_sges;
	u32 stag;
	u64 remote_address;
	const struct t3_fastreg *fastreg;
	bool signalled;
	bool solicited;
	bool fenced;
	bool inlined;
	bool gate;
};

/* Where the kernel has found an SGE of a receive. */
struct t3_landing {
	u64 address;
	u32 pbl_index;
	u8 page_shift;
};

/*
 * Each returns 0, or changes nothing but &t3_wq.reason and returns -ENOMEM for a full queue or
 * -EINVAL. A QP that has failed or closed accepts requests, and flushes them. A process passes
 * NULL for @landings.
 */
int t3_wq_send(struct t3_wq *wq, const struct t3_send *send);
int t3_wq_receive(struct t3_wq *wq, u64 id, const struct t3_host_sge *sges, int nr_sges,
		  const struct t3_landing *landings);

/* Which entry of the receive queue the next receive gets. */
u32 t3_wq_next_receive(const struct t3_wq *wq);

enum t3_errand {
	T3_ERRAND_NONE,
	/* Ring the doorbell, after the barrier that a write to a device needs. */
	T3_ERRAND_DOORBELL,
	/*
	 * The requests are flushed, and t3_cq_poll() will report them, but an armed CQ is owed an
	 * event. A process gets that by a modify with an empty mask, after dropping the lock.
	 */
	T3_ERRAND_EVENT,
};

/* Ends a chain of requests, also one that was cut short by a refusal. */
enum t3_errand t3_wq_commit(struct t3_wq *wq);

/*
 * gate.c. These need the locks of the send CQ and of the QP.
 *
 * A gate does not complete, and later sends stay out of the ring, until the caller opens it.
 * Receives are not held up.
 */

enum t3_gate {
	/* Or the QP takes no more work. */
	T3_GATE_NONE,
	T3_GATE_AHEAD,
	T3_GATE_REACHED,
};

/* Does not depend on anyone's polling the CQ. Gives the STag of a gate that has been reached. */
enum t3_gate t3_wq_gate(struct t3_wq *wq, u32 *stag);
/* After %T3_GATE_REACHED; t3_wq_commit() follows. Returns true if an armed CQ is owed an event. */
bool t3_wq_open_gate(struct t3_wq *wq);

/* poll.c. These need the CQ's lock. */

/**
 * struct t3_completion - A finished request
 * @wq: its QP
 * @id: wr_id
 * @bytes: byte_len
 * @stag: for a receive with @opcode %T3_OP_SEND_INV, the STag that was invalidated
 * @opcode: as it was posted; for a receive, %T3_OP_SEND or %T3_OP_SEND_INV
 * @status: vendor_err, from which t3_status_verbs() gives the status
 * @receive: it is from the receive queue
 */
struct t3_completion {
	struct t3_wq *wq;
	u64 id;
	u32 bytes;
	u32 stag;
	enum t3_opcode opcode;
	u8 status;
	bool receive;
};

/* Gives the next completion, or returns false. */
bool t3_cq_poll(struct t3_cq_ring *cq, struct t3_completion *completion);
/* Might t3_cq_poll() give one without a further CQE? */
bool t3_cq_has_backlog(const struct t3_cq_ring *cq);

/* cqe.c */

void t3_cqe_decode(const struct t3_raw_cqe *raw, struct t3_cqe *cqe);
/* Has the adapter written the CQE with this count? It needs no lock. */
bool t3_cq_has_entry(const struct t3_cq_ring *cq, u32 count);
/* Does it tell of an error or a TERMINATE, rather than of work done? */
bool t3_cqe_is_trouble(const struct t3_cqe *cqe);
/* Does it tell of a WRITE or a READ of the peer's that the adapter refused? */
bool t3_cqe_refuses_peer(const struct t3_cqe *cqe);

/* status.c. Each takes any value. */

enum t3_severity {
	T3_SEVERITY_QP,
	T3_SEVERITY_ACCESS,
	T3_SEVERITY_DEVICE,
};

/* An enum ib_wc_status or ibv_wc_status. */
int t3_status_verbs(u8 status);
enum t3_severity t3_status_severity(u8 status);
const char *t3_status_words(u8 status);
const char *t3_opcode_words(u8 opcode);
/* The first two bytes of the TERMINATE that answers an error: layer and type, then the code. */
u16 t3_terminate_code(const struct t3_cqe *cqe);

#endif
