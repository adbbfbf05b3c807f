// SPDX-License-Identifier: GPL-2.0
/* Carries an owner's calls to ib_cm, for connections and datagram lookups (SIDR) alike. */
#include <rdma/ib_cache.h>

#include "cma.h"

/* Times are exponents: 4.096 us << n. */
#define CMA_RESPONSE_TIME	20	/* 4.3 s for each message */
#define CMA_OWNER_TIME		24	/* 69 s for an owner to make up its mind */
#define CMA_SIDR_TIMEOUT_MS	4096
#define CMA_RESENDS		15
#define CMA_QP_RETRIES_MAX	7

/* Should the peer repeat its message while the owner thinks, an MRA asks it for patience. */
void cma_ib_ask_for_time(struct cma_id *id)
{
	ib_send_cm_mra(id->conn.ib, IB_CM_MRA_FLAG_DELAY | CMA_OWNER_TIME, NULL, 0);
}

/* Explains an error from ib_cm, which has recorded its own side of it. */
static int cma_ib_failed(struct cma_id *id, int err, const char *what)
{
	enum ib_cm_state state = READ_ONCE(id->conn.ib->state);

	if (!err)
		return 0;
	if (READ_ONCE(id->unanswered) && (state == IB_CM_IDLE || state == IB_CM_TIMEWAIT))
		return cma_refuse(id, err, "cannot %s: the request from %s had been withdrawn",
				  what, cma_addr_text(cma_dst(id)));
	return cma_refuse(id, err, "cannot %s: ib_cm refused it for peer %s, in state %s", what,
			  cma_addr_text(cma_dst(id)), cma_state_name(cma_state(id)));
}

static int cma_ib_check_data(struct cma_id *id, const char *message, size_t len, size_t room)
{
	if (len <= room)
		return 0;
	return cma_refuse(id, -EINVAL, "%zu bytes of private data are over the %zu that a %s takes",
			  len, room, message);
}

/* Lays out the private data of a request in @wire, which is @size bytes of zeros. */
static int cma_ib_request_data(struct cma_id *id, const struct rdma_conn_param *param, u8 *wire,
			       size_t size)
{
	size_t header = cma_header_size(id);
	int err = cma_ib_check_data(id, "request", param->private_data_len, size - header);

	if (err)
		return err;
	if (param->private_data)
		memcpy(wire + header, param->private_data, param->private_data_len);
	if (header)
		cma_header_encode(wire, cma_src(id), cma_dst(id));
	else
		wire[0] = 0;	/* Linux peers take it for the header's version, even with AF_IB. */
	return 0;
}

static int cma_ib_open(struct cma_id *id)
{
	struct ib_cm_id *conn = ib_create_cm_id(id->pub.device, cma_ib_event, id);

	if (IS_ERR(conn))
		return cma_refuse(id, PTR_ERR(conn), "ib_cm gave no ID to reach %s with",
				  cma_addr_text(cma_dst(id)));
	id->conn.ib = conn;
	return 0;
}

static void cma_ib_release(struct cma_id *id)
{
	ib_destroy_cm_id(id->conn.ib);
	id->conn.ib = NULL;
}

/* A conn whose request was not sent has no callback that could be waiting for our mutex. */
static int cma_ib_request_sent(struct cma_id *id, int err)
{
	if (cma_ib_failed(id, err, "send the request"))
		cma_ib_release(id);
	return err;
}

/* UC has no RDMA READ, no atomics and no acknowledgments, whatever the owner proposes for them. */
static struct rdma_conn_param cma_ib_terms(const struct cma_id *id,
					   const struct rdma_conn_param *param)
{
	if (id->pub.qp_type == IB_QPT_UC)
		return (struct rdma_conn_param){};
	return *param;
}

static int cma_ib_connect(struct cma_id *id, const struct rdma_conn_param *param)
{
	struct rdma_conn_param terms = cma_ib_terms(id, param);
	u8 data[IB_CM_REQ_PRIVATE_DATA_SIZE] = {};
	struct rdma_route *route = &id->pub.route;
	struct ib_cm_req_param req = {
		.service_id = rdma_get_service_id(&id->pub, &cma_dst(id)->sa),
		.private_data = data,
		.private_data_len = sizeof(data),

		.ppath_sgid_attr = cma_link(id)->sgid_attr,
		.primary_path = route->path_rec,
		.primary_path_inbound = route->path_rec_inbound,
		.primary_path_outbound = route->path_rec_outbound,
		.alternate_path = route->num_pri_alt_paths > 1 ? route->path_rec + 1 : NULL,

		.qp_type = id->pub.qp_type,
		.qp_num = id->res.qp_num,
		.starting_psn = id->psn,
		.srq = id->srq,
		.ece = id->ece,
		.initiator_depth = terms.initiator_depth,
		.responder_resources = terms.responder_resources,
		.retry_count = min_t(u8, terms.retry_count, CMA_QP_RETRIES_MAX),
		.rnr_retry_count = min_t(u8, terms.rnr_retry_count, CMA_QP_RETRIES_MAX),
		.flow_control = terms.flow_control,

		.local_cm_response_timeout = CMA_RESPONSE_TIME,
		.remote_cm_response_timeout = CMA_RESPONSE_TIME,
		.max_cm_retries = CMA_RESENDS,
	};
	int err = cma_ib_request_data(id, param, data, sizeof(data)) ?: cma_ib_open(id);

	return err ?: cma_ib_request_sent(id, ib_send_cm_req(id->conn.ib, &req));
}

int cma_ib_confirm(struct cma_id *id)
{
	return cma_qp_to_rtr(id, NULL) ?: cma_qp_to_rts(id, NULL) ?:
	       cma_ib_failed(id, ib_send_cm_rtu(id->conn.ib, NULL, 0), "confirm the reply");
}

static int cma_ib_reply(struct cma_id *id, const struct rdma_conn_param *param)
{
	struct rdma_conn_param terms = cma_ib_terms(id, param);
	struct ib_cm_rep_param rep = {
		.private_data = param->private_data,
		.private_data_len = param->private_data_len,

		.qp_num = id->res.qp_num,
		.starting_psn = id->psn,
		.srq = id->srq,
		.ece = id->ece,
		.initiator_depth = terms.initiator_depth,
		.responder_resources = terms.responder_resources,
		.rnr_retry_count = min_t(u8, terms.rnr_retry_count, CMA_QP_RETRIES_MAX),
		.flow_control = terms.flow_control,
	};

	return cma_ib_check_data(id, "reply", rep.private_data_len, IB_CM_REP_PRIVATE_DATA_SIZE) ?:
	       cma_qp_to_rtr(id, param) ?: cma_qp_to_rts(id, param) ?:
	       cma_ib_failed(id, ib_send_cm_rep(id->conn.ib, &rep), "accept");
}

static int cma_ib_accept(struct cma_id *id, const struct rdma_conn_param *param)
{
	return param ? cma_ib_reply(id, param) : cma_ib_confirm(id);
}

int cma_ib_reject(struct cma_id *id, const void *data, u8 len, u8 reason)
{
	return cma_ib_check_data(id, "reject", len, IB_CM_REJ_PRIVATE_DATA_SIZE) ?:
	       cma_ib_failed(id, ib_send_cm_rej(id->conn.ib, reason, NULL, 0, data, len), "reject");
}

/* Owners call this at any stage, and more than once. With nothing to close, it only flushes. */
static int cma_ib_disconnect(struct cma_id *id)
{
	struct ib_cm_id *conn = id->conn.ib;
	int err = cma_qp_to_error(id);

	if (err)
		return err;
	if (READ_ONCE(conn->state) == IB_CM_ESTABLISHED)
		ib_send_cm_dreq(conn, NULL, 0);
	/* The peer's DREQ may have come before, or just in time to stop ours. */
	if (READ_ONCE(conn->state) == IB_CM_DREQ_RCVD)
		ib_send_cm_drep(conn, NULL, 0);
	return 0;
}

static int cma_ib_notify(struct cma_id *id, enum ib_event_type event)
{
	return ib_cm_notify(id->conn.ib, event);
}

/* What INIT needs of any QP, and can be known without a peer. */
static int cma_ib_port_attr(struct cma_id *id, struct ib_qp_attr *attr, int *mask)
{
	u16 pkey = id->transport->gids_are_ips ? IB_DEFAULT_PKEY_FULL :
						 ib_addr_get_pkey(cma_link(id));
	int err = ib_find_cached_pkey(id->pub.device, id->pub.port_num, pkey, &attr->pkey_index);

	if (err)
		return cma_refuse(id, err, "P_Key %#x is not in the port's table", pkey);
	attr->port_num = id->pub.port_num;
	*mask = IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX;
	return 0;
}

static int cma_ib_qp_attr(struct cma_id *id, struct ib_qp_attr *attr, int *mask)
{
	int err;

	if (id->conn.ib) {
		err = ib_cm_init_qp_attr(id->conn.ib, attr, mask);
		cma_ib_failed(id, err, "set up the QP");
	} else {
		err = cma_ib_port_attr(id, attr, mask);
		attr->qp_access_flags = 0;
		if (!err)
			*mask |= IB_QP_ACCESS_FLAGS;
	}
	if (attr->qp_state == IB_QPS_RTR)
		attr->rq_psn = id->psn;
	return err;
}

static int cma_sidr_connect(struct cma_id *id, const struct rdma_conn_param *param)
{
	u8 data[IB_CM_SIDR_REQ_PRIVATE_DATA_SIZE] = {};
	struct ib_cm_sidr_req_param req = {
		.service_id = rdma_get_service_id(&id->pub, &cma_dst(id)->sa),
		.private_data = data,
		.private_data_len = sizeof(data),
		.sgid_attr = cma_link(id)->sgid_attr,
		.path = id->pub.route.path_rec,
		.timeout_ms = CMA_SIDR_TIMEOUT_MS,
		.max_cm_retries = CMA_RESENDS,
	};
	int err = cma_ib_request_data(id, param, data, sizeof(data)) ?: cma_ib_open(id);

	return err ?: cma_ib_request_sent(id, ib_send_cm_sidr_req(id->conn.ib, &req));
}

static int cma_sidr_answer(struct cma_id *id, struct ib_cm_sidr_rep_param *rep, const void *data,
			   u8 len)
{
	rep->private_data = data;
	rep->private_data_len = len;
	return cma_ib_check_data(id, "datagram reply", len, IB_CM_SIDR_REP_PRIVATE_DATA_SIZE) ?:
	       cma_ib_failed(id, ib_send_cm_sidr_rep(id->conn.ib, rep), "answer");
}

static int cma_sidr_accept(struct cma_id *id, const struct rdma_conn_param *param)
{
	struct rdma_conn_param given = param ? *param : (struct rdma_conn_param){};
	struct ib_cm_sidr_rep_param rep = {
		.status = IB_SIDR_SUCCESS,
		.qp_num = id->res.qp_num,
		.ece = id->ece,
	};
	int err = given.qkey ? cma_qkey_agree(id, given.qkey) : cma_qkey_default(id);

	rep.qkey = id->qkey;
	return err ?: cma_sidr_answer(id, &rep, given.private_data, given.private_data_len);
}

static int cma_sidr_reject(struct cma_id *id, const void *data, u8 len, u8 reason)
{
	struct ib_cm_sidr_rep_param rep = { .status = IB_SIDR_REJECT };

	return cma_sidr_answer(id, &rep, data, len);
}

static int cma_sidr_qp_attr(struct cma_id *id, struct ib_qp_attr *attr, int *mask)
{
	int err = cma_ib_port_attr(id, attr, mask) ?: cma_qkey_default(id);

	if (err)
		return err;
	attr->qkey = id->qkey;
	*mask |= IB_QP_QKEY;
	return 0;
}

const struct cma_protocol cma_ib_cm = {
	.listen		 = cma_ib_listen,
	.connect	 = cma_ib_connect,
	.accept		 = cma_ib_accept,
	.reject		 = cma_ib_reject,
	.disconnect	 = cma_ib_disconnect,
	.notify		 = cma_ib_notify,
	.qp_attr	 = cma_ib_qp_attr,
	.release	 = cma_ib_release,
	.reject_text	 = ibcm_reject_msg,
	.consumer_reject = IB_CM_REJ_CONSUMER_DEFINED,
};

const struct cma_protocol cma_sidr = {
	.listen		 = cma_ib_listen,
	.connect	 = cma_sidr_connect,
	.accept		 = cma_sidr_accept,
	.reject		 = cma_sidr_reject,
	.disconnect	 = cma_qp_to_error,
	.notify		 = cma_ib_notify,
	.qp_attr	 = cma_sidr_qp_attr,
	.release	 = cma_ib_release,
	.reject_text	 = ibcm_reject_msg,
	.consumer_reject = IB_CM_REJ_CONSUMER_DEFINED,
};
