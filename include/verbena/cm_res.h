/* SPDX-License-Identifier: GPL-2.0 */
/* How rdma_cm shows an ID to resource tracking, without ib_core knowing its private layout. */
#ifndef VERBENA_CM_RES_H
#define VERBENA_CM_RES_H

#include <rdma/rdma_cm.h>
#include <rdma/restrack.h>

/* The numbers that netlink reports as RDMA_NLDEV_ATTR_RES_STATE, and `rdma` turns into names. */
enum verbena_cm_state {
	VERBENA_CM_IDLE,
	VERBENA_CM_ADDR_QUERY,
	VERBENA_CM_ADDR_RESOLVED,
	VERBENA_CM_ROUTE_QUERY,
	VERBENA_CM_ROUTE_RESOLVED,
	VERBENA_CM_CONNECT,
	VERBENA_CM_DISCONNECT,
	VERBENA_CM_ADDR_BOUND,
	VERBENA_CM_LISTEN,
	VERBENA_CM_DEVICE_REMOVAL,
	VERBENA_CM_DESTROYING,
};

/**
 * struct verbena_cm_res - An rdma_cm ID as resource tracking sees it
 * @res: set up with rdma_restrack_new() and ended with rdma_restrack_del(), like any other
 * @id: the ID; its device must not change between being added and deleted
 * @state: its state
 * @qp_num: the number of its QP, or 0
 *
 * rdma_cm writes @state and @qp_num with WRITE_ONCE(); netlink reads them with no lock.
 */
struct verbena_cm_res {
	struct rdma_restrack_entry res;
	struct rdma_cm_id *id;
	enum verbena_cm_state state;
	u32 qp_num;
};

#ifndef VERBENA_STOCK_CORE
/* Takes the place of rdma_restrack_add(), which ignores CM IDs: they could be a stock rdma_cm's. */
void verbena_restrack_add_cm_id(struct verbena_cm_res *cm);
#else
/* A stock ib_core would take the ID for one of its own rdma_cm's, so it stays untracked. */
static inline void verbena_restrack_add_cm_id(struct verbena_cm_res *cm)
{
}
#endif

#endif
