// SPDX-License-Identifier: GPL-2.0
/*
 * Checks the MAD agents of InfiniBand ports. One on QP0 needs the right to manage the subnet, and
 * one on QP1 the right to the partition of each MAD.
 */
#ifdef CONFIG_SECURITY_INFINIBAND
#include <linux/security.h>

#include "security/private.h"

/* The agents on QP0. Their verdict is kept in smp_allowed, and written under the lock. */
static LIST_HEAD(managers);
static DEFINE_MUTEX(managers_lock);

static bool agent_is_checked(const struct ib_mad_agent *agent)
{
	return rdma_protocol_ib(agent->device, agent->port_num);
}

static int agent_refuse_manager(const struct ib_mad_agent *agent, int err, const char *what)
{
	return refuse(why_object(agent->device, agent->port_num, WHY_MAD, agent->hi_tid), err,
		      "%s: the security policy does not let its owner manage the subnet", what);
}

static int manager_judge(struct ib_mad_agent *agent)
{
	int err;

	lockdep_assert_held(&managers_lock);
	err = ibsec_may_manage(agent->security, agent->device->name, agent->port_num);
	WRITE_ONCE(agent->smp_allowed, !err);
	return err;
}

static int manager_add(struct ib_mad_agent *agent)
{
	int err;

	guard(mutex)(&managers_lock);
	err = manager_judge(agent);
	if (err)
		return agent_refuse_manager(agent, err, "register an agent on QP0");
	list_add_tail(&agent->mad_agent_sec_list, &managers);
	return 0;
}

void ibsec_recheck_agents(void)
{
	struct ib_mad_agent *agent;

	guard(mutex)(&managers_lock);
	list_for_each_entry(agent, &managers, mad_agent_sec_list)
		manager_judge(agent);
}

int ibsec_agent_setup(struct ib_mad_agent *agent, enum ib_qp_type qp_type)
{
	int err;

	if (!agent_is_checked(agent))
		return 0;

	INIT_LIST_HEAD(&agent->mad_agent_sec_list);
	err = security_ib_alloc_security(&agent->security);
	if (err || qp_type != IB_QPT_SMI)
		return err;
	err = manager_add(agent);
	if (err)
		security_ib_free_security(agent->security);
	return err;
}

void ibsec_agent_cleanup(struct ib_mad_agent *agent)
{
	if (!agent_is_checked(agent))
		return;

	scoped_guard(mutex, &managers_lock)
		list_del(&agent->mad_agent_sec_list);
	security_ib_free_security(agent->security);
}

int ibsec_agent_check(struct ib_mad_agent *agent, u16 pkey_index)
{
	struct ibsec_partition partition;
	int err;

	if (!agent_is_checked(agent))
		return 0;
	if (agent->qp->qp_type == IB_QPT_SMI)
		return READ_ONCE(agent->smp_allowed) ? 0 :
		       agent_refuse_manager(agent, -EACCES, "SMP stopped");

	err = ibsec_partition_read(agent->device, agent->port_num, pkey_index, &partition);
	if (err)
		return refuse(why_object(agent->device, agent->port_num, WHY_MAD, agent->hi_tid),
			      err, "MAD stopped: the port has no P_Key index %u", pkey_index);
	err = ibsec_may_use(agent->security, &partition);
	if (err)
		return refuse(why_object(agent->device, agent->port_num, WHY_MAD, agent->hi_tid),
			      err,
			      "MAD stopped: the security policy denies P_Key %#06x on subnet %#llx",
			      partition.pkey, partition.subnet_prefix);
	return 0;
}
#endif
