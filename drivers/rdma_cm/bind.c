// SPDX-License-Identifier: GPL-2.0
/* Gives an ID its local address, and the device that has it. */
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
int cma_source_by_addr(struct cma_source *source, struct cma_id *id, union cma_addr *addr)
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
int cma_bind(struct cma_id *id, const struct sockaddr *sockaddr, const union cma_addr *peer)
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
int cma_bind_towards(struct cma_id *id, const union cma_addr *peer)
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
