// SPDX-License-Identifier: GPL-2.0
/* An ID's owner, who may make any call at any time, and judges each event that it hears. */
#include "world.h"

/* @phase is where the event takes the exchange, or 0 if it leaves it where it is. */
static const struct {
	const char *name;
	enum phase phase;
	enum cm_event answer;
} events[] = {
	[IB_CM_REQ_RECEIVED] = { "REQ_RECEIVED", BEGUN, CM_TX_REP },
	[IB_CM_SIDR_REQ_RECEIVED] = { "SIDR_REQ_RECEIVED", BEGUN, CM_TX_SIDR_REP },
	[IB_CM_REP_RECEIVED] = { "REP_RECEIVED", REPLIED, CM_TX_RTU },
	[IB_CM_RTU_RECEIVED] = { "RTU_RECEIVED", UP },
	[IB_CM_USER_ESTABLISHED] = { "USER_ESTABLISHED", UP },
	[IB_CM_DREQ_RECEIVED] = { "DREQ_RECEIVED", LEAVING, CM_TX_DREP },
	[IB_CM_REQ_ERROR] = { "REQ_ERROR", OVER },
	[IB_CM_REP_ERROR] = { "REP_ERROR", OVER },
	[IB_CM_REJ_RECEIVED] = { "REJ_RECEIVED", OVER },
	[IB_CM_DREQ_ERROR] = { "DREQ_ERROR", OVER },
	[IB_CM_DREP_RECEIVED] = { "DREP_RECEIVED", OVER },
	[IB_CM_SIDR_REQ_ERROR] = { "SIDR_REQ_ERROR", OVER },
	[IB_CM_SIDR_REP_RECEIVED] = { "SIDR_REP_RECEIVED", OVER },
	[IB_CM_TIMEWAIT_EXIT] = { "TIMEWAIT_EXIT", OUT_OF_TIMEWAIT },
	[IB_CM_MRA_RECEIVED] = { "MRA_RECEIVED" },
	[IB_CM_LAP_RECEIVED] = { "LAP_RECEIVED", .answer = CM_TX_APR },
	[IB_CM_APR_RECEIVED] = { "APR_RECEIVED" },
	[IB_CM_LAP_ERROR] = { "LAP_ERROR" },
};

static void owner_advance(struct conn *conn, enum phase phase)
{
	conn->phase = phase;
	if (phase >= LEAVING) {
		conn->owes = 0;
		conn->awaits_apr = false;
	}
}

/* The handler is entered. It runs until owner_return(). */
void owner_hear(struct conn *conn, enum ib_cm_event_type event)
{
	enum phase phase = events[event].phase;

	say("ID %u's owner hears %s", id_of(conn), events[event].name);
	if (conn->life != LIVE)
		violate(AFTER_DESTROY, "the handler of a destroyed ID is called");
	if (phase >= LEAVING && phase <= conn->phase)
		violate(SECOND_FINAL, "the owner already knows that the exchange is over");
	if (phase ? phase <= conn->phase : conn->phase >= LEAVING)
		violate(ORDER, "the exchange is past that event");
	if (phase != BEGUN && conn->phase == UNUSED)
		violate(ORDER, "no exchange has begun");
	if (phase == OUT_OF_TIMEWAIT && conn->phase != OVER)
		violate(ORDER, "timewait ends, but the owner never heard that the exchange did");

	if (event == IB_CM_APR_RECEIVED || event == IB_CM_LAP_ERROR) {
		if (!conn->awaits_apr)
			violate(SECOND_FINAL, "the owner already knows the outcome of its LAP");
		conn->awaits_apr = false;
	}
	if (phase)
		owner_advance(conn, phase);
	if (events[event].answer)
		conn->owes = events[event].answer;
	conn->busy = true;
}

void owner_return(struct conn *conn)
{
	enum { ZERO, ERROR, NO_ROOM, HELD } verdict = choose(conn->state == IB_CM_REQ_RCVD ? 4 : 2);

	say("ID %u's handler returns %s", id_of(conn),
	    verdict == ZERO ? "0" : verdict == ERROR ? "an error" : "ENOMEM");
	if (verdict == ZERO)
		due();
	if (verdict != HELD) {
		cm_worker_leave(conn, verdict, verdict == NO_ROOM);
		return;
	}
	say("the request is held");
	conn->unowned = true;
	conn->phase = UNUSED;
	conn->owes = 0;
}

static void ib_destroy_cm_id(struct conn *conn)
{
	say("ID %u's owner destroys it", id_of(conn));
	cm_conn_close(conn, false);
	if (!conn->busy)
		cm_conn_dispose(conn);
}

static void cm_begin(struct conn *conn, enum cm_event call)
{
	if (is_passive(conn) || world.nr_tries == limits.tries)
		return;
	/* The IDs are all alike, so the first begins. */
	if (!world.nr_tries && id_of(conn) > 1)
		return;
	world.nr_tries++;
	conn->remote_id = 0;
	conn->laps_sent = 0;
	conn->lap_heard = 0;
	conn->phase = BEGUN;
	cm_send(conn, call, (struct msg){ call == CM_TX_REQ ? REQ : SIDR_REQ });
}

static void owner_send(struct conn *conn, enum cm_event call)
{
	static const enum msg_type types[] = {
		[CM_TX_MRA] = MRA, [CM_TX_REJ] = REJ, [CM_TX_REP] = REP, [CM_TX_RTU] = RTU,
		[CM_TX_DREQ] = DREQ, [CM_TX_DREP] = DREP, [CM_TX_SIDR_REP] = SIDR_REP,
		[CM_TX_LAP] = LAP, [CM_TX_APR] = APR,
	};

	/* It answers what it is asked, and in the end disconnects, if it waits for nothing. */
	if (call == conn->owes) {
		due();
		conn->owes = 0;
	} else if (call == CM_TX_DREQ && conn->phase == UP && !conn->owes && !conn->awaits_apr) {
		due();
	}
	cm_send(conn, call, (struct msg){
		types[call], .reason = call == CM_TX_REJ ? choose(NR_REASONS) : 0,
	});
	if (call == CM_TX_RTU)
		owner_advance(conn, UP);
	if (call == CM_TX_REJ || call == CM_TX_DREP || call == CM_TX_SIDR_REP)
		owner_advance(conn, OVER);
}

/* Returns each call that the table allows in turn. One that it refuses would change nothing. */
static enum cm_event owner_choose(const struct conn *conn)
{
	static u8 calls[CM_NR_STATES][CM_NR_LAP_STATES][CM_DESTROY + 1];
	static u8 counts[CM_NR_STATES][CM_NR_LAP_STATES];
	u8 *list = calls[conn->state][conn->lap_state];
	u8 *count = &counts[conn->state][conn->lap_state];

	if (!*count)
		for (enum cm_event call = 0; call <= CM_DESTROY; call++)
			if (call == CM_DESTROY || cm_conn_peek(conn, call).legal)
				list[(*count)++] = call;
	return list[choose(*count)];
}

void owner_call(struct conn *conn)
{
	enum cm_event call = owner_choose(conn);

	switch (call) {
	case CM_DESTROY:
		ib_destroy_cm_id(conn);
		break;
	case CM_LISTEN:
		if (!world.nr_tries)
			cm_conn_step(conn, call);
		break;
	case CM_TX_REQ:
	case CM_TX_SIDR_REQ:
		cm_begin(conn, call);
		break;
	case CM_DATA_ARRIVED:
		conn->tell_established = !!(cm_conn_step(conn, call).effects & CM_NOTIFY);
		break;
	case CM_MIGRATED:
		if (limits.laps)
			cm_conn_step(conn, call);
		break;
	case CM_TX_LAP:
		if (conn->laps_sent == limits.laps)
			break;
		conn->laps_sent++;
		conn->awaits_apr = true;
		owner_send(conn, call);
		break;
	default:
		owner_send(conn, call);
	}
}
