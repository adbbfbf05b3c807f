// SPDX-License-Identifier: GPL-2.0
/* Devices get their ops and names, can be found while registered, and leave in every way. */
#include <linux/netdevice.h>
#include <rdma/ib_mad.h>

#include "device/private.h"
#include "ib_core/fake/device.h"

static int fail_query_device(struct ib_device *device, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	return -EIO;
}

static int fail_enable(struct ib_device *device)
{
	return -ENOLINK;
}

static void ops_merge_with_the_first_setter_winning(struct kunit *test)
{
	static const struct ib_device_ops first = {
		.driver_id = RDMA_DRIVER_MTHCA, .uverbs_abi_ver = 1, .size_ib_pd = 100,
		.uverbs_no_driver_id_binding = 1, .enable_driver = fail_enable,
	};
	static const struct ib_device_ops second = {
		.owner = THIS_MODULE, .uverbs_abi_ver = 2, .size_ib_pd = 200, .size_ib_xrcd = 300,
		.query_device = fail_query_device,
	};
	struct ib_device *device = kunit_kzalloc(test, sizeof(*device), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, device);
	ib_set_device_ops(device, &first);
	ib_set_device_ops(device, &second);

	KUNIT_EXPECT_PTR_EQ(test, device->ops.owner, THIS_MODULE);
	KUNIT_EXPECT_EQ(test, device->ops.driver_id, RDMA_DRIVER_MTHCA);
	KUNIT_EXPECT_EQ(test, device->ops.uverbs_abi_ver, 2);
	KUNIT_EXPECT_TRUE(test, device->ops.uverbs_no_driver_id_binding);
	KUNIT_EXPECT_EQ(test, device->ops.size_ib_pd, 100);
	KUNIT_EXPECT_EQ(test, device->ops.size_ib_xrcd, 300);
	KUNIT_EXPECT_TRUE(test, device->ops.enable_driver == fail_enable);
	KUNIT_EXPECT_TRUE(test, device->ops.query_device == fail_query_device);
}

static void no_slot_is_left_out_of_a_merge(struct kunit *test)
{
	struct ib_device *device = kunit_kzalloc(test, sizeof(*device), GFP_KERNEL);
	typeof(device->ops) *all = kunit_kzalloc(test, sizeof(*all), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, all);
	KUNIT_ASSERT_NOT_NULL(test, device);
	memset(all, 0x5a, sizeof(*all));
	ib_set_device_ops(device, all);
	KUNIT_EXPECT_MEMEQ(test, &device->ops, all, sizeof(*all));
	KUNIT_EXPECT_STREQ_MSG(test, device->name, "", "what follows the ops is untouched");
}

static int register_as(struct fake_device *fake, const char *name)
{
	int err = ib_register_device(&fake->ibdev, name, NULL);

	fake->registered |= !err;
	return err;
}

#define TEN "0123456789"

static void bad_names_are_refused(struct kunit *test)
{
	static const char *const names[] = {
		"", ".", "..", "a/b", "/", "a\nb", TEN TEN TEN TEN TEN TEN "0123",
	};
	struct fake_device *named = fake_device_add(test, 0, NULL);
	struct fake_device *fresh = fake_device_alloc(test, 0, NULL);

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		KUNIT_EXPECT_EQ_MSG(test, register_as(fresh, names[i]), -EINVAL, "%u", i);
		KUNIT_EXPECT_EQ_MSG(test, ibdev_rename(&named->ibdev, names[i]), -EINVAL, "%u", i);
	}
	KUNIT_EXPECT_EQ(test, register_as(fresh, "x%s"), -EINVAL);
	KUNIT_EXPECT_EQ(test, register_as(fresh, "x%d%d"), -EINVAL);
	KUNIT_EXPECT_EQ(test, register_as(fresh, "x%"), -EINVAL);
	KUNIT_EXPECT_STREQ(test, dev_name(&named->ibdev.dev), "fake0");
	KUNIT_EXPECT_EQ(test, register_as(fresh, TEN TEN TEN TEN TEN TEN "012"), 0);
}

static void names_are_unique(struct kunit *test)
{
	struct fake_device *first = fake_device_add(test, 0, NULL);
	struct fake_device *second = fake_device_alloc(test, 0, NULL);

	KUNIT_EXPECT_EQ(test, register_as(second, "fake0"), -ENFILE);
	KUNIT_ASSERT_EQ(test, register_as(second, "fake%d"), 0);
	KUNIT_EXPECT_STREQ(test, second->ibdev.name, "fake1");
	KUNIT_EXPECT_EQ(test, register_as(second, "again"), -EINVAL);
	KUNIT_EXPECT_EQ(test, ibdev_rename(&first->ibdev, "fake1"), -EEXIST);
	KUNIT_EXPECT_EQ(test, ibdev_rename(&first->ibdev, "fake0"), 0);

	KUNIT_ASSERT_EQ(test, ibdev_rename(&first->ibdev, "100%s"), 0);
	KUNIT_EXPECT_STREQ(test, dev_name(&first->ibdev.dev), "100%s");
	KUNIT_EXPECT_STREQ(test, fake_device_add(test, 0, NULL)->ibdev.name, "fake0");
}

static struct ib_device *put(struct ib_device *device)
{
	if (device)
		ib_device_put(device);
	return device;
}

static void only_a_registered_device_is_found(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, 0, NULL);
	struct ib_device *device = &fake->ibdev;
	unsigned long index = 0;

	KUNIT_EXPECT_PTR_EQ(test, put(ib_device_get_by_name("fake0", RDMA_DRIVER_UNKNOWN)), device);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_name("fake0", RDMA_DRIVER_RXE)));
	KUNIT_EXPECT_PTR_EQ(test, put(ibdev_get_by_index(&init_net, device->index)), device);
	KUNIT_EXPECT_PTR_EQ(test, put(ibdev_get_next(&init_net, &index)), device);
	KUNIT_EXPECT_EQ(test, index, device->index);

	fake_device_unregister(fake);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_name("fake0", RDMA_DRIVER_UNKNOWN)));
	KUNIT_EXPECT_NULL(test, put(ibdev_get_by_index(&init_net, device->index)));
	KUNIT_EXPECT_NULL(test, put(ibdev_get_next(&init_net, &index)));
}

static void a_port_holds_its_netdev_until_the_device_leaves(struct kunit *test)
{
	struct fake_device *fake = fake_device_alloc(test, 0, NULL);
	struct net_device *netdev = init_net.loopback_dev, *got;
	struct ib_device *device = &fake->ibdev;

	KUNIT_EXPECT_EQ(test, ib_device_set_netdev(device, netdev, FAKE_PORTS + 1), -EINVAL);
	KUNIT_ASSERT_EQ(test, ib_device_set_netdev(device, netdev, 2), 0);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN)));
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	KUNIT_EXPECT_PTR_EQ(test, put(ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN)),
			    device);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_netdev(netdev, RDMA_DRIVER_SIW)));
	KUNIT_EXPECT_NULL(test, ib_device_get_netdev(device, 1));
	got = ib_device_get_netdev(device, 2);
	KUNIT_EXPECT_PTR_EQ(test, got, netdev);
	dev_put(got);

	KUNIT_EXPECT_EQ(test, ib_device_set_netdev(device, NULL, 2), 0);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN)));
	KUNIT_EXPECT_EQ(test, ib_device_set_netdev(device, netdev, 1), 0);
	fake_device_unregister(fake);
	KUNIT_EXPECT_NULL(test, ib_device_get_netdev(device, 1));
}

static void a_full_member_pkey_is_preferred(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	u16 index = 0;

	fake->port[1].pkeys[1] = 0x0005;
	fake->port[1].pkeys[2] = 0x0005;
	KUNIT_EXPECT_EQ(test, ib_find_pkey(&fake->ibdev, 1, 0x8005, &index), 0);
	KUNIT_EXPECT_EQ(test, index, 1);
	fake->port[1].pkeys[3] = 0x8005;
	KUNIT_EXPECT_EQ(test, ib_find_pkey(&fake->ibdev, 1, 0x0005, &index), 0);
	KUNIT_EXPECT_EQ(test, index, 3);
	KUNIT_EXPECT_EQ(test, ib_find_pkey(&fake->ibdev, 2, 0x0005, &index), -ENOENT);
	KUNIT_EXPECT_EQ(test, ib_find_pkey(&fake->ibdev, 3, 0x0005, &index), -EINVAL);
}

static void port_queries_draw_on_the_cache(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	union ib_gid absent = { .raw = { 1 } };
	struct ib_port_attr attr;
	u32 port = 0;
	u16 index = 9;

	fake->port[2].attr.subnet_prefix = 0;
	KUNIT_ASSERT_EQ(test, ib_query_port(&fake->ibdev, 2, &attr), 0);
	KUNIT_EXPECT_EQ(test, attr.lid, 0x12);
	KUNIT_EXPECT_EQ(test, attr.subnet_prefix, 0xfe80ULL << 48);
	KUNIT_EXPECT_EQ(test, ib_query_port(&fake->ibdev, 0, &attr), -EINVAL);

	KUNIT_EXPECT_EQ(test, ib_find_gid(&fake->ibdev, &fake->port[2].gids[0], &port, &index), 0);
	KUNIT_EXPECT_EQ(test, port, 2);
	KUNIT_EXPECT_EQ(test, index, 0);
	KUNIT_EXPECT_EQ(test, ib_find_gid(&fake->ibdev, &absent, &port, NULL), -ENOENT);
}

static struct kunit_case device_registry_cases[] = {
	KUNIT_CASE(ops_merge_with_the_first_setter_winning),
	KUNIT_CASE(no_slot_is_left_out_of_a_merge),
	KUNIT_CASE(bad_names_are_refused),
	KUNIT_CASE(names_are_unique),
	KUNIT_CASE(only_a_registered_device_is_found),
	KUNIT_CASE(a_port_holds_its_netdev_until_the_device_leaves),
	KUNIT_CASE(a_full_member_pkey_is_preferred),
	KUNIT_CASE(port_queries_draw_on_the_cache),
	{}
};

static struct kunit_suite device_registry_suite = {
	.name = "device_registry",
	.test_cases = device_registry_cases,
};

/* A driver with no verbs, whose devices the core frees. */
#define BARE_DRIVER RDMA_DRIVER_USNIC

struct bare_device {
	struct ib_device ibdev;
};

static atomic_t bare_freed;

static int bare_query_device(struct ib_device *device, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	return 0;
}

static int bare_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	return 0;
}

static int bare_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *fixed)
{
	fixed->gid_tbl_len = 1;
	return 0;
}

static int bare_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	*gid = (union ib_gid){ .raw = { 0xfe, 0x80, [15] = 1 } };
	return 0;
}

static void bare_dealloc(struct ib_device *device)
{
	atomic_inc(&bare_freed);
}

static struct ib_device *bare_add_sub(struct ib_device *parent, enum rdma_nl_dev_type type,
				      const char *name);

static const struct ib_device_ops bare_ops = {
	.driver_id = BARE_DRIVER,
	.query_device = bare_query_device,
	.query_port = bare_query_port,
	.query_gid = bare_query_gid,
	.get_port_immutable = bare_port_immutable,
	.dealloc_driver = bare_dealloc,
	.add_sub_dev = bare_add_sub,
	.del_sub_dev = ib_unregister_device,
};

static struct ib_device *bare_new(const char *name, const struct ib_device_ops *ops)
{
	struct bare_device *bare = ib_alloc_device(bare_device, ibdev);
	int err;

	if (!bare)
		return ERR_PTR(-ENOMEM);
	bare->ibdev.phys_port_cnt = 1;
	if (ops)
		ib_set_device_ops(&bare->ibdev, ops);
	ib_set_device_ops(&bare->ibdev, &bare_ops);
	err = ib_register_device(&bare->ibdev, name, NULL);
	if (!err)
		return &bare->ibdev;
	ib_dealloc_device(&bare->ibdev);
	return ERR_PTR(err);
}

static struct ib_device *bare_add_sub(struct ib_device *parent, enum rdma_nl_dev_type type,
				      const char *name)
{
	return bare_new(name, NULL);
}

static struct ib_device *bare_add(struct kunit *test)
{
	struct ib_device *device = bare_new("bare%d", NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	return device;
}

static struct ib_device *bare_get(struct kunit *test, const char *name)
{
	struct ib_device *device = ib_device_get_by_name(name, BARE_DRIVER);

	KUNIT_ASSERT_NOT_NULL(test, device);
	return device;
}

static int bare_init(struct kunit *test)
{
	atomic_set(&bare_freed, 0);
	return 0;
}

static void bare_exit(struct kunit *test)
{
	ib_unregister_driver(BARE_DRIVER);
}

static void every_way_out_frees_the_device_once(struct kunit *test)
{
	struct fake_device *bystander = fake_device_add(test, 0, NULL);
	struct ib_device *device;

	ib_unregister_device(bare_add(test));
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 1);

	bare_add(test);
	ib_unregister_device_and_put(bare_get(test, "bare0"));
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 2);

	bare_add(test);
	bare_add(test);
	device = bare_get(test, "bare0");
	ib_unregister_device_queued(device);
	ib_unregister_device_queued(device);
	ib_device_put(device);
	ib_unregister_driver(BARE_DRIVER);
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 4);
	KUNIT_EXPECT_TRUE(test, ibdev_is_listed(&bystander->ibdev));
}

static void a_failed_registration_leaves_the_freeing_to_the_driver(struct kunit *test)
{
	static const struct ib_device_ops early = { .query_device = fail_query_device };
	static const struct ib_device_ops late = { .enable_driver = fail_enable };

	KUNIT_EXPECT_EQ(test, PTR_ERR(bare_new("bare0", &early)), -EIO);
	KUNIT_EXPECT_EQ(test, PTR_ERR(bare_new("bare0", &late)), -ENOLINK);
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 2);
	KUNIT_EXPECT_STREQ(test, bare_add(test)->name, "bare0");
}

static void sub_devices_go_singly_or_with_their_parent(struct kunit *test)
{
	struct ib_device *parent = bare_add(test), *sub;

	KUNIT_ASSERT_EQ(test, ib_add_sub_device(parent, RDMA_DEVICE_TYPE_SMI, "one"), 0);
	KUNIT_ASSERT_EQ(test, ib_add_sub_device(parent, RDMA_DEVICE_TYPE_SMI, "two"), 0);
	sub = bare_get(test, "one");
	KUNIT_EXPECT_PTR_EQ(test, sub->parent, parent);
	KUNIT_EXPECT_EQ(test, sub->type, RDMA_DEVICE_TYPE_SMI);
	KUNIT_EXPECT_EQ(test, ib_del_sub_device_and_put(sub), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 1);

	ib_unregister_device(parent);
	KUNIT_EXPECT_EQ(test, atomic_read(&bare_freed), 3);
}

static void bad_sub_device_requests_are_refused(struct kunit *test)
{
	struct ib_device *plain = &fake_device_add(test, 0, NULL)->ibdev;
	struct ib_device *parent = bare_add(test);

	KUNIT_EXPECT_EQ(test, ib_add_sub_device(plain, RDMA_DEVICE_TYPE_SMI, "sub"), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_add_sub_device(parent, RDMA_DEVICE_TYPE_SMI, "a/b"), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_add_sub_device(parent, RDMA_DEVICE_TYPE_SMI, "bare0"), -ENFILE);
	KUNIT_EXPECT_EQ(test, ib_del_sub_device_and_put(bare_get(test, "bare0")), -EOPNOTSUPP);

	ibdev_subs_bar(parent);
	KUNIT_EXPECT_EQ(test, ib_add_sub_device(parent, RDMA_DEVICE_TYPE_SMI, "late"), -EINVAL);
	KUNIT_EXPECT_NULL(test, put(ib_device_get_by_name("late", BARE_DRIVER)));
	KUNIT_EXPECT_EQ(test, refcount_read(&parent->refcount), 1);
}

static struct kunit_case device_removal_cases[] = {
	KUNIT_CASE(every_way_out_frees_the_device_once),
	KUNIT_CASE(a_failed_registration_leaves_the_freeing_to_the_driver),
	KUNIT_CASE(sub_devices_go_singly_or_with_their_parent),
	KUNIT_CASE(bad_sub_device_requests_are_refused),
	{}
};

static struct kunit_suite device_removal_suite = {
	.name = "device_removal",
	.init = bare_init,
	.exit = bare_exit,
	.test_cases = device_removal_cases,
};

kunit_test_suites(&device_registry_suite, &device_removal_suite);
