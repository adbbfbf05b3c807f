/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint that every refusal passes. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena

#if !defined(IB_CORE_WHY_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_WHY_TRACE_H

#include <linux/tracepoint.h>

#include "why/log.h"

TRACE_EVENT(verbena_refusal,
	TP_PROTO(const struct why_entry *why),
	TP_ARGS(why),
	TP_STRUCT__entry(
		__array(char, device, IB_DEVICE_NAME_MAX)
		__field(u32, port)
		__array(char, kind, 8)
		__field(u32, id)
		__field(int, err)
		__array(char, sentence, WHY_SENTENCE_MAX)
	),
	TP_fast_assign(
		why_escape(__entry->device, sizeof(__entry->device), why->device);
		__entry->port = why->port;
		strscpy(__entry->kind, why_kind_name(why->kind), sizeof(__entry->kind));
		__entry->id = why->id;
		__entry->err = why->err;
		why_escape(__entry->sentence, sizeof(__entry->sentence), why->sentence);
	),
	TP_printk("%s/%u %s %u err=%d: %s", __entry->device, __entry->port, __entry->kind,
		  __entry->id, __entry->err, __entry->sentence)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH why
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
