// SPDX-License-Identifier: GPL-2.0
/* What the owner of an ID can ask for. Each call moves the state, then goes to the driver. */
#include "id.h"
#include "portmap/portmap.h"

int iwcm_default_backlog = 256;

/* Undoes a listen, connect or accept that has moved the state. */
static int iwcm_call_failed(struct iwcm_id *cm, int err)
{
	int effects;

	scoped_guard(spinlock_irq, &cm->lock) {
		iwcm_note_error(cm, "failed here", err);
		effects = iwcm_step(cm, IWCM_CALL_FAILED);
	}
	if (effects > 0 && (effects & IWCM_FX_RELEASE))
		iwcm_release(cm);
	return err;
}

/**
 * iw_cm_listen() - Listen on the ID's local address
 * @cm_id: a new ID
 * @backlog: how many requests may wait for the callback; 0 for net.iw_cm.default_backlog.
 *	Nothing is set aside for them.
 *
 * Context: Process. May wait for the port mapper.
 * Return: 0; -EINVAL for a negative @backlog or an ID in use; -ENOMEM; or the driver's error.
 */
int iw_cm_listen(struct iw_cm_id *cm_id, int backlog)
{
	struct iwcm_id *cm = to_iwcm(cm_id);
	int err;

	if (backlog < 0)
		return refuse(why_iwcm(cm), -EINVAL, "listen: backlog %d is negative", backlog);
	backlog = backlog ?: READ_ONCE(iwcm_default_backlog);

	scoped_guard(spinlock_irq, &cm->lock) {
		err = iwcm_step(cm, IWCM_LISTEN);
		if (err < 0)
			return err;
		cm->backlog = backlog;
		iwcm_note_ends(cm, &cm_id->local_addr, NULL);
	}

	err = portmap_map_listener(cm_id, &cm->mapping);
	if (err)
		return iwcm_call_failed(cm, err);

	err = cm_id->device->ops.iw_create_listen(cm_id, backlog);
	if (!err)
		return 0;
	refuse(why_iwcm(cm), err, "listen: the driver cannot take %pISpc with a backlog of %d",
	       &cm_id->m_local_addr, backlog);
	return iwcm_call_failed(cm, err);
}
EXPORT_SYMBOL(iw_cm_listen);

/* Starts a connect or an accept, tying the ID to the QP. Changes nothing if it fails. */
static int iwcm_handshake_begin(struct iwcm_id *cm, enum iwcm_input input, u32 qpn)
{
	struct ib_device *device = cm->id.device;
	int effects = 0;

	scoped_guard(spinlock_irq, &cm->lock) {
		if (iwcm_rule(cm->state, input)->legal) {
			cm->qp = device->ops.iw_get_qp(device, qpn);
			if (!cm->qp)
				return refuse(why_iwcm(cm), -EINVAL, "%s: the device has no QP %u",
					      iwcm_input_name(input), qpn);
			device->ops.iw_add_ref(cm->qp);
			cm->summary.qpn = qpn;
			cm->summary.port = cm->qp->port;
			if (input == IWCM_CONNECT)
				iwcm_note_ends(cm, &cm->id.local_addr, &cm->id.remote_addr);
		}
		effects = iwcm_step(cm, input);
	}
	return effects;
}

static int iwcm_handshake_failed(struct iwcm_id *cm, const char *call,
				 const struct iw_cm_conn_param *param, int err)
{
	refuse(why_iwcm(cm), err,
	       "%s %pISpc failed in the driver, with QP %u, ORD %u, IRD %u and %u bytes of private data",
	       call, &cm->id.m_remote_addr, param->qpn, param->ord, param->ird,
	       param->private_data_len);
	return iwcm_call_failed(cm, err);
}

/**
 * iw_cm_connect() - Connect from the ID's local address to its remote one
 * @cm_id: a new ID
 * @iw_param: the QP, its read depths, and private data for the peer
 *
 * Context: Process. May wait for the port mapper.
 * Return: 0, and then one CONNECT_REPLY comes, perhaps before this returns. Otherwise no event
 * comes: -EINVAL for an ID in use or an unknown QP, -ENOMEM, or the driver's error.
 */
int iw_cm_connect(struct iw_cm_id *cm_id, struct iw_cm_conn_param *iw_param)
{
	struct iwcm_id *cm __free(iwcm_put) = iwcm_get(to_iwcm(cm_id));
	int err = iwcm_handshake_begin(cm, IWCM_CONNECT, iw_param->qpn);

	if (err < 0)
		return err;

	err = portmap_map_connection(cm_id, &cm->mapping);
	if (err)
		return iwcm_call_failed(cm, err);

	/*
	 * A driver may report an outcome and still fail the call. No callback may start for that:
	 * rdma_cm then destroys the ID under the lock which the callback would be waiting for.
	 */
	scoped_guard(spinlock_irq, &cm->lock)
		cm->deliverer = current;
	err = cm_id->device->ops.iw_connect(cm_id, iw_param);
	if (err)
		iwcm_handshake_failed(cm, "connect to", iw_param, err);
	iwcm_delivery_end(cm);
	return err;
}
EXPORT_SYMBOL(iw_cm_connect);

/**
 * iw_cm_accept() - Accept a request
 * @cm_id: the ID that came with the CONNECT_REQUEST
 * @iw_param: the QP, its read depths, and private data for the peer
 *
 * Context: Process.
 * Return: 0, and then ESTABLISHED comes, or CLOSE if the peer leaves first. -EINVAL for an unknown
 * QP or a request that has been answered, which changes nothing. The driver's error ends the
 * request.
 */
int iw_cm_accept(struct iw_cm_id *cm_id, struct iw_cm_conn_param *iw_param)
{
	struct iwcm_id *cm __free(iwcm_put) = iwcm_get(to_iwcm(cm_id));
	int err = iwcm_handshake_begin(cm, IWCM_ACCEPT, iw_param->qpn);

	if (err < 0)
		return err;

	err = cm_id->device->ops.iw_accept(cm_id, iw_param);
	return err ? iwcm_handshake_failed(cm, "accept from", iw_param, err) : 0;
}
EXPORT_SYMBOL(iw_cm_accept);

/**
 * iw_cm_reject() - Reject a request
 * @cm_id: the ID that came with the CONNECT_REQUEST; it gets no more events
 * @private_data: for the peer
 * @private_data_len: its length
 *
 * Context: Process.
 * Return: 0, -EINVAL if the request has been answered, or the driver's error.
 */
int iw_cm_reject(struct iw_cm_id *cm_id, const void *private_data, u8 private_data_len)
{
	struct iwcm_id *cm = to_iwcm(cm_id);
	int err;

	scoped_guard(spinlock_irq, &cm->lock) {
		err = iwcm_step(cm, IWCM_REJECT);
		if (err < 0)
			return err;
		iwcm_note_error(cm, "rejected here", 0);
	}

	err = cm_id->device->ops.iw_reject(cm_id, private_data, private_data_len);
	if (err)
		refuse(why_iwcm(cm), err,
		       "the driver could not send a reject with %u bytes of private data to %pISpc, which may have withdrawn",
		       private_data_len, &cm_id->m_remote_addr);
	return err;
}
EXPORT_SYMBOL(iw_cm_reject);

/**
 * iw_cm_disconnect() - Close the connection, if there still is one
 * @cm_id: the ID
 * @abrupt: whether to reset it rather than close it in order
 *
 * Context: Process. Waits for the outcome of a connect or accept.
 * Return: 0, or -EINVAL for a listener.
 */
int iw_cm_disconnect(struct iw_cm_id *cm_id, int abrupt)
{
	struct iwcm_id *cm __free(iwcm_put) = iwcm_get(to_iwcm(cm_id));
	struct ib_qp *qp;
	int effects = iwcm_apply(cm, IWCM_DISCONNECT, &qp);

	if (effects < 0)
		return effects;

	/* Drivers take SQD for iWARP's Closing state. */
	if (effects & IWCM_FX_CLOSE_QP)
		iwcm_qp_move(qp, abrupt ? IB_QPS_ERR : IB_QPS_SQD);
	iwcm_qp_put(cm, qp);
	return 0;
}
EXPORT_SYMBOL(iw_cm_disconnect);

/**
 * iw_cm_init_qp_attr() - Say how to move the ID's QP to a state
 * @cm_id: the ID
 * @qp_attr: has the state, and gets the attributes
 * @qp_attr_mask: gets their mask. It is empty for RTS, where the driver takes the QP itself.
 *
 * Context: Any.
 * Return: 0, or -EINVAL for a listener, a connection that is closing, or another state.
 */
int iw_cm_init_qp_attr(struct iw_cm_id *cm_id, struct ib_qp_attr *qp_attr, int *qp_attr_mask)
{
	enum ib_qp_state state = qp_attr->qp_state;
	struct iwcm_id *cm = to_iwcm(cm_id);
	int err;

	if (state != IB_QPS_INIT && state != IB_QPS_RTR && state != IB_QPS_RTS)
		return refuse(why_iwcm(cm), -EINVAL,
			      "QP attributes are given for INIT, RTR and RTS, not for state %d",
			      state);

	scoped_guard(spinlock_irqsave, &cm->lock)
		err = iwcm_step(cm, IWCM_QP_ATTR);
	if (err < 0)
		return err;

	*qp_attr_mask = 0;
	if (state != IB_QPS_RTS) {
		qp_attr->qp_access_flags = IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE;
		*qp_attr_mask = IB_QP_ACCESS_FLAGS | IB_QP_STATE;
	}
	return 0;
}
EXPORT_SYMBOL(iw_cm_init_qp_attr);

/**
 * iwcm_reject_msg() - Put the status of a failed connect into words
 * @reason: the status
 *
 * Return: a constant string. ULPs log these, so they are the ones that admins know.
 */
const char *__attribute_const__ iwcm_reject_msg(int reason)
{
	switch (reason) {
	case -ETIMEDOUT:
		return "setup timeout";
	case -ECONNREFUSED:
		return "refused by remote application";
	case -ECONNRESET:
		return "reset by remote host";
	default:
		return "unrecognized reason";
	}
}
EXPORT_SYMBOL(iwcm_reject_msg);
