// SPDX-License-Identifier: GPL-2.0
/* iWARP ports: TCP finds the way, and iw_cm connects. */
#include <rdma/ib_cache.h>
#include <verbena/iw_cm.h>

#include "cma.h"

/* Are these the same interface, or is one a VLAN on the other? */
static bool cma_iw_same_wire(const struct net_device *a, const struct net_device *b)
{
	return a == b || rdma_vlan_dev_real_dev(a) == b || rdma_vlan_dev_real_dev(b) == a;
}

static bool cma_iw_gid_is_on_link(const struct ib_gid_attr *attr, struct rdma_dev_addr *link)
{
	struct net_device *ours, *wanted;

	guard(rcu)();
	ours = rcu_dereference(attr->ndev);
	/* Where the GID does not name its interface, it is still made of its MAC address. */
	if (!ours)
		return !memcmp(&attr->gid, link->src_dev_addr, sizeof(attr->gid));
	wanted = dev_get_by_index_rcu(link->net, link->bound_dev_if);
	return wanted && cma_iw_same_wire(ours, wanted);
}

/* A port has the one GID, whatever its addresses. */
static const struct ib_gid_attr *cma_iw_find_gid(struct cma_device *dev, u32 port,
						 union cma_addr *addr, struct rdma_dev_addr *link)
{
	const struct ib_gid_attr *attr;

	if (link->dev_type == ARPHRD_INFINIBAND)
		return NULL;
	attr = rdma_get_gid_attr(dev->ibdev, port, 0);
	if (IS_ERR(attr))
		return NULL;
	if (cma_iw_gid_is_on_link(attr, link))
		return attr;
	rdma_put_gid_attr(attr);
	return NULL;
}

static int cma_iw_resolve_route(struct cma_id *id, unsigned long timeout_ms)
{
	cma_route_done_in_call(id);
	return 0;
}

static void cma_iw_event_data(struct rdma_cm_event *event, const struct iw_cm_event *news)
{
	struct rdma_conn_param *conn = &event->param.conn;

	conn->private_data = news->private_data;
	conn->private_data_len = news->private_data_len;
	if (event->event == RDMA_CM_EVENT_ESTABLISHED ||
	    news->event == IW_CM_EVENT_CONNECT_REQUEST) {
		/* These are the peer's: what it can take in is what we may send out. */
		conn->initiator_depth = news->ird;
		conn->responder_resources = news->ord;
	}
}

static enum rdma_cm_event_type cma_iw_on_reply(struct cma_id *id, const struct iw_cm_event *news)
{
	union cma_addr local, peer;
	int status = news->status;

	/* Only an ID that connected gets a reply, and so it holds a port. */
	cma_port_readdress(id, cma_addr_import(&local, &news->local_addr) ? &local : NULL,
			   cma_addr_import(&peer, &news->remote_addr) ? &peer : NULL);
	if (!status)
		return RDMA_CM_EVENT_ESTABLISHED;

	cma_refuse(id, status, "the iWARP connection to %s failed with status %d: %s",
		   cma_addr_text(cma_dst(id)), status, iwcm_reject_msg(status));
	if (status == -ECONNREFUSED || status == -ECONNRESET)
		return RDMA_CM_EVENT_REJECTED;
	return status == -ETIMEDOUT ? RDMA_CM_EVENT_UNREACHABLE : RDMA_CM_EVENT_CONNECT_ERROR;
}

/* The callback of every conn but a listener's. With no timewait to come, a close is no step. */
static int cma_iw_event(struct iw_cm_id *conn, struct iw_cm_event *news)
{
	struct rdma_cm_event event = { .status = news->status };
	struct cma_id *id = conn->context;

	mutex_lock(&id->handler_mutex);
	if (cma_step(id, CMA_PEER_EVENT))
		return cma_callback_end(id, 0);

	if (news->event == IW_CM_EVENT_CONNECT_REPLY)
		event.event = cma_iw_on_reply(id, news);
	else if (news->event == IW_CM_EVENT_ESTABLISHED)
		event.event = RDMA_CM_EVENT_ESTABLISHED;
	else if (news->event == IW_CM_EVENT_CLOSE)
		event.event = RDMA_CM_EVENT_DISCONNECTED;
	else
		return cma_callback_end(id, 0);

	cma_iw_event_data(&event, news);
	return cma_callback_end(id, cma_deliver(id, &event));
}

/* The conn belongs to the device that took the request, so only that one's ports will do. */
static int cma_iw_attach_child(struct cma_id *child, struct cma_device *dev)
{
	struct why_subject *subject = why_object(dev->ibdev, 0, WHY_RDMA_CM, 0);
	struct cma_source source = { .dev = dev };
	int err = rdma_translate_ip(&cma_src(child)->sa, cma_link(child));

	if (!err) {
		rdma_for_each_port(dev->ibdev, source.port) {
			if (cma_source_on_port(&source, child, cma_src(child))) {
				refcount_inc(&dev->users);
				cma_attach(child, &source);
				return 0;
			}
		}
	}
	subject->task = child->res.res.task;
	return refuse(subject, err ?: -ENODEV, "request from %s for %s: %s",
		      cma_addr_text(cma_dst(child)), cma_addr_text(cma_src(child)),
		      err ? "no interface in the listener's namespace has that address" :
			    "it arrived on the wrong port: that address is on another device");
}

/* The first callback of each conn that iw_cm makes for a request. It has the listener's context. */
static int cma_iw_request(struct iw_cm_id *conn, struct iw_cm_event *news)
{
	struct cma_id *receiver = conn->context, *listener = receiver->principal ?: receiver;
	struct cma_id *child = cma_child_begin(listener, RDMA_PS_TCP, IB_QPT_RC);
	struct rdma_cm_event event = {};
	int err;

	if (IS_ERR(child))
		return PTR_ERR(child);

	cma_addr_import(cma_src(child), &news->local_addr);
	cma_addr_import(cma_dst(child), &news->remote_addr);
	err = cma_iw_attach_child(child, receiver->dev);
	if (!err) {
		child->conn.iw = conn;
		conn->context = child;
		conn->cm_handler = cma_iw_event;
		cma_iw_event_data(&event, news);
		err = cma_child_offer(child, &event);
	}
	cma_child_end(listener, child, err);
	return err;
}

static int cma_iw_open(struct cma_id *id, iw_cm_handler handler)
{
	struct iw_cm_id *conn = iw_create_cm_id(id->pub.device, handler, id);
	int tos = READ_ONCE(id->tos);

	if (IS_ERR(conn))
		return PTR_ERR(conn);
	verbena_iw_cm_set_owner(conn, id->res.res.task);
	conn->local_addr = id->pub.route.addr.src_addr;
	conn->tos_set = tos != CMA_UNSET;
	conn->tos = conn->tos_set ? tos : 0;
	id->conn.iw = conn;
	return 0;
}

static void cma_iw_release(struct cma_id *id)
{
	iw_destroy_cm_id(id->conn.iw);
	id->conn.iw = NULL;
}

/* Every request is RC. A program's listener gets those whatever its type, as it always has. */
bool cma_iw_can_serve(const struct cma_id *listener)
{
	return !rdma_is_kernel_res(&listener->res.res) || cma_listener_takes(listener, IB_QPT_RC);
}

static int cma_iw_refuse_type(struct cma_id *id, const char *what, const union cma_addr *addr)
{
	return cma_refuse(id, -EINVAL, "cannot %s %s with QP type %s: iWARP has only RC", what,
			  cma_addr_text(addr), cma_qp_type_name(id->pub.qp_type));
}

static int cma_iw_listen(struct cma_id *id)
{
	int err;

	if (!cma_iw_can_serve(id))
		return cma_iw_refuse_type(id, "listen on", cma_src(id));
	err = cma_iw_open(id, cma_iw_request);
	if (err)
		return err;
	id->conn.iw->afonly = id->afonly;
	err = iw_cm_listen(id->conn.iw, id->backlog);
	if (err)
		cma_iw_release(id);
	return err;
}

/* Readies the QP, and has iw_cm @send our half of the handshake. The driver takes it to RTS. */
static int cma_iw_shake_hands(struct cma_id *id, const struct rdma_conn_param *param,
			      int (*send)(struct iw_cm_id *conn, struct iw_cm_conn_param *ours))
{
	struct iw_cm_conn_param ours = {
		.qpn = id->res.qp_num,
		.ird = param->responder_resources,
		.ord = param->initiator_depth,
		.private_data = param->private_data,
		.private_data_len = param->private_data_len,
	};

	return cma_qp_to_rtr(id, param) ?: send(id->conn.iw, &ours);
}

static int cma_iw_connect(struct cma_id *id, const struct rdma_conn_param *param)
{
	int err;

	if (id->pub.qp_type == IB_QPT_UC)
		return cma_iw_refuse_type(id, "connect to", cma_dst(id));
	err = cma_iw_open(id, cma_iw_event);
	if (err)
		return err;
	id->conn.iw->remote_addr = id->pub.route.addr.dst_addr;
	err = cma_iw_shake_hands(id, param, iw_cm_connect);
	if (err) {
		cma_refuse(id, err, "iw_cm could not connect QP %u to %s", id->res.qp_num,
			   cma_addr_text(cma_dst(id)));
		cma_iw_release(id);
	}
	return err;
}

static int cma_iw_accept(struct cma_id *id, const struct rdma_conn_param *param)
{
	if (!param)
		return cma_refuse(id, -EINVAL, "rdma_accept needs parameters on iWARP");
	return cma_iw_shake_hands(id, param, iw_cm_accept);
}

static int cma_iw_reject(struct cma_id *id, const void *data, u8 len, u8 reason)
{
	return iw_cm_reject(id->conn.iw, data, len);
}

static int cma_iw_disconnect(struct cma_id *id)
{
	return iw_cm_disconnect(id->conn.iw, false);
}

static int cma_iw_qp_attr(struct cma_id *id, struct ib_qp_attr *attr, int *mask)
{
	int err = 0;

	attr->qp_access_flags = 0;
	*mask = IB_QP_STATE | IB_QP_ACCESS_FLAGS;
	if (id->conn.iw)
		err = iw_cm_init_qp_attr(id->conn.iw, attr, mask);
	*mask |= IB_QP_PORT;
	attr->port_num = id->pub.port_num;
	return err;
}

/* For a driver that is asked to describe an ID. Return: its conn, or NULL if that is not iWARP. */
struct iw_cm_id *rdma_iw_cm_id(struct rdma_cm_id *pub)
{
	struct cma_id *id = to_cma(pub);

	return id->cm == &cma_iw_cm ? READ_ONCE(id->conn.iw) : NULL;
}
EXPORT_SYMBOL(rdma_iw_cm_id);

const struct cma_protocol cma_iw_cm = {
	.listen		 = cma_iw_listen,
	.connect	 = cma_iw_connect,
	.accept		 = cma_iw_accept,
	.reject		 = cma_iw_reject,
	.disconnect	 = cma_iw_disconnect,
	.qp_attr	 = cma_iw_qp_attr,
	.release	 = cma_iw_release,
	.reject_text	 = iwcm_reject_msg,
	.consumer_reject = -ECONNREFUSED,
};

const struct cma_transport cma_iwarp = {
	.name		= "iWARP",
	.connected	= &cma_iw_cm,
	.datagram	= &cma_iw_cm,
	.find_gid	= cma_iw_find_gid,
	.resolve_route	= cma_iw_resolve_route,
};
