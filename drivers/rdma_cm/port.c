// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds which port number, in each port space of each network namespace.
 *
 * Only an ID that binds holds a port. One that was made for a request does not, so a listener is
 * found as fast with many connections as with none.
 */
#include <linux/random.h>
#include <net/ip.h>
#include <net/netns/generic.h>

#include "cma.h"

/* RDMA_PS_IB comes first: it is the choice of a service ID that leaves the space open. */
static const enum rdma_ucm_port_space cma_space_numbers[] = {
	RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IPOIB,
};

/**
 * struct cma_space - One port space
 * @ports: a &struct cma_port for each number in use. Its lock is the lock of the space.
 * @last_fresh: the unused port that was given out last
 * @last_shared: where the last search for a port to share ended
 */
struct cma_space {
	struct xarray ports;
	u32 last_fresh;
	u32 last_shared;
};

struct cma_spaces {
	struct cma_space space[ARRAY_SIZE(cma_space_numbers)];
};

/**
 * struct cma_port - A port number in use
 * @space: its space
 * @number: the number
 * @exclusive: the holders without reuseaddr, which all listeners are
 * @reusable: the others. There may be any number, so they are kept out of the usual searches.
 */
struct cma_port {
	struct cma_space *space;
	u32 number;
	struct hlist_head exclusive;
	struct hlist_head reusable;
};

static unsigned int cma_net_id;

static struct cma_space *cma_space_of(struct net *net, u64 number)
{
	struct cma_spaces *spaces = net_generic(net, cma_net_id);
	int i;

	for (i = 0; i < ARRAY_SIZE(cma_space_numbers); i++)
		if (cma_space_numbers[i] == number)
			return &spaces->space[i];
	return NULL;
}

/*
 * An InfiniBand address names its space in the service ID, as far as its mask goes. An ID of
 * RDMA_PS_IB may take the TCP or UDP space that way. Fills in the bits that the mask left open.
 */
static struct cma_space *cma_space_of_service_id(struct cma_id *id)
{
	struct sockaddr_ib *addr = &cma_src(id)->ib;
	u64 fixed = be64_to_cpu(addr->sib_sid_mask) & RDMA_IB_IP_PS_MASK;
	int i;

	for (i = 0; i < ARRAY_SIZE(cma_space_numbers); i++) {
		u64 number = cma_space_numbers[i];

		if (number == RDMA_PS_IPOIB || (id->pub.ps != number && id->pub.ps != RDMA_PS_IB))
			continue;
		if ((be64_to_cpu(addr->sib_sid) ^ (number << 16)) & fixed)
			continue;
		addr->sib_sid = cpu_to_be64(number << 16 | cma_addr_port(cma_src(id)));
		return cma_space_of(cma_net(id), number);
	}
	return NULL;
}

static void cma_port_enlist(struct cma_port *port, struct cma_id *id)
{
	lockdep_assert_held(&port->space->ports.xa_lock);
	hlist_add_head(&id->port_node, id->reusable ? &port->reusable : &port->exclusive);
}

static void cma_port_hold(struct cma_port *port, struct cma_id *id)
{
	id->port = port;
	cma_addr_set_port(cma_src(id), port->number);
	cma_port_enlist(port, id);
}

/* Does one of @holders stand in the way of @id, which asks for their port by number? */
static int cma_check_holders(struct cma_id *id, const struct hlist_head *holders)
{
	const union cma_addr *want = cma_src(id);
	struct cma_id *holder;

	hlist_for_each_entry(holder, holders, port_node) {
		const union cma_addr *held = cma_src(holder);
		bool wild = cma_addr_is_wild(want) || cma_addr_is_wild(held);

		if (holder == id || (!wild && !cma_addr_equal(want, held)))
			continue;
		if (cma_addr_family(want) != cma_addr_family(held) &&
		    id->afonly && READ_ONCE(holder->afonly))
			continue;
		return cma_refuse(id, wild ? -EADDRNOTAVAIL : -EADDRINUSE,
				  "cannot take %s: an ID in state %s holds %s", cma_addr_text(want),
				  cma_state_name(cma_state(holder)), cma_addr_text(held));
	}
	return 0;
}

static int cma_check_port(struct cma_id *id, const struct cma_port *port, bool reuse)
{
	int err;

	lockdep_assert_held(&port->space->ports.xa_lock);
	err = cma_check_holders(id, &port->exclusive);
	return err || reuse ? err : cma_check_holders(id, &port->reusable);
}

/* Takes the port that @id names. Keeps *@fresh, and clears it, if nobody had that port. */
static int cma_claim_named(struct cma_id *id, struct cma_space *space, struct cma_port **fresh)
{
	u16 number = cma_addr_port(cma_src(id));
	struct cma_port *port;
	int err;

	if (number < PROT_SOCK && !capable(CAP_NET_BIND_SERVICE))
		return cma_refuse(id, -EACCES, "port %u, below %u, needs CAP_NET_BIND_SERVICE",
				  number, PROT_SOCK);

	xa_lock(&space->ports);
	/* The xarray drops the lock to allocate. It has it again by the time that it answers. */
	err = __xa_insert(&space->ports, number, *fresh, GFP_KERNEL);
	if (err == -ENOMEM)
		goto unlock;

	port = xa_load(&space->ports, number);
	if (port == *fresh) {
		port->number = number;
		*fresh = NULL;
	}
	err = cma_check_port(id, port, id->reusable);
	if (!err)
		cma_port_hold(port, id);
unlock:
	xa_unlock(&space->ports);
	return err;
}

/* Gives @port the first unused number from @start on, going round. -EBUSY if there is none. */
static int cma_number_from(struct cma_port *port, u32 start, struct xa_limit range)
{
	struct xarray *ports = &port->space->ports;
	int err = -EBUSY;

	if (start <= range.max)
		err = __xa_alloc(ports, &port->number, port, XA_LIMIT(start, range.max),
				 GFP_KERNEL);
	if (err == -EBUSY)
		err = __xa_alloc(ports, &port->number, port, range, GFP_KERNEL);
	return err;
}

static int cma_claim_unused(struct cma_id *id, struct cma_port *port, struct xa_limit range)
{
	u32 start = get_random_u32_inclusive(range.min, range.max);
	struct cma_space *space = port->space;
	int err;

	xa_lock(&space->ports);
	err = cma_number_from(port, start, range);
	/* A port that has only just come back may still mean something to its peer. */
	if (!err && port->number == space->last_fresh) {
		__xa_erase(&space->ports, port->number);
		err = cma_number_from(port, port->number + 1, range);
	}
	if (!err) {
		space->last_fresh = port->number;
		cma_port_hold(port, id);
	}
	xa_unlock(&space->ports);
	return err;
}

static bool cma_addrs_differ(const union cma_addr *a, const union cma_addr *b)
{
	return !cma_addr_is_wild(a) && !cma_addr_is_wild(b) && !cma_addr_equal(a, b);
}

/* Can @id's connection be told from that of each of @holders, were it to use their port? */
static bool cma_distinct_from(const struct cma_id *id, const struct hlist_head *holders)
{
	u16 ours = cma_addr_port(cma_dst(id));
	const struct cma_id *holder;

	hlist_for_each_entry(holder, holders, port_node) {
		u16 theirs = cma_addr_port(cma_dst(holder));

		if (!(ours && theirs && ours != theirs) &&
		    !cma_addrs_differ(cma_dst(id), cma_dst(holder)) &&
		    !cma_addrs_differ(cma_src(id), cma_src(holder)))
			return false;
	}
	return true;
}

static bool cma_try_to_share(struct cma_id *id, struct cma_space *space, u32 number)
{
	struct cma_port *port;
	bool distinct;

	xa_lock(&space->ports);
	port = xa_load(&space->ports, number);
	distinct = port && cma_distinct_from(id, &port->exclusive) &&
		   cma_distinct_from(id, &port->reusable);
	if (distinct) {
		WRITE_ONCE(space->last_shared, number);
		cma_port_hold(port, id);
	}
	xa_unlock(&space->ports);
	return distinct;
}

/* Each search goes on from the last, so filling the range once more takes one lap in all. */
static bool cma_claim_shared(struct cma_id *id, struct cma_space *space, struct xa_limit range)
{
	u32 number = clamp(READ_ONCE(space->last_shared), range.min, range.max);
	u32 left;

	for (left = range.max - range.min + 1; left; left--) {
		number = number == range.max ? range.min : number + 1;
		if (cma_try_to_share(id, space, number))
			return true;
		cond_resched();
	}
	return false;
}

/* Takes any ephemeral port. Keeps *@fresh, and clears it, if that was an unused one. */
static int cma_claim_any(struct cma_id *id, struct cma_space *space, struct cma_port **fresh)
{
	int low, high, err;

	inet_get_local_port_range(cma_net(id), &low, &high);
	err = cma_claim_unused(id, *fresh, XA_LIMIT(low, high));
	if (!err)
		*fresh = NULL;
	if (err != -EBUSY)
		return err;
	if (cma_claim_shared(id, space, XA_LIMIT(low, high)))
		return 0;
	return cma_refuse(id, -EADDRNOTAVAIL,
			  "ports %d to %d (ip_local_port_range) are all taken towards %s",
			  low, high, cma_addr_text(cma_dst(id)));
}

/**
 * cma_port_claim() - Take the port in an ID's source address, or any if that is 0
 * @id: an ID that holds none. The port is written to its source address.
 *
 * Return: 0; -EPROTONOSUPPORT if there is no such space; -EACCES for a privileged port;
 * -EADDRINUSE if the very address is held; -EADDRNOTAVAIL if a wildcard is in the way or no port
 * is left; -ENOMEM.
 */
int cma_port_claim(struct cma_id *id)
{
	struct cma_space *space;
	struct cma_port *fresh;
	int err;

	if (cma_addr_family(cma_src(id)) == AF_IB)
		space = cma_space_of_service_id(id);
	else
		space = cma_space_of(cma_net(id), id->pub.ps);
	if (!space)
		return cma_refuse(id, -EPROTONOSUPPORT, "port space %#x cannot hold %s", id->pub.ps,
				  cma_addr_text(cma_src(id)));

	fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	if (!fresh)
		return -ENOMEM;
	fresh->space = space;
	if (cma_addr_port(cma_src(id)))
		err = cma_claim_named(id, space, &fresh);
	else
		err = cma_claim_any(id, space, &fresh);
	kfree(fresh);
	return err;
}

static void cma_port_relist(struct cma_id *id, bool reusable)
{
	hlist_del(&id->port_node);
	id->reusable = reusable;
	cma_port_enlist(id->port, id);
}

/* A listener cannot share its address, so it gives up reuseaddr. Fails as cma_port_claim(). */
int cma_port_claim_alone(struct cma_id *id)
{
	int err;

	if (!id->reusable)
		return 0;

	xa_lock(&id->port->space->ports);
	err = cma_check_port(id, id->port, false);
	if (!err)
		cma_port_relist(id, false);
	xa_unlock(&id->port->space->ports);
	return err;
}

void cma_port_set_reusable(struct cma_id *id, bool reusable)
{
	if (!id->port) {
		id->reusable = reusable;
		return;
	}
	scoped_guard(spinlock, &id->port->space->ports.xa_lock)
		cma_port_relist(id, reusable);
}

/* Changes the addresses of an ID that holds a port, where others compare theirs with them. */
void cma_port_readdress(struct cma_id *id, const union cma_addr *src, const union cma_addr *dst)
{
	xa_lock(&id->port->space->ports);
	if (src)
		*cma_src(id) = *src;
	if (dst)
		*cma_dst(id) = *dst;
	xa_unlock(&id->port->space->ports);
}

void cma_port_release(struct cma_id *id)
{
	struct cma_port *port = id->port;
	struct xarray *ports;

	if (!port)
		return;
	ports = &port->space->ports;
	id->port = NULL;

	xa_lock(ports);
	hlist_del(&id->port_node);
	if (hlist_empty(&port->exclusive) && hlist_empty(&port->reusable))
		kfree(__xa_erase(ports, port->number));
	xa_unlock(ports);
}

/* How near a holder of the right port number comes to taking a request. */
enum cma_fit {
	CMA_FIT_NONE,
	CMA_FIT_PORT_ONLY,
	CMA_FIT_OTHER_LINK,
	CMA_FIT_FULLY,
};

static bool cma_listens_on_address(const struct cma_id *id, const struct cma_request *req)
{
	const union cma_addr *bound = cma_src(id);

	/* This takes an IP header for private data, and only this can do without one. */
	if (cma_addr_family(bound) == AF_IB)
		return true;
	if (!req->ndev)
		return false;
	if (cma_addr_is_wild(bound))
		return !id->afonly || cma_addr_family(bound) == cma_addr_family(&req->local);
	return cma_addr_same_host(bound, &req->local);
}

static bool cma_listens_on_link(const struct cma_id *id, const struct cma_request *req)
{
	int ifindex = cma_link(id)->bound_dev_if;

	if (!id->dev)
		return true;
	if (id->dev != req->dev)
		return false;
	if (!req->ndev)
		return id->pub.port_num == req->port;
	/* An address that is not link-local is the host's, on any interface of the device. */
	return !cma_addr_is_link_local(&req->local) || !ifindex || ifindex == req->ndev->ifindex;
}

static enum cma_fit cma_fit(const struct cma_id *id, const struct cma_request *req)
{
	if (cma_state(id) != VERBENA_CM_LISTEN)
		return CMA_FIT_NONE;
	if (!cma_listens_on_address(id, req))
		return CMA_FIT_PORT_ONLY;
	return cma_listens_on_link(id, req) ? CMA_FIT_FULLY : CMA_FIT_OTHER_LINK;
}

/* @bound is the address of the listener that came nearest. */
static int cma_explain_miss(const struct cma_request *req, enum cma_fit fit,
			    const union cma_addr *bound)
{
	if (fit == CMA_FIT_NONE)
		return cma_request_refuse(req, -EINVAL,
					  "nothing listens on that port in its network namespace");
	if (fit == CMA_FIT_PORT_ONLY)
		return cma_request_refuse(req, -EINVAL,
					  "that port has a listener, but on another address, %s",
					  cma_addr_text(bound));
	return cma_request_refuse(req, -EINVAL,
				  "it arrived on the wrong port: its listener, on %s, is on another",
				  cma_addr_text(bound));
}

/**
 * cma_port_find_listener() - Find who listens for a request
 * @net: the namespace that it arrived in
 * @req: the request
 *
 * Context: Does not sleep.
 * Return: a counted reference, or -EINVAL with the nearest miss explained.
 */
struct cma_id *cma_port_find_listener(struct net *net, const struct cma_request *req)
{
	struct cma_space *space = cma_space_of(net, req->service_id >> 16);
	enum cma_fit best = CMA_FIT_NONE;
	struct cma_id *id, *found = NULL;
	union cma_addr nearest = {};
	struct cma_port *port;

	if (!space)
		return ERR_PTR(cma_request_refuse(req, -EINVAL, "there is no port space %#llx",
						  req->service_id >> 16));

	xa_lock(&space->ports);
	port = xa_load(&space->ports, req->service_id & U16_MAX);
	if (port) {
		hlist_for_each_entry(id, &port->exclusive, port_node) {
			enum cma_fit fit = cma_fit(id, req);

			if (fit == CMA_FIT_FULLY) {
				found = cma_id_get(id);
				break;
			}
			if (fit > best) {
				best = fit;
				nearest = *cma_src(id);
			}
		}
	}
	xa_unlock(&space->ports);
	return found ?: ERR_PTR(cma_explain_miss(req, best, &nearest));
}

/* Each ID holds its namespace, so the spaces are empty when that ends, and need no undoing. */
static int cma_spaces_init(struct net *net)
{
	struct cma_spaces *spaces = net_generic(net, cma_net_id);
	int i;

	for (i = 0; i < ARRAY_SIZE(spaces->space); i++)
		xa_init_flags(&spaces->space[i].ports, XA_FLAGS_ALLOC);
	return 0;
}

static struct pernet_operations cma_net_ops = {
	.id = &cma_net_id,
	.size = sizeof(struct cma_spaces),
	.init = cma_spaces_init,
};

int cma_ports_init(void)
{
	return register_pernet_subsys(&cma_net_ops);
}

void cma_ports_exit(void)
{
	unregister_pernet_subsys(&cma_net_ops);
}
