// SPDX-License-Identifier: GPL-2.0
/* The bytes of each work request, the ring's laps, and what is refused. */
#include "ring_rig.h"

static const struct ib_sge list[] = {
	{ .addr = 0x1122334455667788, .length = 0x100, .lkey = 0xa1ff },
	{ .addr = 0x2000, .length = 0x23, .lkey = 0xa2ff },
	{ .addr = 0x3000, .length = 0, .lkey = 0xa3ff },
	{ .addr = 0x4000, .length = 0xffffffff, .lkey = 0xa4ff },
	{ .addr = 0x5000, .length = 1, .lkey = 0xa5ff },
};

static const u64 pages[11] = { 0x100002000, 0x4000 };
static const struct t3_fastreg region = {
	.start = 0x100002010, .bytes = 0x3000, .pages = pages, .nr_pages = 2, .page_shift = 13,
	.rights = T3_RIGHT_LOCAL_READ | T3_RIGHT_REMOTE_WRITE,
};

#define FIRST_SGE "0000a1ff 00000100 1122334455667788"
#define SECOND_SGE "0000a2ff 00000023 0000000000002000"
#define PAGES "0000000100002000 0000000000004000"
#define NO_SGE "00000000 00000000 0000000000000000"
#define NO_ID " 0000000000000000 "

static const struct encoding {
	const char *name;
	struct t3_send send;
	const char *hex;
} encodings[] = {
	{ "send", { .opcode = T3_OP_SEND, .sges = list, .nr_sges = 3, .signalled = true },
	  "14c00100 80000008" NO_ID "03000000 00000000 00000123 00000002" FIRST_SGE SECOND_SGE },
	{ "empty send", { .opcode = T3_OP_SEND, .stag = 7, .solicited = true },
	  "14c00400 80000004" NO_ID "05000000 00000000 00000000 00000000" },
	{ "send with invalidate",
	  { .opcode = T3_OP_SEND_INV, .sges = list, .nr_sges = 1, .stag = 0xb1ff, .fenced = true },
	  "14c00800 80000006" NO_ID "04000000 0000b1ff 00000100 00000001" FIRST_SGE },
	{ "solicited send with invalidate",
	  { .opcode = T3_OP_SEND_INV, .stag = 0xb1ff, .solicited = true },
	  "14c00400 80000004" NO_ID "06000000 0000b1ff 00000000 00000000" },
	{ "write",
	  { .opcode = T3_OP_WRITE, .sges = list, .nr_sges = 1, .stag = 0xb1ff,
	    .remote_address = 0x0102030405060708, .signalled = true },
	  "11c00100 80000007" NO_ID "00000000 0000b1ff 0102030405060708 00000100 00000001"
	  FIRST_SGE },
	{ "read",
	  { .opcode = T3_OP_READ, .sges = list, .nr_sges = 1, .stag = 0xb1ff,
	    .remote_address = 0x0102030405060708, .signalled = true },
	  "16c00000 80000006" NO_ID "01000000 0000b1ff 0102030405060708" FIRST_SGE },
	{ "read with invalidate",
	  { .opcode = T3_OP_READ_INV, .sges = list, .nr_sges = 1, .stag = 0xb1ff },
	  "16c00000 80000006" NO_ID "01010000 0000b1ff 0000000000000000" FIRST_SGE },
	{ "empty read", { .opcode = T3_OP_READ, .stag = 0xb1ff },
	  "16c00000 80000006" NO_ID "01000000 0000b1ff 0000000000000000 00000002 00000000" },
	{ "fast registration", { .opcode = T3_OP_FASTREG, .stag = 0xb107, .fastreg = &region },
	  "19c00000 80000007" NO_ID "0000b107 00003000 0000000100002010 02010109 00000000" PAGES },
	{ "local invalidate", { .opcode = T3_OP_LOCAL_INV, .stag = 0xb107, .fenced = true },
	  "1ac01000 80000003" NO_ID "0000b107 00000000" },
};

static void encoding_name(const struct encoding *encoding, char *name)
{
	strscpy(name, encoding->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(encoding, encodings, encoding_name);

static void request_has_the_adapters_layout(struct kunit *test)
{
	const struct encoding *encoding = test->param_value;
	struct ring_rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, t3_wq_send(&rig->qp.wq, &encoding->send), 0);
	expect_hex(test, rig->qp.slots[0], encoding->hex);
	expect_hex(test, rig->qp.slots[0] + 120, "0000000000000001");
}

static void inline_data_is_gathered_and_padded(struct kunit *test)
{
	const struct ib_sge parts[] = { { (uintptr_t)"abcdef", 6 }, { (uintptr_t)"ghi", 3 } };
	const struct t3_send send = {
		.opcode = T3_OP_SEND, .sges = parts, .nr_sges = 2, .inlined = true,
	};
	struct ring_rig *rig = test->priv;

	memset(rig->qp.slots[0] + 16, 0xee, 88);
	KUNIT_ASSERT_EQ(test, t3_wq_send(&rig->qp.wq, &send), 0);
	expect_hex(test, rig->qp.slots[0], "14c00000 80000006" NO_ID
		   "03000000 00000000 00000009 00000000 6162636465666768 6900000000000000 ee");
}

static void receive_is_by_address_or_by_page(struct kunit *test)
{
	static const struct t3_landing landings[] = { { 0x788, 0x41, 12 }, { 0x2000, 0x52, 27 } };
	struct ring_rig *rig = test->priv;

	memset(rig->qp.slots[0] + 16, 0xee, 104);
	KUNIT_ASSERT_EQ(test, t3_wq_receive(&rig->qp.wq, 1, list, 2, NULL), 0);
	KUNIT_ASSERT_EQ(test, t3_wq_receive(&rig->qp.wq, 2, list, 2, landings), 0);
	expect_hex(test, rig->qp.slots[0], "17c00100 8000000d" NO_ID "00000000 00000002"
		   FIRST_SGE SECOND_SGE NO_SGE NO_SGE NO_SGE "eeeeeeeeeeeeeeee");
	expect_hex(test, rig->qp.slots[1], "17c00100 8000000d" NO_ID "000f0000 00000002");
	expect_hex(test, rig->qp.slots[1] + 24, "0000a1ff 00000100 0000000000000788" SECOND_SGE
		   NO_SGE NO_SGE "00000041 00000052 00000000 00000000");
}

static void generations_flip_with_each_lap(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	for (u32 i = 0; i < 3 * RIG_SLOTS; i++) {
		const u8 *slot = rig->qp.slots[i % RIG_SLOTS];
		bool second_lap = i / RIG_SLOTS == 1;
		u32 counter;

		rig_post(rig, 1000 + i, T3_OP_SEND, true);
		expect_hex(test, slot + 4, second_lap ? "00000006" : "80000006");
		expect_hex(test, slot + 120, second_lap ? "0000000000000000" : "0000000000000001");
		memcpy(&counter, slot + 8, sizeof(counter));
		KUNIT_EXPECT_EQ(test, counter, i);
		rig_cqe(rig, &rig->qp, SENT(3), 0, counter, 0);
		rig_expect(rig, 1000 + i, 0);
		rig_expect_none(rig);
	}
}

static void expect_refusal(struct ring_rig *rig, struct t3_send send, int err, const char *reason)
{
	u32 produced = rig->qp.wq.produced;

	KUNIT_EXPECT_EQ(rig->test, t3_wq_send(&rig->qp.wq, &send), err);
	KUNIT_EXPECT_STREQ(rig->test, (const char *)rig->qp.wq.reason, reason);
	KUNIT_EXPECT_EQ(rig->test, rig->qp.wq.produced, produced);
}

#define REQUEST(op, ...) ((struct t3_send){ .opcode = T3_OP_##op, __VA_ARGS__ })

static void bad_request_changes_nothing(struct kunit *test)
{
	struct t3_fastreg too_long = region;
	struct ring_rig *rig = test->priv;

	too_long.nr_pages = 11;
	expect_refusal(rig, REQUEST(READ, .sges = list, .nr_sges = 2), -EINVAL,
		       "an RDMA READ has 2 SGEs, and the most is 1");
	expect_refusal(rig, REQUEST(SEND, .sges = list, .nr_sges = 5), -EINVAL,
		       "a SEND has 5 SGEs, and the most is 4");
	expect_refusal(rig, REQUEST(SEND, .nr_sges = -1), -EINVAL,
		       "a SEND has -1 SGEs, and the most is 4");
	expect_refusal(rig, REQUEST(WRITE, .sges = list + 3, .nr_sges = 2), -EINVAL,
		       "an RDMA WRITE has 4294967296 bytes, and must be under 4 GiB");
	expect_refusal(rig, REQUEST(SEND, .sges = list, .nr_sges = 1, .inlined = true), -EINVAL,
		       "a SEND has 256 bytes inline, and the most is 64");
	expect_refusal(rig, REQUEST(FASTREG, .fastreg = &too_long), -EINVAL,
		       "a fast registration has 11 pages, and takes 1 to 10");
	rig->qp.wq.setup.privileged = false;
	expect_refusal(rig, REQUEST(LOCAL_INV), -EINVAL, "it takes no local invalidate");
	rig->qp.flags = T3_ABI_QP_IDLE;
	expect_refusal(rig, REQUEST(SEND), -EINVAL, "it cannot send before it is connected");
	rig_flush(rig, &rig->qp);
	rig_expect_none(rig);
}

static void full_queue_refuses_until_it_is_polled(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	for (int i = 0; i < RIG_SENDS; i++)
		rig_post(rig, i, T3_OP_SEND, i == 1);
	for (int i = 0; i < RIG_RECEIVES; i++)
		rig_receive(rig, &rig->qp, i);
	KUNIT_EXPECT_EQ(test, t3_wq_receive(&rig->qp.wq, 0, list, 1, NULL), -ENOMEM);
	rig_cqe(rig, &rig->qp, SENT(3), 0, 1, 0);
	expect_refusal(rig, REQUEST(SEND), -ENOMEM, "its send queue of 8 is full");
	rig_expect(rig, 1, 0);
	rig_post(rig, 8, T3_OP_SEND, true);
	rig_post(rig, 9, T3_OP_SEND, true);
	expect_refusal(rig, REQUEST(SEND), -ENOMEM, "its send queue of 8 is full");
}

static void doorbell_is_for_new_slots_outside_a_pause(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig_post(rig, 1, T3_OP_SEND, true);
	KUNIT_EXPECT_EQ(test, t3_wq_commit(&rig->qp.wq), T3_ERRAND_DOORBELL);
	KUNIT_EXPECT_EQ(test, t3_wq_commit(&rig->qp.wq), T3_ERRAND_NONE);
	rig->qp.flags = 2;
	rig_post(rig, 2, T3_OP_SEND, true);
	KUNIT_EXPECT_EQ(test, t3_wq_commit(&rig->qp.wq), T3_ERRAND_NONE);
	expect_hex(test, rig->qp.slots[1], "14c00100 80000006");
}

static void signal_all_asks_for_every_completion(struct kunit *test)
{
	struct ring_rig *rig = test->priv;

	rig->qp.wq.setup.signal_all = true;
	rig_post(rig, 1, T3_OP_WRITE, false);
	expect_hex(test, rig->qp.slots[0], "11c00100");
	rig_cqe(rig, &rig->qp, SENT(0), 0, 0, 0);
	rig_expect(rig, 1, 0);
}

static struct kunit_case ring_post_cases[] = {
	KUNIT_CASE_PARAM(request_has_the_adapters_layout, encoding_gen_params),
	KUNIT_CASE(inline_data_is_gathered_and_padded),
	KUNIT_CASE(receive_is_by_address_or_by_page),
	KUNIT_CASE(generations_flip_with_each_lap),
	KUNIT_CASE(bad_request_changes_nothing),
	KUNIT_CASE(full_queue_refuses_until_it_is_polled),
	KUNIT_CASE(doorbell_is_for_new_slots_outside_a_pause),
	KUNIT_CASE(signal_all_asks_for_every_completion),
	{}
};

static struct kunit_suite ring_post_suite = {
	.name = "iw_cxgb3_ring_post",
	.init = ring_rig_init,
	.test_cases = ring_post_cases,
};

kunit_test_suite(ring_post_suite);
