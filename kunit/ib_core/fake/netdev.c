// SPDX-License-Identifier: GPL-2.0
/* A netdev with no wire. */
#include <linux/etherdevice.h>
#include <linux/if_infiniband.h>
#include <net/arp.h>
#include <net/netlink.h>

#include "ib_core/fake/netdev.h"

#define FAKE_NETLINK_MAX 512

void fake_netdev_answer(struct fake_netdev *fake, __be32 address)
{
	struct neighbour *neighbour = __neigh_lookup(&arp_tbl, &address, fake->netdev, true);
	u8 link_address[MAX_ADDR_LEN];

	if (WARN_ON(!neighbour))
		return;
	memset(link_address, 2, sizeof(link_address));
	link_address[fake->netdev->addr_len - 1] = ntohl(address);
	neigh_update(neighbour, link_address, NUD_REACHABLE, NEIGH_UPDATE_F_OVERRIDE, 0);
	neigh_release(neighbour);
}

static netdev_tx_t fake_netdev_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct fake_netdev *fake = netdev_priv(netdev);

	/* The address asked for ends the packet. */
	if (skb->protocol == htons(ETH_P_ARP) && READ_ONCE(fake->answer_at_once))
		fake_netdev_answer(fake, get_unaligned((__be32 *)skb_tail_pointer(skb) - 1));
	dev_kfree_skb(skb);
	return NETDEV_TX_OK;
}

static struct net_device *fake_netdev_choose(struct net_device *netdev, struct sk_buff *skb,
					     bool all_members)
{
	struct fake_netdev *fake = netdev_priv(netdev);

	memcpy(fake->hashed, skb_mac_header(skb), min_t(size_t, skb->len, sizeof(fake->hashed)));
	return netdev;
}

static const struct net_device_ops fake_netdev_ops = {
	.ndo_start_xmit = fake_netdev_xmit,
	.ndo_get_xmit_slave = fake_netdev_choose,
	.ndo_set_mac_address = eth_mac_addr,
};

static void fake_netdev_unregister(void *netdev)
{
	unregister_netdev(netdev);
}

void fake_netdev_remove(struct kunit *test, struct fake_netdev *fake)
{
	kunit_release_action(test, fake_netdev_unregister, fake->netdev);
}

struct fake_netdev *fake_netdev_add(struct kunit *test, unsigned short type)
{
	static const u8 mac[ETH_ALEN] = { 0x02, 0, 0, 0, 0, 0x01 };
	struct net_device *netdev;
	struct fake_netdev *fake;
	int err;

	netdev = alloc_netdev(sizeof(*fake), "fakenet%d", NET_NAME_ENUM, ether_setup);
	KUNIT_ASSERT_NOT_NULL(test, netdev);
	fake = netdev_priv(netdev);
	fake->netdev = netdev;

	netdev->netdev_ops = &fake_netdev_ops;
	netdev->priv_flags |= IFF_NO_QUEUE | IFF_LIVE_ADDR_CHANGE;
	netdev->needs_free_netdev = true;
	netdev->mtu = 1000;
	netdev->type = type;
	eth_hw_addr_set(netdev, mac);
	if (type == ARPHRD_INFINIBAND)
		netdev->addr_len = INFINIBAND_ALEN;

	err = register_netdev(netdev);
	if (err)
		free_netdev(netdev);
	KUNIT_ASSERT_EQ(test, err, 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, fake_netdev_unregister, netdev), 0);

	scoped_guard(rtnl)
		err = dev_open(netdev, NULL);
	KUNIT_ASSERT_EQ(test, err, 0);
	return fake;
}

static void fake_netlink_close(void *sock)
{
	sock_release(sock);
}

struct socket *fake_netlink_open(struct kunit *test, int protocol, u32 groups)
{
	struct sockaddr_nl local = { .nl_family = AF_NETLINK, .nl_groups = groups };
	struct socket *sock;

	KUNIT_ASSERT_EQ(test, sock_create_kern(&init_net, AF_NETLINK, SOCK_RAW, protocol, &sock),
			0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, fake_netlink_close, sock), 0);
	KUNIT_ASSERT_EQ(test, kernel_bind(sock, (struct sockaddr *)&local, sizeof(local)), 0);
	return sock;
}

/* Consumes @message, which holds one netlink message. */
void fake_netlink_send(struct kunit *test, struct socket *sock, struct sk_buff *message)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct msghdr header = { .msg_name = &kernel, .msg_namelen = sizeof(kernel) };
	struct kvec data = { .iov_base = message->data, .iov_len = message->len };
	int sent;

	nlmsg_end(message, nlmsg_hdr(message));
	sent = kernel_sendmsg(sock, &header, &data, 1, data.iov_len);
	nlmsg_free(message);
	KUNIT_ASSERT_EQ(test, sent, data.iov_len);
}

struct nlmsghdr *fake_netlink_receive(struct kunit *test, struct socket *sock)
{
	struct kvec data = { kunit_kzalloc(test, FAKE_NETLINK_MAX, GFP_KERNEL), FAKE_NETLINK_MAX };
	struct msghdr header = {};
	int len;

	KUNIT_ASSERT_NOT_NULL(test, data.iov_base);
	len = kernel_recvmsg(sock, &header, &data, 1, data.iov_len, MSG_DONTWAIT);
	KUNIT_ASSERT_TRUE_MSG(test, nlmsg_ok(data.iov_base, len), "receiving gave %d", len);
	return data.iov_base;
}

static struct sk_buff *fake_rtnl_start(struct kunit *test, int command, const void *head, int len)
{
	int flags = NLM_F_REQUEST | NLM_F_ACK | (command == RTM_DELADDR ? 0 : NLM_F_CREATE);
	struct sk_buff *message = nlmsg_new(FAKE_NETLINK_MAX, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, message);
	memcpy(nlmsg_data(nlmsg_put(message, 0, 0, command, len, flags)), head, len);
	return message;
}

static void fake_rtnl_finish(struct kunit *test, struct sk_buff *message)
{
	struct socket *sock = fake_netlink_open(test, NETLINK_ROUTE, 0);
	const struct nlmsgerr *answer;

	fake_netlink_send(test, sock, message);
	answer = nlmsg_data(fake_netlink_receive(test, sock));
	KUNIT_ASSERT_EQ(test, answer->error, 0);
	kunit_release_action(test, fake_netlink_close, sock);
}

void fake_netdev_address(struct kunit *test, struct fake_netdev *fake, int command, __be32 address,
			 u8 prefix_len)
{
	struct ifaddrmsg head = {
		.ifa_family = AF_INET,
		.ifa_prefixlen = prefix_len,
		.ifa_index = fake->netdev->ifindex,
	};
	struct sk_buff *message = fake_rtnl_start(test, command, &head, sizeof(head));

	nla_put_in_addr(message, IFA_LOCAL, address);
	nla_put_in_addr(message, IFA_ADDRESS, address);
	fake_rtnl_finish(test, message);
}

void fake_netdev_route(struct kunit *test, struct fake_netdev *fake, __be32 to, __be32 gateway)
{
	struct rtmsg head = {
		.rtm_family = AF_INET,
		.rtm_dst_len = 32,
		.rtm_table = RT_TABLE_MAIN,
		.rtm_type = RTN_UNICAST,
	};
	struct sk_buff *message = fake_rtnl_start(test, RTM_NEWROUTE, &head, sizeof(head));

	nla_put_in_addr(message, RTA_DST, to);
	nla_put_in_addr(message, RTA_GATEWAY, gateway);
	nla_put_u32(message, RTA_OIF, fake->netdev->ifindex);
	fake_rtnl_finish(test, message);
}
