// SPDX-License-Identifier: GPL-2.0
/* Decides what becomes of a REQ or a SIDR_REQ that arrives: a new ID, a refusal, or nothing. */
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
void cm_request_disown(struct cm_rx *rx)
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
