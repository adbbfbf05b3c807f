// SPDX-License-Identifier: GPL-2.0
/*
 * The device commands. A row says what its command must be given; the code below the table checks
 * that, finds the device and the port, and sends the reply, so a handler does only its own job.
 */
#include <linux/module.h>
#include <net/sock.h>

#include "device/device.h"
#include "netlink/nldev.h"

/* What a handler takes. An attribute that it does not take is checked only for its form. */
#define MAYBE_DEVICE	BIT(0)
#define MAYBE_PORT	BIT(1)
#define MUST_DEVICE	BIT(2)
#define MUST_PORT	BIT(3)
#define UNPARSED	BIT(4)	/* nothing: the attributes are not even looked at */
#define DEVICE		(MAYBE_DEVICE | MUST_DEVICE)
#define PORT		(DEVICE | MAYBE_PORT | MUST_PORT)

/* What kind of command it is. */
#define CHANGES		BIT(0)	/* it alters something, so it needs CAP_NET_ADMIN */
#define SECRET		BIT(1)	/* it only reads, but needs CAP_NET_ADMIN all the same */
#define ONCE_STRICT	BIT(2)	/* see nldev_is_strict() */
#define PARSER_ERRNO	BIT(3)	/* a malformed one gets the parser's errno, not always -EINVAL */

/**
 * struct nldev_handler - The plain or the dump form of a command
 * @run: does the job
 * @takes: DEVICE, PORT and the like
 * @needs: other attributes that must be there
 * @replies: whether more than an acknowledgment goes back
 * @reply_as: the command number that the reply carries, where by long habit it is not its own
 */
struct nldev_handler {
	int (*run)(struct nldev_req *req);
	u8 takes;
	u8 needs[3];
	bool replies;
	u8 reply_as;
};

struct nldev_command {
	const char *name;
	u8 kind;
	struct nldev_handler one;
	struct nldev_handler dump;
	struct nldev_view view;
};

#define A(attr) RDMA_NLDEV_ATTR_##attr
#define C(command) RDMA_NLDEV_CMD_##command

#define RESOURCE(text, flags, object, how) { text, flags,			\
	.one = { nldev_resource_get, DEVICE | MAYBE_PORT, .replies = true },	\
	.dump = { nldev_resource_dump, DEVICE | MAYBE_PORT },			\
	.view = { RDMA_RESTRACK_##object, nldev_describe_##how } }

static const struct nldev_command nldev_commands[RDMA_NLDEV_NUM_OPS] = {
	[C(GET)] = { "GET",
		.one = { nldev_device_get, DEVICE, .replies = true },
		.dump = { nldev_device_dump, UNPARSED } },
	[C(SET)] = { "SET", CHANGES,
		.one = { nldev_device_set, DEVICE } },
	[C(PORT_GET)] = { "PORT_GET",
		.one = { nldev_port_get, PORT, .replies = true, .reply_as = C(GET) },
		.dump = { nldev_port_dump, DEVICE } },
	[C(GET_CHARDEV)] = { "GET_CHARDEV", ONCE_STRICT,
		.one = { nldev_chardev_get, MAYBE_DEVICE | MAYBE_PORT, { A(CHARDEV_TYPE) },
			 .replies = true } },

	[C(NEWLINK)] = { "NEWLINK", CHANGES,
		.one = { nldev_link_add, .needs = { A(DEV_NAME), A(LINK_TYPE), A(NDEV_NAME) } } },
	[C(DELLINK)] = { "DELLINK", CHANGES,
		.one = { nldev_link_del, DEVICE } },
#ifdef HAVE_IB_SUB_DEVICES
	[C(NEWDEV)] = { "NEWDEV", CHANGES | ONCE_STRICT,
		.one = { nldev_subdevice_add, DEVICE, { A(DEV_NAME), A(DEV_TYPE) } } },
	[C(DELDEV)] = { "DELDEV", CHANGES | ONCE_STRICT,
		.one = { nldev_subdevice_del, DEVICE } },
#endif

	[C(SYS_GET)] = { "SYS_GET", ONCE_STRICT | PARSER_ERRNO,
		.one = { nldev_system_get, .replies = true } },
	[C(SYS_SET)] = { "SYS_SET", CHANGES | ONCE_STRICT,
		.one = { nldev_system_set } },

	[C(RES_GET)] = { "RES_GET",
		.one = { nldev_summary_get, DEVICE, .replies = true },
		.dump = { nldev_summary_dump, UNPARSED } },
	[C(RES_PD_GET)] = RESOURCE("RES_PD_GET", 0, PD, pd),
	[C(RES_CQ_GET)] = RESOURCE("RES_CQ_GET", 0, CQ, cq),
	[C(RES_QP_GET)] = RESOURCE("RES_QP_GET", 0, QP, qp),
	[C(RES_CM_ID_GET)] = RESOURCE("RES_CM_ID_GET", 0, CM_ID, cm_id),
	[C(RES_MR_GET)] = RESOURCE("RES_MR_GET", 0, MR, mr),
	[C(RES_CTX_GET)] = RESOURCE("RES_CTX_GET", 0, CTX, ctx),
	[C(RES_SRQ_GET)] = RESOURCE("RES_SRQ_GET", 0, SRQ, srq),
	[C(RES_CQ_GET_RAW)] = RESOURCE("RES_CQ_GET_RAW", SECRET, CQ, raw),
	[C(RES_QP_GET_RAW)] = RESOURCE("RES_QP_GET_RAW", SECRET, QP, raw),
	[C(RES_MR_GET_RAW)] = RESOURCE("RES_MR_GET_RAW", SECRET, MR, raw),
#ifdef HAVE_FILL_RES_SRQ_ENTRY
	[C(RES_SRQ_GET_RAW)] = RESOURCE("RES_SRQ_GET_RAW", SECRET, SRQ, raw),
#endif

	[C(STAT_GET)] = { "STAT_GET", ONCE_STRICT,
		.one = { nldev_stat_get, DEVICE | MAYBE_PORT, .replies = true },
		.dump = { nldev_stat_dump, DEVICE | MAYBE_PORT, { A(STAT_RES) } } },
	[C(STAT_GET_STATUS)] = { "STAT_GET_STATUS", ONCE_STRICT,
		.one = { nldev_stat_status, PORT, .replies = true } },
	[C(STAT_SET)] = { "STAT_SET", CHANGES | ONCE_STRICT,
		.one = { nldev_stat_set, PORT, .replies = true } },
	[C(STAT_DEL)] = { "STAT_DEL", CHANGES | ONCE_STRICT,
		.one = { nldev_stat_del, PORT, { A(STAT_RES), A(STAT_COUNTER_ID), A(RES_LQPN) },
			 .replies = true, .reply_as = C(STAT_SET) } },
};

/*
 * A kernel is strict with the commands that change something. Before the release that brought the
 * monitor, it was strict with the younger commands instead. No header shows that change itself.
 */
static bool nldev_is_strict(const struct nldev_command *command)
{
#ifdef HAVE_RDMA_NL_NOTIFY_EVENT
	return command->kind & CHANGES;
#else
	return command->kind & ONCE_STRICT;
#endif
}

static int nldev_find_device(struct nldev_req *req, u8 takes)
{
	u32 index;

	if (!req->attr[A(DEV_INDEX)])
		return takes & MUST_DEVICE ? nldev_need(req, A(DEV_INDEX)) : 0;

	index = nla_get_u32(req->attr[A(DEV_INDEX)]);
	req->call.device = ibdev_get_by_index(req->net, index);
	if (!req->call.device)
		return nldev_refuse(req, -EINVAL, "this network namespace has no device %u", index);
	return 0;
}

static int nldev_find_port(struct nldev_req *req, u8 takes)
{
	struct ib_device *device = req->call.device;
	u32 port;

	if (!req->attr[A(PORT_INDEX)])
		return takes & MUST_PORT ? nldev_need(req, A(PORT_INDEX)) : 0;

	port = nla_get_u32(req->attr[A(PORT_INDEX)]);
	if (!device)
		return nldev_refuse(req, -EINVAL, "port %u is named without a device", port);
	if (!rdma_is_port_valid(device, port))
		return nldev_refuse(req, -EINVAL, "there is no port %u: the ports are %u to %u",
				    port, rdma_start_port(device), rdma_end_port(device));
	req->call.port = port;
	return 0;
}

static int nldev_check(struct nldev_req *req, const struct nldev_command *command,
		       const struct nldev_handler *handler)
{
	int err;

	if (handler->takes & UNPARSED)
		return 0;
	err = nldev_parse(req, nldev_is_strict(command));
	if (err)
		return command->kind & PARSER_ERRNO ? err : -EINVAL;

	if (handler->takes & MAYBE_DEVICE)
		err = nldev_find_device(req, handler->takes);
	if (!err && handler->takes & MAYBE_PORT)
		err = nldev_find_port(req, handler->takes);
	for (unsigned int i = 0; !err && i < ARRAY_SIZE(handler->needs) && handler->needs[i]; i++)
		err = nldev_need(req, handler->needs[i]);
	return err;
}

static const struct nldev_command *nldev_command(const struct nlmsghdr *nlh)
{
	return &nldev_commands[RDMA_NL_GET_OP(nlh->nlmsg_type)];
}

/* Not on the stack: it is large, and a command may go on to register a whole device. */
static struct nldev_req *nldev_req_alloc(struct sk_buff *skb, const struct nlmsghdr *nlh,
					 struct netlink_ext_ack *extack)
{
	struct nldev_req *req = kzalloc(sizeof(*req), GFP_KERNEL);

	if (!req)
		return NULL;
	req->call.skb = skb;
	req->call.nlh = nlh;
	req->call.extack = extack;
	req->call.name = nldev_command(nlh)->name;
	req->net = sock_net(skb->sk);
	req->view = &nldev_command(nlh)->view;
	return req;
}

static void nldev_req_free(struct nldev_req *req)
{
	if (req && req->call.device)
		ib_device_put(req->call.device);
	kfree(req);
}

DEFINE_FREE(nldev_req, struct nldev_req *, nldev_req_free(_T))

static int nldev_answer(struct nldev_req *req, const struct nldev_handler *handler)
{
	u32 sender = NETLINK_CB(req->call.skb).portid;
	const struct nlmsghdr *asked = req->call.nlh;
	struct nldev_msg *reply = &req->reply;
	int err;

	reply->skb = nlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	if (!reply->skb)
		return -ENOMEM;
	nldev_msg_begin(reply, sender, asked->nlmsg_seq,
			handler->reply_as ?: RDMA_NL_GET_OP(asked->nlmsg_type), 0);
	err = handler->run(req);
	if (!err && !nldev_msg_end(reply))
		err = nldev_refuse(req, -EMSGSIZE, "the reply does not fit into %d bytes",
				   skb_tailroom(reply->skb));
	if (err) {
		nlmsg_free(reply->skb);
		return err;
	}

	err = rdma_nl_unicast(req->net, reply->skb, sender);
	return err ? nldev_refuse(req, err, "socket %u did not take the reply", sender) : 0;
}

static int nldev_run_one(struct sk_buff *skb, struct nlmsghdr *nlh, struct netlink_ext_ack *extack)
{
	struct nldev_req *req __free(nldev_req) = nldev_req_alloc(skb, nlh, extack);
	const struct nldev_command *command = nldev_command(nlh);
	int err;

	if (!req)
		return -ENOMEM;
	err = nldev_check(req, command, &command->one);
	if (err)
		return err;
	return command->one.replies ? nldev_answer(req, &command->one) : command->one.run(req);
}

/* Nothing is held between two parts, so a reader that stops keeps no device from going away. */
static int nldev_run_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nldev_req *req __free(nldev_req) = nldev_req_alloc(cb->skb, cb->nlh, cb->extack);
	const struct nldev_command *command = nldev_command(cb->nlh);

	static_assert(sizeof(*req->cursor) <= sizeof(cb->ctx));
	if (!req)
		return -ENOMEM;
	req->reply.skb = skb;
	req->cursor = (struct nldev_cursor *)cb->ctx;
	/* An empty part ends the dump. */
	return nldev_check(req, command, &command->dump) ?: command->dump.run(req) ?: skb->len;
}

int nldev_init(void)
{
	static struct rdma_nl_cbs ops[RDMA_NLDEV_NUM_OPS];

	for (unsigned int op = 0; op < ARRAY_SIZE(ops); op++) {
		const struct nldev_command *command = &nldev_commands[op];

		ops[op].doit = command->one.run ? nldev_run_one : NULL;
		ops[op].dump = command->dump.run ? nldev_run_dump : NULL;
		ops[op].flags = command->kind & (CHANGES | SECRET) ? RDMA_NL_ADMIN_PERM : 0;
	}
	rdma_nl_register(RDMA_NL_NLDEV, ops);
	return 0;
}

void nldev_exit(void)
{
	rdma_nl_unregister(RDMA_NL_NLDEV);
}

MODULE_ALIAS_RDMA_NETLINK(RDMA_NL_NLDEV, 5);
