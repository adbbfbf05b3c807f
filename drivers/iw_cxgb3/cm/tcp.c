// SPDX-License-Identifier: GPL-2.0
/* Has the adapter open and end a TCP connection. */
#include "conn.h"

static enum t3_cm_event t3_tcp_cannot(struct t3_conn *conn, int err, const char *lacking)
{
	return t3_conn_cause(conn, T3_EV_OPEN_FAILED, err, "there is no %s left", lacking);
}

enum t3_cm_event t3_tcp_open(struct t3_conn *conn)
{
	struct t3_cpl cpl;
	int atid;

	if (t3_path_hold_neighbour(conn))
		return t3_tcp_cannot(conn, -ENOBUFS, "room in the adapter's neighbour table");
	atid = cxgb3_alloc_atid(conn->cm->lower, &t3_client, conn);
	if (atid < 0)
		return t3_tcp_cannot(conn, -ENOMEM, "room in the adapter's connection table");
	scoped_guard(spinlock_irq, &conn->inbox.lock)
		conn->inbox.atid = atid;

	t3_cpl_open(&cpl, atid, &conn->tuple, &conn->path.way);
	return t3_path_send_first(conn, &cpl) ? t3_tcp_cannot(conn, -ENOMEM, "memory") : T3_EV_NONE;
}

enum t3_cm_event t3_tcp_answer_syn(struct t3_conn *conn)
{
	struct t3_cpl cpl;

	if (t3_path_hold_neighbour(conn))
		return t3_tcp_cannot(conn, -ENOBUFS, "room in the adapter's neighbour table");
	t3_cpl_answer_syn(&cpl, conn->news.tid, conn->tuple.peer_ip, &conn->path.way);
	return t3_path_send_first(conn, &cpl) ? t3_tcp_cannot(conn, -ENOMEM, "memory") : T3_EV_NONE;
}

/* Sends at most once. It fails only without an adapter, and then t3_cm_sever() follows. */
static enum t3_cm_event t3_tcp_send_spare(struct t3_conn *conn, enum t3_spare spare,
					  const struct t3_cpl *cpl)
{
	if (conn->spares[spare])
		t3_cpl_send(conn->cm->dev, cpl, conn->spares[spare]);
	conn->spares[spare] = NULL;
	return T3_EV_NONE;
}

/* On later chips, giving back the ID is the refusal. */
enum t3_cm_event t3_tcp_refuse_syn(struct t3_conn *conn)
{
	struct t3_cpl cpl;

	if (conn->cm->dev->silicon != T3_SILICON_A)
		return T3_EV_NONE;
	t3_cpl_refuse_syn(&cpl, conn->news.tid, conn->tuple.peer_ip);
	return t3_tcp_send_spare(conn, T3_SPARE_ABORT, &cpl);
}

enum t3_cm_event t3_tcp_close(struct t3_conn *conn)
{
	struct t3_cpl cpl;

	t3_path_confirm(conn);
	t3_cpl_close(&cpl, conn->news.tid);
	return t3_tcp_send_spare(conn, T3_SPARE_CLOSE, &cpl);
}

enum t3_cm_event t3_tcp_abort(struct t3_conn *conn)
{
	struct t3_cpl cpl;

	t3_cpl_abort(&cpl, conn->news.tid);
	return t3_tcp_send_spare(conn, T3_SPARE_ABORT, &cpl);
}

enum t3_cm_event t3_tcp_answer_abort(struct t3_conn *conn)
{
	struct t3_cpl cpl;

	t3_cpl_answer_abort(&cpl, conn->news.tid);
	return t3_tcp_send_spare(conn, T3_SPARE_ANSWER_ABORT, &cpl);
}

void t3_tcp_free_atid(struct t3_conn *conn)
{
	u32 atid = T3_NO_ID;

	scoped_guard(spinlock_irq, &conn->inbox.lock)
		swap(atid, conn->inbox.atid);
	if (atid != T3_NO_ID)
		cxgb3_free_atid(conn->cm->lower, atid);
}

/*
 * Takes no more messages, and returns the TID or %T3_NO_ID. The adapter keeps a TID until its
 * ABORT_REQ_RSS is answered, and the note of one may still be unread.
 */
u32 t3_tcp_let_go(struct t3_conn *conn)
{
	bool reset = false;
	u32 tid = T3_NO_ID;

	scoped_guard(spinlock_irq, &conn->inbox.lock) {
		swap(tid, conn->inbox.news.tid);
		reset = conn->inbox.peer_aborts;
	}
	if (reset && tid != T3_NO_ID) {
		conn->news.tid = tid;
		t3_tcp_answer_abort(conn);
	}
	return tid;
}

enum t3_cm_event t3_tcp_free(struct t3_conn *conn)
{
	struct t3_cm *cm = conn->cm;
	u32 tid;

	/* First, since an ACT_ESTABLISH could still bring a TID. */
	t3_tcp_free_atid(conn);
	tid = t3_tcp_let_go(conn);
	if (tid != T3_NO_ID) {
		guard(spinlock_bh)(&cm->tid_lock);
		cxgb3_remove_tid(cm->lower, conn, tid);
	}
	t3_path_put(conn);
	return T3_EV_NONE;
}
