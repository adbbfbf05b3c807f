// SPDX-License-Identifier: GPL-2.0
/*
 * The whole life of a connection, with both ends in the kernel. Its event handler allocates
 * nothing and loses nothing, so a step that ends with neither an event nor an error is the stack's
 * fault.
 *
 * Write "rc|ud SOURCE DESTINATION" to the parameter "run". RC carries a message; UD joins a group
 * and does SIDR. "outcome" is then "done", "error in STEP: N", "silence in STEP" or "wrong data".
 */
#include <linux/inet.h>
#include <linux/module.h>

#include "end.h"

#define EVENT(name) BIT(RDMA_CM_EVENT_##name)
#define FAILURES (EVENT(ADDR_ERROR) | EVENT(ROUTE_ERROR) | EVENT(CONNECT_ERROR) | \
		  EVENT(UNREACHABLE) | EVENT(REJECTED) | EVENT(MULTICAST_ERROR) | \
		  EVENT(DISCONNECTED) | WORK_FAILED)
#define WORK_DONE BIT(30)
#define WORK_FAILED BIT(31)
/* No call of the stack returns these two. */
#define SILENCE EDOM
#define WRONG_DATA EILSEQ

static struct end listener, server, client;
static DECLARE_WAIT_QUEUE_HEAD(news);
static struct sockaddr_in source, destination;
static enum ib_qp_type type;
/* Each cycle has a port of its own, so that it meets nothing of the last. */
static u16 port = 20000;

static char outcome[64];
module_param_string(outcome, outcome, sizeof(outcome), 0400);

static unsigned int patience_s = 30;
module_param(patience_s, uint, 0600);

static void end_note(struct end *end, u32 what)
{
	atomic_or(what, &end->seen);
	wake_up(&news);
}

static u32 failures(void)
{
	return (atomic_read(&client.seen) | atomic_read(&server.seen)) & FAILURES;
}

/* Waits until @end has seen @what, or either end a failure of another kind. */
static int end_await(struct end *end, u32 what)
{
	if (!wait_event_timeout(news, (atomic_read(&end->seen) & what) || (failures() & ~what),
				patience_s * HZ))
		return -SILENCE;
	return atomic_read(&end->seen) & what ? 0 : -ECONNABORTED;
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		if (server.id)
			return -ECONNREFUSED;
		server.id = id;
		id->context = &server;
	}
	end_note(id->context, BIT(event->event));
	return 0;
}

static void on_work(struct ib_cq *cq, struct ib_wc *wc)
{
	end_note(container_of(wc->wr_cqe, struct end, cqe), wc->status ? WORK_FAILED : WORK_DONE);
}

static int end_open(struct end *end)
{
	struct rdma_cm_id *id = rdma_create_id(&init_net, on_event, end,
					       type == IB_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP, type);

	if (!IS_ERR(id))
		end->id = id;
	return PTR_ERR_OR_ZERO(id);
}

static int step_listen(void)
{
	return end_open(&listener) ?:
	       rdma_bind_addr(listener.id, (struct sockaddr *)&destination) ?:
	       rdma_listen(listener.id, 0);
}

static int step_resolve(void)
{
	return end_open(&client) ?:
	       rdma_resolve_addr(client.id, (struct sockaddr *)&source,
				 (struct sockaddr *)&destination, 3000) ?:
	       end_await(&client, EVENT(ADDR_RESOLVED));
}

static int step_connect(void)
{
	struct rdma_conn_param param = { .retry_count = 7, .initiator_depth = 1,
					 .responder_resources = 1 };

	return rdma_resolve_route(client.id, 3000) ?: end_await(&client, EVENT(ROUTE_RESOLVED)) ?:
	       end_equip(&client, true, IB_POLL_WORKQUEUE) ?: rdma_connect(client.id, &param) ?:
	       end_await(&server, EVENT(CONNECT_REQUEST));
}

static int step_accept(void)
{
	struct rdma_conn_param param = { .initiator_depth = 1, .responder_resources = 1 };
	struct ib_recv_wr wr = { .wr_cqe = &server.cqe, .sg_list = &server.sge, .num_sge = 1 };
	int err = end_equip(&server, false, IB_POLL_WORKQUEUE) ?:
		  ib_post_recv(server.id->qp, &wr, NULL);

	if (err)
		return err;
	rdma_lock_handler(server.id);
	err = rdma_accept(server.id, &param);
	rdma_unlock_handler(server.id);
	return err ?: end_await(&client, EVENT(ESTABLISHED));
}

static int step_send(void)
{
	struct ib_send_wr wr = { .wr_cqe = &client.cqe, .opcode = IB_WR_SEND,
				 .sg_list = &client.sge, .num_sge = 1,
				 .send_flags = IB_SEND_SIGNALED };
	int err = end_await(&server, EVENT(ESTABLISHED)) ?:
		  ib_post_send(client.id->qp, &wr, NULL) ?: end_await(&client, WORK_DONE) ?:
		  end_await(&server, WORK_DONE);

	return err ?: end_has_message(&server) ? 0 : -WRONG_DATA;
}

static int step_disconnect(void)
{
	int err = rdma_disconnect(client.id) ?: end_await(&server, EVENT(DISCONNECTED));

	if (err)
		return err;
	/* On iWARP the connection may be gone already. */
	rdma_disconnect(server.id);
	return end_await(&client, EVENT(DISCONNECTED));
}

static int step_join(void)
{
	struct sockaddr_in group = { AF_INET, 0, { htonl(0xe9fc0001) } };

	return rdma_join_multicast(client.id, (struct sockaddr *)&group, BIT(0), NULL) ?:
	       end_await(&client, EVENT(MULTICAST_JOIN));
}

static const struct step {
	const char *name;
	int (*take)(void);
	/* 0 stands for both. */
	enum ib_qp_type type;
} steps[] = {
	{ "listen", step_listen },
	{ "resolve", step_resolve },
	{ "join", step_join, IB_QPT_UD },
	{ "connect", step_connect },
	{ "accept", step_accept },
	{ "send", step_send, IB_QPT_RC },
	{ "disconnect", step_disconnect, IB_QPT_RC },
};

static void cycle(void)
{
	const struct step *step = NULL;
	int err = 0;

	client.cqe.done = on_work;
	server.cqe.done = on_work;
	for (int i = 0; i < ARRAY_SIZE(steps) && !err; i++) {
		step = &steps[i];
		if (!step->type || step->type == type)
			err = step->take();
	}
	if (err == -SILENCE)
		snprintf(outcome, sizeof(outcome), "silence in %s", step->name);
	else if (err && err != -WRONG_DATA)
		snprintf(outcome, sizeof(outcome), "error in %s: %d", step->name, err);
	else
		strscpy(outcome, err ? "wrong data" : "done", sizeof(outcome));

	end_close(&listener);
	end_close(&client);
	end_close(&server);
}

/* The kernel runs one write to a module's parameters at a time. */
static int run_set(const char *text, const struct kernel_param *param)
{
	char kind[3], from[INET_ADDRSTRLEN], to[INET_ADDRSTRLEN];

	if (sscanf(text, "%2s %15s %15s", kind, from, to) != 3)
		return -EINVAL;
	type = strcmp(kind, "ud") ? IB_QPT_RC : IB_QPT_UD;
	source = (struct sockaddr_in){ AF_INET, 0, { in_aton(from) } };
	destination = (struct sockaddr_in){ AF_INET, htons(port++), { in_aton(to) } };
	cycle();
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run_set };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Takes a connection from listen to destroy, and tells an error from silence");
MODULE_LICENSE("GPL");
