// SPDX-License-Identifier: GPL-2.0
/*
 * Listeners, and the IDs that they make for requests.
 *
 * A listener on a wildcard address has no device. It listens on each one through a proxy: an ID
 * that holds the conn and shows in resource tracking, but has no port and gets no event. Requests
 * go to the listener itself, one at a time, whichever device they come from.
 */
#include "cma.h"

/**
 * struct cma_wildcard - The proxies of a listener
 * @mutex: protects @open, and is held to add a proxy or to claim one for closing
 * @open: a device that arrives is to get a proxy
 * @index: in cma_wildcards, while @open
 * @proxies: by device index. Whoever takes one out destroys it.
 */
struct cma_wildcard {
	struct mutex mutex;	/* see above */
	bool open;
	u32 index;
	struct xarray proxies;
};

/* A listener enters this before it looks at the devices, and a device is listed before it looks. */
static DEFINE_XARRAY_ALLOC(cma_wildcards);

static int cma_listen_on_device(struct cma_id *id)
{
	int err = id->cm->listen(id);

	if (err)
		cma_refuse(id, err, "the %s connection manager cannot listen on %s",
			   id->transport->name, cma_addr_text(cma_src(id)));
	return err;
}

static void cma_proxy_destroy(struct cma_id *proxy)
{
	cma_id_dismantle(proxy, cma_step(proxy, CMA_DESTROY));
}

/* Finds a port that @id could listen on. The rest of the device then listens in the same way. */
static bool cma_proxy_source(struct cma_source *source, const struct cma_id *id)
{
	struct ib_device *ibdev = source->dev->ibdev;

	rdma_for_each_port(ibdev, source->port)
		if (cma_device_serves(source->dev, source->port, id))
			return rdma_cap_ib_cm(ibdev, source->port) ||
			       (cma_addr_family(cma_src(id)) != AF_IB && cma_iw_can_serve(id));
	return false;
}

static struct cma_id *cma_proxy_create(struct cma_id *id, const struct cma_source *source)
{
	struct cma_id *proxy = cma_id_inherit(id, id->pub.ps, id->pub.qp_type);

	if (!proxy)
		return NULL;

	proxy->principal = cma_id_get(id);
	proxy->afonly = id->afonly;
	proxy->backlog = id->backlog;
	proxy->tos = READ_ONCE(id->tos);
	*cma_src(proxy) = *cma_src(id);
	cma_step(proxy, CMA_BIND);
	cma_step(proxy, CMA_LISTEN);
	refcount_inc(&source->dev->users);
	cma_attach(proxy, source);
	return proxy;
}

/* Has @id listen on @dev, unless it already does, has stopped, or has no business there. */
static int cma_proxy_open(struct cma_id *id, struct cma_device *dev)
{
	struct cma_wildcard *wildcard = id->wildcard;
	struct cma_source source = { .dev = dev };
	u32 index = dev->ibdev->index;
	struct cma_id *proxy = NULL;
	int err = 0;

	scoped_guard(mutex, &wildcard->mutex) {
		if (!wildcard->open || xa_load(&wildcard->proxies, index) ||
		    !cma_proxy_source(&source, id))
			return 0;
		proxy = cma_proxy_create(id, &source);
		err = !proxy ? -ENOMEM : cma_listen_on_device(proxy) ?:
		      xa_insert(&wildcard->proxies, index, proxy, GFP_KERNEL);
		if (err == -ENOMEM)
			cma_refuse(id, err, "the listener on %s misses %s for lack of memory",
				   cma_addr_text(cma_src(id)), dev_name(&dev->ibdev->dev));
	}
	if (err && proxy)
		cma_proxy_destroy(proxy);
	return err;
}

/* Destroys a proxy whose device is leaving, unless its listener has got there first. */
void cma_proxy_close(struct cma_id *proxy)
{
	struct cma_wildcard *wildcard = proxy->principal->wildcard;
	struct cma_id *found;

	scoped_guard(mutex, &wildcard->mutex)
		found = xa_cmpxchg(&wildcard->proxies, proxy->pub.device->index, proxy, NULL, 0);
	if (found == proxy)
		cma_proxy_destroy(proxy);
}

void cma_wildcard_close(struct cma_id *id)
{
	struct cma_wildcard *wildcard = id->wildcard;
	struct cma_id *proxy;
	unsigned long index;

	if (!wildcard)
		return;

	scoped_guard(mutex, &wildcard->mutex) {
		if (wildcard->open)
			xa_erase(&cma_wildcards, wildcard->index);
		wildcard->open = false;
	}
	xa_for_each(&wildcard->proxies, index, proxy)
		if (xa_erase(&wildcard->proxies, index))
			cma_proxy_destroy(proxy);
}

static int cma_wildcard_open(struct cma_id *id)
{
	struct cma_device *dev = NULL;
	int err;

	/* An earlier attempt may have left one, which its last proxy may still be using. */
	if (!id->wildcard) {
		id->wildcard = kzalloc(sizeof(*id->wildcard), GFP_KERNEL);
		if (!id->wildcard)
			return -ENOMEM;
		mutex_init(&id->wildcard->mutex);
		xa_init(&id->wildcard->proxies);
	}

	scoped_guard(mutex, &id->wildcard->mutex) {
		err = xa_alloc(&cma_wildcards, &id->wildcard->index, id, xa_limit_32b, GFP_KERNEL);
		id->wildcard->open = !err;
	}
	if (err)
		return err;

	while (cma_device_next(&dev)) {
		err = cma_proxy_open(id, dev);
		if (err) {
			cma_device_put(dev);
			cma_wildcard_close(id);
			break;
		}
	}
	return err;
}

static struct cma_id *cma_wildcard_from(unsigned long *index)
{
	struct cma_id *id;

	xa_lock(&cma_wildcards);
	id = xa_find(&cma_wildcards, index, ULONG_MAX, XA_PRESENT);
	if (id)
		cma_id_get(id);
	xa_unlock(&cma_wildcards);
	return id;
}

/* A listener that cannot listen on a new device has that on record. The device serves the rest. */
void cma_wildcards_add_device(struct cma_device *dev)
{
	unsigned long index;
	struct cma_id *id;

	for (index = 0; (id = cma_wildcard_from(&index)); index++) {
		cma_proxy_open(id, dev);
		cma_id_put(id);
	}
}

/**
 * rdma_listen() - Take requests for an ID's address and port
 * @pub: a bound ID; a new one is first bound to the IPv4 wildcard and any port
 * @backlog: for iWARP's connection manager, where 0 chooses its default
 *
 * Context: Process. Requests may be delivered before it returns.
 * Return: 0; -EINVAL in any other state; -EADDRINUSE or -EADDRNOTAVAIL if the ID shares its
 * address through reuseaddr; or the error of a connection manager.
 */
int rdma_listen(struct rdma_cm_id *pub, int backlog)
{
	union cma_addr any = { .in = { .sin_family = AF_INET } };
	struct cma_id *id = to_cma(pub);
	int err = 0;

	if (cma_state(id) == VERBENA_CM_IDLE)
		err = rdma_bind_addr(pub, &any.sa);
	if (!err)
		err = cma_step_call(id, CMA_LISTEN);
	if (err)
		return err;

	id->backlog = backlog;
	err = cma_port_claim_alone(id);
	if (!err)
		err = id->dev ? cma_listen_on_device(id) : cma_wildcard_open(id);
	if (err)
		cma_step(id, CMA_LISTEN_FAILED);
	return err;
}
EXPORT_SYMBOL(rdma_listen);

/**
 * cma_child_begin() - Make the ID for a request
 * @listener: the listener, which the caller keeps from being freed
 * @ps: the new ID's port space
 * @qp_type: its QP type
 *
 * Return: the ID, with both handler mutexes held until cma_child_end(); or, with neither,
 * -ECONNABORTED if @listener no longer listens, or -ENOMEM.
 */
struct cma_id *cma_child_begin(struct cma_id *listener, enum rdma_ucm_port_space ps,
			       enum ib_qp_type qp_type)
{
	struct cma_id *child;

	mutex_lock_nested(&listener->handler_mutex, CMA_LOCK_LISTENER);
	if (cma_step(listener, CMA_REQUEST))
		child = refuse_ptr(why_object(NULL, 0, WHY_RDMA_CM, listener->res.res.id),
				   -ECONNABORTED, "a request for %s found its listener in state %s",
				   cma_addr_text(cma_src(listener)),
				   cma_state_name(cma_state(listener)));
	else
		child = cma_id_inherit(listener, ps, qp_type) ?: ERR_PTR(-ENOMEM);
	if (IS_ERR(child)) {
		mutex_unlock(&listener->handler_mutex);
		return child;
	}

	mutex_lock_nested(&child->handler_mutex, CMA_LOCK_CHILD);
	child->unanswered = true;
	cma_step(child, CMA_SPAWN);
	/* The owner may destroy it the moment that it is unlocked, before the unlock returns. */
	return cma_id_get(child);
}

/* Delivers the CONNECT_REQUEST whose parameters are in @event, and returns the owner's verdict. */
int cma_child_offer(struct cma_id *child, struct rdma_cm_event *event)
{
	int verdict = cma_check_staying(child, "request from");

	if (verdict)
		return verdict;
	event->event = RDMA_CM_EVENT_CONNECT_REQUEST;
	WRITE_ONCE(child->offerer, current);
	verdict = cma_deliver(child, event);
	if (!xchg(&child->offerer, NULL) && !verdict)
		verdict = -ECONNABORTED;
	if (verdict)
		cma_refuse(child, min(verdict, 0), "request from %s for %s: %s",
			   cma_addr_text(cma_dst(child)), cma_addr_text(cma_src(child)),
			   verdict == -ENOMEM ? "the listener's backlog or memory is full" :
						"the listener's owner declined it");
	return verdict;
}

/* With a non-zero @verdict, destroys @child, and leaves its conn to the connection manager. */
void cma_child_end(struct cma_id *listener, struct cma_id *child, int verdict)
{
	mutex_unlock(&listener->handler_mutex);
	cma_callback_end(child, verdict);
	cma_id_put(child);
}
