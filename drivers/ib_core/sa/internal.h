/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the SA client share.
 *
 * Lock order: the table of queries -> the MAD layer's lock. &sa_port.refresh_lock -> &sa_port.lock.
 * Callbacks run with none of them held.
 */
#ifndef IB_CORE_SA_INTERNAL_H
#define IB_CORE_SA_INTERNAL_H

#include <linux/kref.h>
#include <rdma/ib_sa.h>
#include <verbena/why.h>

#include "sa/sa.h"

#ifdef HAVE_SA_PATH_COUNT_UNSIGNED
#define sa_path_count unsigned int
#else
#define sa_path_count int
#endif

/* The way to a port's subnet manager. The port holds a reference, and so does each query. */
struct sa_route {
	struct kref refs;
	struct ib_mad_agent *agent;
	struct ib_ah *ah;
	u16 pkey_index;
	u32 sm_lid;
};

/**
 * struct ib_sa_query - A request to the SA, of any kind
 * @answer: called exactly once if the query starts: with 0 and the response, with -EINVAL and a
 *	response that reports a failure, or with another errno and NULL
 * @client: who waits for it when unregistering, or NULL
 * @route: where it went
 * @buf: its MAD
 * @id: its number, for cancelling
 *
 * Each kind puts this first in a structure from kmalloc(), which is freed when the query is over.
 */
struct ib_sa_query {
	void (*answer)(struct ib_sa_query *query, int status, struct ib_sa_mad *response);
	struct ib_sa_client *client;
	struct sa_route *route;
	struct ib_mad_send_buf *buf;
	u32 id;
};

/**
 * struct sa_request - What to ask
 * @method: the method
 * @attribute: the IB_SA_ATTR_ identifier
 * @comp_mask: the components of @record that count
 * @record: the attribute, as on the wire
 * @size: its size, at most IB_MGMT_SA_DATA
 * @timeout_ms: about how long to keep trying
 */
struct sa_request {
	u8 method;
	u16 attribute;
	ib_sa_comp_mask comp_mask;
	const void *record;
	size_t size;
	unsigned long timeout_ms;
};

#define why_sa(device, port, id) why_object(device, port, WHY_SA, id)

/* port.c. Any context. */
struct sa_route *sa_route_get(struct ib_device *device, u32 port);
void sa_route_put(struct sa_route *route);
u8 sa_path_bits_mask(struct ib_device *device, u32 port);

/* query.c */
void sa_query_init(void);
int sa_query_start(struct ib_sa_query *query, struct ib_device *device, u32 port,
		   const struct sa_request *request, gfp_t gfp);
void sa_query_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		       struct ib_mad_recv_wc *wc);
void sa_query_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc);

#endif
