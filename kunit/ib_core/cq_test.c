// SPDX-License-Identifier: GPL-2.0
/* CQs that the core polls: each context, the shared pools, and adaptive moderation. */
#include <linux/dim.h>

#include "cq/cq.h"
#include "ib_core/fake/device.h"

#define PATIENCE (30 * HZ)

/* An adapter whose CQ holds numbered completions. */
struct cq_rig {
	struct ib_device *device;
	struct ib_cq *cq;
	struct ib_cqe cqe;
	struct completion all_done;
	spinlock_t lock;		/* protects the next four */
	u32 written;
	u32 polled;
	u32 slips_in_before_arming;
	bool armed;
	u32 wanted;
	u32 handled;
	u32 out_of_order;
	u32 in_softirq;
	u32 orphans;			/* so many have no wr_cqe */
	int poll_error;
	int create_error;
	int live_cqs;
	bool interrupts_while_destroyed;
	u16 moderated_count;
	u16 moderated_us;
};

#define rig_of(cq) ((struct cq_rig *)to_fake((cq)->device)->context)

static int rig_create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
			 struct uverbs_attr_bundle *attrs)
{
	cq->cqe = attr->cqe;
	rig_of(cq)->live_cqs += !rig_of(cq)->create_error;
	return rig_of(cq)->create_error;
}

static int rig_destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	struct cq_rig *rig = rig_of(cq);

	if (rig->interrupts_while_destroyed) {
		rig->written++;
		cq->comp_handler(cq, cq->cq_context);
	}
	rig->live_cqs--;
	return 0;
}

static int rig_poll_cq(struct ib_cq *cq, int room, struct ib_wc *wc)
{
	struct cq_rig *rig = rig_of(cq);
	int count;

	guard(spinlock_irqsave)(&rig->lock);
	if (rig->poll_error)
		return rig->poll_error;
	for (count = 0; count < room && rig->polled < rig->written; count++, rig->polled++)
		wc[count] = (struct ib_wc){
			.wr_cqe = rig->polled < rig->orphans ? NULL : &rig->cqe,
			.byte_len = rig->polled - rig->orphans,
		};
	return count;
}

static int rig_arm_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	struct cq_rig *rig = rig_of(cq);

	guard(spinlock_irqsave)(&rig->lock);
	rig->written += rig->slips_in_before_arming;
	rig->slips_in_before_arming = 0;
	rig->armed = true;
	return (flags & IB_CQ_REPORT_MISSED_EVENTS) && rig->polled < rig->written;
}

static int rig_modify_cq(struct ib_cq *cq, u16 count, u16 period_us)
{
	rig_of(cq)->moderated_us = period_us;
	WRITE_ONCE(rig_of(cq)->moderated_count, count);
	return 0;
}

static const struct ib_device_ops rig_ops = {
	.create_cq = rig_create_cq,
	.destroy_cq = rig_destroy_cq,
	.poll_cq = rig_poll_cq,
	.req_notify_cq = rig_arm_cq,
	.modify_cq = rig_modify_cq,
};

static void rig_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct cq_rig *rig = cq->cq_context;

	rig->out_of_order += wc->byte_len != rig->handled;
	rig->in_softirq += !!in_serving_softirq();
	if (++rig->handled == READ_ONCE(rig->wanted))
		complete(&rig->all_done);
}

static void rig_complete(struct cq_rig *rig, u32 count)
{
	/* Enabling bottom halves runs the softirq, as leaving an interrupt would. */
	local_bh_disable();
	scoped_guard(spinlock_irqsave, &rig->lock) {
		rig->written += count;
		if (rig->armed) {
			rig->armed = false;
			rig->cq->comp_handler(rig->cq, rig);
		}
	}
	local_bh_enable();
}

static void rig_complete_and_wait(struct kunit *test, u32 count)
{
	struct cq_rig *rig = test->priv;

	WRITE_ONCE(rig->wanted, rig->handled + count + rig->slips_in_before_arming);
	rig_complete(rig, count);
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&rig->all_done, PATIENCE), 0);
}

static struct cq_rig *rig_open(struct kunit *test, enum ib_poll_context context)
{
	struct cq_rig *rig = test->priv;
	struct ib_cq *cq = ib_alloc_cq(rig->device, rig, 64, 0, context);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	rig->cq = cq;
	return rig;
}

static void rig_close(struct cq_rig *rig)
{
	if (rig->cq)
		ib_free_cq(rig->cq);
	rig->cq = NULL;
}

static int cq_test_init(struct kunit *test)
{
	struct cq_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	struct fake_device *fake;

	KUNIT_ASSERT_NOT_NULL(test, rig);
	test->priv = rig;
	spin_lock_init(&rig->lock);
	init_completion(&rig->all_done);
	rig->cqe.done = rig_done;
	fake = fake_device_alloc(test, 0, &rig_ops);
	fake->context = rig;
	rig->device = &fake->ibdev;
	return fake_device_register(fake);
}

static void cq_test_exit(struct kunit *test)
{
	rig_close(test->priv);
}

static const struct context_case {
	const char *name;
	enum ib_poll_context context;
	u32 beyond_budget;
} context_cases[] = {
	{ "softirq", IB_POLL_SOFTIRQ, 1000 },
	{ "workqueue", IB_POLL_WORKQUEUE, 65536 + 20 },
	{ "unbound workqueue", IB_POLL_UNBOUND_WORKQUEUE, 65536 },
};

KUNIT_ARRAY_PARAM_DESC(context, context_cases, name);

static void cq_every_completion_is_handled_in_order(struct kunit *test)
{
	const struct context_case *c = test->param_value;
	struct cq_rig *rig = rig_open(test, c->context);
	const u32 bursts[] = { 1, 15, 16, 17, 256, c->beyond_budget, 1 };

	for (int i = 0; i < ARRAY_SIZE(bursts); i++)
		rig_complete_and_wait(test, bursts[i]);
	KUNIT_EXPECT_EQ(test, rig->out_of_order, 0);
	KUNIT_EXPECT_EQ(test, rig->in_softirq, c->context == IB_POLL_SOFTIRQ ? rig->handled : 0);
}

static void cq_completion_before_rearming_is_not_lost(struct kunit *test)
{
	const struct context_case *c = test->param_value;
	struct cq_rig *rig = rig_open(test, c->context);

	rig->slips_in_before_arming = 3;
	rig_complete_and_wait(test, 2);
	KUNIT_EXPECT_EQ(test, rig->handled, 5);
}

static void cq_interrupt_during_free_polls_nothing(struct kunit *test)
{
	const struct context_case *c = test->param_value;
	struct cq_rig *rig = rig_open(test, c->context);

	rig->interrupts_while_destroyed = true;
	rig_close(rig);
	flush_workqueue(ib_comp_wq);
	flush_workqueue(ib_comp_unbound_wq);
	KUNIT_EXPECT_EQ(test, rig->live_cqs, 0);
	KUNIT_EXPECT_EQ(test, rig->polled, 0);
}

static void cq_direct_polling_keeps_to_its_budget(struct kunit *test)
{
	struct cq_rig *rig = rig_open(test, IB_POLL_DIRECT);

	KUNIT_EXPECT_FALSE(test, rig->armed);
	rig_complete(rig, 100);
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, 3), 3);
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, 21), 21);
	KUNIT_EXPECT_EQ(test, rig->polled, 24);
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, -1), 76);
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, 5), 0);
	KUNIT_EXPECT_EQ(test, rig->handled, 100);
	KUNIT_EXPECT_EQ(test, rig->out_of_order, 0);
}

static void cq_survives_orphans_and_driver_errors(struct kunit *test)
{
	struct cq_rig *rig = rig_open(test, IB_POLL_DIRECT);

	rig->orphans = 2;
	rig_complete(rig, 5);
	rig->poll_error = -EIO;
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, -1), 0);
	rig->poll_error = 0;
	KUNIT_EXPECT_EQ(test, ib_process_cq_direct(rig->cq, -1), 5);
	KUNIT_EXPECT_EQ(test, rig->handled, 3);
}

static void cq_failed_allocation_leaves_nothing(struct kunit *test)
{
	struct cq_rig *rig = test->priv;
	struct ib_device *device = rig->device;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_cq(device, rig, 8, 0, 9)), -EINVAL);
	rig->create_error = -ENOSPC;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_cq(device, rig, 8, 0, IB_POLL_SOFTIRQ)), -ENOSPC);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_cq_pool_get(device, 8, 0, IB_POLL_WORKQUEUE)), -ENOSPC);
	KUNIT_EXPECT_EQ(test, rig->live_cqs, 0);
	KUNIT_EXPECT_EQ(test, rdma_restrack_count(rig->device, RDMA_RESTRACK_CQ, true), 0);
}

static void cq_in_use_is_not_freed(struct kunit *test)
{
	struct cq_rig *rig = rig_open(test, IB_POLL_WORKQUEUE);

	atomic_inc(&rig->cq->usecnt);
	ib_free_cq(rig->cq);
	KUNIT_ASSERT_EQ(test, rig->live_cqs, 1);
	atomic_dec(&rig->cq->usecnt);
	rig_complete_and_wait(test, 1);
}

static void cq_any_takes_the_vectors_in_turn(struct kunit *test)
{
	struct cq_rig *rig = test->priv;
	unsigned long used = 0;

	for (int i = 0; i < 4; i++) {
		struct ib_cq *cq = ib_alloc_cq_any(rig->device, rig, 8, IB_POLL_DIRECT);

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
		used |= BIT(cq->comp_vector);
		ib_free_cq(cq);
	}
	KUNIT_EXPECT_EQ(test, used, num_online_cpus() > 1 ? 3 : 1);
}

static struct ib_cq *pool_get(struct kunit *test, u32 entries, int hint, enum ib_poll_context where)
{
	struct cq_rig *rig = test->priv;
	struct ib_cq *cq = ib_cq_pool_get(rig->device, entries, hint, where);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	return cq;
}

static void cq_pool_shares_until_full(struct kunit *test)
{
	struct ib_cq *first = pool_get(test, 4000, 0, IB_POLL_WORKQUEUE), *second;
	struct cq_rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, first->cqe, 4096);
	KUNIT_EXPECT_TRUE(test, !!first->shared);
	KUNIT_EXPECT_PTR_EQ(test, pool_get(test, 96, 0, IB_POLL_WORKQUEUE), first);
	second = pool_get(test, 5000, 0, IB_POLL_WORKQUEUE);
	KUNIT_EXPECT_EQ(test, second->cqe, 5000);

	ib_cq_pool_put(first, 96);
	KUNIT_EXPECT_PTR_EQ(test, pool_get(test, 90, 0, IB_POLL_WORKQUEUE), first);
	ib_cq_pool_put(first, 4091);
	KUNIT_EXPECT_EQ_MSG(test, first->cqe_used, 4090, "more was given back than lent");

	ib_cq_pool_put(first, 4090);
	ib_cq_pool_put(second, 5000);
	KUNIT_EXPECT_EQ(test, rig->live_cqs, 2);
	fake_device_unregister(to_fake(rig->device));
	KUNIT_EXPECT_EQ(test, rig->live_cqs, 0);
}

static void cq_pool_keeps_vectors_and_contexts_apart(struct kunit *test)
{
	struct ib_cq *cqs[] = {
		pool_get(test, 1, 0, IB_POLL_SOFTIRQ), pool_get(test, 1, 0, IB_POLL_WORKQUEUE),
		pool_get(test, 1, 7, IB_POLL_SOFTIRQ), pool_get(test, 1, 2, IB_POLL_SOFTIRQ),
	};

	KUNIT_EXPECT_EQ(test, cqs[0]->poll_ctx, IB_POLL_SOFTIRQ);
	KUNIT_EXPECT_EQ(test, cqs[1]->poll_ctx, IB_POLL_WORKQUEUE);
	KUNIT_EXPECT_EQ(test, cqs[2]->comp_vector, num_online_cpus() > 1 ? 1 : 0);
	KUNIT_EXPECT_PTR_EQ(test, cqs[3], cqs[0]);
	for (int i = 0; i < ARRAY_SIZE(cqs); i++)
		ib_cq_pool_put(cqs[i], 1);
}

static void cq_pool_refuses_what_can_never_fit(struct kunit *test)
{
	struct cq_rig *rig = test->priv;
	struct ib_device *device = rig->device;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_cq_pool_get(device, 1, 0, IB_POLL_DIRECT)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_cq_pool_get(device, 65537, 0, IB_POLL_SOFTIRQ)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_cq_pool_get(device, ~0U, -1, IB_POLL_SOFTIRQ)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, rig->live_cqs, 0);
}

static void cq_moderation_is_only_where_it_can_work(struct kunit *test)
{
	struct cq_rig *rig = rig_open(test, IB_POLL_SOFTIRQ);

	KUNIT_EXPECT_NULL(test, rig->cq->dim);
	rig_close(rig);
	rig->device->use_cq_dim = true;
	KUNIT_EXPECT_NULL(test, rig_open(test, IB_POLL_DIRECT)->cq->dim);
}

/* The library steps up from level 0 once a window of 64 interrupts is busier than the last. */
static void cq_moderation_follows_a_rising_load(struct kunit *test)
{
	const struct context_case *c = test->param_value;
	struct cq_rig *rig = test->priv;

	rig->device->use_cq_dim = true;
	rig_open(test, c->context);
	KUNIT_ASSERT_NOT_NULL(test, rig->cq->dim);
	for (int i = 0; i < 2000 && !READ_ONCE(rig->moderated_count); i++) {
		rig_complete_and_wait(test, 1 + i % 250);
		if (rig->cq->comp_wq)
			flush_work(&rig->cq->work);
		flush_work(&rig->cq->dim->work);
	}
	KUNIT_EXPECT_EQ(test, rig->moderated_count, 4);
	KUNIT_EXPECT_EQ(test, rig->moderated_us, 1);

	rig->cq->dim->profile_ix = 7;
	schedule_work(&rig->cq->dim->work);
	flush_work(&rig->cq->dim->work);
	KUNIT_EXPECT_EQ(test, rig->moderated_count, 16);
	KUNIT_EXPECT_EQ(test, rig->moderated_us, 32);
	KUNIT_EXPECT_EQ(test, rig->cq->dim->state, DIM_START_MEASURE);
}

static struct kunit_case cq_cases[] = {
	KUNIT_CASE_PARAM(cq_every_completion_is_handled_in_order, context_gen_params),
	KUNIT_CASE_PARAM(cq_completion_before_rearming_is_not_lost, context_gen_params),
	KUNIT_CASE_PARAM(cq_interrupt_during_free_polls_nothing, context_gen_params),
	KUNIT_CASE(cq_direct_polling_keeps_to_its_budget),
	KUNIT_CASE(cq_survives_orphans_and_driver_errors),
	KUNIT_CASE(cq_failed_allocation_leaves_nothing),
	KUNIT_CASE(cq_in_use_is_not_freed),
	KUNIT_CASE(cq_any_takes_the_vectors_in_turn),
	KUNIT_CASE(cq_pool_shares_until_full),
	KUNIT_CASE(cq_pool_keeps_vectors_and_contexts_apart),
	KUNIT_CASE(cq_pool_refuses_what_can_never_fit),
	KUNIT_CASE(cq_moderation_is_only_where_it_can_work),
	KUNIT_CASE_PARAM(cq_moderation_follows_a_rising_load, context_gen_params),
	{}
};

static struct kunit_suite cq_suite = {
	.name = "cq_polled",
	.init = cq_test_init,
	.exit = cq_test_exit,
	.test_cases = cq_cases,
};

kunit_test_suite(cq_suite);
