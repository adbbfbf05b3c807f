// SPDX-License-Identifier: GPL-2.0
/* The offsets that drivers hand to user space, and the mappings made of them. */
#include <kunit/test.h>
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <private/core.h>

#define ENTRIES 6

struct mmap_rig {
	struct ib_device device;
	struct ib_ucontext context;
	struct ib_uverbs_file ufile;
	struct rdma_user_mmap_entry entries[ENTRIES];
	unsigned int inserted;
	unsigned long freed;
	unsigned long pfn;
};

static void rig_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct mmap_rig *rig = container_of(entry->ucontext, struct mmap_rig, context);

	rig->freed |= BIT(entry - rig->entries);
}

static int mmap_test_init(struct kunit *test)
{
	struct mmap_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	test->priv = rig;
	rig->device.ops.mmap_free = rig_mmap_free;
	rig->context.device = &rig->device;
	rig->context.ufile = &rig->ufile;
	xa_init_flags(&rig->context.mmap_xa, XA_FLAGS_ALLOC);
	mutex_init(&rig->ufile.umap_lock);
	INIT_LIST_HEAD(&rig->ufile.umaps);
	return 0;
}

/* ib_uverbs warns unless the array is empty once every entry has been removed. */
static void mmap_test_exit(struct kunit *test)
{
	struct mmap_rig *rig = test->priv;

	for (int i = 0; i < rig->inserted; i++)
		if (!rig->entries[i].driver_removed)
			rdma_user_mmap_entry_remove(&rig->entries[i]);
	KUNIT_EXPECT_EQ(test, rig->freed, BIT(rig->inserted) - 1);
	KUNIT_EXPECT_TRUE(test, xa_empty(&rig->context.mmap_xa));
}

/* Returns the next entry's first page, or the error. */
static long insert(struct mmap_rig *rig, size_t length, u32 lowest, u32 highest)
{
	struct rdma_user_mmap_entry *entry = &rig->entries[rig->inserted];
	int err = rdma_user_mmap_entry_insert_range(&rig->context, entry, length, lowest, highest);

	rig->inserted += !err;
	return err ?: (long)entry->start_pgoff;
}

static void mmap_entries_take_the_lowest_run_that_fits(struct kunit *test)
{
	struct mmap_rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, insert(rig, 1, 0, U32_MAX), 0);
	KUNIT_EXPECT_EQ(test, insert(rig, PAGE_SIZE + 1, 0, U32_MAX), 1);
	KUNIT_EXPECT_EQ(test, insert(rig, 100 * PAGE_SIZE, 0, U32_MAX), 3);
	rdma_user_mmap_entry_remove(&rig->entries[1]);
	KUNIT_EXPECT_EQ(test, insert(rig, 3 * PAGE_SIZE, 0, U32_MAX), 103);
	KUNIT_EXPECT_EQ(test, insert(rig, 2 * PAGE_SIZE, 0, U32_MAX), 1);

	KUNIT_ASSERT_EQ(test, rdma_user_mmap_entry_insert(&rig->context, &rig->entries[5], 1), 0);
	rig->inserted++;
	KUNIT_EXPECT_EQ(test, rdma_user_mmap_get_offset(&rig->entries[5]), 106 * PAGE_SIZE);
}

static void mmap_range_bounds_the_first_page(struct kunit *test)
{
	struct mmap_rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, insert(rig, 4 * PAGE_SIZE, 10, 10), 10);
	KUNIT_EXPECT_EQ(test, insert(rig, PAGE_SIZE, 13, 13), -ENOMEM);
	KUNIT_EXPECT_EQ(test, insert(rig, 3 * PAGE_SIZE, 8, 13), -ENOMEM);
	KUNIT_EXPECT_EQ(test, insert(rig, 2 * PAGE_SIZE, 8, 13), 8);
	KUNIT_EXPECT_EQ(test, insert(rig, PAGE_SIZE, 21, 20), -ENOMEM);
	KUNIT_EXPECT_EQ(test, insert(rig, 2 * PAGE_SIZE, U32_MAX - 1, U32_MAX), -ENOMEM);
	KUNIT_EXPECT_EQ(test, insert(rig, PAGE_SIZE, U32_MAX - 1, U32_MAX), U32_MAX - 1);
	KUNIT_EXPECT_EQ(test, insert(rig, SIZE_MAX, 0, U32_MAX), -ENOMEM);
	KUNIT_EXPECT_EQ(test, rdma_user_mmap_entry_insert(&rig->context, NULL, 1), -EINVAL);
}

static void mmap_empty_entry_disturbs_no_other(struct kunit *test)
{
	struct mmap_rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, insert(rig, 1, 0, U32_MAX), 0);
	KUNIT_ASSERT_GE(test, insert(rig, 0, 0, U32_MAX), 0);
	rdma_user_mmap_entry_remove(&rig->entries[1]);
	rdma_user_mmap_entry_remove(NULL);
	KUNIT_ASSERT_PTR_EQ(test, rdma_user_mmap_entry_get_pgoff(&rig->context, 0),
			    &rig->entries[0]);
	rdma_user_mmap_entry_put(rig->entries);
}

static void mmap_removed_entry_keeps_its_offset_while_held(struct kunit *test)
{
	struct mmap_rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, insert(rig, 2 * PAGE_SIZE, 0, U32_MAX), 0);
	KUNIT_EXPECT_NULL(test, rdma_user_mmap_entry_get_pgoff(&rig->context, 1));
	KUNIT_EXPECT_NULL(test, rdma_user_mmap_entry_get_pgoff(&rig->context, 1UL << 32));
	KUNIT_ASSERT_PTR_EQ(test, rdma_user_mmap_entry_get_pgoff(&rig->context, 0),
			    &rig->entries[0]);

	rdma_user_mmap_entry_remove(rig->entries);
	KUNIT_EXPECT_NULL(test, rdma_user_mmap_entry_get_pgoff(&rig->context, 0));
	KUNIT_EXPECT_EQ(test, insert(rig, 1, 0, U32_MAX), 2);
	KUNIT_EXPECT_EQ(test, rig->freed, 0);

	rdma_user_mmap_entry_put(rig->entries);
	KUNIT_EXPECT_EQ(test, rig->freed, 1);
	KUNIT_EXPECT_EQ(test, insert(rig, 1, 0, U32_MAX), 0);
}

/* A driver's mmap(), and what ib_uverbs does when the mapping closes. */
static void rig_vma_close(struct vm_area_struct *vma)
{
	struct rdma_umap_priv *record = vma->vm_private_data;

	rdma_user_mmap_entry_put(record->entry);
	list_del(&record->list);
	kfree(record);
}

static const struct vm_operations_struct rig_vm_ops = { .close = rig_vma_close };

static int rig_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct mmap_rig *rig = container_of(file->private_data, struct mmap_rig, ufile);
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(&rig->context, vma);
	int err;

	if (!entry)
		return -ENOENT;
	err = rdma_user_mmap_io(&rig->context, vma, rig->pfn, PAGE_SIZE, vma->vm_page_prot, entry);
	rdma_user_mmap_entry_put(entry);
	if (!err)
		vma->vm_ops = &rig_vm_ops;
	return err;
}

static const struct file_operations rig_fops = { .mmap = rig_mmap };

static long rig_map(struct kunit *test, struct file *file, int pages, int type, int pgoff)
{
	return kunit_vm_mmap(test, file, 0, pages * PAGE_SIZE, PROT_READ, type, pgoff * PAGE_SIZE);
}

static void mmap_mapping_shows_the_device_and_holds_its_entry(struct kunit *test)
{
	u32 *doorbell = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL), seen;
	struct mmap_rig *rig = test->priv;
	struct file *file = anon_inode_getfile("uverbs", &rig_fops, &rig->ufile, O_RDWR);
	long address;

	KUNIT_ASSERT_NOT_NULL(test, doorbell);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, file);
	*doorbell = 0xd00be11;
	rig->pfn = PHYS_PFN(virt_to_phys(doorbell));
	KUNIT_ASSERT_EQ(test, insert(rig, PAGE_SIZE, 5, 5), 5);
	KUNIT_ASSERT_EQ(test, insert(rig, 2 * PAGE_SIZE, 6, 6), 6);

	KUNIT_EXPECT_EQ(test, rig_map(test, file, 1, MAP_PRIVATE, 5), -ENOENT);
	KUNIT_EXPECT_EQ(test, rig_map(test, file, 2, MAP_SHARED, 5), -ENOENT);
	KUNIT_EXPECT_EQ_MSG(test, rig_map(test, file, 2, MAP_SHARED, 6), -EINVAL,
			    "the driver has only one page to give");
	address = rig_map(test, file, 1, MAP_SHARED, 5);
	fput(file);
	KUNIT_ASSERT_GT(test, address, 0);
	KUNIT_EXPECT_EQ(test, get_user(seen, (u32 __user *)address), 0);
	KUNIT_EXPECT_EQ(test, seen, 0xd00be11);
	KUNIT_EXPECT_EQ(test, list_count_nodes(&rig->ufile.umaps), 1);

	rdma_user_mmap_entry_remove(rig->entries);
	KUNIT_EXPECT_EQ(test, rig->freed, 0);
	vm_munmap(address, PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, rig->freed, 1);
}

static struct kunit_case mmap_cases[] = {
	KUNIT_CASE(mmap_entries_take_the_lowest_run_that_fits),
	KUNIT_CASE(mmap_range_bounds_the_first_page),
	KUNIT_CASE(mmap_empty_entry_disturbs_no_other),
	KUNIT_CASE(mmap_removed_entry_keeps_its_offset_while_held),
	KUNIT_CASE(mmap_mapping_shows_the_device_and_holds_its_entry),
	{}
};

static struct kunit_suite mmap_suite = {
	.name = "mmap_entries",
	.init = mmap_test_init,
	.exit = mmap_test_exit,
	.test_cases = mmap_cases,
};

kunit_test_suite(mmap_suite);
