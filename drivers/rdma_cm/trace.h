/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for each step of an ID, and each event that its owner is given. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_rdma_cm

#if !defined(RDMA_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RDMA_CM_TRACE_H

#include <linux/tracepoint.h>

#include "cma.h"

TRACE_EVENT(cma_step,
	TP_PROTO(const struct cma_id *id, enum cma_input input, enum verbena_cm_state from,
		 enum verbena_cm_state to, bool legal),
	TP_ARGS(id, input, from, to, legal),
	TP_STRUCT__entry(
		__field(u32, serial)
		__field(u32, idn)
		__array(char, input, 24)
		__array(char, from, 16)
		__array(char, to, 16)
	),
	TP_fast_assign(
		__entry->serial = id->serial;
		__entry->idn = id->res.res.id;
		strscpy(__entry->input, cma_input_name(input), sizeof(__entry->input));
		strscpy(__entry->from, cma_state_name(from), sizeof(__entry->from));
		strscpy(__entry->to, legal ? cma_state_name(to) : "refused", sizeof(__entry->to));
	),
	TP_printk("id=%u cm-idn=%u %s: %s -> %s", __entry->serial, __entry->idn, __entry->input,
		  __entry->from, __entry->to)
);

TRACE_EVENT(cma_event,
	TP_PROTO(const struct cma_id *id, const struct rdma_cm_event *event),
	TP_ARGS(id, event),
	TP_STRUCT__entry(
		__field(u32, serial)
		__field(u32, idn)
		__field(int, status)
		__array(char, event, 20)
		__array(char, src, CMA_ADDR_TEXT_MAX)
		__array(char, dst, CMA_ADDR_TEXT_MAX)
	),
	TP_fast_assign(
		__entry->serial = id->serial;
		__entry->idn = id->res.res.id;
		__entry->status = event->status;
		strscpy(__entry->event, rdma_event_msg(event->event), sizeof(__entry->event));
		cma_addr_format(__entry->src, cma_src(id));
		cma_addr_format(__entry->dst, cma_dst(id));
	),
	TP_printk("id=%u cm-idn=%u %s status=%d src=%s dst=%s", __entry->serial, __entry->idn,
		  __entry->event, __entry->status, __entry->src, __entry->dst)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
