// SPDX-License-Identifier: GPL-2.0
/* Plays a peer towards this host's iwpmd, and a faulty iwpmd towards its kernel. */
#include <sys/random.h>
#include <sys/socket.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

#include "cases.h"

#define IWPMD_UDP_PORT 3935
#define NOBODY 65534

/* The first byte of a datagram between port mappers, for IPv4. */
enum { WIRE_REQUEST = 0x04, WIRE_ACCEPT = 0x14, WIRE_ACK = 0x24, WIRE_REJECT = 0x34 };

struct wire_message {
	uint8_t type;
	uint8_t time;
	in_port_t asker_mapped_port;
	in_port_t wanted_port;
	in_port_t asker_port;
	uint64_t handle;
	struct in_addr asker[4];
	struct in_addr wanted[4];
	struct in_addr asker_mapped[4];
};

bool port_is_mapped(int port)
{
	struct sockaddr_in daemon = address(IWPMD_UDP_PORT);
	struct wire_message message = {
		.type = WIRE_REQUEST, .wanted_port = htons(port), .wanted = { daemon.sin_addr },
		.asker_port = htons(1), .asker = { daemon.sin_addr },
		.asker_mapped_port = htons(1), .asker_mapped = { daemon.sin_addr },
	};
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	bool mapped;

	must(fd >= 0 && !connect(fd, (struct sockaddr *)&daemon, sizeof(daemon)), "UDP socket");
	must(getrandom(&message.handle, sizeof(message.handle), GRND_INSECURE) > 0, "getrandom");
	must(send(fd, &message, sizeof(message), 0) > 0, "asking iwpmd");
	must(readable(fd, PATIENCE_MS) && recv(fd, &message, sizeof(message), 0) > 0, "no iwpmd");

	mapped = message.type == WIRE_ACCEPT;
	if (mapped) {
		message.type = WIRE_ACK;
		must(send(fd, &message, sizeof(message), 0) > 0, "thanking iwpmd");
	} else if (message.type != WIRE_REJECT) {
		errx(1, "iwpmd answered with type %#x", message.type);
	}
	close(fd);
	return mapped;
}

void run_ask(int port, int count)
{
	int mapped = 0;

	for (int i = 0; i < count; i++)
		mapped += port_is_mapped(port + i);
	printf("mapped: %d\n", mapped);
}

/* The attributes of a message are numbered from 1. One of length 0 ends it. */
struct message {
	const char *name;
	int op;
	struct {
		const void *data;
		size_t length;
	} attrs[7];
};

/* Returns the kernel's verdict: 0 or an errno. */
static int send_to_kernel(int fd, const struct message *message)
{
	struct {
		struct nlmsghdr header;
		char body[1024];
	} buffer = {
		.header.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_IWCM, message->op),
		.header.nlmsg_flags = NLM_F_REQUEST,
		.header.nlmsg_pid = getpid(),
	};
	size_t used = 0;
	int verdict;

	for (int i = 0; message->attrs[i].length; i++) {
		struct nlattr attr = { NLA_HDRLEN + message->attrs[i].length, i + 1 };

		memcpy(buffer.body + used, &attr, sizeof(attr));
		memcpy(buffer.body + used + NLA_HDRLEN, message->attrs[i].data,
		       message->attrs[i].length);
		used += NLA_ALIGN(attr.nla_len);
	}
	buffer.header.nlmsg_len = NLMSG_LENGTH(used);
	must(send(fd, &buffer, buffer.header.nlmsg_len, 0) > 0, "sending to the kernel");

	do {
		must(readable(fd, PATIENCE_MS) && recv(fd, &buffer, sizeof(buffer), 0) > 0,
		     "no verdict");
	} while (buffer.header.nlmsg_type != NLMSG_DONE && buffer.header.nlmsg_type != NLMSG_ERROR);
	memcpy(&verdict, buffer.body, sizeof(verdict));
	return -verdict;
}

static void send_all(const struct message *messages, size_t count)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

	must(fd >= 0, "netlink socket");
	for (size_t i = 0; i < count; i++) {
		int verdict = send_to_kernel(fd, &messages[i]);

		printf("portmap.%s: %s\n", messages[i].name,
		       verdict ? strerrorname_np(verdict) : "accepted");
	}
}

#define U16(value)	{ &(uint16_t){ value }, 2 }
#define U32(value)	{ &(uint32_t){ value }, 4 }
#define ADDR(family)	{ &(struct sockaddr_storage){ .ss_family = (family) }, 128 }
#define LIBRARY		{ "iWarpPortMapperUser", 20 }
#define V4		ADDR(AF_INET)
#define NO_REQUEST	U32(0x7fffffff)

void run_malformed(int port, int count)
{
	const struct sockaddr_in bare = address(1);
	const struct message messages[] = {
		{ "hello_empty", RDMA_NL_IWPM_HELLO, {} },
		{ "hello_short_version", RDMA_NL_IWPM_HELLO, { { "\4", 1 } } },
		{ "start_without_version", RDMA_NL_IWPM_MAPINFO, { LIBRARY } },
		{ "start_old_version", RDMA_NL_IWPM_MAPINFO, { LIBRARY, U16(2) } },
		{ "start_other_name", RDMA_NL_IWPM_MAPINFO, { { "\033[2J", 5 }, U16(4) } },
		{ "start_unterminated_name", RDMA_NL_IWPM_MAPINFO,
		  { { "iWarpPortMapperUser!", 20 }, U16(4) } },
		{ "start_long_name", RDMA_NL_IWPM_MAPINFO,
		  { { "iWarpPortMapperUser, and then some more", 40 }, U16(4) } },
		{ "count_incomplete", RDMA_NL_IWPM_MAPINFO_NUM, { U32(0), U32(1) } },
		{ "register_unasked", RDMA_NL_IWPM_REG_PID,
		  { NO_REQUEST, { "siw0", 5 }, LIBRARY, U16(4), U16(0) } },
		{ "add_unasked", RDMA_NL_IWPM_ADD_MAPPING, { NO_REQUEST, V4, V4, U16(0) } },
		{ "add_short_address", RDMA_NL_IWPM_ADD_MAPPING,
		  { NO_REQUEST, V4, { &bare, sizeof(bare) }, U16(0) } },
		{ "query_unasked", RDMA_NL_IWPM_QUERY_MAPPING,
		  { NO_REQUEST, V4, V4, V4, V4, U16(0) } },
		{ "peer_mixed_families", RDMA_NL_IWPM_REMOTE_INFO,
		  { U32(0), V4, V4, V4, ADDR(AF_INET6), U16(0) } },
		{ "peer_incomplete", RDMA_NL_IWPM_REMOTE_INFO, { U32(0), V4, V4, V4 } },
		{ "error_without_code", RDMA_NL_IWPM_HANDLE_ERR, { U32(0) } },
		{ "remove_is_not_for_the_kernel", RDMA_NL_IWPM_REMOVE_MAPPING, { U32(0), V4 } },
		{ "unknown_type", RDMA_NL_IWPM_NUM_OPS, { U32(0) } },
	};

	send_all(messages, COUNT_OF(messages));
}

/* A user without privileges announces a port mapper. */
void run_impostor(int port, int count)
{
	const struct message hello = { "hello_unprivileged", RDMA_NL_IWPM_HELLO, { U16(4) } };

	must(!setuid(NOBODY), "setuid");
	send_all(&hello, 1);
}
