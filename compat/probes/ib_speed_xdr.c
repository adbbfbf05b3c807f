// SPDX-License-Identifier: GPL-2.0
/* Is the XDR link speed known? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_port_attr *attr)
{
	attr->active_speed = IB_SPEED_XDR;
}
