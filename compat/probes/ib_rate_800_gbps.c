// SPDX-License-Identifier: GPL-2.0
/* Is the 800 Gb/s static rate known? */
#include <rdma/ib_verbs.h>

static void __maybe_unused probe(enum ib_rate *rate)
{
	*rate = IB_RATE_800_GBPS;
}
