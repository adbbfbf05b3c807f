// SPDX-License-Identifier: GPL-2.0
/* Sends the firmware's traps on to the subnet manager, which the firmware cannot do itself. */
#include <linux/module.h>

#include "queue/queue.h"
#include "verbs/mad.h"
#include "verbs/verbs.h"

/* For each port. A peer can provoke traps, and a stalled link completes none. */
#define MAX_TRAPS_IN_FLIGHT 64

void mthca_traps_set_manager(struct mthca_dev *dev, u32 port, u16 lid, u8 sl)
{
	struct mthca_trap_route *route = &dev->ports->routes[port - 1];

	guard(mutex)(&route->mutex);
	route->sm_lid = lid;
	route->sm_sl = sl;
}

static void trap_free(struct ib_mad_send_buf *send)
{
	struct ib_ah *ah = send->ah;

	ib_free_send_mad(send);
	rdma_destroy_ah(ah, 0);
}

static void trap_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct mthca_trap_route *route = agent->context;

	trap_free(wc->send_buf);
	atomic_dec(&route->in_flight);
}

/*
 * Each trap owns its address handle. The MAD layer may queue a send, or post it again after an
 * error, so a shared handle could be read after a new subnet manager had replaced it.
 */
static int trap_send(struct mthca_trap_route *route, u32 qpn, const struct ib_mad *trap)
{
	struct ib_mad_agent *agent = route->agents[qpn];
	struct rdma_ah_attr manager = {
		.type = RDMA_AH_ATTR_TYPE_IB,
		.port_num = agent->port_num,
		.sl = route->sm_sl,
		.ib.dlid = route->sm_lid,
	};
	struct ib_mad_send_buf *send;
	struct ib_ah *ah;
	int err;

	lockdep_assert_held(&route->mutex);
	ah = rdma_create_ah(agent->qp->pd, &manager, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	send = ib_create_send_mad(agent, qpn, 0, false, sizeof(trap->mad_hdr), sizeof(trap->data),
				  GFP_KERNEL, IB_MGMT_BASE_VERSION);
	if (IS_ERR(send)) {
		rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
		return PTR_ERR(send);
	}
	send->ah = ah;
	memcpy(send->mad, trap, sizeof(*trap));
	err = ib_post_send_mad(send, NULL);
	if (err)
		trap_free(send);
	return err;
}

void mthca_trap_forward(struct mthca_dev *dev, u32 port, const struct ib_mad *trap)
{
	struct mthca_trap_route *route = &dev->ports->routes[port - 1];
	u8 class = trap->mad_hdr.mgmt_class;
	u32 qpn = class == IB_MGMT_CLASS_SUBN_LID_ROUTED ? 0 : 1;
	int err;

	/* No true trap has a directed route, and posting one could bring it straight back here. */
	if (class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;

	guard(mutex)(&route->mutex);
	if (!route->agents[qpn] || !route->sm_lid)
		return;
	if (!atomic_add_unless(&route->in_flight, 1, MAX_TRAPS_IN_FLIGHT)) {
		mthca_notice(dev, "port %u dropped a trap, as %u are waiting to be sent", port,
			     MAX_TRAPS_IN_FLIGHT);
		return;
	}
	err = trap_send(route, qpn, trap);
	if (err) {
		atomic_dec(&route->in_flight);
		mthca_notice(dev, "port %u could not send a trap to LID %u: %pe", port,
			     route->sm_lid, ERR_PTR(err));
	}
}

static struct ib_mad_agent *route_swap_agent(struct mthca_trap_route *route, u32 qpn,
					     struct ib_mad_agent *agent)
{
	guard(mutex)(&route->mutex);
	swap(route->agents[qpn], agent);
	return agent;
}

static int route_start(struct mthca_dev *dev, u32 port, u32 qpn)
{
	struct mthca_trap_route *route = &dev->ports->routes[port - 1];
	struct ib_mad_agent *agent;

	agent = ib_register_mad_agent(&dev->ib, port, qpn ? IB_QPT_GSI : IB_QPT_SMI, NULL, 0,
				      trap_sent, NULL, route, 0);
	if (IS_ERR(agent)) {
		mthca_err(dev, "port %u has no agent for traps on QP%u: %pe\n", port, qpn, agent);
		return PTR_ERR(agent);
	}
	atomic_inc(&to_mthca_pd(agent->qp->pd)->special_qps);
	route_swap_agent(route, qpn, agent);
	return 0;
}

static void route_stop(struct mthca_dev *dev, u32 port, u32 qpn)
{
	struct ib_mad_agent *agent = route_swap_agent(&dev->ports->routes[port - 1], qpn, NULL);

	if (!agent)
		return;
	atomic_dec(&to_mthca_pd(agent->qp->pd)->special_qps);
	/* This waits for the agent's sends, and for MADs whose handling takes the mutex. */
	ib_unregister_mad_agent(agent);
}

static void traps_stop(struct ib_device *ib, void *unused)
{
	struct mthca_dev *dev = to_mthca_dev(ib);

	for (u32 port = 1; port <= dev->caps.nr_ports; port++)
		for (u32 qpn = 0; qpn < MTHCA_MAD_QPS; qpn++)
			route_stop(dev, port, qpn);
}

static int traps_start(struct ib_device *ib)
{
	struct mthca_dev *dev = to_mthca_dev(ib);
	int err = 0;

	if (ib->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;
	for (u32 port = 1; !err && port <= dev->caps.nr_ports; port++)
		err = route_start(dev, port, 0) ?: route_start(dev, port, 1);
	if (err)
		traps_stop(ib, NULL);
	WRITE_ONCE(dev->ports->trap_error, err);
	return err;
}

/*
 * The agents must go before the MAD layer closes their QPs. It does that not only when the driver
 * unregisters the device, but also for a move to another network namespace, of which only clients
 * are told.
 */
struct ib_client mthca_trap_client = {
	.name = "mthca_traps",
	.add = traps_start,
	.remove = traps_stop,
};
