/* SPDX-License-Identifier: GPL-2.0 */
/* RDMA netlink, as the rest of ib_core sees it. */
#ifndef IB_CORE_NETLINK_H
#define IB_CORE_NETLINK_H

#include <private/core.h>
#include <rdma/rdma_netlink.h>

/* The NETLINK_RDMA socket of each network namespace. */
int ibnl_init(void);
void ibnl_exit(void);

/* The RDMA_NL_NLDEV commands. */
int nldev_init(void);
void nldev_exit(void);

/*
 * RDMA_NL_LS has two users, address resolution and the SA client. Each sets the handler of its
 * own operations; NULL takes one away, and waits for calls in progress.
 */
void ibnl_set_ls_handler(unsigned int op, int (*doit)(struct sk_buff *skb, struct nlmsghdr *nlh,
						      struct netlink_ext_ack *extack));

enum nldev_event {
	NLDEV_REGISTERED,
	NLDEV_UNREGISTERED,
	NLDEV_NETDEV_ATTACHED,
	NLDEV_NETDEV_DETACHED,
};

/* Tells `rdma monitor`, on a kernel whose netlink has that group. @port is 0 for the device. */
void nldev_notify(struct ib_device *device, u32 port, enum nldev_event event);

#endif
