/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A netlink message on its way from a socket to its handler.
 *
 * Lock order, outermost first:
 *
 *	the dump mutex of the sender's socket, for a dump only
 *	ibnl_client.lock
 *	link_types_lock
 *	the device registry's locks, and those of restrack/table.h
 */
#ifndef IB_CORE_NETLINK_CALL_H
#define IB_CORE_NETLINK_CALL_H

#include <net/netlink.h>

#include "netlink/netlink.h"

/**
 * struct ibnl_call - One message from user space
 * @skb: the datagram that it came in, which tells who sent it
 * @nlh: the message
 * @extack: what goes back to the sender beside an errno
 * @name: the operation's name, once that is known
 * @device: the device that it is about, with a reference, once that is known
 * @port: the port that it is about, once that has been checked, or 0
 */
struct ibnl_call {
	struct sk_buff *skb;
	const struct nlmsghdr *nlh;
	struct netlink_ext_ack *extack;
	const char *name;
	struct ib_device *device;
	u32 port;
};

__cold __printf(3, 4) int ibnl_refuse(const struct ibnl_call *call, int err, const char *fmt, ...);

void ibnl_receive(struct sk_buff *skb);

#endif
