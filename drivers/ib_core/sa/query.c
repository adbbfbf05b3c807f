// SPDX-License-Identifier: GPL-2.0
/* Carries a query of any kind to the SA, and brings back exactly one outcome. */
#include <linux/random.h>
#include <linux/xarray.h>

#include "sa/internal.h"

/* A query's time is cut into this many waits, with the request repeated after each. */
#define SA_RETRIES 10UL

/* Running queries. IDs are not reused soon, so a late cancel cannot hit a newer query. */
static DEFINE_XARRAY_FLAGS(sa_queries, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
static u32 sa_next_id;
static atomic_t sa_last_tid;

/* The SA may still hold transactions from before a reload. */
void sa_query_init(void)
{
	atomic_set(&sa_last_tid, get_random_u32());
}

static void sa_client_put(struct ib_sa_client *client)
{
	if (client && !atomic_dec_return(&client->users))
		complete(&client->comp);
}

void ib_sa_register_client(struct ib_sa_client *client)
{
	init_completion(&client->comp);
	atomic_set(&client->users, 1);
}
EXPORT_SYMBOL(ib_sa_register_client);

/* Waits until the callbacks of all the client's queries have returned. */
void ib_sa_unregister_client(struct ib_sa_client *client)
{
	if (atomic_dec_return(&client->users))
		wait_for_completion(&client->comp);
}
EXPORT_SYMBOL(ib_sa_unregister_client);

/* Any context. @query may be long gone: it is only looked into while the table still has it. */
void ib_sa_cancel_query(int id, struct ib_sa_query *query)
{
	guard(spinlock_irqsave)(&sa_queries.xa_lock);
	if (query && id >= 0 && query == xa_load(&sa_queries, id))
		ib_cancel_mad(query->buf);
}
EXPORT_SYMBOL(ib_sa_cancel_query);

static int sa_query_publish(struct ib_sa_query *query, gfp_t gfp)
{
	int err;

	guard(spinlock_irqsave)(&sa_queries.xa_lock);
	err = __xa_alloc_cyclic(&sa_queries, &query->id, query, xa_limit_31b, &sa_next_id, gfp);
	return err < 0 ? err : 0;
}

static void sa_query_withdraw(struct ib_sa_query *query)
{
	guard(spinlock_irqsave)(&sa_queries.xa_lock);
	__xa_erase(&sa_queries, query->id);
}

/* IBA 15.2.1.1: the class-specific half of a response's status. */
static const char *sa_status_text(u16 status)
{
	static const char * const texts[] = {
		[1] = "out of resources",
		[2] = "request invalid",
		[3] = "no records",
		[4] = "too many records",
		[5] = "invalid GID",
		[6] = "too few components",
		[7] = "request denied",
	};
	u8 code = status >> 8;

	if (code && code < ARRAY_SIZE(texts))
		return texts[code];
	return status & IB_MGMT_MAD_STATUS_BUSY ? "busy" : "not served";
}

/* The agent registers no class, so all that reaches it answers one of its requests. */
void sa_query_answered(struct ib_mad_agent *agent, struct ib_mad_send_buf *buf,
		       struct ib_mad_recv_wc *wc)
{
	if (buf) {
		struct ib_sa_mad *response = (struct ib_sa_mad *)wc->recv_buf.mad;
		u16 asked = be16_to_cpu(((struct ib_mad_hdr *)buf->mad)->attr_id);
		u16 answered = be16_to_cpu(response->mad_hdr.attr_id);
		u16 status = be16_to_cpu(response->mad_hdr.status);
		struct ib_sa_query *query = buf->context[0];
		const struct why_subject *why = why_sa(agent->device, agent->port_num, query->id);
		int err = 0;

		if (status)
			err = refuse(why, -EINVAL,
				     "the SA at LID %u answered for attribute %#x with status %#x (%s)",
				     query->route->sm_lid, asked, status, sa_status_text(status));
		else if (answered != asked)
			err = refuse(why, -EINVAL,
				     "the SA at LID %u answered with attribute %#x, not %#x",
				     query->route->sm_lid, answered, asked);
		query->answer(query, err, response);
	}
	ib_free_recv_mad(wc);
}

void sa_query_ended(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	struct ib_sa_query *query = wc->send_buf->context[0];
	const struct why_subject *why = why_sa(agent->device, agent->port_num, query->id);
	int err = 0;

	sa_query_withdraw(query);
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		err = -EINTR;
	else if (wc->status == IB_WC_RESP_TIMEOUT_ERR)
		err = refuse(why, -ETIMEDOUT, "the SA at LID %u answered none of %d requests",
			     query->route->sm_lid, wc->send_buf->retries + 1);
	else if (wc->status != IB_WC_SUCCESS)
		err = refuse(why, -EIO, "the request to the SA at LID %u failed with \"%s\"",
			     query->route->sm_lid, ib_wc_status_msg(wc->status));
	/* A send succeeds only by being answered, and then the answer has been given. */
	if (err)
		query->answer(query, err, NULL);

	/* The buffer keeps the agent, and so the address handle's PD, from going away. */
	sa_route_put(query->route);
	ib_free_send_mad(query->buf);
	sa_client_put(query->client);
	kfree(query);
}

static void sa_query_compose(struct ib_sa_query *query, const struct sa_request *request)
{
	u64 tid = (u64)query->route->agent->hi_tid << 32 | (u32)atomic_inc_return(&sa_last_tid);
	struct ib_mad_send_buf *buf = query->buf;
	struct ib_sa_mad *mad = buf->mad;

	mad->mad_hdr = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_ADM,
		.class_version = IB_SA_CLASS_VERSION,
		.method = request->method,
		.tid = cpu_to_be64(tid),
		.attr_id = cpu_to_be16(request->attribute),
	};
	mad->sa_hdr.comp_mask = request->comp_mask;
	memcpy(mad->data, request->record, request->size);

	buf->ah = query->route->ah;
	buf->context[0] = query;
	buf->retries = min(request->timeout_ms, SA_RETRIES);
	buf->timeout_ms = clamp(request->timeout_ms / SA_RETRIES, 1UL, (unsigned long)INT_MAX);
}

/**
 * sa_query_start() - Send a request to a port's SA
 * @query: with its answer and client set
 * @device: the device
 * @port: the port
 * @request: what to ask
 * @gfp: how to allocate
 *
 * Context: Any that @gfp allows.
 * Return: the query's ID, after which @query may be answered and freed at any moment; or an errno,
 * -EAGAIN if the port has no subnet manager yet, with @query still the caller's.
 */
int sa_query_start(struct ib_sa_query *query, struct ib_device *device, u32 port,
		   const struct sa_request *request, gfp_t gfp)
{
	struct sa_route *route = sa_route_get(device, port);
	int err, id;

	if (IS_ERR(route))
		return PTR_ERR(route);
	query->route = route;

	query->buf = ib_create_send_mad(route->agent, be32_to_cpu(IB_QP1), route->pkey_index, false,
					IB_MGMT_SA_HDR, IB_MGMT_SA_DATA, gfp, IB_MGMT_BASE_VERSION);
	if (IS_ERR(query->buf)) {
		sa_route_put(route);
		return PTR_ERR(query->buf);
	}
	sa_query_compose(query, request);

	err = sa_query_publish(query, gfp);
	if (err)
		goto free_buf;
	id = query->id;

	if (query->client)
		atomic_inc(&query->client->users);
	err = ib_post_send_mad(query->buf, NULL);
	if (!err)
		return id;

	sa_client_put(query->client);
	sa_query_withdraw(query);
free_buf:
	sa_route_put(route);
	ib_free_send_mad(query->buf);
	return err;
}
