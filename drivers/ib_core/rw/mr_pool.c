// SPDX-License-Identifier: GPL-2.0
/* Lists of fast-registration MRs that belong to a QP, and are lent out one I/O at a time. */
#include "rw/rw.h"

/**
 * ib_mr_pool_get() - Borrow an MR
 * @qp: the pool's QP, which must not be destroyed while MRs are out
 * @list: the pool
 *
 * Context: Any.
 * Return: the MR that came back last, or NULL if all are out.
 */
struct ib_mr *ib_mr_pool_get(struct ib_qp *qp, struct list_head *list)
{
	struct list_head *first = NULL;

	scoped_guard(spinlock_irqsave, &qp->mr_lock) {
		if (list_empty(list))
			return NULL;

		qp->mrs_used++;
		first = list->next;
		list_del(first);
	}
	return list_entry(first, struct ib_mr, qp_entry);
}
EXPORT_SYMBOL(ib_mr_pool_get);

/**
 * ib_mr_pool_put() - Give back an MR
 * @qp: the pool's QP
 * @list: the pool that it came from
 * @mr: the MR
 *
 * Context: Any.
 */
void ib_mr_pool_put(struct ib_qp *qp, struct list_head *list, struct ib_mr *mr)
{
	scoped_guard(spinlock_irqsave, &qp->mr_lock) {
		qp->mrs_used--;
		list_add(&mr->qp_entry, list);
	}
}
EXPORT_SYMBOL(ib_mr_pool_put);

/**
 * ib_mr_pool_init() - Fill a pool
 * @qp: the QP, in whose PD the MRs are made
 * @list: the pool, an initialised list
 * @nr: how many MRs to add
 * @type: their type
 * @max_num_sg: the pages that each can map
 * @max_num_meta_sg: the same for protection information, with %IB_MR_TYPE_INTEGRITY
 *
 * Context: Process.
 * Return: 0, or the error of the allocation that failed, with the pool left empty.
 */
int ib_mr_pool_init(struct ib_qp *qp, struct list_head *list, int nr, enum ib_mr_type type,
		    u32 max_num_sg, u32 max_num_meta_sg)
{
	for (int made = 0; made < nr; made++) {
		struct ib_mr *mr = type != IB_MR_TYPE_INTEGRITY ?
				   ib_alloc_mr(qp->pd, type, max_num_sg) :
				   ib_alloc_mr_integrity(qp->pd, max_num_sg, max_num_meta_sg);

		if (IS_ERR(mr)) {
			ib_mr_pool_destroy(qp, list);
			return refuse(why_rw(qp), PTR_ERR(mr),
				      "MR pool: only %d of %d MRs of %u pages could be made",
				      made, nr, max_num_sg);
		}
		scoped_guard(spinlock_irqsave, &qp->mr_lock)
			list_add_tail(&mr->qp_entry, list);
	}
	return 0;
}
EXPORT_SYMBOL(ib_mr_pool_init);

/**
 * ib_mr_pool_destroy() - Free the MRs that are in a pool
 * @qp: the pool's QP
 * @list: the pool, which is left empty
 *
 * Context: Process.
 */
void ib_mr_pool_destroy(struct ib_qp *qp, struct list_head *list)
{
	struct ib_mr *mr, *next;
	LIST_HEAD(idle);

	scoped_guard(spinlock_irqsave, &qp->mr_lock)
		list_splice_init(list, &idle);

	list_for_each_entry_safe(mr, next, &idle, qp_entry) {
		list_del(&mr->qp_entry);
		ib_dereg_mr(mr);
	}
}
EXPORT_SYMBOL(ib_mr_pool_destroy);
