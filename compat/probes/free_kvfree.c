// SPDX-License-Identifier: GPL-2.0
/* Does __free() know kvfree()? */
#include <linux/mm.h>
#include <linux/slab.h>

static void __maybe_unused probe(void *buffer)
{
	void *p __free(kvfree) = buffer;
}
