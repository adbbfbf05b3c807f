// SPDX-License-Identifier: GPL-2.0
/* The state table of an ID, with the one function that writes the state. */
#include "cma.h"
#include "trace.h"

struct cma_rule {
	bool legal;
	u8 next;
	u8 effects;
};

#define DO(from, to, fx) \
	[VERBENA_CM_##from] = { .legal = true, .next = VERBENA_CM_##to, .effects = (fx) }
#define GO(from, to) DO(from, to, 0)
#define STAY(state) \
	[VERBENA_CM_##state] = { .legal = true, .next = VERBENA_CM_##state }

/* An empty cell refuses. */
static const struct cma_rule cma_rules[CMA_NR_INPUTS][CMA_NR_STATES] = {
	/* A call takes its step first, which keeps a second one out, and steps back if it fails. */
	[CMA_BIND]		= { GO(IDLE, ADDR_BOUND) },
	[CMA_BIND_FAILED]	= { GO(ADDR_BOUND, IDLE) },

	[CMA_RESOLVE_ADDR]	= { GO(ADDR_BOUND, ADDR_QUERY) },
	[CMA_ADDR_FOUND]	= { GO(ADDR_QUERY, ADDR_RESOLVED) },
	[CMA_ADDR_FAILED]	= { GO(ADDR_QUERY, ADDR_BOUND) },

	[CMA_RESOLVE_ROUTE]	= { GO(ADDR_RESOLVED, ROUTE_QUERY) },
	[CMA_SET_PATH]		= { GO(ADDR_RESOLVED, ROUTE_QUERY) },
	[CMA_ROUTE_FOUND]	= { GO(ROUTE_QUERY, ROUTE_RESOLVED) },
	[CMA_ROUTE_FAILED]	= { GO(ROUTE_QUERY, ADDR_RESOLVED) },

	[CMA_LISTEN]		= { GO(ADDR_BOUND, LISTEN) },
	[CMA_LISTEN_FAILED]	= { GO(LISTEN, ADDR_BOUND) },
	[CMA_REQUEST]		= { STAY(LISTEN) },
	[CMA_SPAWN]		= { GO(IDLE, CONNECT) },

	/* The stages of a handshake are the business of ib_cm or iw_cm: here they are all one. */
	[CMA_CONNECT]		= { GO(ROUTE_RESOLVED, CONNECT) },
	[CMA_CONNECT_FAILED]	= { GO(CONNECT, ROUTE_RESOLVED) },
	[CMA_ACCEPT]		= { STAY(CONNECT) },
	[CMA_PEER_EVENT]	= { STAY(CONNECT) },
	[CMA_PEER_CLOSED]	= { GO(CONNECT, DISCONNECT) },
	[CMA_TIMEWAIT_OVER]	= { STAY(DISCONNECT) },

	[CMA_JOIN]		= { STAY(ADDR_BOUND), STAY(ADDR_RESOLVED) },
	[CMA_SET_AFONLY]	= { STAY(IDLE), STAY(ADDR_BOUND) },
	/* Once bound, others may have joined the ID on its port. */
	[CMA_CLEAR_REUSE]	= { STAY(IDLE) },
	[CMA_SET_REUSE] = {
		STAY(IDLE), STAY(ADDR_BOUND), STAY(ADDR_QUERY), STAY(ADDR_RESOLVED),
		STAY(ROUTE_QUERY), STAY(ROUTE_RESOLVED), STAY(CONNECT), STAY(DISCONNECT),
		STAY(DEVICE_REMOVAL),
	},
	[CMA_NETWORK_EVENT] = {
		STAY(IDLE), STAY(ADDR_BOUND), STAY(ADDR_QUERY), STAY(ADDR_RESOLVED),
		STAY(ROUTE_QUERY), STAY(ROUTE_RESOLVED), STAY(CONNECT), STAY(DISCONNECT),
		STAY(LISTEN),
	},
	[CMA_REMOVE_DEVICE] = {
		GO(IDLE,		DEVICE_REMOVAL),
		GO(ADDR_BOUND,		DEVICE_REMOVAL),
		GO(ADDR_QUERY,		DEVICE_REMOVAL),
		GO(ADDR_RESOLVED,	DEVICE_REMOVAL),
		GO(ROUTE_QUERY,		DEVICE_REMOVAL),
		GO(ROUTE_RESOLVED,	DEVICE_REMOVAL),
		GO(CONNECT,		DEVICE_REMOVAL),
		GO(DISCONNECT,		DEVICE_REMOVAL),
		GO(LISTEN,		DEVICE_REMOVAL),
	},
	[CMA_DESTROY] = {
		GO(IDLE,		DESTROYING),
		GO(ADDR_BOUND,		DESTROYING),
		DO(ADDR_QUERY,		DESTROYING, CMA_STOP_ADDR),
		GO(ADDR_RESOLVED,	DESTROYING),
		DO(ROUTE_QUERY,		DESTROYING, CMA_STOP_ROUTE),
		GO(ROUTE_RESOLVED,	DESTROYING),
		GO(CONNECT,		DESTROYING),
		GO(DISCONNECT,		DESTROYING),
		DO(LISTEN,		DESTROYING, CMA_STOP_LISTEN),
		/* Removal can overtake the call that starts a query, so it stops none itself. */
		DO(DEVICE_REMOVAL,	DESTROYING, CMA_STOP_ADDR | CMA_STOP_ROUTE),
	},
};

const char *cma_state_name(enum verbena_cm_state state)
{
#define NAME(name) \
	[VERBENA_CM_##name] = #name
	static const char * const names[CMA_NR_STATES] = {
		NAME(IDLE), NAME(ADDR_BOUND), NAME(ADDR_QUERY), NAME(ADDR_RESOLVED),
		NAME(ROUTE_QUERY), NAME(ROUTE_RESOLVED), NAME(CONNECT), NAME(DISCONNECT),
		NAME(LISTEN), NAME(DEVICE_REMOVAL), NAME(DESTROYING),
	};
#undef NAME

	return names[state];
}

const char *cma_input_name(enum cma_input input)
{
	static const char * const names[CMA_NR_INPUTS] = {
		[CMA_BIND]		= "rdma_bind_addr",
		[CMA_RESOLVE_ADDR]	= "rdma_resolve_addr",
		[CMA_RESOLVE_ROUTE]	= "rdma_resolve_route",
		[CMA_SET_PATH]		= "rdma_set_ib_path",
		[CMA_LISTEN]		= "rdma_listen",
		[CMA_CONNECT]		= "rdma_connect",
		[CMA_ACCEPT]		= "rdma_accept",
		[CMA_JOIN]		= "rdma_join_multicast",
		[CMA_SET_REUSE]		= "rdma_set_reuseaddr(1)",
		[CMA_CLEAR_REUSE]	= "rdma_set_reuseaddr(0)",
		[CMA_SET_AFONLY]	= "rdma_set_afonly",
		[CMA_DESTROY]		= "rdma_destroy_id",
		[CMA_BIND_FAILED]	= "bind failed",
		[CMA_ADDR_FOUND]	= "address found",
		[CMA_ADDR_FAILED]	= "address failed",
		[CMA_ROUTE_FOUND]	= "route found",
		[CMA_ROUTE_FAILED]	= "route failed",
		[CMA_LISTEN_FAILED]	= "listen failed",
		[CMA_CONNECT_FAILED]	= "connect failed",
		[CMA_REQUEST]		= "request",
		[CMA_SPAWN]		= "spawn",
		[CMA_PEER_EVENT]	= "peer event",
		[CMA_PEER_CLOSED]	= "peer closed",
		[CMA_TIMEWAIT_OVER]	= "timewait over",
		[CMA_NETWORK_EVENT]	= "network event",
		[CMA_REMOVE_DEVICE]	= "device removal",
	};

	return names[input];
}

static int cma_apply(struct cma_id *id, enum cma_input input, enum verbena_cm_state *from)
{
	const struct cma_rule *rule;
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	*from = id->res.state;
	rule = &cma_rules[input][*from];
	trace_cma_step(id, input, *from, rule->legal ? rule->next : *from, rule->legal);
	if (rule->legal)
		WRITE_ONCE(id->res.state, rule->next);
	spin_unlock_irqrestore(&id->lock, flags);
	return rule->legal ? rule->effects : -EINVAL;
}

/**
 * cma_step() - Apply an input to an ID's state
 * @id: the ID
 * @input: what happened
 *
 * Context: Any. Takes @id->lock.
 * Return: the effects to carry out, or -EINVAL with the state unchanged.
 */
int cma_step(struct cma_id *id, enum cma_input input)
{
	enum verbena_cm_state from;

	return cma_apply(id, input, &from);
}

static __cold int cma_refuse_call(struct cma_id *id, enum cma_input input,
				  enum verbena_cm_state from)
{
	int state, legal = 0, len = 0;
	char needs[48];

	for (state = 0; state < CMA_NR_STATES; state++)
		if (cma_rules[input][state].legal)
			len += scnprintf(needs + len, sizeof(needs) - len, "%s%s",
					 legal++ ? " or " : "", cma_state_name(state));
	return cma_refuse(id, -EINVAL, "%s came in state %s, and needs %s", cma_input_name(input),
			  cma_state_name(from), legal > 2 ? "an earlier one" : needs);
}

/* As cma_step(), for a call by the ID's owner: a refusal is explained. */
int cma_step_call(struct cma_id *id, enum cma_input input)
{
	enum verbena_cm_state from;
	int effects = cma_apply(id, input, &from);

	return effects < 0 ? cma_refuse_call(id, input, from) : effects;
}
