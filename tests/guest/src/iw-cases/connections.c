// SPDX-License-Identifier: GPL-2.0
/* Both ends of iWARP connections, in one process. */
#include <rdma/rdma_cma.h>

#include "cases.h"

/* How long to watch for an event that must not come. */
#define QUIET_MS 200
#define BURST 8

struct event {
	enum rdma_cm_event_type type;
	int status;
	struct rdma_cm_id *id;
};

static struct rdma_event_channel *channel(void)
{
	struct rdma_event_channel *events = rdma_create_event_channel();

	must(events, "rdma_create_event_channel");
	return events;
}

static struct event next_event(struct rdma_event_channel *events)
{
	struct rdma_cm_event *event;
	struct event copy;

	if (!readable(events->fd, PATIENCE_MS))
		errx(1, "no event came");
	must(!rdma_get_cm_event(events, &event), "rdma_get_cm_event");
	copy = (struct event){ event->event, event->status, event->id };
	rdma_ack_cm_event(event);
	return copy;
}

static struct rdma_cm_id *expect(struct rdma_event_channel *events, enum rdma_cm_event_type type)
{
	struct event event = next_event(events);

	if (event.type != type)
		errx(1, "expected %s, got %s with status %d", rdma_event_str(type),
		     rdma_event_str(event.type), event.status);
	return event.id;
}

static struct rdma_cm_id *listen_on(struct rdma_event_channel *events, int port, int backlog)
{
	struct sockaddr_in local = address(port);
	struct rdma_cm_id *id;

	must(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	must(!rdma_bind_addr(id, (struct sockaddr *)&local), "rdma_bind_addr");
	must(!rdma_listen(id, backlog), "rdma_listen");
	return id;
}

static void add_qp(struct rdma_cm_id *id)
{
	static struct ibv_cq *cq;
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1, 0 } };

	if (!cq)
		cq = ibv_create_cq(id->verbs, 64, NULL, NULL, 0);
	must(cq, "ibv_create_cq");
	attr.send_cq = cq;
	attr.recv_cq = cq;
	must(!rdma_create_qp(id, NULL, &attr), "rdma_create_qp");
}

/* Makes an ID that is ready to connect. No other event may be due on its channel. */
static struct rdma_cm_id *client_for(struct rdma_event_channel *events, int port, int source_port)
{
	struct sockaddr_in local = address(source_port), remote = address(port);
	struct rdma_cm_id *id;

	must(!rdma_create_id(events, &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	must(!rdma_resolve_addr(id, (struct sockaddr *)&local, (struct sockaddr *)&remote,
				PATIENCE_MS), "rdma_resolve_addr");
	expect(events, RDMA_CM_EVENT_ADDR_RESOLVED);
	must(!rdma_resolve_route(id, PATIENCE_MS), "rdma_resolve_route");
	expect(events, RDMA_CM_EVENT_ROUTE_RESOLVED);
	add_qp(id);
	return id;
}

static void start_connect(struct rdma_cm_id *id)
{
	must(!rdma_connect(id, &(struct rdma_conn_param){}), "rdma_connect");
}

static void accept_request(struct rdma_cm_id *id)
{
	add_qp(id);
	must(!rdma_accept(id, &(struct rdma_conn_param){}), "rdma_accept");
}

static void finish(struct rdma_cm_id *id)
{
	rdma_destroy_qp(id);
	must(!rdma_destroy_id(id), "rdma_destroy_id");
}

/* Connects @client, and returns the other end. */
static struct rdma_cm_id *establish(struct rdma_cm_id *client, struct rdma_event_channel *server)
{
	start_connect(client);
	accept_request(expect(server, RDMA_CM_EVENT_CONNECT_REQUEST));
	expect(client->channel, RDMA_CM_EVENT_ESTABLISHED);
	return expect(server, RDMA_CM_EVENT_ESTABLISHED);
}

static void backlog_of_any_size_works(int port, int backlog)
{
	struct rdma_event_channel *server = channel();
	struct rdma_cm_id *listener = listen_on(server, port, backlog);
	struct rdma_cm_id *client = client_for(channel(), port, 0);

	finish(establish(client, server));
	finish(client);
	rdma_destroy_id(listener);
	printf("backlog.%d: connects\n", backlog);
}

/* A reject and a reset are both clean failures; which it is depends on who was full first. */
static void expect_refusals(struct rdma_event_channel *clients, int count)
{
	while (count--)
		expect(clients, RDMA_CM_EVENT_REJECTED);
}

/* The server reads no event until 2 * BURST + 1 requests have met a backlog of BURST. */
static void backlog_overflows(int port)
{
	struct rdma_event_channel *server = channel(), *clients = channel();
	struct rdma_cm_id *ids[2 * BURST + 1], *requests[BURST];
	size_t started = 0;

	listen_on(server, port, BURST);
	for (size_t i = 0; i < COUNT_OF(ids); i++)
		ids[i] = client_for(clients, port, 0);

	/* siw loses a connection if more than the backlog wait in TCP, so they come in waves. */
	while (started < BURST)
		start_connect(ids[started++]);
	must(readable(server->fd, PATIENCE_MS), "waiting for a request");
	start_connect(ids[started++]);
	expect_refusals(clients, 1);
	while (started < COUNT_OF(ids))
		start_connect(ids[started++]);
	expect_refusals(clients, BURST);

	for (int i = 0; i < BURST; i++)
		requests[i] = expect(server, RDMA_CM_EVENT_CONNECT_REQUEST);
	for (int i = 0; i < BURST; i++) {
		accept_request(requests[i]);
		expect(server, RDMA_CM_EVENT_ESTABLISHED);
		expect(clients, RDMA_CM_EVENT_ESTABLISHED);
	}
	printf("backlog.overflow: %d connect, %d are rejected, %s\n", BURST, BURST + 1,
	       readable(server->fd, QUIET_MS) || readable(clients->fd, 0) ? "more" : "no more");

	establish(client_for(clients, port, 0), server);
	printf("backlog.afterwards: connects\n");
}

void run_backlog(int port, int count)
{
	backlog_of_any_size_works(port, 0);
	backlog_of_any_size_works(port + 1, 1);
	backlog_of_any_size_works(port + 2, 1024);
	backlog_overflows(port + 3);
}

/* The client disconnects; the server does after @delay_us, or after the close if that is -1. */
static void disconnect_both(struct rdma_event_channel *server, int port, int delay_us)
{
	struct rdma_cm_id *client = client_for(channel(), port, 0);
	struct rdma_cm_id *child = establish(client, server);
	int first, second = 0, again;

	first = rdma_disconnect(client);
	if (delay_us >= 0) {
		usleep(delay_us);
		second = rdma_disconnect(child);
	}
	expect(client->channel, RDMA_CM_EVENT_DISCONNECTED);
	expect(server, RDMA_CM_EVENT_DISCONNECTED);
	if (delay_us < 0) {
		usleep(QUIET_MS * 1000);
		second = rdma_disconnect(child);
	}
	again = rdma_disconnect(client);

	printf("disconnect.%d: returns %d %d %d, %s\n", delay_us, first, second, again,
	       readable(server->fd, QUIET_MS) || readable(client->channel->fd, 0) ?
	       "more events" : "one event each");
	finish(child);
	finish(client);
}

void run_disconnect(int port, int count)
{
	static const int delays_us[] = { 0, 100, 1000, 10000, -1 };
	struct rdma_event_channel *server = channel();

	listen_on(server, port, 0);
	for (size_t i = 0; i < COUNT_OF(delays_us); i++)
		disconnect_both(server, port, delays_us[i]);
}

/* Listens on @count ports, and accepts everyone until it is killed. */
void run_serve(int port, int count)
{
	struct rdma_event_channel *server = channel();

	for (int i = 0; i < count; i++)
		listen_on(server, port + i, BURST);
	printf("listening: %d\n", count);

	while (readable(server->fd, -1)) {
		struct event event = next_event(server);

		if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			printf("request: from port %d\n", ntohs(rdma_get_dst_port(event.id)));
			accept_request(event.id);
		} else if (event.type == RDMA_CM_EVENT_DISCONNECTED) {
			finish(event.id);
		}
	}
}

/* Makes one connection, and watches the mapping of its own port come and go. */
void run_dial(int port, int source_port)
{
	struct rdma_cm_id *client = client_for(channel(), port, source_port);
	bool before = port_is_mapped(source_port), during;
	int tries = PATIENCE_MS / 100;

	start_connect(client);
	expect(client->channel, RDMA_CM_EVENT_ESTABLISHED);
	during = port_is_mapped(source_port);
	finish(client);
	while (port_is_mapped(source_port) && --tries)
		usleep(100000);
	printf("mapped: before %d, during %d, after %d\n", before, during, !tries);
}
