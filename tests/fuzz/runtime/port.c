// SPDX-License-Identifier: GPL-2.0
/* The verbs, caches and device registry that the MAD layer and the SA client stand on. */
#include <rdma/ib_cache.h>

#include "port.h"

/* The runtime has one queue for all work, and never looks at this. */
struct workqueue_struct *ib_wq;

#define to_port(dev) container_of(dev, struct fuzz_port, device)

struct fuzz_ah {
	struct ib_ah ah;
	struct rdma_ah_attr attr;
};

static struct fuzz_port *newest;

/* In place of mad/port.c, whose queues are too deep to fill, and to set up for each input. */
struct workqueue_struct *mad_wq;
struct kmem_cache *mad_send_cache = (struct kmem_cache *)sizeof(struct mad_send);

struct mad_qp *mad_port_qp(struct ib_device *device, u32 port, enum ib_qp_type type)
{
	return to_port(device)->mad;
}

static struct rdma_ah_attr *ah_attr(struct ib_ah *ah)
{
	return &container_of(ah, struct fuzz_ah, ah)->attr;
}

struct ib_ah *rdma_create_ah(struct ib_pd *pd, struct rdma_ah_attr *attr, u32 flags)
{
	struct fuzz_ah *ah = kzalloc(sizeof(*ah), GFP_ATOMIC);

	if (!ah)
		return ERR_PTR(-ENOMEM);
	ah->ah = (struct ib_ah){ .device = pd->device, .pd = pd, .type = attr->type };
	ah->attr = *attr;
	return &ah->ah;
}

struct ib_ah *ib_create_ah_from_wc(struct ib_pd *pd, const struct ib_wc *wc,
				   const struct ib_grh *grh, u32 port)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_IB, .ib.dlid = wc->slid };

	might_sleep();
	return rdma_create_ah(pd, &attr, 0);
}

int rdma_query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = *ah_attr(ah);
	return 0;
}

int rdma_destroy_ah_user(struct ib_ah *ah, u32 flags, struct ib_udata *udata)
{
	might_sleep_if(flags & RDMA_DESTROY_AH_SLEEPABLE);
	kfree(container_of(ah, struct fuzz_ah, ah));
	return 0;
}

static void queue_post(struct fuzz_queue *queue, unsigned int depth, struct ib_cqe *cqe,
		       const struct ib_sge *sge)
{
	CHECK(queue->posted - queue->done < depth);
	queue->wrs[queue->posted++ % FUZZ_MAX_SLOTS] = (struct fuzz_wr){ cqe, *sge };
}

static struct fuzz_wr queue_take(struct fuzz_queue *queue)
{
	CHECK(queue->done != queue->posted);
	return queue->wrs[queue->done++ % FUZZ_MAX_SLOTS];
}

static int port_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad)
{
	struct fuzz_port *port = to_port(qp->device);

	CHECK(wr->sg_list->length <= port->data[1].immutable.max_mad_size);
	queue_post(&port->sq, port->send_slots, wr->wr_cqe, wr->sg_list);
	port->transmit(port, rdma_ah_get_dlid(ah_attr(ud_wr(wr)->ah)), (void *)wr->sg_list->addr,
		       wr->sg_list->length);
	queue_work(mad_wq, &port->complete);
	return 0;
}

static void port_complete_sends(struct work_struct *work)
{
	struct fuzz_port *port = container_of(work, struct fuzz_port, complete);

	while (port->sq.done != port->sq.posted) {
		struct ib_wc wc = { .wr_cqe = queue_take(&port->sq).cqe, .qp = &port->qp };

		wc.wr_cqe->done(&port->cq, &wc);
	}
}

static int port_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad)
{
	struct fuzz_port *port = to_port(qp->device);

	queue_post(&port->rq, port->recv_slots, wr->wr_cqe, wr->sg_list);
	return 0;
}

/* What does not fit is taken to have gone into the spill buffer. */
void fuzz_port_receive(struct fuzz_port *port, u32 slid, const void *mad, unsigned int len)
{
	struct fuzz_wr wr = queue_take(&port->rq);
	struct ib_wc wc = {
		.wr_cqe = wr.cqe,
		.qp = &port->qp,
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + len,
		.src_qp = 1,
		.slid = slid,
		.port_num = 1,
	};

	memcpy((void *)wr.sge.addr + sizeof(struct ib_grh), mad,
	       min(wc.byte_len, wr.sge.length) - sizeof(struct ib_grh));
	wr.cqe->done(&port->cq, &wc);
}

struct ib_cq *__ib_alloc_cq(struct ib_device *device, void *context, int entries, int vector,
			    enum ib_poll_context poll, const char *caller)
{
	to_port(device)->cq.cq_context = context;
	return &to_port(device)->cq;
}

void ib_free_cq(struct ib_cq *cq)
{
	cancel_work_sync(&container_of(cq, struct fuzz_port, cq)->complete);
}

struct ib_qp *ib_create_qp_kernel(struct ib_pd *pd, struct ib_qp_init_attr *init,
				  const char *caller)
{
	struct ib_qp *qp = &to_port(pd->device)->qp;

	*qp = (struct ib_qp){ .device = pd->device, .pd = pd, .qp_type = IB_QPT_GSI, .qp_num = 1 };
	return qp;
}

/* The QP never fails, so all that it hears is how to start. */
int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	CHECK(attr->qp_state >= IB_QPS_INIT && attr->qp_state <= IB_QPS_RTS);
	return 0;
}

int ib_destroy_qp_user(struct ib_qp *qp, struct ib_udata *udata)
{
	CHECK_EQ(to_port(qp->device)->sq.done, to_port(qp->device)->sq.posted);
	return 0;
}

int ib_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	*attr = (struct ib_port_attr){
		.state = IB_PORT_ACTIVE, .lid = to_port(device)->lid, .sm_lid = FUZZ_SM_LID,
	};
	return 0;
}

int ib_find_pkey(struct ib_device *device, u32 port, u16 pkey, u16 *index)
{
	*index = 0;
	return pkey == IB_DEFAULT_PKEY_FULL ? 0 : -ENOENT;
}

int ib_find_cached_pkey(struct ib_device *device, u32 port, u16 pkey, u16 *index)
	__alias(ib_find_pkey);

int ib_get_cached_lmc(struct ib_device *device, u32 port, u8 *lmc)
{
	*lmc = 0;
	return 0;
}

int ib_get_cached_port_state(struct ib_device *device, u32 port, enum ib_port_state *state)
{
	*state = IB_PORT_ACTIVE;
	return 0;
}

bool rdma_is_zero_gid(const union ib_gid *gid)
{
	return !memchr_inv(gid, 0, sizeof(*gid));
}

/* Only the order of the rates matters to the callers, and no target depends on it. */
int ib_rate_to_mbps(enum ib_rate rate)
{
	return rate;
}

const char *ib_event_msg(enum ib_event_type event)
{
	return "an event";
}

const char *ib_wc_status_msg(enum ib_wc_status status)
{
	return "a status";
}

void ib_register_event_handler(struct ib_event_handler *handler)
{
	to_port(handler->device)->events = handler;
}

void ib_unregister_event_handler(struct ib_event_handler *handler)
{
	to_port(handler->device)->events = NULL;
}

void fuzz_port_event(struct fuzz_port *port, enum ib_event_type type)
{
	struct ib_event event = { .device = &port->device, .element.port_num = 1, .event = type };

	port->events->handler(port->events, &event);
}

void ib_set_client_data(struct ib_device *device, struct ib_client *client, void *data)
{
	xa_store(&device->client_data, client->client_id, data, GFP_KERNEL);
}

int ib_register_client(struct ib_client *client)
{
	return client->add(&newest->device);
}

void ib_unregister_client(struct ib_client *client)
{
	client->remove(&newest->device, ib_get_client_data(&newest->device, client));
	ib_set_client_data(&newest->device, client, NULL);
}

/* With no DMA device, a buffer's DMA address is its own. */
void fuzz_port_open(struct fuzz_port *port)
{
	struct ib_device *device = &port->device;

	device->dev.init_name = "fuzz0";
	device->phys_port_cnt = 1;
	device->port_data = port->data;
	device->attrs.max_recv_sge = 2;
	device->ops.post_send = port_post_send;
	device->ops.post_recv = port_post_recv;
	port->data[1].immutable = (struct ib_port_immutable){
		.core_cap_flags = port->opa ? RDMA_CORE_PORT_INTEL_OPA | RDMA_CORE_CAP_OPA_AH :
					      RDMA_CORE_PORT_IBA_IB,
		.max_mad_size = port->opa ? OPA_MGMT_MAD_SIZE : IB_MGMT_MAD_SIZE,
	};
	port->pd.device = device;
	INIT_WORK(&port->complete, port_complete_sends);

	port->mad = mad_qp_open(&port->pd, 1, IB_QPT_GSI, port->send_slots, port->recv_slots);
	CHECK(!IS_ERR(port->mad));
	newest = port;
}

void fuzz_port_close(struct fuzz_port *port)
{
	mad_qp_close(port->mad);
}
