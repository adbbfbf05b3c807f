// SPDX-License-Identifier: GPL-2.0
/* The folder ports/N/counters, whose files each ask the port's performance management agent. */
#include <rdma/ib_pma.h>

#include "sysfs/private.h"

#define PMA_CLASS_VERSION 1

/* Where a counter is in an attribute, in bits. A width of zero means that it is not there. */
struct pma_field {
	u16 offset;
	u8 width;
};

/**
 * struct pma_file - One counter
 * @attr: its file
 * @basic: its place in PortCounters
 * @wide: its place in PortCountersExtended, which is preferred where the agent has that
 */
struct pma_file {
	struct ib_port_attribute attr;
	struct pma_field basic;
	struct pma_field wide;
};

struct pma_exchange {
	struct ib_pma_mad request;
	struct ib_pma_mad reply;
};

static_assert(sizeof(struct ib_pma_mad) == sizeof(struct ib_mad));
static_assert(offsetof(struct ib_pma_portcounters, port_select) ==
	      offsetof(struct ib_pma_portcounters_ext, port_select));

/* Sends a Get straight to the driver. Returns the exchange, for the caller to free. */
static struct pma_exchange *pma_get(struct ib_device *device, u32 port, __be16 attribute)
{
	const int answered = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	struct pma_exchange *mads = kzalloc(sizeof(*mads), GFP_KERNEL);
	size_t reply_size = sizeof(mads->reply);
	u16 pkey_index = 0;
	int result;

	if (!mads)
		return ERR_PTR(-ENOMEM);
	mads->request.mad_hdr = (struct ib_mad_hdr){
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_PERF_MGMT,
		.class_version = PMA_CLASS_VERSION,
		.method = IB_MGMT_METHOD_GET,
		.attr_id = attribute,
	};
	if (attribute != IB_PMA_CLASS_PORT_INFO)
		((struct ib_pma_portcounters *)mads->request.data)->port_select = port;

	result = device->ops.process_mad(device, IB_MAD_IGNORE_MKEY, port, NULL, NULL,
					 (struct ib_mad *)&mads->request,
					 (struct ib_mad *)&mads->reply, &reply_size, &pkey_index);
	if ((result & answered) == answered)
		return mads;
	kfree(mads);
	return ERR_PTR(-EINVAL);
}

static u64 pma_extract(const u8 *data, struct pma_field field)
{
	unsigned int end = field.offset + field.width;
	u64 value = 0;

	for (unsigned int byte = field.offset / 8; byte < DIV_ROUND_UP(end, 8); byte++)
		value = value << 8 | data[byte];
	return (value >> (-end % 8)) & GENMASK_ULL(field.width - 1, 0);
}

/* An agent may have the extended attribute without its unicast and multicast (IETF) counters. */
static bool pma_is_wide(const struct ib_port *port, const struct pma_file *file)
{
	__be16 enough = IB_PMA_CLASS_CAP_EXT_WIDTH;

	if (file->basic.width)
		enough |= IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF;
	return file->wide.width && (port->pma_caps & enough);
}

static ssize_t pma_show(struct ib_device *device, u32 port, struct ib_port_attribute *attr,
			char *buf)
{
	const struct pma_file *file = container_of(attr, struct pma_file, attr);
	bool wide = pma_is_wide(device->port_data[port].sysfs, file);
	struct pma_exchange *mads;
	u64 value;

	mads = pma_get(device, port, wide ? IB_PMA_PORT_COUNTERS_EXT : IB_PMA_PORT_COUNTERS);
	if (IS_ERR(mads))
		return refuse(why_port(device, port), PTR_ERR(mads),
			      "read %s: the performance management agent gave no answer",
			      attr->attr.name);
	value = pma_extract(mads->reply.data, wide ? file->wide : file->basic);
	kfree(mads);
	return sysfs_emit(buf, "%llu\n", value);
}

#define BASIC_AT(member) (8 * offsetof(struct ib_pma_portcounters, member))
#define BASIC(member, bits) .basic = { BASIC_AT(member), bits }
#define WIDE(member) .wide = { 8 * offsetof(struct ib_pma_portcounters_ext, member), 64 }
/* The first or second half of the byte that two error counters share. */
#define NIBBLE(half) .basic = { BASIC_AT(link_overrun_errors) + 4 * (half), 4 }
#define COUNTER(name, ...)						\
	(&(&(struct pma_file){						\
		.attr = __ATTR(name, 0444, pma_show, NULL), __VA_ARGS__	\
	})->attr.attr)

static struct attribute *pma_files[] = {
	COUNTER(symbol_error, BASIC(symbol_error_counter, 16)),
	COUNTER(link_error_recovery, BASIC(link_error_recovery_counter, 8)),
	COUNTER(link_downed, BASIC(link_downed_counter, 8)),
	COUNTER(local_link_integrity_errors, NIBBLE(0)),
	COUNTER(excessive_buffer_overrun_errors, NIBBLE(1)),
	COUNTER(VL15_dropped, BASIC(vl15_dropped, 16)),

	COUNTER(port_rcv_data, BASIC(port_rcv_data, 32), WIDE(port_rcv_data)),
	COUNTER(port_rcv_packets, BASIC(port_rcv_packets, 32), WIDE(port_rcv_packets)),
	COUNTER(unicast_rcv_packets, WIDE(port_unicast_rcv_packets)),
	COUNTER(multicast_rcv_packets, WIDE(port_multicast_rcv_packets)),
	COUNTER(port_rcv_errors, BASIC(port_rcv_errors, 16)),
	COUNTER(port_rcv_constraint_errors, BASIC(port_rcv_constraint_errors, 8)),
	COUNTER(port_rcv_remote_physical_errors, BASIC(port_rcv_remphys_errors, 16)),
	COUNTER(port_rcv_switch_relay_errors, BASIC(port_rcv_switch_relay_errors, 16)),

	COUNTER(port_xmit_data, BASIC(port_xmit_data, 32), WIDE(port_xmit_data)),
	COUNTER(port_xmit_packets, BASIC(port_xmit_packets, 32), WIDE(port_xmit_packets)),
	COUNTER(unicast_xmit_packets, WIDE(port_unicast_xmit_packets)),
	COUNTER(multicast_xmit_packets, WIDE(port_multicast_xmit_packets)),
	COUNTER(port_xmit_discards, BASIC(port_xmit_discards, 16)),
	COUNTER(port_xmit_constraint_errors, BASIC(port_xmit_constraint_errors, 8)),
	COUNTER(port_xmit_wait, BASIC(port_xmit_wait, 32)),
	NULL
};

static umode_t pma_file_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct pma_file *file = container_of(attr, struct pma_file, attr.attr);

	if (file->basic.width || pma_is_wide(ibsysfs_dir_of(kobj, struct ib_port), file))
		return attr->mode;
	return 0;
}

static const struct attribute_group pma_group = {
	.name = "counters",
	.attrs = pma_files,
	.is_visible = pma_file_mode,
};

int ibsysfs_pma_add(struct ib_port *port)
{
	struct pma_exchange *mads;

	if (!port->dir.device->ops.process_mad)
		return 0;

	/* An agent that does not say what it can do is taken to have the basic counters. */
	mads = pma_get(port->dir.device, port->dir.port, IB_PMA_CLASS_PORT_INFO);
	if (mads == ERR_PTR(-ENOMEM))
		return -ENOMEM;
	if (!IS_ERR(mads)) {
		port->pma_caps = ((struct ib_class_port_info *)mads->reply.data)->capability_mask;
		kfree(mads);
	}
	return sysfs_create_group(&port->dir.kobj, &pma_group);
}
