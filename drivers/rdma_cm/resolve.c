// SPDX-License-Identifier: GPL-2.0
/* Finds the device and the link address that lead to an ID's peer. */
#include <rdma/ib_cache.h>
#include <verbena/addr.h>

#include "cma.h"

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
	u32 ticket;

	cma_addr_import(&peer, dst);
	if (cma_state(id) == VERBENA_CM_IDLE)
		err = src && src->sa_family ? cma_bind(id, src, &peer) :
					      cma_bind_towards(id, &peer);
	if (!err)
		err = cma_step_call(id, CMA_RESOLVE_ADDR);
	if (err)
		return err;

	ticket = cma_promise_begin(id);
	err = cma_resolve_peer(id, &peer, timeout_ms);
	if (err)
		cma_step(id, CMA_ADDR_FAILED);
	return cma_promise_end(id, ticket, err, RDMA_CM_EVENT_ADDR_ERROR);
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
