// SPDX-License-Identifier: GPL-2.0
/* The kernel's end of NETLINK_RDMA: a socket in each network namespace, and sending from it. */
#include <linux/module.h>
#include <net/netns/generic.h>
#include <net/sock.h>
#include <verbena/why.h>

#include "netlink/call.h"

/* How long rdma_nl_unicast_wait() waits for a daemon to empty its queue. */
#define IBNL_SEND_TIMEOUT (10 * HZ)

struct ibnl_net {
	struct sock *sock;
};

static unsigned int ibnl_net_id;

static struct ibnl_net *ibnl_net(struct net *net)
{
	return net_generic(net, ibnl_net_id);
}

/*
 * A member of a daemon's group sees the addresses that others resolve, and is waited for as if it
 * could answer. Netlink counts members across all namespaces, so owning one is not enough.
 */
static int ibnl_may_join(struct net *net, int group)
{
	if ((group != RDMA_NL_GROUP_IWPM && group != RDMA_NL_GROUP_LS) || capable(CAP_NET_ADMIN))
		return 0;
	return refuse(why_object(NULL, 0, WHY_NETLINK, 0), -EPERM,
		      "joining the %s group needs CAP_NET_ADMIN in the initial user namespace",
		      group == RDMA_NL_GROUP_LS ? "local service's" : "port mapper's");
}

static int __net_init ibnl_net_init(struct net *net)
{
	struct netlink_kernel_cfg config = { .input = ibnl_receive, .bind = ibnl_may_join };
	struct sock *sock;

#ifdef HAVE_RDMA_NL_NOTIFY_EVENT
	/* Anyone may watch devices come and go. */
	config.flags = NL_CFG_F_NONROOT_RECV;
#endif
	sock = netlink_kernel_create(net, NETLINK_RDMA, &config);
	if (!sock)
		return -ENOMEM;
	sock->sk_sndtimeo = IBNL_SEND_TIMEOUT;
	ibnl_net(net)->sock = sock;
	return 0;
}

static void __net_exit ibnl_net_exit(struct net *net)
{
	netlink_kernel_release(ibnl_net(net)->sock);
}

static struct pernet_operations ibnl_net_ops = {
	.id = &ibnl_net_id,
	.size = sizeof(struct ibnl_net),
	.init = ibnl_net_init,
	.exit = ibnl_net_exit,
};

/* As a subsystem, the socket outlives the devices of a dying namespace, which still use it. */
int ibnl_init(void)
{
	return register_pernet_subsys(&ibnl_net_ops);
}

void ibnl_exit(void)
{
	unregister_pernet_subsys(&ibnl_net_ops);
}

MODULE_ALIAS_NET_PF_PROTO(PF_NETLINK, NETLINK_RDMA);

/* <rdma/rdma_netlink.h> documents the exports below. Sending consumes the skb, even on failure. */

static int ibnl_send(struct net *net, struct sk_buff *skb, u32 portid, int flags)
{
	int sent = netlink_unicast(ibnl_net(net)->sock, skb, portid, flags);

	return min(sent, 0);
}

int rdma_nl_unicast(struct net *net, struct sk_buff *skb, u32 pid)
{
	return ibnl_send(net, skb, pid, MSG_DONTWAIT);
}
EXPORT_SYMBOL(rdma_nl_unicast);

int rdma_nl_unicast_wait(struct net *net, struct sk_buff *skb, __u32 pid)
{
	return ibnl_send(net, skb, pid, 0);
}
EXPORT_SYMBOL(rdma_nl_unicast_wait);

int rdma_nl_multicast(struct net *net, struct sk_buff *skb, unsigned int group, gfp_t flags)
{
	return nlmsg_multicast(ibnl_net(net)->sock, skb, 0, group, flags);
}
EXPORT_SYMBOL(rdma_nl_multicast);

/* The daemons that this asks about can only run in the initial namespace. */
bool rdma_nl_chk_listeners(unsigned int group)
{
	return netlink_has_listeners(ibnl_net(&init_net)->sock, group);
}
EXPORT_SYMBOL(rdma_nl_chk_listeners);

void *ibnl_put_msg(struct sk_buff *skb, struct nlmsghdr **nlh, int seq, int len, int client, int op,
		   int flags)
{
	struct nlmsghdr *header = nlmsg_put(skb, 0, seq, RDMA_NL_GET_TYPE(client, op), len, flags);

	*nlh = header;
	return header ? nlmsg_data(header) : NULL;
}
EXPORT_SYMBOL(ibnl_put_msg);

/* An attribute that does not fit takes the whole message with it. */
int ibnl_put_attr(struct sk_buff *skb, struct nlmsghdr *nlh, int len, void *data, int type)
{
	int err = nla_put(skb, type, len, data);

	if (err)
		nlmsg_cancel(skb, nlh);
	return err;
}
EXPORT_SYMBOL(ibnl_put_attr);
