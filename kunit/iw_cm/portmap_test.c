// SPDX-License-Identifier: GPL-2.0
/* The port mapper's protocol, against a daemon that sits on a netlink socket in the kernel. */
#include <linux/net.h>
#include <net/net_namespace.h>
#include <net/netlink.h>
#include <net/sock.h>

#include "iw_cm/rig.h"
#include "portmap/daemon.h"

/* The daemon maps every port to itself plus this. */
#define SHIFT 10000
#define MAX_ATTRS 6

enum manner { ANSWERS, SILENT, COMPLAINS, PEER_REJECTS, MIXES_UP, EXITS };

struct attr {
	const void *data;
	int length;
};

#define A_U16(value) { &(u16){ value }, 2 }
#define A_U32(value) { &(u32){ value }, 4 }
#define A_ADDR(addr) { addr, 128 }
#define A_LIBRARY { "iWarpPortMapperUser", 20 }

/* The suite has one daemon at a time. Only its work item touches it while a request is out. */
static struct {
	struct socket *socket;
	struct work_struct work;
	struct kunit *test;
	enum manner manner;
	u16 version;
	int verdict;
	char log[512];
	u8 in[4096] __aligned(4);
	u8 out[1024] __aligned(4);
} daemon;

static struct nlmsghdr *daemon_compose(unsigned int op, const struct attr *attrs)
{
	struct nlmsghdr *header = memset(daemon.out, 0, sizeof(daemon.out));

	*header = (struct nlmsghdr){ NLMSG_HDRLEN, 2 << 10 | op, NLM_F_REQUEST, 77 };
	for (int i = 0; i < MAX_ATTRS && attrs[i].data; i++) {
		struct nlattr *nla = (struct nlattr *)(daemon.out + header->nlmsg_len);

		*nla = (struct nlattr){ NLA_HDRLEN + attrs[i].length, i + 1 };
		memcpy(nla_data(nla), attrs[i].data, attrs[i].length);
		header->nlmsg_len += NLA_ALIGN(nla->nla_len);
	}
	return header;
}

static void daemon_send_attrs(unsigned int op, const struct attr *attrs)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr msg = { .msg_name = &kernel, .msg_namelen = sizeof(kernel) };
	struct kvec vec = { daemon.out, daemon_compose(op, attrs)->nlmsg_len };

	KUNIT_EXPECT_GT(daemon.test, kernel_sendmsg(daemon.socket, &msg, &vec, 1, vec.iov_len), 0);
}

#define daemon_send(op, ...) \
	daemon_send_attrs(RDMA_NL_IWPM_##op, (struct attr[MAX_ATTRS]) { __VA_ARGS__ })

static __printf(1, 2) void daemon_note(const char *fmt, ...)
{
	size_t used = strlen(daemon.log);
	va_list args;

	va_start(args, fmt);
	vsnprintf(daemon.log + used, sizeof(daemon.log) - used, fmt, args);
	va_end(args);
}

static void daemon_close(void)
{
	if (!daemon.socket)
		return;
	sock_release(daemon.socket);
	daemon.socket = NULL;
}

static void *shifted(struct sockaddr_storage *to, const struct nlattr *from)
{
	struct sockaddr_in *addr = memcpy(to, nla_data(from), sizeof(*to));

	addr->sin_port = htons(ntohs(addr->sin_port) + SHIFT);
	return to;
}

static void daemon_map(const struct nlmsghdr *header, struct nlattr **attrs, bool query)
{
	struct sockaddr_storage local, remote;
	void *asked = nla_data(attrs[2]);
	u32 seq = header->nlmsg_seq;

	shifted(&local, attrs[2]);
	if (daemon.manner == MIXES_UP)
		asked = &local;

	if (daemon.manner == EXITS)
		daemon_close();
	else if (daemon.manner == SILENT)
		return;
	else if (daemon.manner == COMPLAINS)
		daemon_send(HANDLE_ERR, A_U32(seq), A_U16(IWPM_DUPLICATE_MAPPING_ERR));
	else if (query)
		daemon_send(QUERY_MAPPING, A_U32(seq), A_ADDR(asked), A_ADDR(nla_data(attrs[3])),
			    A_ADDR(&local), A_ADDR(shifted(&remote, attrs[3])),
			    A_U16(daemon.manner == PEER_REJECTS ? IWPM_REMOTE_QUERY_REJECT : 0));
	else
		daemon_send(ADD_MAPPING, A_U32(seq), A_ADDR(asked), A_ADDR(&local), A_U16(0));
}

/* Notes each message with the length of its attributes, which is what iwpmd checks. */
static void daemon_handle(const struct nlmsghdr *header)
{
	struct nlattr *attrs[MAX_ATTRS + 1];
	int op = header->nlmsg_type - (2 << 10), length = nlmsg_len(header);

	if (header->nlmsg_type == NLMSG_DONE && length)
		daemon.verdict = *(int *)nlmsg_data(header);
	if (op < 0 || nlmsg_parse_deprecated(header, 0, attrs, MAX_ATTRS, NULL, NULL))
		return;

	switch (op) {
	case RDMA_NL_IWPM_HELLO:
		daemon_note("hello(%u) ", nla_get_u16(attrs[1]));
		break;
	case RDMA_NL_IWPM_REG_PID:
		daemon_note("register/%d ", length);
		daemon_send(REG_PID, A_U32(header->nlmsg_seq),
			    { nla_data(attrs[3]), strlen(nla_data(attrs[3])) + 1 }, A_LIBRARY,
			    A_U16(daemon.version), A_U16(0));
		break;
	case RDMA_NL_IWPM_ADD_MAPPING:
		daemon_note("add/%d(%pISpc,%d) ", length, nla_data(attrs[2]),
			    attrs[3] ? nla_get_u32(attrs[3]) : -1);
		daemon_map(header, attrs, false);
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
		daemon_note("query/%d(%pISpc) ", length, nla_data(attrs[3]));
		daemon_map(header, attrs, true);
		break;
	case RDMA_NL_IWPM_REMOVE_MAPPING:
		daemon_note("remove/%d(%pISpc) ", length, nla_data(attrs[2]));
		break;
	case RDMA_NL_IWPM_MAPINFO:
		daemon_note("record/%d(%pISpc) ", length, nla_data(attrs[2]));
		break;
	case RDMA_NL_IWPM_MAPINFO_NUM:
		daemon_note("count(%u) ", nla_get_u32(attrs[2]));
		break;
	}
}

static void daemon_work(struct work_struct *work)
{
	while (daemon.socket) {
		struct kvec vec = { daemon.in, sizeof(daemon.in) };
		struct msghdr msg = {};
		struct nlmsghdr *header;
		int length, left;

		length = kernel_recvmsg(daemon.socket, &msg, &vec, 1, vec.iov_len, MSG_DONTWAIT);
		if (length <= 0)
			return;
		nlmsg_for_each_msg(header, (struct nlmsghdr *)daemon.in, length, left)
			daemon_handle(header);
	}
}

static void daemon_wake(struct sock *sk)
{
	queue_work(system_unbound_wq, &daemon.work);
}

/* Returns what the daemon has got since the last call. */
static const char *daemon_log(struct kunit *test)
{
	char *copy = kunit_kmalloc(test, sizeof(daemon.log), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, copy);
	while (flush_work(&daemon.work))
		cond_resched();
	strscpy(copy, strim(daemon.log), sizeof(daemon.log));
	daemon.log[0] = 0;
	return copy;
}

#define EXPECT_DAEMON(words) KUNIT_EXPECT_STREQ(test, daemon_log(test), words)
#define EXPECT_ADDRESS(addr, text) KUNIT_EXPECT_STREQ(test, iw_rig_print(test, addr), text)

static void daemon_open(struct kunit *test, u16 version)
{
	struct sockaddr_nl self = {
		.nl_family = AF_NETLINK, .nl_groups = BIT(RDMA_NL_GROUP_IWPM - 1),
	};

	daemon.version = version;
	KUNIT_ASSERT_EQ(test, sock_create_kern(&init_net, AF_NETLINK, SOCK_RAW, NETLINK_RDMA,
					       &daemon.socket), 0);
	daemon.socket->sk->sk_data_ready = daemon_wake;
	KUNIT_ASSERT_EQ(test, kernel_bind(daemon.socket, (void *)&self, sizeof(self)), 0);
}

static int portmap_test_init(struct kunit *test)
{
	memset(&daemon, 0, sizeof(daemon));
	daemon.test = test;
	INIT_WORK(&daemon.work, daemon_work);
	return iw_rig_init(test);
}

static void portmap_test_exit(struct kunit *test)
{
	iw_rig_exit(test);
	daemon_log(test);
	daemon_close();
	portmap_peers_clear();
	portmap_timeout_jiffies = 10 * HZ;
}

static void portmap_without_a_daemon_ports_stay(struct kunit *test)
{
	struct iw_cm_id *id = iw_rig_id(test);

	KUNIT_ASSERT_EQ(test, iw_rig_connect(test->priv, id), 0);
	KUNIT_EXPECT_FALSE(test, !!id->mapped);
	EXPECT_ADDRESS(&id->m_local_addr, "192.0.2.1:1000");
	EXPECT_ADDRESS(&id->m_remote_addr, "192.0.2.2:2000");
}

static void portmap_connection_uses_mapped_ports_unseen(struct kunit *test)
{
	struct iw_cm_id *id = iw_rig_id(test);
	struct iw_rig *rig = test->priv;

	daemon_open(test, 4);
	KUNIT_ASSERT_EQ(test, iw_rig_connect(rig, id), 0);
	EXPECT_DAEMON("register/100 query/280(192.0.2.2:2000)");
	EXPECT_ADDRESS(&id->m_local_addr, "192.0.2.1:11000");
	EXPECT_ADDRESS(&id->m_remote_addr, "192.0.2.2:12000");

	iw_rig_report(id, IW_CM_EVENT_CONNECT_REPLY, 0, NULL);
	EXPECT_LOG("connect REPLY");
	EXPECT_ADDRESS(&rig->event.local_addr, "192.0.2.1:1000");
	iw_rig_destroy(rig, id);
	EXPECT_DAEMON("remove/140(192.0.2.1:1000)");
}

static void portmap_request_shows_the_announced_peer(struct kunit *test)
{
	struct iw_cm_id *listener = iw_rig_id(test);
	struct sockaddr_storage peer, wire;
	struct iw_rig *rig = test->priv;

	daemon_open(test, 4);
	iw_rig_address(&listener->local_addr, 0, 1000);
	KUNIT_ASSERT_EQ(test, iw_cm_listen(listener, 4), 0);
	EXPECT_DAEMON("register/100 add/148(0.0.0.0:1000,0)");

	iw_rig_address(&peer, IW_RIG_THERE, 55);
	iw_rig_address(&wire, IW_RIG_THERE, 3000);
	daemon_send(REMOTE_INFO, A_U32(0), A_ADDR(&listener->local_addr), A_ADDR(&peer),
		    A_ADDR(&listener->m_local_addr), A_ADDR(&wire), A_U16(0));
	iw_rig_report(listener, IW_CM_EVENT_CONNECT_REQUEST, 0, NULL);
	KUNIT_ASSERT_STREQ(test, iw_rig_log(test), "listen REQUEST");
	EXPECT_ADDRESS(&rig->event.local_addr, "192.0.2.1:1000");
	EXPECT_ADDRESS(&rig->event.remote_addr, "192.0.2.2:55");
	EXPECT_ADDRESS(&rig->ids[1]->m_local_addr, "192.0.2.1:11000");
	EXPECT_ADDRESS(&rig->ids[1]->m_remote_addr, "192.0.2.2:3000");

	iw_rig_report(listener, IW_CM_EVENT_CONNECT_REQUEST, 0, NULL);
	EXPECT_LOG("REQUEST");
	EXPECT_ADDRESS(&rig->event.remote_addr, "192.0.2.2:3000");
}

static const struct failure_case {
	const char *name;
	enum manner manner;
	const char *at_destroy;
} failure_cases[] = {
	{ "no answer", SILENT, "remove/140(192.0.2.1:1000)" },
	{ "the peer has no mapping", PEER_REJECTS, "remove/140(192.0.2.1:1000)" },
	{ "an answer about another port", MIXES_UP, "remove/140(192.0.2.1:1000)" },
	{ "the port is another's", COMPLAINS, "" },
	{ "the daemon exits", EXITS, "" },
};

KUNIT_ARRAY_PARAM_DESC(failure, failure_cases, name);

static void portmap_failure_leaves_ports_unmapped(struct kunit *test)
{
	const struct failure_case *c = test->param_value;
	struct iw_cm_id *id = iw_rig_id(test);
	struct iw_rig *rig = test->priv;

	daemon_open(test, 4);
	daemon.manner = c->manner;
	KUNIT_ASSERT_NE(test, portmap_daemon_find(rig->device).portid, 0);
	portmap_timeout_jiffies = c->manner == SILENT ? 1 : MAX_SCHEDULE_TIMEOUT;

	KUNIT_ASSERT_EQ(test, iw_rig_connect(rig, id), 0);
	EXPECT_DAEMON("register/100 query/280(192.0.2.2:2000)");
	EXPECT_ADDRESS(&id->m_local_addr, "192.0.2.1:1000");
	EXPECT_ADDRESS(&id->m_remote_addr, "192.0.2.2:2000");
	iw_rig_report(id, IW_CM_EVENT_CLOSE, 0, NULL);
	iw_rig_destroy(rig, id);
	EXPECT_DAEMON(c->at_destroy);
}

static void portmap_failed_listen_gives_the_port_back(struct kunit *test)
{
	struct iw_rig *rig = test->priv;

	daemon_open(test, 4);
	rig->device->iw_driver_flags = IW_F_NO_PORT_MAP;
	rig->driver_error = -EADDRINUSE;
	KUNIT_EXPECT_EQ(test, iw_cm_listen(iw_rig_id(test), 1), -EADDRINUSE);
	EXPECT_DAEMON("register/100 add/148(192.0.2.1:1000,1) remove/140(192.0.2.1:1000)");
}

static void portmap_version_3_gets_no_flags(struct kunit *test)
{
	struct iw_rig *rig = test->priv;

	daemon_open(test, 3);
	KUNIT_ASSERT_EQ(test, iw_cm_listen(iw_rig_id(test), 1), 0);
	rig->device->iw_driver_flags = IW_F_NO_PORT_MAP;
	KUNIT_ASSERT_EQ(test, iw_cm_listen(iw_rig_id(test), 1), 0);
	EXPECT_DAEMON("register/100 add/140(192.0.2.1:1000,-1)");
}

static void portmap_new_daemon_learns_the_mappings(struct kunit *test)
{
	daemon_open(test, 4);
	KUNIT_ASSERT_EQ(test, iw_cm_listen(iw_rig_id(test), 1), 0);
	daemon_log(test);
	daemon_close();

	daemon_open(test, 4);
	daemon_send(HELLO, A_U16(9));
	EXPECT_DAEMON("hello(4)");
	daemon_send(MAPINFO, A_LIBRARY, A_U16(4));
	EXPECT_DAEMON("record/272(192.0.2.1:11000) count(1)");
	KUNIT_EXPECT_EQ(test, daemon.verdict, 0);
	KUNIT_ASSERT_EQ(test, iw_cm_listen(iw_rig_id(test), 1), 0);
	EXPECT_DAEMON("register/100 add/148(192.0.2.1:1000,0)");
}

static void portmap_only_the_daemon_announces_peers(struct kunit *test)
{
	struct sockaddr_storage any = { .ss_family = AF_INET };

	daemon_open(test, 4);
	daemon_send(REMOTE_INFO, A_U32(0), A_ADDR(&any), A_ADDR(&any), A_ADDR(&any), A_ADDR(&any),
		    A_U16(0));
	daemon_log(test);
	KUNIT_EXPECT_EQ(test, daemon.verdict, -EINVAL);
}

static void portmap_decoder_checks_every_attribute(struct kunit *test)
{
	struct sockaddr_storage v6 = { .ss_family = AF_INET6 }, v4 = { .ss_family = AF_INET };
	const struct attr good[MAX_ATTRS] = {
		A_U32(5), A_ADDR(&v6), A_ADDR(&v6), A_ADDR(&v6), A_ADDR(&v6), A_U16(16),
	};
	const unsigned int op = RDMA_NL_IWPM_QUERY_MAPPING;
	struct nlmsghdr *header = daemon_compose(op, good);
	struct attr bad[MAX_ATTRS];
	struct portmap_msg msg;

	KUNIT_ASSERT_EQ(test, portmap_decode(header, &msg), 0);
	KUNIT_EXPECT_EQ(test, msg.seq, 77);
	KUNIT_EXPECT_EQ(test, msg.answers, 5);
	KUNIT_EXPECT_EQ(test, msg.error, 16);
	KUNIT_EXPECT_EQ(test, msg.mapped_remote.family, AF_INET6);

	/* The last two bytes are padding. */
	for (header->nlmsg_len -= 3; header->nlmsg_len >= NLMSG_HDRLEN; header->nlmsg_len--)
		KUNIT_EXPECT_EQ(test, portmap_decode(header, &msg), -EINVAL);

	for (int i = 0; i < MAX_ATTRS; i++) {
		memcpy(bad, good, sizeof(bad));
		bad[i].length--;
		KUNIT_EXPECT_EQ(test, portmap_decode(daemon_compose(op, bad), &msg), -EINVAL);
		bad[i] = (struct attr)A_ADDR(&v4);
		if (good[i].length != 128)
			continue;
		KUNIT_EXPECT_EQ(test, portmap_decode(daemon_compose(op, bad), &msg), -EINVAL);
	}

	v6.ss_family = AF_UNIX;
	KUNIT_EXPECT_EQ(test, portmap_decode(daemon_compose(op, good), &msg), -EINVAL);
	KUNIT_EXPECT_EQ(test, portmap_decode(daemon_compose(1023, good), &msg), -EINVAL);
}

static void portmap_flood_of_peers_forgets_the_oldest(struct kunit *test)
{
	struct portmap_msg info = {
		.mapped_local.family = AF_INET6, .mapped_remote.family = AF_INET6,
	};
	const union portmap_addr *local = &info.mapped_local, *remote = &info.mapped_remote;
	union portmap_addr found;

	for (int port = 0; port <= 16384; port++) {
		info.mapped_remote.v6.sin6_port = htons(port);
		KUNIT_ASSERT_EQ(test, portmap_peer_add(&info), 0);
	}
	info.remote.v6.sin6_port = htons(7);
	KUNIT_ASSERT_EQ(test, portmap_peer_add(&info), 0);
	KUNIT_ASSERT_TRUE(test, portmap_peer_take(local, remote, &found));
	KUNIT_EXPECT_EQ(test, ntohs(found.v6.sin6_port), 7);
	KUNIT_EXPECT_FALSE(test, portmap_peer_take(local, remote, &found));

	info.mapped_remote.v6.sin6_port = htons(0);
	KUNIT_EXPECT_FALSE(test, portmap_peer_take(local, remote, &found));
	info.mapped_remote.v6.sin6_port = htons(1);
	KUNIT_EXPECT_TRUE(test, portmap_peer_take(local, remote, &found));
}

static struct kunit_case portmap_cases[] = {
	KUNIT_CASE(portmap_without_a_daemon_ports_stay),
	KUNIT_CASE(portmap_connection_uses_mapped_ports_unseen),
	KUNIT_CASE(portmap_request_shows_the_announced_peer),
	KUNIT_CASE_PARAM(portmap_failure_leaves_ports_unmapped, failure_gen_params),
	KUNIT_CASE(portmap_failed_listen_gives_the_port_back),
	KUNIT_CASE(portmap_version_3_gets_no_flags),
	KUNIT_CASE(portmap_new_daemon_learns_the_mappings),
	KUNIT_CASE(portmap_only_the_daemon_announces_peers),
	KUNIT_CASE(portmap_decoder_checks_every_attribute),
	KUNIT_CASE(portmap_flood_of_peers_forgets_the_oldest),
	{}
};

static struct kunit_suite portmap_suite = {
	.name = "iwcm_portmap",
	.init = portmap_test_init,
	.exit = portmap_test_exit,
	.test_cases = portmap_cases,
};

kunit_test_suite(portmap_suite);
