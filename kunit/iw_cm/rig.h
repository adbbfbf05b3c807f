/* SPDX-License-Identifier: GPL-2.0 */
/* A fake iWARP driver below iw_cm and an owner above it, which both write down what they see. */
#ifndef KUNIT_IW_CM_RIG_H
#define KUNIT_IW_CM_RIG_H

#include "ib_core/fake/device.h"
#include "id.h"

#define IW_RIG_PATIENCE (30 * HZ)
#define IW_RIG_IDS 16
#define IW_RIG_HERE 0xc0000201
#define IW_RIG_THERE 0xc0000202

/**
 * struct iw_rig - The fixture
 * @device: the device
 * @pd: for @qp
 * @cq: for @qp
 * @qp: the one QP that the driver knows
 * @qp_refs: the references that iw_cm holds on it
 * @driver_error: what listen, connect and accept return
 * @backlog: what the driver was last told
 * @on_event: runs in the owner's callback, and gives its result
 * @gate: what iw_rig_block() waits for
 * @blocked: completed by iw_rig_block()
 * @event: the last event that the owner got
 * @data: its private data
 * @ids: the IDs that the owner has, which are destroyed when the test ends
 * @lock: protects @ids and @log
 * @log: a word for each call of the driver, and in capitals for each event
 */
struct iw_rig {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	atomic_t qp_refs;
	int driver_error;
	int backlog;
	int (*on_event)(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event);
	struct completion gate;
	struct completion blocked;
	struct iw_cm_event event;
	char data[U8_MAX + 1];
	struct iw_cm_id *ids[IW_RIG_IDS];
	spinlock_t lock;	/* see above */
	char log[256];
};

int iw_rig_init(struct kunit *test);
void iw_rig_exit(struct kunit *test);

void iw_rig_address(struct sockaddr_storage *addr, u32 host, u16 port);
const char *iw_rig_print(struct kunit *test, const void *addr);

/* A new ID, from port 1000 here to port 2000 there. It goes into the first free place in ids. */
struct iw_cm_id *iw_rig_id(struct kunit *test);
void iw_rig_destroy(struct iw_rig *rig, struct iw_cm_id *id);
int iw_rig_connect(struct iw_rig *rig, struct iw_cm_id *id);
int iw_rig_accept(struct iw_rig *rig, struct iw_cm_id *id);

/* Reports an event with interrupts off, from port 3000 there to the ID's mapped port here. */
int iw_rig_report(struct iw_cm_id *id, enum iw_cm_event_type type, int status, const char *data);
/* An on_event that stays in the callback until the gate opens. */
int iw_rig_block(struct iw_rig *rig, struct iw_cm_id *id, struct iw_cm_event *event);
/* Waits for every event to be delivered, then returns the log and starts a new one. */
const char *iw_rig_log(struct kunit *test);

#define EXPECT_LOG(words) KUNIT_EXPECT_STREQ(test, iw_rig_log(test), words)

#endif
