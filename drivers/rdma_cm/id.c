// SPDX-License-Identifier: GPL-2.0
/* An ID as an object: its creation, its properties, its destruction. */
#include <linux/nsproxy.h>
#include <linux/random.h>

#include "cma.h"

static struct cma_id *cma_id_alloc(struct net *net, rdma_cm_event_handler handler, void *context,
				   enum rdma_ucm_port_space ps, enum ib_qp_type qp_type)
{
	static atomic_t serial;
	struct cma_id *id = kzalloc(sizeof(*id), GFP_KERNEL);

	if (!id)
		return NULL;

	id->pub = (struct rdma_cm_id){
		.event_handler = handler,
		.context = context,
		.ps = ps,
		.qp_type = qp_type,
		.route.addr.dev_addr.net = get_net(net),
	};
	INIT_WORK(&id->pub.net_work, cma_worker);
	id->res.id = &id->pub;
	rdma_restrack_new(&id->res.res, RDMA_RESTRACK_CM_ID);
	kref_init(&id->kref);
	id->serial = atomic_inc_return(&serial);
	mutex_init(&id->handler_mutex);
	mutex_init(&id->qp_mutex);
	spin_lock_init(&id->lock);
	RB_CLEAR_NODE(&id->neighbour_node);
	INIT_LIST_HEAD(&id->group_news);
	INIT_LIST_HEAD(&id->groups);
	id->tos = CMA_UNSET;
	id->ack_timeout = CMA_UNSET;
	id->min_rnr_timer = CMA_UNSET;
	id->psn = get_random_u32() & GENMASK(23, 0);
	return id;
}

/* Gives a new ID to a module called @name, or to the calling process if that is NULL. */
static struct rdma_cm_id *cma_id_hand_over(struct cma_id *id, const char *name)
{
	if (!id)
		return ERR_PTR(-ENOMEM);
	rdma_restrack_set_name(&id->res.res, name);
	return &id->pub;
}

struct rdma_cm_id *__rdma_create_kernel_id(struct net *net, rdma_cm_event_handler handler,
					   void *context, enum rdma_ucm_port_space ps,
					   enum ib_qp_type qp_type, const char *caller)
{
	return cma_id_hand_over(cma_id_alloc(net, handler, context, ps, qp_type), caller);
}
EXPORT_SYMBOL(__rdma_create_kernel_id);

struct rdma_cm_id *rdma_create_user_id(rdma_cm_event_handler handler, void *context,
				       enum rdma_ucm_port_space ps, enum ib_qp_type qp_type)
{
	struct net *net = current->nsproxy->net_ns;

	return cma_id_hand_over(cma_id_alloc(net, handler, context, ps, qp_type), NULL);
}
EXPORT_SYMBOL(rdma_create_user_id);

/* Makes an ID with the namespace, handler, context and owner that @parent has now; or NULL. */
struct cma_id *cma_id_inherit(struct cma_id *parent, enum rdma_ucm_port_space ps,
			      enum ib_qp_type qp_type)
{
	struct cma_id *id = cma_id_alloc(cma_net(parent), READ_ONCE(parent->pub.event_handler),
					 READ_ONCE(parent->pub.context), ps, qp_type);

	if (id)
		rdma_restrack_parent_name(&id->res.res, &parent->res.res);
	return id;
}

static void cma_id_free(struct kref *kref)
{
	struct cma_id *id = container_of(kref, struct cma_id, kref);
	struct rdma_route *route = &id->pub.route;

	if (id->principal)
		cma_id_put(id->principal);
	put_net(cma_net(id));
	kfree(route->path_rec_outbound);
	kfree(route->path_rec_inbound);
	kfree(route->path_rec);
	kfree(id->wildcard);
	kfree(id);
}

void cma_id_put(struct cma_id *id)
{
	kref_put(&id->kref, cma_id_free);
}

/**
 * cma_id_dismantle() - Let go of all that an ID holds, and of the owner's reference
 * @id: an ID in state DESTROYING
 * @effects: of the step into that state
 *
 * Nothing can start again behind this: the owner makes no more calls, and all other work on an
 * ID begins with a step that DESTROYING refuses.
 *
 * Context: Process. Waits for callbacks from below, so @id->handler_mutex must be free.
 */
void cma_id_dismantle(struct cma_id *id, int effects)
{
	if (effects & CMA_STOP_ADDR)
		rdma_addr_cancel(cma_link(id));
	if (effects & CMA_STOP_ROUTE)
		cma_sa_cancel(id);
	if (effects & CMA_STOP_LISTEN)
		cma_wildcard_close(id);

	cma_explain_abandoned(id);
	/* Netlink shows the conn to drivers, so tracking ends before that does. */
	rdma_restrack_del(&id->res.res);
	cma_neighbour_forget(id);
	if (id->conn.any)
		id->cm->release(id);
	cma_groups_leave(id);
	cma_port_release(id);
	cma_detach(id);
	cma_id_put(id);
}

void cma_id_unlock_and_destroy(struct cma_id *id)
{
	int effects;

	lockdep_assert_held(&id->handler_mutex);
	effects = cma_step(id, CMA_DESTROY);
	mutex_unlock(&id->handler_mutex);
	/* An owner that destroys an ID and also fails its callback has given it up twice. */
	if (!WARN_ON_ONCE(effects < 0))
		cma_id_dismantle(id, effects);
}

/**
 * rdma_destroy_id() - Destroy an ID, and end whatever it was doing
 * @pub: the ID
 *
 * Context: Process, outside the ID's own callbacks. Waits for one that is running, which for a
 * listener includes the callback of a request. None follows.
 */
void rdma_destroy_id(struct rdma_cm_id *pub)
{
	struct cma_id *id = to_cma(pub);

	/*
	 * When rdma_ucm has no memory for a request's event, it destroys the new ID within the
	 * callback, and fails that too. The mutex would never come, and the failure is enough.
	 */
	if (cmpxchg(&id->offerer, current, NULL) == current)
		return;
	mutex_lock_nested(&id->handler_mutex,
			  cma_state(id) == VERBENA_CM_LISTEN ? CMA_LOCK_LISTENER : CMA_LOCK_PLAIN);
	cma_id_unlock_and_destroy(id);
}
EXPORT_SYMBOL(rdma_destroy_id);

struct why_subject *cma_subject(struct why_subject *subject, const struct cma_id *id)
{
	subject->device = id->pub.device;
	subject->port = id->pub.port_num;
	subject->kind = WHY_RDMA_CM;
	subject->id = id->res.res.id;
	subject->task = id->res.res.task;
	return subject;
}

/* How much of a request's private data is ours. AF_IB leaves any header to the owner. */
size_t cma_header_size(const struct cma_id *id)
{
	return cma_addr_family(cma_src(id)) == AF_IB ? 0 : CMA_HEADER_SIZE;
}

int rdma_set_reuseaddr(struct rdma_cm_id *pub, int reuse)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_step_call(id, reuse ? CMA_SET_REUSE : CMA_CLEAR_REUSE);

	if (!err)
		cma_port_set_reusable(id, reuse);
	return err;
}
EXPORT_SYMBOL(rdma_set_reuseaddr);

int rdma_set_afonly(struct rdma_cm_id *pub, int afonly)
{
	struct cma_id *id = to_cma(pub);
	int err = cma_step_call(id, CMA_SET_AFONLY);

	if (err)
		return err;
	id->afonly_chosen = true;
	WRITE_ONCE(id->afonly, afonly);
	return 0;
}
EXPORT_SYMBOL(rdma_set_afonly);

void rdma_set_service_type(struct rdma_cm_id *pub, int tos)
{
	WRITE_ONCE(to_cma(pub)->tos, tos & U8_MAX);
}
EXPORT_SYMBOL(rdma_set_service_type);

/**
 * rdma_set_ack_timeout() - Choose how long the local QP waits for an acknowledgment
 * @pub: the ID, before it connects or accepts
 * @timeout: the wait is 4.096 us << @timeout; 0 is for ever
 *
 * On RoCE, a route that is resolved afterwards takes its packet lifetime from this.
 *
 * Return: 0, or -EINVAL if the ID's QP type waits for none.
 */
int rdma_set_ack_timeout(struct rdma_cm_id *pub, u8 timeout)
{
	struct cma_id *id = to_cma(pub);

	if (!(pub->qp_type == IB_QPT_RC || pub->qp_type == IB_QPT_XRC_INI))
		return cma_refuse(id, -EINVAL,
				  "an ACK timeout is for RC and XRC initiators, not QP type %d (%s)",
				  pub->qp_type, cma_qp_type_name(pub->qp_type));
	WRITE_ONCE(id->ack_timeout, timeout);
	return 0;
}
EXPORT_SYMBOL(rdma_set_ack_timeout);

/**
 * rdma_set_min_rnr_timer() - Choose how long the peer pauses when no receive is posted
 * @pub: the ID, before it connects or accepts
 * @code: the pause, as an RNR NAK encodes it
 *
 * Return: 0, or -EINVAL if @code is over 31 or the ID's QP type sends no RNR NAK.
 */
int rdma_set_min_rnr_timer(struct rdma_cm_id *pub, u8 code)
{
	struct cma_id *id = to_cma(pub);

	if (code > IB_RNR_TIMER_491_52)
		return cma_refuse(id, -EINVAL, "RNR timer code %u is over 31", code);
	if (!(pub->qp_type == IB_QPT_RC || pub->qp_type == IB_QPT_XRC_TGT))
		return cma_refuse(id, -EINVAL,
				  "an RNR timer is for RC and XRC targets, not QP type %d (%s)",
				  pub->qp_type, cma_qp_type_name(pub->qp_type));
	WRITE_ONCE(id->min_rnr_timer, code);
	return 0;
}
EXPORT_SYMBOL(rdma_set_min_rnr_timer);

__be64 rdma_get_service_id(struct rdma_cm_id *pub, struct sockaddr *sockaddr)
{
	union cma_addr addr;

	cma_addr_import(&addr, sockaddr);
	if (cma_addr_family(&addr) == AF_IB)
		return addr.ib.sib_sid;
	return cpu_to_be64((u64)pub->ps << 16 | cma_addr_port(&addr));
}
EXPORT_SYMBOL(rdma_get_service_id);

void rdma_read_gids(struct rdma_cm_id *pub, union ib_gid *sgid, union ib_gid *dgid)
{
	struct cma_id *id = to_cma(pub);
	union ib_gid local = {}, remote = {};

	if (id->transport && id->transport->gids_are_ips) {
		rdma_ip2gid(&cma_src(id)->sa, &local);
		rdma_ip2gid(&cma_dst(id)->sa, &remote);
	} else if (id->transport) {
		rdma_addr_get_sgid(cma_link(id), &local);
		rdma_addr_get_dgid(cma_link(id), &remote);
	}
	if (sgid)
		*sgid = local;
	if (dgid)
		*dgid = remote;
}
EXPORT_SYMBOL(rdma_read_gids);

struct rdma_cm_id *rdma_res_to_id(struct rdma_restrack_entry *res)
{
	return container_of(res, struct verbena_cm_res, res)->id;
}
EXPORT_SYMBOL(rdma_res_to_id);
