// SPDX-License-Identifier: GPL-2.0
/* Is there a helper for a random number in a closed range? */
#include <linux/random.h>

static void __maybe_unused probe(void)
{
	get_random_u32_inclusive(1, 2);
}
