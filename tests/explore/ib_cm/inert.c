// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the messages whose arrival is sure to do nothing, now and for good. Without them, many
 * states are one. With prune=1 it also asks the table, so it assumes nothing about any cell.
 */
#include "world.h"

/* Only counters and timing tell that a step with no other effects was taken. */
#define UNSEEN (CM_DUPLICATE | CM_OUTLAST | CM_ROUTINE)

static bool begins_exchange(enum cm_event event)
{
	return event == CM_TX_REQ || event == CM_TX_SIDR_REQ || event == CM_RX_REQ ||
	       event == CM_RX_SIDR_REQ;
}

/* The events that do something in this state or one that the same exchange can come to. */
static u64 events_ahead(enum ib_cm_state state, enum ib_cm_lap_state lap_state, u8 *seen)
{
	u64 events = 0;

	if (seen[state] & BIT(lap_state))
		return 0;
	seen[state] |= BIT(lap_state);
	for (int event = 0; event < CM_NR_EVENTS; event++) {
		struct cm_step step = cm_state_next(state, lap_state, event);

		if (!step.legal || begins_exchange(event))
			continue;
		if (step.state != state || step.lap_state != lap_state || step.reply ||
		    step.effects & ~UNSEEN)
			events |= 1ULL << event;
		events |= events_ahead(step.state, step.lap_state, seen);
	}
	return events;
}

static bool may_matter(const struct conn *conn, enum cm_event event)
{
	static u64 known[CM_NR_STATES][CM_NR_LAP_STATES];
	u64 *events = &known[conn->state][conn->lap_state];

	if (!*events)
		*events = events_ahead(conn->state, conn->lap_state, (u8[CM_NR_STATES]) {});
	return *events >> event & 1;
}

/* For any message but a request and a DREQ, which are answered even if no ID takes them. */
static bool may_take(const struct conn *conn, const struct msg *msg)
{
	if (conn->life != LIVE)
		return false;
	if (!limits.prune || (!is_passive(conn) && world.nr_tries < limits.tries))
		return true;
	/* A peer, once it is known, stays. */
	if (conn->remote_id && !cm_is_from_peer(conn, msg))
		return false;
	if (msg->type == LAP)
		return may_matter(conn, CM_RX_LAP) || may_matter(conn, CM_RX_LAP_PASSIVE) ||
		       may_matter(conn, CM_RX_LAP_AGAIN);
	return may_matter(conn, cm_event_of(conn, msg));
}

static bool withdrawal_is_inert(const struct msg *msg)
{
	bool from_passive = msg->local_id > limits.actives;

	if (!msg->local_id)
		return true;
	if (!from_passive && world.nr_passives < limits.passives)
		return false;
	for (unsigned int id = 1; id <= nr_ids(); id++) {
		const struct conn *conn = conn_of(id);

		if (is_passive(conn) != from_passive &&
		    (conn->name == msg->local_id || may_take(conn, msg)))
			return false;
	}
	return true;
}

bool msg_is_inert(const struct msg *msg)
{
	if (msg->type == REQ || msg->type == SIDR_REQ)
		return false;
	if (cm_is_withdrawal(msg))
		return withdrawal_is_inert(msg);
	if (msg->type == DREQ)
		return conn_of(msg->local_id)->life != LIVE &&
		       conn_of(msg->remote_id)->life != LIVE;
	return !msg->remote_id || !may_take(conn_of(msg->remote_id), msg);
}
