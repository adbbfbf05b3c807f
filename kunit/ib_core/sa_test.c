// SPDX-License-Identifier: GPL-2.0
/* Path records, and path queries with the test as the SA. */
#include "ib_core/sa_rig.h"

static int ask_on(struct mad_rig *rig, struct ib_device *device, u32 port, unsigned long timeout_ms)
{
	struct asker *asker = rig->context;
	struct sa_path_rec path;

	sa_path_fill(&path);
	return ib_sa_path_rec_get(&asker->client, device, port, &path,
				  IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID, timeout_ms, GFP_KERNEL,
				  sa_path_answered, asker, &asker->query);
}

static void a_path_has_the_specified_bytes(struct kunit *test)
{
	struct sa_path_rec path, unpacked;
	u8 bytes[64];

	sa_path_fill(&path);
	memset(bytes, 0xff, sizeof(bytes));
	ib_sa_pack_path(&path, bytes);
	KUNIT_EXPECT_MEMEQ(test, bytes, sa_path_bytes, 64);

	/* Reserved bits are ignored on the way in, and a value too wide stays in its field. */
	bytes[44] |= 0x70;
	memset(&unpacked, 0, sizeof(unpacked));
	ib_sa_unpack_path(bytes, &unpacked);
	KUNIT_EXPECT_MEMEQ(test, &unpacked, &path, sizeof(path));
	path.sl |= 0xf0;
	path.mtu |= 0xc0;
	path.flow_label |= cpu_to_be32(0xfff00000);
	ib_sa_pack_path(&path, bytes);
	KUNIT_EXPECT_MEMEQ(test, bytes, sa_path_bytes, 64);
}

static void a_query_gets_its_path(struct kunit *test)
{
	static const u8 start[] = { 1, 0x03, 2, 0x01, 0, 0, 0, 0 };
	static const u8 mask[] = { 0, 0, 0, 0, 0, 0, 0, 0x0c };
	struct mad_rig *rig = test->priv;
	struct asker *asker = rig->context;
	struct fake_packet *request, response;
	struct sa_path_rec expected;

	sa_ask(rig, 0, RIG_LONG_MS);
	request = rig_next(rig);
	KUNIT_EXPECT_EQ(test, request->ah.ib.dlid, 1);
	KUNIT_EXPECT_EQ(test, request->dest_qpn, 1);
	KUNIT_EXPECT_MEMEQ(test, request->data, start, 8);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(rig_hdr(request)->attr_id), 0x35);
	KUNIT_EXPECT_MEMEQ(test, request->data + 48, mask, 8);
	KUNIT_EXPECT_MEMEQ(test, request->data + 56, sa_path_bytes, 64);

	response = rig_response(request);
	response.data[56 + 41] = 0x99;
	rig_deliver(rig, &response);
	sa_expect_outcome(rig, 0, 0);
	sa_path_fill(&expected);
	KUNIT_EXPECT_EQ(test, asker->count, 1);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(asker->paths[0].ib.dlid), 0x1299);
	KUNIT_EXPECT_EQ(test, asker->paths[0].rec_type, SA_PATH_REC_TYPE_IB);
	KUNIT_EXPECT_MEMEQ(test, &asker->paths[0].dgid, &expected.dgid, 16);
}

static void a_refusal_or_a_wrong_attribute_is_einval(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet response;

	sa_ask(rig, 0, RIG_LONG_MS);
	response = rig_response(rig_next(rig));
	rig_hdr(&response)->status = cpu_to_be16(0x0300);
	rig_deliver(rig, &response);
	sa_expect_outcome(rig, 0, -EINVAL);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "status 0x300 (no records)"));

	sa_ask(rig, 0, RIG_LONG_MS);
	response = rig_response(rig_next(rig));
	rig_hdr(&response)->attr_id = cpu_to_be16(0x38);
	rig_deliver(rig, &response);
	sa_expect_outcome(rig, 0, -EINVAL);
}

static void a_silent_sa_is_asked_eleven_times(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct asker *asker = rig->context;

	sa_ask(rig, 0, 20);
	sa_expect_outcome(rig, 0, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, asker->count, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->nr_sent), 11);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "the SA at LID 1 answered none of 11 requests"));

	sa_ask(rig, 0, 0);
	sa_expect_outcome(rig, 0, -ETIMEDOUT);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->nr_sent), 12);
}

static void a_cancel_hits_only_its_own_query(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct asker *asker = rig->context;
	int id = sa_ask(rig, 0, RIG_LONG_MS);
	struct ib_sa_query *old = asker->query;
	struct fake_packet response;

	rig_next(rig);
	ib_sa_cancel_query(id, old);
	ib_sa_cancel_query(id, old);
	sa_expect_outcome(rig, 0, -EINTR);

	sa_ask(rig, 0, RIG_LONG_MS);
	ib_sa_cancel_query(id, old);
	ib_sa_cancel_query(id, asker->query);
	ib_sa_cancel_query(id, NULL);
	response = rig_response(rig_next(rig));
	rig_deliver(rig, &response);
	sa_expect_outcome(rig, 0, 0);
}

static void queries_follow_the_subnet_manager(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_port *port = &rig->fake->port[1];
	struct fake_packet response, *request;

	/* One that is under way keeps the address that it started with. */
	sa_ask(rig, 0, RIG_LONG_MS);
	response = rig_response(rig_next(rig));
	port->attr.sm_lid = 0;
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ERR);
	KUNIT_EXPECT_EQ(test, ask_on(rig, &rig->fake->ibdev, 1, 10), -EAGAIN);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "knows of no subnet manager"));
	rig_deliver(rig, &response);
	sa_expect_outcome(rig, 0, 0);

	port->attr.sm_lid = 0x77;
	port->attr.sm_sl = 3;
	fake_port_event(rig->fake, 1, IB_EVENT_SM_CHANGE);
	sa_ask(rig, 0, RIG_LONG_MS);
	request = rig_next(rig);
	KUNIT_EXPECT_EQ(test, request->ah.ib.dlid, 0x77);
	KUNIT_EXPECT_EQ(test, request->ah.sl, 3);
	KUNIT_EXPECT_EQ(test, request->pkey_index, 0);

	port->pkeys[0] = 0x8001;
	port->pkeys[2] = 0xffff;
	fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
	sa_ask(rig, 0, RIG_LONG_MS);
	KUNIT_EXPECT_EQ(test, rig_next(rig)->pkey_index, 2);
}

static void a_repeat_goes_to_the_new_subnet_manager(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet *first, *repeat;

	sa_ask(rig, 0, 10000);
	first = rig_next(rig);
	rig->fake->port[1].attr.sm_lid = 0x77;
	fake_port_event(rig->fake, 1, IB_EVENT_SM_CHANGE);
	do
		repeat = rig_next(rig);
	while (repeat->ah.ib.dlid != 0x77);
	KUNIT_EXPECT_MEMEQ(test, repeat->data, first->data, 256);
	sa_echo(rig, repeat);
	sa_expect_outcome(rig, 0, 0);
}

static int refuse_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	return -ENOMEM;
}

/* The subnet manager moves while the driver can make no address handle. */
static void lose_the_route(struct mad_rig *rig)
{
	WRITE_ONCE(rig->fake->ibdev.ops.create_ah, refuse_ah);
	rig->fake->port[1].attr.sm_lid = 0x77;
	fake_port_event(rig->fake, 1, IB_EVENT_SM_CHANGE);
	KUNIT_EXPECT_EQ(rig->test, ask_on(rig, &rig->fake->ibdev, 1, 10), -EAGAIN);
	KUNIT_EXPECT_TRUE(rig->test, rig_refused(rig, "address handle for the SM at LID 119"));
}

static void a_route_that_could_not_be_made_needs_no_further_event(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_device *device = &rig->fake->ibdev;
	typeof(refuse_ah) *create_ah = device->ops.create_ah;

	lose_the_route(rig);
	WRITE_ONCE(device->ops.create_ah, create_ah);
	rig_await(rig, ask_on(rig, device, 1, RIG_LONG_MS) >= 0);
	KUNIT_EXPECT_EQ(test, rig_next(rig)->ah.ib.dlid, 0x77);
}

/* A retry that outlived the port would be KASAN's to report. */
static void a_device_can_go_while_its_route_is_being_retried(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	lose_the_route(rig);
	fake_device_unregister(rig->fake);
	KUNIT_EXPECT_EQ(test, ask_on(rig, &rig->fake->ibdev, 1, 10), -ENODEV);
}

/* A client that asks the moment that it hears of an event. */
struct eager {
	struct ib_event_handler handler;
	struct mad_rig *rig;
};

static void ask_at_once(struct ib_event_handler *handler, struct ib_event *event)
{
	struct mad_rig *rig = container_of(handler, struct eager, handler)->rig;

	ask_on(rig, event->device, 1, RIG_LONG_MS);
}

static void a_late_pkey_is_in_use_when_clients_hear_of_it(struct kunit *test)
{
	static const struct {
		u16 pkeys[FAKE_PKEYS];
		u16 index;
	} tables[] = {
		{ { 0x8001 }, 0 },
		{ { 0x8001, 0x7fff }, 1 },
		{ { 0, 0x7fff, 0x8001, 0xffff }, 3 },
	};
	struct mad_rig *rig = test->priv;
	struct eager eager = { .rig = rig };

	INIT_IB_EVENT_HANDLER(&eager.handler, &rig->fake->ibdev, ask_at_once);
	for (int i = 0; i < ARRAY_SIZE(tables); i++) {
		memcpy(rig->fake->port[1].pkeys, tables[i].pkeys, sizeof(tables[i].pkeys));
		ib_register_event_handler(&eager.handler);
		fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
		ib_unregister_event_handler(&eager.handler);
		KUNIT_EXPECT_EQ(test, rig_next(rig)->pkey_index, tables[i].index);
	}
}

static void removing_the_device_interrupts_its_queries(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct asker *asker = rig->context;

	sa_ask(rig, 0, RIG_LONG_MS);
	fake_device_unregister(rig->fake);
	KUNIT_EXPECT_EQ(test, atomic_read(&asker->calls), 1);
	sa_expect_outcome(rig, 0, -EINTR);
	KUNIT_EXPECT_EQ(test, ask_on(rig, &rig->fake->ibdev, 1, 10), -ENODEV);
}

static void a_query_needs_an_infiniband_port_and_record(struct kunit *test)
{
	struct sa_path_rec roce = { .rec_type = SA_PATH_REC_TYPE_ROCE_V2 };
	struct fake_device *plain = fake_device_add(test, 0, NULL);
	struct mad_rig *rig = test->priv;
	struct asker *asker = rig->context;

	KUNIT_EXPECT_EQ(test, ask_on(rig, &plain->ibdev, 1, 10), -ENODEV);
	KUNIT_EXPECT_EQ(test, ask_on(rig, &rig->fake->ibdev, 3, 10), -EINVAL);
	KUNIT_EXPECT_NULL(test, asker->query);
	KUNIT_EXPECT_EQ(test, ib_sa_path_rec_get(&asker->client, &rig->fake->ibdev, 1, &roce, 0, 10,
						 GFP_KERNEL, sa_path_answered, asker,
						 &asker->query),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&asker->client.users), 1);
	rig_expect_silence(rig);
}

static void a_path_gives_an_address(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_device *device = &rig->fake->ibdev;
	struct sa_path_rec path;
	struct rdma_ah_attr ah;

	rig->fake->port[1].attr.lmc = 2;
	fake_port_event(rig->fake, 1, IB_EVENT_LID_CHANGE);
	sa_path_fill(&path);
	KUNIT_EXPECT_EQ(test, ib_init_ah_attr_from_path(device, 1, &path, &ah, NULL), -ENOENT);

	path.sgid = rig->fake->port[1].gids[0];
	KUNIT_ASSERT_EQ(test, ib_init_ah_attr_from_path(device, 1, &path, &ah, NULL), 0);
	KUNIT_EXPECT_EQ(test, ah.ah_flags, IB_AH_GRH);
	KUNIT_EXPECT_MEMEQ(test, &ah.grh.dgid, &path.dgid, 16);
	KUNIT_EXPECT_EQ(test, ah.grh.sgid_attr->index, 0);
	KUNIT_EXPECT_EQ(test, ah.grh.flow_label, 0xabcde);
	KUNIT_EXPECT_EQ(test, ah.grh.hop_limit, 0x40);
	KUNIT_EXPECT_EQ(test, ah.grh.traffic_class, 0x60);
	rdma_destroy_ah_attr(&ah);

	path.hop_limit = 0;
	KUNIT_ASSERT_EQ(test, ib_init_ah_attr_from_path(device, 1, &path, &ah, NULL), 0);
	KUNIT_EXPECT_EQ(test, ah.type, RDMA_AH_ATTR_TYPE_IB);
	KUNIT_EXPECT_EQ(test, ah.ah_flags, 0);
	KUNIT_EXPECT_EQ(test, ah.ib.dlid, 0x1234);
	KUNIT_EXPECT_EQ(test, ah.ib.src_path_bits, 3);
	KUNIT_EXPECT_EQ(test, ah.sl, 7);
	KUNIT_EXPECT_EQ(test, ah.static_rate, IB_RATE_100_GBPS);
	KUNIT_EXPECT_EQ(test, ah.port_num, 1);
}

static struct kunit_case sa_path_cases[] = {
	KUNIT_CASE(a_path_has_the_specified_bytes),
	KUNIT_CASE(a_query_gets_its_path),
	KUNIT_CASE(a_refusal_or_a_wrong_attribute_is_einval),
	KUNIT_CASE(a_silent_sa_is_asked_eleven_times),
	KUNIT_CASE(a_cancel_hits_only_its_own_query),
	KUNIT_CASE(queries_follow_the_subnet_manager),
	KUNIT_CASE(a_repeat_goes_to_the_new_subnet_manager),
	KUNIT_CASE(a_route_that_could_not_be_made_needs_no_further_event),
	KUNIT_CASE(a_device_can_go_while_its_route_is_being_retried),
	KUNIT_CASE(a_late_pkey_is_in_use_when_clients_hear_of_it),
	KUNIT_CASE(removing_the_device_interrupts_its_queries),
	KUNIT_CASE(a_query_needs_an_infiniband_port_and_record),
	KUNIT_CASE(a_path_gives_an_address),
	{}
};

static struct kunit_suite sa_path_suite = {
	.name = "sa_path",
	.init = sa_rig_init,
	.exit = rig_exit,
	.test_cases = sa_path_cases,
};

kunit_test_suite(sa_path_suite);
