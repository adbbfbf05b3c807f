// SPDX-License-Identifier: GPL-2.0
/* The connection that has to go on during a flood, and to be made anew after it. */
#include <poll.h>
#include <rdma/rdma_verbs.h>

#include "flood.h"

#define PORT 7471
#define PATIENCE_S 30

static struct end {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	uint32_t words[512];
} client, server;

static struct rdma_cm_id *expect(struct end *end, enum rdma_cm_event_type type)
{
	struct pollfd ready = { .fd = end->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	if (poll(&ready, 1, PATIENCE_S * 1000) != 1)
		errx(1, "%s did not come", rdma_event_str(type));
	must(rdma_get_cm_event(end->channel, &event));
	if (event->event != type || event->status)
		errx(1, "expected %s, but got %s with status %d", rdma_event_str(type),
		     rdma_event_str(event->event), event->status);
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static struct rdma_cm_id *begin(struct end *end)
{
	struct rdma_cm_id *id;

	end->channel = rdma_create_event_channel();
	must(!end->channel);
	must(rdma_create_id(end->channel, &id, NULL, RDMA_PS_TCP));
	return id;
}

static void equip(struct end *end)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .sq_sig_all = 1,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	must(rdma_create_qp(end->id, NULL, &init));
	end->mr = rdma_reg_msgs(end->id, end->words, sizeof(end->words));
	must(!end->mr);
}

void connection_open(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_port = htobe16(PORT), .sin_addr = { IP_OF(OUR_HOST) },
	};
	struct rdma_cm_id *listener = begin(&server);

	must(rdma_bind_addr(listener, (struct sockaddr *)&address));
	must(rdma_listen(listener, 1));
	client.id = begin(&client);
	must(rdma_resolve_addr(client.id, NULL, (struct sockaddr *)&address, PATIENCE_S * 1000));
	expect(&client, RDMA_CM_EVENT_ADDR_RESOLVED);
	must(rdma_resolve_route(client.id, PATIENCE_S * 1000));
	expect(&client, RDMA_CM_EVENT_ROUTE_RESOLVED);
	equip(&client);
	must(rdma_connect(client.id, NULL));

	server.id = expect(&server, RDMA_CM_EVENT_CONNECT_REQUEST);
	equip(&server);
	must(rdma_accept(server.id, NULL));
	expect(&client, RDMA_CM_EVENT_ESTABLISHED);
	expect(&server, RDMA_CM_EVENT_ESTABLISHED);
	must(rdma_destroy_id(listener));
}

static void complete(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled;

	await(PATIENCE_S, 100, polled = ibv_poll_cq(cq, 1, &wc), polled == 1);
	if (wc.status)
		errx(1, "the connection broke: %s", ibv_wc_status_str(wc.status));
}

static void move(struct end *from, struct end *to)
{
	static uint32_t next;

	for (size_t i = 0; i < sizeof(from->words) / sizeof(next); i++)
		from->words[i] = ++next;
	must(rdma_post_recv(to->id, NULL, to->words, sizeof(to->words), to->mr));
	must(rdma_post_send(from->id, NULL, from->words, sizeof(from->words), from->mr, 0));
	complete(from->id->send_cq);
	complete(to->id->recv_cq);
	if (memcmp(from->words, to->words, sizeof(to->words)))
		errx(1, "a message was changed on its way");
}

/* Does nothing while there is no connection. */
void connection_exchange(void)
{
	if (!client.id)
		return;
	move(&client, &server);
	move(&server, &client);
}

static void finish(struct end *end)
{
	must(rdma_dereg_mr(end->mr));
	rdma_destroy_qp(end->id);
	must(rdma_destroy_id(end->id));
	rdma_destroy_event_channel(end->channel);
	end->id = NULL;
}

void connection_close(void)
{
	connection_exchange();
	must(rdma_disconnect(client.id));
	expect(&server, RDMA_CM_EVENT_DISCONNECTED);
	must(rdma_disconnect(server.id));
	expect(&client, RDMA_CM_EVENT_DISCONNECTED);
	finish(&client);
	finish(&server);
}
