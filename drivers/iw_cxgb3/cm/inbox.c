// SPDX-License-Identifier: GPL-2.0
/* Carries notes from any context to a connection's work item, which makes events of them. */
#include "conn.h"

/* The size of &t3_inbox.notes and of &t3_inbox.pending. */
static_assert(T3_NR_NOTES <= 32);

static void t3_conn_kick_locked(struct t3_conn *conn)
{
	lockdep_assert_held(&conn->inbox.lock);
	if (!conn->inbox.shut)
		mod_delayed_work(t3_cm_wq, &conn->work, 0);
}

void t3_conn_kick(struct t3_conn *conn)
{
	guard(spinlock_irqsave)(&conn->inbox.lock);
	t3_conn_kick_locked(conn);
}

void t3_conn_note_locked(struct t3_conn *conn, enum t3_note note)
{
	struct t3_inbox *inbox = &conn->inbox;

	if (inbox->pending & BIT(note))
		return;
	inbox->pending |= BIT(note);
	kfifo_put(&inbox->notes, note);
	t3_conn_kick_locked(conn);
}

void t3_conn_note(struct t3_conn *conn, enum t3_note note)
{
	guard(spinlock_irqsave)(&conn->inbox.lock);
	t3_conn_note_locked(conn, note);
}

void t3_conn_wish(struct t3_carrier *carrier, enum t3_wish wish)
{
	static const enum t3_note notes[] = {
		[T3_WISH_CLOSE] = T3_NOTE_WISH_CLOSE,
		[T3_WISH_TERMINATING] = T3_NOTE_WISH_TERMINATING,
		[T3_WISH_ABORT] = T3_NOTE_WISH_ABORT,
	};

	t3_conn_note(container_of(carrier, struct t3_conn, carrier), notes[wish]);
}

static bool t3_conn_take_note(struct t3_conn *conn, u8 *note)
{
	struct t3_inbox *inbox = &conn->inbox;

	guard(spinlock_irq)(&inbox->lock);
	if (!kfifo_get(&inbox->notes, note))
		return false;
	inbox->pending &= ~BIT(*note);
	conn->news = inbox->news;
	return true;
}

static enum t3_cm_event t3_conn_failure(struct t3_conn *conn, enum t3_cm_event event)
{
	u8 status = conn->news.failure;
	int err = t3_cpl_errno(status);

	/* Only a connect has a use for the difference. */
	if (event == T3_EV_PEER_ABORT && (conn->up || err != -ETIMEDOUT))
		err = -ECONNRESET;
	/* As for a socket whose SYN is answered by a reset. */
	if (event == T3_EV_OPEN_FAILED && err == -ECONNRESET)
		err = -ECONNREFUSED;
	return t3_conn_cause(conn, event, err, "%s (status %u)", t3_cpl_status_text(status),
			     status);
}

static enum t3_cm_event t3_conn_event_of(struct t3_conn *conn, enum t3_note note)
{
	switch (note) {
	case T3_NOTE_SYN:
		return T3_EV_SYN;
	case T3_NOTE_STRAY:
		return T3_EV_STRAY;
	case T3_NOTE_OPENED:
		t3_tcp_free_atid(conn);
		return T3_EV_OPENED;
	case T3_NOTE_OPEN_FAILED:
		return t3_conn_failure(conn, T3_EV_OPEN_FAILED);
	case T3_NOTE_DATA:
		return T3_EV_DATA;
	case T3_NOTE_ACK:
		return conn->news.acks >= conn->acks_due ? T3_EV_ACKED : T3_EV_NONE;
	case T3_NOTE_PEER_CLOSE:
		/* iw_cm has room for only one DISCONNECT. */
		if (conn->peer_closed)
			break;
		conn->peer_closed = true;
		return conn->close_confirmed ? T3_EV_CLOSED : T3_EV_PEER_CLOSE;
	case T3_NOTE_CLOSE_REPLY:
		conn->close_confirmed = !conn->spares[T3_SPARE_CLOSE];
		return conn->close_confirmed && conn->peer_closed ? T3_EV_CLOSED : T3_EV_NONE;
	case T3_NOTE_PEER_ABORT:
	case T3_NOTE_PEER_ABORT_AGAIN:
		return t3_conn_failure(conn, T3_EV_PEER_ABORT);
	case T3_NOTE_ABORT_REPLY:
	case T3_NOTE_ABORT_REPLY_AGAIN:
		return T3_EV_ABORT_REPLY;
	case T3_NOTE_ADVICE:
		t3_path_confirm(conn);
		break;
	case T3_NOTE_TERMINATE:
		/* What follows from it reaches the QP as a notification. */
		if (conn->qp && conn->started)
			t3_qp_terminated(conn->qp, conn->inbox.terminate,
					 conn->news.terminate_bytes);
		break;
	case T3_NOTE_BAD_CLOSE:
		return t3_conn_cause(conn, T3_EV_FAULT, -ECONNRESET,
				     "the adapter could not close it in order (status %u)",
				     conn->news.bad_close);
	case T3_NOTE_GARBLED:
		return t3_conn_cause(conn, T3_EV_FAULT, -EIO,
				     "the adapter's message %#04x is too short",
				     conn->news.garbled);
	case T3_NOTE_WISH_CLOSE:
		return T3_EV_WISH_CLOSE;
	case T3_NOTE_WISH_TERMINATING:
		return T3_EV_WISH_TERMINATING;
	case T3_NOTE_WISH_ABORT:
		return T3_EV_WISH_ABORT;
	case T3_NOTE_NO_INTERFACE:
		/* The neighbour holds the netdev, whose removal waits for it. */
		t3_path_put(conn);
		return t3_conn_cause(conn, T3_EV_FAULT, -ENETDOWN,
				     "its network interface is going away");
	case T3_NOTE_UNLOADING:
		return t3_conn_cause(conn, T3_EV_FAULT, -ENODEV, "the driver is being unloaded");
	case T3_NR_NOTES:
		break;
	}
	return T3_EV_NONE;
}

void t3_conn_read_inbox(struct t3_conn *conn)
{
	u8 note;

	lockdep_assert_held(&conn->mutex);
	while (conn->state != T3_CM_DEAD && t3_conn_take_note(conn, &note))
		t3_conn_step(conn, t3_conn_event_of(conn, note));
}
