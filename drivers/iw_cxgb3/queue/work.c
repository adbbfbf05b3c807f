// SPDX-License-Identifier: GPL-2.0
/* Posts the kernel's work requests, and on a T3A those of processes. */
#include "queue/private.h"

static int qp_explain(struct t3_qp *qp, int err)
{
	return err ? t3_qp_refuse(qp, err, "%s", qp->wq.reason) : 0;
}

static void describe_remote(struct t3_send *send, enum t3_opcode opcode,
			    const struct ib_send_wr *wr)
{
	send->opcode = opcode;
	send->stag = rdma_wr(wr)->rkey;
	send->remote_address = rdma_wr(wr)->remote_addr;
}

static int qp_send(struct t3_qp *qp, const struct ib_send_wr *wr)
{
	struct t3_fastreg region;
	struct t3_send send = {
		.id = wr->wr_id,
		.sges = wr->sg_list,
		.nr_sges = wr->num_sge,
		.stag = wr->ex.invalidate_rkey,
		.signalled = wr->send_flags & IB_SEND_SIGNALED,
		.solicited = wr->send_flags & IB_SEND_SOLICITED,
		.fenced = wr->send_flags & IB_SEND_FENCE,
		.inlined = wr->send_flags & IB_SEND_INLINE,
	};
	int err;

	switch (wr->opcode) {
	case IB_WR_SEND:
		send.opcode = T3_OP_SEND;
		break;
	case IB_WR_SEND_WITH_INV:
		send.opcode = T3_OP_SEND_INV;
		break;
	case IB_WR_RDMA_WRITE:
		describe_remote(&send, T3_OP_WRITE, wr);
		break;
	case IB_WR_RDMA_READ:
		describe_remote(&send, T3_OP_READ, wr);
		break;
	case IB_WR_RDMA_READ_WITH_INV:
		describe_remote(&send, T3_OP_READ_INV, wr);
		break;
	case IB_WR_LOCAL_INV:
		send.opcode = T3_OP_LOCAL_INV;
		break;
	case IB_WR_REG_MR:
		if (!qp->wq.setup.privileged)
			return t3_qp_refuse(qp, -EINVAL, "a process cannot post a registration");
		err = t3_fastreg_describe(qp, reg_wr(wr), &send, &region);
		if (err)
			return err;
		break;
	default:
		return t3_qp_refuse(qp, -EINVAL, "the adapter has no opcode %u", wr->opcode);
	}
	return qp_explain(qp, t3_wq_send(&qp->wq, &send));
}

/* The firmware writes a page list for it, in the scratch that goes with the queue's entry. */
static int land_on_bus(struct t3_qp *qp, const struct ib_sge *sge, u32 place,
		       struct t3_landing *landing)
{
	if (!qp->wq.setup.privileged)
		return t3_qp_refuse(qp, -EINVAL, "a process cannot receive with STag 0");
	if (sge->length > BIT(T3_MAX_PAGE_SHIFT))
		return t3_qp_refuse(qp, -EINVAL,
				    "a receive has an SGE of %u bytes, and with STag 0 the most is 128 MiB",
				    sge->length);
	*landing = (struct t3_landing){
		.address = sge->addr,
		.pbl_index = t3_pbl_index(&qp->assets->scratch) +
			     t3_wq_next_receive(&qp->wq) * T3_SCRATCH_PER_RECEIVE +
			     place * T3_SCRATCH_PER_SGE,
		.page_shift = T3_MAX_PAGE_SHIFT,
	};
	return 0;
}

static int land_in_region(struct t3_qp *qp, const struct ib_sge *sge, struct t3_landing *landing)
{
	struct t3_place place;
	int err = t3_region_locate(container_of(qp->ib.pd, struct t3_pd, ib), sge, &place);

	if (err)
		return err;
	*landing = (struct t3_landing){ place.page_offset, place.pbl_index, place.page_shift };
	return 0;
}

static int qp_receive(struct t3_qp *qp, const struct ib_recv_wr *wr)
{
	struct t3_landing landings[T3_MAX_SGE];
	/* ring/ refuses a longer list, and leaves out empty SGEs. */
	int nr_sges = wr->num_sge <= T3_MAX_SGE ? wr->num_sge : 0;
	u32 on_bus = 0, in_regions = 0;

	for (int i = 0; i < nr_sges; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];
		int err;

		if (!sge->length)
			continue;
		if (sge->lkey) {
			in_regions++;
			err = land_in_region(qp, sge, &landings[i]);
		} else {
			err = land_on_bus(qp, sge, on_bus++, &landings[i]);
		}
		if (err)
			return err;
	}
	if (on_bus && in_regions)
		return t3_qp_refuse(qp, -EINVAL, "a receive mixes STag 0 with other STags");
	return qp_explain(qp,
			  t3_wq_receive(&qp->wq, wr->wr_id, wr->sg_list, wr->num_sge, landings));
}

void t3_qp_commit(struct t3_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	t3_fastreg_watch(qp);
	switch (t3_wq_commit(&qp->wq)) {
	case T3_ERRAND_DOORBELL:
		/* The adapter does not know an idle QP. RDMA_INIT will name its receives. */
		if (qp->state != T3_QP_IDLE)
			t3_doorbell(t3_qp_dev(qp), qp->ib.qp_num);
		break;
	case T3_ERRAND_EVENT:
		/* Not from here: the caller may hold a lock that its handler takes. */
		t3_qp_defer(qp, T3_CHORE_SIGNAL_CQS);
		break;
	case T3_ERRAND_NONE:
		break;
	}
}

int t3_post_send(struct ib_qp *ib, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct t3_qp *qp = to_t3_qp(ib);
	int err = 0;

	if (qp->bypass) {
		*bad = wr;
		return t3_qp_refuse(qp, -EINVAL, "only its process can post to it");
	}
	guard(spinlock_irqsave)(&qp->lock);
	for (; wr; wr = wr->next) {
		err = qp_send(qp, wr);
		if (err) {
			*bad = wr;
			break;
		}
	}
	t3_qp_commit(qp);
	return err;
}

int t3_post_recv(struct ib_qp *ib, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct t3_qp *qp = to_t3_qp(ib);
	int err = 0;

	if (qp->bypass) {
		*bad = wr;
		return t3_qp_refuse(qp, -EINVAL, "only its process can post to it");
	}
	guard(spinlock_irqsave)(&qp->lock);
	for (; wr; wr = wr->next) {
		err = qp_receive(qp, wr);
		if (err) {
			*bad = wr;
			break;
		}
	}
	t3_qp_commit(qp);
	return err;
}
