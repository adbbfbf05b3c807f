// SPDX-License-Identifier: GPL-2.0
/* Address resolution over a netdev whose neighbours answer when the test says so. */
#include <linux/delay.h>
#include <net/netlink.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>
#include <rdma/rdma_netlink.h>

#include "addr/query.h"
#include "ib_core/fake/device.h"
#include "ib_core/fake/netdev.h"

#define PATIENCE (20 * HZ)
#define AN_HOUR_MS 3600000
#define SELF FAKE_IP(1)
#define PEER FAKE_IP(2)
#define ROUTER FAKE_IP(254)
#define FAR_AWAY htonl(0xc6336401)

/**
 * struct lookup - One use of rdma_resolve_ip()
 * @result: the structure to fill in
 * @src: the source address that the callback got
 * @status: the status that it got
 * @calls: how often it was called
 * @called: completed at its start
 * @then: what else it does
 * @gate: for @then to wait on
 * @returned: it has finished
 */
struct lookup {
	struct rdma_dev_addr result;
	__be32 src;
	int status;
	int calls;
	struct completion called;
	void (*then)(struct lookup *lookup);
	struct completion gate;
	bool returned;
};

static void lookup_done(int status, struct sockaddr *src, struct rdma_dev_addr *addr, void *context)
{
	struct lookup *lookup = context;

	lookup->status = status;
	lookup->src = ((struct sockaddr_in *)src)->sin_addr.s_addr;
	lookup->calls++;
	complete(&lookup->called);
	if (lookup->then)
		lookup->then(lookup);
	WRITE_ONCE(lookup->returned, true);
}

static void lookup_end(void *context)
{
	struct lookup *lookup = context;

	complete_all(&lookup->gate);
	rdma_addr_cancel(&lookup->result);
}

static struct lookup *lookup_new(struct kunit *test)
{
	struct lookup *lookup = kunit_kzalloc(test, sizeof(*lookup), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, lookup);
	lookup->result.net = &init_net;
	init_completion(&lookup->called);
	init_completion(&lookup->gate);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, lookup_end, lookup), 0);
	return lookup;
}

static int lookup_start(struct lookup *lookup, __be32 to, unsigned long timeout_ms)
{
	struct sockaddr_in dst = { .sin_family = AF_INET, .sin_addr.s_addr = to };

	return rdma_resolve_ip(NULL, (struct sockaddr *)&dst, &lookup->result, timeout_ms,
			       lookup_done, false, lookup);
}

static struct lookup *resolve(struct kunit *test, __be32 to, unsigned long timeout_ms)
{
	struct lookup *lookup = lookup_new(test);

	KUNIT_ASSERT_EQ(test, lookup_start(lookup, to, timeout_ms), 0);
	return lookup;
}

static int outcome(struct kunit *test, struct lookup *lookup)
{
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&lookup->called, PATIENCE), 0);
	return lookup->status;
}

static struct fake_netdev *network(struct kunit *test, unsigned short type)
{
	struct fake_netdev *net = fake_netdev_add(test, type);

	fake_netdev_address(test, net, RTM_NEWADDR, SELF, 24);
	return net;
}

static void retries_restore(void *saved)
{
	addr_retry_jiffies = (unsigned long)saved;
}

/* Only an answer can move a request on: a timer that happened to do so would hide a lost one. */
static int addr_test_init(struct kunit *test)
{
	void *saved = (void *)addr_retry_jiffies;

	addr_retry_jiffies = msecs_to_jiffies(AN_HOUR_MS);
	return kunit_add_action_or_reset(test, retries_restore, saved);
}

static void addr_answer_before_the_call_returns_is_not_missed(struct kunit *test)
{
	static const u8 peer_mac[] = { 2, 2, 2, 2, 2, 2 };
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *lookup;

	net->answer_at_once = true;
	lookup = resolve(test, PEER, AN_HOUR_MS);

	KUNIT_ASSERT_EQ(test, outcome(test, lookup), 0);
	KUNIT_EXPECT_EQ(test, ntohl(lookup->src), ntohl(SELF));
	KUNIT_EXPECT_MEMEQ(test, lookup->result.dst_dev_addr, peer_mac, ETH_ALEN);
	KUNIT_EXPECT_MEMEQ(test, lookup->result.src_dev_addr, net->netdev->dev_addr, ETH_ALEN);
	KUNIT_EXPECT_EQ(test, lookup->result.bound_dev_if, net->netdev->ifindex);
	KUNIT_EXPECT_EQ(test, lookup->result.dev_type, ARPHRD_ETHER);
	KUNIT_EXPECT_EQ(test, lookup->result.network, RDMA_NETWORK_IB);
	KUNIT_EXPECT_EQ(test, lookup->result.hoplimit, 64);
}

static void addr_answer_ends_the_requests_for_that_next_hop(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *direct, *routed, *other;

	fake_netdev_route(test, net, FAR_AWAY, ROUTER);
	direct = resolve(test, ROUTER, AN_HOUR_MS);
	routed = resolve(test, FAR_AWAY, AN_HOUR_MS);
	other = resolve(test, PEER, AN_HOUR_MS);
	fake_netdev_answer(net, ROUTER);

	KUNIT_EXPECT_EQ(test, outcome(test, direct), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, routed), 0);
	KUNIT_EXPECT_EQ(test, routed->result.dst_dev_addr[5], 254);
	KUNIT_EXPECT_EQ(test, routed->result.network, RDMA_NETWORK_IPV4);
	KUNIT_EXPECT_EQ(test, other->calls, 0);
}

static void addr_silence_times_out(struct kunit *test)
{
	network(test, ARPHRD_ETHER);
	KUNIT_EXPECT_EQ(test, outcome(test, resolve(test, PEER, 20)), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, outcome(test, resolve(test, PEER, 0)), -ETIMEDOUT);
}

static void addr_asks_again_after_a_link_flap(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *lookup;

	addr_retry_jiffies = 2;
	lookup = resolve(test, PEER, AN_HOUR_MS);
	scoped_guard(rtnl) {
		dev_close(net->netdev);
		WRITE_ONCE(net->answer_at_once, true);
		msleep(30);
		KUNIT_EXPECT_EQ(test, dev_open(net->netdev, NULL), 0);
	}
	KUNIT_EXPECT_EQ(test, outcome(test, lookup), 0);
}

static void addr_waiting_request_lets_its_netdev_go(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *lookup = resolve(test, PEER, AN_HOUR_MS);

	fake_netdev_remove(test, net);
	KUNIT_EXPECT_EQ(test, lookup->calls, 0);
}

static void addr_bad_request_fails_without_a_callback(struct kunit *test)
{
	struct sockaddr_in6 src = { .sin6_family = AF_INET6 };
	struct sockaddr_in dst = { .sin_family = AF_INET, .sin_addr.s_addr = PEER };
	struct sockaddr *from = (struct sockaddr *)&src, *to = (struct sockaddr *)&dst;
	struct lookup *lookup = lookup_new(test);
	struct rdma_dev_addr *result = &lookup->result;

	network(test, ARPHRD_ETHER);
	KUNIT_EXPECT_EQ(test, lookup_start(lookup, FAR_AWAY, 1), -ENETUNREACH);
	KUNIT_EXPECT_EQ(test, rdma_resolve_ip(from, to, result, 1, lookup_done, false, lookup),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, rdma_resolve_ip(NULL, to, result, 1, lookup_done, true, lookup),
			-EINVAL);
	result->net = NULL;
	KUNIT_EXPECT_EQ(test, lookup_start(lookup, PEER, 1), -EINVAL);
	KUNIT_EXPECT_EQ(test, lookup->calls, 0);
}

static void addr_cancelled_request_is_never_called(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *cancelled = resolve(test, PEER, AN_HOUR_MS);
	struct lookup *kept = resolve(test, PEER, AN_HOUR_MS);

	rdma_addr_cancel(&cancelled->result);
	fake_netdev_answer(net, PEER);
	KUNIT_EXPECT_EQ(test, outcome(test, kept), 0);
	KUNIT_EXPECT_EQ(test, cancelled->calls, 0);
}

static void dawdle(struct lookup *lookup)
{
	msleep(100);
}

static void addr_cancel_waits_for_a_running_callback(struct kunit *test)
{
	struct lookup *lookup = lookup_new(test);

	network(test, ARPHRD_ETHER)->answer_at_once = true;
	lookup->then = dawdle;
	KUNIT_ASSERT_EQ(test, lookup_start(lookup, PEER, AN_HOUR_MS), 0);
	KUNIT_ASSERT_EQ(test, outcome(test, lookup), 0);
	rdma_addr_cancel(&lookup->result);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(lookup->returned));
}

static void addr_cancel_is_final_whenever_the_answer_comes(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct lookup *lookup = lookup_new(test);

	for (u8 host = 2; host < 200; host++) {
		int calls;

		KUNIT_ASSERT_EQ(test, lookup_start(lookup, FAKE_IP(host), AN_HOUR_MS), 0);
		fake_netdev_answer(net, FAKE_IP(host));
		udelay(host * 5);
		rdma_addr_cancel(&lookup->result);
		calls = READ_ONCE(lookup->calls);
		usleep_range(500, 1000);
		KUNIT_ASSERT_EQ(test, READ_ONCE(lookup->calls), calls);
	}
}

static void start_over(struct lookup *lookup)
{
	if (lookup->calls > 1)
		return;
	rdma_addr_cancel(&lookup->result);
	lookup_start(lookup, ROUTER, AN_HOUR_MS);
}

static void addr_callback_may_start_over(struct kunit *test)
{
	struct lookup *lookup = lookup_new(test);

	network(test, ARPHRD_ETHER)->answer_at_once = true;
	lookup->then = start_over;
	KUNIT_ASSERT_EQ(test, lookup_start(lookup, PEER, AN_HOUR_MS), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, lookup), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, lookup), 0);
	KUNIT_EXPECT_EQ(test, lookup->result.dst_dev_addr[5], 254);
}

static void block(struct lookup *lookup)
{
	wait_for_completion(&lookup->gate);
}

static void addr_blocked_callback_delays_no_other(struct kunit *test)
{
	struct lookup *stuck = lookup_new(test);

	network(test, ARPHRD_ETHER)->answer_at_once = true;
	stuck->then = block;
	KUNIT_ASSERT_EQ(test, lookup_start(stuck, PEER, AN_HOUR_MS), 0);
	KUNIT_ASSERT_EQ(test, outcome(test, stuck), 0);
	KUNIT_EXPECT_EQ(test, outcome(test, resolve(test, PEER, AN_HOUR_MS)), 0);
}

static void addr_translates_only_local_addresses(struct kunit *test)
{
	struct sockaddr_in ip = { .sin_family = AF_INET, .sin_addr.s_addr = PEER };
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct rdma_dev_addr result = { .net = &init_net };

	KUNIT_EXPECT_EQ(test, rdma_translate_ip((struct sockaddr *)&ip, &result), -EADDRNOTAVAIL);
	ip.sin_addr.s_addr = SELF;
	KUNIT_EXPECT_EQ(test, rdma_translate_ip((struct sockaddr *)&ip, &result), 0);
	KUNIT_EXPECT_EQ(test, result.bound_dev_if, net->netdev->ifindex);
	result.bound_dev_if = INT_MAX;
	KUNIT_EXPECT_EQ(test, rdma_translate_ip((struct sockaddr *)&ip, &result), -ENODEV);
}

static void addr_sizes_fit_their_containers(struct kunit *test)
{
	struct __kernel_sockaddr_storage any = { .ss_family = AF_IB };

	KUNIT_EXPECT_EQ(test, rdma_addr_size_kss(&any), 48);
	KUNIT_EXPECT_EQ(test, rdma_addr_size_in6((struct sockaddr_in6 *)&any), 0);
	any.ss_family = AF_INET6;
	KUNIT_EXPECT_EQ(test, rdma_addr_size_in6((struct sockaddr_in6 *)&any), 28);
	any.ss_family = U16_MAX;
	KUNIT_EXPECT_EQ(test, rdma_addr_size_kss(&any), 0);
}

static void addr_between_gids(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_ETHER);
	struct fake_device *fake = fake_device_alloc(test, RDMA_CORE_CAP_PROT_ROCE, NULL);
	struct sa_path_rec path = { .rec_type = SA_PATH_REC_TYPE_ROCE_V1 };
	const struct ib_gid_attr *source;
	u8 mac[ETH_ALEN] = {};
	int hops = 0;

	net->answer_at_once = true;
	fake_netdev_route(test, net, FAR_AWAY, ROUTER);
	KUNIT_ASSERT_EQ(test, ib_device_set_netdev(&fake->ibdev, net->netdev, 1), 0);
	KUNIT_ASSERT_EQ(test, fake_device_register(fake), 0);
	source = rdma_get_gid_attr(&fake->ibdev, 1, 1);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, source);
	path.sgid = source->gid;

	path.dgid.raw[0] = 0x20;
	KUNIT_EXPECT_EQ(test, addr_resolve_gid(source, &path.dgid, mac, &hops), -EINVAL);
	ipv6_addr_set_v4mapped(FAR_AWAY, (struct in6_addr *)&path.dgid);
	KUNIT_EXPECT_EQ(test, addr_resolve_gid(source, &path.dgid, mac, &hops), 0);
	KUNIT_EXPECT_EQ(test, mac[5], 254);
	KUNIT_EXPECT_EQ(test, hops, 64);

	KUNIT_EXPECT_EQ(test, addr_resolve_roce_path(&path, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, addr_resolve_roce_path(&path, source), -EINVAL);
	path.rec_type = SA_PATH_REC_TYPE_ROCE_V2;
	KUNIT_EXPECT_EQ(test, addr_resolve_roce_path(&path, source), 0);
	KUNIT_EXPECT_TRUE(test, path.roce.route_resolved);
	rdma_put_gid_attr(source);
}

static void ibacm_reply(struct kunit *test, struct socket *ibacm, const struct nlmsghdr *request,
			u32 seq, u16 flags, u8 fill, int gid_len)
{
	struct sk_buff *reply = nlmsg_new(64, GFP_KERNEL);
	union ib_gid gid;

	KUNIT_ASSERT_NOT_NULL(test, reply);
	memset(&gid, fill, sizeof(gid));
	nlmsg_put(reply, 0, seq, request->nlmsg_type, 0, flags);
	nla_put(reply, LS_NLA_TYPE_DGID, gid_len, &gid);
	fake_netlink_send(test, ibacm, reply);
}

static void addr_beyond_an_ib_router_comes_from_ibacm(struct kunit *test)
{
	struct fake_netdev *net = network(test, ARPHRD_INFINIBAND);
	const struct rdma_ls_ip_resolve_header *header;
	struct lookup *lookup = lookup_new(test);
	const struct nlmsghdr *request;
	const struct nlattr *ip;
	struct socket *ibacm;
	union ib_gid dgid;
	u32 seq;

	fake_netdev_route(test, net, FAR_AWAY, ROUTER);
	KUNIT_EXPECT_EQ(test, lookup_start(lookup, FAR_AWAY, AN_HOUR_MS), -EADDRNOTAVAIL);

	ibacm = fake_netlink_open(test, NETLINK_RDMA, BIT(RDMA_NL_GROUP_LS - 1));
	KUNIT_ASSERT_EQ(test, lookup_start(lookup, FAR_AWAY, AN_HOUR_MS), 0);
	request = fake_netlink_receive(test, ibacm);
	header = nlmsg_data(request);
	seq = request->nlmsg_seq;
	KUNIT_EXPECT_EQ(test, request->nlmsg_type, (4 << 10) + 2);
	KUNIT_EXPECT_EQ(test, request->nlmsg_flags, NLM_F_REQUEST);
	KUNIT_EXPECT_EQ(test, header->ifindex, net->netdev->ifindex);
	ip = nlmsg_find_attr(request, sizeof(*header), RDMA_NLA_F_MANDATORY | LS_NLA_TYPE_IPV4);
	KUNIT_ASSERT_NOT_NULL(test, ip);
	KUNIT_EXPECT_EQ(test, ntohl(nla_get_in_addr(ip)), ntohl(FAR_AWAY));

	ibacm_reply(test, ibacm, request, seq + 1, 0, 0x11, sizeof(dgid));
	ibacm_reply(test, ibacm, request, seq, 0, 0x22, sizeof(dgid) - 1);
	ibacm_reply(test, ibacm, request, seq, RDMA_NL_LS_F_ERR, 0x33, sizeof(dgid));
	ibacm_reply(test, ibacm, request, seq, NLM_F_REQUEST, 0x44, sizeof(dgid));
	ibacm_reply(test, ibacm, request, seq, 0, 0x55, sizeof(dgid));

	KUNIT_ASSERT_EQ(test, outcome(test, lookup), 0);
	rdma_addr_get_dgid(&lookup->result, &dgid);
	KUNIT_EXPECT_NULL(test, memchr_inv(&dgid, 0x55, sizeof(dgid)));
}

static struct kunit_case addr_cases[] = {
	KUNIT_CASE(addr_answer_before_the_call_returns_is_not_missed),
	KUNIT_CASE(addr_answer_ends_the_requests_for_that_next_hop),
	KUNIT_CASE(addr_silence_times_out),
	KUNIT_CASE(addr_asks_again_after_a_link_flap),
	KUNIT_CASE(addr_waiting_request_lets_its_netdev_go),
	KUNIT_CASE(addr_bad_request_fails_without_a_callback),
	KUNIT_CASE(addr_cancelled_request_is_never_called),
	KUNIT_CASE(addr_cancel_waits_for_a_running_callback),
	KUNIT_CASE(addr_cancel_is_final_whenever_the_answer_comes),
	KUNIT_CASE(addr_callback_may_start_over),
	KUNIT_CASE(addr_blocked_callback_delays_no_other),
	KUNIT_CASE(addr_translates_only_local_addresses),
	KUNIT_CASE(addr_sizes_fit_their_containers),
	KUNIT_CASE(addr_between_gids),
	KUNIT_CASE(addr_beyond_an_ib_router_comes_from_ibacm),
	{}
};

static struct kunit_suite addr_suite = {
	.name = "addr_resolve",
	.init = addr_test_init,
	.test_cases = addr_cases,
};

kunit_test_suite(addr_suite);
