/* SPDX-License-Identifier: GPL-2.0 */
/* What a client can know of a device's removal before its own remove() is called. */
#ifndef VERBENA_DEVICE_H
#define VERBENA_DEVICE_H

#include <rdma/ib_verbs.h>

#ifndef VERBENA_STOCK_CORE
bool verbena_device_is_leaving(struct ib_device *device);
#else
static inline bool verbena_device_is_leaving(struct ib_device *device)
{
	return false;
}
#endif

#endif
