// SPDX-License-Identifier: GPL-2.0
/* The fixed facts of the verbs layer: QP transitions, rates, link speeds and names. */
#include <kunit/test.h>

#include "verbs/private.h"

/* The attributes, by the names that the specification gives them. */
#define CURRENT_STATE		IB_QP_CUR_STATE
#define SQD_EVENT		IB_QP_EN_SQD_ASYNC_NOTIFY
#define ENABLE_RDMA		IB_QP_ACCESS_FLAGS
#define P_KEY			IB_QP_PKEY_INDEX
#define PHYSICAL_PORT		IB_QP_PORT
#define Q_KEY			IB_QP_QKEY
#define REMOTE_ADDRESS		IB_QP_AV
#define PATH_MTU		IB_QP_PATH_MTU
#define ACK_TIMEOUT		IB_QP_TIMEOUT
#define RETRIES			IB_QP_RETRY_CNT
#define RNR_RETRIES		IB_QP_RNR_RETRY
#define RQ_PSN			IB_QP_RQ_PSN
#define INITIATOR_DEPTH		IB_QP_MAX_QP_RD_ATOMIC
#define ALTERNATE_PATH		IB_QP_ALT_PATH
#define RNR_TIMER		IB_QP_MIN_RNR_TIMER
#define SQ_PSN			IB_QP_SQ_PSN
#define RESPONDER_DEPTH		IB_QP_MAX_DEST_RD_ATOMIC
#define MIGRATION		IB_QP_PATH_MIG_STATE
#define DESTINATION_QP		IB_QP_DEST_QPN

/*
 * The transition properties of the Modify Queue Pair verb, spelt out for one service at a time,
 * where the table under test merges them. Linux departs from the specification in that no
 * transition resizes a queue.
 */
struct spec_row {
	enum ib_qp_state from, to;
	u32 required, optional;
};

#define ROW(from, to, required, optional) { IB_QPS_##from, IB_QPS_##to, required, optional }

static const struct spec_row spec_rc[] = {
	ROW(RESET, INIT, ENABLE_RDMA | P_KEY | PHYSICAL_PORT, 0),
	ROW(INIT, INIT, 0, ENABLE_RDMA | P_KEY | PHYSICAL_PORT),
	ROW(INIT, RTR,
	    REMOTE_ADDRESS | PATH_MTU | DESTINATION_QP | RQ_PSN | RESPONDER_DEPTH | RNR_TIMER,
	    ALTERNATE_PATH | ENABLE_RDMA | P_KEY),
	ROW(RTR, RTS, ACK_TIMEOUT | RETRIES | RNR_RETRIES | SQ_PSN | INITIATOR_DEPTH,
	    CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION | RNR_TIMER),
	ROW(RTS, RTS, 0, CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION | RNR_TIMER),
	ROW(RTS, SQD, 0, SQD_EVENT),
	ROW(SQD, SQD, 0,
	    ENABLE_RDMA | REMOTE_ADDRESS | ALTERNATE_PATH | MIGRATION | INITIATOR_DEPTH |
	    RESPONDER_DEPTH | P_KEY | ACK_TIMEOUT | RETRIES | RNR_RETRIES | RNR_TIMER |
	    PHYSICAL_PORT),
	ROW(SQD, RTS, 0, CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION | RNR_TIMER),
};

static const struct spec_row spec_uc[] = {
	ROW(RESET, INIT, ENABLE_RDMA | P_KEY | PHYSICAL_PORT, 0),
	ROW(INIT, INIT, 0, ENABLE_RDMA | P_KEY | PHYSICAL_PORT),
	ROW(INIT, RTR, REMOTE_ADDRESS | PATH_MTU | DESTINATION_QP | RQ_PSN,
	    ALTERNATE_PATH | ENABLE_RDMA | P_KEY),
	ROW(RTR, RTS, SQ_PSN, CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION),
	ROW(RTS, RTS, 0, CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION),
	ROW(RTS, SQD, 0, SQD_EVENT),
	ROW(SQD, SQD, 0, ENABLE_RDMA | REMOTE_ADDRESS | ALTERNATE_PATH | MIGRATION | P_KEY),
	ROW(SQD, RTS, 0, CURRENT_STATE | ENABLE_RDMA | ALTERNATE_PATH | MIGRATION),
	ROW(SQE, RTS, 0, CURRENT_STATE | ENABLE_RDMA),
};

static const struct spec_row spec_ud[] = {
	ROW(RESET, INIT, P_KEY | PHYSICAL_PORT | Q_KEY, 0),
	ROW(INIT, INIT, 0, P_KEY | PHYSICAL_PORT | Q_KEY),
	ROW(INIT, RTR, 0, P_KEY | Q_KEY),
	ROW(RTR, RTS, SQ_PSN, CURRENT_STATE | Q_KEY),
	ROW(RTS, RTS, 0, CURRENT_STATE | Q_KEY),
	ROW(RTS, SQD, 0, SQD_EVENT),
	ROW(SQD, SQD, 0, P_KEY | Q_KEY),
	ROW(SQD, RTS, 0, CURRENT_STATE | Q_KEY),
	ROW(SQE, RTS, 0, CURRENT_STATE | Q_KEY),
};

static const struct spec_row spec_raw_packet[] = {
	ROW(RESET, INIT, PHYSICAL_PORT, 0),
	ROW(RTR, RTS, 0, IB_QP_RATE_LIMIT),
	ROW(RTS, RTS, 0, IB_QP_RATE_LIMIT),
};

/* A type follows one service's rows, less the attributes that it has no use for. */
static const struct spec_type {
	const char *name;
	enum ib_qp_type type;
	const struct spec_row *rows;
	size_t count;
	u32 without;
} spec_types[] = {
	{ "RC", IB_QPT_RC, spec_rc, ARRAY_SIZE(spec_rc) },
	{ "UC", IB_QPT_UC, spec_uc, ARRAY_SIZE(spec_uc) },
	{ "UD", IB_QPT_UD, spec_ud, ARRAY_SIZE(spec_ud) },
	{ "QP0", IB_QPT_SMI, spec_ud, ARRAY_SIZE(spec_ud), PHYSICAL_PORT },
	{ "QP1", IB_QPT_GSI, spec_ud, ARRAY_SIZE(spec_ud), PHYSICAL_PORT },
	{ "XRC initiator", IB_QPT_XRC_INI, spec_rc, ARRAY_SIZE(spec_rc),
	  RESPONDER_DEPTH | RNR_TIMER },
	{ "XRC target", IB_QPT_XRC_TGT, spec_rc, ARRAY_SIZE(spec_rc),
	  INITIATOR_DEPTH | RETRIES | RNR_RETRIES },
	{ "raw packet", IB_QPT_RAW_PACKET, spec_raw_packet, ARRAY_SIZE(spec_raw_packet) },
	{ "raw IPv6", IB_QPT_RAW_IPV6 },
	{ "raw Ethertype", IB_QPT_RAW_ETHERTYPE },
	{ "unassigned", 7 },
	{ "a driver's own", IB_QPT_DRIVER },
};

KUNIT_ARRAY_PARAM_DESC(spec_type, spec_types, name);

/* The state diagram: a row for each state, a column for each next one. */
static const char spec_diagram[][8] = {
	/*		   RESET, INIT, RTR, RTS, SQD, SQE, ERR */
	[IB_QPS_RESET]	= "xx.....",
	[IB_QPS_INIT]	= "xxx...x",
	[IB_QPS_RTR]	= "x..x..x",
	[IB_QPS_RTS]	= "x..xx.x",
	[IB_QPS_SQD]	= "x..xx.x",
	[IB_QPS_SQE]	= "x..x..x",
	[IB_QPS_ERR]	= "x.....x",
};

static void check_cell(struct kunit *test, const struct spec_type *spec, int from, int to)
{
	bool exists = spec_diagram[from][to] == 'x';
	u32 required = 0, optional = IB_QP_STATE;

	for (const struct spec_row *row = spec->rows; row < spec->rows + spec->count; row++) {
		if (row->from == from && row->to == to) {
			required = row->required & ~spec->without;
			optional |= row->optional & ~spec->without;
		}
	}
	KUNIT_EXPECT_EQ_MSG(test, ib_modify_qp_is_ok(from, to, spec->type, required), exists,
			    "%d->%d with the least", from, to);
	KUNIT_EXPECT_EQ_MSG(test, ib_modify_qp_is_ok(from, to, spec->type, required | optional),
			    exists, "%d->%d with the most", from, to);
	/* Each bit in turn is left out if it is required, and added if it is not. */
	for (int bit = 0; bit < 32; bit++)
		KUNIT_EXPECT_EQ_MSG(test,
				    ib_modify_qp_is_ok(from, to, spec->type, required ^ BIT(bit)),
				    exists && optional & BIT(bit), "%d->%d, bit %d", from, to, bit);
}

static void every_transition_follows_the_specification(struct kunit *test)
{
	for (int from = IB_QPS_RESET; from <= IB_QPS_ERR; from++)
		for (int to = IB_QPS_RESET; to <= IB_QPS_ERR; to++)
			check_cell(test, test->param_value, from, to);
}

static void states_out_of_range_are_refused(struct kunit *test)
{
	static const int bad[] = { -1, IB_QPS_ERR + 1, 64, INT_MAX };

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_FALSE(test, ib_modify_qp_is_ok(bad[i], IB_QPS_RESET, IB_QPT_RC, 0));
		KUNIT_EXPECT_FALSE(test, ib_modify_qp_is_ok(IB_QPS_RTS, bad[i], IB_QPT_RC, 0));
	}
}

/* Path record rate codes, as so many lanes of a signalling rate in kb/s. */
static const struct {
	int code, lanes, lane_kbps, mult;
} spec_rates[] = {
	{ 2, 1, 2500000, 1 }, { 3, 4, 2500000, 4 }, { 4, 12, 2500000, 12 },
	{ 5, 1, 5000000, 2 }, { 6, 4, 5000000, 8 }, { 8, 12, 5000000, 24 },
	{ 7, 4, 10000000, 16 }, { 9, 8, 10000000, 32 }, { 10, 12, 10000000, 48 },
	{ 11, 1, 14062500, 6 }, { 19, 2, 14062500, 11 }, { 12, 4, 14062500, 22 },
	{ 13, 8, 14062500, 45 }, { 14, 12, 14062500, 67 },
	{ 15, 1, 25781250, 10 }, { 16, 4, 25781250, 40 }, { 17, 8, 25781250, 80 },
	{ 18, 12, 25781250, 120 },
	{ 20, 1, 53125000, 20 }, { 21, 8, 53125000, 160 }, { 22, 12, 53125000, 240 },
	{ 23, 8, 106250000, 320 },
};

static void rates_convert_both_ways(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(spec_rates); i++) {
		int code = spec_rates[i].code;

		KUNIT_EXPECT_EQ(test, ib_rate_to_mbps(code),
				spec_rates[i].lanes * spec_rates[i].lane_kbps / 1000);
		KUNIT_EXPECT_EQ(test, ib_rate_to_mult(code), spec_rates[i].mult);
		KUNIT_EXPECT_EQ(test, mult_to_ib_rate(spec_rates[i].mult), code);
	}
}

static void unknown_rates_have_no_value(struct kunit *test)
{
	static const int codes[] = { -1, 0, 1, 63 }, mults[] = { -1, 0, 3, 1000 };

	for (int i = 0; i < ARRAY_SIZE(codes); i++) {
		KUNIT_EXPECT_EQ(test, ib_rate_to_mbps(codes[i]), -1);
		KUNIT_EXPECT_EQ(test, ib_rate_to_mult(codes[i]), -1);
		KUNIT_EXPECT_EQ(test, mult_to_ib_rate(mults[i]), IB_RATE_PORT_CURRENT);
	}
}

static void ethernet_speeds_map_to_the_nearest_link(struct kunit *test)
{
	static const struct {
		u32 mbps, lanes;
		u8 width;
		u16 speed;
	} links[] = {
		{ 100, 0, IB_WIDTH_1X, IB_SPEED_SDR },
		{ 1000, 0, IB_WIDTH_1X, IB_SPEED_SDR },
		{ 2500, 0, IB_WIDTH_1X, IB_SPEED_FDR10 },
		{ 25000, 0, IB_WIDTH_1X, IB_SPEED_EDR },
		{ 40000, 0, IB_WIDTH_4X, IB_SPEED_FDR10 },
		{ 50000, 0, IB_WIDTH_2X, IB_SPEED_EDR },
		{ 200000, 0, IB_WIDTH_4X, IB_SPEED_HDR },
		{ U32_MAX, 0, IB_WIDTH_4X, IB_SPEED_NDR },
		{ 56000, 4, IB_WIDTH_4X, IB_SPEED_FDR },
		{ 100000, 2, IB_WIDTH_2X, IB_SPEED_HDR },
		{ 100000, 1, IB_WIDTH_1X, IB_SPEED_NDR },
		{ 400000, 8, IB_WIDTH_8X, IB_SPEED_HDR },
		{ 100000, 10, IB_WIDTH_1X, IB_SPEED_FDR10 },
		{ 100000, 999, IB_WIDTH_1X, IB_SPEED_SDR },
	};

	for (int i = 0; i < ARRAY_SIZE(links); i++) {
		u16 speed;
		u8 width;

		verbs_link_shape(links[i].mbps, links[i].lanes, &speed, &width);
		KUNIT_EXPECT_EQ_MSG(test, width, links[i].width, "row %d", i);
		KUNIT_EXPECT_EQ_MSG(test, speed, links[i].speed, "row %d", i);
	}
}

static void every_status_and_event_has_words(struct kunit *test)
{
	for (int status = IB_WC_SUCCESS; status <= IB_WC_GENERAL_ERR; status++)
		KUNIT_EXPECT_STRNEQ(test, ib_wc_status_msg(status), "unrecognized status");
	for (int event = IB_EVENT_CQ_ERR; event <= IB_EVENT_GID_CHANGE; event++)
		KUNIT_EXPECT_STRNEQ(test, ib_event_msg(event), "unrecognized event");

	KUNIT_EXPECT_STREQ(test, ib_wc_status_msg(12), "transport retry counter exceeded");
	KUNIT_EXPECT_STREQ(test, ib_event_msg(16), "last WQE reached");
	KUNIT_EXPECT_STREQ(test, ib_wc_status_msg(-1), "unrecognized status");
	KUNIT_EXPECT_STREQ(test, ib_event_msg(1000), "unrecognized event");
}

static void a_long_list_of_attributes_is_cut(struct kunit *test)
{
	struct verbs_text text = {};

	verbs_text_add_attrs(&text, IB_QP_QKEY | BIT(30));
	KUNIT_EXPECT_STREQ(test, text.buf, "QKEY, unknown bits 0x40000000");
	verbs_text_add_attrs(&text, U32_MAX);
	KUNIT_EXPECT_EQ(test, strnlen(text.buf, sizeof(text.buf)), sizeof(text.buf) - 1);
}

static struct kunit_case verbs_rules_cases[] = {
	KUNIT_CASE_PARAM(every_transition_follows_the_specification, spec_type_gen_params),
	KUNIT_CASE(states_out_of_range_are_refused),
	KUNIT_CASE(rates_convert_both_ways),
	KUNIT_CASE(unknown_rates_have_no_value),
	KUNIT_CASE(ethernet_speeds_map_to_the_nearest_link),
	KUNIT_CASE(every_status_and_event_has_words),
	KUNIT_CASE(a_long_list_of_attributes_is_cut),
	{}
};

static struct kunit_suite verbs_rules_suite = {
	.name = "verbs_rules",
	.test_cases = verbs_rules_cases,
};

kunit_test_suite(verbs_rules_suite);
