// SPDX-License-Identifier: GPL-2.0
/* Builds, damages, sends and reads RDMA netlink messages. */
#include <poll.h>

#include "calls.h"

/* A socket that also hears @group, unless that is 0. */
int netlink_open(unsigned int group)
{
	struct sockaddr_nl self = { .nl_family = AF_NETLINK, .nl_groups = 1U << group >> 1 };
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA), room = 1 << 22;

	if (fd < 0 || bind(fd, (void *)&self, sizeof(self)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)))
		err(1, "opening a netlink socket");
	return fd;
}

struct message message_to(unsigned int client, unsigned int op, uint16_t flags, uint32_t seq)
{
	return (struct message){ .header = {
		.nlmsg_len = NLMSG_HDRLEN,
		.nlmsg_type = RDMA_NL_GET_TYPE(client, op),
		.nlmsg_flags = flags,
		.nlmsg_seq = seq,
	} };
}

static struct nlattr *append(struct message *message, uint16_t type, const void *value, size_t len,
			     size_t room)
{
	struct nlattr *attr = (void *)(message->payload + message->header.nlmsg_len - NLMSG_HDRLEN);

	if (message->header.nlmsg_len + NLA_ALIGN(room) > sizeof(message->payload))
		return NULL;
	*attr = (struct nlattr){ .nla_len = NLA_HDRLEN + room, .nla_type = type };
	memcpy(attr + 1, value, len < room ? len : room);
	message->header.nlmsg_len += NLA_ALIGN(attr->nla_len);
	return attr;
}

/* The damage is to an attribute's form, so that none takes on another meaning. */
void put(struct message *message, uint16_t type, const void *value, size_t len)
{
	struct nlattr *attr;

	switch (message->intact || !one_in(25) ? -1 : (int)below(6)) {
	case 0:
		break;
	case 1:
		append(message, type, value, len, below(len));
		break;
	case 2:
		append(message, type, value, len, len + 1 + below(80));
		break;
	case 3:
		append(message, type | one_of(0x200, 0x1f00, NLA_F_NESTED), value, len, len);
		break;
	case 4:
		attr = append(message, type, value, len, len);
		if (attr)
			attr->nla_len = one_of(0, 3, 0x7fff, 0xffff);
		break;
	case 5:
		append(message, type, value, len, len);
		append(message, type, value, len, len);
		break;
	default:
		append(message, type, value, len, len);
	}
}

void put_text(struct message *message, uint16_t type, const char *text)
{
	put(message, type, text, strlen(text) + 1);
}

int message_send(int fd, struct message *message)
{
	struct nlmsghdr *header = &message->header;
	size_t len = header->nlmsg_len;

	switch (message->intact || !one_in(20) ? -1 : (int)below(4)) {
	case 0:
		header->nlmsg_len = one_of(below(len), len + 4, -1);
		break;
	case 1:
		header->nlmsg_flags ^= one_of(NLM_F_REQUEST, NLM_F_MULTI, NLM_F_ROOT, NLM_F_DUMP);
		/* What is no request is ignored, and must not be acknowledged as a success. */
		if (!(header->nlmsg_flags & NLM_F_REQUEST))
			header->nlmsg_flags &= ~NLM_F_ACK;
		break;
	case 2:
		header->nlmsg_type |= one_of(0x40, 0x3ff, 0x8000);
		break;
	case 3:
		len = 1 + below(len);
		break;
	}
	return send(fd, header, len, 0) < 0 ? errno : 0;
}

/* The errno in an acknowledgment or the end of a dump, or SKIPPED for any other message. */
int message_result(const struct nlmsghdr *header)
{
	if ((header->nlmsg_type != NLMSG_ERROR && header->nlmsg_type != NLMSG_DONE) ||
	    header->nlmsg_len < NLMSG_LENGTH(sizeof(int)))
		return SKIPPED;
	return -*(const int *)NLMSG_DATA(header);
}

/* Finds the value of an attribute, after a family's own header of @skip bytes. */
const void *message_attribute(const struct nlmsghdr *header, size_t skip, uint16_t type)
{
	size_t at = NLMSG_SPACE(skip);

	while (at + NLA_HDRLEN <= header->nlmsg_len) {
		const struct nlattr *attr = (const void *)header + at;

		if (attr->nla_len < NLA_HDRLEN || at + attr->nla_len > header->nlmsg_len)
			errx(1, "message type %#x has a broken attribute", header->nlmsg_type);
		if ((attr->nla_type & RDMA_NLA_TYPE_MASK) == type)
			return attr + 1;
		at += NLA_ALIGN(attr->nla_len);
	}
	return NULL;
}

/* Waits for a first message, and then takes all that there are. */
void netlink_read(int fd, int wait_ms, void (*take)(const struct nlmsghdr *, void *), void *arg)
{
	uint32_t buffer[2048];
	int len;

	if (wait_ms)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, wait_ms);
	while ((len = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0)
		for (struct nlmsghdr *header = (void *)buffer; NLMSG_OK(header, len);
		     header = NLMSG_NEXT(header, len))
			take(header, arg);
}

static void take_result(const struct nlmsghdr *header, void *result)
{
	if (message_result(header) != SKIPPED)
		*(int *)result = message_result(header);
}

/* The kernel answers within the send. A message that it drops without a word gives ENOMSG. */
int netlink_call(int fd, struct message *message)
{
	int result = message_send(fd, message) ?: ENOMSG;

	netlink_read(fd, 0, take_result, &result);
	return result;
}
