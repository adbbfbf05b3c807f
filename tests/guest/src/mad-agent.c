// SPDX-License-Identifier: GPL-2.0
/*
 * One end of RMPP transfers in a vendor class.
 *
 *	mad-agent UMAD receive CLASS	prints "ready", then each transfer's ID and data
 *	mad-agent UMAD begin LID	begins transfers and finishes none, until one is refused
 */
#include <endian.h>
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

#define VENDOR 0x30
#define OUI 0x001405
#define GSI_QKEY 0x80010000
#define SEGMENT_BYTES 216
#define MAX_SEGMENTS 16
#define MAX_TRANSFERS 10000

enum { SET = 2 };
enum { DATA = 1, ACK, STOP, ABORT };
enum { ACTIVE = 1, FIRST = 2 };

struct message {
	struct ib_user_mad_hdr address;
	uint8_t base_version, class, class_version, method;
	uint16_t status, specific;
	uint32_t tid_high, tid;
	uint16_t attribute, reserved;
	uint32_t modifier;
	uint8_t rmpp_version, rmpp_type, rmpp_flags, rmpp_status;
	uint32_t segment, length;
	uint32_t oui;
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
		printf("transaction %u ", be32toh(in.tid));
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
		.base_version = 1, .class = VENDOR, .class_version = 1, .method = SET,
		.rmpp_version = 1, .rmpp_type = DATA, .rmpp_flags = ACTIVE | FIRST,
		.segment = htobe32(1), .oui = htobe32(OUI),
	};
	int unfinished = 0;

	for (int tid = 1; tid <= MAX_TRANSFERS; tid++) {
		out.tid = htobe32(tid);
		if (write(fd, &out, HEADER_BYTES + SEGMENT_BYTES) < 0)
			err(1, "sending");
		/* In a slow guest, the oldest may run out of time meanwhile. */
		for (get(fd, &in); in.rmpp_type == ABORT && in.tid != out.tid; get(fd, &in))
			unfinished--;
		if (in.rmpp_type == STOP) {
			printf("STOP %u with %d open\n", in.rmpp_status, unfinished);
			return;
		}
		if (in.rmpp_type != ACK || in.tid != out.tid)
			errx(1, "transfer %d got type %u, status %u, for transfer %u", tid,
			     in.rmpp_type, in.rmpp_status, be32toh(in.tid));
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
