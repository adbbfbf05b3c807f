// SPDX-License-Identifier: GPL-2.0
/* Multicast groups, with the test as the SA. */
#include "ib_core/sa_rig.h"
#include "sa/group.h"

#define OWNERS 4
#define SET 0x02
#define DELETE 0x15
#define FULL 1
#define SEND_ONLY 8
#define MLID 0xc005

/* Byte offsets in a MAD with an MCMemberRecord. */
enum {
	AT_MGID = SA_AT_RECORD, AT_MLID = AT_MGID + 36, AT_MTU = AT_MGID + 38,
	AT_RATE = AT_MGID + 42, AT_STATE = AT_MGID + 48,
};

static const union ib_gid the_mgid = { .raw = { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [15] = 9 } };

/* The owner of one join at a time. Its callback waits while @hold is set, after counting. */
static struct owner {
	struct ib_sa_multicast *member;
	atomic_t calls;
	int taken;
	int statuses[8];
	struct ib_sa_mcmember_rec rec;
	int verdict;
	bool frees_itself;
	bool hold;
	bool returned;
} owners[OWNERS];

static struct ib_sa_client client;

static int told(int status, struct ib_sa_multicast *member)
{
	struct owner *owner = member->context;
	int verdict = owner->verdict;

	owner->statuses[atomic_read(&owner->calls) % ARRAY_SIZE(owner->statuses)] = status;
	owner->rec = member->rec;
	if (owner->frees_itself)
		ib_sa_free_multicast(member);
	atomic_inc_return(&owner->calls);
	while (READ_ONCE(owner->hold))
		schedule_timeout_uninterruptible(1);
	WRITE_ONCE(owner->returned, true);
	return verdict;
}

static struct ib_sa_mcmember_rec wish(struct mad_rig *rig, u8 join_state)
{
	return (struct ib_sa_mcmember_rec){
		.mgid = the_mgid,
		.port_gid = rig->fake->port[1].gids[0],
		.pkey = cpu_to_be16(0xffff),
		.join_state = join_state,
	};
}

static int join_as(struct mad_rig *rig, int index, struct ib_sa_mcmember_rec rec,
		   ib_sa_comp_mask more)
{
	struct owner *owner = &owners[index];
	struct ib_sa_multicast *member;

	member = ib_sa_join_multicast(&client, &rig->fake->ibdev, 1, &rec,
				      cpu_to_be64(0x10083) | more, GFP_KERNEL, told, owner);
	if (!IS_ERR(member) && !owner->verdict && !owner->frees_itself)
		owner->member = member;
	return PTR_ERR_OR_ZERO(member);
}

static void join(struct mad_rig *rig, int index, u8 join_state)
{
	KUNIT_ASSERT_EQ(rig->test, join_as(rig, index, wish(rig, join_state), 0), 0);
}

static void leave(int index)
{
	if (owners[index].member)
		ib_sa_free_multicast(owners[index].member);
	owners[index].member = NULL;
}

static void expect_told(struct mad_rig *rig, int index, int status)
{
	struct owner *owner = &owners[index];

	rig_await(rig, atomic_read_acquire(&owner->calls) > owner->taken);
	KUNIT_EXPECT_EQ(rig->test, owner->statuses[owner->taken++ % ARRAY_SIZE(owner->statuses)],
			status);
}

static void expect_quiet(struct mad_rig *rig)
{
	/* A group's work can queue itself once more for each member. */
	for (int i = 0; i <= OWNERS; i++)
		flush_workqueue(sa_wq);
	rig_expect_silence(rig);
	for (int i = 0; i < OWNERS; i++)
		KUNIT_EXPECT_EQ(rig->test, atomic_read(&owners[i].calls), owners[i].taken);
}

static struct fake_packet *expect_request(struct mad_rig *rig, u8 method, u8 join_state)
{
	struct fake_packet *request = rig_next(rig);

	KUNIT_EXPECT_EQ(rig->test, rig_hdr(request)->method, method);
	KUNIT_EXPECT_EQ(rig->test, be16_to_cpu(rig_hdr(request)->attr_id), 0x38);
	KUNIT_EXPECT_EQ(rig->test, request->data[AT_STATE] & 0xf, join_state);
	return request;
}

static struct fake_packet granted(const struct fake_packet *request, u16 mlid)
{
	struct fake_packet response = rig_response(request);

	if (rig_hdr(request)->method == SET)
		rig_hdr(&response)->method = IB_MGMT_METHOD_GET_RESP;
	put_unaligned_be16(mlid, response.data + AT_MLID);
	response.data[AT_MTU] = IB_SA_EQ << 6 | IB_MTU_2048;
	response.data[AT_RATE] = IB_SA_EQ << 6 | IB_RATE_10_GBPS;
	return response;
}

static void grant(struct mad_rig *rig, const struct fake_packet *request, u16 mlid)
{
	struct fake_packet response = granted(request, mlid);

	rig_deliver(rig, &response);
}

static void deny(struct mad_rig *rig, struct fake_packet *request)
{
	rig_hdr(request)->status = cpu_to_be16(0x0200);
	grant(rig, request, 0);
}

static void get_in(struct mad_rig *rig, int index, u8 join_state)
{
	join(rig, index, join_state);
	grant(rig, expect_request(rig, SET, join_state), MLID);
	expect_told(rig, index, 0);
}

static int look_up(struct mad_rig *rig, struct ib_sa_mcmember_rec *rec)
{
	union ib_gid mgid = the_mgid;

	return ib_sa_get_mcmember_rec(&rig->fake->ibdev, 1, &mgid, rec);
}

static void expect_group_gone(struct mad_rig *rig)
{
	struct ib_sa_mcmember_rec rec;

	rig_await(rig, look_up(rig, &rec) == -EADDRNOTAVAIL);
	expect_quiet(rig);
}

static void many_members_cost_one_join_and_one_leave(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_sa_mcmember_rec rec;
	struct fake_packet *request;

	join(rig, 0, FULL);
	join(rig, 1, FULL);
	request = expect_request(rig, SET, FULL);
	KUNIT_EXPECT_EQ(test, get_unaligned_be64(request->data + SA_AT_COMP_MASK), 0x10083);
	KUNIT_EXPECT_MEMEQ(test, request->data + AT_MGID, &the_mgid, 16);
	KUNIT_EXPECT_EQ(test, look_up(rig, &rec), -EADDRNOTAVAIL);
	grant(rig, request, MLID);
	join(rig, 2, FULL);
	for (int i = 0; i < 3; i++) {
		expect_told(rig, i, 0);
		KUNIT_EXPECT_EQ(test, be16_to_cpu(owners[i].rec.mlid), MLID);
	}
	KUNIT_ASSERT_EQ(test, look_up(rig, &rec), 0);
	KUNIT_EXPECT_EQ(test, rec.mtu, IB_MTU_2048);

	leave(0);
	leave(2);
	expect_quiet(rig);
	leave(1);
	request = expect_request(rig, DELETE, FULL);
	KUNIT_EXPECT_EQ(test, get_unaligned_be64(request->data + SA_AT_COMP_MASK), 0x10003);
	KUNIT_EXPECT_MEMEQ(test, request->data + AT_MGID + 16, &rig->fake->port[1].gids[0], 16);
	grant(rig, request, MLID);
	expect_group_gone(rig);
}

static void join_states_are_counted_apart(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet *request;

	KUNIT_EXPECT_EQ(test, join_as(rig, 0, wish(rig, 0), 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, join_as(rig, 0, wish(rig, 0x11), 0), -EINVAL);
	get_in(rig, 0, FULL);
	get_in(rig, 1, SEND_ONLY);
	join(rig, 2, FULL | SEND_ONLY);
	expect_told(rig, 2, 0);
	KUNIT_EXPECT_EQ(test, owners[1].rec.join_state, SEND_ONLY);

	leave(0);
	expect_quiet(rig);
	leave(2);
	request = expect_request(rig, DELETE, FULL);

	/* A join waits for the leave, or the SA might see them the other way round. */
	join(rig, 0, FULL);
	expect_quiet(rig);
	grant(rig, request, MLID);
	grant(rig, expect_request(rig, SET, FULL), MLID);
	expect_told(rig, 0, 0);
}

static void a_member_must_fit_the_group(struct kunit *test)
{
#define WANTS(status, mask, ...) { status, cpu_to_be64(mask), { __VA_ARGS__ } }
	const struct {
		int status;
		ib_sa_comp_mask mask;
		struct ib_sa_mcmember_rec rec;
	} wishes[] = {
		WANTS(-EINVAL, BIT(2), .qkey = cpu_to_be32(1)),
		WANTS(0, 0, .qkey = cpu_to_be32(1)),
		WANTS(-EINVAL, BIT(3), .mlid = cpu_to_be16(MLID + 1)),
		WANTS(0, BIT(3), .mlid = cpu_to_be16(MLID)),
		WANTS(-EINVAL, BIT(4) | BIT(5), .mtu_selector = IB_SA_EQ, .mtu = IB_MTU_1024),
		WANTS(0, BIT(5), .mtu_selector = IB_SA_EQ, .mtu = IB_MTU_1024),
		WANTS(0, BIT(4) | BIT(5), .mtu_selector = IB_SA_GT, .mtu = IB_MTU_1024),
		WANTS(-EINVAL, BIT(4) | BIT(5), .mtu_selector = IB_SA_LT, .mtu = IB_MTU_2048),
		WANTS(0, BIT(4) | BIT(5), .mtu_selector = IB_SA_BEST, .mtu = IB_MTU_4096),
		WANTS(-EINVAL, BIT(6), .traffic_class = 1),
		/* 5 Gb/s has a higher code than the group's 10. */
		WANTS(0, BIT(8) | BIT(9), .rate_selector = IB_SA_GT, .rate = IB_RATE_5_GBPS),
		WANTS(-EINVAL, BIT(8) | BIT(9), .rate_selector = IB_SA_LT, .rate = IB_RATE_5_GBPS),
		WANTS(-EINVAL, BIT(10) | BIT(11), .packet_life_time = 1),
		WANTS(-EINVAL, BIT(12), .sl = 1),
		WANTS(-EINVAL, BIT(13), .flow_label = cpu_to_be32(1)),
		WANTS(-EINVAL, BIT(14), .hop_limit = 1),
		WANTS(-EINVAL, BIT(15), .scope = 1),
		WANTS(-EINVAL, 0, .pkey = cpu_to_be16(1)),
		WANTS(-EINVAL, 0, .port_gid.raw[15] = 1),
	};
#undef WANTS
	struct mad_rig *rig = test->priv;

	get_in(rig, 0, FULL);
	for (int i = 0; i < ARRAY_SIZE(wishes); i++) {
		struct ib_sa_mcmember_rec rec = wishes[i].rec, usual = wish(rig, FULL);

		rec.mgid = usual.mgid;
		rec.join_state = FULL;
		rec.pkey ^= usual.pkey;
		usual.port_gid.raw[15] ^= rec.port_gid.raw[15];
		rec.port_gid = usual.port_gid;
		KUNIT_ASSERT_EQ(test, join_as(rig, 1, rec, wishes[i].mask), 0);
		expect_told(rig, 1, wishes[i].status);
		leave(1);
	}
	expect_quiet(rig);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "its Q_Key is not the one asked for"));
}

static void each_join_of_mgid_0_makes_a_group(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_sa_mcmember_rec rec = wish(rig, FULL);
	struct fake_packet *requests[2];

	memset(&rec.mgid, 0, sizeof(rec.mgid));
	for (int i = 0; i < 2; i++) {
		KUNIT_ASSERT_EQ(test, join_as(rig, i, rec, 0), 0);
		requests[i] = expect_request(rig, SET, FULL);
	}
	memcpy(requests[0]->data + AT_MGID, &the_mgid, 16);
	grant(rig, requests[0], MLID);
	expect_told(rig, 0, 0);
	KUNIT_EXPECT_MEMEQ(test, &owners[0].rec.mgid, &the_mgid, 16);
	join(rig, 2, FULL);
	expect_told(rig, 2, 0);

	/* The SA has not chosen an MGID for the other. */
	grant(rig, requests[1], MLID + 1);
	expect_told(rig, 1, -EINVAL);
	expect_quiet(rig);
}

static void a_failed_join_fails_only_its_own_member(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet *request;

	for (int i = 0; i < 4; i++)
		join(rig, i, FULL);
	deny(rig, expect_request(rig, SET, FULL));
	expect_told(rig, 0, -EINVAL);

	request = expect_request(rig, SET, FULL);
	request->data[AT_STATE] = SEND_ONLY;
	grant(rig, request, MLID);
	expect_told(rig, 1, -EINVAL);

	request = expect_request(rig, SET, FULL);
	leave(2);
	sa_group_timeout_ms = 0;
	deny(rig, request);
	expect_request(rig, SET, FULL);
	expect_told(rig, 3, -ETIMEDOUT);

	rig->fake->port[1].attr.sm_lid = 0;
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ERR);
	join(rig, 2, FULL);
	expect_told(rig, 2, -EAGAIN);
	expect_quiet(rig);
}

static void a_join_that_outlives_its_member_is_undone(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct fake_packet *request;

	join(rig, 0, FULL);
	request = expect_request(rig, SET, FULL);
	leave(0);
	grant(rig, request, MLID);
	deny(rig, expect_request(rig, DELETE, FULL));
	expect_group_gone(rig);
}

static void an_unanswered_leave_is_tried_four_times(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	get_in(rig, 0, FULL);
	sa_group_timeout_ms = 0;
	leave(0);
	for (int i = 0; i < 4; i++)
		expect_request(rig, DELETE, FULL);
	expect_group_gone(rig);
}

static void a_new_join_ends_an_unanswered_leave(struct kunit *test)
{
	typeof(sa_group_timeout_ms) usual_ms = sa_group_timeout_ms;
	struct mad_rig *rig = test->priv;
	struct fake_packet *request;

	get_in(rig, 0, FULL);
	sa_group_timeout_ms = 2000;
	leave(0);
	expect_request(rig, DELETE, FULL);
	sa_group_timeout_ms = usual_ms;
	join(rig, 1, FULL);
	/* The leave is repeated until it times out. */
	do {
		request = rig_next(rig);
	} while (rig_hdr(request)->method == DELETE);
	grant(rig, request, MLID);
	expect_told(rig, 1, 0);
	expect_quiet(rig);
}

static void members_rejoin_after_a_port_event(struct kunit *test)
{
	static const enum ib_event_type events[] = {
		IB_EVENT_PORT_ERR, IB_EVENT_LID_CHANGE, IB_EVENT_CLIENT_REREGISTER,
	};
	struct mad_rig *rig = test->priv;

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		struct fake_packet *stale;

		get_in(rig, 0, FULL);
		join(rig, 1, SEND_ONLY);
		stale = expect_request(rig, SET, SEND_ONLY);
		fake_port_event(rig->fake, 1, events[i]);
		expect_told(rig, 0, -ENETRESET);

		/* The one that was waiting hears only of its second attempt. */
		grant(rig, stale, MLID);
		grant(rig, expect_request(rig, SET, SEND_ONLY), MLID + 1);
		expect_told(rig, 1, 0);
		KUNIT_EXPECT_EQ(test, be16_to_cpu(owners[1].rec.mlid), MLID + 1);

		leave(0);
		leave(1);
		expect_request(rig, DELETE, SEND_ONLY);
		fake_port_event(rig->fake, 1, events[i]);
		expect_group_gone(rig);
	}
}

static void only_a_moved_pkey_resets_a_group(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	u16 *pkeys = rig->fake->port[1].pkeys;

	get_in(rig, 0, FULL);
	pkeys[1] = 0x8001;
	fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
	fake_port_event(rig->fake, 1, IB_EVENT_PORT_ACTIVE);
	expect_quiet(rig);

	swap(pkeys[0], pkeys[1]);
	fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
	expect_told(rig, 0, -ENETRESET);
	get_in(rig, 1, FULL);
	fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
	expect_quiet(rig);

	pkeys[1] = 0;
	fake_port_event(rig->fake, 1, IB_EVENT_PKEY_CHANGE);
	expect_told(rig, 1, -ENETRESET);
}

static struct fake_packet *change_sm(struct mad_rig *rig)
{
	u32 lid = ++rig->fake->port[1].attr.sm_lid;
	struct fake_packet *request;

	fake_port_event(rig->fake, 1, IB_EVENT_SM_CHANGE);
	request = expect_request(rig, SET, FULL);
	KUNIT_EXPECT_EQ(rig->test, request->ah.ib.dlid, lid);
	KUNIT_EXPECT_EQ(rig->test, get_unaligned_be64(request->data + SA_AT_COMP_MASK), 0x173f7);
	return request;
}

static void a_new_sm_is_asked_before_members_are_reset(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	get_in(rig, 0, FULL);
	grant(rig, change_sm(rig), MLID);
	rig_settle(rig);
	expect_quiet(rig);

	grant(rig, change_sm(rig), MLID + 1);
	expect_told(rig, 0, -ENETRESET);
	grant(rig, expect_request(rig, DELETE, FULL), MLID + 1);

	get_in(rig, 1, FULL);
	deny(rig, change_sm(rig));
	expect_told(rig, 1, -ENETRESET);

	get_in(rig, 2, FULL);
	sa_group_timeout_ms = 0;
	change_sm(rig);
	for (int i = 0; i < 3; i++)
		expect_request(rig, SET, FULL);
	expect_told(rig, 2, -ENETRESET);
	expect_quiet(rig);
}

static void a_callback_can_give_its_member_up(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	owners[0].verdict = -EPERM;
	owners[1].frees_itself = true;
	owners[2].verdict = -EPERM;
	owners[2].frees_itself = true;
	for (int i = 0; i < 3; i++) {
		get_in(rig, i, FULL);
		grant(rig, expect_request(rig, DELETE, FULL), MLID);
	}
	expect_group_gone(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&client.users), 1);
}

static void release_owner(struct work_struct *work)
{
	WRITE_ONCE(owners[0].hold, false);
}

static void a_free_waits_for_the_callback(struct kunit *test)
{
	static DECLARE_DELAYED_WORK(release, release_owner);
	struct mad_rig *rig = test->priv;

	owners[0].hold = true;
	get_in(rig, 0, FULL);
	schedule_delayed_work(&release, HZ / 10);
	leave(0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(owners[0].returned));
	flush_delayed_work(&release);
	expect_request(rig, DELETE, FULL);
}

static void a_removal_tells_the_members_and_the_sa(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_sa_mcmember_rec other = wish(rig, FULL);

	get_in(rig, 0, FULL);
	owners[0].member = NULL;
	owners[0].verdict = 1;
	owners[1].verdict = 1;
	other.mgid.raw[15]++;
	KUNIT_EXPECT_EQ(test, join_as(rig, 1, other, 0), 0);
	expect_request(rig, SET, FULL);

	fake_device_unregister(rig->fake);
	expect_told(rig, 0, -ENETRESET);
	expect_told(rig, 1, -ENODEV);
	expect_request(rig, DELETE, FULL);
	KUNIT_EXPECT_EQ(test, atomic_read(&client.users), 1);
	KUNIT_EXPECT_EQ(test, join_as(rig, 2, other, 0), -ENODEV);
}

static int sa_group_test_init(struct kunit *test)
{
	memset(owners, 0, sizeof(owners));
	ib_sa_register_client(&client);
	sa_group_timeout_ms = RIG_LONG_MS;
	return sa_rig_init(test);
}

static void grant_all(struct mad_rig *rig, const struct fake_packet *request)
{
	struct fake_packet response = granted(request, MLID);

	fake_deliver(rig->fake, &response);
}

static void sa_group_test_exit(struct kunit *test)
{
	struct mad_rig *rig = test->priv;

	sa_group_timeout_ms = SA_GROUP_TIMEOUT_MS;
	if (rig)
		WRITE_ONCE(rig->peer, grant_all);
	for (int i = 0; i < OWNERS; i++) {
		WRITE_ONCE(owners[i].hold, false);
		leave(i);
	}
}

static struct kunit_case sa_group_cases[] = {
	KUNIT_CASE(many_members_cost_one_join_and_one_leave),
	KUNIT_CASE(join_states_are_counted_apart),
	KUNIT_CASE(a_member_must_fit_the_group),
	KUNIT_CASE(each_join_of_mgid_0_makes_a_group),
	KUNIT_CASE(a_failed_join_fails_only_its_own_member),
	KUNIT_CASE(a_join_that_outlives_its_member_is_undone),
	KUNIT_CASE(an_unanswered_leave_is_tried_four_times),
	KUNIT_CASE(a_new_join_ends_an_unanswered_leave),
	KUNIT_CASE(members_rejoin_after_a_port_event),
	KUNIT_CASE(only_a_moved_pkey_resets_a_group),
	KUNIT_CASE(a_new_sm_is_asked_before_members_are_reset),
	KUNIT_CASE(a_callback_can_give_its_member_up),
	KUNIT_CASE(a_free_waits_for_the_callback),
	KUNIT_CASE(a_removal_tells_the_members_and_the_sa),
	{}
};

static struct kunit_suite sa_group_suite = {
	.name = "sa_group",
	.init = sa_group_test_init,
	.exit = sa_group_test_exit,
	.test_cases = sa_group_cases,
};

kunit_test_suite(sa_group_suite);
