/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of rdma_cm share.
 *
 * Lock order, outermost first:
 *
 *	a listener's handler_mutex
 *	  the handler_mutex of the ID made for its request (or of any other one ID)
 *	    cma_wildcard.mutex, cma_id.qp_mutex, rtnl
 *	      cma_device.lock, a port space's lock, a neighbour tree's lock (never two of these)
 *	        cma_id.lock
 *
 * Only handler_mutex is held across a callback. The locks that IDs share are spinlocks.
 */
#ifndef RDMA_CM_CMA_H
#define RDMA_CM_CMA_H

#include <linux/kref.h>
#include <linux/rbtree.h>
#include <rdma/ib_cm.h>
#include <rdma/iw_cm.h>
#include <rdma/rdma_cm.h>

#include <private/core.h>
#include <verbena/why.h>

#include "address.h"
#include "state.h"

/**
 * struct cma_device - A device with at least one port that can connect
 * @ibdev: the device
 * @users: one for being listed, one for each attached ID, and passing lookups
 * @lock: protects @ids and @leaving
 * @ids: the attached IDs that have not been told of a removal
 * @leaving: removal is waiting for @users to drain
 * @rcu: lookups take no lock
 * @ports: indexed by port number. The defaults are configfs's, and read without a lock.
 */
struct cma_device {
	struct ib_device *ibdev;
	refcount_t users;
	spinlock_t lock;	/* see above */
	struct list_head ids;
	bool leaving;
	struct rcu_head rcu;
	struct cma_device_port {
		const struct cma_transport *transport;	/* NULL if the port cannot connect */
		enum ib_gid_type default_gid_type;
		u8 default_tos;
	} ports[];
};

struct cma_request;

/* Where an ID is to be attached. It holds a reference to @dev, and to @gid unless that is NULL. */
struct cma_source {
	struct cma_device *dev;
	u32 port;
	const struct ib_gid_attr *gid;
};

/* News for an ID's worker to deliver. Several that wait together go in this order. */
enum cma_notice {
	CMA_NOTICE_GROUP,
	CMA_NOTICE_ADDR,
	CMA_NOTICE_ROUTE,
	CMA_NOTICE_FAILOVER,
	CMA_NOTICE_NEIGHBOUR,
	CMA_NR_NOTICES
};

/*
 * Lockdep's subclasses of handler_mutex. Listeners have their own, since a request's callback may
 * take a lock under which its owner destroys other IDs, as RDS does with one that it only bound.
 */
enum cma_lock_role {
	CMA_LOCK_PLAIN,
	CMA_LOCK_CHILD,
	CMA_LOCK_LISTENER,
};

/* The value of an option that the owner has not set. */
#define CMA_UNSET (-1)
/* An event that is no failure, and is 0. */
#define CMA_OWES_NOTHING RDMA_CM_EVENT_ADDR_RESOLVED

/**
 * struct cma_id - An ID
 * @pub: what its owner sees. Its net_work is the worker that delivers @notices.
 * @res: what resource tracking sees, the state among it
 * @kref: keeps the memory, no more. Held by the owner until the ID is destroyed, and by a
 *	scheduled worker, a path query, a proxy, a request being steered and a device removal.
 *	Each of those finds the state DESTROYING and backs off.
 * @serial: names the ID in traces, from before it has a device
 * @offerer: the task that is in the callback for its request, until that destroys the ID
 * @handler_mutex: held across each callback, and to enter DEVICE_REMOVAL or DESTROYING, so no
 *	callback overlaps another or follows those
 * @qp_mutex: keeps @pub.qp from being destroyed while it is modified
 * @lock: protects the state, @notices, @scheduled, @outcomes, @owed, @group_news and @groups
 * @notices: a bit for each &enum cma_notice that waits
 * @scheduled: the worker is queued or running
 * @owed: the event that would fail the call whose outcome the owner awaits, or CMA_OWES_NOTHING
 * @outcomes: counts the events that are the outcome of a call
 * @dev: the device. Set once, along with @transport and @cm, and kept until the ID is destroyed.
 * @dev_node: in @dev->ids
 * @transport: the kind of port
 * @cm: the protocol that connects on it
 * @conn: that protocol's own ID, if any
 * @gid_type: the port's default when the ID was attached
 * @port: the port number that the ID holds. Its space's lock protects @port_node, @reusable
 *	and writes to the two addresses.
 * @port_node: among the holders of @port
 * @reusable: the owner asked for reuseaddr, and has not begun to listen
 * @afonly: the ID claims, and listens on, its own address family only
 * @afonly_chosen: the owner set @afonly, so binding does not
 * @wildcard: the proxies of a listener that has no device
 * @principal: for such a proxy, the listener
 * @backlog: as given to rdma_listen()
 * @query: the address or route resolution under way; the state admits one at a time
 * @neighbour_node: in a tree of IDs that depend on a neighbour's MAC address
 * @neighbour_key: its place there
 * @group_news: the multicast groups that the owner has yet to hear of, oldest first
 * @groups: the other groups
 * @tos: type of service, or CMA_UNSET
 * @ack_timeout: likewise
 * @min_rnr_timer: likewise
 * @srq: the QP takes its receives from an SRQ
 * @unanswered: the ID was made for a request that is neither accepted nor rejected
 * @withdrawn: the peer has taken that request back
 * @attr_given: the QP state that rdma_init_qp_attr() last gave attributes for
 * @psn: the first packet sequence number to receive
 * @qkey: for datagrams; 0 until chosen
 * @ece: what to send for enhanced connection establishment
 */
struct cma_id {
	struct rdma_cm_id pub;
	struct verbena_cm_res res;
	struct kref kref;
	u32 serial;
	struct task_struct *offerer;

	struct mutex handler_mutex;	/* see above */
	struct mutex qp_mutex;		/* see above */
	spinlock_t lock;		/* see above */
	u8 notices;
	bool scheduled;
	u8 owed;
	u32 outcomes;

	struct cma_device *dev;
	struct list_head dev_node;
	const struct cma_transport *transport;
	const struct cma_protocol *cm;
	union {
		struct ib_cm_id *ib;
		struct iw_cm_id *iw;
		void *any;
	} conn;
	enum ib_gid_type gid_type;

	struct cma_port *port;
	struct hlist_node port_node;
	bool reusable;
	bool afonly;
	bool afonly_chosen;

	struct cma_wildcard *wildcard;
	struct cma_id *principal;
	int backlog;

	struct {
		int status;
		bool waits;
		int sa_id;
		struct ib_sa_query *sa;
		union cma_addr src;
	} query;
	struct rb_node neighbour_node;
	u64 neighbour_key;
	struct list_head group_news;
	struct list_head groups;

	s16 tos;
	s16 ack_timeout;
	s16 min_rnr_timer;
	bool srq;
	bool unanswered;
	bool withdrawn;
	enum ib_qp_state attr_given;
	u32 psn;
	u32 qkey;
	struct rdma_ucm_ece ece;
};

/**
 * struct cma_group - An ID's membership of a multicast group
 * @id: the ID, whose lock protects @node, @has_news, @status and @rec
 * @node: in the ID's group_news or groups, from the end of the join until the leave
 * @addr: the group, as the owner named it
 * @named_at: where the owner kept that name; only compared
 * @context: the owner's, for the events
 * @join_state: the kind of membership
 * @has_news: the owner has yet to hear of @status
 * @status: 0 once the ID is a member, or why it is not
 * @rec: the group's attributes. RoCE sets only the MGID and the hop limit.
 * @member: on InfiniBand, the membership at the SA client
 * @igmp_ifindex: on RoCE, the interface that was made a member for the ID's sake, or 0
 * @gid_type: on RoCE, the kind of source GID that reaches the group
 */
struct cma_group {
	struct cma_id *id;
	struct list_head node;
	union cma_addr addr;
	const struct sockaddr *named_at;
	void *context;
	u8 join_state;
	bool has_news;
	int status;
	struct ib_sa_mcmember_rec rec;
	struct ib_sa_multicast *member;
	int igmp_ifindex;
	enum ib_gid_type gid_type;
};

/**
 * struct cma_protocol - A way to connect: the InfiniBand CM, its SIDR exchange, or iWARP's CM
 * @listen: sets the ID's conn, unless it fails
 * @connect: likewise
 * @accept: answers a request; or, with no parameters, a reply
 * @reject: declines either
 * @disconnect: begins or completes a close
 * @notify: passes on a QP event; optional
 * @qp_attr: fills in what takes a QP to the state in the attributes
 * @release: destroys the conn, and waits for its callbacks
 * @reject_text: names the status of a REJECTED event
 * @consumer_reject: the status which means that the peer's owner rejected
 */
struct cma_protocol {
	int (*listen)(struct cma_id *id);
	int (*connect)(struct cma_id *id, const struct rdma_conn_param *param);
	int (*accept)(struct cma_id *id, const struct rdma_conn_param *param);
	int (*reject)(struct cma_id *id, const void *data, u8 len, u8 reason);
	int (*disconnect)(struct cma_id *id);
	int (*notify)(struct cma_id *id, enum ib_event_type event);
	int (*qp_attr)(struct cma_id *id, struct ib_qp_attr *attr, int *mask);
	void (*release)(struct cma_id *id);
	const char *(*reject_text)(int status);
	int consumer_reject;
};

/**
 * struct cma_transport - A kind of port: InfiniBand, RoCE or iWARP
 * @name: for messages
 * @connected: the protocol for IDs of any QP type but UD
 * @datagram: the protocol for UD
 * @gids_are_ips: GIDs are made of IP addresses, not taken from link addresses
 * @find_gid: the port's GID for a local address and its link, counted; or NULL
 * @request_netdev: the interface that an InfiniBand CM request is for, held; or NULL
 * @resolve_route: unless it fails, leads to one cma_route_done(), or its like
 * @adopt_path: completes a path that the owner gave; optional
 * @join: joins a group and, unless it fails, leads to cma_group_report(); optional, with the
 *	next two
 * @group_ah: the address of a joined group
 * @leave: undoes @join. No report follows.
 */
struct cma_transport {
	const char *name;
	const struct cma_protocol *connected;
	const struct cma_protocol *datagram;
	bool gids_are_ips;
	const struct ib_gid_attr *(*find_gid)(struct cma_device *dev, u32 port,
					      union cma_addr *addr, struct rdma_dev_addr *link);
	struct net_device *(*request_netdev)(const struct cma_request *req);
	int (*resolve_route)(struct cma_id *id, unsigned long timeout_ms);
	int (*adopt_path)(struct cma_id *id);
	int (*join)(struct cma_id *id, struct cma_group *group);
	int (*group_ah)(struct cma_id *id, struct cma_group *group, struct rdma_ah_attr *ah);
	void (*leave)(struct cma_id *id, const struct cma_group *group);
};

/**
 * struct cma_request - A REQ or SIDR REQ on its way to a listener
 * @dev: the device that received it
 * @port: its port
 * @service_id: the port space and port asked for
 * @pkey: the partition asked for
 * @path: the primary path of a REQ, or NULL
 * @gid: the local GID that ib_cm found, or NULL
 * @qp_type: the kind of QP to connect
 * @local: the address asked for; of family AF_IB if the request has no IP header
 * @peer: who asks
 * @ndev: the interface, if the request has an IP header
 * @owner: the listener's process, while the ID made for the request holds it; otherwise NULL
 */
struct cma_request {
	struct cma_device *dev;
	u32 port;
	u64 service_id;
	u16 pkey;
	const struct sa_path_rec *path;
	const struct ib_gid_attr *gid;
	enum ib_qp_type qp_type;
	union cma_addr local;
	union cma_addr peer;
	struct net_device *ndev;
	const struct task_struct *owner;
};

extern const struct cma_transport cma_infiniband, cma_roce, cma_iwarp;
extern const struct cma_protocol cma_ib_cm, cma_sidr, cma_iw_cm;

static inline struct cma_id *to_cma(struct rdma_cm_id *pub)
{
	return container_of(pub, struct cma_id, pub);
}

#define cma_src(id) ((union cma_addr *)&(id)->pub.route.addr.src_addr)
#define cma_dst(id) ((union cma_addr *)&(id)->pub.route.addr.dst_addr)
#define cma_link(id) (&(id)->pub.route.addr.dev_addr)
#define cma_net(id) (cma_link(id)->net)

static inline enum verbena_cm_state cma_state(const struct cma_id *id)
{
	return READ_ONCE(id->res.state);
}

/* Only for an ID that cannot be destroyed meanwhile: that lets go of its device and its task. */
struct why_subject *cma_subject(struct why_subject *subject, const struct cma_id *id);
#define cma_refuse(id, err, ...) refuse(cma_subject(&(struct why_subject){}, id), err, __VA_ARGS__)

/* id.c */
struct cma_id *cma_id_inherit(struct cma_id *parent, enum rdma_ucm_port_space ps,
			      enum ib_qp_type qp_type);
void cma_id_put(struct cma_id *id);
void cma_id_dismantle(struct cma_id *id, int effects);
void cma_id_unlock_and_destroy(struct cma_id *id);
size_t cma_header_size(const struct cma_id *id);

static inline struct cma_id *cma_id_get(struct cma_id *id)
{
	kref_get(&id->kref);
	return id;
}

/* connect.c */
void cma_explain_abandoned(struct cma_id *id);

/* event.c */
int cma_events_init(void);
void cma_events_exit(void);
void cma_worker(struct work_struct *work);
void cma_post(struct cma_id *id, enum cma_notice notice);
void cma_post_in_call(struct cma_id *id, enum cma_notice notice);
int cma_deliver(struct cma_id *id, struct rdma_cm_event *event);
int cma_callback_end(struct cma_id *id, int verdict);

/* promise.c */
u32 cma_promise_begin(struct cma_id *id);
int cma_promise_end(struct cma_id *id, u32 ticket, int err, enum rdma_cm_event_type failure);
void cma_promise_keep(struct cma_id *id, enum rdma_cm_event_type event);
int cma_promise_fail(struct cma_id *id);

/* device.c */
int cma_devices_init(void);
void cma_devices_exit(void);
struct cma_device *cma_device_get(const struct ib_device *ibdev);
bool cma_device_next(struct cma_device **cursor);
void cma_device_put(struct cma_device *dev);
bool cma_device_serves(const struct cma_device *dev, u32 port, const struct cma_id *id);
bool cma_source_on_port(struct cma_source *source, struct cma_id *id, union cma_addr *addr);
int cma_check_staying(struct cma_id *id, const char *what);
void cma_source_put(struct cma_source *source);
void cma_attach(struct cma_id *id, const struct cma_source *source);
void cma_detach(struct cma_id *id);

/* port.c */
int cma_ports_init(void);
void cma_ports_exit(void);
int cma_port_claim(struct cma_id *id);
int cma_port_claim_alone(struct cma_id *id);
void cma_port_release(struct cma_id *id);
void cma_port_set_reusable(struct cma_id *id, bool reusable);
void cma_port_readdress(struct cma_id *id, const union cma_addr *src, const union cma_addr *dst);
struct cma_id *cma_port_find_listener(struct net *net, const struct cma_request *req);

/* bind.c */
void cma_link_from_gid(struct rdma_dev_addr *link, const union cma_addr *addr);
int cma_source_by_addr(struct cma_source *source, struct cma_id *id, union cma_addr *addr);
int cma_bind(struct cma_id *id, const struct sockaddr *sockaddr, const union cma_addr *peer);
int cma_bind_towards(struct cma_id *id, const union cma_addr *peer);

/* resolve.c */
bool cma_addr_event(struct cma_id *id, struct rdma_cm_event *event);

/* route.c */
bool cma_route_event(struct cma_id *id, struct rdma_cm_event *event);
struct sa_path_rec *cma_path_reset(struct cma_id *id);
void cma_route_done(struct cma_id *id, int status);
void cma_route_done_in_call(struct cma_id *id);

/* listen.c */
void cma_wildcards_add_device(struct cma_device *dev);
void cma_wildcard_close(struct cma_id *id);
void cma_proxy_close(struct cma_id *proxy);
struct cma_id *cma_child_begin(struct cma_id *listener, enum rdma_ucm_port_space ps,
			       enum ib_qp_type qp_type);
int cma_child_offer(struct cma_id *child, struct rdma_cm_event *event);
void cma_child_end(struct cma_id *listener, struct cma_id *child, int verdict);

/* qp.c */
int cma_qp_to_rtr(struct cma_id *id, const struct rdma_conn_param *param);
int cma_qp_to_rts(struct cma_id *id, const struct rdma_conn_param *param);
int cma_qp_to_error(struct cma_id *id);
int cma_qkey_default(struct cma_id *id);
int cma_qkey_agree(struct cma_id *id, u32 qkey);

/* qp_type.c */
const char *cma_qp_type_name(enum ib_qp_type type);
enum ib_qp_type cma_qp_type_to_connect(struct cma_id *id);
int cma_qp_type_check_accept(struct cma_id *id);
bool cma_listener_takes(const struct cma_id *listener, enum ib_qp_type type);

/* ib_conn.c */
void cma_ib_ask_for_time(struct cma_id *id);
int cma_ib_confirm(struct cma_id *id);
int cma_ib_reject(struct cma_id *id, const void *data, u8 len, u8 reason);

/* ib_event.c */
int cma_ib_event(struct ib_cm_id *conn, const struct ib_cm_event *news);

/* ib_request.c */
int cma_ib_listen(struct cma_id *id);
__printf(3, 4) int cma_request_refuse(const struct cma_request *req, int err, const char *fmt, ...);

/* infiniband.c */
extern struct ib_sa_client cma_sa_client;
void cma_sa_init(void);
void cma_sa_exit(void);
void cma_sa_cancel(struct cma_id *id);

/* iwarp.c */
bool cma_iw_can_serve(const struct cma_id *listener);

/* ib_group.c */
int cma_ib_broadcast(struct cma_id *id, struct ib_sa_mcmember_rec *rec);
int cma_ib_join(struct cma_id *id, struct cma_group *group);
int cma_ib_group_ah(struct cma_id *id, struct cma_group *group, struct rdma_ah_attr *ah);
void cma_ib_leave(struct cma_id *id, const struct cma_group *group);

/* multicast.c */
void cma_group_report(struct cma_group *group, int status, const struct ib_sa_mcmember_rec *rec);
bool cma_group_event(struct cma_id *id, struct rdma_cm_event *event);
void cma_groups_leave(struct cma_id *id);

/* netwatch.c */
int cma_netwatch_init(void);
void cma_netwatch_exit(void);
void cma_neighbour_watch(struct cma_id *id);
void cma_neighbour_forget(struct cma_id *id);
bool cma_neighbour_event(struct cma_id *id, struct rdma_cm_event *event);
bool cma_failover_event(struct cma_id *id, struct rdma_cm_event *event);

/* configfs.c */
int cma_configfs_init(void);
void cma_configfs_exit(void);

#endif
