/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of this folder share.
 *
 * The only lock is ib_device.cq_pools_lock, a leaf. Polling takes none: the irq_poll or the work
 * item of a CQ runs on one CPU at a time.
 */
#ifndef IB_CORE_CQ_POLL_H
#define IB_CORE_CQ_POLL_H

#include <verbena/why.h>

#include "cq/cq.h"

static inline struct why_subject *why_cq_fill(struct why_subject *subject, const struct ib_cq *cq)
{
	subject->device = cq->device;
	subject->id = cq->res.id;
	return subject;
}

#define why_cq(cq) why_cq_fill(why_object(NULL, 0, WHY_CQ, 0), cq)

/* How many completion vectors are worth using: more than one per CPU gains nothing. */
static inline unsigned int cq_vector_count(const struct ib_device *device)
{
	return clamp_t(int, device->num_comp_vectors, 1, num_online_cpus());
}

void cq_moderation_start(struct ib_cq *cq);
void cq_moderation_stop(struct ib_cq *cq);

#endif
