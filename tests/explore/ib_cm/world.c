// SPDX-License-Identifier: GPL-2.0
/*
 * The moves of the ib_cm model. No arrival is due, and no destroy, so each ID must come to rest by
 * its own clock and its owner's answers, however long the peer is silent.
 */
#include "world.h"

struct world world;
struct limits limits = { .actives = 1, .passives = 1, .tries = 1 };

static void cm_worker_tell_established(struct conn *conn)
{
	say("ID %u's worker sees that data has arrived", id_of(conn));
	conn->tell_established = false;
	if (conn->state == IB_CM_ESTABLISHED)
		owner_hear(conn, IB_CM_USER_ESTABLISHED);
}

static void cm_inbox_take(struct conn *conn)
{
	const struct msg *msg = msg_of(conn->inbox);

	say("ID %u's worker takes %s", id_of(conn), msg_text(msg));
	conn->inbox = 0;
	cm_receive(conn, msg);
}

static void cm_worker_watch_clock(struct conn *conn)
{
	struct cm_step step = cm_conn_peek(conn, CM_TIMEOUT);

	conn->clock_runs = false;
	cm_conn_step(conn, CM_TIMEOUT);
	if (!step.legal)
		violate(CONTRACT, "the clock runs in a state that waits for nothing");
	if (step.effects & CM_NOTIFY)
		owner_hear(conn, step.notice);
}

/* The driver takes these in an order, but a call can come between its looks. So any goes first. */
static void cm_worker_serve(struct conn *conn)
{
	void (*jobs[3])(struct conn *conn);
	unsigned int count = 0;

	if (conn->tell_established)
		jobs[count++] = cm_worker_tell_established;
	if (conn->inbox)
		jobs[count++] = cm_inbox_take;
	if (conn->clock_runs)
		jobs[count++] = cm_worker_watch_clock;
	if (count) {
		due();
		jobs[choose(count)](conn);
	}
}

static void move_id(struct conn *conn)
{
	if (conn->life == FREED)
		return;
	if (conn->unowned)
		cm_request_offer(conn);
	else if (conn->life == LIVE && maybe())
		owner_call(conn);
	else if (conn->busy)
		owner_return(conn);
	else
		cm_worker_serve(conn);
}

static void move(void)
{
	unsigned int id = choose(nr_ids() + 1);
	const struct world before = world;
	const struct msg *msg;

	if (limits.actives + limits.passives > MAX_IDS)
		die("the model has room for four IDs");
	msg = id ? NULL : wire_choose();
	if (id) {
		move_id(conn_of(id));
	} else if (msg) {
		say("%s arrives", msg_text(msg));
		cm_dispatch(msg);
	}
	if (memcmp(&world, &before, sizeof(world)))
		wire_tidy();
}

static bool at_end(void)
{
	for (unsigned int id = 1; id <= nr_ids(); id++) {
		const struct conn *conn = conn_of(id);

		if (conn->busy || (conn->state != IB_CM_IDLE && conn->state != IB_CM_LISTEN) ||
		    (conn->phase != UNUSED && conn->phase < OVER))
			return false;
	}
	return true;
}

static void show(void)
{
	static const char *const lives[] = { "live", "being destroyed", "freed" };

	for (unsigned int id = 1; id <= nr_ids(); id++) {
		const struct conn *conn = conn_of(id);

		printf("ID %u is %s, in %s (%s), and its clock %s\n", id, lives[conn->life],
		       cm_state_name(conn->state), cm_lap_state_name(conn->lap_state),
		       conn->clock_runs ? "runs" : "stands");
	}
}

const struct model model = {
	.world = &world,
	.size = sizeof(world),
	.bounds = (const struct bound[]) {
		{ "actives", &limits.actives, MAX_IDS - 1 },
		{ "passives", &limits.passives, MAX_IDS - 1 },
		{ "tries", &limits.tries, 3 },
		{ "laps", &limits.laps, 3 },
		{ "prune", &limits.prune, 1 },
		{}
	},
	.move = move,
	.at_end = at_end,
	.show = show,
	.list_unreached = list_unreached,
};
