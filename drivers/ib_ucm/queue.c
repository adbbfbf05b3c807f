// SPDX-License-Identifier: GPL-2.0
/* A file's unread events. Each ID has a share of its own, which no other can use up. */
#include <linux/poll.h>

#include "ucm.h"

/* Takes over @event. The caller holds the file's lock. */
void ucm_queue_add(struct ucm_id *id, struct ucm_event *event)
{
	struct ucm_file *file = id->file;

	lockdep_assert_held(&file->lock);
	if (id->nr_unread >= UCM_MAX_UNREAD) {
		refuse(why_ucm(file->ibdev, id->local_id), -ENOBUFS,
		       "ucm: event %u dropped: handle %u already has %d unread events",
		       event->resp.event, id->handle, UCM_MAX_UNREAD);
		kfree(event);
		return;
	}
	event->id = id;
	event->resp.id = id->handle;
	id->nr_unread++;
	list_add_tail(&event->in_id, &id->events);
	list_add_tail(&event->in_file, &file->events);
	wake_up_interruptible_poll(&file->wait, EPOLLIN | EPOLLRDNORM);
}

/* Whether the program has to read before it may invite more events on this ID. */
bool ucm_queue_is_behind(struct ucm_id *id)
{
	guard(mutex)(&id->file->lock);
	return id->nr_unread >= UCM_UNREAD_PAUSE;
}

/*
 * The ID whose cookie an event carries, or NULL. libibcm takes the cookie for a pointer, and counts
 * its acknowledgements there, so a request's ID borrows its listener's until it has its own.
 */
static struct ucm_id *ucm_event_sponsor(const struct ucm_event *event)
{
	return event->id->named ? event->id : event->id->listener;
}

/**
 * ucm_queue_peek() - Get the oldest event ready to be copied out
 * @file: the file
 *
 * Context: Process. The caller has the file's turn, until the end of which the event stays.
 * Return: the event, still queued, or NULL.
 */
struct ucm_event *ucm_queue_peek(struct ucm_file *file)
{
	struct ucm_event *event;
	struct ucm_id *sponsor;

	lockdep_assert_held(&file->turn);
	guard(mutex)(&file->lock);
	event = list_first_entry_or_null(&file->events, struct ucm_event, in_file);
	if (!event)
		return NULL;
	sponsor = ucm_event_sponsor(event);
	event->resp.uid = sponsor ? sponsor->uid : 0;
	return event;
}

/* A hidden ID's first event is its request. */
static void ucm_queue_remove(struct ucm_event *event)
{
	struct ucm_id *id = event->id;

	lockdep_assert_held(&id->file->lock);
	if (id->hidden)
		id->file->nr_requests--;
	id->hidden = false;
	id->nr_unread--;
	list_del(&event->in_id);
	list_del(&event->in_file);
	kfree(event);
}

/* Frees the event that ucm_queue_peek() gave, which the program now has. */
void ucm_queue_consume(struct ucm_event *event)
{
	struct ucm_file *file = event->id->file;
	struct ucm_id *sponsor;

	lockdep_assert_held(&file->turn);
	guard(mutex)(&file->lock);
	sponsor = ucm_event_sponsor(event);
	if (sponsor)
		sponsor->nr_reported++;
	ucm_queue_remove(event);
}

/* Frees an ID's unread events. The caller holds the file's lock. */
void ucm_queue_purge(struct ucm_id *id)
{
	struct ucm_event *event, *next;

	lockdep_assert_held(&id->file->lock);
	list_for_each_entry_safe(event, next, &id->events, in_id)
		ucm_queue_remove(event);
}

/* Takes no lock, so it can be the condition of a wait. */
__poll_t ucm_queue_poll(struct ucm_file *file)
{
	/* A program that looks only for POLLIN must come and get its ENODEV too. */
	if (READ_ONCE(file->gone))
		return EPOLLIN | EPOLLRDNORM | EPOLLERR | EPOLLHUP;
	return list_empty(&file->events) ? 0 : EPOLLIN | EPOLLRDNORM;
}
