// SPDX-License-Identifier: GPL-2.0
/* The folders that show a port's GID and P_Key tables, one numbered file to an entry. */
#include <linux/netdevice.h>
#include <rdma/ib_cache.h>

#include "sysfs/private.h"

typedef ssize_t (*table_show_fn)(const struct ibsysfs_dir *dir, unsigned int index, char *buf);

struct table_file {
	struct attribute attr;
	char name[IBSYSFS_NUMBER_SIZE];
};

struct table_dir {
	struct ibsysfs_dir dir;
	table_show_fn show;
	struct table_file files[];
};

static ssize_t pkey_show(const struct ibsysfs_dir *dir, unsigned int index, char *buf)
{
	u16 pkey;

	return ib_query_pkey(dir->device, dir->port, index, &pkey) ?:
	       sysfs_emit(buf, "0x%04x\n", pkey);
}

/* Tools read the whole table and stop at an error, so an empty entry reads as zero. */
static ssize_t gid_show(const struct ibsysfs_dir *dir, unsigned int index, char *buf)
{
	const struct ib_gid_attr *entry = rdma_get_gid_attr(dir->device, dir->port, index);
	union ib_gid gid = {};

	if (!IS_ERR(entry)) {
		gid = entry->gid;
		rdma_put_gid_attr(entry);
	}
	return sysfs_emit(buf, "%pI6\n", &gid);
}

/* In the two below, EINVAL is the ordinary way to say that there is nothing to show. */
static ssize_t gid_type_show(const struct ibsysfs_dir *dir, unsigned int index, char *buf)
{
	const struct ib_gid_attr *entry = rdma_get_gid_attr(dir->device, dir->port, index);
	enum ib_gid_type type;

	if (IS_ERR(entry))
		return -EINVAL;
	type = entry->gid_type;
	rdma_put_gid_attr(entry);
	return sysfs_emit(buf, "%s\n", ib_cache_gid_type_str(type));
}

static ssize_t gid_netdev_show(const struct ibsysfs_dir *dir, unsigned int index, char *buf)
{
	const struct ib_gid_attr *entry = rdma_get_gid_attr(dir->device, dir->port, index);
	ssize_t len = -EINVAL;

	if (IS_ERR(entry))
		return len;
	scoped_guard(rcu) {
		const struct net_device *netdev = rcu_dereference(entry->ndev);

		if (netdev)
			len = sysfs_emit(buf, "%s\n", netdev->name);
	}
	rdma_put_gid_attr(entry);
	return len;
}

static ssize_t table_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	const struct table_dir *table = ibsysfs_dir_of(kobj, struct table_dir);

	return table->show(&table->dir, container_of(attr, struct table_file, attr) - table->files,
			   buf);
}

static const struct sysfs_ops table_ops = { .show = table_show };
static const struct kobj_type table_type = {
	.sysfs_ops = &table_ops,
	.release = ibsysfs_dir_release,
};

static int table_add(struct ib_core_device *node, struct kobject *parent, u32 port,
		     const char *name, unsigned int entries, table_show_fn show)
{
	struct table_dir *table = kvzalloc(struct_size(table, files, entries), GFP_KERNEL);
	int err;

	if (!table)
		return -ENOMEM;
	table->dir.port = port;
	table->show = show;
	err = ibsysfs_dir_add(node, &table->dir, &table_type, parent, name);

	for (unsigned int i = 0; !err && i < entries; i++) {
		struct table_file *file = &table->files[i];

		snprintf(file->name, sizeof(file->name), "%u", i);
		err = ibsysfs_file_add(&table->dir, &file->attr, file->name, 0444);
	}
	return err;
}

int ibsysfs_tables_add(struct ib_core_device *node, struct ib_port *port)
{
	const struct ib_port_immutable *fixed = &node->owner->port_data[port->dir.port].immutable;
	unsigned int gids = fixed->gid_tbl_len, pkeys = fixed->pkey_tbl_len;
	struct kobject *top = &port->dir.kobj, *details;
	u32 number = port->dir.port;

	details = ibsysfs_plain_dir_add(node, top, "gid_attrs");
	if (IS_ERR(details))
		return PTR_ERR(details);
	return table_add(node, top, number, "gids", gids, gid_show) ?:
	       table_add(node, details, number, "types", gids, gid_type_show) ?:
	       table_add(node, details, number, "ndevs", gids, gid_netdev_show) ?:
	       (pkeys ? table_add(node, top, number, "pkeys", pkeys, pkey_show) : 0);
}
