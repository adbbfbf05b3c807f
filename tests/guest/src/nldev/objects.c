// SPDX-License-Identifier: GPL-2.0
/* Makes user objects for netlink to show. They last until the program ends. */
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "nldev.h"

static void *made(void *object, const char *what)
{
	if (!object)
		err(1, "making %s", what);
	return object;
}

struct ibv_pd *objects_pd(const char *device)
{
	for (struct ibv_context **at = made(rdma_get_devices(NULL), "the device list"); *at; at++)
		if (!strcmp((*at)->device->name, device))
			return made(ibv_alloc_pd(*at), "a PD");
	errx(1, "%s cannot be opened", device);
}

static struct ibv_qp_init_attr qp_shape(enum ibv_qp_type type, struct ibv_cq *cq,
					struct ibv_srq *srq)
{
	return (struct ibv_qp_init_attr){ .qp_type = type, .send_cq = cq, .recv_cq = cq, .srq = srq,
					  .cap = { 1, 1, 1, 1, 0 } };
}

static struct rdma_cm_id *bound_id(enum rdma_port_space space, int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };
	struct rdma_cm_id *id;

	inet_pton(AF_INET, "192.0.2.1", &address.sin_addr);
	if (rdma_create_id(NULL, &id, NULL, space) || rdma_bind_addr(id, (void *)&address))
		err(1, "binding port %d", port);
	return id;
}

/* Some of every kind, on the device of 192.0.2.1. Returns the number of a QP that has a port. */
uint32_t objects_make(const char *device)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	static char memory[100];
	struct sockaddr_in peer = { AF_INET, htons(7003), { inet_addr("192.0.2.1") }, {} };
	struct ibv_srq_init_attr srq_shape = { .attr = { .max_wr = 4, .max_sge = 1 } };
	struct ibv_pd *pd = objects_pd(device);
	struct ibv_cq *cq = made(ibv_create_cq(pd->context, 10, NULL, NULL, 0), "a CQ");
	struct ibv_srq *srq = made(ibv_create_srq(pd, &srq_shape), "an SRQ");
	struct ibv_qp_init_attr shape;
	struct rdma_cm_id *id;

	made(ibv_reg_mr(pd, memory, sizeof(memory), IBV_ACCESS_LOCAL_WRITE), "an MR");
	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
		shape = qp_shape(types[i], cq, types[i] == IBV_QPT_UC ? NULL : srq);
		made(ibv_create_qp(pd, &shape), "a QP");
	}

	if (rdma_listen(bound_id(RDMA_PS_TCP, 7001), 1))
		err(1, "listening");
	bound_id(RDMA_PS_UDP, 7001);
	id = bound_id(RDMA_PS_TCP, 7002);
	shape = qp_shape(IBV_QPT_RC, cq, NULL);
	if (rdma_resolve_addr(id, NULL, (void *)&peer, 60000) || rdma_create_qp(id, pd, &shape))
		err(1, "preparing a connection");
	return id->qp->qp_num;
}
