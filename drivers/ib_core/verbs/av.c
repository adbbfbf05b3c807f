// SPDX-License-Identifier: GPL-2.0
/*
 * Address vectors: the &struct rdma_ah_attr of an address handle or of a connected QP.
 * One whose grh.sgid_attr is set owns a reference to that GID.
 */
#include <net/if_inet6.h>
#include <net/ip.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/lag.h>

#include "addr/addr.h"
#include "verbs/private.h"

/*
 * Makes *@holder a reference to @gid, and lets go of what it held. Either may be NULL. ib_uverbs
 * lets two threads modify one QP at once, and they must not both let go of the same reference.
 */
static void gid_assign(const struct ib_gid_attr **holder, const struct ib_gid_attr *gid)
{
	const struct ib_gid_attr *old;

	if (gid)
		rdma_hold_gid_attr(gid);
	old = xchg(holder, gid);
	if (old)
		rdma_put_gid_attr(old);
}

/**
 * rdma_destroy_ah_attr() - Let go of a vector's source GID
 * @attr: the vector, which may be all zeroes or already destroyed
 */
void rdma_destroy_ah_attr(struct rdma_ah_attr *attr)
{
	gid_assign(&attr->grh.sgid_attr, NULL);
}
EXPORT_SYMBOL(rdma_destroy_ah_attr);

/**
 * rdma_replace_ah_attr() - Overwrite a vector with a copy of another
 * @to: a vector, or all zeroes
 * @from: the vector to copy, which keeps its own reference
 */
void rdma_replace_ah_attr(struct rdma_ah_attr *to, const struct rdma_ah_attr *from)
{
	gid_assign(&to->grh.sgid_attr, from->grh.sgid_attr);
	*to = *from;
}
EXPORT_SYMBOL(rdma_replace_ah_attr);

/**
 * rdma_copy_ah_attr() - Initialise a vector as a copy of another
 * @to: memory whose contents do not matter
 * @from: the vector to copy, which keeps its own reference
 */
void rdma_copy_ah_attr(struct rdma_ah_attr *to, const struct rdma_ah_attr *from)
{
	to->grh.sgid_attr = NULL;
	rdma_replace_ah_attr(to, from);
}
EXPORT_SYMBOL(rdma_copy_ah_attr);

/**
 * rdma_move_ah_attr() - Overwrite a vector with another, which gives up its reference
 * @to: a vector, or all zeroes
 * @from: the vector to move
 */
void rdma_move_ah_attr(struct rdma_ah_attr *to, struct rdma_ah_attr *from)
{
	struct rdma_ah_attr moved = *from;

	from->grh.sgid_attr = NULL;
	rdma_destroy_ah_attr(to);
	*to = moved;
}
EXPORT_SYMBOL(rdma_move_ah_attr);

/**
 * rdma_move_grh_sgid_attr() - Give a vector a global route
 * @attr: a vector that has no source GID yet
 * @dgid: the destination
 * @flow_label: for the GRH
 * @hop_limit: for the GRH
 * @traffic_class: for the GRH
 * @source: the source GID, whose reference passes to @attr
 */
void rdma_move_grh_sgid_attr(struct rdma_ah_attr *attr, union ib_gid *dgid, u32 flow_label,
			     u8 hop_limit, u8 traffic_class, const struct ib_gid_attr *source)
{
	rdma_ah_set_grh(attr, dgid, flow_label, source->index, hop_limit, traffic_class);
	attr->grh.sgid_attr = source;
}
EXPORT_SYMBOL(rdma_move_grh_sgid_attr);

static int av_fail(struct verbs_av *av, enum verbs_av_fault fault, int err)
{
	av->fault = fault;
	return err;
}

/**
 * verbs_av_find_source() - Check a vector, and look up its source GID if it has only an index
 * @av: the vector; this is the first step
 *
 * Context: Any.
 * Return: 0, -EINVAL, or what rdma_get_gid_attr() gives for a bad index.
 */
int verbs_av_find_source(struct verbs_av *av)
{
	struct rdma_ah_attr *attr = av->attr;
	const struct ib_gid_attr *source = attr->grh.sgid_attr;
	bool global = attr->ah_flags & IB_AH_GRH;
	u32 port = attr->port_num;

	if (!rdma_is_port_valid(av->device, port))
		return av_fail(av, VERBS_AV_BAD_PORT, -EINVAL);
	if (!global &&
	    (attr->type == RDMA_AH_ATTR_TYPE_ROCE || rdma_is_grh_required(av->device, port)))
		return av_fail(av, VERBS_AV_NO_GRH, -EINVAL);
	if (source && (source->port_num != port || source->index != attr->grh.sgid_index))
		return av_fail(av, VERBS_AV_OTHER_SOURCE, -EINVAL);
	if (source || !global)
		return 0;

	source = rdma_get_gid_attr(av->device, port, attr->grh.sgid_index);
	if (IS_ERR(source))
		return av_fail(av, VERBS_AV_NO_SOURCE, PTR_ERR(source));
	av->lent = source;
	attr->grh.sgid_attr = source;
	return 0;
}

/**
 * verbs_av_find_mac() - Fill in the MAC address that leads to a RoCE vector's destination
 * @av: the vector, which has its source GID
 *
 * A destination that is routed gets the route's hop limit too.
 *
 * Context: Sleeps, for as long as neighbour discovery may take.
 * Return: 0, or the error of the route or neighbour lookup.
 */
int verbs_av_find_mac(struct verbs_av *av)
{
	struct ib_global_route *grh = &av->attr->grh;
	u8 *mac = av->attr->roce.dmac;
	int err, hop_limit = 0xff;
	struct in6_addr dest;

	memcpy(&dest, &grh->dgid, sizeof(dest));
	if (rdma_is_multicast_addr(&dest)) {
		if (ipv6_addr_v4mapped(&dest))
			ip_eth_mc_map(dest.s6_addr32[3], mac);
		else
			ipv6_eth_mc_map(&dest, mac);
		return 0;
	}
	/* RoCE v1 needs no IP: a link-local GID is made from the MAC address. */
	if (grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE && rdma_link_local_addr(&dest)) {
		rdma_get_ll_mac(&dest, mac);
		return 0;
	}

	err = addr_resolve_gid(grh->sgid_attr, &grh->dgid, mac, &hop_limit);
	if (err)
		return av_fail(av, VERBS_AV_UNREACHABLE, err);
	grh->hop_limit = hop_limit;
	return 0;
}

/* Picks the link that the vector's flow hashes to, if its netdev is a bond. */
int verbs_av_find_slave(struct verbs_av *av, gfp_t gfp)
{
	struct net_device *slave = rdma_lag_get_ah_roce_slave(av->device, av->attr, gfp);

	if (IS_ERR(slave))
		return av_fail(av, VERBS_AV_NO_SLAVE, PTR_ERR(slave));
	av->slave = slave;
	return 0;
}

/* Makes an object's *@holder refer to the vector's source GID, so that its slot is not reused. */
void verbs_av_keep_source(const struct verbs_av *av, const struct ib_gid_attr **holder)
{
	gid_assign(holder, av->attr->ah_flags & IB_AH_GRH ? av->attr->grh.sgid_attr : NULL);
}

/* Leaves the caller's attributes with the references that they came with. */
void verbs_av_finish(struct verbs_av *av)
{
	if (av->slave)
		rdma_lag_put_ah_roce_slave(av->slave);
	if (av->lent) {
		av->attr->grh.sgid_attr = NULL;
		rdma_put_gid_attr(av->lent);
	}
}

static void explain_gid_index(const struct verbs_av *av, struct verbs_text *text)
{
	u32 port = av->attr->port_num;
	int entries = av->device->port_data[port].immutable.gid_tbl_len;
	int index = av->attr->grh.sgid_index;

	if (index >= entries)
		verbs_text_add(text, "GID index %d is beyond the %d entries of port %u", index,
			       entries, port);
	else
		verbs_text_add(text, "GID index %d of port %u is empty", index, port);
}

/* Says why the last step failed. Call it before verbs_av_finish(). */
void verbs_av_explain(const struct verbs_av *av, struct verbs_text *text)
{
	const struct rdma_ah_attr *attr = av->attr;
	const struct ib_gid_attr *source = attr->grh.sgid_attr;

	switch (av->fault) {
	case VERBS_AV_BAD_PORT:
		verbs_text_add(text, "port %u does not exist; the device has ports %u to %u",
			       attr->port_num, rdma_start_port(av->device),
			       rdma_end_port(av->device));
		break;
	case VERBS_AV_NO_GRH:
		verbs_text_add(text, "no GRH, which %s requires: set is_global and the GIDs",
			       attr->type == RDMA_AH_ATTR_TYPE_ROCE ? "RoCE" : "this port");
		break;
	case VERBS_AV_OTHER_SOURCE:
		verbs_text_add(text, "GID index %u of port %u comes with entry %u of port %u",
			       attr->grh.sgid_index, attr->port_num, source->index,
			       source->port_num);
		break;
	case VERBS_AV_NO_SOURCE:
		explain_gid_index(av, text);
		break;
	case VERBS_AV_UNREACHABLE:
		verbs_text_add(text, "GID %pI6c cannot be reached from GID index %u (%pI6c)",
			       attr->grh.dgid.raw, source->index, source->gid.raw);
		break;
	case VERBS_AV_NO_SLAVE:
		verbs_text_add(text, "no link can be chosen under the netdev of GID index %u",
			       attr->grh.sgid_index);
		break;
	}
}
