/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The port mapper, as the rest of iw_cm sees it.
 *
 * An iWARP adapter shares its IP address with the host, but not its TCP stack. So iwpmd reserves
 * a host port for each ID, and asks the peer's iwpmd which port stands for the one that we want.
 * Where either daemon is missing or fails, ports are used as they are.
 */
#ifndef IW_CM_PORTMAP_H
#define IW_CM_PORTMAP_H

#include <rdma/iw_cm.h>

struct portmap_mapping;

int portmap_init(void);
void portmap_exit(void);

/* Both set the ID's mapped addresses, and *@mapping if there is one. Only -ENOMEM fails them. */
int portmap_map_listener(struct iw_cm_id *id, struct portmap_mapping **mapping);
int portmap_map_connection(struct iw_cm_id *id, struct portmap_mapping **mapping);
/* @mapping may be NULL. */
void portmap_unmap(struct iw_cm_id *id, struct portmap_mapping *mapping);

/* Sets the addresses that the owner sees, in a request and in its ID, from those on the wire. */
void portmap_translate_request(const struct iw_cm_id *listener, struct iw_cm_id *id,
			       struct iw_cm_event *request);

#endif
