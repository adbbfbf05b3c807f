// SPDX-License-Identifier: GPL-2.0
/* Time, and all that waits for it: timers, work items, completions and wait queues. */
#include "runtime.h"

/* The clock wraps around a few seconds into each input. */
#define FIRST_JIFFY (-3UL * HZ)
#define LONGEST_WAIT_S 100

typeof(jiffies) jiffies = FIRST_JIFFY;

static HLIST_HEAD(timers);
static LIST_HEAD(works);
static struct work_struct *running;

unsigned long __msecs_to_jiffies(const unsigned int ms)
{
	return DIV_ROUND_UP((unsigned long)ms * HZ, MSEC_PER_SEC);
}

ktime_t ktime_get_with_offset(enum tk_offsets offset)
{
	return (jiffies - FIRST_JIFFY) * (NSEC_PER_SEC / HZ);
}

void init_timer_key(struct timer_list *timer, void (*function)(struct timer_list *),
		    unsigned int flags, const char *name, struct lock_class_key *key)
{
	*timer = (struct timer_list){ .function = function };
}

int timer_delete(struct timer_list *timer)
{
	bool pending = timer_pending(timer);

	hlist_del_init(&timer->entry);
	return pending;
}

int timer_shutdown_sync(struct timer_list *timer)
{
	timer->function = NULL;
	return timer_delete(timer);
}

int mod_timer(struct timer_list *timer, unsigned long expires)
{
	int pending = timer_delete(timer);

	timer->expires = expires;
	if (timer->function)
		hlist_add_head(&timer->entry, &timers);
	return pending;
}

int timer_reduce(struct timer_list *timer, unsigned long expires)
{
	if (timer_pending(timer) && time_before_eq(timer->expires, expires))
		return 1;
	return mod_timer(timer, expires);
}

/* All work shares one queue. */
struct workqueue_struct *alloc_workqueue(const char *name, unsigned int flags, int max_active, ...)
{
	return (struct workqueue_struct *)&works;
}

void __flush_workqueue(struct workqueue_struct *queue)
{
	fuzz_run_work();
}

void destroy_workqueue(struct workqueue_struct *queue) __alias(__flush_workqueue);

static bool work_set_pending(struct work_struct *work, bool pending)
{
	bool was = work_pending(work);

	__assign_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work), pending);
	return was;
}

bool queue_work_on(int cpu, struct workqueue_struct *queue, struct work_struct *work)
{
	if (work_set_pending(work, true))
		return false;
	list_add_tail(&work->entry, &works);
	return true;
}

bool cancel_work(struct work_struct *work)
{
	list_del_init(&work->entry);
	return work_set_pending(work, false);
}

bool cancel_work_sync(struct work_struct *work)
{
	might_sleep();
	CHECK(work != running);
	return cancel_work(work);
}

bool flush_work(struct work_struct *work)
{
	bool pending = work_pending(work);

	might_sleep();
	if (pending)
		fuzz_run_work();
	return pending;
}

struct work_struct *current_work(void)
{
	return running;
}

void delayed_work_timer_fn(struct timer_list *timer)
{
	list_add_tail(&container_of(timer, struct delayed_work, timer)->work.entry, &works);
}

bool queue_delayed_work_on(int cpu, struct workqueue_struct *queue, struct delayed_work *work,
			   unsigned long delay)
{
	if (!delay)
		return queue_work_on(cpu, queue, &work->work);
	if (work_set_pending(&work->work, true))
		return false;
	mod_timer(&work->timer, jiffies + delay);
	return true;
}

bool cancel_delayed_work(struct delayed_work *work)
{
	timer_delete(&work->timer);
	return cancel_work(&work->work);
}

bool cancel_delayed_work_sync(struct delayed_work *work)
{
	timer_delete(&work->timer);
	return cancel_work_sync(&work->work);
}

bool mod_delayed_work_on(int cpu, struct workqueue_struct *queue, struct delayed_work *work,
			 unsigned long delay)
{
	bool pending = cancel_delayed_work(work);

	queue_delayed_work_on(cpu, queue, work, delay);
	return pending;
}

void fuzz_run_work(void)
{
	struct work_struct *outer = running;

	might_sleep();
	while (!list_empty(&works)) {
		running = list_first_entry(&works, struct work_struct, entry);
		cancel_work(running);
		running->func(running);
		CHECK_EQ(fuzz_nr_spinlocks, 0);
	}
	running = outer;
}

static void pass_jiffies(unsigned long count)
{
	unsigned long end = jiffies + count;

	for (;;) {
		struct timer_list *timer, *first = NULL;

		fuzz_run_work();
		hlist_for_each_entry(timer, &timers, entry)
			if (time_before_eq(timer->expires, first ? first->expires : end))
				first = timer;
		if (!first)
			break;
		if (time_after(first->expires, jiffies))
			jiffies = first->expires;
		timer_delete(first);
		first->function(first);
	}
	jiffies = end;
}

void fuzz_pass_ms(unsigned int ms)
{
	pass_jiffies(msecs_to_jiffies(ms));
}

/* Nobody is ever on a wait queue: a waiter lets its time pass, and then looks again. */
void __init_swait_queue_head(struct swait_queue_head *head, const char *name,
			     struct lock_class_key *key)
{
}

void __init_waitqueue_head(struct wait_queue_head *head, const char *name,
			   struct lock_class_key *key)
{
}

void init_wait_entry(struct wait_queue_entry *entry, int flags)
{
}

long prepare_to_wait_event(struct wait_queue_head *head, struct wait_queue_entry *entry, int state)
{
	return 0;
}

void finish_wait(struct wait_queue_head *head, struct wait_queue_entry *entry)
{
}

int __wake_up(struct wait_queue_head *head, unsigned int mode, int count, void *key)
{
	return 0;
}

long schedule_timeout(long timeout)
{
	CHECK(timeout <= LONGEST_WAIT_S * HZ);
	pass_jiffies(timeout);
	return 0;
}

void complete(struct completion *completion)
{
	completion->done++;
}

void wait_for_completion(struct completion *completion)
{
	fuzz_run_work();
	for (int waited_s = 0; !completion->done; waited_s++) {
		CHECK(waited_s < LONGEST_WAIT_S);
		pass_jiffies(HZ);
	}
	completion->done--;
}

void fuzz_kernel_reset(void)
{
	CHECK_EQ(fuzz_nr_allocated, 0);
	CHECK_EQ(fuzz_nr_spinlocks, 0);
	CHECK(hlist_empty(&timers) && list_empty(&works));
	fuzz_xarrays_reset();
	fuzz_refusals = 0;
	jiffies = FIRST_JIFFY;
}
