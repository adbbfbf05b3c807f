// SPDX-License-Identifier: GPL-2.0
/* Can a driver have the GIDs of one port dropped and rescanned? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device)
{
	roce_del_all_netdev_gids(device, 1, NULL);
	rdma_roce_rescan_port(device, 1);
}
