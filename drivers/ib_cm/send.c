// SPDX-License-Identifier: GPL-2.0
/*
 * The messages that an ID sends, at its owner's call or by itself. The exports are described in
 * <rdma/ib_cm.h>. Only the two that take a path can sleep.
 */
#include "cm.h"

/* The transaction ID of each exchange that this ID begins. */
static u64 cm_own_tid(const struct cm_conn *conn)
{
	return (u64)conn->route.port->hi_tid << 32 | cm_local_id(conn);
}

/* The message of the peer's that is still to be answered. */
static enum cm_about cm_unanswered(const struct cm_conn *conn)
{
	switch (conn->id.state) {
	case IB_CM_REQ_RCVD:
	case IB_CM_MRA_REQ_SENT:
		return CM_ABOUT_REQ;
	case IB_CM_REP_RCVD:
	case IB_CM_MRA_REP_SENT:
		return CM_ABOUT_REP;
	default:
		return CM_ABOUT_OTHER;
	}
}

/* Fills in all that follows from the ID, before it steps. The rest of @msg is left alone. */
static void cm_address(const struct cm_conn *conn, struct cm_msg *msg)
{
	lockdep_assert_held(&conn->lock);
	msg->local_id = cm_local_id(conn);
	msg->remote_id = cm_remote_id(conn);
	msg->tid = conn->tid;

	switch (msg->type) {
	case CM_MRA:
		msg->mra.about = cm_unanswered(conn);
		break;
	case CM_REJ:
		msg->rej.about = cm_unanswered(conn);
		/* The peer has not been told our ID, and need not be now. */
		if (conn->id.state == IB_CM_REQ_RCVD)
			msg->local_id = 0;
		break;
	case CM_DREQ:
		msg->tid = cm_own_tid(conn);
		msg->dreq.remote_qpn = conn->qp.remote_qpn;
		break;
	case CM_LAP:
		msg->tid = cm_own_tid(conn) ^ conn->migration->laps_sent;
		msg->lap.remote_qpn = conn->qp.remote_qpn;
		msg->lap.remote_response_timeout = cm_time_of_ms(conn->clock.response_ms);
		break;
	case CM_SIDR_REP:
		msg->sidr_rep.service_id = be64_to_cpu(conn->id.service_id);
		break;
	default:
		break;
	}
}

/* Writes out a reply that the state table asks for. The caller holds the ID's lock. */
void cm_compose(const struct cm_conn *conn, enum cm_reply reply, struct cm_msg *msg)
{
	static const struct {
		enum cm_msg_type type;
		enum ib_cm_rej_reason reason;
	} forms[] = {
		[CM_SAY_MRA] = { CM_MRA },
		[CM_SAY_RTU] = { CM_RTU },
		[CM_SAY_DREQ] = { CM_DREQ },
		[CM_SAY_DREP] = { CM_DREP },
		[CM_SAY_REJ_STALE] = { CM_REJ, IB_CM_REJ_STALE_CONN },
		[CM_SAY_REJ_TIMEOUT] = { CM_REJ, IB_CM_REJ_TIMEOUT },
		[CM_SAY_REJ_CONSUMER] = { CM_REJ, IB_CM_REJ_CONSUMER_DEFINED },
		[CM_SAY_SIDR_REJECT] = { CM_SIDR_REP },
		[CM_SAY_APR_REJECT] = { CM_APR },
	};

	if (reply == CM_SAY_APR) {
		*msg = conn->migration->apr;
		return;
	}
	memset(msg, 0, sizeof(*msg));
	msg->type = forms[reply].type;
	cm_address(conn, msg);
	if (conn->memory && conn->memory->type == msg->type)
		memcpy(msg->private_data, conn->memory->data, CM_PRIVATE_MAX);

	if (msg->type == CM_MRA)
		msg->mra.service_timeout = conn->service_timeout;
	else if (msg->type == CM_REJ)
		msg->rej.reason = forms[reply].reason;
	else if (msg->type == CM_SIDR_REP)
		msg->sidr_rep.status = IB_SIDR_REJECT;
	else if (msg->type == CM_APR)
		msg->apr.status = IB_CM_APR_REJECT;

	if (reply == CM_SAY_REJ_STALE) {
		msg->rej.about = CM_ABOUT_REQ;
	} else if (reply == CM_SAY_REJ_TIMEOUT) {
		memcpy(msg->rej.ari, &conn->id.device->node_guid, sizeof(__be64));
		msg->rej.ari_len = sizeof(__be64);
	}
}

/* Sends a message once. The caller holds the ID's lock. */
int cm_conn_transmit(struct cm_conn *conn, const struct cm_msg *msg)
{
	int err = cm_port_send(cm_conn_way(conn, msg), conn->id.remote_cm_qpn, msg);

	if (err)
		cm_trouble_note(conn, CM_UNSENT, msg->type, -err);
	else
		cm_trouble_note_refusal(conn, CM_WE_REFUSED, msg);
	return err;
}

/**
 * cm_send() - Send a message of the owner's, and take the step that goes with it
 * @conn: the ID, locked
 * @event: the step
 * @msg: the message, still to be addressed
 * @now: false to send it only if the peer repeats itself
 *
 * Return: 0 or a negative errno. After an error the ID is as it was, unless the step is one that
 * is taken regardless. If that step awaits an answer, it times out at once, so that an owner who
 * ignores the error still hears that the connection is over.
 */
int cm_send(struct cm_conn *conn, enum cm_event event, struct cm_msg *msg, bool now)
{
	unsigned int effects = cm_conn_peek(conn, event).effects;
	struct cm_memory *memory __free(kfree) = NULL;
	struct cm_msg *copy __free(kfree) = NULL;
	int err = cm_conn_check(conn, event);

	if (err)
		return err;
	cm_address(conn, msg);
	if (effects & CM_AWAIT) {
		copy = kmemdup(msg, sizeof(*msg), GFP_ATOMIC);
		if (!copy && !(effects & CM_REGARDLESS))
			return -ENOMEM;
	}
	if (effects & CM_REMEMBER && memchr_inv(msg->private_data, 0, CM_PRIVATE_MAX)) {
		memory = kmalloc(sizeof(*memory), GFP_ATOMIC);
		if (!memory)
			return -ENOMEM;
		memory->type = msg->type;
		memcpy(memory->data, msg->private_data, CM_PRIVATE_MAX);
	}

	if (effects & CM_REGARDLESS) {
		/* The step is first, so that a peer that answers at once finds our names free. */
		cm_conn_step(conn, event);
		err = cm_conn_transmit(conn, msg);
		/* Memory may be back for a resend. Without one, the peer would stay connected. */
		if (err == -ENOMEM && copy)
			err = 0;
	} else {
		err = now ? cm_conn_transmit(conn, msg) : 0;
		if (err)
			return err;
		cm_conn_step(conn, event);
	}

	if (effects & CM_REMEMBER)
		swap(conn->memory, memory);
	if (copy && !err)
		cm_clock_await(conn, no_free_ptr(copy));
	else if (effects & CM_AWAIT)
		cm_clock_give_up(conn);
	return err;
}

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

/* Starts to disconnect an ID behind its owner's back, if it is connected. */
void cm_conn_hang_up(struct cm_conn *conn)
{
	guard(spinlock_irqsave)(&conn->lock);
	if (cm_conn_peek(conn, CM_TX_DREQ).legal)
		cm_send(conn, CM_TX_DREQ, &(struct cm_msg){ .type = CM_DREQ }, true);
}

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
