// SPDX-License-Identifier: GPL-2.0
/* Registers "movable0": a device with no verbs that, unlike rxe and siw, can change namespace. */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static struct movable_device {
	struct ib_device ibdev;
} *movable;

static int movable_query_device(struct ib_device *device, struct ib_device_attr *attr,
				struct ib_udata *udata)
{
	return 0;
}

static int movable_query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	attr->state = IB_PORT_DOWN;
	attr->gid_tbl_len = 1;
	return 0;
}

static int movable_port_immutable(struct ib_device *device, u32 port,
				  struct ib_port_immutable *fixed)
{
	fixed->gid_tbl_len = 1;
	return 0;
}

static int movable_query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	*gid = (union ib_gid){ .raw = { 0xfe, 0x80, [15] = 1 } };
	return 0;
}

/* ib_uverbs takes only a device that has this op. */
static int movable_alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static void movable_disassociate(struct ib_ucontext *context)
{
}

static const struct ib_device_ops movable_ops = {
	.owner = THIS_MODULE,
	.query_device = movable_query_device,
	.query_port = movable_query_port,
	.query_gid = movable_query_gid,
	.get_port_immutable = movable_port_immutable,
	.alloc_ucontext = movable_alloc_ucontext,
	.disassociate_ucontext = movable_disassociate,
	.size_ib_ucontext = sizeof(struct ib_ucontext),
};

static int __init movable_init(void)
{
	int err;

	movable = ib_alloc_device(movable_device, ibdev);
	if (!movable)
		return -ENOMEM;
	movable->ibdev.node_type = RDMA_NODE_UNSPECIFIED;
	movable->ibdev.phys_port_cnt = 1;
	movable->ibdev.num_comp_vectors = 1;
	ib_set_device_ops(&movable->ibdev, &movable_ops);
	err = ib_register_device(&movable->ibdev, "movable%d", NULL);
	if (err)
		ib_dealloc_device(&movable->ibdev);
	return err;
}
module_init(movable_init);

static void __exit movable_exit(void)
{
	ib_unregister_device(&movable->ibdev);
	ib_dealloc_device(&movable->ibdev);
}
module_exit(movable_exit);

MODULE_DESCRIPTION("An RDMA device that can change its network namespace");
MODULE_LICENSE("GPL");
