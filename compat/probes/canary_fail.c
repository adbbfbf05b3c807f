// SPDX-License-Identifier: GPL-2.0
/* Must not compile: if it does, a changed prototype would go unnoticed. */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_qp *qp)
{
	ib_device_put(qp);
}
