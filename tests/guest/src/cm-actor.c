// SPDX-License-Identifier: GPL-2.0
/*
 * Plays one end of an rdma_cm connection, step by step. Usage: cm-actor STEP...
 *
 *   udp                   use a UD port space from here on
 *   listen=ADDR,PORT      prints "listening"
 *   connect=SRC,DST,PORT  with a new ID and QP; prints "qpn N"
 *   accept, reject        the last request
 *   disconnect, destroy   the current ID
 *   EVENT[=STATUS]        the next event must be this one; prints it, and the seconds since the
 *                         last connect, accept or disconnect
 *   quiet=SECONDS         no event may come for this long
 *   send, receive         one message, whose bytes are compared
 *   flushed               posted work must complete with a flush error
 *   cue=TEXT              writes the line to file descriptor 3
 *   die                   of SIGKILL
 *   hang                  prints "hanging", and waits to be killed
 *
 * TIMEWAIT_EXIT counts as an event only where it is expected.
 */
#include <arpa/inet.h>
#include <err.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EVENT_LIMIT_MS 200000
#define RECEIVES 2

static const char message[] = "a message that crosses the connection";
static struct {
	char out[sizeof(message)];
	char in[sizeof(message)];
} buffers;

static struct rdma_event_channel *channel;
static enum rdma_port_space space = RDMA_PS_TCP;
static struct rdma_cm_id *id;
static struct ibv_mr *mr;
static double started;

static void must(int failed, const char *what)
{
	if (failed)
		err(1, "%s", what);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static char *next_value(char **values)
{
	char *value = strsep(values, ",");

	if (!value)
		errx(2, "a step lacks a value");
	return value;
}

static struct sockaddr_in next_address(char **values)
{
	struct sockaddr_in address = { .sin_family = AF_INET };

	if (inet_pton(AF_INET, next_value(values), &address.sin_addr) != 1)
		errx(2, "not an IPv4 address");
	return address;
}

static struct rdma_cm_event *next_event(int limit_ms, bool timewait_counts)
{
	struct pollfd ready = { .fd = channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;

	while (poll(&ready, 1, limit_ms) > 0) {
		must(rdma_get_cm_event(channel, &event), "rdma_get_cm_event");
		if (timewait_counts || event->event != RDMA_CM_EVENT_TIMEWAIT_EXIT)
			return event;
		rdma_ack_cm_event(event);
	}
	return NULL;
}

static const char *name_of(const struct rdma_cm_event *event)
{
	return rdma_event_str(event->event) + strlen("RDMA_CM_EVENT_");
}

static void expect(const char *name, int status)
{
	struct rdma_cm_event *event = next_event(EVENT_LIMIT_MS, !strcmp(name, "TIMEWAIT_EXIT"));

	if (!event)
		errx(1, "expected %s, but no event came", name);
	if (strcmp(name_of(event), name) || event->status != status)
		errx(1, "expected %s=%d, but got %s=%d", name, status, name_of(event),
		     event->status);
	printf("%s %.0f\n", name, now() - started);
	id = event->id;
	rdma_ack_cm_event(event);
}

static void step_quiet(char *values)
{
	struct rdma_cm_event *event = next_event(atoi(next_value(&values)) * 1000, false);

	if (event)
		errx(1, "expected no event, but got %s=%d", name_of(event), event->status);
}

static void make_qp(void)
{
	struct ibv_qp_init_attr init = {
		.qp_type = space == RDMA_PS_UDP ? IBV_QPT_UD : IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = RECEIVES, .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.sq_sig_all = 1,
	};

	must(rdma_create_qp(id, NULL, &init), "rdma_create_qp");
	mr = rdma_reg_msgs(id, &buffers, sizeof(buffers));
	must(!mr, "rdma_reg_msgs");
	for (int i = 0; i < RECEIVES; i++)
		must(rdma_post_recv(id, NULL, buffers.in, sizeof(buffers.in), mr),
		     "rdma_post_recv");
	printf("qpn %u\n", id->qp->qp_num);
}

static void step_udp(char *values)
{
	space = RDMA_PS_UDP;
}

static void step_listen(char *values)
{
	struct sockaddr_in address = next_address(&values);
	struct rdma_cm_id *listener;

	address.sin_port = htons(atoi(next_value(&values)));
	must(rdma_create_id(channel, &listener, NULL, space), "rdma_create_id");
	must(rdma_bind_addr(listener, (struct sockaddr *)&address), "rdma_bind_addr");
	must(rdma_listen(listener, 8), "rdma_listen");
	puts("listening");
}

/* Each number differs from its neighbours, so that a capture shows which field it went into. */
static void step_connect(char *values)
{
	struct sockaddr_in source = next_address(&values), target = next_address(&values);
	struct rdma_conn_param param = {
		.private_data = "request", .private_data_len = 7, .flow_control = 1,
		.responder_resources = 2, .initiator_depth = 3, .retry_count = 5,
		.rnr_retry_count = 6,
	};

	target.sin_port = htons(atoi(next_value(&values)));
	must(rdma_create_id(channel, &id, NULL, space), "rdma_create_id");
	must(rdma_resolve_addr(id, (struct sockaddr *)&source, (struct sockaddr *)&target, 10000),
	     "rdma_resolve_addr");
	expect("ADDR_RESOLVED", 0);
	must(rdma_resolve_route(id, 10000), "rdma_resolve_route");
	expect("ROUTE_RESOLVED", 0);
	make_qp();
	started = now();
	must(rdma_connect(id, &param), "rdma_connect");
}

static void step_accept(char *values)
{
	struct rdma_conn_param param = {
		.private_data = "reply", .private_data_len = 5, .flow_control = 1,
		.responder_resources = 3, .initiator_depth = 1, .rnr_retry_count = 4,
	};

	make_qp();
	started = now();
	must(rdma_accept(id, &param), "rdma_accept");
}

static void step_reject(char *values)
{
	must(rdma_reject(id, "refusal", 7), "rdma_reject");
}

static void step_disconnect(char *values)
{
	started = now();
	must(rdma_disconnect(id), "rdma_disconnect");
}

static void step_destroy(char *values)
{
	if (id->qp)
		rdma_destroy_qp(id);
	must(rdma_destroy_id(id), "rdma_destroy_id");
}

/* Sleeps between polls, so that a guest that skips idle time can. */
static void complete(struct ibv_cq *cq, enum ibv_wc_status status)
{
	struct ibv_wc wc;

	for (int tries = 0; ibv_poll_cq(cq, 1, &wc) != 1; tries++) {
		if (tries == 600)
			errx(1, "no completion came");
		usleep(100000);
	}
	if (wc.status != status)
		errx(1, "expected a completion with \"%s\", but got \"%s\"",
		     ibv_wc_status_str(status), ibv_wc_status_str(wc.status));
}

static void step_send(char *values)
{
	memcpy(buffers.out, message, sizeof(message));
	must(rdma_post_send(id, NULL, buffers.out, sizeof(message), mr, 0), "rdma_post_send");
	complete(id->send_cq, IBV_WC_SUCCESS);
}

static void step_receive(char *values)
{
	complete(id->recv_cq, IBV_WC_SUCCESS);
	if (memcmp(buffers.in, message, sizeof(message)))
		errx(1, "the message was changed on its way");
	memset(buffers.in, 0, sizeof(buffers.in));
}

static void step_flushed(char *values)
{
	complete(id->recv_cq, IBV_WC_WR_FLUSH_ERR);
}

static void step_cue(char *values)
{
	must(dprintf(3, "%s\n", next_value(&values)) < 0, "cue");
}

static void step_die(char *values)
{
	raise(SIGKILL);
}

static void step_hang(char *values)
{
	puts("hanging");
	pause();
}

static const struct step {
	const char *name;
	void (*take)(char *values);
} steps[] = {
	{ "udp", step_udp }, { "listen", step_listen }, { "connect", step_connect },
	{ "accept", step_accept }, { "reject", step_reject }, { "disconnect", step_disconnect },
	{ "destroy", step_destroy }, { "quiet", step_quiet }, { "send", step_send },
	{ "receive", step_receive }, { "flushed", step_flushed }, { "cue", step_cue },
	{ "die", step_die }, { "hang", step_hang }, {}
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	channel = rdma_create_event_channel();
	must(!channel, "rdma_create_event_channel");
	started = now();

	for (int i = 1; i < argc; i++) {
		char *values = argv[i], *name = strsep(&values, "=");
		const struct step *step = steps;

		while (step->name && strcmp(step->name, name))
			step++;
		if (step->name)
			step->take(values);
		else
			expect(name, values ? atoi(values) : 0);
	}
	return 0;
}
