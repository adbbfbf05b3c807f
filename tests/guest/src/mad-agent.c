// SPDX-License-Identifier: GPL-2.0
/*
 * One end of RMPP transfers in a vendor class.
 *
 *	mad-agent UMAD receive CLASS	prints "ready", then each transfer's ID and data
 *	mad-agent UMAD begin LID	begins transfers and finishes none, until one is refused
 */
#include <err.h>
#include <fcntl.h>
#include <rdma/ib_user_mad.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vendor-mad.h"

#define MAX_SEGMENTS 16
#define MAX_TRANSFERS 10000

struct message {
	struct ib_user_mad_hdr address;
	struct vendor_head head;
	uint8_t data[MAX_SEGMENTS * SEGMENT_BYTES];
};

#define HEADER_BYTES ((ssize_t)offsetof(struct message, data))

static int open_agent(const char *path, uint8_t class, uint64_t methods, uint32_t flags)
{
	struct ib_user_mad_reg_req2 request = {
		.qpn = 1, .mgmt_class = class, .mgmt_class_version = 1, .oui = OUI,
		.method_mask = { methods }, .rmpp_version = 1, .flags = flags,
	};
	int fd = open(path, O_RDWR);

	if (fd < 0 || ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request))
		err(1, "registering an agent on %s", path);
	return fd;
}

/* Returns the length of the data. */
static ssize_t get(int fd, struct message *message)
{
	ssize_t length = read(fd, message, sizeof(*message));

	if (length < 0)
		err(1, "receiving");
	if (length < HEADER_BYTES)
		errx(1, "a message is %zd bytes short of its headers", HEADER_BYTES - length);
	return length - HEADER_BYTES;
}

static void receive(const char *path, uint8_t class)
{
	int fd = open_agent(path, class, 1 << SET, 0);
	struct message in;

	puts("ready");
	for (;;) {
		ssize_t length;

		fflush(stdout);
		length = get(fd, &in);
		printf("transaction %u ", be32toh(in.head.tid));
		for (ssize_t i = 0; i < length; i++)
			printf("%02x", in.data[i]);
		putchar('\n');
	}
}

static void begin(const char *path, uint16_t lid)
{
	int fd = open_agent(path, VENDOR, 0, IB_USER_MAD_USER_RMPP);
	struct message in, out = {
		.address = { .qpn = htobe32(1), .qkey = htobe32(GSI_QKEY), .lid = htobe16(lid) },
		.head = vendor_head(VENDOR, SET, 0),
	};
	int unfinished = 0;

	vendor_make_segment(&out.head, FIRST, 1);
	for (int tid = 1; tid <= MAX_TRANSFERS; tid++) {
		out.head.tid = htobe32(tid);
		if (write(fd, &out, HEADER_BYTES + SEGMENT_BYTES) < 0)
			err(1, "sending");
		/* In a slow guest, the oldest may run out of time meanwhile. */
		get(fd, &in);
		for (; in.head.rmpp_type == ABORT && in.head.tid != out.head.tid; get(fd, &in))
			unfinished--;
		if (in.head.rmpp_type == STOP) {
			printf("STOP %u with %d open\n", in.head.rmpp_status, unfinished);
			return;
		}
		if (in.head.rmpp_type != ACK || in.head.tid != out.head.tid)
			errx(1, "transfer %d got type %u, status %u, for transfer %u", tid,
			     in.head.rmpp_type, in.head.rmpp_status, be32toh(in.head.tid));
		unfinished++;
	}
	errx(1, "none of %d transfers was refused", MAX_TRANSFERS);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[2], "receive"))
		receive(argv[1], strtoul(argv[3], NULL, 0));
	else if (argc == 4 && !strcmp(argv[2], "begin"))
		begin(argv[1], atoi(argv[3]));
	else
		errx(2, "usage: mad-agent UMAD receive CLASS | mad-agent UMAD begin LID");
	return 0;
}
