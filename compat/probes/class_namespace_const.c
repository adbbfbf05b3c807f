// SPDX-License-Identifier: GPL-2.0
/* Does a class's namespace callback take a const device? */
#include <linux/device.h>

static void __maybe_unused probe(struct class *class, const void *(*tag)(const struct device *))
{
	class->namespace = tag;
}
