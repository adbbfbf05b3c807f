/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the RDMA device. Each brings its own verbs, and its own start and stop. */
#ifndef MTHCA_VERBS_H
#define MTHCA_VERBS_H

#include "mthca.h"

/* verbs/device.c: all that device/ calls, once the EQs work. */
int mthca_verbs_register(struct mthca_dev *dev);
void mthca_verbs_unregister(struct mthca_dev *dev);

/**
 * struct mthca_part - One of them
 * @ops: its verbs and object sizes; may be NULL
 * @open: runs before the device is registered; may be NULL
 * @close: undoes that, after it is unregistered
 */
struct mthca_part {
	const struct ib_device_ops *ops;
	int (*open)(struct mthca_dev *dev);
	void (*close)(struct mthca_dev *dev);
};

extern const struct mthca_part mthca_cq_part;
/* It is left out where the firmware has no SRQs. */
extern const struct mthca_part mthca_srq_part;
extern const struct mthca_part mthca_qp_part;
extern const struct mthca_part mthca_ah_part;
extern const struct mthca_part mthca_multicast_part;
extern const struct mthca_part mthca_mad_part;

/* What a SRQ's WQE has room for, as ib_query_device() reports it. */
u32 mthca_srq_max_sge(const struct mthca_dev *dev);

/* verbs/trap.c. It is registered for as long as the PCI driver is. */
extern struct ib_client mthca_trap_client;

#endif
