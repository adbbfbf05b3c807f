// SPDX-License-Identifier: GPL-2.0
/* Dumps of many parts, while what they list is changing. An MR is known by its length. */
#include <infiniband/verbs.h>

#include "nldev.h"

#define MRS 800
#define PART_SIZE 4096

static struct ibv_mr *mrs[MRS + 1];
static int times_seen[MRS + 2];
static int ending = -1;

static struct ibv_mr *make_mr(struct ibv_pd *pd, size_t length)
{
	static char memory[MRS + 1];
	struct ibv_mr *mr = ibv_reg_mr(pd, memory, length, 0);

	if (!mr)
		err(1, "making an MR");
	return mr;
}

static void tally(const struct nlmsghdr *header)
{
	const struct nlattr *list, *item = NULL;

	if (header->nlmsg_type < NLMSG_MIN_TYPE) {
		ending = -*(const int *)NLMSG_DATA(header);
		return;
	}
	list = attr_find(NLMSG_DATA(header), NLMSG_PAYLOAD(header, 0), A(RES_MR));
	while ((item = attr_next(ATTR_DATA(list), attr_size(list), item))) {
		uint32_t length = attr_u32(attr_find(ATTR_DATA(item), attr_size(item),
						     A(RES_MRLEN)));

		if (length > MRS + 1)
			errx(1, "no MR was made with a length of %u", length);
		times_seen[length]++;
	}
}

static struct ibv_pd *start_dump(void)
{
	struct ibv_pd *pd = objects_pd("rxe0");
	struct message request = wire_encode(CMD(RES_MR_GET), DUMP,
					     ATTRS(U32(A(DEV_INDEX), device_index("rxe0"))));

	for (int length = 1; length <= MRS; length++)
		mrs[length] = make_mr(pd, length);
	/* The kernel sizes the parts by the largest read that the socket has seen. */
	wire_open();
	wire_send(&request, request.header.nlmsg_len);
	return pd;
}

/* After each part, the MRs of odd length that were in it go, and a new one comes. */
void dump_under_churn(void)
{
	struct ibv_pd *pd = start_dump();
	int parts = 0, next = 1;

	while (wire_receive(tally, PART_SIZE) && ending < 0) {
		for (; next <= MRS && times_seen[next]; next += 2)
			if (ibv_dereg_mr(mrs[next]))
				errx(1, "an MR cannot be destroyed during a dump");
		if (++parts < 5)
			make_mr(pd, MRS + 1);
	}
	if (ending || parts < 5)
		errx(1, "the dump ended with %d after %d parts", ending, parts);
	for (int length = 1; length <= MRS; length++)
		if (times_seen[length] != 1)
			errx(1, "MR %d was listed %d times", length, times_seen[length]);
}

/* A reader that has stopped must not keep the device, and learns that it has gone. */
void dump_across_removal(void)
{
	uint32_t index = device_index("rxe0");
	struct ibv_pd *pd = start_dump();
	int reader = sock;

	/* rxe waits for its users to close it. */
	ibv_close_device(pd->context);
	sock = -1;
	wire_open();
	errno = wire_errno(CMD(DELLINK), ONE, ATTRS(U32(A(DEV_INDEX), index)));
	if (errno)
		err(1, "deleting the link");

	sock = reader;
	while (wire_receive(tally, PART_SIZE))
		;
	if (ending != EINVAL || !times_seen[1] || times_seen[MRS])
		errx(1, "the dump ended with %d, not part way with EINVAL", ending);
}
