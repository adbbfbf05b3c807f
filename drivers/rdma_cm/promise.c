// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the promise that a call which returned 0 is followed by its outcome, when the device goes.
 *
 * No event follows DEVICE_REMOVAL. The NVMe host and others ignore that one, and wait without a
 * limit for the outcome of a resolution or a connect, while the removal waits for them.
 */
#include "cma.h"

/**
 * cma_promise_begin() - Start a call whose outcome is an event
 * @id: the ID, which is held until cma_promise_end(), since that event may beat the return
 *
 * Return: the ticket for cma_promise_end().
 */
u32 cma_promise_begin(struct cma_id *id)
{
	return READ_ONCE(cma_id_get(id)->outcomes);
}

/**
 * cma_promise_end() - Finish such a call
 * @id: the ID
 * @ticket: from cma_promise_begin()
 * @err: the call's result so far
 * @failure: the event that says that it has failed
 *
 * Return: @err; or -ENODEV if the removal has overtaken the call, so that no outcome can come.
 */
int cma_promise_end(struct cma_id *id, u32 ticket, int err, enum rdma_cm_event_type failure)
{
	bool overtaken = false;

	scoped_guard(spinlock_irqsave, &id->lock) {
		if (err || id->outcomes != ticket)
			break;
		overtaken = cma_state(id) == VERBENA_CM_DEVICE_REMOVAL;
		if (!overtaken)
			id->owed = failure;
	}
	cma_id_put(id);
	return overtaken ? -ENODEV : err;
}

/* Notes an event that is about to be delivered. */
void cma_promise_keep(struct cma_id *id, enum rdma_cm_event_type event)
{
	if (event == RDMA_CM_EVENT_DEVICE_REMOVAL || event == RDMA_CM_EVENT_ADDR_CHANGE ||
	    event == RDMA_CM_EVENT_MULTICAST_JOIN || event == RDMA_CM_EVENT_MULTICAST_ERROR)
		return;

	guard(spinlock_irqsave)(&id->lock);
	WRITE_ONCE(id->outcomes, id->outcomes + 1);
	id->owed = CMA_OWES_NOTHING;
}

/**
 * cma_promise_fail() - Fail the call, if any, whose outcome a kernel owner is waiting for
 * @id: an ID that has just entered DEVICE_REMOVAL, so no call adds to what is owed. A program's
 *	needs nothing: rdma_ucm ends it at the removal, whatever the program does.
 *
 * Return: the owner's verdict.
 */
int cma_promise_fail(struct cma_id *id)
{
	struct rdma_cm_event event = { .event = id->owed, .status = -ENODEV };

	lockdep_assert_held(&id->handler_mutex);
	if (id->owed == CMA_OWES_NOTHING || !rdma_is_kernel_res(&id->res.res))
		return 0;
	cma_refuse(id, event.status, "%s for %s: the device is being removed",
		   rdma_event_msg(event.event), cma_addr_text(cma_dst(id)));
	return cma_deliver(id, &event);
}
