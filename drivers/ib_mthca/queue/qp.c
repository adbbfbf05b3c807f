// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's life, from its number to its end. The core owns the structure. The EQs borrow it through
 * dev->qps, without a reference, and destruction waits them out.
 */
#include <rdma/mthca-abi.h>
#include <rdma/uverbs_ioctl.h>
#include <verbena/xarray.h>

#include "family.h"
#include "queue/qp.h"
#include "verbs/verbs.h"

/* CONF_SPECIAL_QP's opcode modifier, which is also the number that the verbs show. */
enum special_kind {
	SPECIAL_QP0,
	SPECIAL_QP1,
	NR_SPECIAL_KINDS
};

static atomic_t qp_pools_opened;

/* The tables in which each QP has entries of its own. */
static const enum mthca_table_kind qp_tables[] = {
	MTHCA_TABLE_QP, MTHCA_TABLE_QP_EXTENSION, MTHCA_TABLE_RDB,
};

static u32 special_qpn(const struct mthca_qp_pool *pool, enum special_kind kind, u32 port)
{
	return pool->first_special + kind * MTHCA_MAX_PORTS + port - 1;
}

static u32 entries_per_qp(const struct mthca_dev *dev, enum mthca_table_kind kind)
{
	return kind == MTHCA_TABLE_RDB ? BIT(dev->caps.rdb_shift) : 1;
}

static void qp_tables_put(struct mthca_dev *dev, u32 index, size_t nr_tables)
{
	while (nr_tables--) {
		u32 count = entries_per_qp(dev, qp_tables[nr_tables]);

		mthca_table_put(dev, qp_tables[nr_tables], index * count, count);
	}
}

static int qp_tables_get(struct mthca_dev *dev, u32 index)
{
	for (size_t i = 0; i < ARRAY_SIZE(qp_tables); i++) {
		u32 count = entries_per_qp(dev, qp_tables[i]);
		int err = mthca_table_get(dev, qp_tables[i], index * count, count);

		if (err) {
			qp_tables_put(dev, index, i);
			return err;
		}
	}
	return 0;
}

/* Settles the QP's service, or refuses what no InfiniHost QP can be. */
static int qp_classify(struct mthca_dev *dev, struct mthca_qp *qp,
		       const struct ib_qp_init_attr *init)
{
	if (init->create_flags)
		return mthca_refuse(dev, -EOPNOTSUPP, "no QP can have creation flags %#x",
				    init->create_flags);

	switch (init->qp_type) {
	case IB_QPT_RC:
		qp->service = MTHCA_SERVICE_RC;
		break;
	case IB_QPT_UC:
		qp->service = MTHCA_SERVICE_UC;
		break;
	case IB_QPT_UD:
		qp->service = MTHCA_SERVICE_UD;
		break;
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (qp->user)
			return mthca_refuse(dev, -EINVAL, "QP0 and QP1 are the kernel's");
		if (!init->port_num || init->port_num > dev->caps.nr_ports)
			return mthca_refuse(dev, -EINVAL, "there is no port %u for a special QP",
					    init->port_num);
		qp->service = MTHCA_SERVICE_SPECIAL;
		qp->port = init->port_num;
		break;
	default:
		return mthca_refuse(dev, -EOPNOTSUPP, "QP type %u is not RC, UC or UD",
				    init->qp_type);
	}

	if (!init->send_cq || !init->recv_cq)
		return mthca_refuse(dev, -EINVAL, "a QP needs a send CQ and a receive CQ");
	/* Whoever polls a CQ must be able to reach the WQEs that its entries name. */
	if (to_mthca_cq(init->send_cq)->user != qp->user ||
	    to_mthca_cq(init->recv_cq)->user != qp->user ||
	    (init->srq && to_mthca_srq(init->srq)->user != qp->user))
		return mthca_refuse(dev, -EINVAL,
				    "a QP cannot mix the kernel's queues with a process's");
	return 0;
}

static void qp_set_geometry(struct mthca_qp *qp, const struct mthca_qp_geometry *geometry)
{
	qp->rq.entries = geometry->cap.max_recv_wr;
	qp->rq.max_sge = geometry->cap.max_recv_sge;
	qp->rq.shift = geometry->recv_shift;
	qp->sq.entries = geometry->cap.max_send_wr;
	qp->sq.max_sge = geometry->cap.max_send_sge;
	qp->sq.shift = geometry->send_shift;
	qp->sq.offset = geometry->send_offset;
	qp->max_inline = geometry->cap.max_inline_data;
}

static void qp_number_put(struct mthca_dev *dev, struct mthca_qp *qp)
{
	if (qp->service != MTHCA_SERVICE_SPECIAL)
		mthca_id_put(&dev->qp_pool->ids, qp->qpn);
}

/* Takes a number, and reserves its place in dev->qps, which reads as empty until it is filled. */
static int qp_number_get(struct mthca_dev *dev, struct mthca_qp *qp)
{
	struct mthca_qp_pool *pool = dev->qp_pool;
	int err;

	if (qp->service == MTHCA_SERVICE_SPECIAL) {
		qp->ib.qp_num = qp->ib.qp_type == IB_QPT_SMI ? SPECIAL_QP0 : SPECIAL_QP1;
		qp->qpn = special_qpn(pool, qp->ib.qp_num, qp->port);
	} else {
		err = mthca_id_get(&pool->ids, &qp->qpn, GFP_KERNEL);
		if (err)
			return mthca_refuse(dev, err, "no QP number is free; num_qp sets how many");
		qp->ib.qp_num = qp->qpn;
	}

	err = xa_insert(&dev->qps, mthca_qp_index(dev, qp->qpn), NULL, GFP_KERNEL);
	if (err)
		qp_number_put(dev, qp);
	if (err == -EBUSY)
		return mthca_refuse(dev, err, "port %u has its QP%u already", qp->port,
				    qp->ib.qp_num);
	return err;
}

static void qp_wire(struct mthca_dev *dev, struct mthca_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct mthca_table *rdb = &dev->tables[MTHCA_TABLE_RDB];
	u64 first_rdb = mthca_qp_index(dev, qp->qpn) * entries_per_qp(dev, MTHCA_TABLE_RDB);

	qp->wiring = (struct mthca_qp_wiring){
		.pdn = to_mthca_pd(qp->ib.pd)->pdn,
		.send_cqn = to_mthca_cq(init->send_cq)->cqn,
		.recv_cqn = to_mthca_cq(init->recv_cq)->cqn,
		.has_srq = init->srq,
		.srqn = init->srq ? to_mthca_srq(init->srq)->srqn : 0,
		.rdb = lower_32_bits(rdb->base + first_rdb * rdb->entry_bytes),
	};
}

/* The key goes unchecked: the adapter holds it to the QP's PD whenever it fetches a WQE. */
static int qp_adopt_queues(struct mthca_dev *dev, struct mthca_qp *qp, struct ib_udata *udata)
{
	struct mthca_uar *uar = &rdma_udata_to_drv_context(udata, struct mthca_ucontext, ib)->uar;
	struct mthca_create_qp request;

	if (udata->inlen < sizeof(request))
		return mthca_refuse(dev, -EINVAL, "the request for a QP has %zu bytes, not %zu",
				    udata->inlen, sizeof(request));
	if (ib_copy_from_udata(&request, udata, sizeof(request)))
		return mthca_refuse(dev, -EFAULT, "the request for a QP cannot be read");

	qp->wiring.uar_index = uar->index;
	qp->wiring.wqe_key = request.lkey;
	return mthca_record_pin(dev, &qp->sq.record, uar, request.sq_db_index,
				request.sq_db_page) ?:
	       mthca_record_pin(dev, &qp->rq.record, uar, request.rq_db_index, request.rq_db_page);
}

static int qp_make_queues(struct mthca_dev *dev, struct mthca_qp *qp, u32 bytes)
{
	/* The context needs a key even if both queues are empty. */
	int err = mthca_buf_alloc(dev, &qp->buf, bytes ?: PAGE_SIZE, qp->wiring.pdn, 0);

	if (err)
		return err;
	qp->wiring.uar_index = dev->uar_index;
	qp->wiring.wqe_key = qp->buf.key;
	return mthca_record_alloc(dev, &qp->sq.record, MTHCA_RECORD_SQ, qp->qpn) ?:
	       mthca_record_alloc(dev, &qp->rq.record, MTHCA_RECORD_RQ, qp->qpn) ?:
	       mthca_qp_path_open(qp);
}

/* Undoes as much as either of those did, but for opening the data path. */
static void qp_release_queues(struct mthca_dev *dev, struct mthca_qp *qp)
{
	mthca_record_put(dev, &qp->rq.record);
	mthca_record_put(dev, &qp->sq.record);
	mthca_buf_free(dev, &qp->buf);
}

/* The adapter first hears of a QP when it leaves reset, so no QP command is needed here. */
static int mthca_qp_create(struct ib_qp *ib, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_qp *qp = to_mthca_qp(ib);
	struct mthca_qp_geometry geometry;
	struct mthca_qp_reason why;
	u32 index;
	int err;

	qp->user = udata;
	err = qp_classify(dev, qp, init);
	if (err)
		return err;
	err = mthca_qp_measure(dev->family->qp_format, &dev->caps, qp->service, &init->cap,
			       &geometry, &why);
	if (err)
		return mthca_refuse(dev, err, "no QP can be that large: %s", why.text);

	qp_set_geometry(qp, &geometry);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->state = IB_QPS_RESET;
	mutex_init(&qp->mutex);
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	spin_lock_init(&qp->notes_lock);

	err = qp_number_get(dev, qp);
	if (err)
		return err;
	index = mthca_qp_index(dev, qp->qpn);
	err = qp_tables_get(dev, index);
	if (err)
		goto put_number;
	qp_wire(dev, qp, init);
	err = udata ? qp_adopt_queues(dev, qp, udata) : qp_make_queues(dev, qp, geometry.bytes);
	if (err)
		goto release_queues;

	/* The place is reserved, so this allocates nothing. */
	xa_store(&dev->qps, index, qp, GFP_KERNEL);
	geometry.cap.max_rdma_ctxs = init->cap.max_rdma_ctxs;
	init->cap = geometry.cap;
	return 0;

release_queues:
	qp_release_queues(dev, qp);
	qp_tables_put(dev, index, ARRAY_SIZE(qp_tables));
put_number:
	xa_erase(&dev->qps, index);
	qp_number_put(dev, qp);
	return err;
}

/* Once its CQEs are gone, only an event can lead to the QP, which the core frees on return. */
static int mthca_qp_destroy(struct ib_qp *ib, struct ib_udata *udata)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_qp *qp = to_mthca_qp(ib);
	u32 index = mthca_qp_index(dev, qp->qpn);

	mthca_qp_take_back(qp);
	xa_erase(&dev->qps, index);
	mthca_eqs_synchronize(dev);

	if (!qp->user)
		mthca_qp_path_close(qp);
	qp_release_queues(dev, qp);
	qp_tables_put(dev, index, ARRAY_SIZE(qp_tables));
	qp_number_put(dev, qp);
	mutex_destroy(&qp->mutex);
	return 0;
}

/* Takes the first @nr_kinds back. A failure is harmless: the QPs are in reset and hold nothing. */
static void specials_withdraw(struct mthca_dev *dev, unsigned int nr_kinds)
{
	for (unsigned int kind = 0; kind < nr_kinds; kind++)
		mthca_command(dev, CONF_SPECIAL_QP, .variant = kind, .index = 0);
}

static int qp_pool_open(struct mthca_dev *dev)
{
	const struct mthca_table *table = &dev->tables[MTHCA_TABLE_QP];
	struct mthca_qp_pool *pool __free(kfree) = kzalloc(sizeof(*pool), GFP_KERNEL);
	struct mthca_mailbox *box __free(mthca_mailbox) = mthca_mailbox_alloc(dev);
	u32 first_ordinary;

	if (!pool || IS_ERR(box))
		return -ENOMEM;
	/* A special QP's lowest bit gives its port, and number 0 would mean "none". */
	pool->first_special = round_up(table->reserved ?: 1, MTHCA_MAX_PORTS);
	first_ordinary = pool->first_special + NR_SPECIAL_KINDS * MTHCA_MAX_PORTS;
	if (first_ordinary > table->entries) {
		mthca_err(dev, "%u QPs are too few, as %u are set aside; raise num_qp\n",
			  table->entries, first_ordinary);
		return -EINVAL;
	}

	for (unsigned int kind = 0; kind < NR_SPECIAL_KINDS; kind++) {
		int err = mthca_command(dev, CONF_SPECIAL_QP, .variant = kind,
					.index = special_qpn(pool, kind, 1));

		if (err) {
			specials_withdraw(dev, kind);
			return err;
		}
	}
	mthca_ids_init(&pool->ids, first_ordinary, table->entries, MTHCA_QPN_MASK);
	/* Peers still know the numbers from before a reset, and would reject them as stale. */
	atomic_set(&pool->ids.next, atomic_fetch_inc(&qp_pools_opened) * table->entries);
	mutex_init(&pool->stop_mutex);
	pool->stop_box = no_free_ptr(box);
	dev->qp_pool = no_free_ptr(pool);
	return 0;
}

static void qp_pool_close(struct mthca_dev *dev)
{
	WARN_ON_ONCE(verbena_xa_in_use(&dev->qps));
	specials_withdraw(dev, NR_SPECIAL_KINDS);
	mthca_ids_destroy(&dev->qp_pool->ids);
	mthca_mailbox_free(dev->qp_pool->stop_box);
	kfree(dev->qp_pool);
	dev->qp_pool = NULL;
}

static const struct ib_device_ops qp_ops = {
	.create_qp = mthca_qp_create,
	.destroy_qp = mthca_qp_destroy,
	.modify_qp = mthca_qp_modify,
	.query_qp = mthca_qp_query,
	INIT_RDMA_OBJ_SIZE(ib_qp, mthca_qp, ib),
};

const struct mthca_part mthca_qp_part = {
	.ops = &qp_ops,
	.open = qp_pool_open,
	.close = qp_pool_close,
};
