/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of the connection manager.
 *
 * Whatever happens to a connection leaves a note in its inbox. Its work item turns each note into
 * an event, looks that up in the table of state.c, and carries out the effects.
 *
 * Lock order: a connection's mutex -> &t3_cm.tid_lock -> an inbox. A listener's lock comes after a
 * connection's mutex or &t3_cm.listeners_mutex, and before iw_cm's locks. The list of adapters'
 * connection managers has a mutex, which comes after RTNL and before an inbox.
 */
#ifndef T3_CM_CONN_H
#define T3_CM_CONN_H

#include <linux/kfifo.h>
#include <rdma/iw_cm.h>

#include "cm.h"
#include "cpl.h"
#include "mpa.h"
#include "queue/queue.h"
#include "state.h"

#define T3_NO_ID U32_MAX
#define T3_MAX_TERMINATE_BYTES 52
#define T3_CAUSE_BYTES 160

/**
 * struct t3_cm - An adapter's connections and listeners
 * @dev: the adapter
 * @lower: cxgb3's side. t3_cm_sever() waits for @busy, so whatever counts there may use it.
 * @node: in the module's list
 * @closed: nothing new may start. It is read under RCU or @listeners_mutex.
 * @busy: how many connections and listeners have not retired
 * @conns: the connections, by number
 * @next_number: numbers are not reused soon, since iw_cm holds them without a reference
 * @tid_lock: cxgb3 clears an ID's context after the adapter may have reused the ID. This keeps
 *	the next user out until then.
 * @listeners_mutex: protects @listeners, and their IDs
 * @listeners: those that have not retired
 * @nr_tids: connection IDs are below this
 * @mtus: the adapter's table
 */
struct t3_cm {
	struct t3_dev *dev;
	struct t3cdev *lower;
	struct list_head node;
	bool closed;
	atomic_t busy;
	struct xarray conns;
	u32 next_number;
	spinlock_t tid_lock;		/* see above */
	struct mutex listeners_mutex;	/* see above */
	struct list_head listeners;
	u32 nr_tids;
	u16 mtus[T3_CPL_NR_MTUS];
};

/* An inbox holds each at most once, so it cannot overflow. */
enum t3_note {
	T3_NOTE_SYN,
	T3_NOTE_STRAY,
	T3_NOTE_OPENED,
	T3_NOTE_OPEN_FAILED,
	T3_NOTE_DATA,
	T3_NOTE_ACK,
	T3_NOTE_PEER_CLOSE,
	T3_NOTE_CLOSE_REPLY,
	T3_NOTE_PEER_ABORT,
	T3_NOTE_PEER_ABORT_AGAIN,
	T3_NOTE_ABORT_REPLY,
	T3_NOTE_ABORT_REPLY_AGAIN,
	T3_NOTE_ADVICE,
	T3_NOTE_TERMINATE,
	T3_NOTE_BAD_CLOSE,
	T3_NOTE_GARBLED,
	T3_NOTE_WISH_CLOSE,
	T3_NOTE_WISH_TERMINATING,
	T3_NOTE_WISH_ABORT,
	T3_NOTE_NO_INTERFACE,
	T3_NOTE_UNLOADING,
	T3_NR_NOTES
};

/**
 * struct t3_news - What the adapter has said of a connection so far
 * @tid: its ID, or %T3_NO_ID
 * @send_seq: the sequence number of our first byte
 * @receive_seq: that of the peer's
 * @acks: how many work requests it has acknowledged
 * @options: what TCP has agreed on
 * @frame_bytes: how much of &t3_inbox.frame is filled
 * @terminate_bytes: how much of &t3_inbox.terminate is
 * @failure: the status of a failed open or of the peer's abort
 * @bad_close: the status of a close that went wrong
 * @garbled: the opcode of a message that made no sense
 */
struct t3_news {
	u32 tid;
	u32 send_seq;
	u32 receive_seq;
	u32 acks;
	u16 options;
	u16 frame_bytes;
	u8 terminate_bytes;
	u8 failure;
	u8 bad_close;
	u8 garbled;
};

/**
 * struct t3_inbox - What other contexts leave for a connection's work item
 * @lock: protects all of this. Filled bytes never change, and can be read without it.
 * @notes: in the order of arrival
 * @pending: a bit for each of @notes
 * @shut: the connection has retired
 * @atid: the ID of a connect, or %T3_NO_ID
 * @open_answered: the adapter has no more to say about @atid
 * @peer_aborts: how many ABORT_REQ_RSS have been noted
 * @news: the details that go with @notes
 * @frame: the peer's MPA frame. One byte more shows that something trails it.
 * @terminate: the payload of the peer's first TERMINATE
 */
struct t3_inbox {
	spinlock_t lock;		/* see above */
	DECLARE_KFIFO(notes, u8, 32);
	u32 pending;
	bool shut;
	u32 atid;
	bool open_answered;
	u8 peer_aborts;
	struct t3_news news;
	u8 frame[T3_MPA_MAX_FRAME_BYTES + 1];
	u8 terminate[T3_MAX_TERMINATE_BYTES];
};

/**
 * struct t3_path - The way to the peer
 * @route: held, or NULL
 * @netdev: the port or VLAN that @route leaves by; not held, and only for comparing
 * @neighbour: held, or NULL
 * @asked: ARP has been started
 * @way: for the adapter. Before there is a @route, the port is the first to try.
 */
struct t3_path {
	struct dst_entry *route;
	const struct net_device *netdev;
	struct l2t_entry *neighbour;
	bool asked;
	struct t3_cpl_way way;
};

/* The skbs that a connection has from its start, so that it can always end. */
enum t3_spare {
	T3_SPARE_CLOSE,
	/* Or to refuse the SYN. */
	T3_SPARE_ABORT,
	T3_SPARE_ANSWER_ABORT,
	T3_NR_SPARES
};

/**
 * struct t3_conn - A TCP connection, from the first sign of it until its IDs are given back
 * @cm: its adapter's
 * @number: its index in &t3_cm.conns
 * @refs: one for the work item until it retires, and one for each call under way
 * @rcu: cxgb3 hands out the pointer in softirq, without a reference
 * @work: reads @inbox, and keeps the time
 * @inbox: see &struct t3_inbox
 * @carrier: the QP's view
 * @accepted: an accept has its outcome
 * @mutex: protects all below
 * @state: only t3_conn_step() writes it
 * @entered: when @state began, in jiffies
 * @deadline: when its wait is over
 * @news: as of the last note that was read
 * @tuple: the addresses on the wire; constant once the adapter knows the connection
 * @path: see &struct t3_path
 * @spares: NULL once sent
 * @listener: while the connection counts against its limit
 * @id: held from a connect or accept until the last event
 * @qp: claimed, or NULL
 * @qpn: its number
 * @wants: our side of the negotiation
 * @terms: its result
 * @ours: our frame
 * @theirs: the peer's, once it is whole
 * @private_data: that of @ours
 * @acks_due: how many of our work requests the adapter must acknowledge
 * @consumed: how many received bytes it has got credit for
 * @initiator: we connect
 * @started: the adapter knows @qp
 * @up: @id has been told that the connection is established
 * @peer_closed: PEER_CLOSE is in
 * @close_confirmed: CLOSE_CON_RPL is
 * @hurried: the QP's owner waits for the end
 * @fall_back: @id and @qp go on to a new connection, with revision 1
 * @status: the first error
 * @cause_err: the error of the event under way, if it needs one
 * @cause: the same in words
 */
struct t3_conn {
	struct t3_cm *cm;
	u32 number;
	struct kref refs;
	struct rcu_head rcu;
	struct delayed_work work;
	struct t3_inbox inbox;
	struct t3_carrier carrier;
	struct completion accepted;

	struct mutex mutex;		/* see above */
	enum t3_cm_state state;
	unsigned long entered;
	unsigned long deadline;
	struct t3_news news;
	struct t3_cpl_tuple tuple;
	struct t3_path path;
	struct sk_buff *spares[T3_NR_SPARES];
	struct t3_listener *listener;
	struct iw_cm_id *id;
	struct t3_qp *qp;
	u32 qpn;
	struct t3_mpa_wants wants;
	struct t3_mpa_terms terms;
	struct t3_mpa_frame ours;
	struct t3_mpa_frame theirs;
	u8 private_data[T3_MPA_MAX_PRIVATE_BYTES];
	u32 acks_due;
	u16 consumed;
	bool initiator;
	bool started;
	bool up;
	bool peer_closed;
	bool close_confirmed;
	bool hurried;
	bool fall_back;
	int status;
	int cause_err;
	char cause[T3_CAUSE_BYTES];
};

#define T3_TUPLE_TEXT_BYTES sizeof("255.255.255.255:65535 with 255.255.255.255:65535")

/* Our end, then the peer's. The text lasts until the end of the caller's block. */
#define t3_tuple_text(tuple) t3_tuple_format(tuple, (char [T3_TUPLE_TEXT_BYTES]) {})
const char *t3_tuple_format(const struct t3_cpl_tuple *tuple, char text[T3_TUPLE_TEXT_BYTES]);

/* adapter.c */
extern struct workqueue_struct *t3_cm_wq;
/* A connection or listener has retired, and does not touch @cm again. */
void t3_cm_less_busy(struct t3_cm *cm);

/* parameters.c */
unsigned long t3_cm_timeout(void);
/* With an IRD and an ORD of 0. */
struct t3_mpa_wants t3_cm_wants(void);

/* conn.c */
struct t3_conn *t3_conn_alloc(struct t3_cm *cm, gfp_t gfp);
int t3_conn_publish(struct t3_conn *conn);
/* The connection with the lowest number from *@number on, with a reference; or NULL. */
struct t3_conn *t3_conn_next(struct t3_cm *cm, unsigned long *number);
void t3_conn_put(struct t3_conn *conn);
/* Locks a connection for a call, and brings its state up to date. */
void t3_conn_enter(struct t3_conn *conn);
/* Unlocks it, and leaves its clock and its retirement to the work item. */
void t3_conn_leave(struct t3_conn *conn);

/* inbox.c. The first three are for any context. */
void t3_conn_kick(struct t3_conn *conn);
void t3_conn_note(struct t3_conn *conn, enum t3_note note);
void t3_conn_note_locked(struct t3_conn *conn, enum t3_note note);
void t3_conn_wish(struct t3_carrier *carrier, enum t3_wish wish);
void t3_conn_read_inbox(struct t3_conn *conn);

/* receive.c. Fills in t3_cm_handlers. */
void t3_receive_init(void);

/* step.c */
void t3_conn_step(struct t3_conn *conn, enum t3_cm_event event);
/* Gives the cause of a FAULT, OPEN_FAILED or PEER_ABORT, for the log. Returns @event. */
__printf(4, 5) enum t3_cm_event t3_conn_cause(struct t3_conn *conn, enum t3_cm_event event,
					      int err, const char *fmt, ...);

/* The effects. Each returns the event that it raises, or %T3_EV_NONE. */

/* path.c */
enum t3_cm_event t3_path_find(struct t3_conn *conn);
enum t3_cm_event t3_path_resolve(struct t3_conn *conn);
int t3_path_hold_neighbour(struct t3_conn *conn);
int t3_path_send_first(struct t3_conn *conn, const struct t3_cpl *cpl);
void t3_path_confirm(struct t3_conn *conn);
void t3_path_put(struct t3_conn *conn);

/* tcp.c */
enum t3_cm_event t3_tcp_open(struct t3_conn *conn);
enum t3_cm_event t3_tcp_answer_syn(struct t3_conn *conn);
enum t3_cm_event t3_tcp_refuse_syn(struct t3_conn *conn);
enum t3_cm_event t3_tcp_close(struct t3_conn *conn);
enum t3_cm_event t3_tcp_abort(struct t3_conn *conn);
enum t3_cm_event t3_tcp_answer_abort(struct t3_conn *conn);
enum t3_cm_event t3_tcp_free(struct t3_conn *conn);
void t3_tcp_free_atid(struct t3_conn *conn);
u32 t3_tcp_let_go(struct t3_conn *conn);

/* handshake.c */
enum t3_cm_event t3_handshake_send(struct t3_conn *conn);
enum t3_cm_event t3_handshake_read_request(struct t3_conn *conn);
enum t3_cm_event t3_handshake_read_reply(struct t3_conn *conn);
enum t3_cm_event t3_handshake_start_qp(struct t3_conn *conn);
enum t3_cm_event t3_handshake_signal_ready(struct t3_conn *conn);
enum t3_cm_event t3_handshake_fall_back(struct t3_conn *conn);
/* These make our frame from &t3_conn.wants. */
void t3_handshake_ask(struct t3_conn *conn, const void *private_data, u8 length);
void t3_handshake_answer(struct t3_conn *conn, bool reject, const void *private_data, u8 length);

/* tell.c */
enum t3_cm_event t3_tell_request(struct t3_conn *conn);
enum t3_cm_event t3_tell_up(struct t3_conn *conn);
enum t3_cm_event t3_tell_peer_closed(struct t3_conn *conn);
enum t3_cm_event t3_tell_failed(struct t3_conn *conn);
void t3_tell_end(struct t3_conn *conn, enum t3_parting parting);

/* calls.c. Hands the ID and the QP of a dead connection to a new one, or reports the failure. */
void t3_conn_fall_back(struct t3_conn *old);

/* listen.c */
int t3_listener_create(struct iw_cm_id *id, int backlog);
int t3_listener_destroy(struct iw_cm_id *id);
/* In softirq. */
void t3_listener_opened(struct t3_listener *listener, u8 status);
void t3_listener_closed(struct t3_listener *listener);
/* In softirq: makes @conn the listener's, or gives the reason why not. */
int t3_listener_admit(struct t3_listener *listener, struct t3_conn *conn);
int t3_listener_offer(struct t3_listener *listener, struct iw_cm_event *event);
/* Undoes t3_listener_admit(), if that has not been done. */
void t3_listener_dismiss(struct t3_conn *conn);
/* After &t3_cm.closed is set. The first asks the adapter; the second does without it. */
void t3_listeners_stop(struct t3_cm *cm);
void t3_listeners_sever(struct t3_cm *cm);

#endif
