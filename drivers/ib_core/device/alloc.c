// SPDX-License-Identifier: GPL-2.0
/* A device as its driver builds it before registration, and gives it up afterwards. */
#include <rdma/rdma_counter.h>

#include "cache/cache.h"
#include "cq/cq.h"
#include "device/private.h"
#include "restrack/restrack.h"
#include "security/security.h"
#include "sysfs/sysfs.h"

#define CMD(name) BIT_ULL(IB_USER_VERBS_CMD_##name)
#define CMDS_LIFE(object) (CMD(CREATE_##object) | CMD(DESTROY_##object))
#define CMDS_ATTRS(object) (CMD(QUERY_##object) | CMD(MODIFY_##object))

/* The write() commands that ib_uverbs offers on any device. Posting and polling are opt-in. */
static const u64 default_user_commands =
	CMD(GET_CONTEXT) | CMD(QUERY_DEVICE) | CMD(QUERY_PORT) |
	CMD(ALLOC_PD) | CMD(DEALLOC_PD) | CMDS_LIFE(AH) |
	CMD(REG_MR) | CMD(REREG_MR) | CMD(DEREG_MR) | CMD(ALLOC_MW) | CMD(DEALLOC_MW) |
	CMDS_LIFE(CQ) | CMD(RESIZE_CQ) | CMD(CREATE_COMP_CHANNEL) |
	CMDS_LIFE(QP) | CMDS_ATTRS(QP) | CMD(ATTACH_MCAST) | CMD(DETACH_MCAST) |
	CMDS_LIFE(SRQ) | CMDS_ATTRS(SRQ) |
	CMD(OPEN_XRCD) | CMD(CLOSE_XRCD) | CMD(CREATE_XSRQ) | CMD(OPEN_QP);

static void ibdev_free_rcu(struct rcu_head *head)
{
	struct ib_device *device = container_of(head, struct ib_device, rcu_head);

	kfree(device->port_data);
	kfree(to_core(device));
}

/* The driver's module may be gone by now, so nothing here calls an op. */
static void ibdev_release(struct device *dev)
{
	struct ib_device *device = rdma_device_to_ibdev(dev);

	rdma_counter_release(device);
	ibsec_device_release(device);
	if (device->port_data)
		cache_device_release(device);
	xa_destroy(&to_core(device)->bound);
	xa_destroy(&device->client_data);
	/* Lookups by index and by netdev hold nothing but RCU until they have a reference. */
	call_rcu(&device->rcu_head, ibdev_free_rcu);
}

static void ibdev_core_init(struct ibdev_core *core)
{
	struct ib_device *device = &core->device;

	mutex_init(&core->config_lock);
	xa_init(&core->bound);
	INIT_LIST_HEAD(&core->mirrored_node);
	INIT_LIST_HEAD(&core->mirrors);

	mutex_init(&device->unregistration_lock);
	INIT_WORK(&device->unregistration_work, ibdev_unregister_work);
	init_completion(&device->unreg_completion);
	init_rwsem(&device->client_data_rwsem);
	/* An allocating array keeps a slot that holds NULL, so a later store cannot fail. */
	xa_init_flags(&device->client_data, XA_FLAGS_ALLOC);
	rwlock_init(&device->cache_lock);
	spin_lock_init(&device->qp_open_list_lock);
	device->uverbs_cmd_mask = default_user_commands;

	cq_pool_device_init(device);
	ibdev_events_init(device);
	ibdev_subs_init(device);
}

/**
 * _ib_alloc_device() - Allocate a device, on behalf of ib_alloc_device()
 * @size: the size of the driver's structure, which starts with a &struct ib_device
 *
 * Return: the zeroed structure, to be given up with ib_dealloc_device(), or NULL.
 */
struct ib_device *_ib_alloc_device(size_t size)
{
	struct ibdev_core *core;

	if (size < sizeof(core->device)) {
		refuse(why_device(NULL), -EINVAL, "allocate device: %zu bytes cannot hold its %zu",
		       size, sizeof(core->device));
		return NULL;
	}
	core = kzalloc(size_add(offsetof(struct ibdev_core, device), size), GFP_KERNEL);
	if (!core)
		return NULL;
	ibdev_core_init(core);
	if (restrack_device_init(&core->device)) {
		kfree(core);
		return NULL;
	}
	ibsysfs_node_init(&core->device.coredev, &core->device, &init_net, ibdev_release);
	return &core->device;
}
EXPORT_SYMBOL(_ib_alloc_device);

/**
 * ib_dealloc_device() - Give up a device that is not registered
 * @device: the device
 *
 * A driver that has a dealloc_driver op calls this only if registration failed or was never tried.
 */
void ib_dealloc_device(struct ib_device *device)
{
	WARN_ON_ONCE(to_core(device)->registered);
	/* While this op runs, ib_unregister_driver() must still find the device, to wait for it. */
	if (device->ops.dealloc_driver)
		device->ops.dealloc_driver(device);
	ibdev_registry_del(device);

	ibdev_events_end(device);
	ibdev_netdevs_drop(device);
	restrack_device_release(device);
	put_device(&device->dev);
}
EXPORT_SYMBOL(ib_dealloc_device);

/* Makes port_data, which is indexed by port number, the first time that anything needs it. */
int ibdev_ports_alloc(struct ib_device *device)
{
	struct ib_port_data *ports;
	u32 port;

	if (device->port_data)
		return 0;
	/* A loop over the ports would never end with the highest count. */
	if (!device->phys_port_cnt || device->phys_port_cnt == U32_MAX)
		return refuse(why_device(device), -EINVAL, "a device cannot have %u ports",
			      device->phys_port_cnt);

	ports = kcalloc(rdma_end_port(device) + 1, sizeof(*ports), GFP_KERNEL);
	if (!ports)
		return -ENOMEM;
	rdma_for_each_port(device, port) {
		ports[port].ib_dev = device;
		spin_lock_init(&ports[port].netdev_lock);
		spin_lock_init(&ports[port].pkey_list_lock);
		INIT_LIST_HEAD(&ports[port].pkey_list);
	}
	device->port_data = ports;
	return 0;
}

/*
 * struct ib_device_ops is three named scalars, some one-bit flags, and then nothing but pointers
 * and sizes. The last two kinds are merged by position, so that one which a later kernel adds is
 * carried along.
 */
#define OPS_FLAGS_START offsetofend(const struct ib_device_ops, uverbs_abi_ver)
#define OPS_SLOTS_START offsetof(const struct ib_device_ops, device_group)

static_assert(OPS_FLAGS_START ==
	      sizeof(struct module *) + sizeof(enum rdma_driver_id) + sizeof(u32));
static_assert(OPS_SLOTS_START - OPS_FLAGS_START <= sizeof(long));
static_assert(sizeof(size_t) == sizeof(long));

/**
 * ib_set_device_ops() - Add to a device's operations
 * @device: a device that is not yet registered
 * @ops: what to add
 *
 * An op or object size that is already set stays. Flags add up. The owner, the driver ID and the
 * ABI version take the latest value that is not zero.
 */
void ib_set_device_ops(struct ib_device *device, const struct ib_device_ops *ops)
{
	typeof(device->ops) *merged = &device->ops;
	const u8 *from = (const u8 *)ops;
	u8 *to = (u8 *)merged;
	size_t at;

	if (ops->driver_id && merged->driver_id && ops->driver_id != merged->driver_id)
		refuse(why_device(device), 0, "set ops: driver ID %u replaces %u on one device",
		       ops->driver_id, merged->driver_id);
	if (ops->owner && merged->owner && ops->owner != merged->owner)
		refuse(why_device(device), 0, "set ops: module %s replaces %s as the owner",
		       module_name(ops->owner), module_name(merged->owner));
	merged->owner = ops->owner ?: merged->owner;
	merged->driver_id = ops->driver_id ?: merged->driver_id;
	merged->uverbs_abi_ver = ops->uverbs_abi_ver ?: merged->uverbs_abi_ver;

	for (at = OPS_FLAGS_START; at < OPS_SLOTS_START; at++)
		to[at] |= from[at];
	for (; at < sizeof(*ops); at += sizeof(long)) {
		unsigned long *slot = (unsigned long *)(to + at);

		if (!*slot)
			*slot = *(const unsigned long *)(from + at);
	}
}
EXPORT_SYMBOL(ib_set_device_ops);
