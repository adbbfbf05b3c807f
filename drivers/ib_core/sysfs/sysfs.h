/* SPDX-License-Identifier: GPL-2.0 */
/* A device's files under /sys/class/infiniband. */
#ifndef IB_CORE_SYSFS_H
#define IB_CORE_SYSFS_H

#include <private/core.h>

/* The port's hardware counters, or NULL if the driver has none. Valid while it is registered. */
struct rdma_hw_stats *ibsysfs_port_hw_stats(struct ib_device *device, u32 port);

#endif
