// SPDX-License-Identifier: GPL-2.0
/* Charges what user space makes on a device to the rdma cgroup controller. */
#include "device/private.h"

#ifdef CONFIG_CGROUP_RDMA

/* Before any client has the device. The controller keeps the pointer, so it follows a rename. */
void ibdev_cgroup_add(struct ib_device *device)
{
	struct rdmacg_device *account = &device->cg_device;

	account->name = device->name;
	rdmacg_register_device(account);
}

/* After the last client has let go, when nothing is charged any more. */
void ibdev_cgroup_del(struct ib_device *device)
{
	rdmacg_unregister_device(&device->cg_device);
}

/**
 * ib_rdmacg_try_charge() - Count a user context or object against the caller's cgroup
 * @object: remembers the cgroup, for ib_rdmacg_uncharge()
 * @device: the device that it is made on
 * @type: which limit applies
 *
 * Return: 0, -EAGAIN at the limit, or -ENOMEM.
 */
int ib_rdmacg_try_charge(struct ib_rdmacg_object *object, struct ib_device *device,
			 enum rdmacg_resource_type type)
{
	int err = rdmacg_try_charge(&object->cg, &device->cg_device, type);

	if (err == -EAGAIN)
		refuse(why_device(device), err,
		       "the cgroup, or one above it, is at its %s limit in rdma.max",
		       type == RDMACG_RESOURCE_HCA_HANDLE ? "hca_handle" : "hca_object");
	return err;
}
EXPORT_SYMBOL(ib_rdmacg_try_charge);

/**
 * ib_rdmacg_uncharge() - Undo ib_rdmacg_try_charge(), from any process
 * @object: as charged
 * @device: as charged
 * @type: as charged
 */
void ib_rdmacg_uncharge(struct ib_rdmacg_object *object, struct ib_device *device,
			enum rdmacg_resource_type type)
{
	rdmacg_uncharge(object->cg, &device->cg_device, type);
}
EXPORT_SYMBOL(ib_rdmacg_uncharge);

#endif
