// SPDX-License-Identifier: GPL-2.0
/* Our side of the conversation with the security module. */
#ifdef CONFIG_SECURITY_INFINIBAND
#include <linux/security.h>
#include <rdma/ib_cache.h>

#include "security/private.h"

/* The KUnit suite stands in for a policy here. Sparse does not know __has_include(). */
#ifndef __CHECKER__
#if __has_include("kunit/static_stub.h")
#include <kunit/static_stub.h>
#endif
#endif
#ifndef KUNIT_STATIC_STUB_REDIRECT
#define KUNIT_STATIC_STUB_REDIRECT(...)
#endif

int ibsec_may_use(void *label, const struct ibsec_partition *partition)
{
	KUNIT_STATIC_STUB_REDIRECT(ibsec_may_use, label, partition);
	return security_ib_pkey_access(label, partition->subnet_prefix, partition->pkey);
}

int ibsec_may_manage(void *label, const char *device, u8 port)
{
	KUNIT_STATIC_STUB_REDIRECT(ibsec_may_manage, label, device, port);
	return security_ib_endport_manage_subnet(label, device, port);
}

/* Finds what a P_Key index stands for at present. Any context. */
int ibsec_partition_read(struct ib_device *device, u32 port, u16 pkey_index,
			 struct ibsec_partition *partition)
{
	int err = ib_get_cached_pkey(device, port, pkey_index, &partition->pkey);

	if (!err)
		ib_get_cached_subnet_prefix(device, port, &partition->subnet_prefix);
	return err;
}

/* The chain may sleep, so whatever a new policy forbids has stopped by the time it is loaded. */
static int policy_event(struct notifier_block *block, unsigned long event, void *data)
{
	if (event == LSM_POLICY_CHANGE) {
		ibsec_recheck_agents();
		ibsec_recheck_qps();
	}
	return NOTIFY_DONE;
}

static struct notifier_block policy_notifier = { .notifier_call = policy_event };

int ibsec_init(void)
{
	return register_blocking_lsm_notifier(&policy_notifier);
}

void ibsec_exit(void)
{
	unregister_blocking_lsm_notifier(&policy_notifier);
}
#endif
