// SPDX-License-Identifier: GPL-2.0
/* Which device has which name and index. */
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/stringhash.h>

#include "device/private.h"
#include "device/trace.h"

/* Set while the device is in service, and so belongs in a netlink dump. */
#define IBDEV_LISTED XA_MARK_1

/* Protects the names, and every change to the indices, which may also be read under RCU. */
static DEFINE_MUTEX(registry_lock);
static DEFINE_HASHTABLE(by_name, 6);
static DEFINE_XARRAY_ALLOC(by_index);
static u32 next_index;

static u32 name_hash(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static struct ib_device *name_find(const char *name)
{
	struct ibdev_core *core;

	lockdep_assert_held(&registry_lock);
	hash_for_each_possible(by_name, core, name_node, name_hash(name))
		if (!strcmp(core->device.name, name))
			return &core->device;
	return NULL;
}

static void name_take(struct ib_device *device, const char *name)
{
	struct hlist_node *node = &to_core(device)->name_node;

	lockdep_assert_held(&registry_lock);
	hash_del(node);
	strscpy(device->name, name, sizeof(device->name));
	hash_add(by_name, node, name_hash(name));
}

/* A name becomes a folder in sysfs, and part of a line in uevents and in rdma.max. */
int ibdev_check_name(const char *name)
{
	const char *rule = NULL;

	if (!*name)
		rule = "is empty";
	else if (strnlen(name, IB_DEVICE_NAME_MAX) == IB_DEVICE_NAME_MAX)
		rule = "is longer than 63 bytes";
	else if (!strcmp(name, ".") || !strcmp(name, ".."))
		rule = "is one that every folder has already";
	else if (strchr(name, '/'))
		rule = "has a slash, so it cannot name a folder in sysfs";
	for (const char *c = name; !rule && *c; c++)
		if (isascii(*c) && iscntrl(*c))
			rule = "has a control character";

	if (rule)
		return refuse(why_device(NULL), -EINVAL, "device name \"%.64s\" %s", name, rule);
	return 0;
}

/*
 * Puts the lowest number that gives a free name in the place of a pattern's %d. The pattern may
 * come from user space, so it is never used as a format. @name has room to show an overlong one.
 */
static int name_expand(const char *pattern, char name[IB_DEVICE_NAME_MAX + 1])
{
	const char *mark = strchr(pattern, '%');
	unsigned int unit = 0;

	if (!mark) {
		strscpy(name, pattern, IB_DEVICE_NAME_MAX + 1);
		return 0;
	}
	if (!mark[1] || !strchr("diu", mark[1]) || strchr(mark + 1, '%'))
		return refuse(why_device(NULL), -EINVAL,
			      "device name \"%.64s\" has a %% that is not a single %%d", pattern);
	do {
		scnprintf(name, IB_DEVICE_NAME_MAX + 1, "%.*s%u%s", (int)(mark - pattern), pattern,
			  unit++, mark + 2);
	} while (name_find(name));
	return 0;
}

/* Gives the device a name and an index, which it keeps until ibdev_registry_del(). */
int ibdev_registry_add(struct ib_device *device, const char *pattern)
{
	char name[IB_DEVICE_NAME_MAX + 1];
	int err;

	guard(mutex)(&registry_lock);
	if (hash_hashed(&to_core(device)->name_node))
		return refuse(why_device(device), -EINVAL,
			      "register: a device can be registered only once");
	err = name_expand(pattern, name) ?: ibdev_check_name(name);
	if (err)
		return err;
	if (name_find(name))
		return refuse(why_device(NULL), -ENFILE,
			      "register: another device is already called \"%s\"", name);

	err = dev_set_name(&device->dev, "%s", name);
	if (err)
		return err;
	err = xa_alloc_cyclic(&by_index, &device->index, device, xa_limit_31b, &next_index,
			      GFP_KERNEL);
	if (err < 0)
		return err;
	name_take(device, name);
	return 0;
}

void ibdev_registry_del(struct ib_device *device)
{
	struct hlist_node *node = &to_core(device)->name_node;

	guard(mutex)(&registry_lock);
	if (hash_hashed(node)) {
		hash_del(node);
		xa_erase(&by_index, device->index);
	}
}

void ibdev_set_listed(struct ib_device *device, bool listed)
{
	if (listed)
		xa_set_mark(&by_index, device->index, IBDEV_LISTED);
	else
		xa_clear_mark(&by_index, device->index, IBDEV_LISTED);
}

bool ibdev_is_listed(struct ib_device *device)
{
	return xa_load(&by_index, device->index) == device &&
	       xa_get_mark(&by_index, device->index, IBDEV_LISTED);
}

/*
 * Walks every device that has a name, in any state, leaving no lock held between the steps. Each
 * lets go of the memory of @previous and keeps that of the next, so a walk must run to its end.
 */
struct ib_device *ibdev_pin_next(struct ib_device *previous)
{
	unsigned long index = previous ? previous->index + 1 : 0;
	struct ib_device *device;

	if (previous)
		put_device(&previous->dev);

	guard(mutex)(&registry_lock);
	device = xa_find(&by_index, &index, ULONG_MAX, XA_PRESENT);
	if (device)
		get_device(&device->dev);
	return device;
}

/* The reference comes first: without one, the device could be changing namespace. */
static bool ibdev_try_get_in(struct ib_device *device, const struct net *net)
{
	if (!ib_device_try_get(device))
		return false;
	if (rdma_dev_access_netns(device, net))
		return true;
	ib_device_put(device);
	return false;
}

struct ib_device *ibdev_get_by_index(const struct net *net, u32 index)
{
	struct ib_device *device;

	guard(rcu)();
	device = xa_load(&by_index, index);
	return device && ibdev_try_get_in(device, net) ? device : NULL;
}

struct ib_device *ibdev_get_next(const struct net *net, unsigned long *index)
{
	struct ib_device *device;

	guard(rcu)();
	device = xa_find(&by_index, index, ULONG_MAX, IBDEV_LISTED);
	while (device && !ibdev_try_get_in(device, net))
		device = xa_find_after(&by_index, index, ULONG_MAX, IBDEV_LISTED);
	return device;
}

/**
 * ib_device_get_by_name() - Find a registered device, in any namespace
 * @name: its name
 * @driver_id: its driver, or RDMA_DRIVER_UNKNOWN for any
 *
 * Context: Process.
 * Return: the device, to be let go with ib_device_put(), or NULL.
 */
struct ib_device *ib_device_get_by_name(const char *name, enum rdma_driver_id driver_id)
{
	struct ib_device *device;

	guard(mutex)(&registry_lock);
	device = name_find(name);
	return device && ibdev_try_get_of(device, driver_id) ? device : NULL;
}
EXPORT_SYMBOL(ib_device_get_by_name);

/**
 * ib_device_put() - Let go of a device from a lookup or ib_device_try_get()
 * @device: the device, whose removal may now go on
 *
 * Context: Any.
 */
void ib_device_put(struct ib_device *device)
{
	if (refcount_dec_and_test(&device->refcount))
		complete(&device->unreg_completion);
}
EXPORT_SYMBOL(ib_device_put);

/* The mirrors change under the same locks, or another device could take a name that they have. */
static int name_change(struct ib_device *device, const char *name)
{
	int err;

	guard(mutex)(&ibdev_netns_lock);
	guard(mutex)(&registry_lock);
	if (name_find(name))
		return refuse(why_device(device), -EEXIST,
			      "rename: another device is already called \"%s\"", name);
	err = device_rename(&device->dev, name);
	if (err)
		return refuse(why_device(device), err, "rename: sysfs does not take \"%s\"", name);
	name_take(device, name);
	ibdev_mirrors_rename(device);
	return 0;
}

/* The caller holds a reference to @device. */
int ibdev_rename(struct ib_device *device, const char *name)
{
	int err = ibdev_check_name(name);

	if (err)
		return err;

	guard(mutex)(&to_core(device)->config_lock);
	if (!strcmp(device->name, name))
		return 0;
	err = name_change(device, name);
	trace_ibdev_step(device, "renamed to", name, err);
	if (!err)
		ibdev_clients_renamed(device);
	return err;
}
