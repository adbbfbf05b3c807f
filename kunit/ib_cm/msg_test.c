// SPDX-License-Identifier: GPL-2.0
/* Every message against its bytes, written out from the specification's tables, both ways. */
#include <kunit/test.h>
#include <linux/ctype.h>

#include "msg.h"

#define HEADER_SIZE 24
#define IDS .local_id = 0x11121314, .remote_id = 0x21222324
#define IDS_HEX "11121314 21222324"
#define GID(last) { 0xfe, 0x80, [15] = (last) }
#define PATH(from_lid, to_lid, from_gid, to_gid, local) {			\
	.local_lid = (from_lid), .remote_lid = (to_lid),			\
	.local_gid = GID(from_gid), .remote_gid = GID(to_gid),			\
	.flow_label = 0xabcde, .rate = 0x25, .traffic_class = 0x77,		\
	.hop_limit = 0x40, .sl = 9, .subnet_local = (local), .ack_timeout = 19 }
#define PATH_1 PATH(0x101, 0x201, 0xa1, 0xb1, 1)
#define PATH_2 PATH(0x102, 0x202, 0xa2, 0xb2, 0)
#define ENDS_1_HEX "01010201 fe8000000000000000000000000000a1 fe8000000000000000000000000000b1"
#define ENDS_2_HEX "01020202 fe8000000000000000000000000000a2 fe8000000000000000000000000000b2"

/**
 * struct sample - A message, and what it is on the wire
 * @msg: without the header's fields and the private data, which every sample shares
 * @attr_id: its attribute ID
 * @private_at: where the private data starts after the MAD header; it runs to the end
 * @hex: the bytes before that, of which trailing zeros may be left out
 */
struct sample {
	struct cm_msg msg;
	u8 attr_id;
	size_t private_at;
	const char *hex;
};

static const struct sample samples[] = {
	{ { .type = CM_REQ, .local_id = 0x11121314, .req = {
		.vendor_id = 0x15b3c4, .service_id = 0x0102030405060708,
		.ca_guid = 0x3132333435363738, .qkey = 0x41424344, .qpn = 0x515253,
		.responder_resources = 4, .initiator_depth = 5, .remote_response_timeout = 20,
		.transport = 3, .flow_control = 1, .psn = 0x616263, .local_response_timeout = 17,
		.retry_count = 6, .pkey = 0x8001, .mtu = 5, .rnr_retry_count = 3,
		.max_cm_retries = 13, .srq = 1, .extended_transport = 1,
		.primary = PATH_1, .alternate = PATH_2 } },
	  0x10, 140,
	  "11121314 0015b3c4 01020304 05060708 31323334 35363738 00000000 41424344 51525304 00000005 000000a7 6162638e 800153d9"
	  ENDS_1_HEX "abcde025 77409898" ENDS_2_HEX "abcde025 77409098" },
	{ { .type = CM_MRA, IDS, .mra = { .about = CM_ABOUT_REP, .service_timeout = 24 } },
	  0x11, 10, IDS_HEX "40c0" },
	{ { .type = CM_REJ, IDS, .rej = {
		.about = CM_ABOUT_OTHER, .ari_len = 3, .reason = 0x011c, .ari = { 7, 8, 9 } } },
	  0x12, 84, IDS_HEX "8006011c 070809" },
	{ { .type = CM_REP, IDS, .rep = {
		.qkey = 0x41424344, .qpn = 0x515253, .eecn = 0x717273, .psn = 0x616263,
		.vendor_id = 0x15b3c4, .responder_resources = 4, .initiator_depth = 5,
		.target_ack_delay = 15, .failover = 2, .flow_control = 1, .rnr_retry_count = 6,
		.srq = 1, .ca_guid = 0x3132333435363738 } },
	  0x13, 36, IDS_HEX "41424344 51525315 717273b3 616263c4 04057dd0 31323334 35363738" },
	{ { .type = CM_RTU, IDS }, 0x14, 8, IDS_HEX },
	{ { .type = CM_DREQ, IDS, .dreq.remote_qpn = 0x515253 }, 0x15, 12, IDS_HEX "51525300" },
	{ { .type = CM_DREP, IDS }, 0x16, 8, IDS_HEX },
	{ { .type = CM_SIDR_REQ, .local_id = 0x11121314,
	    .sidr_req = { .pkey = 0x8001, .service_id = 0x0102030405060708 } },
	  0x17, 16, "11121314 80010000 01020304 05060708" },
	{ { .type = CM_SIDR_REP, .remote_id = 0x21222324, .sidr_rep = {
		.status = 4, .info_len = 2, .vendor_id = 0x15b3c4, .qpn = 0x515253,
		.service_id = 0x0102030405060708, .qkey = 0x41424344, .info = { 7, 8 } } },
	  0x18, 96, "21222324 040215b3 515253c4 01020304 05060708 41424344 0708" },
	{ { .type = CM_LAP, IDS,
	    .lap = { .remote_qpn = 0x515253, .remote_response_timeout = 20, .path = PATH_1 } },
	  0x19, 64, IDS_HEX "00000000 515253a0 00000000" ENDS_1_HEX "abcde077 40259898" },
	{ { .type = CM_APR, IDS, .apr = { .info_len = 2, .status = 5, .info = { 7, 8 } } },
	  0x1a, 84, IDS_HEX "02050000 0708" },
};

static_assert(ARRAY_SIZE(samples) == CM_NR_MSG_TYPES);

static void sample_name(const struct sample *sample, char *name)
{
	strscpy(name, cm_msg_name(sample->msg.type), KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(sample, samples, sample_name);

static void unhex(u8 *to, const char *hex)
{
	for (hex = skip_spaces(hex); *hex; hex = skip_spaces(hex + 2))
		*to++ = hex_to_bin(hex[0]) << 4 | hex_to_bin(hex[1]);
}

static void sample_expand(const struct sample *sample, struct cm_msg *msg, u8 mad[CM_MAD_SIZE])
{
	u8 *private_data = mad + HEADER_SIZE + sample->private_at;

	memset(mad, 0, CM_MAD_SIZE);
	unhex(mad, "01070203 00000000 f1f2f3f4 f5f6f7f8 00000000 e1e2e3e4");
	mad[17] = sample->attr_id;
	unhex(mad + HEADER_SIZE, sample->hex);

	memcpy(msg, &sample->msg, sizeof(*msg));
	msg->tid = 0xf1f2f3f4f5f6f7f8;
	msg->attr_mod = 0xe1e2e3e4;
	for (size_t i = 0; private_data + i < mad + CM_MAD_SIZE; i++) {
		private_data[i] = i + 1;
		msg->private_data[i] = i + 1;
	}
}

static void encodes_to_its_bytes(struct kunit *test)
{
	const struct sample *sample = test->param_value;
	u8 want[CM_MAD_SIZE], got[CM_MAD_SIZE];
	struct cm_msg msg;

	sample_expand(sample, &msg, want);
	memset(got, 0xff, sizeof(got));
	cm_msg_encode(&msg, got);
	KUNIT_EXPECT_MEMEQ(test, got, want, CM_MAD_SIZE);
	KUNIT_EXPECT_EQ(test, cm_msg_private_size(msg.type), 232 - sample->private_at);
}

static void decodes_from_its_bytes(struct kunit *test)
{
	struct cm_msg_fault fault;
	struct cm_msg want, got;
	u8 mad[CM_MAD_SIZE];

	sample_expand(test->param_value, &want, mad);
	memset(&got, 0xff, sizeof(got));
	KUNIT_ASSERT_TRUE(test, cm_msg_decode(&got, mad, sizeof(mad), &fault));
	KUNIT_EXPECT_MEMEQ(test, &got, &want, sizeof(want));
}

static void a_wide_value_spares_its_neighbours(struct kunit *test)
{
	struct cm_msg msg = { .type = CM_REQ, .req = { .qpn = U32_MAX, .retry_count = U8_MAX } };
	u8 mad[CM_MAD_SIZE];

	cm_msg_encode(&msg, mad);
	KUNIT_EXPECT_EQ(test, get_unaligned_be64(mad + HEADER_SIZE + 28), 0xffffff00);
	KUNIT_EXPECT_EQ(test, get_unaligned_be32(mad + HEADER_SIZE + 44), 7);
}

static const struct flaw {
	const char *field;
	enum cm_msg_type type;
	size_t at;
	u8 byte;
	unsigned int value;
} flaws[] = {
	{ "base version", CM_REQ, 0, 2, 2 },
	{ "management class", CM_REQ, 1, 3, 3 },
	{ "class version", CM_REQ, 2, 1, 1 },
	{ "method", CM_REQ, 3, 0x81, 0x81 },
	{ "attribute ID", CM_REQ, 17, 0x0f, 0x0f },
	{ "attribute ID", CM_REQ, 17, 0x1b, 0x1b },
	{ "attribute ID", CM_REQ, 16, 1, 0x110 },
	{ "MRA's message number", CM_MRA, HEADER_SIZE + 8, 0xc0, 3 },
	{ "REJ's information length", CM_REJ, HEADER_SIZE + 9, 73 << 1, 73 },
	{ "APR's information length", CM_APR, HEADER_SIZE + 8, 73, 73 },
	{ "SIDR_REP's information length", CM_SIDR_REP, HEADER_SIZE + 5, 255, 255 },
};

KUNIT_ARRAY_PARAM_DESC(flaw, flaws, field);

static void a_flaw_is_refused_by_name(struct kunit *test)
{
	const struct flaw *flaw = test->param_value;
	struct cm_msg_fault fault;
	u8 mad[CM_MAD_SIZE];
	struct cm_msg msg;

	sample_expand(&samples[flaw->type], &msg, mad);
	mad[flaw->at] = flaw->byte;
	KUNIT_ASSERT_FALSE(test, cm_msg_decode(&msg, mad, sizeof(mad), &fault));
	KUNIT_EXPECT_STREQ(test, fault.field, flaw->field);
	KUNIT_EXPECT_EQ(test, fault.value, flaw->value);
}

/* The buffer ends where the length says, so KASAN sees any read beyond it. */
static void a_short_mad_is_refused_unread(struct kunit *test)
{
	u8 *mad = kunit_kzalloc(test, CM_MAD_SIZE, GFP_KERNEL);
	struct cm_msg_fault fault;
	struct cm_msg msg;

	KUNIT_ASSERT_NOT_NULL(test, mad);
	for (size_t len = 0; len < CM_MAD_SIZE; len++) {
		KUNIT_ASSERT_FALSE(test, cm_msg_decode(&msg, mad + CM_MAD_SIZE - len, len, &fault));
		KUNIT_EXPECT_STREQ(test, fault.field, "length");
	}
}

static struct kunit_case cm_msg_cases[] = {
	KUNIT_CASE_PARAM(encodes_to_its_bytes, sample_gen_params),
	KUNIT_CASE_PARAM(decodes_from_its_bytes, sample_gen_params),
	KUNIT_CASE(a_wide_value_spares_its_neighbours),
	KUNIT_CASE_PARAM(a_flaw_is_refused_by_name, flaw_gen_params),
	KUNIT_CASE(a_short_mad_is_refused_unread),
	{}
};

static struct kunit_suite cm_msg_suite = {
	.name = "cm_msg",
	.test_cases = cm_msg_cases,
};

kunit_test_suite(cm_msg_suite);
