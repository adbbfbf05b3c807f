// SPDX-License-Identifier: GPL-2.0
/* Locks for one thread: they catch a second lock, a stray unlock and sleep under a spinlock. */
#include "runtime.h"

unsigned int fuzz_nr_spinlocks;

static void lock_set(void *lock, int held)
{
	int *word = lock;

	CHECK_EQ(*word, !held);
	*word = held;
}

void _raw_spin_lock(raw_spinlock_t *lock)
{
	lock_set(lock, true);
	fuzz_nr_spinlocks++;
}

void _raw_spin_unlock(raw_spinlock_t *lock)
{
	lock_set(lock, false);
	fuzz_nr_spinlocks--;
}

void _raw_spin_lock_irq(raw_spinlock_t *lock) __alias(_raw_spin_lock);
void _raw_spin_unlock_irq(raw_spinlock_t *lock) __alias(_raw_spin_unlock);

unsigned long _raw_spin_lock_irqsave(raw_spinlock_t *lock)
{
	_raw_spin_lock(lock);
	return 0;
}

void _raw_spin_unlock_irqrestore(raw_spinlock_t *lock, unsigned long flags)
{
	_raw_spin_unlock(lock);
}

void __might_sleep(const char *file, int line)
{
	if (fuzz_nr_spinlocks)
		fuzz_fail(file, line, "the number of spinlocks held", fuzz_nr_spinlocks, 0);
}

void __might_resched(const char *file, int line, unsigned int offsets)
{
	__might_sleep(file, line);
}

int __cond_resched(void)
{
	return 0;
}

void __mutex_init(struct mutex *lock, const char *name, struct lock_class_key *key)
{
	memset(lock, 0, sizeof(*lock));
}

void mutex_lock(struct mutex *lock)
{
	might_sleep();
	lock_set(lock, true);
}

void mutex_unlock(struct mutex *lock)
{
	lock_set(lock, false);
}
