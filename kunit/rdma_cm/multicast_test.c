// SPDX-License-Identifier: GPL-2.0
/* Multicast and the IPoIB port space on InfiniBand ports, through the real SA client. */
#include "rdma_cm/rig.h"

#define EXPECT_EVENT(end, type, status) rig_expect(test, end, RDMA_CM_EVENT_##type, status)
#define BROADCAST_QKEY 0xb1b

/* Byte offsets in a MAD with an MCMemberRecord. */
enum { AT_METHOD = 3, AT_COMP_MASK = 48, AT_MGID = 56, AT_STATE = AT_MGID + 48 };

/* What IPoIB would be: the member of port 1's broadcast group. */
struct ipoib {
	struct ib_sa_client client;
	struct ib_sa_multicast *member;
	struct completion told;
};

static int ipoib_told(int status, struct ib_sa_multicast *member)
{
	complete(&((struct ipoib *)member->context)->told);
	return 0;
}

static void ipoib_leave(void *ipoib)
{
	ib_sa_free_multicast(((struct ipoib *)ipoib)->member);
}

static void ipoib_join(struct kunit *test, struct rig *rig)
{
	struct ipoib *ipoib = kunit_kzalloc(test, sizeof(*ipoib), GFP_KERNEL);
	struct ib_sa_mcmember_rec rec = {
		.mgid.raw = { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [12] = 0xff, 0xff, 0xff, 0xff },
		.port_gid = rig->fake->port[1].gids[0],
		.qkey = cpu_to_be32(BROADCAST_QKEY),
		.pkey = cpu_to_be16(0xffff),
		.sl = 3,
		.join_state = 1,
	};

	KUNIT_ASSERT_NOT_NULL(test, ipoib);
	init_completion(&ipoib->told);
	ib_sa_register_client(&ipoib->client);
	ipoib->member = ib_sa_join_multicast(&ipoib->client, &rig->fake->ibdev, 1, &rec, 0,
					     GFP_KERNEL, ipoib_told, ipoib);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ipoib->member);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, ipoib_leave, ipoib), 0);
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&ipoib->told, RIG_PATIENCE), 0);
}

/* IPv4's loopback address leads to the first active port, with no need of an interface. */
static struct rig_end *on_port_1(struct kunit *test, struct rig *rig, enum rdma_ucm_port_space ps)
{
	union cma_addr self = { .in = { AF_INET, htons(1), { htonl(INADDR_LOOPBACK) } } };
	struct rig_end *end = rig_end(test, ps, IB_QPT_UD);

	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(end->id, NULL, &self.sa, 1000), 0);
	EXPECT_EVENT(end, ADDR_RESOLVED, 0);
	KUNIT_ASSERT_PTR_EQ(test, end->id->device, &rig->fake->ibdev);
	return end;
}

#define IPV4(host) { .in = { AF_INET, .sin_addr.s_addr = cpu_to_be32(host) } }
#define IPV6(...) { .in6 = { AF_INET6, .sin6_addr.s6_addr = { __VA_ARGS__ } } }

static void an_address_names_its_group(struct kunit *test)
{
	const struct {
		enum rdma_ucm_port_space ps;
		union cma_addr addr;
		const char *mgid;
		u32 qkey;
		u64 comp_mask;
	} groups[] = {
		{ RDMA_PS_UDP, IPV4(0xef010203), "ff12:4001:ffff::f01:203", 0x01234567, 0x130c7 },
		{ RDMA_PS_IPOIB, IPV4(0xef010203), "ff12:401b:ffff::f01:203", BROADCAST_QKEY,
		  0x173f7 },
		{ RDMA_PS_UDP, IPV6(0xff, 0x0e, [15] = 7), "ff12:6001:ffff::7", 0x01234567,
		  0x130c7 },
		{ RDMA_PS_UDP, IPV6(0xff, 0x12, 0xa0, 0x1b, [15] = 7), "ff12:a01b::7", 0x01234567,
		  0x130c7 },
		{ RDMA_PS_IB, { .ib = { AF_IB, .sib_addr.sib_raw = { 0xff, 0x15, [15] = 8 } } },
		  "ff15::8", 0x01234567, 0x130c7 },
		/* The rig's SA chooses this one. */
		{ RDMA_PS_UDP, IPV4(0), "ff12:a01b::", 0x01234567, 0x130c7 },
	};
	struct rig *rig = rig_create(test, NULL);

	ipoib_join(test, rig);
	for (int i = 0; i < ARRAY_SIZE(groups); i++) {
		struct rig_end *end = on_port_1(test, rig, groups[i].ps);
		union cma_addr addr = groups[i].addr;
		struct rdma_ud_param *ud;
		char mgid[48];

		KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &addr.sa, 1, NULL), 0);
		ud = &EXPECT_EVENT(end, MULTICAST_JOIN, 0)->param.ud;
		snprintf(mgid, sizeof(mgid), "%pI6c", &ud->ah_attr.grh.dgid);
		KUNIT_EXPECT_STREQ(test, mgid, groups[i].mgid);
		KUNIT_EXPECT_EQ(test, ud->qkey, groups[i].qkey);
		KUNIT_EXPECT_EQ(test, ud->qp_num, 0xffffff);
		KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&ud->ah_attr), RIG_MLID);
		KUNIT_EXPECT_EQ(test, ud->ah_attr.sl, 3);
		KUNIT_EXPECT_EQ(test, get_unaligned_be64(rig->last_query + AT_COMP_MASK),
				groups[i].comp_mask);
	}
}

static void the_broadcast_group_must_be_known(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };
	struct rig_end *end = on_port_1(test, rig, RDMA_PS_IPOIB);
	union cma_addr group = IPV4(0xef010203);
	int mask;

	KUNIT_EXPECT_EQ(test, rdma_init_qp_attr(end->id, &attr, &mask), -EADDRNOTAVAIL);
	KUNIT_EXPECT_EQ(test, rdma_join_multicast(on_port_1(test, rig, RDMA_PS_UDP)->id, &group.sa,
						  1, NULL), -EADDRNOTAVAIL);
	ipoib_join(test, rig);
	KUNIT_ASSERT_EQ(test, rdma_init_qp_attr(end->id, &attr, &mask), 0);
	KUNIT_EXPECT_EQ(test, attr.qkey, BROADCAST_QKEY);
	KUNIT_EXPECT_TRUE(test, mask & IB_QP_QKEY);
}

static void expect_sa_heard(struct kunit *test, struct rig *rig, u8 method, u8 join_state)
{
	unsigned long end = jiffies + RIG_PATIENCE;

	while (READ_ONCE(rig->last_query[AT_METHOD]) != method && time_before(jiffies, end))
		schedule_timeout_uninterruptible(1);
	KUNIT_EXPECT_EQ(test, rig->last_query[AT_METHOD], method);
	KUNIT_EXPECT_EQ(test, rig->last_query[AT_STATE] & 0xf, join_state);
}

static void errors_are_events_and_a_join_can_be_repeated(struct kunit *test)
{
	struct rig *rig = rig_create(test, NULL);
	union cma_addr group = IPV4(0xef010203);
	struct rig_end *end;

	ipoib_join(test, rig);
	end = on_port_1(test, rig, RDMA_PS_UDP);
	rig->sa = RIG_SA_HAS_NO_PATH;
	KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &group.sa, 8, rig), 0);
	EXPECT_EVENT(end, MULTICAST_ERROR, -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, end->events[end->taken - 1].context, (const void *)rig);
	rdma_leave_multicast(end->id, &group.sa);

	rig->sa = RIG_SA_ANSWERS;
	KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &group.sa, 8, NULL), 0);
	EXPECT_EVENT(end, MULTICAST_JOIN, 0);
	expect_sa_heard(test, rig, IB_MGMT_METHOD_SET, 8);
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ERR);
	EXPECT_EVENT(end, MULTICAST_ERROR, -ENETRESET);
	rdma_leave_multicast(end->id, &group.sa);

	KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &group.sa, 1, NULL), 0);
	EXPECT_EVENT(end, MULTICAST_JOIN, 0);
	rig_destroy(end);
	expect_sa_heard(test, rig, IB_SA_METHOD_DELETE, 1);
}

static size_t unheard_news(struct cma_id *id)
{
	guard(spinlock_irq)(&id->lock);
	return list_count_nodes(&id->group_news);
}

static void news_of_several_groups_is_all_heard(struct kunit *test)
{
	union cma_addr groups[3] = { IPV4(0xef010201), IPV4(0xef010202), IPV4(0xef010203) };
	struct rig *rig = rig_create(test, NULL);
	unsigned long deadline;
	struct rig_end *end;

	ipoib_join(test, rig);
	end = on_port_1(test, rig, RDMA_PS_UDP);
	for (int i = 0; i < 3; i++) {
		KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &groups[i].sa, 1, NULL), 0);
		EXPECT_EVENT(end, MULTICAST_JOIN, 0);
	}

	/* The owner is busy until all three have been reset. */
	rdma_lock_handler(end->id);
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ERR);
	deadline = jiffies + RIG_PATIENCE;
	while (unheard_news(to_cma(end->id)) < 3 && time_before(jiffies, deadline))
		schedule_timeout_uninterruptible(1);
	rdma_unlock_handler(end->id);
	for (int i = 0; i < 3; i++)
		EXPECT_EVENT(end, MULTICAST_ERROR, -ENETRESET);
}

static void a_leave_ends_the_join_that_it_names(struct kunit *test)
{
	union cma_addr names[3] = { IPV4(0xef010203), IPV4(0xef010203), IPV4(0xef010203) };
	struct rig *rig = rig_create(test, NULL);
	struct rig_end *end;

	ipoib_join(test, rig);
	end = on_port_1(test, rig, RDMA_PS_UDP);
	for (int i = 0; i < 3; i++) {
		KUNIT_ASSERT_EQ(test, rdma_join_multicast(end->id, &names[i].sa, 1, &names[i]), 0);
		EXPECT_EVENT(end, MULTICAST_JOIN, 0);
	}
	rdma_leave_multicast(end->id, &names[0].sa);
	rdma_leave_multicast(end->id, &names[2].sa);
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ERR);
	EXPECT_EVENT(end, MULTICAST_ERROR, -ENETRESET);
	KUNIT_EXPECT_PTR_EQ(test, end->events[end->taken - 1].context, (const void *)&names[1]);
	rig_destroy(end);
	KUNIT_EXPECT_EQ(test, atomic_read(&end->count), end->taken);
}

static struct kunit_case cma_multicast_cases[] = {
	KUNIT_CASE(an_address_names_its_group),
	KUNIT_CASE(the_broadcast_group_must_be_known),
	KUNIT_CASE(errors_are_events_and_a_join_can_be_repeated),
	KUNIT_CASE(news_of_several_groups_is_all_heard),
	KUNIT_CASE(a_leave_ends_the_join_that_it_names),
	{}
};

static struct kunit_suite cma_multicast_suite = {
	.name = "cma_multicast",
	.test_cases = cma_multicast_cases,
};

kunit_test_suite(cma_multicast_suite);
