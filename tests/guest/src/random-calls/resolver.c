// SPDX-License-Identifier: GPL-2.0
/* Stands in for ibacm: answers the kernel's questions for paths and GIDs, well, badly or never. */
#include "calls.h"

static int listener;
static atomic_uint last_seq[RDMA_NL_LS_NUM_OPS];
static __thread int own_socket;

static struct kind events[] = { { .name = "RESOLVE" }, { .name = "IP_RESOLVE" } };

static int send_message(struct message *message)
{
	if (!own_socket)
		own_socket = netlink_open(0);
	message->header.nlmsg_flags |= NLM_F_ACK;
	return netlink_call(own_socket, message);
}

static struct message reply_to(unsigned int op, uint32_t seq)
{
	return message_to(RDMA_NL_LS, op, one_in(8) ? RDMA_NL_LS_F_ERR : 0, vary(seq));
}

static int give_paths(uint32_t seq, enum place from, enum place to)
{
	struct message message = reply_to(RDMA_NL_LS_OP_RESOLVE, seq);
	uint32_t flags = IB_PATH_GMP | IB_PATH_BIDIRECTIONAL;

	for (int left = one_in(4) ? below(6) : 1; left; left--) {
		struct ib_path_rec_data path = path_record(from, to, vary(flags | IB_PATH_PRIMARY));

		put(&message, LS_NLA_TYPE_PATH_RECORD, &path, sizeof(path));
		flags = one_of(IB_PATH_INBOUND, IB_PATH_OUTBOUND, IB_PATH_GMP, 0);
	}
	return send_message(&message);
}

static int give_gid(uint32_t seq)
{
	struct message message = reply_to(RDMA_NL_LS_OP_IP_RESOLVE, seq);
	struct ib_user_path_rec path = path_between(AT_GID_1, one_of(AT_GID_2, AT_ANY_GID));

	put(&message, LS_NLA_TYPE_DGID, path.dgid, sizeof(path.dgid));
	return send_message(&message);
}

/* These two race with the proper answer, the time-out and the end of the ID. */
static int repeat_paths(unsigned int stages)
{
	return give_paths(last_seq[RDMA_NL_LS_OP_RESOLVE] + below(2), AT_GID_1, AT_GID_1);
}

static int repeat_gid(unsigned int stages)
{
	return give_gid(last_seq[RDMA_NL_LS_OP_IP_RESOLVE] + below(2));
}

static int set_timeout(unsigned int stages)
{
	struct message message = message_to(RDMA_NL_LS, RDMA_NL_LS_OP_SET_TIMEOUT,
					    NLM_F_REQUEST, 0);

	put_u32(&message, LS_NLA_TYPE_TIMEOUT, vary(one_of(100, 2000)));
	return send_message(&message);
}

static struct call calls[] = {
	CALL("paths", 0, NULL, 0),
	CALL("a GID", 0, NULL, 0),
	CALL("paths, unasked", 5, repeat_paths, 0),
	CALL("a GID, unasked", 5, repeat_gid, 0),
	CALL("SET_TIMEOUT", 3, set_timeout, 0),
};

static enum place port_named(const struct nlmsghdr *question, uint16_t type)
{
	const void *gid = message_attribute(question, sizeof(struct rdma_ls_resolve_header), type);
	struct ib_user_path_rec path = path_between(AT_GID_1, AT_GID_2);

	return gid && !memcmp(gid, path.dgid, sizeof(path.dgid)) ? AT_GID_2 : AT_GID_1;
}

static void answer(const struct nlmsghdr *question, void *unused)
{
	bool for_path = RDMA_NL_GET_OP(question->nlmsg_type) == RDMA_NL_LS_OP_RESOLVE;
	uint32_t seq = question->nlmsg_seq;

	last_seq[for_path ? RDMA_NL_LS_OP_RESOLVE : RDMA_NL_LS_OP_IP_RESOLVE] = seq;
	tally(&events[!for_path], 0);
	if (one_in(10))
		return;
	tally(&calls[!for_path].kind,
	      !for_path ? give_gid(seq) : give_paths(seq, port_named(question, LS_NLA_TYPE_SGID),
						     port_named(question, LS_NLA_TYPE_DGID)));
}

static void serve(void)
{
	netlink_read(listener, 200, answer, NULL);
}

static void start(void)
{
	listener = netlink_open(RDMA_NL_GROUP_LS);
}

const struct target resolver = {
	"resolver", calls, COUNT_OF(calls), events, COUNT_OF(events), start, serve, NULL,
};
