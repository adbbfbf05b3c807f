// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a connection's route and neighbour.
 *
 * cxgb3 can hold a message back until ARP ends, but never hears of that on a VLAN, and has no way
 * to withdraw the message. So a connection watches ARP itself, and comes to cxgb3 afterwards.
 *
 * Only IPv6 announces redirects, so a connection keeps the next hop that it started with.
 */
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>
#include <net/route.h>

#include "conn.h"

/* The adapter inserts one 802.1Q tag at most. */
static bool t3_path_is_on(struct net_device *netdev, const struct net_device *port)
{
	if (!is_vlan_dev(netdev))
		return netdev == port;
	return vlan_dev_real_dev(netdev) == port && dev_get_iflink(netdev) == port->ifindex &&
	       vlan_dev_vlan_proto(netdev) == htons(ETH_P_8021Q);
}

static int t3_path_port_of(const struct t3_dev *dev, struct net_device *netdev)
{
	for (int port = 0; port < dev->nr_ports; port++)
		if (t3_path_is_on(netdev, dev->ports[port]))
			return port;
	return -ENETUNREACH;
}

static enum t3_cm_event t3_path_judge(struct t3_conn *conn, struct rtable *route)
{
	struct net_device *netdev = route->dst.dev;
	int port = t3_path_port_of(conn->cm->dev, netdev);

	if (port < 0)
		return t3_conn_cause(conn, T3_EV_FAULT, port,
				     "the route leaves by %s, which is neither a port of this adapter nor a VLAN on one",
				     netdev->name);
	if (route->rt_type != RTN_UNICAST)
		return t3_conn_cause(conn, T3_EV_FAULT, -ENETUNREACH,
				     "the route is not a unicast route");
	if (dst_xfrm(&route->dst))
		return t3_conn_cause(conn, T3_EV_FAULT, -ENETUNREACH,
				     "the route needs IPsec, which the adapter would bypass");

	conn->path.way.port = port;
	conn->path.way.mtu_index = t3_cpl_mtu_index(conn->cm->mtus, dst_mtu(&route->dst));
	WRITE_ONCE(conn->path.netdev, netdev);
	return T3_EV_NONE;
}

static enum t3_cm_event t3_path_find_in(struct t3_conn *conn, struct net *net)
{
	struct t3_cpl_tuple *tuple = &conn->tuple;
	enum t3_cm_event event;
	struct rtable *route;
	struct flowi4 flow;

	route = ip_route_output_ports(net, &flow, NULL, tuple->peer_ip, tuple->local_ip,
				      tuple->peer_port, tuple->local_port, IPPROTO_TCP,
				      conn->path.way.tos & ~INET_ECN_MASK, 0);
	if (IS_ERR(route))
		return t3_conn_cause(conn, T3_EV_FAULT, PTR_ERR(route),
				     "there is no route from that address to the peer");

	event = t3_path_judge(conn, route);
	if (event != T3_EV_NONE) {
		ip_rt_put(route);
		return event;
	}
	conn->path.route = &route->dst;
	tuple->local_ip = tuple->local_ip ?: flow.saddr;
	return T3_EV_NONE;
}

/* Raises FAULT if there is no usable route. The ports may be in different namespaces. */
enum t3_cm_event t3_path_find(struct t3_conn *conn)
{
	struct t3_dev *dev = conn->cm->dev;
	unsigned int port = conn->path.way.port;
	struct net *first, *second;

	guard(rcu)();
	first = dev_net(dev->ports[port % dev->nr_ports]);
	second = dev_net(dev->ports[(port + 1) % dev->nr_ports]);
	if (t3_path_find_in(conn, first) == T3_EV_NONE)
		return T3_EV_NONE;
	/* A SYN must be answered in the namespace that it came to. */
	if (!conn->initiator || net_eq(first, second))
		return T3_EV_FAULT;
	return t3_path_find_in(conn, second);
}

enum t3_cm_event t3_path_resolve(struct t3_conn *conn)
{
	struct t3_path *path = &conn->path;
	enum t3_cm_event event = T3_EV_NONE;
	struct neighbour *next_hop;

	if (!path->route && t3_path_find(conn) != T3_EV_NONE)
		return T3_EV_FAULT;

	next_hop = dst_neigh_lookup(path->route, &conn->tuple.peer_ip);
	if (!next_hop)
		return t3_conn_cause(conn, T3_EV_FAULT, -ENOBUFS, "the ARP table is full");

	/* A failure from before this connection asked does not count. */
	if (path->asked && (READ_ONCE(next_hop->nud_state) & NUD_FAILED))
		event = t3_conn_cause(conn, T3_EV_FAULT, -EHOSTUNREACH,
				      "the next hop %pI4 does not answer ARP on %s",
				      next_hop->primary_key, next_hop->dev->name);
	else if (!neigh_event_send(next_hop, NULL))
		event = T3_EV_RESOLVED;
	path->asked = true;
	neigh_release(next_hop);
	return event;
}

int t3_path_hold_neighbour(struct t3_conn *conn)
{
	struct t3_path *path = &conn->path;

	path->neighbour = t3_l2t_get(conn->cm->lower, path->route,
				     conn->cm->dev->ports[path->way.port], &conn->tuple.peer_ip);
	if (!path->neighbour)
		return -ENOBUFS;
	path->way.l2t_index = path->neighbour->idx;
	return 0;
}

/*
 * The first message has cxgb3 write the neighbour to the adapter, where it then stays for as long
 * as it is held. Later ones can go directly.
 */
int t3_path_send_first(struct t3_conn *conn, const struct t3_cpl *cpl)
{
	struct sk_buff *skb = t3_cpl_pack(cpl, NULL);

	if (!skb)
		return -ENOMEM;
	/* What it returns only tells whether the message had to wait for room. */
	t3_l2t_send_slow(conn->cm->lower, skb, conn->path.neighbour);
	return 0;
}

/* The adapter's traffic bypasses ARP, so a changed MAC address is noticed only if we ask. */
void t3_path_confirm(struct t3_conn *conn)
{
	if (conn->path.neighbour)
		t3_l2t_send_event(conn->cm->lower, conn->path.neighbour);
}

void t3_path_put(struct t3_conn *conn)
{
	struct t3_path *path = &conn->path;

	if (path->neighbour) {
		struct l2t_data *table;

		guard(rcu)();
		table = rcu_dereference(conn->cm->lower->l2opt);
		if (atomic_dec_and_test(&path->neighbour->refcnt) && table)
			t3_l2e_free(table, path->neighbour);
	}
	dst_release(path->route);
	path->neighbour = NULL;
	path->route = NULL;
	WRITE_ONCE(path->netdev, NULL);
}
