// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a message of each call by which an owner sends one. The exports are described in
 * <rdma/ib_cm.h>. Only the two that take a path can sleep.
 */
#include "cm.h"

/* A NULL pointer stands for no data, whatever the length. */
static int cm_copy_in(struct cm_conn *conn, const struct cm_msg *msg, const char *what, void *to,
		      size_t room, const void *data, size_t len)
{
	if (!data)
		return 0;
	if (len > room)
		return refuse(why_conn(conn), -EINVAL, "%s: %zu bytes of %s, but only %zu fit",
			      cm_msg_name(msg->type), len, what, room);
	memcpy(to, data, len);
	return 0;
}

int cm_set_private(struct cm_conn *conn, struct cm_msg *msg, const void *data, size_t len)
{
	return cm_copy_in(conn, msg, "private data", msg->private_data,
			  cm_msg_private_size(msg->type), data, len);
}

/* For a REJ, an APR or a SIDR_REP. */
int cm_set_info(struct cm_conn *conn, struct cm_msg *msg, const void *info, size_t len)
{
	u8 *to = msg->type == CM_REJ ? msg->rej.ari :
		 msg->type == CM_APR ? msg->apr.info : msg->sidr_rep.info;

	return cm_copy_in(conn, msg, "information", to, CM_INFO_MAX, info, len);
}

static int cm_send_with_private(struct cm_conn *conn, enum cm_event event, struct cm_msg *msg,
				const void *data, size_t len)
{
	int err = cm_set_private(conn, msg, data, len);

	if (err)
		return err;
	guard(spinlock_irqsave)(&conn->lock);
	return cm_send(conn, event, msg, true);
}

/* Makes a locked, idle ID forget any earlier peer, for an exchange along @route. */
static void cm_begin(struct cm_conn *conn, __be64 service_id, struct cm_route *route)
{
	conn->id.service_id = service_id;
	conn->id.remote_id = 0;
	conn->qp = (struct cm_terms){};
	cm_route_move(&conn->route, route);
	cm_migration_reset(conn);
	conn->trouble = (struct cm_trouble){};
	conn->tid = cm_own_tid(conn);
	kfree(conn->memory);
	conn->memory = NULL;
}

static int cm_req_check(struct cm_conn *conn, const struct ib_cm_req_param *param)
{
	const struct sa_path_rec *primary = param->primary_path, *alt = param->alternate_path;
	enum ib_qp_type type = param->qp_type;

	if (!primary)
		return refuse(why_conn(conn), -EINVAL, "REQ: there is no primary path");
	if (type != IB_QPT_RC && type != IB_QPT_UC && type != IB_QPT_XRC_INI)
		return refuse(why_conn(conn), -EINVAL,
			      "REQ: QP type %d is not RC, UC or an XRC initiator", type);
	if (alt && (alt->pkey != primary->pkey || alt->mtu != primary->mtu))
		return refuse(why_conn(conn), -EINVAL,
			      "REQ: both paths need one P_Key and MTU, but have P_Keys %#x and %#x, MTU codes %u and %u",
			      be16_to_cpu(primary->pkey), be16_to_cpu(alt->pkey), primary->mtu,
			      alt->mtu);
	guard(spinlock_irqsave)(&conn->lock);
	return cm_conn_check(conn, CM_TX_REQ);
}

static void cm_req_describe(struct cm_req *req, struct ib_device *ibdev,
			    const struct ib_cm_req_param *param)
{
	u8 ack_delay = ibdev->attrs.local_ca_ack_delay;

	req->service_id = be64_to_cpu(param->service_id);
	req->ca_guid = be64_to_cpu(ibdev->node_guid);
	req->vendor_id = param->ece.vendor_id;
	req->qpn = param->qp_num & CM_24_BITS;
	req->psn = param->starting_psn & CM_24_BITS;
	req->initiator_depth = param->initiator_depth;
	req->flow_control = param->flow_control;
	req->remote_response_timeout = param->remote_cm_response_timeout;
	req->local_response_timeout = param->local_cm_response_timeout;
	req->max_cm_retries = param->max_cm_retries;
	req->pkey = be16_to_cpu(param->primary_path->pkey);
	req->mtu = param->primary_path->mtu;

	if (param->qp_type == IB_QPT_XRC_INI) {
		/* It only sends, and its target only receives. */
		req->transport = CM_TRANSPORT_EXTENDED;
		req->extended_transport = CM_EXTENDED_XRC;
	} else {
		req->transport = param->qp_type == IB_QPT_UC ? CM_TRANSPORT_UC : CM_TRANSPORT_RC;
		req->responder_resources = param->responder_resources;
		req->retry_count = param->retry_count;
		req->rnr_retry_count = param->rnr_retry_count;
		req->srq = param->srq;
	}

	cm_path_to_msg(&req->primary, param->primary_path, ack_delay);
	if (!req->primary.subnet_local && param->primary_path_inbound)
		req->primary.local_lid = be16_to_cpu(param->primary_path_inbound->ib.dlid);
	if (param->alternate_path)
		cm_path_to_msg(&req->alternate, param->alternate_path, ack_delay);
}

static int cm_req_send(struct cm_conn *conn, const struct ib_cm_req_param *param,
		       struct cm_msg *msg, struct cm_route routes[2])
{
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_conn_check(conn, CM_TX_REQ);
	if (err)
		return err;

	cm_begin(conn, param->service_id, &routes[0]);
	cm_migration_load(conn, &routes[1]);
	if (param->primary_path_outbound)
		conn->route.data_dlid = be16_to_cpu(param->primary_path_outbound->ib.dlid);
	conn->qp = (struct cm_terms){
		.type = param->qp_type,
		.local_qpn = msg->req.qpn,
		.rq_psn = msg->req.psn,
		.pkey = msg->req.pkey,
		.mtu = msg->req.mtu,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.retry_count = param->retry_count,
	};
	conn->clock.response_ms = cm_time_ms(param->remote_cm_response_timeout) +
				  2 * cm_time_ms(param->primary_path->packet_life_time);
	conn->clock.max_resends = param->max_cm_retries;
	return cm_send(conn, CM_TX_REQ, msg, true);
}

int ib_send_cm_req(struct ib_cm_id *id, struct ib_cm_req_param *param)
{
	struct cm_msg msg = { .type = CM_REQ, .attr_mod = param->ece.attr_mod };
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_route routes[2] = {};
	int err;

	err = cm_set_private(conn, &msg, param->private_data, param->private_data_len) ?:
	      cm_req_check(conn, param) ?:
	      cm_route_from_path(&routes[0], conn, param->primary_path, param->ppath_sgid_attr);
	if (!err && param->alternate_path)
		err = cm_route_from_alternate(&routes[1], conn, param->alternate_path) ?:
		      cm_migration_reserve(conn);
	if (!err) {
		cm_req_describe(&msg.req, id->device, param);
		err = cm_req_send(conn, param, &msg, routes);
	}
	cm_route_release(&routes[0]);
	cm_route_release(&routes[1]);
	return err;
}
EXPORT_SYMBOL(ib_send_cm_req);

int ib_send_cm_rep(struct ib_cm_id *id, struct ib_cm_rep_param *param)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_msg msg = {
		.type = CM_REP,
		.attr_mod = param->ece.attr_mod,
		.rep = {
			.ca_guid = be64_to_cpu(id->device->node_guid),
			.target_ack_delay = id->device->attrs.local_ca_ack_delay,
			.vendor_id = param->ece.vendor_id,
			.psn = param->starting_psn & CM_24_BITS,
			.responder_resources = param->responder_resources,
			.rnr_retry_count = param->rnr_retry_count,
			.failover = param->failover_accepted,
		},
	};
	int err = cm_set_private(conn, &msg, param->private_data, param->private_data_len);

	if (err)
		return err;

	guard(spinlock_irqsave)(&conn->lock);
	if (conn->qp.type == IB_QPT_XRC_TGT) {
		msg.rep.eecn = param->qp_num;
		msg.rep.srq = 1;
	} else {
		msg.rep.qpn = param->qp_num;
		msg.rep.srq = param->srq;
		msg.rep.initiator_depth = param->initiator_depth;
		msg.rep.flow_control = param->flow_control;
	}
	err = cm_send(conn, CM_TX_REP, &msg, true);
	if (err)
		return err;

	conn->qp.local_qpn = param->qp_num & CM_24_BITS;
	conn->qp.rq_psn = msg.rep.psn;
	conn->qp.responder_resources = param->responder_resources;
	conn->qp.initiator_depth = param->initiator_depth;
	return 0;
}
EXPORT_SYMBOL(ib_send_cm_rep);

int ib_send_cm_rtu(struct ib_cm_id *id, const void *data, u8 len)
{
	return cm_send_with_private(to_cm_conn(id), CM_TX_RTU, &(struct cm_msg){ .type = CM_RTU },
				    data, len);
}
EXPORT_SYMBOL(ib_send_cm_rtu);

int ib_send_cm_dreq(struct ib_cm_id *id, const void *data, u8 len)
{
	return cm_send_with_private(to_cm_conn(id), CM_TX_DREQ, &(struct cm_msg){ .type = CM_DREQ },
				    data, len);
}
EXPORT_SYMBOL(ib_send_cm_dreq);

int ib_send_cm_drep(struct ib_cm_id *id, const void *data, u8 len)
{
	return cm_send_with_private(to_cm_conn(id), CM_TX_DREP, &(struct cm_msg){ .type = CM_DREP },
				    data, len);
}
EXPORT_SYMBOL(ib_send_cm_drep);

int ib_send_cm_rej(struct ib_cm_id *id, enum ib_cm_rej_reason reason, void *ari, u8 ari_len,
		   const void *data, u8 len)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_msg msg = {
		.type = CM_REJ,
		.rej = { .reason = reason, .ari_len = ari ? ari_len : 0 },
	};

	return cm_set_info(conn, &msg, ari, ari_len) ?:
	       cm_send_with_private(conn, CM_TX_REJ, &msg, data, len);
}
EXPORT_SYMBOL(ib_send_cm_rej);

int ib_send_cm_mra(struct ib_cm_id *id, u8 service_timeout, const void *data, u8 len)
{
	struct cm_msg msg = { .type = CM_MRA, .mra.service_timeout = service_timeout };
	struct cm_conn *conn = to_cm_conn(id);
	bool now = !(service_timeout & IB_CM_MRA_FLAG_DELAY);
	int err = cm_set_private(conn, &msg, data, len);

	if (err)
		return err;

	guard(spinlock_irqsave)(&conn->lock);
	if (!now && cm_conn_peek(conn, CM_TX_MRA).effects & CM_ROUTINE)
		return -EINVAL;
	err = cm_send(conn, CM_TX_MRA, &msg, now);
	if (!err)
		conn->service_timeout = service_timeout;
	return err;
}
EXPORT_SYMBOL(ib_send_cm_mra);

static int cm_sidr_req_send(struct cm_conn *conn, const struct ib_cm_sidr_req_param *param,
			    struct cm_msg *msg, struct cm_route *route)
{
	int err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_conn_check(conn, CM_TX_SIDR_REQ);
	if (err)
		return err;

	cm_begin(conn, param->service_id, route);
	conn->clock.response_ms = min_t(unsigned long, param->timeout_ms, INT_MAX);
	conn->clock.max_resends = param->max_cm_retries;
	msg->sidr_req.service_id = be64_to_cpu(param->service_id);
	msg->sidr_req.pkey = be16_to_cpu(param->path->pkey);
	return cm_send(conn, CM_TX_SIDR_REQ, msg, true);
}

int ib_send_cm_sidr_req(struct ib_cm_id *id, struct ib_cm_sidr_req_param *param)
{
	struct cm_msg msg = { .type = CM_SIDR_REQ };
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_route route = {};
	int err;

	if (!param->path)
		return refuse(why_conn(conn), -EINVAL, "SIDR_REQ: there is no path");
	err = cm_set_private(conn, &msg, param->private_data, param->private_data_len) ?:
	      cm_route_from_path(&route, conn, param->path, param->sgid_attr) ?:
	      cm_sidr_req_send(conn, param, &msg, &route);
	cm_route_release(&route);
	return err;
}
EXPORT_SYMBOL(ib_send_cm_sidr_req);

int ib_send_cm_sidr_rep(struct ib_cm_id *id, struct ib_cm_sidr_rep_param *param)
{
	struct cm_conn *conn = to_cm_conn(id);
	struct cm_msg msg = {
		.type = CM_SIDR_REP,
		.attr_mod = param->ece.attr_mod,
		.sidr_rep = {
			.status = param->status,
			.qpn = param->qp_num,
			.qkey = param->qkey,
			.vendor_id = param->ece.vendor_id,
			.info_len = param->info ? param->info_length : 0,
		},
	};
	int err;

	err = cm_set_info(conn, &msg, param->info, param->info_length) ?:
	      cm_set_private(conn, &msg, param->private_data, param->private_data_len);
	if (err)
		return err;

	guard(spinlock_irqsave)(&conn->lock);
	err = cm_send(conn, CM_TX_SIDR_REP, &msg, true);
	if (!err && param->status == IB_SIDR_SUCCESS)
		conn->qp = (struct cm_terms){ .type = IB_QPT_UD, .qkey = param->qkey };
	return err;
}
EXPORT_SYMBOL(ib_send_cm_sidr_rep);
