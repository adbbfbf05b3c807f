// SPDX-License-Identifier: GPL-2.0
/* Can a device have sub-devices? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device)
{
	device->ops.del_sub_dev(device->parent);
}
