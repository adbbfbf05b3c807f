// SPDX-License-Identifier: GPL-2.0
/* Writes the attributes of device messages, for the commands and for drivers. */
#include <linux/netdevice.h>

#include "netlink/nldev.h"
#include "restrack/table.h"

void nldev_msg_begin(struct nldev_msg *msg, u32 portid, u32 seq, unsigned int command, int flags)
{
	msg->nlh = nlmsg_put(msg->skb, portid, seq, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), 0,
			     flags);
	msg->full = !msg->nlh;
}

/* Begins one of the messages that answer a dump. */
void nldev_part_begin(struct nldev_req *req)
{
	const struct ibnl_call *call = &req->call;

	nldev_msg_begin(&req->reply, NETLINK_CB(call->skb).portid, call->nlh->nlmsg_seq,
			RDMA_NL_GET_OP(call->nlh->nlmsg_type), NLM_F_MULTI);
}

/* Returns false, having taken the message out again, if it did not fit. */
bool nldev_msg_end(struct nldev_msg *msg)
{
	if (msg->full)
		nlmsg_cancel(msg->skb, msg->nlh);
	else
		nlmsg_end(msg->skb, msg->nlh);
	return !msg->full;
}

void nldev_put(struct nldev_msg *msg, int type, const void *data, int len)
{
	msg->full = msg->full || nla_put(msg->skb, type, len, data);
}

void nldev_put_u8(struct nldev_msg *msg, int type, u8 value)
{
	nldev_put(msg, type, &value, sizeof(value));
}

void nldev_put_u32(struct nldev_msg *msg, int type, u32 value)
{
	nldev_put(msg, type, &value, sizeof(value));
}

void nldev_put_u64(struct nldev_msg *msg, int type, u64 value)
{
	msg->full = msg->full || nla_put_u64_64bit(msg->skb, type, value, RDMA_NLDEV_ATTR_PAD);
}

void nldev_put_string(struct nldev_msg *msg, int type, const char *text)
{
	nldev_put(msg, type, text, strlen(text) + 1);
}

/* Some nests have always carried NLA_F_NESTED and others never have, so @type says which. */
struct nlattr *nldev_nest_begin(struct nldev_msg *msg, int type)
{
	struct nlattr *nest = msg->full ? NULL : nla_nest_start_noflag(msg->skb, type);

	msg->full = !nest;
	return nest;
}

void nldev_nest_end(struct nldev_msg *msg, struct nlattr *nest)
{
	if (!msg->full)
		nla_nest_end(msg->skb, nest);
}

/* A rename may be under way. It frees what dev_name() returns, but only overwrites the array. */
void nldev_put_name(struct nldev_msg *msg, int type, const struct ib_device *device)
{
	char name[IB_DEVICE_NAME_MAX];

	strscpy(name, device->name, sizeof(name));
	nldev_put_string(msg, type, name);
}

void nldev_put_device(struct nldev_msg *msg, const struct ib_device *device)
{
	nldev_put_u32(msg, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);
	nldev_put_name(msg, RDMA_NLDEV_ATTR_DEV_NAME, device);
}

void nldev_put_port(struct nldev_msg *msg, const struct ib_device *device, u32 port)
{
	nldev_put_device(msg, device);
	nldev_put_u32(msg, RDMA_NLDEV_ATTR_PORT_INDEX, port);
}

void nldev_put_netdev(struct nldev_msg *msg, const struct net_device *netdev)
{
	char name[IFNAMSIZ];

	strscpy(name, netdev->name, sizeof(name));
	nldev_put_u32(msg, RDMA_NLDEV_ATTR_NDEV_INDEX, netdev->ifindex);
	nldev_put_string(msg, RDMA_NLDEV_ATTR_NDEV_NAME, name);
}

/* A process that has gone, or that the reader's PID namespace does not hold, is not named. */
void nldev_put_owner(struct nldev_msg *msg, const struct rdma_restrack_entry *res)
{
	pid_t pid = res->task ? task_pid_vnr(res->task) : 0;

	if (!res->user)
		nldev_put_string(msg, RDMA_NLDEV_ATTR_RES_KERN_NAME, res->kern_name ?: "");
	else if (pid)
		nldev_put_u32(msg, RDMA_NLDEV_ATTR_RES_PID, pid);
}

void nldev_put_statistic(struct nldev_msg *msg, const char *name, u64 value)
{
	struct nlattr *entry;

	entry = nldev_nest_begin(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY | NLA_F_NESTED);
	nldev_put_string(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME, name);
	nldev_put_u64(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE, value);
	nldev_nest_end(msg, entry);
}

/* Turns what a driver's fill_ operation returned into what a describe function returns. */
int nldev_driver_wrote(struct nldev_req *req, const struct rdma_restrack_entry *res, int err)
{
	if (err == -EMSGSIZE) {
		req->reply.full = true;
		return 0;
	}
	if (!err || (err == -EAGAIN && req->cursor))
		return err;
	return nldev_refuse(req, err, "the driver failed to describe %s %u",
			    restrack_type_name(res->type), res->id);
}

/*
 * The rest is for drivers' fill_ operations. Each function appends one named value and returns 0,
 * or appends nothing and returns -EMSGSIZE.
 */

static int driver_value_end(struct nldev_msg *msg, const void *start)
{
	if (!msg->full)
		return 0;
	nlmsg_trim(msg->skb, start);
	return -EMSGSIZE;
}

static int driver_number(struct sk_buff *skb, const char *name, int type, u64 value, bool hex)
{
	const void *start = skb_tail_pointer(skb);
	struct nldev_msg msg = { .skb = skb };

	nldev_put_string(&msg, RDMA_NLDEV_ATTR_DRIVER_STRING, name);
	if (hex)
		nldev_put_u8(&msg, RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE, RDMA_NLDEV_PRINT_TYPE_HEX);
	if (type == RDMA_NLDEV_ATTR_DRIVER_U64)
		nldev_put_u64(&msg, type, value);
	else
		nldev_put_u32(&msg, type, value);
	return driver_value_end(&msg, start);
}

int rdma_nl_put_driver_u32(struct sk_buff *msg, const char *name, u32 value)
{
	return driver_number(msg, name, RDMA_NLDEV_ATTR_DRIVER_U32, value, false);
}
EXPORT_SYMBOL(rdma_nl_put_driver_u32);

int rdma_nl_put_driver_u32_hex(struct sk_buff *msg, const char *name, u32 value)
{
	return driver_number(msg, name, RDMA_NLDEV_ATTR_DRIVER_U32, value, true);
}
EXPORT_SYMBOL(rdma_nl_put_driver_u32_hex);

int rdma_nl_put_driver_u64(struct sk_buff *msg, const char *name, u64 value)
{
	return driver_number(msg, name, RDMA_NLDEV_ATTR_DRIVER_U64, value, false);
}
EXPORT_SYMBOL(rdma_nl_put_driver_u64);

int rdma_nl_put_driver_u64_hex(struct sk_buff *msg, const char *name, u64 value)
{
	return driver_number(msg, name, RDMA_NLDEV_ATTR_DRIVER_U64, value, true);
}
EXPORT_SYMBOL(rdma_nl_put_driver_u64_hex);

int rdma_nl_put_driver_string(struct sk_buff *msg, const char *name, const char *str)
{
	const void *start = skb_tail_pointer(msg);
	struct nldev_msg out = { .skb = msg };

	nldev_put_string(&out, RDMA_NLDEV_ATTR_DRIVER_STRING, name);
	nldev_put_string(&out, RDMA_NLDEV_ATTR_DRIVER_STRING, str);
	return driver_value_end(&out, start);
}
EXPORT_SYMBOL(rdma_nl_put_driver_string);

int rdma_nl_stat_hwcounter_entry(struct sk_buff *msg, const char *name, u64 value)
{
	const void *start = skb_tail_pointer(msg);
	struct nldev_msg out = { .skb = msg };

	nldev_put_statistic(&out, name, value);
	return driver_value_end(&out, start);
}
EXPORT_SYMBOL(rdma_nl_stat_hwcounter_entry);
