// SPDX-License-Identifier: GPL-2.0
/* Builds and searches netlink messages, for the SA client's talk with ibacm. */
#include "runtime.h"

struct net init_net;

struct sk_buff *__alloc_skb(unsigned int size, gfp_t gfp, int flags, int node)
{
	struct sk_buff *skb = kzalloc(sizeof(*skb) + size, gfp);

	if (skb) {
		skb->head = (u8 *)(skb + 1);
		skb->data = skb->head;
		skb->end = size;
	}
	return skb;
}

void sk_skb_reason_drop(struct sock *sk, struct sk_buff *skb, enum skb_drop_reason reason)
{
	kfree(skb);
}

struct nlmsghdr *__nlmsg_put(struct sk_buff *skb, u32 port, u32 seq, int type, int len, int flags)
{
	struct nlmsghdr *header = __skb_put(skb, nlmsg_total_size(len));

	*header = (struct nlmsghdr){ nlmsg_msg_size(len), type, flags, seq, port };
	return header;
}

int nla_put(struct sk_buff *skb, int type, int len, const void *value)
{
	struct nlattr *attr;

	if (nla_total_size(len) > skb_tailroom(skb))
		return -EMSGSIZE;
	attr = __skb_put(skb, nla_total_size(len));
	*attr = (struct nlattr){ nla_attr_size(len), type };
	memcpy(nla_data(attr), value, len);
	return 0;
}

struct nlattr *nla_find(const struct nlattr *attr, int left, int type)
{
	while (nla_ok(attr, left) && nla_type(attr) != type)
		attr = nla_next(attr, &left);
	return nla_ok(attr, left) ? (struct nlattr *)attr : NULL;
}
