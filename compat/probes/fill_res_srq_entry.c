// SPDX-License-Identifier: GPL-2.0
/* Can a driver describe an SRQ over netlink? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(const struct ib_device_ops *ops)
{
	ops->fill_res_srq_entry(NULL, NULL);
	ops->fill_res_srq_entry_raw(NULL, NULL);
}
