// SPDX-License-Identifier: GPL-2.0
/* The class "infiniband", and the top folder that each device has in it. */
#include <net/net_namespace.h>

#include "sysfs/private.h"

static ssize_t guid_emit(char *buf, __be64 guid)
{
	u64 value = be64_to_cpu(guid);

	return sysfs_emit(buf, "%04x:%04x:%04x:%04x\n", (u16)(value >> 48), (u16)(value >> 32),
			  (u16)(value >> 16), (u16)value);
}

static ssize_t node_guid_show(struct device *dev, struct device_attribute *file, char *buf)
{
	return guid_emit(buf, rdma_device_to_ibdev(dev)->node_guid);
}

static ssize_t sys_image_guid_show(struct device *dev, struct device_attribute *file, char *buf)
{
	return guid_emit(buf, rdma_device_to_ibdev(dev)->attrs.sys_image_guid);
}

static ssize_t node_type_show(struct device *dev, struct device_attribute *file, char *buf)
{
	static const char *const names[] = {
		[RDMA_NODE_IB_CA] = "CA",
		[RDMA_NODE_IB_SWITCH] = "switch",
		[RDMA_NODE_IB_ROUTER] = "router",
		[RDMA_NODE_RNIC] = "RNIC",
		[RDMA_NODE_USNIC] = "usNIC",
		[RDMA_NODE_USNIC_UDP] = "usNIC UDP",
		[RDMA_NODE_UNSPECIFIED] = "unspecified",
	};
	u8 type = rdma_device_to_ibdev(dev)->node_type;

	return sysfs_emit(buf, "%u: %s\n", type,
			  ibsysfs_name(names, ARRAY_SIZE(names), type, "<unknown>"));
}

static ssize_t fw_ver_show(struct device *dev, struct device_attribute *file, char *buf)
{
	char text[IB_FW_VERSION_NAME_MAX] = "";

	ib_get_device_fw_str(rdma_device_to_ibdev(dev), text);
	return sysfs_emit(buf, "%.*s\n", (int)sizeof(text), text);
}

/* A description that fills its field has no terminator. */
static ssize_t node_desc_show(struct device *dev, struct device_attribute *file, char *buf)
{
	return sysfs_emit(buf, "%.*s\n", IB_DEVICE_NODE_DESC_MAX,
			  rdma_device_to_ibdev(dev)->node_desc);
}

/* The bytes are taken as written, a final newline too, and cut to fit. */
static ssize_t node_desc_store(struct device *dev, struct device_attribute *file, const char *buf,
			       size_t count)
{
	struct ib_device_modify values = {};

	memcpy(values.node_desc, buf, min(count, sizeof(values.node_desc)));
	return ib_modify_device(rdma_device_to_ibdev(dev), IB_DEVICE_MODIFY_NODE_DESC, &values) ?:
	       (ssize_t)count;
}

static DEVICE_ATTR_RO(fw_ver);
static DEVICE_ATTR_RW(node_desc);
static DEVICE_ATTR_RO(node_guid);
static DEVICE_ATTR_RO(node_type);
static DEVICE_ATTR_RO(sys_image_guid);

static struct attribute *node_attrs[] = {
	&dev_attr_fw_ver.attr,
	&dev_attr_node_desc.attr,
	&dev_attr_node_guid.attr,
	&dev_attr_node_type.attr,
	&dev_attr_sys_image_guid.attr,
	NULL
};
ATTRIBUTE_GROUPS(node);

/* udev's rules find the device by NAME. */
#ifdef HAVE_CLASS_UEVENT_CONST
static int node_uevent(const struct device *dev, struct kobj_uevent_env *env)
#else
static int node_uevent(struct device *dev, struct kobj_uevent_env *env)
#endif
{
	return add_uevent_var(env, "NAME=%s", dev_name(dev));
}

#ifdef HAVE_CLASS_NAMESPACE_CONST
static const void *node_namespace(const struct device *dev)
#else
static const void *node_namespace(struct device *dev)
#endif
{
	return read_pnet(&container_of(dev, struct ib_core_device, dev)->rdma_net);
}

static struct class node_class = {
	.name = "infiniband",
	.dev_groups = node_groups,
	.dev_uevent = node_uevent,
	.namespace = node_namespace,
	.ns_type = &net_ns_type_operations,
};

void ibsysfs_dir_release(struct kobject *kobj)
{
	kvfree(container_of(kobj, struct ibsysfs_dir, kobj));
}

/* Takes @dir over: it is released at once on failure, and otherwise when the node is deleted. */
int ibsysfs_dir_add(struct ib_core_device *node, struct ibsysfs_dir *dir,
		    const struct kobj_type *type, struct kobject *parent, const char *name)
{
	int err;

	dir->device = node->owner;
	err = kobject_init_and_add(&dir->kobj, type, parent, "%s", name);
	if (err)
		kobject_put(&dir->kobj);
	else
		list_add(&dir->link, &node->port_list);
	return err;
}

/* Makes a folder that holds only other folders. */
struct kobject *ibsysfs_plain_dir_add(struct ib_core_device *node, struct kobject *parent,
				      const char *name)
{
	static const struct kobj_type plain_type = { .release = ibsysfs_dir_release };
	struct ibsysfs_dir *dir = kvzalloc(sizeof(*dir), GFP_KERNEL);
	int err = dir ? ibsysfs_dir_add(node, dir, &plain_type, parent, name) : -ENOMEM;

	return err ? ERR_PTR(err) : &dir->kobj;
}

/* @file and @name must last as long as @dir. */
int ibsysfs_file_add(struct ibsysfs_dir *dir, struct attribute *file, const char *name,
		     umode_t mode)
{
	sysfs_attr_init(file);
	file->name = name;
	file->mode = mode;
	return sysfs_create_file(&dir->kobj, file);
}

void ibsysfs_node_init(struct ib_core_device *node, struct ib_device *device, struct net *net,
		       void (*release)(struct device *dev))
{
	node->owner = device;
	write_pnet(&node->rdma_net, net);
	INIT_LIST_HEAD(&node->port_list);

	device_initialize(&node->dev);
	node->dev.class = &node_class;
	node->dev.groups = device->groups;
	node->dev.release = release;
	dev_set_uevent_suppress(&node->dev, true);
}

int ibsysfs_node_add(struct ib_core_device *node)
{
	struct ib_device *device = node->owner;
	bool own = !ibsysfs_is_mirror(node);
	int err;

	if (own)
		device->groups[0] = device->ops.device_group;
	err = device_add(&node->dev);
	if (err)
		return refuse(why_device(device), err, "cannot make the device's folder in sysfs");

	err = (own ? ibsysfs_device_counters_add(device) : 0) ?: ibsysfs_ports_add(node);
	if (err) {
		ibsysfs_node_del(node);
		return refuse(why_device(device), err, "cannot make the device's files in sysfs");
	}
	return 0;
}

void ibsysfs_node_announce(struct ib_core_device *node, enum kobject_action action)
{
	dev_set_uevent_suppress(&node->dev, false);
	kobject_uevent(&node->dev.kobj, action);
}

/* sysfs reads the namespace afresh on a rename. Names are unique across all namespaces. */
int ibsysfs_node_move(struct ib_core_device *node, struct net *net)
{
	struct net *old = read_pnet(&node->rdma_net);
	int err;

	write_pnet(&node->rdma_net, net);
	err = device_rename(&node->dev, node->owner->name);
	if (!err)
		return 0;
	if (check_net(old))
		write_pnet(&node->rdma_net, old);
	return refuse(why_device(node->owner), err,
		      "change namespace: cannot move the device's folder in sysfs");
}

void ibsysfs_node_del(struct ib_core_device *node)
{
	struct ibsysfs_dir *dir, *next;
	u32 port;

	/* Deleting a folder deletes the files and groups in it. */
	list_for_each_entry_safe(dir, next, &node->port_list, link) {
		list_del(&dir->link);
		kobject_del(&dir->kobj);
		kobject_put(&dir->kobj);
	}
	if (!ibsysfs_is_mirror(node))
		rdma_for_each_port(node->owner, port)
			node->owner->port_data[port].sysfs = NULL;
	device_del(&node->dev);
}

int ibsysfs_init(void)
{
	return class_register(&node_class);
}

void ibsysfs_exit(void)
{
	class_unregister(&node_class);
}
