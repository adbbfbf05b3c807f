// SPDX-License-Identifier: GPL-2.0
/* A QP of the kernel's, from its making to its freeing, on the made-up adapter. */
#include <linux/delay.h>

#include "queue/private.h"
#include "res_rig.h"

struct queues {
	struct pci_dev pdev;
	struct t3_cq cq;
	struct t3_qp qp;
	struct work_struct destroy;
};

static struct queues *queues_create(struct kunit *test)
{
	struct queues *queues = kunit_kzalloc(test, sizeof(*queues), GFP_KERNEL);
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_RC };
	const struct ib_cq_init_attr attr = { .cqe = 1 };
	struct res_rig *rig = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, queues);
	queues->pdev.dma_mask = DMA_BIT_MASK(64);
	queues->pdev.dev.dma_mask = &queues->pdev.dma_mask;
	queues->pdev.dev.init_name = "rig";
	rig->dev.pdev = &queues->pdev;
	t3_queues_init(&rig->dev);

	queues->cq.ib.device = &rig->dev.ib;
	KUNIT_ASSERT_EQ(test, t3_cq_create(&queues->cq.ib, &attr, NULL), 0);
	init.send_cq = &queues->cq.ib;
	init.recv_cq = &queues->cq.ib;
	queues->qp.ib.device = &rig->dev.ib;
	queues->qp.ib.pd = &rig->pd.ib;
	queues->qp.ib.send_cq = init.send_cq;
	queues->qp.ib.recv_cq = init.recv_cq;
	KUNIT_ASSERT_EQ(test, t3_qp_create(&queues->qp.ib, &init, NULL), 0);
	return queues;
}

static void destroy(struct work_struct *work)
{
	t3_qp_destroy(&container_of(work, struct queues, destroy)->qp.ib, NULL);
}

static void a_destroy_ends_the_watch_on_a_gate(struct kunit *test)
{
	struct queues *queues = queues_create(test);
	struct res_rig *rig = test->priv;

	schedule_delayed_work(&queues->qp.gate_work, 600 * HZ);
	KUNIT_EXPECT_EQ(test, t3_qp_destroy(&queues->qp.ib, NULL), 0);
	KUNIT_EXPECT_FALSE(test, cancel_delayed_work_sync(&queues->qp.gate_work));
	KUNIT_EXPECT_EQ(test, t3_cq_destroy(&queues->cq.ib, NULL), 0);
	t3_queues_exit(&rig->dev);
}

/* Between iw_get_qp and iw_add_ref, iw_cm has only an RCU read section. This one is preempted. */
static void a_destroy_waits_for_a_lookup_by_number(struct kunit *test)
{
	struct queues *queues = queues_create(test);
	struct res_rig *rig = test->priv;
	struct ib_qp *qp = &queues->qp.ib;
	bool may_hold;

	INIT_WORK(&queues->destroy, destroy);
	rcu_read_lock();
	KUNIT_EXPECT_PTR_EQ(test, t3_queue_ops.iw_get_qp(qp->device, qp->qp_num), qp);
	queue_work(system_unbound_wq, &queues->destroy);
	for (int ms = 0; ms < 10000 && !xa_empty(&rig->dev.qps); ms++)
		mdelay(1);
	KUNIT_EXPECT_NULL(test, t3_queue_ops.iw_get_qp(qp->device, qp->qp_num));
	/* Time for a destroy that does not wait to go on. */
	mdelay(100);
	may_hold = refcount_read(&queues->qp.users.count);
	if (may_hold)
		t3_queue_ops.iw_add_ref(qp);
	rcu_read_unlock();

	KUNIT_EXPECT_TRUE(test, may_hold);
	if (may_hold)
		t3_queue_ops.iw_rem_ref(qp);
	flush_work(&queues->destroy);
	KUNIT_EXPECT_EQ(test, t3_cq_destroy(&queues->cq.ib, NULL), 0);
	t3_queues_exit(&rig->dev);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_destroy_ends_the_watch_on_a_gate),
	KUNIT_CASE(a_destroy_waits_for_a_lookup_by_number),
	{}
};

static struct kunit_suite suite = {
	.name = "iw_cxgb3_queue_life",
	.init = res_rig_init,
	.exit = res_rig_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
