// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: gidprobe DEVICE
 * Uses the GIDs of a device's first port as told, answering each line of input with one of output:
 *
 *	hold INDEX		connects an RC QP to itself through that GID, and keeps it
 *	release			destroys the QPs
 *	event			waits for a GID change, and discards any that follow it closely
 *	resolve ADDRESS MS	resolves an address with that time-out
 */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include <rdma/rdma_cma.h>

#define MAX_QPS 8

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *qps[MAX_QPS];
static int nr_qps;

static const char *outcome(int err)
{
	return err ? strerrorname_np(err) : "ok";
}

static int connect_to_self(struct ibv_qp *qp, int index)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .is_global = 1, .port_num = 1, .grh.sgid_index = index },
	};
	int err;

	err = ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			    IBV_QP_ACCESS_FLAGS);
	if (err)
		return err;
	if (ibv_query_gid(context, 1, index, &attr.ah_attr.grh.dgid))
		return errno;
	attr.qp_state = IBV_QPS_RTR;
	return ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			     IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			     IBV_QP_MIN_RNR_TIMER);
}

static int hold(int index)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	qps[nr_qps] = ibv_create_qp(pd, &init);
	return qps[nr_qps] ? connect_to_self(qps[nr_qps++], index) : errno;
}

static int release(void)
{
	int err = 0;

	while (nr_qps && !err)
		err = ibv_destroy_qp(qps[--nr_qps]);
	return err;
}

static int await_gid_change(void)
{
	struct pollfd async = { .fd = context->async_fd, .events = POLLIN };
	struct ibv_async_event event;
	int timeout_ms = -1;

	while (poll(&async, 1, timeout_ms) > 0) {
		if (ibv_get_async_event(context, &event))
			return errno;
		if (event.event_type == IBV_EVENT_GID_CHANGE && event.element.port_num == 1)
			timeout_ms = 100;
		ibv_ack_async_event(&event);
	}
	return timeout_ms < 0 ? errno : 0;
}

static void resolve(const char *address, int timeout_ms)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *dst;
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	if (!channel || getaddrinfo(address, NULL, &hints, &dst) ||
	    rdma_create_id(channel, &id, NULL, RDMA_PS_TCP)) {
		puts("cannot make an ID for that address");
		return;
	}
	if (rdma_resolve_addr(id, NULL, dst->ai_addr, timeout_ms) ||
	    rdma_get_cm_event(channel, &event)) {
		puts(outcome(errno));
	} else {
		printf("%s %s\n", rdma_event_str(event->event) + strlen("RDMA_CM_EVENT_"),
		       outcome(-event->status));
		rdma_ack_cm_event(event);
	}
	rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
	freeaddrinfo(dst);
}

int main(int argc, char **argv)
{
	struct ibv_device **device = ibv_get_device_list(NULL);
	char line[128], address[64];
	int number;

	for (; argc == 2 && device && *device && !context; device++)
		if (!strcmp(ibv_get_device_name(*device), argv[1]))
			context = ibv_open_device(*device);
	pd = context ? ibv_alloc_pd(context) : NULL;
	cq = pd ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
	if (!cq) {
		fputs("usage: gidprobe DEVICE, for a device that can be opened\n", stderr);
		return 1;
	}

	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "hold %d", &number) == 1 && nr_qps < MAX_QPS)
			puts(outcome(hold(number)));
		else if (!strcmp(line, "release\n"))
			puts(outcome(release()));
		else if (!strcmp(line, "event\n"))
			puts(outcome(await_gid_change()));
		else if (sscanf(line, "resolve %63s %d", address, &number) == 2)
			resolve(address, number);
		else
			puts("bad command");
		fflush(stdout);
	}
	return 0;
}
