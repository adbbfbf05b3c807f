// SPDX-License-Identifier: GPL-2.0
/* Turns the events of ib_cm into those that an ID's owner gets. */
#include "cma.h"

static void cma_on_silence(struct cma_id *id, const struct ib_cm_event *news,
			   struct rdma_cm_event *event)
{
	const char *what = news->event == IB_CM_REP_ERROR ? "reply" :
			   news->event == IB_CM_DREQ_ERROR ? "disconnect" : "request";

	event->status = cma_refuse(id, -ETIMEDOUT, "%s did not answer the %s, nor any resend",
				   cma_addr_text(cma_dst(id)), what);
}

static void cma_on_reply(struct cma_id *id, const struct ib_cm_event *news,
			 struct rdma_cm_event *event)
{
	const struct ib_cm_rep_event_param *rep = &news->param.rep_rcvd;

	event->ece = rep->ece;
	event->param.conn = (struct rdma_conn_param){
		.private_data = news->private_data,
		.private_data_len = IB_CM_REP_PRIVATE_DATA_SIZE,
		.qp_num = rep->remote_qpn,
		.srq = rep->srq,
		.initiator_depth = rep->initiator_depth,
		.responder_resources = rep->responder_resources,
		.rnr_retry_count = rep->rnr_retry_count,
		.flow_control = rep->flow_control,
	};

	cma_ib_ask_for_time(id);
	/* An owner with its own QP readies that, and then confirms through rdma_accept(). */
	if (!id->pub.qp)
		return;

	event->status = cma_ib_confirm(id);
	event->event = event->status ? RDMA_CM_EVENT_CONNECT_ERROR : RDMA_CM_EVENT_ESTABLISHED;
	if (event->status) {
		cma_refuse(id, event->status,
			   "reply from %s rejected: QP %u could not be brought to RTS on its terms, or the RTU not sent",
			   cma_addr_text(cma_dst(id)), id->res.qp_num);
		cma_qp_to_error(id);
		cma_ib_reject(id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED);
	}
}

static void cma_on_reject(struct cma_id *id, const struct ib_cm_event *news,
			  struct rdma_cm_event *event)
{
	int reason = news->param.rej_rcvd.reason;

	id->withdrawn = READ_ONCE(id->unanswered);
	cma_refuse(id, 0, "%s %s, reason %d: %s (QP type %s)", cma_addr_text(cma_dst(id)),
		   id->withdrawn ? "withdrew its request" : "rejected the connection", reason,
		   ibcm_reject_msg(reason), cma_qp_type_name(id->pub.qp_type));
	cma_qp_to_error(id);
	event->status = reason;
	event->param.conn.private_data_len = IB_CM_REJ_PRIVATE_DATA_SIZE;
	event->param.conn.private_data = news->private_data;
}

static void cma_on_sidr_reply(struct cma_id *id, const struct ib_cm_event *news,
			      struct rdma_cm_event *event)
{
	const struct ib_cm_sidr_rep_event_param *rep = &news->param.sidr_rep_rcvd;
	struct rdma_ud_param *ud = &event->param.ud;

	ud->private_data = news->private_data;
	ud->private_data_len = IB_CM_SIDR_REP_PRIVATE_DATA_SIZE;
	if (rep->status != IB_SIDR_SUCCESS) {
		cma_refuse(id, 0, "%s declined the datagram request, with SIDR status %d: %s",
			   cma_addr_text(cma_dst(id)), rep->status,
			   rep->status == IB_SIDR_UNSUPPORTED ? "nothing listens on that port" :
			   rep->status == IB_SIDR_REJECT ? "it was rejected" : "only 0 accepts");
		event->event = RDMA_CM_EVENT_UNREACHABLE;
		event->status = rep->status;
		return;
	}

	event->status = cma_qkey_agree(id, rep->qkey) ?:
			ib_init_ah_attr_from_path(id->pub.device, id->pub.port_num,
						  id->pub.route.path_rec, &ud->ah_attr,
						  rep->sgid_attr);
	if (event->status) {
		cma_refuse(id, event->status,
			   "the datagram reply from %s, with QP %u and Q_Key %#x, gives no usable address",
			   cma_addr_text(cma_dst(id)), rep->qpn, rep->qkey);
		event->event = RDMA_CM_EVENT_ADDR_ERROR;
		return;
	}
	ud->qp_num = rep->qpn;
	ud->qkey = rep->qkey;
}

/* What an event of ib_cm means here. One without a row, such as an MRA, is not for the owner. */
struct cma_ib_meaning {
	bool reported;
	enum cma_input input;
	enum rdma_cm_event_type event;
	/* Acts on it, and fills in the event, whose type it may change; optional. */
	void (*handle)(struct cma_id *id, const struct ib_cm_event *news,
		       struct rdma_cm_event *event);
};

#define MEANS(input, event, handle) { true, CMA_##input, RDMA_CM_EVENT_##event, handle }

static const struct cma_ib_meaning cma_ib_meanings[] = {
	[IB_CM_REQ_ERROR]	  = MEANS(PEER_EVENT,	 UNREACHABLE,	   cma_on_silence),
	[IB_CM_REP_ERROR]	  = MEANS(PEER_EVENT,	 UNREACHABLE,	   cma_on_silence),
	[IB_CM_REP_RECEIVED]	  = MEANS(PEER_EVENT,	 CONNECT_RESPONSE, cma_on_reply),
	[IB_CM_REJ_RECEIVED]	  = MEANS(PEER_EVENT,	 REJECTED,	   cma_on_reject),
	[IB_CM_RTU_RECEIVED]	  = MEANS(PEER_EVENT,	 ESTABLISHED,	   NULL),
	[IB_CM_USER_ESTABLISHED]  = MEANS(PEER_EVENT,	 ESTABLISHED,	   NULL),
	[IB_CM_DREQ_ERROR]	  = MEANS(PEER_CLOSED,	 DISCONNECTED,	   cma_on_silence),
	[IB_CM_DREQ_RECEIVED]	  = MEANS(PEER_CLOSED,	 DISCONNECTED,	   NULL),
	[IB_CM_DREP_RECEIVED]	  = MEANS(PEER_CLOSED,	 DISCONNECTED,	   NULL),
	[IB_CM_TIMEWAIT_EXIT]	  = MEANS(TIMEWAIT_OVER, TIMEWAIT_EXIT,	   NULL),
	[IB_CM_SIDR_REQ_ERROR]	  = MEANS(PEER_EVENT,	 UNREACHABLE,	   cma_on_silence),
	[IB_CM_SIDR_REP_RECEIVED] = MEANS(PEER_EVENT,	 ESTABLISHED,	   cma_on_sidr_reply),
};

/* The callback of every conn but a listener's. Releasing the conn waits for it. */
int cma_ib_event(struct ib_cm_id *conn, const struct ib_cm_event *news)
{
	const struct cma_ib_meaning *meaning;
	struct cma_id *id = conn->context;
	struct rdma_cm_event event = {};
	int verdict;

	if (news->event >= ARRAY_SIZE(cma_ib_meanings) || !cma_ib_meanings[news->event].reported)
		return 0;
	meaning = &cma_ib_meanings[news->event];

	mutex_lock(&id->handler_mutex);
	if (cma_step(id, meaning->input))
		return cma_callback_end(id, 0);

	event.event = meaning->event;
	if (meaning->handle)
		meaning->handle(id, news, &event);
	verdict = cma_deliver(id, &event);
	if (news->event == IB_CM_SIDR_REP_RECEIVED)
		rdma_destroy_ah_attr(&event.param.ud.ah_attr);
	return cma_callback_end(id, verdict);
}
