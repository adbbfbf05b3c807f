// SPDX-License-Identifier: GPL-2.0
/* CM messages, and the IP header in their private data, against IBA 12.6 to 12.11 and A11. */
#include <linux/seq_file.h>

#include "ib_cm/cm.h"
#include "rdma_cm/address.h"
#include "runtime/runtime.h"

enum { FROM_WIRE, FROM_HOST, IP_HEADER, NR_MODES };

/* Offsets count from the end of the MAD header. */
static const struct layout {
	u8 private_size;
	u8 unused[140];		/* the bits that are reserved, or are for RD */
} layouts[CM_NR_MSG_TYPES] = {
	[CM_REQ] = { 92, {
		[4] = 0xff, [24 ... 27] = 0xff, [36 ... 38] = 0xff, [40 ... 42] = 0xff, [50] = 0x08,
		[90] = 0x0f, [91] = 0xc0, [94 ... 95] = 0x07,
		[134] = 0x0f, [135] = 0xc0, [138 ... 139] = 0x07,
	} },
	[CM_MRA] = { 222, { [8] = 0x3f, [9] = 0x07 } },
	[CM_REJ] = { 148, { [8] = 0x3f, [9] = 0x01 } },
	[CM_REP] = { 196, { [27] = 0x0f } },
	[CM_RTU] = { 224 },
	[CM_DREQ] = { 220, { [11] = 0xff } },
	[CM_DREP] = { 224 },
	[CM_SIDR_REQ] = { 216, { [6 ... 7] = 0xff } },
	[CM_SIDR_REP] = { 136 },
	[CM_LAP] = { 168, {
		[8 ... 11] = 0xff, [15] = 0x07, [16 ... 19] = 0xff, [58] = 0x0f, [61] = 0xc0,
		[62 ... 63] = 0x07,
	} },
	[CM_APR] = { 148, { [10 ... 11] = 0xff } },
};

static bool is_message(const u8 *mad, size_t len)
{
	const u8 *body = mad + IB_MGMT_MAD_HDR;

	if (len < 256 || get_unaligned_be32(mad) != 0x01070203)
		return false;
	switch (get_unaligned_be16(mad + 16)) {
	case 0x11:
		return body[8] >> 6 <= 2;
	case 0x12:
		return body[9] >> 1 <= 72;
	case 0x18:
		return body[5] <= 72;
	case 0x1a:
		return body[8] <= 72;
	case 0x10:
	case 0x13 ... 0x17:
	case 0x19:
		return true;
	}
	return false;
}

static void clear_unused(u8 *mad, enum cm_msg_type type)
{
	memset(mad + 4, 0, 4);
	memset(mad + 18, 0, 2);
	for (int i = 0; i < sizeof(layouts[type].unused); i++)
		mad[IB_MGMT_MAD_HDR + i] &= ~layouts[type].unused[i];
}

static void check_ip_header(const u8 *bytes, size_t len)
{
	u8 *wire = fuzz_copy(bytes, len), again[CMA_HEADER_SIZE];
	union cma_addr ends[2];
	int err, expected = 0;

	if (len < 36)
		expected = -EMSGSIZE;
	else if (wire[0])
		expected = -EINVAL;
	else if (wire[1] >> 4 != 4 && wire[1] >> 4 != 6)
		expected = -EAFNOSUPPORT;

	memset(ends, 0x5a, sizeof(ends));
	err = cma_header_decode(wire, len, &ends[0], &ends[1]);
	CHECK_EQ(err, expected);
	if (err) {
		CHECK(!memchr_inv(ends, 0x5a, sizeof(ends)));
	} else {
		CHECK_EQ(cma_addr_port(&ends[0]), get_unaligned_be16(wire + 2));
		CHECK_EQ(cma_addr_port(&ends[1]), 0);
		wire[1] &= 0xf0;
		if (wire[1] == 0x40) {
			memset(wire + 4, 0, 12);
			memset(wire + 20, 0, 12);
		}
		cma_header_encode(again, &ends[0], &ends[1]);
		CHECK_BYTES(again, wire, sizeof(again));
	}
	fuzz_free(wire);
}

/* Whatever code a peer sends, there are words for it. */
static void check_words(const struct cm_msg *msg)
{
	struct cm_trouble trouble = { CM_PEER_REFUSED, msg->type, cm_refusal_code(msg) };
	const char *words = cm_refusal_words(msg->type, trouble.code);
	char text[128];
	struct seq_file file = { .buf = text, .size = sizeof(text) };

	CHECK(words && *cm_msg_name(msg->type));
	CHECK_EQ(!!*words, msg->type == CM_REJ || msg->type == CM_APR || msg->type == CM_SIDR_REP);
	if (*words) {
		cm_trouble_show(&file, trouble);
		CHECK(strstr(text, words));
	}
}

/* The decoder gets a buffer that is not aligned, and that ends with the MAD. */
static void check_wire(const u8 *bytes, size_t len)
{
	u8 *block = fuzz_copy(bytes - 1, len + 1), *mad = block + 1, again[CM_MAD_SIZE];
	struct cm_msg_fault fault = {};
	struct cm_msg msg;
	size_t size;

	CHECK_EQ(cm_msg_decode(&msg, mad, len, &fault), is_message(mad, len));
	if (!is_message(mad, len)) {
		CHECK(fault.field && fault.rule);
		fuzz_free(block);
		return;
	}

	CHECK_EQ(msg.type, mad[17] - 0x10);
	CHECK_EQ(msg.tid, get_unaligned_be64(mad + 8));
	CHECK_EQ(msg.type == CM_SIDR_REP ? msg.remote_id : msg.local_id,
		 get_unaligned_be32(mad + 24));
	size = cm_msg_private_size(msg.type);
	CHECK_EQ(size, layouts[msg.type].private_size);
	CHECK_BYTES(msg.private_data, mad + CM_MAD_SIZE - size, size);
	CHECK(!memchr_inv(msg.private_data + size, 0, CM_PRIVATE_MAX - size));
	check_words(&msg);
	if (msg.type == CM_REQ || msg.type == CM_SIDR_REQ)
		check_ip_header(msg.private_data, size);

	cm_msg_encode(&msg, again);
	clear_unused(mad, msg.type);
	CHECK_BYTES(again, mad, CM_MAD_SIZE);
	fuzz_free(block);
}

/* A value that is too wide for its field must not spill into the unused bits. */
static void check_host(u8 *mad)
{
	u8 clean[CM_MAD_SIZE];
	struct cm_msg msg;

	fuzz_take(&msg, sizeof(msg));
	msg.type %= CM_NR_MSG_TYPES;
	cm_msg_encode(&msg, mad);
	memcpy(clean, mad, CM_MAD_SIZE);
	clear_unused(clean, msg.type);
	CHECK_BYTES(mad, clean, CM_MAD_SIZE);
	check_wire(mad, CM_MAD_SIZE);
}

void fuzz_run(void)
{
	u8 mode = fuzz_u8() % NR_MODES, buffer[1 + 2 * CM_MAD_SIZE], *bytes = buffer + 1;
	size_t len = min(fuzz_left(), sizeof(buffer) - 1);

	if (mode == FROM_HOST) {
		check_host(bytes);
		return;
	}
	fuzz_take(bytes, len);
	if (mode == FROM_WIRE)
		check_wire(bytes, len);
	else
		check_ip_header(bytes, len);
}

void fuzz_make_seeds(void)
{
	union cma_addr addr = { .in = { AF_INET, htons(4420), { htonl(0xc0000201) } } };
	struct cm_msg msg = {};
	u8 mad[CM_MAD_SIZE];

	cma_header_encode(msg.private_data, &addr, &addr);
	FUZZ_PUT(IP_HEADER);
	fuzz_put(msg.private_data, CMA_HEADER_SIZE);
	fuzz_seed();

	for (msg.type = 0; msg.type < CM_NR_MSG_TYPES; msg.type++) {
		struct cm_msg noisy;

		cm_msg_encode(&msg, mad);
		FUZZ_PUT(FROM_WIRE);
		fuzz_put(mad, sizeof(mad));
		fuzz_seed();

		memcpy(&noisy, fuzz_noise(msg.type), sizeof(noisy));
		noisy.type = msg.type;
		FUZZ_PUT(FROM_HOST);
		fuzz_put(&noisy, sizeof(noisy));
		fuzz_seed();
	}
}
