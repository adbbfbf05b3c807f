// SPDX-License-Identifier: GPL-2.0
/* Does a port track its reference to its netdev? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_port_data *port)
{
	netdev_put(port->netdev, &port->netdev_tracker);
}
