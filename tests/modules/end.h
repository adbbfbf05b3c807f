/* SPDX-License-Identifier: GPL-2.0 */
/* One end of a connection in the kernel, with what it takes to carry one message. */
#ifndef END_H
#define END_H

#include <rdma/rdma_cm.h>

static const char message[] = "one message from kernel to kernel";

/* @seen and @cqe are the module's to use. */
struct end {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	char *buffer;
	struct ib_sge sge;
	atomic_t seen;
	struct ib_cqe cqe;
};

/* Gives the end a QP of its ID's type, and a buffer, which has the message if it @sends. */
static inline int end_equip(struct end *end, bool sends, enum ib_poll_context polling)
{
	struct ib_device *device = end->id->device;
	struct ib_qp_init_attr init = { .qp_type = end->id->qp_type, .cap = { 2, 2, 1, 1 } };
	u64 address;

	end->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->cq = ib_alloc_cq(device, NULL, 8, 0, polling);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	end->buffer = kzalloc(sizeof(message), GFP_KERNEL);
	if (!end->buffer)
		return -ENOMEM;
	if (sends)
		memcpy(end->buffer, message, sizeof(message));
	address = ib_dma_map_single(device, end->buffer, sizeof(message), DMA_BIDIRECTIONAL);
	if (ib_dma_mapping_error(device, address))
		return -ENOMEM;

	end->sge = (struct ib_sge){ address, sizeof(message), end->pd->local_dma_lkey };
	init.send_cq = end->cq;
	init.recv_cq = end->cq;
	return rdma_create_qp(end->id, end->pd, &init);
}

static inline bool end_has_message(struct end *end)
{
	ib_dma_sync_single_for_cpu(end->id->device, end->sge.addr, sizeof(message),
				   DMA_BIDIRECTIONAL);
	return !memcmp(end->buffer, message, sizeof(message));
}

/* Undoes as much as was done. */
static inline void end_close(struct end *end)
{
	if (end->id && end->id->qp)
		rdma_destroy_qp(end->id);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (end->sge.length)
		ib_dma_unmap_single(end->id->device, end->sge.addr, sizeof(message),
				    DMA_BIDIRECTIONAL);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	if (end->id)
		rdma_destroy_id(end->id);
	kfree(end->buffer);
	memset(end, 0, sizeof(*end));
}

#endif
