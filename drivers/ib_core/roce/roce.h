/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the GID tables of RoCE ports in step with their netdevs. */
#ifndef IB_CORE_ROCE_H
#define IB_CORE_ROCE_H

#include <private/core.h>

int roce_init(void);
void roce_exit(void);

#endif
