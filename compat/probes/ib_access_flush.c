// SPDX-License-Identifier: GPL-2.0
/* Can a QP be opened to the FLUSH operation? */
#include <rdma/ib_verbs.h>

static u64 __maybe_unused probe(void)
{
	return (u64)IB_ACCESS_FLUSH_GLOBAL | IB_DEVICE_FLUSH_GLOBAL;
}
