// SPDX-License-Identifier: GPL-2.0
/*
 * What iw_cm is told, after the driver's tell.c, and whether it can bear that.
 *
 * The owner may have destroyed the ID at any time, so it is safe to use only with a reference.
 */
#include "world.h"

static void need_id(const struct host *host)
{
	if (!host->conn.id || !host->id_refs)
		violate(AFTER_DESTROY, "the connection uses an iw_cm ID that it does not hold");
}

static void id_hear(struct host *host, enum news news)
{
	static const char *const names[] = { "success", "failure", "DISCONNECT", "CLOSE" };
	enum phase phase = host->phase;

	say("iw_cm hears of %s", names[news]);
	need_id(host);
	if (phase == OVER || (phase == DISCONNECTED && news == NEWS_DISCONNECT) ||
	    (phase != WAITING && (news == NEWS_UP || news == NEWS_FAILED)))
		violate(SECOND_FINAL, "iw_cm has already had that, or another outcome");
	if (phase == WAITING && (news == NEWS_DISCONNECT || news == NEWS_CLOSE))
		violate(ORDER, "a connection ends that iw_cm never heard was up");
	if (news == NEWS_FAILED && !host->conn.failed)
		violate(ORDER, "a failure has status 0, which iw_cm takes for success");
	host->phase = news == NEWS_UP ? UP : news == NEWS_DISCONNECT ? DISCONNECTED : OVER;
}

void t3_call_bind(struct host *host)
{
	host->conn.id = true;
	host->conn.qp = true;
	host->conn.had_qp = true;
	host->id_refs++;
	host->phase = WAITING;
}

void id_put(struct host *host)
{
	say("drops a reference to the iw_cm ID");
	if (!host->id_refs)
		violate(RELEASE, "the reference to the iw_cm ID is dropped twice");
	host->id_refs--;
}

static void t3_tell_no_more(struct host *host)
{
	id_put(host);
	host->conn.id = false;
}

enum t3_cm_event t3_tell_up(struct host *host)
{
	need_id(host);
	if (maybe())
		return T3_EV_FAULT;
	id_hear(host, NEWS_UP);
	host->conn.up = true;
	return T3_EV_NONE;
}

void t3_tell_peer_closed(struct host *host)
{
	if (!host->conn.up)
		return;
	if (!host->conn.qp)
		violate(AFTER_DESTROY, "the connection uses a QP that it does not hold");
	id_hear(host, NEWS_DISCONNECT);
}

/* An accept hears by returning, and after its success there is nothing more to return. */
void t3_tell_failed(struct host *host)
{
	struct conn *conn = &host->conn;

	if (!conn->id || conn->fall_back)
		return;
	if (!conn->started)
		conn->qp = false;
	if (is_initiator(host) || !conn->up)
		id_hear(host, NEWS_FAILED);
	t3_tell_no_more(host);
}

void t3_tell_end(struct host *host)
{
	struct conn *conn = &host->conn;

	if (conn->fall_back)
		return;
	conn->qp = false;
	if (!conn->up) {
		t3_tell_failed(host);
	} else if (conn->id) {
		id_hear(host, NEWS_CLOSE);
		t3_tell_no_more(host);
	}
}
