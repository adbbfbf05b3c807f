// SPDX-License-Identifier: GPL-2.0
/* The effects, after the driver's step.c, tcp.c and handshake.c. Each that can fail also does. */
#include "world.h"

static bool reached[T3_CM_NR_EVENTS][T3_CM_NR_STATES];
/* The bytes that this move has brought. */
static enum cpl data;

void list_unreached(void)
{
	for (int event = 0; event < T3_CM_NR_EVENTS; event++)
		for (int state = 0; state < T3_CM_NR_STATES; state++)
			if (t3_cm_rule(state, event)->legal && !reached[event][state])
				printf("unreached %s in %s\n", t3_cm_event_name(event),
				       t3_cm_state_name(state));
}

static void need_qp(const struct conn *conn)
{
	if (!conn->qp)
		violate(AFTER_DESTROY, "the connection uses a QP that it does not hold");
}

static enum t3_cm_event t3_handshake_send(struct host *host)
{
	if (maybe()) {
		card_request(host, TX_PART);
		return T3_EV_FAULT;
	}
	card_request(host, host->conn.rejecting ? TX_REFUSAL : TX_FRAME);
	host->conn.acks_due++;
	return T3_EV_NONE;
}

/* Any frame may be malformed. */
static enum t3_cm_event t3_handshake_read(bool reply)
{
	if (data == RX_JUNK || maybe())
		return T3_EV_FAULT;
	if (data == RX_PART)
		return T3_EV_NONE;
	if (!reply)
		return T3_EV_MPA_REQUEST;
	return data == RX_REFUSAL ? T3_EV_MPA_REJECT : T3_EV_MPA_ACCEPT;
}

static enum t3_cm_event t3_handshake_start_qp(struct host *host)
{
	struct conn *conn = &host->conn;
	bool receives;

	need_qp(conn);
	if (maybe())
		return T3_EV_FAULT;
	receives = maybe();
	card_request(host, receives ? RDMA_INIT_ACKED : RDMA_INIT);
	conn->started = true;
	conn->acks_due += receives;
	return conn->acks_due ? T3_EV_NONE : T3_EV_ACKED;
}

static void t3_tcp_answer_abort(struct host *host)
{
	if (!host->conn.answer_sent)
		card_request(host, ABORT_RPL);
	host->conn.answer_sent = true;
}

static void t3_tcp_free(struct host *host)
{
	struct conn *conn = &host->conn;

	/* The softirq may be ahead of the work item, and leave notes that nobody will read. */
	while (host->card.queue && maybe()) {
		enum cpl cpl = card_take(host);

		say("the note of %s is never read", cpl_name(cpl));
		conn->tid |= cpl == ACT_ESTABLISH;
		if (cpl == ABORT_REQ_RSS)
			conn->peer_aborts = 1;
	}
	conn->atid = false;
	if (conn->tid && conn->peer_aborts)
		t3_tcp_answer_abort(host);
	if (conn->tid)
		card_request(host, TID_RELEASE);
	conn->tid = false;
}

static enum t3_cm_event t3_conn_carry_out(struct host *host, enum t3_cm_effect effect)
{
	static const enum t3_cm_event arp[] = { T3_EV_RESOLVED, T3_EV_NONE, T3_EV_FAULT };
	struct conn *conn = &host->conn;

	switch (effect) {
	case T3_FX_BLAME:
		conn->failed = true;
		break;
	case T3_FX_RESOLVE:
		return arp[choose(ARRAY_SIZE(arp))];
	case T3_FX_OPEN:
		conn->atid = true;
		if (maybe())
			return T3_EV_OPEN_FAILED;
		card_request(host, ACT_OPEN_REQ);
		break;
	case T3_FX_ANSWER_SYN:
		if (maybe())
			return T3_EV_OPEN_FAILED;
		card_request(host, PASS_ACCEPT_RPL);
		break;
	/* After revision A, the release is the refusal. And any wait may end at once as it is. */
	case T3_FX_REFUSE_SYN:
	case T3_FX_HURRY:
		break;
	case T3_FX_SEND_REQUEST:
	case T3_FX_SEND_REPLY:
		return t3_handshake_send(host);
	case T3_FX_READ_REQUEST:
	case T3_FX_READ_REPLY:
		return t3_handshake_read(effect == T3_FX_READ_REPLY);
	case T3_FX_OFFER:
		conn->rejecting = maybe();
		return conn->rejecting ? T3_EV_REJECT : T3_EV_NONE;
	case T3_FX_START_QP:
		return t3_handshake_start_qp(host);
	case T3_FX_SIGNAL_READY:
		need_qp(conn);
		return maybe() ? T3_EV_FAULT : T3_EV_NONE;
	case T3_FX_TELL_UP:
		return t3_tell_up(host);
	case T3_FX_TELL_PEER_CLOSED:
		t3_tell_peer_closed(host);
		break;
	case T3_FX_CLOSE:
		if (!conn->close_sent)
			card_request(host, CLOSE_CON_REQ);
		conn->close_sent = true;
		break;
	case T3_FX_ABORT:
		if (!conn->abort_sent)
			card_request(host, ABORT_REQ);
		conn->abort_sent = true;
		break;
	case T3_FX_ANSWER_ABORT:
		t3_tcp_answer_abort(host);
		break;
	case T3_FX_FALL_BACK:
		/* It does so after a reset, but not after TCP has timed out. */
		conn->fall_back = !conn->revision_1 && !conn->frame_begun && maybe();
		break;
	case T3_FX_TELL_FAILED:
		t3_tell_failed(host);
		break;
	case T3_FX_END_UNANSWERED:
		conn->fall_back = false;
		t3_tell_end(host);
		break;
	case T3_FX_END_CLOSED:
	case T3_FX_END_ABORTED:
		t3_tell_end(host);
		break;
	case T3_FX_FREE:
		t3_tcp_free(host);
		break;
	}
	return T3_EV_NONE;
}

static enum t3_cm_event t3_conn_apply(struct host *host, enum t3_cm_event event)
{
	const struct t3_cm_rule *rule = t3_cm_rule(host->conn.state, event);

	say("%s: %s in %s %s%s", name_of(host), t3_cm_event_name(event),
	    t3_cm_state_name(host->conn.state), rule->legal ? "leads to " : "is ignored",
	    rule->legal ? t3_cm_state_name(rule->next) : "");
	if (!rule->legal)
		return T3_EV_NONE;
	reached[event][host->conn.state] = true;
	host->conn.state = rule->next;

	for (unsigned int left = rule->effects; left; left &= left - 1) {
		event = t3_conn_carry_out(host, left & -left);
		if (event != T3_EV_NONE)
			return event;
	}
	return T3_EV_NONE;
}

void t3_conn_step(struct host *host, enum t3_cm_event event)
{
	for (int steps = 0; event != T3_EV_NONE; steps++) {
		if (steps == T3_CM_NR_STATES)
			violate(STUCK, "effects raise events without end");
		event = t3_conn_apply(host, event);
	}
}

void t3_conn_read(struct host *host, enum cpl cpl)
{
	data = cpl;
	host->conn.frame_begun = true;
	t3_conn_step(host, T3_EV_DATA);
	data = NO_CPL;
}
