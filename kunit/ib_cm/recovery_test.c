// SPDX-License-Identifier: GPL-2.0
/* Lost messages, repeated messages, and peers that have forgotten a connection. */
#include "bench.h"

static const struct silence {
	const char *name;
	enum ib_cm_state state;
	enum cm_msg_type resent;
	enum ib_cm_event_type error;
	enum ib_cm_state end;
} silences[] = {
	{ "REQ", IB_CM_REQ_SENT, CM_REQ, IB_CM_REQ_ERROR, IB_CM_IDLE },
	{ "REQ after an MRA", IB_CM_MRA_REQ_RCVD, CM_REQ, IB_CM_REQ_ERROR, IB_CM_IDLE },
	{ "REP", IB_CM_REP_SENT, CM_REP, IB_CM_REP_ERROR, IB_CM_IDLE },
	{ "REP after an MRA", IB_CM_MRA_REP_RCVD, CM_REP, IB_CM_REP_ERROR, IB_CM_IDLE },
	{ "DREQ", IB_CM_DREQ_SENT, CM_DREQ, IB_CM_DREQ_ERROR, IB_CM_TIMEWAIT },
	{ "SIDR_REQ", IB_CM_SIDR_REQ_SENT, CM_SIDR_REQ, IB_CM_SIDR_REQ_ERROR, IB_CM_IDLE },
};

KUNIT_ARRAY_PARAM_DESC(silence, silences, name);

static void silence_brings_resends_and_then_one_error(struct kunit *test)
{
	const struct silence *silence = test->param_value;
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, silence->state);

	for (int i = 0; i < 2; i++) {
		bench_expire(bench, id);
		KUNIT_EXPECT_EQ(test, bench_sent(bench, silence->resent)->local_id,
				be32_to_cpu(id->local_id));
	}
	bench_expire(bench, id);
	KUNIT_EXPECT_EQ(test, bench_event(bench, silence->error)->event.param.send_status,
			IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_EQ(test, id->state, silence->end);
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_TX_MSGS, silence->resent), 3);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_TX_RETRIES, silence->resent), 2);
}

static void each_message_has_all_its_resends(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_REP_SENT);

	for (int i = 0; i < 2; i++) {
		bench_expire(bench, id);
		bench_sent(bench, CM_REP);
	}
	peer_says(bench, CM_RTU, id);
	bench_event(bench, IB_CM_RTU_RECEIVED);

	KUNIT_ASSERT_EQ(test, ib_send_cm_dreq(id, NULL, 0), 0);
	bench_expire(bench, id);
	bench_expire(bench, id);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_TX_RETRIES, CM_DREQ), 2);
	KUNIT_EXPECT_EQ(test, id->state, IB_CM_DREQ_SENT);
}

static void the_timer_itself_resends(struct kunit *test)
{
	struct bench *bench = test->priv;

	bench_req_param(bench, PEER_LID)->remote_cm_response_timeout = 10;
	bench->path.packet_life_time = 0;
	KUNIT_ASSERT_EQ(test, ib_send_cm_req(bench_id(bench), &bench->req), 0);
	for (int i = 0; i < 3; i++)
		bench_sent(bench, CM_REQ);
	bench_event(bench, IB_CM_REQ_ERROR);
}

static void an_mra_sets_the_wait(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_REQ_SENT);
	struct cm_clock *clock = &to_cm_conn(id)->clock;

	/* The peer's time, and the packets' there and back. */
	KUNIT_EXPECT_EQ(test, clock->interval_ms, (1 << 20) + (2 << 20));
	peer_says(bench, CM_MRA, id);
	bench_event(bench, IB_CM_MRA_RECEIVED);
	KUNIT_EXPECT_EQ(test, bench->seen.event.param.mra_rcvd.service_timeout, LONG_TIME + 2);
	KUNIT_EXPECT_EQ(test, clock->interval_ms, (4 << 20) + (2 << 20));
	KUNIT_EXPECT_TRUE(test, time_after(clock->deadline, jiffies + msecs_to_jiffies(5 << 20)));
	peer_send(bench, &bench->msg);
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_RX_DUPLICATES, CM_MRA), 1);
}

static void expect_copy_after(struct kunit *test, struct ib_cm_id *id, unsigned int ms)
{
	unsigned long left = to_cm_conn(id)->clock.deadline - jiffies;

	KUNIT_EXPECT_LE(test, left, msecs_to_jiffies(ms));
	KUNIT_EXPECT_GT(test, left, msecs_to_jiffies(ms - 60000));
	bench_expire(test->priv, id);
	bench_sent(test->priv, CM_REQ);
}

static void early_copies_back_off_within_the_first_interval(struct kunit *test)
{
	const unsigned int interval = 3 << 20;
	struct bench *bench = test->priv;
	struct ib_cm_id *id;
	unsigned int first;

	/* With any jitter, there is room for two. */
	cm_first_resend_ms = 400000;
	id = bench_id_in(bench, IB_CM_REQ_SENT);
	first = to_cm_conn(id)->clock.early_ms;
	expect_copy_after(test, id, first);
	expect_copy_after(test, id, 2 * first);
	/* Both regular copies follow, at their usual times. */
	expect_copy_after(test, id, interval - 3 * first);
	expect_copy_after(test, id, interval);
	bench_expect_quiet(bench);
	bench_expire(bench, id);
	bench_event(bench, IB_CM_REQ_ERROR);
	KUNIT_EXPECT_EQ(test, to_cm_conn(id)->resent, 4);
}

static unsigned int first_wait_in(struct kunit *test, enum ib_cm_state state)
{
	return to_cm_conn(bench_id_in(test->priv, state))->clock.early_ms;
}

static void first_waits_differ_by_up_to_a_quarter(struct kunit *test)
{
	unsigned int least = UINT_MAX, most = 0;

	cm_first_resend_ms = 400000;
	for (int i = 0; i < 8; i++) {
		unsigned int ms = first_wait_in(test, IB_CM_REQ_SENT);

		least = min(least, ms);
		most = max(most, ms);
	}
	KUNIT_EXPECT_GE(test, least, 300000);
	KUNIT_EXPECT_LT(test, least, most);
	KUNIT_EXPECT_LE(test, most, 500000);
}

static void a_port_rations_early_copies_but_not_regular_ones(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ratelimit_state *limit = &bench->dev->ports[1].early_limit;
	struct ib_cm_id *id;

	limit->interval = 3600 * HZ;
	limit->burst = 1;
	cm_first_resend_ms = 400000;
	id = bench_id_in(bench, IB_CM_REQ_SENT);
	bench_expire(bench, id);
	bench_sent(bench, CM_REQ);
	bench_expire(bench, id);
	bench_expect_quiet(bench);
	bench_expire(bench, id);
	bench_sent(bench, CM_REQ);
}

static void a_sidr_req_gets_no_early_copy(struct kunit *test)
{
	cm_first_resend_ms = 400000;
	KUNIT_EXPECT_EQ(test, first_wait_in(test, IB_CM_SIDR_REQ_SENT), 0);
}

static void a_copy_that_crosses_our_rej_is_no_request(struct kunit *test)
{
	struct bench *bench = test->priv;
	u32 print = cm_echo_print(peer_msg(bench, CM_REQ, NULL));
	struct cm_echo *echo = &bench->dev->echoes[print % CM_NR_ECHOES];

	cm_first_resend_ms = 400000;
	bench_listen(bench);
	bench->verdict = -EINVAL;
	peer_says(bench, CM_REQ, NULL);
	bench_event(bench, IB_CM_REQ_RECEIVED);
	bench_sent(bench, CM_REJ);
	bench_settle(bench);
	KUNIT_EXPECT_EQ(test, echo->print, print);

	echo->until = get_jiffies_64() + 3600 * HZ;
	peer_says(bench, CM_REQ, NULL);
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_RX_DUPLICATES, CM_REQ), 1);

	/* The REJ was lost, then. */
	echo->until = get_jiffies_64();
	peer_says(bench, CM_REQ, NULL);
	bench_event(bench, IB_CM_REQ_RECEIVED);
	bench_sent(bench, CM_REJ);
}

static void an_mra_ends_the_early_copies(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id;

	cm_first_resend_ms = 300000;
	id = bench_id_in(bench, IB_CM_MRA_REQ_RCVD);
	expect_copy_after(test, id, 6 << 20);
	expect_copy_after(test, id, 6 << 20);
}

static void early_copies_of_a_req_do_not_shorten_our_patience(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_REP_SENT);
	unsigned long start = jiffies;

	peer_says(bench, CM_REQ, NULL);
	peer_says(bench, CM_REQ, NULL);
	bench_settle(bench);
	/* The peer gives up after three intervals. */
	KUNIT_EXPECT_TRUE(test, time_after_eq(to_cm_conn(id)->clock.not_before,
					      start + 3 * msecs_to_jiffies(2 << 20)));
}

#define UNANSWERED CM_NR_MSG_TYPES

static const struct repeat {
	const char *name;
	enum ib_cm_state state;
	enum cm_msg_type repeated, answer;
	const char *private_data;
} repeats[] = {
	{ "REQ being considered", IB_CM_REQ_RCVD, CM_REQ, UNANSWERED },
	{ "REQ after an MRA", IB_CM_MRA_REQ_SENT, CM_REQ, CM_MRA, "wait" },
	{ "REQ after the REP", IB_CM_REP_SENT, CM_REQ, UNANSWERED },
	{ "REQ once established", IB_CM_ESTABLISHED, CM_REQ, UNANSWERED },
	{ "REQ in timewait", IB_CM_TIMEWAIT, CM_REQ, CM_REJ, "" },
	{ "REP being considered", IB_CM_REP_RCVD, CM_REP, UNANSWERED },
	{ "REP after an MRA", IB_CM_MRA_REP_SENT, CM_REP, CM_MRA, "wait" },
	{ "RTU", IB_CM_ESTABLISHED, CM_RTU, UNANSWERED },
	{ "DREQ being considered", IB_CM_DREQ_RCVD, CM_DREQ, UNANSWERED },
	{ "DREQ in timewait", IB_CM_TIMEWAIT, CM_DREQ, CM_DREP, "bye" },
	{ "SIDR_REQ", IB_CM_SIDR_REQ_RCVD, CM_SIDR_REQ, UNANSWERED },
};

KUNIT_ARRAY_PARAM_DESC(repeat, repeats, name);

static void a_repeat_is_counted_but_is_no_event(struct kunit *test)
{
	const struct repeat *repeat = test->param_value;
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, repeat->state);

	bench_listen(bench);
	peer_says(bench, repeat->repeated, id);
	if (repeat->answer != UNANSWERED) {
		struct cm_msg *answer = bench_sent(bench, repeat->answer);

		KUNIT_EXPECT_STREQ(test, (char *)answer->private_data, repeat->private_data);
		KUNIT_EXPECT_EQ(test, answer->remote_id, PEER_ID);
		KUNIT_EXPECT_EQ(test, answer->tid, PEER_TID);
	}
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, id->state, repeat->state);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_RX_DUPLICATES, repeat->repeated), 1);
}

static void a_lost_rtu_is_sent_again(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_REP_RCVD);

	KUNIT_ASSERT_EQ(test, ib_send_cm_rtu(id, "ready", 5), 0);
	bench_sent(bench, CM_RTU);
	peer_says(bench, CM_REP, id);
	KUNIT_EXPECT_STREQ(test, (char *)bench_sent(bench, CM_RTU)->private_data, "ready");
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, bench_count(bench, CM_TX_RETRIES, CM_RTU), 1);
}

static void a_lost_drep_is_sent_again_however_late(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_TIMEWAIT);
	struct cm_msg dreq = *peer_msg(bench, CM_DREQ, id);

	bench_expire(bench, id);
	bench_event(bench, IB_CM_TIMEWAIT_EXIT);
	peer_send(bench, &dreq);
	KUNIT_EXPECT_STREQ(test, (char *)bench_sent(bench, CM_DREP)->private_data, "bye");

	KUNIT_ASSERT_EQ(test, ib_send_cm_req(id, bench_req_param(bench, PEER_LID)), 0);
	bench_sent(bench, CM_REQ);
	peer_send(bench, &dreq);
	KUNIT_EXPECT_EQ(test, bench_sent(bench, CM_DREP)->remote_id, PEER_ID);

	bench_destroy(bench, id);
	bench_sent(bench, CM_REJ);
	peer_send(bench, &dreq);
	KUNIT_EXPECT_EQ(test, bench_sent(bench, CM_DREP)->local_id, dreq.remote_id);
	bench_expect_quiet(bench);
}

static void a_rep_is_not_given_up_while_the_peer_asks(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_REP_SENT);
	struct cm_clock *clock = &to_cm_conn(id)->clock;

	for (int i = 0; i < 2; i++) {
		bench_expire(bench, id);
		bench_sent(bench, CM_REP);
		peer_says(bench, CM_REQ, NULL);
	}
	bench_settle(bench);
	bench_expire(bench, id);
	bench_expect_quiet(bench);

	/* The peer has used up its resends, and gains no time by more. */
	clock->not_before = jiffies;
	peer_says(bench, CM_REQ, NULL);
	bench_settle(bench);
	bench_expire(bench, id);
	bench_event(bench, IB_CM_REP_ERROR);
}

static void crossed_dreqs_end_in_timewait(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_DREQ_SENT);

	peer_says(bench, CM_DREQ, id);
	bench_event(bench, IB_CM_DREQ_RECEIVED);
	KUNIT_ASSERT_EQ(test, ib_send_cm_drep(id, NULL, 0), 0);
	bench_sent(bench, CM_DREP);
	peer_says(bench, CM_DREP, id);
	bench_expect_quiet(bench);
	KUNIT_EXPECT_EQ(test, id->state, IB_CM_TIMEWAIT);
}

/* The same peer and QP, under a communication ID that is new. */
static void peer_returns(struct bench *bench, enum cm_msg_type type, struct ib_cm_id *to)
{
	peer_msg(bench, type, to)->local_id = PEER_ID + 1;
	peer_send(bench, &bench->msg);
}

static void expect_stale(struct kunit *test, struct ib_cm_id *old, enum cm_about about)
{
	struct bench *bench = test->priv;
	unsigned int types = 0;

	/* The two come from different workers, in either order. */
	bench_settle(bench);
	while (kfifo_get(&bench->sent, &bench->msg)) {
		types |= BIT(bench->msg.type);
		KUNIT_EXPECT_EQ(test, bench->msg.remote_id, PEER_ID + (bench->msg.type == CM_REJ));
		if (bench->msg.type == CM_REJ) {
			KUNIT_EXPECT_EQ(test, bench->msg.rej.reason, IB_CM_REJ_STALE_CONN);
			KUNIT_EXPECT_EQ(test, bench->msg.rej.about, about);
		}
	}
	KUNIT_EXPECT_EQ(test, types, BIT(CM_REJ) | BIT(CM_DREQ));
	peer_says(bench, CM_DREP, old);
	KUNIT_EXPECT_PTR_EQ(test, bench_event(bench, IB_CM_DREP_RECEIVED)->id, old);
}

static void a_req_from_a_connected_qp_closes_the_old_connection(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *old = bench_id_in(bench, IB_CM_ESTABLISHED);

	bench_listen(bench);
	peer_returns(bench, CM_REQ, NULL);
	expect_stale(test, old, CM_ABOUT_REQ);
	peer_returns(bench, CM_REQ, NULL);
	bench_event(bench, IB_CM_REQ_RECEIVED);
}

static void a_rep_from_a_connected_qp_closes_the_old_connection(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *old = bench_id_in(bench, IB_CM_ESTABLISHED);
	struct ib_cm_id *new = bench_id_in(bench, IB_CM_REQ_SENT);

	peer_returns(bench, CM_REP, new);
	expect_stale(test, old, CM_ABOUT_REP);
	peer_returns(bench, CM_REP, new);
	KUNIT_EXPECT_PTR_EQ(test, bench_event(bench, IB_CM_REP_RECEIVED)->id, new);
}

static void a_qp_that_was_just_released_is_not_stale(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *old = bench_id_in(bench, IB_CM_REP_SENT);

	bench_listen(bench);
	bench_stall(bench, old);
	peer_says(bench, CM_MRA, old);
	bench_event(bench, IB_CM_MRA_RECEIVED);
	peer_says(bench, CM_REJ, old);
	peer_returns(bench, CM_REQ, NULL);
	bench_fence(bench);
	bench_stall(bench, NULL);
	bench_event(bench, IB_CM_REJ_RECEIVED);
	bench_event(bench, IB_CM_REQ_RECEIVED);
	bench_expect_quiet(bench);
}

static void a_dreq_that_cannot_be_sent_still_ends_the_connection(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct ib_cm_id *id = bench_id_in(bench, IB_CM_ESTABLISHED);
	struct cm_quota *unsent = &bench->dev->unsent;

	while (atomic_read(&unsent->used))
		schedule_timeout_uninterruptible(1);
	unsent->limit = 0;
	KUNIT_EXPECT_EQ(test, ib_send_cm_dreq(id, NULL, 0), -ENOBUFS);
	bench_event(bench, IB_CM_DREQ_ERROR);
	KUNIT_EXPECT_EQ(test, id->state, IB_CM_TIMEWAIT);
}

/* A message that came @age_ms ago from the GID that ends in @host. */
static struct cm_rx *rx_from(struct kunit *test, u8 host, unsigned int age_ms)
{
	struct cm_rx *rx = kunit_kzalloc(test, sizeof(*rx), GFP_KERNEL);
	struct bench *bench = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, rx);
	rx->port = &bench->dev->ports[1];
	rx->arrived = get_jiffies_64() - msecs_to_jiffies(age_ms);
	rx->wc.slid = PEER_LID;
	rx->grh.ibgrh.version_tclass_flow = cpu_to_be32(6 << 28);
	rx->grh.ibgrh.sgid.raw[15] = host;
	return rx;
}

static int way_back(const struct cm_rx *rx)
{
	struct cm_route route = {};
	int err = cm_route_from_rx(&route, rx);

	cm_route_release(&route);
	return err;
}

static void a_silent_sender_is_looked_for_once(struct kunit *test)
{
	struct cm_rx *silent = rx_from(test, 1, 100), *other = rx_from(test, 2, 100);

	KUNIT_EXPECT_EQ(test, way_back(silent), 0);
	cm_silence_note(silent);
	KUNIT_EXPECT_EQ(test, way_back(silent), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, way_back(other), 0);
	/* What it sends afterwards gets a new chance. */
	KUNIT_EXPECT_EQ(test, way_back(rx_from(test, 1, 0)), 0);
}

static void only_silence_on_its_port_ends_a_long_wait(struct kunit *test)
{
	struct cm_rx *old = rx_from(test, 2, 4100), *elsewhere = rx_from(test, 1, 0);

	elsewhere->port++;
	cm_silence_note(elsewhere);
	KUNIT_EXPECT_EQ(test, way_back(old), 0);
	cm_silence_note(rx_from(test, 1, 0));
	KUNIT_EXPECT_EQ(test, way_back(old), -ETIMEDOUT);
}

static struct kunit_case cm_recovery_cases[] = {
	KUNIT_CASE_PARAM(silence_brings_resends_and_then_one_error, silence_gen_params),
	KUNIT_CASE(each_message_has_all_its_resends),
	KUNIT_CASE(the_timer_itself_resends),
	KUNIT_CASE(an_mra_sets_the_wait),
	KUNIT_CASE(early_copies_back_off_within_the_first_interval),
	KUNIT_CASE(first_waits_differ_by_up_to_a_quarter),
	KUNIT_CASE(a_port_rations_early_copies_but_not_regular_ones),
	KUNIT_CASE(a_sidr_req_gets_no_early_copy),
	KUNIT_CASE(a_copy_that_crosses_our_rej_is_no_request),
	KUNIT_CASE(an_mra_ends_the_early_copies),
	KUNIT_CASE(early_copies_of_a_req_do_not_shorten_our_patience),
	KUNIT_CASE_PARAM(a_repeat_is_counted_but_is_no_event, repeat_gen_params),
	KUNIT_CASE(a_lost_rtu_is_sent_again),
	KUNIT_CASE(a_lost_drep_is_sent_again_however_late),
	KUNIT_CASE(a_rep_is_not_given_up_while_the_peer_asks),
	KUNIT_CASE(crossed_dreqs_end_in_timewait),
	KUNIT_CASE(a_req_from_a_connected_qp_closes_the_old_connection),
	KUNIT_CASE(a_rep_from_a_connected_qp_closes_the_old_connection),
	KUNIT_CASE(a_qp_that_was_just_released_is_not_stale),
	KUNIT_CASE(a_dreq_that_cannot_be_sent_still_ends_the_connection),
	KUNIT_CASE(a_silent_sender_is_looked_for_once),
	KUNIT_CASE(only_silence_on_its_port_ends_a_long_wait),
	{}
};

static struct kunit_suite cm_recovery_suite = {
	.name = "cm_recovery",
	.init = bench_init,
	.test_cases = cm_recovery_cases,
};

kunit_test_suite(cm_recovery_suite);
