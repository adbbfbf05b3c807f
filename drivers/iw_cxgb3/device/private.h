/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of device/ share.
 *
 * Lock order: RTNL -> cxgb3's client mutex -> the list of adapters -> an adapter's event lock, its
 * doorbell lock, or the mutexes of cm/. The doorbell lock comes before a QP's.
 */
#ifndef T3_DEVICE_PRIVATE_H
#define T3_DEVICE_PRIVATE_H

#include "device/device.h"

/**
 * struct t3_events - What the device's clients are told
 * @lock: protects @open and @link_up
 * @netdevs: watches the ports' carrier and addresses
 * @open: the device is registered, and so can have events
 * @link_up: for each port, as last told
 */
struct t3_events {
	struct mutex lock;	/* see above */
	struct notifier_block netdevs;
	bool open;
	bool link_up[T3_MAX_PORTS];
};

/**
 * struct t3_doorbells - Recovery from a full doorbell FIFO
 * @lock: held to change &t3_dev.doorbells_paused and to act on that
 * @overdue: ends a pause if cxgb3 does not
 */
struct t3_doorbells {
	struct mutex lock;	/* see above */
	struct delayed_work overdue;
};

/**
 * struct t3_adapter - A &struct t3_dev, with what only device/ needs
 * @dev: first, for ib_alloc_device()
 * @node: on the list of adapters while @dev.lower is set
 * @arrival: registers the device
 * @departure: unregisters and frees it
 * @registered: only those two use this, and they never overlap
 * @departing: @departure has been queued. The list's lock protects this.
 * @events: see there
 * @doorbells: see there
 */
struct t3_adapter {
	struct t3_dev dev;
	struct list_head node;
	struct work_struct arrival;
	struct work_struct departure;
	bool registered;
	bool departing;
	struct t3_events events;
	struct t3_doorbells doorbells;
};

/* setup.c. Neither takes RTNL. Creating logs why it returns NULL. */
struct t3_adapter *t3_adapter_create(struct t3cdev *lower);
void t3_adapter_destroy(struct t3_adapter *adapter);

/* events.c. Opening and closing take RTNL. */
void t3_events_init(struct t3_adapter *adapter);
int t3_events_open(struct t3_adapter *adapter);
void t3_events_close(struct t3_adapter *adapter);
void t3_events_review_links(struct t3_adapter *adapter);
void t3_events_fatal(struct t3_adapter *adapter);

/* doorbells.c */
void t3_doorbells_init(struct t3_adapter *adapter);
void t3_doorbells_exit(struct t3_adapter *adapter);
void t3_doorbells_full(struct t3_adapter *adapter);
void t3_doorbells_drained(struct t3_adapter *adapter);
void t3_doorbells_lost(struct t3_adapter *adapter);

#endif
