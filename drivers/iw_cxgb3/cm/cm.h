/* SPDX-License-Identifier: GPL-2.0 */
/* What the module and the device ask of the connection manager. */
#ifndef T3_CM_H
#define T3_CM_H

#include "t3.h"

/* iw_connect, iw_accept, iw_reject, iw_create_listen and iw_destroy_listen. */
extern const struct ib_device_ops t3_cm_ops;
/* For &cxgb3_client.handlers. */
extern cxgb3_cpl_handler_func t3_cm_handlers[NUM_CPL_CMDS];

/* Around the module's life as a client of cxgb3. */
int t3_cm_module_init(void);
void t3_cm_module_exit(void);

/* Before the device is registered, and after it is unregistered. */
int t3_cm_init(struct t3_dev *dev);
void t3_cm_exit(struct t3_dev *dev);

/*
 * For unloading the module, while the adapter still works: refuses new connections, aborts those
 * that there are, stops the listeners, and waits a bounded time for the adapter to confirm.
 */
void t3_cm_quiesce(struct t3_dev *dev);

/*
 * After &t3_dev.dead is set, and while &t3_dev.lower still is: ends every connection and listener
 * without the adapter, with its last event, and gives cxgb3 back its IDs and neighbours. Later
 * calls from iw_cm fail or do nothing. It may sleep, but can run under RTNL, so it waits for
 * neither that nor a ULP. A second call does nothing.
 */
void t3_cm_sever(struct t3_dev *dev);

#endif
