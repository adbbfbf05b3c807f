// SPDX-License-Identifier: GPL-2.0
/* Converts between the forms of a path: a path record, a message's fields, and a route. */
#include <rdma/ib_cache.h>
#include <rdma/opa_addr.h>

#include "cm.h"

/* Returns the port that a path starts from, or an error pointer. */
static struct cm_port *cm_port_of_path(struct cm_conn *conn, struct sa_path_rec *path,
				       const struct ib_gid_attr *sgid_attr, bool alternate)
{
	struct ib_device *ibdev = conn->id.device;
	struct cm_port *port;

	if (sgid_attr && sgid_attr->device != ibdev)
		return refuse_ptr(why_conn(conn), -EINVAL,
				  "the path's source GID %pI6c is on another device than the ID",
				  &sgid_attr->gid);
	if (sgid_attr) {
		port = &conn->dev->ports[sgid_attr->port_num];
	} else {
		sgid_attr = rdma_find_gid(ibdev, &path->sgid, sa_conv_pathrec_to_gid_type(path),
					  NULL);
		if (IS_ERR(sgid_attr) && alternate)
			return refuse_ptr(why_conn(conn), -EINVAL,
					  "the alternate path's source GID %pI6c is not on this adapter, and a connection cannot migrate to another adapter",
					  &path->sgid);
		if (IS_ERR(sgid_attr))
			return refuse_ptr(why_conn(conn), -EINVAL,
					  "no port of the device has the path's source GID %pI6c",
					  &path->sgid);
		port = &conn->dev->ports[sgid_attr->port_num];
		rdma_put_gid_attr(sgid_attr);
	}
	if (!rcu_access_pointer(port->agent))
		return refuse_ptr(why_conn(conn), -EINVAL,
				  "port %u has no InfiniBand CM, or is gone", port->number);
	return port;
}

static int cm_route_make(struct cm_route *route, struct cm_conn *conn, struct sa_path_rec *path,
			 const struct ib_gid_attr *sgid_attr, bool alternate)
{
	struct cm_route made = { .port = cm_port_of_path(conn, path, sgid_attr, alternate) };
	struct ib_device *ibdev = conn->id.device;
	u16 pkey = be16_to_cpu(path->pkey);
	int err;

	if (IS_ERR(made.port))
		return PTR_ERR(made.port);
	err = ib_find_cached_pkey(ibdev, made.port->number, pkey, &made.pkey_index);
	if (err)
		return refuse(why_conn(conn), err,
			      "the path's P_Key %#06x is not in port %u's table",
			      pkey, made.port->number);
	err = ib_init_ah_attr_from_path(ibdev, made.port->number, path, &made.ah_attr, sgid_attr);
	if (err)
		return refuse(why_conn(conn), err, "the path from %pI6c to %pI6c gives no address",
			      &path->sgid, &path->dgid);

	made.peer_gid = path->dgid;
	/* There and back. */
	made.ack_timeout = path->packet_life_time + 1;
	*route = made;
	return 0;
}

/**
 * cm_route_from_path() - Make a route from a path record
 * @route: gets the route; untouched on failure
 * @conn: the ID that it is for, on whose device the path must start
 * @path: the path
 * @sgid_attr: its source GID, or NULL to look that up
 *
 * Context: May sleep.
 * Return: 0, -EINVAL for a source that is not ours, or the error of the P_Key or address lookup.
 */
int cm_route_from_path(struct cm_route *route, struct cm_conn *conn, struct sa_path_rec *path,
		       const struct ib_gid_attr *sgid_attr)
{
	return cm_route_make(route, conn, path, sgid_attr, false);
}

/* The same for an alternate path, which may start from any port of the device. */
int cm_route_from_alternate(struct cm_route *route, struct cm_conn *conn, struct sa_path_rec *path)
{
	return cm_route_make(route, conn, path, NULL, true);
}

/* Makes the route back to a message's sender. On RoCE, may sleep while a neighbour is found. */
int cm_route_from_rx(struct cm_route *route, const struct cm_rx *rx)
{
	struct cm_route made = { .port = rx->port, .pkey_index = rx->wc.pkey_index };
	int err;

	if (!rcu_access_pointer(rx->port->agent))
		return -ENODEV;
	err = cm_silence_check(rx);
	if (err)
		return err;
	err = ib_init_ah_attr_from_wc(rx->port->dev->ibdev, rx->port->number, &rx->wc,
				      &rx->grh.ibgrh, &made.ah_attr);
	if (err == -ETIMEDOUT)
		cm_silence_note(rx);
	if (err)
		return err;
	made.peer_gid = rdma_ah_read_grh(&made.ah_attr)->dgid;
	*route = made;
	return 0;
}

/* An all-zero route may be released too. */
void cm_route_release(struct cm_route *route)
{
	rdma_destroy_ah_attr(&route->ah_attr);
	*route = (struct cm_route){};
}

void cm_route_move(struct cm_route *to, struct cm_route *from)
{
	cm_route_release(to);
	swap(*to, *from);
}

static union ib_gid cm_gid_of(const u8 raw[16])
{
	union ib_gid gid;

	memcpy(gid.raw, raw, sizeof(gid));
	return gid;
}

/**
 * cm_path_to_msg() - Describe a path to the peer
 * @to: all zero; gets the fields of a REQ or a LAP
 * @path: the path
 * @ack_delay: how long our adapter may take to acknowledge
 */
void cm_path_to_msg(struct cm_msg_path *to, struct sa_path_rec *path, u8 ack_delay)
{
	u32 slid = be32_to_cpu(sa_path_get_slid(path)), dlid = be32_to_cpu(sa_path_get_dlid(path));
	union ib_gid sgid = path->sgid, dgid = path->dgid;

	/* Omni-Path LIDs that do not fit in 16 bits travel inside the GIDs. */
	if (sa_path_is_opa(path) && opa_is_extended_lid(path->opa.dlid, path->opa.slid)) {
		sgid.global.interface_id = OPA_MAKE_ID(slid);
		dgid.global.interface_id = OPA_MAKE_ID(dlid);
		slid = 0;
		dlid = 0;
	}
	memcpy(to->local_gid, sgid.raw, sizeof(sgid));
	memcpy(to->remote_gid, dgid.raw, sizeof(dgid));

	/* Our LIDs mean nothing beyond a router, where the peer must go by the packet's. */
	to->subnet_local = path->hop_limit <= 1;
	to->local_lid = to->subnet_local ? slid : be16_to_cpu(IB_LID_PERMISSIVE);
	to->remote_lid = to->subnet_local ? dlid : be16_to_cpu(IB_LID_PERMISSIVE);

	to->sl = path->sl;
	to->rate = path->rate;
	to->hop_limit = path->hop_limit;
	to->traffic_class = path->traffic_class;
	to->flow_label = be32_to_cpu(path->flow_label);
	to->ack_timeout = cm_time_sum(path->packet_life_time + 1, ack_delay);
}

/* The kind of record for a path that was received on a port that is not RoCE. */
enum sa_path_rec_type cm_path_type(const struct cm_port *port, const struct cm_msg_path *path)
{
	union ib_gid gid = cm_gid_of(path->local_gid);

	if (rdma_cap_opa_ah(port->dev->ibdev, port->number) && ib_is_opa_gid(&gid))
		return SA_PATH_REC_TYPE_OPA;
	return SA_PATH_REC_TYPE_IB;
}

/**
 * cm_path_from_msg() - Turn the peer's description of a path round, to start from our end
 * @path: gets the record
 * @from: the fields of a REQ or a LAP
 * @type: the kind of record
 * @terms: has the P_Key and the MTU, which all paths of a connection share
 */
void cm_path_from_msg(struct sa_path_rec *path, const struct cm_msg_path *from,
		      enum sa_path_rec_type type, const struct cm_terms *terms)
{
	bool opa = type == SA_PATH_REC_TYPE_OPA;

	/* Records reach user space, so the unused part of the union must be clear too. */
	memset(path, 0, sizeof(*path));
	path->rec_type = type;
	path->reversible = 1;
	path->sgid = cm_gid_of(from->remote_gid);
	path->dgid = cm_gid_of(from->local_gid);
	sa_path_set_slid(path, opa ? opa_get_lid_from_gid(&path->sgid) : from->remote_lid);
	sa_path_set_dlid(path, opa ? opa_get_lid_from_gid(&path->dgid) : from->local_lid);

	path->sl = from->sl;
	path->hop_limit = from->hop_limit;
	path->traffic_class = from->traffic_class;
	path->flow_label = cpu_to_be32(from->flow_label);
	path->pkey = cpu_to_be16(terms->pkey);

	path->mtu = terms->mtu;
	path->rate = from->rate;
	path->packet_life_time = max_t(u8, from->ack_timeout, 1) - 1;
	path->mtu_selector = IB_SA_EQ;
	path->rate_selector = IB_SA_EQ;
	path->packet_life_time_selector = IB_SA_EQ;
}
