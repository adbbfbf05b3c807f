// SPDX-License-Identifier: GPL-2.0
/* Tells an ID when a link address that it was set up with, its own or its peer's, has changed. */
#include <linux/etherdevice.h>
#include <net/neighbour.h>
#include <net/netevent.h>

#include "cma.h"

/* All before @mac is compared as bytes, so it has no padding. */
struct cma_neighbour {
	union ib_gid ip;
	u64 net_cookie;
	int ifindex;
	u32 family;
	u64 mac;
};

/*
 * The RoCE IDs that have a route, ordered by peer and then by the MAC address in their path. An
 * update that changes nothing, as most do, then skips all of a peer's IDs in one search.
 */
static struct rb_root cma_neighbours = RB_ROOT;
static DEFINE_SPINLOCK(cma_neighbours_lock);

static struct cma_id *cma_watcher(const struct rb_node *node)
{
	return rb_entry(node, struct cma_id, neighbour_node);
}

/* None of this changes once an ID has its route. */
static struct cma_neighbour cma_neighbour_of(const struct rb_node *node)
{
	const struct cma_id *id = cma_watcher(node);
	struct cma_neighbour key = {
		.net_cookie = cma_net(id)->net_cookie,
		.ifindex = cma_link(id)->bound_dev_if,
		.family = cma_addr_family(cma_dst(id)),
		.mac = ether_addr_to_u64(cma_link(id)->dst_dev_addr),
	};

	rdma_ip2gid(&cma_dst(id)->sa, &key.ip);
	return key;
}

static bool cma_neighbour_before(const struct cma_neighbour *a, const struct cma_neighbour *b)
{
	int order = memcmp(a, b, offsetof(struct cma_neighbour, mac));

	return order ? order < 0 : a->mac < b->mac;
}

static bool cma_watcher_before(struct rb_node *a, const struct rb_node *b)
{
	struct cma_neighbour key_a = cma_neighbour_of(a), key_b = cma_neighbour_of(b);

	return cma_neighbour_before(&key_a, &key_b);
}

void cma_neighbour_watch(struct cma_id *id)
{
	scoped_guard(spinlock_irqsave, &cma_neighbours_lock)
		rb_add(&id->neighbour_node, &cma_neighbours, cma_watcher_before);
}

void cma_neighbour_forget(struct cma_id *id)
{
	if (RB_EMPTY_NODE(&id->neighbour_node))
		return;
	scoped_guard(spinlock_irqsave, &cma_neighbours_lock)
		rb_erase(&id->neighbour_node, &cma_neighbours);
}

/* Posts to the IDs of @peer whose MAC address is at least @from and below @to. */
static void cma_post_to_range(struct cma_neighbour peer, u64 from, u64 to)
{
	struct rb_node *node = cma_neighbours.rb_node, *first = NULL;
	struct cma_neighbour key;

	lockdep_assert_held(&cma_neighbours_lock);
	peer.mac = from;
	while (node) {
		key = cma_neighbour_of(node);
		if (cma_neighbour_before(&key, &peer)) {
			node = node->rb_right;
		} else {
			first = node;
			node = node->rb_left;
		}
	}

	peer.mac = to;
	for (node = first; node; node = rb_next(node)) {
		key = cma_neighbour_of(node);
		if (!cma_neighbour_before(&key, &peer))
			break;
		cma_post(cma_watcher(node), CMA_NOTICE_NEIGHBOUR);
	}
}

static int cma_on_netevent(struct notifier_block *block, unsigned long what, void *data)
{
	const struct neighbour *neigh = data;
	struct cma_neighbour now = {};
	unsigned long flags;

	if (what != NETEVENT_NEIGH_UPDATE || neigh->dev->addr_len != ETH_ALEN)
		return NOTIFY_DONE;

	now.family = neigh->tbl->family;
	if (now.family == AF_INET)
		ipv6_addr_set_v4mapped(*(const __be32 *)neigh->primary_key,
				       (struct in6_addr *)&now.ip);
	else if (now.family == AF_INET6)
		memcpy(&now.ip, neigh->primary_key, sizeof(now.ip));
	else
		return NOTIFY_DONE;
	now.net_cookie = dev_net(neigh->dev)->net_cookie;
	now.ifindex = neigh->dev->ifindex;
	now.mac = ether_addr_to_u64(neigh->ha);

	spin_lock_irqsave(&cma_neighbours_lock, flags);
	cma_post_to_range(now, 0, now.mac);
	cma_post_to_range(now, now.mac + 1, U64_MAX);
	spin_unlock_irqrestore(&cma_neighbours_lock, flags);
	return NOTIFY_DONE;
}

/* An ID is told for as long as it exists, even after it has disconnected. */
bool cma_neighbour_event(struct cma_id *id, struct rdma_cm_event *event)
{
	if (cma_step(id, CMA_NETWORK_EVENT))
		return false;
	event->event = RDMA_CM_EVENT_UNREACHABLE;
	event->status = cma_refuse(id, -ETIMEDOUT, "neighbour %s no longer has MAC address %pM",
				   cma_addr_text(cma_dst(id)), cma_link(id)->dst_dev_addr);
	return true;
}

static void cma_post_failover(struct cma_device *dev, const struct net_device *bond)
{
	struct cma_id *id;

	spin_lock(&dev->lock);
	list_for_each_entry(id, &dev->ids, dev_node) {
		const struct rdma_dev_addr *link = cma_link(id);

		if (net_eq(link->net, dev_net(bond)) && link->bound_dev_if == bond->ifindex &&
		    memcmp(link->src_dev_addr, bond->dev_addr, bond->addr_len))
			cma_post(id, CMA_NOTICE_FAILOVER);
	}
	spin_unlock(&dev->lock);
}

static int cma_on_netdev(struct notifier_block *block, unsigned long what, void *info)
{
	const struct net_device *ndev = netdev_notifier_info_to_dev(info);
	struct cma_device *dev = NULL;

	if (what == NETDEV_BONDING_FAILOVER && netif_is_bond_master(ndev))
		while (cma_device_next(&dev))
			cma_post_failover(dev, ndev);
	return NOTIFY_DONE;
}

bool cma_failover_event(struct cma_id *id, struct rdma_cm_event *event)
{
	if (cma_step(id, CMA_NETWORK_EVENT))
		return false;
	event->event = RDMA_CM_EVENT_ADDR_CHANGE;
	cma_refuse(id, 0, "the bond with %s failed over, and has another link address now",
		   cma_addr_text(cma_src(id)));
	return true;
}

static struct notifier_block cma_netevent_block = { .notifier_call = cma_on_netevent };
static struct notifier_block cma_netdev_block = { .notifier_call = cma_on_netdev };

int cma_netwatch_init(void)
{
	int err = register_netdevice_notifier(&cma_netdev_block);

	if (err)
		return err;
	err = register_netevent_notifier(&cma_netevent_block);
	if (err)
		unregister_netdevice_notifier(&cma_netdev_block);
	return err;
}

void cma_netwatch_exit(void)
{
	unregister_netevent_notifier(&cma_netevent_block);
	unregister_netdevice_notifier(&cma_netdev_block);
}
