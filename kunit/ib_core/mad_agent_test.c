// SPDX-License-Identifier: GPL-2.0
/* Registering agents, and which of them, if any, a received MAD reaches. */
#include "ib_core/mad_rig.h"

static struct rig_agent *try_route(struct mad_rig *rig, u8 class, u8 version, u8 method, u8 oui)
{
	struct ib_mad_reg_req route = {
		.mgmt_class = class,
		.mgmt_class_version = version,
		.oui = { 0, 0, oui },
	};

	__set_bit(method, route.method_mask);
	return rig_try_agent(rig, &route, 0, 0);
}

static void classes_have_the_specified_layouts(struct kunit *test)
{
	static const u8 offsets[][2] = {
		{ 0x01, 24 }, { 0x03, 56 }, { 0x04, 24 }, { 0x06, 64 }, { 0x07, 24 }, { 0x10, 64 },
		{ 0x11, 24 }, { 0x12, 64 }, { 0x2f, 24 }, { 0x30, 40 }, { 0x4f, 40 }, { 0x50, 24 },
	};
	struct ib_mad_hdr hdr = rig_header(IB_MGMT_CLASS_BM, IB_MGMT_METHOD_SEND, 0);

	for (unsigned int i = 0; i < ARRAY_SIZE(offsets); i++) {
		KUNIT_EXPECT_EQ(test, ib_get_mad_data_offset(offsets[i][0]), offsets[i][1]);
		KUNIT_EXPECT_EQ(test, ib_is_mad_class_rmpp(offsets[i][0]), offsets[i][1] > 24);
	}
	KUNIT_EXPECT_FALSE(test, ib_response_mad(&hdr));
	hdr.attr_mod = cpu_to_be32(1);
	KUNIT_EXPECT_TRUE(test, ib_response_mad(&hdr));
	hdr.mgmt_class = RIG_CLASS;
	KUNIT_EXPECT_FALSE(test, ib_response_mad(&hdr));
	hdr.method = IB_MGMT_METHOD_TRAP_REPRESS;
	KUNIT_EXPECT_TRUE(test, ib_response_mad(&hdr));
}

static void bad_registrations_are_refused(struct kunit *test)
{
	static const struct {
		u8 class, version, rmpp;
		const char *why;
	} cases[] = {
		{ 0x00, 1, 0, "class 0x0 is reserved" },
		{ 0x50, 1, 0, "class 0x50 is reserved" },
		{ 0x01, 1, 0, "class 0x1 does not travel on QP1" },
		{ 0x81, 1, 0, "class 0x81 does not travel on QP1" },
		{ 0x04, 0x83, 0, "class version 0x83" },
		{ 0x30, 1, 0, "needs an OUI" },
		{ 0x04, 1, 1, "does not use RMPP" },
		{ 0x03, 1, 2, "RMPP version 2" },
	};
	struct mad_rig *rig = test->priv;
	struct ib_device *device = &rig->fake->ibdev;
	struct ib_mad_agent *agent;

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ib_mad_reg_req route = {
			.mgmt_class = cases[i].class,
			.mgmt_class_version = cases[i].version,
		};
		int err = PTR_ERR(rig_try_agent(rig, &route, cases[i].rmpp, 0));

		KUNIT_EXPECT_EQ(test, err, -EINVAL);
		KUNIT_EXPECT_TRUE_MSG(test, rig_refused(rig, cases[i].why), "%s", cases[i].why);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(rig_try_agent(rig, NULL, 1, IB_MAD_USER_RMPP)), -EINVAL);

	agent = ib_register_mad_agent(device, 1, IB_QPT_GSI, NULL, 0, NULL, NULL, NULL, 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(agent), -EINVAL);
	agent = ib_register_mad_agent(device, 1, IB_QPT_UD, NULL, 0, NULL, NULL, NULL, 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(agent), -EINVAL);
	agent = ib_register_mad_agent(device, 3, IB_QPT_GSI, NULL, 0, NULL, NULL, NULL, 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(agent), -ENODEV);
	agent = ib_register_mad_agent(device, 1, IB_QPT_SMI, NULL, 0,
				      rig_agent(rig, 0, 0, 0)->pub->send_handler, NULL, NULL, 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(agent), -EPROTONOSUPPORT);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "this kind of port has no QP0"));
}

static void a_method_has_one_owner_at_a_time(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *first = rig_agent(rig, RIG_CLASS, 0x7f, 0);

	KUNIT_EXPECT_EQ(test, PTR_ERR(try_route(rig, RIG_CLASS, 1, 0x7f, 0)), -EINVAL);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "method 0x7f of class 0x4 version 1 belongs to"));
	/* Only vendor classes are told apart by OUI. */
	KUNIT_EXPECT_EQ(test, PTR_ERR(try_route(rig, RIG_CLASS, 1, 0x7f, 9)), -EINVAL);
	rig_unregister(first);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, try_route(rig, RIG_CLASS, 1, 0x7f, 0));
}

static void a_vendor_class_serves_eight_ouis(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	for (u8 oui = 1; oui <= 8; oui++) {
		KUNIT_EXPECT_NOT_ERR_OR_NULL(test, try_route(rig, 0x30, 1, 1, oui));
		KUNIT_EXPECT_NOT_ERR_OR_NULL(test, try_route(rig, 0x30, 1, 2, oui));
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(try_route(rig, 0x30, 1, 1, 8)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(try_route(rig, 0x30, 1, 1, 9)), -ENOMEM);
	KUNIT_EXPECT_NOT_ERR_OR_NULL(test, try_route(rig, 0x31, 1, 1, 9));
}

static void requests_go_by_class_version_method_and_oui(struct kunit *test)
{
	static const u8 routes[][4] = {
		{ 0x04, 1, 1, 0 }, { 0x04, 1, 2, 0 }, { 0x04, 2, 1, 0 }, { 0x08, 1, 1, 0 },
		{ 0x30, 1, 1, 1 }, { 0x30, 1, 1, 2 },
	};
	struct rig_agent *agents[ARRAY_SIZE(routes)];
	struct mad_rig *rig = test->priv;

	for (unsigned int i = 0; i < ARRAY_SIZE(routes); i++) {
		agents[i] = try_route(rig, routes[i][0], routes[i][1], routes[i][2], routes[i][3]);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, agents[i]);
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(routes); i++) {
		struct fake_packet packet = rig_packet(routes[i][0], routes[i][2], i);

		rig_hdr(&packet)->class_version = routes[i][1];
		packet.data[39] = routes[i][3];
		rig_deliver(rig, &packet);
	}
	rig_expect_silence(rig);

	for (unsigned int i = 0; i < ARRAY_SIZE(routes); i++) {
		struct ib_mad_recv_wc *wc = rig_recv(rig, agents[i], 0);

		KUNIT_EXPECT_EQ(test, atomic_read(&agents[i]->nr_recvs), 1);
		KUNIT_EXPECT_EQ(test, be64_to_cpu(wc->recv_buf.mad->mad_hdr.tid), i);
		KUNIT_EXPECT_EQ(test, wc->mad_len, 256);
		KUNIT_EXPECT_EQ(test, wc->wc->slid, RIG_PEER_LID);
		KUNIT_EXPECT_NULL(test, agents[i]->requests[0]);
	}
}

static void only_an_unserved_get_or_set_is_answered(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet packet;

	for (u8 method = IB_MGMT_METHOD_GET; method <= IB_MGMT_METHOD_SET; method++) {
		struct fake_packet *answer;

		packet = rig_packet(RIG_CLASS, method, 0x1122334455667788);
		packet.src_qpn = 77;
		packet.data[255] = 0x5a;
		rig_deliver(rig, &packet);

		answer = rig_next(rig);
		packet.data[3] = 0x81;
		packet.data[5] = 0x0c;
		KUNIT_EXPECT_MEMEQ(test, answer->data, packet.data, 256);
		KUNIT_EXPECT_EQ(test, answer->dest_qpn, 77);
		KUNIT_EXPECT_EQ(test, answer->ah.ib.dlid, RIG_PEER_LID);
	}
	packet = rig_packet(RIG_CLASS, IB_MGMT_METHOD_TRAP, 1);
	rig_deliver(rig, &packet);
	packet = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET_RESP, 1);
	rig_deliver(rig, &packet);
	rig_expect_silence(rig);
}

static void malformed_mads_are_dropped_and_counted(struct kunit *test)
{
	static const struct {
		u8 base, class;
		u16 len;
		const char *why;
	} cases[] = {
		{ 1, RIG_CLASS, 255, "it has 255 bytes" },
		{ 1, RIG_CLASS, 0, "it has 0 bytes" },
		{ 1, RIG_CLASS, 260, "it has 260 bytes, and may have only 256" },
		{ 1, RIG_CLASS, 4096, "it has 4096 bytes" },
		{ 2, RIG_CLASS, 256, "base version 2" },
		{ 0x80, RIG_CLASS, 256, "base version 128" },
		{ 1, 0x01, 256, "does not travel on QP1" },
		{ 1, 0x81, 256, "does not travel on QP1" },
		{ 1, IB_MGMT_CLASS_CM, 256, "must use the method Send" },
	};
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	struct fake_packet packet;

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		packet = rig_packet(cases[i].class, IB_MGMT_METHOD_GET, i);
		packet.data[0] = cases[i].base;
		packet.len = cases[i].len;
		packet.rest = page_address(ZERO_PAGE(0));
		rig_deliver(rig, &packet);
		KUNIT_EXPECT_EQ(test, rig_drops(rig), i + 1);
		KUNIT_EXPECT_TRUE_MSG(test, rig_refused(rig, cases[i].why), "%s", cases[i].why);
	}
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);
	KUNIT_EXPECT_EQ(test, rig->qp->health.restarts, 0);

	packet = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	rig_deliver(rig, &packet);
	KUNIT_EXPECT_EQ(test, rig_recv(rig, agent, 0)->mad_len, 256);
}

static int no_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	return -ENOSPC;
}

/* An ABORT is queued, while the answer to a Get is sent directly. */
static void an_answer_that_cannot_be_sent_frees_its_place(struct kunit *test)
{
	struct fake_packet segment = rig_packet(IB_MGMT_CLASS_DEVICE_MGMT, IB_MGMT_METHOD_SET, 1);
	struct fake_packet get = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET, 2);
	struct mad_rig *rig = test->priv;
	typeof(no_ah) *create_ah = rig->fake->ibdev.ops.create_ah;

	rig_agent(rig, IB_MGMT_CLASS_DEVICE_MGMT, IB_MGMT_METHOD_SET, IB_MGMT_RMPP_VERSION);
	((struct ib_rmpp_mad *)segment.data)->rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = 2,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE,
	};
	WRITE_ONCE(rig->fake->ibdev.ops.create_ah, no_ah);
	rig_deliver(rig, &segment);
	rig_await(rig, rig_refused(rig, "no way back to the peer"));
	rig_deliver(rig, &get);
	rig_await(rig, atomic_long_read(&rig->qp->drops) == 2);
	rig_await(rig, !READ_ONCE(rig->qp->nr_replies));
	WRITE_ONCE(rig->fake->ibdev.ops.create_ah, create_ah);
}

static void a_flood_of_gets_makes_a_bounded_queue_of_answers(struct kunit *test)
{
	struct fake_packet packet = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	struct mad_rig *rig = test->priv;

	rig->qp->limits.replies = 4;
	WRITE_ONCE(rig->hold, true);
	for (int i = 0; i < 10; i++)
		rig_deliver(rig, &packet);
	rig_await(rig, rig_refused(rig, "drop 10,"));
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "4 answers are already waiting"));
	KUNIT_EXPECT_EQ(test, READ_ONCE(rig->qp->nr_replies), 4);
}

/* The modifier of the request says what the driver returns. */
static int driver_process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
			      const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			      size_t *out_size, u16 *out_pkey_index)
{
	out->mad_hdr = in->mad_hdr;
	out->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	out->data[0] = 0xd0 + port;
	return be32_to_cpu(in->mad_hdr.attr_mod) ^ IB_MAD_RESULT_SUCCESS;
}

static void offer(struct mad_rig *rig, u8 method, int result)
{
	struct fake_packet packet = rig_packet(RIG_CLASS, method, result);

	rig_hdr(&packet)->attr_mod = cpu_to_be32(result ^ IB_MAD_RESULT_SUCCESS);
	rig_deliver(rig, &packet);
}

static void the_driver_is_asked_first(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, RIG_CLASS, IB_MGMT_METHOD_GET, 0);

	rig->fake->ibdev.ops.process_mad = driver_process_mad;
	offer(rig, IB_MGMT_METHOD_GET, IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY);
	KUNIT_EXPECT_EQ(test, rig_next(rig)->data[24], 0xd1);
	offer(rig, IB_MGMT_METHOD_GET, IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);

	offer(rig, IB_MGMT_METHOD_GET, IB_MAD_RESULT_SUCCESS);
	offer(rig, IB_MGMT_METHOD_GET, IB_MAD_RESULT_FAILURE);
	/* What the driver failed on is not answered as unsupported. */
	offer(rig, IB_MGMT_METHOD_SET, IB_MAD_RESULT_FAILURE);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 2);
}

static void the_pkey_is_checked_both_ways(struct kunit *test)
{
	struct fake_packet packet = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	struct ib_mad_send_buf *buf = rig_request(rig, agent, 1, 0, 0);

	to_mad_send(buf)->pkey_index = FAKE_PKEYS;
	KUNIT_ASSERT_EQ(test, ib_post_send_mad(buf, NULL), -EINVAL);
	ib_free_send_mad(buf);

	packet.pkey_index = FAKE_PKEYS;
	rig_deliver(rig, &packet);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);
}

static struct kunit_case mad_agent_cases[] = {
	KUNIT_CASE(classes_have_the_specified_layouts),
	KUNIT_CASE(bad_registrations_are_refused),
	KUNIT_CASE(a_method_has_one_owner_at_a_time),
	KUNIT_CASE(a_vendor_class_serves_eight_ouis),
	KUNIT_CASE(requests_go_by_class_version_method_and_oui),
	KUNIT_CASE(only_an_unserved_get_or_set_is_answered),
	KUNIT_CASE(malformed_mads_are_dropped_and_counted),
	KUNIT_CASE(an_answer_that_cannot_be_sent_frees_its_place),
	KUNIT_CASE(a_flood_of_gets_makes_a_bounded_queue_of_answers),
	KUNIT_CASE(the_driver_is_asked_first),
	KUNIT_CASE(the_pkey_is_checked_both_ways),
	{}
};

static struct kunit_suite mad_agent_suite = {
	.name = "mad_agent",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = mad_agent_cases,
};

kunit_test_suite(mad_agent_suite);
