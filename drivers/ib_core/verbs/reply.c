// SPDX-License-Identifier: GPL-2.0
/* Works out the way back to the sender of a datagram, from its completion and its GRH. */
#include <linux/bitfield.h>
#include <net/checksum.h>
#include <net/ipv6.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "verbs/private.h"

/* The first word of a GRH. */
#define GRH_VERSION	GENMASK(31, 28)
#define GRH_TCLASS	GENMASK(27, 20)
#define GRH_FLOW_LABEL	GENMASK(19, 0)

#define NO_VLAN		0xffff

/**
 * ib_get_rdma_header_version() - Tell what the 40 bytes before a datagram hold
 * @hdr: those bytes
 *
 * An IPv4 header fills only the last 20. The first 20 are then undefined, and may well look like
 * the start of a GRH; in that case the IPv4 checksum decides.
 *
 * Return: 4 for IPv4, 6 for a GRH or IPv6, or 0 for neither.
 */
int ib_get_rdma_header_version(const union rdma_network_hdr *hdr)
{
	const struct iphdr *ip = &hdr->roce4grh;

	if (be32_get_bits(hdr->ibgrh.version_tclass_flow, GRH_VERSION) == 6)
		return ip->ihl == sizeof(*ip) / 4 && !ip_compute_csum(ip, sizeof(*ip)) ? 4 : 6;
	return ip->version == 4 ? 4 : 0;
}
EXPORT_SYMBOL(ib_get_rdma_header_version);

static void gid_from_ipv4(union ib_gid *gid, __be32 address)
{
	struct in6_addr mapped;

	ipv6_addr_set_v4mapped(address, &mapped);
	memcpy(gid, &mapped, sizeof(*gid));
}

/**
 * ib_get_gids_from_rdma_hdr() - Read the two addresses of a datagram
 * @hdr: the 40 bytes before it
 * @type: what they hold
 * @sgid: gets the sender's address
 * @dgid: gets the address that it was sent to
 *
 * Return: 0, or -EINVAL.
 */
int ib_get_gids_from_rdma_hdr(const union rdma_network_hdr *hdr, enum rdma_network_type type,
			      union ib_gid *sgid, union ib_gid *dgid)
{
	if (!dgid || !sgid)
		return refuse(why_ah(NULL, 0), -EINVAL, "read a GRH: there is no room for a GID");

	switch (type) {
	case RDMA_NETWORK_IPV4:
		gid_from_ipv4(sgid, hdr->roce4grh.saddr);
		gid_from_ipv4(dgid, hdr->roce4grh.daddr);
		return 0;
	case RDMA_NETWORK_IB:
	case RDMA_NETWORK_ROCE_V1:
	case RDMA_NETWORK_IPV6:
		*sgid = hdr->ibgrh.sgid;
		*dgid = hdr->ibgrh.dgid;
		return 0;
	}
	return refuse(why_ah(NULL, 0), -EINVAL, "read a GRH: network type %d is unknown", type);
}
EXPORT_SYMBOL(ib_get_gids_from_rdma_hdr);

/* A reply keeps the request's flow label and traffic class. @source's reference passes to @attr. */
static void reply_route(struct rdma_ah_attr *attr, const struct ib_grh *grh, union ib_gid *peer,
			const struct ib_gid_attr *source)
{
	u32 word = be32_to_cpu(grh->version_tclass_flow);

	rdma_move_grh_sgid_attr(attr, peer, FIELD_GET(GRH_FLOW_LABEL, word), 0xff,
				FIELD_GET(GRH_TCLASS, word), source);
}

static int reply_over_ib(struct ib_device *device, const struct ib_wc *wc, const struct ib_grh *grh,
			 struct rdma_ah_attr *attr)
{
	const struct ib_gid_attr *source;
	u32 port = attr->port_num;
	union ib_gid peer;

	rdma_ah_set_path_bits(attr, wc->dlid_path_bits);
	rdma_ah_set_dlid(attr, wc->slid);
	if (!(wc->wc_flags & IB_WC_GRH))
		return 0;

	/* The SA's well-known GUID is in no table; the SA answers from the port's own GID. */
	if (be64_to_cpu(grh->dgid.global.interface_id) == IB_SA_WELL_KNOWN_GUID)
		source = rdma_get_gid_attr(device, port, 0);
	else
		source = rdma_find_gid_by_port(device, &grh->dgid, IB_GID_TYPE_IB, port, NULL);
	if (IS_ERR(source))
		return refuse(why_ah(device, port), PTR_ERR(source),
			      "reply to LID %u: it wrote to GID %pI6c, which the port does not have",
			      wc->slid, grh->dgid.raw);

	peer = grh->sgid;
	reply_route(attr, grh, &peer, source);
	return 0;
}

/* One address can be in the GID table several times; these tell the entries apart. */
struct arrival {
	enum ib_gid_type gid_type;
	u16 vlan;
};

static bool gid_fits_arrival(const union ib_gid *gid, const struct ib_gid_attr *entry, void *data)
{
	const struct arrival *arrival = data;
	u16 vlan = NO_VLAN;

	return entry->gid_type == arrival->gid_type &&
	       !rdma_read_gid_l2_fields(entry, &vlan, NULL) && vlan == arrival->vlan;
}

static enum rdma_network_type roce_network_type(const struct ib_wc *wc,
						const union rdma_network_hdr *hdr)
{
	if (wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		return wc->network_hdr_type;
	if (ib_get_rdma_header_version(hdr) == 4)
		return RDMA_NETWORK_IPV4;
	return hdr->ibgrh.next_hdr == IPPROTO_UDP ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_ROCE_V1;
}

static int reply_over_roce(struct ib_device *device, const struct ib_wc *wc,
			   const struct ib_grh *grh, struct rdma_ah_attr *attr)
{
	const union rdma_network_hdr *hdr = container_of(grh, union rdma_network_hdr, ibgrh);
	struct verbs_av av = { .device = device, .attr = attr };
	const struct ib_gid_attr *source;
	enum rdma_network_type type;
	u32 port = attr->port_num;
	union ib_gid peer, local;
	struct arrival arrival;
	int err;

	if (!(wc->wc_flags & IB_WC_GRH))
		return refuse(why_ah(device, port), -EPROTOTYPE,
			      "reply to a datagram: it came without a GRH, which RoCE requires");

	type = roce_network_type(wc, hdr);
	err = ib_get_gids_from_rdma_hdr(hdr, type, &peer, &local);
	if (err)
		return err;
	if (rdma_is_multicast_addr((struct in6_addr *)&peer))
		return refuse(why_ah(device, port), -EINVAL,
			      "reply to %pI6c: a multicast address cannot be a sender", peer.raw);

	arrival.gid_type = ib_network_to_gid_type(type);
	arrival.vlan = wc->wc_flags & IB_WC_WITH_VLAN ? wc->vlan_id : NO_VLAN;
	source = rdma_find_gid_by_filter(device, &local, port, gid_fits_arrival, &arrival);
	if (IS_ERR(source))
		return refuse(why_ah(device, port), PTR_ERR(source),
			      "reply to %pI6c: it wrote to %pI6c, which is no \"%s\" GID on VLAN %d",
			      peer.raw, local.raw, ib_cache_gid_type_str(arrival.gid_type),
			      arrival.vlan == NO_VLAN ? 0 : arrival.vlan);

	reply_route(attr, grh, &peer, source);
	err = verbs_av_find_mac(&av);
	if (err) {
		rdma_destroy_ah_attr(attr);
		return refuse(why_ah(device, port), err,
			      "reply to %pI6c: it cannot be reached from %pI6c", peer.raw,
			      local.raw);
	}
	return 0;
}

/**
 * ib_init_ah_attr_from_wc() - Make the address vector for a reply
 * @device: where the datagram arrived
 * @port: on which port
 * @wc: its completion
 * @grh: the 40 bytes before it; read only if @wc says that they are valid
 * @attr: gets the vector, to be given to rdma_destroy_ah_attr() after success
 *
 * Context: Sleeps.
 * Return: 0, -EPROTOTYPE for RoCE without a GRH, -ENOENT if the datagram was sent to a GID that
 * the port lacks, or the error of looking up the sender's MAC address.
 */
int ib_init_ah_attr_from_wc(struct ib_device *device, u32 port, const struct ib_wc *wc,
			    const struct ib_grh *grh, struct rdma_ah_attr *attr)
{
	might_sleep();
	memset(attr, 0, sizeof(*attr));
	if (!rdma_is_port_valid(device, port))
		return refuse(why_ah(device, 0), -EINVAL,
			      "reply to a datagram: port %u does not exist", port);

	attr->type = rdma_ah_find_type(device, port);
	attr->port_num = port;
	attr->sl = wc->sl;
	return rdma_protocol_roce(device, port) ? reply_over_roce(device, wc, grh, attr) :
						  reply_over_ib(device, wc, grh, attr);
}
EXPORT_SYMBOL(ib_init_ah_attr_from_wc);

struct ib_ah *ib_create_ah_from_wc(struct ib_pd *pd, const struct ib_wc *wc,
				   const struct ib_grh *grh, u32 port)
{
	struct rdma_ah_attr back;
	int err = ib_init_ah_attr_from_wc(pd->device, port, wc, grh, &back);
	struct ib_ah *ah = err ? ERR_PTR(err) : rdma_create_ah(pd, &back, RDMA_CREATE_AH_SLEEPABLE);

	rdma_destroy_ah_attr(&back);
	return ah;
}
EXPORT_SYMBOL(ib_create_ah_from_wc);
