// SPDX-License-Identifier: GPL-2.0
/* Flushing: each request ends once, in order, and after the CQEs that came before. */
#include "ring_rig.h"

static void each_unfinished_request_is_flushed(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_WRITE, false);
	rig_post(rig, 11, T3_OP_SEND, true);
	rig_post(rig, 12, T3_OP_READ, true);
	rig_post(rig, 13, T3_OP_SEND, true);
	rig_post(rig, 14, T3_OP_WRITE, false);
	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->qp, 21);
	rig_receive(rig, &rig->other, 30);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 3, 0);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 1);
	rig_flush(rig, &rig->qp);

	rig_expect(rig, 11, 0);
	rig_expect(rig, 20, 0);
	rig_expect(rig, 21, 0x0c);
	for (int id = 12; id <= 14; id++)
		rig_expect(rig, id, 0x0c);
	rig_expect_none(rig);
	KUNIT_EXPECT_FALSE(test, t3_cq_has_backlog(&rig->cq));
}

static void notified_error_reaches_its_request(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_WRITE, false);
	rig_post(rig, 11, T3_OP_WRITE, false);
	rig_post(rig, 12, T3_OP_SEND, true);
	rig_receive(rig, &rig->qp, 20);
	rig_cqe_fill(&rig->qp.cause, RIG_QPID, SENT(0) | WITH(0x01), 0, 1, 0);
	rig_flush(rig, &rig->qp);
	rig_expect(rig, 20, 0x0c);
	rig_expect(rig, 11, 0x01);
	rig_expect(rig, 12, 0x0c);
	rig_expect_none(rig);
}

static void error_that_comes_both_ways_counts_once(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->qp, 21);
	rig_cqe(rig, &rig->qp, CAME(3) | WITH(0x06), 0, 0, 1);
	rig->qp.cause = rig->cqes[0];
	rig_flush(rig, &rig->qp);
	rig_expect(rig, 20, 0x06);
	rig_expect(rig, 21, 0x0c);
}

static void late_work_is_flushed_without_the_adapter(struct kunit *test)
{
	const struct t3_send drain = { .id = 11, .opcode = T3_OP_WRITE };
	struct ring_rig *rig = test->priv;

	rig->qp.flags = T3_ABI_QP_STOPPED;
	rig_post(rig, 10, T3_OP_SEND, false);
	KUNIT_EXPECT_EQ(test, t3_wq_commit(&rig->qp.wq), T3_ERRAND_NONE);
	rig_expect_none(rig);
	rig_flush(rig, &rig->qp);
	rig_expect(rig, 10, 0x0c);
	rig_expect_none(rig);

	KUNIT_ASSERT_EQ(test, t3_wq_send(&rig->qp.wq, &drain), 0);
	KUNIT_EXPECT_EQ(test, t3_wq_commit(&rig->qp.wq), T3_ERRAND_EVENT);
	KUNIT_EXPECT_TRUE(test, t3_cq_has_backlog(&rig->cq));
	rig_expect(rig, 11, 0x0c);
	expect_hex(test, rig->qp.slots[0], "00000000 00000000");
}

static void flush_may_exceed_the_cq(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	for (int i = 0; i < RIG_RECEIVES; i++) {
		rig_receive(rig, &rig->other, i);
		rig_receive(rig, &rig->qp, RIG_RECEIVES + i);
	}
	rig_flush(rig, &rig->qp);
	rig_flush(rig, &rig->other);
	for (int i = 0; i < 2 * RIG_RECEIVES; i++)
		rig_expect(rig, i, 0x0c);
	rig_expect_none(rig);
}

static void busy_cq_does_not_starve_a_flush(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 1000, T3_OP_SEND, true);
	rig_flush(rig, &rig->qp);
	for (int i = 0; i <= RIG_CQES; i++) {
		rig_receive(rig, &rig->other, i);
		rig_cqe(rig, &rig->other, CAME(3), 1, 0, i + 1);
		if (i == RIG_CQES)
			rig_expect(rig, 1000, 0x0c);
		rig_expect(rig, i, 0);
	}
}

static void restarted_qp_forgets_its_past(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->qp, 21);
	rig_post(rig, 10, T3_OP_SEND, true);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 1);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 2);
	rig_flush(rig, &rig->qp);
	rig_expect(rig, 20, 0);
	t3_wq_follow(&rig->qp.wq);
	KUNIT_EXPECT_TRUE(test, t3_wq_is_flushing(&rig->qp.wq));

	memset(rig->qp.slots, 0, sizeof(rig->qp.slots));
	rig->qp.flags = 0x10000;
	t3_wq_follow(&rig->qp.wq);
	rig_receive(rig, &rig->qp, 22);
	expect_hex(test, rig->qp.slots[0], "17c00100 8000000d");
	rig_expect_none(rig);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 1);
	rig_expect(rig, 22, 0);
	KUNIT_EXPECT_EQ(test, rig->faults, 0);
}

static void destroyed_qp_leaves_the_others_flush(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->other, 30);
	rig_receive(rig, &rig->other, 31);
	rig_cqe(rig, &rig->other, CAME(3), 1, 0, 1);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 1);
	rig_flush(rig, &rig->qp);
	rig_flush(rig, &rig->other);
	rig_expect(rig, 30, 0);
	t3_wq_detach(&rig->qp.wq);
	rig_expect(rig, 31, 0x0c);
	rig_expect_none(rig);
}

static struct kunit_case ring_flush_cases[] = {
	KUNIT_CASE(each_unfinished_request_is_flushed),
	KUNIT_CASE(notified_error_reaches_its_request),
	KUNIT_CASE(error_that_comes_both_ways_counts_once),
	KUNIT_CASE(late_work_is_flushed_without_the_adapter),
	KUNIT_CASE(flush_may_exceed_the_cq),
	KUNIT_CASE(busy_cq_does_not_starve_a_flush),
	KUNIT_CASE(restarted_qp_forgets_its_past),
	KUNIT_CASE(destroyed_qp_leaves_the_others_flush),
	{}
};

static struct kunit_suite ring_flush_suite = {
	.name = "iw_cxgb3_ring_flush",
	.init = ring_rig_init,
	.test_cases = ring_flush_cases,
};

kunit_test_suite(ring_flush_suite);
