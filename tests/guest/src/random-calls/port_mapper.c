// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for iwpmd. Every thread sends on the daemon's socket, and its server reads the results.
 * A question gets a doubtful answer and then a sound one, since its asker would wait for 10 s.
 */
#include "calls.h"

#define LIBRARY "iWarpPortMapperUser"
#define OP(name) RDMA_NL_IWPM_##name

static int daemon_socket;
/* A socket runs one dump at a time, which is what each of these messages is. */
static pthread_mutex_t send_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint last_question;

/* What the kernel asks, by operation. */
static struct kind events[RDMA_NL_IWPM_NUM_OPS] = {
	[OP(REG_PID)].name = "REG_PID",
	[OP(ADD_MAPPING)].name = "ADD_MAPPING",
	[OP(QUERY_MAPPING)].name = "QUERY_MAPPING",
	[OP(REMOVE_MAPPING)].name = "REMOVE_MAPPING",
	[OP(MAPINFO)].name = "MAPINFO",
	[OP(MAPINFO_NUM)].name = "MAPINFO_NUM",
	[OP(HELLO)].name = "HELLO",
};

/* The sequence number is 1 more than the operation, by which the result is counted. */
static struct message begin(unsigned int op, bool intact)
{
	struct message message = message_to(RDMA_NL_IWCM, op, NLM_F_REQUEST, op + 1);

	message.intact = intact;
	return message;
}

static int say(struct message *message)
{
	pthread_mutex_lock(&send_lock);
	message_send(daemon_socket, message);
	pthread_mutex_unlock(&send_lock);
	return COUNTED_LATER;
}

static uint16_t some_version(void)
{
	return vary(one_in(10) ? IWPM_UABI_VERSION_MIN : IWPM_UABI_VERSION);
}

static int say_hello(unsigned int stages)
{
	struct message message = begin(OP(HELLO), false);

	put_u16(&message, IWPM_NLA_HELLO_ABI_VERSION, some_version());
	return say(&message);
}

static struct message mappings_wanted(void)
{
	struct message message = begin(OP(MAPINFO), false);

	put_text(&message, IWPM_NLA_MAPINFO_ULIB_NAME, one_in(10) ? "another" : LIBRARY);
	put_u16(&message, IWPM_NLA_MAPINFO_ULIB_VER, some_version());
	return message;
}

static int ask_for_mappings(unsigned int stages)
{
	struct message message = mappings_wanted();

	return say(&message);
}

/* Another daemon takes over, and exits. */
static int come_and_go(unsigned int stages)
{
	struct message message = mappings_wanted();
	int fd = netlink_open(0), err = netlink_call(fd, &message);

	close(fd);
	return err;
}

static int count_mappings(unsigned int stages)
{
	struct message message = begin(OP(MAPINFO_NUM), false);

	put_u32(&message, IWPM_NLA_MAPINFO_SEQ, vary(last_question));
	put_u32(&message, IWPM_NLA_MAPINFO_SEND_NUM, vary(2));
	put_u32(&message, IWPM_NLA_MAPINFO_ACK_NUM, vary(2));
	return say(&message);
}

static int complain(unsigned int stages)
{
	struct message message = begin(OP(HANDLE_ERR), false);

	put_u32(&message, IWPM_NLA_ERR_SEQ, vary(last_question + below(2)));
	put_u16(&message, IWPM_NLA_ERR_CODE, vary(10 + below(8)));
	return say(&message);
}

static int announce_peer(unsigned int stages)
{
	struct message message = begin(OP(REMOTE_INFO), false);
	union address address;

	put_u32(&message, IWPM_NLA_RQUERY_MAPPING_SEQ, vary(0));
	for (int type = IWPM_NLA_RQUERY_LOCAL_ADDR; type < IWPM_NLA_RQUERY_MAPPING_ERR; type++) {
		place_address(&address, one_in(12) ? below(NR_PLACES) : AT_SIW, 0, some_port());
		put(&message, type, &address, sizeof(address));
	}
	put_u16(&message, IWPM_NLA_RQUERY_MAPPING_ERR, vary(0));
	return say(&message);
}

static const void *asked(const struct nlmsghdr *question, uint16_t type)
{
	const void *value = message_attribute(question, 0, type);

	if (!value)
		errx(1, "port mapper message %#x lacks attribute %u", question->nlmsg_type, type);
	return value;
}

/* An address stays as it is, but for its port, which may become another of ours. */
static void put_address(struct message *message, uint16_t type, const void *original)
{
	union address address;

	memcpy(&address, original, sizeof(address));
	if (!message->intact && one_in(15))
		address.in.sin_port = htobe16(some_port());
	put(message, type, &address, sizeof(address));
}

/* The request that is about to come is then shown with the peer's own address. */
static void announce_caller(const void *local, const void *remote)
{
	struct message message = begin(OP(REMOTE_INFO), false);

	put_u32(&message, IWPM_NLA_RQUERY_MAPPING_SEQ, 0);
	put_address(&message, IWPM_NLA_RQUERY_LOCAL_ADDR, remote);
	put_address(&message, IWPM_NLA_RQUERY_REMOTE_ADDR, local);
	put_address(&message, IWPM_NLA_RQUERY_MAPPED_LOC_ADDR, remote);
	put_address(&message, IWPM_NLA_RQUERY_MAPPED_REM_ADDR, local);
	put_u16(&message, IWPM_NLA_RQUERY_MAPPING_ERR, 0);
	say(&message);
}

/* All three answers begin with the question's number, and end with an error code. */
static void answer(const struct nlmsghdr *question, unsigned int op, bool intact)
{
	struct message message = begin(op, intact);
	uint16_t type = 1;

	put_u32(&message, type++, intact ? question->nlmsg_seq : vary(question->nlmsg_seq));
	if (op == OP(REG_PID)) {
		put_text(&message, type++, asked(question, IWPM_NLA_REG_IBDEV_NAME));
		put_text(&message, type++, LIBRARY);
		put_u16(&message, type++, intact ? IWPM_UABI_VERSION : some_version());
	} else if (op == OP(ADD_MAPPING)) {
		for (int i = 0; i < 2; i++)
			put_address(&message, type++, asked(question, IWPM_NLA_MANAGE_ADDR));
	} else {
		const void *local = asked(question, IWPM_NLA_QUERY_LOCAL_ADDR);
		const void *remote = asked(question, IWPM_NLA_QUERY_REMOTE_ADDR);

		if (!intact)
			announce_caller(local, remote);
		for (int i = 0; i < 4; i++)
			put_address(&message, type++, i % 2 ? remote : local);
	}
	put_u16(&message, type, !intact && one_in(10) ? 10 + below(8) : 0);
	say(&message);
}

static struct call calls[] = {
	[OP(REG_PID)] = CALL("REG_PID", 0, NULL, 0),
	[OP(ADD_MAPPING)] = CALL("ADD_MAPPING", 0, NULL, 0),
	[OP(QUERY_MAPPING)] = CALL("QUERY_MAPPING", 0, NULL, 0),
	[OP(REMOTE_INFO)] = CALL("REMOTE_INFO", 5, announce_peer, 0),
	[OP(HANDLE_ERR)] = CALL("HANDLE_ERR", 4, complain, 0),
	[OP(MAPINFO)] = CALL("MAPINFO", 3, ask_for_mappings, 0),
	[OP(MAPINFO_NUM)] = CALL("MAPINFO_NUM", 3, count_mappings, 0),
	[OP(HELLO)] = CALL("HELLO", 2, say_hello, 0),
	[RDMA_NL_IWPM_NUM_OPS] = CALL("a daemon that exits", 2, come_and_go, 0),
};

static void take(const struct nlmsghdr *header, void *unused)
{
	unsigned int op = RDMA_NL_GET_OP(header->nlmsg_type);
	int result = message_result(header);

	if (result != SKIPPED && header->nlmsg_seq - 1 < RDMA_NL_IWPM_NUM_OPS)
		tally(&calls[header->nlmsg_seq - 1].kind, result);
	if (header->nlmsg_type < NLMSG_MIN_TYPE)
		return;
	if (op >= COUNT_OF(events) || !events[op].name)
		errx(1, "the kernel sent the port mapper type %#x", header->nlmsg_type);
	tally(&events[op], 0);
	if (op <= OP(QUERY_MAPPING)) {
		last_question = header->nlmsg_seq;
		answer(header, op, false);
		answer(header, op, true);
	}
}

static void serve(void)
{
	netlink_read(daemon_socket, 200, take, NULL);
}

static void start(void)
{
	daemon_socket = netlink_open(RDMA_NL_GROUP_IWPM);
}

const struct target port_mapper = {
	"port mapper", calls, COUNT_OF(calls), events, COUNT_OF(events), start, serve, NULL,
};
