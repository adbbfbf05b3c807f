// SPDX-License-Identifier: GPL-2.0
/* The life of a work queue, which cannot end while an indirection table lists it. */
#include "verbs/private.h"

/**
 * ib_create_wq() - Make a work queue for a kernel ULP
 * @pd: its protection domain
 * @init: what is wanted; the sizes are raised to what was allocated
 *
 * Return: the WQ, whose memory is the driver's, or an error pointer.
 */
struct ib_wq *ib_create_wq(struct ib_pd *pd, struct ib_wq_init_attr *init)
{
	struct ib_device *device = pd->device;
	struct ib_wq *wq;

	if (!device->ops.create_wq)
		return ERR_PTR(verbs_missing(why_device(device), "create WQ"));
	wq = device->ops.create_wq(pd, init, NULL);
	if (IS_ERR(wq))
		return refuse_ptr(why_device(device), PTR_ERR(wq),
				  "create WQ: the driver refused max_wr %u, max_sge %u",
				  init->max_wr, init->max_sge);

	wq->device = device;
	wq->uobject = NULL;
	wq->wq_type = init->wq_type;
	wq->event_handler = init->event_handler;
	wq->wq_context = init->wq_context;
	atomic_set(&wq->usecnt, 0);

	wq->pd = pd;
	atomic_inc(&pd->usecnt);
	wq->cq = init->cq;
	atomic_inc(&init->cq->usecnt);
	return wq;
}
EXPORT_SYMBOL(ib_create_wq);

int ib_destroy_wq_user(struct ib_wq *wq, struct ib_udata *udata)
{
	/* The driver frees the WQ. */
	atomic_t *pd_uses = &wq->pd->usecnt, *cq_uses = &wq->cq->usecnt;
	int users = atomic_read(&wq->usecnt);
	int err;

	if (users)
		return refuse(why_device(wq->device), -EBUSY,
			      "destroy WQ %u: indirection tables still list it (%d)", wq->wq_num,
			      users);

	err = verbs_call(why_device(wq->device), "destroy WQ",
			 wq->device->ops.destroy_wq, wq, udata);
	if (!err) {
		atomic_dec(cq_uses);
		atomic_dec(pd_uses);
	}
	return err;
}
EXPORT_SYMBOL(ib_destroy_wq_user);
