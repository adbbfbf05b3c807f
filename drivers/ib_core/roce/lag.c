// SPDX-License-Identifier: GPL-2.0
/* Asks a bond which of its members would send the packets of a RoCE v2 flow. */
#include <linux/ip.h>
#include <linux/udp.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>
#include <rdma/lag.h>

static void lag_put_ipv4(struct sk_buff *skb, const struct ib_global_route *grh)
{
	struct iphdr *ip = skb_put_zero(skb, sizeof(*ip));

	ip->version = IPVERSION;
	ip->ihl = sizeof(*ip) / 4;
	ip->tot_len = htons(sizeof(*ip) + sizeof(struct udphdr));
	ip->protocol = IPPROTO_UDP;
	ip->saddr = get_unaligned((const __be32 *)&grh->sgid_attr->gid.raw[12]);
	ip->daddr = get_unaligned((const __be32 *)&grh->dgid.raw[12]);
}

static void lag_put_ipv6(struct sk_buff *skb, const struct ib_global_route *grh)
{
	struct ipv6hdr *ip = skb_put_zero(skb, sizeof(*ip));

	ip6_flow_hdr(ip, 0, htonl(grh->flow_label & IB_GRH_FLOWLABEL_MASK));
	ip->payload_len = htons(sizeof(struct udphdr));
	ip->nexthdr = IPPROTO_UDP;
	memcpy(&ip->saddr, &grh->sgid_attr->gid, sizeof(ip->saddr));
	memcpy(&ip->daddr, &grh->dgid, sizeof(ip->daddr));
}

/* A bond chooses by hashing headers, so this makes an empty datagram with those of the flow. */
static struct sk_buff *lag_sample_packet(struct net_device *bond, const struct rdma_ah_attr *ah,
					 gfp_t gfp)
{
	bool ipv4 = ipv6_addr_v4mapped((const struct in6_addr *)&ah->grh.dgid);
	struct sk_buff *skb;
	struct ethhdr *eth;
	struct udphdr *udp;

	skb = alloc_skb(NET_IP_ALIGN + sizeof(*eth) + sizeof(struct ipv6hdr) + sizeof(*udp), gfp);
	if (!skb)
		return NULL;
	skb_reserve(skb, NET_IP_ALIGN);
	skb->dev = bond;
	skb->protocol = htons(ipv4 ? ETH_P_IP : ETH_P_IPV6);

	skb_reset_mac_header(skb);
	eth = skb_put(skb, sizeof(*eth));
	memcpy(eth->h_dest, ah->roce.dmac, ETH_ALEN);
	memcpy(eth->h_source, bond->dev_addr, ETH_ALEN);
	eth->h_proto = skb->protocol;

	skb_set_network_header(skb, skb->len);
	if (ipv4)
		lag_put_ipv4(skb, &ah->grh);
	else
		lag_put_ipv6(skb, &ah->grh);

	skb_set_transport_header(skb, skb->len);
	udp = skb_put_zero(skb, sizeof(*udp));
	udp->source = htons(rdma_flow_label_to_udp_sport(ah->grh.flow_label));
	udp->dest = htons(ROCE_V2_UDP_DPORT);
	udp->len = htons(sizeof(*udp));
	return skb;
}

/* Returns the GID's netdev with a reference if that is a bond, NULL if it is not, or an error. */
static struct net_device *lag_get_bond(const struct ib_gid_attr *gid)
{
	struct net_device *netdev;

	guard(rcu)();
	netdev = rdma_read_gid_attr_ndev_rcu(gid);
	if (IS_ERR(netdev))
		return netdev;
	if (!netif_is_bond_master(netdev))
		return NULL;
	dev_hold(netdev);
	return netdev;
}

/**
 * rdma_lag_get_ah_roce_slave() - Find the bond member that an address's traffic should leave by
 * @device: the device
 * @ah_attr: the address, with its source GID and destination MAC address filled in
 * @flags: how memory may be allocated
 *
 * Return: the member, to be let go with rdma_lag_put_ah_roce_slave(); NULL if there is no choice
 * to make (no bond, not RoCE v2, or no flow label); -EINVAL if the GID is gone; or -ENOMEM.
 */
struct net_device *rdma_lag_get_ah_roce_slave(struct ib_device *device,
					      struct rdma_ah_attr *ah_attr, gfp_t flags)
{
	bool idle_members_too = device->lag_flags & RDMA_LAG_FLAGS_HASH_ALL_SLAVES;
	struct net_device *bond, *member = ERR_PTR(-ENOMEM);
	const struct ib_global_route *grh = &ah_attr->grh;
	struct sk_buff *sample;

	if (ah_attr->type != RDMA_AH_ATTR_TYPE_ROCE || !grh->flow_label || !grh->sgid_attr ||
	    grh->sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return NULL;

	bond = lag_get_bond(grh->sgid_attr);
	if (IS_ERR_OR_NULL(bond))
		return bond;

	sample = lag_sample_packet(bond, ah_attr, flags);
	if (sample) {
		guard(rcu)();
		member = netdev_get_xmit_slave(bond, sample, idle_members_too);
		dev_hold(member);
	}
	consume_skb(sample);
	dev_put(bond);
	return member;
}

void rdma_lag_put_ah_roce_slave(struct net_device *xmit_slave)
{
	dev_put(xmit_slave);
}
