// SPDX-License-Identifier: GPL-2.0
/* Moves messages between a port's MAD agent and the rest of the CM. */
#include <private/core.h>
#include <rdma/ib_cache.h>

#include "cm.h"
#include "trace.h"

/* Context: Any. */
bool cm_port_is_active(const struct cm_port *port)
{
	enum ib_port_state state;

	return rcu_access_pointer(port->agent) &&
	       !ib_get_cached_port_state(port->dev->ibdev, port->number, &state) &&
	       state == IB_PORT_ACTIVE;
}

static void cm_port_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	const struct ib_mad_hdr *header = wc->send_buf->mad;
	struct cm_port *port = agent->context;

	/* It is as good as lost on the wire, and is made good in the same way. */
	if (wc->status != IB_WC_SUCCESS)
		refuse(why_cm_port(port, 0), 0, "%s not sent: the adapter reports \"%s\"",
		       cm_msg_name(be16_to_cpu(header->attr_id) - CM_FIRST_ATTR_ID),
		       ib_wc_status_msg(wc->status));
	rdma_destroy_ah(wc->send_buf->ah, 0);
	ib_free_send_mad(wc->send_buf);
	cm_quota_return(&port->dev->unsent);
}

static int cm_port_post(struct ib_mad_agent *agent, const struct cm_route *route, u32 qpn,
			const struct cm_msg *msg)
{
	struct rdma_ah_attr ah_attr = route->ah_attr;
	struct ib_mad_send_buf *buf;
	int err;

	buf = ib_create_send_mad(agent, qpn, route->pkey_index, 0, IB_MGMT_MAD_HDR,
				 IB_MGMT_MAD_DATA, GFP_ATOMIC, IB_MGMT_BASE_VERSION);
	if (IS_ERR(buf))
		return PTR_ERR(buf);
	cm_msg_encode(msg, buf->mad);

	buf->ah = rdma_create_ah(agent->qp->pd, &ah_attr, 0);
	err = PTR_ERR_OR_ZERO(buf->ah);
	if (err)
		goto free_buf;
	trace_ib_cm_send(route->port, msg);
	err = ib_post_send_mad(buf, NULL);
	if (!err)
		return 0;

	rdma_destroy_ah(buf->ah, 0);
free_buf:
	ib_free_send_mad(buf);
	return err;
}

/**
 * cm_port_send() - Send a message once
 * @route: the way to the peer
 * @qpn: the QP of the peer's CM
 * @msg: the message
 *
 * Context: Does not sleep.
 * Return: 0, -EINVAL if the device has been removed, -ENOBUFS at %CM_MAX_UNSENT, or an error
 * of the driver or the MAD layer.
 */
int cm_port_send(const struct cm_route *route, u32 qpn, const struct cm_msg *msg)
{
	const char *name = cm_msg_name(msg->type);
	struct cm_port *port = route->port;
	struct why_subject *subject = why_cm_port(port, msg->local_id);
	struct ib_mad_agent *agent;
	int err;

	guard(rcu)();
	agent = rcu_dereference(port->agent);
	if (!agent)
		return refuse(subject, -EINVAL, "%s not sent: the device has been removed", name);
	if (!cm_quota_take(&port->dev->unsent))
		return refuse(subject, -ENOBUFS, "%s not sent: %d others wait for the device",
			      name, port->dev->unsent.limit);
	err = cm_port_post(agent, route, qpn, msg);
	if (err) {
		cm_quota_return(&port->dev->unsent);
		return refuse(subject, err,
			      "%s not sent: the port did not take it, or its address (LID %u, GID %pI6c)",
			      name, rdma_ah_get_dlid(&route->ah_attr), &route->peer_gid);
	}
	cm_count(port, CM_TX_MSGS, msg->type);
	return 0;
}

void cm_rx_free(struct cm_rx *rx)
{
	cm_device_put(rx->port->dev);
	kmem_cache_free(cm_rx_cache, rx);
}

#define CM_PEER_TEXT 48

static const char *cm_rx_peer(const struct cm_rx *rx, char text[CM_PEER_TEXT])
{
	if (!rdma_protocol_roce(rx->port->dev->ibdev, rx->port->number))
		snprintf(text, CM_PEER_TEXT, "LID %u", rx->wc.slid);
	else if (ib_get_rdma_header_version(&rx->grh) == 4)
		snprintf(text, CM_PEER_TEXT, "%pI4", &rx->grh.roce4grh.saddr);
	else
		snprintf(text, CM_PEER_TEXT, "%pI6c", &rx->grh.ibgrh.sgid);
	return text;
}

/*
 * Logs a refusal that reads "REQ from LID 7 ", and then the caller's words. It names @conn and its
 * process, unless that is NULL.
 */
void cm_rx_explain(const struct cm_rx *rx, const struct cm_conn *conn, const char *fmt, ...)
{
	struct why_subject *subject = why_cm_port(rx->port, rx->msg.remote_id);
	struct va_format words = { .fmt = fmt };
	char peer[CM_PEER_TEXT];
	va_list args;

	if (conn) {
		subject->id = cm_local_id(conn);
		subject->task = conn->process;
	}
	va_start(args, fmt);
	words.va = &args;
	refuse(subject, 0, "%s from %s %pV", cm_msg_name(rx->msg.type), cm_rx_peer(rx, peer),
	       &words);
	va_end(args);
}

static void cm_rx_send_answer(struct work_struct *work)
{
	struct cm_rx *rx = container_of(work, struct cm_rx, work);
	enum cm_msg_type type = rx->msg.type;
	char peer[CM_PEER_TEXT];
	struct cm_route back;
	int err;

	err = cm_route_from_rx(&back, rx);
	if (err) {
		refuse(why_cm_port(rx->port, rx->msg.local_id), err,
		       "%s not sent: there is no way back to %s", cm_msg_name(type),
		       cm_rx_peer(rx, peer));
	} else {
		/* Apart from refusals, only what was said before is said this way. */
		bool repeated = type != CM_REJ && !cm_refusal_code(&rx->msg);

		if (!cm_port_send(&back, 1, &rx->msg) && repeated)
			cm_count(rx->port, CM_TX_RETRIES, type);
		cm_route_release(&back);
	}
	cm_quota_return(&rx->port->dev->answers);
	cm_rx_free(rx);
}

/*
 * Answers a message by the way that it came. Finding that way can take a second on RoCE, so it is
 * done where it delays neither the port's receiving nor any ID.
 */
void cm_rx_answer(struct cm_rx *rx, const struct cm_msg *answer)
{
	struct cm_quota *quota = &rx->port->dev->answers;
	u64 tid = rx->msg.tid;

	if (!cm_quota_take(quota)) {
		cm_rx_explain(rx, NULL, "not answered: %d answers already wait", quota->limit);
		cm_rx_free(rx);
		return;
	}
	rx->msg = *answer;
	rx->msg.tid = tid;
	INIT_WORK(&rx->work, cm_rx_send_answer);
	queue_work(cm_answer_wq, &rx->work);
}

/* Answers a REQ or a REP with a REJ, whose additional information is @ari unless that is NULL. */
void cm_rx_reject(struct cm_rx *rx, enum ib_cm_rej_reason reason, const union ib_gid *ari)
{
	struct cm_msg rej = {
		.type = CM_REJ,
		.local_id = rx->msg.remote_id,
		.remote_id = rx->msg.local_id,
		.rej.about = rx->msg.type == CM_REQ ? CM_ABOUT_REQ : CM_ABOUT_REP,
		.rej.reason = reason,
	};

	if (ari) {
		memcpy(rej.rej.ari, ari, sizeof(*ari));
		rej.rej.ari_len = sizeof(*ari);
	}
	cm_rx_answer(rx, &rej);
}

static struct cm_rx *cm_rx_decode(struct cm_port *port, const struct ib_mad_recv_wc *recv)
{
	/* The MAD layer may report a whole MAD for a packet that was cut short. */
	size_t arrived = max_t(size_t, recv->wc->byte_len, sizeof(struct ib_grh)) -
			 sizeof(struct ib_grh);
	struct cm_msg_fault fault;
	char peer[CM_PEER_TEXT];
	struct cm_rx *rx;

	rx = kmem_cache_zalloc(cm_rx_cache, GFP_KERNEL);
	if (!rx)
		return NULL;
	kref_get(&port->dev->ref);
	rx->port = port;
	rx->arrived = get_jiffies_64();
	rx->wc = *recv->wc;
	rx->grh.ibgrh = *recv->recv_buf.grh;
	if (cm_msg_decode(&rx->msg, (const u8 *)recv->recv_buf.mad,
			  min_t(size_t, arrived, recv->mad_len), &fault))
		return rx;

	refuse(why_cm_port(port, 0), 0, "CM message from %s dropped: the %s is %u, but must be %s",
	       cm_rx_peer(rx, peer), fault.field, fault.value, fault.rule);
	cm_rx_free(rx);
	return NULL;
}

static void cm_port_received(struct ib_mad_agent *agent, struct ib_mad_send_buf *request,
			     struct ib_mad_recv_wc *recv)
{
	struct cm_port *port = agent->context;
	struct cm_rx *rx = cm_rx_decode(port, recv);

	ib_free_recv_mad(recv);
	if (!rx)
		return;
	trace_ib_cm_receive(port, &rx->msg);
	cm_count(port, CM_RX_MSGS, rx->msg.type);
	cm_dispatch(rx);
}

/* Sets or clears IsCommunicationManagementSupported in the port's capability mask. */
static int cm_port_advertise(struct cm_port *port, bool supported)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = supported ? IB_PORT_CM_SUP : 0,
		.clr_port_cap_mask = supported ? 0 : IB_PORT_CM_SUP,
	};

	return ib_modify_port(port->dev->ibdev, port->number, 0, &change);
}

/* Sends in flight are completed by the unregistration, and hold nothing that it waits for. */
static void cm_port_drop_agent(struct cm_port *port)
{
	struct ib_mad_agent *agent = rcu_replace_pointer(port->agent, NULL, true);

	synchronize_rcu();
	ib_unregister_mad_agent(agent);
	/*
	 * An answer that starts from now on finds no agent, and leaves the device alone. Those of
	 * other ports are waited for too, for little more than %CM_MAX_STALL_MS.
	 */
	flush_workqueue(cm_answer_wq);
}

int cm_port_open(struct cm_port *port)
{
	struct ib_device *ibdev = port->dev->ibdev;
	struct ib_mad_reg_req wanted = {
		.mgmt_class_version = CM_CLASS_VERSION,
		.mgmt_class = IB_MGMT_CLASS_CM,
	};
	struct ib_mad_agent *agent;
	int err;

	__set_bit(IB_MGMT_METHOD_SEND, wanted.method_mask);
	agent = ib_register_mad_agent(ibdev, port->number, IB_QPT_GSI, &wanted, 0, cm_port_sent,
				      cm_port_received, port, 0);
	if (IS_ERR(agent))
		return refuse(why_cm_port(port, 0), PTR_ERR(agent),
			      "no CM on this device: it cannot register for its MADs");
	port->hi_tid = agent->hi_tid;
	ratelimit_state_init(&port->early_limit, HZ / 10, CM_MAX_EARLY);
	/* Without this flag, it would log what it holds back. */
	ratelimit_set_flags(&port->early_limit, RATELIMIT_MSG_ON_RELEASE);
	rcu_assign_pointer(port->agent, agent);

	err = ib_port_register_client_groups(ibdev, port->number, cm_counter_groups);
	if (err)
		goto drop_agent;
	err = cm_port_advertise(port, true);
	if (!err)
		return 0;

	refuse(why_cm_port(port, 0), err, "no CM on this device: the port cannot advertise one");
	ib_port_unregister_client_groups(ibdev, port->number, cm_counter_groups);
drop_agent:
	cm_port_drop_agent(port);
	return err;
}

/* Does nothing to a port that is not open. */
void cm_port_close(struct cm_port *port)
{
	if (!rcu_access_pointer(port->agent))
		return;
	cm_port_advertise(port, false);
	ib_port_unregister_client_groups(port->dev->ibdev, port->number, cm_counter_groups);
	cm_port_drop_agent(port);
}
