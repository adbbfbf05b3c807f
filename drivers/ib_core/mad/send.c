// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a send, from its buffer to its one completion.
 *
 * An active send is queued, on the device, or waiting on its timer. Whatever settles its outcome
 * first calls mad_send_end(), which takes it out of every index. Its owner is told once the device
 * and the receive handler have let go of it, in process context and with no lock held.
 */
#include <rdma/ib_cache.h>

#include "mad/internal.h"
#include "mad/trace.h"
#include "security/security.h"

#define awaiting_send(n) rb_entry(n, struct mad_send, await_node)

static bool mad_send_awaits_ack(const struct mad_send *send)
{
	return send->acked < send->pub.seg_count;
}

static bool mad_send_awaits_peer(const struct mad_send *send)
{
	return send->wants_response || mad_send_awaits_ack(send);
}

static int mad_send_cmp(const void *key, const struct rb_node *node)
{
	return memcmp(key, &awaiting_send(node)->key, sizeof(struct mad_key));
}

static bool mad_send_less(struct rb_node *a, const struct rb_node *b)
{
	return mad_send_cmp(&awaiting_send(a)->key, b) < 0;
}

/*
 * We choose a request's transaction ID, and may be answered by a peer that it was redirected to.
 * A response's was chosen by its peer, and is unique only there.
 */
static void mad_send_key(struct mad_key *key, const struct ib_mad_hdr *hdr, bool response,
			 const struct mad_addr *peer)
{
	mad_key_init(key, hdr, response, response ? peer : NULL, 0);
}

/* Did the answer come back to the address that the request left from? */
static bool mad_send_came_home(const struct mad_send *send, const struct mad_addr *from)
{
	const struct mad_qp *qp = send->agent->qp;
	u8 lmc = 0;

	if (send->addr.global != from->global)
		return false;
	if (from->global)
		return !memcmp(&send->addr.local_gid, &from->local_gid, sizeof(from->local_gid));
	ib_get_cached_lmc(qp->device, qp->port, &lmc);
	return !((send->addr.path_bits ^ from->path_bits) & (BIT(lmc) - 1));
}

/* Finds the active send that @recv answers or acknowledges. */
struct mad_send *mad_send_find(struct mad_agent *agent, const struct mad_recv *recv,
			       const struct mad_addr *from)
{
	const struct ib_mad_hdr *hdr = &recv->mad.mad_hdr;
	struct rb_node *node;
	struct mad_key key;

	lockdep_assert_held(&agent->qp->lock);
	mad_send_key(&key, hdr, !ib_response_mad(hdr), from);
	rb_for_each(node, &key, &agent->awaiting, mad_send_cmp)
		if (key.response || mad_send_came_home(awaiting_send(node), from))
			return awaiting_send(node);
	return NULL;
}

/* Settles the outcome, unless it is settled already. */
void mad_send_end(struct mad_send *send, enum ib_wc_status status, u32 vendor_err)
{
	struct mad_qp *qp = send->agent->qp;

	lockdep_assert_held(&qp->lock);
	if (send->phase != MAD_SEND_ACTIVE)
		return;

	send->phase = MAD_SEND_ENDED;
	send->status = status;
	send->vendor_err = vendor_err;
	trace_mad_send_end(send);

	mad_timer_stop(qp, &send->timer);
	if (!RB_EMPTY_NODE(&send->await_node))
		rb_erase(&send->await_node, &send->agent->awaiting);
	list_del(&send->agent_node);
	list_del_init(&send->queue_node);
	if (!send->pins)
		list_add_tail(&send->queue_node, &qp->ended);
}

/* If the send has nothing left to transmit, starts its wait for the peer afresh, or ends it. */
void mad_send_wait(struct mad_send *send)
{
	unsigned int ms = send->pub.timeout_ms;
	struct mad_qp *qp = send->agent->qp;

	if (send->pins || !list_empty(&send->queue_node))
		return;

	if (mad_send_awaits_ack(send))
		ms = min_not_zero(ms, qp->limits.rmpp_ack_ms);
	if (mad_send_awaits_peer(send))
		mad_timer_start(qp, &send->timer, ms);
	else
		mad_send_end(send, IB_WC_SUCCESS, 0);
}

void mad_send_unpin(struct mad_send *send)
{
	lockdep_assert_held(&send->agent->qp->lock);
	send->pins--;
	if (send->phase == MAD_SEND_ACTIVE)
		mad_send_wait(send);
	else if (!send->pins)
		list_add_tail(&send->queue_node, &send->agent->qp->ended);
}

/* Gives up on this attempt as if the network had lost it. A retry may fare better. */
void mad_send_lose(struct mad_send *send)
{
	list_del_init(&send->queue_node);
	if (mad_send_awaits_peer(send))
		mad_send_wait(send);
	else
		mad_send_end(send, IB_WC_GENERAL_ERR, 0);
}

/* Goes back to the first packet that the peer may lack. False if there is none to send. */
bool mad_send_rewind(struct mad_send *send)
{
	if (!send->segments)
		return true;
	send->next_segment = send->acked + 1;
	return mad_rmpp_may_send(send);
}

/* Transmits now if the device has room, and otherwise in turn. */
void mad_send_queue(struct mad_send *send)
{
	struct mad_qp *qp = send->agent->qp;

	mad_timer_stop(qp, &send->timer);
	if (list_empty(&send->queue_node))
		list_add_tail(&send->queue_node, &qp->backlog);
	mad_qp_transmit(qp);
}

static void mad_send_expire(struct mad_timer *timer)
{
	struct mad_send *send = container_of(timer, struct mad_send, timer);

	if (send->retries_left && mad_send_rewind(send)) {
		send->retries_left--;
		send->pub.retries++;
		send->strikes = 0;
		mad_send_queue(send);
		return;
	}

	if (mad_send_awaits_ack(send))
		mad_explain(&send->agent->why, &send->mad.mad_hdr, -ETIMEDOUT,
			    "no RMPP ACK past segment %u of %d after %d retries", send->acked,
			    send->pub.seg_count, send->pub.retries);
	else
		mad_explain(&send->agent->why, &send->mad.mad_hdr, -ETIMEDOUT,
			    "no answer within %u ms, after %d retries", send->pub.timeout_ms,
			    send->pub.retries);
	mad_send_end(send, IB_WC_RESP_TIMEOUT_ERR, 0);
}

/* Hands the next ended send back: from here on its owner may post it again, or free it. */
static struct mad_agent *mad_send_pop_ended(struct mad_qp *qp, struct ib_mad_send_wc *wc)
{
	struct mad_send *send;

	guard(spinlock_irqsave)(&qp->lock);
	send = list_first_entry_or_null(&qp->ended, struct mad_send, queue_node);
	if (!send)
		return NULL;

	list_del_init(&send->queue_node);
	send->phase = MAD_SEND_IDLE;
	*wc = (struct ib_mad_send_wc){
		.send_buf = &send->pub,
		.status = send->status,
		.vendor_err = send->vendor_err,
	};
	return send->agent;
}

/* Calls the send handlers that are due. The caller keeps @qp alive, and holds no lock. */
void mad_send_report(struct mad_qp *qp)
{
	struct ib_mad_send_wc wc;
	struct mad_agent *agent;

	while ((agent = mad_send_pop_ended(qp, &wc))) {
		agent->pub.send_handler(&agent->pub, &wc);
		mad_agent_put(agent);
		cond_resched();
	}
}

static int mad_send_check(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = &send->mad.mad_hdr;
	struct mad_agent *agent = send->agent;
	int err = ibsec_agent_check(&agent->pub, send->pkey_index);

	if (err)
		return err;
	if (!agent->pub.send_handler)
		return refuse(&agent->why, -EINVAL, "an agent with no send handler cannot send");
	if (send->pub.timeout_ms && !agent->pub.recv_handler)
		return refuse(&agent->why, -EINVAL,
			      "an agent with no receive handler cannot wait for a response");
	if (agent->pub.rmpp_version && !ib_is_mad_class_rmpp(hdr->mgmt_class))
		return refuse(&agent->why, -EINVAL,
			      "an RMPP agent cannot send class %#x, which does not use RMPP",
			      hdr->mgmt_class);
	if (hdr->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return refuse(&agent->why, -EINVAL, "a directed-route SMP cannot go on QP%u",
			      agent->pub.qp->qp_num);
	if (!send->pub.ah)
		return refuse(&agent->why, -EINVAL, "the send buffer has no address handle");
	return 0;
}

static void mad_send_await(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = &send->mad.mad_hdr;
	int err = mad_addr_from_ah(&send->addr, send->pub.ah);

	/* It is sent all the same: the CM matches answers itself, and wants only the retries. */
	if (err) {
		mad_explain(&send->agent->why, hdr, err,
			    "its address handle cannot be queried, so no answer will match");
		return;
	}
	mad_send_key(&send->key, hdr, ib_response_mad(hdr), &send->addr);
	rb_add(&send->await_node, &send->agent->awaiting, mad_send_less);
}

static int mad_send_post(struct mad_send *send)
{
	struct mad_agent *agent = send->agent;
	struct mad_qp *qp = agent->qp;
	int err = mad_send_check(send);

	if (err)
		return err;

	guard(spinlock_irqsave)(&qp->lock);
	if (agent->leaving)
		return refuse(&agent->why, -ENODEV, "the agent is being unregistered");
	if (send->phase != MAD_SEND_IDLE)
		return refuse(&agent->why, -EINVAL, "the send buffer is already posted");

	refcount_inc(&agent->refs);
	list_add_tail(&send->agent_node, &agent->sends);
	send->phase = MAD_SEND_ACTIVE;
	send->wants_response = send->pub.timeout_ms;
	send->retries = send->pub.retries;
	send->retries_left = send->retries;
	send->pub.retries = 0;
	send->strikes = 0;
	send->acked = 0;
	send->next_segment = 1;

	RB_CLEAR_NODE(&send->await_node);
	if (mad_send_awaits_peer(send))
		mad_send_await(send);
	if (send->segments)
		send->window = mad_rmpp_first_window(send);

	mad_send_queue(send);
	mad_work_kick(qp);
	return 0;
}

/* Any context. Each buffer that is accepted gets exactly one call of the send handler. */
int ib_post_send_mad(struct ib_mad_send_buf *buf, struct ib_mad_send_buf **bad)
{
	int err = 0;

	while (buf && !err) {
		/* Once posted, the buffer may be freed at any moment. */
		struct ib_mad_send_buf *next = buf->next;

		err = mad_send_post(to_mad_send(buf));
		if (err && bad)
			*bad = buf;
		buf = next;
	}
	return err;
}
EXPORT_SYMBOL(ib_post_send_mad);

/* Any context. -EINVAL means that the send has ended: a race that callers expect to lose. */
int ib_modify_mad(struct ib_mad_send_buf *buf, u32 timeout_ms)
{
	struct mad_send *send;

	if (!buf)
		return -EINVAL;

	send = to_mad_send(buf);
	guard(spinlock_irqsave)(&send->agent->qp->lock);
	if (send->phase != MAD_SEND_ACTIVE)
		return -EINVAL;

	buf->timeout_ms = timeout_ms;
	if (timeout_ms)
		mad_send_wait(send);
	else
		mad_send_end(send, IB_WC_WR_FLUSH_ERR, 0);
	mad_work_kick(send->agent->qp);
	return 0;
}
EXPORT_SYMBOL(ib_modify_mad);

static int mad_send_check_layout(struct mad_agent *agent, bool rmpp, int hdr_len, int data_len,
				 u8 base_version)
{
	if (base_version == OPA_MGMT_BASE_VERSION &&
	    rdma_cap_opa_mad(agent->pub.device, agent->pub.port_num))
		return refuse(&agent->why, -EINVAL, "Omni-Path MADs are not implemented");
	if (hdr_len < 0 || data_len < 0)
		return refuse(&agent->why, -EINVAL,
			      "a MAD cannot have %d bytes of headers and %d of data", hdr_len,
			      data_len);
	if (!rmpp && data_len > IB_MGMT_MAD_SIZE - hdr_len)
		return refuse(&agent->why, -EINVAL,
			      "%d bytes of headers and %d of data exceed a MAD's %d without RMPP",
			      hdr_len, data_len, IB_MGMT_MAD_SIZE);
	if (rmpp && !ib_mad_kernel_rmpp_agent(&agent->pub))
		return refuse(&agent->why, -EINVAL, "the agent did not register for RMPP");
	if (rmpp && (hdr_len < IB_MGMT_RMPP_HDR || hdr_len >= IB_MGMT_MAD_SIZE))
		return refuse(&agent->why, -EINVAL,
			      "an RMPP segment's headers take %d to %d bytes, not %d",
			      IB_MGMT_RMPP_HDR, IB_MGMT_MAD_SIZE - 1, hdr_len);
	return 0;
}

static int mad_send_alloc_segments(struct mad_send *send, gfp_t gfp)
{
	struct ib_mad_send_buf *buf = &send->pub;

	buf->seg_size = IB_MGMT_MAD_SIZE - buf->hdr_len;
	buf->seg_rmpp_size = IB_MGMT_RMPP_DATA;
	buf->seg_count = DIV_ROUND_UP((unsigned int)buf->data_len, buf->seg_size) ?: 1;
	send->mad.rmpp_hdr = (struct ib_rmpp_hdr){
		.rmpp_version = IB_MGMT_RMPP_VERSION,
		.rmpp_type = IB_MGMT_RMPP_TYPE_DATA,
		.rmpp_rtime_flags = IB_MGMT_RMPP_FLAG_ACTIVE,
	};
	/* The size is a user's choice. */
	send->segments = kvcalloc(buf->seg_count, buf->seg_size, gfp | __GFP_NOWARN);
	return send->segments ? 0 : -ENOMEM;
}

struct ib_mad_send_buf *ib_create_send_mad(struct ib_mad_agent *owner, u32 remote_qpn,
					   u16 pkey_index, int rmpp, int hdr_len, int data_len,
					   gfp_t gfp, u8 base_version)
{
	struct mad_agent *agent = to_mad_agent(owner);
	int err = mad_send_check_layout(agent, rmpp, hdr_len, data_len, base_version);
	struct mad_send *send;

	if (err)
		return ERR_PTR(err);

	send = kzalloc(sizeof(*send), gfp);
	if (!send)
		return ERR_PTR(-ENOMEM);

	send->pub = (struct ib_mad_send_buf){
		.mad = &send->mad,
		.mad_agent = owner,
		.hdr_len = hdr_len,
		.data_len = data_len,
	};
	if (rmpp && mad_send_alloc_segments(send, gfp)) {
		kfree(send);
		return ERR_PTR(-ENOMEM);
	}
	send->agent = agent;
	send->remote_qpn = remote_qpn;
	send->pkey_index = pkey_index;
	INIT_LIST_HEAD(&send->queue_node);
	mad_timer_init(&send->timer, mad_send_expire);
	refcount_inc(&agent->refs);
	return &send->pub;
}
EXPORT_SYMBOL(ib_create_send_mad);

/* Any context, unless the buffer has RMPP segments: those may need to sleep. */
void ib_free_send_mad(struct ib_mad_send_buf *buf)
{
	struct mad_send *send = to_mad_send(buf);

	mad_agent_put(send->agent);
	if (send->segments)
		kvfree(send->segments);
	kfree(send);
}
EXPORT_SYMBOL(ib_free_send_mad);
