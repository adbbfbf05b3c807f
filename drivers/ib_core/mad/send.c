// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a send, from being posted to its one completion.
 *
 * An active send is queued, on the device, or waiting on its timer. Whatever settles its outcome
 * first calls mad_send_end(), which takes it out of every index. Its owner is told once the device
 * and the receive handler have let go of it, in process context and with no lock held.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_smi.h>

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
 * A response's was chosen by its peer, and is unique only there. A directed route has no address.
 */
static void mad_send_key(struct mad_key *key, const struct ib_mad_hdr *hdr, bool response,
			 const struct mad_addr *peer)
{
	mad_key_init(key, hdr, response, response && !mad_is_directed(hdr) ? peer : NULL, 0);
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
		if (key.response || mad_is_directed(hdr) ||
		    mad_send_came_home(awaiting_send(node), from))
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

	lockdep_assert_held(&qp->lock);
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
	if (send->local) {
		mad_local_queue(send);
		return;
	}
	if (list_empty(&send->queue_node))
		list_add_tail(&send->queue_node, &qp->backlog);
	mad_qp_transmit(qp);
}

void mad_send_expire(struct mad_timer *timer)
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
static struct mad_agent *mad_send_pop_ended(struct mad_qp *qp, struct ib_mad_send_wc *wc,
					    struct ib_ah **own_ah)
{
	struct mad_send *send;

	guard(spinlock_irqsave)(&qp->lock);
	send = list_first_entry_or_null(&qp->ended, struct mad_send, queue_node);
	if (!send)
		return NULL;

	list_del_init(&send->queue_node);
	send->phase = MAD_SEND_IDLE;
	*own_ah = send->owns_ah ? send->ah : NULL;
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
	struct ib_ah *own_ah;

	while ((agent = mad_send_pop_ended(qp, &wc, &own_ah))) {
		if (own_ah)
			rdma_destroy_ah(own_ah, RDMA_DESTROY_AH_SLEEPABLE);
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
	if (mad_is_directed(hdr) && agent->pub.qp->qp_type != IB_QPT_SMI)
		return refuse(&agent->why, -EINVAL, "a directed-route SMP cannot go on QP%u",
			      agent->pub.qp->qp_num);
	if (!send->pub.ah)
		return refuse(&agent->why, -EINVAL, "the send buffer has no address handle");
	return 0;
}

static void mad_send_await(struct mad_send *send)
{
	const struct ib_mad_hdr *hdr = &send->mad.mad_hdr;
	int err = mad_is_directed(hdr) ? 0 : mad_addr_from_ah(&send->addr, send->ah);

	/* It is sent all the same: the CM matches answers itself, and wants only the retries. */
	if (err) {
		mad_explain(&send->agent->why, hdr, err,
			    "its address handle cannot be queried, so no answer will match");
		return;
	}
	mad_send_key(&send->key, hdr, ib_response_mad(hdr), &send->addr);
	rb_add(&send->await_node, &send->agent->awaiting, mad_send_less);
}

/* Takes a directed-route SMP its first step. Retries repeat the result. */
static int mad_send_route(struct mad_send *send)
{
	const struct ib_smp *smp = (const struct ib_smp *)send->bytes;
	struct mad_agent *agent = send->agent;
	struct smi_node node;
	struct smi_hop hop;

	send->local = false;
	if (!mad_is_directed(&send->mad.mad_hdr) || send->relayed)
		return 0;

	node = mad_smi_node(agent->qp, 0);
	hop = smi_send(&send->mad.mad_hdr, &node);
	if (hop.way == SMI_DISCARD) {
		mad_explain(&agent->why, &send->mad.mad_hdr, -EINVAL,
			    "not sent, with hop pointer %u of %u: %s", smp->hop_ptr, smp->hop_cnt,
			    hop.fault);
		return -EINVAL;
	}
	send->local = hop.way == SMI_LOCAL;
	if (node.is_switch)
		send->exit_port = hop.port;
	return 0;
}

/* On success the send has @own_ah, which may be NULL. */
static int mad_send_start(struct mad_send *send, struct ib_ah *own_ah)
{
	struct mad_agent *agent = send->agent;
	struct mad_qp *qp = agent->qp;
	int err;

	guard(spinlock_irqsave)(&qp->lock);
	if (agent->leaving)
		return refuse(&agent->why, -ENODEV, "the agent is being unregistered");
	if (send->phase != MAD_SEND_IDLE)
		return refuse(&agent->why, -EINVAL, "the send buffer is already posted");
	err = mad_send_route(send);
	if (err)
		return err;

	refcount_inc(&agent->refs);
	list_add_tail(&send->agent_node, &agent->sends);
	send->phase = MAD_SEND_ACTIVE;
	send->ah = own_ah ?: send->pub.ah;
	send->owns_ah = own_ah;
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

/*
 * mthca and mlx4 forward traps with an address handle that they may destroy as soon as the post
 * returns, trusting that it has been read by then. But a send can wait for a slot, or be repeated
 * after a fault. Such drivers' agents only ever send, and every agent like that gets a copy.
 */
static struct ib_ah *mad_send_copy_ah(struct mad_send *send)
{
	struct mad_agent *agent = send->agent;
	struct ib_device *device = agent->pub.device;
	struct rdma_ah_attr attr = {};
	int err;

	if (agent->pub.recv_handler || agent->is_replier ||
	    !rdma_protocol_ib(device, agent->pub.port_num) || !device->ops.query_ah)
		return NULL;

	err = rdma_query_ah(send->pub.ah, &attr);
	return err ? ERR_PTR(err) : rdma_create_ah(send->pub.ah->pd, &attr, 0);
}

static int mad_send_post(struct mad_send *send)
{
	int err = mad_send_check(send);
	struct ib_ah *own_ah;

	if (err)
		return err;
	own_ah = mad_send_copy_ah(send);
	if (IS_ERR(own_ah))
		return PTR_ERR(own_ah);

	err = mad_send_start(send, own_ah);
	if (err && own_ah)
		rdma_destroy_ah(own_ah, 0);
	return err;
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
