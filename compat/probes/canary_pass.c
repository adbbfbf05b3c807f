// SPDX-License-Identifier: GPL-2.0
/* Must compile: if not, every other probe would read as "absent". */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_device *device)
{
	ib_device_put(device);
}
