/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of iw-cases share. */
#ifndef IW_CASES_H
#define IW_CASES_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <netinet/in.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Catches a hang on a loaded host; nothing is expected to take this long. */
#define PATIENCE_MS 90000

/* The address under test, with @port. */
struct sockaddr_in address(int port);
bool readable(int fd, int timeout_ms);
void must(bool ok, const char *what);

/* connections.c */
void run_backlog(int port, int count);
void run_disconnect(int port, int count);
void run_serve(int port, int count);
void run_dial(int port, int source_port);

/* portmap.c */
bool port_is_mapped(int port);
void run_ask(int port, int count);
void run_malformed(int port, int count);
void run_impostor(int port, int count);

#endif
