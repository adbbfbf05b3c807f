// SPDX-License-Identifier: GPL-2.0
/* Takes a received MAD to whoever wants it: the driver first, then an agent. */
#include "mad/internal.h"
#include "mad/trace.h"
#include "security/security.h"

struct mad_recv *mad_recv_alloc(gfp_t gfp)
{
	struct mad_recv *recv = kzalloc(sizeof(*recv), gfp);

	if (!recv)
		return NULL;

	recv->pub.wc = &recv->wc;
	recv->pub.recv_buf.grh = &recv->grh;
	recv->pub.recv_buf.mad = &recv->mad;
	recv->pub.mad_len = sizeof(recv->mad);
	recv->pub.mad_seg_size = sizeof(recv->mad);
	INIT_LIST_HEAD(&recv->pub.rmpp_list);
	list_add(&recv->pub.recv_buf.list, &recv->pub.rmpp_list);
	return recv;
}

void mad_recv_free_list(struct list_head *list)
{
	struct mad_recv *recv, *next;

	list_for_each_entry_safe(recv, next, list, pub.recv_buf.list)
		kfree(recv);
}

void ib_free_recv_mad(struct ib_mad_recv_wc *wc)
{
	LIST_HEAD(segments);

	/* The list's head lies in its own first entry. */
	list_splice(&wc->rmpp_list, &segments);
	mad_recv_free_list(&segments);
}
EXPORT_SYMBOL(ib_free_recv_mad);

static bool mad_recv_is_sound(struct mad_qp *qp, const struct mad_recv *recv)
{
	const struct ib_mad_hdr *hdr = &recv->mad.mad_hdr;
	int len = recv->wc.byte_len - sizeof(recv->grh);

	if (len < IB_MGMT_MAD_SIZE)
		mad_drop(qp, recv, "it has %d bytes, not %d", len, IB_MGMT_MAD_SIZE);
	else if (hdr->base_version != IB_MGMT_BASE_VERSION)
		mad_drop(qp, recv, "base version %u is not 1", hdr->base_version);
	else if (mad_class_is_smp(hdr->mgmt_class) != (qp->qp->qp_type == IB_QPT_SMI))
		mad_drop(qp, recv, "the class does not travel on QP%u", qp->qp->qp_num);
	else if (hdr->mgmt_class == IB_MGMT_CLASS_CM && hdr->method != IB_MGMT_METHOD_SEND &&
		 hdr->attr_id != IB_MGMT_CLASSPORTINFO_ATTR_ID)
		mad_drop(qp, recv, "a CM message must use the method Send");
	else
		return true;
	return false;
}

/* Returns the driver's IB_MAD_RESULT_ flags. It may post MADs of its own meanwhile. */
static int mad_recv_offer_driver(struct mad_qp *qp, struct mad_recv *recv, struct ib_mad *answer)
{
	struct ib_device *device = qp->device;
	size_t size = sizeof(*answer);
	u16 pkey_index = 0;
	int result;

	if (!device->ops.process_mad)
		return IB_MAD_RESULT_SUCCESS;

	memset(answer, 0, sizeof(*answer));
	result = device->ops.process_mad(device, 0, qp->port, &recv->wc, &recv->grh, &recv->mad,
					 answer, &size, &pkey_index);
	return result > 0 && (result & IB_MAD_RESULT_SUCCESS) ? result : IB_MAD_RESULT_FAILURE;
}

static bool mad_recv_is_rmpp(const struct mad_recv *recv)
{
	return ib_is_mad_class_rmpp(recv->mad.mad_hdr.mgmt_class) &&
	       (recv->rmpp.rmpp_hdr.rmpp_rtime_flags & IB_MGMT_RMPP_FLAG_ACTIVE);
}

/* The request ends here, but stays pinned so that its owner sees the response first. */
static struct mad_send *mad_recv_claim_request(struct mad_agent *agent, const struct mad_recv *recv,
					       const struct mad_addr *from)
{
	struct mad_send *request;

	guard(spinlock_irqsave)(&agent->qp->lock);
	request = mad_send_find(agent, recv, from);
	if (request) {
		request->pins++;
		mad_send_end(request, IB_WC_SUCCESS, 0);
	}
	return request;
}

/* Consumes @recv. */
static void mad_recv_deliver(struct mad_agent *agent, struct mad_recv *recv)
{
	bool own_rmpp = mad_recv_is_rmpp(recv) && !ib_mad_kernel_rmpp_agent(&agent->pub);
	struct mad_send *request = NULL;
	struct mad_qp *qp = agent->qp;
	struct mad_addr from;

	if (ibsec_agent_check(&agent->pub, recv->wc.pkey_index)) {
		mad_drop(qp, recv, "agent %u may not use P_Key index %u", agent->pub.hi_tid,
			 recv->wc.pkey_index);
		ib_free_recv_mad(&recv->pub);
		return;
	}

	mad_addr_from_recv(&from, qp, recv);
	if (mad_recv_is_rmpp(recv) && !own_rmpp) {
		recv = mad_rmpp_receive(agent, recv, &from);
		if (!recv)
			return;
	}

	if (ib_response_mad(&recv->mad.mad_hdr)) {
		request = mad_recv_claim_request(agent, recv, &from);
		/* An agent that does its own RMPP gets many packets for one request. */
		if (!request && !own_rmpp) {
			mad_drop(qp, recv, "no request is waiting for it at this address");
			ib_free_recv_mad(&recv->pub);
			return;
		}
	}

	agent->pub.recv_handler(&agent->pub, request ? &request->pub : NULL, &recv->pub);
	if (request) {
		guard(spinlock_irqsave)(&qp->lock);
		mad_send_unpin(request);
	}
}

/* IBA 13.4.7: a Get or Set that nothing serves is answered, so that its sender need not wait. */
static bool mad_recv_decline(const struct mad_recv *recv, struct ib_mad *answer)
{
	u8 method = recv->mad.mad_hdr.method;

	if (method != IB_MGMT_METHOD_GET && method != IB_MGMT_METHOD_SET)
		return false;
	*answer = recv->mad;
	answer->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	answer->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	return true;
}

/* Consumes @recv. Calls for one QP come one at a time, in process context. */
void mad_recv_dispatch(struct mad_qp *qp, struct mad_recv *received)
{
	struct mad_recv *recv __free(kfree) = received;
	struct mad_agent *agent;
	struct ib_mad answer;
	int result;

	trace_mad_receive(qp, &recv->mad.mad_hdr);
	if (!mad_recv_is_sound(qp, recv))
		return;

	result = mad_recv_offer_driver(qp, recv, &answer);
	if (result & IB_MAD_RESULT_CONSUMED)
		return;

	if (!(result & IB_MAD_RESULT_REPLY)) {
		agent = mad_agent_find(qp, recv);
		if (agent) {
			mad_recv_deliver(agent, no_free_ptr(recv));
			mad_agent_put(agent);
			mad_send_report(qp);
			return;
		}
		mad_drop(qp, recv, "no agent on this port takes it (class version %u)",
			 recv->mad.mad_hdr.class_version);
		if (result == IB_MAD_RESULT_FAILURE || !mad_recv_decline(recv, &answer))
			return;
	}

	scoped_guard(spinlock_irqsave, &qp->lock)
		mad_reply(qp, recv, &answer);
}
