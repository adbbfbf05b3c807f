/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the fake device share. */
#ifndef KUNIT_FAKE_QUEUES_H
#define KUNIT_FAKE_QUEUES_H

#include "ib_core/fake/device.h"

struct fake_ah {
	struct ib_ah ibah;
	struct rdma_ah_attr attr;
};

void fake_queues_init(struct fake_device *fake);

#endif
