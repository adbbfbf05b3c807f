// SPDX-License-Identifier: GPL-2.0
/*
 * Asks /dev/infiniband/rdma_cm for what another program has. It does without librdmacm, which
 * needs a device, and names only its own IDs.
 *
 *   cm-stranger ports ADDRESS PORT   prints the outcome of each way to listen there, or nearby
 *   cm-stranger ids                  gives commands for others' IDs; prints how many it met
 *   cm-stranger listen PORT          on the wildcard; prints "listening", and waits to be killed
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <rdma/rdma_user_cm.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* rdma_ucm numbers the IDs of all files together, from the lowest that is free. */
#define IDS_TRIED 32
#define PRIVILEGED_PORT 700

#define RUN(name, type, ...) \
	command(RDMA_USER_CM_CMD_##name, &(struct rdma_ucm_##type){ __VA_ARGS__ }, \
		sizeof(struct rdma_ucm_##type))
#define ANSWER .response = (uintptr_t)answer

static int channel;
static uint32_t answer[256];

static int command(int code, const void *args, size_t size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		char args[512];
	} message = { .header = { code, size, sizeof(answer) } };

	memcpy(message.args, args, size);
	return write(channel, &message, sizeof(message.header) + size) < 0 ? errno : 0;
}

static void must(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error));
}

static uint32_t create(void)
{
	must(RUN(CREATE_ID, create_id, ANSWER, .ps = RDMA_PS_TCP), "creating an ID");
	return answer[0];
}

static int set_reuse(uint32_t id)
{
	int on = 1;

	return RUN(SET_OPTION, set_option, .id = id, .optval = (uintptr_t)&on, .optlen = sizeof(on),
		   .level = RDMA_OPTION_ID, .optname = RDMA_OPTION_ID_REUSEADDR);
}

static int listen_at(uint32_t id, const char *address, int port)
{
	struct sockaddr_in local = { AF_INET, htons(port), { inet_addr(address) }, {} };
	struct rdma_ucm_bind args = { .id = id, .addr_size = sizeof(local) };

	memcpy(&args.addr, &local, sizeof(local));
	return command(RDMA_USER_CM_CMD_BIND, &args, sizeof(args)) ?:
	       RUN(LISTEN, listen, .id = id, .backlog = 1);
}

static void try_port(const char *name, const char *address, int port, bool reuse)
{
	uint32_t id = create();
	int error;

	if (reuse)
		must(set_reuse(id), "setting reuseaddr");
	error = listen_at(id, address, port);
	printf("%s=%s\n", name, error ? strerrorname_np(error) : "ok");
	must(RUN(DESTROY_ID, destroy_id, ANSWER, .id = id), "destroying an ID");
}

static void try_ports(const char *address, int port)
{
	try_port("same", address, port, false);
	try_port("same-reused", address, port, true);
	try_port("wildcard", "0.0.0.0", port, false);
	try_port("wildcard-reused", "0.0.0.0", port, true);
	try_port("privileged", "0.0.0.0", PRIVILEGED_PORT, false);
	try_port("free", address, port + 100, false);
}

/* An ID of another file gets EINVAL, and a number that is not in use ENOENT. */
static void try_ids(void)
{
	int foreign = 0;

	for (uint32_t id = 0; id < IDS_TRIED; id++) {
		int error = RUN(QUERY, query, ANSWER, .id = id, .option = RDMA_USER_CM_QUERY_ADDR);
		int others[] = {
			set_reuse(id),
			RUN(LISTEN, listen, .id = id),
			RUN(MIGRATE_ID, migrate_id, ANSWER, .id = id, .fd = channel),
			RUN(DESTROY_ID, destroy_id, ANSWER, .id = id),
		};

		if (error != EINVAL && error != ENOENT)
			errx(1, "a query of ID %u: %s", id, strerror(error));
		for (size_t i = 0; i < sizeof(others) / sizeof(*others); i++)
			if (others[i] != error)
				errx(1, "command %zu for ID %u: %s", i, id, strerror(others[i]));
		foreign += error == EINVAL;
	}
	must(RUN(QUERY, query, ANSWER, .id = create(), .option = RDMA_USER_CM_QUERY_ADDR),
	     "querying an ID of our own");
	printf("%d\n", foreign);
}

int main(int argc, char **argv)
{
	channel = open("/dev/infiniband/rdma_cm", O_RDWR);
	if (channel < 0)
		err(1, "rdma_cm");
	setlinebuf(stdout);

	if (argc == 4 && !strcmp(argv[1], "ports")) {
		try_ports(argv[2], atoi(argv[3]));
	} else if (argc == 2 && !strcmp(argv[1], "ids")) {
		try_ids();
	} else if (argc == 3 && !strcmp(argv[1], "listen")) {
		must(listen_at(create(), "0.0.0.0", atoi(argv[2])), "listening");
		puts("listening");
		pause();
	} else {
		errx(2, "say ports, ids or listen");
	}
	return 0;
}
