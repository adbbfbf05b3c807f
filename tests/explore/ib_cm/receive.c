// SPDX-License-Identifier: GPL-2.0
/* What a message does, after the driver's receive.c, request.c and lap.c. */
#include "world.h"

static struct conn *name_holder(struct conn *conn)
{
	if (conn->life == FREED)
		violate(AFTER_DESTROY, "a message finds an ID by its name, and it has been freed");
	return conn;
}

/* No two IDs of the model have one number, so a name needs no GUID. */
static struct conn *cm_name_find(unsigned int name)
{
	for (unsigned int id = 1; id <= nr_ids(); id++)
		if (conn_of(id)->name == name)
			return name_holder(conn_of(id));
	return NULL;
}

static struct conn *qp_name_find(bool passive)
{
	for (unsigned int id = 1; id <= nr_ids(); id++)
		if (conn_of(id)->qp_name && is_passive(conn_of(id)) == passive)
			return name_holder(conn_of(id));
	return NULL;
}

static void cm_rx_reject(const struct msg *msg, enum reason reason)
{
	wire_send((struct msg){
		.type = REJ, .about = msg->type == REQ ? ABOUT_REQ : ABOUT_REP, .reason = reason,
		.local_id = msg->remote_id, .remote_id = msg->local_id,
	});
}

static void cm_receive_unclaimed(const struct msg *msg)
{
	if (msg->type == DREQ)
		wire_send((struct msg){
			DREP, .local_id = msg->remote_id, .remote_id = msg->local_id,
		});
}

/* This is the second look. The first only delays the message. */
static void cm_stale_suspect(const struct msg *msg, struct conn *holder)
{
	cm_rx_reject(msg, REASON_STALE);
	if (cm_conn_peek(holder, CM_TX_DREQ).legal)
		cm_send(holder, CM_TX_DREQ, (struct msg){ DREQ });
}

bool cm_is_from_peer(const struct conn *conn, const struct msg *msg)
{
	if (msg->type == REP && !conn->remote_id)
		return true;
	if (msg->about == ABOUT_REQ && !cm_is_withdrawal(msg))
		return !conn->remote_id;
	return msg->local_id == conn->remote_id;
}

enum cm_event cm_event_of(const struct conn *conn, const struct msg *msg)
{
	static const enum cm_event mra_events[] = {
		[ABOUT_REQ] = CM_RX_MRA_REQ, [ABOUT_REP] = CM_RX_MRA_REP,
		[ABOUT_OTHER] = CM_RX_MRA_LAP,
	};
	static const enum cm_event events[] = {
		[REQ] = CM_RX_REQ_AGAIN, [REJ] = CM_RX_REJ, [REP] = CM_RX_REP, [RTU] = CM_RX_RTU,
		[DREQ] = CM_RX_DREQ, [DREP] = CM_RX_DREP, [SIDR_REP] = CM_RX_SIDR_REP,
		[APR] = CM_RX_APR,
	};

	if (msg->type == MRA)
		return mra_events[msg->about];
	if (msg->reason == REASON_STALE)
		return CM_RX_REJ_STALE;
	if (msg->type == LAP && msg->lap == conn->lap_heard)
		return CM_RX_LAP_AGAIN;
	if (msg->type == LAP)
		return is_passive(conn) ? CM_RX_LAP : CM_RX_LAP_PASSIVE;
	return events[msg->type];
}

static bool cm_rep_claim_names(struct conn *conn, const struct msg *msg)
{
	struct conn *rival;

	if (conn->name || conn->qp_name)
		violate(CONTRACT, "an ID that has a name claims another");
	if (cm_name_find(msg->local_id))
		return false;
	rival = qp_name_find(is_passive(conn));
	if (rival) {
		cm_stale_suspect(msg, rival);
		return false;
	}
	conn->name = msg->local_id;
	conn->qp_name = true;
	return true;
}

static void answer(const struct conn *conn, const struct msg *msg, enum cm_reply reply)
{
	struct msg answer = cm_compose(conn, reply);

	answer.lap = msg->lap;
	wire_send(answer);
}

static bool cm_vet(struct conn *conn, const struct msg *msg, enum cm_event event)
{
	bool news = cm_conn_peek(conn, event).effects & CM_NOTIFY;

	if (event == CM_RX_APR || event == CM_RX_MRA_LAP)
		return !cm_lap_is_out(conn) || !conn->clock_runs || msg->lap == conn->laps_sent;
	if (msg->type == REP && news)
		return cm_rep_claim_names(conn, msg);
	if (msg->type == LAP && news && maybe()) {
		say("its path cannot be used");
		answer(conn, msg, CM_SAY_APR_REJECT);
		return false;
	}
	return true;
}

void cm_receive(struct conn *conn, const struct msg *msg)
{
	enum cm_event event = cm_event_of(conn, msg);
	struct cm_step step;

	if (!cm_is_from_peer(conn, msg)) {
		cm_receive_unclaimed(msg);
		return;
	}
	if (!cm_vet(conn, msg, event))
		return;

	step = cm_conn_step(conn, event);
	if (step.effects & CM_WAIT_LONGER)
		conn->clock_runs = true;
	if (step.effects & CM_NOTIFY && msg->type == REP)
		conn->remote_id = msg->local_id;
	if (step.effects & CM_NOTIFY && msg->type == LAP)
		conn->lap_heard = msg->lap;
	if (step.effects & CM_DEFER)
		conn->deferred = true;

	if (step.reply)
		answer(conn, msg, step.reply);
	else if ((step.effects & (CM_NOTIFY | CM_DEFER)) == CM_NOTIFY)
		owner_hear(conn, step.notice);
}

/*
 * A message that is found by name can wait while the name goes, so there is room for one. For any
 * other, a wait in the inbox is the same as a wait on the wire.
 */
static void cm_inbox_post(struct conn *conn, const struct msg *msg)
{
	if (conn->life == LIVE && !conn->inbox) {
		say("it waits for ID %u", id_of(conn));
		conn->inbox = msg_number(msg);
	}
}

static void cm_request_unheard(enum msg_type type, unsigned int from)
{
	say("no listener takes it");
	if (type == REQ)
		cm_rx_reject(&(struct msg){ REQ, .local_id = from }, REASON_OTHER);
	else
		wire_send((struct msg){ SIDR_REP, .remote_id = from });
}

/* Listeners come and go. An echo, a full quota and a lack of memory all look like a loss. */
static void cm_request_arrive(const struct msg *msg)
{
	unsigned int name = msg->local_id | (msg->type == SIDR_REQ ? NAME_SIDR : 0);
	struct conn *conn = cm_name_find(name);

	if (conn) {
		if (msg->type == REQ && !conn->unowned)
			cm_inbox_post(conn, msg);
		return;
	}
	conn = msg->type == REQ ? qp_name_find(true) : NULL;
	if (conn) {
		cm_stale_suspect(msg, conn);
	} else if (maybe()) {
		cm_request_unheard(msg->type, msg->local_id);
	} else if (world.nr_passives < limits.passives) {
		world.nr_passives++;
		conn = conn_of(nr_ids());
		*conn = (struct conn){
			.remote_id = msg->local_id,
			.half_open = true, .busy = true, .unowned = true,
		};
		cm_conn_step(conn, msg->type == REQ ? CM_RX_REQ : CM_RX_SIDR_REQ);
		conn->name = name;
		conn->qp_name = msg->type == REQ;
	}
}

/* The request leaves its listener's inbox, or those that are held. */
void cm_request_offer(struct conn *conn)
{
	bool sidr = conn->name & NAME_SIDR;
	unsigned int from = conn->remote_id;

	if (maybe()) {
		say("the request of ID %u is dropped", id_of(conn));
		cm_worker_leave(conn, true, true);
		if (maybe())
			cm_request_unheard(sidr ? SIDR_REQ : REQ, from);
		return;
	}
	due();
	conn->unowned = false;
	owner_hear(conn, sidr ? IB_CM_SIDR_REQ_RECEIVED : IB_CM_REQ_RECEIVED);
}

void cm_dispatch(const struct msg *msg)
{
	struct conn *conn;

	if (msg->type == REQ || msg->type == SIDR_REQ) {
		cm_request_arrive(msg);
	} else if (cm_is_withdrawal(msg)) {
		conn = cm_name_find(msg->local_id);
		if (conn)
			cm_inbox_post(conn, msg);
	} else {
		conn = conn_of(msg->remote_id);
		if (conn->life != LIVE)
			cm_receive_unclaimed(msg);
		else if (!conn->busy)
			cm_receive(conn, msg);
	}
}
