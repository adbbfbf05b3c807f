/* SPDX-License-Identifier: GPL-2.0 */
/* One RoCE port under management. The lock order is in cache/table.h. */
#ifndef IB_CORE_ROCE_PORT_H
#define IB_CORE_ROCE_PORT_H

#include "cache/table.h"

/**
 * struct roce_port - A port whose GIDs follow its netdevs; roce_lock protects all of it
 * @node: its place among all such ports
 * @table: its GIDs
 * @announce: the first filling is over, so changes raise IB_EVENT_GID_CHANGE
 * @incomplete: a GID that belongs in @table could not be added
 */
struct roce_port {
	struct list_head node;
	struct ib_gid_table *table;
	bool announce;
	bool incomplete;
};

/* The caller holds roce_lock. A @netdev here is only compared, and may have been freed. */
bool roce_port_depends_on(struct roce_port *port, const struct net_device *netdev);
void roce_port_add_address(struct roce_port *port, const struct net_device *netdev,
			   const union ib_gid *gid);
void roce_port_remove_address(struct roce_port *port, struct net_device *netdev,
			      const union ib_gid *gid);
void roce_port_remove_netdev(struct roce_port *port, const struct net_device *netdev);
/* The caller holds the RTNL too. */
void roce_port_reconcile(struct roce_port *port);

/* Waits until every change to the network that has been reported has reached the tables. */
void roce_flush(void);

#endif
