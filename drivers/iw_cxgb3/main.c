// SPDX-License-Identifier: GPL-2.0
/* The module, as a client of cxgb3. */
#include <linux/rtnetlink.h>
#include <verbena/module.h>

#include "cm/cm.h"
#include "device/device.h"
#include "queue/queue.h"

struct cxgb3_client t3_client = {
	.name = KBUILD_MODNAME,
	.add = t3_adapter_add,
	.remove = t3_adapter_remove,
	.event_handler = t3_adapter_event,
	.handlers = t3_cm_handlers,
};

static int __init t3_load(void)
{
	int err = t3_queues_module_init();

	if (err)
		return err;
	err = t3_cm_module_init();
	if (err)
		goto exit_queues;
	err = t3_adapters_init();
	if (err)
		goto exit_cm;
	t3_register_cpl_handler(CPL_ASYNC_NOTIF, t3_notification);

	/* cxgb3 would otherwise offer an adapter that it is only half way through opening. */
	rtnl_lock();
	cxgb3_register_client(&t3_client);
	rtnl_unlock();
	return 0;

exit_cm:
	t3_cm_module_exit();
exit_queues:
	t3_queues_module_exit();
	return err;
}
module_init(t3_load);

static void __exit t3_unload(void)
{
	/* While still a client, so as to hear of an adapter that fails in the meantime. */
	t3_adapters_exit();
	cxgb3_unregister_client(&t3_client);
	t3_register_cpl_handler(CPL_ASYNC_NOTIF, NULL);
	/* cxgb3 does not wait for a handler that is running. */
	synchronize_rcu();
	t3_cm_module_exit();
	t3_queues_module_exit();
}
module_exit(t3_unload);

VERBENA_MODULE("Chelsio T3 iWARP adapters");
