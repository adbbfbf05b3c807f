// SPDX-License-Identifier: GPL-2.0
/* The fixture of rig.h. */
#include "cache/table.h"
#include "ib_core/verbs/rig.h"
#include "why/log.h"

static int rig_xrcd_exists(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	return 0;
}

static const struct ib_device_ops rig_ops = {
	.alloc_xrcd = rig_xrcd_exists,
	.dealloc_xrcd = rig_xrcd_exists,
	.size_ib_xrcd = sizeof(struct ib_xrcd),
};

int verbs_rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	void *ops = kunit_kmalloc(test, sizeof(*rig->ops), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	KUNIT_ASSERT_NOT_NULL(test, ops);
	rig->fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, &rig_ops);
	rig->device = &rig->fake->ibdev;
	rig->ops = memcpy(ops, &rig->device->ops, sizeof(*rig->ops));
	rig->pd = ib_alloc_pd(rig->device, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->pd);
	rig->cq = ib_alloc_cq(rig->device, NULL, 16, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rig->cq);
	test->priv = rig;
	return 0;
}

void verbs_rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;

	if (!rig)
		return;
	rig->device->ops = *rig->ops;
	RIG_EXPECT_USES(test, rig->cq, 0);
	RIG_EXPECT_USES(test, rig->pd, 0);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 0);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 0);
	ib_free_cq(rig->cq);
	ib_dealloc_pd(rig->pd);
}

void rig_on_event(struct ib_event *event, void *context)
{
	struct rig_events *events = context;

	events->count++;
	events->last = *event;
}

struct ib_qp_init_attr rig_qp_attr(struct rig *rig, enum ib_qp_type type, struct rig_events *events)
{
	return (struct ib_qp_init_attr){
		.qp_type = type,
		.send_cq = rig->cq,
		.recv_cq = rig->cq,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
		.event_handler = events ? rig_on_event : NULL,
		.qp_context = events,
	};
}

struct ib_qp *rig_qp(struct kunit *test, enum ib_qp_type type, struct rig_events *events)
{
	struct rig *rig = test->priv;
	struct ib_qp_init_attr attr = rig_qp_attr(rig, type, events);
	struct ib_qp *qp = ib_create_qp(rig->pd, &attr);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	return qp;
}

struct ib_qp *rig_xrc_target(struct kunit *test, struct ib_xrcd *xrcd, struct rig_events *events)
{
	struct ib_qp_init_attr attr = rig_qp_attr(test->priv, IB_QPT_XRC_TGT, events);
	struct ib_qp *handle;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, xrcd);
	attr.xrcd = xrcd;
	handle = ib_create_qp_user(xrcd->device, NULL, &attr, NULL, NULL, "kunit");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, handle);
	ib_qp_usecnt_inc(handle);
	return handle;
}

struct ib_qp *rig_xrc_open(struct ib_xrcd *xrcd, u32 qp_num, struct rig_events *events)
{
	struct ib_qp_open_attr attr = {
		.qp_type = IB_QPT_XRC_TGT,
		.qp_num = qp_num,
		.event_handler = events ? rig_on_event : NULL,
		.qp_context = events,
	};

	return ib_open_qp(xrcd, &attr);
}

int rig_qp_init(struct ib_qp *qp, u32 port, u16 pkey_index)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT, .port_num = port, .pkey_index = pkey_index,
	};

	return ib_modify_qp(qp, &attr, RIG_INIT_MASK);
}

int rig_qp_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp, &attr, IB_QP_STATE);
}

enum ib_qp_state rig_qp_state(struct ib_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	return ib_query_qp(qp, &attr, IB_QP_STATE, &init) ?: attr.qp_state;
}

struct ib_qp_attr rig_rtr_attr(void)
{
	return (struct ib_qp_attr){
		.qp_state = IB_QPS_RTR,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ah_flags = IB_AH_GRH },
	};
}

int rig_refuse_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	return -EIO;
}

int rig_gid_users(struct rig *rig, u32 port)
{
	return refcount_read(&gid_table_of(rig->device, port)->slots[0]->users) - 1;
}

const char *rig_why(struct kunit *test)
{
	struct why_entry *entry = kunit_kzalloc(test, sizeof(*entry), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, entry);
	for (u64 seq = 1; why_log_read(seq, entry);)
		seq = entry->seq + 1;
	return entry->sentence;
}
