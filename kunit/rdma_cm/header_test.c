// SPDX-License-Identifier: GPL-2.0
/* The IP CM header, against bytes laid out by hand from the specification. */
#include <kunit/test.h>
#include <linux/inet.h>

#include "address.h"

struct header_case {
	const char *src, *dst;
	u16 port;
	u8 wire[CMA_HEADER_SIZE];
};

static const struct header_case header_cases[] = {
	{ "192.0.2.2", "198.51.100.1", 0xabcd, {
		0x00, 0x40, 0xab, 0xcd,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 192, 0, 2, 2,
		0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 198, 51, 100, 1 } },
	{ "2001:db8::1:2", "fe80::a0b:c0d:e0f:1011", 1023, {
		0x00, 0x60, 0x03, 0xff,
		0x20, 0x01, 0x0d, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 2,
		0xfe, 0x80, 0, 0, 0, 0, 0, 0, 10, 11, 12, 13, 14, 15, 16, 17 } },
};

KUNIT_ARRAY_PARAM_DESC(header, header_cases, src);

static void parse(struct kunit *test, union cma_addr *addr, const char *text, u16 port)
{
	struct sockaddr_storage parsed = {};

	KUNIT_ASSERT_EQ(test, inet_pton_with_scope(&init_net, AF_UNSPEC, text, NULL, &parsed), 0);
	KUNIT_ASSERT_TRUE(test, cma_addr_import(addr, &parsed));
	addr->in.sin_port = htons(port);
}

static void addresses_go_to_the_wire_and_back(struct kunit *test)
{
	const struct header_case *c = test->param_value;
	union cma_addr src, dst, got_src, got_dst;
	u8 wire[CMA_HEADER_SIZE];

	parse(test, &src, c->src, c->port);
	parse(test, &dst, c->dst, 0);
	memset(wire, 0xee, sizeof(wire));
	cma_header_encode(wire, &src, &dst);
	KUNIT_EXPECT_MEMEQ(test, wire, c->wire, sizeof(wire));

	KUNIT_ASSERT_EQ(test, cma_header_decode(c->wire, sizeof(wire), &got_src, &got_dst), 0);
	KUNIT_EXPECT_MEMEQ(test, &got_src, &src, sizeof(src));
	KUNIT_EXPECT_MEMEQ(test, &got_dst, &dst, sizeof(dst));
}

static void only_version_0_with_ip_4_or_6_is_read(struct kunit *test)
{
	u8 wire[CMA_HEADER_SIZE] = {};
	union cma_addr src, dst;

	/* The low four bits beside the IP version are reserved. */
	for (int byte = 0; byte <= U8_MAX; byte++) {
		wire[1] = byte;
		KUNIT_EXPECT_EQ(test, cma_header_decode(wire, sizeof(wire), &src, &dst),
				byte >> 4 == 4 || byte >> 4 == 6 ? 0 : -EAFNOSUPPORT);
	}

	wire[1] = 0x40;
	memset(&src, 0xee, sizeof(src));
	KUNIT_EXPECT_EQ(test, cma_header_decode(wire, sizeof(wire) - 1, &src, &dst), -EMSGSIZE);
	for (int byte = 1; byte <= U8_MAX; byte++) {
		wire[0] = byte;
		KUNIT_EXPECT_EQ(test, cma_header_decode(wire, sizeof(wire), &src, &dst), -EINVAL);
	}
	KUNIT_EXPECT_NULL(test, memchr_inv(&src, 0xee, sizeof(src)));
}

static struct kunit_case cma_header_cases[] = {
	KUNIT_CASE_PARAM(addresses_go_to_the_wire_and_back, header_gen_params),
	KUNIT_CASE(only_version_0_with_ip_4_or_6_is_read),
	{}
};

static struct kunit_suite cma_header_suite = {
	.name = "cma_header",
	.test_cases = cma_header_cases,
};

kunit_test_suite(cma_header_suite);
