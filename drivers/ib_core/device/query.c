// SPDX-License-Identifier: GPL-2.0
/* The verbs that read and set the attributes of a device and its ports. */
#include <linux/inetdevice.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "device/private.h"

#define PKEY_FULL_MEMBER BIT(15)

int ibdev_check_port(const struct ib_device *device, u32 port, const char *action)
{
	if (rdma_is_port_valid(device, port))
		return 0;
	return refuse(why_device(device), -EINVAL, "%s: there is no port %u, only %u to %u", action,
		      port, rdma_start_port(device), rdma_end_port(device));
}

static bool netdev_has_ipv4(const struct net_device *netdev)
{
	const struct in_device *inet;

	guard(rcu)();
	inet = __in_dev_get_rcu(netdev);
	return inet && rcu_access_pointer(inet->ifa_list);
}

/* An iWARP port has no state of its own. Its driver starts from what the netdev shows. */
static int iwarp_port_defaults(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	struct net_device *netdev = ib_device_get_netdev(device, port);

	if (!netdev)
		return refuse(why_port(device, port), -ENODEV,
			      "query port: the iWARP port has no netdev");

	attr->state = IB_PORT_DOWN;
	attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;
	if (netif_carrier_ok(netdev)) {
		bool ready = netdev_has_ipv4(netdev);

		attr->state = ready ? IB_PORT_ACTIVE : IB_PORT_INIT;
		attr->phys_state = ready ? IB_PORT_PHYS_STATE_LINK_UP :
					   IB_PORT_PHYS_STATE_PORT_CONFIGURATION_TRAINING;
	}
	attr->active_mtu = ib_mtu_int_to_enum(READ_ONCE(netdev->mtu));
	attr->max_mtu = IB_MTU_4096;
	dev_put(netdev);
	return 0;
}

/**
 * ib_query_port() - Ask the driver for a port's present attributes
 * @device: the device
 * @port: the port
 * @attr: filled in
 *
 * Context: Process, without the RTNL, which some drivers take.
 * Return: 0, -EINVAL for a bad port, -ENODEV if the port lost its netdev, or the driver's error.
 */
int ib_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	int err = ibdev_check_port(device, port, "query port");

	if (err)
		return err;
	memset(attr, 0, sizeof(*attr));
	if (rdma_protocol_iwarp(device, port)) {
		err = iwarp_port_defaults(device, port, attr);
		if (err)
			return err;
	}

	err = device->ops.query_port(device, port, attr);
	if (err)
		return refuse(why_port(device, port), err, "query port: the driver failed");
	if (!attr->subnet_prefix &&
	    rdma_port_get_link_layer(device, port) == IB_LINK_LAYER_INFINIBAND)
		ib_get_cached_subnet_prefix(device, port, &attr->subnet_prefix);
	return 0;
}
EXPORT_SYMBOL(ib_query_port);

/**
 * ib_port_immutable_read() - Get what the driver said of a port at registration
 * @device: a registered device
 * @port: a valid port
 *
 * Return: the port's fixed attributes; for a port that does not exist, ones that are all zero.
 */
const struct ib_port_immutable *ib_port_immutable_read(struct ib_device *device, unsigned int port)
{
	static const struct ib_port_immutable none;

	if (ibdev_check_port(device, port, "read fixed port attributes"))
		return &none;
	return &device->port_data[port].immutable;
}
EXPORT_SYMBOL(ib_port_immutable_read);

/**
 * ib_get_device_fw_str() - Get the firmware version as text
 * @device: the device
 * @text: room for IB_FW_VERSION_NAME_MAX bytes; left empty if the driver has no version to give
 */
void ib_get_device_fw_str(struct ib_device *device, char *text)
{
	*text = '\0';
	if (device->ops.get_dev_fw_str)
		device->ops.get_dev_fw_str(device, text);
}
EXPORT_SYMBOL(ib_get_device_fw_str);

/**
 * ib_query_pkey() - Ask the driver for one entry of a port's P_Key table
 * @device: the device
 * @port: the port
 * @index: the entry
 * @pkey: filled in
 *
 * Return: 0, -EINVAL for a bad port, -EOPNOTSUPP if there is no table, or the driver's error.
 */
int ib_query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	int err = ibdev_check_port(device, port, "query P_Key");

	if (err)
		return err;
	if (!device->ops.query_pkey)
		return refuse(why_port(device, port), -EOPNOTSUPP,
			      "query P_Key: the device has no P_Key table");
	err = device->ops.query_pkey(device, port, index, pkey);
	if (err)
		return refuse(why_port(device, port), err,
			      "query P_Key: the driver cannot read entry %u of %d", index,
			      device->port_data[port].immutable.pkey_tbl_len);
	return 0;
}
EXPORT_SYMBOL(ib_query_pkey);

/**
 * ib_find_pkey() - Search the driver's P_Key table, rather than the cache, for a partition
 * @device: the device
 * @port: the port
 * @pkey: the partition; its membership bit is ignored
 * @index: gets the first entry with full membership, or failing that the first with limited
 *
 * Return: 0, -ENOENT, or an error of ib_query_pkey().
 */
int ib_find_pkey(struct ib_device *device, u32 port, u16 pkey, u16 *index)
{
	int err = ibdev_check_port(device, port, "find P_Key");
	int best = -ENOENT;

	if (err)
		return err;
	for (int i = 0; i < device->port_data[port].immutable.pkey_tbl_len; i++) {
		u16 entry;

		err = ib_query_pkey(device, port, i, &entry);
		if (err)
			return err;
		if (entry == (pkey | PKEY_FULL_MEMBER)) {
			best = i;
			break;
		}
		if (best < 0 && entry == (pkey & ~PKEY_FULL_MEMBER))
			best = i;
	}
	if (best < 0)
		return best;
	*index = best;
	return 0;
}
EXPORT_SYMBOL(ib_find_pkey);

/**
 * ib_find_gid() - Search a device's InfiniBand ports for a GID
 * @device: the device
 * @gid: the GID
 * @found_port: gets the port that has it
 * @index: gets its place in that port's table; may be NULL
 *
 * Return: 0 or -ENOENT.
 */
int ib_find_gid(struct ib_device *device, union ib_gid *gid, u32 *found_port, u16 *index)
{
	u32 port;

	rdma_for_each_port(device, port) {
		const struct ib_gid_attr *entry;

		if (!rdma_protocol_ib(device, port))
			continue;
		entry = rdma_find_gid_by_port(device, gid, IB_GID_TYPE_IB, port, NULL);
		if (IS_ERR(entry))
			continue;
		*found_port = port;
		if (index)
			*index = entry->index;
		rdma_put_gid_attr(entry);
		return 0;
	}
	return -ENOENT;
}
EXPORT_SYMBOL(ib_find_gid);

/**
 * ib_modify_device() - Set the node description or the system image GUID
 * @device: the device
 * @mask: which, as IB_DEVICE_MODIFY_ flags
 * @values: the new values
 *
 * Return: 0, -EOPNOTSUPP, or the driver's error.
 */
int ib_modify_device(struct ib_device *device, int mask, struct ib_device_modify *values)
{
	int err;

	if (!device->ops.modify_device)
		return refuse(why_device(device), -EOPNOTSUPP,
			      "modify device: the driver lets no attribute be set");
	err = device->ops.modify_device(device, mask, values);
	if (err)
		return refuse(why_device(device), err, "modify device: the driver refuses mask %#x",
			      mask);
	return 0;
}
EXPORT_SYMBOL(ib_modify_device);

/**
 * ib_modify_port() - Change a port's capability mask or other attributes
 * @device: the device
 * @port: the port
 * @mask: IB_PORT_ flags of &enum ib_port_modify_flags
 * @values: the new values
 *
 * No subnet manager reads a RoCE port's capabilities, so its driver may do without this op, and
 * the CM can still claim IB_PORT_CM_SUP there.
 *
 * Return: 0, -EINVAL for a bad port, -EOPNOTSUPP, or the driver's error.
 */
int ib_modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *values)
{
	u32 set = values->set_port_cap_mask, clear = values->clr_port_cap_mask;
	int err = ibdev_check_port(device, port, "modify port");

	if (err)
		return err;
	if (device->ops.modify_port) {
		err = device->ops.modify_port(device, port, mask, values);
	} else {
		/* Callers have always been let off when just one of the two masks is harmless. */
		bool asks_more = (set & ~IB_PORT_CM_SUP) && (clear & ~IB_PORT_CM_SUP);

		err = rdma_protocol_roce(device, port) && !asks_more ? 0 : -EOPNOTSUPP;
	}
	if (err)
		return refuse(why_port(device, port), err,
			      "modify port: the driver does not take mask %#x, capabilities +%#x -%#x",
			      mask, set, clear);
	return 0;
}
EXPORT_SYMBOL(ib_modify_port);

int ibdev_set_dim(struct ib_device *device, u8 use_dim)
{
	if (use_dim > 1)
		return refuse(why_device(device), -EINVAL,
			      "adaptive moderation is 0 or 1, not %u", use_dim);
	device->use_cq_dim = use_dim;
	return 0;
}
