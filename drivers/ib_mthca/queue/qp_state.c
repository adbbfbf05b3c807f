// SPDX-License-Identifier: GPL-2.0
/* Moves a QP from state to state, and reads back where it is. */
#include "family.h"
#include "queue/qp.h"
#include "queue/qp_trace.h"

#define NR_STATES (IB_QPS_ERR + 1)
#define FROM(state) BIT(IB_QPS_##state)
#define FROM_ANY GENMASK(IB_QPS_ERR, IB_QPS_RESET)

static const struct {
	u8 from;
	enum ib_qp_state to;
	enum mthca_opcode opcode;
} transitions[] = {
	{ FROM(RESET), IB_QPS_INIT, MTHCA_CMD_RST2INIT_QP },
	{ FROM(INIT), IB_QPS_INIT, MTHCA_CMD_INIT2INIT_QP },
	{ FROM(INIT), IB_QPS_RTR, MTHCA_CMD_INIT2RTR_QP },
	{ FROM(RTR), IB_QPS_RTS, MTHCA_CMD_RTR2RTS_QP },
	{ FROM(RTS), IB_QPS_RTS, MTHCA_CMD_RTS2RTS_QP },
	{ FROM(SQD), IB_QPS_RTS, MTHCA_CMD_SQD2RTS_QP },
	{ FROM(SQE), IB_QPS_RTS, MTHCA_CMD_SQERR2RTS_QP },
	{ FROM(RTS), IB_QPS_SQD, MTHCA_CMD_RTS2SQD_QP },
	{ FROM(SQD), IB_QPS_SQD, MTHCA_CMD_SQD2SQD_QP },
	/* The adapter knows nothing of a QP in reset. */
	{ FROM_ANY & ~FROM(RESET), IB_QPS_ERR, MTHCA_CMD_2ERR_QP },
	{ FROM_ANY & ~FROM(RESET), IB_QPS_RESET, MTHCA_CMD_2RST_QP },
};

const char *mthca_qp_state_name(enum ib_qp_state state)
{
	static const char *const names[NR_STATES] = {
		[IB_QPS_RESET] = "RESET", [IB_QPS_INIT] = "INIT", [IB_QPS_RTR] = "RTR",
		[IB_QPS_RTS] = "RTS", [IB_QPS_SQD] = "SQD", [IB_QPS_SQE] = "SQE",
		[IB_QPS_ERR] = "ERR",
	};

	return (unsigned int)state < NR_STATES ? names[state] : "unknown";
}

/* Fills in all of @cmd but its mailbox. Returns false if no command makes @change. */
bool mthca_qp_command_for(const struct mthca_qp_change *change, u32 qpn, struct mthca_cmd *cmd)
{
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].to != change->to || !(transitions[i].from & BIT(change->from)))
			continue;

		*cmd = (struct mthca_cmd){ .opcode = transitions[i].opcode, .index = qpn };
		if (cmd->opcode == MTHCA_CMD_2RST_QP)
			cmd->variant = MTHCA_RESET_FROM_ANY_STATE | MTHCA_RESET_NO_OUTPUT;
		if (cmd->opcode == MTHCA_CMD_RTS2SQD_QP &&
		    change->mask & IB_QP_EN_SQD_ASYNC_NOTIFY && change->attr->en_sqd_async_notify)
			cmd->index |= MTHCA_SQD_WITH_EVENT;
		return true;
	}
	return false;
}

/* Refuses whatever is wrong with @change before anything is touched, and fills in its rates. */
static int qp_prepare(struct mthca_qp *qp, struct mthca_qp_change *change)
{
	struct mthca_dev *dev = to_mthca_dev(qp->ib.device);
	const struct ib_qp_attr *attr = change->attr;
	struct mthca_qp_reason why;
	int mask = change->mask;
	int err = 0;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return mthca_refuse(dev, -EOPNOTSUPP, "QP 0x%06x has no attributes %#x",
				    qp->ib.qp_num, mask & ~IB_QP_ATTR_STANDARD_BITS);
	if (mthca_qp_check_ranges(&dev->caps, attr, mask, &why))
		return mthca_refuse(dev, -EINVAL, "QP 0x%06x: %s", qp->ib.qp_num, why.text);
	if (!ib_modify_qp_is_ok(change->from, change->to, qp->ib.qp_type, mask))
		return mthca_refuse(dev, -EINVAL,
				    "QP 0x%06x cannot go from %s to %s with attributes %#x",
				    qp->ib.qp_num, mthca_qp_state_name(change->from),
				    mthca_qp_state_name(change->to), mask);

	if (mask & IB_QP_AV)
		err = mthca_address_check(dev, &attr->ah_attr);
	if (!err && mask & IB_QP_ALT_PATH)
		err = mthca_address_check(dev, &attr->alt_ah_attr);
	if (err)
		return err;

	if (mask & IB_QP_AV) {
		u32 port = mask & IB_QP_PORT ? attr->port_num : READ_ONCE(qp->port);

		change->rates.primary = mthca_rate_encode(dev, port, attr->ah_attr.static_rate);
	}
	if (mask & IB_QP_ALT_PATH)
		change->rates.alternate = mthca_rate_encode(dev, attr->alt_port_num,
							    attr->alt_ah_attr.static_rate);
	return 0;
}

static int qp_send_context(struct mthca_qp *qp, const struct mthca_qp_change *change,
			   struct mthca_cmd *cmd, struct mthca_mailbox *box)
{
	mthca_qp_encode(box->dev->family->qp_format, qp, change, box->data);
	cmd->in = box->dma;
	return mthca_cmd_run(box->dev, cmd);
}

/*
 * Owners stop a QP on their way to freeing what it uses, and have no answer to a failure. So this
 * allocates nothing, and an adapter that fails it twice by its own fault is given up for dead,
 * which stops the QP just as well.
 */
static int qp_stop(struct mthca_qp *qp, const struct mthca_qp_change *change, struct mthca_cmd *cmd)
{
	struct mthca_dev *dev = to_mthca_dev(qp->ib.device);
	int err;

	guard(mutex)(&dev->qp_pool->stop_mutex);
	err = qp_send_context(qp, change, cmd, dev->qp_pool->stop_box);
	if (err != -EIO && !READ_ONCE(dev->dead))
		return err;
	mthca_cmd_reclaim(dev, cmd);
	return 0;
}

static int qp_command(struct mthca_qp *qp, const struct mthca_qp_change *change)
{
	struct mthca_dev *dev = to_mthca_dev(qp->ib.device);
	struct mthca_cmd cmd;

	if (!mthca_qp_command_for(change, qp->qpn, &cmd))
		return mthca_refuse(dev, -EINVAL, "QP 0x%06x: the adapter has no way from %s to %s",
				    qp->ib.qp_num, mthca_qp_state_name(change->from),
				    mthca_qp_state_name(change->to));
	if (change->to == IB_QPS_RESET) {
		mthca_cmd_reclaim(dev, &cmd);
		return 0;
	}
	if (change->to == IB_QPS_ERR)
		return qp_stop(qp, change, &cmd);

	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);

	return PTR_ERR_OR_ZERO(box) ?: qp_send_context(qp, change, &cmd, box);
}

/* A subnet manager's packets come through QP0, so a link is up only while that can take them. */
static void qp0_drive_port(struct mthca_qp *qp)
{
	struct mthca_dev *dev = to_mthca_dev(qp->ib.device);

	if (qp->state == IB_QPS_RTR) {
		int err = mthca_port_open(dev, qp->port);

		qp->port_open = !err;
		if (err)
			mthca_warn(dev, "port %u stays down, as it could not be opened: %pe\n",
				   qp->port, ERR_PTR(err));
	} else if (qp->port_open && (qp->state == IB_QPS_RESET || qp->state == IB_QPS_ERR)) {
		mthca_port_close(dev, qp->port);
		qp->port_open = false;
	}
}

/* Brings the driver into line with a change that the adapter has made. */
static void qp_commit(struct mthca_qp *qp, const struct mthca_qp_change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;

	scoped_guard(spinlock_irqsave, &qp->notes_lock) {
		qp->notes = mthca_qp_notes_after(&qp->notes, change);
		if (mask & IB_QP_PORT)
			WRITE_ONCE(qp->port, attr->port_num);
	}
	if (mask & IB_QP_PKEY_INDEX)
		WRITE_ONCE(qp->pkey_index, attr->pkey_index);
	if (mask & IB_QP_QKEY)
		WRITE_ONCE(qp->qkey, attr->qkey);
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		WRITE_ONCE(qp->initiator_depth, attr->max_rd_atomic);
	if (mask & IB_QP_SQ_PSN) {
		guard(spinlock_irqsave)(&qp->sq.lock);
		qp->send_psn = attr->sq_psn;
	}
	WRITE_ONCE(qp->state, change->to);

	if (qp->ib.qp_type == IB_QPT_SMI)
		qp0_drive_port(qp);
	/* libmthca does the rest for its own queues, and a process's QP has no others. */
	if (qp->user)
		return;
	if (change->to == IB_QPS_RESET)
		mthca_qp_path_reset(qp);
	mthca_qp_path_state_changed(qp);
}

static int qp_apply(struct mthca_qp *qp, const struct mthca_qp_change *change)
{
	int err;

	lockdep_assert_held(&qp->mutex);
	if (change->from == IB_QPS_RESET && change->to == IB_QPS_RESET)
		return 0;
	err = qp_command(qp, change);
	if (!err)
		qp_commit(qp, change);
	return err;
}

int mthca_qp_modify(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct mthca_qp_change change = { .attr = attr, .mask = mask };
	struct mthca_qp *qp = to_mthca_qp(ib);
	int err;

	guard(mutex)(&qp->mutex);
	/* A completion may have shown the caller a state that the driver has not seen. */
	change.from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	change.to = mask & IB_QP_STATE ? attr->qp_state : change.from;
	err = qp_prepare(qp, &change) ?: qp_apply(qp, &change);
	trace_mthca_qp_modify(qp, &change, err);
	return err;
}

/* Puts a QP in reset, which cannot fail. Neither the adapter nor a CQ then knows of it. */
void mthca_qp_take_back(struct mthca_qp *qp)
{
	const struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };
	struct mthca_qp_change change = { .to = IB_QPS_RESET, .attr = &attr, .mask = IB_QP_STATE };
	int err;

	guard(mutex)(&qp->mutex);
	change.from = qp->state;
	err = qp_apply(qp, &change);
	trace_mthca_qp_modify(qp, &change, err);
}

static void address_set_rate(struct mthca_dev *dev, struct rdma_ah_attr *address, u8 code)
{
	if (address->port_num)
		address->static_rate = mthca_rate_decode(dev, address->port_num, code);
}

static int qp_read_context(struct mthca_qp *qp, struct ib_qp_attr *attr)
{
	struct mthca_dev *dev = to_mthca_dev(qp->ib.device);
	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	struct mthca_qp_rates rates;
	int err;

	if (IS_ERR(box))
		return PTR_ERR(box);
	err = mthca_command(dev, QUERY_QP, .index = qp->qpn, .out = box->dma);
	if (err)
		return err;
	/* Only a command resets a QP. Believing otherwise would let it be freed without one. */
	if (mthca_qp_decode(&dev->caps, qp->service, box->data, attr, &rates) ||
	    attr->qp_state == IB_QPS_RESET)
		return mthca_refuse(dev, -EIO, "QP 0x%06x: the adapter reports an impossible state",
				    qp->ib.qp_num);

	address_set_rate(dev, &attr->ah_attr, rates.primary);
	address_set_rate(dev, &attr->alt_ah_attr, rates.alternate);
	WRITE_ONCE(qp->state, attr->qp_state);
	return 0;
}

int mthca_qp_query(struct ib_qp *ib, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct mthca_qp *qp = to_mthca_qp(ib);

	guard(mutex)(&qp->mutex);
	if (qp->state == IB_QPS_RESET) {
		*attr = (struct ib_qp_attr){
			.qp_state = IB_QPS_RESET,
			.cur_qp_state = IB_QPS_RESET,
		};
	} else {
		int err = qp_read_context(qp, attr);

		if (err)
			return err;
	}
	attr->cap = (struct ib_qp_cap){
		.max_send_wr = qp->sq.entries,
		.max_recv_wr = qp->rq.entries,
		.max_send_sge = qp->sq.max_sge,
		.max_recv_sge = qp->rq.max_sge,
		.max_inline_data = qp->max_inline,
	};
	init->cap = attr->cap;
	init->sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR;
	return 0;
}
