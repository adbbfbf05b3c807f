/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of the verbs layer. A device is given by the index that `rdma dev` shows. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_verbs

#if !defined(IB_CORE_VERBS_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_VERBS_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

TRACE_DEFINE_ENUM(IB_QPS_RESET);
TRACE_DEFINE_ENUM(IB_QPS_INIT);
TRACE_DEFINE_ENUM(IB_QPS_RTR);
TRACE_DEFINE_ENUM(IB_QPS_RTS);
TRACE_DEFINE_ENUM(IB_QPS_SQD);
TRACE_DEFINE_ENUM(IB_QPS_SQE);
TRACE_DEFINE_ENUM(IB_QPS_ERR);

TRACE_EVENT(verbena_qp_modify,
	TP_PROTO(const struct ib_qp *qp, const struct ib_qp_attr *attr, int mask, int err),
	TP_ARGS(qp, attr, mask, err),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, qpn)
		__field(int, state)
		__field(int, mask)
		__field(int, err)
	),
	TP_fast_assign(
		__entry->device = qp->device->index;
		__entry->qpn = qp->qp_num;
		__entry->state = mask & IB_QP_STATE ? (int)attr->qp_state : -1;
		__entry->mask = mask;
		__entry->err = err;
	),
	TP_printk("device=%u qpn=%u state=%s mask=%#x err=%d", __entry->device, __entry->qpn,
		  __print_symbolic(__entry->state, { -1, "unchanged" }, { IB_QPS_RESET, "RESET" },
				   { IB_QPS_INIT, "INIT" }, { IB_QPS_RTR, "RTR" },
				   { IB_QPS_RTS, "RTS" }, { IB_QPS_SQD, "SQD" },
				   { IB_QPS_SQE, "SQE" }, { IB_QPS_ERR, "ERR" }),
		  __entry->mask, __entry->err)
);

DECLARE_EVENT_CLASS(verbena_qp,
	TP_PROTO(const struct ib_qp *qp),
	TP_ARGS(qp),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, qpn)
	),
	TP_fast_assign(
		__entry->device = qp->device->index;
		__entry->qpn = qp->qp_num;
	),
	TP_printk("device=%u qpn=%u", __entry->device, __entry->qpn)
);

DEFINE_EVENT(verbena_qp, verbena_qp_create, TP_PROTO(const struct ib_qp *qp), TP_ARGS(qp));
DEFINE_EVENT(verbena_qp, verbena_qp_destroy, TP_PROTO(const struct ib_qp *qp), TP_ARGS(qp));
DEFINE_EVENT(verbena_qp, verbena_sq_drained, TP_PROTO(const struct ib_qp *qp), TP_ARGS(qp));
DEFINE_EVENT(verbena_qp, verbena_rq_drained, TP_PROTO(const struct ib_qp *qp), TP_ARGS(qp));

DECLARE_EVENT_CLASS(verbena_mr,
	TP_PROTO(const struct ib_mr *mr),
	TP_ARGS(mr),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, mrn)
	),
	TP_fast_assign(
		__entry->device = mr->device->index;
		__entry->mrn = mr->res.id;
	),
	TP_printk("device=%u mrn=%u", __entry->device, __entry->mrn)
);

DEFINE_EVENT(verbena_mr, verbena_mr_create, TP_PROTO(const struct ib_mr *mr), TP_ARGS(mr));
DEFINE_EVENT(verbena_mr, verbena_mr_destroy, TP_PROTO(const struct ib_mr *mr), TP_ARGS(mr));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH verbs
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
