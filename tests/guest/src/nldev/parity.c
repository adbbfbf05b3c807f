// SPDX-License-Identifier: GPL-2.0
/* Sends every command, right and wrong, to rxe0 and siw0, and prints KEY: ANSWER lines. */
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include "nldev.h"

#define NOBODY 65534
#define DEV U32(A(DEV_INDEX), rxe)
#define PORT U32(A(PORT_INDEX), 1)
#define OF_QPS U32(A(STAT_RES), A(RES_QP))
#define OF_MRS U32(A(STAT_RES), A(RES_MR))
#define ASK(key, type, flags, ...) ask(key, type, flags, ATTRS(__VA_ARGS__))

static const char *who = "root";
static uint32_t rxe, siw, qpn;

static void show(const char *key, const void *data, size_t size)
{
	wire_send(data, size);
	printf("netlink.%s.%s:", who, key);
	wire_print_answer();
}

static void ask(const char *key, int type, int flags, const struct attr *attrs)
{
	struct message message = wire_encode(type, flags, attrs);

	show(key, &message, message.header.nlmsg_len);
}

/* The errno of each operation, known or not, for the same attributes. */
static void sweep(const char *key, const struct attr *attrs, bool names_device)
{
	for (int dump = 0; dump < 2; dump++) {
		printf("netlink.%s.every-%s.%s:", who, dump ? "dump" : "command", key);
		for (int op = 0; op <= CMD_MONITOR + 1; op++)
			if (!names_device || op != RDMA_NLDEV_CMD_DELLINK)
				printf(" %d=%d", op, wire_errno(OP(op), dump ? DUMP : ONE, attrs));
		printf("\n");
	}
}

static void sweeps(void)
{
	sweep("bare", ATTRS(), false);
	sweep("device", ATTRS(DEV), true);
	sweep("port", ATTRS(DEV, PORT), true);
	sweep("no-such-device", ATTRS(U32(A(DEV_INDEX), -1), PORT), false);
	sweep("port-0", ATTRS(DEV, U32(A(PORT_INDEX), 0)), true);
	sweep("port-2", ATTRS(DEV, U32(A(PORT_INDEX), 2)), true);
	sweep("port-alone", ATTRS(PORT), false);
	sweep("short-index", ATTRS(NUM(A(DEV_INDEX), 2, rxe), PORT), true);
	sweep("long-index", ATTRS(NUM(A(DEV_INDEX), 8, rxe), PORT), true);
	sweep("nested-index", ATTRS(U32(A(DEV_INDEX) | NLA_F_NESTED, rxe), PORT), true);
	sweep("unknown-attribute",
	      ATTRS(DEV, PORT, OF_QPS, U32(A(STAT_MODE), 1), text(A(CHARDEV_TYPE), "uverbs"),
		    U8(RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 1), U32(999, 0)), true);
}

/* Every attribute, at lengths on both sides of each limit, under both kinds of parsing. */
static void attribute_forms(void)
{
	static const int sizes[] = { 0, 1, 2, 3, 4, 8, 17, 18, 33, 34, 65, 66, 128 };
	char string[129];

	memset(string, 'a', sizeof(string) - 1);
	string[sizeof(string) - 1] = 0;
	for (int type = 0; type <= ATTR_MONITOR_MODE + 1; type++) {
		printf("netlink.%s.attribute.%d:", who, type);
		for (size_t i = 0; i <= sizeof(sizes) / sizeof(*sizes); i++) {
			int size = i ? sizes[i - 1] : 0;
			struct attr odd = BYTES(i ? type : type | NLA_F_NESTED, size,
						string + sizeof(string) - size);

			/* The last of two equal attributes counts, so this one does no harm. */
			printf(" %d,%d", wire_errno(CMD(SYS_GET), ONE, ATTRS(odd)),
			       wire_errno(CMD(STAT_SET), ONE,
					  ATTRS(odd, DEV, PORT, OF_QPS, U32(A(STAT_MODE), 1),
						U32(A(STAT_AUTO_MODE_MASK), 0))));
		}
		printf("\n");
	}
}

static void framing(void)
{
	struct message get = wire_encode(CMD(SYS_GET), ONE, ATTRS()), bad;
	struct nlmsghdr batch[3] = { get.header, get.header, get.header };

	show("frame.part-of-header", &get, 10);
	show("frame.bytes-after", &get, get.header.nlmsg_len + 8);
	batch[1].nlmsg_type = OP(999);
	show("frame.batch", batch, sizeof(batch));
	batch[1].nlmsg_len = 8;
	show("frame.length-below-header", batch, sizeof(batch));
	batch[1].nlmsg_len = 100;
	show("frame.length-beyond-datagram", batch, sizeof(batch));

	for (int i = 0; i < 2; i++) {
		bad = wire_encode(i ? CMD(SET) : CMD(RES_GET), ONE, ATTRS(DEV, PORT));
		bad.header.nlmsg_len -= 2;
		show(i ? "frame.cut-attribute.set" : "frame.cut-attribute.get", &bad,
		     bad.header.nlmsg_len);
	}
	ASK("frame.no-ack", CMD(SYS_GET), NLM_F_REQUEST);
	ASK("frame.not-a-request", CMD(SYS_GET), 0);
	ASK("frame.not-a-request-ack", OP(999), NLM_F_ACK);
	ASK("frame.noop", NLMSG_NOOP, ONE);
	ASK("frame.half-a-dump-flag", CMD(PORT_GET), NLM_F_REQUEST | NLM_F_ROOT, DEV);
	ASK("frame.unterminated-string", CMD(GET), ONE, DEV, BYTES(A(DEV_NAME), 4, "abcd"));
}

/* The errnos for an empty request, an empty answer, and an answer that reports an error. */
static void other_clients(void)
{
	static const int types[] = {
		RDMA_NL_GET_TYPE(0, 20), RDMA_NL_GET_TYPE(1, 0), RDMA_NL_GET_TYPE(RDMA_NL_RSVD, 0),
		RDMA_NL_GET_TYPE(RDMA_NL_NUM_CLIENTS, 1), RDMA_NL_GET_TYPE(63, 1023),
		RDMA_NL_GET_TYPE(RDMA_NL_IWCM, RDMA_NL_IWPM_NUM_OPS),
		RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_NUM_OPS),
		RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE),
		RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_SET_TIMEOUT),
		RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_IP_RESOLVE),
	};

	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++)
		printf("netlink.%s.type.%#x: %d %d %d\n", who, types[i],
		       wire_errno(types[i], ONE, ATTRS()),
		       wire_errno(types[i], NLM_F_ACK, ATTRS()),
		       wire_errno(types[i], NLM_F_ACK | NLM_F_ROOT, ATTRS()));
}

static void devices(void)
{
	ASK("devices", CMD(GET), DUMP);
	ASK("device", CMD(GET), ONE, DEV);
	ASK("ports", CMD(PORT_GET), DUMP, U32(A(DEV_INDEX), siw));
	ASK("port", CMD(PORT_GET), ONE, DEV, PORT);
	ASK("system", CMD(SYS_GET), ONE);
	ASK("chardev.uverbs", CMD(GET_CHARDEV), ONE, DEV, text(A(CHARDEV_TYPE), "uverbs"));
	ASK("chardev.global", CMD(GET_CHARDEV), ONE, text(A(CHARDEV_TYPE), "rdma_cm"));
}

static void chardevs(void)
{
	ASK("chardev.uverbs-global", CMD(GET_CHARDEV), ONE, text(A(CHARDEV_TYPE), "uverbs"));
	ASK("chardev.uverbs-port", CMD(GET_CHARDEV), ONE, DEV, PORT,
	    text(A(CHARDEV_TYPE), "uverbs"));
	ASK("chardev.port-alone", CMD(GET_CHARDEV), ONE, PORT, text(A(CHARDEV_TYPE), "rdma_cm"));
	ASK("chardev.unknown", CMD(GET_CHARDEV), ONE, DEV, text(A(CHARDEV_TYPE), "none"));
}

static void resources(void)
{
	static const struct { const char *name; int command, id; } kinds[] = {
		{ "pd", CMD(RES_PD_GET), A(RES_PDN) },
		{ "cq", CMD(RES_CQ_GET), A(RES_CQN) },
		{ "qp", CMD(RES_QP_GET), A(RES_LQPN) },
		{ "cm_id", CMD(RES_CM_ID_GET), A(RES_CM_IDN) },
		{ "mr", CMD(RES_MR_GET), A(RES_MRN) },
		{ "ctx", CMD(RES_CTX_GET), A(RES_CTXN) },
		{ "srq", CMD(RES_SRQ_GET), A(RES_SRQN) },
		{ "raw-qp", CMD(RES_QP_GET_RAW), A(RES_LQPN) },
		{ "raw-cq", CMD(RES_CQ_GET_RAW), A(RES_CQN) },
		{ "raw-mr", CMD(RES_MR_GET_RAW), A(RES_MRN) },
		{ "raw-srq", OP(CMD_SRQ_GET_RAW), A(RES_SRQN) },
	};
	char key[64];

	ASK("summaries", CMD(RES_GET), DUMP);
	ASK("summary", CMD(RES_GET), ONE, DEV, U8(ATTR_DRIVER_DETAILS, 1));
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		struct attr id = U32(kinds[i].id, kinds[i].id == A(RES_LQPN) ? qpn : 0);
		const struct { const char *name; int flags; const struct attr *attrs; } ways[] = {
			{ "all", DUMP, ATTRS(DEV) },
			{ "all-of-port", DUMP, ATTRS(DEV, PORT) },
			{ "one", ONE, ATTRS(DEV, id) },
			{ "one-of-port", ONE, ATTRS(DEV, PORT, id) },
			{ "unknown", ONE, ATTRS(DEV, U32(id.type, 999)) },
			{ "unknown-of-port", ONE, ATTRS(DEV, PORT, U32(id.type, 999)) },
		};
		/* What others are shown differs only in the attributes, which one way covers. */
		size_t count = strcmp(who, "root") ? 1 : sizeof(ways) / sizeof(*ways);

		for (size_t way = 0; way < count; way++) {
			snprintf(key, sizeof(key), "%s.%s", kinds[i].name, ways[way].name);
			ask(key, kinds[i].command, ways[way].flags, ways[way].attrs);
		}
	}
	ASK("qp.without-port", CMD(RES_QP_GET), ONE, DEV, PORT, U32(A(RES_LQPN), qpn - 1));
	ASK("qp.gsi", CMD(RES_QP_GET), ONE, DEV, PORT, U32(A(RES_LQPN), 1 << 24 | 1));
	ASK("qp.gsi-by-number", CMD(RES_QP_GET), ONE, DEV, PORT, U32(A(RES_LQPN), 1));
}

static void statistics(void)
{
	const struct attr automatic = U32(A(STAT_MODE), 1), manual = U32(A(STAT_MODE), 2);
	const struct attr qp = U32(A(RES_LQPN), qpn), counter = U32(A(STAT_COUNTER_ID), 1);
	const struct attr plain = U32(A(DEV_INDEX), siw);
	const uint16_t index[] = { 8, A(STAT_HWCOUNTER_INDEX), 0, 0 };

	ASK("stat.port", CMD(STAT_GET), ONE, DEV, PORT);
	ASK("stat.status", CMD(STAT_GET_STATUS), ONE, DEV, PORT);
	ASK("stat.none.port", CMD(STAT_GET), ONE, plain, PORT);
	ASK("stat.none.status", CMD(STAT_GET_STATUS), ONE, plain, PORT);
	ASK("stat.none.auto", CMD(STAT_SET), ONE, plain, PORT, OF_QPS, automatic);
	ASK("stat.none.bind", CMD(STAT_SET), ONE, plain, PORT, OF_QPS, manual, qp);
	ASK("stat.counters", CMD(STAT_GET), DUMP, DEV, OF_QPS);
	ASK("stat.counter", CMD(STAT_GET), ONE, DEV, PORT, OF_QPS, counter);
	ASK("stat.counter-without-port", CMD(STAT_GET), ONE, DEV, OF_QPS, counter);
	ASK("stat.mrs", CMD(STAT_GET), DUMP, DEV, OF_MRS);
	ASK("stat.mr", CMD(STAT_GET), ONE, DEV, OF_MRS, U32(A(RES_MRN), 0));
	ASK("stat.of-cqs", CMD(STAT_GET), DUMP, DEV, U32(A(STAT_RES), A(RES_CQ)));
	ASK("stat.mode-unasked", CMD(STAT_GET), ONE, DEV, PORT, OF_QPS);

	ASK("stat.auto.bad-mask", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, automatic,
	    U32(A(STAT_AUTO_MODE_MASK), 4));
	ASK("stat.auto.of-mrs", CMD(STAT_SET), ONE, DEV, PORT, OF_MRS, automatic);
	ASK("stat.auto.on", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, automatic,
	    U32(A(STAT_AUTO_MODE_MASK), 3));
	ASK("stat.auto.mode", CMD(STAT_GET), ONE, DEV, PORT, OF_QPS, automatic);
	ASK("stat.auto.bind", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, manual, qp);
	ASK("stat.auto.off", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, automatic);
	ASK("stat.mode", CMD(STAT_GET), ONE, DEV, PORT, OF_QPS, automatic);

	ASK("stat.bind.new", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, manual, qp);
	ASK("stat.bind.unknown", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, manual, qp, counter);
	ASK("stat.bind.no-qp", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS, manual);
	ASK("stat.unbind", CMD(STAT_DEL), ONE, DEV, PORT, OF_QPS, qp, counter);
	ASK("stat.unbind.unknown", CMD(STAT_DEL), ONE, DEV, PORT, OF_QPS, U32(A(RES_LQPN), 999),
	    counter);
	ASK("stat.optional", CMD(STAT_SET), ONE, DEV, PORT,
	    BYTES(A(STAT_HWCOUNTERS) | NLA_F_NESTED, sizeof(index), index));
}

static void new_link(const char *key, const char *name, const char *type, const char *netdev)
{
	ASK(key, CMD(NEWLINK), ONE, text(A(DEV_NAME), name), text(A(LINK_TYPE), type),
	    text(A(NDEV_NAME), netdev));
}

static void changes(void)
{
	int netns = open("/proc/self/ns/net", O_RDONLY);

	new_link("link.no-netdev", "new0", "rxe", "none");
	new_link("link.no-type", "new0", "none", "v1");
	new_link("link.empty-name", "", "rxe", "v1");
	new_link("link.pattern", "new%d", "rxe", "v1");
	new_link("link.netdev-taken", "new0", "rxe", "v0");
	new_link("link.name-taken", "rxe0", "rxe", "v1");
	ASK("subdevice", OP(CMD_NEWDEV), ONE, DEV, text(A(DEV_NAME), "smi0"), U8(ATTR_DEV_TYPE, 1));

	ASK("set.empty-name", CMD(SET), ONE, DEV, text(A(DEV_NAME), ""));
	ASK("set.name-taken", CMD(SET), ONE, DEV, text(A(DEV_NAME), "siw0"));
	ASK("set.name-first", CMD(SET), ONE, DEV, U8(A(DEV_DIM), 1), text(A(DEV_NAME), "other"));
	ASK("set.renamed", CMD(GET), ONE, DEV);
	ASK("set.name-back", CMD(SET), ONE, DEV, text(A(DEV_NAME), "rxe0"));
	ASK("set.dim-2", CMD(SET), ONE, DEV, U8(A(DEV_DIM), 2));
	ASK("set.dim", CMD(SET), ONE, DEV, U8(A(DEV_DIM), 1));
	ASK("set.dimmed", CMD(GET), ONE, DEV);
	ASK("set.netns-closed-fd", CMD(SET), ONE, DEV, U32(RDMA_NLDEV_NET_NS_FD, 999));
	ASK("set.netns-other-fd", CMD(SET), ONE, DEV, U32(RDMA_NLDEV_NET_NS_FD, sock));
	ASK("set.netns-while-shared", CMD(SET), ONE, DEV, U32(RDMA_NLDEV_NET_NS_FD, netns));

	ASK("system.netns-2", CMD(SYS_SET), ONE, U8(RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 2));
	ASK("system.qkey-2", CMD(SYS_SET), ONE, U8(ATTR_PRIVILEGED_QKEY, 2));
	ASK("system.qkey-on", CMD(SYS_SET), ONE, U8(ATTR_PRIVILEGED_QKEY, 1));
	ASK("system.netns-first", CMD(SYS_SET), ONE, U8(ATTR_PRIVILEGED_QKEY, 0),
	    U8(RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 1));
	ASK("system.changed", CMD(SYS_GET), ONE);
	ASK("system.qkey-off", CMD(SYS_SET), ONE, U8(ATTR_PRIVILEGED_QKEY, 0));
	close(netns);
}

/* Returns true in a child, and false in the parent once that child has succeeded. */
static bool in_child(void)
{
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (child && (child < 0 || waitpid(child, &status, 0) < 0 || status))
		errx(1, "the requests of %s failed", who);
	return !child;
}

static void look_as(const char *name, int namespaces, uid_t user)
{
	int group = GROUP_NOTIFY;

	who = name;
	if (!in_child())
		return;
	if (unshare(namespaces) || setuid(user))
		err(1, "becoming %s", name);
	/* A new PID namespace begins with the next child. */
	if (in_child()) {
		wire_open();
		sweep("port", ATTRS(DEV, PORT), true);
		ASK("link.del-unknown", CMD(DELLINK), ONE, U32(A(DEV_INDEX), -1));
		if (namespaces != CLONE_NEWPID)
			other_clients();
		devices();
		resources();
		errno = 0;
		setsockopt(sock, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group));
		printf("netlink.%s.monitor: %d\n", who, errno);
		fflush(stdout);
	}
	_exit(0);
}

void parity(void)
{
	rxe = device_index("rxe0");
	siw = device_index("siw0");
	qpn = objects_make("rxe0");

	devices();
	chardevs();
	resources();
	statistics();
	framing();
	other_clients();
	sweeps();
	attribute_forms();
	changes();
	look_as("nobody", 0, NOBODY);
	look_as("netns", CLONE_NEWNET, 0);
	look_as("pidns", CLONE_NEWPID, 0);
}
