// SPDX-License-Identifier: GPL-2.0
/* Does RDMA netlink have a monitor group? */
#include <rdma/ib_verbs.h>
#include <rdma/rdma_netlink.h>

static void __maybe_unused probe(struct ib_device *device)
{
	rdma_nl_notify_event(device, 0, RDMA_REGISTER_EVENT);
}
