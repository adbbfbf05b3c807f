/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the security checks share.
 *
 * Lock order: the LSM notifier chain, a QP label's mutex, then whatever the driver takes to modify
 * the QP. The locks of the table of labels and of the list of subnet managers are leaves.
 */
#ifndef IB_CORE_SECURITY_PRIVATE_H
#define IB_CORE_SECURITY_PRIVATE_H

#include <verbena/why.h>

#include "security/security.h"

/* A partition, as a policy names it. */
struct ibsec_partition {
	u64 subnet_prefix;
	u16 pkey;
};

/* policy.c: the two questions that the security module is asked. Both return 0 to allow. */
int ibsec_may_use(void *label, const struct ibsec_partition *partition);
int ibsec_may_manage(void *label, const char *device, u8 port);

int ibsec_partition_read(struct ib_device *device, u32 port, u16 pkey_index,
			 struct ibsec_partition *partition);

/* Both ask those questions again, after the policy has changed. */
void ibsec_recheck_qps(void);
void ibsec_recheck_agents(void);

#endif
