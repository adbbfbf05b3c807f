// SPDX-License-Identifier: GPL-2.0
/* The driver's side of statistics and QP counters. */
#include <private/core.h>

#include "ib_core/fake/counters.h"

static const struct rdma_stat_desc counting_descs[FAKE_STATS] = {
	[FAKE_PACKETS] = { .name = "packets" },
	[FAKE_MARKS] = { .name = "marks", .flags = IB_STAT_FLAG_OPTIONAL },
	[FAKE_DROPS] = { .name = "drops", .flags = IB_STAT_FLAG_OPTIONAL },
};

static struct fake_counting *to_counting(struct ib_device *device)
{
	return to_fake(device)->context;
}

static struct rdma_hw_stats *counting_alloc_port(struct ib_device *device, u32 port)
{
	struct rdma_hw_stats *stats = rdma_alloc_hw_stats_struct(counting_descs, FAKE_STATS, 0);

	if (stats)
		bitmap_set(stats->is_disabled, FAKE_MARKS, 2);
	return stats;
}

static int counting_read_port(struct ib_device *device, struct rdma_hw_stats *stats, u32 port,
			      int index)
{
	stats->value[FAKE_PACKETS] = FAKE_PORT_PACKETS;
	return FAKE_STATS;
}

static int counting_switch(struct ib_device *device, u32 port, unsigned int index, bool enable)
{
	to_counting(device)->switches++;
	return to_counting(device)->fail;
}

static struct rdma_hw_stats *counting_alloc(struct rdma_counter *counter)
{
	return counting_alloc_port(counter->device, counter->port);
}

static int counting_bind(struct rdma_counter *counter, struct ib_qp *qp)
{
	struct fake_counting *fake = to_counting(qp->device);

	if (fake->fail)
		return fake->fail;
	if (!counter->id) {
		counter->id = fake->next_id++;
		fake->live++;
	}
	qp->counter = counter;
	return 0;
}

static int counting_unbind(struct ib_qp *qp)
{
	if (!to_counting(qp->device)->fail)
		qp->counter = NULL;
	return to_counting(qp->device)->fail;
}

static int counting_read(struct rdma_counter *counter)
{
	counter->stats->value[FAKE_PACKETS] = to_counting(counter->device)->packets[counter->id];
	return 0;
}

static int counting_dealloc(struct rdma_counter *counter)
{
	to_counting(counter->device)->live--;
	return 0;
}

static const struct ib_device_ops counting_ops = {
	.alloc_hw_port_stats = counting_alloc_port,
	.get_hw_stats = counting_read_port,
	.modify_hw_stat = counting_switch,
	.counter_alloc_stats = counting_alloc,
	.counter_bind_qp = counting_bind,
	.counter_unbind_qp = counting_unbind,
	.counter_update_stats = counting_read,
	.counter_dealloc = counting_dealloc,
};

KUNIT_DEFINE_ACTION_WRAPPER(counting_free_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(counting_free_cq, ib_free_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(counting_free_qp, ib_destroy_qp, struct ib_qp *);

struct fake_counting *fake_counting_add(struct kunit *test, const struct ib_device_ops *ops)
{
	struct fake_counting *fake = kunit_kzalloc(test, sizeof(*fake), GFP_KERNEL);
	struct fake_device *device = fake_device_alloc(test, 0, ops);

	KUNIT_ASSERT_NOT_NULL(test, fake);
	fake->device = &device->ibdev;
	fake->next_id = FAKE_FIRST_COUNTER;
	device->context = fake;
	ib_set_device_ops(fake->device, &counting_ops);
	KUNIT_ASSERT_EQ(test, fake_device_register(device), 0);

	fake->pd = ib_alloc_pd(fake->device, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fake->pd);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, counting_free_pd, fake->pd), 0);
	fake->cq = ib_alloc_cq(fake->device, NULL, 8, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fake->cq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, counting_free_cq, fake->cq), 0);
	return fake;
}

struct ib_qp *fake_counting_qp(struct kunit *test, struct fake_counting *fake, enum ib_qp_type type,
			       struct task_struct *owner, struct ib_srq *srq)
{
	struct ib_qp_init_attr init = {
		.qp_type = type,
		.port_num = type == IB_QPT_GSI ? FAKE_PORTS : 0,
		.send_cq = fake->cq,
		.recv_cq = fake->cq,
		.srq = srq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
	};
	const struct rdma_restrack_entry process = { .user = true, .task = owner };
	struct ib_qp *qp = ib_create_qp(fake->pd, &init);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, counting_free_qp, qp), 0);
	if (owner)
		rdma_restrack_parent_name(&qp->res, &process);
	return qp;
}

void fake_counting_qp_init(struct kunit *test, struct ib_qp *qp, u32 port)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = port };
	int mask = IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX;

	mask |= qp->qp_type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS;
	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp, &attr, mask), 0);
}

void fake_counting_qp_destroy(struct kunit *test, struct ib_qp *qp)
{
	kunit_release_action(test, counting_free_qp, qp);
}
