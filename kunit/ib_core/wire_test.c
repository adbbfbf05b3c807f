// SPDX-License-Identifier: GPL-2.0
/* Packed fields and UD headers, against bytes worked out from the specifications. */
#include <kunit/test.h>
#include <rdma/ib_pack.h>

struct sample {
	u8 nibble;
	__be32 label;
	u8 flag;
	__be64 id;
	__be64 forty_bits;
	u8 gid[16];
};

static const struct sample sample = {
	.nibble = 0xa,
	.label = cpu_to_be32(0x12345),
	.flag = 1,
	.id = cpu_to_be64(0x0102030405060708),
	.forty_bits = cpu_to_be64(0x1122334455),
	.gid = { 0xfe, 0x80, [15] = 9 },
};

#define MEMBER(name, size, word, bit, bits) \
	{ offsetof(struct sample, name), size, word, bit, bits, #name }

/* Bits 28 to 31 of word 0, and the last 16 of word 4, are in no field. */
static const struct ib_field sample_fields[] = {
	MEMBER(nibble, 1, 0, 0, 4),
	MEMBER(label, 4, 0, 4, 20),
	{ RESERVED, .offset_bits = 24, .size_bits = 3 },
	MEMBER(flag, 1, 0, 27, 1),
	MEMBER(id, 8, 1, 0, 64),
	MEMBER(forty_bits, 8, 3, 8, 40),
	MEMBER(gid, 16, 5, 0, 128),
	{ RESERVED, .offset_words = 9, .size_bits = 96 },
};

static const u8 sample_on_ones[48] = {
	0xa1, 0x23, 0x45, 0x1f, 1, 2, 3, 4, 5, 6, 7, 8,
	0xff, 0x11, 0x22, 0x33, 0x44, 0x55, 0xff, 0xff, 0xfe, 0x80, [35] = 9,
};

static void wire_pack_writes_only_its_fields(struct kunit *test)
{
	struct sample from = sample;
	u8 bytes[48];

	from.nibble |= 0x50;
	from.label |= cpu_to_be32(0xfff00000);
	memset(bytes, 0xff, sizeof(bytes));
	ib_pack(sample_fields, ARRAY_SIZE(sample_fields), &from, bytes);
	KUNIT_EXPECT_MEMEQ(test, bytes, sample_on_ones, sizeof(bytes));
}

static void wire_unpack_fills_whole_members(struct kunit *test)
{
	struct sample to;

	memset(&to, 0xff, sizeof(to));
	ib_unpack(sample_fields, ARRAY_SIZE(sample_fields), (void *)sample_on_ones, &to);
	KUNIT_EXPECT_EQ(test, to.nibble, 0xa);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(to.label), 0x12345);
	KUNIT_EXPECT_EQ(test, to.flag, 1);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(to.id), 0x0102030405060708);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(to.forty_bits), 0x1122334455);
	KUNIT_EXPECT_MEMEQ(test, to.gid, sample.gid, 16);
}

static void fill_transport(struct ib_ud_header *header)
{
	header->bth.solicited_event = 1;
	header->bth.pkey = cpu_to_be16(0x8001);
	header->bth.destination_qpn = cpu_to_be32(0xabcdef);
	header->bth.ack_req = 1;
	header->bth.psn = cpu_to_be32(0x7f123456);
	header->deth.qkey = cpu_to_be32(0x80010000);
	header->deth.source_qpn = cpu_to_be32(1);
}

/* 253 bytes of payload and 3 of padding make a packet of 82 words, 280 bytes after the GRH. */
static const u8 infiniband_bytes[72] = {
	0xf0, 0x53, 0x12, 0x34, 0x00, 0x52, 0x56, 0x78,
	0x6a, 0xb1, 0x23, 0x45, 0x01, 0x18, 0x1b, 0x40, 0xfe, [31] = 1, 0xff, [47] = 2,
	0x65, 0xb0, 0x80, 0x01, 0x00, 0xab, 0xcd, 0xef, 0x80, 0x12, 0x34, 0x56,
	0x80, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01,
	0xde, 0xad, 0xbe, 0xef,
};

static void wire_infiniband_header_round_trips(struct kunit *test)
{
	struct ib_ud_header header, read = { .lrh_present = 1 };
	u8 bytes[72];

	KUNIT_ASSERT_EQ(test, ib_ud_header_init(253, 1, 0, 0, 1, 0, 0, 1, &header), 0);
	header.lrh.virtual_lane = 15;
	header.lrh.service_level = 5;
	header.lrh.destination_lid = cpu_to_be16(0x1234);
	header.lrh.source_lid = cpu_to_be16(0x5678);
	header.grh.traffic_class = 0xab;
	header.grh.flow_label = cpu_to_be32(0x12345);
	header.grh.hop_limit = 64;
	header.grh.source_gid = (union ib_gid){ .raw = { 0xfe, [15] = 1 } };
	header.grh.destination_gid = (union ib_gid){ .raw = { 0xff, [15] = 2 } };
	header.immediate_data = cpu_to_be32(0xdeadbeef);
	fill_transport(&header);
	KUNIT_ASSERT_EQ(test, ib_ud_header_pack(&header, bytes), 72);
	KUNIT_EXPECT_MEMEQ(test, bytes, infiniband_bytes, 72);

	KUNIT_ASSERT_EQ(test, ib_ud_header_unpack((void *)infiniband_bytes, &read), 0);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(read.bth.psn), 0x123456);
	memset(bytes, 0, sizeof(bytes));
	KUNIT_ASSERT_EQ(test, ib_ud_header_pack(&read, bytes), 72);
	KUNIT_EXPECT_MEMEQ(test, bytes, infiniband_bytes, 72);
}

static void wire_roce_v2_header_has_its_checksum(struct kunit *test)
{
	static const u8 expected[66] = {
		2, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 1, 0x81, 0x00, 0x60, 0x07, 0x08, 0x00,
		0x45, 0x68, 0x01, 0x34, 0x12, 0x34, 0x40, 0x00, 0x40, 0x11, 0xa3, 0x19,
		192, 0, 2, 1, 192, 0, 2, 2,
		0xc0, 0x00, 0x12, 0xb7, 0x01, 0x20, 0x00, 0x00,
		0x64, 0x80, 0x80, 0x01, 0x00, 0xab, 0xcd, 0xef, 0x80, 0x12, 0x34, 0x56,
		0x80, 0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01,
	};
	struct ib_ud_header header;
	u8 bytes[66];

	KUNIT_ASSERT_EQ(test, ib_ud_header_init(256, 0, 1, 1, 1, 4, 1, 0, &header), 0);
	header.eth.dmac_h[0] = 2;
	header.eth.dmac_l[1] = 2;
	header.eth.smac_h[0] = 2;
	header.eth.smac_l[3] = 1;
	header.vlan = (struct ib_unpacked_vlan){ cpu_to_be16(0x6007), cpu_to_be16(ETH_P_IP) };
	header.ip4.tos = 0x68;
	header.ip4.id = cpu_to_be16(0x1234);
	header.ip4.frag_off = cpu_to_be16(0x4000);
	header.ip4.ttl = 64;
	header.ip4.saddr = cpu_to_be32(0xc0000201);
	header.ip4.daddr = cpu_to_be32(0xc0000202);
	header.ip4.check = ib_ud_ip4_csum(&header);
	KUNIT_EXPECT_EQ(test, (__force u16)ib_ud_ip4_csum(&header), (__force u16)header.ip4.check);
	header.udp.sport = cpu_to_be16(0xc000);
	header.udp.dport = cpu_to_be16(4791);
	fill_transport(&header);
	KUNIT_ASSERT_EQ(test, ib_ud_header_pack(&header, bytes), 66);
	KUNIT_EXPECT_MEMEQ(test, bytes, expected, 66);
}

static void wire_init_chooses_the_headers(struct kunit *test)
{
	struct ib_ud_header header;
	u8 bytes[128];

	KUNIT_ASSERT_EQ(test, ib_ud_header_init(256, 1, 0, 0, 0, 0, 0, 0, &header), 0);
	KUNIT_EXPECT_EQ(test, header.lrh.link_next_header, IB_LNH_IBA_LOCAL);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(header.lrh.packet_length), 72);
	KUNIT_EXPECT_EQ(test, ib_ud_header_pack(&header, bytes), 28);
	KUNIT_EXPECT_EQ(test, ib_ud_header_unpack(bytes, &header), 0);
	KUNIT_EXPECT_EQ(test, header.grh_present, 0);

	KUNIT_ASSERT_EQ(test, ib_ud_header_init(256, 0, 1, 0, 0, 6, 1, 0, &header), 0);
	KUNIT_EXPECT_EQ(test, header.grh.next_header, 17);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(header.grh.payload_length), 288);
	KUNIT_EXPECT_EQ(test, ib_ud_header_pack(&header, bytes), 82);

	KUNIT_EXPECT_EQ(test, ib_ud_header_init(256, 0, 1, 0, 1, 0, 1, 0, &header), -EINVAL);
}

static const struct damage_case {
	const char *name;
	u8 offset;
	u8 value;
} damage_cases[] = {
	{ "link version", 0, 0xf1 }, { "raw packet", 1, 0x51 }, { "IP version", 8, 0x4a },
	{ "next header", 14, 17 }, { "RC opcode", 48, 0x04 }, { "transport version", 49, 0xb1 },
};

KUNIT_ARRAY_PARAM_DESC(damage, damage_cases, name);

static void wire_unpack_refuses_other_packets(struct kunit *test)
{
	const struct damage_case *c = test->param_value;
	struct ib_ud_header header;
	u8 bytes[72];

	memcpy(bytes, infiniband_bytes, sizeof(bytes));
	bytes[c->offset] = c->value;
	KUNIT_EXPECT_EQ(test, ib_ud_header_unpack(bytes, &header), -EINVAL);
}

static struct kunit_case wire_cases[] = {
	KUNIT_CASE(wire_pack_writes_only_its_fields),
	KUNIT_CASE(wire_unpack_fills_whole_members),
	KUNIT_CASE(wire_infiniband_header_round_trips),
	KUNIT_CASE(wire_roce_v2_header_has_its_checksum),
	KUNIT_CASE(wire_init_chooses_the_headers),
	KUNIT_CASE_PARAM(wire_unpack_refuses_other_packets, damage_gen_params),
	{}
};

static struct kunit_suite wire_suite = { .name = "wire_headers", .test_cases = wire_cases };

kunit_test_suite(wire_suite);
