// SPDX-License-Identifier: GPL-2.0
/* Offers a listener the ID made for a request, with the paths that the request proposes. */
#include <rdma/ib_cache.h>
#include <rdma/opa_addr.h>

#include "cm.h"

static bool cm_path_is_given(const struct cm_msg_path *path)
{
	union ib_gid gid;

	memcpy(gid.raw, path->local_gid, sizeof(gid));
	return path->local_lid || ib_is_opa_gid(&gid);
}

/* A peer beyond a router cannot know the LIDs on our side, so the packet's own stand in. */
static void cm_path_fill_lids(struct cm_msg_path *path, const struct ib_wc *wc)
{
	if (path->subnet_local)
		return;
	if (path->local_lid == be16_to_cpu(IB_LID_PERMISSIVE)) {
		path->local_lid = wc->slid;
		path->sl = wc->sl;
	}
	if (path->remote_lid == be16_to_cpu(IB_LID_PERMISSIVE))
		path->remote_lid = wc->dlid_path_bits;
}

/* The ways that a REQ proposes, as its listener sees them and as its ID will use them. */
struct cm_proposal {
	struct sa_path_rec paths[2];
	struct cm_route routes[2];
	bool has_alternate;
};

/* Returns 0, or the reason to reject the REQ. @back is the way that it came. */
static enum ib_cm_rej_reason cm_proposal_resolve(struct cm_proposal *proposal,
						 const struct cm_rx *rx,
						 const struct cm_route *back)
{
	struct cm_msg_path primary = rx->msg.req.primary, alternate = rx->msg.req.alternate;
	const struct ib_global_route *grh = rdma_ah_read_grh(&back->ah_attr);
	struct sa_path_rec *paths = proposal->paths;
	struct cm_conn *conn = rx->child;
	enum sa_path_rec_type type;

	if (back->ah_attr.type == RDMA_AH_ATTR_TYPE_ROCE) {
		type = sa_conv_gid_to_pathrec_type(grh->sgid_attr->gid_type);
	} else {
		type = cm_path_type(rx->port, &primary);
		cm_path_fill_lids(&primary, &rx->wc);
		cm_path_fill_lids(&alternate, &rx->wc);
	}

	/* The CM's own messages go back to where this one came from. */
	cm_path_from_msg(&paths[0], &primary, type, &conn->qp);
	paths[0].hop_limit = grh->hop_limit;
	if (sa_path_is_roce(&paths[0]))
		memcpy(paths[0].roce.dmac, back->ah_attr.roce.dmac, ETH_ALEN);
	else if (type == SA_PATH_REC_TYPE_IB)
		sa_path_set_dlid(&paths[0], rx->wc.slid);
	paths[0].service_id = conn->id.service_id;
	if (cm_route_from_path(&proposal->routes[0], conn, &paths[0], grh->sgid_attr))
		return IB_CM_REJ_INVALID_GID;
	proposal->routes[0].data_dlid = primary.local_lid;

	proposal->has_alternate = cm_path_is_given(&alternate);
	if (!proposal->has_alternate)
		return 0;
	cm_path_from_msg(&paths[1], &alternate, type, &conn->qp);
	paths[1].service_id = conn->id.service_id;
	if (cm_migration_reserve(conn))
		return IB_CM_REJ_NO_RESOURCES;
	if (cm_route_from_alternate(&proposal->routes[1], conn, &paths[1]))
		return IB_CM_REJ_INVALID_ALT_GID;
	return 0;
}

/* The additional information is a GID that the peer could have named. */
static void cm_proposal_reject(struct cm_proposal *proposal, struct cm_rx *rx,
			       enum ib_cm_rej_reason reason)
{
	bool primary = reason == IB_CM_REJ_INVALID_GID;
	const struct sa_path_rec *path = &proposal->paths[!primary];
	union ib_gid gid = proposal->paths[0].sgid;
	bool have_gid = primary ? !rdma_query_gid(rx->port->dev->ibdev, rx->port->number, 0, &gid) :
				  reason == IB_CM_REJ_INVALID_ALT_GID;

	cm_route_release(&proposal->routes[0]);
	cm_rx_explain(rx, rx->child,
		      "rejected, reason %u (%s): its %s path, to GID %pI6c with P_Key %#06x, cannot be used on this adapter",
		      reason, ibcm_reject_msg(reason), primary ? "primary" : "alternate",
		      &path->sgid, be16_to_cpu(path->pkey));
	cm_request_disown(rx);
	cm_rx_reject(rx, reason, have_gid ? &gid : NULL);
}

/* Consumers compare the source with their port's GID, which an Omni-Path LID in GID form is not. */
static struct sa_path_rec *cm_path_for_listener(struct sa_path_rec *path, struct cm_port *port)
{
	if (rdma_cap_opa_ah(port->dev->ibdev, port->number) && ib_is_opa_gid(&path->sgid))
		rdma_query_gid(port->dev->ibdev, port->number, 0, &path->sgid);
	return path;
}

/* The P_Key in the packet's own header, or 0, which matches nothing, if the table has shrunk. */
static u16 cm_request_bth_pkey(const struct cm_rx *rx)
{
	u16 pkey;

	if (ib_get_cached_pkey(rx->port->dev->ibdev, rx->port->number, rx->wc.pkey_index, &pkey))
		return 0;
	return pkey;
}

/* Gives the new ID its routes, and hands it over. The listener's context is read only now. */
static bool cm_request_deliver(struct cm_conn *listener, struct cm_rx *rx,
			       struct ib_cm_event *event, struct cm_route routes[2])
{
	struct cm_conn *conn = rx->child;
	int verdict;

	conn->id.cm_handler = listener->id.cm_handler;
	conn->id.context = listener->id.context;
	scoped_guard(spinlock_irqsave, &conn->lock) {
		cm_route_move(&conn->route, &routes[0]);
		cm_migration_load(conn, &routes[1]);
		WRITE_ONCE(conn->unowned, false);
	}

	event->private_data = rx->msg.private_data;
	verdict = conn->id.cm_handler(&conn->id, event);
	if (verdict == -ENOMEM && cm_hold(listener, rx))
		return false;
	kref_get(&conn->ref);
	cm_worker_leave(conn, verdict);
	cm_conn_put(conn);
	cm_rx_free(rx);
	return true;
}

static bool cm_request_offer_req(struct cm_conn *listener, struct cm_rx *rx,
				 const struct cm_route *back)
{
	struct ib_cm_event event = { .event = IB_CM_REQ_RECEIVED };
	const struct cm_terms *terms = &rx->child->qp;
	const struct cm_req *req = &rx->msg.req;
	struct cm_proposal proposal = {};
	enum ib_cm_rej_reason reason;

	reason = cm_proposal_resolve(&proposal, rx, back);
	if (reason) {
		cm_proposal_reject(&proposal, rx, reason);
		return true;
	}

	event.param.req_rcvd = (struct ib_cm_req_event_param){
		.listen_id = &listener->id,
		.port = proposal.routes[0].port->number,
		.bth_pkey = cm_request_bth_pkey(rx),
		.primary_path = cm_path_for_listener(&proposal.paths[0], rx->port),
		.ppath_sgid_attr = proposal.routes[0].ah_attr.grh.sgid_attr,
		.qp_type = terms->type,
		.responder_resources = terms->responder_resources,
		.initiator_depth = terms->initiator_depth,
		.remote_ca_guid = cpu_to_be64(req->ca_guid),
		.remote_qpn = req->qpn,
		.remote_qkey = req->qkey,
		.starting_psn = req->psn,
		.local_cm_response_timeout = req->remote_response_timeout,
		.remote_cm_response_timeout = req->local_response_timeout,
		.retry_count = req->retry_count,
		.rnr_retry_count = req->rnr_retry_count,
		.flow_control = req->flow_control,
		.srq = req->srq,
		.ece = { .vendor_id = req->vendor_id, .attr_mod = rx->msg.attr_mod },
	};
	if (proposal.has_alternate)
		event.param.req_rcvd.alternate_path =
			cm_path_for_listener(&proposal.paths[1], rx->port);
	return cm_request_deliver(listener, rx, &event, proposal.routes);
}

static void cm_request_offer_sidr(struct cm_conn *listener, struct cm_rx *rx,
				  struct cm_route *back)
{
	struct cm_route routes[2] = {};
	struct ib_cm_event event = {
		.event = IB_CM_SIDR_REQ_RECEIVED,
		.param.sidr_req_rcvd = {
			.listen_id = &listener->id,
			.service_id = rx->child->id.service_id,
			.port = rx->port->number,
			.pkey = rx->msg.sidr_req.pkey,
			.bth_pkey = cm_request_bth_pkey(rx),
			.sgid_attr = back->ah_attr.grh.sgid_attr,
		},
	};

	cm_route_move(&routes[0], back);
	cm_request_deliver(listener, rx, &event, routes);
}

/**
 * cm_request_offer() - Call a listener's handler with the ID made for a request
 * @listener: the listener, whose worker this is
 * @rx: the request
 *
 * Context: May sleep.
 * Return: false if the listener had no room, and the request is now held.
 */
bool cm_request_offer(struct cm_conn *listener, struct cm_rx *rx)
{
	bool done = true;
	struct cm_route back;
	int err;

	err = cm_route_from_rx(&back, rx);
	if (err) {
		cm_rx_explain(rx, listener, "dropped: there is no way back to it (%pe)",
			      ERR_PTR(err));
		cm_request_drop(rx);
		return true;
	}
	if (rx->msg.type == CM_REQ)
		done = cm_request_offer_req(listener, rx, &back);
	else
		cm_request_offer_sidr(listener, rx, &back);
	cm_route_release(&back);
	return done;
}
