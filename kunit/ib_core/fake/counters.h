/* SPDX-License-Identifier: GPL-2.0 */
/* A fake device that keeps statistics, for its ports and for QPs, with QPs to try them on. */
#ifndef KUNIT_FAKE_COUNTERS_H
#define KUNIT_FAKE_COUNTERS_H

#include "ib_core/fake/device.h"

/* The statistics are "packets", and the optional "marks" and "drops", which start switched off. */
enum { FAKE_PACKETS, FAKE_MARKS, FAKE_DROPS, FAKE_STATS };

#define FAKE_PORT_PACKETS 1000
#define FAKE_FIRST_COUNTER 5

/**
 * struct fake_counting - The device, and what its driver has been asked
 * @device: a two-port device with no protocol, so it has no objects but the test's
 * @pd: for the QPs
 * @cq: for the QPs
 * @packets: what each counter has seen, by ID; a port's own value is FAKE_PORT_PACKETS
 * @next_id: the ID of the next counter
 * @live: how many counters the driver has
 * @switches: how often it has switched an optional statistic
 * @fail: the error with which it refuses to bind, unbind or switch
 */
struct fake_counting {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	u64 packets[32];
	u32 next_id;
	int live;
	int switches;
	int fail;
};

/* Everything is undone when the test ends. @ops, which may be NULL, adds to the driver. */
struct fake_counting *fake_counting_add(struct kunit *test, const struct ib_device_ops *ops);
/* Makes a QP in RESET. With @owner it passes for that process's; @srq may be NULL. */
struct ib_qp *fake_counting_qp(struct kunit *test, struct fake_counting *fake, enum ib_qp_type type,
			       struct task_struct *owner, struct ib_srq *srq);
/* Moves an RC or UD QP to INIT. */
void fake_counting_qp_init(struct kunit *test, struct ib_qp *qp, u32 port);
void fake_counting_qp_destroy(struct kunit *test, struct ib_qp *qp);

#endif
