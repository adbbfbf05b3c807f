// SPDX-License-Identifier: GPL-2.0
/* rds-echo FROM TO: sends RDS datagrams between two local addresses, and compares them. */
#include <arpa/inet.h>
#include <err.h>
#include <string.h>
#include <sys/random.h>

static int bound_socket(const char *text, struct sockaddr_in *address)
{
	int fd = socket(AF_RDS, SOCK_SEQPACKET, 0);

	*address = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(4000) };
	if (fd < 0 || !inet_aton(text, &address->sin_addr) ||
	    bind(fd, (struct sockaddr *)address, sizeof(*address)))
		err(1, "binding to %s", text);
	return fd;
}

int main(int argc, char **argv)
{
	static const ssize_t sizes[] = { 1, 1000, 65536 };
	static char sent[65536], got[65536];
	struct sockaddr_in from, to;
	int sender, receiver;

	if (argc != 3)
		errx(2, "usage: rds-echo FROM TO");
	sender = bound_socket(argv[1], &from);
	receiver = bound_socket(argv[2], &to);
	for (int i = 0; i < 3; i++) {
		ssize_t size = sizes[i];

		if (getrandom(sent, size, 0) != size ||
		    sendto(sender, sent, size, 0, (struct sockaddr *)&to, sizeof(to)) != size ||
		    recv(receiver, got, sizeof(got), 0) != size)
			err(1, "moving %zd bytes", size);
		if (memcmp(sent, got, size))
			errx(1, "%zd bytes arrived changed", size);
	}
	return 0;
}
