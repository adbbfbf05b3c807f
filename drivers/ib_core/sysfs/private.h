/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files that make up a device's sysfs tree share.
 *
 * The tree has no lock of its own: a node's owner adds and deletes it, and sysfs keeps reads apart
 * from deletion. A read of a hardware counter holds rdma_hw_stats.lock, and under that calls the
 * driver and rdma_counter_get_hwstat_value().
 */
#ifndef IB_CORE_SYSFS_PRIVATE_H
#define IB_CORE_SYSFS_PRIVATE_H

#include <rdma/ib_sysfs.h>
#include <verbena/why.h>

#include "sysfs/sysfs.h"

/**
 * struct ibsysfs_dir - A folder below a node, at the start of a structure from kvzalloc()
 * @kobj: the folder, whose only reference is the node's, apart from those of its own sub-folders
 * @link: on the node's port_list, newest first, which is the order of deletion
 * @device: the device
 * @port: the port that it tells of, or 0
 */
struct ibsysfs_dir {
	struct kobject kobj;
	struct list_head link;
	struct ib_device *device;
	u32 port;
};

/**
 * struct ib_port - The folder ports/N, whose files are each a &struct ib_port_attribute
 * @dir: the folder
 * @stats: the port's hardware counters, or NULL
 * @pma_caps: the capability mask of its performance management agent
 */
struct ib_port {
	struct ibsysfs_dir dir;
	struct rdma_hw_stats *stats;
	__be16 pma_caps;
};

/* Room for a name that is any 32-bit number. */
#define IBSYSFS_NUMBER_SIZE sizeof("4294967295")

#define ibsysfs_dir_of(folder, type) container_of(folder, type, dir.kobj)

/* The name of a value that came from a driver, and so may be anything. */
static inline const char *ibsysfs_name(const char *const *names, size_t count, unsigned int value,
				       const char *unknown)
{
	return value < count && names[value] ? names[value] : unknown;
}

/* A mirror shows no counters, and none of the driver's or the clients' port files. */
static inline bool ibsysfs_is_mirror(const struct ib_core_device *node)
{
	return node != &node->owner->coredev;
}

/* node.c */
int ibsysfs_dir_add(struct ib_core_device *node, struct ibsysfs_dir *dir,
		    const struct kobj_type *type, struct kobject *parent, const char *name);
struct kobject *ibsysfs_plain_dir_add(struct ib_core_device *node, struct kobject *parent,
				      const char *name);
void ibsysfs_dir_release(struct kobject *kobj);
int ibsysfs_file_add(struct ibsysfs_dir *dir, struct attribute *file, const char *name,
		     umode_t mode);

/* port.c */
int ibsysfs_ports_add(struct ib_core_device *node);

/* table.c */
int ibsysfs_tables_add(struct ib_core_device *node, struct ib_port *port);

/* hw_counters.c */
int ibsysfs_device_counters_add(struct ib_device *device);
int ibsysfs_port_counters_add(struct ib_port *port);

/* pma.c */
int ibsysfs_pma_add(struct ib_port *port);

#endif
