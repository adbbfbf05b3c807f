// SPDX-License-Identifier: GPL-2.0
/* Clients and event listeners hear of a device in the right order, and no more than they should. */
#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "device/private.h"
#include "ib_core/fake/device.h"
#include "restrack/restrack.h"

#define PATIENCE (60 * HZ)

/* A callback of client 'a' adds "+a" to the story for add, "-a" for remove and "=a" for rename. */
static char story[64];
static struct ib_client cast[3];
static bool cast_registered[ARRAY_SIZE(cast)];
static int add_result[ARRAY_SIZE(cast)];
static struct completion *remove_gate, remove_entered;

static void story_add(char what, const struct ib_client *client)
{
	char word[] = { what, client->name[0], 0 };

	strlcat(story, word, sizeof(story));
}

static int cast_add(struct ib_device *device, unsigned int who)
{
	story_add('+', &cast[who]);
	ib_set_client_data(device, &cast[who], &cast[who]);
	return add_result[who];
}

static int cast_add_a(struct ib_device *device) { return cast_add(device, 0); }
static int cast_add_b(struct ib_device *device) { return cast_add(device, 1); }
static int cast_add_c(struct ib_device *device) { return cast_add(device, 2); }

static void cast_remove(struct ib_device *device, void *data)
{
	struct completion *gate = data == &cast[1] ? xchg(&remove_gate, NULL) : NULL;

	if (gate) {
		complete(&remove_entered);
		wait_for_completion_timeout(gate, PATIENCE);
	}
	story_add('-', data);
}

static void cast_rename(struct ib_device *device, void *data)
{
	story_add('=', data);
}

static void cast_enter(struct kunit *test, unsigned int who)
{
	KUNIT_ASSERT_EQ(test, ib_register_client(&cast[who]), 0);
	cast_registered[who] = true;
}

static void cast_leave(unsigned int who)
{
	if (cast_registered[who])
		ib_unregister_client(&cast[who]);
	cast_registered[who] = false;
}

static int cast_init(struct kunit *test)
{
	cast[0] = (struct ib_client){ "a", cast_add_a, cast_remove, cast_rename };
	cast[1] = (struct ib_client){ "b", cast_add_b, cast_remove, cast_rename };
	cast[2] = (struct ib_client){ "c", cast_add_c, cast_remove, cast_rename };
	memset(add_result, 0, sizeof(add_result));
	init_completion(&remove_entered);
	story[0] = 0;
	return 0;
}

static void cast_exit(struct kunit *test)
{
	for (unsigned int who = 0; who < ARRAY_SIZE(cast); who++)
		cast_leave(who);
}

static void clients_come_in_order_and_go_in_reverse(struct kunit *test)
{
	struct fake_device *fake;

	cast_enter(test, 1);
	cast_enter(test, 0);
	fake = fake_device_add(test, 0, NULL);
	cast_enter(test, 2);
	KUNIT_EXPECT_PTR_EQ(test, ib_get_client_data(&fake->ibdev, &cast[0]), &cast[0]);
	fake_device_unregister(fake);
	KUNIT_EXPECT_STREQ(test, story, "+b+a+c-c-a-b");
}

/* What a ULP has left to do after its last hold on the device. */
static struct {
	struct ib_pd *pd;
	struct ib_cq *cq;
	bool cq_was_shared;
} straggler;

static void straggler_finish(struct work_struct *work)
{
	straggler.cq_was_shared = straggler.cq->shared;
	ib_cq_pool_put(straggler.cq, 1);
	ib_dealloc_pd(straggler.pd);
}

static void a_removal_waits_for_a_ulps_pd_but_not_for_the_drivers(struct kunit *test)
{
	static DECLARE_DELAYED_WORK(finish, straggler_finish);
	struct fake_device *fake = fake_device_add(test, 0, NULL);
	struct ib_pd *drivers = ib_alloc_pd(&fake->ibdev, 0);
	char ulp[8];

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, drivers);
	KUNIT_EXPECT_FALSE(test, restrack_ulp_has_pd(&fake->ibdev, ulp, sizeof(ulp)));
	ib_dealloc_pd(drivers);

	straggler.pd = __ib_alloc_pd(&fake->ibdev, 0, "slow");
	straggler.cq = ib_cq_pool_get(&fake->ibdev, 1, 0, IB_POLL_WORKQUEUE);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, straggler.pd);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, straggler.cq);
	KUNIT_ASSERT_TRUE(test, restrack_ulp_has_pd(&fake->ibdev, ulp, sizeof(ulp)));
	KUNIT_EXPECT_STREQ(test, ulp, "slow");

	schedule_delayed_work(&finish, HZ);
	fake_device_unregister(fake);
	KUNIT_EXPECT_TRUE(test, straggler.cq_was_shared);
	flush_delayed_work(&finish);
}

static void a_client_that_returns_is_the_newest(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, 0, NULL);

	cast_enter(test, 0);
	cast_enter(test, 1);
	cast_leave(0);
	KUNIT_EXPECT_NULL(test, ib_get_client_data(&fake->ibdev, &cast[0]));
	cast_enter(test, 0);
	fake_device_unregister(fake);
	KUNIT_EXPECT_STREQ(test, story, "+a+b-a+a-a-b");
}

static void a_client_that_fails_hears_no_more(struct kunit *test)
{
	struct fake_device *fake;

	add_result[0] = -EIO;
	cast_enter(test, 0);
	cast_enter(test, 1);
	fake = fake_device_add(test, 0, NULL);
	KUNIT_EXPECT_NULL(test, ib_get_client_data(&fake->ibdev, &cast[0]));
	KUNIT_EXPECT_EQ(test, ibdev_rename(&fake->ibdev, "other"), 0);
	fake_device_unregister(fake);
	KUNIT_EXPECT_STREQ(test, story, "+a+b=b-b");
}

static void a_user_only_device_skips_kernel_clients(struct kunit *test)
{
	struct fake_device *fake = fake_device_alloc(test, 0, NULL);

	cast[1].no_kverbs_req = 1;
	cast_enter(test, 0);
	cast_enter(test, 1);
	fake->ibdev.ops.post_send = NULL;
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	fake_device_unregister(fake);
	KUNIT_EXPECT_STREQ(test, story, "+b-b");
}

static int chardev_of_device(struct ib_device *device, void *data, struct ib_client_nl_info *info)
{
	info->cdev = &device->dev;
	info->abi = 7;
	return 0;
}

static void a_client_is_asked_for_its_character_device(struct kunit *test)
{
	struct ib_device *device = &fake_device_add(test, 0, NULL)->ibdev;
	struct ib_client_nl_info info = {};

	cast[1].get_nl_info = chardev_of_device;
	cast_enter(test, 0);
	cast_enter(test, 1);
	KUNIT_EXPECT_EQ(test, ibdev_client_nl_info(device, "a", &info), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ibdev_client_nl_info(NULL, "b", &info), -EOPNOTSUPP);
	KUNIT_ASSERT_EQ(test, ibdev_client_nl_info(device, "b", &info), 0);
	KUNIT_EXPECT_EQ(test, info.abi, 7);
	put_device(info.cdev);
}

struct errand {
	struct work_struct work;
	struct fake_device *fake;
};

static void errand_unregister_device(struct work_struct *work)
{
	fake_device_unregister(container_of(work, struct errand, work)->fake);
}

static void errand_unregister_b(struct work_struct *work)
{
	cast_leave(1);
}

static void errand_start(struct errand *errand, work_func_t job, struct fake_device *fake)
{
	errand->fake = fake;
	INIT_WORK(&errand->work, job);
	queue_work(system_unbound_wq, &errand->work);
}

static void a_stalled_removal_blocks_nothing_else(struct kunit *test)
{
	struct errand *errand = kunit_kzalloc(test, sizeof(*errand), GFP_KERNEL);
	struct fake_device *stuck = fake_device_add(test, 0, NULL);
	DECLARE_COMPLETION_ONSTACK(gate);

	KUNIT_ASSERT_NOT_NULL(test, errand);
	cast_enter(test, 1);
	remove_gate = &gate;
	errand_start(errand, errand_unregister_device, stuck);
	wait_for_completion(&remove_entered);

	cast_enter(test, 2);
	fake_device_unregister(fake_device_add(test, 0, NULL));
	cast_leave(2);
	KUNIT_EXPECT_STREQ(test, story, "+b+b+c-c-b");

	complete(&gate);
	flush_work(&errand->work);
	KUNIT_EXPECT_STREQ(test, story, "+b+b+c-c-b-b");
}

static void a_leaving_client_keeps_the_older_ones(struct kunit *test)
{
	struct errand *errands = kunit_kcalloc(test, 2, sizeof(*errands), GFP_KERNEL);
	struct fake_device *fake = fake_device_add(test, 0, NULL);
	DECLARE_COMPLETION_ONSTACK(gate);

	KUNIT_ASSERT_NOT_NULL(test, errands);
	cast_enter(test, 0);
	cast_enter(test, 1);
	remove_gate = &gate;
	errand_start(&errands[0], errand_unregister_b, NULL);
	wait_for_completion(&remove_entered);
	errand_start(&errands[1], errand_unregister_device, fake);
	while (ibdev_is_listed(&fake->ibdev))
		msleep(20);
	msleep(100);

	complete(&gate);
	flush_work(&errands[0].work);
	flush_work(&errands[1].work);
	KUNIT_EXPECT_STREQ(test, story, "+a+b-b-a");
}

static struct kunit_case device_client_cases[] = {
	KUNIT_CASE(clients_come_in_order_and_go_in_reverse),
	KUNIT_CASE(a_removal_waits_for_a_ulps_pd_but_not_for_the_drivers),
	KUNIT_CASE(a_client_that_returns_is_the_newest),
	KUNIT_CASE(a_client_that_fails_hears_no_more),
	KUNIT_CASE(a_user_only_device_skips_kernel_clients),
	KUNIT_CASE(a_client_is_asked_for_its_character_device),
	KUNIT_CASE(a_stalled_removal_blocks_nothing_else),
	KUNIT_CASE(a_leaving_client_keeps_the_older_ones),
	{}
};

static struct kunit_suite device_client_suite = {
	.name = "device_client",
	.init = cast_init,
	.exit = cast_exit,
	.test_cases = device_client_cases,
};

/* Keeps the last few events. With @gate set, it holds up the first one. */
struct recorder {
	struct ib_event_handler handler;
	struct completion *gate;
	struct completion entered;
	unsigned int count;
	struct ib_event last[8];
	u16 pkey;
};

static void recorder_hear(struct ib_event_handler *handler, struct ib_event *event)
{
	struct recorder *recorder = container_of(handler, struct recorder, handler);

	recorder->last[recorder->count % ARRAY_SIZE(recorder->last)] = *event;
	if (event->event == IB_EVENT_PKEY_CHANGE)
		ib_get_cached_pkey(event->device, event->element.port_num, 1, &recorder->pkey);
	if (!recorder->count++ && recorder->gate) {
		complete(&recorder->entered);
		wait_for_completion_timeout(recorder->gate, PATIENCE);
	}
}

static void recorder_stop(void *recorder)
{
	ib_unregister_event_handler(&((struct recorder *)recorder)->handler);
}

static struct recorder *recorder_start(struct kunit *test, struct fake_device *fake)
{
	struct recorder *recorder = kunit_kzalloc(test, sizeof(*recorder), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, recorder);
	init_completion(&recorder->entered);
	INIT_IB_EVENT_HANDLER(&recorder->handler, &fake->ibdev, recorder_hear);
	ib_register_event_handler(&recorder->handler);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, recorder_stop, recorder), 0);
	return recorder;
}

static void raise(struct fake_device *fake, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &fake->ibdev, .element.port_num = port, .event = type };
	unsigned long flags;

	local_irq_save(flags);
	ib_dispatch_event(&event);
	local_irq_restore(flags);
}

static void events_keep_their_order(struct kunit *test)
{
	static const enum ib_event_type types[] = {
		IB_EVENT_PORT_ERR, IB_EVENT_SM_CHANGE, IB_EVENT_PORT_ACTIVE, IB_EVENT_DEVICE_FATAL,
		IB_EVENT_PORT_ERR, IB_EVENT_PORT_ERR,
	};
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	struct recorder *recorder = recorder_start(test, fake);

	for (unsigned int i = 0; i < ARRAY_SIZE(types); i++)
		raise(fake, 1, types[i]);
	flush_workqueue(ib_wq);

	KUNIT_ASSERT_EQ(test, recorder->count, ARRAY_SIZE(types));
	for (unsigned int i = 0; i < ARRAY_SIZE(types); i++)
		KUNIT_EXPECT_EQ(test, recorder->last[i].event, types[i]);
}

static void the_cache_is_fresh_when_a_listener_hears(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	struct recorder *recorder = recorder_start(test, fake);

	fake->port[2].pkeys[1] = 0x8123;
	fake_port_event(fake, 2, IB_EVENT_PKEY_CHANGE);
	KUNIT_EXPECT_EQ(test, recorder->pkey, 0x8123);
}

static void a_storm_is_bounded_and_ends_as_it_should(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	struct recorder *recorder = recorder_start(test, fake);
	unsigned int room = ARRAY_SIZE(recorder->last);
	DECLARE_COMPLETION_ONSTACK(gate);

	recorder->gate = &gate;
	raise(fake, 1, IB_EVENT_SM_CHANGE);
	wait_for_completion(&recorder->entered);
	for (unsigned int i = 0; i < IBDEV_EVENT_BACKLOG; i++) {
		raise(fake, 1, IB_EVENT_PORT_ERR);
		raise(fake, 1, IB_EVENT_PORT_ACTIVE);
	}
	raise(fake, 2, IB_EVENT_PORT_ERR);
	complete(&gate);
	flush_workqueue(ib_wq);

	KUNIT_ASSERT_EQ(test, recorder->count, 1 + IBDEV_EVENT_BACKLOG + 1);
	KUNIT_EXPECT_EQ(test, recorder->last[(recorder->count - 2) % room].event,
			IB_EVENT_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, recorder->last[(recorder->count - 1) % room].element.port_num, 2);
}

static void events_wait_for_registration_and_end_with_it(struct kunit *test)
{
	struct fake_device *fake = fake_device_alloc(test, RDMA_CORE_CAP_PROT_IB, NULL);
	struct recorder *recorder = recorder_start(test, fake);

	raise(fake, 1, IB_EVENT_PORT_ACTIVE);
	flush_workqueue(ib_wq);
	KUNIT_EXPECT_EQ(test, recorder->count, 0);
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	KUNIT_EXPECT_EQ(test, recorder->count, 1);

	fake_device_unregister(fake);
	raise(fake, 1, IB_EVENT_DEVICE_FATAL);
	flush_workqueue(ib_wq);
	KUNIT_EXPECT_EQ(test, recorder->count, 1);
}

static struct kunit_case device_event_cases[] = {
	KUNIT_CASE(events_keep_their_order),
	KUNIT_CASE(the_cache_is_fresh_when_a_listener_hears),
	KUNIT_CASE(a_storm_is_bounded_and_ends_as_it_should),
	KUNIT_CASE(events_wait_for_registration_and_end_with_it),
	{}
};

static struct kunit_suite device_event_suite = {
	.name = "device_event",
	.test_cases = device_event_cases,
};

kunit_test_suites(&device_client_suite, &device_event_suite);
