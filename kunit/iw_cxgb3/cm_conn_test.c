// SPDX-License-Identifier: GPL-2.0
/* Messages that a connection gets twice, or just as it ends. Its work item never runs. */
#include "cm/conn.h"
#include "queue/private.h"
#include "res_rig.h"

#define TID 0x1234

struct conn_rig {
	struct t3_cm cm;
	struct t3_qp qp;
	struct iw_cm_id id;
	struct t3_conn *conn;
	int disconnects;
};

static int count_disconnects(struct iw_cm_id *id, struct iw_cm_event *event)
{
	if (event->event == IW_CM_EVENT_DISCONNECT)
		container_of(id, struct conn_rig, id)->disconnects++;
	return 0;
}

static struct conn_rig *conn_rig_make(struct kunit *test)
{
	struct conn_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	struct res_rig *adapter = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	adapter->lower.ulp = &adapter->dev;
	adapter->dev.cm = &rig->cm;
	rig->cm.dev = &adapter->dev;
	rig->conn = t3_conn_alloc(&rig->cm, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig->conn);
	rig->conn->inbox.shut = true;
	rig->conn->inbox.news.tid = TID;
	return rig;
}

/* @status is that of an ABORT_REQ_RSS. */
static void deliver(struct kunit *test, struct t3_conn *conn, u8 opcode, u8 status)
{
	struct sk_buff *skb = t3_wr_alloc(16, T3_LANE_OFFLOAD, GFP_KERNEL);
	struct res_rig *adapter = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, skb);
	put_unaligned_be32(opcode << 24 | TID, skb->data);
	skb->data[9] = status;
	skb->csum = (__force __wsum)cpu_to_be32(opcode << 24);
	if (t3_cm_handlers[opcode](&adapter->lower, skb, conn))
		consume_skb(skb);
}

/* Whether an ABORT_RPL for the TID has gone out since the last call. */
static bool answered(struct kunit *test)
{
	struct res_rig *adapter = test->priv;
	struct sk_buff *skb = xchg(&adapter->sent, NULL);
	bool found = skb && skb->len == 24 && get_unaligned_be32(skb->data + 8) == 0x0b001234;

	consume_skb(skb);
	return found;
}

static void t3_cm_unread_reset_is_answered(struct kunit *test)
{
	struct t3_conn *conn = conn_rig_make(test)->conn;

	deliver(test, conn, T3_CPL_ABORT_REQ_RSS, T3_CPL_RESET);
	KUNIT_EXPECT_FALSE(test, answered(test));
	KUNIT_EXPECT_EQ(test, t3_tcp_let_go(conn), TID);
	KUNIT_EXPECT_TRUE(test, answered(test));
	t3_conn_put(conn);
}

static void t3_cm_late_reset_is_answered(struct kunit *test)
{
	struct t3_conn *conn = conn_rig_make(test)->conn;

	KUNIT_EXPECT_EQ(test, t3_tcp_let_go(conn), TID);
	deliver(test, conn, T3_CPL_ABORT_REQ_RSS, T3_CPL_RETRANSMIT_ADVICE);
	KUNIT_EXPECT_FALSE(test, answered(test));
	deliver(test, conn, T3_CPL_ABORT_REQ_RSS, T3_CPL_RESET);
	KUNIT_EXPECT_TRUE(test, answered(test));
	t3_conn_put(conn);
}

static void t3_cm_repeated_close_is_told_once(struct kunit *test)
{
	struct conn_rig *rig = conn_rig_make(test);
	struct t3_conn *conn = rig->conn;

	spin_lock_init(&rig->qp.lock);
	rig->qp.state = T3_QP_CLOSING;
	rig->id.event_handler = count_disconnects;
	conn->state = T3_CM_CLOSING;
	conn->up = true;
	conn->id = &rig->id;
	conn->qp = &rig->qp;
	for (int i = 0; i < 2; i++) {
		deliver(test, conn, T3_CPL_PEER_CLOSE, 0);
		t3_conn_enter(conn);
		t3_conn_leave(conn);
	}
	KUNIT_EXPECT_EQ(test, rig->disconnects, 1);
	t3_conn_put(conn);
}

static struct kunit_case t3_cm_conn_cases[] = {
	KUNIT_CASE(t3_cm_unread_reset_is_answered),
	KUNIT_CASE(t3_cm_late_reset_is_answered),
	KUNIT_CASE(t3_cm_repeated_close_is_told_once),
	{}
};

static struct kunit_suite t3_cm_conn_suite = {
	.name = "iw_cxgb3_cm_conn",
	.init = res_rig_init,
	.exit = res_rig_exit,
	.test_cases = t3_cm_conn_cases,
};

kunit_test_suite(t3_cm_conn_suite);
