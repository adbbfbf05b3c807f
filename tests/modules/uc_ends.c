// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel listener and a kernel client of rdma_cm, each RC or UC.
 *
 * A step is written to the parameter "run", takes place in the writer's network namespace, and
 * fails the write if it fails:
 *
 *	listen tcp|ib rc|uc ADDRESS PORT	accepts one request
 *	connect tcp|ib rc|uc ADDRESS PORT	connects, and sends a message
 *	receive					the accepted connection must get that message
 *	close					ends both
 *
 * The parameter "requests" counts what the listener was offered.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <rdma/ib_cm.h>

#include "end.h"

#define PATIENCE_MS 60000

static struct end listener, server, client;
static DECLARE_COMPLETION(client_settled);
static int client_result;

static int requests;
module_param(requests, int, 0400);

static int end_complete(struct end *end)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(PATIENCE_MS);
	struct ib_wc wc;

	while (ib_poll_cq(end->cq, 1, &wc) != 1) {
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		msleep(20);
	}
	if (wc.status)
		pr_err("work ended with: %s\n", ib_wc_status_msg(wc.status));
	return wc.status ? -EIO : 0;
}

static int on_listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct ib_recv_wr wr = { .sg_list = &server.sge, .num_sge = 1 };
	int err;

	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	if (requests++)
		return -ECONNREFUSED;

	server.id = id;
	err = end_equip(&server, false, IB_POLL_DIRECT) ?: ib_post_recv(id->qp, &wr, NULL) ?:
	      rdma_accept(id, &(struct rdma_conn_param){});
	if (err) {
		pr_err("accepting failed with %d\n", err);
		rdma_reject(id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	}
	return 0;
}

static int on_client_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	int err;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		err = rdma_resolve_route(id, PATIENCE_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		err = end_equip(&client, true, IB_POLL_DIRECT) ?:
		      rdma_connect_locked(id, &(struct rdma_conn_param){ .retry_count = 7 });
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		complete(&client_settled);
		return 0;
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return 0;
	default:
		pr_info("client: %s, status %d\n", rdma_event_msg(event->event), event->status);
		err = event->event == RDMA_CM_EVENT_REJECTED ? -ECONNREFUSED : -EPROTO;
	}
	if (err) {
		client_result = err;
		complete(&client_settled);
	}
	return 0;
}

/* Makes the ID that the rest of a step describes, and fills in its address. */
static int end_open(struct end *end, rdma_cm_event_handler handler, const char *step,
		    struct sockaddr_in *addr)
{
	char space[4], type[3], host[INET_ADDRSTRLEN];
	struct rdma_cm_id *id;
	u16 port;

	if (end->id || sscanf(step, "%*s %3s %2s %15s %hu", space, type, host, &port) != 4)
		return -EINVAL;
	*addr = (struct sockaddr_in){ AF_INET, htons(port), { in_aton(host) } };
	id = rdma_create_id(current->nsproxy->net_ns, handler, NULL,
			    strcmp(space, "ib") ? RDMA_PS_TCP : RDMA_PS_IB,
			    strcmp(type, "uc") ? IB_QPT_RC : IB_QPT_UC);
	if (!IS_ERR(id))
		end->id = id;
	return PTR_ERR_OR_ZERO(id);
}

static int step_listen(const char *step)
{
	struct sockaddr_in addr;

	requests = 0;
	return end_open(&listener, on_listener_event, step, &addr) ?:
	       rdma_bind_addr(listener.id, (struct sockaddr *)&addr) ?: rdma_listen(listener.id, 0);
}

static int step_connect(const char *step)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
		.sg_list = &client.sge,
		.num_sge = 1,
	};
	struct sockaddr_in addr;
	int err;

	client_result = 0;
	reinit_completion(&client_settled);
	err = end_open(&client, on_client_event, step, &addr) ?:
	      rdma_resolve_addr(client.id, NULL, (struct sockaddr *)&addr, PATIENCE_MS);
	if (err)
		return err;
	if (!wait_for_completion_timeout(&client_settled, msecs_to_jiffies(PATIENCE_MS)))
		return -ETIMEDOUT;
	return client_result ?: ib_post_send(client.id->qp, &wr, NULL) ?: end_complete(&client);
}

static int step_receive(void)
{
	if (!server.id || !server.id->qp || server.id->qp->qp_type != listener.id->qp_type)
		return -ENOTCONN;
	return end_complete(&server) ?: end_has_message(&server) ? 0 : -EBADMSG;
}

static void step_close(void)
{
	end_close(&listener);
	end_close(&client);
	end_close(&server);
}

/* The kernel runs one write to a module's parameters at a time. */
static int run_step(const char *step, const struct kernel_param *param)
{
	if (str_has_prefix(step, "listen "))
		return step_listen(step);
	if (str_has_prefix(step, "connect "))
		return step_connect(step);
	if (sysfs_streq(step, "receive"))
		return step_receive();
	if (!sysfs_streq(step, "close"))
		return -ENOENT;
	step_close();
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run_step };
module_param_cb(run, &run_ops, NULL, 0200);

static void __exit uc_ends_exit(void)
{
	step_close();
}

module_exit(uc_ends_exit);
MODULE_DESCRIPTION("Connects RC and UC QPs through rdma_cm from the kernel");
MODULE_LICENSE("GPL");
