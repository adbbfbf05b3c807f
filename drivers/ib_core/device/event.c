// SPDX-License-Identifier: GPL-2.0
/* Carries a device's asynchronous events, in order, to the caches and then to its listeners. */
#include <linux/delay.h>

#include "cache/cache.h"
#include "device/private.h"
#include "device/trace.h"

#define EVENT_TRIES 5
#define EVENT_RETRY_MS 20

/* No second event may come, and a port that became active unnoticed would stay unused. */
static int event_update_caches(const struct ib_event *event)
{
	int err = cache_handle_event(event);

	for (int tries = 1; err == -ENOMEM && tries < EVENT_TRIES; tries++) {
		msleep(EVENT_RETRY_MS * tries);
		err = cache_handle_event(event);
	}
	return err;
}

static void event_deliver(struct ib_event *event)
{
	struct ib_device *device = event->device;
	bool tell = !event_update_caches(event);
	struct ib_event_handler *listener;

	trace_ibdev_event(event, tell);
	if (!tell)
		return;

	guard(rwsem_read)(&device->event_handler_rwsem);
	list_for_each_entry(listener, &device->event_handler_list, list)
		listener->handler(listener, event);
}

static void event_free(struct ibdev_events *events, struct queued_event *entry)
{
	if (entry != &events->spare) {
		kfree(entry);
		return;
	}
	guard(spinlock_irq)(&events->lock);
	events->spare_taken = false;
}

/* Takes one batch only, so that a flush ends even in a storm. Later events queue the work again. */
static void events_work(struct work_struct *work)
{
	struct ibdev_events *events = container_of(work, struct ibdev_events, work);
	struct queued_event *entry, *next;
	LIST_HEAD(batch);

	scoped_guard(spinlock_irq, &events->lock) {
		list_splice_init(&events->queue, &batch);
		events->count = 0;
	}
	list_for_each_entry_safe(entry, next, &batch, node) {
		event_deliver(&entry->event);
		event_free(events, entry);
		cond_resched();
	}
}

/* An event about the whole device leaves its port number undefined. */
static u32 event_port(const struct ib_event *event)
{
	u32 port = event->element.port_num;

	return rdma_is_port_valid(event->device, port) ? port : 0;
}

/*
 * Finds room for an event. When there is none, the oldest like it gives way: listeners then miss a
 * repeat, but never the state that a port ends up in. The queue can pass its limit only by one
 * event of each type for each port.
 */
static struct queued_event *events_make_room(struct ibdev_events *events,
					     const struct ib_event *event)
{
	bool full = events->count >= IBDEV_EVENT_BACKLOG;
	struct queued_event *entry;

	lockdep_assert_held(&events->lock);
	if (full) {
		list_for_each_entry(entry, &events->queue, node) {
			if (entry->event.event != event->event ||
			    event_port(&entry->event) != event_port(event))
				continue;
			refuse(why_port(event->device, event_port(event)), 0,
			       "event \"%s\" replaces an earlier one: %u events are waiting",
			       ib_event_msg(event->event), IBDEV_EVENT_BACKLOG);
			list_del(&entry->node);
			return entry;
		}
	}
	entry = kmalloc(sizeof(*entry), GFP_ATOMIC);
	if (!entry && !events->spare_taken) {
		events->spare_taken = true;
		entry = &events->spare;
	}
	if (entry)
		events->count++;
	return entry;
}

static void events_append(struct ibdev_events *events, const struct ib_event *event)
{
	struct queued_event *entry = events_make_room(events, event);

	if (!entry) {
		refuse(why_port(event->device, event_port(event)), 0,
		       "event \"%s\" is lost: no memory to queue it", ib_event_msg(event->event));
		return;
	}
	entry->event = *event;
	list_add_tail(&entry->node, &events->queue);
	if (events->flow == IBDEV_EVENTS_FLOWING)
		queue_work(ib_wq, &events->work);
}

/**
 * ib_dispatch_event() - Report an event of a device or a port
 * @event: the event, which is copied
 *
 * The listeners get it later, from ib_wq, when the caches already show its effect.
 *
 * Context: Any.
 */
void ib_dispatch_event(const struct ib_event *event)
{
	struct ibdev_events *events = &to_core(event->device)->events;
	unsigned long flags;

	spin_lock_irqsave(&events->lock, flags);
	if (events->flow != IBDEV_EVENTS_ENDED)
		events_append(events, event);
	spin_unlock_irqrestore(&events->lock, flags);
}
EXPORT_SYMBOL(ib_dispatch_event);

/**
 * ib_register_event_handler() - Listen to a device's events
 * @listener: set up with INIT_IB_EVENT_HANDLER(); it is called in process context
 *
 * Context: Process, and not from a listener of the same device.
 */
void ib_register_event_handler(struct ib_event_handler *listener)
{
	struct ib_device *device = listener->device;

	guard(rwsem_write)(&device->event_handler_rwsem);
	list_add_tail(&listener->list, &device->event_handler_list);
}
EXPORT_SYMBOL(ib_register_event_handler);

/**
 * ib_unregister_event_handler() - Stop listening, and wait for a call in progress
 * @listener: the listener
 *
 * Context: Process, and not from a listener of the same device.
 */
void ib_unregister_event_handler(struct ib_event_handler *listener)
{
	guard(rwsem_write)(&listener->device->event_handler_rwsem);
	list_del_init(&listener->list);
}
EXPORT_SYMBOL(ib_unregister_event_handler);

void ibdev_events_init(struct ib_device *device)
{
	struct ibdev_events *events = &to_core(device)->events;

	spin_lock_init(&events->lock);
	INIT_LIST_HEAD(&events->queue);
	INIT_WORK(&events->work, events_work);
	events->flow = IBDEV_EVENTS_HELD;
	init_rwsem(&device->event_handler_rwsem);
	INIT_LIST_HEAD(&device->event_handler_list);
}

/* What happened while the caches were being filled reaches them before there is any client. */
void ibdev_events_start(struct ib_device *device)
{
	struct ibdev_events *events = &to_core(device)->events;

	scoped_guard(spinlock_irq, &events->lock)
		events->flow = IBDEV_EVENTS_FLOWING;
	queue_work(ib_wq, &events->work);
	flush_work(&events->work);
}

/* An event queues the work only under the lock and while events flow, so nothing re-arms it. */
void ibdev_events_end(struct ib_device *device)
{
	struct ibdev_events *events = &to_core(device)->events;
	struct queued_event *entry, *next;

	scoped_guard(spinlock_irq, &events->lock)
		events->flow = IBDEV_EVENTS_ENDED;
	flush_work(&events->work);

	/* Any that are left were held for a registration that never got far enough. */
	list_for_each_entry_safe(entry, next, &events->queue, node) {
		list_del(&entry->node);
		event_free(events, entry);
	}
}
