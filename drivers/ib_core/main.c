// SPDX-License-Identifier: GPL-2.0
/* Starts the parts of ib_core in order, and stops them in reverse. */
#include <verbena/module.h>

#include "addr/addr.h"
#include "cq/cq.h"
#include "device/device.h"
#include "mad/mad.h"
#include "netlink/netlink.h"
#include "roce/roce.h"
#include "sa/sa.h"
#include "security/security.h"
#include "why/log.h"

static const struct core_part {
	const char *name;
	int (*init)(void);
	void (*exit)(void);
} core_parts[] = {
	{ "the refusal log", why_init, why_exit },
	{ "CQ polling", cq_init, cq_exit },
	{ "netlink", ibnl_init, ibnl_exit },
	{ "the device registry", ibdev_init, ibdev_exit },
	{ "the security hooks", ibsec_init, ibsec_exit },
	{ "address resolution", addr_init, addr_exit },
	{ "RoCE GID management", roce_init, roce_exit },
	{ "the MAD layer", mad_init, mad_exit },
	{ "the SA client", sa_init, sa_exit },
	{ "the netlink commands", nldev_init, nldev_exit },
};

static void core_stop(unsigned int started)
{
	while (started--)
		core_parts[started].exit();
	/* An RCU callback still queued would run code that is about to be unmapped. */
	rcu_barrier();
}

static int __init ib_core_init(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(core_parts); i++) {
		int err = core_parts[i].init();

		if (err) {
			pr_err("cannot start %s: %pe\n", core_parts[i].name, ERR_PTR(err));
			core_stop(i);
			return err;
		}
	}
	return 0;
}
module_init(ib_core_init);

static void __exit ib_core_exit(void)
{
	core_stop(ARRAY_SIZE(core_parts));
}
module_exit(ib_core_exit);

VERBENA_MODULE("RDMA core: devices, verbs, addressing and management datagrams");
