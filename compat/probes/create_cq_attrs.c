// SPDX-License-Identifier: GPL-2.0
/* Does a driver's create_cq take the attribute bundle, rather than the udata? */
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

static void __maybe_unused probe(const struct ib_device_ops *ops, struct uverbs_attr_bundle *attrs)
{
	ops->create_cq(NULL, NULL, attrs);
}
