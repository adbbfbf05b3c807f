// SPDX-License-Identifier: GPL-2.0
/* Keeps, for each port with an SA, the way to its subnet manager up to date. */
#include "sa/internal.h"

/* Until the port has been asked for its LMC, any of a LID's seven low bits may select a path. */
#define SA_ALL_PATH_BITS 0x7f

struct sa_port {
	struct ib_mad_agent *agent;	/* NULL if the port has no SA */
	struct mutex refresh_lock;	/* keeps an older reading from replacing a newer */
	spinlock_t lock;		/* protects route */
	struct sa_route *route;		/* NULL while no subnet manager is known */
	u8 path_bits_mask;
};

struct sa_device {
	struct ib_event_handler events;
	struct sa_port ports[];		/* by port number */
};

static struct ib_client sa_client;

static void sa_route_free(struct kref *refs)
{
	struct sa_route *route = container_of(refs, struct sa_route, refs);

	rdma_destroy_ah(route->ah, 0);
	kfree(route);
}

void sa_route_put(struct sa_route *route)
{
	if (route)
		kref_put(&route->refs, sa_route_free);
}

/* Returns a reference, or an error pointer with the reason recorded. */
struct sa_route *sa_route_get(struct ib_device *device, u32 port_num)
{
	struct sa_device *sa = ib_get_client_data(device, &sa_client);
	const struct why_subject *why = why_sa(device, port_num, 0);
	struct sa_port *port;

	if (!sa)
		return refuse_ptr(why, -ENODEV, "no port of the device has a subnet administrator");
	if (!rdma_is_port_valid(device, port_num))
		return refuse_ptr(why, -EINVAL, "the device has no port %u", port_num);

	port = &sa->ports[port_num];
	if (!port->agent)
		return refuse_ptr(why, -EAGAIN, "this kind of port has no subnet administrator");

	guard(spinlock_irqsave)(&port->lock);
	if (!port->route)
		return refuse_ptr(why, -EAGAIN,
				  "the port knows of no subnet manager; is one running?");
	kref_get(&port->route->refs);
	return port->route;
}

u8 sa_path_bits_mask(struct ib_device *device, u32 port)
{
	struct sa_device *sa = ib_get_client_data(device, &sa_client);

	return sa ? READ_ONCE(sa->ports[port].path_bits_mask) : SA_ALL_PATH_BITS;
}

static struct sa_route *sa_route_create(struct ib_mad_agent *agent, const struct ib_port_attr *now)
{
	struct ib_device *device = agent->device;
	struct rdma_ah_attr to = {
		.type = rdma_ah_find_type(device, agent->port_num),
		.port_num = agent->port_num,
		.sl = now->sm_sl,
	};
	struct sa_route *route;

	rdma_ah_set_dlid(&to, now->sm_lid);
	if (!rdma_is_valid_unicast_lid(&to))
		return NULL;

	/* A virtual port reaches its SA by a well-known GID. */
	if (rdma_is_grh_required(device, agent->port_num)) {
		to.ah_flags = IB_AH_GRH;
		to.grh.dgid.global.subnet_prefix = cpu_to_be64(now->subnet_prefix);
		to.grh.dgid.global.interface_id = cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
	}

	route = kzalloc(sizeof(*route), GFP_KERNEL);
	if (!route)
		return NULL;

	route->ah = rdma_create_ah(agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(route->ah)) {
		refuse(why_sa(device, agent->port_num, 0), PTR_ERR(route->ah),
		       "cannot make an address handle for the SM at LID %u", now->sm_lid);
		kfree(route);
		return NULL;
	}
	kref_init(&route->refs);
	route->agent = agent;
	route->sm_lid = now->sm_lid;

	if (ib_find_pkey(device, agent->port_num, IB_DEFAULT_PKEY_FULL, &route->pkey_index)) {
		refuse(why_sa(device, agent->port_num, 0), 0,
		       "the port lacks the default P_Key, so SA queries use index 0");
		route->pkey_index = 0;
	}
	return route;
}

static void sa_port_set_route(struct sa_port *port, struct sa_route *route)
{
	scoped_guard(spinlock_irqsave, &port->lock)
		swap(port->route, route);
	sa_route_put(route);
}

/* The old route serves until the new one is ready, so a needless event fails no query. */
static void sa_port_refresh(struct sa_port *port)
{
	struct ib_mad_agent *agent = port->agent;
	struct ib_port_attr now;
	int err;

	guard(mutex)(&port->refresh_lock);
	err = ib_query_port(agent->device, agent->port_num, &now);
	if (err) {
		refuse(why_sa(agent->device, agent->port_num, 0), err,
		       "cannot ask the port where its subnet manager is");
		sa_port_set_route(port, NULL);
		return;
	}
	WRITE_ONCE(port->path_bits_mask, BIT(now.lmc & 7) - 1);
	sa_port_set_route(port, sa_route_create(agent, &now));
}

/* Runs in process context, and before the handlers of the clients that will want to query. */
static void sa_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct sa_device *sa = container_of(handler, struct sa_device, events);

	switch (event->event) {
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_PORT_ERR:
	case IB_EVENT_SM_CHANGE:
		if (rdma_is_port_valid(event->device, event->element.port_num) &&
		    sa->ports[event->element.port_num].agent)
			sa_port_refresh(&sa->ports[event->element.port_num]);
		break;
	default:
		break;
	}
}

/* Unregistering an agent cancels its queries, which hold the last references to older routes. */
static void sa_device_free(struct ib_device *device, struct sa_device *sa)
{
	u32 i;

	rdma_for_each_port(device, i) {
		if (!sa->ports[i].agent)
			continue;
		sa_port_set_route(&sa->ports[i], NULL);
		ib_unregister_mad_agent(sa->ports[i].agent);
	}
	kfree(sa);
}

static int sa_add_device(struct ib_device *device)
{
	int err = -EOPNOTSUPP;
	struct sa_device *sa;
	u32 i;

	sa = kzalloc(struct_size(sa, ports, rdma_end_port(device) + 1), GFP_KERNEL);
	if (!sa)
		return -ENOMEM;

	rdma_for_each_port(device, i) {
		struct sa_port *port = &sa->ports[i];
		struct ib_mad_agent *agent;

		port->path_bits_mask = SA_ALL_PATH_BITS;
		if (!rdma_cap_ib_sa(device, i))
			continue;

		agent = ib_register_mad_agent(device, i, IB_QPT_GSI, NULL, 0, sa_query_ended,
					      sa_query_answered, NULL, 0);
		err = PTR_ERR_OR_ZERO(agent);
		if (err)
			break;
		mutex_init(&port->refresh_lock);
		spin_lock_init(&port->lock);
		port->agent = agent;
	}
	if (err) {
		sa_device_free(device, sa);
		return err;
	}

	/* Listen before looking, so that no change falls in between. */
	INIT_IB_EVENT_HANDLER(&sa->events, device, sa_event);
	ib_register_event_handler(&sa->events);
	rdma_for_each_port(device, i)
		if (sa->ports[i].agent)
			sa_port_refresh(&sa->ports[i]);
	ib_set_client_data(device, &sa_client, sa);
	return 0;
}

static void sa_remove_device(struct ib_device *device, void *data)
{
	struct sa_device *sa = data;

	ib_unregister_event_handler(&sa->events);
	sa_device_free(device, sa);
}

static struct ib_client sa_client = {
	.name = "sa",
	.add = sa_add_device,
	.remove = sa_remove_device,
};

int sa_init(void)
{
	sa_query_init();
	return ib_register_client(&sa_client);
}

void sa_exit(void)
{
	ib_unregister_client(&sa_client);
}
