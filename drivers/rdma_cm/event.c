// SPDX-License-Identifier: GPL-2.0
/*
 * Delivers events to the owner of an ID.
 *
 * What ib_cm and iw_cm report is delivered in their callback. All other news is posted as a notice
 * to the ID's own worker: posting neither sleeps nor allocates, and a slow owner delays no other.
 */
#include "cma.h"
#include "trace.h"

static struct workqueue_struct *cma_workers;

/* Each takes the step for its notice, and makes the event. False means that there is none. */
static bool (* const cma_notice_events[CMA_NR_NOTICES])(struct cma_id *, struct rdma_cm_event *) = {
	[CMA_NOTICE_GROUP]	= cma_group_event,
	[CMA_NOTICE_ADDR]	= cma_addr_event,
	[CMA_NOTICE_ROUTE]	= cma_route_event,
	[CMA_NOTICE_FAILOVER]	= cma_failover_event,
	[CMA_NOTICE_NEIGHBOUR]	= cma_neighbour_event,
};

/* Returns the owner's verdict: anything but 0 gives the ID up, for the caller to destroy. */
int cma_deliver(struct cma_id *id, struct rdma_cm_event *event)
{
	lockdep_assert_held(&id->handler_mutex);
	trace_cma_event(id, event);
	cma_promise_keep(id, event->event);
	return id->pub.event_handler(&id->pub, event);
}

/* Ends a callback from ib_cm or iw_cm, which destroy the conn themselves if it returns non-zero. */
int cma_callback_end(struct cma_id *id, int verdict)
{
	if (verdict) {
		id->conn.any = NULL;
		cma_id_unlock_and_destroy(id);
	} else {
		mutex_unlock(&id->handler_mutex);
	}
	return verdict;
}

/* Returns true, with a reference for it, if the caller has to see that the worker runs. */
static bool cma_note(struct cma_id *id, enum cma_notice notice)
{
	guard(spinlock_irqsave)(&id->lock);
	id->notices |= BIT(notice);
	if (id->scheduled)
		return false;
	id->scheduled = true;
	cma_id_get(id);
	return true;
}

/**
 * cma_post() - Have an ID's worker deliver a notice
 * @id: the ID, which its owner may have destroyed by the time that this returns
 * @notice: merges with one of its kind that still waits
 *
 * Context: Any.
 */
void cma_post(struct cma_id *id, enum cma_notice notice)
{
	if (cma_note(id, notice))
		queue_work(cma_workers, &id->pub.net_work);
}

/*
 * For the call of an owner that is answered at once, as its last step. rdma_ucm's callback only
 * queues the event, and takes no lock that it calls us under, so it needs no other thread.
 * The flush in rdma_leave_multicast() cannot see this worker, and need not: rdma_ucm makes one call
 * on an ID at a time.
 */
void cma_post_in_call(struct cma_id *id, enum cma_notice notice)
{
	if (rdma_is_kernel_res(&id->res.res) || mutex_is_locked(&id->handler_mutex))
		cma_post(id, notice);
	else if (cma_note(id, notice))
		cma_worker(&id->pub.net_work);
}

static bool cma_take_notice(struct cma_id *id, enum cma_notice *notice)
{
	bool found;

	spin_lock_irq(&id->lock);
	found = id->notices;
	id->scheduled = found;
	if (found) {
		*notice = __ffs(id->notices);
		id->notices &= ~BIT(*notice);
	}
	spin_unlock_irq(&id->lock);
	return found;
}

void cma_worker(struct work_struct *work)
{
	struct cma_id *id = container_of(work, struct cma_id, pub.net_work);
	enum cma_notice notice;

	while (cma_take_notice(id, &notice)) {
		struct rdma_cm_event event = {};
		int verdict = 0;

		mutex_lock(&id->handler_mutex);
		if (cma_notice_events[notice](id, &event))
			verdict = cma_deliver(id, &event);
		if (notice == CMA_NOTICE_GROUP)
			rdma_destroy_ah_attr(&event.param.ud.ah_attr);
		if (verdict)
			cma_id_unlock_and_destroy(id);
		else
			mutex_unlock(&id->handler_mutex);
	}
	cma_id_put(id);
}

void rdma_lock_handler(struct rdma_cm_id *pub)
{
	mutex_lock(&to_cma(pub)->handler_mutex);
}
EXPORT_SYMBOL(rdma_lock_handler);

/* A callback that waits may give the ID up as soon as it is unlocked, before the unlock returns. */
void rdma_unlock_handler(struct rdma_cm_id *pub)
{
	struct cma_id *id = cma_id_get(to_cma(pub));

	mutex_unlock(&id->handler_mutex);
	cma_id_put(id);
}
EXPORT_SYMBOL(rdma_unlock_handler);

/* Other modules print these, so they keep their established spelling, down to one blank. */
const char *__attribute_const__ rdma_event_msg(enum rdma_cm_event_type event)
{
#define TEXT(name, text) \
	[RDMA_CM_EVENT_##name] = text
	static const char * const texts[] = {
		TEXT(ADDR_CHANGE,	"address change"),
		TEXT(ADDR_ERROR,	"address error"),
		TEXT(ADDR_RESOLVED,	"address resolved"),
		TEXT(CONNECT_ERROR,	"connect error"),
		TEXT(CONNECT_REQUEST,	"connect request"),
		TEXT(CONNECT_RESPONSE,	"connect response"),
		TEXT(DEVICE_REMOVAL,	"device removal"),
		TEXT(DISCONNECTED,	"disconnected"),
		TEXT(ESTABLISHED,	"established"),
		TEXT(MULTICAST_ERROR,	"multicast error"),
		TEXT(MULTICAST_JOIN,	"multicast join"),
		TEXT(REJECTED,		"rejected"),
		TEXT(ROUTE_ERROR,	"route error"),
		TEXT(ROUTE_RESOLVED,	"route resolved "),
		TEXT(TIMEWAIT_EXIT,	"timewait exit"),
		TEXT(UNREACHABLE,	"unreachable"),
	};
#undef TEXT

	return (size_t)event < ARRAY_SIZE(texts) ? texts[event] : "unrecognized event";
}
EXPORT_SYMBOL(rdma_event_msg);

int cma_events_init(void)
{
	/* Storage reconnects through here, and may be what frees memory. */
	cma_workers = alloc_workqueue("rdma_cm", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return cma_workers ? 0 : -ENOMEM;
}

void cma_events_exit(void)
{
	destroy_workqueue(cma_workers);
}
