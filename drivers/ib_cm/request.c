// SPDX-License-Identifier: GPL-2.0
/* A REQ or a SIDR_REQ, from its arrival until a listener has been offered a new ID for it. */
#include <rdma/ib_cache.h>
#include <rdma/opa_addr.h>
#include <rdma/rdma_cm.h>

#include "cm.h"

static u64 cm_request_service(const struct cm_msg *msg)
{
	return msg->type == CM_REQ ? msg->req.service_id : msg->sidr_req.service_id;
}

/* The name by which a second copy of the request finds the first one's ID. */
static struct cm_key cm_request_key(const struct cm_rx *rx)
{
	if (rx->msg.type == CM_REQ)
		return *cm_key(PEER_ID, rx->msg.req.ca_guid, rx->msg.local_id);
	return *cm_key(SIDR, rx->wc.slid, rx->msg.local_id);
}

/* The type of QP that answers the request, or IB_QPT_MAX if Linux has none. */
static enum ib_qp_type cm_request_qp_type(const struct cm_req *req)
{
	switch (req->transport) {
	case CM_TRANSPORT_RC:
		return IB_QPT_RC;
	case CM_TRANSPORT_UC:
		return IB_QPT_UC;
	case CM_TRANSPORT_EXTENDED:
		return req->extended_transport == CM_EXTENDED_XRC ? IB_QPT_XRC_TGT : IB_QPT_MAX;
	default:
		return IB_QPT_MAX;
	}
}

/* Destroys the ID made for a request, if there is one, before any listener has seen it. */
static void cm_request_disown(struct cm_rx *rx)
{
	if (rx->child)
		cm_worker_leave(rx->child, -ECONNABORTED);
	rx->child = NULL;
}

void cm_request_drop(struct cm_rx *rx)
{
	cm_request_disown(rx);
	cm_rx_free(rx);
}

#define CM_WISH_TEXT 112

/* Words the address and port that a request of the RDMA IP CM Service (annex A11) asks for. */
static const char *cm_request_wish(const struct cm_msg *msg, char text[CM_WISH_TEXT])
{
	static const char verdict[] = "no listener on this device has that port";
	const u8 *header = msg->private_data, *address = header + 20;
	u64 space = cm_request_service(msg) >> 16;
	u16 port = cm_request_service(msg);

	if ((space != RDMA_PS_TCP && space != RDMA_PS_UDP && space != RDMA_PS_IB &&
	     space != RDMA_PS_IPOIB) || header[0])
		return "";
	if (header[1] >> 4 == 4)
		snprintf(text, CM_WISH_TEXT, ", for %pI4:%u: %s", address + 12, port, verdict);
	else if (header[1] >> 4 == 6)
		snprintf(text, CM_WISH_TEXT, ", for [%pI6c]:%u: %s", address, port, verdict);
	else
		return "";
	return text;
}

/* Refuses a request that nothing listens for, or whose listener went while it waited. */
void cm_request_unheard(struct cm_rx *rx)
{
	u64 service_id = cm_request_service(&rx->msg);
	char text[CM_WISH_TEXT];
	const char *wish = cm_request_wish(&rx->msg, text);

	cm_request_disown(rx);
	cm_count(rx->port, CM_UNMATCHED, rx->msg.type);
	if (cm_unmatched_is_ignored()) {
		cm_rx_explain(rx, NULL,
			      "ignored, as unmatched_req asks: nothing listens on service ID %#llx%s",
			      service_id, wish);
		cm_rx_free(rx);
		return;
	}
	if (rx->msg.type == CM_REQ) {
		cm_rx_explain(rx, NULL, "rejected, reason 8: nothing listens on service ID %#llx%s",
			      service_id, wish);
		cm_rx_reject(rx, IB_CM_REJ_INVALID_SERVICE_ID, NULL);
		return;
	}
	cm_rx_explain(rx, NULL, "refused, status 1: nothing listens on service ID %#llx%s",
		      service_id, wish);
	cm_rx_answer(rx, &(struct cm_msg){
		.type = CM_SIDR_REP,
		.remote_id = rx->msg.local_id,
		.sidr_rep = { .status = IB_SIDR_UNSUPPORTED, .service_id = service_id },
	});
}

/* The peer's initiator is our responder, and the other way round. */
static void cm_request_take_terms(struct cm_conn *conn, const struct cm_req *req)
{
	conn->qp = (struct cm_terms){
		.type = cm_request_qp_type(req),
		.remote_qpn = req->qpn,
		.sq_psn = req->psn,
		.pkey = req->pkey,
		.mtu = req->mtu,
		.responder_resources = req->initiator_depth,
		.initiator_depth = req->responder_resources,
		.retry_count = req->retry_count,
		.rnr_retry_count = req->rnr_retry_count,
		.passive = true,
	};
	conn->clock.response_ms = cm_time_ms(req->local_response_timeout);
	conn->clock.max_resends = req->max_cm_retries;
}

/*
 * Starts the new ID, so that copies of the request and a withdrawal of it can find it while it
 * waits for the listener. Returns false if a request on another port has just taken its names.
 */
static bool cm_request_start(struct cm_conn *conn, const struct cm_rx *rx, u32 print)
{
	struct cm_conn *rival __free(cm_conn) = NULL;
	const struct cm_msg *msg = &rx->msg;
	struct cm_key key = cm_request_key(rx);

	guard(spinlock_irqsave)(&conn->lock);
	conn->id.remote_id = cpu_to_be32(msg->local_id);
	conn->id.service_id = cpu_to_be64(cm_request_service(msg));
	conn->tid = msg->tid;
	conn->print = print;
	cm_conn_step(conn, msg->type == CM_REQ ? CM_RX_REQ : CM_RX_SIDR_REQ);

	rival = cm_name_claim(conn, &key);
	if (!rival && msg->type == CM_REQ) {
		cm_request_take_terms(conn, &msg->req);
		rival = cm_name_claim(conn, cm_key(PEER_QP, msg->req.ca_guid, msg->req.qpn));
	}
	return !rival;
}

static void cm_request_admit(struct cm_rx *rx, struct cm_conn *listener)
{
	u32 print = rx->msg.type == CM_REQ ? cm_echo_print(&rx->msg) : 0;
	struct cm_device *dev = rx->port->dev;
	struct cm_conn *conn;

	if (print && cm_echo_is_expected(dev, print)) {
		cm_count(rx->port, CM_RX_DUPLICATES, CM_REQ);
		cm_rx_free(rx);
		return;
	}
	if (!cm_quota_take(&dev->half_open)) {
		cm_rx_explain(rx, listener, "dropped: the device already has %d half-open requests",
			      dev->half_open.limit);
		cm_rx_free(rx);
		return;
	}
	conn = cm_conn_create(dev, listener);
	if (IS_ERR(conn)) {
		cm_quota_return(&dev->half_open);
		cm_rx_free(rx);
		return;
	}

	rx->child = conn;
	if (!cm_request_start(conn, rx, print)) {
		cm_rx_explain(rx, conn, "dropped: another from its ID %#x or its QP has just come",
			      rx->msg.local_id);
		cm_request_drop(rx);
	} else if (!cm_inbox_post(listener, rx)) {
		cm_request_unheard(rx);
	}
}

/* Only an ID whose owner has seen the request can have anything to say to a copy of it. */
static void cm_request_repeated(struct cm_rx *rx, struct cm_conn *first)
{
	if (rx->msg.type == CM_REQ && !READ_ONCE(first->unowned) && cm_inbox_post(first, rx))
		return;
	cm_count(rx->port, CM_RX_DUPLICATES, rx->msg.type);
	cm_rx_free(rx);
}

/**
 * cm_request_arrive() - Find out what a REQ or a SIDR_REQ is, and send it on its way
 * @rx: the request
 *
 * Context: May sleep, but only for memory.
 */
void cm_request_arrive(struct cm_rx *rx)
{
	struct cm_conn *found __free(cm_conn) = NULL;
	const struct cm_req *req = rx->msg.type == CM_REQ ? &rx->msg.req : NULL;
	struct cm_key key = cm_request_key(rx);

	found = cm_name_find(&key);
	if (found) {
		cm_request_repeated(rx, found);
		return;
	}
	found = req ? cm_name_find(cm_key(PEER_QP, req->ca_guid, req->qpn)) : NULL;
	if (found) {
		cm_stale_suspect(rx, found);
		return;
	}

	rx->suspicion = CM_UNSUSPECTED;
	found = cm_listener_find(rx->port->dev, cm_request_service(&rx->msg));
	if (!found) {
		cm_request_unheard(rx);
	} else if (req && cm_request_qp_type(req) == IB_QPT_MAX) {
		cm_rx_explain(rx, found, "rejected, reason 9: transport %u.%u is not RC, UC or XRC",
			      req->transport, req->extended_transport);
		cm_rx_reject(rx, IB_CM_REJ_INVALID_TRANSPORT_TYPE, NULL);
	} else {
		cm_request_admit(rx, found);
	}
}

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
