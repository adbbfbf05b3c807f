// SPDX-License-Identifier: GPL-2.0
/*
 * The commands behind `rdma`. A spare rxe or siw device comes and goes on the interface s0, under
 * the IDs of the other targets.
 */
#include "calls.h"

#define A(name) RDMA_NLDEV_ATTR_##name
#define C(name) RDMA_NLDEV_CMD_##name

enum { RXE, SIW, ADAPTER, SPARE, NR_DEVICES };

static const char * const names[NR_DEVICES] = { "rxe0", "siw0", "mthca0", "spare" };
static atomic_uint indexes[NR_DEVICES] = { [SPARE] = UINT32_MAX };
/* Held to add or delete the spare. */
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_spare;
static __thread int own_socket;

static struct message request(unsigned int op, bool dump)
{
	if (!own_socket)
		own_socket = netlink_open(0);
	return message_to(RDMA_NL_NLDEV, op, NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK), 1);
}

static struct message about_a_device(unsigned int op, bool dump, bool with_port)
{
	struct message message = request(op, dump);

	put_u32(&message, A(DEV_INDEX), vary(indexes[below(NR_DEVICES)]));
	if (with_port)
		put_u32(&message, A(PORT_INDEX), vary(one_in(6) ? 2 : 1));
	return message;
}

static int ask(struct message *message)
{
	return netlink_call(own_socket, message);
}

static void note_device(const struct nlmsghdr *header, void *unused)
{
	const uint32_t *index;
	const char *name;

	if (message_result(header) != SKIPPED)
		return;
	index = message_attribute(header, 0, A(DEV_INDEX));
	name = message_attribute(header, 0, A(DEV_NAME));
	for (int i = 0; index && name && i < NR_DEVICES; i++)
		if (!strcmp(name, names[i]))
			indexes[i] = *index;
}

static void find_devices(void)
{
	struct message message = request(C(GET), true);

	message.intact = true;
	message_send(own_socket, &message);
	netlink_read(own_socket, 0, note_device, NULL);
}

static int get_device(unsigned int stages)
{
	unsigned int op = one_of(C(GET), C(PORT_GET), C(RES_GET), C(SYS_GET));
	struct message message = about_a_device(op, one_in(2), op == C(PORT_GET));

	return ask(&message);
}

static int get_chardev(unsigned int stages)
{
	static const char * const types[] = { "rdma_cm", "uverbs", "umad", "issm" };
	unsigned int type = below(COUNT_OF(types));
	struct message message = type ? about_a_device(C(GET_CHARDEV), false, type > 1) :
					request(C(GET_CHARDEV), false);

	put_text(&message, A(CHARDEV_TYPE), types[type]);
	return ask(&message);
}

static const struct resource {
	unsigned int op, number;
	bool has_port;
} resources[] = {
	{ C(RES_CM_ID_GET), A(RES_CM_IDN), true }, { C(RES_QP_GET), A(RES_LQPN), true },
	{ C(RES_PD_GET), A(RES_PDN), false }, { C(RES_CQ_GET), A(RES_CQN), false },
	{ C(RES_MR_GET), A(RES_MRN), false }, { C(RES_CTX_GET), A(RES_CTXN), false },
	{ C(RES_SRQ_GET), A(RES_SRQN), false }, { C(RES_QP_GET_RAW), A(RES_LQPN), true },
	{ C(RES_CQ_GET_RAW), A(RES_CQN), false }, { C(RES_MR_GET_RAW), A(RES_MRN), false },
};

/* Mostly IDs and QPs, which are what comes and goes. */
static const struct resource *some_resource(void)
{
	return &resources[below(one_in(2) ? 2 : COUNT_OF(resources))];
}

static int get_resource(unsigned int stages)
{
	const struct resource *resource = some_resource();
	struct message message = about_a_device(resource->op, false, resource->has_port);

	put_u32(&message, resource->number, vary(below(one_in(3) ? 64 : 2)));
	return ask(&message);
}

static int dump_resources(unsigned int stages)
{
	struct message message = about_a_device(some_resource()->op, true, one_in(4));

	return ask(&message);
}

static int abandon_dump(unsigned int stages)
{
	struct message message = about_a_device(some_resource()->op, true, false);
	int fd = netlink_open(0), err = message_send(fd, &message);

	close(fd);
	return err;
}

static int get_statistics(unsigned int stages)
{
	struct message message = about_a_device(one_of(C(STAT_GET), C(STAT_GET_STATUS)), false,
						true);

	return ask(&message);
}

static int get_counters(unsigned int stages)
{
	struct message message = about_a_device(C(STAT_GET), one_in(2), true);

	put_u32(&message, A(STAT_RES), vary(one_of(A(RES_QP), A(RES_QP), A(RES_MR))));
	if (one_in(3))
		put_u32(&message, one_of(A(STAT_COUNTER_ID), A(RES_MRN)), vary(0));
	else
		put_u32(&message, A(STAT_MODE), vary(RDMA_COUNTER_MODE_AUTO));
	return ask(&message);
}

static int set_counters(unsigned int stages)
{
	struct message message = about_a_device(one_in(4) ? C(STAT_DEL) : C(STAT_SET), false, true);
	struct {
		struct nlattr attr;
		uint32_t index;
	} optional = { { sizeof(optional), A(STAT_HWCOUNTER_INDEX) }, vary(below(32)) };

	if (one_in(3)) {
		put(&message, A(STAT_HWCOUNTERS) | NLA_F_NESTED, &optional, one_of(0, 8));
		return ask(&message);
	}
	put_u32(&message, A(STAT_RES), vary(A(RES_QP)));
	put_u32(&message, A(STAT_MODE),
		vary(one_of(RDMA_COUNTER_MODE_AUTO, RDMA_COUNTER_MODE_MANUAL)));
	put_u32(&message, A(STAT_AUTO_MODE_MASK), vary(below(4)));
	put_u32(&message, A(RES_LQPN), vary(below(4)));
	if (one_in(2))
		put_u32(&message, A(STAT_COUNTER_ID), vary(0));
	return ask(&message);
}

/* The adapter keeps its name, by which OpenSM knows it. */
static int rename_device(unsigned int stages)
{
	static const char * const others[] = {
		"one", "two", "three", "four", "mthca0", "", "a/b", "..", "with%d", "new\nline",
		"a-name-that-is-as-long-as-the-sixty-three-bytes-that-a-name-has",
	};
	struct message message = request(C(SET), false);

	put_u32(&message, A(DEV_INDEX), indexes[one_of(RXE, SIW, SPARE)]);
	put_text(&message, A(DEV_NAME), others[below(COUNT_OF(others))]);
	return ask(&message);
}

/* Neither changes anything: the descriptor is no namespace's, and no device here moderates. */
static int set_device(unsigned int stages)
{
	struct message message = about_a_device(C(SET), false, false);

	if (one_in(2))
		put_u32(&message, RDMA_NLDEV_NET_NS_FD, one_of(-1, own_socket));
	else
		put_u8(&message, A(DEV_DIM), vary(below(2)));
	return ask(&message);
}

/* Devices stay shared, or the IDs of other namespaces would see none. */
static int set_system(unsigned int stages)
{
	struct message message = request(C(SYS_SET), false);

	put_u8(&message, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, vary(1) ?: 2);
	return ask(&message);
}

static int add_link(unsigned int stages)
{
	struct message message = request(C(NEWLINK), false);
	int err = SKIPPED;

	if (pthread_mutex_trylock(&spare_lock))
		return SKIPPED;
	if (!has_spare) {
		put_text(&message, A(DEV_NAME), names[SPARE]);
		put_text(&message, A(LINK_TYPE), one_in(4) ? "siw" : "rxe");
		put_text(&message, A(NDEV_NAME), one_in(10) ? "absent" : "s0");
		err = ask(&message);
		has_spare = !err;
		find_devices();
	}
	pthread_mutex_unlock(&spare_lock);
	return err;
}

static int delete_spare(bool intact)
{
	struct message message = request(C(DELLINK), false);
	int err = SKIPPED;

	message.intact = intact;
	if (pthread_mutex_trylock(&spare_lock))
		return SKIPPED;
	if (has_spare) {
		put_u32(&message, A(DEV_INDEX), indexes[SPARE]);
		err = ask(&message);
		has_spare = err;
	}
	pthread_mutex_unlock(&spare_lock);
	return err;
}

static int delete_link(unsigned int stages)
{
	return delete_spare(false);
}

static void finish(void)
{
	if (delete_spare(true) > 0)
		errx(1, "the spare device could not be deleted");
	for (int i = RXE; i <= SIW; i++) {
		struct message message = request(C(SET), false);

		message.intact = true;
		put_u32(&message, A(DEV_INDEX), indexes[i]);
		put_text(&message, A(DEV_NAME), names[i]);
		if (ask(&message))
			errx(1, "%s did not get its name back", names[i]);
	}
}

static struct call calls[] = {
	CALL("GET, PORT_GET, RES_GET, SYS_GET", 12, get_device, 0),
	CALL("GET_CHARDEV", 4, get_chardev, 0),
	CALL("one resource", 14, get_resource, 0),
	CALL("a dump of resources", 16, dump_resources, 0),
	CALL("a dump that is not read", 3, abandon_dump, 0),
	CALL("STAT_GET, STAT_GET_STATUS", 5, get_statistics, 0),
	CALL("STAT_GET, counters", 6, get_counters, 0),
	CALL("STAT_SET, STAT_DEL", 12, set_counters, 0),
	CALL("SET, a name", 6, rename_device, 0),
	{ .kind = { .name = "SET, a namespace or DIM", .optional = true }, .weight = 2,
	  .run = set_device },
	CALL("SYS_SET", 2, set_system, 0),
	CALL("NEWLINK", 12, add_link, 0),
	CALL("DELLINK", 2, delete_link, 0),
};

const struct target nldev = {
	"nldev", calls, COUNT_OF(calls), NULL, 0, find_devices, NULL, finish,
};
