// SPDX-License-Identifier: GPL-2.0
/*
 * Which network namespace sees which device.
 *
 * In exclusive mode a device is in one namespace, and can be moved. In shared mode it stays in the
 * initial one, and every other gets a mirror: a second folder in sysfs with the same name.
 */
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "device/private.h"
#include "sysfs/sysfs.h"

static bool netns_shared = true;
module_param_named(netns_mode, netns_shared, bool, 0444);
MODULE_PARM_DESC(netns_mode, "1: every network namespace sees every device (default); 0: only its own");

/* A namespace other than the initial one. */
struct ibdev_netns {
	struct list_head node;
	struct net *net;
};

struct ibdev_mirror {
	struct ib_core_device node;
	struct list_head link;
};

/* Protects the mode, both lists and all mirrors. No device is renamed while it is held. */
DEFINE_MUTEX(ibdev_netns_lock);
static LIST_HEAD(namespaces);
static LIST_HEAD(mirrored_devices);
static unsigned int ibdev_netns_id;

/**
 * rdma_dev_access_netns() - May a network namespace use a device?
 * @device: the device
 * @net: the namespace
 *
 * Return: true in shared mode, and otherwise only if the device is in @net.
 */
bool rdma_dev_access_netns(const struct ib_device *device, const struct net *net)
{
	return ibdev_netns_shared() || net_eq(net, ibdev_net(device));
}
EXPORT_SYMBOL(rdma_dev_access_netns);

bool ibdev_netns_shared(void)
{
	return READ_ONCE(netns_shared);
}

/* With no namespace but the initial one there are no mirrors, in either mode. */
int ibdev_set_netns_shared(bool shared)
{
	guard(mutex)(&ibdev_netns_lock);
	if (shared != netns_shared && !list_empty(&namespaces))
		return refuse(why_device(NULL), -EBUSY,
			      "the namespace mode cannot become %s while other network namespaces exist",
			      shared ? "shared" : "exclusive");
	WRITE_ONCE(netns_shared, shared);
	return 0;
}

static void mirror_release(struct device *dev)
{
	kfree(container_of(dev, struct ibdev_mirror, node.dev));
}

static int mirror_add(struct ib_device *device, struct net *net)
{
	struct ibdev_mirror *mirror;
	int err;

	lockdep_assert_held(&ibdev_netns_lock);
	if (!netns_shared || net_eq(net, ibdev_net(device)))
		return 0;

	mirror = kzalloc(sizeof(*mirror), GFP_KERNEL);
	if (!mirror)
		return -ENOMEM;
	ibsysfs_node_init(&mirror->node, device, net, mirror_release);
	mirror->node.dev.parent = device->dev.parent;
	err = dev_set_name(&mirror->node.dev, "%s", device->name) ?:
	      ibsysfs_node_add(&mirror->node);
	if (err) {
		put_device(&mirror->node.dev);
		return err;
	}
	list_add(&mirror->link, &to_core(device)->mirrors);
	ibsysfs_node_announce(&mirror->node, KOBJ_ADD);
	return 0;
}

/* Removes the device's mirror in @net, or with NULL all of them. */
static void mirrors_del_in(struct ibdev_core *core, const struct net *net)
{
	struct ibdev_mirror *mirror, *next;

	lockdep_assert_held(&ibdev_netns_lock);
	list_for_each_entry_safe(mirror, next, &core->mirrors, link) {
		if (net && !net_eq(net, read_pnet(&mirror->node.rdma_net)))
			continue;
		list_del(&mirror->link);
		ibsysfs_node_del(&mirror->node);
		put_device(&mirror->node.dev);
	}
}

/* Mirrors the device in present and future namespaces. ibdev_mirrors_del() undoes a failure too. */
int ibdev_mirrors_add(struct ib_device *device)
{
	struct ibdev_netns *netns;

	guard(mutex)(&ibdev_netns_lock);
	list_add_tail(&to_core(device)->mirrored_node, &mirrored_devices);
	list_for_each_entry(netns, &namespaces, node) {
		int err = mirror_add(device, netns->net);

		if (err)
			return err;
	}
	return 0;
}

void ibdev_mirrors_del(struct ib_device *device)
{
	guard(mutex)(&ibdev_netns_lock);
	list_del_init(&to_core(device)->mirrored_node);
	mirrors_del_in(to_core(device), NULL);
}

void ibdev_mirrors_rename(struct ib_device *device)
{
	struct ibdev_mirror *mirror;

	lockdep_assert_held(&ibdev_netns_lock);
	list_for_each_entry(mirror, &to_core(device)->mirrors, link) {
		int err = device_rename(&mirror->node.dev, device->name);

		if (err)
			refuse(why_device(device), err,
			       "rename: another namespace still knows the device as \"%s\"",
			       dev_name(&mirror->node.dev));
	}
}

static int move_check(struct ib_device *device)
{
	/* Every client is removed on the way, and ib_uverbs must not wait for programs to exit. */
	if (!device->ops.disassociate_ucontext)
		return refuse(why_device(device), -EOPNOTSUPP,
			      "change namespace: the driver cannot take the device from programs that have it open");
	if (ibdev_netns_shared())
		return refuse(why_device(device), -EOPNOTSUPP,
			      "change namespace: devices are shared; see `rdma system set netns exclusive`");
	return 0;
}

int ibdev_move_and_put(struct ib_device *device, struct net *net)
{
	struct net *from = ibdev_net(device);
	int err = move_check(device);

	if (err) {
		ib_device_put(device);
		return err;
	}

	get_device(&device->dev);
	ib_device_put(device);
	if (ibdev_subs_bar(device)) {
		err = refuse(why_device(device), -EBUSY,
			     "change namespace: the device's sub-devices must be deleted first");
	} else {
		err = ibdev_move(device, from, net);
		if (err == -ENODEV)
			refuse(why_device(device), err,
			       "change namespace: the device was moved or removed meanwhile");
	}
	ibdev_subs_unbar(device);
	put_device(&device->dev);
	return err;
}

static void netns_forget(struct ibdev_netns *netns)
{
	struct ibdev_core *core;

	lockdep_assert_held(&ibdev_netns_lock);
	list_del(&netns->node);
	list_for_each_entry(core, &mirrored_devices, mirrored_node)
		mirrors_del_in(core, netns->net);
}

static int __net_init netns_created(struct net *net)
{
	struct ibdev_netns *netns = net_generic(net, ibdev_netns_id);
	struct ibdev_core *core;

	if (net_eq(net, &init_net))
		return 0;

	guard(mutex)(&ibdev_netns_lock);
	netns->net = net;
	list_add_tail(&netns->node, &namespaces);
	list_for_each_entry(core, &mirrored_devices, mirrored_node) {
		int err = mirror_add(&core->device, net);

		if (err) {
			netns_forget(netns);
			return err;
		}
	}
	return 0;
}

/*
 * A move holds both of its namespaces, so no device enters or leaves this one behind our back. A
 * device elsewhere is not locked: its removal may be stalled, and would stall every namespace's.
 */
static void __net_exit netns_destroyed(struct net *net)
{
	struct ib_device *device = NULL;

	if (net_eq(net, &init_net))
		return;

	scoped_guard(mutex, &ibdev_netns_lock)
		netns_forget(net_generic(net, ibdev_netns_id));
	while ((device = ibdev_pin_next(device))) {
		if (!net_eq(ibdev_net(device), net))
			continue;
		ibdev_subs_bar(device);
		ibdev_subs_delete(device);
		ibdev_move(device, net, &init_net);
		ibdev_subs_unbar(device);
	}
}

static struct pernet_operations ibdev_netns_ops = {
	.id = &ibdev_netns_id,
	.size = sizeof(struct ibdev_netns),
	.init = netns_created,
	.exit = netns_destroyed,
};

int ibdev_netns_init(void)
{
	return register_pernet_device(&ibdev_netns_ops);
}

void ibdev_netns_exit(void)
{
	unregister_pernet_device(&ibdev_netns_ops);
}
