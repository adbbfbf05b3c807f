/* SPDX-License-Identifier: GPL-2.0 */
/* Resource tracking, as the rest of ib_core sees it. */
#ifndef IB_CORE_RESTRACK_H
#define IB_CORE_RESTRACK_H

#include <private/core.h>

/* When the device is allocated, and when its owner gives it up. */
int restrack_device_init(struct ib_device *device);
void restrack_device_release(struct ib_device *device);

bool restrack_ulp_has_pd(struct ib_device *device, char *name, size_t size);

#endif
