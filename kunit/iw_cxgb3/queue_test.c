// SPDX-License-Identifier: GPL-2.0
/* Every cell of the QP's state table, and the requests that a QP sends by skb. */
#include "queue/message.h"
#include "queue/state.h"
#include "ring_rig.h"

static void every_event_has_its_outcome_in_every_state(struct kunit *test)
{
	/* Idle, RTS, closing, terminate, aborting (failing), failed, and done (closed). */
	static const char states[] = "IRCTAFD";
	static const char *const outcomes[T3_QP_NR_EVENTS] = {
		[T3_QP_TO_RESET] =	 "I----II",
		[T3_QP_TO_INIT] =	 "I----II",
		[T3_QP_TO_READY] =	 "IR-----",
		[T3_QP_TO_SQD] =	 "ICCTAFD",
		[T3_QP_TO_SQE] =	 "-T-T---",
		[T3_QP_TO_ERR] =	 "FAAAAFF",
		[T3_QP_FAULT] =		 "-TA----",
		[T3_QP_TERMINATE_CAME] = "-TTT---",
		[T3_QP_TERMINATE_LEFT] = "-T-T---",
		[T3_QP_START] =		 "R------",
		[T3_QP_PEER_CLOSED] =	 "-C-T---",
		[T3_QP_ENDED_UNUSED] =	 "-FFFF--",
		[T3_QP_ENDED_CLOSED] =	 "DDDFF--",
		[T3_QP_ENDED_ABORTED] =	 "FFFFF-F",
	};

	for (int event = 0; event < T3_QP_NR_EVENTS; event++) {
		for (int state = 0; state < T3_QP_NR_STATES; state++) {
			const struct t3_qp_rule *rule = t3_qp_rule(state, event);

			KUNIT_EXPECT_EQ_MSG(test, rule->legal ? states[rule->next] : '-',
					    outcomes[event][state], "%s + %s",
					    t3_qp_state_name(state), t3_qp_event_name(event));
		}
	}
}

static void late_disconnect_does_nothing(struct kunit *test)
{
	for (int state = 0; state < T3_QP_NR_STATES; state++)
		KUNIT_EXPECT_EQ(test, t3_qp_rule(state, T3_QP_TO_SQD)->effects,
				state == T3_QP_RTS ? T3_QP_CLOSE : 0);
}

static void nothing_is_flushed_while_the_adapter_has_it(struct kunit *test)
{
	for (int state = T3_QP_RTS; state <= T3_QP_FAILING; state++) {
		for (int event = 0; event < T3_QP_ENDED_UNUSED; event++) {
			const struct t3_qp_rule *rule = t3_qp_rule(state, event);

			KUNIT_EXPECT_EQ(test, t3_qp_state_flags(rule->next) & 1, 0);
			KUNIT_EXPECT_EQ(test, rule->effects & T3_QP_RESTART, 0);
		}
	}
}

static void rdma_init_has_the_adapters_layout(struct kunit *test)
{
	static const struct t3_init init = { 5, 6, 7, 0x1400, 0x123456000 };
	static const struct t3_link link = {
		.tid = 0x345, .next_seq = 0xdeadbeef, .mss = 1448, .port = 1, .ord = 3, .ird = 8,
		.ready = T3_READY_READ, .initiator = true, .crc = true, .send_markers = true,
	};
	struct ring_rig *rig = test->priv;
	struct t3_init_wr wr = {};

	rig_receive(rig, &rig->qp, 1);
	rig_receive(rig, &rig->qp, 2);
	KUNIT_EXPECT_EQ(test, t3_init_encode(&wr, &init, &rig->qp.wq.setup, &link), 2);
	expect_hex(test, &wr, "10000000 00034500 0000000000000000 00000123 00000005");
	expect_hex(test, (u8 *)&wr + 24, "00000006 00000007 00001400 00000010 0e1f05a8 0015 0002");
	expect_hex(test, (u8 *)&wr + 48, "00000003 00000008 0000000123456000 00000020 deadbeef");

	/* A process has filled its ring with more receives than the queue holds. */
	rig->qp.wq.setup.privileged = false;
	for (int i = 1; i < RIG_SLOTS; i++)
		memcpy(rig->qp.slots[i], rig->qp.slots[0], sizeof(rig->qp.slots[0]));
	KUNIT_EXPECT_EQ(test, t3_init_encode(&wr, &init, &rig->qp.wq.setup, &link), RIG_RECEIVES);
	KUNIT_EXPECT_EQ(test, wr.abilities, 7);
}

static void ready_read_and_terminate_have_the_adapters_layout(struct kunit *test)
{
	struct t3_terminate_wr terminate = {};
	struct t3_ready_wr ready = {};

	t3_ready_encode(&ready, 0x345);
	expect_hex(test, &ready, "16000000 00034500 0000000000000000 01000000 00000001");
	expect_hex(test, (u8 *)&ready + 24, "0000000000000001 00000001 00000000 0000000000000001");
	t3_terminate_encode(&terminate, 0x345, 0x1202);
	expect_hex(test, &terminate, "14000300 00034500 0000000000000000 07000000 00000000");
	expect_hex(test, (u8 *)&terminate + 24, "00000004 00000000 12020000 00000000");
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE(every_event_has_its_outcome_in_every_state),
	KUNIT_CASE(late_disconnect_does_nothing),
	KUNIT_CASE(nothing_is_flushed_while_the_adapter_has_it),
	KUNIT_CASE(rdma_init_has_the_adapters_layout),
	KUNIT_CASE(ready_read_and_terminate_have_the_adapters_layout),
	{}
};

static struct kunit_suite queue_suite = {
	.name = "iw_cxgb3_queue",
	.init = ring_rig_init,
	.test_cases = queue_cases,
};

kunit_test_suite(queue_suite);
