// SPDX-License-Identifier: GPL-2.0
/* QP1 comes back from every kind of failure, and every send still completes. */
#include "ib_core/mad_rig.h"

/* A send with this transaction ID takes the QP down whenever the device reaches it. */
#define POISON 666

/* Ways in which the driver misbehaves, laid over the fake's own operations. */
struct quirks {
	const struct ib_device_ops *real;
	bool swallow_sends;
	bool reject_sends;
	bool reject_receives;
	bool receives_full;	/* the same, until the QP is reset */
	bool reject_modify;
	bool fail_next_send;	/* with a protection error, as if it left the QP in SQE */
	bool in_sqe;
	atomic_t resets;
};

static struct quirks *quirks_of(struct ib_device *device)
{
	return ((struct mad_rig *)to_fake(device)->context)->context;
}

static int quirky_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			    const struct ib_send_wr **bad)
{
	struct quirks *quirks = quirks_of(qp->device);

	if (quirks->reject_sends)
		return -EIO;
	return quirks->swallow_sends ? 0 : quirks->real->post_send(qp, wr, bad);
}

static int quirky_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
			    const struct ib_recv_wr **bad)
{
	struct quirks *quirks = quirks_of(qp->device);

	if (quirks->reject_receives || quirks->receives_full)
		return -ENOMEM;
	return quirks->real->post_recv(qp, wr, bad);
}

static int quirky_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	struct quirks *quirks = quirks_of(qp->device);

	if (attr->qp_state == IB_QPS_RESET) {
		quirks->receives_full = false;
		atomic_inc(&quirks->resets);
	}
	if (quirks->reject_modify)
		return -EIO;
	quirks->in_sqe = false;
	return quirks->real->modify_qp(qp, attr, mask, udata);
}

static int quirky_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init)
{
	struct quirks *quirks = quirks_of(qp->device);
	int err = quirks->real->query_qp(qp, attr, mask, init);

	if (quirks->in_sqe)
		attr->qp_state = IB_QPS_SQE;
	return err;
}

static int quirky_poll_cq(struct ib_cq *cq, int room, struct ib_wc *wc)
{
	struct quirks *quirks = quirks_of(cq->device);
	int count = quirks->real->poll_cq(cq, room, wc);

	for (int i = 0; i < count; i++) {
		if (wc[i].opcode == IB_WC_SEND && quirks->fail_next_send) {
			wc[i].status = IB_WC_LOC_PROT_ERR;
			wc[i].vendor_err = 0x33;
			quirks->fail_next_send = false;
			quirks->in_sqe = true;
		}
	}
	return count;
}

static int recover_init(struct kunit *test)
{
	struct quirks *quirks = kunit_kzalloc(test, sizeof(*quirks), GFP_KERNEL);
	void *real = kunit_kzalloc(test, sizeof(*quirks->real), GFP_KERNEL);
	struct mad_rig *rig = rig_alloc(test);
	struct ib_device *device = &rig->fake->ibdev;

	KUNIT_ASSERT_NOT_NULL(test, quirks);
	KUNIT_ASSERT_NOT_NULL(test, real);
	rig->context = quirks;
	memcpy(real, &device->ops, sizeof(device->ops));
	quirks->real = real;
	device->ops.post_send = quirky_post_send;
	device->ops.post_recv = quirky_post_recv;
	device->ops.modify_qp = quirky_modify_qp;
	device->ops.query_qp = quirky_query_qp;
	device->ops.poll_cq = quirky_poll_cq;
	rig_start(rig);
	return 0;
}

static void await_restarts(struct mad_rig *rig, unsigned long count)
{
	rig_await(rig, READ_ONCE(rig->qp->health.restarts) >= count &&
		  READ_ONCE(rig->qp->state) == MAD_QP_RUNNING);
	KUNIT_EXPECT_EQ(rig->test, READ_ONCE(rig->qp->rq.posted), 512);
}

static void set_link(struct mad_rig *rig, bool up)
{
	rig->fake->port[1].attr.state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	fake_port_event(rig->fake, 1, up ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

/* Like rdma_rxe on 6.12: a send that cannot be routed flushes the QP, itself included. */
static void fragile_peer(struct mad_rig *rig, const struct fake_packet *packet)
{
	struct fake_packet response = rig_response(packet);

	if (rig->fake->port[1].attr.state != IB_PORT_ACTIVE ||
	    (u32)be64_to_cpu(rig_hdr(packet)->tid) == POISON)
		fake_qp_break(rig->fake, 1, 1);
	else
		fake_deliver(rig->fake, &response);
}

static void an_idle_qp_is_brought_back(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct fake_packet response;

	rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	response = rig_response(rig_next(rig));
	rig_settle(rig);

	fake_qp_break(rig->fake, 1, 1);
	await_restarts(rig, 1);
	rig_deliver(rig, &response);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "restarting the QP"));
}

static void flushed_sends_are_sent_again_in_order(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);

	WRITE_ONCE(rig->hold, true);
	for (int i = 0; i < 140; i++)
		rig_post(rig, agent, i, 0, 0);
	rig_next(rig);
	fake_qp_break(rig->fake, 1, 1);
	WRITE_ONCE(rig->hold, false);

	for (int i = 0; i < 140; i++) {
		KUNIT_EXPECT_EQ(test, (u32)be64_to_cpu(rig_hdr(rig_next(rig))->tid), i);
		KUNIT_EXPECT_EQ(test, rig_end(rig, agent, i)->status, IB_WC_SUCCESS);
	}
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 140);
}

static void a_send_that_breaks_the_qp_fails_alone(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *bad = rig_agent(rig, 0, 0, 0), *good = rig_agent(rig, 0, 0, 0);

	rig->peer = fragile_peer;
	rig_post(rig, bad, POISON, 0, 0);
	for (int i = 0; i < 5; i++)
		rig_post(rig, good, i, RIG_LONG_MS, 0);

	KUNIT_EXPECT_EQ(test, rig_end(rig, bad, 0)->status, IB_WC_GENERAL_ERR);
	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, rig_end(rig, good, i)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, rig->qp->health.restarts, 2);

	/* One that waits for an answer uses up its retries, as if the network had lost it. */
	rig_post(rig, bad, POISON, 1, 1);
	KUNIT_EXPECT_EQ(test, rig_end(rig, bad, 1)->status, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, bad->ends[1].retries, 1);
}

static void a_link_that_is_down_is_not_hammered(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);

	rig->qp->limits.mute_ms = RIG_LONG_MS;
	rig->peer = fragile_peer;
	set_link(rig, false);
	rig_post(rig, agent, 1, 10, INT_MAX);
	for (int i = 0; i < 10; i++)
		rig_post(rig, agent, 100 + i, 1, 3);
	for (int i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, rig_end(rig, agent, i)->status, IB_WC_RESP_TIMEOUT_ERR);
	rig_post(rig, agent, 2, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 10)->status, IB_WC_GENERAL_ERR);
	KUNIT_EXPECT_EQ(test, rig->qp->health.restarts, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->nr_sent), 1);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "the link is down"));

	set_link(rig, true);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 11)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, agent->ends[11].tid, 1);
}

static void a_send_queue_error_needs_no_reset(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct quirks *quirks = rig->context;

	quirks->fail_next_send = true;
	rig_post(rig, agent, 1, RIG_LONG_MS, 5);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_LOC_PROT_ERR);
	KUNIT_EXPECT_EQ(test, agent->ends[0].vendor_err, 0x33);

	rig_post(rig, agent, 2, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 1)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_FALSE(test, quirks->in_sqe);
	KUNIT_EXPECT_EQ(test, atomic_read(&quirks->resets), 0);
}

static void a_send_that_the_driver_rejects_completes(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct quirks *quirks = rig->context;

	quirks->reject_sends = true;
	rig_post(rig, agent, 1, RIG_LONG_MS, 5);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_LOC_QP_OP_ERR);
	quirks->reject_sends = false;
	rig_post(rig, agent, 2, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 1)->status, IB_WC_SUCCESS);
}

static void a_send_that_the_device_loses_completes(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct quirks *quirks = rig->context;

	rig->qp->limits.stall_ms = 50;
	quirks->swallow_sends = true;
	rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	rig_unregister(agent);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "resetting it anyway"));

	rig->qp->limits.stall_ms = RIG_LONG_MS;
	quirks->swallow_sends = false;
	await_restarts(rig, 1);
	rig_settle(rig);
}

/* Uses up a receive, which the driver will not take back. */
static void fault_by_a_receive(struct mad_rig *rig)
{
	struct fake_packet stray = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET_RESP, 0);

	rig->qp->limits.flush_ms = 10;
	rig_deliver(rig, &stray);
	rig_await(rig, READ_ONCE(rig->qp->health.restarts));
}

/* A completion that was polled before a reset and handled after it leaves the queue one over. */
static void a_receive_queue_that_stays_full_is_reset(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct quirks *quirks = rig->context;

	quirks->receives_full = true;
	fault_by_a_receive(rig);
	rig_await(rig, atomic_read(&quirks->resets));
	await_restarts(rig, 1);
	rig_settle(rig);
}

static void sends_end_although_no_receive_can_be_posted(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct quirks *quirks = rig->context;

	quirks->reject_receives = true;
	fault_by_a_receive(rig);
	rig_post(rig, agent, 1, 0, 0);
	rig_post(rig, agent, 2, 1, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_GENERAL_ERR);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 1)->status, IB_WC_RESP_TIMEOUT_ERR);

	quirks->reject_receives = false;
	await_restarts(rig, 1);
	rig_post(rig, agent, 3, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 2)->status, IB_WC_SUCCESS);
}

static void a_dead_device_is_retried_ever_more_slowly(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct quirks *quirks = rig->context;
	unsigned long start = jiffies;

	quirks->reject_modify = true;
	fake_qp_break(rig->fake, 1, 1);
	rig_post(rig, agent, 1, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_GENERAL_ERR);
	rig_await(rig, atomic_read(&quirks->resets) >= 5);
	KUNIT_EXPECT_GE(test, jiffies - start, msecs_to_jiffies(8 + 16 + 32 + 64));

	quirks->reject_modify = false;
	await_restarts(rig, 5);
	rig_post(rig, agent, 2, 0, 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 1)->status, IB_WC_SUCCESS);
}

static void a_device_can_go_while_its_qp_is_broken(struct kunit *test)
{
	struct fake_packet get = rig_packet(RIG_CLASS, IB_MGMT_METHOD_GET, 0);
	struct mad_rig *rig = test->priv;

	WRITE_ONCE(rig->hold, true);
	for (int i = 0; i < 20; i++)
		rig_deliver(rig, &get);
	rig_next(rig);
	fake_qp_break(rig->fake, 1, 1);
	WRITE_ONCE(rig->hold, false);
	fake_device_unregister(rig->fake);
	KUNIT_EXPECT_TRUE(test, list_empty(&rig->fake->qps));
}

static struct kunit_case mad_recover_cases[] = {
	KUNIT_CASE(an_idle_qp_is_brought_back),
	KUNIT_CASE(flushed_sends_are_sent_again_in_order),
	KUNIT_CASE(a_send_that_breaks_the_qp_fails_alone),
	KUNIT_CASE(a_link_that_is_down_is_not_hammered),
	KUNIT_CASE(a_send_queue_error_needs_no_reset),
	KUNIT_CASE(a_send_that_the_driver_rejects_completes),
	KUNIT_CASE(a_send_that_the_device_loses_completes),
	KUNIT_CASE(a_receive_queue_that_stays_full_is_reset),
	KUNIT_CASE(sends_end_although_no_receive_can_be_posted),
	KUNIT_CASE(a_dead_device_is_retried_ever_more_slowly),
	KUNIT_CASE(a_device_can_go_while_its_qp_is_broken),
	{}
};

static struct kunit_suite mad_recover_suite = {
	.name = "mad_recover",
	.init = recover_init,
	.exit = rig_exit,
	.test_cases = mad_recover_cases,
};

kunit_test_suite(mad_recover_suite);
