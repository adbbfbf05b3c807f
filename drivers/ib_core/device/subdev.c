// SPDX-License-Identifier: GPL-2.0
/*
 * Sub-devices: devices that a driver makes from another on request. Each holds a reference to its
 * parent. Whoever takes one off the parent's list deletes it, with no lock held.
 */
#include "device/private.h"

#ifdef HAVE_IB_SUB_DEVICES

void ibdev_subs_init(struct ib_device *device)
{
	INIT_LIST_HEAD(&device->subdev_list);
	INIT_LIST_HEAD(&device->subdev_list_head);
	mutex_init(&device->subdev_lock);
}

/* Keeps new sub-devices away until ibdev_subs_unbar(). Returns whether it has any now. */
bool ibdev_subs_bar(struct ib_device *device)
{
	guard(mutex)(&device->subdev_lock);
	to_core(device)->subs_barred++;
	return !list_empty(&device->subdev_list_head);
}

void ibdev_subs_unbar(struct ib_device *device)
{
	guard(mutex)(&device->subdev_lock);
	to_core(device)->subs_barred--;
}

static void sub_delete(struct ib_device *parent, struct ib_device *sub)
{
	parent->ops.del_sub_dev(sub);
	ib_device_put(parent);
}

static struct ib_device *sub_take_newest(struct ib_device *parent)
{
	struct ib_device *sub;

	guard(mutex)(&parent->subdev_lock);
	sub = list_first_entry_or_null(&parent->subdev_list_head, struct ib_device, subdev_list);
	if (sub)
		list_del_init(&sub->subdev_list);
	return sub;
}

void ibdev_subs_delete(struct ib_device *device)
{
	struct ib_device *sub;

	while ((sub = sub_take_newest(device)))
		sub_delete(device, sub);
}

static bool sub_adopt(struct ib_device *parent, struct ib_device *sub, enum rdma_nl_dev_type type)
{
	guard(mutex)(&parent->subdev_lock);
	if (to_core(parent)->subs_barred)
		return false;
	sub->type = type;
	WRITE_ONCE(sub->parent, parent);
	list_add(&sub->subdev_list, &parent->subdev_list_head);
	return true;
}

/**
 * ib_add_sub_device() - Have a driver make and register a sub-device
 * @parent: the device to make it from
 * @type: its kind
 * @name: its name
 *
 * Return: 0, -EOPNOTSUPP, -EINVAL for a bad name or a leaving parent, or the driver's error.
 */
int ib_add_sub_device(struct ib_device *parent, enum rdma_nl_dev_type type, const char *name)
{
	struct ib_device *sub;
	int err;

	if (!parent->ops.add_sub_dev || !parent->ops.del_sub_dev)
		return refuse(why_device(parent), -EOPNOTSUPP,
			      "add sub-device: the driver has no sub-devices");
	err = ibdev_check_name(name);
	if (err)
		return err;
	if (!ib_device_try_get(parent))
		return refuse(why_device(parent), -EINVAL,
			      "add sub-device: the parent is not registered");

	sub = parent->ops.add_sub_dev(parent, type, name);
	if (IS_ERR(sub)) {
		err = refuse(why_device(parent), PTR_ERR(sub),
			     "add sub-device: the driver refuses \"%s\" of type %u", name, type);
		ib_device_put(parent);
	} else if (!sub_adopt(parent, sub, type)) {
		err = refuse(why_device(parent), -EINVAL,
			     "add sub-device: the parent is being moved or removed");
		sub_delete(parent, sub);
	}
	return err;
}
EXPORT_SYMBOL(ib_add_sub_device);

static int sub_disown(struct ib_device *parent, struct ib_device *sub)
{
	guard(mutex)(&parent->subdev_lock);
	if (list_empty(&sub->subdev_list))
		return refuse(why_device(sub), -ENODEV,
			      "delete sub-device: it is being deleted already");
	list_del_init(&sub->subdev_list);
	return 0;
}

/**
 * ib_del_sub_device_and_put() - Delete a sub-device that came from a lookup
 * @sub: the sub-device; the caller's reference is consumed in every case
 *
 * Return: 0, -EOPNOTSUPP if it has no parent, or -ENODEV if another caller came first.
 */
int ib_del_sub_device_and_put(struct ib_device *sub)
{
	/* The parent cannot go before @sub has, and that waits for our reference. */
	struct ib_device *parent = READ_ONCE(sub->parent);
	int err;

	if (parent)
		err = sub_disown(parent, sub);
	else
		err = refuse(why_device(sub), -EOPNOTSUPP,
			     "delete sub-device: this device has no parent");
	ib_device_put(sub);
	if (!err)
		sub_delete(parent, sub);
	return err;
}
EXPORT_SYMBOL(ib_del_sub_device_and_put);

#endif
