// SPDX-License-Identifier: GPL-2.0
/* A RoCE port's table, and its adapter's copy, as the addresses of its netdev come and go. */
#include <net/ipv6.h>
#include <rdma/lag.h>

#include "ib_core/fake/device.h"
#include "ib_core/fake/netdev.h"
#include "roce/port.h"

#define BOTH_VERSIONS (RDMA_CORE_CAP_PROT_ROCE | RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP)
#define V1 IB_GID_TYPE_ROCE
#define V2 IB_GID_TYPE_ROCE_UDP_ENCAP
/* Two slots are reserved, and each address takes two. */
#define MAX_ADDRESSES (FAKE_GIDS / 2 - 1)

struct bench {
	struct kunit *test;
	struct fake_device *fake;
	struct fake_netdev *net;
	struct {
		bool used;
		u8 mac[ETH_ALEN];
	} adapter[FAKE_GIDS];
	int add_error;
};

static int bench_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct bench *bench = to_fake(attr->device)->context;

	if (bench->add_error)
		return bench->add_error;
	KUNIT_EXPECT_FALSE(bench->test, bench->adapter[attr->index].used);
	bench->adapter[attr->index].used = true;
	*context = &bench->adapter[attr->index];
	return rdma_read_gid_l2_fields(attr, NULL, bench->adapter[attr->index].mac);
}

static int bench_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct bench *bench = to_fake(attr->device)->context;

	KUNIT_EXPECT_PTR_EQ(bench->test, *context, (void *)&bench->adapter[attr->index]);
	KUNIT_EXPECT_TRUE(bench->test, bench->adapter[attr->index].used);
	bench->adapter[attr->index].used = false;
	return 0;
}

static int bench_init(struct kunit *test)
{
	static const struct ib_device_ops ops = {
		.add_gid = bench_add_gid,
		.del_gid = bench_del_gid,
	};
	struct bench *bench = kunit_kzalloc(test, sizeof(*bench), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bench);
	test->priv = bench;
	bench->test = test;
	bench->net = fake_netdev_add(test, ARPHRD_ETHER);
	bench->fake = fake_device_alloc(test, BOTH_VERSIONS, &ops);
	bench->fake->context = bench;
	KUNIT_ASSERT_EQ(test, ib_device_set_netdev(&bench->fake->ibdev, bench->net->netdev, 1), 0);
	roce_flush();
	return fake_device_register(bench->fake);
}

static void address(struct bench *bench, int command, u8 host)
{
	fake_netdev_address(bench->test, bench->net, command, FAKE_IP(host), 32);
	roce_flush();
}

static void set_mac(struct bench *bench, u8 last)
{
	struct sockaddr mac = { .sa_family = ARPHRD_ETHER };
	int err;

	mac.sa_data[0] = 0x02;
	mac.sa_data[5] = last;
	scoped_guard(rtnl)
		err = dev_set_mac_address(bench->net->netdev, &mac, NULL);
	KUNIT_ASSERT_EQ(bench->test, err, 0);
	roce_flush();
}

static int slot_of(struct bench *bench, u8 host, enum ib_gid_type type)
{
	const struct ib_gid_attr *attr;
	union ib_gid gid;
	int index;

	ipv6_addr_set_v4mapped(FAKE_IP(host), (struct in6_addr *)&gid);
	attr = rdma_find_gid(&bench->fake->ibdev, &gid, type, bench->net->netdev);
	if (IS_ERR(attr))
		return PTR_ERR(attr);
	index = attr->index;
	rdma_put_gid_attr(attr);
	return index;
}

static void release(void *attr)
{
	rdma_put_gid_attr(attr);
	roce_flush();
}

/* The reference lasts until the test ends, or until let_go(). */
static const struct ib_gid_attr *hold(struct bench *bench, int index)
{
	const struct ib_gid_attr *attr = rdma_get_gid_attr(&bench->fake->ibdev, 1, index);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(bench->test, attr);
	KUNIT_ASSERT_EQ(bench->test, kunit_add_action_or_reset(bench->test, release, (void *)attr),
			0);
	return attr;
}

static void let_go(struct bench *bench, const struct ib_gid_attr *attr)
{
	kunit_release_action(bench->test, release, (void *)attr);
}

static void roce_default_gids_come_first(struct kunit *test)
{
	static const u8 eui64[16] = { 0xfe, 0x80, [11] = 0xff, 0xfe, [15] = 0x01 };
	struct bench *bench = test->priv;
	const struct ib_gid_attr *v1 = hold(bench, 0), *v2 = hold(bench, 1);
	union ib_gid gid;
	u16 vlan;

	KUNIT_EXPECT_EQ(test, v1->gid_type, V1);
	KUNIT_EXPECT_EQ(test, v2->gid_type, V2);
	KUNIT_EXPECT_MEMEQ(test, &v1->gid, eui64, sizeof(eui64));
	KUNIT_EXPECT_MEMEQ(test, &v2->gid, eui64, sizeof(eui64));
	KUNIT_EXPECT_PTR_EQ(test, rdma_read_gid_hw_context(v2), (void *)&bench->adapter[1]);
	KUNIT_EXPECT_EQ(test, rdma_read_gid_l2_fields(v2, &vlan, NULL), 0);
	KUNIT_EXPECT_EQ(test, vlan, 0xffff);
	KUNIT_EXPECT_EQ(test, rdma_query_gid(&bench->fake->ibdev, 2, 0, &gid), -ENOENT);
}

static void roce_slots_follow_the_order_of_changes(struct kunit *test)
{
	struct bench *bench = test->priv;

	fake_netdev_address(test, bench->net, RTM_NEWADDR, FAKE_IP(9), 32);
	fake_netdev_address(test, bench->net, RTM_NEWADDR, FAKE_IP(5), 32);
	fake_netdev_address(test, bench->net, RTM_DELADDR, FAKE_IP(9), 32);
	address(bench, RTM_NEWADDR, 7);

	KUNIT_EXPECT_EQ(test, slot_of(bench, 9, V1), -ENOENT);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 7, V1), 2);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 7, V2), 3);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 5, V1), 4);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 5, V2), 5);
}

static void roce_returning_address_gets_its_old_slot(struct kunit *test)
{
	struct bench *bench = test->priv;

	address(bench, RTM_NEWADDR, 1);
	address(bench, RTM_NEWADDR, 2);
	address(bench, RTM_DELADDR, 1);
	address(bench, RTM_DELADDR, 2);

	address(bench, RTM_NEWADDR, 2);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 2, V2), 5);
	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V2), 3);
}

static void roce_slot_is_freed_with_its_last_user(struct kunit *test)
{
	struct bench *bench = test->priv;
	const struct ib_gid_attr *held;
	struct net_device *netdev;
	union ib_gid gid;

	address(bench, RTM_NEWADDR, 1);
	held = hold(bench, 3);
	address(bench, RTM_DELADDR, 1);

	KUNIT_EXPECT_FALSE(test, bench->adapter[3].used);
	KUNIT_EXPECT_EQ(test, rdma_query_gid(&bench->fake->ibdev, 1, 3, &gid), -ENOENT);
	KUNIT_EXPECT_EQ(test, rdma_read_gid_l2_fields(held, NULL, NULL), -ENODEV);
	scoped_guard(rcu)
		netdev = rdma_read_gid_attr_ndev_rcu(held);
	KUNIT_EXPECT_EQ(test, PTR_ERR(netdev), -EINVAL);

	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V1), 2);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V2), 4);

	/* Of the two slots that it has had, the later is its own. */
	let_go(bench, held);
	address(bench, RTM_DELADDR, 1);
	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V2), 4);

	address(bench, RTM_NEWADDR, 2);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 2, V1), 3);
}

static void roce_full_table_admits_the_waiting_address(struct kunit *test)
{
	struct bench *bench = test->priv;
	const struct ib_gid_attr *held;

	for (u8 host = 1; host <= MAX_ADDRESSES + 1; host++)
		address(bench, RTM_NEWADDR, host);
	KUNIT_EXPECT_EQ(test, slot_of(bench, MAX_ADDRESSES, V2), FAKE_GIDS - 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, MAX_ADDRESSES + 1, V1), -ENOENT);

	held = hold(bench, 3);
	address(bench, RTM_DELADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, MAX_ADDRESSES + 1, V1), 2);
	KUNIT_EXPECT_EQ(test, slot_of(bench, MAX_ADDRESSES + 1, V2), -ENOENT);
	let_go(bench, held);
	KUNIT_EXPECT_EQ(test, slot_of(bench, MAX_ADDRESSES + 1, V2), 3);
}

static void roce_address_with_two_prefixes_goes_with_the_last(struct kunit *test)
{
	struct bench *bench = test->priv;

	fake_netdev_address(test, bench->net, RTM_NEWADDR, FAKE_IP(1), 24);
	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_FALSE(test, bench->adapter[4].used);

	address(bench, RTM_DELADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V2), 3);
	fake_netdev_address(test, bench->net, RTM_DELADDR, FAKE_IP(1), 24);
	roce_flush();
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V2), -ENOENT);
}

static void roce_new_mac_reaches_the_adapter(struct kunit *test)
{
	struct bench *bench = test->priv;

	address(bench, RTM_NEWADDR, 1);
	address(bench, RTM_NEWADDR, 2);
	address(bench, RTM_DELADDR, 1);
	set_mac(bench, 0x77);

	KUNIT_EXPECT_EQ(test, hold(bench, 0)->gid.raw[15], 0x77);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 2, V2), 5);
	KUNIT_EXPECT_EQ(test, bench->adapter[5].mac[5], 0x77);
}

static void roce_default_gid_waits_for_its_slot(struct kunit *test)
{
	struct bench *bench = test->priv;
	const struct ib_gid_attr *held = hold(bench, 0);

	set_mac(bench, 0x77);
	KUNIT_EXPECT_FALSE(test, bench->adapter[0].used);
	KUNIT_EXPECT_EQ(test, hold(bench, 1)->gid_type, V2);
	KUNIT_EXPECT_FALSE(test, bench->adapter[2].used);

	let_go(bench, held);
	KUNIT_EXPECT_EQ(test, hold(bench, 0)->gid.raw[15], 0x77);
}

static void roce_gid_that_the_driver_refused_is_offered_again(struct kunit *test)
{
	struct bench *bench = test->priv;

	bench->add_error = -EIO;
	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V1), -ENOENT);

	bench->add_error = 0;
	rdma_roce_rescan_device(&bench->fake->ibdev);
	KUNIT_EXPECT_EQ(test, slot_of(bench, 1, V1), 2);
}

static void roce_driver_swaps_the_netdev(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct fake_netdev *other = fake_netdev_add(test, ARPHRD_ETHER);
	struct ib_device *device = &bench->fake->ibdev;
	const struct ib_gid_attr *attr;

	address(bench, RTM_NEWADDR, 1);
	KUNIT_EXPECT_EQ(test, ib_device_set_netdev(device, other->netdev, 1), 0);
	roce_del_all_netdev_gids(device, 1, bench->net->netdev);
	KUNIT_EXPECT_FALSE(test, bench->adapter[0].used);
	KUNIT_EXPECT_FALSE(test, bench->adapter[3].used);

	rdma_roce_rescan_port(device, 1);
	KUNIT_EXPECT_EQ(test, ib_device_set_netdev(device, NULL, 1), 0);

	/* A GID in use does not keep its netdev from unregistering. */
	attr = rdma_get_gid_attr(device, 1, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr);
	KUNIT_EXPECT_PTR_EQ(test, rcu_access_pointer(attr->ndev), other->netdev);
	fake_netdev_remove(test, other);
	KUNIT_EXPECT_NULL(test, rcu_access_pointer(attr->ndev));
	rdma_put_gid_attr(attr);
}

static void roce_unregistration_empties_the_adapter(struct kunit *test)
{
	struct bench *bench = test->priv;

	address(bench, RTM_NEWADDR, 1);
	fake_device_unregister(bench->fake);
	address(bench, RTM_NEWADDR, 2);
	for (int index = 0; index < FAKE_GIDS; index++)
		KUNIT_EXPECT_FALSE_MSG(test, bench->adapter[index].used, "slot %d", index);
}

static void roce_lag_has_no_choice_without_a_bond(struct kunit *test)
{
	struct bench *bench = test->priv;
	struct rdma_ah_attr ah = { .type = RDMA_AH_ATTR_TYPE_ROCE, .grh.flow_label = 1 };
	struct ib_device *device = &bench->fake->ibdev;

	address(bench, RTM_NEWADDR, 1);
	ah.grh.sgid_attr = hold(bench, 3);
	KUNIT_EXPECT_NULL(test, rdma_lag_get_ah_roce_slave(device, &ah, GFP_KERNEL));
	address(bench, RTM_DELADDR, 1);
	KUNIT_EXPECT_PTR_EQ(test, rdma_lag_get_ah_roce_slave(device, &ah, GFP_KERNEL),
			    ERR_PTR(-EINVAL));
}

static void choose_member(struct bench *bench, struct rdma_ah_attr *ah)
{
	struct net_device *bond = bench->net->netdev, *member;

	guard(rtnl)();
	bond->flags |= IFF_MASTER;
	bond->priv_flags |= IFF_BONDING;
	member = rdma_lag_get_ah_roce_slave(&bench->fake->ibdev, ah, GFP_KERNEL);
	bond->flags &= ~IFF_MASTER;
	bond->priv_flags &= ~IFF_BONDING;

	KUNIT_EXPECT_PTR_EQ(bench->test, member, bond);
	if (!IS_ERR(member))
		rdma_lag_put_ah_roce_slave(member);
}

static void roce_lag_shows_the_bond_the_headers_of_the_flow(struct kunit *test)
{
	static const u8 ipv4[] = {
		2, 0, 0, 0, 0, 9, 2, 0, 0, 0, 0, 1, 0x08, 0x00,
		0x45, 0, 0, 28, 0, 0, 0, 0, 0, 17, 0, 0, 192, 0, 2, 1, 192, 0, 2, 9,
		0xc1, 0x23, 0x12, 0xb7, 0, 8, 0, 0,
	};
	static const u8 ipv6[] = {
		2, 0, 0, 0, 0, 9, 2, 0, 0, 0, 0, 1, 0x86, 0xdd,
		0x60, 0, 0x01, 0x23, 0, 8, 17, 0,
		0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xfe, 0, 0, 1,
		0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9,
		0xc1, 0x23, 0x12, 0xb7, 0, 8, 0, 0,
	};
	struct rdma_ah_attr ah = {
		.type = RDMA_AH_ATTR_TYPE_ROCE,
		.grh.flow_label = 0x123,
		.grh.dgid.raw = { 0xfe, 0x80, [15] = 9 },
		.roce.dmac = { 2, 0, 0, 0, 0, 9 },
	};
	struct bench *bench = test->priv;

	ah.grh.sgid_attr = hold(bench, 1);
	choose_member(bench, &ah);
	KUNIT_EXPECT_MEMEQ(test, bench->net->hashed, ipv6, sizeof(ipv6));

	address(bench, RTM_NEWADDR, 1);
	ah.grh.sgid_attr = hold(bench, 3);
	ipv6_addr_set_v4mapped(FAKE_IP(9), (struct in6_addr *)&ah.grh.dgid);
	choose_member(bench, &ah);
	KUNIT_EXPECT_MEMEQ(test, bench->net->hashed, ipv4, sizeof(ipv4));
}

static struct kunit_case roce_cases[] = {
	KUNIT_CASE(roce_default_gids_come_first),
	KUNIT_CASE(roce_slots_follow_the_order_of_changes),
	KUNIT_CASE(roce_returning_address_gets_its_old_slot),
	KUNIT_CASE(roce_slot_is_freed_with_its_last_user),
	KUNIT_CASE(roce_full_table_admits_the_waiting_address),
	KUNIT_CASE(roce_address_with_two_prefixes_goes_with_the_last),
	KUNIT_CASE(roce_new_mac_reaches_the_adapter),
	KUNIT_CASE(roce_default_gid_waits_for_its_slot),
	KUNIT_CASE(roce_gid_that_the_driver_refused_is_offered_again),
	KUNIT_CASE(roce_driver_swaps_the_netdev),
	KUNIT_CASE(roce_unregistration_empties_the_adapter),
	KUNIT_CASE(roce_lag_has_no_choice_without_a_bond),
	KUNIT_CASE(roce_lag_shows_the_bond_the_headers_of_the_flow),
	{}
};

static struct kunit_suite roce_suite = {
	.name = "roce_gids",
	.init = bench_init,
	.test_cases = roce_cases,
};

kunit_test_suite(roce_suite);
