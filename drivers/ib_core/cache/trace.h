/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints for the life of a GID. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena_gid

#if !defined(IB_CORE_CACHE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define IB_CORE_CACHE_TRACE_H

#include <linux/tracepoint.h>

#include "cache/table.h"

DECLARE_EVENT_CLASS(verbena_gid,
	TP_PROTO(const struct gid_entry *gid),
	TP_ARGS(gid),
	TP_STRUCT__entry(
		__field(u32, device)
		__field(u32, port)
		__field(u16, index)
		__array(u8, gid, sizeof(union ib_gid))
		__field(bool, v2)
		__field(int, ifindex)
		__field(unsigned int, users)
	),
	TP_fast_assign(
		__entry->device = gid->attr.device->index;
		__entry->port = gid->attr.port_num;
		__entry->index = gid->attr.index;
		memcpy(__entry->gid, gid->attr.gid.raw, sizeof(__entry->gid));
		__entry->v2 = gid->attr.gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP;
		__entry->ifindex = gid->netdev ? gid->netdev->ifindex : 0;
		__entry->users = refcount_read(&gid->users) - 1;
	),
	TP_printk("device=%u port=%u index=%u gid=%pI6c type=%s ifindex=%d users=%u",
		  __entry->device, __entry->port, __entry->index, __entry->gid,
		  __entry->v2 ? "v2" : "v1", __entry->ifindex, __entry->users)
);

DEFINE_EVENT(verbena_gid, verbena_gid_add,
	TP_PROTO(const struct gid_entry *gid),
	TP_ARGS(gid)
);

DEFINE_EVENT(verbena_gid, verbena_gid_retire,
	TP_PROTO(const struct gid_entry *gid),
	TP_ARGS(gid)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH cache
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
