// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: nldev parity | churn | removal
 *        nldev holding COMMAND     runs it while user objects of every kind exist on rxe0
 *        nldev monitor COMMAND     runs it, and prints the events that it caused
 *        nldev send TYPE [HEX]     sends a request with this payload, and prints the answer
 *        nldev reasons COUNT       has that many requests and dumps refused, each for its reason
 *        nldev try WHAT INDEX      prints what the caller may do or see; WHAT is in rights.c
 */
#include "nldev.h"

static void run(const char *command)
{
	if (system(command))
		errx(1, "failed: %s", command);
}

static void monitor(const char *command)
{
	struct sockaddr_nl groups = { AF_NETLINK, .nl_groups = 1 << (GROUP_NOTIFY - 1) };

	if (bind(sock, (void *)&groups, sizeof(groups)))
		err(1, "joining the group for events");
	run(command);
	wire_print_answer();
}

static void send_hex(const char *type, const char *hex)
{
	struct message message = wire_encode(strtol(type, NULL, 0), ONE, ATTRS());
	size_t size = 0;

	while (size < sizeof(message.payload) &&
	       sscanf(hex + 2 * size, "%2hhx", (unsigned char *)&message.payload[size]) == 1)
		size++;
	message.header.nlmsg_len += size;
	wire_send(&message, message.header.nlmsg_len);
	wire_print_answer();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	owner = getpid();
	wire_open();
	if (!strcmp(mode, "parity")) {
		parity();
	} else if (!strcmp(mode, "churn")) {
		dump_under_churn();
	} else if (!strcmp(mode, "removal")) {
		dump_across_removal();
	} else if (!strcmp(mode, "holding") && argc == 3) {
		objects_make("rxe0");
		run(argv[2]);
	} else if (!strcmp(mode, "monitor") && argc == 3) {
		monitor(argv[2]);
	} else if (!strcmp(mode, "send") && argc >= 3) {
		send_hex(argv[2], argc > 3 ? argv[3] : "");
	} else if (!strcmp(mode, "reasons") && argc == 3) {
		check_reasons(atoi(argv[2]));
	} else if (!strcmp(mode, "try") && argc == 4) {
		try_rights(argv[2], atoi(argv[3]));
	} else {
		errx(2, "say parity, churn, removal, holding, monitor, send, reasons or try");
	}
	return 0;
}
