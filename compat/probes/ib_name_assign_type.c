// SPDX-License-Identifier: GPL-2.0
/* Does a device record who chose its name? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device)
{
	device->name_assign_type = RDMA_NAME_ASSIGN_TYPE_USER;
}
