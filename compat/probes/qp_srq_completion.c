// SPDX-License-Identifier: GPL-2.0
/* Does the core watch a QP's events for its last WQE? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(struct ib_qp *qp)
{
	qp->registered_event_handler = NULL;
	complete(&qp->srq_completion);
}
