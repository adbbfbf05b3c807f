// SPDX-License-Identifier: GPL-2.0
/* The refusal log keeps what it is told, within its bounds. */
#include <kunit/test.h>

#include "why/log.h"

static u64 why_test_next_seq(struct why_entry *entry)
{
	u64 seq = 1;

	while (why_log_read(seq, entry))
		seq = entry->seq + 1;
	return seq;
}

static void why_entry_names_the_subject(struct kunit *test)
{
	struct ib_device *device = kunit_kzalloc(test, sizeof(*device), GFP_KERNEL);
	struct why_entry entry;
	u64 seq = why_test_next_seq(&entry);

	KUNIT_ASSERT_NOT_NULL(test, device);
	strscpy(device->name, "hca7");
	KUNIT_EXPECT_EQ(test, refuse(why_object(device, 2, WHY_QP, 77), -EBUSY, "%d users", 3),
			-EBUSY);

	KUNIT_ASSERT_TRUE(test, why_log_read(seq, &entry));
	KUNIT_EXPECT_STREQ(test, entry.device, "hca7");
	KUNIT_EXPECT_EQ(test, entry.port, 2);
	KUNIT_EXPECT_STREQ(test, why_kind_name(entry.kind), "qp");
	KUNIT_EXPECT_EQ(test, entry.id, 77);
	KUNIT_EXPECT_EQ(test, entry.err, -EBUSY);
	KUNIT_EXPECT_STREQ(test, entry.sentence, "3 users");
	KUNIT_EXPECT_EQ_MSG(test, entry.pid, 0, "a kernel thread is not a process");
}

static void why_repeats_share_an_entry(struct kunit *test)
{
	struct why_entry entry;
	u64 seq = why_test_next_seq(&entry);

	for (int i = 0; i < 1000; i++)
		refuse(why_device(NULL), -EINVAL, "again");

	KUNIT_ASSERT_TRUE(test, why_log_read(seq, &entry));
	KUNIT_EXPECT_EQ(test, entry.count, 1000);
	KUNIT_EXPECT_FALSE(test, why_log_read(seq + 1, &entry));
}

static void why_flood_keeps_the_newest(struct kunit *test)
{
	struct why_entry entry;
	u64 seq = why_test_next_seq(&entry);

	for (int i = 0; i < 600; i++)
		refuse(why_object(NULL, 0, WHY_CQ, i), -EINVAL, "flood");

	KUNIT_ASSERT_TRUE(test, why_log_read(0, &entry));
	KUNIT_EXPECT_EQ(test, entry.id, 600 - 512);
	KUNIT_EXPECT_EQ(test, entry.seq, seq + 600 - 512);
}

static void why_long_sentence_is_cut(struct kunit *test)
{
	struct why_entry entry;
	u64 seq = why_test_next_seq(&entry);

	refuse(why_device(NULL), 0, "%1000s", "x");

	KUNIT_ASSERT_TRUE(test, why_log_read(seq, &entry));
	KUNIT_EXPECT_EQ(test, strnlen(entry.sentence, sizeof(entry.sentence)), 223);
}

static void why_every_kind_has_a_name(struct kunit *test)
{
	for (enum why_kind kind = 0; kind < WHY_NR_KINDS; kind++)
		KUNIT_EXPECT_NOT_NULL_MSG(test, why_kind_name(kind), "kind %d", kind);
}

static struct kunit_case why_cases[] = {
	KUNIT_CASE(why_entry_names_the_subject),
	KUNIT_CASE(why_repeats_share_an_entry),
	KUNIT_CASE(why_flood_keeps_the_newest),
	KUNIT_CASE(why_long_sentence_is_cut),
	KUNIT_CASE(why_every_kind_has_a_name),
	{}
};

static struct kunit_suite why_suite = { .name = "why", .test_cases = why_cases };
kunit_test_suite(why_suite);
