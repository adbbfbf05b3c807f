/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of the iWARP CM. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_iw_cm

#if !defined(IW_CM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IW_CM_TRACE_H

#include <linux/tracepoint.h>

#include "id.h"
#include "portmap/message.h"

#define IWCM_TRACE_NAME 16

TRACE_EVENT(verbena_iw_cm_step,
	TP_PROTO(const struct iwcm_id *cm, enum iwcm_input input, const struct iwcm_rule *rule),
	TP_ARGS(cm, input, rule),
	TP_STRUCT__entry(
		__field(u32, id)
		__field(unsigned int, effects)
		__array(char, input, IWCM_TRACE_NAME)
		__array(char, from, IWCM_TRACE_NAME)
		__array(char, to, IWCM_TRACE_NAME)
	),
	TP_fast_assign(
		__entry->id = cm->number;
		__entry->effects = rule->effects;
		strscpy(__entry->input, iwcm_input_name(input), IWCM_TRACE_NAME);
		strscpy(__entry->from, iwcm_state_name(cm->state), IWCM_TRACE_NAME);
		strscpy(__entry->to, rule->legal ? iwcm_state_name(rule->next) : "(refused)",
			IWCM_TRACE_NAME);
	),
	TP_printk("id=%u %s: %s -> %s effects=%#x", __entry->id, __entry->input, __entry->from,
		  __entry->to, __entry->effects)
);

TRACE_EVENT(verbena_iw_cm_portmap,
	TP_PROTO(const struct portmap_msg *msg, bool sent),
	TP_ARGS(msg, sent),
	TP_STRUCT__entry(
		__field(bool, sent)
		__field(u16, error)
		__field(u32, seq)
		__array(char, op, IWCM_TRACE_NAME)
		__array(u8, local, sizeof(union portmap_addr))
		__array(u8, mapped, sizeof(union portmap_addr))
	),
	TP_fast_assign(
		__entry->sent = sent;
		__entry->error = msg->error;
		__entry->seq = sent ? msg->seq : msg->answers;
		strscpy(__entry->op, portmap_op_name(msg->op), IWCM_TRACE_NAME);
		memcpy(__entry->local, &msg->local, sizeof(msg->local));
		memcpy(__entry->mapped, &msg->mapped_local, sizeof(msg->mapped_local));
	),
	TP_printk("%s %s request=%u local=%pISpc mapped=%pISpc error=%u",
		  __entry->sent ? "sent" : "received", __entry->op, __entry->seq, __entry->local,
		  __entry->mapped, __entry->error)
);

#endif

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
