/* SPDX-License-Identifier: GPL-2.0 */
/* The GID and P_Key caches, as the rest of ib_core sees them. */
#ifndef IB_CORE_CACHE_H
#define IB_CORE_CACHE_H

#include <private/core.h>

/* Builds and fills the tables of every port; on RoCE ports, starts following the netdevs. */
int cache_device_setup(struct ib_device *device);
/* Stops following the netdevs and takes every GID out. References to entries may remain. */
void cache_device_cleanup(struct ib_device *device);
/* Frees the tables with the device. Safe whether or not cache_device_setup() ran. */
void cache_device_release(struct ib_device *device);

/*
 * Rereads what @event says has changed. Called in process context, in the order of a device's
 * events, before any client hears of it, and only between the device's setup and its cleanup.
 * Returns 0 if the clients should now be told.
 */
int cache_handle_event(const struct ib_event *event);

#endif
