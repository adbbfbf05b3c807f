// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of a plain TCP socket that plays an iWARP peer, well or badly.
 *
 *   serve=ADDR,PORT, take=SERVER, dial=SRC,DST,PORT
 *   frame=WORD,FLAGS,REVISION,LENGTH  queues an MPA header with the key "MPA ID WORD Frame"
 *   words=NUMBER,...  queues 16-bit numbers
 *   data=BYTES        queues private data
 *   put[=BYTES]       sends that much of what is queued, or all
 *   dribble=BYTES     sends all, in segments of that size
 *   get=WORD,FLAGS,REVISION,LENGTH[,NUMBER,...]  reads such a frame, whose data is those 16-bit
 *                     numbers and then private data
 *   shut, reset       sends a FIN, or an RST
 *   closed, aborted   a FIN, or an RST, must come; what precedes it is ignored
 *   flood=SRC,DST,PORT,COUNT,TAKEN  dials COUNT times at once. TAKEN must connect, and the rest be
 *                     refused. Each that connects sends what is queued, and stays open.
 *   ebb               resets all of those
 */
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "play.h"

#define KEY_BYTES 16
#define HEADER_BYTES 20
#define MAX_FLOOD 900

static int flood[MAX_FLOOD];
static size_t nr_flood;

static void option_set(struct end *end, int level, int name)
{
	must(!setsockopt(end->socket, level, name, &(int){ 1 }, sizeof(int)), "setsockopt");
}

/* An accepted socket inherits the options. */
static void socket_bind(struct end *end, struct sockaddr_in address)
{
	struct timeval limit = { .tv_sec = patience_ms / 1000 };

	end->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	must(end->socket >= 0, "socket");
	option_set(end, SOL_SOCKET, SO_REUSEADDR);
	option_set(end, IPPROTO_TCP, TCP_NODELAY);
	must(!setsockopt(end->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) &&
	     !setsockopt(end->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)),
	     "setsockopt");
	must(!bind(end->socket, (struct sockaddr *)&address, sizeof(address)), "bind");
}

static void step_serve(struct end *end, char *values)
{
	struct sockaddr_in address = next_address(&values);

	address.sin_port = htons(next_number(&values, 0));
	socket_bind(end, address);
	must(!listen(end->socket, 8), "listen");
}

static void step_take(struct end *end, char *values)
{
	end->socket = accept4(end_named(next_word(&values))->socket, NULL, NULL, SOCK_CLOEXEC);
	must(end->socket >= 0, "accept");
}

static void step_dial(struct end *end, char *values)
{
	struct sockaddr_in source = next_address(&values), target = next_address(&values);

	target.sin_port = htons(next_number(&values, 0));
	socket_bind(end, source);
	must(!connect(end->socket, (struct sockaddr *)&target, sizeof(target)), "connect");
}

static uint8_t *pending_grow(struct end *end, size_t length)
{
	if (length > sizeof(end->pending) - end->pending_bytes)
		fail("too much is queued");
	end->pending_bytes += length;
	return end->pending + end->pending_bytes - length;
}

static void step_words(struct end *end, char *values)
{
	while (values) {
		uint16_t word = htons(next_number(&values, 0));

		memcpy(pending_grow(end, sizeof(word)), &word, sizeof(word));
	}
}

static void key_make(char key[KEY_BYTES + 1], char **values)
{
	snprintf(key, KEY_BYTES + 1, "MPA ID %3.3s Frame", next_word(values));
}

static void step_frame(struct end *end, char *values)
{
	char key[KEY_BYTES + 1];

	key_make(key, &values);
	memcpy(pending_grow(end, KEY_BYTES), key, KEY_BYTES);
	*pending_grow(end, 1) = next_number(&values, 0);
	*pending_grow(end, 1) = next_number(&values, 0);
	step_words(end, values);
}

static void step_data(struct end *end, char *values)
{
	size_t length = next_number(&values, 0);

	pattern_fill(pending_grow(end, length), length);
}

static void pending_send(struct end *end, size_t length)
{
	if (length > end->pending_bytes)
		length = end->pending_bytes;
	must(send(end->socket, end->pending, length, MSG_NOSIGNAL) == (ssize_t)length, "send");
	end->pending_bytes -= length;
	memmove(end->pending, end->pending + length, end->pending_bytes);
}

static void step_put(struct end *end, char *values)
{
	pending_send(end, next_number(&values, end->pending_bytes));
}

static void step_dribble(struct end *end, char *values)
{
	size_t length = next_number(&values, 1);

	while (end->pending_bytes) {
		pending_send(end, length);
		usleep(20000);
	}
}

static void bytes_get(struct end *end, void *data, size_t length)
{
	ssize_t got = length ? recv(end->socket, data, length, MSG_WAITALL) : 0;

	must(got >= 0, "recv");
	if ((size_t)got != length)
		fail("only %zd of %zu bytes came", got, length);
}

static void field_check(const char *name, unsigned int value, char **values)
{
	if (!is_among(value, next_word(values)))
		fail("%s is %#x", name, value);
}

static void step_get(struct end *end, char *values)
{
	static uint8_t data[UINT16_MAX];
	uint8_t header[HEADER_BYTES];
	char key[KEY_BYTES + 1];
	size_t length, used = 0;

	key_make(key, &values);
	bytes_get(end, header, sizeof(header));
	if (memcmp(header, key, KEY_BYTES))
		fail("the key is \"%.16s\"", header);
	length = header[18] << 8 | header[19];
	field_check("the byte of flags", header[16], &values);
	field_check("the revision", header[17], &values);
	field_check("the length", length, &values);
	bytes_get(end, data, length);
	for (; values && used + 2 <= length; used += 2)
		field_check(used ? "ORD" : "IRD", data[used] << 8 | data[used + 1], &values);
	pattern_check(data + used, length - used, "the private data");
}

static void step_shut(struct end *end, char *values)
{
	must(!shutdown(end->socket, SHUT_WR), "shutdown");
}

static void step_reset(struct end *end, char *values)
{
	struct linger at_once = { .l_onoff = 1 };

	must(!setsockopt(end->socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)),
	     "setsockopt");
	close(end->socket);
	end->pending_bytes = 0;
}

/* Returns 0 after a FIN, or else the errno. */
static int end_await(struct end *end)
{
	char ignored[4096];
	ssize_t got;

	do
		got = recv(end->socket, ignored, sizeof(ignored), 0);
	while (got > 0);
	return got ? errno : 0;
}

static void step_closed(struct end *end, char *values)
{
	must(!end_await(end), "waiting for a FIN");
}

/* After a FIN, reading no longer shows an RST. */
static void step_aborted(struct end *end, char *values)
{
	double deadline = now_ms() + patience_ms;
	socklen_t size = sizeof(int);
	int error = end_await(end);

	while (!error && now_ms() < deadline) {
		usleep(10000);
		must(!getsockopt(end->socket, SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
	}
	if (error != ECONNRESET && error != EPIPE)
		fail("no RST came: %s", error ? strerror(error) : "only a FIN");
	close(end->socket);
	end->pending_bytes = 0;
}

/* Was the dial taken? The peer may have given up on it since. */
static bool flood_settle(struct end *end, int socket)
{
	struct pollfd answer = { .fd = socket, .events = POLLOUT };
	socklen_t size = sizeof(int);
	ssize_t length = end->pending_bytes;
	int error;

	if (poll(&answer, 1, patience_ms) != 1)
		fail("a SYN has no answer");
	must(!getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
	if (error == ECONNREFUSED)
		return false;
	if (error && error != ECONNRESET)
		fail("connect: %s", strerror(error));
	must(!length || send(socket, end->pending, length, MSG_NOSIGNAL) == length, "send");
	return true;
}

static void step_flood(struct end *end, char *values)
{
	struct sockaddr_in source = next_address(&values), target = next_address(&values);
	size_t first = nr_flood, count, taken;

	target.sin_port = htons(next_number(&values, 0));
	count = next_number(&values, 0);
	taken = next_number(&values, 0);
	if (count > MAX_FLOOD - first)
		fail("more than %d sockets", MAX_FLOOD);
	for (size_t i = first; i < first + count; i++) {
		socket_bind(end, source);
		must(!fcntl(end->socket, F_SETFL, O_NONBLOCK), "fcntl");
		must(!connect(end->socket, (struct sockaddr *)&target, sizeof(target)) ||
		     errno == EINPROGRESS, "connect");
		flood[i] = end->socket;
	}
	for (size_t i = first; i < first + count; i++) {
		if (flood_settle(end, flood[i]))
			flood[nr_flood++] = flood[i];
		else
			close(flood[i]);
	}
	end->pending_bytes = 0;
	if (nr_flood - first != taken)
		fail("%zu connected", nr_flood - first);
}

static void step_ebb(struct end *end, char *values)
{
	while (nr_flood) {
		end->socket = flood[--nr_flood];
		step_reset(end, NULL);
	}
}

const struct step tcp_steps[] = {
	{ "serve", step_serve }, { "take", step_take }, { "dial", step_dial },
	{ "frame", step_frame }, { "words", step_words }, { "data", step_data },
	{ "put", step_put }, { "dribble", step_dribble }, { "get", step_get },
	{ "shut", step_shut }, { "reset", step_reset }, { "closed", step_closed },
	{ "aborted", step_aborted }, { "flood", step_flood }, { "ebb", step_ebb }, {}
};
