// SPDX-License-Identifier: GPL-2.0
/* Does a class's uevent callback take a const device? */
#include <linux/device.h>

static void __maybe_unused probe(struct class *class,
				 int (*uevent)(const struct device *, struct kobj_uevent_env *))
{
	class->dev_uevent = uevent;
}
