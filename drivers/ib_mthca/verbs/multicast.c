// SPDX-License-Identifier: GPL-2.0
/* The multicast verbs, and the commands by which they reach the table of groups. */
#include "cmd/control.h"
#include "verbs/group.h"
#include "verbs/verbs.h"

/* The rest of MGID_HASH's result is undefined. */
#define HASH_BUCKET GENMASK_ULL(15, 0)

/**
 * struct mthca_groups - An adapter's multicast groups
 * @mutex: protects the rest, and the table itself
 * @table: see &struct mthca_group_table
 * @box: for all its commands, so that detaching needs no memory
 */
struct mthca_groups {
	struct mutex mutex;	/* see above */
	struct mthca_group_table table;
	struct mthca_mailbox *box;
};

static struct mthca_mailbox *table_mailbox(struct mthca_group_table *table)
{
	struct mthca_groups *groups = container_of(table, struct mthca_groups, table);

	lockdep_assert_held(&groups->mutex);
	return groups->box;
}

static int firmware_hash(struct mthca_group_table *table, const union ib_gid *mgid, u32 *bucket)
{
	struct mthca_mailbox *box = table_mailbox(table);
	u64 result = 0;
	int err;

	memcpy(box->data, mgid, sizeof(*mgid));
	err = mthca_command(box->dev, MGID_HASH, .in = box->dma, .result = &result);
	*bucket = FIELD_GET(HASH_BUCKET, result);
	return err;
}

static int firmware_read(struct mthca_group_table *table, u32 index, struct mthca_group *group)
{
	struct mthca_mailbox *box = table_mailbox(table);
	int err = mthca_command(box->dev, READ_MGM, .index = index, .out = box->dma);

	if (!err)
		memcpy(group, box->data, sizeof(*group));
	return err;
}

static int firmware_write(struct mthca_group_table *table, u32 index,
			  const struct mthca_group *group)
{
	struct mthca_mailbox *box = table_mailbox(table);

	memcpy(box->data, group, sizeof(*group));
	return mthca_command(box->dev, WRITE_MGM, .index = index, .in = box->dma);
}

static const struct mthca_group_access firmware_access = {
	.hash = firmware_hash,
	.read = firmware_read,
	.write = firmware_write,
};

/* The adapter tells groups apart by MGID alone, so neither verb has a use for the LID. */
static int multicast_attach(struct ib_qp *qp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca_dev(qp->device);
	struct mthca_group_table *table = &dev->groups->table;
	int err;

	guard(mutex)(&dev->groups->mutex);
	err = mthca_group_join(table, mgid, qp->qp_num);
	if (err && table->why)
		return mthca_refuse(dev, err, "QP %#x cannot be attached to %pI6c: %s", qp->qp_num,
				    mgid, table->why);
	return err;
}

static int multicast_detach(struct ib_qp *qp, union ib_gid *mgid, u16 lid)
{
	struct mthca_dev *dev = to_mthca_dev(qp->device);
	struct mthca_group_table *table = &dev->groups->table;
	int err;

	guard(mutex)(&dev->groups->mutex);
	err = mthca_group_leave(table, mgid, qp->qp_num);
	if (err && table->why)
		return mthca_refuse(dev, err, "QP %#x cannot be detached from %pI6c: %s",
				    qp->qp_num, mgid, table->why);
	/* The core destroys no QP that is still attached. A dead adapter delivers nothing. */
	if (err && mthca_group_leave(table, mgid, qp->qp_num))
		mthca_declare_dead(dev, "it does not let QP %#x leave a multicast group",
				   qp->qp_num);
	return 0;
}

static void multicast_free(struct mthca_groups *groups)
{
	mthca_mailbox_free(groups->box);
	bitmap_free(groups->table.chained);
	kfree(groups);
}

static int multicast_part_open(struct mthca_dev *dev)
{
	struct mthca_groups *groups = kzalloc(sizeof(*groups), GFP_KERNEL);

	if (!groups)
		return -ENOMEM;
	mutex_init(&groups->mutex);
	groups->table.access = &firmware_access;
	groups->table.entries = dev->tables[MTHCA_TABLE_GROUP].entries;
	groups->table.chained = bitmap_zalloc(groups->table.entries, GFP_KERNEL);
	groups->box = mthca_mailbox_alloc(dev);
	if (!groups->table.chained || IS_ERR(groups->box)) {
		multicast_free(groups);
		return -ENOMEM;
	}
	dev->groups = groups;
	return 0;
}

static void multicast_part_close(struct mthca_dev *dev)
{
	multicast_free(dev->groups);
}

static const struct ib_device_ops multicast_verbs = {
	.attach_mcast = multicast_attach,
	.detach_mcast = multicast_detach,
};

const struct mthca_part mthca_multicast_part = {
	.ops = &multicast_verbs,
	.open = multicast_part_open,
	.close = multicast_part_close,
};
