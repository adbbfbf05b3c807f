// SPDX-License-Identifier: GPL-2.0
/* A QP's changes of state: what a modify keeps, how a refusal is explained, and draining. */
#include "ib_core/verbs/rig.h"

#define IB_ROUTE(port, index) \
	{ .type = RDMA_AH_ATTR_TYPE_IB, .port_num = port, .ah_flags = IB_AH_GRH, \
	  .grh.sgid_index = index }

/* Each is tried on a QP in INIT, on port 1. */
static const struct refusal_case {
	const char *name;
	enum ib_qp_type type;
	int mask;
	struct ib_qp_attr attr;
	int err;
	const char *why;
} refusal_cases[] = {
	{ "RC's attributes on UC", IB_QPT_UC, RIG_RC_RTR_MASK,
	  { .qp_state = IB_QPS_RTR, .ah_attr = IB_ROUTE(1, 0) }, -EINVAL,
	  "modify QP INIT->RTR (UC): not allowed: MAX_DEST_RD_ATOMIC, MIN_RNR_TIMER" },
	{ "one missing, one too many", IB_QPT_RC, RIG_RC_RTR_MASK ^ IB_QP_RQ_PSN ^ IB_QP_SQ_PSN,
	  { .qp_state = IB_QPS_RTR, .ah_attr = IB_ROUTE(1, 0) }, -EINVAL,
	  "modify QP INIT->RTR (RC): missing: RQ_PSN; not allowed: SQ_PSN" },
	{ "no change of state", IB_QPT_RC, IB_QP_QKEY, {}, -EINVAL,
	  "modify QP INIT->INIT (RC): not allowed: QKEY" },
	{ "a state skipped", IB_QPT_RC, IB_QP_STATE, { .qp_state = IB_QPS_RTS }, -EINVAL,
	  "modify QP INIT->RTS (RC): no such transition; INIT leads to RESET, INIT, RTR, ERR" },
	{ "no such state", IB_QPT_RC, IB_QP_STATE, { .qp_state = 9 }, -EINVAL,
	  "modify QP INIT->? (RC): STATE: 9 is no QP state" },
	{ "RoCE without a GRH", IB_QPT_RC, RIG_RC_RTR_MASK,
	  { .qp_state = IB_QPS_RTR, .ah_attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 } },
	  -EINVAL,
	  "modify QP INIT->RTR (RC): AV: no GRH, which RoCE requires: set is_global and the GIDs" },
	{ "no such port", IB_QPT_RC, IB_QP_PORT, { .port_num = 200 }, -EINVAL,
	  "modify QP INIT->INIT (RC): PORT: port 200 does not exist; the device has ports 1 to 2" },
	{ "no such port in the AV", IB_QPT_RC, RIG_RC_RTR_MASK,
	  { .qp_state = IB_QPS_RTR, .ah_attr = IB_ROUTE(0, 0) }, -EINVAL,
	  "modify QP INIT->RTR (RC): AV: port 0 does not exist; the device has ports 1 to 2" },
	{ "a GID index beyond the table", IB_QPT_RC, RIG_RC_RTR_MASK,
	  { .qp_state = IB_QPS_RTR, .ah_attr = IB_ROUTE(1, 16) }, -EINVAL,
	  "modify QP INIT->RTR (RC): AV: GID index 16 is beyond the 16 entries of port 1" },
	{ "an empty GID in the alternate path", IB_QPT_RC, RIG_RC_RTR_MASK | IB_QP_ALT_PATH,
	  { .qp_state = IB_QPS_RTR, .ah_attr = IB_ROUTE(1, 0), .alt_ah_attr = IB_ROUTE(2, 5),
	    .alt_port_num = 2 }, -ENODATA,
	  "modify QP INIT->RTR (RC): ALT_PATH: GID index 5 of port 2 is empty" },
};

KUNIT_ARRAY_PARAM_DESC(refusal, refusal_cases, name);

static void refused_modify_names_the_fault(struct kunit *test)
{
	const struct refusal_case *c = test->param_value;
	struct ib_qp *qp = rig_qp(test, c->type, NULL);
	struct ib_qp_attr attr = c->attr;

	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, c->mask), c->err);
	KUNIT_EXPECT_STREQ(test, rig_why(test), c->why);

	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_INIT);
	KUNIT_EXPECT_EQ(test, qp->port, 1);
	KUNIT_EXPECT_NULL(test, attr.ah_attr.grh.sgid_attr);
	KUNIT_EXPECT_EQ(test, rig_gid_users(test->priv, 1), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static int refuse_modify(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	return -EINVAL;
}

static void legal_modify_is_held_against_the_limits(struct kunit *test)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);
	struct ib_qp_attr attr = rig_rtr_attr();
	struct rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	rig->device->ops.modify_qp = refuse_modify;
	attr.max_dest_rd_atomic = 17;
	attr.timeout = 99;
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, RIG_RC_RTR_MASK), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "modify QP INIT->RTR (RC): MAX_DEST_RD_ATOMIC 17 is above the limit of 16");
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, IB_QP_ACCESS_FLAGS), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "modify QP INIT->INIT (RC): the driver refused ACCESS_FLAGS");
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static int time_out_modify(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	return -ETIMEDOUT;
}

static int forbid_query(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			struct ib_qp_init_attr *init)
{
	struct kunit *test = to_fake(qp->device)->context;

	KUNIT_FAIL(test, "the driver was queried");
	return -EIO;
}

static void success_and_dead_adapters_cost_no_query(struct kunit *test)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);
	struct ib_qp_attr attr = rig_rtr_attr();
	struct rig *rig = test->priv;

	rig->fake->context = test;
	rig->device->ops.query_qp = forbid_query;
	KUNIT_EXPECT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, RIG_RC_RTR_MASK), 0);

	rig->device->ops.modify_qp = time_out_modify;
	KUNIT_EXPECT_EQ(test, rig_qp_move(qp, IB_QPS_ERR), -ETIMEDOUT);
	KUNIT_EXPECT_STREQ(test, rig_why(test), "modify QP ?->ERR (RC): the driver refused STATE");
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static void qp_holds_the_gids_of_its_paths(struct kunit *test)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);
	struct ib_qp_attr attr = rig_rtr_attr();
	struct rig *rig = test->priv;

	attr.alt_ah_attr = (struct rdma_ah_attr)IB_ROUTE(2, 0);
	attr.alt_port_num = 2;
	attr.rq_psn = 0xab123456;
	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, RIG_RC_RTR_MASK | IB_QP_ALT_PATH), 0);
	KUNIT_EXPECT_EQ(test, attr.rq_psn, 0x123456);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 1);

	/* Connected again, without a GRH this time. */
	attr.ah_attr.ah_flags = 0;
	KUNIT_EXPECT_EQ(test, rig_qp_move(qp, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_qp(qp, &attr, RIG_RC_RTR_MASK), 0);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 0);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

struct request {
	struct ib_cqe cqe;
	int flushed;
};

static void request_done(struct ib_cq *cq, struct ib_wc *wc)
{
	container_of(wc->wr_cqe, struct request, cqe)->flushed += wc->status == IB_WC_WR_FLUSH_ERR;
}

static void post_receives(struct kunit *test, struct ib_qp *qp, struct request *request, int count)
{
	struct ib_recv_wr wr = { .wr_cqe = &request->cqe };

	request->cqe.done = request_done;
	while (count--)
		KUNIT_ASSERT_EQ(test, ib_post_recv(qp, &wr, NULL), 0);
}

static const struct poll_case {
	const char *name;
	enum ib_poll_context context;
} poll_cases[] = {
	{ "direct", IB_POLL_DIRECT },
	{ "softirq", IB_POLL_SOFTIRQ },
	{ "workqueue", IB_POLL_WORKQUEUE },
};

KUNIT_ARRAY_PARAM_DESC(poll, poll_cases, name);

static void drain_returns_after_the_last_completion(struct kunit *test)
{
	const struct poll_case *c = test->param_value;
	struct rig *rig = test->priv;
	struct ib_qp_init_attr attr = rig_qp_attr(rig, IB_QPT_RC, NULL);
	struct request request = {};
	struct ib_qp *qp;

	attr.recv_cq = ib_alloc_cq(rig->device, NULL, 16, 0, c->context);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.recv_cq);
	qp = ib_create_qp(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	post_receives(test, qp, &request, 3);

	ib_drain_qp(qp);
	KUNIT_EXPECT_EQ(test, request.flushed, 3);
	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
	ib_free_cq(attr.recv_cq);
}

static int refuse_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	return -ENOMEM;
}

static void drain_that_cannot_start_says_so(struct kunit *test)
{
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, NULL);
	struct rig *rig = test->priv;

	ib_drain_rq(qp);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "drain QP: it cannot enter ERR, so the receive queue is left as it is");

	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	rig->device->ops.post_send = refuse_send;
	ib_drain_sq(qp);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "drain QP: the send queue took no marker; it needs room for one more WR");
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

static void count_drain(struct ib_qp *qp)
{
	((struct rig_events *)qp->qp_context)->count++;
}

static void drain_is_left_to_a_driver_that_has_its_own(struct kunit *test)
{
	struct rig_events calls = {};
	struct ib_qp *qp = rig_qp(test, IB_QPT_RC, &calls);
	struct rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	rig->device->ops.drain_sq = count_drain;
	rig->device->ops.drain_rq = count_drain;
	ib_drain_qp(qp);
	KUNIT_EXPECT_EQ(test, calls.count, 2);
	KUNIT_EXPECT_EQ(test, rig_qp_state(qp), IB_QPS_INIT);
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
}

/* As an adapter does, once a QP on an SRQ has entered the error state. */
static int modify_and_report(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			     struct ib_udata *udata)
{
	struct ib_event event = { .event = IB_EVENT_QP_LAST_WQE_REACHED, .element.qp = qp };
	struct rig *rig = to_fake(qp->device)->context;
	bool was_working = rig_qp_state(qp) != IB_QPS_ERR;
	int err = rig->ops->modify_qp(qp, attr, mask, udata);

	if (!err && was_working && attr->qp_state == IB_QPS_ERR)
		qp->event_handler(&event, qp->qp_context);
	return err;
}

static void drain_on_an_srq_goes_by_the_last_wqe(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct rig_events events = {};
	struct ib_qp_init_attr attr = rig_qp_attr(rig, IB_QPT_RC, &events);
	struct ib_srq_init_attr srq_attr = {};
	struct request request = {};
	struct ib_qp *qp;

	attr.srq = ib_create_srq(rig->pd, &srq_attr);
	attr.recv_cq = ib_alloc_cq(rig->device, NULL, 16, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.srq);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.recv_cq);
	qp = ib_create_qp(rig->pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, rig_qp_init(qp, 1, 0), 0);
	/* These stand for requests that the QP has taken from the SRQ. */
	post_receives(test, qp, &request, 2);

	rig->fake->context = rig;
	rig->device->ops.modify_qp = modify_and_report;
	ib_drain_qp(qp);
	KUNIT_EXPECT_EQ(test, request.flushed, 2);
	KUNIT_EXPECT_EQ_MSG(test, events.count, 1, "the ULP hears of the event too");

	/* The event does not come again, and is not waited for. */
	post_receives(test, qp, &request, 1);
	ib_drain_qp(qp);
	KUNIT_EXPECT_EQ(test, request.flushed, 3);

	KUNIT_EXPECT_EQ(test, rig_qp_move(qp, IB_QPS_RESET), 0);
	KUNIT_EXPECT_FALSE(test, completion_done(&qp->srq_completion));
	KUNIT_EXPECT_EQ(test, ib_destroy_qp(qp), 0);
	ib_free_cq(attr.recv_cq);
	ib_destroy_srq(attr.srq);
}

static struct kunit_case verbs_qp_cases[] = {
	KUNIT_CASE_PARAM(refused_modify_names_the_fault, refusal_gen_params),
	KUNIT_CASE(legal_modify_is_held_against_the_limits),
	KUNIT_CASE(success_and_dead_adapters_cost_no_query),
	KUNIT_CASE(qp_holds_the_gids_of_its_paths),
	KUNIT_CASE_PARAM(drain_returns_after_the_last_completion, poll_gen_params),
	KUNIT_CASE(drain_that_cannot_start_says_so),
	KUNIT_CASE(drain_is_left_to_a_driver_that_has_its_own),
	KUNIT_CASE(drain_on_an_srq_goes_by_the_last_wqe),
	{}
};

static struct kunit_suite verbs_qp_suite = {
	.name = "verbs_qp",
	.init = verbs_rig_init,
	.exit = verbs_rig_exit,
	.test_cases = verbs_qp_cases,
};

kunit_test_suite(verbs_qp_suite);
