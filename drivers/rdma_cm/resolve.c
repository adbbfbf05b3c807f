// SPDX-License-Identifier: GPL-2.0
/* Takes an ID from nothing to a route: its local address, its device, its peer, its path. */
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_ib.h>
#include <verbena/addr.h>

#include "cma.h"

/* An InfiniBand address is its own link address. */
void cma_link_from_gid(struct rdma_dev_addr *link, const union cma_addr *addr)
{
	union ib_gid gid;

	memcpy(&gid, &addr->ib.sib_addr, sizeof(gid));
	link->dev_type = ARPHRD_INFINIBAND;
	rdma_addr_set_sgid(link, &gid);
	ib_addr_set_pkey(link, be16_to_cpu(addr->ib.sib_pkey));
}

/* Finds the port that has the local address @addr, whose link is already in @id. */
static int cma_source_by_addr(struct cma_source *source, struct cma_id *id, union cma_addr *addr)
{
	if (id->pub.ps == RDMA_PS_IPOIB && cma_link(id)->dev_type != ARPHRD_INFINIBAND)
		return cma_refuse(id, -EINVAL, "the IPoIB port space needs %s on InfiniBand",
				  cma_addr_text(addr));

	while (cma_device_next(&source->dev))
		rdma_for_each_port(source->dev->ibdev, source->port)
			if (cma_source_on_port(source, id, addr))
				return 0;
	return cma_refuse(id, -ENODEV, "no RDMA port has a GID for %s on interface index %d",
			  cma_addr_text(addr), cma_link(id)->bound_dev_if);
}

static int cma_bind_source(struct cma_source *source, struct cma_id *id, union cma_addr *addr)
{
	struct rdma_dev_addr *link = cma_link(id);
	int err;

	if (cma_addr_is_link_local(addr)) {
		if (!addr->in6.sin6_scope_id)
			return cma_refuse(id, -EINVAL, "link-local address %s needs a scope ID",
					  cma_addr_text(addr));
		link->bound_dev_if = addr->in6.sin6_scope_id;
	}
	if (cma_addr_is_wild(addr))
		return 0;

	if (cma_addr_family(addr) == AF_IB) {
		cma_link_from_gid(link, addr);
	} else {
		err = rdma_translate_ip(&addr->sa, link);
		if (err)
			return cma_refuse(id, err, "cannot bind to %s: no interface has it",
					  cma_addr_text(addr));
	}
	return cma_source_by_addr(source, id, addr);
}

static bool cma_afonly_default(struct net *net, sa_family_t family)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (family == AF_INET6)
		return READ_ONCE(net->ipv6.sysctl.bindv6only);
#endif
	return family == AF_INET;
}

/* Knowing the @peer, if any, lets the ID share a port. A failure leaves no trace in the ID. */
static int cma_bind(struct cma_id *id, const struct sockaddr *sockaddr, const union cma_addr *peer)
{
	struct cma_source source = {};
	struct rdma_dev_addr unbound;
	union cma_addr addr;
	int err;

	if (!cma_addr_import(&addr, sockaddr))
		return cma_refuse(id, -EAFNOSUPPORT, "address family %u is not IPv4, IPv6 or AF_IB",
				  cma_addr_family(&addr));
	err = cma_step_call(id, CMA_BIND);
	if (err)
		return err;

	unbound = *cma_link(id);
	*cma_src(id) = addr;
	if (peer && cma_addr_family(peer) == cma_addr_family(&addr))
		*cma_dst(id) = *peer;
	cma_dst(id)->sa.sa_family = cma_addr_family(&addr);
	if (!id->afonly_chosen)
		id->afonly = cma_afonly_default(cma_net(id), cma_addr_family(&addr));

	err = cma_bind_source(&source, id, &addr) ?: cma_port_claim(id);
	if (err) {
		cma_source_put(&source);
		id->pub.route.addr = (struct rdma_addr){ .dev_addr = unbound };
		cma_step(id, CMA_BIND_FAILED);
	} else if (source.dev) {
		cma_attach(id, &source);
	}
	return err;
}

/**
 * rdma_bind_addr() - Give an ID a local address and port
 * @pub: a new ID
 * @addr: unless it is a wildcard or loopback address, this also chooses the device
 *
 * Context: Process.
 * Return: 0; -EAFNOSUPPORT; -EINVAL if already bound, or for a missing scope ID; -EADDRNOTAVAIL
 * if the address is not local; -ENODEV if no RDMA port has it; or as cma_port_claim().
 */
int rdma_bind_addr(struct rdma_cm_id *pub, struct sockaddr *addr)
{
	return cma_bind(to_cma(pub), addr, NULL);
}
EXPORT_SYMBOL(rdma_bind_addr);

/* Binds to the wildcard of @peer's family, on the link or in the partition that @peer names. */
static int cma_bind_towards(struct cma_id *id, const union cma_addr *peer)
{
	union cma_addr any = { .ib = { .sib_family = cma_addr_family(peer) } };
	int err;

	if (cma_addr_family(peer) == AF_INET6)
		any.in6.sin6_scope_id = peer->in6.sin6_scope_id;
	else if (cma_addr_family(peer) == AF_IB)
		any.ib.sib_pkey = peer->ib.sib_pkey;

	err = cma_bind(id, &any.sa, peer);
	if (!err && cma_addr_is_link_local(peer))
		cma_link(id)->bound_dev_if = peer->in6.sin6_scope_id;
	return err;
}

static bool cma_port_is_active(struct ib_device *ibdev, u32 port)
{
	enum ib_port_state state;

	return !ib_get_cached_port_state(ibdev, port, &state) && state == IB_PORT_ACTIVE;
}

static bool cma_source_any(struct cma_source *source, struct cma_id *id, bool only_active)
{
	bool af_ib = cma_addr_family(cma_src(id)) == AF_IB;

	while (cma_device_next(&source->dev)) {
		struct ib_device *ibdev = source->dev->ibdev;

		rdma_for_each_port(ibdev, source->port)
			if (cma_device_serves(source->dev, source->port, id) &&
			    (!af_ib || rdma_cap_ib_cm(ibdev, source->port)) &&
			    (!only_active || cma_port_is_active(ibdev, source->port)))
				return true;
	}
	return false;
}

/* Any port can reach this host. An active one is preferred. */
static int cma_attach_for_loopback(struct cma_id *id)
{
	struct rdma_dev_addr *link = cma_link(id);
	union cma_addr src = *cma_src(id);
	struct cma_source source = {};
	struct ib_device *ibdev;
	union ib_gid gid;
	u16 pkey;
	int err;

	if (!cma_source_any(&source, id, true) && !cma_source_any(&source, id, false))
		return cma_refuse(id, -ENODEV, "there is no RDMA device to reach %s through",
				  cma_addr_text(cma_dst(id)));

	ibdev = source.dev->ibdev;
	err = rdma_query_gid(ibdev, source.port, 0, &gid) ?:
	      ib_get_cached_pkey(ibdev, source.port, 0, &pkey);
	if (err) {
		cma_refuse(id, err, "loopback needs GID 0 and P_Key 0 of %s/%u, which lacks one",
			   dev_name(&ibdev->dev), source.port);
		cma_source_put(&source);
		return err;
	}

	link->dev_type = rdma_protocol_ib(ibdev, source.port) ? ARPHRD_INFINIBAND : ARPHRD_ETHER;
	rdma_addr_set_sgid(link, &gid);
	ib_addr_set_pkey(link, pkey);
	cma_addr_set_loopback(&src);
	cma_port_readdress(id, &src, NULL);
	cma_attach(id, &source);
	return 0;
}

/* Finds a GID that is @peer itself or, on an active port, one in the subnet of @peer. */
static bool cma_gid_towards(struct ib_device *ibdev, u32 port, const struct sockaddr_ib *peer,
			    union ib_gid *gid)
{
	bool active = cma_port_is_active(ibdev, port);
	u16 pkey_index;
	int i;

	if (!rdma_cap_af_ib(ibdev, port) ||
	    ib_find_cached_pkey(ibdev, port, be16_to_cpu(peer->sib_pkey), &pkey_index))
		return false;

	for (i = 0; i < ibdev->port_data[port].immutable.gid_tbl_len; i++)
		if (!rdma_query_gid(ibdev, port, i, gid) &&
		    gid->global.subnet_prefix == peer->sib_addr.sib_subnet_prefix &&
		    (active || gid->global.interface_id == peer->sib_addr.sib_interface_id))
			return true;
	return false;
}

static int cma_attach_towards_gid(struct cma_id *id)
{
	const struct sockaddr_ib *peer = &cma_dst(id)->ib;
	union cma_addr src = *cma_src(id);
	struct cma_source source = {};
	union ib_gid gid;

	while (cma_device_next(&source.dev)) {
		rdma_for_each_port(source.dev->ibdev, source.port) {
			if (!cma_device_serves(source.dev, source.port, id) ||
			    !cma_gid_towards(source.dev->ibdev, source.port, peer, &gid))
				continue;
			memcpy(&src.ib.sib_addr, &gid, sizeof(gid));
			cma_port_readdress(id, &src, NULL);
			cma_link_from_gid(cma_link(id), &src);
			cma_attach(id, &source);
			return 0;
		}
	}
	return cma_refuse(id, -ENODEV, "no active port has P_Key %#x and the subnet of %s",
			  be16_to_cpu(peer->sib_pkey), cma_addr_text(cma_dst(id)));
}

static void cma_addr_done(int status, struct sockaddr *src, struct rdma_dev_addr *link,
			  void *context)
{
	struct cma_id *id = context;

	id->query.status = status;
	cma_addr_import(&id->query.src, src);
	cma_post(id, CMA_NOTICE_ADDR);
}

static void cma_addr_done_in_call(struct cma_id *id, const union cma_addr *src)
{
	id->query.status = 0;
	id->query.src = *src;
	cma_post_in_call(id, CMA_NOTICE_ADDR);
}

/* This host and a GID need no lookup, only a device. */
static int cma_resolve_at_once(struct cma_id *id)
{
	bool loopback = cma_addr_is_wild(cma_dst(id));
	union ib_gid gid;

	if (!id->dev) {
		int err = loopback ? cma_attach_for_loopback(id) : cma_attach_towards_gid(id);

		if (err)
			return err;
	}

	if (loopback)
		rdma_addr_get_sgid(cma_link(id), &gid);
	else
		memcpy(&gid, &cma_dst(id)->ib.sib_addr, sizeof(gid));
	rdma_addr_set_dgid(cma_link(id), &gid);
	cma_addr_done_in_call(id, cma_src(id));
	return 0;
}

static int cma_resolve_peer(struct cma_id *id, const union cma_addr *peer, unsigned long timeout_ms)
{
	union cma_addr src;
	int err;

	if (cma_addr_family(peer) != cma_addr_family(cma_src(id)))
		return cma_refuse(id, -EINVAL, "source %s and destination %s differ in family",
				  cma_addr_text(cma_src(id)), cma_addr_text(peer));

	cma_port_readdress(id, NULL, peer);
	if (cma_addr_is_wild(peer) || cma_addr_family(peer) == AF_IB)
		return cma_resolve_at_once(id);

	src = *cma_src(id);
	err = verbena_resolve_ip_at_once(&src.sa, &peer->sa, cma_link(id));
	id->query.waits = err == -EWOULDBLOCK;
	if (id->query.waits)
		err = rdma_resolve_ip(&src.sa, &peer->sa, cma_link(id), timeout_ms, cma_addr_done,
				      false, id);
	else if (!err)
		cma_addr_done_in_call(id, &src);
	if (err)
		cma_refuse(id, err, "there is no usable IP route from %s to %s",
			   cma_addr_text(cma_src(id)), cma_addr_text(peer));
	return err;
}

/**
 * rdma_resolve_addr() - Find the device and the link address that lead to a peer
 * @pub: a new or bound ID
 * @src: what a new ID is bound to; NULL or family 0 leaves that to the routing table
 * @dst: the peer
 * @timeout_ms: how long to wait for the neighbour
 *
 * If the binding fails, the ID is as new, and the call can be made again with another port.
 *
 * Context: Process.
 * Return: 0, and then ADDR_RESOLVED or ADDR_ERROR follows; or an error, and then neither does.
 */
int rdma_resolve_addr(struct rdma_cm_id *pub, struct sockaddr *src, const struct sockaddr *dst,
		      unsigned long timeout_ms)
{
	struct cma_id *id = to_cma(pub);
	union cma_addr peer;
	int err = 0;

	cma_addr_import(&peer, dst);
	if (cma_state(id) == VERBENA_CM_IDLE)
		err = src && src->sa_family ? cma_bind(id, src, &peer) :
					      cma_bind_towards(id, &peer);
	if (!err)
		err = cma_step_call(id, CMA_RESOLVE_ADDR);
	if (err)
		return err;

	err = cma_resolve_peer(id, &peer, timeout_ms);
	if (err)
		cma_step(id, CMA_ADDR_FAILED);
	return err;
}
EXPORT_SYMBOL(rdma_resolve_addr);

/* Takes on the source address that the routing table chose, with the device that has it. */
static int cma_settle_source(struct cma_id *id)
{
	struct cma_source source = {};
	int err;

	if (id->query.status)
		return cma_refuse(id, id->query.status,
				  "no link address was found for %s on interface index %d",
				  cma_addr_text(cma_dst(id)), cma_link(id)->bound_dev_if);
	if (!id->dev) {
		err = cma_source_by_addr(&source, id, &id->query.src);
		if (err)
			return err;
	}

	cma_port_readdress(id, &id->query.src, NULL);
	if (source.dev)
		cma_attach(id, &source);
	return 0;
}

bool cma_addr_event(struct cma_id *id, struct rdma_cm_event *event)
{
	/* The mutex keeps the state as it is found here. */
	lockdep_assert_held(&id->handler_mutex);
	if (cma_state(id) != VERBENA_CM_ADDR_QUERY)
		return false;

	/* The resolver knows a query by the link's address: let it finish before that is reused. */
	if (id->query.waits)
		rdma_addr_cancel(cma_link(id));
	event->status = cma_settle_source(id);
	event->event = event->status ? RDMA_CM_EVENT_ADDR_ERROR : RDMA_CM_EVENT_ADDR_RESOLVED;
	return !cma_step(id, event->status ? CMA_ADDR_FAILED : CMA_ADDR_FOUND);
}

/* Return: the ID's primary path, blank and not yet counted; or NULL for lack of memory. */
struct sa_path_rec *cma_path_reset(struct cma_id *id)
{
	struct rdma_route *route = &id->pub.route;

	route->num_pri_alt_paths = 0;
	/* An answer from ibacm that had these but no primary path has left them behind. */
	kfree(no_free_ptr(route->path_rec_inbound));
	kfree(no_free_ptr(route->path_rec_outbound));
	kfree(route->path_rec);
	route->path_rec = kzalloc(sizeof(*route->path_rec), GFP_KERNEL);
	return route->path_rec;
}

void cma_route_done(struct cma_id *id, int status)
{
	id->query.status = status;
	cma_post(id, CMA_NOTICE_ROUTE);
}

void cma_route_done_in_call(struct cma_id *id)
{
	id->query.status = 0;
	cma_post_in_call(id, CMA_NOTICE_ROUTE);
}

/* Only on InfiniBand can a route fail after the call has returned. */
static void cma_explain_no_route(struct cma_id *id, int status)
{
	union ib_gid gid;

	rdma_read_gids(&id->pub, NULL, &gid);
	cma_refuse(id, status,
		   "the subnet administrator gave no path to %s (GID %pI6c, P_Key %#x): %s",
		   cma_addr_text(cma_dst(id)), &gid, ib_addr_get_pkey(cma_link(id)),
		   status == -ETIMEDOUT ? "it did not answer in time" :
					  "both ports must be active, and in that partition");
}

bool cma_route_event(struct cma_id *id, struct rdma_cm_event *event)
{
	event->status = id->query.status;
	event->event = event->status ? RDMA_CM_EVENT_ROUTE_ERROR : RDMA_CM_EVENT_ROUTE_RESOLVED;
	if (cma_step(id, event->status ? CMA_ROUTE_FAILED : CMA_ROUTE_FOUND))
		return false;
	if (event->status)
		cma_explain_no_route(id, event->status);
	return true;
}

/**
 * rdma_resolve_route() - Find the path to the peer
 * @pub: an ID whose address is resolved
 * @timeout_ms: how long to wait for the subnet administrator; not 0
 *
 * Context: Process.
 * Return: 0, and then ROUTE_RESOLVED or ROUTE_ERROR follows; or an error, and then neither does.
 */
int rdma_resolve_route(struct rdma_cm_id *pub, unsigned long timeout_ms)
{
	struct cma_id *id = to_cma(pub);
	int err;

	if (!timeout_ms)
		return cma_refuse(id, -EINVAL, "%s needs a time-out above 0 ms", __func__);
	err = cma_step_call(id, CMA_RESOLVE_ROUTE);
	if (err)
		return err;

	err = id->transport->resolve_route(id, timeout_ms);
	if (err)
		cma_step(id, CMA_ROUTE_FAILED);
	return err;
}
EXPORT_SYMBOL(rdma_resolve_route);

static int cma_adopt_path(struct cma_id *id, const struct sa_path_rec *given)
{
	struct sa_path_rec *path = cma_path_reset(id);

	if (!path)
		return -ENOMEM;
	*path = *given;
	return id->transport->adopt_path ? id->transport->adopt_path(id) : 0;
}

/* Takes the place of rdma_resolve_route() for an owner that knows the path. No event follows. */
int rdma_set_ib_path(struct rdma_cm_id *pub, struct sa_path_rec *path)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_step_call(id, CMA_SET_PATH);

	if (err)
		return err;
	err = cma_adopt_path(id, path);
	pub->route.num_pri_alt_paths = !err;
	cma_step(id, err ? CMA_ROUTE_FAILED : CMA_ROUTE_FOUND);
	return err;
}
EXPORT_SYMBOL(rdma_set_ib_path);
