// SPDX-License-Identifier: GPL-2.0
/* Encodes requests, and prints answers with what varies from run to run left out. */
#include <endian.h>

#include "nldev.h"

int sock = -1;
/* The process that owns the user objects. */
pid_t owner;

void wire_open(void)
{
	if (sock >= 0)
		close(sock);
	sock = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);
	if (sock < 0)
		err(1, "opening NETLINK_RDMA");
}

struct message wire_encode(int type, int flags, const struct attr *attrs)
{
	struct message message = {
		.header = { .nlmsg_type = type, .nlmsg_flags = flags, .nlmsg_seq = 7 },
	};
	char *at = message.payload;

	for (; attrs->size >= 0; attrs++) {
		struct nlattr header = { NLA_HDRLEN + attrs->size, attrs->type };
		uint64_t number = htole64(attrs->value);

		memcpy(at, &header, NLA_HDRLEN);
		memcpy(at + NLA_HDRLEN, attrs->data ?: &number, attrs->size);
		at += NLA_ALIGN(header.nla_len);
	}
	message.header.nlmsg_len = at - (char *)&message;
	return message;
}

void wire_send(const void *data, size_t size)
{
	if (send(sock, data, size, 0) < 0)
		err(1, "sending a request");
}

/*
 * Passes on the messages of one datagram, and returns how many there were. The kernel answers
 * while the request is being sent, so 0 means that the answer is over.
 */
int wire_receive(void (*each)(const struct nlmsghdr *header), size_t room)
{
	static struct nlmsghdr buffer[2048];
	int size = recv(sock, buffer, room ?: sizeof(buffer), MSG_DONTWAIT);
	int count = 0;

	if (size < 0 && errno != EAGAIN)
		err(1, "reading an answer");
	for (struct nlmsghdr *at = buffer; NLMSG_OK(at, size); at = NLMSG_NEXT(at, size), count++)
		each(at);
	return count;
}

static bool is_ending(const struct nlmsghdr *header)
{
	return header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE;
}

static int last_errno;

static void note_errno(const struct nlmsghdr *header)
{
	if (is_ending(header))
		last_errno = -*(const int *)NLMSG_DATA(header);
}

/* Returns the errno with which the answer ends, or -1 if it has no ending. */
int wire_errno(int type, int flags, const struct attr *attrs)
{
	struct message message = wire_encode(type, flags, attrs);

	wire_send(&message, message.header.nlmsg_len);
	last_errno = -1;
	while (last_errno < 0 && wire_receive(note_errno, 0))
		;
	return last_errno;
}

const struct nlattr *attr_next(const void *start, int size, const struct nlattr *after)
{
	const void *at = after ? (const void *)after + NLA_ALIGN(after->nla_len) : start;

	return at + NLA_HDRLEN <= start + size ? at : NULL;
}

const struct nlattr *attr_find(const void *start, int size, int type)
{
	const struct nlattr *attr = NULL;

	while ((attr = attr_next(start, size, attr)) && (attr->nla_type & NLA_TYPE_MASK) != type)
		;
	return attr;
}

uint32_t attr_u32(const struct nlattr *attr)
{
	if (!attr)
		errx(1, "a reply lacks an attribute");
	return *(const uint32_t *)ATTR_DATA(attr);
}

enum form { PLAIN, NESTED, STRING, VARIES, PROCESS };

static const enum form forms[256] = {
	[A(RES_SUMMARY) ... A(RES_SUMMARY_ENTRY)] = NESTED,
	[A(RES_QP) ... A(RES_QP_ENTRY)] = NESTED,
	[A(RES_CM_ID) ... A(RES_CM_ID_ENTRY)] = NESTED,
	[A(RES_CQ) ... A(RES_CQ_ENTRY)] = NESTED,
	[A(RES_MR) ... A(RES_MR_ENTRY)] = NESTED,
	[A(RES_PD) ... A(RES_PD_ENTRY)] = NESTED,
	[A(RES_CTX) ... A(RES_SRQ_ENTRY)] = NESTED,
	[A(STAT_COUNTER) ... A(STAT_COUNTER_ENTRY)] = NESTED,
	[A(STAT_HWCOUNTERS) ... A(STAT_HWCOUNTER_ENTRY)] = NESTED,
	[A(DEV_NAME)] = STRING,
	[A(NDEV_NAME)] = STRING,
	[A(DEV_PROTOCOL)] = STRING,
	[A(CHARDEV_NAME)] = STRING,
	[A(RES_KERN_NAME)] = STRING,
	[A(RES_SUMMARY_ENTRY_NAME)] = STRING,
	[A(STAT_HWCOUNTER_ENTRY_NAME)] = STRING,
	[A(DEV_INDEX)] = VARIES,
	[A(NDEV_INDEX)] = VARIES,
	[A(RES_RKEY) ... A(RES_LKEY)] = VARIES,
	[A(RES_LOCAL_DMA_LKEY)] = VARIES,
	[A(RES_PID)] = PROCESS,
};

/* Hexadecimal, in the order of memory, without the zeros at the end. */
static void print_bytes(const uint8_t *bytes, int size)
{
	while (size > 1 && !bytes[size - 1])
		size--;
	for (int i = 0; i < size; i++)
		printf("%02x", bytes[i]);
}

/* TYPE/SIZE=VALUE, or TYPE{...}, with an n after the type for NLA_F_NESTED. */
static void print_attrs(const void *start, int size)
{
	const struct nlattr *attr = NULL;

	while ((attr = attr_next(start, size, attr))) {
		enum form form = forms[attr->nla_type & 0xff];

		printf(" %d%s", attr->nla_type & NLA_TYPE_MASK,
		       attr->nla_type & NLA_F_NESTED ? "n" : "");
		if (form == NESTED) {
			printf("{");
			print_attrs(ATTR_DATA(attr), attr_size(attr));
			printf(" }");
			continue;
		}
		printf("/%d=", attr_size(attr));
		if (form == STRING)
			printf("%.*s", attr_size(attr), (const char *)ATTR_DATA(attr));
		else if (form == PROCESS)
			printf(attr_u32(attr) == (uint32_t)owner ? "owner" : "other");
		else if (form == VARIES)
			printf("N");
		else
			print_bytes(ATTR_DATA(attr), attr_size(attr));
	}
}

static void print_message(const struct nlmsghdr *header)
{
	if (is_ending(header)) {
		int error = -*(const int *)NLMSG_DATA(header);

		printf(" %s=%s", header->nlmsg_type == NLMSG_DONE ? "done" : "ack",
		       error ? strerrorname_np(error) : "0");
		return;
	}
	printf(" [op=%d flags=%d seq=%d", RDMA_NL_GET_OP(header->nlmsg_type), header->nlmsg_flags,
	       header->nlmsg_seq);
	print_attrs(NLMSG_DATA(header), NLMSG_PAYLOAD(header, 0));
	printf("]");
}

void wire_print_answer(void)
{
	if (!wire_receive(print_message, 0))
		printf(" silence");
	while (wire_receive(print_message, 0))
		;
	printf("\n");
}

static const char *wanted_name;
static int64_t found_index;

static void note_index(const struct nlmsghdr *header)
{
	const void *start = NLMSG_DATA(header);
	int size = NLMSG_PAYLOAD(header, 0);

	if (!is_ending(header) &&
	    !strcmp(ATTR_DATA(attr_find(start, size, A(DEV_NAME))), wanted_name))
		found_index = attr_u32(attr_find(start, size, A(DEV_INDEX)));
}

uint32_t device_index(const char *name)
{
	struct message message = wire_encode(CMD(GET), DUMP, ATTRS());

	wanted_name = name;
	found_index = -1;
	wire_send(&message, message.header.nlmsg_len);
	while (wire_receive(note_index, 0))
		;
	if (found_index < 0)
		errx(1, "no device is called %s", name);
	return found_index;
}
