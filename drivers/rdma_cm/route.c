// SPDX-License-Identifier: GPL-2.0
/* Gives an ID the path to its peer, from its transport or from its owner. */
#include <rdma/rdma_cm_ib.h>

#include "cma.h"

/* Return: the ID's primary path, blank and not yet counted; or NULL for lack of memory. */
struct sa_path_rec *cma_path_reset(struct cma_id *id)
{
	struct rdma_route *route = &id->pub.route;

	route->num_pri_alt_paths = 0;
	/* An answer from ibacm that had these but no primary path has left them behind. */
	kfree(no_free_ptr(route->path_rec_inbound));
	kfree(no_free_ptr(route->path_rec_outbound));
	kfree(route->path_rec);
	route->path_rec = kzalloc(sizeof(*route->path_rec), GFP_KERNEL);
	return route->path_rec;
}

void cma_route_done(struct cma_id *id, int status)
{
	id->query.status = status;
	cma_post(id, CMA_NOTICE_ROUTE);
}

void cma_route_done_in_call(struct cma_id *id)
{
	id->query.status = 0;
	cma_post_in_call(id, CMA_NOTICE_ROUTE);
}

/* Only on InfiniBand can a route fail after the call has returned. */
static void cma_explain_no_route(struct cma_id *id, int status)
{
	union ib_gid gid;

	rdma_read_gids(&id->pub, NULL, &gid);
	cma_refuse(id, status,
		   "the subnet administrator gave no path to %s (GID %pI6c, P_Key %#x): %s",
		   cma_addr_text(cma_dst(id)), &gid, ib_addr_get_pkey(cma_link(id)),
		   status == -ETIMEDOUT ? "it did not answer in time" :
					  "both ports must be active, and in that partition");
}

bool cma_route_event(struct cma_id *id, struct rdma_cm_event *event)
{
	event->status = id->query.status;
	event->event = event->status ? RDMA_CM_EVENT_ROUTE_ERROR : RDMA_CM_EVENT_ROUTE_RESOLVED;
	if (cma_step(id, event->status ? CMA_ROUTE_FAILED : CMA_ROUTE_FOUND))
		return false;
	if (event->status)
		cma_explain_no_route(id, event->status);
	return true;
}

/**
 * rdma_resolve_route() - Find the path to the peer
 * @pub: an ID whose address is resolved
 * @timeout_ms: how long to wait for the subnet administrator; not 0
 *
 * Context: Process.
 * Return: 0, and then ROUTE_RESOLVED or ROUTE_ERROR follows; or an error, and then neither does.
 */
int rdma_resolve_route(struct rdma_cm_id *pub, unsigned long timeout_ms)
{
	struct cma_id *id = to_cma(pub);
	u32 ticket;
	int err;

	if (!timeout_ms)
		return cma_refuse(id, -EINVAL, "%s needs a time-out above 0 ms", __func__);
	err = cma_step_call(id, CMA_RESOLVE_ROUTE);
	if (err)
		return err;

	ticket = cma_promise_begin(id);
	err = id->transport->resolve_route(id, timeout_ms);
	if (err)
		cma_step(id, CMA_ROUTE_FAILED);
	return cma_promise_end(id, ticket, err, RDMA_CM_EVENT_ROUTE_ERROR);
}
EXPORT_SYMBOL(rdma_resolve_route);

static int cma_adopt_path(struct cma_id *id, const struct sa_path_rec *given)
{
	struct sa_path_rec *path = cma_path_reset(id);

	if (!path)
		return -ENOMEM;
	*path = *given;
	return id->transport->adopt_path ? id->transport->adopt_path(id) : 0;
}

/* Takes the place of rdma_resolve_route() for an owner that knows the path. No event follows. */
int rdma_set_ib_path(struct rdma_cm_id *pub, struct sa_path_rec *path)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_step_call(id, CMA_SET_PATH);

	if (err)
		return err;
	err = cma_adopt_path(id, path);
	pub->route.num_pri_alt_paths = !err;
	cma_step(id, err ? CMA_ROUTE_FAILED : CMA_ROUTE_FOUND);
	return err;
}
EXPORT_SYMBOL(rdma_set_ib_path);
