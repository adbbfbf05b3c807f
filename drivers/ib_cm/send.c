// SPDX-License-Identifier: GPL-2.0
/* Completes a message from its ID's state, and sends it with the step that goes with it. */
#include "cm.h"

/* The transaction ID of each exchange that this ID begins. */
u64 cm_own_tid(const struct cm_conn *conn)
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

/* Starts to disconnect an ID behind its owner's back, if it is connected. */
void cm_conn_hang_up(struct cm_conn *conn)
{
	guard(spinlock_irqsave)(&conn->lock);
	if (cm_conn_peek(conn, CM_TX_DREQ).legal)
		cm_send(conn, CM_TX_DREQ, &(struct cm_msg){ .type = CM_DREQ }, true);
}
