// SPDX-License-Identifier: GPL-2.0
/* Encodes and decodes port mapper messages. One table gives the attributes of each. */
#include <net/ipv6.h>
#include <net/netlink.h>

#include "portmap/message.h"

enum portmap_kind {
	PORTMAP_NUMBER = 1,	/* in host order */
	PORTMAP_TEXT,		/* ends in NUL; the daemon copies the full width of ours */
	PORTMAP_ADDRESS,	/* a whole struct sockaddr_storage */
};

/* Where an attribute goes in struct portmap_msg, and the first version that has it. */
struct portmap_attr {
	const char *name;
	enum portmap_kind kind;
	u16 offset;
	u8 size;
	u8 since;
};

#define ATTR(what, member, bytes, first) {				\
	.name = #member, .kind = PORTMAP_##what, .since = (first),	\
	.offset = offsetof(struct portmap_msg, member), .size = (bytes),\
}

#define U16(member)		ATTR(NUMBER, member, sizeof(u16), 0)
#define U32(member)		ATTR(NUMBER, member, sizeof(u32), 0)
#define TEXT(member, bytes)	ATTR(TEXT, member, bytes, 0)
#define ADDRESS(member)		ATTR(ADDRESS, member, sizeof(union portmap_addr), 0)
#define MAP_FLAGS		ATTR(NUMBER, flags, sizeof(u32), 4)

#define PORTMAP_ATTRS IWPM_NLA_RQUERY_MAPPING_MAX

#define BOTH_ENDS {							\
	[IWPM_NLA_RQUERY_MAPPING_SEQ]		= U32(answers),		\
	[IWPM_NLA_RQUERY_LOCAL_ADDR]		= ADDRESS(local),	\
	[IWPM_NLA_RQUERY_REMOTE_ADDR]		= ADDRESS(remote),	\
	[IWPM_NLA_RQUERY_MAPPED_LOC_ADDR]	= ADDRESS(mapped_local), \
	[IWPM_NLA_RQUERY_MAPPED_REM_ADDR]	= ADDRESS(mapped_remote), \
	[IWPM_NLA_RQUERY_MAPPING_ERR]		= U16(error),		\
}

/* Every attribute is required. A type with none does not travel in that direction. */
static const struct portmap_layout {
	const char *name;
	struct portmap_attr to_daemon[PORTMAP_ATTRS];
	struct portmap_attr from_daemon[PORTMAP_ATTRS];
} portmap_layouts[RDMA_NL_IWPM_NUM_OPS] = {
	[RDMA_NL_IWPM_REG_PID] = {
		.name = "REG_PID",
		.to_daemon = {
			[IWPM_NLA_REG_PID_SEQ]			= U32(answers),
			[IWPM_NLA_REG_IF_NAME]			= TEXT(netdev, IWPM_IFNAME_SIZE),
			[IWPM_NLA_REG_IBDEV_NAME]		= TEXT(device, IWPM_DEVNAME_SIZE),
			[IWPM_NLA_REG_ULIB_NAME]		= TEXT(library, IWPM_ULIBNAME_SIZE),
		},
		.from_daemon = {
			[IWPM_NLA_RREG_PID_SEQ]			= U32(answers),
			[IWPM_NLA_RREG_IBDEV_NAME]		= TEXT(device, IWPM_DEVNAME_SIZE),
			[IWPM_NLA_RREG_ULIB_NAME]		= TEXT(library, IWPM_ULIBNAME_SIZE),
			[IWPM_NLA_RREG_ULIB_VER]		= U16(version),
			[IWPM_NLA_RREG_PID_ERR]			= U16(error),
		},
	},
	[RDMA_NL_IWPM_ADD_MAPPING] = {
		.name = "ADD_MAPPING",
		.to_daemon = {
			[IWPM_NLA_MANAGE_MAPPING_SEQ]		= U32(answers),
			[IWPM_NLA_MANAGE_ADDR]			= ADDRESS(local),
			[IWPM_NLA_MANAGE_FLAGS]			= MAP_FLAGS,
		},
		.from_daemon = {
			[IWPM_NLA_RMANAGE_MAPPING_SEQ]		= U32(answers),
			[IWPM_NLA_RMANAGE_ADDR]			= ADDRESS(local),
			[IWPM_NLA_RMANAGE_MAPPED_LOC_ADDR]	= ADDRESS(mapped_local),
			[IWPM_NLA_RMANAGE_MAPPING_ERR]		= U16(error),
		},
	},
	[RDMA_NL_IWPM_QUERY_MAPPING] = {
		.name = "QUERY_MAPPING",
		.to_daemon = {
			[IWPM_NLA_QUERY_MAPPING_SEQ]		= U32(answers),
			[IWPM_NLA_QUERY_LOCAL_ADDR]		= ADDRESS(local),
			[IWPM_NLA_QUERY_REMOTE_ADDR]		= ADDRESS(remote),
			[IWPM_NLA_QUERY_FLAGS]			= MAP_FLAGS,
		},
		.from_daemon = BOTH_ENDS,
	},
	[RDMA_NL_IWPM_REMOVE_MAPPING] = {
		.name = "REMOVE_MAPPING",
		.to_daemon = {
			[IWPM_NLA_MANAGE_MAPPING_SEQ]		= U32(answers),
			[IWPM_NLA_MANAGE_ADDR]			= ADDRESS(local),
		},
	},
	[RDMA_NL_IWPM_REMOTE_INFO] = {
		.name = "REMOTE_INFO",
		.from_daemon = BOTH_ENDS,
	},
	[RDMA_NL_IWPM_HANDLE_ERR] = {
		.name = "HANDLE_ERR",
		.from_daemon = {
			[IWPM_NLA_ERR_SEQ]			= U32(answers),
			[IWPM_NLA_ERR_CODE]			= U16(error),
		},
	},
	[RDMA_NL_IWPM_MAPINFO] = {
		.name = "MAPINFO",
		.to_daemon = {
			[IWPM_NLA_MAPINFO_LOCAL_ADDR]		= ADDRESS(local),
			[IWPM_NLA_MAPINFO_MAPPED_ADDR]		= ADDRESS(mapped_local),
			[IWPM_NLA_MAPINFO_FLAGS]		= MAP_FLAGS,
		},
		.from_daemon = {
			[IWPM_NLA_MAPINFO_ULIB_NAME]		= TEXT(library, IWPM_ULIBNAME_SIZE),
			[IWPM_NLA_MAPINFO_ULIB_VER]		= U16(version),
		},
	},
	[RDMA_NL_IWPM_MAPINFO_NUM] = {
		.name = "MAPINFO_NUM",
		.to_daemon = {
			[IWPM_NLA_MAPINFO_SEQ]			= U32(answers),
			[IWPM_NLA_MAPINFO_SEND_NUM]		= U32(sent),
		},
		.from_daemon = {
			[IWPM_NLA_MAPINFO_SEQ]			= U32(answers),
			[IWPM_NLA_MAPINFO_SEND_NUM]		= U32(sent),
			[IWPM_NLA_MAPINFO_ACK_NUM]		= U32(taken),
		},
	},
	[RDMA_NL_IWPM_HELLO] = {
		.name = "HELLO",
		.to_daemon = { [IWPM_NLA_HELLO_ABI_VERSION]	= U16(version) },
		.from_daemon = { [IWPM_NLA_HELLO_ABI_VERSION]	= U16(version) },
	},
};

const char *portmap_op_name(unsigned int op)
{
	return op < RDMA_NL_IWPM_NUM_OPS ? portmap_layouts[op].name : "(unknown)";
}

const char *portmap_error_name(u16 error)
{
	static const char * const names[] = {
		[IWPM_INVALID_NLMSG_ERR]	= "it did not understand the request",
		[IWPM_CREATE_MAPPING_ERR]	= "it cannot reserve a port",
		[IWPM_DUPLICATE_MAPPING_ERR]	= "the port is mapped already",
		[IWPM_UNKNOWN_MAPPING_ERR]	= "it has no such mapping",
		[IWPM_CLIENT_DEV_INFO_ERR]	= "it does not know the device",
		[IWPM_USER_LIB_INFO_ERR]	= "it goes by another name or version",
		[IWPM_REMOTE_QUERY_REJECT]	= "the peer has no mapping for that port",
	};

	return error < ARRAY_SIZE(names) && names[error] ? names[error] : "an unknown error";
}

bool portmap_addr_load(union portmap_addr *addr, const void *from)
{
	sa_family_t family = get_unaligned((const sa_family_t *)from);

	memset(addr, 0, sizeof(*addr));
	if (family == AF_INET)
		memcpy(&addr->v4, from, sizeof(addr->v4));
	else if (family == AF_INET6)
		memcpy(&addr->v6, from, sizeof(addr->v6));
	return addr->family;
}

void portmap_addr_store(struct sockaddr_storage *to, const union portmap_addr *addr)
{
	memcpy_and_pad(to, sizeof(*to), addr, sizeof(*addr), 0);
}

bool portmap_addr_equal(const union portmap_addr *a, const union portmap_addr *b)
{
	if (a->family != b->family)
		return false;
	if (a->family == AF_INET)
		return a->v4.sin_port == b->v4.sin_port &&
		       a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return a->v6.sin6_port == b->v6.sin6_port &&
	       ipv6_addr_equal(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

/* Returns NULL, or what is wrong with the attribute. */
static const char *portmap_attr_decode(const struct portmap_attr *attr, const struct nlattr *nla,
				       struct portmap_msg *msg)
{
	void *member = (void *)msg + attr->offset;
	size_t length;

	if (!nla)
		return "is missing";
	length = nla_len(nla);

	switch (attr->kind) {
	case PORTMAP_NUMBER:
		if (length < attr->size)
			return "is too short";
		memcpy(member, nla_data(nla), attr->size);
		break;
	case PORTMAP_TEXT:
		if (length > attr->size)
			return "is too long";
		if (!memchr(nla_data(nla), 0, length))
			return "does not end in NUL";
		memcpy(member, nla_data(nla), length);
		break;
	case PORTMAP_ADDRESS:
		if (length < sizeof(struct sockaddr_storage))
			return "is too short";
		if (!portmap_addr_load(member, nla_data(nla)))
			return "is neither IPv4 nor IPv6";
		break;
	}
	return NULL;
}

static __printf(2, 3) int portmap_malformed(const struct portmap_msg *msg, const char *fmt, ...)
{
	struct va_format fault = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	fault.va = &args;
	refuse(why_portmap(msg->op), -EINVAL, "port mapper's %s ignored: %pV",
	       portmap_op_name(msg->op), &fault);
	va_end(args);
	return -EINVAL;
}

/**
 * portmap_decode() - Check and decode a message from the daemon
 * @header: the message, whose own length netlink has checked
 * @msg: the result
 *
 * Attributes of unknown types are skipped, for the sake of later versions.
 *
 * Return: 0, or -EINVAL with the reason logged.
 */
int portmap_decode(const struct nlmsghdr *header, struct portmap_msg *msg)
{
	const struct nlattr *found[PORTMAP_ATTRS] = {}, *nla;
	const struct portmap_attr *attrs;
	int left;

	*msg = (struct portmap_msg){
		.op = RDMA_NL_GET_OP(header->nlmsg_type),
		.seq = header->nlmsg_seq,
	};
	if (msg->op >= RDMA_NL_IWPM_NUM_OPS || !portmap_layouts[msg->op].from_daemon[1].kind)
		return portmap_malformed(msg, "the kernel takes no message of type %u", msg->op);
	attrs = portmap_layouts[msg->op].from_daemon;

	nlmsg_for_each_attr(nla, header, 0, left)
		if (nla_type(nla) < PORTMAP_ATTRS)
			found[nla_type(nla)] = nla;
	if (left > 0)
		return portmap_malformed(msg, "its last %d bytes are not an attribute", left);

	for (int type = 1; type < PORTMAP_ATTRS && attrs[type].kind; type++) {
		const char *fault = portmap_attr_decode(&attrs[type], found[type], msg);

		if (fault)
			return portmap_malformed(msg, "attribute %d (%s) %s", type,
						 attrs[type].name, fault);
	}

	if (msg->mapped_local.family != msg->local.family ||
	    msg->mapped_remote.family != msg->remote.family)
		return portmap_malformed(msg, "it maps an address to one of another family");
	return 0;
}

/**
 * portmap_encode() - Append a message for the daemon
 * @skb: the buffer
 * @msg: the message
 * @version: the version of the protocol that the daemon speaks
 *
 * Return: 0, or -EMSGSIZE with @skb unchanged.
 */
int portmap_encode(struct sk_buff *skb, const struct portmap_msg *msg, u16 version)
{
	const struct portmap_attr *attrs = portmap_layouts[msg->op].to_daemon;
	struct nlmsghdr *header;

	header = nlmsg_put(skb, 0, msg->seq, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, msg->op), 0,
			   msg->op == RDMA_NL_IWPM_MAPINFO ? NLM_F_MULTI : NLM_F_REQUEST);
	if (!header)
		return -EMSGSIZE;

	for (int type = 1; type < PORTMAP_ATTRS && attrs[type].kind; type++) {
		const struct portmap_attr *attr = &attrs[type];
		const void *member = (const void *)msg + attr->offset;
		int length = attr->kind == PORTMAP_ADDRESS ? sizeof(struct sockaddr_storage) :
							     attr->size;
		struct nlattr *nla;

		if (version < attr->since)
			continue;
		nla = nla_reserve(skb, type, length);
		if (!nla) {
			nlmsg_cancel(skb, header);
			return -EMSGSIZE;
		}
		memcpy_and_pad(nla_data(nla), length, member, attr->size, 0);
	}
	nlmsg_end(skb, header);
	return 0;
}
