// SPDX-License-Identifier: GPL-2.0
/* What a step does to an ID, after the driver's conn.c and send.c. */
#include "world.h"

static bool reached[CM_NR_EVENTS][CM_NR_STATES][CM_NR_LAP_STATES];

/* A cell that holds whatever the alternate path's state is counts once. */
static void list_if_unreached(enum cm_event event, enum ib_cm_state state)
{
	unsigned int legal = 0, used = 0;

	for (int lap = 0; lap < CM_NR_LAP_STATES; lap++) {
		legal |= cm_state_next(state, lap, event).legal << lap;
		used |= reached[event][state][lap] << lap;
	}
	if (legal == BIT(CM_NR_LAP_STATES) - 1) {
		if (!used)
			printf("unreached %s in %s\n", cm_event_name(event), cm_state_name(state));
		return;
	}
	for (int lap = 0; lap < CM_NR_LAP_STATES; lap++)
		if (legal & ~used & BIT(lap))
			printf("unreached %s in %s\n", cm_event_name(event),
			       cm_lap_state_name(lap));
}

void list_unreached(void)
{
	for (int event = 0; event < CM_NR_EVENTS; event++)
		for (int state = 0; state < CM_NR_STATES; state++)
			list_if_unreached(event, state);
}

struct cm_step cm_conn_peek(const struct conn *conn, enum cm_event event)
{
	if (conn->life != LIVE)
		return (struct cm_step){ .state = IB_CM_IDLE };
	return cm_state_next(conn->state, conn->lap_state, event);
}

struct cm_step cm_conn_step(struct conn *conn, enum cm_event event)
{
	struct cm_step step = cm_conn_peek(conn, event);
	enum ib_cm_state from = conn->state;

	say("ID %u: %s in %s (%s) %s %s (%s)", id_of(conn), cm_event_name(event),
	    cm_state_name(from), cm_lap_state_name(conn->lap_state),
	    step.legal ? "leads to" : "is refused, and leaves", cm_state_name(step.state),
	    cm_lap_state_name(step.lap_state));
	if (!step.legal)
		return step;
	reached[event][from][conn->lap_state] = true;
	conn->state = step.state;
	conn->lap_state = step.lap_state;

	if (step.effects & CM_STOP_RESEND)
		conn->clock_runs = false;
	if (cm_state_half_open(from) && !cm_state_half_open(step.state)) {
		if (!conn->half_open)
			violate(RELEASE, "a share of the half-open quota is returned twice");
		conn->half_open = false;
	}
	/* The LAP is taken again, which the wire can also bring about. */
	if (!cm_lap_is_out(conn))
		conn->deferred = false;
	if (step.state == IB_CM_IDLE) {
		conn->clock_runs = false;
		conn->name = 0;
		conn->qp_name = false;
	} else if (step.state == IB_CM_TIMEWAIT && from != IB_CM_TIMEWAIT) {
		conn->clock_runs = true;
		conn->qp_name = false;
	}
	return step;
}

static enum about cm_unanswered(const struct conn *conn)
{
	if (conn->state == IB_CM_REQ_RCVD || conn->state == IB_CM_MRA_REQ_SENT)
		return ABOUT_REQ;
	if (conn->state == IB_CM_REP_RCVD || conn->state == IB_CM_MRA_REP_SENT)
		return ABOUT_REP;
	return ABOUT_OTHER;
}

static struct msg cm_address(const struct conn *conn, struct msg msg)
{
	msg.local_id = id_of(conn);
	msg.remote_id = conn->remote_id;
	if (msg.type == MRA || msg.type == REJ)
		msg.about = cm_unanswered(conn);
	/* A SIDR_REP has no field for it. */
	if (msg.type == SIDR_REP || (msg.type == REJ && conn->state == IB_CM_REQ_RCVD))
		msg.local_id = 0;
	if (msg.type == LAP)
		msg.lap = conn->laps_sent;
	if (msg.type == APR || (msg.type == MRA && msg.about == ABOUT_OTHER))
		msg.lap = conn->lap_heard;
	return msg;
}

struct msg cm_compose(const struct conn *conn, enum cm_reply reply)
{
	static const struct msg forms[] = {
		[CM_SAY_MRA] = { MRA },
		[CM_SAY_RTU] = { RTU },
		[CM_SAY_DREQ] = { DREQ },
		[CM_SAY_DREP] = { DREP },
		[CM_SAY_REJ_STALE] = { REJ, .reason = REASON_STALE },
		[CM_SAY_REJ_TIMEOUT] = { REJ, .reason = REASON_WITHDRAWN },
		[CM_SAY_REJ_CONSUMER] = { REJ },
		[CM_SAY_SIDR_REJECT] = { SIDR_REP },
		[CM_SAY_APR] = { APR },
		[CM_SAY_APR_REJECT] = { APR },
	};
	struct msg msg;

	if (reply >= ARRAY_SIZE(forms))
		die("the table has a reply that the model does not know");
	msg = cm_address(conn, forms[reply]);
	if (reply == CM_SAY_REJ_STALE)
		msg.about = ABOUT_REQ;
	return msg;
}

/* The caller has seen that the step is legal. */
void cm_send(struct conn *conn, enum cm_event event, struct msg msg)
{
	msg = cm_address(conn, msg);
	if (cm_conn_step(conn, event).effects & CM_AWAIT)
		conn->clock_runs = true;
	wire_send(msg);
}

void cm_conn_close(struct conn *conn, bool quietly)
{
	/* Any connection may be that of an XRC target. */
	bool abandon = quietly || (is_passive(conn) && conn->state == IB_CM_ESTABLISHED && maybe());
	enum cm_event event = abandon ? CM_ABANDON : CM_DESTROY;
	enum cm_reply reply = cm_conn_peek(conn, event).reply;
	struct msg farewell = cm_compose(conn, reply);

	cm_conn_step(conn, event);
	conn->life = DEAD;
	if (reply)
		wire_send(farewell);
}

/* Names are in trees that outlive the ID, so those that it has not dropped stay. */
void cm_conn_dispose(struct conn *conn)
{
	say("ID %u is freed", id_of(conn));
	if (conn->state == IB_CM_LISTEN)
		violate(AFTER_DESTROY, "a listener that has been freed still gets requests");
	if (conn->half_open)
		violate(RELEASE, "a share of the half-open quota is never returned");
	if (conn->deferred)
		violate(RELEASE, "a deferred LAP is never freed");
	*conn = (struct conn){ .life = FREED, .name = conn->name, .qp_name = conn->qp_name };
}

void cm_worker_leave(struct conn *conn, bool destroy, bool quietly)
{
	if (destroy && conn->life == LIVE)
		cm_conn_close(conn, quietly);
	conn->busy = false;
	if (conn->life == DEAD)
		cm_conn_dispose(conn);
}
