// SPDX-License-Identifier: GPL-2.0
/* Who may hold a port beside whom, and how ephemeral ports are given out. */
#include "rdma_cm/rig.h"

#define PORT 7471

enum host { ANY4, LOOPBACK4, ANY6, ANY_IB, GID1, GID2 };

enum {
	REUSE		= BIT(0),
	AFONLY		= BIT(1),
	NOT_AFONLY	= BIT(2),
	LISTENING	= BIT(3),
	IN_UDP_SPACE	= BIT(4),
};

struct holder {
	enum host host;
	unsigned int flags;
};

/* The first is bound, and listens if it says so. The second's bind, or listen, gives the result. */
struct pair_case {
	const char *name;
	struct holder first, second;
	int result;
};

static const struct pair_case pair_cases[] = {
	{ "same address", { GID1 }, { GID1 }, -EADDRINUSE },
	{ "two addresses", { GID1 }, { GID2 }, 0 },
	{ "two listeners on two addresses", { GID1, LISTENING }, { GID2, LISTENING }, 0 },
	{ "wildcard over an address", { GID1 }, { ANY_IB }, -EADDRNOTAVAIL },
	{ "address under a wildcard", { ANY_IB }, { GID1 }, -EADDRNOTAVAIL },
	{ "two wildcards", { ANY4 }, { ANY4 }, -EADDRNOTAVAIL },
	{ "loopback is a wildcard", { LOOPBACK4 }, { GID1 }, -EADDRNOTAVAIL },
	{ "two spaces", { ANY4 }, { ANY4, IN_UDP_SPACE }, 0 },
	{ "IPv6 covers IPv4", { ANY6 }, { ANY4 }, -EADDRNOTAVAIL },
	{ "IPv6 alone, then IPv4", { ANY6, AFONLY }, { ANY4 }, 0 },
	{ "IPv4, then IPv6 alone", { ANY4 }, { ANY6, AFONLY }, 0 },
	{ "IPv4 made to cover IPv6", { ANY4, NOT_AFONLY }, { ANY6, AFONLY }, -EADDRNOTAVAIL },
	{ "afonly in one family", { ANY6, AFONLY }, { ANY6, AFONLY }, -EADDRNOTAVAIL },
	{ "both reuse", { GID1, REUSE }, { GID1, REUSE }, 0 },
	{ "both reuse a wildcard", { ANY4, REUSE }, { ANY4, REUSE }, 0 },
	{ "only the first reuses", { GID1, REUSE }, { GID1 }, -EADDRINUSE },
	{ "only the second reuses", { GID1 }, { GID1, REUSE }, -EADDRINUSE },
	{ "a listener ends reuse", { GID1, REUSE | LISTENING }, { GID1, REUSE }, -EADDRINUSE },
	{ "no listening while shared", { GID1, REUSE }, { GID1, REUSE | LISTENING }, -EADDRINUSE },
};

KUNIT_ARRAY_PARAM_DESC(pair, pair_cases, name);

static union cma_addr addr_of(struct rig *rig, enum host host, u16 number)
{
	union cma_addr addr = { .ib = {} };

	if (host >= ANY_IB)
		return rig_addr(rig, host - ANY_IB, number);
	addr.sa.sa_family = host == ANY6 ? AF_INET6 : AF_INET;
	addr.in.sin_port = htons(number);
	if (host == LOOPBACK4)
		addr.in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return addr;
}

static struct rig_end *new_holder(struct kunit *test, unsigned int flags)
{
	struct rig_end *end = rig_end(test, flags & IN_UDP_SPACE ? RDMA_PS_UDP : RDMA_PS_IB,
				      IB_QPT_RC);

	if (flags & REUSE)
		KUNIT_ASSERT_EQ(test, rdma_set_reuseaddr(end->id, 1), 0);
	if (flags & (AFONLY | NOT_AFONLY))
		KUNIT_ASSERT_EQ(test, rdma_set_afonly(end->id, !!(flags & AFONLY)), 0);
	return end;
}

static int take(struct kunit *test, struct rig_end *end, const struct holder *holder)
{
	union cma_addr addr = addr_of(test->priv, holder->host, PORT);
	int err = rdma_bind_addr(end->id, &addr.sa);

	return err || !(holder->flags & LISTENING) ? err : rdma_listen(end->id, 0);
}

static void two_ids_ask_for_one_port(struct kunit *test)
{
	const struct pair_case *c = test->param_value;
	struct rig_end *first = new_holder(test, c->first.flags);
	struct rig_end *second = new_holder(test, c->second.flags);
	bool bound;

	KUNIT_ASSERT_EQ(test, take(test, first, &c->first), 0);
	KUNIT_EXPECT_EQ(test, take(test, second, &c->second), c->result);
	if (!c->result)
		return;

	/* What was refused works on the same ID once the port is free. */
	bound = cma_state(to_cma(second->id)) == VERBENA_CM_ADDR_BOUND;
	if (!bound)
		KUNIT_EXPECT_NULL(test, second->id->device);
	rig_destroy(first);
	KUNIT_EXPECT_EQ(test, bound ? rdma_listen(second->id, 0) : take(test, second, &c->second),
			0);
}

static void reuse_can_be_allowed_after_binding(struct kunit *test)
{
	static const struct holder gid = { GID1 };
	struct rig_end *first = new_holder(test, 0), *second = new_holder(test, REUSE);

	KUNIT_ASSERT_EQ(test, take(test, first, &gid), 0);
	KUNIT_EXPECT_EQ(test, rdma_set_reuseaddr(first->id, 1), 0);
	KUNIT_EXPECT_EQ(test, take(test, second, &gid), 0);
	KUNIT_EXPECT_EQ(test, rdma_set_reuseaddr(first->id, 0), -EINVAL);
}

static void a_service_id_chooses_the_space(struct kunit *test)
{
	struct rig_end *open = rig_end(test, RDMA_PS_TCP, IB_QPT_RC);
	struct rig_end *named = rig_end(test, RDMA_PS_IB, IB_QPT_RC);
	struct rig_end *odd = rig_end(test, 0x77, IB_QPT_RC);
	union cma_addr addr = rig_addr(test->priv, 1, PORT);

	KUNIT_EXPECT_EQ(test, rdma_bind_addr(open->id, &addr.sa), -EPROTONOSUPPORT);
	addr.ib.sib_sid_mask = cpu_to_be64(0xffff);
	KUNIT_ASSERT_EQ(test, rdma_bind_addr(open->id, &addr.sa), 0);
	addr = *cma_src(to_cma(open->id));
	KUNIT_EXPECT_EQ(test, be64_to_cpu(addr.ib.sib_sid), 0x01060000 + PORT);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(addr.ib.sib_sid_mask), U64_MAX);
	KUNIT_EXPECT_EQ(test, rdma_bind_addr(named->id, &addr.sa), -EADDRINUSE);

	addr = addr_of(test->priv, ANY4, PORT);
	KUNIT_EXPECT_EQ(test, rdma_bind_addr(odd->id, &addr.sa), -EPROTONOSUPPORT);
	addr.sa.sa_family = AF_UNIX;
	KUNIT_EXPECT_EQ(test, rdma_bind_addr(odd->id, &addr.sa), -EAFNOSUPPORT);
}

/* The range straddles a boundary between the xarray's nodes. */
#define LOW 40956
#define SPAN 8

static void restore_range(void *range)
{
	WRITE_ONCE(init_net.ipv4.ip_local_ports.range, (unsigned long)range);
}

static void narrow_range(struct kunit *test, u32 span)
{
	unsigned long range = init_net.ipv4.ip_local_ports.range;

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, restore_range, (void *)range), 0);
	WRITE_ONCE(init_net.ipv4.ip_local_ports.range, (LOW + span - 1) << 16 | LOW);
}

/* Return: the port that the ID was given, counted from LOW; or an error. */
static int bind_any(struct kunit *test, struct rig_end *end)
{
	union cma_addr addr = addr_of(test->priv, ANY4, 0);

	return rdma_bind_addr(end->id, &addr.sa) ?: cma_addr_port(cma_src(to_cma(end->id))) - LOW;
}

static void each_ephemeral_port_is_given_once(struct kunit *test)
{
	struct rig_end *holders[SPAN] = {}, *late = new_holder(test, 0);

	narrow_range(test, SPAN);
	for (int i = 0; i < SPAN; i++) {
		struct rig_end *end = new_holder(test, 0);
		int port = bind_any(test, end);

		KUNIT_ASSERT_GE(test, port, 0);
		KUNIT_ASSERT_LT(test, port, SPAN);
		KUNIT_ASSERT_NULL(test, holders[port]);
		holders[port] = end;
	}
	KUNIT_EXPECT_EQ(test, bind_any(test, late), -EADDRNOTAVAIL);

	for (int port = 0; port < SPAN; port++) {
		rig_destroy(holders[port]);
		KUNIT_EXPECT_EQ(test, bind_any(test, new_holder(test, 0)), port);
	}
}

static void the_last_port_is_not_given_again_at_once(struct kunit *test)
{
	int last = -1;

	narrow_range(test, 2);
	for (int i = 0; i < 16; i++) {
		struct rig_end *end = new_holder(test, 0);
		int port = bind_any(test, end);

		KUNIT_ASSERT_GE(test, port, 0);
		KUNIT_EXPECT_NE(test, port, last);
		last = port;
		rig_destroy(end);
	}
}

static int resolve(struct kunit *test, u32 peer_port, u16 peer_number)
{
	union cma_addr peer = rig_addr(test->priv, peer_port, peer_number);

	return rdma_resolve_addr(new_holder(test, 0)->id, NULL, &peer.sa, 1000);
}

static void a_full_range_is_shared_between_peers(struct kunit *test)
{
	static const struct { u32 port; u16 number; } peers[] = {
		{ 1, PORT }, { 1, PORT + 1 }, { 2, PORT },
	};

	narrow_range(test, SPAN);
	for (int peer = 0; peer < ARRAY_SIZE(peers); peer++) {
		for (int i = 0; i < SPAN; i++)
			KUNIT_EXPECT_EQ(test, resolve(test, peers[peer].port, peers[peer].number),
					0);
		KUNIT_EXPECT_EQ(test, resolve(test, peers[peer].port, peers[peer].number),
				-EADDRNOTAVAIL);
	}
	KUNIT_EXPECT_EQ(test, bind_any(test, new_holder(test, 0)), -EADDRNOTAVAIL);
}

static int cma_port_test_init(struct kunit *test)
{
	test->priv = rig_create(test, NULL);
	return 0;
}

static struct kunit_case cma_port_cases[] = {
	KUNIT_CASE_PARAM(two_ids_ask_for_one_port, pair_gen_params),
	KUNIT_CASE(reuse_can_be_allowed_after_binding),
	KUNIT_CASE(a_service_id_chooses_the_space),
	KUNIT_CASE(each_ephemeral_port_is_given_once),
	KUNIT_CASE(the_last_port_is_not_given_again_at_once),
	KUNIT_CASE(a_full_range_is_shared_between_peers),
	{}
};

static struct kunit_suite cma_port_suite = {
	.name = "cma_port",
	.init = cma_port_test_init,
	.test_cases = cma_port_cases,
};

kunit_test_suite(cma_port_suite);
