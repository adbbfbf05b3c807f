// SPDX-License-Identifier: GPL-2.0
/*
 * The part of fast registration that may sleep. One SYNC_TPT serves every entry that was revoked
 * before it began, on whichever QP, and the send queues that waited for it then move on.
 */
#include <linux/moduleparam.h>
#include <verbena/xarray.h>

#include "cmd/cmd.h"
#include "fastreg/private.h"

/* Where a consumer's bits select the MPT entry, a region has one for its key and for the next. */
#define ENTRIES_IF_KEYS_MOVE 2

static bool fast_reg;
module_param(fast_reg, bool, 0444);
MODULE_PARM_DESC(fast_reg,
		 "Emulate fast registration, for NVMe and NFS clients of other InfiniHosts; only a model has run it (default: off)");

u64 mthca_ticket_take(struct mthca_fastreg *fastreg)
{
	guard(spinlock_irqsave)(&fastreg->lock);
	fastreg->sync_wanted = true;
	/* One that has begun may have passed the entry by. */
	return fastreg->syncs_begun + 1;
}

bool mthca_ticket_served(struct mthca_fastreg *fastreg, u64 ticket)
{
	guard(spinlock_irqsave)(&fastreg->lock);
	return fastreg->syncs_ended >= ticket;
}

void mthca_fastreg_stall(struct mthca_fastreg *fastreg, struct mthca_fast_qp *fast,
			 unsigned long delay)
{
	scoped_guard(spinlock_irqsave, &fastreg->lock)
		if (list_empty(&fast->node))
			list_add_tail(&fast->node, &fastreg->stalled);
	if (delay)
		queue_delayed_work(fastreg->queue, &fastreg->work, delay);
	else
		mod_delayed_work(fastreg->queue, &fastreg->work, 0);
}

/* If it fails, the adapter is stopped, and then no key works either. */
static void sync_by_command(struct mthca_dev *dev)
{
	mthca_reclaim(dev, SYNC_TPT);
}

static void round_sync(struct mthca_fastreg *fastreg)
{
	scoped_guard(spinlock_irq, &fastreg->lock) {
		if (!fastreg->sync_wanted)
			return;
		fastreg->sync_wanted = false;
		fastreg->syncs_begun++;
	}
	fastreg->sync(fastreg->dev);
	guard(spinlock_irq)(&fastreg->lock);
	fastreg->syncs_ended++;
}

static struct mthca_fast_qp *round_next(struct mthca_fastreg *fastreg, struct list_head *due)
{
	struct mthca_fast_qp *fast;

	guard(spinlock_irq)(&fastreg->lock);
	fast = list_first_entry_or_null(due, struct mthca_fast_qp, node);
	if (fast)
		list_del_init(&fast->node);
	return fast;
}

/* A QP that is still stalled after its visit asks for the next round itself. */
void mthca_fastreg_round(struct mthca_fastreg *fastreg)
{
	struct mthca_fast_qp *fast;
	LIST_HEAD(due);

	round_sync(fastreg);

	guard(mutex)(&fastreg->visit_mutex);
	scoped_guard(spinlock_irq, &fastreg->lock)
		list_splice_init(&fastreg->stalled, &due);
	while ((fast = round_next(fastreg, &due)))
		mthca_fastreg_visit(fast->qp);
}

static void round_work(struct work_struct *work)
{
	mthca_fastreg_round(container_of(to_delayed_work(work), struct mthca_fastreg, work));
}

int mthca_fastreg_start(struct mthca_dev *dev)
{
	struct mthca_fastreg *fastreg __free(kfree) = kzalloc(sizeof(*fastreg), GFP_KERNEL);
	bool keys_move = mthca_key_span(dev) > 1;

	if (!fastreg)
		return -ENOMEM;
	fastreg->queue = alloc_ordered_workqueue("mthca_fastreg", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!fastreg->queue)
		return -ENOMEM;
	fastreg->dev = dev;
	fastreg->span = keys_move ? ENTRIES_IF_KEYS_MOVE : 1;
	fastreg->user_bits = keys_move ? ENTRIES_IF_KEYS_MOVE - 1 : MTHCA_KEY_CONSUMER_BITS;
	fastreg->sync = sync_by_command;
	xa_init_flags(&fastreg->regions, XA_FLAGS_LOCK_IRQ);
	INIT_DELAYED_WORK(&fastreg->work, round_work);
	mutex_init(&fastreg->visit_mutex);
	spin_lock_init(&fastreg->lock);
	INIT_LIST_HEAD(&fastreg->stalled);
	dev->fastreg = no_free_ptr(fastreg);
	return 0;
}

/* Only QPs ask for rounds, and they are gone. */
void mthca_fastreg_stop(struct mthca_dev *dev)
{
	struct mthca_fastreg *fastreg = dev->fastreg;

	if (!fastreg)
		return;
	cancel_delayed_work_sync(&fastreg->work);
	destroy_workqueue(fastreg->queue);
	WARN_ON_ONCE(verbena_xa_in_use(&fastreg->regions));
	xa_destroy(&fastreg->regions);
	mutex_destroy(&fastreg->visit_mutex);
	kfree(fastreg);
	dev->fastreg = NULL;
}

static int fastreg_open(struct mthca_dev *dev)
{
	int err;

	if (!fast_reg)
		return 0;
	if (!mthca_direct_access(dev)) {
		mthca_warn(dev, "no fast registration: the host cannot reach the card's memory\n");
		return 0;
	}
	err = mthca_fastreg_start(dev);
	if (err)
		return err;

	dev->caps.verbs |= IB_DEVICE_MEM_MGT_EXTENSIONS;
	ib_set_device_ops(&dev->ib, &mthca_fast_mr_ops);
	/* Replacing the verb is what spares an adapter without the feature any test for it. */
	dev->ib.ops.post_send = mthca_fastreg_post_send;
	mthca_info(dev, "emulating fast registration; a peer's send with invalidate will fail\n");
	return 0;
}

const struct mthca_part mthca_fastreg_part = {
	.open = fastreg_open,
	.close = mthca_fastreg_stop,
};
