/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of cm-flood share. A check that fails says what it saw, and ends the program. */
#ifndef CM_FLOOD_H
#define CM_FLOOD_H

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Hosts of 192.0.2.0/24. The script has given the second a neighbour entry; the rest are silent. */
#define OUR_HOST 1
#define REACHABLE_HOST 2
#define FIRST_SILENT_HOST 32
#define SILENT_HOSTS 200
#define IP_OF(host) htobe32(0xc0000200 | (host))

#define SERVICE 0x20
/* Each REQ asks the CM to wait 4.096 us * 2^this for the RTU, which is about 131 s. */
#define RTU_TIMEOUT 25

#define must(call) do { if (call) err(1, "%s", #call); } while (0)

/* Repeats @meanwhile and naps of @nap_us until @done, for at most @seconds of the guest's clock. */
#define await(seconds, nap_us, meanwhile, done) do {				\
	for (double end = now() + (seconds); (meanwhile), !(done); usleep(nap_us))	\
		if (now() > end)							\
			errx(1, "line %d: gave up waiting for %s", __LINE__, #done);	\
} while (0)

/* connection.c: a real RC connection, with both ends in this process. */
void connection_open(void);
void connection_exchange(void);
void connection_close(void);

/* listener.c: listeners of ib_ucm on SERVICE and those after it, each in a file of its own. */
enum manner {
	NEVER_READS,
	NEVER_ANSWERS,
	REJECTS,		/* and destroys the ID */
	ACCEPTS,		/* and destroys the ID when the CM gives up */
	ACCEPTS_THEN_REJECTS,	/* and keeps the ID, which is in timewait */
};

extern long requests_read, ids_given_up;
void listeners_open(int count, enum manner manner);
void listeners_serve(void);
void listeners_close(void);

/* observe.c */
double now(void);
long slab_kib(void);
long counter(const char *name);
long ids_in(const char *state);
void expect_refusal(const char *words);

/* wire.c: @serial makes the communication ID and the QP number. */
void wire_open(void);
void send_req(int host, uint32_t serial, uint64_t service);
void send_sidr_req(int host, uint32_t serial, uint64_t service);
void send_withdrawal(int host, uint32_t serial);

#endif
