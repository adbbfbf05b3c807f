// SPDX-License-Identifier: GPL-2.0
/* Is ib_device_get_netdev() public? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device)
{
	ib_device_get_netdev(device, 1);
}
