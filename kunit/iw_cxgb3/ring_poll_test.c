// SPDX-License-Identifier: GPL-2.0
/* The order of completions, and CQEs that are wrong. */
#include "ring_rig.h"

static void sends_wait_for_the_read_before_them(struct kunit *test)
{
	struct ring_rig *rig = test->priv;
	struct t3_completion done;

	rig_post(rig, 10, T3_OP_READ, true);
	rig_post(rig, 11, T3_OP_WRITE, false);
	rig_post(rig, 12, T3_OP_SEND, true);
	rig_post(rig, 13, T3_OP_WRITE, true);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 2, 0);
	rig_cqe(rig, &rig->qp, SENT(0), 0, 3, 0);
	rig_expect_none(rig);
	KUNIT_EXPECT_FALSE(test, t3_cq_has_backlog(&rig->cq));

	rig_cqe(rig, &rig->qp, CAME(2), 7777, 0x4ff, 0);
	done = rig_expect(rig, 10, 0);
	KUNIT_EXPECT_EQ(test, done.opcode, T3_OP_READ);
	KUNIT_EXPECT_EQ(test, done.bytes, 100);
	KUNIT_EXPECT_FALSE(test, done.receive);
	KUNIT_EXPECT_TRUE(test, t3_cq_has_backlog(&rig->cq));
	rig_expect(rig, 12, 0);
	rig_expect(rig, 13, 0);
	rig_expect_none(rig);
}

static void unsignalled_read_holds_back_later_work(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_READ, false);
	rig_post(rig, 11, T3_OP_SEND, true);
	rig_post(rig, 12, T3_OP_READ_INV, true);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	rig_expect_none(rig);
	rig_cqe(rig, &rig->qp, CAME(2), 0, 0x4ff, 0);
	rig_expect(rig, 11, 0);
	rig_expect_none(rig);
	rig_cqe(rig, &rig->qp, CAME(2), 0, 0x4ff, 0);
	rig_expect(rig, 12, 0);
}

static void answer_to_the_ready_read_finishes_nothing(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_READ, true);
	rig_cqe(rig, &rig->qp, CAME(2), 0, 1, 0);
	rig_expect_none(rig);
	KUNIT_EXPECT_EQ(test, rig->faults, 0);
}

static void counters_wrap(struct kunit *test)
{
	struct ring_rig *rig = test->priv;
	struct t3_half *sends = &rig->qp.wq.sends;

	sends->posted = 0xfffffffe;
	sends->retired = sends->posted;
	sends->reached = sends->posted;
	sends->next_read = sends->posted;
	rig_post(rig, 10, T3_OP_WRITE, false);
	rig_post(rig, 11, T3_OP_READ, true);
	rig_post(rig, 12, T3_OP_WRITE, false);
	rig_post(rig, 13, T3_OP_SEND, true);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	rig_cqe(rig, &rig->qp, CAME(2), 0, 0x4ff, 0);
	rig_expect(rig, 11, 0);
	rig_expect(rig, 13, 0);
	rig_expect_none(rig);
}

static void receive_tells_its_length_and_what_was_invalidated(struct kunit *test)
{
	struct ring_rig *rig = test->priv;
	struct t3_completion done;

	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->other, 21);
	rig_cqe(rig, &rig->other, CAME(6), 100, 0xb107, 1);
	rig_cqe(rig, &rig->qp, CAME(5), 42, 0, 1);
	done = rig_expect(rig, 21, 0);
	KUNIT_EXPECT_PTR_EQ(test, done.wq, &rig->other.wq);
	KUNIT_EXPECT_EQ(test, done.opcode, T3_OP_SEND_INV);
	KUNIT_EXPECT_EQ(test, done.stag, 0xb107);
	done = rig_expect(rig, 20, 0);
	KUNIT_EXPECT_TRUE(test, done.receive);
	KUNIT_EXPECT_EQ(test, done.opcode, T3_OP_SEND);
	KUNIT_EXPECT_EQ(test, done.bytes, 42);
}

static void wrong_msn_fails_the_qp(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_receive(rig, &rig->qp, 20);
	rig_receive(rig, &rig->qp, 21);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 17);
	rig_cqe(rig, &rig->qp, CAME(3), 1, 0, 2);
	rig_expect(rig, 20, 0x18);
	rig_expect(rig, 21, 0x0c);
	KUNIT_EXPECT_EQ(test, rig->faults, 1);
	KUNIT_EXPECT_FALSE(test, rig->fault_by_adapter);
}

static void length_beyond_the_buffer_is_not_believed(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_receive(rig, &rig->qp, 20);
	rig_cqe(rig, &rig->qp, CAME(3), 101, 0, 1);
	KUNIT_EXPECT_EQ(test, rig_expect(rig, 20, 0x06).bytes, 0);
}

static void failed_read_keeps_its_status(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_READ, false);
	rig_post(rig, 11, T3_OP_SEND, true);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	rig_cqe(rig, &rig->qp, CAME(2) | WITH(0x04), 0, 0x4ff, 0);
	rig_expect(rig, 10, 0x04);
	rig_expect(rig, 11, 0x0c);
	KUNIT_EXPECT_TRUE(test, rig->fault_by_adapter);
}

static const struct stray {
	const char *name;
	u32 kind;
	u32 counter;
	bool by_adapter;
} strays[] = {
	{ "TERMINATE", CAME(7), 0, true },
	{ "the peer's write", CAME(0) | WITH(1), 0, true },
	{ "the peer's read", SENT(2) | WITH(1), 0, true },
	{ "no receive", CAME(3), 0, false },
	{ "no read", CAME(2), 0x4ff, false },
	{ "counter ahead", SENT(3), 1, false },
	{ "counter that aliases", SENT(3), RIG_SENDS, false },
	{ "unknown opcode", SENT(15), 0, false },
};

static void stray_name(const struct stray *stray, char *name)
{
	strscpy(name, stray->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(stray, strays, stray_name);

static void cqe_for_no_request_fails_the_qp(struct kunit *test)
{
	const struct stray *stray = test->param_value;
	struct ring_rig *rig = test->priv;

	rig_post(rig, 10, T3_OP_SEND, true);
	rig_cqe(rig, &rig->qp, stray->kind, 0, stray->counter, 1);
	rig_expect_none(rig);
	KUNIT_EXPECT_EQ(test, rig->faults, 1);
	KUNIT_EXPECT_EQ(test, rig->fault_by_adapter, stray->by_adapter);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 0, 0);
	rig_expect(rig, 10, 0x0c);
}

static u16 code_for(u8 status, u8 opcode, bool send_side)
{
	const struct t3_cqe cqe = { .status = status, .opcode = opcode, .send_side = send_side };

	return t3_terminate_code(&cqe);
}

static void terminate_code_depends_on_the_message(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, code_for(0x01, 0, false), 0x0100);
	KUNIT_EXPECT_EQ(test, code_for(0x01, 4, false), 0x0209);
	KUNIT_EXPECT_EQ(test, code_for(0x02, 6, false), 0x0109);
	KUNIT_EXPECT_EQ(test, code_for(0x06, 0, false), 0x1101);
	KUNIT_EXPECT_EQ(test, code_for(0x06, 2, false), 0x1101);
	KUNIT_EXPECT_EQ(test, code_for(0x06, 2, true), 0x0101);
	KUNIT_EXPECT_EQ(test, code_for(0x10, 3, false), 0x2002);
	KUNIT_EXPECT_EQ(test, code_for(0x14, 3, false), 0x1206);
	KUNIT_EXPECT_EQ(test, code_for(0x0d, 3, false), 0);
}

static void only_status_0_is_a_success(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, t3_status_verbs(0), IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, t3_status_verbs(0x01), IB_WC_LOC_ACCESS_ERR);
	KUNIT_EXPECT_EQ(test, t3_status_verbs(0x0c), IB_WC_WR_FLUSH_ERR);
	for (int status = 1; status < 256; status++)
		KUNIT_EXPECT_NE(test, t3_status_verbs(status), IB_WC_SUCCESS);
}

static struct kunit_case ring_poll_cases[] = {
	KUNIT_CASE(sends_wait_for_the_read_before_them),
	KUNIT_CASE(unsignalled_read_holds_back_later_work),
	KUNIT_CASE(answer_to_the_ready_read_finishes_nothing),
	KUNIT_CASE(counters_wrap),
	KUNIT_CASE(receive_tells_its_length_and_what_was_invalidated),
	KUNIT_CASE(wrong_msn_fails_the_qp),
	KUNIT_CASE(length_beyond_the_buffer_is_not_believed),
	KUNIT_CASE(failed_read_keeps_its_status),
	KUNIT_CASE_PARAM(cqe_for_no_request_fails_the_qp, stray_gen_params),
	KUNIT_CASE(terminate_code_depends_on_the_message),
	KUNIT_CASE(only_status_0_is_a_success),
	{}
};

static struct kunit_suite ring_poll_suite = {
	.name = "iw_cxgb3_ring_poll",
	.init = ring_rig_init,
	.test_cases = ring_poll_cases,
};

kunit_test_suite(ring_poll_suite);
