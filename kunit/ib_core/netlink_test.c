// SPDX-License-Identifier: GPL-2.0
/* The netlink replies that only an adapter's driver would bring out, asked for over a socket. */
#include <linux/net.h>
#include <net/netlink.h>

#include "ib_core/fake/counters.h"
#include "netlink/netlink.h"

/* One attribute of a request, or of the reply that is expected. */
struct item {
	enum { LAST, NUMBER, STRING, OPEN, CLOSE } form;
	u16 type;
	u8 size;
	u64 value;
	const char *text;
};

#define NUM(name, bytes, number) { NUMBER, RDMA_NLDEV_ATTR_##name, bytes, number }
#define U8(name, number) NUM(name, 1, number)
#define U32(name, number) NUM(name, 4, number)
#define U64(name, number) NUM(name, 8, number)
#define TEXT(name, string) { STRING, RDMA_NLDEV_ATTR_##name, .text = string }
#define LIST(name) { OPEN, RDMA_NLDEV_ATTR_##name }
#define NEST(name) { OPEN, RDMA_NLDEV_ATTR_##name | NLA_F_NESTED }
#define END { CLOSE }
#define ITEMS(...) ((const struct item[]){ __VA_ARGS__, {} })

#define BUFFER_SIZE 8192

struct talk {
	struct kunit *test;
	struct socket *socket;
	struct ib_device *device;
	struct sk_buff *scratch;
	/* The first datagram of the answer, and what was seen of all of them. */
	u8 first[BUFFER_SIZE];
	u8 later[BUFFER_SIZE];
	unsigned int messages;
};

KUNIT_DEFINE_ACTION_WRAPPER(close_socket, sock_release, struct socket *);
KUNIT_DEFINE_ACTION_WRAPPER(free_scratch, consume_skb, struct sk_buff *);
KUNIT_DEFINE_ACTION_WRAPPER(free_mr, ib_dereg_mr, struct ib_mr *);
KUNIT_DEFINE_ACTION_WRAPPER(free_srq, ib_destroy_srq, struct ib_srq *);

static struct talk *talk_about(struct kunit *test, struct ib_device *device)
{
	struct talk *talk = kunit_kzalloc(test, sizeof(*talk), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, talk);
	talk->test = test;
	talk->device = device;
	talk->scratch = alloc_skb(BUFFER_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, talk->scratch);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_scratch, talk->scratch), 0);
	KUNIT_ASSERT_EQ(test, sock_create_kern(&init_net, AF_NETLINK, SOCK_RAW, NETLINK_RDMA,
					       &talk->socket), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, close_socket, talk->socket), 0);
	return talk;
}

/* Requests and replies alike begin with the device's index and name. */
static struct nlmsghdr *encode(struct talk *talk, u32 command, int flags, const struct item *item)
{
	struct sk_buff *skb = talk->scratch;
	struct nlattr *open[4];
	struct nlmsghdr *nlh;
	int depth = 0;

	skb_trim(skb, 0);
	nlh = nlmsg_put(skb, 0, 0, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), 0, flags);
	nla_put_u32(skb, RDMA_NLDEV_ATTR_DEV_INDEX, talk->device->index);
	nla_put_string(skb, RDMA_NLDEV_ATTR_DEV_NAME, dev_name(&talk->device->dev));
	for (; item && item->form != LAST; item++) {
		if (item->form == OPEN)
			open[depth++] = nla_nest_start_noflag(skb, item->type);
		else if (item->form == CLOSE)
			nla_nest_end(skb, open[--depth]);
		else if (item->form == STRING)
			nla_put_string(skb, item->type, item->text);
		else if (item->size == 1)
			nla_put_u8(skb, item->type, item->value);
		else if (item->size == 4)
			nla_put_u32(skb, item->type, item->value);
		else
			nla_put_u64_64bit(skb, item->type, item->value, RDMA_NLDEV_ATTR_PAD);
	}
	nlmsg_end(skb, nlh);
	return nlh;
}

/* Returns the error with which the answer ends. */
static int send_and_read(struct talk *talk, struct nlmsghdr *nlh)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr out = { .msg_name = &kernel, .msg_namelen = sizeof(kernel) };
	struct kvec data = { nlh, nlh->nlmsg_len };

	KUNIT_ASSERT_GT(talk->test, kernel_sendmsg(talk->socket, &out, &data, 1, data.iov_len), 0);
	talk->messages = 0;
	for (int part = 0; part < 16; part++) {
		struct kvec room = { part ? talk->later : talk->first, BUFFER_SIZE };
		struct msghdr in = {};
		int size = kernel_recvmsg(talk->socket, &in, &room, 1, BUFFER_SIZE, MSG_DONTWAIT);
		int left;

		KUNIT_ASSERT_GT(talk->test, size, 0);
		nlmsg_for_each_msg(nlh, room.iov_base, size, left) {
			if (nlh->nlmsg_type == NLMSG_ERROR || nlh->nlmsg_type == NLMSG_DONE)
				return *(int *)nlmsg_data(nlh);
			talk->messages++;
		}
	}
	KUNIT_FAIL(talk->test, "the answer does not end");
	return -ELOOP;
}

static int ask(struct talk *talk, u32 command, const struct item *items)
{
	return send_and_read(talk, encode(talk, command, NLM_F_REQUEST | NLM_F_ACK, items));
}

static int dump(struct talk *talk, u32 command, const struct item *items)
{
	return send_and_read(talk, encode(talk, command, NLM_F_REQUEST | NLM_F_DUMP, items));
}

/* Compares the first message of the answer, byte for byte. */
static void expect(struct talk *talk, u32 command, const struct item *items)
{
	const struct nlmsghdr *wanted = encode(talk, command, 0, items);
	const struct nlmsghdr *got = (struct nlmsghdr *)talk->first;

	KUNIT_EXPECT_EQ(talk->test, got->nlmsg_type, wanted->nlmsg_type);
	KUNIT_EXPECT_EQ(talk->test, nlmsg_len(got), nlmsg_len(wanted));
	KUNIT_EXPECT_MEMEQ(talk->test, nlmsg_data(got), nlmsg_data(wanted), nlmsg_len(wanted));
}

#define ASK(talk, command, ...) ask(talk, RDMA_NLDEV_CMD_##command, ITEMS(__VA_ARGS__))
#define DUMP(talk, command, ...) dump(talk, RDMA_NLDEV_CMD_##command, ITEMS(__VA_ARGS__))
#define EXPECT(talk, command, ...) expect(talk, RDMA_NLDEV_CMD_##command, ITEMS(__VA_ARGS__))
/* KUnit keeps the text of what it compares, which for a list of items is long. */
#define ENDS_WITH(talk, err, answer) ends_with(talk, err, answer, __LINE__)

static void ends_with(struct talk *talk, int wanted, int got, int line)
{
	KUNIT_EXPECT_EQ_MSG(talk->test, got, wanted, "the request on line %d", line);
}

static void firmware_1_2(struct ib_device *device, char *text)
{
	strscpy(text, "1.2", IB_FW_VERSION_NAME_MAX);
}

static void an_infiniband_adapter_is_described(struct kunit *test)
{
	static const struct ib_device_ops ops = { .get_dev_fw_str = firmware_1_2 };
	struct fake_device *fake = fake_device_add(test, RDMA_CORE_CAP_PROT_IB, &ops);
	struct talk *talk = talk_about(test, &fake->ibdev);

	fake->ibdev.attrs.sys_image_guid = cpu_to_be64(0x1122);
	ENDS_WITH(talk, 0, ask(talk, RDMA_NLDEV_CMD_GET, NULL));
	EXPECT(talk, GET, U32(PORT_INDEX, 2), U64(CAP_FLAGS, IB_DEVICE_MEM_MGT_EXTENSIONS),
	       TEXT(FW_VERSION, "1.2"), U64(NODE_GUID, be64_to_cpu(fake->ibdev.node_guid)),
	       U64(SYS_IMAGE_GUID, 0x1122), U8(DEV_NODE_TYPE, RDMA_NODE_IB_CA), U8(DEV_DIM, 0),
	       U8(NAME_ASSIGN_TYPE, 0), TEXT(DEV_PROTOCOL, "ib"));
	ENDS_WITH(talk, -EINVAL, ask(talk, RDMA_NLDEV_CMD_DELLINK, NULL));

	fake->port[2].attr.port_cap_flags = 0x80000001;
	fake->port[2].attr.port_cap_flags2 = 3;
	fake->port[2].attr.lmc = 2;
	ENDS_WITH(talk, 0, ASK(talk, PORT_GET, U32(PORT_INDEX, 2)));
	EXPECT(talk, GET, U32(PORT_INDEX, 2), U64(CAP_FLAGS, 0x380000001),
	       U64(SUBNET_PREFIX, 0xfe80ULL << 48), U32(LID, 0x12), U32(SM_LID, 1), U8(LMC, 2),
	       U8(PORT_STATE, 4), U8(PORT_PHYS_STATE, 5));
	ENDS_WITH(talk, 0, dump(talk, RDMA_NLDEV_CMD_PORT_GET, NULL));
	KUNIT_EXPECT_EQ(test, talk->messages, 2);
}

static struct ib_device *add_sub(struct ib_device *parent, enum rdma_nl_dev_type type,
				 const char *name)
{
	struct fake_device *sub = to_fake(parent)->context;
	int err = ib_register_device(&sub->ibdev, name, NULL);

	sub->registered = !err;
	return err ? ERR_PTR(err) : &sub->ibdev;
}

static void del_sub(struct ib_device *sub)
{
	fake_device_unregister(to_fake(sub));
}

static void a_sub_device_comes_and_goes(struct kunit *test)
{
	static const struct ib_device_ops ops = { .add_sub_dev = add_sub, .del_sub_dev = del_sub };
	struct fake_device *sub = fake_device_alloc(test, 0, NULL);
	struct fake_device *parent = fake_device_add(test, 0, &ops);
	struct talk *talk = talk_about(test, &parent->ibdev);

	parent->context = sub;
	ENDS_WITH(talk, -EINVAL, ASK(talk, NEWDEV, TEXT(DEV_NAME, "smi0")));
	ENDS_WITH(talk, 0, ASK(talk, NEWDEV, TEXT(DEV_NAME, "smi0"), U8(DEV_TYPE, 1)));
	ENDS_WITH(talk, -EOPNOTSUPP, ask(talk, RDMA_NLDEV_CMD_DELDEV, NULL));
	KUNIT_ASSERT_TRUE(test, sub->registered);

	talk->device = &sub->ibdev;
	ENDS_WITH(talk, 0, ask(talk, RDMA_NLDEV_CMD_GET, NULL));
	EXPECT(talk, GET, U32(PORT_INDEX, 2), U64(CAP_FLAGS, IB_DEVICE_MEM_MGT_EXTENSIONS),
	       U64(NODE_GUID, be64_to_cpu(sub->ibdev.node_guid)), U64(SYS_IMAGE_GUID, 0),
	       U8(DEV_NODE_TYPE, RDMA_NODE_IB_CA), U8(DEV_DIM, 0), U8(DEV_TYPE, 1),
	       TEXT(PARENT_NAME, parent->ibdev.name), U8(NAME_ASSIGN_TYPE, 0));
	ENDS_WITH(talk, 0, ask(talk, RDMA_NLDEV_CMD_DELDEV, NULL));
	KUNIT_EXPECT_FALSE(test, sub->registered);
}

static int describe_cq(struct sk_buff *skb, struct ib_cq *cq)
{
	return rdma_nl_put_driver_u32(skb, "a", 1) ?: rdma_nl_put_driver_u32_hex(skb, "b", 2) ?:
	       rdma_nl_put_driver_u64(skb, "c", 3ULL << 32) ?:
	       rdma_nl_put_driver_u64_hex(skb, "d", 4) ?: rdma_nl_put_driver_string(skb, "e", "f");
}

static int raw_cq(struct sk_buff *skb, struct ib_cq *cq)
{
	return nla_put_u32(skb, RDMA_NLDEV_ATTR_RES_RAW, 0xc0);
}

static int raw_qp(struct sk_buff *skb, struct ib_qp *qp)
{
	return qp->qp_type == IB_QPT_UD ? -EIO : nla_put_u32(skb, RDMA_NLDEV_ATTR_RES_RAW, 0x90);
}

/* As many bytes as the MR is long. */
static int raw_mr(struct sk_buff *skb, struct ib_mr *mr)
{
	return nla_reserve(skb, RDMA_NLDEV_ATTR_RES_RAW, mr->length) ? 0 : -EMSGSIZE;
}

static int raw_srq(struct sk_buff *skb, struct ib_srq *srq)
{
	return nla_put_u32(skb, RDMA_NLDEV_ATTR_RES_RAW, 0x50);
}

static int mr_stats(struct sk_buff *skb, struct ib_mr *mr)
{
	return rdma_nl_stat_hwcounter_entry(skb, "faults", 9);
}

static const struct ib_device_ops talkative_ops = {
	.fill_res_cq_entry = describe_cq,
	.fill_res_cq_entry_raw = raw_cq,
	.fill_res_qp_entry_raw = raw_qp,
	.fill_res_mr_entry_raw = raw_mr,
	.fill_res_srq_entry_raw = raw_srq,
	.fill_stat_mr_entry = mr_stats,
};

static struct ib_mr *add_mr(struct kunit *test, struct fake_counting *fake)
{
	struct ib_mr *mr = ib_alloc_mr(fake->pd, IB_MR_TYPE_MEM_REG, 1);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_mr, mr), 0);
	return mr;
}

static void a_driver_adds_its_own_attributes(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, &talkative_ops);
	struct talk *talk = talk_about(test, fake->device);
	u32 cqn = fake->cq->res.id, mrn = add_mr(test, fake)->res.id;

	ENDS_WITH(talk, 0, ASK(talk, RES_CQ_GET, U32(RES_CQN, cqn)));
	EXPECT(talk, RES_CQ_GET, U32(RES_CQE, 8), U64(RES_USECNT, 0),
	       U8(RES_POLL_CTX, IB_POLL_DIRECT), U8(DEV_DIM, 0), U32(RES_CQN, cqn),
	       TEXT(RES_KERN_NAME, "ib_core"),
	       TEXT(DRIVER_STRING, "a"), U32(DRIVER_U32, 1),
	       TEXT(DRIVER_STRING, "b"), U8(DRIVER_PRINT_TYPE, 1), U32(DRIVER_U32, 2),
	       TEXT(DRIVER_STRING, "c"), U64(DRIVER_U64, 3ULL << 32),
	       TEXT(DRIVER_STRING, "d"), U8(DRIVER_PRINT_TYPE, 1), U64(DRIVER_U64, 4),
	       TEXT(DRIVER_STRING, "e"), TEXT(DRIVER_STRING, "f"));

	ENDS_WITH(talk, 0, DUMP(talk, STAT_GET, U32(STAT_RES, RDMA_NLDEV_ATTR_RES_MR)));
	EXPECT(talk, STAT_GET, LIST(RES_MR), LIST(RES_MR_ENTRY), U32(RES_MRN, mrn),
	       NEST(STAT_HWCOUNTER_ENTRY), TEXT(STAT_HWCOUNTER_ENTRY_NAME, "faults"),
	       U64(STAT_HWCOUNTER_ENTRY_VALUE, 9), END, END, END);
}

static void raw_forms_and_their_errors_come_from_the_driver(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, &talkative_ops);
	struct ib_qp *qp = fake_counting_qp(test, fake, IB_QPT_RC, NULL, NULL);
	struct talk *talk = talk_about(test, fake->device);

	ENDS_WITH(talk, 0, ASK(talk, RES_CQ_GET_RAW, U32(RES_CQN, fake->cq->res.id)));
	EXPECT(talk, RES_CQ_GET_RAW, U32(RES_RAW, 0xc0));

	fake_counting_qp_init(test, qp, 2);
	ENDS_WITH(talk, -EAGAIN,
		  ASK(talk, RES_QP_GET_RAW, U32(PORT_INDEX, 1), U32(RES_LQPN, qp->qp_num)));
	fake_counting_qp_init(test, fake_counting_qp(test, fake, IB_QPT_UD, NULL, NULL), 1);
	ENDS_WITH(talk, 0, DUMP(talk, RES_QP_GET_RAW, U32(PORT_INDEX, 2)));
	EXPECT(talk, RES_QP_GET_RAW, LIST(RES_QP), LIST(RES_QP_ENTRY), U32(RES_RAW, 0x90), END,
	       END);
	ENDS_WITH(talk, -EIO, dump(talk, RDMA_NLDEV_CMD_RES_QP_GET_RAW, NULL));
	KUNIT_EXPECT_EQ(test, talk->messages, 0);
}

static void a_dump_ends_even_if_an_object_never_fits(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, &talkative_ops);
	struct talk *talk = talk_about(test, fake->device);
	struct ib_mr *mr = add_mr(test, fake);

	/* Too large for the first part, but not for the reader's buffer. */
	mr->length = 6000;
	ENDS_WITH(talk, 0, dump(talk, RDMA_NLDEV_CMD_RES_MR_GET_RAW, NULL));
	EXPECT(talk, RES_MR_GET_RAW, LIST(RES_MR), END);
	KUNIT_EXPECT_EQ(test, talk->messages, 2);

	mr->length = 40000;
	ENDS_WITH(talk, -EMSGSIZE, dump(talk, RDMA_NLDEV_CMD_RES_MR_GET_RAW, NULL));
	ENDS_WITH(talk, -EMSGSIZE, ASK(talk, RES_MR_GET_RAW, U32(RES_MRN, mr->res.id)));
}

static void driver_qps_are_listed_only_on_request(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, NULL);
	struct ib_qp *qp = fake_counting_qp(test, fake, IB_QPT_DRIVER, NULL, NULL);
	struct talk *talk = talk_about(test, fake->device);

	ENDS_WITH(talk, 0, DUMP(talk, RES_QP_GET, U8(DRIVER_DETAILS, 0)));
	KUNIT_EXPECT_EQ(test, talk->messages, 0);
	ENDS_WITH(talk, 0, DUMP(talk, RES_QP_GET, U8(DRIVER_DETAILS, 1)));
	EXPECT(talk, RES_QP_GET, LIST(RES_QP), LIST(RES_QP_ENTRY), U32(RES_LQPN, qp->qp_num),
	       TEXT(RES_KERN_NAME, "ib_core"), U32(RES_SQ_PSN, 0), U8(RES_TYPE, IB_QPT_DRIVER),
	       U8(RES_STATE, IB_QPS_RESET), END, END);
}

static void an_srq_lists_its_cq_and_runs_of_qps(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, &talkative_ops);
	struct ib_srq_init_attr init = { .srq_type = IB_SRQT_TM, .ext.cq = fake->cq };
	struct talk *talk = talk_about(test, fake->device);
	struct ib_srq *srq = ib_create_srq(fake->pd, &init);
	u32 qpn[5];

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, srq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_srq, srq), 0);
	for (int i = 0; i < ARRAY_SIZE(qpn); i++)
		qpn[i] = fake_counting_qp(test, fake, IB_QPT_RC, NULL, i == 3 ? NULL : srq)->qp_num;

	ENDS_WITH(talk, 0, ASK(talk, RES_SRQ_GET, U32(RES_SRQN, 0)));
	EXPECT(talk, RES_SRQ_GET, U32(RES_SRQN, 0), U8(RES_TYPE, IB_SRQT_TM),
	       U32(RES_PDN, fake->pd->res.id), U32(RES_CQN, fake->cq->res.id), NEST(RES_QP),
	       NEST(RES_QP_ENTRY), U32(MIN_RANGE, qpn[0]), U32(MAX_RANGE, qpn[2]), END,
	       NEST(RES_QP_ENTRY), U32(RES_LQPN, qpn[4]), END,
	       END, TEXT(RES_KERN_NAME, "ib_core"));
	ENDS_WITH(talk, 0, ASK(talk, RES_SRQ_GET_RAW, U32(RES_SRQN, 0)));
	EXPECT(talk, RES_SRQ_GET_RAW, U32(RES_RAW, 0x50));
}

#define PORT_1 U32(PORT_INDEX, 1)
#define OF_QPS U32(STAT_RES, RDMA_NLDEV_ATTR_RES_QP)
#define COUNTER U32(STAT_COUNTER_ID, FAKE_FIRST_COUNTER)

static void an_automatic_counter_shows_its_rule(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, NULL);
	struct ib_qp *qp = fake_counting_qp(test, fake, IB_QPT_UD, current, NULL);
	struct talk *talk = talk_about(test, fake->device);

	ENDS_WITH(talk, 0, ASK(talk, STAT_SET, PORT_1, OF_QPS, U32(STAT_MODE, 1),
			       U32(STAT_AUTO_MODE_MASK, 3)));
	fake_counting_qp_init(test, qp, 1);
	fake->packets[FAKE_FIRST_COUNTER] = 7;

	ENDS_WITH(talk, 0, DUMP(talk, STAT_GET, OF_QPS));
	EXPECT(talk, STAT_GET, LIST(STAT_COUNTER), LIST(STAT_COUNTER_ENTRY), PORT_1, COUNTER,
	       U32(STAT_MODE, 1), U8(RES_TYPE, IB_QPT_UD), U32(RES_PID, current->pid),
	       NEST(RES_QP), NEST(RES_QP_ENTRY), U32(RES_LQPN, qp->qp_num), END, END,
	       NEST(STAT_HWCOUNTERS), NEST(STAT_HWCOUNTER_ENTRY),
	       TEXT(STAT_HWCOUNTER_ENTRY_NAME, "packets"), U64(STAT_HWCOUNTER_ENTRY_VALUE, 7), END,
	       END, END, END);
	ENDS_WITH(talk, 0, DUMP(talk, STAT_GET, OF_QPS, U32(PORT_INDEX, 2)));
	EXPECT(talk, STAT_GET, LIST(STAT_COUNTER), END);
}

static void a_qp_is_bound_and_unbound_by_hand(struct kunit *test)
{
	struct fake_counting *fake = fake_counting_add(test, NULL);
	u32 qpn = fake_counting_qp(test, fake, IB_QPT_RC, NULL, NULL)->qp_num;
	struct talk *talk = talk_about(test, fake->device);

	ENDS_WITH(talk, 0,
		  ASK(talk, STAT_SET, PORT_1, OF_QPS, U32(STAT_MODE, 2), U32(RES_LQPN, qpn)));
	EXPECT(talk, STAT_SET, PORT_1, COUNTER, U32(RES_LQPN, qpn));
	ENDS_WITH(talk, 0, ASK(talk, STAT_GET, PORT_1, OF_QPS, COUNTER));

	fake->packets[FAKE_FIRST_COUNTER] = 7;
	ENDS_WITH(talk, 0, ASK(talk, STAT_DEL, PORT_1, OF_QPS, COUNTER, U32(RES_LQPN, qpn)));
	EXPECT(talk, STAT_SET, PORT_1, COUNTER, U32(RES_LQPN, qpn));
	ENDS_WITH(talk, -ENOENT, ASK(talk, STAT_GET, PORT_1, OF_QPS, COUNTER));

	ENDS_WITH(talk, 0, ASK(talk, STAT_GET, PORT_1));
	EXPECT(talk, STAT_GET, PORT_1, NEST(STAT_HWCOUNTERS), NEST(STAT_HWCOUNTER_ENTRY),
	       TEXT(STAT_HWCOUNTER_ENTRY_NAME, "packets"),
	       U64(STAT_HWCOUNTER_ENTRY_VALUE, FAKE_PORT_PACKETS + 7), END, END);
}

static void optional_statistics_follow_the_list(struct kunit *test)
{
	struct talk *talk = talk_about(test, fake_counting_add(test, NULL)->device);

	for (u32 on = FAKE_MARKS; on <= FAKE_DROPS; on++)
		ENDS_WITH(talk, 0, ASK(talk, STAT_SET, PORT_1, NEST(STAT_HWCOUNTERS),
				       U32(STAT_HWCOUNTER_INDEX, on), END));
	/* A bad list changes neither the statistics nor the mode that comes with it. */
	ENDS_WITH(talk, -EINVAL,
		  ASK(talk, STAT_SET, PORT_1, OF_QPS, U32(STAT_MODE, 1),
		      U32(STAT_AUTO_MODE_MASK, 1), NEST(STAT_HWCOUNTERS),
		      U32(STAT_HWCOUNTER_INDEX, FAKE_MARKS),
		      U32(STAT_HWCOUNTER_INDEX, FAKE_PACKETS), END));
	ENDS_WITH(talk, 0, ASK(talk, STAT_GET, PORT_1, OF_QPS, U32(STAT_MODE, 0)));
	EXPECT(talk, STAT_GET, PORT_1, U32(STAT_MODE, RDMA_COUNTER_MODE_NONE));

	ENDS_WITH(talk, 0, ASK(talk, STAT_GET_STATUS, PORT_1));
	EXPECT(talk, STAT_GET_STATUS, PORT_1, NEST(STAT_HWCOUNTERS),
	       NEST(STAT_HWCOUNTER_ENTRY), TEXT(STAT_HWCOUNTER_ENTRY_NAME, "packets"),
	       U32(STAT_HWCOUNTER_INDEX, 0), END,
	       NEST(STAT_HWCOUNTER_ENTRY), TEXT(STAT_HWCOUNTER_ENTRY_NAME, "marks"),
	       U32(STAT_HWCOUNTER_INDEX, 1), U8(STAT_HWCOUNTER_DYNAMIC, 0), END,
	       NEST(STAT_HWCOUNTER_ENTRY), TEXT(STAT_HWCOUNTER_ENTRY_NAME, "drops"),
	       U32(STAT_HWCOUNTER_INDEX, 2), U8(STAT_HWCOUNTER_DYNAMIC, 1), END, END);
}

static struct kunit_case netlink_cases[] = {
	KUNIT_CASE(an_infiniband_adapter_is_described),
	KUNIT_CASE(a_sub_device_comes_and_goes),
	KUNIT_CASE(a_driver_adds_its_own_attributes),
	KUNIT_CASE(raw_forms_and_their_errors_come_from_the_driver),
	KUNIT_CASE(a_dump_ends_even_if_an_object_never_fits),
	KUNIT_CASE(driver_qps_are_listed_only_on_request),
	KUNIT_CASE(an_srq_lists_its_cq_and_runs_of_qps),
	KUNIT_CASE(an_automatic_counter_shows_its_rule),
	KUNIT_CASE(a_qp_is_bound_and_unbound_by_hand),
	KUNIT_CASE(optional_statistics_follow_the_list),
	{}
};

static struct kunit_suite netlink_suite = {
	.name = "netlink_replies",
	.test_cases = netlink_cases,
};

kunit_test_suite(netlink_suite);
