/* SPDX-License-Identifier: GPL-2.0 */
/* A device's files under /sys/class/infiniband. */
#ifndef IB_CORE_SYSFS_H
#define IB_CORE_SYSFS_H

#include <private/core.h>

int ibsysfs_init(void);
void ibsysfs_exit(void);

/*
 * A node is one folder of the class: a device's own, or its mirror in another network namespace.
 * Once initialised, it is freed by put_device(), through @release.
 */
void ibsysfs_node_init(struct ib_core_device *node, struct ib_device *device, struct net *net,
		       void (*release)(struct device *dev));
/* Makes all of its files. User space hears nothing of the node until it is announced. */
int ibsysfs_node_add(struct ib_core_device *node);
void ibsysfs_node_announce(struct ib_core_device *node, enum kobject_action action);
/* After a failure the node is where it was, unless that namespace is being destroyed. */
int ibsysfs_node_move(struct ib_core_device *node, struct net *net);
/* Waits for reads and writes in progress. */
void ibsysfs_node_del(struct ib_core_device *node);

/* The port's hardware counters, or NULL if the driver has none. Valid while it is registered. */
struct rdma_hw_stats *ibsysfs_port_hw_stats(struct ib_device *device, u32 port);

#endif
