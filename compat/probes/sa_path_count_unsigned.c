// SPDX-License-Identifier: GPL-2.0
/* Does a path query's callback take its count of records as an unsigned int? It is int on 6.1. */
#include <rdma/ib_sa.h>

static void __maybe_unused probe(void (*callback)(int, struct sa_path_rec *, unsigned int, void *))
{
	ib_sa_path_rec_get(NULL, NULL, 0, NULL, 0, 0, GFP_KERNEL, callback, NULL, NULL);
}
