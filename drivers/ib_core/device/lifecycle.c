// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a device into service and out of it. There are two layers. An installed device has its
 * caches, its sysfs files and its cgroup account. A published one can also be looked up, and has
 * clients. A move between namespaces redoes only the upper layer.
 */
#include <linux/delay.h>
#include <rdma/rdma_counter.h>
#include <verbena/device.h>

#include "cache/cache.h"
#include "cq/cq.h"
#include "device/private.h"
#include "netlink/netlink.h"
#include "restrack/restrack.h"
#include "sysfs/sysfs.h"

#define CREATE_TRACE_POINTS
#include "device/trace.h"

struct workqueue_struct *ib_wq;
EXPORT_SYMBOL_GPL(ib_wq);

/* A removal flushes ib_wq, so it cannot run there. */
static struct workqueue_struct *removal_wq;

/* Can the kernel's own ULPs run on it? Some devices serve user space alone. */
static bool ops_serve_kernel(const struct ib_device_ops *ops)
{
	bool memory = ops->alloc_pd && ops->dealloc_pd &&
		      ops->get_dma_mr && ops->reg_user_mr && ops->dereg_mr;
	bool cqs = ops->create_cq && ops->destroy_cq && ops->poll_cq && ops->req_notify_cq;
	bool qps = ops->create_qp && ops->modify_qp && ops->destroy_qp &&
		   ops->post_send && ops->post_recv;

	return memory && cqs && qps;
}

static int ibdev_read_port(struct ib_device *device, u32 port)
{
	struct ib_port_immutable *fixed = &device->port_data[port].immutable;
	int err = device->ops.get_port_immutable(device, port, fixed);

	if (err)
		return refuse(why_port(device, port), err,
			      "register: the driver cannot describe the port");
	if (fixed->gid_tbl_len < 0 || fixed->pkey_tbl_len < 0)
		return refuse(why_port(device, port), -EINVAL,
			      "register: a port cannot have %d GIDs and %d P_Keys",
			      fixed->gid_tbl_len, fixed->pkey_tbl_len);
	if (fixed->max_mad_size && !rdma_cap_ib_mad(device, port))
		return refuse(why_port(device, port), -EINVAL,
			      "register: the port takes no MADs, yet gives them a size of %u",
			      fixed->max_mad_size);
	return 0;
}

/* Asks the driver for what never changes. */
static int ibdev_read_attrs(struct ib_device *device)
{
	const struct ib_device_ops *ops = &device->ops;
	struct ib_udata no_user_data = {};
	u32 port;
	int err;

	if (!ops->query_device || !ops->query_port || !ops->get_port_immutable)
		return refuse(why_device(device), -EINVAL,
			      "register: query_device, query_port and get_port_immutable are required");
	device->kverbs_provider = ops_serve_kernel(ops);

	err = ibdev_ports_alloc(device);
	if (err)
		return err;
	rdma_for_each_port(device, port) {
		err = ibdev_read_port(device, port);
		if (err)
			return err;
	}

	device->attrs = (struct ib_device_attr){};
	err = ops->query_device(device, &device->attrs, &no_user_data);
	if (err)
		return refuse(why_device(device), err,
			      "register: the driver cannot report the device's attributes");
	return 0;
}

static int ibdev_install(struct ib_device *device)
{
	int err = ibdev_read_attrs(device);

	if (err)
		return err;
	err = cache_device_setup(device);
	if (err)
		return refuse(why_device(device), err,
			      "register: cannot fill the GID and P_Key caches");
	ibdev_events_start(device);
	rdma_counter_init(device);

	err = ibsysfs_node_add(&device->coredev);
	if (err) {
		ibdev_events_end(device);
		cache_device_cleanup(device);
		return err;
	}
	ibdev_cgroup_add(device);
	return 0;
}

static void ibdev_uninstall(struct ib_device *device)
{
	lockdep_assert_held(&device->unregistration_lock);
	/* The netdev's own removal may be waiting, and need not wait for sysfs readers as well. */
	ibdev_netdevs_drop(device);
	ibsysfs_node_del(&device->coredev);
	ibdev_cgroup_del(device);
	ibdev_events_end(device);
	/* Drivers and clients count on their own work here having run, too. */
	flush_workqueue(ib_wq);
	cache_device_cleanup(device);
	/* An unregistered device may outlive the namespace that it was in. */
	write_pnet(&device->coredev.rdma_net, &init_net);
}

/* Even after a failure the device counts as published, until ibdev_withdraw(). */
static int ibdev_publish(struct ib_device *device)
{
	int err;

	lockdep_assert_held(&device->unregistration_lock);
	/* Whoever gets a reference must see all that was set up before. */
	smp_wmb();
	refcount_set(&device->refcount, 1);
	ibdev_set_listed(device, true);

	err = device->ops.enable_driver ? device->ops.enable_driver(device) : 0;
	if (err)
		return refuse(why_device(device), err, "the driver cannot enable the device");
	return ibdev_clients_bind(device) ?: ibdev_mirrors_add(device);
}

/**
 * verbena_device_is_leaving() - Has the device's removal, or its move to a namespace, begun?
 * @device: a device that the caller is a client of
 *
 * Clients that registered later may have had their remove() already, and will not hear again.
 *
 * Context: Any.
 */
bool verbena_device_is_leaving(struct ib_device *device)
{
	return !ibdev_is_listed(device);
}
EXPORT_SYMBOL_GPL(verbena_device_is_leaving);

/*
 * A ULP that destroys its rdma_cm ID before its QP, as the NVMe target does, has let go of the
 * device too early. Its PD goes last. The wait is limited, since that may also have been leaked.
 */
static void ibdev_await_ulps(struct ib_device *device)
{
	unsigned long deadline = jiffies + IBDEV_STALL_SECONDS * HZ;
	char ulp[MODULE_NAME_LEN];

	while (restrack_ulp_has_pd(device, ulp, sizeof(ulp))) {
		if (time_after(jiffies, deadline)) {
			refuse(why_device(device), 0,
			       "removal goes on after %u s, though %s still has a PD",
			       IBDEV_STALL_SECONDS, ulp);
			return;
		}
		msleep(20);
	}
}

/* On return nobody holds the device, and nobody can get it. */
static void ibdev_withdraw(struct ib_device *device)
{
	lockdep_assert_held(&device->unregistration_lock);
	ibdev_set_listed(device, false);
	ibdev_clients_unbind(device);

	ib_device_put(device);
	if (!wait_for_completion_timeout(&device->unreg_completion, IBDEV_STALL_SECONDS * HZ)) {
		refuse(why_device(device), 0, "removal has waited %u s for %u references to be put",
		       IBDEV_STALL_SECONDS, refcount_read(&device->refcount));
		wait_for_completion(&device->unreg_completion);
	}
	ibdev_await_ulps(device);
	cq_pool_device_cleanup(device);
	ibdev_mirrors_del(device);
}

/* Messages carry the name, which a rename would free. */
static void ibdev_uevent(struct ib_device *device, enum kobject_action action)
{
	guard(mutex)(&to_core(device)->config_lock);
	ibsysfs_node_announce(&device->coredev, action);
}

static void ibdev_announce(struct ib_device *device)
{
	ibdev_uevent(device, KOBJ_ADD);

	guard(mutex)(&to_core(device)->config_lock);
	nldev_notify(device, 0, NLDEV_REGISTERED);
	ibdev_netdevs_announce(device);
}

static int ibdev_register(struct ib_device *device, const char *name, struct device *dma_device)
{
	int err;

	guard(mutex)(&device->unregistration_lock);
	err = ibdev_registry_add(device, name);
	if (err)
		return err;
	device->dma_device = dma_device;
	err = ibdev_install(device);
	if (err)
		return err;
	err = ibdev_publish(device);
	if (err) {
		ibdev_withdraw(device);
		ibdev_uninstall(device);
		return err;
	}
	to_core(device)->registered = true;
	ibdev_announce(device);
	return 0;
}

/**
 * ib_register_device() - Put a device into service
 * @device: from ib_alloc_device(), with its ops and port count set
 * @name: its name, in which one %%d stands for the lowest number that is free
 * @dma_device: what its DMA is mapped for, or NULL if it takes kernel virtual addresses
 *
 * Every client is offered the device before user space hears of it. If it has a dealloc_driver
 * op, another thread may have removed and freed it by the time that this returns success. After
 * a failure it is always still the caller's, to be given up with ib_dealloc_device().
 *
 * Context: Process, without the RTNL.
 * Return: 0, -ENFILE if the name is taken, -EINVAL, -ENOMEM, or the driver's own error.
 */
int ib_register_device(struct ib_device *device, const char *name, struct device *dma_device)
{
	int err;

	get_device(&device->dev);
	err = ibdev_register(device, name, dma_device);
	trace_ibdev_step(device, "registered as", device->name, err);
	put_device(&device->dev);
	return err;
}
EXPORT_SYMBOL(ib_register_device);

/*
 * The caller keeps the memory, and holds no reference. Of several callers one does the work, and
 * the others wait for it.
 */
static void ibdev_unregister(struct ib_device *device)
{
	struct ibdev_core *core = to_core(device);

	ibdev_subs_bar(device);
	ibdev_subs_delete(device);

	guard(mutex)(&device->unregistration_lock);
	if (!core->registered)
		return;
	ibdev_withdraw(device);
	nldev_notify(device, 0, NLDEV_UNREGISTERED);
	ibdev_uninstall(device);
	core->registered = false;
	trace_ibdev_step(device, "unregistered as", device->name, 0);
	if (device->ops.dealloc_driver)
		ib_dealloc_device(device);
}

/**
 * ib_unregister_device() - Take a device out of service
 * @device: the device; with a dealloc_driver op it is freed too
 *
 * Context: Process, with no lock held that a client's remove() could need. Waits for the clients,
 * and for every reference from a lookup.
 */
void ib_unregister_device(struct ib_device *device)
{
	get_device(&device->dev);
	ibdev_unregister(device);
	put_device(&device->dev);
}
EXPORT_SYMBOL(ib_unregister_device);

/**
 * ib_unregister_device_and_put() - Unregister and free a device that came from a lookup
 * @device: a device with a dealloc_driver op; the caller's reference is consumed
 *
 * Several threads may do this to one device. It is out of service when any of them returns.
 */
void ib_unregister_device_and_put(struct ib_device *device)
{
	struct device *memory = get_device(&device->dev);

	ib_device_put(device);
	ibdev_unregister(device);
	put_device(memory);
}
EXPORT_SYMBOL(ib_unregister_device_and_put);

void ibdev_unregister_work(struct work_struct *work)
{
	struct ib_device *device = container_of(work, struct ib_device, unregistration_work);

	ibdev_unregister(device);
	put_device(&device->dev);
}

/**
 * ib_unregister_device_queued() - Have a device unregistered and freed soon
 * @device: a device with a dealloc_driver op, to which the caller holds a reference
 *
 * The driver calls ib_unregister_driver() before it unloads, to wait for this.
 *
 * Context: Any, under the RTNL too.
 */
void ib_unregister_device_queued(struct ib_device *device)
{
	struct device *memory = get_device(&device->dev);

	if (!queue_work(removal_wq, &device->unregistration_work))
		put_device(memory);
}
EXPORT_SYMBOL(ib_unregister_device_queued);

/**
 * ib_unregister_driver() - Unregister and free every device of a driver
 * @driver_id: a driver that has a dealloc_driver op, and has stopped making devices
 *
 * Also waits for removals that others began, so that none of the driver's ops is called afterwards.
 */
void ib_unregister_driver(enum rdma_driver_id driver_id)
{
	struct ib_device *device = NULL;

	while ((device = ibdev_pin_next(device)))
		if (device->ops.driver_id == driver_id)
			ibdev_unregister(device);
}
EXPORT_SYMBOL(ib_unregister_driver);

/*
 * Moves a device, if it is still registered in @from. Its clients start afresh, so nothing made in
 * one namespace lives on in the other. The caller keeps the memory, holds no reference, and has
 * seen to it that there are no sub-devices.
 */
int ibdev_move(struct ib_device *device, struct net *from, struct net *to)
{
	int err, publish_err;

	guard(mutex)(&device->unregistration_lock);
	if (!to_core(device)->registered || !net_eq(ibdev_net(device), from))
		return -ENODEV;

	ibdev_uevent(device, KOBJ_REMOVE);
	ibdev_withdraw(device);
	err = ibsysfs_node_move(&device->coredev, to);
	publish_err = ibdev_publish(device);
	if (publish_err)
		refuse(why_device(device), publish_err,
		       "change namespace: some clients have not got the device back");
	ibdev_uevent(device, KOBJ_ADD);
	trace_ibdev_step(device, "changed", "namespace", err ?: publish_err);
	return err ?: publish_err;
}

int ibdev_init(void)
{
	int err = -ENOMEM;

	ib_wq = alloc_workqueue("infiniband", 0, 0);
	if (!ib_wq)
		return err;
	removal_wq = alloc_workqueue("ib-unreg-wq", WQ_UNBOUND, 0);
	if (!removal_wq)
		goto destroy_ib_wq;
	err = ibsysfs_init();
	if (err)
		goto destroy_removal_wq;
	err = ibdev_netns_init();
	if (err)
		goto remove_class;
	return 0;

remove_class:
	ibsysfs_exit();
destroy_removal_wq:
	destroy_workqueue(removal_wq);
destroy_ib_wq:
	destroy_workqueue(ib_wq);
	return err;
}

void ibdev_exit(void)
{
	ibdev_netns_exit();
	/* A queued removal may still hold the memory of a device, which belongs to the class. */
	destroy_workqueue(removal_wq);
	destroy_workqueue(ib_wq);
	ibsysfs_exit();
}
