/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's header, with all that drivers/ib_cm/state.c needs. */
#ifndef EXPLORE_RDMA_IB_CM_H
#define EXPLORE_RDMA_IB_CM_H

#include <linux/const.h>

#include "engine.h"
/* The build takes these from the kernel's header. */
#include "ib_cm_enums.h"

#define BIT(n) _BITUL(n)
/* Only cm_state_needs() uses it, which the model does not call. */
#define scnprintf snprintf

#endif
