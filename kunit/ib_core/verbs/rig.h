/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites of the verbs layer and of the security checks start from. */
#ifndef KUNIT_VERBS_RIG_H
#define KUNIT_VERBS_RIG_H

#include <private/core.h>

#include "ib_core/fake/device.h"

/**
 * struct rig - A fake InfiniBand device with XRC, a PD and a CQ. It is the test's priv.
 * @fake: the device; a test may replace any of its ops
 * @device: the same
 * @ops: the ops that it started with, which are put back when the test ends
 * @pd: a PD, which must have no users by then
 * @cq: a directly polled CQ; likewise
 */
struct rig {
	struct fake_device *fake;
	struct ib_device *device;
	const struct ib_device_ops *ops;
	struct ib_pd *pd;
	struct ib_cq *cq;
};

/* Counts the events of a QP whose context it is. */
struct rig_events {
	int count;
	struct ib_event last;
};

#define RIG_INIT_MASK (IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS)
#define RIG_UC_RTR_MASK (IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN)
#define RIG_RC_RTR_MASK (RIG_UC_RTR_MASK | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER)

#define RIG_EXPECT_USES(test, object, count) \
	KUNIT_EXPECT_EQ(test, atomic_read(&(object)->usecnt), count)

int verbs_rig_init(struct kunit *test);
void verbs_rig_exit(struct kunit *test);

void rig_on_event(struct ib_event *event, void *context);
struct ib_qp_init_attr rig_qp_attr(struct rig *rig, enum ib_qp_type type,
				   struct rig_events *events);
/* These assert success. The test destroys what they return. */
struct ib_qp *rig_qp(struct kunit *test, enum ib_qp_type type, struct rig_events *events);
struct ib_qp *rig_xrc_target(struct kunit *test, struct ib_xrcd *xrcd, struct rig_events *events);

struct ib_qp *rig_xrc_open(struct ib_xrcd *xrcd, u32 qp_num, struct rig_events *events);
/* Moves a connected QP to INIT. */
int rig_qp_init(struct ib_qp *qp, u32 port, u16 pkey_index);
int rig_qp_move(struct ib_qp *qp, enum ib_qp_state state);
enum ib_qp_state rig_qp_state(struct ib_qp *qp);
/* Valid attributes for INIT->RTR on port 1, with a global route from GID index 0. */
struct ib_qp_attr rig_rtr_attr(void);
int rig_refuse_destroy_qp(struct ib_qp *qp, struct ib_udata *udata);

/* How many references GID 0 of a port has beyond the table's own. */
int rig_gid_users(struct rig *rig, u32 port);
/* The newest sentence of the refusal log. */
const char *rig_why(struct kunit *test);

#endif
