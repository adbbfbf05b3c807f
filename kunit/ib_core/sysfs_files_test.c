// SPDX-License-Identifier: GPL-2.0
/* What the files show that no soft device has: InfiniBand ports, PMA counters, drivers' groups. */
#include <rdma/ib_pma.h>

#include "ib_core/fake/device.h"
#include "sysfs/private.h"

#define ABSENT "(absent)"

/* Reads a file through the sysfs_ops of its folder, and gives the text or the error's name. */
static const char *file_read(struct kunit *test, struct fake_device *fake, const char *path)
{
	char *page = kunit_kzalloc(test, 2 * PAGE_SIZE, GFP_KERNEL);
	struct kernfs_node *node = fake->ibdev.dev.kobj.sd;
	struct kobject *folder = NULL;
	char *rest = page, *name;
	ssize_t len;

	KUNIT_ASSERT_NOT_NULL(test, page);
	strscpy(page, path, PAGE_SIZE);
	while ((name = strsep(&rest, "/"))) {
		folder = node->priv;
		node = kernfs_find_and_get(node, name);
		if (!node)
			return ABSENT;
		/* It stays for as long as the device is registered. */
		kernfs_put(node);
	}

	page = PTR_ALIGN(page, PAGE_SIZE);
	len = folder->ktype->sysfs_ops->show(folder, node->priv, page);
	if (len < 0)
		snprintf(page, PAGE_SIZE, "error %zd", len);
	return page;
}

#define EXPECT_FILE(fake, path, text) KUNIT_EXPECT_STREQ(test, file_read(test, fake, path), text)

static void an_infiniband_port_shows_its_attributes(struct kunit *test)
{
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);
	struct ib_port_attr *attr = &fake->port[2].attr;

	fake->ibdev.node_guid = cpu_to_be64(0x0002c90300001234);
	EXPECT_FILE(fake, "node_guid", "0002:c903:0000:1234\n");
	EXPECT_FILE(fake, "ports/2/lid", "0x12\n");
	EXPECT_FILE(fake, "ports/2/sm_lid", "0x1\n");
	EXPECT_FILE(fake, "ports/2/link_layer", "InfiniBand\n");
	EXPECT_FILE(fake, "ports/2/pkeys/0", "0xffff\n");
	EXPECT_FILE(fake, "ports/2/pkeys/4", ABSENT);
	EXPECT_FILE(fake, "ports/2/gid_attrs/types/0", "IB/RoCE v1\n");
	EXPECT_FILE(fake, "ports/2/gid_attrs/ndevs/0", "error -22");
	EXPECT_FILE(fake, "ports/2/counters/symbol_error", ABSENT);

	attr->state = 77;
	attr->phys_state = 0;
	EXPECT_FILE(fake, "ports/2/state", "77: UNKNOWN\n");
	EXPECT_FILE(fake, "ports/2/phys_state", "0: <unknown>\n");
}

static void the_rate_is_lanes_times_speed(struct kunit *test)
{
	static const struct {
		u8 width;
		u16 speed;
		const char *text;
	} rates[] = {
		{ IB_WIDTH_1X, IB_SPEED_SDR, "2.5 Gb/sec (1X SDR)\n" },
		{ IB_WIDTH_4X, IB_SPEED_DDR, "20 Gb/sec (4X DDR)\n" },
		{ IB_WIDTH_4X, IB_SPEED_FDR10, "40 Gb/sec (4X FDR10)\n" },
		{ IB_WIDTH_4X, IB_SPEED_FDR, "56 Gb/sec (4X FDR)\n" },
		{ IB_WIDTH_2X, IB_SPEED_HDR, "100 Gb/sec (2X HDR)\n" },
		{ IB_WIDTH_12X, IB_SPEED_XDR, "2400 Gb/sec (12X XDR)\n" },
		{ IB_WIDTH_4X, 0, "10 Gb/sec (4X SDR)\n" },
		{ 0, IB_SPEED_QDR, "error -22" },
	};
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, NULL);

	for (unsigned int i = 0; i < ARRAY_SIZE(rates); i++) {
		fake->port[1].attr.active_width = rates[i].width;
		fake->port[1].attr.active_speed = rates[i].speed;
		EXPECT_FILE(fake, "ports/1/rate", rates[i].text);
	}
}

/*
 * An agent with the capabilities in *context, or a dead one if that is NULL. Byte n of PortCounters
 * is n, and of PortCountersExtended 0x80 + n, so a value shows where it was taken from.
 */
static int agent_process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
			     const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			     size_t *size, u16 *pkey_index)
{
	const __be16 *caps = to_fake(device)->context;
	const struct ib_mad_hdr *hdr = &in->mad_hdr;
	u16 attribute = be16_to_cpu(hdr->attr_id);
	u8 *data = (u8 *)out + 64;

	if (!caps || hdr->mgmt_class != 4 || hdr->method != 1 || hdr->class_version != 1)
		return IB_MAD_RESULT_FAILURE;
	if (attribute != 0x01 && ((const u8 *)in)[65] != port)
		return IB_MAD_RESULT_FAILURE;
	for (unsigned int i = 0; i < 128; i++)
		data[i] = attribute == 0x1d ? 0x80 + i : i;
	if (attribute == 0x01)
		memcpy(data + 2, caps, 2);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static struct fake_device *agent_add(struct kunit *test, __be16 *caps)
{
	static const struct ib_device_ops ops = { .process_mad = agent_process_mad };
	struct fake_device *fake = fake_device_alloc(test, RDMA_CORE_CAP_PROT_IB, &ops);

	fake->context = caps;
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	return fake;
}

/* By the offsets in the specification's two tables. Zero means that the counter is not there. */
static const struct {
	const char *name;
	u64 basic, wide;
} pma_values[] = {
	{ "symbol_error", 0x0405 },
	{ "link_error_recovery", 0x06 },
	{ "link_downed", 0x07 },
	{ "port_rcv_errors", 0x0809 },
	{ "port_rcv_remote_physical_errors", 0x0a0b },
	{ "port_rcv_switch_relay_errors", 0x0c0d },
	{ "port_xmit_discards", 0x0e0f },
	{ "port_xmit_constraint_errors", 0x10 },
	{ "port_rcv_constraint_errors", 0x11 },
	{ "local_link_integrity_errors", 0x1 },
	{ "excessive_buffer_overrun_errors", 0x3 },
	{ "VL15_dropped", 0x1617 },
	{ "port_xmit_data", 0x18191a1b, 0x88898a8b8c8d8e8f },
	{ "port_rcv_data", 0x1c1d1e1f, 0x9091929394959697 },
	{ "port_xmit_packets", 0x20212223, 0x98999a9b9c9d9e9f },
	{ "port_rcv_packets", 0x24252627, 0xa0a1a2a3a4a5a6a7 },
	{ "port_xmit_wait", 0x28292a2b },
	{ "unicast_xmit_packets", 0, 0xa8a9aaabacadaeaf },
	{ "unicast_rcv_packets", 0, 0xb0b1b2b3b4b5b6b7 },
	{ "multicast_xmit_packets", 0, 0xb8b9babbbcbdbebf },
	{ "multicast_rcv_packets", 0, 0xc0c1c2c3c4c5c6c7 },
};

static void pma_counters_follow_the_capabilities(struct kunit *test)
{
	static __be16 caps[] = { 0, cpu_to_be16(1 << 10), cpu_to_be16(1 << 9) };

	for (unsigned int level = 0; level < ARRAY_SIZE(caps); level++) {
		struct fake_device *fake = agent_add(test, &caps[level]);

		for (unsigned int i = 0; i < ARRAY_SIZE(pma_values); i++) {
			u64 value = pma_values[i].basic;
			char path[64], text[24] = ABSENT;

			if (pma_values[i].wide && level >= (value ? 1 : 2))
				value = pma_values[i].wide;
			if (value)
				snprintf(text, sizeof(text), "%llu\n", value);
			snprintf(path, sizeof(path), "ports/2/counters/%s", pma_values[i].name);
			KUNIT_EXPECT_STREQ_MSG(test, file_read(test, fake, path), text,
					       "%s at level %u", path, level);
		}
	}
}

static void a_dead_agent_has_basic_counters_that_fail(struct kunit *test)
{
	struct fake_device *fake = agent_add(test, NULL);

	EXPECT_FILE(fake, "ports/1/counters/port_rcv_data", "error -22");
	EXPECT_FILE(fake, "ports/1/counters/unicast_rcv_packets", ABSENT);
}

static const struct rdma_stat_desc stat_descs[] = {
	{ "first" }, { "optional", IB_STAT_FLAG_OPTIONAL }, { "last" },
};

static struct rdma_hw_stats *stats_alloc_device(struct ib_device *device)
{
	return rdma_alloc_hw_stats_struct(stat_descs, ARRAY_SIZE(stat_descs), 1000000);
}

static struct rdma_hw_stats *stats_alloc_port(struct ib_device *device, u32 port)
{
	return stats_alloc_device(device);
}

/* A counter is *context + 10 * port + its index. A negative *context is an error. */
static int stats_get(struct ib_device *device, struct rdma_hw_stats *stats, u32 port, int index)
{
	int base = *(int *)to_fake(device)->context;

	if (base < 0)
		return base;
	for (int i = 0; i < stats->num_counters; i++)
		stats->value[i] = base + 10 * port + i;
	return stats->num_counters;
}

static const struct ib_device_ops stats_ops = {
	.alloc_hw_device_stats = stats_alloc_device,
	.alloc_hw_port_stats = stats_alloc_port,
	.get_hw_stats = stats_get,
};

static void hardware_counters_last_for_their_lifespan(struct kunit *test)
{
	struct fake_device *fake = fake_device_alloc(test, 0, &stats_ops);
	struct rdma_hw_stats *stats;
	int base = 100;

	fake->context = &base;
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	base = 200;
	EXPECT_FILE(fake, "hw_counters/first", "100\n");
	EXPECT_FILE(fake, "hw_counters/lifespan", "1000000\n");
	EXPECT_FILE(fake, "ports/2/hw_counters/optional", ABSENT);
	EXPECT_FILE(fake, "ports/2/hw_counters/last", "122\n");

	stats = ibsysfs_port_hw_stats(&fake->ibdev, 2);
	KUNIT_ASSERT_NOT_NULL(test, stats);
	stats->timestamp -= stats->lifespan + 1;
	EXPECT_FILE(fake, "ports/2/hw_counters/last", "222\n");
	base = -EIO;
	EXPECT_FILE(fake, "ports/2/hw_counters/first", "220\n");
	stats->timestamp -= stats->lifespan + 1;
	EXPECT_FILE(fake, "ports/2/hw_counters/first", "error -5");
	KUNIT_EXPECT_NULL(test, ibsysfs_port_hw_stats(&fake->ibdev, FAKE_PORTS + 1));
}

static void unreadable_counters_fail_the_registration(struct kunit *test)
{
	struct fake_device *fake = fake_device_alloc(test, 0, &stats_ops);
	int base = -EIO;

	fake->context = &base;
	KUNIT_EXPECT_EQ(test, fake_device_register(fake), -EIO);
	KUNIT_EXPECT_FALSE(test, device_is_registered(&fake->ibdev.dev));
}

static ssize_t mine_show(struct ib_device *device, u32 port, struct ib_port_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "%s/%u\n", device->name, port);
}

static ssize_t board_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", rdma_device_to_ibdev(dev)->name);
}

static umode_t on_port_two(struct kobject *kobj, struct attribute *attr, int index)
{
	u32 port;

	return ib_port_sysfs_get_ibdev_kobj(kobj, &port) && port == 2 ? attr->mode : 0;
}

static IB_PORT_ATTR_RO(mine);
static DEVICE_ATTR_RO(board);
static struct attribute *mine_files[] = { &ib_port_attr_mine.attr, NULL };
static struct attribute *board_files[] = { &dev_attr_board.attr, NULL };

static void drivers_and_clients_add_their_own_files(struct kunit *test)
{
	static const struct attribute_group board = { .attrs = board_files };
	static const struct attribute_group driver = {
		.attrs = mine_files, .is_visible = on_port_two
	};
	static const struct attribute_group client = { .name = "client", .attrs = mine_files };
	static const struct attribute_group *drivers[] = { &driver, NULL };
	static const struct attribute_group *clients[] = { &client, NULL };
	static const struct ib_device_ops ops = { .device_group = &board, .port_groups = drivers };
	struct fake_device *fake = fake_device_add(test, 0, &ops);

	EXPECT_FILE(fake, "board", "fake0\n");
	EXPECT_FILE(fake, "ports/1/mine", ABSENT);
	EXPECT_FILE(fake, "ports/2/mine", "fake0/2\n");

	KUNIT_EXPECT_EQ(test, ib_port_register_client_groups(&fake->ibdev, 3, clients), -EINVAL);
	KUNIT_ASSERT_EQ(test, ib_port_register_client_groups(&fake->ibdev, 1, clients), 0);
	EXPECT_FILE(fake, "ports/1/client/mine", "fake0/1\n");
	ib_port_unregister_client_groups(&fake->ibdev, 1, clients);
	EXPECT_FILE(fake, "ports/1/client/mine", ABSENT);
}

static struct kunit_case sysfs_files_cases[] = {
	KUNIT_CASE(an_infiniband_port_shows_its_attributes),
	KUNIT_CASE(the_rate_is_lanes_times_speed),
	KUNIT_CASE(pma_counters_follow_the_capabilities),
	KUNIT_CASE(a_dead_agent_has_basic_counters_that_fail),
	KUNIT_CASE(hardware_counters_last_for_their_lifespan),
	KUNIT_CASE(unreadable_counters_fail_the_registration),
	KUNIT_CASE(drivers_and_clients_add_their_own_files),
	{}
};

static struct kunit_suite sysfs_files_suite = {
	.name = "sysfs_files",
	.test_cases = sysfs_files_cases,
};

kunit_test_suite(sysfs_files_suite);
