/* SPDX-License-Identifier: GPL-2.0 */
/* The MAD layer, as the rest of ib_core sees it. */
#ifndef IB_CORE_MAD_H
#define IB_CORE_MAD_H

#include <private/core.h>

extern int mad_recv_queue_size;

int mad_init(void);
void mad_exit(void);

#endif
