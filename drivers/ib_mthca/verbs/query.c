// SPDX-License-Identifier: GPL-2.0
/* The attributes of the device and its ports, most of which the firmware's subnet agent keeps. */
#include <rdma/ib_smi.h>

#include "cmd/cmd.h"
#include "family.h"
#include "fastreg/fastreg.h"
#include "verbs/group.h"
#include "verbs/private.h"

/* The parts of PortInfo's shared bytes (IBA volume 1, 14.2.5.6). */
#define HIGH_NIBBLE GENMASK(7, 4)
#define LOW_NIBBLE GENMASK(3, 0)
#define LMC GENMASK(2, 0)
#define SUBNET_TIMEOUT GENMASK(4, 0)

#define PKEYS_PER_BLOCK (IB_SMP_DATA_SIZE / sizeof(__be16))
#define GUIDS_PER_BLOCK (IB_SMP_DATA_SIZE / sizeof(__be64))

/* The node's own attributes are the same through any port. */
#define ANY_PORT 1
#define MAX_MESSAGE_BYTES BIT(31)

union smp_data {
	struct ib_node_info node;
	struct ib_port_info port;
	__be16 pkeys[PKEYS_PER_BLOCK];
	__be64 guids[GUIDS_PER_BLOCK];
	u8 bytes[IB_SMP_DATA_SIZE];
};

static_assert(sizeof(union smp_data) == IB_SMP_DATA_SIZE);

static int agent_get(struct mthca_dev *dev, u32 port, __be16 id, u32 modifier,
		     union smp_data *value)
{
	struct ib_smp request = { .attr_id = id, .attr_mod = cpu_to_be32(modifier) }, response;
	int err;

	ib_init_query_mad(&request);
	err = mthca_port_mad(dev, port, IB_MAD_IGNORE_ALL, NULL, NULL, &request, &response);
	if (err)
		return err;

	/* The core reads every block of every table, and one failure would lose the device. */
	if (response.status) {
		mthca_notice(dev, "port %u: attribute %#x, modifier %u, has status %#x; taken as 0",
			     port, be16_to_cpu(id), modifier, be16_to_cpu(response.status));
		memset(response.data, 0, sizeof(response.data));
	}
	memcpy(value->bytes, response.data, sizeof(value->bytes));
	return 0;
}

static u32 usable_entries(const struct mthca_dev *dev, enum mthca_table_kind kind)
{
	const struct mthca_table *table = &dev->tables[kind];

	return table->entries - min(table->reserved, table->entries);
}

static int device_query(struct ib_device *ib, struct ib_device_attr *attr, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	const struct mthca_table *groups = &dev->tables[MTHCA_TABLE_GROUP];
	u32 qps = usable_entries(dev, MTHCA_TABLE_QP);
	const struct mthca_caps *caps = &dev->caps;
	union smp_data value;
	int err;

	if (udata && (udata->inlen || udata->outlen))
		return mthca_refuse(dev, -EINVAL, "a device query takes no driver data in ABI 1");
	err = agent_get(dev, ANY_PORT, IB_SMP_ATTR_NODE_INFO, 0, &value);
	if (err)
		return err;

	*attr = (struct ib_device_attr){
		.fw_ver = dev->fw_version,
		.sys_image_guid = value.node.sys_guid,
		.vendor_id = get_unaligned_be24(value.node.vendor_id),
		.vendor_part_id = be16_to_cpu(value.node.device_id),
		.hw_ver = be32_to_cpu(value.node.revision),
		.device_cap_flags = caps->verbs,
		.local_ca_ack_delay = caps->ack_delay,
		.max_pkeys = caps->nr_pkeys,

		.max_pd = caps->nr_pds - caps->reserved_pds,
		.max_mr = usable_entries(dev, MTHCA_TABLE_MPT),
		.max_mr_size = U64_MAX,
		.page_size_cap = caps->page_sizes,
		.max_fast_reg_page_list_len = dev->fastreg ? MTHCA_FASTREG_MAX_PAGES : 0,

		.max_cq = usable_entries(dev, MTHCA_TABLE_CQ),
		.max_cqe = caps->max_cqes,

		.max_srq = usable_entries(dev, MTHCA_TABLE_SRQ),
		.max_srq_wr = caps->max_srq_wqes,
		.max_srq_sge = mthca_srq_max_sge(dev),

		.max_qp = qps,
		.max_qp_wr = caps->max_wqes,
		.max_send_sge = caps->max_sge,
		.max_recv_sge = caps->max_sge,
		.max_sge_rd = caps->max_sge,

		.atomic_cap = caps->atomics ? IB_ATOMIC_HCA : IB_ATOMIC_NONE,
		.max_qp_init_rd_atom = caps->max_initiator_depth,
		.max_qp_rd_atom = BIT(caps->rdb_shift),
		.max_res_rd_atom = qps << caps->rdb_shift,

		.max_mcast_grp = groups->entries,
		.max_mcast_qp_attach = MTHCA_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = groups->entries * MTHCA_GROUP_MEMBERS,
	};
	return 0;
}

static int device_modify(struct ib_device *ib, int mask, struct ib_device_modify *change)
{
	struct mthca_dev *dev = to_mthca_dev(ib);

	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return mthca_refuse(dev, -EOPNOTSUPP, "only the node's description can be changed");

	guard(mutex)(&dev->modify_mutex);
	if (mask)
		memcpy(ib->node_desc, change->node_desc, sizeof(ib->node_desc));
	return 0;
}

static int port_query(struct ib_device *ib, u32 port, struct ib_port_attr *attr)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	union smp_data value;
	const struct ib_port_info *info = &value.port;
	int err;

	err = agent_get(dev, port, IB_SMP_ATTR_PORT_INFO, port, &value);
	if (err)
		return err;

	attr->state = FIELD_GET(LOW_NIBBLE, info->linkspeed_portstate);
	attr->phys_state = FIELD_GET(HIGH_NIBBLE, info->portphysstate_linkdown);
	attr->active_width = FIELD_GET(LOW_NIBBLE, info->link_width_active);
	attr->active_speed = FIELD_GET(HIGH_NIBBLE, info->linkspeedactive_enabled);
	attr->active_mtu = FIELD_GET(HIGH_NIBBLE, info->neighbormtu_mastersmsl);
	attr->max_mtu = FIELD_GET(LOW_NIBBLE, info->inittypereply_mtucap);
	attr->max_vl_num = FIELD_GET(HIGH_NIBBLE, info->vlcap_inittype);
	attr->port_cap_flags = be32_to_cpu(info->cap_mask);

	attr->lid = be16_to_cpu(info->lid);
	attr->lmc = FIELD_GET(LMC, info->mkeyprot_resv_lmc);
	attr->sm_lid = be16_to_cpu(info->sm_lid);
	attr->sm_sl = FIELD_GET(LOW_NIBBLE, info->neighbormtu_mastersmsl);
	attr->subnet_timeout = FIELD_GET(SUBNET_TIMEOUT, info->clientrereg_resv_subnetto);
	attr->init_type_reply = FIELD_GET(HIGH_NIBBLE, info->inittypereply_mtucap);

	attr->bad_pkey_cntr = be16_to_cpu(info->pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info->qkey_violations);

	attr->gid_tbl_len = dev->caps.nr_gids;
	attr->pkey_tbl_len = dev->caps.nr_pkeys;
	attr->max_msg_sz = MAX_MESSAGE_BYTES;
	return 0;
}

/* SET_IB takes the whole mask of capabilities, so nothing may change it after it is read. */
static int port_modify(struct ib_device *ib, u32 port, int mask, struct ib_port_modify *change)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	union smp_data value;
	u32 capabilities;
	int err;

	guard(mutex)(&dev->modify_mutex);
	err = agent_get(dev, port, IB_SMP_ATTR_PORT_INFO, port, &value);
	if (err)
		return err;
	capabilities = be32_to_cpu(value.port.cap_mask) | change->set_port_cap_mask;
	return mthca_port_set(dev, port, capabilities & ~change->clr_port_cap_mask,
			      mask & IB_PORT_RESET_QKEY_CNTR);
}

static int port_describe(struct ib_device *ib, u32 port, struct ib_port_immutable *fixed)
{
	const struct mthca_caps *caps = &to_mthca_dev(ib)->caps;

	*fixed = (struct ib_port_immutable){
		.core_cap_flags = RDMA_CORE_PORT_IBA_IB,
		.max_mad_size = IB_MGMT_MAD_SIZE,
		.gid_tbl_len = caps->nr_gids,
		.pkey_tbl_len = caps->nr_pkeys,
	};
	return 0;
}

static int pkey_query(struct ib_device *ib, u32 port, u16 index, u16 *pkey)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	union smp_data block;
	int err;

	if (index >= dev->caps.nr_pkeys)
		return mthca_refuse(dev, -EINVAL, "port %u has %u P_Keys, and none at index %u",
				    port, dev->caps.nr_pkeys, index);
	err = agent_get(dev, port, IB_SMP_ATTR_PKEY_TABLE, index / PKEYS_PER_BLOCK, &block);
	if (!err)
		*pkey = be16_to_cpu(block.pkeys[index % PKEYS_PER_BLOCK]);
	return err;
}

static int gid_query(struct ib_device *ib, u32 port, int index, union ib_gid *gid)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	union smp_data info, block;
	int err;

	if (index < 0 || index >= dev->caps.nr_gids)
		return mthca_refuse(dev, -EINVAL, "port %u has %u GIDs, and none at index %d", port,
				    dev->caps.nr_gids, index);
	err = agent_get(dev, port, IB_SMP_ATTR_PORT_INFO, port, &info) ?:
	      agent_get(dev, port, IB_SMP_ATTR_GUID_INFO, index / GUIDS_PER_BLOCK, &block);
	if (err)
		return err;
	gid->global.subnet_prefix = info.port.gid_prefix;
	gid->global.interface_id = block.guids[index % GUIDS_PER_BLOCK];
	return 0;
}

static int query_open(struct mthca_dev *dev)
{
	union smp_data description, info;
	int err;

	mutex_init(&dev->modify_mutex);
	err = agent_get(dev, ANY_PORT, IB_SMP_ATTR_NODE_DESC, 0, &description) ?:
	      agent_get(dev, ANY_PORT, IB_SMP_ATTR_NODE_INFO, 0, &info);
	if (err)
		return err;

	memcpy(dev->ib.node_desc, description.bytes, sizeof(dev->ib.node_desc));
	dev->ib.node_guid = info.node.node_guid;
	if (dev->family->revision_in_node_info)
		dev->revision = be32_to_cpu(info.node.revision);
	return 0;
}

static const struct ib_device_ops query_ops = {
	.query_device = device_query,
	.modify_device = device_modify,
	.query_port = port_query,
	.modify_port = port_modify,
	.get_port_immutable = port_describe,
	.query_pkey = pkey_query,
	.query_gid = gid_query,
};

const struct mthca_part mthca_query_part = { .ops = &query_ops, .open = query_open };
