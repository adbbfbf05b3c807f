// SPDX-License-Identifier: GPL-2.0
/* Adaptive interrupt moderation: gives the driver the level that the kernel's DIM library picks. */
#include <linux/dim.h>
#include <linux/slab.h>

#include "cq/poll.h"
#include "cq/trace.h"

/* From lowest latency to fewest interrupts. The adapter interrupts at whichever comes first. */
static const u8 level_completions[RDMA_DIM_PARAMS_NUM_PROFILES] = { 1, 4, 4, 8, 8, 8, 16, 16, 32 };
static const u8 level_period_us[RDMA_DIM_PARAMS_NUM_PROFILES] = { 1, 1, 2, 2, 4, 16, 16, 32, 32 };

static void cq_moderation_apply(struct work_struct *work)
{
	struct dim *dim = container_of(work, struct dim, work);
	u16 completions = level_completions[dim->profile_ix];
	u16 period_us = level_period_us[dim->profile_ix];
	struct ib_cq *cq = dim->priv;
	int err;

	trace_verbena_cq_moderate(cq, completions, period_us);
	err = cq->device->ops.modify_cq(cq, completions, period_us);
	if (err)
		refuse(why_cq(cq), err,
		       "the driver refused to moderate the CQ to %u completions or %u us",
		       completions, period_us);

	/* The library takes no samples until told, so the next ones are of the new level alone. */
	WRITE_ONCE(dim->state, DIM_START_MEASURE);
}

/* Moderation is only a saving, so a CQ for which there is no memory goes without. */
void cq_moderation_start(struct ib_cq *cq)
{
	const struct ib_device *device = cq->device;

	if (device->use_cq_dim && device->ops.modify_cq)
		cq->dim = kmalloc(sizeof(*cq->dim), GFP_KERNEL);
	if (!cq->dim)
		return;

	*cq->dim = (struct dim){
		.priv = cq,
		.profile_ix = RDMA_DIM_START_PROFILE,
		.tune_state = DIM_GOING_RIGHT,
		.state = DIM_START_MEASURE,
	};
	INIT_WORK(&cq->dim->work, cq_moderation_apply);
}

/* Polling has stopped, so nothing can queue the work again. */
void cq_moderation_stop(struct ib_cq *cq)
{
	struct dim *dim = cq->dim;

	if (dim) {
		cancel_work_sync(&dim->work);
		cq->dim = NULL;
		kfree(dim);
	}
}
