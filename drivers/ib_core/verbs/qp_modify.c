// SPDX-License-Identifier: GPL-2.0
/*
 * Reads and changes the attributes of a QP. The core checks what it must itself rely on, and
 * prepares the addresses; whether the transition is legal is for the driver to say.
 */
#include <rdma/rdma_counter.h>

#include "security/qp.h"
#include "verbs/private.h"
#include "verbs/trace.h"

#define PSN_MASK GENMASK(23, 0)

static bool modify_has(const struct verbs_modify *modify, int attrs)
{
	return (modify->mask & attrs) == attrs;
}

/* The port that the QP will be on. It is 0, which most devices lack, until the QP has one. */
static u32 modify_port(const struct verbs_modify *modify)
{
	return modify_has(modify, IB_QP_PORT) ? modify->attr->port_num : modify->qp->port;
}

static bool port_is_ib(struct ib_device *device, u32 port)
{
	return rdma_is_port_valid(device, port) && rdma_protocol_ib(device, port);
}

static int check_port(const struct verbs_modify *modify, int attr, const char *name, u32 port)
{
	struct ib_device *device = modify->qp->device;

	if (!modify_has(modify, attr) || rdma_is_port_valid(device, port))
		return 0;
	return verbs_modify_refuse(modify, -EINVAL,
				   "%s: port %u does not exist; the device has ports %u to %u",
				   name, port, rdma_start_port(device), rdma_end_port(device));
}

static int check_state(const struct verbs_modify *modify, int attr, const char *name, u32 state)
{
	if (!modify_has(modify, attr) || state <= IB_QPS_ERR)
		return 0;
	return verbs_modify_refuse(modify, -EINVAL, "%s: %u is no QP state", name, state);
}

/* Drivers use these as indexes. ib_uverbs has checked a program's; nobody has a ULP's. */
static int check_indexes(const struct verbs_modify *modify)
{
	const struct ib_qp_attr *attr = modify->attr;

	return check_state(modify, IB_QP_STATE, "STATE", attr->qp_state) ?:
	       check_state(modify, IB_QP_CUR_STATE, "CUR_STATE", attr->cur_qp_state) ?:
	       check_port(modify, IB_QP_PORT, "PORT", attr->port_num) ?:
	       check_port(modify, IB_QP_ALT_PATH, "ALT_PATH", attr->alt_port_num);
}

static bool qp_is_connected(const struct ib_qp *qp)
{
	switch (qp->qp_type) {
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return true;
	default:
		return false;
	}
}

static int prepare_primary(const struct verbs_modify *modify, struct verbs_av *av, bool from_user)
{
	int err;

	if (!modify_has(modify, IB_QP_AV))
		return 0;

	err = verbs_av_find_source(av);
	if (!err && av->attr->type == RDMA_AH_ATTR_TYPE_ROCE && qp_is_connected(modify->qp)) {
		/* A ULP has the MAC address from its CM. A program is not trusted with one. */
		if (from_user)
			err = verbs_av_find_mac(av);
		err = err ?: verbs_av_find_slave(av, GFP_KERNEL);
	}
	return err ? verbs_modify_refuse_av(modify, err, av) : 0;
}

static int prepare_alternate(const struct verbs_modify *modify, struct verbs_av *av)
{
	int err;

	if (!modify_has(modify, IB_QP_ALT_PATH))
		return 0;

	err = verbs_av_find_source(av);
	if (err)
		return verbs_modify_refuse_av(modify, err, av);
	/*
	 * A migration swaps the two paths without our knowing, and the GID references with them.
	 * That is harmless only on InfiniBand, where no netdev hangs on those references.
	 */
	if (!port_is_ib(av->device, modify_port(modify)) ||
	    !port_is_ib(av->device, av->attr->port_num))
		return verbs_modify_refuse(modify, -EINVAL,
					   "ALT_PATH: ports %u and %u must both be InfiniBand",
					   modify_port(modify), av->attr->port_num);
	return 0;
}

/* Many programs pick 32 random bits. Both ends cut them alike, so this is noted but allowed. */
static void trim_psn(const struct verbs_modify *modify, int attr, const char *name, u32 *psn)
{
	struct ib_device *device = modify->qp->device;
	u32 port = modify_port(modify);

	if (modify_has(modify, attr) && *psn > PSN_MASK && rdma_is_port_valid(device, port) &&
	    rdma_ib_or_roce(device, port)) {
		refuse(why_qp(modify->qp), 0, "modify QP: %s %#x is cut to its low 24 bits", name,
		       *psn);
		*psn &= PSN_MASK;
	}
}

static int call_driver(const struct verbs_modify *modify, struct ib_udata *udata)
{
	struct ib_qp_attr *attr = modify->attr;
	struct ib_qp *qp = modify->qp;
	int err;

	if (!qp->device->ops.modify_qp)
		return verbs_missing(why_qp(qp), "modify QP");

	trim_psn(modify, IB_QP_RQ_PSN, "RQ_PSN", &attr->rq_psn);
	trim_psn(modify, IB_QP_SQ_PSN, "SQ_PSN", &attr->sq_psn);
	/* The driver programs the counter along with the port. The QP works without one. */
	if (modify_has(modify, IB_QP_STATE | IB_QP_PORT) && attr->qp_state == IB_QPS_INIT &&
	    !qp->counter)
		rdma_counter_bind_qp_auto(qp, attr->port_num);

	err = ibsec_qp_modify_begin(qp, attr, modify->mask);
	if (err)
		return err;
	err = qp->device->ops.modify_qp(qp, attr, modify->mask, udata);
	ibsec_qp_modify_end(qp, modify->mask, !err);
	if (unlikely(err))
		verbs_modify_explain(modify, err);
	return err;
}

/**
 * ib_modify_qp_with_udata() - Change a QP's state or attributes
 * @qp: the QP, or a handle on a shared one
 * @attr: the new values
 * @mask: which of them count
 * @udata: a program's data for the driver, or NULL for a kernel ULP
 *
 * Context: Sleeps.
 * Return: 0, or an error with the QP unchanged and the reason in the refusal log.
 */
int ib_modify_qp_with_udata(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			    struct ib_udata *udata)
{
	struct verbs_av primary = { .device = qp->device, .attr = &attr->ah_attr };
	struct verbs_av alternate = { .device = qp->device, .attr = &attr->alt_ah_attr };
	const struct verbs_modify modify = { .qp = qp->real_qp, .attr = attr, .mask = mask };
	struct ib_qp *real = modify.qp;
	int err;

	err = check_indexes(&modify) ?: prepare_primary(&modify, &primary, udata) ?:
	      prepare_alternate(&modify, &alternate);
	attr->xmit_slave = primary.slave;
	err = err ?: call_driver(&modify, udata);
	attr->xmit_slave = NULL;

	if (!err) {
		if (mask & IB_QP_AV)
			verbs_av_keep_source(&primary, &real->av_sgid_attr);
		if (mask & IB_QP_ALT_PATH)
			verbs_av_keep_source(&alternate, &real->alt_path_sgid_attr);
		if (mask & IB_QP_PORT)
			real->port = attr->port_num;
		if (mask & IB_QP_STATE && attr->qp_state == IB_QPS_RESET)
			verbs_qp_was_reset(real);
	}
	verbs_av_finish(&alternate);
	verbs_av_finish(&primary);
	trace_verbena_qp_modify(real, attr, mask, err);
	return err;
}
EXPORT_SYMBOL(ib_modify_qp_with_udata);

int ib_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask)
{
	return ib_modify_qp_with_udata(qp, attr, mask, NULL);
}
EXPORT_SYMBOL(ib_modify_qp);

int ib_query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	/* Drivers report GID indexes alone, so the result owns no references. */
	attr->alt_ah_attr.grh.sgid_attr = NULL;
	attr->ah_attr.grh.sgid_attr = NULL;
	return verbs_call(why_qp(qp), "query QP", qp->device->ops.query_qp, qp->real_qp, attr,
			  mask, init);
}
EXPORT_SYMBOL(ib_query_qp);
