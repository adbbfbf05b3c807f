// SPDX-License-Identifier: GPL-2.0
/* The commands about a device itself: its properties, its ports and its character devices. */
#include <linux/kdev_t.h>
#include <linux/netdevice.h>

#include "device/device.h"
#include "netlink/nldev.h"

static const struct {
	bool (*matches)(const struct ib_device *device, u32 port);
	const char *name;
} nldev_protocols[] = {
	{ rdma_protocol_ib, "ib" },
	{ rdma_protocol_iwarp, "iw" },
	{ rdma_protocol_roce, "roce" },
	{ rdma_protocol_usnic, "usnic" },
};

/* There is one attribute for the whole device, so its first port speaks for the others. */
static const char *nldev_protocol(struct ib_device *device)
{
	u32 port = rdma_start_port(device);

	/* An OPA port counts as InfiniBand too, so this comes first. */
	if (rdma_cap_opa_mad(device, port))
		return "opa";
	for (unsigned int i = 0; i < ARRAY_SIZE(nldev_protocols); i++)
		if (nldev_protocols[i].matches(device, port))
			return nldev_protocols[i].name;
	return NULL;
}

static void nldev_put_origin(struct nldev_msg *msg, const struct ib_device *device)
{
#ifdef HAVE_IB_SUB_DEVICES
	if (device->type)
		nldev_put_u8(msg, RDMA_NLDEV_ATTR_DEV_TYPE, device->type);
	if (device->parent)
		nldev_put_name(msg, RDMA_NLDEV_ATTR_PARENT_NAME, device->parent);
#endif
#ifdef HAVE_IB_NAME_ASSIGN_TYPE
	nldev_put_u8(msg, RDMA_NLDEV_ATTR_NAME_ASSIGN_TYPE, device->name_assign_type);
#endif
}

int nldev_device_get(struct nldev_req *req)
{
	struct ib_device *device = req->call.device;
	const char *protocol = nldev_protocol(device);
	char firmware[IB_FW_VERSION_NAME_MAX] = "";
	struct nldev_msg *msg = &req->reply;

	ib_get_device_fw_str(device, firmware);

	/* Here the port attribute is the number of ports. */
	nldev_put_port(msg, device, rdma_end_port(device));
	nldev_put_u64(msg, RDMA_NLDEV_ATTR_CAP_FLAGS, device->attrs.device_cap_flags);
	if (*firmware)
		nldev_put_string(msg, RDMA_NLDEV_ATTR_FW_VERSION, firmware);
	nldev_put_u64(msg, RDMA_NLDEV_ATTR_NODE_GUID, be64_to_cpu(device->node_guid));
	nldev_put_u64(msg, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID,
		      be64_to_cpu(device->attrs.sys_image_guid));
	nldev_put_u8(msg, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, device->node_type);
	nldev_put_u8(msg, RDMA_NLDEV_ATTR_DEV_DIM, device->use_cq_dim);
	nldev_put_origin(msg, device);
	if (protocol)
		nldev_put_string(msg, RDMA_NLDEV_ATTR_DEV_PROTOCOL, protocol);
	return 0;
}

/* Writes a message for each device that the sender may see. @describe cannot fail. */
int nldev_dump_each_device(struct nldev_req *req, int (*describe)(struct nldev_req *req))
{
	unsigned long index = req->cursor->next;

	while ((req->call.device = ibdev_get_next(req->net, &index))) {
		nldev_part_begin(req);
		describe(req);
		ib_device_put(nldev_take_device(req));
		if (!nldev_msg_end(&req->reply))
			break;
		req->cursor->next = ++index;
	}
	return 0;
}

int nldev_device_dump(struct nldev_req *req)
{
	return nldev_dump_each_device(req, nldev_device_get);
}

static int nldev_device_move(struct nldev_req *req, int fd)
{
	struct net *target = get_net_ns_by_fd(fd);
	int err;

	if (IS_ERR(target))
		return nldev_refuse(req, PTR_ERR(target),
				    "file descriptor %d is not a network namespace", fd);
	if (netlink_ns_capable(req->call.skb, target->user_ns, CAP_NET_ADMIN))
		err = ibdev_move_and_put(nldev_take_device(req), target);
	else
		err = nldev_refuse(req, -EPERM, "a move needs CAP_NET_ADMIN in the new namespace");
	put_net(target);
	return err;
}

/* A request makes one change: the first of these that it holds. */
int nldev_device_set(struct nldev_req *req)
{
	const struct nlattr *netns = req->attr[RDMA_NLDEV_NET_NS_FD];
	const struct nlattr *dim = req->attr[RDMA_NLDEV_ATTR_DEV_DIM];

	if (req->attr[RDMA_NLDEV_ATTR_DEV_NAME])
		return ibdev_rename(req->call.device, nldev_text(req, RDMA_NLDEV_ATTR_DEV_NAME));
	if (netns)
		return nldev_device_move(req, nla_get_u32(netns));
	return dim ? ibdev_set_dim(req->call.device, nla_get_u8(dim)) : 0;
}

int nldev_port_get(struct nldev_req *req)
{
	struct ib_device *device = req->call.device;
	struct nldev_msg *msg = &req->reply;
	u32 port = req->call.port;
	struct net_device *netdev;
	struct ib_port_attr now;
	int err;

	err = ib_query_port(device, port, &now);
	if (err)
		return nldev_refuse(req, err, "the driver did not report the port's state");

	nldev_put_port(msg, device, port);
	if (rdma_protocol_ib(device, port)) {
		nldev_put_u64(msg, RDMA_NLDEV_ATTR_CAP_FLAGS,
			      (u64)now.port_cap_flags2 << 32 | now.port_cap_flags);
		nldev_put_u64(msg, RDMA_NLDEV_ATTR_SUBNET_PREFIX, now.subnet_prefix);
		nldev_put_u32(msg, RDMA_NLDEV_ATTR_LID, now.lid);
		nldev_put_u32(msg, RDMA_NLDEV_ATTR_SM_LID, now.sm_lid);
		nldev_put_u8(msg, RDMA_NLDEV_ATTR_LMC, now.lmc);
	}
	nldev_put_u8(msg, RDMA_NLDEV_ATTR_PORT_STATE, now.state);
	nldev_put_u8(msg, RDMA_NLDEV_ATTR_PORT_PHYS_STATE, now.phys_state);

	/* In another namespace, the netdev's index and name would mean something else. */
	netdev = ib_device_get_netdev(device, port);
	if (netdev && net_eq(dev_net(netdev), req->net))
		nldev_put_netdev(msg, netdev);
	dev_put(netdev);
	return 0;
}

/* A port that cannot be queried ends the listing, without an error. */
int nldev_port_dump(struct nldev_req *req)
{
	struct ib_device *device = req->call.device;
	u64 port = max_t(u64, req->cursor->next, rdma_start_port(device));

	for (; port <= rdma_end_port(device); port++) {
		req->call.port = port;
		nldev_part_begin(req);
		if (nldev_port_get(req)) {
			nlmsg_cancel(req->reply.skb, req->reply.nlh);
			break;
		}
		if (!nldev_msg_end(&req->reply))
			break;
	}
	req->cursor->next = port;
	return 0;
}

int nldev_chardev_get(struct nldev_req *req)
{
	struct ib_client_nl_info info = { .nl_msg = req->reply.skb, .port = req->call.port };
	const char *client = nldev_text(req, RDMA_NLDEV_ATTR_CHARDEV_TYPE);
	struct nldev_msg *msg = &req->reply;
	int err;

	/* This is how a client is told that the device as a whole is meant. */
	if (req->call.device && !req->attr[RDMA_NLDEV_ATTR_PORT_INDEX])
		info.port = U32_MAX;
	err = ibdev_client_nl_info(req->call.device, client, &info);
	if (err)
		return err;

	nldev_put_u64(msg, RDMA_NLDEV_ATTR_CHARDEV, huge_encode_dev(info.cdev->devt));
	nldev_put_u64(msg, RDMA_NLDEV_ATTR_CHARDEV_ABI, info.abi);
	nldev_put_string(msg, RDMA_NLDEV_ATTR_CHARDEV_NAME, dev_name(info.cdev));
	put_device(info.cdev);
	return 0;
}
