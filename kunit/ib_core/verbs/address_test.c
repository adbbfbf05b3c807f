// SPDX-License-Identifier: GPL-2.0
/* Address vectors and handles: who holds the source GID, and where a reply goes. */
#include <rdma/ib_cache.h>

#include "ib_core/verbs/rig.h"
#include "verbs/private.h"

static struct rdma_ah_attr global_route(u32 port)
{
	return (struct rdma_ah_attr){
		.type = RDMA_AH_ATTR_TYPE_IB, .port_num = port, .ah_flags = IB_AH_GRH,
	};
}

static struct rdma_ah_attr owning_route(struct kunit *test, u32 port)
{
	const struct ib_gid_attr *source;
	struct rdma_ah_attr attr = global_route(port);
	struct rig *rig = test->priv;
	union ib_gid peer = {};

	source = rdma_get_gid_attr(rig->device, port, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, source);
	rdma_move_grh_sgid_attr(&attr, &peer, 0, 1, 0, source);
	return attr;
}

static void vectors_own_their_source_gid(struct kunit *test)
{
	struct rdma_ah_attr one = owning_route(test, 1), two = owning_route(test, 2), copy;
	struct rig *rig = test->priv;

	memset(&copy, 0x5a, sizeof(copy));
	rdma_copy_ah_attr(&copy, &one);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 2);

	rdma_replace_ah_attr(&copy, &two);
	rdma_replace_ah_attr(&copy, &copy);
	KUNIT_EXPECT_EQ(test, copy.port_num, 2);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 2);

	rdma_move_ah_attr(&copy, &one);
	KUNIT_EXPECT_NULL(test, one.grh.sgid_attr);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 1);

	rdma_destroy_ah_attr(&copy);
	rdma_destroy_ah_attr(&copy);
	rdma_destroy_ah_attr(&two);
}

static int modify_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	return attr->sl ? -EIO : 0;
}

static void handle_holds_its_pd_and_source_gid(struct kunit *test)
{
	struct rdma_ah_attr by_index = global_route(1), owning = owning_route(test, 2);
	struct rig *rig = test->priv;
	struct ib_ah *ah = rdma_create_ah(rig->pd, &by_index, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	KUNIT_EXPECT_NULL(test, by_index.grh.sgid_attr);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	RIG_EXPECT_USES(test, rig->pd, 1);

	rig->device->ops.modify_ah = modify_ah;
	owning.sl = 1;
	KUNIT_EXPECT_EQ(test, rdma_modify_ah(ah, &owning), -EIO);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	owning.sl = 0;
	KUNIT_EXPECT_EQ(test, rdma_modify_ah(ah, &owning), 0);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 0);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 2);

	rdma_destroy_ah_attr(&owning);
	KUNIT_EXPECT_EQ(test, rdma_destroy_ah_user(ah, 0, NULL), 0);
}

static int refuse_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	return -EIO;
}

static void bad_vectors_make_no_handle(struct kunit *test)
{
	struct rdma_ah_attr attr = global_route(3);
	struct rig *rig = test->priv;
	struct ib_udata udata = {};

	KUNIT_EXPECT_EQ(test, PTR_ERR(rdma_create_ah(rig->pd, &attr, 0)), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "create AH: port 3 does not exist; the device has ports 1 to 2");

	attr = owning_route(test, 2);
	attr.port_num = 1;
	KUNIT_EXPECT_EQ(test, PTR_ERR(rdma_create_ah(rig->pd, &attr, 0)), -EINVAL);
	KUNIT_EXPECT_STREQ(test, rig_why(test),
			   "create AH: GID index 0 of port 1 comes with entry 0 of port 2");
	rdma_destroy_ah_attr(&attr);

	KUNIT_EXPECT_EQ(test, PTR_ERR(rdma_create_user_ah(rig->pd, &attr, &udata)), -EOPNOTSUPP);
	rig->device->ops.create_ah = refuse_ah;
	KUNIT_EXPECT_EQ(test, PTR_ERR(rdma_create_ah(rig->pd, &attr, 0)), -EIO);
}

static void some_macs_follow_from_the_gid(struct kunit *test)
{
	static const struct {
		u8 gid[16], mac[ETH_ALEN];
	} cases[] = {
		/* RFC 2464, section 7; RFC 1112, section 6.4; RFC 4291, appendix A */
		{ { 0xff, 0x0e, [12] = 1, 2, 3, 4 }, { 0x33, 0x33, 1, 2, 3, 4 } },
		{ { [10] = 0xff, 0xff, 239, 0x81, 2, 3 }, { 0x01, 0x00, 0x5e, 1, 2, 3 } },
		{ { 0xfe, 0x80, [8] = 0x36, 0x56, 0x78, 0xff, 0xfe, 0x9a, 0xbc, 0xde },
		  { 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde } },
	};
	const struct ib_gid_attr version_1 = { .gid_type = IB_GID_TYPE_ROCE };

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct rdma_ah_attr attr = { .grh.sgid_attr = &version_1 };
		struct verbs_av av = { .attr = &attr };

		memcpy(&attr.grh.dgid, cases[i].gid, sizeof(attr.grh.dgid));
		KUNIT_EXPECT_EQ(test, verbs_av_find_mac(&av), 0);
		KUNIT_EXPECT_MEMEQ(test, attr.roce.dmac, cases[i].mac, ETH_ALEN);
	}
}

static void ipv4_is_told_from_a_grh(struct kunit *test)
{
	/* UDP from 192.168.0.1 to 192.168.0.199, with a right checksum. */
	static const u8 ipv4[] = {
		0x45, 0x00, 0x00, 0x73, 0x00, 0x00, 0x40, 0x00, 0x40, 0x11,
		0xb8, 0x61, 0xc0, 0xa8, 0x00, 0x01, 0xc0, 0xa8, 0x00, 0xc7,
	};
	static const u8 sender[16] = { [10] = 0xff, 0xff, 192, 168, 0, 1 };
	union rdma_network_hdr hdr = {};
	union ib_gid sgid, dgid;

	KUNIT_EXPECT_EQ(test, ib_get_rdma_header_version(&hdr), 0);
	memcpy(&hdr.roce4grh, ipv4, sizeof(ipv4));
	KUNIT_EXPECT_EQ(test, ib_get_rdma_header_version(&hdr), 4);
	hdr.ibgrh.version_tclass_flow = cpu_to_be32(0x60000000);
	KUNIT_EXPECT_EQ_MSG(test, ib_get_rdma_header_version(&hdr), 4, "stale bytes before IPv4");

	KUNIT_EXPECT_EQ(test, ib_get_gids_from_rdma_hdr(&hdr, RDMA_NETWORK_IPV4, &sgid, &dgid), 0);
	KUNIT_EXPECT_MEMEQ(test, sgid.raw, sender, sizeof(sender));
	KUNIT_EXPECT_EQ(test, dgid.raw[15], 199);
	KUNIT_EXPECT_EQ(test, ib_get_gids_from_rdma_hdr(&hdr, 99, &sgid, &dgid), -EINVAL);

	hdr.roce4grh.ttl++;
	KUNIT_EXPECT_EQ_MSG(test, ib_get_rdma_header_version(&hdr), 6, "a GID much like IPv4");
}

static void local_reply_goes_to_the_senders_lid(struct kunit *test)
{
	struct ib_wc wc = { .slid = 9, .sl = 3, .dlid_path_bits = 1 };
	struct rig *rig = test->priv;
	struct rdma_ah_attr attr;

	KUNIT_ASSERT_EQ(test, ib_init_ah_attr_from_wc(rig->device, 2, &wc, NULL, &attr), 0);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_dlid(&attr), 9);
	KUNIT_EXPECT_EQ(test, rdma_ah_get_path_bits(&attr), 1);
	KUNIT_EXPECT_EQ(test, attr.sl, 3);
	KUNIT_EXPECT_EQ(test, attr.port_num, 2);
	KUNIT_EXPECT_EQ(test, attr.ah_flags, 0);
	KUNIT_EXPECT_EQ(test, ib_init_ah_attr_from_wc(rig->device, 3, &wc, NULL, &attr), -EINVAL);
}

static void global_reply_turns_the_grh_round(struct kunit *test)
{
	struct ib_wc wc = { .slid = 9, .wc_flags = IB_WC_GRH };
	struct rig *rig = test->priv;
	struct ib_grh grh = {
		.version_tclass_flow = cpu_to_be32(0x6ab12345),
		.sgid.raw = { 0xfe, 0x80, [15] = 9 },
		.dgid = rig->fake->port[1].gids[0],
	};
	struct rdma_ah_attr attr;
	struct ib_ah *ah;

	ah = ib_create_ah_from_wc(rig->pd, &wc, &grh, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, ah);
	KUNIT_EXPECT_EQ(test, rdma_query_ah(ah, &attr), 0);
	KUNIT_EXPECT_MEMEQ(test, &attr.grh.dgid, &grh.sgid, sizeof(grh.sgid));
	KUNIT_EXPECT_EQ(test, attr.grh.traffic_class, 0xab);
	KUNIT_EXPECT_EQ(test, attr.grh.flow_label, 0x12345);
	KUNIT_EXPECT_EQ(test, attr.grh.hop_limit, 0xff);
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 1), 1);
	rdma_destroy_ah(ah, 0);

	KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(ib_create_ah_from_wc(rig->pd, &wc, &grh, 2)), -ENOENT,
			    "the other port's GID");
	grh.dgid.global.interface_id = cpu_to_be64(0x0200000000000002);
	KUNIT_ASSERT_EQ_MSG(test, ib_init_ah_attr_from_wc(rig->device, 2, &wc, &grh, &attr), 0,
			    "the SA's well-known GUID");
	KUNIT_EXPECT_EQ(test, rig_gid_users(rig, 2), 1);
	rdma_destroy_ah_attr(&attr);
}

static struct kunit_case verbs_address_cases[] = {
	KUNIT_CASE(vectors_own_their_source_gid),
	KUNIT_CASE(handle_holds_its_pd_and_source_gid),
	KUNIT_CASE(bad_vectors_make_no_handle),
	KUNIT_CASE(some_macs_follow_from_the_gid),
	KUNIT_CASE(ipv4_is_told_from_a_grh),
	KUNIT_CASE(local_reply_goes_to_the_senders_lid),
	KUNIT_CASE(global_reply_turns_the_grh_round),
	{}
};

static struct kunit_suite verbs_address_suite = {
	.name = "verbs_address",
	.init = verbs_rig_init,
	.exit = verbs_rig_exit,
	.test_cases = verbs_address_cases,
};

kunit_test_suite(verbs_address_suite);
