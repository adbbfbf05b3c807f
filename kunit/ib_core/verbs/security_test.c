// SPDX-License-Identifier: GPL-2.0
/* QPs and MAD agents obey the security policy, which these tests stand in for. */
#include <kunit/static_stub.h>
#include <linux/security.h>

#include "ib_core/verbs/rig.h"
#include "security/private.h"

#define OPEN_PKEY	0x8001
#define SECRET_PKEY	0x8002
#define SECRET_SUBNET	0xfec0000000000000
#define OPEN_INDEX	1
#define SECRET_INDEX	2

static struct {
	u16 denied_pkey;
	unsigned int spared;	/* so many questions about that P_Key are answered yes first */
	u8 managed_port;
} policy;

static int policy_may_use(void *label, const struct ibsec_partition *partition)
{
	if (partition->subnet_prefix == SECRET_SUBNET)
		return -EACCES;
	if (partition->pkey != policy.denied_pkey)
		return 0;
	if (!policy.spared)
		return -EACCES;
	policy.spared--;
	return 0;
}

static int policy_may_manage(void *label, const char *device, u8 port)
{
	return port == policy.managed_port && str_has_prefix(device, "fake") ? 0 : -EPERM;
}

static void policy_deny(u16 pkey)
{
	policy.denied_pkey = pkey;
	call_blocking_lsm_notifier(LSM_POLICY_CHANGE, NULL);
}

/*
 * A stub works only on the test's own thread, so the check that the event's worker makes finds
 * nothing wrong, and has to be made again from here.
 */
static void port_changed(struct rig *rig, u32 port, enum ib_event_type event)
{
	fake_port_event(rig->fake, port, event);
	ibsec_port_changed(rig->device, port);
}

static int security_test_init(struct kunit *test)
{
	struct rig *rig;

	verbs_rig_init(test);
	rig = test->priv;
	for (u32 port = 1; port <= FAKE_PORTS; port++) {
		rig->fake->port[port].pkeys[OPEN_INDEX] = OPEN_PKEY;
		rig->fake->port[port].pkeys[SECRET_INDEX] = SECRET_PKEY;
		fake_port_event(rig->fake, port, IB_EVENT_PKEY_CHANGE);
	}
	policy.denied_pkey = SECRET_PKEY;
	policy.spared = 0;
	policy.managed_port = 1;
	kunit_activate_static_stub(test, ibsec_may_use, policy_may_use);
	kunit_activate_static_stub(test, ibsec_may_manage, policy_may_manage);
	return 0;
}

static struct ib_qp *open_qp(struct kunit *test, u32 port, struct rig_events *events)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, events);

	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, port, OPEN_INDEX), 0);
	return qp;
}

static void qp_cannot_pick_a_denied_pkey(struct kunit *test)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);
	struct ib_qp_attr attr = rig_rtr_attr();

	KUNIT_EXPECT_EQ(test, rig_qp_init(qp, 1, FAKE_PKEYS), -EINVAL);
	KUNIT_EXPECT_EQ(test, rig_qp_init(qp, 1, SECRET_INDEX), -EACCES);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "modify QP: the security policy denies P_Key 0x8002 (index 2) on subnet 0xfe80000000000000");
	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_RESET);
	KUNIT_EXPECT_EQ(test, rig_qp_init(qp, 1, OPEN_INDEX), 0);

	/* Neither later, nor by way of the alternate path. */
	attr.pkey_index = SECRET_INDEX;
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, IB_QP_PKEY_INDEX), -EACCES);
	attr.alt_ah_attr = attr.ah_attr;
	attr.alt_port_num = 1;
	attr.alt_pkey_index = SECRET_INDEX;
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, RIG_RC_RTR_MASK | IB_QP_ALT_PATH), -EACCES);

	policy_deny(SECRET_PKEY);
	KUNIT_EXPECT_EQ_MSG(test, rig_qp_state(qp), IB_QPS_INIT, "a refused P_Key is not kept");
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static void pkey_that_the_driver_refused_is_not_kept(struct kunit *test)
{
	struct ib_qp_attr attr = { .pkey_index = 0 };
	struct ib_qp *qp = open_qp(test, 1, NULL);

	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, IB_QP_PKEY_INDEX | IB_QP_QKEY), -EINVAL);
	policy_deny(OPEN_PKEY);
	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static void new_policy_evicts_a_qp_once(struct kunit *test)
{
	struct rig_events events = {};
	struct ib_qp *evicted = open_qp(test, 1, &events);
	struct ib_qp *other = rig_qp(test, IB_QPT_RC, NULL);

	KUNIT_ASSERT_EQ(test, rig_qp_init(other, 1, 0), 0);
	policy_deny(OPEN_PKEY);
	policy_deny(OPEN_PKEY);
	KUNIT_EXPECT_EQ(test, rig_qp_state(evicted), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, rig_qp_state(other), IB_QPS_INIT);
	KUNIT_EXPECT_EQ(test, events.count, 1);
	KUNIT_EXPECT_EQ(test, events.last.event, IB_EVENT_QP_FATAL);

	/* Put to new use, it is watched again. */
	KUNIT_EXPECT_EQ(test, rig_qp_move(evicted, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, rig_qp_init(evicted, 1, SECRET_INDEX), 0);
	policy_deny(SECRET_PKEY);
	KUNIT_EXPECT_EQ(test, events.count, 2);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(evicted), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(other), 0);
}

static void new_pkey_or_subnet_evicts_the_ports_qps(struct kunit *test)
{
	struct ib_qp *one = open_qp(test, 1, NULL), *two = open_qp(test, 2, NULL);
	struct rig *rig = test->priv;

	rig->fake->port[1].pkeys[OPEN_INDEX] = SECRET_PKEY;
	port_changed(rig, 1, IB_EVENT_PKEY_CHANGE);
	KUNIT_EXPECT_EQ(test, rig_qp_state(one), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, rig_qp_state(two), IB_QPS_INIT);

	rig->fake->port[2].attr.subnet_prefix = SECRET_SUBNET;
	rig->fake->port[2].gids[0].global.subnet_prefix = cpu_to_be64(SECRET_SUBNET);
	port_changed(rig, 2, IB_EVENT_GID_CHANGE);
	KUNIT_EXPECT_EQ(test, rig_qp_state(two), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(one), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(two), 0);
}

static int change_policy_and_fail(struct ib_qp *qp, struct ib_udata *udata)
{
	policy_deny(OPEN_PKEY);
	return rig_qp_state(qp) == IB_QPS_INIT ? -EIO : -EFAULT;
}

static void qp_that_survives_its_destroy_is_checked_afterwards(struct kunit *test)
{
	struct ib_qp *qp = open_qp(test, 1, NULL);
	struct rig *rig = test->priv;

	rig->device->ops.destroy_qp = change_policy_and_fail;
	KUNIT_EXPECT_EQ_MSG(test, ib_destroy_qp(qp), -EIO, "it must be let be meanwhile");
	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_ERR);
	rig->device->ops = *rig->ops;
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static void shared_qp_needs_the_right_of_every_handle(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct rig_events events = {};
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(rig->device, NULL, NULL);
	struct ib_qp *first = rig_xrc_target(test, xrcd, NULL);
	struct ib_qp *second = rig_xrc_open(xrcd, first->qp_num, &events);

	/* The questions are for the target itself, and for each of the two handles. */
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, second);
	policy.spared = 2;
	KUNIT_EXPECT_EQ(test, rig_qp_init(first, 1, SECRET_INDEX), -EACCES);
	policy.spared = 3;
	KUNIT_EXPECT_EQ(test, rig_qp_init(first, 1, SECRET_INDEX), 0);

	KUNIT_EXPECT_EQ(test, PTR_ERR(rig_xrc_open(xrcd, first->qp_num, NULL)), -EACCES);
	RIG_EXPECT_USES(test, first->real_qp, 2);

	policy.spared = 2;
	policy_deny(SECRET_PKEY);
	KUNIT_EXPECT_EQ(test, rig_qp_state(first), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, events.count, 1);
	KUNIT_EXPECT_PTR_EQ(test, events.last.element.qp, second);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(first), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(second), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), 0);
}

static void qp1_is_checked_by_the_mad(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .pkey_index = SECRET_INDEX };
	int mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_QKEY;
	struct rig *rig = test->priv;
	struct ib_mad_agent agent = {
		.device = rig->device, .port_num = 1, .qp = rig_qp(test, IB_QPT_GSI, NULL),
	};

	KUNIT_EXPECT_EQ(test, ib_modify_qp(agent.qp, &attr, mask), 0);
	KUNIT_ASSERT_EQ(test, ibsec_agent_setup(&agent, IB_QPT_GSI), 0);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, OPEN_INDEX), 0);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, SECRET_INDEX), -EACCES);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, FAKE_PKEYS), -EINVAL);
	ibsec_agent_cleanup(&agent);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(agent.qp), 0);
}

static void qp0_is_for_subnet_managers(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_mad_agent agent = {
		.device = rig->device, .port_num = 2, .qp = rig_qp(test, IB_QPT_SMI, NULL),
	};

	KUNIT_ASSERT_EQ(test, ibsec_agent_setup(&agent, IB_QPT_SMI), -EPERM);
	agent.port_num = 1;
	KUNIT_ASSERT_EQ(test, ibsec_agent_setup(&agent, IB_QPT_SMI), 0);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, SECRET_INDEX), 0);

	policy.managed_port = 2;
	call_blocking_lsm_notifier(LSM_POLICY_CHANGE, NULL);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, 0), -EACCES);
	policy.managed_port = 1;
	call_blocking_lsm_notifier(LSM_POLICY_CHANGE, NULL);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, 0), 0);

	ibsec_agent_cleanup(&agent);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(agent.qp), 0);
}

static void other_links_have_no_partitions(struct kunit *test)
{
	struct fake_device *plain = fake_device_add(test, 0, NULL);
	struct ib_mad_agent agent = { .device = &plain->ibdev, .port_num = 2 };
	struct ib_qp qp = {};

	KUNIT_EXPECT_EQ(test, ib_create_qp_security(&qp, &plain->ibdev), 0);
	KUNIT_EXPECT_NULL(test, qp.qp_sec);
	KUNIT_ASSERT_EQ(test, ibsec_agent_setup(&agent, IB_QPT_SMI), 0);
	KUNIT_EXPECT_EQ(test, ibsec_agent_check(&agent, SECRET_INDEX), 0);
	ibsec_agent_cleanup(&agent);
}

static struct kunit_case verbs_security_cases[] = {
	KUNIT_CASE(qp_cannot_pick_a_denied_pkey),
	KUNIT_CASE(pkey_that_the_driver_refused_is_not_kept),
	KUNIT_CASE(new_policy_evicts_a_qp_once),
	KUNIT_CASE(new_pkey_or_subnet_evicts_the_ports_qps),
	KUNIT_CASE(qp_that_survives_its_destroy_is_checked_afterwards),
	KUNIT_CASE(shared_qp_needs_the_right_of_every_handle),
	KUNIT_CASE(qp1_is_checked_by_the_mad),
	KUNIT_CASE(qp0_is_for_subnet_managers),
	KUNIT_CASE(other_links_have_no_partitions),
	{}
};

static struct kunit_suite verbs_security_suite = {
	.name = "verbs_security",
	.init = security_test_init,
	.exit = verbs_rig_exit,
	.test_cases = verbs_security_cases,
};

kunit_test_suite(verbs_security_suite);
