// SPDX-License-Identifier: GPL-2.0
/* Completion queues that the core polls for their owner, calling each request's done(). */
#include <linux/dim.h>
#include <linux/irq_poll.h>
#include <linux/slab.h>

#include "cq/poll.h"

#define CREATE_TRACE_POINTS
#include "cq/trace.h"

/* Completions fetched from the driver at a time: into cq->wc, or onto the caller's stack. */
#define CQ_BATCH		16
#define CQ_STACK_BATCH		8
/* Completions handled before other CQs on the same CPU get their turn. */
#define CQ_SOFTIRQ_BUDGET	256
#define CQ_WORK_BUDGET		65536

struct workqueue_struct *ib_comp_wq;
struct workqueue_struct *ib_comp_unbound_wq;

static noinline void cq_orphan_completion(struct ib_cq *cq, const struct ib_wc *wc)
{
	/* A request that asked for no completion still gets one when it fails or is flushed. */
	if (wc->status == IB_WC_SUCCESS)
		refuse(why_cq(cq), 0,
		       "completion with opcode %d dropped: a signalled request must have a wr_cqe",
		       wc->opcode);
}

/* Handles up to @budget completions, and returns how many. Fewer means that the CQ ran dry. */
static __always_inline int cq_drain(struct ib_cq *cq, struct ib_wc *batch, int room, int budget)
{
	int left = budget;

	while (left) {
		int asked = min(room, left);
		int got = ib_poll_cq(cq, asked, batch);

		if (unlikely(got < 0)) {
			refuse(why_cq(cq), got, "the driver failed to poll the CQ");
			break;
		}
		for (struct ib_wc *wc = batch; wc < batch + got; wc++) {
			if (likely(wc->wr_cqe))
				wc->wr_cqe->done(cq, wc);
			else
				cq_orphan_completion(cq, wc);
		}
		left -= got;
		if (got < asked)
			break;
	}
	trace_verbena_cq_drain(cq, budget, budget - left);
	return budget - left;
}

/* Asks for the next interrupt. False if completions slipped in that will not raise one. */
static bool cq_rearm(struct ib_cq *cq)
{
	return ib_req_notify_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) <= 0;
}

/**
 * ib_process_cq_direct() - Handle a CQ's completions in the caller's context
 * @cq: a CQ from ib_alloc_cq(); unless it is %IB_POLL_DIRECT, the core may be polling it too
 * @budget: the most to handle, or -1 to go on until there are none
 *
 * Return: the number handled.
 */
int ib_process_cq_direct(struct ib_cq *cq, int budget)
{
	struct ib_wc batch[CQ_STACK_BATCH];

	return cq_drain(cq, batch, ARRAY_SIZE(batch), budget < 0 ? INT_MAX : budget);
}
EXPORT_SYMBOL(ib_process_cq_direct);

static void cq_interrupt_unwanted(struct ib_cq *cq, void *context)
{
	refuse(why_cq(cq), 0, "completion interrupt ignored: the CQ's owner polls it directly");
}

static int cq_softirq_poll(struct irq_poll *iop, int budget)
{
	struct ib_cq *cq = container_of(iop, struct ib_cq, iop);
	int handled = cq_drain(cq, cq->wc, CQ_BATCH, budget);

	/* Sampled now, because another CPU may take over once the poll is marked complete. */
	if (cq->dim)
		rdma_dim(cq->dim, handled);
	if (handled == budget)
		return handled;

	irq_poll_complete(iop);
	if (!cq_rearm(cq))
		irq_poll_sched(iop);
	return handled;
}

static void cq_interrupt_to_softirq(struct ib_cq *cq, void *context)
{
	trace_verbena_cq_interrupt(cq);
	irq_poll_sched(&cq->iop);
}

/* The handler of a CQ that is being freed; its work item knows that by seeing it. */
static void cq_interrupt_too_late(struct ib_cq *cq, void *context)
{
	trace_verbena_cq_interrupt(cq);
}

static void cq_work_poll(struct work_struct *work)
{
	struct ib_cq *cq = container_of(work, struct ib_cq, work);
	int handled;

	if (unlikely(READ_ONCE(cq->comp_handler) == cq_interrupt_too_late))
		return;

	handled = cq_drain(cq, cq->wc, CQ_BATCH, CQ_WORK_BUDGET);
	if (handled < CQ_WORK_BUDGET && cq_rearm(cq)) {
		if (cq->dim)
			rdma_dim(cq->dim, handled);
		return;
	}
	queue_work(cq->comp_wq, work);
}

static void cq_interrupt_to_work(struct ib_cq *cq, void *context)
{
	trace_verbena_cq_interrupt(cq);
	queue_work(cq->comp_wq, &cq->work);
}

/* The owner has no way to hear of these, and would see only that completions have stopped. */
static void cq_async_event(struct ib_event *event, void *context)
{
	struct ib_cq *cq = event->element.cq;

	refuse(why_cq(cq), 0, "the adapter reports \"%s\" on a CQ of %d entries",
	       ib_event_msg(event->event), cq->cqe);
}

/* Runs before the driver knows of the CQ, so that no interrupt can find it half made. */
static int cq_poller_init(struct ib_cq *cq)
{
	switch (cq->poll_ctx) {
	case IB_POLL_DIRECT:
		cq->comp_handler = cq_interrupt_unwanted;
		return 0;
	case IB_POLL_SOFTIRQ:
		irq_poll_init(&cq->iop, CQ_SOFTIRQ_BUDGET, cq_softirq_poll);
		cq->comp_handler = cq_interrupt_to_softirq;
		return 0;
	case IB_POLL_WORKQUEUE:
		cq->comp_wq = ib_comp_wq;
		break;
	case IB_POLL_UNBOUND_WORKQUEUE:
		cq->comp_wq = ib_comp_unbound_wq;
		break;
	default:
		return refuse(why_cq(cq), -EINVAL, "allocate CQ: %d is not a polling context",
			      cq->poll_ctx);
	}
	INIT_WORK(&cq->work, cq_work_poll);
	cq->comp_handler = cq_interrupt_to_work;
	return 0;
}

/* After this, nothing polls or arms the CQ, whatever interrupts still come. */
static void cq_poller_stop(struct ib_cq *cq)
{
	if (cq->poll_ctx == IB_POLL_SOFTIRQ) {
		irq_poll_disable(&cq->iop);
		/* That does not wait for the re-arming which follows irq_poll_complete(). */
		synchronize_rcu_expedited();
	} else if (cq->comp_wq) {
		WRITE_ONCE(cq->comp_handler, cq_interrupt_too_late);
		cancel_work_sync(&cq->work);
	}
}

/**
 * __ib_alloc_cq() - Make a CQ whose completions go to the done() of their wr_cqe
 * @dev: the device
 * @private: becomes the CQ's cq_context
 * @nr_cqe: the least number of entries
 * @comp_vector: the completion vector
 * @poll_ctx: where done() is called
 * @caller: the owner's name, for resource tracking
 *
 * Context: Process.
 * Return: the CQ; or -EINVAL for an unknown @poll_ctx, -ENOMEM, or the driver's error.
 */
struct ib_cq *__ib_alloc_cq(struct ib_device *dev, void *private, int nr_cqe, int comp_vector,
			    enum ib_poll_context poll_ctx, const char *caller)
{
	struct ib_cq_init_attr attr = { .cqe = nr_cqe, .comp_vector = comp_vector };
	struct ib_wc *batch __free(kfree) = kmalloc_array(CQ_BATCH, sizeof(*batch), GFP_KERNEL);
	struct ib_cq *cq __free(kfree) = rdma_zalloc_drv_obj(dev, ib_cq);
	int err;

	if (!cq || !batch)
		return ERR_PTR(-ENOMEM);

	cq->device = dev;
	cq->poll_ctx = poll_ctx;
	cq->comp_vector = comp_vector;
	cq->event_handler = cq_async_event;
	cq->cq_context = private;
	err = cq_poller_init(cq);
	if (err)
		return ERR_PTR(err);

	rdma_restrack_new(&cq->res, RDMA_RESTRACK_CQ);
	rdma_restrack_set_name(&cq->res, caller);
	err = dev->ops.create_cq(cq, &attr, NULL);
	if (err) {
		rdma_restrack_put(&cq->res);
		return refuse_ptr(why_cq(cq), err,
				  "the driver refused %s a CQ of %d entries (most: %d) on vector %d (of %d)",
				  caller, nr_cqe, dev->attrs.max_cqe, comp_vector,
				  dev->num_comp_vectors);
	}
	cq->wc = no_free_ptr(batch);

	if (poll_ctx != IB_POLL_DIRECT) {
		cq_moderation_start(cq);
		ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
	}
	rdma_restrack_add(&cq->res);
	return_ptr(cq);
}
EXPORT_SYMBOL(__ib_alloc_cq);

/**
 * __ib_alloc_cq_any() - As __ib_alloc_cq(), taking the completion vectors in turn
 * @dev: the device
 * @private: becomes the CQ's cq_context
 * @nr_cqe: the least number of entries
 * @poll_ctx: where done() is called
 * @caller: the owner's name, for resource tracking
 *
 * Return: as __ib_alloc_cq().
 */
struct ib_cq *__ib_alloc_cq_any(struct ib_device *dev, void *private, int nr_cqe,
				enum ib_poll_context poll_ctx, const char *caller)
{
	static atomic_t turn;
	unsigned int vector = (unsigned int)atomic_inc_return(&turn) % cq_vector_count(dev);

	return __ib_alloc_cq(dev, private, nr_cqe, vector, poll_ctx, caller);
}
EXPORT_SYMBOL(__ib_alloc_cq_any);

/* A driver may take a CQ down in two stages, between which it can still be polled. */
static int cq_driver_silence(struct ib_cq *cq)
{
#ifdef HAVE_CQ_DESTROY_STAGES
	if (cq->device->ops.pre_destroy_cq)
		return cq->device->ops.pre_destroy_cq(cq);
#endif
	return 0;
}

static int cq_driver_destroy(struct ib_cq *cq)
{
#ifdef HAVE_CQ_DESTROY_STAGES
	if (cq->device->ops.post_destroy_cq) {
		cq->device->ops.post_destroy_cq(cq);
		return 0;
	}
#endif
	return cq->device->ops.destroy_cq(cq, NULL);
}

static void cq_check_teardown(struct ib_cq *cq, const char *step, int err)
{
	WARN_ONCE(err, "%s: the driver failed to %s a kernel CQ: %pe\n", cq->device->name, step,
		  ERR_PTR(err));
}

/**
 * ib_free_cq() - Free a CQ from ib_alloc_cq()
 * @cq: the CQ; one that is still in use is left alone, since the adapter may write to it
 *
 * Context: Process, but not one of the CQ's own done() calls. None runs after this returns.
 */
void ib_free_cq(struct ib_cq *cq)
{
	int users = atomic_read(&cq->usecnt);

	if (users || cq->cqe_used) {
		refuse(why_cq(cq), -EBUSY,
		       "CQ not freed: %d work queues use it, and %u entries are lent from its pool",
		       users, cq->cqe_used);
		return;
	}

	rdma_restrack_del(&cq->res);
	cq_check_teardown(cq, "silence", cq_driver_silence(cq));
	cq_poller_stop(cq);
	cq_moderation_stop(cq);
	cq_check_teardown(cq, "destroy", cq_driver_destroy(cq));

	/* Only now has the driver waited for an interrupt that was about to queue the work. */
	if (cq->comp_wq)
		cancel_work_sync(&cq->work);
	kfree(cq->wc);
	kfree(cq);
}
EXPORT_SYMBOL(ib_free_cq);

int cq_init(void)
{
	/* Swap and writeback may wait on these. Admins tune them by name, in sysfs. */
	const unsigned int flags = WQ_MEM_RECLAIM | WQ_HIGHPRI | WQ_SYSFS;

	ib_comp_wq = alloc_workqueue("ib-comp-wq", flags, 0);
	if (!ib_comp_wq)
		return -ENOMEM;

	ib_comp_unbound_wq = alloc_workqueue("ib-comp-unb-wq", flags | WQ_UNBOUND,
					     WQ_UNBOUND_MAX_ACTIVE);
	if (!ib_comp_unbound_wq) {
		destroy_workqueue(ib_comp_wq);
		return -ENOMEM;
	}
	return 0;
}

void cq_exit(void)
{
	destroy_workqueue(ib_comp_unbound_wq);
	destroy_workqueue(ib_comp_wq);
}
