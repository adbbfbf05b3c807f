/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the GID tables of RoCE ports in step with their netdevs. */
#ifndef IB_CORE_ROCE_H
#define IB_CORE_ROCE_H

#include <private/core.h>

int roce_init(void);
void roce_exit(void);

/* Fills the device's RoCE tables, if it has any, and keeps them current. Takes the RTNL. */
int roce_device_add(struct ib_device *device);
/* Ends that, leaving the tables as they are. Safe if it never began; does not need the RTNL. */
void roce_device_remove(struct ib_device *device);
/* Offers a slot that has come free to the GIDs that found none. Any context. */
void roce_slot_freed(void);

#endif
