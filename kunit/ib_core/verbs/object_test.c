// SPDX-License-Identifier: GPL-2.0
/*
 * Objects hold what they stand on, let go of it when they are destroyed, and leave nothing behind
 * when the driver fails. The rig checks at the end that its PD, CQ and GIDs have no users.
 */
#include "ib_core/verbs/rig.h"

static int tracked(struct rig *rig, enum rdma_restrack_type type)
{
	return rdma_restrack_count(rig->device, type, true);
}

static int refuse_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return -EIO;
}

static struct ib_mr *refuse_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EIO);
}

static void pd_takes_its_keys_from_the_device_or_an_mr(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_pd *pd;

	KUNIT_EXPECT_NULL(test, rig->pd->__internal_mr);
	rig->device->attrs.kernel_cap_flags = 0;
	pd = ib_alloc_pd(rig->device, IB_PD_UNSAFE_GLOBAL_RKEY);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	KUNIT_ASSERT_NOT_NULL(test, pd->__internal_mr);
	KUNIT_EXPECT_EQ(test, pd->local_dma_lkey, pd->__internal_mr->lkey);
	KUNIT_EXPECT_EQ(test, pd->unsafe_global_rkey, pd->__internal_mr->rkey);
	RIG_EXPECT_USES(test, pd, 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_pd_user(pd, NULL), 0);
}

static void pd_failures_unwind(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->device->attrs.kernel_cap_flags = 0;
	rig->device->ops.get_dma_mr = refuse_dma_mr;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_pd(rig->device, 0)), -EIO);
	rig->device->ops.alloc_pd = refuse_pd;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_pd(rig->device, 0)), -EIO);
	KUNIT_EXPECT_STREQ(test, rig_why(test), "allocate PD: the driver refused");
	rig->device->ops.dealloc_pd = refuse_pd;
	KUNIT_EXPECT_EQ(test, ib_dealloc_pd_user(rig->pd, NULL), -EIO);
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_PD), 1);
}

static int refuse_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EIO;
}

static void mr_holds_its_pd(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_mr *fast = ib_alloc_mr(rig->pd, IB_MR_TYPE_MEM_REG, 4);
	struct ib_mr *user = ib_reg_user_mr(rig->pd, 0x1000, 0x20, 0x5000, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fast);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, user);
	KUNIT_EXPECT_EQ(test, user->iova, 0x5000);
	KUNIT_EXPECT_EQ(test, user->length, 0x20);
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_MR), 2);
	RIG_EXPECT_USES(test, rig->pd, 2);

	rig->device->ops.dereg_mr = refuse_dereg_mr;
	KUNIT_EXPECT_EQ(test, ib_dereg_mr(fast), -EIO);
	RIG_EXPECT_USES(test, rig->pd, 2);
	rig->device->ops = *rig->ops;
	KUNIT_EXPECT_EQ(test, ib_dereg_mr(fast), 0);
	KUNIT_EXPECT_EQ(test, ib_dereg_mr(user), 0);
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_MR), 0);
}

static struct ib_mr *alloc_integrity_mr(struct ib_pd *pd, u32 data, u32 meta)
{
	return data > 8 ? ERR_PTR(-E2BIG) : pd->device->ops.get_dma_mr(pd, 0);
}

static int map_integrity_mr(struct ib_mr *mr, struct scatterlist *data, int data_nents,
			    unsigned int *data_offset, struct scatterlist *meta, int meta_nents,
			    unsigned int *meta_offset)
{
	return 0;
}

static void mr_needs_what_the_device_can_do(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_pd *pd = rig->pd;
	struct ib_mr *mr;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_reg_user_mr(pd, 0, 1, 0, IB_ACCESS_ON_DEMAND)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_INTEGRITY, 1)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr_integrity(pd, 1, 1)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_advise_mr(pd, 0, 0, NULL, 0), -EOPNOTSUPP);
	KUNIT_EXPECT_STREQ(test, rig_why(test), "advise MR: the driver does not have this verb");

	rig->device->ops.alloc_mr_integrity = alloc_integrity_mr;
	rig->device->ops.map_mr_sg_pi = map_integrity_mr;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr_integrity(pd, 1, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr_integrity(pd, 9, 1)), -E2BIG);
	mr = ib_alloc_mr_integrity(pd, 1, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	KUNIT_EXPECT_NOT_NULL(test, mr->sig_attrs);
	KUNIT_EXPECT_EQ(test, ib_map_mr_sg_pi(mr, NULL, 0, NULL, NULL, 0, NULL, 512), 0);
	KUNIT_EXPECT_EQ(test, mr->page_size, 512);
	KUNIT_EXPECT_EQ(test, ib_dereg_mr(mr), 0);
}

static int refuse_create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
			    struct uverbs_attr_bundle *attrs)
{
	return -EINVAL;
}

static void cq_refusals_are_explained(struct kunit *test)
{
	struct ib_cq_init_attr attr = { .cqe = 70000, .comp_vector = 2 };
	struct rig *rig = test->priv;

	rig->device->ops.create_cq = refuse_create_cq;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_cq(rig->device, NULL, NULL, NULL, &attr)), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "create CQ: cqe 70000 is above the limit of 65536; comp_vector 2 is above the limit of 1");
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_CQ), 1);

	KUNIT_EXPECT_EQ(test, rdma_set_cq_moderation(rig->cq, 1, 1), -EOPNOTSUPP);
	KUNIT_EXPECT_STREQ(test, rig_why(test), "moderate CQ: the driver does not have this verb");
	rig->cq->shared = true;
	KUNIT_EXPECT_EQ(test, ib_resize_cq(rig->cq, 32), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_destroy_cq_user(rig->cq, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_NOT_NULL(test, strstr(rig_why(test), "belongs to the pool"));
	rig->cq->shared = false;
}

static void queues_outlive_the_qps_on_them(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_qp_init_attr attr = rig_qp_attr(rig, IB_QPT_RC, NULL);
	struct ib_cq_init_attr cq_attr = { .cqe = 4 };
	struct ib_srq_init_attr srq_attr = {};
	struct ib_qp *qp;

	attr.recv_cq = ib_create_cq(rig->device, NULL, NULL, NULL, &cq_attr);
	attr.srq = ib_create_srq(rig->pd, &srq_attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.recv_cq);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.srq);
	qp = ib_create_qp(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);

	RIG_EXPECT_USES(test, rig->pd, 2);
	RIG_EXPECT_USES(test, rig->cq, 1);
	KUNIT_EXPECT_EQ(test, ib_destroy_srq_user(attr.srq, NULL), -EBUSY);
	KUNIT_EXPECT_EQ(test, ib_destroy_cq_user(attr.recv_cq, NULL), -EBUSY);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_srq_user(attr.srq, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_cq_user(attr.recv_cq, NULL), 0);
}

static void user_qp_leaves_the_counting_to_its_caller(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_qp_init_attr attr = rig_qp_attr(rig, IB_QPT_RC, NULL);
	struct ib_udata udata = {};
	struct ib_qp *qp = ib_create_qp_user(rig->device, rig->pd, &attr, &udata, NULL, "uverbs");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_EXPECT_FALSE(test, rdma_is_kernel_res(&qp->res));
	RIG_EXPECT_USES(test, rig->pd, 0);
	ib_qp_usecnt_inc(qp);
	RIG_EXPECT_USES(test, rig->cq, 2);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp_user(qp, &udata), 0);
}

static int refuse_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	return -EINVAL;
}

static struct ib_mr *refuse_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 entries)
{
	return ERR_PTR(-EIO);
}

static void qp_failures_unwind(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_qp_init_attr attr = rig_qp_attr(rig, IB_QPT_RC, NULL);
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);

	rig->device->ops.destroy_qp = rig_refuse_destroy_qp;
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), -EIO);
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_QP), 1);
	RIG_EXPECT_USES(test, rig->pd, 1);
	rig->device->ops = *rig->ops;
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);

	/* The MRs of rdma_rw come after the QP itself. */
	attr.cap.max_rdma_ctxs = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(rig->pd, &attr)), -EINVAL);
	attr.port_num = 1;
	rig->device->attrs.max_sgl_rd = 1;
	rig->device->ops.alloc_mr = refuse_alloc_mr;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(rig->pd, &attr)), -EIO);

	attr = rig_qp_attr(rig, IB_QPT_UD, NULL);
	attr.cap.max_recv_sge = 5;
	rig->device->ops.create_qp = refuse_create_qp;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_qp(rig->pd, &attr)), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "create QP (UD): max_recv_sge 5 is above the limit of 4");
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_QP), 0);
}

static int refuse_create_srq(struct ib_srq *srq, struct ib_srq_init_attr *attr,
			     struct ib_udata *udata)
{
	return -EIO;
}

static void xrc_srq_holds_its_cq_and_domain(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(rig->device, NULL, NULL);
	struct ib_srq_init_attr attr = {
		.srq_type = IB_SRQT_XRC, .ext.cq = rig->cq, .ext.xrc.xrcd = xrcd,
	};
	struct ib_srq *srq;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, xrcd);
	srq = ib_create_srq(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, srq);
	rig->device->ops.create_srq = refuse_create_srq;
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_srq(rig->pd, &attr)), -EIO);

	RIG_EXPECT_USES(test, rig->cq, 1);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), -EBUSY);
	KUNIT_EXPECT_EQ(test, ib_destroy_srq_user(srq, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), 0);
}

static void xrc_target_goes_with_its_last_handle(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(rig->device, NULL, NULL);
	struct ib_qp *first = rig_xrc_target(test, xrcd, NULL);
	u32 number = first->qp_num;
	struct ib_qp *second = rig_xrc_open(xrcd, number, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, second);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rig_xrc_open(xrcd, number + 1, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(first->real_qp), -EBUSY);
	KUNIT_EXPECT_EQ(test, ib_close_qp(first->real_qp), -EINVAL);
	RIG_EXPECT_USES(test, rig->cq, 0);

	KUNIT_EXPECT_EQ(test, rig_qp_init(first, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(first), 0);
	KUNIT_EXPECT_EQ(test, rig_qp_state(second), IB_QPS_INIT);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), -EBUSY);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(second), 0);
	KUNIT_EXPECT_EQ(test, tracked(rig, RDMA_RESTRACK_QP), 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rig_xrc_open(xrcd, number, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), 0);
}

static void xrc_target_that_stays_can_be_opened_again(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(rig->device, NULL, NULL);
	struct ib_qp *handle = rig_xrc_target(test, xrcd, NULL);
	u32 number = handle->qp_num;

	KUNIT_EXPECT_EQ(test, ib_close_qp(handle), 0);
	handle = rig_xrc_open(xrcd, number, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, handle);

	rig->device->ops.destroy_qp = rig_refuse_destroy_qp;
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(handle), 0);
	rig->device->ops = *rig->ops;
	handle = rig_xrc_open(xrcd, number, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, handle);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(handle), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), 0);
}

static void xrc_events_reach_every_handle(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct rig_events events[2] = {};
	struct ib_xrcd *xrcd = ib_alloc_xrcd_user(rig->device, NULL, NULL);
	struct ib_qp *first = rig_xrc_target(test, xrcd, &events[0]);
	struct ib_qp *second = rig_xrc_open(xrcd, first->qp_num, &events[1]);
	struct ib_qp *target = first->real_qp;
	struct ib_event event = { .event = IB_EVENT_COMM_EST, .element.qp = target };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, second);
	target->event_handler(&event, target->qp_context);
	KUNIT_EXPECT_PTR_EQ(test, events[0].last.element.qp, first);
	KUNIT_EXPECT_PTR_EQ(test, events[1].last.element.qp, second);

	KUNIT_EXPECT_EQ(test, ib_destroy_qp(first), 0);
	target->event_handler(&event, target->qp_context);
	KUNIT_EXPECT_EQ(test, events[0].count, 1);
	KUNIT_EXPECT_EQ(test, events[1].count, 2);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(second), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(xrcd, NULL), 0);
}

static struct ib_wq *create_wq(struct ib_pd *pd, struct ib_wq_init_attr *attr,
			       struct ib_udata *udata)
{
	return kzalloc(sizeof(struct ib_wq), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static int destroy_wq(struct ib_wq *wq, struct ib_udata *udata)
{
	kfree(wq);
	return 0;
}

static void wq_holds_its_pd_and_cq(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct ib_wq_init_attr attr = { .cq = rig->cq };
	struct ib_wq *wq;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_create_wq(rig->pd, &attr)), -EOPNOTSUPP);
	rig->device->ops.create_wq = create_wq;
	rig->device->ops.destroy_wq = destroy_wq;
	wq = ib_create_wq(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, wq);
	RIG_EXPECT_USES(test, rig->pd, 1);
	RIG_EXPECT_USES(test, rig->cq, 1);

	atomic_inc(&wq->usecnt);
	KUNIT_EXPECT_EQ(test, ib_destroy_wq_user(wq, NULL), -EBUSY);
	atomic_dec(&wq->usecnt);
	KUNIT_EXPECT_EQ(test, ib_destroy_wq_user(wq, NULL), 0);
}

static int change_group(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	return gid->raw[15] ? -ENOSPC : 0;
}

static void multicast_checks_the_group_and_holds_the_qp(struct kunit *test)
{
	union ib_gid group = { .raw = { 0xff, 0x12 } }, unicast = { .raw = { 0xfe, 0x80 } };
	union ib_gid full = { .raw = { 0xff, 0x12, [15] = 1 } };
	struct ib_qp *rc = rig_qp(test, IB_QPT_RC, NULL);
	struct ib_qp *ud = rig_qp(test, IB_QPT_UD, NULL);
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &group, 0xc000), -EOPNOTSUPP);
	rig->device->ops.attach_mcast = change_group;
	rig->device->ops.detach_mcast = change_group;
	KUNIT_EXPECT_EQ(test, ib_attach_mcast(rc, &group, 0xc000), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &unicast, 0xc000), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &group, 0xbfff), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &group, 0xffff), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &full, 0xc000), -ENOSPC);

	KUNIT_EXPECT_EQ(test, ib_attach_mcast(ud, &group, 0xfffe), 0);
	KUNIT_ASSERT_EQ(test, ib_destroy_qp(ud), -EBUSY);
	KUNIT_EXPECT_EQ(test, ib_detach_mcast(ud, &group, 0xfffe), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(ud), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(rc), 0);
}

static struct kunit_case verbs_object_cases[] = {
	KUNIT_CASE(pd_takes_its_keys_from_the_device_or_an_mr),
	KUNIT_CASE(pd_failures_unwind),
	KUNIT_CASE(mr_holds_its_pd),
	KUNIT_CASE(mr_needs_what_the_device_can_do),
	KUNIT_CASE(cq_refusals_are_explained),
	KUNIT_CASE(queues_outlive_the_qps_on_them),
	KUNIT_CASE(user_qp_leaves_the_counting_to_its_caller),
	KUNIT_CASE(qp_failures_unwind),
	KUNIT_CASE(xrc_srq_holds_its_cq_and_domain),
	KUNIT_CASE(xrc_target_goes_with_its_last_handle),
	KUNIT_CASE(xrc_target_that_stays_can_be_opened_again),
	KUNIT_CASE(xrc_events_reach_every_handle),
	KUNIT_CASE(wq_holds_its_pd_and_cq),
	KUNIT_CASE(multicast_checks_the_group_and_holds_the_qp),
	{}
};

static struct kunit_suite verbs_object_suite = {
	.name = "verbs_object",
	.init = verbs_rig_init,
	.exit = verbs_rig_exit,
	.test_cases = verbs_object_cases,
};

kunit_test_suite(verbs_object_suite);
