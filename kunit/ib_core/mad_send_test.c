// SPDX-License-Identifier: GPL-2.0
/* Sends: matching their responses, retrying, cancelling, queueing, and completing exactly once. */
#include "ib_core/mad_rig.h"

static void answer(struct mad_rig *rig, const struct fake_packet *request)
{
	struct fake_packet response = rig_response(request);

	fake_deliver(rig->fake, &response);
}

static void a_plain_send_completes_when_sent(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct ib_mad_send_buf *buf = rig_request(rig, agent, 7, 0, 3);
	struct fake_packet *packet;
	u8 expected[256];

	memset(buf->mad + 24, 0xa5, 232);
	memcpy(expected, buf->mad, 256);
	KUNIT_ASSERT_EQ(test, ib_post_send_mad(buf, NULL), 0);

	packet = rig_next(rig);
	KUNIT_EXPECT_EQ(test, packet->len, 256);
	KUNIT_EXPECT_MEMEQ(test, packet->data, expected, 256);
	KUNIT_EXPECT_EQ(test, packet->dest_qpn, 1);
	KUNIT_EXPECT_EQ(test, packet->ah.ib.dlid, RIG_PEER_LID);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, agent->ends[0].retries, 0);
	rig_expect_silence(rig);
}

static void responses_find_their_requests_in_any_order(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct ib_mad_send_buf *bufs[20];

	for (int i = 0; i < 20; i++) {
		bufs[i] = rig_post(rig, agent, i, RIG_LONG_MS, 0);
		rig_next(rig);
	}
	for (int i = 0; i < 20; i++) {
		int pick = i * 7 % 20;

		answer(rig, &rig->sent[pick]);
		KUNIT_EXPECT_EQ(test, rig_end(rig, agent, i)->tid, pick);
		KUNIT_EXPECT_EQ(test, agent->ends[i].status, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, agent->ends[i].nr_recvs, i + 1);
		KUNIT_EXPECT_PTR_EQ(test, agent->requests[i], bufs[pick]);
	}
}

/* The device may use the address handle until it completes the send, so the owner must not hear. */
static void an_early_response_waits_for_the_device(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);

	rig->peer = answer;
	WRITE_ONCE(rig->hold, true);
	rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	rig_recv(rig, agent, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 0);
	WRITE_ONCE(rig->hold, false);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
}

static void a_response_that_does_not_fit_is_dropped(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct mad_rig *elsewhere = rig_alloc(test);
	struct fake_packet good, bad;

	rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	good = rig_response(rig_next(rig));

	bad = good;
	bad.data[15]++;
	rig_deliver(rig, &bad);
	bad = good;
	rig_hdr(&bad)->mgmt_class++;
	rig_deliver(rig, &bad);
	bad = good;
	bad.ah.ah_flags = IB_AH_GRH;
	rig_deliver(rig, &bad);
	rig_start(elsewhere);
	rig_deliver(elsewhere, &good);
	KUNIT_EXPECT_EQ(test, rig_drops(elsewhere), 1);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 3);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);

	/* A request may be redirected, so another LID may answer; but only once. */
	good.ah.ib.dlid++;
	rig_deliver(rig, &good);
	rig_deliver(rig, &good);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 4);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 1);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
}

static void silence_is_retried_and_then_times_out(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	unsigned long start = jiffies;

	/* A later deadline that was set first must not delay an earlier one. */
	rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	rig_next(rig);
	rig_post(rig, agent, 2, 20, 3);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_GE(test, jiffies - start, msecs_to_jiffies(80));
	KUNIT_EXPECT_EQ(test, agent->ends[0].tid, 2);
	KUNIT_EXPECT_EQ(test, agent->ends[0].retries, 3);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->nr_sent), 5);
	KUNIT_EXPECT_MEMEQ(test, rig->sent[4].data, rig->sent[1].data, 256);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "no answer within 20 ms, after 3 retries"));
}

static void answer_the_third(struct mad_rig *rig, const struct fake_packet *request)
{
	if (atomic_read(&rig->nr_sent) == 3)
		answer(rig, request);
}

static void a_retry_can_be_answered(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);

	rig->peer = answer_the_third;
	rig_post(rig, agent, 1, 10, 15);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, agent->ends[0].retries, 2);
}

static void a_wait_can_be_shortened_or_lengthened(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct ib_mad_send_buf *buf;

	WRITE_ONCE(rig->hold, true);
	buf = rig_post(rig, agent, 1, 1, 0);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, RIG_LONG_MS), 0);
	WRITE_ONCE(rig->hold, false);

	buf = rig_post(rig, agent, 2, RIG_LONG_MS, 0);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(buf, 30), 0);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, agent->ends[0].tid, 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 1);
}

static void a_cancelled_send_is_flushed_once(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct ib_mad_send_buf *waiting, *sending;

	waiting = rig_post(rig, agent, 1, RIG_LONG_MS, 5);
	rig_settle(rig);
	WRITE_ONCE(rig->hold, true);
	sending = rig_post(rig, agent, 2, RIG_LONG_MS, 5);

	KUNIT_EXPECT_EQ(test, ib_modify_mad(sending, 0), 0);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(sending, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(sending, 10), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_modify_mad(NULL, 0), -EINVAL);
	ib_cancel_mad(waiting);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->tid, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 1);

	WRITE_ONCE(rig->hold, false);
	answer(rig, rig_next(rig));
	answer(rig, rig_next(rig));
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 2);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 1)->status, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, agent->ends[0].status, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 2);
}

static void sends_beyond_the_queue_wait_their_turn(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	int count = 2 * rig->qp->sq.size + 10;

	WRITE_ONCE(rig->hold, true);
	for (int i = 0; i < count; i++)
		rig_post(rig, agent, i, 0, 0);
	KUNIT_EXPECT_EQ(test, rig->qp->sq.posted, 128);

	/* One that is still waiting for room ends at once, and is never sent. */
	ib_cancel_mad(rig_post(rig, agent, count, 0, 0));
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_WR_FLUSH_ERR);

	WRITE_ONCE(rig->hold, false);
	for (int i = 0; i < count; i++) {
		KUNIT_EXPECT_EQ(test, (u32)be64_to_cpu(rig_hdr(rig_next(rig))->tid), i);
		KUNIT_EXPECT_EQ(test, rig_end(rig, agent, i + 1)->status, IB_WC_SUCCESS);
	}
	rig_expect_silence(rig);
}

static void stall_until_unregistered(struct mad_rig *rig, const struct fake_packet *packet)
{
	struct mad_agent *agent = rig->context;

	while (!READ_ONCE(agent->leaving))
		schedule_timeout_uninterruptible(1);
	rig->peer = NULL;
}

static void unregistering_flushes_sends_at_every_stage(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	DECLARE_BITMAP(seen, 150) = {};

	for (int i = 0; i < 10; i++)
		rig_post(rig, agent, i, RIG_LONG_MS, 1);
	rig_settle(rig);
	rig->context = to_mad_agent(agent->pub);
	rig->peer = stall_until_unregistered;
	for (int i = 10; i < 150; i++)
		rig_post(rig, agent, i, i % 2 * RIG_LONG_MS, 1);

	rig_unregister(agent);
	KUNIT_ASSERT_EQ(test, atomic_read(&agent->nr_ends), 150);
	for (int i = 0; i < 150; i++) {
		KUNIT_EXPECT_EQ(test, agent->ends[i].status, IB_WC_WR_FLUSH_ERR);
		__set_bit(agent->ends[i].tid, seen);
	}
	KUNIT_EXPECT_TRUE(test, bitmap_full(seen, 150));
}

static void a_chain_stops_at_its_first_bad_buffer(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 0);
	struct ib_mad_send_buf *bufs[3], *bad = NULL;

	for (int i = 0; i < 3; i++)
		bufs[i] = rig_request(rig, agent, i, RIG_LONG_MS, 0);
	bufs[0]->next = bufs[1];
	bufs[1]->next = bufs[2];
	bufs[1]->ah = NULL;
	KUNIT_EXPECT_EQ(test, ib_post_send_mad(bufs[0], &bad), -EINVAL);
	KUNIT_EXPECT_PTR_EQ(test, bad, bufs[1]);

	KUNIT_EXPECT_EQ(test, ib_post_send_mad(bufs[0], NULL), -EINVAL);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "is already posted"));
	((struct ib_mad_hdr *)bufs[2]->mad)->mgmt_class = IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	KUNIT_EXPECT_EQ(test, ib_post_send_mad(bufs[2], NULL), -EINVAL);

	ib_free_send_mad(bufs[1]);
	ib_free_send_mad(bufs[2]);
	rig_next(rig);
	rig_expect_silence(rig);
}

static void impossible_buffers_are_refused(struct kunit *test)
{
	static const int cases[][4] = {
		/* RMPP agent, RMPP buffer, headers, data */
		{ 0, 0, 24, 233 }, { 0, 0, 257, 0 }, { 0, 0, 24, -1 }, { 0, 0, -1, 1 },
		{ 0, 0, 24, INT_MAX }, { 0, 1, 56, 100 }, { 1, 0, 56, 201 }, { 1, 1, 35, 100 },
		{ 1, 1, 256, 100 }, { 1, 1, 56, INT_MIN },
	};
	struct mad_rig *rig = test->priv;
	struct rig_agent *agents[] = { rig_agent(rig, 0, 0, 0), rig_agent(rig, 0, 0, 1) };

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		const int *c = cases[i];
		void *buf = ib_create_send_mad(agents[c[0]]->pub, 1, 0, c[1], c[2], c[3],
					       GFP_KERNEL, 1);

		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(buf), -EINVAL, "case %u", i);
		if (!IS_ERR(buf))
			ib_free_send_mad(buf);
	}
}

static struct kunit_case mad_send_cases[] = {
	KUNIT_CASE(a_plain_send_completes_when_sent),
	KUNIT_CASE(responses_find_their_requests_in_any_order),
	KUNIT_CASE(an_early_response_waits_for_the_device),
	KUNIT_CASE(a_response_that_does_not_fit_is_dropped),
	KUNIT_CASE(silence_is_retried_and_then_times_out),
	KUNIT_CASE(a_retry_can_be_answered),
	KUNIT_CASE(a_wait_can_be_shortened_or_lengthened),
	KUNIT_CASE(a_cancelled_send_is_flushed_once),
	KUNIT_CASE(sends_beyond_the_queue_wait_their_turn),
	KUNIT_CASE(unregistering_flushes_sends_at_every_stage),
	KUNIT_CASE(a_chain_stops_at_its_first_bad_buffer),
	KUNIT_CASE(impossible_buffers_are_refused),
	{}
};

static struct kunit_suite mad_send_suite = {
	.name = "mad_send",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = mad_send_cases,
};

kunit_test_suite(mad_send_suite);
