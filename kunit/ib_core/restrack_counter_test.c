// SPDX-License-Identifier: GPL-2.0
/* Binding QPs to counters, by rule and by hand. */
#include <linux/sched/task.h>

#include "ib_core/fake/counters.h"
#include "restrack/table.h"

#define BY_TYPE RDMA_COUNTER_MASK_QP_TYPE
#define BY_PROCESS RDMA_COUNTER_MASK_PID

static int counter_test_init(struct kunit *test)
{
	test->priv = fake_counting_add(test, NULL);
	return 0;
}

static struct ib_qp *qp_on(struct kunit *test, u32 port, enum ib_qp_type type,
			   struct task_struct *owner)
{
	struct ib_qp *qp = fake_counting_qp(test, test->priv, type, owner, NULL);

	fake_counting_qp_init(test, qp, port);
	return qp;
}

static int set_auto(struct kunit *test, u32 port, u32 criteria)
{
	struct fake_counting *fake = test->priv;

	return rdma_counter_set_auto_mode(fake->device, port, criteria, NULL);
}

static enum rdma_nl_counter_mode mode_of(struct kunit *test, u32 port)
{
	struct fake_counting *fake = test->priv;
	enum rdma_nl_counter_mask criteria;
	enum rdma_nl_counter_mode mode;

	rdma_counter_get_mode(fake->device, port, &mode, &criteria);
	return mode;
}

static u32 bind_new(struct kunit *test, struct ib_qp *qp)
{
	u32 id = 0;
	int err = rdma_counter_bind_qpn_alloc(qp->device, qp->port, qp->qp_num, &id);

	KUNIT_ASSERT_EQ(test, err, 0);
	return id;
}

static const struct auto_case {
	const char *name;
	u32 criteria;
	bool other_type_shares;
	bool other_process_shares;
} auto_cases[] = {
	{ "by type", BY_TYPE, false, true },
	{ "by process", BY_PROCESS, true, false },
	{ "by both", BY_TYPE | BY_PROCESS, false, false },
};

KUNIT_ARRAY_PARAM_DESC(auto_mode, auto_cases, name);

static void qps_share_counters_by_the_rule(struct kunit *test)
{
	const struct auto_case *c = test->param_value;
	struct rdma_counter *first;

	KUNIT_ASSERT_EQ(test, set_auto(test, 1, c->criteria), 0);
	KUNIT_ASSERT_EQ(test, set_auto(test, 2, c->criteria), 0);
	first = qp_on(test, 1, IB_QPT_RC, current)->counter;
	KUNIT_ASSERT_NOT_NULL(test, first);
	KUNIT_EXPECT_PTR_EQ(test, qp_on(test, 1, IB_QPT_RC, current)->counter, first);
	KUNIT_EXPECT_EQ(test, qp_on(test, 1, IB_QPT_UD, current)->counter == first,
			c->other_type_shares);
	KUNIT_EXPECT_EQ(test, qp_on(test, 1, IB_QPT_RC, &init_task)->counter == first,
			c->other_process_shares);
	KUNIT_EXPECT_PTR_NE(test, qp_on(test, 2, IB_QPT_RC, current)->counter, first);
}

static void the_rule_passes_over_kernel_qps_and_other_ports(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_auto(test, 1, BY_TYPE), 0);
	KUNIT_EXPECT_NULL(test, qp_on(test, 1, IB_QPT_RC, NULL)->counter);
	KUNIT_EXPECT_NULL(test, qp_on(test, 2, IB_QPT_RC, current)->counter);
}

static void the_rule_cannot_change_under_its_counters(struct kunit *test)
{
	struct ib_qp *qp;

	KUNIT_EXPECT_EQ(test, set_auto(test, 1, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_NONE);
	KUNIT_ASSERT_EQ(test, set_auto(test, 1, BY_TYPE), 0);
	qp = qp_on(test, 1, IB_QPT_RC, current);
	KUNIT_EXPECT_EQ(test, set_auto(test, 1, BY_TYPE), 0);
	KUNIT_EXPECT_EQ(test, set_auto(test, 1, BY_PROCESS), -EBUSY);

	KUNIT_EXPECT_EQ(test, set_auto(test, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_MANUAL);
	KUNIT_EXPECT_EQ(test, set_auto(test, 1, BY_TYPE), -EBUSY);
	fake_counting_qp_destroy(test, qp);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_NONE);
}

static void automatic_mode_outlasts_its_counters_and_bars_the_admin(struct kunit *test)
{
	struct ib_qp *loose = qp_on(test, 1, IB_QPT_RC, current), *bound;
	struct ib_device *device = loose->device;
	const u32 id = FAKE_FIRST_COUNTER;

	KUNIT_ASSERT_EQ(test, set_auto(test, 1, BY_TYPE), 0);
	bound = qp_on(test, 1, IB_QPT_RC, current);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 1, loose->qp_num, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(device, 1, loose->qp_num, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(device, 1, bound->qp_num, id), -EINVAL);
	fake_counting_qp_destroy(test, bound);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_AUTO);
}

static void a_counter_ends_with_its_last_qp(struct kunit *test)
{
	struct ib_qp *a = qp_on(test, 1, IB_QPT_RC, NULL), *b = qp_on(test, 1, IB_QPT_UD, NULL);
	struct fake_counting *fake = test->priv;
	u32 id = bind_new(test, a);

	KUNIT_EXPECT_EQ(test, id, FAKE_FIRST_COUNTER);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_MANUAL);
	KUNIT_EXPECT_EQ(test, mode_of(test, 2), RDMA_COUNTER_MODE_NONE);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(fake->device, 1, b->qp_num, id), 0);
	KUNIT_EXPECT_PTR_EQ(test, b->counter, a->counter);

	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(fake->device, 1, a->qp_num, id), 0);
	KUNIT_EXPECT_EQ(test, fake->live, 1);
	fake_counting_qp_destroy(test, b);
	KUNIT_EXPECT_EQ(test, fake->live, 0);
	KUNIT_EXPECT_EQ(test, rdma_restrack_count(fake->device, RDMA_RESTRACK_COUNTER, true), 0);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_NONE);
}

static void mismatched_bindings_are_refused(struct kunit *test)
{
	u32 bound = qp_on(test, 1, IB_QPT_RC, current)->qp_num;
	u32 loose = qp_on(test, 1, IB_QPT_RC, current)->qp_num;
	u32 kernels = qp_on(test, 1, IB_QPT_RC, NULL)->qp_num;
	u32 far = qp_on(test, 2, IB_QPT_RC, current)->qp_num;
	struct fake_counting *fake = test->priv;
	struct ib_device *device = fake->device;
	u32 id;

	KUNIT_ASSERT_EQ(test, rdma_counter_bind_qpn_alloc(device, 1, bound, &id), 0);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 1, 999, id), -ENOENT);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 1, loose, 999), -ENOENT);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 1, kernels, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 2, far, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(device, 1, bound, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(device, 1, far, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(device, 3, loose, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(device, 1, bound, NULL), -ENOMEM);
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(device, 1, loose, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(device, 1, bound, id + 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(device, 2, bound, id), -EINVAL);

	/* None of them has kept a reference. */
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(device, 1, bound, id), 0);
	KUNIT_EXPECT_EQ(test, fake->live, 0);
}

static void a_failing_driver_changes_nothing(struct kunit *test)
{
	struct ib_qp *a = qp_on(test, 1, IB_QPT_RC, NULL), *b = qp_on(test, 1, IB_QPT_RC, NULL);
	struct fake_counting *fake = test->priv;
	u32 id;

	fake->fail = -EIO;
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(a->device, 1, a->qp_num, &id), -ENOMEM);
	KUNIT_EXPECT_EQ(test, mode_of(test, 1), RDMA_COUNTER_MODE_NONE);

	fake->fail = 0;
	id = bind_new(test, a);
	fake->fail = -EIO;
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn(b->device, 1, b->qp_num, id), -EIO);
	KUNIT_EXPECT_EQ(test, rdma_counter_unbind_qpn(a->device, 1, a->qp_num, id), -EIO);
	KUNIT_EXPECT_NOT_NULL(test, a->counter);

	/* But it cannot keep the counter of a QP that is destroyed. */
	fake_counting_qp_destroy(test, a);
	KUNIT_EXPECT_EQ(test, fake->live, 0);
}

static void totals_keep_what_ended_counters_saw(struct kunit *test)
{
	struct ib_qp *first = qp_on(test, 1, IB_QPT_RC, NULL);
	struct fake_counting *fake = test->priv;
	u32 id = bind_new(test, first);

	fake->packets[id] = 1;
	fake->packets[bind_new(test, qp_on(test, 1, IB_QPT_RC, NULL))] = 20;
	fake->packets[bind_new(test, qp_on(test, 2, IB_QPT_RC, NULL))] = 300;
	KUNIT_EXPECT_EQ(test, rdma_counter_get_hwstat_value(fake->device, 1, FAKE_PACKETS), 21);

	fake->packets[id] = 4;
	fake_counting_qp_destroy(test, first);
	KUNIT_EXPECT_EQ(test, rdma_counter_get_hwstat_value(fake->device, 1, FAKE_PACKETS), 24);
	KUNIT_EXPECT_EQ(test, rdma_counter_get_hwstat_value(fake->device, 2, FAKE_PACKETS), 300);
	KUNIT_EXPECT_EQ(test, rdma_counter_get_hwstat_value(fake->device, 0, FAKE_PACKETS), 0);
}

static void only_a_real_switch_reaches_the_driver(struct kunit *test)
{
	struct fake_counting *fake = test->priv;

	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_PACKETS, false), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_STATS, true), -EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_MARKS, false), 0);
	KUNIT_EXPECT_EQ(test, fake->switches, 0);

	fake->fail = -EIO;
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_MARKS, true), -EIO);
	fake->fail = 0;
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_MARKS, true), 0);
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(fake->device, 1, FAKE_MARKS, true), 0);
	KUNIT_EXPECT_EQ(test, fake->switches, 2);
}

static void a_port_without_statistics_has_no_counters(struct kunit *test)
{
	struct ib_device *plain = &fake_device_add(test, 0, NULL)->ibdev;

	KUNIT_EXPECT_EQ(test, rdma_counter_set_auto_mode(plain, 1, BY_TYPE, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, rdma_counter_bind_qpn_alloc(plain, 1, 17, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, rdma_counter_modify(plain, 1, 0, true), -EOPNOTSUPP);
}

static struct kunit_case counter_cases[] = {
	KUNIT_CASE_PARAM(qps_share_counters_by_the_rule, auto_mode_gen_params),
	KUNIT_CASE(the_rule_passes_over_kernel_qps_and_other_ports),
	KUNIT_CASE(the_rule_cannot_change_under_its_counters),
	KUNIT_CASE(automatic_mode_outlasts_its_counters_and_bars_the_admin),
	KUNIT_CASE(a_counter_ends_with_its_last_qp),
	KUNIT_CASE(mismatched_bindings_are_refused),
	KUNIT_CASE(a_failing_driver_changes_nothing),
	KUNIT_CASE(totals_keep_what_ended_counters_saw),
	KUNIT_CASE(only_a_real_switch_reaches_the_driver),
	KUNIT_CASE(a_port_without_statistics_has_no_counters),
	{}
};

static struct kunit_suite counter_suite = {
	.name = "restrack_counter",
	.init = counter_test_init,
	.test_cases = counter_cases,
};

kunit_test_suite(counter_suite);
