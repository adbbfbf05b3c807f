/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint for each attempt to resolve an address. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_addr

#if !defined(IB_CORE_ADDR_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_ADDR_TRACE_H

#include <linux/tracepoint.h>

#include "addr/query.h"

TRACE_EVENT(verbena_addr_attempt,
	TP_PROTO(const struct addr_query *query, int err),
	TP_ARGS(query, err),
	TP_STRUCT__entry(
		__array(u8, src, sizeof(union addr_ip))
		__array(u8, dst, sizeof(union addr_ip))
		__field(int, err)
	),
	TP_fast_assign(
		memcpy(__entry->src, &query->src, sizeof(__entry->src));
		memcpy(__entry->dst, &query->dst, sizeof(__entry->dst));
		__entry->err = err;
	),
	TP_printk("src=%pISc dst=%pISc err=%d", __entry->src, __entry->dst, __entry->err)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH addr
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
