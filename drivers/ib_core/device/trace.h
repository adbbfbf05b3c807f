/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for a device's life, its clients and its events. Devices go by their index. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_device

#if !defined(IB_CORE_DEVICE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_DEVICE_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#define IBDEV_TRACE_TEXT 32

TRACE_EVENT(ibdev_step,
	TP_PROTO(const struct ib_device *device, const char *step, const char *detail, int err),
	TP_ARGS(device, step, detail, err),
	TP_STRUCT__entry(
		__field(u32, index)
		__array(char, step, IBDEV_TRACE_TEXT)
		__array(char, detail, IBDEV_TRACE_TEXT)
		__field(int, err)
	),
	TP_fast_assign(
		__entry->index = device->index;
		strscpy(__entry->step, step, IBDEV_TRACE_TEXT);
		strscpy(__entry->detail, detail, IBDEV_TRACE_TEXT);
		__entry->err = err;
	),
	TP_printk("device %u %s %s err=%d", __entry->index, __entry->step, __entry->detail,
		  __entry->err)
);

TRACE_EVENT(ibdev_event,
	TP_PROTO(const struct ib_event *event, bool told),
	TP_ARGS(event, told),
	TP_STRUCT__entry(
		__field(u32, index)
		__field(u32, port)
		__array(char, event, IBDEV_TRACE_TEXT)
		__field(bool, told)
	),
	TP_fast_assign(
		__entry->index = event->device->index;
		__entry->port = event->element.port_num;
		strscpy(__entry->event, ib_event_msg(event->event), IBDEV_TRACE_TEXT);
		__entry->told = told;
	),
	TP_printk("device %u port %u %s%s", __entry->index, __entry->port, __entry->event,
		  __entry->told ? "" : " (caches only)")
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH device
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
