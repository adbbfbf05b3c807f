// SPDX-License-Identifier: GPL-2.0
/*
 * Exercises the MAD layer through ib_umad's first device, talking to its own port.
 *
 *	mad-probe register
 *	mad-probe exchange|rmpp KEY GID-INDEX GID	print KEY.WHAT: VALUE lines
 *	mad-probe pester KEY GID-INDEX GID		repeat requests until told to answer
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vendor-mad.h"

#define VENDOR_HEADER ((int)sizeof(struct vendor_head))
#define MAX_DATA 30000
#define PATIENCE_MS 30000
#define PESTERERS 40

struct message {
	struct ib_user_mad_hdr to;
	struct vendor_head head;
	uint8_t data[MAX_DATA];
};

static struct ib_user_mad_hdr self = { .grh_present = 1, .hop_limit = 64 };
static struct message in, out;
static const char *key;

static int open_port(void)
{
	int fd = open("/dev/infiniband/umad0", O_RDWR);

	if (fd < 0)
		err(1, "umad0");
	return fd;
}

static int try_register(int fd, struct ib_user_mad_reg_req2 *req)
{
	if (ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, req))
		return errno;
	return 0;
}

/* Each file has one agent, so its ID is 0. It serves Get and Set if @server. */
static int open_agent(bool server, uint8_t rmpp, uint32_t flags)
{
	struct ib_user_mad_reg_req2 req = {
		.qpn = 1, .mgmt_class = VENDOR, .mgmt_class_version = 1, .oui = OUI,
		.method_mask = { server ? 1 << GET | 1 << SET : 0 },
		.rmpp_version = rmpp, .flags = flags,
	};
	int fd = open_port();

	if (try_register(fd, &req))
		err(1, "registering an agent");
	return fd;
}

static void compose(uint8_t method, uint32_t tid, int timeout_ms, int retries)
{
	out = (struct message){ .to = self, .head = vendor_head(VENDOR, method, tid) };
	out.head.attribute = htobe16(0x12);
	out.to.timeout_ms = timeout_ms;
	out.to.retries = retries;
	for (int i = 0; i < MAX_DATA; i++)
		out.data[i] = i % 251;
}

static void compose_response(void)
{
	compose(GET | RESPONSE, be32toh(in.head.tid), 0, 0);
	out.head.tid_high = in.head.tid_high;
}

static int try_put(int fd, int data_len)
{
	return write(fd, &out, sizeof(out.to) + VENDOR_HEADER + data_len) < 0 ? errno : 0;
}

static void put(int fd, int data_len)
{
	if (try_put(fd, data_len))
		err(1, "sending");
}

static bool ready(int fd, int ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, ms) == 1;
}

/* Returns the length of the MAD. */
static int get(int fd)
{
	ssize_t len;

	memset(&in, 0, sizeof(in));
	if (!ready(fd, PATIENCE_MS))
		errx(1, "nothing came");
	len = read(fd, &in, sizeof(in));
	if (len < 0)
		err(1, "receiving");
	return len - sizeof(in.to);
}

static void show(const char *what, int fd)
{
	int len = get(fd), wrong = 0;

	for (int i = 0; i < len - VENDOR_HEADER; i++)
		wrong += in.data[i] != i % 251;
	printf("%s.%s: %s method %#x status %#x tid %u length %d, data %s", key, what,
	       in.to.status ? strerrorname_np(in.to.status) : "received", in.head.method,
	       be16toh(in.head.status), be32toh(in.head.tid), len, wrong ? "differs" : "equal");
	if (in.head.rmpp_flags & ACTIVE)
		printf(", RMPP %u type %u flags %#x status %u segment %u length %u",
		       in.head.rmpp_version, in.head.rmpp_type, in.head.rmpp_flags,
		       in.head.rmpp_status, be32toh(in.head.segment), be32toh(in.head.length));
	printf("\n");
}

static void show_errno(const char *what, int error)
{
	printf("%s.%s: %s\n", key, what, error ? strerrorname_np(error) : "ok");
}

static void registrations(void)
{
	static const struct {
		const char *name;
		uint8_t qpn, class, version, method, rmpp, flags;
		uint32_t oui;
	} cases[] = {
		{ "no-class", 1, 0, 0, 0, 0, 0, 0 },
		{ "qp0", 0, 0x01, 1, GET, 0, 0, 0 },
		{ "smp-on-qp1", 1, 0x01, 1, GET, 0, 0, 0 },
		{ "directed-on-qp1", 1, 0x81, 1, GET, 0, 0, 0 },
		{ "reserved-class", 1, 0x50, 1, GET, 0, 0, 0 },
		{ "last-version", 1, 0x04, 0x82, GET, 0, 0, 0 },
		{ "bad-version", 1, 0x04, 0x83, GET, 0, 0, 0 },
		{ "cm-send", 1, 0x07, 2, 3, 0, 0, 0 },
		{ "first", 1, 0x04, 1, GET, 0, 0, 0 },
		{ "again", 1, 0x04, 1, GET, 0, 0, 0 },
		{ "other-method", 1, 0x04, 1, SET, 0, 0, 0 },
		{ "rmpp-wrong-class", 1, 0x04, 2, GET, 1, 0, 0 },
		{ "rmpp-version-2", 1, 0x03, 2, GET, 2, 0, 0 },
		{ "rmpp", 1, 0x03, 2, GET, 1, 0, 0 },
		{ "own-rmpp-no-class", 1, 0, 0, 0, 1, IB_USER_MAD_USER_RMPP, 0 },
		{ "no-oui", 1, VENDOR, 1, GET, 0, 0, 0 },
		{ "oui", 1, VENDOR, 1, GET, 0, 0, 1 },
		{ "oui-again", 1, VENDOR, 1, GET, 0, 0, 1 },
	};
	struct ib_user_mad_reg_req2 req;
	int fd = open_port();
	char name[16];

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		req = (struct ib_user_mad_reg_req2){
			.qpn = cases[i].qpn, .mgmt_class = cases[i].class,
			.mgmt_class_version = cases[i].version, .flags = cases[i].flags,
			.method_mask = { 1 << cases[i].method }, .oui = cases[i].oui,
			.rmpp_version = cases[i].rmpp,
		};
		show_errno(cases[i].name, try_register(fd, &req));
	}
	for (req.oui = 2; req.oui <= 9; req.oui++) {
		snprintf(name, sizeof(name), "oui-%u", req.oui);
		show_errno(name, try_register(fd, &req));
	}
}

static void exchange(void)
{
	int client = open_agent(false, 0, 0), server, copies = 0;

	compose(SET, 1, 3000, 0);
	put(client, SEGMENT_BYTES);
	show("unserved", client);

	server = open_agent(true, 0, 0);
	compose(GET, 2, 20, 2);
	put(client, SEGMENT_BYTES);
	show("unanswered", client);
	for (; ready(server, copies < 3 ? PATIENCE_MS : 0); copies++)
		get(server);
	printf("%s.unanswered-copies: %d\n", key, copies);

	compose(GET, 3, 3000, 0);
	put(client, SEGMENT_BYTES);
	show("request", server);
	compose_response();
	put(server, SEGMENT_BYTES);
	show("response", client);

	compose(GET, 4, 0, 0);
	show_errno("too-long", try_put(client, SEGMENT_BYTES + 1));
}

static void compose_segment(uint32_t tid, uint8_t version, uint8_t flags, uint32_t number)
{
	compose(SET, tid, 0, 0);
	vendor_make_segment(&out.head, flags, number);
	out.head.rmpp_version = version;
	out.head.length = htobe32(flags & LAST ? 104 : 0);
}

/* The kernel talks to itself, and then to an agent that shows each packet. */
static void rmpp(void)
{
	int client = open_agent(false, 1, 0), server = open_agent(true, 1, 0);
	int raw = open_agent(false, 1, IB_USER_MAD_USER_RMPP);

	compose(GET, 1, PATIENCE_MS, 3);
	out.head.rmpp_flags = ACTIVE;
	put(client, 1000);
	show("request", server);
	compose_response();
	out.head.rmpp_flags = ACTIVE;
	out.to.retries = 3;
	put(server, MAX_DATA);
	show("response", client);

	compose(GET, 2, 0, 0);
	out.head.class = 0x04;
	show_errno("wrong-class", try_put(client, 100));

	compose_segment(3, 1, FIRST, 1);
	put(raw, SEGMENT_BYTES);
	show("first-ack", raw);
	compose_segment(3, 1, LAST, 2);
	put(raw, SEGMENT_BYTES);
	show("last-ack", raw);
	printf("%s.assembled: %d\n", key, get(server));
	compose_segment(4, 2, FIRST, 1);
	put(raw, SEGMENT_BYTES);
	show("bad-version", raw);
	compose_segment(5, 1, FIRST, 2);
	put(raw, SEGMENT_BYTES);
	show("bad-first", raw);

	compose(GET, 6, 0, 0);
	put(raw, SEGMENT_BYTES);
	get(server);
	compose_response();
	out.head.rmpp_flags = ACTIVE;
	put(server, 300);
	show("first-segment", raw);
	compose_segment(6, 1, 0, 1);
	out.head.method = GET;
	out.head.rmpp_type = ACK;
	out.head.length = htobe32(2);
	put(raw, SEGMENT_BYTES);
	show("last-segment", raw);
}

static void pester(void)
{
	int client = open_agent(false, 0, 0), server = open_agent(true, 0, 0), answered = 0;
	bool seen[PESTERERS] = {};

	for (int i = 0; i < PESTERERS; i++) {
		compose(GET, i, 300, 1000);
		put(client, SEGMENT_BYTES);
	}
	puts("ready");
	fflush(stdout);
	if (getchar() != 'y')
		return;

	/* Only a retry made from now on counts. */
	while (ready(server, 0))
		get(server);
	while (answered < PESTERERS) {
		get(server);
		if (seen[be32toh(in.head.tid) % PESTERERS])
			continue;
		seen[be32toh(in.head.tid) % PESTERERS] = true;
		compose_response();
		put(server, SEGMENT_BYTES);
		get(client);
		if (in.to.status)
			errx(1, "request %u timed out", be32toh(in.head.tid));
		answered++;
	}
	printf("%s: %d answered\n", key, answered);
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "register")) {
		key = "mad.register";
		registrations();
		return 0;
	}
	if (argc != 5 || inet_pton(AF_INET6, argv[4], self.gid) != 1)
		errx(2, "usage: mad-probe register | exchange|rmpp|pester KEY GID-INDEX GID");
	key = argv[2];
	self.gid_index = atoi(argv[3]);
	self.qpn = htobe32(1);

	if (!strcmp(argv[1], "exchange"))
		exchange();
	else if (!strcmp(argv[1], "rmpp"))
		rmpp();
	else if (!strcmp(argv[1], "pester"))
		pester();
	else
		errx(2, "no such test: %s", argv[1]);
	return 0;
}
