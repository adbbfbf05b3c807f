// SPDX-License-Identifier: GPL-2.0
/* rdma_cm: connections by IP address and port, over InfiniBand, RoCE and iWARP. */
#include <verbena/module.h>

#include "cma.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

static int __init cma_module_init(void)
{
	int err;

	err = cma_events_init();
	if (err)
		return err;
	cma_sa_init();
	err = cma_ports_init();
	if (err)
		goto stop_events;
	err = cma_netwatch_init();
	if (err)
		goto free_ports;
	err = cma_devices_init();
	if (err)
		goto stop_watching;
	err = cma_configfs_init();
	if (err)
		goto drop_devices;
	return 0;

drop_devices:
	cma_devices_exit();
stop_watching:
	cma_netwatch_exit();
free_ports:
	cma_ports_exit();
stop_events:
	cma_sa_exit();
	cma_events_exit();
	return err;
}

/* Every ID is destroyed by now. A path query or a worker may still hold the memory of one. */
static void __exit cma_module_exit(void)
{
	cma_configfs_exit();
	cma_devices_exit();
	cma_netwatch_exit();
	cma_ports_exit();
	cma_sa_exit();
	cma_events_exit();
}

module_init(cma_module_init);
module_exit(cma_module_exit);
VERBENA_MODULE("RDMA connection manager for IP addressing");
