// SPDX-License-Identifier: GPL-2.0
/* Keeps, for each port with an SA, the way to its subnet manager up to date. */
#include "sa/internal.h"

/* Until the port has been asked for its LMC, any of a LID's seven low bits may select a path. */
#define SA_ALL_PATH_BITS 0x7f

/* The wait before a route that could not be made is tried again. It doubles each time. */
#define SA_RETRY_MIN_MS 100U
#define SA_RETRY_MAX_MS 60000U

struct sa_device {
	struct ib_event_handler events;
	struct sa_port ports[];		/* by port number */
};

struct workqueue_struct *sa_wq;
static struct ib_client sa_client;

/* Returns a reference, or an error pointer with the reason recorded. */
struct sa_port *sa_port_get(struct ib_device *device, u32 number)
{
	struct sa_device *sa = ib_get_client_data(device, &sa_client);
	const struct why_subject *why = why_sa(device, number, 0);

	if (!sa)
		return refuse_ptr(why, -ENODEV, "no port of the device has a subnet administrator");
	if (!rdma_is_port_valid(device, number))
		return refuse_ptr(why, -EINVAL, "the device has no port %u", number);
	if (!sa->ports[number].agent)
		return refuse_ptr(why, -EAGAIN, "this kind of port has no subnet administrator");
	if (!refcount_inc_not_zero(&sa->ports[number].users))
		return refuse_ptr(why, -ENODEV, "the device is being removed");
	return &sa->ports[number];
}

/* Ignores NULL and error pointers. */
void sa_port_put(struct sa_port *port)
{
	if (!IS_ERR_OR_NULL(port) && refcount_dec_and_test(&port->users))
		complete(&port->unused);
}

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
struct sa_route *sa_route_get(struct sa_port *port)
{
	guard(spinlock_irqsave)(&port->lock);
	if (!port->route)
		return refuse_ptr(why_sa_port(port), -EAGAIN,
				  "the port knows of no subnet manager; is one running?");
	kref_get(&port->route->refs);
	return port->route;
}

u8 sa_path_bits_mask(struct ib_device *device, u32 port)
{
	struct sa_device *sa = ib_get_client_data(device, &sa_client);

	return sa ? READ_ONCE(sa->ports[port].path_bits_mask) : SA_ALL_PATH_BITS;
}

/* Returns NULL if the port has no subnet manager, or an error pointer with the reason recorded. */
static struct sa_route *sa_route_create(struct sa_port *port, const struct ib_port_attr *now)
{
	bool needs_grh = rdma_is_grh_required(port->device, port->number);
	struct rdma_ah_attr to = {
		.type = rdma_ah_find_type(port->device, port->number),
		.port_num = port->number,
		.sl = now->sm_sl,
	};
	struct sa_route *route;
	int err;

	rdma_ah_set_dlid(&to, now->sm_lid);
	if (!rdma_is_valid_unicast_lid(&to))
		return NULL;

	if (to.type == RDMA_AH_ATTR_TYPE_OPA) {
		/* 0xffff is an ordinary LID here, which the driver would take for permissive. */
		to.opa.make_grd = needs_grh || now->sm_lid == be16_to_cpu(IB_LID_PERMISSIVE);
	} else if (needs_grh) {
		/* A virtual port reaches its SA by a well-known GID. */
		to.ah_flags = IB_AH_GRH;
		to.grh.dgid.global.subnet_prefix = cpu_to_be64(now->subnet_prefix);
		to.grh.dgid.global.interface_id = cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
	}

	route = kzalloc(sizeof(*route), GFP_KERNEL);
	if (!route)
		return refuse_ptr(why_sa_port(port), -ENOMEM,
				  "no memory for the way to the SM at LID %u", now->sm_lid);

	route->ah = rdma_create_ah(port->agent->qp->pd, &to, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(route->ah)) {
		err = PTR_ERR(route->ah);
		kfree(route);
		return refuse_ptr(why_sa_port(port), err,
				  "cannot make an address handle for the SM at LID %u",
				  now->sm_lid);
	}
	kref_init(&route->refs);
	route->serial = ++port->routes_made;
	route->sm_lid = now->sm_lid;

	if (ib_find_pkey(port->device, port->number, IB_DEFAULT_PKEY_FULL, &route->pkey_index)) {
		refuse(why_sa_port(port), 0,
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

/* Returns as sa_route_create() does. */
static struct sa_route *sa_port_read(struct sa_port *port)
{
	struct ib_port_attr now;
	int err = ib_query_port(port->device, port->number, &now);

	lockdep_assert_held(&port->refresh_lock);
	if (err)
		return refuse_ptr(why_sa_port(port), err < 0 ? err : -EIO,
				  "cannot ask the port where its subnet manager is");
	WRITE_ONCE(port->lid, now.lid);
	WRITE_ONCE(port->path_bits_mask, BIT(now.lmc & 7) - 1);
	return sa_route_create(port, &now);
}

/* The old route serves until the new one is ready, so a needless event fails no query. */
static void sa_port_refresh(struct sa_port *port)
{
	struct sa_route *route;

	guard(mutex)(&port->refresh_lock);
	route = sa_port_read(port);
	if (IS_ERR(route)) {
		/* A quiet subnet may never raise another event. */
		port->retry_ms = clamp(2 * port->retry_ms, SA_RETRY_MIN_MS, SA_RETRY_MAX_MS);
		mod_delayed_work(ib_wq, &port->retry, msecs_to_jiffies(port->retry_ms));
		route = NULL;
	} else {
		port->retry_ms = 0;
		cancel_delayed_work(&port->retry);
	}
	sa_port_set_route(port, route);
}

static void sa_port_retry(struct work_struct *work)
{
	sa_port_refresh(container_of(work, struct sa_port, retry.work));
}

/*
 * Runs in process context, after the caches have changed and before the handlers of the clients.
 * So a client that reacts at once finds the new route, and is not admitted to a group on the
 * strength of a membership that the event has ended.
 */
static void sa_event(struct ib_event_handler *handler, struct ib_event *event)
{
	struct sa_device *sa = container_of(handler, struct sa_device, events);
	struct sa_port *port;
	bool maybe_new_sa;

	switch (event->event) {
	case IB_EVENT_CLIENT_REREGISTER:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_SM_CHANGE:
		maybe_new_sa = true;
		break;
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_PORT_ERR:
		maybe_new_sa = false;
		break;
	default:
		return;
	}
	if (!rdma_is_port_valid(event->device, event->element.port_num))
		return;
	port = &sa->ports[event->element.port_num];
	if (!port->agent)
		return;

	sa_port_refresh(port);
	if (maybe_new_sa)
		sa_class_forget(port);
	sa_groups_hear(port, event->event);
}

static int sa_port_open(struct sa_port *port)
{
	struct ib_mad_agent *agent = ib_register_mad_agent(port->device, port->number, IB_QPT_GSI,
							   NULL, 0, sa_mad_ended, sa_mad_received,
							   NULL, 0);

	if (IS_ERR(agent))
		return PTR_ERR(agent);
	port->agent = agent;
	refcount_set(&port->users, 1);
	init_completion(&port->unused);
	mutex_init(&port->refresh_lock);
	INIT_DELAYED_WORK(&port->retry, sa_port_retry);
	spin_lock_init(&port->lock);
	spin_lock_init(&port->groups_lock);
	init_waitqueue_head(&port->groups_gone);
	sa_class_init(port);
	return 0;
}

/* The agent goes last: that waits for its MADs, which hold the last references to older routes. */
static void sa_port_close(struct sa_port *port)
{
	/* Events are no longer heard, so only the retry itself could queue it again. */
	cancel_delayed_work_sync(&port->retry);
	sa_groups_close(port);
	sa_exchanges_close(port);
	sa_port_put(port);
	wait_for_completion(&port->unused);
	cancel_delayed_work_sync(&port->class.work);
	sa_port_set_route(port, NULL);
	ib_unregister_mad_agent(port->agent);
}

static void sa_device_close(struct ib_device *device, struct sa_device *sa)
{
	u32 i;

	rdma_for_each_port(device, i)
		if (sa->ports[i].agent)
			sa_port_close(&sa->ports[i]);
	ib_set_client_data(device, &sa_client, NULL);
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

		port->device = device;
		port->number = i;
		port->path_bits_mask = SA_ALL_PATH_BITS;
		if (!rdma_cap_ib_sa(device, i))
			continue;
		err = sa_port_open(port);
		if (err)
			break;
	}
	if (err) {
		sa_device_close(device, sa);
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
	sa_device_close(device, sa);
}

static struct ib_client sa_client = {
	.name = "sa",
	.add = sa_add_device,
	.remove = sa_remove_device,
};

int sa_init(void)
{
	int err;

	/* Storage finds its paths through here, and may be what frees memory. */
	sa_wq = alloc_workqueue("ib_sa", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!sa_wq)
		return -ENOMEM;
	sa_exchanges_init();
	err = ib_register_client(&sa_client);
	if (err)
		destroy_workqueue(sa_wq);
	else
		sa_ibacm_init();
	return err;
}

void sa_exit(void)
{
	ib_unregister_client(&sa_client);
	sa_ibacm_exit();
	destroy_workqueue(sa_wq);
}
