// SPDX-License-Identifier: GPL-2.0
/*
 * Uses rdma_cm as Lustre's o2iblnd does, and checks what that relies on.
 *
 * Writing a case's name to the parameter "run" runs it, over the device that has the parameter
 * "address", in the writer's network namespace. The write fails if the case does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#define SERVICE		987
#define PATIENCE	(60 * HZ)
/* How long something that must not happen is given to happen. */
#define GRACE_MS	200
#define MAX_EVENTS	8

/* An ID and its owner. */
struct end {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	/* Runs in each callback, and gives its result. */
	int (*react)(struct end *end, struct rdma_cm_event *event);
	struct end *child;	/* gets the next request's ID */
	struct rdma_cm_event events[MAX_EVENTS];
	atomic_t count;
	int taken;
	u32 qp_num;		/* what to claim, without a QP */
	int result;		/* of whatever react() called */
	u8 data[IB_CM_REJ_PRIVATE_DATA_SIZE];
};

/* The ends are the running case's. The held one lasts from one case to another. */
static struct end ends[8], held;
static int ends_used;
static DECLARE_WAIT_QUEUE_HEAD(news);
static bool failed;

static char *address = "192.0.2.1";
module_param(address, charp, 0600);
static int tos;
module_param(tos, int, 0600);

static bool same_at(int line, long got, long expected)
{
	if (got != expected) {
		pr_err("line %d: got %ld, expected %ld\n", line, got, expected);
		WRITE_ONCE(failed, true);
	}
	return got == expected;
}

#define same(got, expected) same_at(__LINE__, got, expected)
#define holds(condition) same(!!(condition), true)

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;
	int verdict;

	/* Lustre asserts on any type beyond these. */
	holds(event->event <= RDMA_CM_EVENT_TIMEWAIT_EXIT);
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		end = xchg(&end->child, NULL);
		if (!holds(end))
			return -ECONNREFUSED;
		id->context = end;
		end->id = id;
	}
	if (!holds(atomic_read(&end->count) < MAX_EVENTS))
		return 0;

	verdict = end->react ? end->react(end, event) : 0;
	if (verdict)
		end->id = NULL;
	end->events[atomic_read(&end->count)] = *event;
	atomic_inc_return(&end->count);
	wake_up(&news);
	return verdict;
}

static bool expect_at(int line, struct end *end, enum rdma_cm_event_type type, int status)
{
	struct rdma_cm_event *event = &end->events[end->taken];

	wait_event_timeout(news, atomic_read_acquire(&end->count) > end->taken, PATIENCE);
	if (!same_at(line, atomic_read(&end->count) > end->taken, true))
		return false;
	end->taken++;
	return same_at(line, event->event, type) && same_at(line, event->status, status);
}

#define expect(end, type, status) expect_at(__LINE__, end, RDMA_CM_EVENT_##type, status)

static bool stays_quiet(struct end *end)
{
	msleep(GRACE_MS);
	return atomic_read(&end->count) == end->taken;
}

static struct end *end_new(void)
{
	return &ends[ends_used++];
}

static bool end_open(struct end *end)
{
	struct rdma_cm_id *id = rdma_create_id(current->nsproxy->net_ns, on_event, end, RDMA_PS_TCP,
					       IB_QPT_RC);

	if (!same(PTR_ERR_OR_ZERO(id), 0))
		return false;
	end->id = id;
	return true;
}

static void end_close(struct end *end)
{
	if (end->id && end->id->qp)
		rdma_destroy_qp(end->id);
	if (end->id)
		rdma_destroy_id(end->id);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	memset(end, 0, sizeof(*end));
}

static struct sockaddr *ip(struct sockaddr_in *addr, const char *host, u16 port)
{
	*addr = (struct sockaddr_in){ AF_INET, htons(port), { in_aton(host) } };
	return (struct sockaddr *)addr;
}

static int end_bind(struct end *end, const char *host, u16 port)
{
	struct sockaddr_in addr;

	return rdma_bind_addr(end->id, ip(&addr, host, port));
}

static bool end_listen(struct end *end, const char *host)
{
	return end_open(end) && same(end_bind(end, host, SERVICE), 0) &&
	       same(rdma_listen(end->id, 0), 0);
}

static bool end_resolve(struct end *end)
{
	struct sockaddr_in addr;

	return same(rdma_resolve_addr(end->id, NULL, ip(&addr, address, SERVICE), 60000), 0);
}

static bool end_route(struct end *end)
{
	return end_open(end) && end_resolve(end) && expect(end, ADDR_RESOLVED, 0) &&
	       same(rdma_resolve_route(end->id, 60000), 0) && expect(end, ROUTE_RESOLVED, 0);
}

/* ib_cm remembers a QP number for a while, so each pretended QP has its own. */
static u32 fresh_qp_num(void)
{
	static u32 last = 0x100000;

	return ++last;
}

static bool end_connect(struct end *end)
{
	struct rdma_conn_param param = { .qp_num = end->qp_num ?: fresh_qp_num() };

	end->qp_num = param.qp_num;
	return end_route(end) && same(rdma_connect(end->id, &param), 0);
}

static int end_accept(struct end *end, struct rdma_conn_param *param)
{
	int err;

	rdma_lock_handler(end->id);
	err = rdma_accept(end->id, param);
	rdma_unlock_handler(end->id);
	return err;
}

/* Return: an error from making the PD or the CQ. */
static int end_qp_init(struct end *end, struct ib_qp_init_attr *init, u32 depth)
{
	end->pd = end->pd ?: ib_alloc_pd(end->id->device, 0);
	end->cq = end->cq ?: ib_alloc_cq(end->id->device, NULL, 16, 0, IB_POLL_DIRECT);
	*init = (struct ib_qp_init_attr){
		.qp_type = IB_QPT_RC,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { depth, 1, 1, 1 },
	};
	return PTR_ERR_OR_ZERO(end->pd) ?: PTR_ERR_OR_ZERO(end->cq);
}

static int end_create_qp(struct end *end, u32 depth)
{
	struct ib_qp_init_attr init;

	return end_qp_init(end, &init, depth) ?: rdma_create_qp(end->id, end->pd, &init);
}

/* Leaves the client with the reply, and the server waiting to hear that it arrived. */
static bool shake_hands_halfway(struct end *listener, struct end *server, struct end *client)
{
	struct rdma_conn_param param = { .qp_num = fresh_qp_num() };

	listener->child = server;
	return end_connect(client) && expect(server, CONNECT_REQUEST, 0) &&
	       same(end_accept(server, &param), 0) && expect(client, CONNECT_RESPONSE, 0);
}

static void knows_no_other_event(void)
{
	same(RDMA_CM_EVENT_TIMEWAIT_EXIT, 15);
	for (int type = 0; type < 64; type++)
		same(!strcmp(rdma_event_msg(type), "unrecognized event"), type > 15);
}

static int give_up(struct end *end, struct rdma_cm_event *event)
{
	return -ECONNREFUSED;
}

static void a_failed_callback_destroys_the_id(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();
	struct end *quitter = end_new(), *heir = end_new();
	unsigned long deadline = jiffies + PATIENCE;

	/* The port comes free without a call to rdma_destroy_id(). */
	quitter->react = give_up;
	if (!end_open(quitter) || !same(end_bind(quitter, address, 700), 0) ||
	    !end_resolve(quitter) || !expect(quitter, ADDR_RESOLVED, 0) || !end_open(heir))
		return;
	while (end_bind(heir, address, 700) && holds(time_before(jiffies, deadline)))
		msleep(20);

	server->react = give_up;
	listener->child = server;
	if (end_listen(listener, address) && end_connect(client) &&
	    expect(server, CONNECT_REQUEST, 0) && expect(client, REJECTED, 28))
		holds(stays_quiet(server));
}

static int linger(struct end *end, struct rdma_cm_event *event)
{
	WRITE_ONCE(end->result, -EINPROGRESS);
	wake_up(&news);
	msleep(GRACE_MS);
	WRITE_ONCE(end->result, 0);
	return 0;
}

static void destroy_while_lingering(struct end *victim, struct end *lingerer)
{
	if (!holds(wait_event_timeout(news, READ_ONCE(lingerer->result) ||
				      atomic_read(&lingerer->count), PATIENCE)))
		return;
	rdma_destroy_id(victim->id);
	victim->id = NULL;
	same(READ_ONCE(lingerer->result), 0);
}

static void a_destroy_waits_for_the_callback(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();
	struct end *end = end_new();

	end->react = linger;
	if (end_open(end) && end_resolve(end))
		destroy_while_lingering(end, end);

	server->react = linger;
	listener->child = server;
	if (end_listen(listener, address) && end_connect(client))
		destroy_while_lingering(listener, server);
}

static int drive_connection(struct end *end, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = {};

	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		same(rdma_resolve_route(end->id, 60000), 0);
	} else if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED) {
		same(end->id->route.path_rec->mtu, IB_MTU_1024);
		end->id->route.path_rec->mtu = IB_MTU_256;
		same(end_create_qp(end, 1) ?: rdma_connect_locked(end->id, &param), 0);
	} else if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		same(end_create_qp(end, 1) ?: rdma_accept(end->id, &param), 0);
	}
	return 0;
}

static int path_mtu(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	return ib_query_qp(end->id->qp, &attr, IB_QP_PATH_MTU, &init) ?: attr.path_mtu;
}

/* The listener's backlog is 0, here as in every case. */
static void connects_from_the_callback_with_its_own_mtu(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();

	client->react = drive_connection;
	server->react = drive_connection;
	listener->child = server;
	if (!end_listen(listener, address) || !end_open(client) || !end_resolve(client) ||
	    !expect(client, ADDR_RESOLVED, 0) || !expect(client, ROUTE_RESOLVED, 0) ||
	    !expect(server, CONNECT_REQUEST, 0) || !expect(client, ESTABLISHED, 0) ||
	    !expect(server, ESTABLISHED, 0))
		return;
	same(path_mtu(client), IB_MTU_256);
	same(path_mtu(server), IB_MTU_256);
}

static int scribble_on_reject(struct end *end, struct rdma_cm_event *event)
{
	void *data = (void *)event->param.conn.private_data;

	if (event->event == RDMA_CM_EVENT_REJECTED &&
	    same(event->param.conn.private_data_len, 148)) {
		memcpy(end->data, data, sizeof(end->data));
		memset(data, 0xee, sizeof(end->data));
	}
	return 0;
}

static void rejects_have_their_reason_and_148_bytes(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();
	struct end *unheard = end_new(), *refuser = end_new(), *refused = end_new();
	struct end *stale = end_new();

	unheard->react = scribble_on_reject;
	refused->react = scribble_on_reject;
	stale->react = scribble_on_reject;
	if (!end_connect(unheard) || !expect(unheard, REJECTED, 8))
		return;

	listener->child = refuser;
	get_random_bytes(refuser->data, sizeof(refuser->data));
	if (!end_listen(listener, address) || !end_connect(refused) ||
	    !expect(refuser, CONNECT_REQUEST, 0) ||
	    !same(rdma_reject(refuser->id, refuser->data, 148, IB_CM_REJ_CONSUMER_DEFINED), 0) ||
	    !expect(refused, REJECTED, 28))
		return;
	same(memcmp(refused->data, refuser->data, 148), 0);

	if (!shake_hands_halfway(listener, server, client) || !same(end_accept(client, NULL), 0) ||
	    !expect(server, ESTABLISHED, 0))
		return;
	stale->qp_num = client->qp_num;
	if (end_connect(stale))
		expect(stale, REJECTED, 10);
}

static void walks_down_the_source_ports(void)
{
	static const int answers[] = { -EADDRINUSE, -EADDRNOTAVAIL, 0 };
	struct end *exact = end_new(), *wild = end_new(), *end = end_new();
	struct sockaddr_in src, dst;

	if (!end_open(exact) || !same(end_bind(exact, address, 1023), 0) || !end_open(wild) ||
	    !same(end_bind(wild, "0.0.0.0", 1022), 0) || !end_open(end) ||
	    !same(rdma_set_reuseaddr(end->id, 1), 0))
		return;
	for (int i = 0; i < ARRAY_SIZE(answers); i++)
		same(rdma_resolve_addr(end->id, ip(&src, address, 1023 - i),
				       ip(&dst, address, SERVICE), 60000), answers[i]);
	if (expect(end, ADDR_RESOLVED, 0))
		same(ntohs(((struct sockaddr_in *)&end->id->route.addr.src_addr)->sin_port), 1021);
}

static void finds_its_device_by_resolving_to_zero(void)
{
	struct end *end = end_new();
	struct sockaddr_in src, dst;

	/* Each destroy races with the event. */
	for (int i = 0; i < 20 && end_open(end); i++) {
		same(rdma_resolve_addr(end->id, ip(&src, address, 0), ip(&dst, "0.0.0.0", 0), 1),
		     0);
		holds(end->id->device && !strcmp(end->id->device->name, "rxe0"));
		end_close(end);
	}
}

/* The errno decides whether Lustre tries a smaller QP, so it must be the driver's own. */
static void retries_a_qp_that_was_too_deep(void)
{
	struct end *end = end_new();
	struct ib_qp_init_attr init;
	struct ib_qp *qp;
	u32 too_deep;

	if (!end_route(end))
		return;
	too_deep = end->id->device->attrs.max_qp_wr + 1;
	if (!same(end_qp_init(end, &init, too_deep), 0))
		return;
	qp = ib_create_qp(end->pd, &init);
	if (!holds(IS_ERR(qp))) {
		ib_destroy_qp(qp);
		return;
	}
	same(end_create_qp(end, too_deep), PTR_ERR(qp));
	holds(!end->id->qp);
	same(end_create_qp(end, 8), 0);
}

static void notifies_with_interrupts_off(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();
	unsigned long flags;
	int err;

	if (!end_listen(listener, address) || !shake_hands_halfway(listener, server, client))
		return;
	local_irq_save(flags);
	err = rdma_notify(server->id, IB_EVENT_COMM_EST);
	local_irq_restore(flags);
	if (!same(err, 0) || !expect(server, ESTABLISHED, 0))
		return;
	same(rdma_notify(server->id, IB_EVENT_COMM_EST), -EISCONN);
	same(end_accept(client, NULL), 0);
	holds(stays_quiet(server));
}

static void can_register_memory_fast(void)
{
	struct end *end = end_new();
	struct ib_mr *mr;

	if (!end_route(end) || !same(end_create_qp(end, 1), 0))
		return;
	holds(end->id->device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS);
	mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 256);
	if (same(PTR_ERR_OR_ZERO(mr), 0))
		same(ib_dereg_mr(mr), 0);
}

/* The remaining cases are steps, between which the script changes something. */
static void hold_listener(void)
{
	end_listen(&held, address);
}

static void held_hears_of_removal(void)
{
	if (expect(&held, DEVICE_REMOVAL, 0))
		holds(stays_quiet(&held));
}

static void held_hears_of_new_address(void)
{
	expect(&held, ADDR_CHANGE, 0);
}

static void release_held(void)
{
	same(atomic_read(&held.count), held.taken);
	end_close(&held);
}

/* With a wildcard listener held in another namespace. */
static void is_apart_from_held(void)
{
	struct end *listener = end_new(), *server = end_new(), *client = end_new();
	struct end *early = end_new();

	if (end_connect(early) && expect(early, REJECTED, 28) && end_listen(listener, "0.0.0.0"))
		shake_hands_halfway(listener, server, client);
}

static void address_is_foreign(void)
{
	struct end *end = end_new();

	if (end_open(end))
		same(end_bind(end, address, 0), -EADDRNOTAVAIL);
}

static void path_has_default_tos(void)
{
	struct end *plain = end_new(), *own = end_new();

	if (end_route(plain))
		same(plain->id->route.path_rec->traffic_class, tos);

	if (!end_open(own) || !end_resolve(own) || !expect(own, ADDR_RESOLVED, 0))
		return;
	rdma_set_service_type(own->id, 0);
	same(rdma_set_ack_timeout(own->id, 12), 0);
	if (same(rdma_resolve_route(own->id, 60000), 0) && expect(own, ROUTE_RESOLVED, 0)) {
		same(own->id->route.path_rec->traffic_class, 0);
		same(own->id->route.path_rec->packet_life_time, 11);
	}
}

#define CASE(function) { __stringify(function), function }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	CASE(knows_no_other_event),
	CASE(a_failed_callback_destroys_the_id),
	CASE(a_destroy_waits_for_the_callback),
	CASE(connects_from_the_callback_with_its_own_mtu),
	CASE(rejects_have_their_reason_and_148_bytes),
	CASE(walks_down_the_source_ports),
	CASE(finds_its_device_by_resolving_to_zero),
	CASE(retries_a_qp_that_was_too_deep),
	CASE(notifies_with_interrupts_off),
	CASE(can_register_memory_fast),
	CASE(hold_listener),
	CASE(held_hears_of_removal),
	CASE(held_hears_of_new_address),
	CASE(release_held),
	CASE(is_apart_from_held),
	CASE(address_is_foreign),
	CASE(path_has_default_tos),
};

/* The kernel runs one write to a module's parameters at a time. */
static int run_case(const char *name, const struct kernel_param *param)
{
	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!sysfs_streq(name, cases[i].name))
			continue;
		failed = false;
		cases[i].run();
		/* A listener is made before the ends that it could hand an ID to. */
		for (int end = 0; end < ends_used; end++)
			end_close(&ends[end]);
		ends_used = 0;
		return failed ? -EPROTO : 0;
	}
	return -ENOENT;
}

static const struct kernel_param_ops run_ops = { .set = run_case };
module_param_cb(run, &run_ops, NULL, 0200);

static void __exit ulp_contract_exit(void)
{
	end_close(&held);
}

module_exit(ulp_contract_exit);
MODULE_DESCRIPTION("Checks what kernel users of rdma_cm rely on");
MODULE_LICENSE("GPL");
