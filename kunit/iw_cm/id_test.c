// SPDX-License-Identifier: GPL-2.0
/* IDs between a driver and their owner: what each side sees, and in which order. */
#include <linux/seq_file.h>

#include "iw_cm/rig.h"

#define REQUEST IW_CM_EVENT_CONNECT_REQUEST
#define REPLY IW_CM_EVENT_CONNECT_REPLY
#define ESTABLISHED IW_CM_EVENT_ESTABLISHED
#define DISCONNECT IW_CM_EVENT_DISCONNECT
#define CLOSE IW_CM_EVENT_CLOSE

#define REPORT(test, id, type) KUNIT_ASSERT_EQ(test, iw_rig_report(id, type, 0, NULL), 0)
#define AWAIT(test, done) \
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(done, IW_RIG_PATIENCE), 0)

static struct iw_cm_id *connecting(struct kunit *test)
{
	struct iw_cm_id *id = iw_rig_id(test);

	KUNIT_ASSERT_EQ(test, iw_rig_connect(test->priv, id), 0);
	EXPECT_LOG("connect");
	return id;
}

static struct iw_cm_id *connected(struct kunit *test)
{
	struct iw_cm_id *id = connecting(test);

	REPORT(test, id, REPLY);
	EXPECT_LOG("REPLY");
	return id;
}

static struct iw_cm_id *listening(struct kunit *test, int backlog)
{
	struct iw_cm_id *id = iw_rig_id(test);

	KUNIT_ASSERT_EQ(test, iw_cm_listen(id, backlog), 0);
	EXPECT_LOG("listen");
	return id;
}

static struct iw_cm_id *requested(struct kunit *test)
{
	struct iw_rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, iw_rig_report(listening(test, 1), REQUEST, 0, "hello"), 0);
	KUNIT_ASSERT_STREQ(test, iw_rig_log(test), "REQUEST");
	return rig->ids[1];
}

static void iwcm_active_side_lives_and_closes(struct kunit *test)
{
	struct iw_cm_id *id = connecting(test);
	struct iw_rig *rig = test->priv;
	char longest[U8_MAX + 1] = {};

	memset(longest, 'x', U8_MAX);
	KUNIT_ASSERT_EQ(test, iw_rig_report(id, REPLY, 0, longest), 0);
	EXPECT_LOG("REPLY");
	KUNIT_EXPECT_STREQ(test, rig->data, longest);
	KUNIT_EXPECT_STREQ(test, iw_rig_print(test, &rig->event.remote_addr), "192.0.2.2:2000");
	KUNIT_EXPECT_STREQ(test, iw_rig_print(test, &id->m_remote_addr), "192.0.2.2:3000");
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 1);

	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(id, 0), 0);
	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(id, 1), 0);
	REPORT(test, id, CLOSE);
	REPORT(test, id, CLOSE);
	EXPECT_LOG("close CLOSE");
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);
}

static void iwcm_passive_side_lives_and_is_closed(struct kunit *test)
{
	struct iw_cm_id *id = requested(test);
	struct iw_rig *rig = test->priv;

	KUNIT_EXPECT_STREQ(test, rig->data, "hello");
	KUNIT_EXPECT_STREQ(test, iw_rig_print(test, &id->local_addr), "192.0.2.1:1000");
	KUNIT_EXPECT_STREQ(test, iw_rig_print(test, &id->remote_addr), "192.0.2.2:3000");
	KUNIT_EXPECT_EQ(test, iw_cm_accept(id, &(struct iw_cm_conn_param){ .qpn = 9999 }), -EINVAL);
	KUNIT_ASSERT_EQ(test, iw_rig_accept(rig, id), 0);
	KUNIT_EXPECT_EQ(test, iw_rig_accept(rig, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_cm_reject(id, NULL, 0), -EINVAL);

	REPORT(test, id, ESTABLISHED);
	REPORT(test, id, DISCONNECT);
	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(id, 0), 0);
	REPORT(test, id, CLOSE);
	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(id, 0), 0);
	EXPECT_LOG("accept ESTABLISHED CLOSE");
}

static void iwcm_refused_connect_frees_the_qp(struct kunit *test)
{
	struct iw_cm_id *id = connecting(test);
	struct iw_rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, iw_rig_report(id, REPLY, -ECONNREFUSED, "busy"), 0);
	EXPECT_LOG("REPLY");
	KUNIT_EXPECT_EQ(test, rig->event.status, -ECONNREFUSED);
	KUNIT_EXPECT_STREQ(test, rig->data, "busy");
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);
	KUNIT_EXPECT_STREQ(test, iwcm_reject_msg(-ECONNREFUSED), "refused by remote application");
	KUNIT_EXPECT_STREQ(test, iwcm_reject_msg(INT_MIN), "unrecognized reason");
}

static void iwcm_close_ends_a_handshake(struct kunit *test)
{
	struct iw_cm_id *passive = requested(test), *active = connecting(test);
	struct iw_rig *rig = test->priv;

	REPORT(test, active, CLOSE);
	EXPECT_LOG("REPLY");
	KUNIT_EXPECT_EQ(test, rig->event.status, -ECONNRESET);

	KUNIT_ASSERT_EQ(test, iw_rig_accept(rig, passive), 0);
	REPORT(test, passive, DISCONNECT);
	REPORT(test, passive, CLOSE);
	EXPECT_LOG("accept CLOSE");
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);
}

static void iwcm_driver_errors_are_undone(struct kunit *test)
{
	struct iw_cm_id *passive = requested(test), *id = iw_rig_id(test);
	struct iw_rig *rig = test->priv;

	rig->driver_error = -EADDRINUSE;
	KUNIT_EXPECT_EQ(test, iw_cm_listen(id, 1), -EADDRINUSE);
	KUNIT_EXPECT_EQ(test, iw_rig_connect(rig, id), -EADDRINUSE);
	KUNIT_EXPECT_EQ(test, iw_rig_accept(rig, passive), -EADDRINUSE);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);
	iw_rig_destroy(rig, passive);
	iw_rig_destroy(rig, id);
	EXPECT_LOG("listen connect accept");
}

static void iwcm_calls_and_events_out_of_place_change_nothing(struct kunit *test)
{
	struct iw_cm_id *listener = listening(test, 0), *id = connected(test);
	struct iw_rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, rig->backlog, 256);
	KUNIT_EXPECT_EQ(test, iw_cm_listen(iw_rig_id(test), -1), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_cm_listen(listener, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(listener, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_connect(rig, id), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_report(listener, REQUEST, -EIO, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_report(listener, CLOSE, 0, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_report(id, REPLY, 0, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_report(id, 77, 0, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 1);
	KUNIT_EXPECT_EQ(test, iw_cm_disconnect(id, 1), 0);
	EXPECT_LOG("abort");
}

static void iwcm_qp_attributes_follow_the_target_state(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RTR };
	struct iw_cm_id *id = iw_rig_id(test);
	int mask = -1;

	KUNIT_EXPECT_EQ(test, iw_cm_init_qp_attr(id, &attr, &mask), 0);
	KUNIT_EXPECT_EQ(test, mask, IB_QP_STATE | IB_QP_ACCESS_FLAGS);
	KUNIT_EXPECT_EQ(test, attr.qp_access_flags, IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_EXPECT_EQ(test, iw_cm_init_qp_attr(id, &attr, &mask), 0);
	KUNIT_EXPECT_EQ(test, mask, 0);
	KUNIT_EXPECT_EQ(test, iw_cm_init_qp_attr(listening(test, 1), &attr, &mask), -EINVAL);
	attr.qp_state = IB_QPS_ERR;
	KUNIT_EXPECT_EQ(test, iw_cm_init_qp_attr(id, &attr, &mask), -EINVAL);
}

static void iwcm_destroy_ends_what_the_id_was_doing(struct kunit *test)
{
	struct iw_cm_id *passive = requested(test), *active = connected(test);
	struct iw_rig *rig = test->priv;

	iw_rig_destroy(rig, rig->ids[0]);
	iw_rig_destroy(rig, passive);
	active->add_ref(active);
	iw_rig_destroy(rig, active);
	REPORT(test, active, CLOSE);
	active->rem_ref(active);
	EXPECT_LOG("unlisten reject abort");
}

static void iwcm_request_is_rejected_once(struct kunit *test)
{
	struct iw_cm_id *id = requested(test);

	KUNIT_EXPECT_EQ(test, iw_cm_reject(id, "go-away", 8), 0);
	KUNIT_EXPECT_EQ(test, iw_cm_reject(id, NULL, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, iw_rig_accept(test->priv, id), -EINVAL);
	iw_rig_destroy(test->priv, id);
	EXPECT_LOG("go-away");
}

static int decline(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event)
{
	return -EPERM;
}

static int accept_then_decline(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event)
{
	iw_rig_accept(rig, id);
	iw_rig_report(id, ESTABLISHED, 0, NULL);
	return -EPERM;
}

static void iwcm_callback_result_destroys_its_id(struct kunit *test)
{
	struct iw_cm_id *listener = listening(test, 1), *id = connecting(test);
	struct iw_rig *rig = test->priv;

	rig->on_event = decline;
	REPORT(test, id, REPLY);
	EXPECT_LOG("REPLY abort");
	REPORT(test, listener, REQUEST);
	EXPECT_LOG("REQUEST reject");

	rig->on_event = accept_then_decline;
	REPORT(test, listener, REQUEST);
	EXPECT_LOG("REQUEST accept abort");
}

static int accept_then_block(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event)
{
	iw_rig_accept(rig, id);
	iw_rig_report(id, ESTABLISHED, 0, NULL);
	iw_cm_disconnect(id, 0);
	iw_rig_report(id, CLOSE, 0, NULL);
	return iw_rig_block(rig, id, event);
}

static int open_gate(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event)
{
	WRITE_ONCE(rig->on_event, NULL);
	complete(&rig->gate);
	return 0;
}

static void iwcm_slow_callback_holds_up_only_its_own_id(struct kunit *test)
{
	struct iw_cm_id *listener = listening(test, 1), *other = connecting(test);
	struct iw_rig *rig = test->priv;

	rig->on_event = accept_then_block;
	REPORT(test, listener, REQUEST);
	AWAIT(test, &rig->blocked);
	flush_work(&to_iwcm(rig->ids[2])->work);

	rig->on_event = open_gate;
	REPORT(test, other, REPLY);
	EXPECT_LOG("REQUEST accept close REPLY (returns) ESTABLISHED CLOSE");
}

static void iwcm_backlog_counts_requests_that_wait(struct kunit *test)
{
	long overflows = atomic_long_read(&iwcm_backlog_overflows);
	struct iw_cm_id *listener = listening(test, 2);
	struct iw_rig *rig = test->priv;

	rig->on_event = iw_rig_block;
	REPORT(test, listener, REQUEST);
	AWAIT(test, &rig->blocked);
	REPORT(test, listener, REQUEST);
	KUNIT_EXPECT_EQ(test, iw_rig_report(listener, REQUEST, 0, "last"), 0);
	KUNIT_EXPECT_EQ(test, iw_rig_report(listener, REQUEST, 0, "over"), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic_long_read(&iwcm_backlog_overflows), overflows + 1);

	complete(&rig->gate);
	EXPECT_LOG("REQUEST (returns) REQUEST REQUEST");
	KUNIT_EXPECT_STREQ(test, rig->data, "last");
	REPORT(test, listener, REQUEST);
	EXPECT_LOG("REQUEST");
}

/* Setting anything aside for each place would take hundreds of gigabytes. */
static void iwcm_largest_backlog_costs_nothing(struct kunit *test)
{
	REPORT(test, listening(test, INT_MAX), REQUEST);
	EXPECT_LOG("REQUEST");
}

struct destroyer {
	struct work_struct work;
	struct completion done;
	struct iw_rig *rig;
	struct iw_cm_id *id;
};

static void destroyer_run(struct work_struct *work)
{
	struct destroyer *destroyer = container_of(work, struct destroyer, work);

	iw_rig_destroy(destroyer->rig, destroyer->id);
	complete(&destroyer->done);
}

static struct destroyer *destroy_in_another_task(struct kunit *test, struct iw_cm_id *id)
{
	struct destroyer *destroyer = kunit_kzalloc(test, sizeof(*destroyer), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, destroyer);
	destroyer->rig = test->priv;
	destroyer->id = id;
	init_completion(&destroyer->done);
	INIT_WORK(&destroyer->work, destroyer_run);
	queue_work(system_unbound_wq, &destroyer->work);
	return destroyer;
}

/* Returns once the other task has gone to sleep on @id. */
static struct destroyer *destroy_must_wait(struct kunit *test, struct iw_cm_id *id)
{
	struct destroyer *destroyer = destroy_in_another_task(test, id);
	unsigned long deadline = jiffies + IW_RIG_PATIENCE;

	while (!wq_has_sleeper(&to_iwcm(id)->changed) && time_before(jiffies, deadline))
		KUNIT_ASSERT_EQ(test, wait_for_completion_timeout(&destroyer->done, 1), 0);
	return destroyer;
}

static void iwcm_destroy_waits_for_the_handshake(struct kunit *test)
{
	struct iw_cm_id *id = connecting(test);
	struct destroyer *destroyer = destroy_must_wait(test, id);

	REPORT(test, id, REPLY);
	AWAIT(test, &destroyer->done);
	KUNIT_EXPECT_NOT_NULL(test, strstr(iw_rig_log(test), "abort"));
}

static bool logged_in_time(struct iw_rig *rig, const char *word)
{
	unsigned long deadline = jiffies + IW_RIG_PATIENCE;

	while (time_before(jiffies, deadline)) {
		scoped_guard(spinlock_irq, &rig->lock)
			if (strstr(rig->log, word))
				return true;
		schedule_timeout_uninterruptible(1);
	}
	return false;
}

static void iwcm_destroy_resets_a_peer_that_is_silent_after_the_accept(struct kunit *test)
{
	unsigned long patience = iwcm_accept_patience_jiffies;
	struct iw_cm_id *id = requested(test);
	struct iw_rig *rig = test->priv;
	struct destroyer *destroyer;

	KUNIT_ASSERT_EQ(test, iw_rig_accept(rig, id), 0);
	iwcm_accept_patience_jiffies = 1;
	destroyer = destroy_in_another_task(test, id);
	KUNIT_EXPECT_TRUE(test, logged_in_time(rig, "accept abort"));
	iwcm_accept_patience_jiffies = patience;

	REPORT(test, id, CLOSE);
	AWAIT(test, &destroyer->done);
}

static int reply_and_then_fail(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	iw_rig_report(id, REPLY, -ECONNRESET, NULL);
	flush_work(&to_iwcm(id)->work);
	return -EPIPE;
}

static int reply_at_once(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	iw_rig_report(id, REPLY, 0, NULL);
	flush_work(&to_iwcm(id)->work);
	return 0;
}

static void iwcm_early_reply_is_delivered_only_if_the_connect_succeeds(struct kunit *test)
{
	struct iw_rig *rig = test->priv;

	rig->device->ops.iw_connect = reply_and_then_fail;
	KUNIT_EXPECT_EQ(test, iw_rig_connect(rig, iw_rig_id(test)), -EPIPE);
	EXPECT_LOG("");
	KUNIT_EXPECT_EQ(test, atomic_read(&rig->qp_refs), 0);

	rig->device->ops.iw_connect = reply_at_once;
	KUNIT_EXPECT_EQ(test, iw_rig_connect(rig, iw_rig_id(test)), 0);
	EXPECT_LOG("REPLY");
}

static void iwcm_closing_listener_rejects_what_it_has_not_seen(struct kunit *test)
{
	struct iw_cm_id *listener = listening(test, 8);
	struct iw_rig *rig = test->priv;
	struct destroyer *destroyer;

	rig->on_event = iw_rig_block;
	for (int i = 0; i < 2; i++)
		REPORT(test, listener, REQUEST);
	AWAIT(test, &rig->blocked);
	destroyer = destroy_must_wait(test, listener);
	KUNIT_EXPECT_EQ(test, iw_rig_report(listener, REQUEST, 0, NULL), -EINVAL);

	complete(&rig->gate);
	AWAIT(test, &destroyer->done);
	EXPECT_LOG("REQUEST unlisten reject (returns)");
}

/* The ID's line in the list, from the state on. */
static const char *listed(struct kunit *test, struct iw_cm_id *id)
{
	struct seq_file file = { .buf = kunit_kzalloc(test, 256, GFP_KERNEL), .size = 255 };
	char *rest = file.buf;

	KUNIT_ASSERT_NOT_NULL(test, file.buf);
	iwcm_list_show(&file, to_iwcm(id));
	for (int field = 1; field < 6; field++)
		strsep(&rest, "\t");
	KUNIT_ASSERT_NOT_NULL(test, rest);
	return strreplace(rest, '\t', '|');
}

static void iwcm_list_keeps_the_ends_and_the_last_error(struct kunit *test)
{
	struct iw_cm_id *id = connecting(test);
	struct iw_rig *rig = test->priv;
	char line[128];

	snprintf(line, sizeof(line), "REQ_SENT||192.0.2.1:1000|192.0.2.2:2000||RC|%u|||\n",
		 rig->qp->qp_num);
	KUNIT_EXPECT_STREQ(test, listed(test, id), line);

	REPORT(test, id, CLOSE);
	EXPECT_LOG("REPLY");
	snprintf(line, sizeof(line),
		 "CLOSED||192.0.2.1:1000|192.0.2.2:2000||RC|%u|||rejected or reset by the peer\n",
		 rig->qp->qp_num);
	KUNIT_EXPECT_STREQ(test, listed(test, id), line);
	KUNIT_EXPECT_STREQ(test, listed(test, listening(test, 1)),
			   "LISTEN||192.0.2.1:1000|||||||\n");
}

static struct kunit_case iwcm_id_cases[] = {
	KUNIT_CASE(iwcm_list_keeps_the_ends_and_the_last_error),
	KUNIT_CASE(iwcm_active_side_lives_and_closes),
	KUNIT_CASE(iwcm_passive_side_lives_and_is_closed),
	KUNIT_CASE(iwcm_refused_connect_frees_the_qp),
	KUNIT_CASE(iwcm_close_ends_a_handshake),
	KUNIT_CASE(iwcm_driver_errors_are_undone),
	KUNIT_CASE(iwcm_calls_and_events_out_of_place_change_nothing),
	KUNIT_CASE(iwcm_qp_attributes_follow_the_target_state),
	KUNIT_CASE(iwcm_destroy_ends_what_the_id_was_doing),
	KUNIT_CASE(iwcm_request_is_rejected_once),
	KUNIT_CASE(iwcm_callback_result_destroys_its_id),
	KUNIT_CASE(iwcm_slow_callback_holds_up_only_its_own_id),
	KUNIT_CASE(iwcm_backlog_counts_requests_that_wait),
	KUNIT_CASE(iwcm_largest_backlog_costs_nothing),
	KUNIT_CASE(iwcm_destroy_waits_for_the_handshake),
	KUNIT_CASE(iwcm_destroy_resets_a_peer_that_is_silent_after_the_accept),
	KUNIT_CASE(iwcm_early_reply_is_delivered_only_if_the_connect_succeeds),
	KUNIT_CASE(iwcm_closing_listener_rejects_what_it_has_not_seen),
	{}
};

static struct kunit_suite iwcm_id_suite = {
	.name = "iwcm_ids",
	.init = iw_rig_init,
	.exit = iw_rig_exit,
	.test_cases = iwcm_id_cases,
};

kunit_test_suite(iwcm_id_suite);
