// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the adapter's CPL messages, in softirq. Each is checked, and then at most leaves a note:
 * no skb is ever queued.
 *
 * cxgb3 finds a message's context without a lock, so the connection may have given back the ID.
 */
#include "conn.h"

#define AT_TUPLE 4
#define AT_PARENT 16
#define AT_OPEN_STATUS 23
#define AT_OPTIONS 22
#define AT_SEND_SEQ 24
#define AT_RECEIVE_SEQ 28
#define AT_SYN_PORT 38
#define SYN_PORT BIT(6)
#define AT_DATA_LENGTH 6
#define AT_DATA 16
#define AT_ACKS 4
#define AT_STATUS 7
#define AT_ABORT_STATUS 9
#define AT_TERMINATE 8

/* As much as is read of the longest message. */
#define T3_MESSAGE_BYTES 40

struct t3_message {
	struct t3_cm *cm;
	struct sk_buff *skb;	/* NULL once a handler has sent it back */
	void *context;
	u32 id;
	u8 opcode;
	u8 bytes[T3_MESSAGE_BYTES];
};

static u32 t3_message_word(const struct t3_message *msg, unsigned int at)
{
	return get_unaligned_be32(msg->bytes + at);
}

static struct t3_cpl_tuple t3_message_tuple(const struct t3_message *msg)
{
	struct t3_cpl_tuple tuple;

	memcpy(&tuple, msg->bytes + AT_TUPLE, sizeof(tuple));
	return tuple;
}

/* Needs no memory. cxgb3_queue_tid_release() would also wipe out the ID's next user, at times. */
static void t3_message_answer(struct t3_message *msg, const struct t3_cpl *cpl)
{
	t3_cpl_send(msg->cm->dev, cpl, msg->skb);
	msg->skb = NULL;
}

static bool t3_status_is_advice(u8 status)
{
	return status == T3_CPL_RETRANSMIT_ADVICE || status == T3_CPL_PERSIST_ADVICE;
}

/* Messages for a listener */

static void t3_on_listener_opened(struct t3_message *msg)
{
	t3_listener_opened(msg->context, msg->bytes[AT_OPEN_STATUS]);
}

static void t3_on_listener_closed(struct t3_message *msg)
{
	t3_listener_closed(msg->context);
}

/* Starts a connection that the adapter has an ID for. Only a SYN has a @listener. */
static int t3_adopt(struct t3_message *msg, struct t3_listener *listener)
{
	struct t3_conn *conn = t3_conn_alloc(msg->cm, GFP_ATOMIC | __GFP_NOWARN);
	struct t3_cpl_tuple tuple = t3_message_tuple(msg);
	struct t3_cm *cm = msg->cm;
	int err = -ENOMEM;

	if (!conn)
		goto refuse;
	conn->tuple = tuple;
	if (listener) {
		conn->path.way.tos = FIELD_GET(T3_CPL_TOS, t3_message_word(msg, AT_PARENT));
		conn->path.way.port = FIELD_GET(SYN_PORT, msg->bytes[AT_SYN_PORT]);
		err = t3_listener_admit(listener, conn);
		if (err) {
			t3_conn_put(conn);
			return err;
		}
	}
	conn->inbox.news.tid = msg->id;
	err = t3_conn_publish(conn);
	if (err)
		goto dismiss;

	spin_lock_bh(&cm->tid_lock);
	cxgb3_insert_tid(cm->lower, &t3_client, conn, msg->id);
	spin_unlock_bh(&cm->tid_lock);
	t3_conn_note(conn, listener ? T3_NOTE_SYN : T3_NOTE_STRAY);
	return 0;

dismiss:
	t3_listener_dismiss(conn);
	t3_conn_put(conn);
refuse:
	return t3_refuse(cm->dev, err, "connection of %s refused: %s", t3_tuple_text(&tuple),
			 err == -ENOMEM ? "there is no memory" : "the adapter is going away");
}

static void t3_on_syn(struct t3_message *msg)
{
	struct t3_cpl cpl;

	if (!t3_adopt(msg, msg->context))
		return;
	if (msg->cm->dev->silicon == T3_SILICON_A)
		t3_cpl_refuse_syn(&cpl, msg->id, t3_message_tuple(msg).peer_ip);
	else
		t3_cpl_release(&cpl, msg->id);
	t3_message_answer(msg, &cpl);
}

/* Messages for a connect. The ID may have been given up, and have a new user. */

static bool t3_answers_connect(const struct t3_message *msg, const struct t3_conn *conn)
{
	lockdep_assert_held(&conn->inbox.lock);
	return conn->inbox.atid == FIELD_GET(T3_CPL_ID, t3_message_word(msg, AT_PARENT)) &&
	       !conn->inbox.open_answered;
}

static void t3_release_tid(struct t3_message *msg)
{
	struct t3_cpl cpl;

	if (msg->cm->dev->silicon != T3_SILICON_A && msg->id < msg->cm->nr_tids) {
		t3_cpl_release(&cpl, msg->id);
		t3_message_answer(msg, &cpl);
	}
}

static void t3_on_opened(struct t3_message *msg, struct t3_conn *conn)
{
	struct t3_news *news = &conn->inbox.news;

	news->options = get_unaligned_be16(msg->bytes + AT_OPTIONS);
	news->send_seq = t3_message_word(msg, AT_SEND_SEQ);
	news->receive_seq = t3_message_word(msg, AT_RECEIVE_SEQ);
	t3_conn_note_locked(conn, T3_NOTE_OPENED);
}

/* The ID is entered here, since the next message may already name it. */
static bool t3_take_connected(struct t3_message *msg, struct t3_conn *conn)
{
	struct t3_cpl_tuple tuple = t3_message_tuple(msg);

	guard(spinlock_bh)(&msg->cm->tid_lock);
	guard(spinlock_irqsave)(&conn->inbox.lock);
	if (!t3_answers_connect(msg, conn) || memcmp(&tuple, &conn->tuple, sizeof(tuple)))
		return false;
	conn->inbox.open_answered = true;
	conn->inbox.news.tid = msg->id;
	cxgb3_insert_tid(msg->cm->lower, &t3_client, conn, msg->id);
	t3_on_opened(msg, conn);
	return true;
}

static void t3_on_connected(struct t3_message *msg)
{
	if (!t3_take_connected(msg, msg->context) && t3_adopt(msg, NULL))
		t3_release_tid(msg);
}

static void t3_on_connect_failed(struct t3_message *msg)
{
	u8 status = msg->bytes[AT_OPEN_STATUS];
	struct t3_conn *conn = msg->context;

	if (t3_status_is_advice(status)) {
		t3_conn_note(conn, T3_NOTE_ADVICE);
		return;
	}
	/* With these, the adapter never got as far as picking an ID. */
	if (status != T3_CPL_TABLE_FULL && status != T3_CPL_IN_USE && status != T3_CPL_ARP_MISS)
		t3_release_tid(msg);

	guard(spinlock_irqsave)(&conn->inbox.lock);
	if (t3_answers_connect(msg, conn)) {
		conn->inbox.open_answered = true;
		conn->inbox.news.failure = status;
		t3_conn_note_locked(conn, T3_NOTE_OPEN_FAILED);
	}
}

/* Messages for a connection. Its inbox is locked. */

static void t3_on_garbled(struct t3_message *msg, struct t3_conn *conn)
{
	conn->inbox.news.garbled = msg->opcode;
	t3_conn_note_locked(conn, T3_NOTE_GARBLED);
}

static void t3_on_data(struct t3_message *msg, struct t3_conn *conn)
{
	unsigned int length = get_unaligned_be16(msg->bytes + AT_DATA_LENGTH);
	struct t3_inbox *inbox = &conn->inbox;
	unsigned int filled = inbox->news.frame_bytes;
	unsigned int kept = min_t(unsigned int, length, sizeof(inbox->frame) - filled);

	/* A full buffer has a note that ends the connection. */
	if (!kept)
		return;
	if (length > msg->skb->len - AT_DATA ||
	    skb_copy_bits(msg->skb, AT_DATA, inbox->frame + filled, kept)) {
		t3_on_garbled(msg, conn);
		return;
	}
	inbox->news.frame_bytes += kept;
	t3_conn_note_locked(conn, T3_NOTE_DATA);
}

static void t3_on_ack(struct t3_message *msg, struct t3_conn *conn)
{
	conn->inbox.news.acks += get_unaligned_be16(msg->bytes + AT_ACKS);
	t3_conn_note_locked(conn, T3_NOTE_ACK);
}

static void t3_on_peer_close(struct t3_message *msg, struct t3_conn *conn)
{
	t3_conn_note_locked(conn, T3_NOTE_PEER_CLOSE);
}

static void t3_on_close_status(struct t3_message *msg, struct t3_conn *conn)
{
	if (msg->bytes[AT_STATUS] != T3_CPL_OK) {
		conn->inbox.news.bad_close = msg->bytes[AT_STATUS];
		t3_conn_note_locked(conn, T3_NOTE_BAD_CLOSE);
	}
}

static void t3_on_close_reply(struct t3_message *msg, struct t3_conn *conn)
{
	t3_on_close_status(msg, conn);
	t3_conn_note_locked(conn, T3_NOTE_CLOSE_REPLY);
}

static void t3_on_peer_abort(struct t3_message *msg, struct t3_conn *conn)
{
	u8 status = msg->bytes[AT_ABORT_STATUS];
	struct t3_inbox *inbox = &conn->inbox;

	if (t3_status_is_advice(status)) {
		t3_conn_note_locked(conn, T3_NOTE_ADVICE);
	} else if (!inbox->peer_aborts) {
		inbox->peer_aborts = 1;
		inbox->news.failure = status;
		t3_conn_note_locked(conn, T3_NOTE_PEER_ABORT);
	} else if (inbox->peer_aborts == 1) {
		inbox->peer_aborts = 2;
		t3_conn_note_locked(conn, T3_NOTE_PEER_ABORT_AGAIN);
	}
}

static void t3_on_abort_reply(struct t3_message *msg, struct t3_conn *conn)
{
	bool again = conn->inbox.pending & BIT(T3_NOTE_ABORT_REPLY);

	t3_conn_note_locked(conn, again ? T3_NOTE_ABORT_REPLY_AGAIN : T3_NOTE_ABORT_REPLY);
}

static void t3_on_terminate(struct t3_message *msg, struct t3_conn *conn)
{
	struct t3_inbox *inbox = &conn->inbox;
	u8 length = min_t(unsigned int, msg->skb->len - AT_TERMINATE, sizeof(inbox->terminate));

	if (inbox->news.terminate_bytes ||
	    skb_copy_bits(msg->skb, AT_TERMINATE, inbox->terminate, length))
		return;
	inbox->news.terminate_bytes = length;
	t3_conn_note_locked(conn, T3_NOTE_TERMINATE);
}

/* The connection has let go of its ID. A moment later, cxgb3 would answer in our place. */
static void t3_on_late_abort(struct t3_message *msg)
{
	struct sk_buff *skb;
	struct t3_cpl cpl;

	if (t3_status_is_advice(msg->bytes[AT_ABORT_STATUS]))
		return;
	t3_cpl_answer_abort(&cpl, msg->id);
	skb = t3_wr_alloc(cpl.length, cpl.lane, GFP_ATOMIC | __GFP_NOWARN);
	if (skb)
		t3_cpl_send(msg->cm->dev, &cpl, skb);
}

/**
 * struct t3_message_kind - How a message is handled
 * @min_bytes: how much of it must be there
 * @on_tid: the handler, if the message is for a connection that has its ID
 * @on_other: the handler otherwise
 */
struct t3_message_kind {
	u8 min_bytes;
	void (*on_tid)(struct t3_message *msg, struct t3_conn *conn);
	void (*on_other)(struct t3_message *msg);
};

static void t3_dispatch(struct t3_message *msg, const struct t3_message_kind *kind)
{
	bool whole = msg->skb->len >= kind->min_bytes;

	if (kind->on_tid) {
		struct t3_conn *conn = msg->context;

		scoped_guard(spinlock_irqsave, &conn->inbox.lock) {
			if (conn->inbox.news.tid != T3_NO_ID) {
				(whole ? kind->on_tid : t3_on_garbled)(msg, conn);
				return;
			}
		}
		if (whole && msg->opcode == T3_CPL_ABORT_REQ_RSS)
			t3_on_late_abort(msg);
	} else if (whole) {
		kind->on_other(msg);
	} else {
		t3_refuse(msg->cm->dev, -EIO,
			  "the adapter's message %#04x is dropped: it has %u bytes, and needs %u",
			  msg->opcode, msg->skb->len, kind->min_bytes);
	}
}

static const struct t3_message_kind t3_message_kinds[NUM_CPL_CMDS] = {
	[T3_CPL_PASS_OPEN_RPL] = { 24, .on_other = t3_on_listener_opened },
	[T3_CPL_CLOSE_LISTSRV_RPL] = { 8, .on_other = t3_on_listener_closed },
	[T3_CPL_PASS_ACCEPT_REQ] = { 40, .on_other = t3_on_syn },
	[T3_CPL_ACT_ESTABLISH] = { 32, .on_other = t3_on_connected },
	[T3_CPL_ACT_OPEN_RPL] = { 24, .on_other = t3_on_connect_failed },
	[T3_CPL_PASS_ESTABLISH] = { 32, t3_on_opened },
	[T3_CPL_RX_DATA] = { AT_DATA, t3_on_data },
	[T3_CPL_TX_DMA_ACK] = { 8, t3_on_ack },
	[T3_CPL_PEER_CLOSE] = { 8, t3_on_peer_close },
	[T3_CPL_CLOSE_CON_RPL] = { 8, t3_on_close_reply },
	[T3_CPL_RDMA_EC_STATUS] = { 8, t3_on_close_status },
	[T3_CPL_ABORT_REQ_RSS] = { 16, t3_on_peer_abort },
	[T3_CPL_ABORT_RPL_RSS] = { 16, t3_on_abort_reply },
	[T3_CPL_ABORT_RPL] = { 16, t3_on_abort_reply },
	[T3_CPL_RDMA_TERMINATE] = { AT_TERMINATE, t3_on_terminate },
};

/* The opcode in the response, which cxgb3 keeps in the checksum field. A TERMINATE has no other. */
static u8 t3_opcode_of(const struct sk_buff *skb)
{
	return FIELD_GET(T3_CPL_OPCODE, be32_to_cpu((__force __be32)skb->csum));
}

/* cxgb3 has chosen the kind of @context by the same opcode. */
static int t3_receive(struct t3cdev *lower, struct sk_buff *skb, void *context)
{
	struct t3_message msg = { .skb = skb, .context = context, .opcode = t3_opcode_of(skb) };
	struct t3_dev *dev;

	guard(rcu)();
	dev = t3_dev_of(lower);
	if (!dev || !context || msg.opcode >= NUM_CPL_CMDS ||
	    !t3_message_kinds[msg.opcode].min_bytes ||
	    skb_copy_bits(skb, 0, msg.bytes, min_t(unsigned int, skb->len, sizeof(msg.bytes))))
		return CPL_RET_BUF_DONE;

	msg.cm = dev->cm;
	msg.id = FIELD_GET(T3_CPL_ID, t3_message_word(&msg, 0));
	t3_dispatch(&msg, &t3_message_kinds[msg.opcode]);
	return msg.skb ? CPL_RET_BUF_DONE : 0;
}

cxgb3_cpl_handler_func t3_cm_handlers[NUM_CPL_CMDS];

void t3_receive_init(void)
{
	for (int opcode = 0; opcode < NUM_CPL_CMDS; opcode++)
		if (t3_message_kinds[opcode].min_bytes)
			t3_cm_handlers[opcode] = t3_receive;
}
