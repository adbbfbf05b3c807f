// SPDX-License-Identifier: GPL-2.0
/* Tries what only some may do. Each attempt prints a line NAME=OUTCOME, for the script to judge. */
#include <fcntl.h>

#include "nldev.h"

#define DEV U32(A(DEV_INDEX), device)
#define PORT U32(A(PORT_INDEX), 1)
#define OF_QPS U32(A(STAT_RES), A(RES_QP))
#define TRY(name, type, flags, ...) report(name, wire_errno(type, flags, ATTRS(__VA_ARGS__)))

static uint32_t device;

static void report(const char *name, int error)
{
	printf("%s=%s\n", name, error < 0 ? "silence" : error ? strerrorname_np(error) : "ok");
}

/* Each is well formed, so an admin's run renames the device and then deletes it. */
static void try_device(void)
{
	int netns = open("/proc/self/ns/net", O_RDONLY);

	TRY("rename", CMD(SET), ONE, DEV, text(A(DEV_NAME), "renamed"));
	TRY("moderation", CMD(SET), ONE, DEV, U8(A(DEV_DIM), 1));
	TRY("move", CMD(SET), ONE, DEV, U32(RDMA_NLDEV_NET_NS_FD, netns));
	TRY("count", CMD(STAT_SET), ONE, DEV, PORT, OF_QPS,
	    U32(A(STAT_MODE), RDMA_COUNTER_MODE_AUTO),
	    U32(A(STAT_AUTO_MODE_MASK), RDMA_COUNTER_MASK_QP_TYPE));
	TRY("unbind", CMD(STAT_DEL), ONE, DEV, PORT, OF_QPS, U32(A(STAT_COUNTER_ID), 1),
	    U32(A(RES_LQPN), 99));
	TRY("raw-qp", CMD(RES_QP_GET_RAW), ONE, DEV, PORT, U32(A(RES_LQPN), 99));
	TRY("raw-cq", CMD(RES_CQ_GET_RAW), ONE, DEV, U32(A(RES_CQN), 99));
	TRY("raw-mrs", CMD(RES_MR_GET_RAW), DUMP, DEV);
	TRY("delete", CMD(DELLINK), ONE, DEV);
}

/* 6.1 has none of these. */
static void try_recent(void)
{
	TRY("add-sub", OP(CMD_NEWDEV), ONE, DEV, text(A(DEV_NAME), "sub"), U8(ATTR_DEV_TYPE, 1));
	TRY("delete-sub", OP(CMD_DELDEV), ONE, DEV);
	TRY("raw-srqs", OP(CMD_SRQ_GET_RAW), DUMP, DEV);
}

static void try_system(void)
{
	TRY("add", CMD(NEWLINK), ONE, text(A(DEV_NAME), "added"), text(A(LINK_TYPE), "rxe"),
	    text(A(NDEV_NAME), "v1"));
	TRY("qkeys", CMD(SYS_SET), ONE, U8(ATTR_PRIVILEGED_QKEY, 1));
	TRY("exclusive", CMD(SYS_SET), ONE, U8(RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 0));
}

static void try_answers(void)
{
	for (int op = 0; op < RDMA_NL_IWPM_NUM_OPS; op++)
		if (op != RDMA_NL_IWPM_REMOVE_MAPPING)
			TRY("port-mapper", RDMA_NL_GET_TYPE(RDMA_NL_IWCM, op), ONE);
	for (int op = 0; op < RDMA_NL_LS_NUM_OPS; op++)
		TRY("ibacm", RDMA_NL_GET_TYPE(RDMA_NL_LS, op), ONE);
}

/* There are two ways to join. */
static void try_group(const char *name, int group)
{
	struct sockaddr_nl local = { AF_NETLINK, .nl_groups = 1 << (group - 1) };

	wire_open();
	report(name, bind(sock, (void *)&local, sizeof(local)) ? errno : 0);
	wire_open();
	report(name, setsockopt(sock, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)) ?
		     errno : 0);
}

static void try_groups(void)
{
	try_group("port-mapper", RDMA_NL_GROUP_IWPM);
	try_group("ibacm", RDMA_NL_GROUP_LS);
}

static struct {
	int objects, keys, owners;
	uint32_t last_id[256];
} seen;

static void note_attrs(const void *start, int size, int depth)
{
	const struct nlattr *attr = NULL;

	while ((attr = attr_next(start, size, attr))) {
		int type = attr->nla_type & 0xff;

		switch (type) {
		case A(RES_PD_ENTRY): case A(RES_MR_ENTRY): case A(RES_CQ_ENTRY):
		case A(RES_QP_ENTRY): case A(RES_SRQ_ENTRY): case A(RES_CTX_ENTRY):
		case A(RES_CM_ID_ENTRY):
			/* Further down, an SRQ names its QPs. */
			seen.objects += depth == 1;
			note_attrs(ATTR_DATA(attr), attr_size(attr), depth + 1);
			break;
		case A(RES_PD): case A(RES_MR): case A(RES_CQ): case A(RES_QP): case A(RES_SRQ):
		case A(RES_CTX): case A(RES_CM_ID):
			note_attrs(ATTR_DATA(attr), attr_size(attr), depth + 1);
			break;
		case A(RES_RKEY): case A(RES_LKEY): case A(RES_LOCAL_DMA_LKEY):
		case A(RES_UNSAFE_GLOBAL_RKEY):
			seen.keys++;
			break;
		case A(RES_PID):
			seen.owners++;
			break;
		case A(RES_PDN): case A(RES_MRN):
			seen.last_id[type] = attr_u32(attr);
			break;
		}
	}
}

static void note_message(const struct nlmsghdr *header)
{
	if (header->nlmsg_type >= NLMSG_MIN_TYPE)
		note_attrs(NLMSG_DATA(header), NLMSG_PAYLOAD(header, 0), 0);
}

static void look(int type, int flags, const struct attr *attrs)
{
	struct message request = wire_encode(type, flags, attrs);

	wire_send(&request, request.header.nlmsg_len);
	while (wire_receive(note_message, 0))
		;
}

/* Dumps every kind of object, and asks by ID for one of each kind that has keys. */
static void try_listings(void)
{
	static const int dumps[] = {
		CMD(RES_PD_GET), CMD(RES_MR_GET), CMD(RES_CQ_GET), CMD(RES_QP_GET),
		CMD(RES_SRQ_GET), CMD(RES_CTX_GET), CMD(RES_CM_ID_GET),
	};

	for (size_t i = 0; i < sizeof(dumps) / sizeof(*dumps); i++)
		look(dumps[i], DUMP, ATTRS(DEV));
	look(CMD(RES_PD_GET), ONE, ATTRS(DEV, U32(A(RES_PDN), seen.last_id[A(RES_PDN)])));
	look(CMD(RES_MR_GET), ONE, ATTRS(DEV, U32(A(RES_MRN), seen.last_id[A(RES_MRN)])));
	printf("objects=%d keys=%d owners=%d\n", seen.objects, seen.keys, seen.owners);
}

/* @what holds any of the words below. They are tried in this order. */
void try_rights(const char *what, uint32_t index)
{
	static const struct {
		const char *word;
		void (*try)(void);
	} parts[] = {
		{ "listings", try_listings }, { "groups", try_groups }, { "answers", try_answers },
		{ "system", try_system }, { "recent", try_recent }, { "device", try_device },
	};

	device = index;
	for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
		if (strstr(what, parts[i].word))
			parts[i].try();
}
