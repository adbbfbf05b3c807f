/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of ib_cm share.
 *
 * A message is decoded as it arrives and put in the inbox of the ID that it is for. Each ID has a
 * work item that takes messages and time-outs in turn, steps the state and calls the handler. So
 * one ID's events are in order, and no ID waits for another. A request for a new ID passes through
 * its listener's inbox. The CM times its own resends: a MAD in flight holds no ID.
 *
 * Lock order: one cm_conn.lock, then cm_device.ranges_lock, then the lock of one bucket of names.
 * All are taken with interrupts off. An ID's is held while a MAD is posted, and none across a
 * handler.
 */
#ifndef IB_CM_CM_H
#define IB_CM_CM_H

#include <linux/kref.h>
#include <linux/ratelimit.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <verbena/why.h>

#include "msg.h"
#include "state.h"

/* What a peer can make us hold. What is over a limit is dropped, for the peer to send again. */
#define CM_MAX_HALF_OPEN 65536	/* requests neither completed nor refused, per device */
#define CM_MAX_ANSWERS 65536	/* answers that wait for a return address, per device */
#define CM_MAX_UNSENT 131072	/* MADs posted but not yet sent, per device */
#define CM_MAX_INBOX 32		/* messages that wait for one ID's handler */
#define CM_MAX_INBOX_UNOWNED 2	/* the same, while the ID itself waits for its listener */
#define CM_MAX_STALL_MS 4000	/* how long a message waits behind silent senders */

#define CM_MAX_RANGES 64	/* listeners with a service mask, per device */

#define CM_MAX_EARLY 128	/* early copies in a tenth of a second, per port */
#define CM_NR_ECHOES 256
#define CM_NR_SILENCES 64

#define CM_24_BITS GENMASK(23, 0)

enum cm_counter {
	CM_TX_MSGS,
	CM_TX_RETRIES,
	CM_RX_MSGS,
	CM_RX_DUPLICATES,
	CM_UNMATCHED,
	CM_NR_COUNTERS
};

struct cm_quota {
	atomic_t used;
	int limit;
};

static inline bool cm_quota_take(struct cm_quota *quota)
{
	return atomic_add_unless(&quota->used, 1, quota->limit);
}

static inline void cm_quota_return(struct cm_quota *quota)
{
	atomic_dec(&quota->used);
}

/* A sender that could not be reached at that jiffy. */
struct cm_silence {
	u32 print;
	u64 at;
};

/**
 * struct cm_port - The CM on one port
 * @dev: its device
 * @agent: NULL if the port has no CM, or the device has been removed
 * @number: the port number
 * @hi_tid: the upper half of the transaction IDs that we choose
 * @early_limit: see %CM_MAX_EARLY
 * @last_silence: the latest jiffy in @silences, or 0
 * @silences: see silence.c
 * @counters: what sysfs shows
 */
struct cm_port {
	struct cm_device *dev;
	struct ib_mad_agent __rcu *agent;
	u32 number;
	u32 hi_tid;
	struct ratelimit_state early_limit;
	u64 last_silence;
	struct cm_silence silences[CM_NR_SILENCES];
	atomic_long_t counters[CM_NR_COUNTERS][CM_NR_MSG_TYPES];
};

/**
 * struct cm_range - The service IDs of a listener with a mask
 * @listener: NULL if the slot is free
 * @service_id: has no bit outside @mask
 * @mask: the bits that must match
 * @open: it takes requests. Until then it only keeps other listeners out.
 */
struct cm_range {
	struct cm_conn *listener;
	u64 service_id;
	u64 mask;
	bool open;
};

/* A REQ whose ID has gone, and of which a copy may come until that jiffy. */
struct cm_echo {
	u32 print;
	u64 until;
};

/**
 * struct cm_device - The CM on one device
 * @ibdev: the device, whose memory stays for as long as this does
 * @ref: held by the registration, by each ID, and by each received message
 * @rcu: delays freeing, for cm_device_find()
 * @half_open: see %CM_MAX_HALF_OPEN
 * @answers: see %CM_MAX_ANSWERS
 * @unsent: see %CM_MAX_UNSENT
 * @ranges_lock: protects @ranges, and is held while an exact service ID is claimed
 * @ranges: the listeners with a mask
 * @echoes: see echo.c
 * @ports: indexed by port number
 */
struct cm_device {
	struct ib_device *ibdev;
	struct kref ref;
	struct rcu_head rcu;
	struct cm_quota half_open;
	struct cm_quota answers;
	struct cm_quota unsent;
	spinlock_t ranges_lock;	/* see above */
	struct cm_range ranges[CM_MAX_RANGES];
	struct cm_echo echoes[CM_NR_ECHOES];
	struct cm_port ports[];
};

/**
 * struct cm_route - A way to the peer
 * @port: the port that it leaves by; NULL if there is no route
 * @ah_attr: the address, with a reference to its source GID
 * @peer_gid: where it ends, even if @ah_attr has no GRH; all zero if that is not known
 * @pkey_index: the P_Key
 * @data_dlid: where the QP's packets go, if not where the CM's do; else 0
 * @ack_timeout: the QP's local ACK time-out, which is also the length of timewait
 */
struct cm_route {
	struct cm_port *port;
	struct rdma_ah_attr ah_attr;
	union ib_gid peer_gid;
	u16 pkey_index;
	u16 data_dlid;
	u8 ack_timeout;
};

/**
 * struct cm_migration - What only an ID with an alternate path or a LAP needs; under the ID's lock
 * @alternate: the path that both ends have agreed on; after a migration, the old primary
 * @offered: the path of the LAP that is under way, in either direction
 * @lap: the peer's last LAP that the owner was told of; all zero if there was none
 * @apr: the owner's answer to that
 * @deferred: the peer's LAP that waits for ours to end
 * @laps_sent: makes the transaction ID of each of ours differ
 * @fresh: there has been no migration since @alternate was agreed on
 * @presumed: the CM has deduced a migration, and the owner has yet to report it
 * @heard_on_alternate: the message that the owner is to answer came by @alternate
 */
struct cm_migration {
	struct cm_route alternate;
	struct cm_route offered;
	struct cm_msg lap;
	struct cm_msg apr;
	struct cm_rx *deferred;
	u32 laps_sent;
	bool fresh;
	bool presumed;
	bool heard_on_alternate;
};

/**
 * struct cm_offer - A LAP's path, looked up before its ID is locked
 * @path: as the owner will see it
 * @route: the route for that, unless @err
 * @back: the way that the LAP came
 * @err: why @path cannot be used, or 0
 */
struct cm_offer {
	struct sa_path_rec path;
	struct cm_route route;
	struct cm_route back;
	int err;
};

enum cm_trouble_kind {
	CM_UNTROUBLED,
	CM_PEER_REFUSED,	/* by a REJ, an APR or a SIDR_REP, with that reason or status */
	CM_WE_REFUSED,		/* likewise */
	CM_WITHDRAWN,
	CM_UNANSWERED,
	CM_UNSENT,		/* the code is the errno */
};

/* An ID's last error: an &enum cm_trouble_kind, and the &enum cm_msg_type that it is about. */
struct cm_trouble {
	u8 kind;
	u8 type;
	u16 code;
};

enum cm_name_kind {
	CM_NAME_NONE,
	CM_NAME_SERVICE,	/* a service ID, and the device's index */
	CM_NAME_SIDR,		/* the requester's LID, and its request ID */
	CM_NAME_PEER_ID,	/* the peer's CA GUID, and its communication ID */
	CM_NAME_PEER_QP,	/* the peer's CA GUID, and its QP number */
};

/* Something that at most one ID can be found by, besides its own communication ID. */
struct cm_key {
	u64 scope;
	u32 number;
	enum cm_name_kind kind;
};

#define cm_key(what, in, n) \
	(&(struct cm_key){ .kind = CM_NAME_##what, .scope = (in), .number = (n) })

struct cm_name {
	struct rb_node node;
	struct cm_key key;
};

/* The private data of a message that the peer may ask for again. */
struct cm_memory {
	enum cm_msg_type type;
	u8 data[CM_PRIVATE_MAX];
};

/* What the two ends have agreed on for the QP. */
struct cm_terms {
	enum ib_qp_type type;
	u32 local_qpn;
	u32 remote_qpn;
	u32 sq_psn;
	u32 rq_psn;
	u32 qkey;
	u16 pkey;
	u8 mtu;
	u8 responder_resources;
	u8 initiator_depth;
	u8 retry_count;
	u8 rnr_retry_count;
	u8 peer_ack_delay;	/* only the active end is told it */
	bool passive;
};

/**
 * struct cm_clock - An ID's one timer, which serves resending and then timewait, or hold.c
 * @timer: wakes the ID's worker; holds no reference, and is shut down before the owner's goes
 * @deadline: in jiffies, if @running
 * @not_before: in jiffies, the earliest that @awaited is given up, if @outlasted is not 0
 * @awaited: the message that is being resent, or NULL
 * @response_ms: how long this connection's messages are each given
 * @interval_ms: the same for @awaited, which an MRA can lengthen
 * @early_ms: the wait that is running, if it ends in an early copy; else 0
 * @spent_ms: how much of the first interval the waits before that took
 * @copies: how often @awaited has been sent again, early or not
 * @max_resends: how often a message is sent again at the end of an interval
 * @resends: how often @awaited has been
 * @outlasted: how often the peer has put off @not_before
 * @running: whether @deadline is set
 */
struct cm_clock {
	struct timer_list timer;
	unsigned long deadline;
	unsigned long not_before;
	struct cm_msg *awaited;
	unsigned int response_ms;
	unsigned int interval_ms;
	unsigned int early_ms;
	unsigned int spent_ms;
	u16 copies;
	u8 max_resends;
	u8 resends;
	u8 outlasted;
	bool running;
};

/**
 * struct cm_conn - A communication ID: a connection, a listener or a service ID resolution
 * @id: the owner's view of it
 * @dev: its device
 * @process: that made it or its listener, with a reference; NULL for a kernel thread
 * @ref: one is the owner's, and goes in destruction. The others are brief: a lookup's, or that
 *	of @work while it is queued. They keep the memory alone, so destruction waits for none.
 * @held: for a listener, the requests that it had no room for; its worker's alone
 * @rcu: delays freeing, for cm_id_find()
 * @work: takes the ID's events
 * @lock: protects the states and the remote ID in @id, and everything below
 * @inbox: received messages, as &struct cm_rx
 * @inbox_len: how many are in @inbox, not counting the requests that wait for a listener
 * @sharers: for a listener, how many owners it has besides the first
 * @busy: a worker has the ID, and may be in its handler
 * @unowned: a request made the ID, and its listener has yet to see it
 * @dead: destruction has begun; the state is IDLE for good, and the inbox is shut
 * @tell_established: the owner is owed %IB_CM_USER_ESTABLISHED
 * @service_timeout: that of the owner's MRA
 * @resent: how many messages it has sent again, in its whole life
 * @print: of the REQ that made it, until it is idle; else 0
 * @trouble: its last error
 * @left: completed when @busy ends, for a destroyer that waits
 * @name: any but %CM_NAME_PEER_QP
 * @qp_name: %CM_NAME_PEER_QP
 * @tid: of the exchange that is under way
 * @route: the primary path
 * @migration: NULL until it is first needed, and then kept
 * @qp: what ib_cm_init_qp_attr() reports
 * @clock: the timer. A listener's worker sets it without the lock, in hold.c.
 * @memory: what was last remembered; NULL stands for all zeros
 */
struct cm_conn {
	struct ib_cm_id id;
	struct cm_device *dev;
	struct task_struct *process;
	union {
		struct list_head held;
		struct rcu_head rcu;
	};
	struct work_struct work;
	struct kref ref;
	spinlock_t lock;	/* see above */
	struct list_head inbox;
	unsigned int inbox_len;
	unsigned int sharers;
	bool busy;
	bool unowned;
	bool dead;
	bool tell_established;
	u8 service_timeout;
	u32 resent;
	u32 print;
	struct cm_trouble trouble;
	struct completion *left;
	struct cm_name name;
	struct cm_name qp_name;
	u64 tid;
	struct cm_route route;
	struct cm_migration *migration;
	struct cm_terms qp;
	struct cm_clock clock;
	struct cm_memory *memory;
};

/* How far a message has got that names a QP which another ID has. See cm_stale_suspect(). */
enum cm_suspicion {
	CM_UNSUSPECTED,
	CM_BEHIND_HOLDER,
	CM_SECOND_LOOK,
};

/**
 * struct cm_rx - A received message. A function that is passed one without const consumes it.
 * @link: in an inbox, or among those held
 * @work: sends the answer, once @msg has been replaced by that
 * @port: where it arrived
 * @arrived: in which jiffy
 * @child: for a request in a listener's inbox, the ID made for it
 * @suspicion: see &enum cm_suspicion
 * @was_held: the listener has had no room for it
 * @held_since: since this jiffy
 * @wc: the return address
 * @grh: the rest of that
 * @msg: the message
 */
struct cm_rx {
	union {
		struct list_head link;
		struct work_struct work;
	};
	struct cm_port *port;
	u64 arrived;
	struct cm_conn *child;
	enum cm_suspicion suspicion;
	bool was_held;
	unsigned long held_since;
	struct ib_wc wc;
	union rdma_network_hdr grh;
	struct cm_msg msg;
};

static inline struct cm_conn *to_cm_conn(struct ib_cm_id *id)
{
	return container_of(id, struct cm_conn, id);
}

static inline u32 cm_local_id(const struct cm_conn *conn)
{
	return be32_to_cpu(conn->id.local_id);
}

static inline u32 cm_remote_id(const struct cm_conn *conn)
{
	return be32_to_cpu(conn->id.remote_id);
}

/* A peer that gave up before any REP never learned our ID, so its REJ says who it is instead. */
static inline bool cm_is_withdrawal(const struct cm_msg *msg)
{
	return msg->type == CM_REJ && msg->rej.reason == IB_CM_REJ_TIMEOUT;
}

static inline bool cm_lap_is_out(const struct cm_conn *conn)
{
	return conn->id.lap_state == IB_CM_LAP_SENT || conn->id.lap_state == IB_CM_MRA_LAP_RCVD;
}

static inline bool cm_in_process(void)
{
	return in_task() && !(current->flags & PF_KTHREAD);
}

static inline void cm_count(struct cm_port *port, enum cm_counter counter, enum cm_msg_type type)
{
	atomic_long_inc(&port->counters[counter][type]);
}

static inline struct why_subject *cm_why_port(struct why_subject *why, const struct cm_port *port)
{
	why->device = port->dev->ibdev;
	why->port = port->number;
	return why;
}

static inline struct why_subject *cm_why_conn(struct why_subject *why, const struct cm_conn *conn)
{
	why->device = conn->id.device;
	why->port = conn->route.ah_attr.port_num;
	why->id = cm_local_id(conn);
	why->task = cm_in_process() ? NULL : conn->process;
	return why;
}

#define why_cm_port(port, id_number) cm_why_port(why_object(NULL, 0, WHY_IB_CM, id_number), port)
#define why_conn(conn) cm_why_conn(why_object(NULL, 0, WHY_IB_CM, 0), conn)

/* clock.c */
extern unsigned int cm_first_resend_ms;
u8 cm_time_sum(u8 a, u8 b);
unsigned int cm_time_ms(u8 time);
u8 cm_time_of_ms(unsigned int ms);
void cm_clock_init(struct cm_conn *conn);
void cm_clock_await(struct cm_conn *conn, struct cm_msg *msg);
void cm_clock_give_up(struct cm_conn *conn);
void cm_clock_wait_longer(struct cm_conn *conn, u8 service_timeout);
void cm_clock_outlast(struct cm_conn *conn, const struct cm_req *req);
void cm_clock_timewait(struct cm_conn *conn);
void cm_clock_stop(struct cm_conn *conn);
bool cm_clock_due(const struct cm_conn *conn);
bool cm_clock_resend(struct cm_conn *conn);

/* calls.c */
int cm_set_private(struct cm_conn *conn, struct cm_msg *msg, const void *data, size_t len);
int cm_set_info(struct cm_conn *conn, struct cm_msg *msg, const void *info, size_t len);

/* conn.c */
struct cm_conn *cm_conn_create(struct cm_device *dev, const struct cm_conn *listener);
void cm_conn_put(struct cm_conn *conn);
struct cm_step cm_conn_peek(const struct cm_conn *conn, enum cm_event event);
int cm_conn_check(const struct cm_conn *conn, enum cm_event event);
struct cm_step cm_conn_step(struct cm_conn *conn, enum cm_event event);
void cm_conn_close(struct cm_conn *conn, int verdict);
void cm_conn_dispose(struct cm_conn *conn);

DEFINE_FREE(cm_conn, struct cm_conn *, cm_conn_put(_T))

/* echo.c */
u32 cm_echo_print(const struct cm_msg *msg);
void cm_echo_expect(struct cm_device *dev, u32 print);
bool cm_echo_is_expected(const struct cm_device *dev, u32 print);

/* hold.c */
bool cm_hold(struct cm_conn *listener, struct cm_rx *rx);
void cm_hold_serve(struct cm_conn *listener);

/* index.c */
void cm_index_init(void);
int cm_id_add(struct cm_conn *conn);
void cm_id_remove(struct cm_conn *conn);
struct cm_conn *cm_id_find(u32 local_id);
struct cm_conn *cm_id_next(unsigned long *index);
struct cm_conn *cm_name_claim(struct cm_conn *conn, const struct cm_key *key);
void cm_name_drop(struct cm_name *name);
struct cm_conn *cm_name_find(const struct cm_key *key);
bool cm_name_find_service(u32 device_index, u64 mask, u64 *service_id);

/* lap.c */
bool cm_lap_prepare(struct cm_conn *conn, const struct cm_rx *rx, struct cm_offer *offer);
enum cm_event cm_lap_event(const struct cm_conn *conn, const struct cm_msg *lap);
enum ib_cm_apr_status cm_lap_vet(const struct cm_conn *conn, const struct cm_rx *rx,
				 const struct cm_offer *offer);
bool cm_lap_answer_is_late(const struct cm_conn *conn, const struct cm_rx *rx);
void cm_lap_accept(struct cm_conn *conn, const struct cm_rx *rx, struct cm_offer *offer);
void cm_lap_answered(struct cm_conn *conn, const struct cm_rx *rx);
void cm_lap_resume(struct cm_conn *conn);

/* list.c */
struct seq_file;
void cm_list_show(struct seq_file *file, struct cm_conn *conn);
int cm_list_init(void);
void cm_list_exit(void);

/* listen.c */
extern const struct kernel_param_ops cm_unmatched_ops;
bool cm_unmatched_is_ignored(void);
struct cm_conn *cm_listener_find(struct cm_device *dev, u64 service_id);
void cm_listener_end(struct cm_conn *conn);

/* main.c */
extern struct workqueue_struct *cm_event_wq, *cm_answer_wq;
extern struct kmem_cache *cm_rx_cache;
struct cm_device *cm_device_find(struct ib_device *ibdev);
void cm_device_put(struct cm_device *dev);

/* migrate.c */
int cm_migration_reserve(struct cm_conn *conn);
void cm_migration_reset(struct cm_conn *conn);
void cm_migration_load(struct cm_conn *conn, struct cm_route *alternate);
void cm_migration_agree(struct cm_conn *conn);
void cm_migration_report(struct cm_conn *conn);
void cm_migration_hear(struct cm_conn *conn, const struct cm_rx *rx, struct cm_route *back);
const struct cm_route *cm_conn_alternate(const struct cm_conn *conn);
const struct cm_route *cm_conn_way(const struct cm_conn *conn, const struct cm_msg *msg);

/* offer.c */
bool cm_request_offer(struct cm_conn *listener, struct cm_rx *rx);

/* port.c */
bool cm_port_is_active(const struct cm_port *port);
int cm_port_open(struct cm_port *port);
void cm_port_close(struct cm_port *port);
int cm_port_send(const struct cm_route *route, u32 qpn, const struct cm_msg *msg);
void cm_rx_answer(struct cm_rx *rx, const struct cm_msg *answer);
void cm_rx_reject(struct cm_rx *rx, enum ib_cm_rej_reason reason, const union ib_gid *ari);
void cm_rx_free(struct cm_rx *rx);
__printf(3, 4)
void cm_rx_explain(const struct cm_rx *rx, const struct cm_conn *conn, const char *fmt, ...);

/* qp.c */
int cm_qp_mask(enum ib_qp_type type, enum ib_qp_state state);

/* reason.c */
unsigned int cm_refusal_code(const struct cm_msg *msg);
const char *cm_refusal_words(enum cm_msg_type type, unsigned int code);
void cm_trouble_note(struct cm_conn *conn, enum cm_trouble_kind kind, enum cm_msg_type type,
		     unsigned int code);
void cm_trouble_note_refusal(struct cm_conn *conn, enum cm_trouble_kind kind,
			     const struct cm_msg *msg);
void cm_trouble_show(struct seq_file *file, struct cm_trouble trouble);

/* receive.c */
void cm_dispatch(struct cm_rx *rx);
int cm_receive(struct cm_conn *conn, struct cm_rx *rx);
void cm_receive_unclaimed(struct cm_rx *rx);
void cm_stale_suspect(struct cm_rx *rx, struct cm_conn *holder);

/* request.c */
void cm_request_arrive(struct cm_rx *rx);
void cm_request_disown(struct cm_rx *rx);
void cm_request_drop(struct cm_rx *rx);
void cm_request_unheard(struct cm_rx *rx);

/* route.c */
int cm_route_from_path(struct cm_route *route, struct cm_conn *conn, struct sa_path_rec *path,
		       const struct ib_gid_attr *sgid_attr);
int cm_route_from_alternate(struct cm_route *route, struct cm_conn *conn, struct sa_path_rec *path);
int cm_route_from_rx(struct cm_route *route, const struct cm_rx *rx);
void cm_route_move(struct cm_route *to, struct cm_route *from);
void cm_route_release(struct cm_route *route);
void cm_path_to_msg(struct cm_msg_path *to, struct sa_path_rec *path, u8 ack_delay);
void cm_path_from_msg(struct sa_path_rec *path, const struct cm_msg_path *from,
		      enum sa_path_rec_type type, const struct cm_terms *terms);
enum sa_path_rec_type cm_path_type(const struct cm_port *port, const struct cm_msg_path *path);

/* send.c */
u64 cm_own_tid(const struct cm_conn *conn);
void cm_compose(const struct cm_conn *conn, enum cm_reply reply, struct cm_msg *msg);
int cm_conn_transmit(struct cm_conn *conn, const struct cm_msg *msg);
int cm_send(struct cm_conn *conn, enum cm_event event, struct cm_msg *msg, bool now);
void cm_conn_hang_up(struct cm_conn *conn);

/* silence.c */
void cm_silence_note(const struct cm_rx *rx);
int cm_silence_check(const struct cm_rx *rx);

/* sysfs.c */
extern const struct attribute_group *cm_counter_groups[];
void cm_sysfs_init(void);

/* worker.c */
void cm_worker_run(struct work_struct *work);
void cm_worker_wake(struct cm_conn *conn);
void cm_worker_leave(struct cm_conn *conn, int verdict);
bool cm_inbox_post(struct cm_conn *conn, struct cm_rx *rx);

#endif
