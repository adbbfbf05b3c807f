// SPDX-License-Identifier: GPL-2.0
/* RMPP in the SA's class, whose segments carry 20 bytes of class header and 200 of data. */
#include "ib_core/mad_rig.h"

enum { DATA = 1, ACK, STOP, ABORT };
enum { ACTIVE = 1, FIRST = 2, LAST = 4 };

#define TABLE 0x12
#define rmpp_of(packet) (&((struct ib_rmpp_mad *)(packet)->data)->rmpp_hdr)

static u8 pattern(int offset)
{
	return offset % 251;
}

static struct fake_packet rmpp_packet(u8 method, u64 tid, u8 type, u32 number, u32 length)
{
	struct fake_packet packet = rig_packet(IB_MGMT_CLASS_SUBN_ADM, method, tid);

	*rmpp_of(&packet) = (struct ib_rmpp_hdr){
		.rmpp_version = 1,
		.rmpp_type = type,
		.rmpp_rtime_flags = ACTIVE,
		.seg_num = cpu_to_be32(number),
		.paylen_newwin = cpu_to_be32(length),
	};
	return packet;
}

/* One segment of a transfer of @len bytes of data. */
static struct fake_packet segment(u8 method, u64 tid, u32 number, int len)
{
	int count = DIV_ROUND_UP(len, 200), from = (number - 1) * 200;
	u32 length = number == count ? 20 + len - from : number == 1 ? 20 * count + len : 0;
	struct fake_packet packet = rmpp_packet(method, tid, DATA, number, length);

	rmpp_of(&packet)->rmpp_rtime_flags |= (number == 1) * FIRST | (number == count) * LAST;
	for (int i = 0; i < 200 && from + i < len; i++)
		packet.data[56 + i] = pattern(from + i);
	return packet;
}

static void give_segment(struct mad_rig *rig, u8 method, u64 tid, u32 number, int len)
{
	struct fake_packet packet = segment(method, tid, number, len);

	rig_deliver(rig, &packet);
}

static void give_ack(struct mad_rig *rig, u8 method, u64 tid, u32 number, u32 window)
{
	struct fake_packet packet = rmpp_packet(method, tid, ACK, number, window);

	rig_deliver(rig, &packet);
}

static void expect_segments(struct mad_rig *rig, u8 method, u64 tid, u32 first, u32 last, int len)
{
	for (u32 number = first; number <= last; number++) {
		struct fake_packet expected = segment(method, tid, number, len);
		struct fake_packet *sent = rig_next(rig);

		KUNIT_EXPECT_MEMEQ_MSG(rig->test, sent->data, expected.data, 256, "segment %u",
				       number);
	}
}

static void expect_control(struct mad_rig *rig, u8 type, u8 status, u32 number, u32 window)
{
	struct ib_rmpp_hdr *rmpp = rmpp_of(rig_next(rig));

	KUNIT_EXPECT_EQ(rig->test, rmpp->rmpp_version, 1);
	KUNIT_EXPECT_EQ(rig->test, rmpp->rmpp_type, type);
	KUNIT_EXPECT_EQ(rig->test, rmpp->rmpp_rtime_flags, ACTIVE);
	KUNIT_EXPECT_EQ(rig->test, rmpp->rmpp_status, status);
	KUNIT_EXPECT_EQ(rig->test, be32_to_cpu(rmpp->seg_num), number);
	KUNIT_EXPECT_EQ(rig->test, be32_to_cpu(rmpp->paylen_newwin), window);
}

/* Walks the segments as ib_umad does. */
static void expect_transfer(struct mad_rig *rig, struct rig_agent *agent, int index, int len)
{
	struct ib_mad_recv_wc *wc = rig_recv(rig, agent, index);
	struct ib_mad_recv_buf *buf = &wc->recv_buf;
	int wrong = 0;

	KUNIT_ASSERT_EQ(rig->test, wc->mad_len, 56 + len);
	KUNIT_ASSERT_EQ(rig->test, list_count_nodes(&wc->rmpp_list), DIV_ROUND_UP(len, 200));
	for (int i = 0; i < len; i++) {
		if (i && i % 200 == 0)
			buf = list_next_entry(buf, list);
		wrong += ((u8 *)buf->mad)[56 + i % 200] != pattern(i);
	}
	KUNIT_EXPECT_EQ(rig->test, wrong, 0);
}

static struct rig_agent *server(struct mad_rig *rig)
{
	rig->qp->limits.rmpp_ack_ms = RIG_LONG_MS;
	return rig_agent(rig, IB_MGMT_CLASS_SUBN_ADM, TABLE, 1);
}

static u64 own_tid(struct rig_agent *agent)
{
	return (u64)agent->pub->hi_tid << 32 | 1;
}

static struct ib_mad_send_buf *transfer(struct mad_rig *rig, struct rig_agent *agent, u8 method,
					u64 tid, int len)
{
	struct ib_mad_send_buf *buf;

	buf = ib_create_send_mad(agent->pub, 1, 0, true, 56, len, GFP_KERNEL, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, buf);
	*(struct ib_mad_hdr *)buf->mad = rig_header(IB_MGMT_CLASS_SUBN_ADM, method, tid);
	for (int i = 0; i < len; i++)
		((u8 *)ib_get_rmpp_segment(buf, i / 200 + 1))[i % 200] = pattern(i);
	buf->ah = rig->ah;
	return buf;
}

static void post_transfer(struct mad_rig *rig, struct rig_agent *agent, u8 method, u64 tid, int len,
			  int timeout_ms)
{
	struct ib_mad_send_buf *buf = transfer(rig, agent, method, tid, len);

	buf->timeout_ms = timeout_ms;
	buf->retries = 2;
	KUNIT_ASSERT_EQ(rig->test, ib_post_send_mad(buf, NULL), 0);
}

static void a_sender_keeps_to_the_window(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	post_transfer(rig, agent, TABLE | 0x80, 9, 1050, 0);
	expect_segments(rig, TABLE | 0x80, 9, 1, 1, 1050);
	rig_expect_silence(rig);
	give_ack(rig, TABLE, 9, 1, 4);
	expect_segments(rig, TABLE | 0x80, 9, 2, 4, 1050);
	/* Neither an overtaken ACK nor a repeated one brings anything. */
	give_ack(rig, TABLE, 9, 0, 1);
	give_ack(rig, TABLE, 9, 1, 4);
	rig_expect_silence(rig);
	give_ack(rig, TABLE, 9, 4, 100);
	expect_segments(rig, TABLE | 0x80, 9, 5, 6, 1050);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 0);
	give_ack(rig, TABLE, 9, 6, 100);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
	rig_expect_silence(rig);
}

static void an_empty_transfer_is_one_segment(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct ib_rmpp_hdr *rmpp;

	post_transfer(rig, server(rig), TABLE | 0x80, 9, 0, 0);
	rmpp = rmpp_of(rig_next(rig));
	KUNIT_EXPECT_EQ(test, rmpp->rmpp_rtime_flags, ACTIVE | FIRST | LAST);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rmpp->paylen_newwin), 20);
}

static void a_sender_repeats_from_the_last_ack_and_then_gives_up(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	post_transfer(rig, agent, TABLE | 0x80, 9, 800, 0);
	give_ack(rig, TABLE, 9, 1, 10);
	expect_segments(rig, TABLE | 0x80, 9, 1, 4, 800);
	rig_settle(rig);

	rig->qp->limits.rmpp_ack_ms = 10;
	give_ack(rig, TABLE, 9, 2, 10);
	expect_segments(rig, TABLE | 0x80, 9, 3, 4, 800);
	expect_segments(rig, TABLE | 0x80, 9, 3, 4, 800);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_RESP_TIMEOUT_ERR);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "no RMPP ACK past segment 2 of 4"));
	rig_expect_silence(rig);
}

static void only_its_own_peer_can_acknowledge_a_response(struct kunit *test)
{
	struct fake_packet ack = rmpp_packet(TABLE, 9, ACK, 1, 1);
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	post_transfer(rig, agent, TABLE | 0x80, 9, 100, 0);
	ack.ah.ib.dlid++;
	rig_deliver(rig, &ack);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 0);
	give_ack(rig, TABLE, 9, 1, 1);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
}

static void a_bad_ack_or_a_stop_ends_the_send(struct kunit *test)
{
	static const struct {
		u8 type, status;
		u32 number, window;
		u8 outcome;
		bool aborted;
	} cases[] = {
		{ ACK, 0, 1, 0, 122, true },
		{ ACK, 0, 2, 5, 123, true },
		{ ACK, 0, U32_MAX, U32_MAX, 123, true },
		{ ACK, 1, 1, 5, 124, true },
		{ STOP, 1, 0, 0, 1, false },
		{ STOP, 0, 0, 0, 124, true },
		{ ABORT, 118, 0, 0, 118, false },
		{ ABORT, 128, 0, 0, 124, true },
		{ 5, 0, 0, 0, 121, true },
	};
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fake_packet packet = rmpp_packet(TABLE, i, cases[i].type, cases[i].number,
							cases[i].window);

		post_transfer(rig, agent, TABLE | 0x80, i, 1000, 0);
		rig_next(rig);
		rmpp_of(&packet)->rmpp_status = cases[i].status;
		rig_deliver(rig, &packet);
		KUNIT_EXPECT_EQ(test, rig_end(rig, agent, i)->status, IB_WC_REM_ABORT_ERR);
		KUNIT_EXPECT_EQ(test, agent->ends[i].vendor_err, cases[i].outcome);
		if (cases[i].aborted)
			expect_control(rig, ABORT, cases[i].outcome, 0, 0);
		rig_expect_silence(rig);
	}
}

static void a_transfer_is_put_together_window_by_window(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);
	int len = 130 * 200 + 1;

	for (u32 number = 1; number <= 131; number++)
		give_segment(rig, TABLE, 9, number, len);
	expect_control(rig, ACK, 0, 1, 65);
	KUNIT_EXPECT_EQ(test, rig_hdr(&rig->sent[0])->method, TABLE | 0x80);
	expect_control(rig, ACK, 0, 65, 129);
	expect_control(rig, ACK, 0, 129, 193);
	expect_control(rig, ACK, 0, 131, 193);
	expect_transfer(rig, agent, 0, len);

	/* The last ACK was lost. */
	give_segment(rig, TABLE, 9, 131, len);
	expect_control(rig, ACK, 0, 131, 193);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 1);
	KUNIT_EXPECT_EQ(test, to_mad_agent(agent->pub)->nr_segments, 0);
}

static void segments_may_come_late_twice_or_past_the_end(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	give_segment(rig, TABLE, 9, 2, 1000);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 1);
	give_segment(rig, TABLE, 9, 1, 1000);
	expect_control(rig, ACK, 0, 1, 65);
	give_segment(rig, TABLE, 9, 5, 1000);
	give_segment(rig, TABLE, 9, 3, 1000);
	give_segment(rig, TABLE, 9, 3, 1000);
	give_segment(rig, TABLE, 9, 65, 100000);
	give_segment(rig, TABLE, 9, 66, 100000);
	give_segment(rig, TABLE, 9, 2, 1000);
	give_segment(rig, TABLE, 9, 2, 1000);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);

	give_segment(rig, TABLE, 9, 1, 1000);
	expect_control(rig, ACK, 0, 3, 65);
	give_segment(rig, TABLE, 9, 4, 1000);
	expect_control(rig, ACK, 0, 5, 65);
	expect_transfer(rig, agent, 0, 1000);
}

static void peers_with_equal_tids_are_kept_apart(struct kunit *test)
{
	struct fake_packet other = segment(TABLE, 9, 2, 300);
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);

	give_segment(rig, TABLE, 9, 1, 400);
	other.ah.ib.dlid++;
	rig_deliver(rig, &other);
	give_segment(rig, TABLE, 9, 2, 400);
	expect_transfer(rig, agent, 0, 400);
	KUNIT_EXPECT_EQ(test, rig_drops(rig), 1);
}

static void malformed_segments_are_aborted(struct kunit *test)
{
	static const struct {
		u8 version, flags, status;
		u32 number, length;
		u8 abort;
	} cases[] = {
		{ 2, FIRST, 0, 1, 0, 125 },
		{ 1, FIRST, 9, 1, 0, 124 },
		{ 1, 0, 0, 1, 0, 120 },
		{ 1, FIRST, 0, 2, 0, 120 },
		{ 1, FIRST, 0, 0, 0, 120 },
		{ 1, FIRST | LAST, 0, 1, 19, 119 },
	};
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);
	struct fake_packet packet;

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		packet = rmpp_packet(TABLE, i, DATA, cases[i].number, cases[i].length);
		rmpp_of(&packet)->rmpp_version = cases[i].version;
		rmpp_of(&packet)->rmpp_rtime_flags |= cases[i].flags;
		rmpp_of(&packet)->rmpp_status = cases[i].status;
		rig_deliver(rig, &packet);
		expect_control(rig, ABORT, cases[i].abort, 0, 0);
	}
	KUNIT_EXPECT_EQ(test, rig_drops(rig), ARRAY_SIZE(cases));
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_recvs), 0);

	/* No length can make a reader go beyond the segments that came. */
	packet = segment(TABLE, 99, 1, 200);
	rmpp_of(&packet)->paylen_newwin = cpu_to_be32(U32_MAX);
	rig_deliver(rig, &packet);
	expect_transfer(rig, agent, 0, 200);
}

static void an_unfinished_transfer_is_given_up(struct kunit *test)
{
	struct fake_packet abort = rmpp_packet(TABLE, 8, ABORT, 0, 0);
	struct mad_rig *rig = test->priv;
	struct mad_agent *agent = to_mad_agent(server(rig)->pub);

	give_segment(rig, TABLE, 8, 1, 1000);
	expect_control(rig, ACK, 0, 1, 65);
	rmpp_of(&abort)->rmpp_status = 126;
	rig_deliver(rig, &abort);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, agent->nr_transfers, 0);

	rig->qp->limits.rmpp_total_ms = 10;
	give_segment(rig, TABLE, 9, 1, 1000);
	expect_control(rig, ACK, 0, 1, 65);
	expect_control(rig, ABORT, 118, 0, 0);
	rig_settle(rig);
	KUNIT_EXPECT_EQ(test, agent->nr_transfers, 0);
	KUNIT_EXPECT_EQ(test, agent->nr_segments, 0);

	rig->qp->limits.rmpp_total_ms = RIG_LONG_MS;
	rig->qp->limits.rmpp_linger_ms = 10;
	give_segment(rig, TABLE, 10, 1, 100);
	expect_control(rig, ACK, 0, 1, 1);
	rig_await(rig, !READ_ONCE(agent->nr_transfers));
}

static void peers_can_hold_only_so_much(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct mad_agent *agent = to_mad_agent(server(rig)->pub);

	rig->qp->limits.rmpp_transfers = 2;
	rig->qp->limits.rmpp_segments = 4;

	/* A finished transfer makes way for a new one; an unfinished one does not. */
	give_segment(rig, TABLE, 1, 1, 100);
	expect_control(rig, ACK, 0, 1, 1);
	for (u64 tid = 2; tid <= 4; tid++)
		give_segment(rig, TABLE, tid, 1, 10000);
	expect_control(rig, ACK, 0, 1, 65);
	expect_control(rig, ACK, 0, 1, 65);
	expect_control(rig, STOP, 1, 0, 0);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "limit of 2 unfinished transfers"));

	give_segment(rig, TABLE, 2, 2, 10000);
	give_segment(rig, TABLE, 2, 9, 10000);
	give_segment(rig, TABLE, 2, 3, 10000);
	expect_control(rig, STOP, 1, 0, 0);
	rig_settle(rig);
	KUNIT_EXPECT_TRUE(test, rig_refused(rig, "limit of 4 segments"));
	KUNIT_EXPECT_EQ(test, agent->nr_transfers, 1);
	KUNIT_EXPECT_EQ(test, agent->nr_segments, 1);
}

static void a_long_response_needs_a_request(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_agent(rig, 0, 0, 1);
	struct ib_mad_send_buf *request;

	give_segment(rig, 0x81, own_tid(agent), 1, 300);
	rig_expect_silence(rig);
	KUNIT_EXPECT_EQ(test, to_mad_agent(agent->pub)->nr_transfers, 0);

	request = rig_post(rig, agent, 1, RIG_LONG_MS, 0);
	rig_next(rig);
	give_segment(rig, 0x81, own_tid(agent), 1, 300);
	give_segment(rig, 0x81, own_tid(agent), 2, 300);
	expect_transfer(rig, agent, 0, 300);
	KUNIT_EXPECT_PTR_EQ(test, agent->requests[0], request);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);

	/* The request is over, yet a sender that missed the last ACK still gets it. */
	give_segment(rig, 0x81, own_tid(agent), 2, 300);
	expect_control(rig, ACK, 0, 1, 65);
	expect_control(rig, ACK, 0, 2, 65);
	expect_control(rig, ACK, 0, 2, 65);
}

static void a_long_request_turns_the_transfer_round(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = server(rig);
	u64 tid = own_tid(agent);

	post_transfer(rig, agent, TABLE, tid, 400, RIG_LONG_MS);
	give_ack(rig, TABLE | 0x80, tid, 1, 2);
	expect_segments(rig, TABLE, tid, 1, 2, 400);
	give_ack(rig, TABLE | 0x80, tid, 2, 2);
	expect_control(rig, ACK, 0, 0, 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&agent->nr_ends), 0);
	give_segment(rig, TABLE | 0x80, tid, 1, 100);
	KUNIT_EXPECT_EQ(test, rig_end(rig, agent, 0)->status, IB_WC_SUCCESS);
	expect_control(rig, ACK, 0, 1, 1);

	/* Seen from the other side: the requester's window holds for the response. */
	give_segment(rig, TABLE, 9, 1, 100);
	give_ack(rig, TABLE, 9, 0, 3);
	expect_control(rig, ACK, 0, 1, 1);
	rig_settle(rig);
	post_transfer(rig, agent, TABLE | 0x80, 9, 1000, 0);
	expect_segments(rig, TABLE | 0x80, 9, 1, 3, 1000);
	rig_expect_silence(rig);
}

static void an_agent_can_do_rmpp_itself(struct kunit *test)
{
	struct ib_mad_reg_req route = { .mgmt_class = IB_MGMT_CLASS_SUBN_ADM };
	struct mad_rig *rig = test->priv;
	struct rig_agent *agent = rig_try_agent(rig, &route, 1, IB_MAD_USER_RMPP);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, agent);
	give_segment(rig, 0x81, own_tid(agent), 2, 1000);
	KUNIT_EXPECT_EQ(test, rig_recv(rig, agent, 0)->mad_len, 256);
	KUNIT_EXPECT_NULL(test, agent->requests[0]);
	rig_expect_silence(rig);
}

/* Sends the port's packets back to it, but loses one in 23, and breaks the QP once. */
static void lossy_loop(struct mad_rig *rig, const struct fake_packet *packet)
{
	int count = atomic_read(&rig->nr_sent);

	if (count == 40)
		fake_qp_break(rig->fake, 1, 1);
	else if (count % 23)
		fake_deliver(rig->fake, packet);
}

static void a_transfer_survives_loss_and_a_qp_restart(struct kunit *test)
{
	struct mad_rig *rig = test->priv;
	struct rig_agent *receiver = server(rig), *sender = rig_agent(rig, 0, 0, 1);
	struct ib_mad_send_buf *buf;

	rig->qp->limits.rmpp_ack_ms = 50;
	rig->peer = lossy_loop;
	buf = transfer(rig, sender, TABLE, own_tid(sender), 20001);
	buf->retries = 100;
	KUNIT_ASSERT_EQ(test, ib_post_send_mad(buf, NULL), 0);

	expect_transfer(rig, receiver, 0, 20001);
	KUNIT_EXPECT_EQ(test, rig_end(rig, sender, 0)->status, IB_WC_SUCCESS);
	KUNIT_EXPECT_GT(test, sender->ends[0].retries, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&receiver->nr_recvs), 1);
}

static struct kunit_case mad_rmpp_cases[] = {
	KUNIT_CASE(a_sender_keeps_to_the_window),
	KUNIT_CASE(an_empty_transfer_is_one_segment),
	KUNIT_CASE(a_sender_repeats_from_the_last_ack_and_then_gives_up),
	KUNIT_CASE(only_its_own_peer_can_acknowledge_a_response),
	KUNIT_CASE(a_bad_ack_or_a_stop_ends_the_send),
	KUNIT_CASE(a_transfer_is_put_together_window_by_window),
	KUNIT_CASE(segments_may_come_late_twice_or_past_the_end),
	KUNIT_CASE(peers_with_equal_tids_are_kept_apart),
	KUNIT_CASE(malformed_segments_are_aborted),
	KUNIT_CASE(an_unfinished_transfer_is_given_up),
	KUNIT_CASE(peers_can_hold_only_so_much),
	KUNIT_CASE(a_long_response_needs_a_request),
	KUNIT_CASE(a_long_request_turns_the_transfer_round),
	KUNIT_CASE(an_agent_can_do_rmpp_itself),
	KUNIT_CASE(a_transfer_survives_loss_and_a_qp_restart),
	{}
};

static struct kunit_suite mad_rmpp_suite = {
	.name = "mad_rmpp",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = mad_rmpp_cases,
};

kunit_test_suite(mad_rmpp_suite);
