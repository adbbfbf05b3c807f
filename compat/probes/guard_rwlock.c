// SPDX-License-Identifier: GPL-2.0
/* Can guard() take a reader-writer spinlock? */
#include <linux/spinlock.h>

static void __maybe_unused probe(rwlock_t *lock)
{
	guard(read_lock_irqsave)(lock);
}
