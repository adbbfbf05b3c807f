// SPDX-License-Identifier: GPL-2.0
/* How calls and messages become events, after the driver's calls.c, receive.c and inbox.c. */
#include "world.h"

/* Returns false if it fails, and then iw_cm is owed nothing for it. */
bool t3_call_dial(struct host *host, bool revision_1)
{
	bool fails = host->closed || maybe();

	host->conn = (struct conn){ .exists = true, .revision_1 = revision_1 };
	if (!fails)
		t3_call_bind(host);
	t3_conn_step(host, fails ? T3_EV_FAULT : T3_EV_CONNECT);
	return !fails;
}

void t3_call_accept(struct host *host)
{
	t3_call_bind(host);
	t3_conn_step(host, T3_EV_ACCEPT);
}

/* Also an accept whose arguments are wrong, and the destruction of a request's ID. */
void t3_call_reject(struct host *host)
{
	host->conn.rejecting = true;
	t3_conn_step(host, T3_EV_REJECT);
}

/* The second try has new sequence numbers, and so starts on an empty wire. */
static void t3_conn_fall_back(struct host *host)
{
	struct conn old = host->conn, new;
	bool dialled;

	say("tries revision 1");
	if (!old.qp || !old.id)
		violate(AFTER_DESTROY, "the second try needs an ID and a QP that have been let go");
	host->card = (struct card){};
	*peer_of(host) = (struct host){ .forgotten = limits.any_peer || limits.any_card };
	dialled = t3_call_dial(host, true);

	new = host->conn;
	host->conn = old;
	host->conn.fall_back = false;
	if (dialled)
		id_put(host);
	else
		t3_tell_failed(host);
	host->conn = new;
}

void t3_conn_retire(struct host *host)
{
	struct conn *conn = &host->conn;

	say("the connection retires");
	if (conn->tid || conn->atid)
		violate(RELEASE, "the TID or the ATID is never released");
	if (conn->fall_back) {
		t3_conn_fall_back(host);
		return;
	}
	if (host->id_refs)
		violate(RELEASE, "the reference to the iw_cm ID is never dropped");
	if (conn->qp)
		violate(RELEASE, "the QP is never let go");
	if (host->phase != UNUSED && host->phase != OVER)
		violate(STUCK, "iw_cm never gets its last event");
	*conn = (struct conn){};
}

static void t3_adopt(struct host *host, bool stray)
{
	if (host->closed || maybe())
		card_request(host, TID_RELEASE);
	else
		host->conn = (struct conn){ .exists = true, .tid = true, .stray = stray };
}

static enum t3_cm_event t3_conn_event_of(struct conn *conn, enum cpl cpl)
{
	switch (cpl) {
	case PASS_ESTABLISH:
		return T3_EV_OPENED;
	case TX_DMA_ACK:
		if (conn->acks_due)
			conn->acks_due--;
		return conn->acks_due ? T3_EV_NONE : T3_EV_ACKED;
	case PEER_CLOSE:
		if (conn->peer_closed)
			return T3_EV_NONE;
		conn->peer_closed = true;
		return conn->close_confirmed ? T3_EV_CLOSED : T3_EV_PEER_CLOSE;
	case CLOSE_CON_RPL:
		conn->close_confirmed = conn->close_sent;
		return conn->close_confirmed && conn->peer_closed ? T3_EV_CLOSED : T3_EV_NONE;
	case ABORT_REQ_RSS:
		if (conn->peer_aborts == 2)
			return T3_EV_NONE;
		conn->peer_aborts++;
		return T3_EV_PEER_ABORT;
	case ABORT_RPL_RSS:
		return T3_EV_ABORT_REPLY;
	default:
		return T3_EV_NONE;
	}
}

void t3_receive(struct host *host, enum cpl cpl)
{
	struct conn *conn = &host->conn;

	say("%s takes %s", name_of(host), cpl_name(cpl));
	if (cpl == PASS_ACCEPT_REQ || (cpl == ACT_ESTABLISH && !conn->exists)) {
		t3_adopt(host, cpl == ACT_ESTABLISH);
	} else if (cpl == ACT_ESTABLISH) {
		if (!conn->atid)
			violate(CONTRACT, "a connection lives on, but has given up its ATID");
		conn->atid = false;
		conn->tid = true;
		t3_conn_step(host, T3_EV_OPENED);
	} else if (cpl == ACT_OPEN_RPL) {
		if (conn->atid)
			t3_conn_step(host, T3_EV_OPEN_FAILED);
	} else if (conn->tid && cpl >= RX_PART && cpl <= RX_JUNK) {
		t3_conn_read(host, cpl);
	} else if (conn->tid) {
		t3_conn_step(host, t3_conn_event_of(conn, cpl));
	}
}
