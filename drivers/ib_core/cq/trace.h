/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints of the CQs that the core polls. A CQ goes by the cqn that `rdma resource` shows. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_cq

#if !defined(IB_CORE_CQ_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_CQ_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

TRACE_EVENT(verbena_cq_interrupt,
	TP_PROTO(const struct ib_cq *cq),
	TP_ARGS(cq),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, cqn)
	),
	TP_fast_assign(
		__entry->device = cq->device->index;
		__entry->cqn = cq->res.id;
	),
	TP_printk("dev=%u cqn=%u", __entry->device, __entry->cqn)
);

TRACE_EVENT(verbena_cq_drain,
	TP_PROTO(const struct ib_cq *cq, int budget, int handled),
	TP_ARGS(cq, budget, handled),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, cqn)
		__field(int, budget)
		__field(int, handled)
	),
	TP_fast_assign(
		__entry->device = cq->device->index;
		__entry->cqn = cq->res.id;
		__entry->budget = budget;
		__entry->handled = handled;
	),
	TP_printk("dev=%u cqn=%u handled %d of at most %d", __entry->device, __entry->cqn,
		  __entry->handled, __entry->budget)
);

TRACE_EVENT(verbena_cq_moderate,
	TP_PROTO(const struct ib_cq *cq, u16 completions, u16 period_us),
	TP_ARGS(cq, completions, period_us),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, cqn)
		__field(u16, completions)
		__field(u16, period_us)
	),
	TP_fast_assign(
		__entry->device = cq->device->index;
		__entry->cqn = cq->res.id;
		__entry->completions = completions;
		__entry->period_us = period_us;
	),
	TP_printk("dev=%u cqn=%u interrupt after %u completions or %u us", __entry->device,
		  __entry->cqn, __entry->completions, __entry->period_us)
);

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH cq
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
