/* SPDX-License-Identifier: GPL-2.0 */
/* The life of an ID, as a table. */
#ifndef RDMA_CM_STATE_H
#define RDMA_CM_STATE_H

#include <verbena/cm_res.h>

#define CMA_NR_STATES (VERBENA_CM_DESTROYING + 1)

enum cma_input {
	/* Calls by the ID's owner. */
	CMA_BIND,
	CMA_RESOLVE_ADDR,
	CMA_RESOLVE_ROUTE,
	CMA_SET_PATH,
	CMA_LISTEN,
	CMA_CONNECT,
	CMA_ACCEPT,
	CMA_JOIN,
	CMA_SET_REUSE,
	CMA_CLEAR_REUSE,
	CMA_SET_AFONLY,
	CMA_DESTROY,
	/* How those calls turn out. */
	CMA_BIND_FAILED,
	CMA_ADDR_FOUND,
	CMA_ADDR_FAILED,
	CMA_ROUTE_FOUND,
	CMA_ROUTE_FAILED,
	CMA_LISTEN_FAILED,
	CMA_CONNECT_FAILED,
	/* News from outside. */
	CMA_REQUEST,		/* to a listener */
	CMA_SPAWN,		/* to the ID that is made for a request */
	CMA_PEER_EVENT,		/* whatever a connection manager reports, but for the next two */
	CMA_PEER_CLOSED,
	CMA_TIMEWAIT_OVER,
	CMA_NETWORK_EVENT,	/* a group joined, a bond failed over, a neighbour changed */
	CMA_REMOVE_DEVICE,
	CMA_NR_INPUTS
};

/* What the caller of cma_step() has to do. */
enum cma_effect {
	CMA_STOP_ADDR	= BIT(0),
	CMA_STOP_ROUTE	= BIT(1),
	CMA_STOP_LISTEN	= BIT(2),
};

struct cma_id;

int cma_step(struct cma_id *id, enum cma_input input);
int cma_step_call(struct cma_id *id, enum cma_input input);
const char *cma_state_name(enum verbena_cm_state state);
const char *cma_input_name(enum cma_input input);

#endif
