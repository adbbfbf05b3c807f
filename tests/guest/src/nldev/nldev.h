/* SPDX-License-Identifier: GPL-2.0 */
/* Talks RDMA netlink byte by byte, so that a request can be wrong in any way. */
#ifndef NLDEV_H
#define NLDEV_H

#include <err.h>
#include <errno.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The installed header may be older than the guest's kernel. */
enum {
	CMD_SRQ_GET_RAW = RDMA_NLDEV_CMD_STAT_GET_STATUS + 1,
	CMD_NEWDEV,
	CMD_DELDEV,
	CMD_MONITOR,
	ATTR_PRIVILEGED_QKEY = RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC + 1,
	ATTR_DRIVER_DETAILS,
	ATTR_RES_SUBTYPE,
	ATTR_DEV_TYPE,
	ATTR_PARENT_NAME,
	ATTR_NAME_ASSIGN_TYPE,
	ATTR_EVENT_TYPE,
	ATTR_MONITOR_MODE,
	GROUP_NOTIFY = RDMA_NL_GROUP_LS + 1,
};

#define A(name) RDMA_NLDEV_ATTR_##name
#define OP(op) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, (op))
#define CMD(name) OP(RDMA_NLDEV_CMD_##name)
#define ONE (NLM_F_REQUEST | NLM_F_ACK)
#define DUMP (NLM_F_REQUEST | NLM_F_DUMP)

/* @size bytes of @data, or of the number @value. A list of these ends with a size of -1. */
struct attr {
	int type;
	int size;
	uint64_t value;
	const void *data;
};

#define NUM(type, size, value) ((struct attr){ type, size, value, NULL })
#define U8(type, value) NUM(type, 1, value)
#define U32(type, value) NUM(type, 4, value)
#define BYTES(type, size, data) ((struct attr){ type, size, 0, data })
#define ATTRS(...) (&((const struct attr[]){ {}, ##__VA_ARGS__, { .size = -1 } })[1])

static inline struct attr text(int type, const char *string)
{
	return BYTES(type, strlen(string) + 1, string);
}

struct message {
	struct nlmsghdr header;
	char payload[512];
};

/* wire.c */
extern int sock;
extern pid_t owner;
void wire_open(void);
struct message wire_encode(int type, int flags, const struct attr *attrs);
void wire_send(const void *data, size_t size);
int wire_receive(void (*each)(const struct nlmsghdr *header), size_t room);
int wire_errno(int type, int flags, const struct attr *attrs);
void wire_print_answer(void);
const struct nlattr *attr_next(const void *start, int size, const struct nlattr *after);
const struct nlattr *attr_find(const void *start, int size, int type);
uint32_t attr_u32(const struct nlattr *attr);
uint32_t device_index(const char *name);

#define ATTR_DATA(attr) ((const void *)((attr) + 1))

static inline int attr_size(const struct nlattr *attr)
{
	return attr->nla_len - NLA_HDRLEN;
}

/* objects.c */
struct ibv_pd *objects_pd(const char *device);
uint32_t objects_make(const char *device);

/* parity.c, dumps.c, reasons.c and rights.c */
void parity(void);
void dump_under_churn(void);
void dump_across_removal(void);
void check_reasons(int count);
void try_rights(const char *what, uint32_t device);

#endif
