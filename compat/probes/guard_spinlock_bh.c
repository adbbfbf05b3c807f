// SPDX-License-Identifier: GPL-2.0
/* Can guard() take a BH spinlock? */
#include <linux/spinlock.h>

static void __maybe_unused probe(spinlock_t *lock)
{
	guard(spinlock_bh)(lock);
}
