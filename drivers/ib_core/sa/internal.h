/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the SA client share.
 *
 * A query is one caller's question, with its own time-out and its one outcome. An exchange is a
 * transaction with ibacm or the SA, for which one or more queries wait.
 *
 * Lock order: &sa_port.groups_lock -> sa_lock -> the MAD layer's lock, or the table of queries'.
 * &sa_port.lock is taken under either of the first two, and under &sa_port.refresh_lock. ibacm's
 * mutex is held with none of these. Callbacks run on sa_wq, with no lock held.
 */
#ifndef IB_CORE_SA_INTERNAL_H
#define IB_CORE_SA_INTERNAL_H

#include <linux/kref.h>
#include <linux/rbtree.h>
#include <rdma/ib_sa.h>
#include <verbena/why.h>

#include "sa/sa.h"

#ifdef HAVE_SA_PATH_COUNT_UNSIGNED
#define sa_path_count unsigned int
#else
#define sa_path_count int
#endif

/* The sizes of the records on the wire. */
#define SA_PATH_SIZE 64
#define SA_MEMBER_SIZE 52
#define SA_RECORD_MAX 72

/* ibacm may give a path for management traffic, and one for each direction of the data. */
#define SA_ANSWER_RECORDS 3

#define SA_NR_RECENT 16

/* The way to a port's subnet manager. The port holds a reference, and so does each MAD. */
struct sa_route {
	struct kref refs;
	struct ib_ah *ah;
	u16 pkey_index;
	u32 sm_lid;
	u64 serial;	/* each event of the port makes a route with the next */
};

/**
 * struct sa_class - What is known of a port's SA from its ClassPortInfo
 * @work: asks for it
 * @epoch: counts the times that it was forgotten, so that a late answer is not believed
 * @attempts: the queries that have failed since then
 * @known: @capabilities2 is the present SA's
 * @capabilities2: its CapabilityMask2
 */
struct sa_class {
	struct delayed_work work;
	u32 epoch;
	u8 attempts;
	bool known;
	u32 capabilities2;
};

/**
 * struct sa_port - The SA client on one port
 * @device: the device
 * @number: the port's number
 * @agent: NULL if the port has no SA, and then nothing below but @path_bits_mask is set up
 * @users: the registration, each query, each group, and calls in progress
 * @unused: completed when those have all gone
 * @refresh_lock: keeps an older reading of the port from replacing a newer
 * @routes_made: counted under that
 * @retry: reads the port again after a failure
 * @retry_ms: its latest delay, or 0 after a success; under @refresh_lock
 * @lock: protects @route and @class
 * @route: NULL while no subnet manager is known
 * @class: see &struct sa_class
 * @lid: the port's own
 * @path_bits_mask: the bits of a LID that select a path
 * @exchanges: those under way, by route and request. sa_lock protects it and the next three.
 * @recent: a ring of those that last brought a path, each with a reference
 * @next_recent: how many have entered that
 * @closed: the device is leaving, and no exchange may begin
 * @groups_lock: protects @groups, @groups_closed, and every group and member of the port
 * @groups: the multicast groups, by MGID
 * @groups_closed: the device is leaving, and nobody may join
 * @groups_gone: woken when @groups becomes empty
 */
struct sa_port {
	struct ib_device *device;
	u32 number;
	struct ib_mad_agent *agent;
	refcount_t users;
	struct completion unused;

	struct mutex refresh_lock;	/* see above */
	u64 routes_made;
	struct delayed_work retry;
	unsigned int retry_ms;
	spinlock_t lock;		/* see above */
	struct sa_route *route;
	struct sa_class class;
	u32 lid;
	u8 path_bits_mask;

	struct rb_root exchanges;
	struct sa_exchange *recent[SA_NR_RECENT];
	unsigned int next_recent;
	bool closed;

	spinlock_t groups_lock;		/* see above */
	struct rb_root groups;
	bool groups_closed;
	wait_queue_head_t groups_gone;
};

/**
 * struct sa_request - What to ask. It has no padding, and is compared as bytes.
 * @comp_mask: the components of @record that count
 * @attribute: the IB_SA_ATTR_ identifier
 * @method: the method
 * @opa: it travels as an Omni-Path MAD
 * @size: how much of a record the answer must hold
 * @record: the attribute, as on the wire
 */
struct sa_request {
	ib_sa_comp_mask comp_mask;
	u16 attribute;
	u8 method;
	bool opa;
	u32 size;
	u8 record[SA_RECORD_MAX];
};

/* With the route in the key, nobody gets an answer from before a port event that they know of. */
struct sa_key {
	u64 route;
	const struct sa_request *request;
};

/* What came back. The SA gives one record, with no flags; ibacm's have the IB_PATH_ flags. */
struct sa_answer {
	unsigned int count;
	struct sa_record {
		u32 flags;
		u8 data[SA_RECORD_MAX];
	} records[SA_ANSWER_RECORDS];
};

/**
 * struct sa_exchange - A transaction
 * @refs: held by each query, each posted MAD, a question to ibacm and &sa_port.recent
 * @port: not to be used once the exchange is over, except by one who holds it
 * @route: the serial of the port's route when it began
 * @request: what is asked
 * @tid: the transaction ID of every MAD that asks it
 * @phase: how far it has got. sa_lock protects it and all below.
 * @node: in @port->exchanges, until it is over
 * @waiters: the queries without an outcome
 * @buf: the first MAD, which waits for the answer to any of them; NULL once it is over
 * @sm_lid: where that goes
 * @sends: how many MADs have asked
 * @repeating: a later MAD has yet to leave the port
 * @answer: written once, as it ends
 * @answered_ns: when, if it is among the recent
 */
struct sa_exchange {
	struct kref refs;
	struct sa_port *port;
	u64 route;
	struct sa_request request;
	__be64 tid;

	enum { SA_UNSENT, SA_SENT, SA_OVER } phase;
	struct rb_node node;
	struct list_head waiters;
	struct ib_mad_send_buf *buf;
	u32 sm_lid;
	unsigned int sends;
	bool repeating;
	struct sa_answer answer;
	u64 answered_ns;
};

static inline int sa_key_cmp(const struct sa_key *key, const struct sa_exchange *exchange)
{
	if (key->route != exchange->route)
		return key->route < exchange->route ? -1 : 1;
	return memcmp(key->request, &exchange->request, sizeof(exchange->request));
}

/**
 * struct ib_sa_query - A question of any kind
 * @report: called exactly once if the query starts: with 0 and the answer, with -EINVAL and an
 *	answer that reports a failure, or with another errno and NULL
 * @client: who waits for it when unregistering, or NULL
 * @port: whose SA is asked
 * @id: its number, for cancelling
 * @work: runs at the end of each wait, and to report
 * @wait_jiffies: the length of a wait
 * @exchange: what it waits for. sa_lock protects it, all below, and the queueing of @work.
 * @node: among that one's waiters, until it has an outcome
 * @repeats_left: the waits still to come after this one
 * @sends_seen: the exchange's count of MADs when this wait began
 * @status: the outcome
 * @answer: what goes with it
 *
 * Each kind puts this first in a structure from kzalloc(), and sets the first two members.
 */
struct ib_sa_query {
	void (*report)(struct ib_sa_query *query, int status, const struct sa_answer *answer);
	struct ib_sa_client *client;
	struct sa_port *port;
	u32 id;
	struct delayed_work work;
	unsigned long wait_jiffies;

	struct sa_exchange *exchange;
	struct list_head node;
	u8 repeats_left;
	unsigned int sends_seen;
	int status;
	const struct sa_answer *answer;
};

#define why_sa(device, port, id) why_object(device, port, WHY_SA, id)
#define why_sa_port(port) sa_why_port(why_sa(NULL, 0, 0), port)

static inline struct why_subject *sa_why_port(struct why_subject *why, const struct sa_port *port)
{
	why->device = port->device;
	why->port = port->number;
	return why;
}

/* port.c. Any context. */
extern struct workqueue_struct *sa_wq;
struct sa_port *sa_port_get(struct ib_device *device, u32 number);
void sa_port_put(struct sa_port *port);
struct sa_route *sa_route_get(struct sa_port *port);
void sa_route_put(struct sa_route *route);
u8 sa_path_bits_mask(struct ib_device *device, u32 port);

DEFINE_FREE(sa_port, struct sa_port *, sa_port_put(_T))

/* query.c */
extern spinlock_t sa_lock;
void sa_client_get(struct ib_sa_client *client);
void sa_client_put(struct ib_sa_client *client);
int sa_query_start(struct ib_sa_query *query, struct sa_port *port,
		   const struct sa_request *request, unsigned long timeout_ms, gfp_t gfp,
		   struct ib_sa_query **handle);
void sa_query_wait(struct ib_sa_query *query);
void sa_query_end(struct ib_sa_query *query, int status, const struct sa_answer *answer);

/* exchange.c */
void sa_exchanges_init(void);
void sa_exchanges_close(struct sa_port *port);
int sa_exchange_enter(struct ib_sa_query *query, const struct sa_request *request, gfp_t gfp);
void sa_exchange_leave(struct ib_sa_query *query, int status);
void sa_exchange_send(struct sa_exchange *exchange);
void sa_exchange_repeat(struct sa_exchange *exchange);
void sa_exchange_settle(struct sa_exchange *exchange, int status, const struct sa_answer *answer);
void sa_exchange_put(struct sa_exchange *exchange);
void sa_mad_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		     struct ib_mad_recv_wc *wc);
void sa_mad_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

/* recent.c. All need sa_lock. Only tests change the time. */
extern u64 sa_recent_ns;
void sa_recent_add(struct sa_exchange *exchange);
struct sa_exchange *sa_recent_find(struct sa_port *port, const struct sa_key *key);
void sa_recent_clear(struct sa_port *port);

/* ibacm.c */
void sa_ibacm_init(void);
void sa_ibacm_exit(void);
bool sa_ibacm_ask(struct sa_exchange *exchange, gfp_t gfp);

/* class.c */
void sa_class_init(struct sa_port *port);
void sa_class_forget(struct sa_port *port);
int sa_class_has(struct sa_port *port, u32 capability2);

/* record.c */
void sa_path_pack(void *attribute, const struct sa_path_rec *path);
void sa_path_unpack(struct sa_path_rec *path, const void *attribute);
void sa_opa_path_pack(void *attribute, const struct sa_path_rec *path);
void sa_opa_path_unpack(struct sa_path_rec *path, const void *attribute);
void sa_member_pack(void *attribute, const struct ib_sa_mcmember_rec *rec);
void sa_member_unpack(struct ib_sa_mcmember_rec *rec, const void *attribute);

/* group.c */
void sa_groups_hear(struct sa_port *port, enum ib_event_type event);
void sa_groups_close(struct sa_port *port);

#endif
