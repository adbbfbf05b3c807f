// SPDX-License-Identifier: GPL-2.0
/* The commands that make and remove devices: software ones on a netdev, and sub-devices. */
#include <linux/kmod.h>
#include <linux/netdevice.h>

#include "device/device.h"
#include "netlink/nldev.h"

/* Protects link_types. Held for reading while a driver makes a link, which keeps its module. */
static DECLARE_RWSEM(link_types_lock);
static LIST_HEAD(link_types);

static const struct rdma_link_ops *link_type_find(const char *name)
{
	const struct rdma_link_ops *type;

	lockdep_assert_held(&link_types_lock);
	list_for_each_entry(type, &link_types, list)
		if (strcmp(name, type->type) == 0)
			return type;
	return NULL;
}

/**
 * rdma_link_register() - Offer a type for `rdma link add`
 * @ops: the type, whose name must be new
 */
void rdma_link_register(struct rdma_link_ops *ops)
{
	guard(rwsem_write)(&link_types_lock);
	if (WARN(link_type_find(ops->type), "RDMA link type %s exists already\n", ops->type))
		INIT_LIST_HEAD(&ops->list);
	else
		list_add_tail(&ops->list, &link_types);
}
EXPORT_SYMBOL(rdma_link_register);

/**
 * rdma_link_unregister() - Withdraw a type, and wait for links of it that are being made
 * @ops: the type
 */
void rdma_link_unregister(struct rdma_link_ops *ops)
{
	guard(rwsem_write)(&link_types_lock);
	list_del(&ops->list);
}
EXPORT_SYMBOL(rdma_link_unregister);

static void link_type_load(const char *name)
{
	scoped_guard(rwsem_read, &link_types_lock)
		if (link_type_find(name))
			return;
	request_module("rdma-link-%s", name);
}

static int link_make(struct nldev_req *req, const char *name, struct net_device *netdev)
{
	const char *type_name = nldev_text(req, RDMA_NLDEV_ATTR_LINK_TYPE);
	const struct rdma_link_ops *type;
	int err;

	link_type_load(type_name);

	guard(rwsem_read)(&link_types_lock);
	type = link_type_find(type_name);
	if (!type)
		return nldev_refuse(req, -EINVAL, "no driver offers the link type \"%s\"",
				    type_name);
	err = type->newlink(name, netdev);
	if (err)
		nldev_refuse(req, err, "%s did not make \"%s\" on %s%s", type_name, name,
			     netdev->name,
			     err == -EEXIST ? ": that netdev has a link already" :
			     err == -ENFILE ? ": the name is taken" : "");
	return err;
}

/* Registration would take a % for a pattern to number, which is for drivers to ask for. */
static int link_check_name(struct nldev_req *req, const char *name)
{
	if (strchr(name, '%'))
		return nldev_refuse(req, -EINVAL, "the name \"%s\" has a %%, which none may", name);
	return ibdev_check_name(name);
}

int nldev_link_add(struct nldev_req *req)
{
	const char *netdev_name = nldev_text(req, RDMA_NLDEV_ATTR_NDEV_NAME);
	const char *name = nldev_text(req, RDMA_NLDEV_ATTR_DEV_NAME);
	struct net_device *netdev;
	int err;

	err = link_check_name(req, name);
	if (err)
		return err;

	netdev = dev_get_by_name(req->net, netdev_name);
	if (!netdev)
		return nldev_refuse(req, -ENODEV, "this network namespace has no netdev \"%s\"",
				    netdev_name);
	err = link_make(req, name, netdev);
	dev_put(netdev);
	return err;
}

int nldev_link_del(struct nldev_req *req)
{
	if (!(req->call.device->attrs.kernel_cap_flags & IBK_ALLOW_USER_UNREG))
		return nldev_refuse(req, -EINVAL,
				    "only a device that `rdma link add` made can be deleted");
	ib_unregister_device_and_put(nldev_take_device(req));
	return 0;
}

#ifdef HAVE_IB_SUB_DEVICES
int nldev_subdevice_add(struct nldev_req *req)
{
	u8 type = nla_get_u8(req->attr[RDMA_NLDEV_ATTR_DEV_TYPE]);

	return ib_add_sub_device(req->call.device, type, nldev_text(req, RDMA_NLDEV_ATTR_DEV_NAME));
}

int nldev_subdevice_del(struct nldev_req *req)
{
	return ib_del_sub_device_and_put(nldev_take_device(req));
}
#endif
