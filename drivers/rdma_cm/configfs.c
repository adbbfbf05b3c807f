// SPDX-License-Identifier: GPL-2.0
/*
 * The defaults of each port, in configfs as rdma_cm/DEVICE/ports/N/.
 *
 * A folder is only a view, made by mkdir. It knows its device by name and does not hold it, and
 * the values stay with the device when it is removed.
 */
#include <linux/configfs.h>

#include "cma.h"

struct cma_port_folder {
	struct config_group group;
	struct cma_folder *parent;
	u32 port;
};

struct cma_folder {
	struct config_group group;
	struct config_group ports_group;
	struct cma_port_folder ports[];
};

DEFINE_FREE(cma_device, struct cma_device *, if (_T) cma_device_put(_T))

#define cma_config_refuse(ibdev, port, err, ...) \
	refuse(why_object(ibdev, port, WHY_RDMA_CM, 0), err, __VA_ARGS__)

/* Return: a counted reference, or NULL with the reason for -ENODEV recorded. */
static struct cma_device *cma_device_named(const char *name, u32 port)
{
	struct cma_device *dev = NULL;

	while (cma_device_next(&dev))
		if (!strcmp(dev->ibdev->name, name) && port <= rdma_end_port(dev->ibdev))
			return dev;
	cma_config_refuse(NULL, port, -ENODEV, "configfs: no device that can connect is called %s",
			  name);
	return NULL;
}

static u32 cma_item_port(struct config_item *item)
{
	return container_of(item, struct cma_port_folder, group.cg_item)->port;
}

static struct cma_device *cma_item_device(struct config_item *item)
{
	struct cma_port_folder *folder = container_of(item, struct cma_port_folder, group.cg_item);

	return cma_device_named(config_item_name(&folder->parent->group.cg_item), folder->port);
}

static ssize_t cma_default_roce_mode_show(struct config_item *item, char *page)
{
	struct cma_device *dev __free(cma_device) = cma_item_device(item);
	enum ib_gid_type type;

	if (!dev)
		return -ENODEV;
	type = READ_ONCE(dev->ports[cma_item_port(item)].default_gid_type);
	return sysfs_emit(page, "%s\n", ib_cache_gid_type_str(type));
}

static ssize_t cma_default_roce_mode_store(struct config_item *item, const char *text, size_t len)
{
	struct cma_device *dev __free(cma_device) = cma_item_device(item);
	int type = ib_cache_gid_parse_type_str(text);
	u32 port = cma_item_port(item);

	if (!dev)
		return -ENODEV;
	if (type < 0)
		return cma_config_refuse(dev->ibdev, port, -EINVAL,
					 "default_roce_mode is 'IB/RoCE v1' or 'RoCE v2', not '%.32s'",
					 text);

	/* The two types go by one name. */
	if (type == IB_GID_TYPE_IB && rdma_protocol_roce_eth_encap(dev->ibdev, port))
		type = IB_GID_TYPE_ROCE;
	if (!(roce_gid_type_mask_support(dev->ibdev, port) & BIT(type)))
		return cma_config_refuse(dev->ibdev, port, -EINVAL,
					 "default_roce_mode: the port does not support %s",
					 ib_cache_gid_type_str(type));
	WRITE_ONCE(dev->ports[port].default_gid_type, type);
	return strnlen(text, len);
}

static ssize_t cma_default_roce_tos_show(struct config_item *item, char *page)
{
	struct cma_device *dev __free(cma_device) = cma_item_device(item);

	if (!dev)
		return -ENODEV;
	return sysfs_emit(page, "%u\n", READ_ONCE(dev->ports[cma_item_port(item)].default_tos));
}

static ssize_t cma_default_roce_tos_store(struct config_item *item, const char *text, size_t len)
{
	struct cma_device *dev __free(cma_device) = cma_item_device(item);
	u32 port = cma_item_port(item);
	u8 tos;
	int err = kstrtou8(text, 0, &tos);

	if (err)
		return cma_config_refuse(dev ? dev->ibdev : NULL, port, err,
					 "default_roce_tos is from 0 to 255, not '%.32s'", text);
	if (!dev)
		return -ENODEV;
	WRITE_ONCE(dev->ports[port].default_tos, tos);
	return strnlen(text, len);
}

CONFIGFS_ATTR(cma_, default_roce_mode);
CONFIGFS_ATTR(cma_, default_roce_tos);

static struct configfs_attribute *cma_port_files[] = {
	&cma_attr_default_roce_mode, &cma_attr_default_roce_tos, NULL
};

/* configfs lets go of the folders inside before the last reference to this one. */
static void cma_folder_free(struct config_item *item)
{
	struct cma_folder *folder = container_of(item, struct cma_folder, group.cg_item);

	configfs_remove_default_groups(&folder->ports_group);
	configfs_remove_default_groups(&folder->group);
	kfree(folder);
}

static struct configfs_item_operations cma_folder_ops = { .release = cma_folder_free };

static const struct config_item_type cma_port_type = {
	.ct_owner = THIS_MODULE,
	.ct_attrs = cma_port_files,
};

static const struct config_item_type cma_ports_type = { .ct_owner = THIS_MODULE };

static const struct config_item_type cma_folder_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &cma_folder_ops,
};

static struct config_group *cma_folder_make(struct config_group *root, const char *name)
{
	struct cma_device *dev __free(cma_device) = cma_device_named(name, 0);
	struct cma_folder *folder;
	u32 port, count;

	if (!dev)
		return ERR_PTR(-ENODEV);
	count = rdma_end_port(dev->ibdev);
	folder = kzalloc(struct_size(folder, ports, count), GFP_KERNEL);
	if (!folder)
		return ERR_PTR(-ENOMEM);

	config_group_init_type_name(&folder->group, name, &cma_folder_type);
	config_group_init_type_name(&folder->ports_group, "ports", &cma_ports_type);
	configfs_add_default_group(&folder->ports_group, &folder->group);
	for (port = 1; port <= count; port++) {
		struct cma_port_folder *child = &folder->ports[port - 1];
		char number[12];

		child->parent = folder;
		child->port = port;
		snprintf(number, sizeof(number), "%u", port);
		config_group_init_type_name(&child->group, number, &cma_port_type);
		configfs_add_default_group(&child->group, &folder->ports_group);
	}
	return &folder->group;
}

static struct configfs_group_operations cma_root_ops = { .make_group = cma_folder_make };

static const struct config_item_type cma_root_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &cma_root_ops,
};

static struct configfs_subsystem cma_root = {
	.su_mutex = __MUTEX_INITIALIZER(cma_root.su_mutex),
};

int cma_configfs_init(void)
{
	config_group_init_type_name(&cma_root.su_group, "rdma_cm", &cma_root_type);
	return configfs_register_subsystem(&cma_root);
}

void cma_configfs_exit(void)
{
	configfs_unregister_subsystem(&cma_root);
}
