/* SPDX-License-Identifier: GPL-2.0 */
/* What the handling of MADs keeps for each port. */
#ifndef MTHCA_MAD_H
#define MTHCA_MAD_H

#include <rdma/ib_mad.h>

#include "mthca.h"

/* QP0 and QP1. */
#define MTHCA_MAD_QPS 2

/**
 * struct mthca_trap_route - How a port's traps reach its subnet manager
 * @mutex: protects the next three, and is held while an agent is posted to
 * @agents: by QP number; NULL while traps are stopped
 * @sm_lid: where the manager last said it was, or 0
 * @sm_sl: likewise
 * @in_flight: the traps whose sends have not completed
 */
struct mthca_trap_route {
	struct mutex mutex;	/* see above */
	struct ib_mad_agent *agents[MTHCA_MAD_QPS];
	u16 sm_lid;
	u8 sm_sl;
	atomic_t in_flight;
};

/* @trap_error is why the routes last failed to get their agents, or 0. */
struct mthca_ports {
	struct mthca_trap_route routes[MTHCA_MAX_PORTS];
	int trap_error;
};

/* verbs/trap.c. Both sleep. */
void mthca_traps_set_manager(struct mthca_dev *dev, u32 port, u16 lid, u8 sl);
void mthca_trap_forward(struct mthca_dev *dev, u32 port, const struct ib_mad *trap);

#endif
