// SPDX-License-Identifier: GPL-2.0
/* Drives the iWARP CM and its port mapper, and prints what it sees as KEY: VALUE lines. */
#include <poll.h>
#include <arpa/inet.h>

#include "cases.h"

static struct in_addr host;

struct sockaddr_in address(int port)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET, .sin_addr = host, .sin_port = htons(port),
	};
}

void must(bool ok, const char *what)
{
	if (!ok)
		err(1, "%s", what);
}

bool readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	int ready = poll(&wanted, 1, timeout_ms);

	must(ready >= 0, "poll");
	return ready;
}

static const struct {
	const char *name;
	void (*run)(int port, int count);
} commands[] = {
	{ "backlog", run_backlog }, { "disconnect", run_disconnect }, { "serve", run_serve },
	{ "dial", run_dial }, { "ask", run_ask }, { "malformed", run_malformed },
	{ "impostor", run_impostor },
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (size_t i = 0; argc >= 3 && i < COUNT_OF(commands); i++) {
		if (strcmp(argv[1], commands[i].name) || !inet_aton(argv[2], &host))
			continue;
		commands[i].run(argc > 3 ? atoi(argv[3]) : 0, argc > 4 ? atoi(argv[4]) : 1);
		return 0;
	}
	errx(2, "usage: iw-cases COMMAND OWN-IPV4-ADDRESS [PORT [COUNT]]");
}
