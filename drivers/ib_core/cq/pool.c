// SPDX-License-Identifier: GPL-2.0
/*
 * CQs that several connections share, so that one interrupt serves them all.
 *
 * A device has a pool for each polling context. A user borrows entries, not a CQ. A CQ is made
 * when a vector has none with room, and stays until the device goes.
 */
#include "cq/poll.h"

/* A CQ is made this large, if the device allows, to leave room for later users. */
#define CQ_POOL_ENTRIES 4096U

void cq_pool_device_init(struct ib_device *device)
{
	for (int context = 0; context <= IB_POLL_LAST_POOL_TYPE; context++)
		INIT_LIST_HEAD(&device->cq_pools[context]);
	spin_lock_init(&device->cq_pools_lock);
}

void cq_pool_device_cleanup(struct ib_device *device)
{
	struct ib_cq *cq, *next;
	LIST_HEAD(all);

	scoped_guard(spinlock_irq, &device->cq_pools_lock)
		for (int context = 0; context <= IB_POLL_LAST_POOL_TYPE; context++)
			list_splice_init(&device->cq_pools[context], &all);

	list_for_each_entry_safe(cq, next, &all, pool_entry) {
		list_del_init(&cq->pool_entry);
		cq->shared = false;
		ib_free_cq(cq);
	}
}

static struct ib_cq *cq_pool_borrow(struct ib_device *device, enum ib_poll_context context,
				    unsigned int vector, unsigned int entries)
{
	struct ib_cq *cq;

	scoped_guard(spinlock_irq, &device->cq_pools_lock) {
		list_for_each_entry(cq, &device->cq_pools[context], pool_entry) {
			if (cq->comp_vector == vector && entries <= cq->cqe - cq->cqe_used) {
				cq->cqe_used += entries;
				return cq;
			}
		}
	}
	return NULL;
}

/* The new CQ joins the pool with @entries already lent, so no other caller can take them first. */
static struct ib_cq *cq_pool_grow(struct ib_device *device, enum ib_poll_context context,
				  unsigned int vector, unsigned int entries)
{
	u32 size = min_t(u32, max(entries, CQ_POOL_ENTRIES), device->attrs.max_cqe);
	struct ib_cq *cq = ib_alloc_cq(device, NULL, size, vector, context);

	if (IS_ERR(cq))
		return cq;

	/* Judged by the CQ and not by max_cqe, because drivers round sizes up. */
	if (cq->cqe < entries) {
		size = cq->cqe;
		ib_free_cq(cq);
		return refuse_ptr(why_object(device, 0, WHY_CQ, 0), -ENOMEM,
				  "shared CQ: %u entries asked for, but the device's largest has %u",
				  entries, size);
	}
	cq->cqe_used = entries;
	cq->shared = true;

	scoped_guard(spinlock_irq, &device->cq_pools_lock)
		list_add(&cq->pool_entry, &device->cq_pools[context]);
	return cq;
}

/**
 * ib_cq_pool_get() - Borrow entries of a shared CQ
 * @dev: the device
 * @nr_cqe: how many
 * @comp_vector_hint: folded into the vectors in use; if negative, they are taken in turn
 * @poll_ctx: where completions are handled; %IB_POLL_DIRECT cannot be shared
 *
 * Context: Process.
 * Return: the CQ; or -EINVAL for @poll_ctx, -ENOMEM if no CQ can be that large, or an error of
 * ib_alloc_cq().
 */
struct ib_cq *ib_cq_pool_get(struct ib_device *dev, unsigned int nr_cqe, int comp_vector_hint,
			     enum ib_poll_context poll_ctx)
{
	static atomic_t turn;
	unsigned int vector = comp_vector_hint < 0 ? atomic_inc_return(&turn) : comp_vector_hint;

	if ((unsigned int)poll_ctx > IB_POLL_LAST_POOL_TYPE)
		return refuse_ptr(why_object(dev, 0, WHY_CQ, 0), -EINVAL,
				  "shared CQ: polling context %d is neither softirq nor a workqueue",
				  poll_ctx);

	vector %= cq_vector_count(dev);
	return cq_pool_borrow(dev, poll_ctx, vector, nr_cqe) ?:
	       cq_pool_grow(dev, poll_ctx, vector, nr_cqe);
}
EXPORT_SYMBOL(ib_cq_pool_get);

/**
 * ib_cq_pool_put() - Give back entries of a shared CQ
 * @cq: the CQ from ib_cq_pool_get()
 * @nr_cqe: the number that was borrowed
 */
void ib_cq_pool_put(struct ib_cq *cq, unsigned int nr_cqe)
{
	spin_lock_irq(&cq->device->cq_pools_lock);
	if (nr_cqe <= cq->cqe_used)
		cq->cqe_used -= nr_cqe;
	else
		refuse(why_cq(cq), -EINVAL,
		       "shared CQ: %u entries given back, but only %u are lent", nr_cqe,
		       cq->cqe_used);
	spin_unlock_irq(&cq->device->cq_pools_lock);
}
EXPORT_SYMBOL(ib_cq_pool_put);
