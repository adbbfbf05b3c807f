/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues that the core polls. */
#ifndef IB_CORE_CQ_H
#define IB_CORE_CQ_H

#include <private/core.h>

int cq_init(void);
void cq_exit(void);

/* Sets up the device's empty pools, when it is allocated. */
void cq_pool_device_init(struct ib_device *device);
/* Frees the pooled CQs, once every client has let go of the device. */
void cq_pool_device_cleanup(struct ib_device *device);

#endif
