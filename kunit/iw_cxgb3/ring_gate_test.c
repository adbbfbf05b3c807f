// SPDX-License-Identifier: GPL-2.0
/* Gates: no send passes one, and none is lost or reordered behind one. */
#include "ring_rig.h"

#define STAG 0xb107

static void post_gate(struct ring_rig *rig, struct rig_qp *qp, u64 id, bool signalled)
{
	static const u64 page = 0x5000;
	const struct t3_fastreg region = {
		.start = page, .bytes = 1, .pages = &page, .nr_pages = 1, .page_shift = 12,
	};
	const struct t3_send send = {
		.id = id, .opcode = T3_OP_FASTREG, .stag = STAG + id, .fastreg = &region,
		.signalled = signalled, .gate = true,
	};

	KUNIT_ASSERT_EQ(rig->test, t3_wq_send(&qp->wq, &send), 0);
}

/* Returns whether an event is owed. */
static bool pass_gate(struct ring_rig *rig, struct rig_qp *qp, u64 id)
{
	u32 stag = 0;

	KUNIT_ASSERT_EQ(rig->test, t3_wq_gate(&qp->wq, &stag), T3_GATE_REACHED);
	KUNIT_EXPECT_EQ(rig->test, stag, STAG + id);
	return t3_wq_open_gate(&qp->wq);
}

static void expect_gate(struct ring_rig *rig, enum t3_gate gate)
{
	u32 stag;

	KUNIT_EXPECT_EQ(rig->test, t3_wq_gate(&rig->qp.wq, &stag), gate);
}

static void sends_wait_and_receives_pass(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	post_gate(rig, &rig->qp, 10, false);
	rig_post(rig, 11, T3_OP_SEND, true);
	rig_receive(rig, &rig->qp, 20);
	/* The gate asks for a CQE, though its owner does not. */
	expect_hex(test, rig->qp.slots[0], "19c00100 80000006");
	expect_hex(test, rig->qp.slots[1], "17c00100 8000000d");
	KUNIT_EXPECT_NULL(test, memchr_inv(rig->qp.slots[2], 0, 128));
	expect_gate(rig, T3_GATE_AHEAD);

	rig_cqe(rig, &rig->qp, SENT(10), 0, 0, 0);
	rig_expect_none(rig);
	KUNIT_EXPECT_EQ(test, rig->gates_reached, 1);
	KUNIT_EXPECT_FALSE(test, pass_gate(rig, &rig->qp, 10));
	expect_gate(rig, T3_GATE_NONE);
	expect_hex(test, rig->qp.slots[2], "14c00100 80000006");
	expect_hex(test, rig->qp.slots[2] + 16,
		   "03000000 00000000 00000064 00000001 000004ff 00000064 00000000 00001000");
	expect_hex(test, rig->qp.slots[2] + 120, "00000000 00000001");

	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	rig_expect(rig, 11, 0);
	rig_expect_none(rig);
}

static void gates_open_one_at_a_time_without_a_poll(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	/* Enough to go round the ring and the room for waiting. */
	for (u32 count = 0; count < 2 * RIG_SLOTS; count += 4) {
		post_gate(rig, &rig->qp, count, false);
		rig_post(rig, count + 1, T3_OP_WRITE, false);
		post_gate(rig, &rig->qp, count + 2, true);
		rig_post(rig, count + 3, T3_OP_SEND, true);
		KUNIT_EXPECT_EQ(test, rig->qp.wq.produced, count + 1);

		rig_cqe(rig, &rig->qp, SENT(10), 0, count, 0);
		KUNIT_EXPECT_FALSE(test, pass_gate(rig, &rig->qp, count));
		KUNIT_EXPECT_EQ(test, rig->qp.wq.produced, count + 3);
		expect_gate(rig, T3_GATE_AHEAD);
		rig_cqe(rig, &rig->qp, SENT(10), 0, count + 2, 0);
		KUNIT_EXPECT_TRUE(test, pass_gate(rig, &rig->qp, count + 2));
		KUNIT_EXPECT_EQ(test, rig->qp.slots[(count + 3) % RIG_SLOTS][4] >> 7,
				count < RIG_SLOTS);

		rig_cqe(rig, &rig->qp, SENT(3), 0, count + 3, 0);
		rig_expect(rig, count + 2, 0);
		rig_expect(rig, count + 3, 0);
		rig_expect_none(rig);
	}
	KUNIT_EXPECT_EQ(test, rig->faults + rig->gates_reached, 0);
}

static void signalled_gate_completes_only_when_opened(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	post_gate(rig, &rig->qp, 10, true);
	post_gate(rig, &rig->other, 30, true);
	rig_cqe(rig, &rig->qp, SENT(10), 0, 0, 0);
	rig_cqe(rig, &rig->other, SENT(10), 0, 0, 0);
	rig_expect_none(rig);
	KUNIT_EXPECT_FALSE(test, t3_cq_has_backlog(&rig->cq));

	KUNIT_EXPECT_TRUE(test, pass_gate(rig, &rig->qp, 10));
	KUNIT_EXPECT_TRUE(test, pass_gate(rig, &rig->other, 30));
	rig_expect(rig, 10, 0);
	KUNIT_EXPECT_TRUE(test, t3_cq_has_backlog(&rig->cq));
	t3_wq_detach(&rig->qp.wq);
	rig_expect(rig, 30, 0);
	rig_expect_none(rig);
}

static void refused_gate_never_opens(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	post_gate(rig, &rig->qp, 10, false);
	rig_post(rig, 11, T3_OP_SEND, true);
	rig_cqe(rig, &rig->qp, SENT(10) | WITH(0x01), 0, 0, 0);
	expect_gate(rig, T3_GATE_AHEAD);
	rig_expect(rig, 10, 0x01);
	expect_gate(rig, T3_GATE_NONE);
	rig_flush(rig, &rig->qp);
	rig_expect(rig, 11, 0x0c);
	KUNIT_EXPECT_EQ(test, rig->qp.wq.produced, 1);
}

static void flush_overtakes_an_opening(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	post_gate(rig, &rig->qp, 10, true);
	rig_post(rig, 11, T3_OP_SEND, false);
	rig_cqe(rig, &rig->qp, SENT(10), 0, 0, 0);
	expect_gate(rig, T3_GATE_REACHED);
	rig_flush(rig, &rig->qp);
	KUNIT_EXPECT_FALSE(test, t3_wq_open_gate(&rig->qp.wq));
	rig_expect(rig, 10, 0x0c);
	rig_expect(rig, 11, 0x0c);
	rig_expect_none(rig);
	KUNIT_EXPECT_EQ(test, rig->qp.wq.produced, 1);
}

static struct kunit_case ring_gate_cases[] = {
	KUNIT_CASE(sends_wait_and_receives_pass),
	KUNIT_CASE(gates_open_one_at_a_time_without_a_poll),
	KUNIT_CASE(signalled_gate_completes_only_when_opened),
	KUNIT_CASE(refused_gate_never_opens),
	KUNIT_CASE(flush_overtakes_an_opening),
	{}
};

static struct kunit_suite ring_gate_suite = {
	.name = "iw_cxgb3_ring_gate",
	.init = ring_rig_init,
	.test_cases = ring_gate_cases,
};

kunit_test_suite(ring_gate_suite);
