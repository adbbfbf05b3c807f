// SPDX-License-Identifier: GPL-2.0
/* IPoIB's questions about virtual functions, on their way to the driver. */
#include "ib_core/verbs/rig.h"

#define VF 5
#define PORT 2
#define GUID 0x0002c90300aabbccULL

static int check_vf(int vf, u32 port)
{
	return vf == VF && port == PORT ? 0 : -ERANGE;
}

static int set_link_state(struct ib_device *device, int vf, u32 port, int state)
{
	return state == IFLA_VF_LINK_STATE_DISABLE ? check_vf(vf, port) : -EDOM;
}

static int set_guid(struct ib_device *device, int vf, u32 port, u64 guid, int type)
{
	return guid == GUID && type == IFLA_VF_IB_PORT_GUID ? check_vf(vf, port) : -EDOM;
}

static int get_config(struct ib_device *device, int vf, u32 port, struct ifla_vf_info *info)
{
	info->linkstate = IFLA_VF_LINK_STATE_ENABLE;
	return check_vf(vf, port);
}

static int get_stats(struct ib_device *device, int vf, u32 port, struct ifla_vf_stats *stats)
{
	stats->rx_packets = 7;
	return check_vf(vf, port);
}

static int get_guid(struct ib_device *device, int vf, u32 port, struct ifla_vf_guid *node_guid,
		    struct ifla_vf_guid *port_guid)
{
	node_guid->guid = GUID;
	port_guid->guid = GUID + 1;
	return check_vf(vf, port);
}

static void a_driver_without_vfs_refuses(struct kunit *test)
{
	struct ib_device *device = ((struct rig *)test->priv)->device;

	KUNIT_EXPECT_EQ(test, ib_set_vf_link_state(device, VF, PORT, 0), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_set_vf_guid(device, VF, PORT, GUID, 0), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_get_vf_config(device, VF, PORT, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_get_vf_stats(device, VF, PORT, NULL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, ib_get_vf_guid(device, VF, PORT, NULL, NULL), -EOPNOTSUPP);
}

static void settings_reach_the_driver(struct kunit *test)
{
	struct ib_device *device = ((struct rig *)test->priv)->device;
	const int off = IFLA_VF_LINK_STATE_DISABLE, type = IFLA_VF_IB_PORT_GUID;

	device->ops.set_vf_link_state = set_link_state;
	device->ops.set_vf_guid = set_guid;
	KUNIT_EXPECT_EQ(test, ib_set_vf_link_state(device, VF, PORT, off), 0);
	KUNIT_EXPECT_EQ(test, ib_set_vf_link_state(device, VF + 1, PORT, off), -ERANGE);
	KUNIT_EXPECT_NOT_NULL(test, strstr(rig_why(test), "refused state 2 for VF 6"));
	KUNIT_EXPECT_EQ(test, ib_set_vf_guid(device, VF, PORT, GUID, type), 0);
	KUNIT_EXPECT_EQ(test, ib_set_vf_guid(device, VF, PORT, 1, type), -EDOM);
	KUNIT_EXPECT_NOT_NULL(test, strstr(rig_why(test), "refused port GUID 0x1 for VF 5"));
}

static void answers_come_from_the_driver(struct kunit *test)
{
	struct ib_device *device = ((struct rig *)test->priv)->device;
	struct ifla_vf_guid node = {}, port = {};
	struct ifla_vf_stats stats = {};
	struct ifla_vf_info info = {};

	device->ops.get_vf_config = get_config;
	device->ops.get_vf_stats = get_stats;
	device->ops.get_vf_guid = get_guid;
	KUNIT_EXPECT_EQ(test, ib_get_vf_config(device, VF, PORT, &info), 0);
	KUNIT_EXPECT_EQ(test, info.linkstate, IFLA_VF_LINK_STATE_ENABLE);
	KUNIT_EXPECT_EQ(test, ib_get_vf_config(device, VF, 1, &info), -ERANGE);
	KUNIT_EXPECT_EQ(test, ib_get_vf_stats(device, VF, PORT, &stats), 0);
	KUNIT_EXPECT_EQ(test, stats.rx_packets, 7);
	KUNIT_EXPECT_EQ(test, ib_get_vf_guid(device, VF, PORT, &node, &port), 0);
	KUNIT_EXPECT_EQ(test, node.guid, GUID);
	KUNIT_EXPECT_EQ(test, port.guid, GUID + 1);
}

static struct kunit_case verbs_netdev_cases[] = {
	KUNIT_CASE(a_driver_without_vfs_refuses),
	KUNIT_CASE(settings_reach_the_driver),
	KUNIT_CASE(answers_come_from_the_driver),
	{}
};

static struct kunit_suite verbs_netdev_suite = {
	.name = "verbs_netdev",
	.init = verbs_rig_init,
	.exit = verbs_rig_exit,
	.test_cases = verbs_netdev_cases,
};

kunit_test_suite(verbs_netdev_suite);
