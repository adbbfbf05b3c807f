// SPDX-License-Identifier: GPL-2.0
/* The calls that make and end a connection, on whichever protocol the ID has. */
#include "cma.h"

/* An owner that manages its own QP describes it in the parameters. */
static void cma_note_qp(struct cma_id *id, const struct rdma_conn_param *param)
{
	if (id->pub.qp || !param)
		return;
	WRITE_ONCE(id->res.qp_num, param->qp_num);
	id->srq = param->srq;
}

static int cma_need_conn(struct cma_id *id, const char *call)
{
	if (READ_ONCE(id->conn.any))
		return 0;
	return cma_refuse(id, -EINVAL, "%s came in state %s, and needs a request or a connection",
			  call, cma_state_name(cma_state(id)));
}

/**
 * rdma_connect_locked() - Send a connection request or, for UD, ask for the peer's QP
 * @pub: an ID whose route is resolved. Its path is read now, so the owner may have adjusted it.
 * @param: what to propose
 *
 * An RC or UC ID takes on the type of its QP, if that is the caller's and is the other of the two.
 *
 * Context: The ID's callback, or under rdma_lock_handler().
 * Return: 0, and then an event gives the outcome; or an error, and the call can be made again.
 */
int rdma_connect_locked(struct rdma_cm_id *pub, struct rdma_conn_param *param)
{
	static const struct rdma_conn_param nothing;
	enum ib_qp_type own_type = pub->qp_type;
	struct cma_id *id = to_cma(pub);
	u32 ticket;
	int err;

	lockdep_assert_held(&id->handler_mutex);
	err = cma_step_call(id, CMA_CONNECT);
	if (err)
		return err;

	cma_note_qp(id, param);
	WRITE_ONCE(pub->qp_type, cma_qp_type_to_connect(id));
	ticket = cma_promise_begin(id);
	err = cma_check_staying(id, "connect to") ?: id->cm->connect(id, param ?: &nothing);
	if (err) {
		WRITE_ONCE(pub->qp_type, own_type);
		cma_step(id, CMA_CONNECT_FAILED);
	}
	return cma_promise_end(id, ticket, err, RDMA_CM_EVENT_CONNECT_ERROR);
}
EXPORT_SYMBOL(rdma_connect_locked);

int rdma_connect(struct rdma_cm_id *pub, struct rdma_conn_param *param)
{
	int err;

	rdma_lock_handler(pub);
	err = rdma_connect_locked(pub, param);
	rdma_unlock_handler(pub);
	return err;
}
EXPORT_SYMBOL(rdma_connect);

int rdma_connect_ece(struct rdma_cm_id *pub, struct rdma_conn_param *param,
		     struct rdma_ucm_ece *ece)
{
	int err;

	rdma_lock_handler(pub);
	to_cma(pub)->ece = *ece;
	err = rdma_connect_locked(pub, param);
	rdma_unlock_handler(pub);
	return err;
}
EXPORT_SYMBOL(rdma_connect_ece);

/**
 * rdma_accept() - Accept a request, or the reply to one
 * @pub: the ID
 * @param: what to answer a request with; NULL to accept a CONNECT_RESPONSE
 *
 * Context: The ID's callback, or under rdma_lock_handler().
 * Return: 0; -EINVAL if the ID is not connecting; or an error after which the peer has been
 * rejected and the QP flushed, such as -EINVAL for a QP that is not of the request's type.
 */
int rdma_accept(struct rdma_cm_id *pub, struct rdma_conn_param *param)
{
	struct cma_id *id = to_cma(pub);
	int err;

	lockdep_assert_held(&id->handler_mutex);
	err = cma_step_call(id, CMA_ACCEPT);
	if (err)
		return err;

	cma_note_qp(id, param);
	if (READ_ONCE(id->unanswered))
		err = cma_qp_type_check_accept(id);
	if (!err)
		err = id->cm->accept(id, param);
	if (!err) {
		WRITE_ONCE(id->unanswered, false);
		return 0;
	}
	cma_qp_to_error(id);
	rdma_reject(pub, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	return err;
}
EXPORT_SYMBOL(rdma_accept);

int rdma_accept_ece(struct rdma_cm_id *pub, struct rdma_conn_param *param, struct rdma_ucm_ece *ece)
{
	to_cma(pub)->ece = *ece;
	return rdma_accept(pub, param);
}
EXPORT_SYMBOL(rdma_accept_ece);

/*
 * librdmacm's accept gives up before it gets here if the QP refuses the attributes for RTR, as one
 * of the wrong type does. All that shows is an owner that has those, and never asked for RTS.
 */
static bool cma_explain_stuck_qp(struct cma_id *id)
{
	const char *type = cma_qp_type_name(id->pub.qp_type);

	if (id->cm != &cma_ib_cm || id->pub.qp || READ_ONCE(id->attr_given) != IB_QPS_RTR)
		return false;
	cma_refuse(id, 0,
		   "request from %s rejected: it is for %s, and its owner got no further than the RTR attributes, which only %s QPs take",
		   cma_addr_text(cma_dst(id)), type, type);
	return true;
}

/* Destroying an ID rejects the request that it was made for, if that is still open. */
void cma_explain_abandoned(struct cma_id *id)
{
	if (!id->conn.any || !id->unanswered || id->withdrawn || cma_explain_stuck_qp(id))
		return;
	cma_refuse(id, 0, "request from %s for %s rejected: its ID was destroyed without an accept",
		   cma_addr_text(cma_dst(id)), cma_addr_text(cma_src(id)));
}

int rdma_reject(struct rdma_cm_id *pub, const void *data, u8 len, u8 reason)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_need_conn(id, __func__) ?: id->cm->reject(id, data, len, reason);

	if (!err && READ_ONCE(id->unanswered)) {
		WRITE_ONCE(id->unanswered, false);
		cma_explain_stuck_qp(id);
	}
	return err;
}
EXPORT_SYMBOL(rdma_reject);

int rdma_disconnect(struct rdma_cm_id *pub)
{
	struct cma_id *id = to_cma(pub);

	return cma_need_conn(id, __func__) ?: id->cm->disconnect(id);
}
EXPORT_SYMBOL(rdma_disconnect);

/**
 * rdma_notify() - Pass on an event of the ID's QP
 * @pub: the ID
 * @event: IB_EVENT_COMM_EST completes a handshake whose last message the data overtook
 *
 * Context: Any, as QP events are.
 * Return: 0, -EISCONN if the handshake was already complete, or -EINVAL.
 */
int rdma_notify(struct rdma_cm_id *pub, enum ib_event_type event)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_need_conn(id, __func__);

	return err || !id->cm->notify ? err : id->cm->notify(id, event);
}
EXPORT_SYMBOL(rdma_notify);

const char *__attribute_const__ rdma_reject_msg(struct rdma_cm_id *pub, int status)
{
	const struct cma_protocol *cm = to_cma(pub)->cm;

	return cm ? cm->reject_text(status) : "unrecognized transport";
}
EXPORT_SYMBOL(rdma_reject_msg);

/* Return: the private data of a REJECTED event if it is from the peer's owner, or else NULL. */
const void *rdma_consumer_reject_data(struct rdma_cm_id *pub, struct rdma_cm_event *event, u8 *len)
{
	const struct cma_protocol *cm = to_cma(pub)->cm;
	bool from_owner = cm && event->status == cm->consumer_reject;

	*len = from_owner ? event->param.conn.private_data_len : 0;
	return from_owner ? event->param.conn.private_data : NULL;
}
EXPORT_SYMBOL(rdma_consumer_reject_data);
