// SPDX-License-Identifier: GPL-2.0
/*
 * The moves of the iw_cxgb3 model. No message is due, so each connection must retire by its own
 * clock, however long the peer and the card are silent. Only an established one needs its owner.
 */
#include "world.h"

struct world world;
struct limits limits;

static void end_all(struct host *host, enum t3_cm_event event)
{
	host->closed = true;
	host->gave_up = true;
	t3_conn_step(host, event);
}

static void time_out(struct host *host)
{
	enum t3_cm_state state = host->conn.state;

	due();
	if (state == T3_CM_OPEN_ABANDONED || state == T3_CM_ABORT_ABANDONED)
		host->gave_up = true;
	t3_conn_step(host, T3_EV_TIMEOUT);
}

/*
 * A QP's wish may be read after the QP has gone. FAULT stands for a bad close, a garbled message,
 * the loss of the interface, and unloading.
 */
static void move_conn(struct host *host)
{
	static const enum t3_cm_event events[] = {
		T3_EV_TIMEOUT, T3_EV_POLL, T3_EV_ACCEPT, T3_EV_REJECT, T3_EV_WISH_CLOSE,
		T3_EV_WISH_ABORT, T3_EV_WISH_TERMINATING, T3_EV_FAULT, T3_EV_SEVER, T3_EV_GIVE_UP,
	};
	enum t3_cm_event event = events[choose(ARRAY_SIZE(events))];
	struct conn *conn = &host->conn;
	enum t3_cm_wait wait = t3_cm_state_wait(conn->state);

	if (event == T3_EV_SEVER || event == T3_EV_GIVE_UP) {
		end_all(host, event);
	} else if (conn->state == T3_CM_IDLE) {
		/* The note that made it is the first in its inbox. */
		if (event != T3_EV_POLL)
			return;
		due();
		t3_conn_step(host, conn->stray ? T3_EV_STRAY : T3_EV_SYN);
	} else if (event == T3_EV_TIMEOUT && wait != T3_WAIT_NOTHING) {
		time_out(host);
	} else if (event == T3_EV_ACCEPT && conn->state == T3_CM_OFFERED) {
		t3_call_accept(host);
	} else if (event == T3_EV_REJECT && conn->state == T3_CM_OFFERED) {
		t3_call_reject(host);
	} else if (event == T3_EV_FAULT || (event == T3_EV_POLL && wait == T3_WAIT_NEIGHBOUR) ||
		   ((event == T3_EV_WISH_CLOSE || event == T3_EV_WISH_ABORT) && conn->had_qp) ||
		   (event == T3_EV_WISH_TERMINATING && conn->started)) {
		if (event == T3_EV_WISH_CLOSE && conn->state == T3_CM_ESTABLISHED && conn->up)
			due();
		t3_conn_step(host, event);
	}
}

static void move_host(struct host *host)
{
	struct conn *conn = &host->conn;
	enum cpl cpl;

	switch (choose(3)) {
	case 0:
		if (conn->exists) {
			move_conn(host);
		} else if (is_initiator(host) && !host->used) {
			host->used = true;
			t3_call_dial(host, false);
		}
		break;
	case 1:
		if (conn->exists && conn->state == T3_CM_IDLE)
			break;
		cpl = limits.any_card ? card_make_up(host) : card_take(host);
		if (cpl)
			t3_receive(host, cpl);
		break;
	case 2:
		if (!limits.any_card)
			card_move(host);
	}
	while (conn->state == T3_CM_DEAD)
		t3_conn_retire(host);
}

/*
 * Once a card's connection has ended, neither host can affect the other, and each property is about
 * one host. So the search follows each alone, which adds their states and does not multiply them.
 */
static bool part(void)
{
	struct host *host, *other;

	if (world.initiator.forgotten || world.responder.forgotten)
		return false;
	if (!limits.any_peer && !limits.any_card && world.initiator.card.tcp != TCP_ENDED &&
	    world.responder.card.tcp != TCP_ENDED)
		return false;

	host = maybe() ? &world.responder : &world.initiator;
	other = peer_of(host);
	say("from here on, only the %s is followed", name_of(host));
	due();
	*other = (struct host){ .forgotten = true, .card.sent = other->card.sent };
	host->card.sent = 0;
	return true;
}

static void move(void)
{
	struct host *host;

	if (part())
		return;
	if (world.initiator.forgotten || world.responder.forgotten)
		host = world.initiator.forgotten ? &world.responder : &world.initiator;
	else
		host = maybe() ? &world.responder : &world.initiator;
	move_host(host);
	if (host->card.tcp == TCP_ENDED && peer_of(host)->forgotten)
		peer_of(host)->card.sent = 0;
}

/* t3_conn_retire() has checked that nothing is left. */
static bool at_end(void)
{
	return !world.initiator.conn.exists && !world.responder.conn.exists;
}

static void show_host(const struct host *host)
{
	if (host->conn.exists)
		printf("the %s is in %s, with %u TID and %u reference to an iw_cm ID\n",
		       name_of(host), t3_cm_state_name(host->conn.state), host->conn.tid,
		       host->id_refs);
}

static void show(void)
{
	show_host(&world.initiator);
	show_host(&world.responder);
}

const struct model model = {
	.world = &world,
	.size = sizeof(world),
	.bounds = (const struct bound[]) {
		{ "any_peer", &limits.any_peer, 1 },
		{ "any_card", &limits.any_card, 1 },
		{}
	},
	.move = move,
	.at_end = at_end,
	.show = show,
	.list_unreached = list_unreached,
};
