// SPDX-License-Identifier: GPL-2.0
/* Puts the RDMA device together from its parts, and registers it. */
#include <linux/module.h>
#include <rdma/mthca-abi.h>

#include "family.h"
#include "fastreg/fastreg.h"
#include "verbs/mad.h"
#include "verbs/private.h"

static const struct ib_device_ops identity_ops = {
	.uverbs_abi_ver = MTHCA_UVERBS_ABI_VERSION,
	/* libmthca picks its devices by their PCI IDs. */
	.uverbs_no_driver_id_binding = true,
	.driver_id = RDMA_DRIVER_MTHCA,
	.owner = THIS_MODULE,
};

/* In the order of opening. */
static const struct mthca_part *const parts[] = {
	&mthca_query_part,
	&mthca_sysfs_part,
	&mthca_context_part,
	&mthca_pd_part,
	&mthca_mr_part,
	&mthca_fastreg_part,
	&mthca_cq_part,
	&mthca_srq_part,
	&mthca_qp_part,
	&mthca_ah_part,
	&mthca_multicast_part,
	&mthca_mad_part,
};

static bool part_applies(const struct mthca_dev *dev, const struct mthca_part *part)
{
	return part != &mthca_srq_part || dev->caps.srq;
}

static void parts_close(struct mthca_dev *dev, size_t opened)
{
	while (opened--)
		if (part_applies(dev, parts[opened]) && parts[opened]->close)
			parts[opened]->close(dev);
}

static int parts_open(struct mthca_dev *dev)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const struct mthca_part *part = parts[i];
		int err;

		if (!part_applies(dev, part))
			continue;
		err = part->open ? part->open(dev) : 0;
		if (err) {
			parts_close(dev, i);
			return err;
		}
		if (part->ops)
			ib_set_device_ops(&dev->ib, part->ops);
	}
	return 0;
}

int mthca_verbs_register(struct mthca_dev *dev)
{
	struct ib_device *ib = &dev->ib;
	int err;

	ib->dev.parent = &dev->pdev->dev;
	ib->node_type = RDMA_NODE_IB_CA;
	ib->phys_port_cnt = dev->caps.nr_ports;
	ib->num_comp_vectors = 1;

	ib_set_device_ops(ib, &identity_ops);
	ib_set_device_ops(ib, dev->family->path_ops);
	if (!dev->caps.srq)
		ib->ops.post_srq_recv = NULL;

	err = parts_open(dev);
	if (err)
		return err;
	err = ib_register_device(ib, "mthca%d", &dev->pdev->dev);
	if (err)
		goto close_parts;
	/* The core would do without a client, but then the adapter may have no QP0 or QP1. */
	err = READ_ONCE(dev->ports->trap_error);
	if (err)
		goto unregister;
	return 0;

unregister:
	ib_unregister_device(ib);
close_parts:
	parts_close(dev, ARRAY_SIZE(parts));
	return err;
}

void mthca_verbs_unregister(struct mthca_dev *dev)
{
	ib_unregister_device(&dev->ib);
	parts_close(dev, ARRAY_SIZE(parts));
}
