/* SPDX-License-Identifier: GPL-2.0 */
/* A netdev with no wire, and the means to configure it as `ip` would. */
#ifndef KUNIT_FAKE_NETDEV_H
#define KUNIT_FAKE_NETDEV_H

#include <kunit/test.h>
#include <linux/netdevice.h>

/* Every fake netdev is in 192.0.2.0/24, and has an MTU too small for IPv6, which would chatter. */
#define FAKE_IP(host) htonl(0xc0000200 | (host))

/**
 * struct fake_netdev - The test's side of a fake netdev
 * @netdev: the netdev
 * @answer_at_once: each ARP request is answered before its sender gets control back
 * @hashed: the last packet for which it was asked, as a bond, to choose a member; it chooses itself
 */
struct fake_netdev {
	struct net_device *netdev;
	bool answer_at_once;
	u8 hashed[64];
};

/* The netdev is up, and goes when the test ends. @type is ARPHRD_ETHER or ARPHRD_INFINIBAND. */
struct fake_netdev *fake_netdev_add(struct kunit *test, unsigned short type);
void fake_netdev_remove(struct kunit *test, struct fake_netdev *fake);
/* @command is RTM_NEWADDR or RTM_DELADDR. */
void fake_netdev_address(struct kunit *test, struct fake_netdev *fake, int command, __be32 address,
			 u8 prefix_len);
void fake_netdev_route(struct kunit *test, struct fake_netdev *fake, __be32 to, __be32 gateway);
/* Delivers an ARP reply. Each byte of the link address is 2, but the last, which is the host. */
void fake_netdev_answer(struct fake_netdev *fake, __be32 address);

/* A netlink socket in the initial namespace, closed when the test ends. */
struct socket *fake_netlink_open(struct kunit *test, int protocol, u32 groups);
void fake_netlink_send(struct kunit *test, struct socket *sock, struct sk_buff *message);
/* Returns the next message, which must have arrived. */
struct nlmsghdr *fake_netlink_receive(struct kunit *test, struct socket *sock);

#endif
