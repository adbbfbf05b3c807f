// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of /dev/infiniband/rdma_cm.
 *
 * Two faults of the stock rdma_ucm are avoided. An unread CONNECT_REQUEST points to its new ID, and
 * nothing clears that if the new ID goes first, so ending the listener then reads freed memory. It
 * goes first if its number is guessed, or if the listener has migrated. So DESTROY_ID, MIGRATE_ID
 * and LISTEN pin their ID and never vary its number, and an ID that has listened stays in its file.
 */
#include <sched.h>

#include "calls.h"
#include <rdma/rdma_user_cm.h>

enum stage {
	NEW = 1 << 0, BOUND = 1 << 1, RESOLVING = 1 << 2, RESOLVED = 1 << 3, ROUTING = 1 << 4,
	ROUTED = 1 << 5, ASKED = 1 << 6, CONNECTING = 1 << 7, ANSWERED = 1 << 8, CONNECTED = 1 << 9,
	LISTENING = 1 << 10, OVER = 1 << 11,
};

/* The kernel's events, and then what shows that a run got deep on each device. */
enum {
	ADDR_RESOLVED, ADDR_ERROR, ROUTE_RESOLVED, ROUTE_ERROR, CONNECT_REQUEST, CONNECT_RESPONSE,
	CONNECT_ERROR, UNREACHABLE, REJECTED, ESTABLISHED, DISCONNECTED, DEVICE_REMOVAL,
	MULTICAST_JOIN, MULTICAST_ERROR, ADDR_CHANGE, TIMEWAIT_EXIT,
	ON_RXE, ON_SIW, ON_ADAPTER, BY_SIDR, RESOLVERS_GID, RESOLVERS_PATH, NR_EVENTS
};

#define EVENT(event, ...) \
	[event] = { .name = #event, __VA_ARGS__ }

static struct kind events[NR_EVENTS] = {
	EVENT(ADDR_RESOLVED), EVENT(ADDR_ERROR), EVENT(ROUTE_RESOLVED), EVENT(CONNECT_REQUEST),
	EVENT(CONNECT_RESPONSE), EVENT(REJECTED), EVENT(ESTABLISHED), EVENT(DISCONNECTED),
	EVENT(DEVICE_REMOVAL), EVENT(MULTICAST_JOIN), EVENT(UNREACHABLE),
	EVENT(ROUTE_ERROR, .optional = true), EVENT(CONNECT_ERROR, .optional = true),
	EVENT(MULTICAST_ERROR, .optional = true), EVENT(ADDR_CHANGE, .optional = true),
	EVENT(TIMEWAIT_EXIT, .optional = true),
	[ON_RXE].name = "a connection on rxe",
	[ON_SIW].name = "a connection on siw",
	[ON_ADAPTER].name = "a connection on the adapter",
	[BY_SIDR].name = "a datagram service found",
	[RESOLVERS_GID].name = "a GID from the resolver",
	[RESOLVERS_PATH].name = "a path from the resolver",
};

#define NODE "/dev/infiniband/rdma_cm"
static struct pool pool = { .paths = { NODE, NODE, NODE } };
static struct ibv_pd *siw_pd;
static struct ibv_cq *siw_cq;
static int own_namespace;
/* The latest memberships: the file, above the number. */
static _Atomic uint64_t groups[8];

#define SEND(file, code, args, out) \
	command(pool.fds[file], RDMA_USER_CM_CMD_##code, &(args), sizeof(args), out)

static bool is_datagram(const struct slot *slot)
{
	return slot->space == RDMA_PS_UDP || slot->space == RDMA_PS_IPOIB;
}

static int advance(struct slot *slot, int err, enum stage stage)
{
	if (!err)
		slot_advance(slot, stage);
	return err;
}

static int create_id(unsigned int stages)
{
	struct slot *slot = pool_pin_empty(&pool, below(POOL_FILES));
	struct rdma_ucm_create_id_resp resp;
	struct rdma_ucm_create_id args = {
		.uid = vary(1),
		.response = vary_pointer(&resp),
		.ps = vary(one_of(RDMA_PS_TCP, RDMA_PS_TCP, RDMA_PS_TCP, RDMA_PS_TCP, RDMA_PS_UDP,
				  RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB)),
		.qp_type = vary(one_of(IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD, 0)),
	};
	int err;

	if (!slot)
		return SKIPPED;
	err = SEND(slot->file, CREATE_ID, args, sizeof(resp));
	if (!err) {
		slot->number = resp.id;
		slot->space = args.ps;
		slot->place = AT_ANY;
		slot->stage = NEW;
	}
	pool_unpin(&pool, slot);
	return err;
}

/* The ID is all that keeps its namespace, which therefore ends with it. */
static int create_id_elsewhere(unsigned int stages)
{
	int result;

	if (unshare(CLONE_NEWNET))
		err(1, "unshare");
	result = create_id(stages);
	if (setns(own_namespace, CLONE_NEWNET))
		err(1, "setns");
	return result;
}

static int destroy_number(unsigned int file, uint32_t number)
{
	struct rdma_ucm_destroy_id_resp resp;
	struct rdma_ucm_destroy_id args = { .response = vary_pointer(&resp), .id = number };

	return SEND(file, DESTROY_ID, args, sizeof(resp));
}

/* A response that cannot be written does not spare the ID. */
static bool is_gone(int err)
{
	return !err || err == EFAULT;
}

static int destroy_id(unsigned int stages)
{
	return pool_destroy(&pool, stages, destroy_number, EFAULT);
}

static enum place some_host(void)
{
	return one_of(AT_RXE, AT_RXE, AT_RXE_IPV6, AT_SIW, AT_SIW, AT_SPARE, AT_SPARE, AT_IPOIB,
		      AT_IPOIB, AT_GID_1, AT_GID_2);
}

static int bind_id(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	enum place place = one_in(4) ? below(NR_PLACES) : some_host();
	uint16_t port = one_in(10) ? 0 : some_port();
	struct rdma_ucm_bind_ip old = {};
	struct rdma_ucm_bind args = {};
	union address address;
	int err;

	if (!slot)
		return SKIPPED;
	args.id = vary(slot->number);
	args.addr_size = vary(place_address(&address, place, slot->space, port));
	args.reserved = vary(0);
	memcpy(&args.addr, &address, sizeof(args.addr));
	old.id = args.id;
	old.addr = address.in6;
	err = one_in(3) ? SEND(slot->file, BIND_IP, old, 0) : SEND(slot->file, BIND, args, 0);
	if (!err) {
		slot->place = place;
		slot->port = port;
	}
	return advance(slot, err, BOUND);
}

static int listen_on(unsigned int stages)
{
	struct slot *slot = pool_pin(&pool, pool_pick(&pool, stages));
	struct rdma_ucm_listen args = { .backlog = vary(one_of(2, 8, 8, 8)) };
	int err;

	if (!slot)
		return SKIPPED;
	args.id = slot->number;
	slot->has_listened = true;
	err = advance(slot, SEND(slot->file, LISTEN, args, 0), LISTENING);
	pool_unpin(&pool, slot);
	return err;
}

/* Usually the address of a listener in the ID's port space. */
static void choose_peer(const struct slot *slot, enum place *place, uint16_t *port)
{
	*place = one_of(below(NR_PLACES), some_host(), some_host(), AT_NOBODY, AT_ROUTED);
	*port = some_port();
	for (int tries = one_in(4) ? 0 : 6; tries; tries--) {
		const struct slot *listener = pool_find(&pool, LISTENING);

		if (listener && listener->space == slot->space) {
			*place = listener->place;
			*port = listener->port ?: *port;
			if (*place >= AT_ANY)
				*place = some_host();
			return;
		}
	}
}

static int resolve_address(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct rdma_ucm_resolve_addr args = { .timeout_ms = vary(one_of(20, 500, 60000)) };
	union address source = {}, peer;
	struct rdma_ucm_resolve_ip old;
	enum place place;
	uint16_t port;
	int err;

	if (!slot)
		return SKIPPED;
	choose_peer(slot, &place, &port);
	if (one_in(4))
		args.src_size = place_address(&source, one_in(4) ? some_host() : place,
					      slot->space, 0);
	args.id = vary(slot->number);
	args.dst_size = vary(place_address(&peer, place, slot->space, port));
	memcpy(&args.src_addr, &source, sizeof(args.src_addr));
	memcpy(&args.dst_addr, &peer, sizeof(args.dst_addr));
	old = (struct rdma_ucm_resolve_ip){ source.in6, peer.in6, args.id, args.timeout_ms };
	if (slot->stage & stages)
		slot->place = place;
	err = one_in(3) && peer.any.sa_family != AF_IB ? SEND(slot->file, RESOLVE_IP, old, 0) :
							 SEND(slot->file, RESOLVE_ADDR, args, 0);
	return advance(slot, err, RESOLVING);
}

static int resolve_route(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct rdma_ucm_resolve_route args = { .timeout_ms = vary(one_of(1, 5000, 5000, 5000)) };

	if (!slot)
		return SKIPPED;
	args.id = vary(slot->number);
	return advance(slot, SEND(slot->file, RESOLVE_ROUTE, args, 0), ROUTING);
}

static int set(struct slot *slot, uint32_t level, uint32_t name, const void *value, size_t len)
{
	/* Room for any length that is sent. */
	char padded[256] = {};
	struct rdma_ucm_set_option args = {
		.optval = vary_pointer(memcpy(padded, value, len)),
		.id = vary(slot->number),
		.level = vary(level),
		.optname = vary(name),
		.optlen = (uint8_t)vary(len),
	};

	return SEND(slot->file, SET_OPTION, args, 0);
}

static int set_option(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	uint32_t name = below(RDMA_OPTION_ID_ACK_TIMEOUT + 1), value = vary(one_of(0, 1, 14));
	bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;

	return slot ? set(slot, RDMA_OPTION_ID, name, &value, is_flag ? 4 : 1) : SKIPPED;
}

static int set_path(unsigned int stages)
{
	uint32_t flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
	struct ib_path_rec_data path = path_record(AT_GID_1, AT_GID_2, vary(flags));
	struct slot *slot = pool_pick(&pool, stages);

	/* So that it is not taken for the resolver's. */
	((uint8_t *)path.path_rec)[56]++;
	return slot ? set(slot, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &path, sizeof(path)) : SKIPPED;
}

static struct rdma_ucm_conn_param terms(void)
{
	/* siw has no QP of such a number. ib_cm and the peer only pass it on. */
	struct rdma_ucm_conn_param param = {
		.qp_num = 0x100000 + below(one_in(20) ? 2 : 0xe00000),
		.qkey = vary(0),
		.private_data_len = vary(below(57)),
		.srq = vary(0),
		.responder_resources = vary(1),
		.initiator_depth = vary(1),
		.flow_control = vary(1),
		.retry_count = vary(7),
		.rnr_retry_count = vary(7),
		.valid = vary(1),
	};

	fill_randomly(param.private_data, 16);
	return param;
}

/*
 * Gives a pinned ID on siw a QP of its own, once. siw does not check whether a QP is connected
 * already, and would lose track of the first connection.
 */
static void add_qp(struct slot *slot, struct rdma_ucm_conn_param *param)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = siw_cq, .recv_cq = siw_cq, .cap = { 1, 1, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
	};

	if (slot->qp)
		return;
	slot->qp = ibv_create_qp(siw_pd, &attr);
	if (!slot->qp)
		err(1, "making a QP on siw");
	param->qp_num = slot->qp->qp_num;
}

static int connect_id(unsigned int stages)
{
	struct rdma_ucm_connect args = { .conn_param = terms(), .ece = { vary(0), vary(0) } };
	struct slot *slot = pool_pick(&pool, stages);
	bool on_siw = slot && slot->place == AT_SIW;
	int err;

	if (!slot || (on_siw && !pool_pin(&pool, slot)))
		return SKIPPED;
	args.id = on_siw ? slot->number : vary(slot->number);
	if (on_siw)
		add_qp(slot, &args.conn_param);
	err = SEND(slot->file, CONNECT, args, 0);
	if (slot->stage & stages)
		slot_advance(slot, err ? OVER : CONNECTING);
	if (on_siw)
		pool_unpin(&pool, slot);
	return err;
}

static int send_accept(struct slot *slot, bool with_qp)
{
	struct rdma_ucm_accept args = { .uid = vary(1), .id = slot->number, .conn_param = terms() };

	if (slot->stage == ANSWERED)
		args.conn_param.valid = vary(0);
	if (with_qp)
		add_qp(slot, &args.conn_param);
	return advance(slot, SEND(slot->file, ACCEPT, args, 0), CONNECTED);
}

static int accept_id(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	int err = slot ? send_accept(slot, false) : SKIPPED;

	if (err > 0 && (slot->stage & stages))
		slot_advance(slot, OVER);
	return err;
}

static int send_reject(struct slot *slot)
{
	struct rdma_ucm_reject args = {
		.id = vary(slot->number), .private_data_len = vary(below(137)), .reason = vary(0),
	};

	return advance(slot, SEND(slot->file, REJECT, args, 0), OVER);
}

static int reject_id(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);

	return slot ? send_reject(slot) : SKIPPED;
}

static int disconnect_id(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct rdma_ucm_disconnect args = { .id = slot ? vary(slot->number) : 0 };

	return slot ? SEND(slot->file, DISCONNECT, args, 0) : SKIPPED;
}

static int notify(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct rdma_ucm_notify args = { .event = vary(IBV_EVENT_COMM_EST) };

	if (!slot)
		return SKIPPED;
	args.id = vary(slot->number);
	return SEND(slot->file, NOTIFY, args, 0);
}

static int init_qp_attr(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct ib_uverbs_qp_attr resp;
	struct rdma_ucm_init_qp_attr args = {
		.response = vary_pointer(&resp), .qp_state = vary(IBV_QPS_INIT + below(3)),
	};

	if (!slot)
		return SKIPPED;
	args.id = vary(slot->number);
	return SEND(slot->file, INIT_QP_ATTR, args, sizeof(resp));
}

static int query(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	uint64_t resp[128];
	struct rdma_ucm_query args = { .response = vary_pointer(resp), .option = vary(below(3)) };

	if (!slot)
		return SKIPPED;
	args.id = vary(slot->number);
	return one_in(4) ? SEND(slot->file, QUERY_ROUTE, args, sizeof(resp)) :
			   SEND(slot->file, QUERY, args, sizeof(resp));
}

static struct rdma_ucm_query_route_resp route_of(unsigned int file, uint32_t number)
{
	struct rdma_ucm_query_route_resp resp = {};
	struct rdma_ucm_query args = { .response = (uintptr_t)&resp, .id = number };

	for (int tries = 0; tries < 3 && SEND(file, QUERY_ROUTE, args, sizeof(resp)); tries++)
		;
	return resp;
}

static int join(unsigned int stages)
{
	struct slot *slot = pool_pick(&pool, stages);
	struct rdma_ucm_create_id_resp resp;
	struct rdma_ucm_join_mcast args = { .response = vary_pointer(&resp), .uid = 1 };
	enum place place = one_in(8) ? below(NR_PLACES) : AT_GROUP_1 + below(3);
	struct rdma_ucm_join_ip_mcast old;
	union address group;
	unsigned int file;
	int err;

	if (!slot || !(is_datagram(slot) || one_in(10)))
		return SKIPPED;
	file = slot->file;
	args.id = vary(slot->number);
	args.addr_size = vary(place_address(&group, place, slot->space, 0));
	args.join_flags = vary(below(2));
	memcpy(&args.addr, &group, sizeof(args.addr));
	old = (struct rdma_ucm_join_ip_mcast){ args.response, args.uid, group.in6, args.id };
	err = one_in(3) ? SEND(file, JOIN_IP_MCAST, old, sizeof(resp)) :
			  SEND(file, JOIN_MCAST, args, sizeof(resp));
	if (!err)
		groups[below(COUNT_OF(groups))] = (uint64_t)(file + 1) << 32 | resp.id;
	return err;
}

static int leave(unsigned int stages)
{
	uint64_t group = atomic_exchange(&groups[below(COUNT_OF(groups))], 0);
	struct rdma_ucm_destroy_id_resp resp;
	struct rdma_ucm_destroy_id args = { .response = vary_pointer(&resp), .id = vary(group) };

	return group ? SEND((group >> 32) - 1, LEAVE_MCAST, args, sizeof(resp)) : SKIPPED;
}

static int migrate(unsigned int stages)
{
	struct slot *slot = pool_pin(&pool, pool_pick(&pool, stages));
	unsigned int to = below(POOL_FILES), other = to;
	struct rdma_ucm_migrate_resp resp;
	struct rdma_ucm_migrate_id args = { .response = vary_pointer(&resp) };
	int err = SKIPPED;

	if (!slot)
		return SKIPPED;
	if (!slot->has_listened && !pthread_rwlock_tryrdlock(&pool.locks[to])) {
		args.id = slot->number;
		args.fd = one_in(30) ? one_of(-1, own_namespace) : pool.fds[slot->file];
		err = SEND(to, MIGRATE_ID, args, sizeof(resp));
		if (is_gone(err))
			other = atomic_exchange(&slot->file, to);
		pthread_rwlock_unlock(&pool.locks[other]);
	}
	pool_unpin(&pool, slot);
	return err;
}

static enum place place_of(const struct sockaddr_in6 *local)
{
	const enum place hosts[] = { AT_RXE, AT_SIW, AT_IPOIB };
	const struct sockaddr_in *in = (const void *)local;
	union address known;

	for (size_t i = 0; i < COUNT_OF(hosts); i++) {
		place_address(&known, hosts[i], 0, 0);
		if (in->sin_family == AF_INET && in->sin_addr.s_addr == known.in.sin_addr.s_addr)
			return hosts[i];
	}
	return AT_ANY;
}

/* On siw it is answered at once: ending the other side would wait 10 s for that. */
static void take_request(unsigned int file, uint32_t number)
{
	struct rdma_ucm_query_route_resp route = route_of(file, number);
	struct slot *slot = pool_pin_empty(&pool, file);

	if (!slot) {
		while (!is_gone(destroy_number(file, number)))
			;
		return;
	}
	slot->number = number;
	slot->space = 0;
	slot->place = place_of(&route.src_addr);
	slot->stage = ASKED;
	if (slot->place == AT_SIW && (one_in(5) || send_accept(slot, true)))
		send_reject(slot);
	pool_unpin(&pool, slot);
}

static void note_depth(const struct slot *slot, uint32_t event)
{
	enum place place = slot->place;

	if (event == ADDR_RESOLVED && place == AT_ROUTED)
		tally(&events[RESOLVERS_GID], 0);
	if (event == ROUTE_RESOLVED && place == AT_IPOIB &&
	    route_of(slot->file, slot->number).ib_route[0].packet_life_time == OUR_PACKET_LIFETIME)
		tally(&events[RESOLVERS_PATH], 0);
	if (event != ESTABLISHED)
		return;
	if (is_datagram(slot))
		tally(&events[BY_SIDR], 0);
	else if (place == AT_RXE || place == AT_SIW || place == AT_IPOIB)
		tally(&events[place == AT_RXE ? ON_RXE : place == AT_SIW ? ON_SIW : ON_ADAPTER], 0);
}

static void take_event(unsigned int file, const struct rdma_ucm_event_resp *resp)
{
	static const enum stage leads_to[TIMEWAIT_EXIT + 1] = {
		[ADDR_RESOLVED] = RESOLVED, [ROUTE_RESOLVED] = ROUTED,
		[CONNECT_RESPONSE] = ANSWERED, [ESTABLISHED] = CONNECTED,
	};
	struct slot *slot = pool_lookup(&pool, file, resp->id);

	if (resp->event > TIMEWAIT_EXIT)
		errx(1, "rdma_ucm gave event %u", resp->event);
	tally(&events[resp->event], 0);
	if (resp->event == CONNECT_REQUEST) {
		take_request(file, resp->id);
	} else if (slot && resp->event != MULTICAST_JOIN && resp->event != MULTICAST_ERROR) {
		note_depth(slot, resp->event);
		slot_advance(slot, leads_to[resp->event] ?: OVER);
	}
}

static int read_event(unsigned int file)
{
	struct rdma_ucm_event_resp resp;
	struct rdma_ucm_get_event args = { .response = vary_pointer(&resp) };
	int err;

	if (pthread_rwlock_tryrdlock(&pool.locks[file]))
		return SKIPPED;
	err = SEND(file, GET_EVENT, args, sizeof(resp));
	if (!err)
		take_event(file, &resp);
	pthread_rwlock_unlock(&pool.locks[file]);
	return err;
}

static int get_event(unsigned int stages)
{
	return read_event(below(POOL_FILES));
}

static int reopen(unsigned int stages)
{
	return pool_reopen(&pool);
}

/* Seldom enough for events to pile up. Without it, every caller could be waiting for an answer. */
static void serve(void)
{
	usleep(300000);
	for (unsigned int file = 0; file < POOL_FILES; file++)
		while (!read_event(file))
			;
}

static void start(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *siw = NULL;
	static char buffer[64];

	for (int i = 0; devices && devices[i]; i++)
		if (!strcmp(ibv_get_device_name(devices[i]), "siw0"))
			siw = ibv_open_device(devices[i]);
	siw_pd = siw ? ibv_alloc_pd(siw) : NULL;
	siw_cq = siw ? ibv_create_cq(siw, 16, NULL, NULL, 0) : NULL;
	/* The MR is for nldev to describe. */
	if (!siw_pd || !siw_cq || !ibv_reg_mr(siw_pd, buffer, sizeof(buffer), 0))
		err(1, "opening siw0");
	own_namespace = open("/proc/self/ns/net", O_RDONLY);
	pool_open(&pool);
}

static void finish(void)
{
	pool_close(&pool);
}

static struct call calls[] = {
	CALL("CREATE_ID", 110, create_id, 0),
	CALL("CREATE_ID, in a new namespace", 1, create_id_elsewhere, 0),
	CALL("DESTROY_ID, at the end", 110, destroy_id, OVER),
	CALL("DESTROY_ID, at any time", 22, destroy_id, ANY_STAGE),
	CALL("BIND, BIND_IP", 22, bind_id, NEW),
	CALL("LISTEN", 30, listen_on, BOUND),
	CALL("RESOLVE_ADDR, RESOLVE_IP", 100, resolve_address, NEW),
	CALL("RESOLVE_ROUTE", 100, resolve_route, RESOLVED),
	CALL("SET_OPTION", 15, set_option, NEW | BOUND | RESOLVED | ASKED),
	CALL("SET_OPTION, a path", 6, set_path, RESOLVED),
	CALL("CONNECT", 110, connect_id, ROUTED),
	CALL("ACCEPT", 110, accept_id, ASKED | ANSWERED),
	CALL("REJECT", 15, reject_id, ASKED | ANSWERED),
	CALL("DISCONNECT", 40, disconnect_id, CONNECTED),
	CALL("NOTIFY", 12, notify, CONNECTED),
	CALL("INIT_QP_ATTR", 15, init_qp_attr, ~NEW),
	CALL("QUERY, QUERY_ROUTE", 20, query, ANY_STAGE),
	CALL("JOIN_MCAST, JOIN_IP_MCAST", 70, join, BOUND | RESOLVED),
	CALL("LEAVE_MCAST", 25, leave, 0),
	CALL("MIGRATE_ID", 15, migrate, ANY_STAGE),
	CALL("GET_EVENT", 260, get_event, 0),
	CALL("close", 2, reopen, 0),
};

const struct target rdma_ucm = {
	"rdma_ucm", calls, COUNT_OF(calls), events, COUNT_OF(events), start, serve, finish,
};
