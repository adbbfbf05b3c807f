// SPDX-License-Identifier: GPL-2.0
/*
 * What drivers let a process map: the offsets that they hand out, and the mappings made of them.
 *
 * In a context's mmap_xa, an entry's first page points to it, and its other pages are reserved.
 * They stay taken until the last mapping is gone, so an offset never has two meanings at once.
 * The xarray's lock and ib_uverbs_file.umap_lock are both leaves here.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <private/core.h>
#include <verbena/why.h>

#define why_context(ucontext) why_device((ucontext)->device)

static void mmap_pages_release(struct xarray *pages, unsigned long first, unsigned long end)
{
	lockdep_assert_held(&pages->xa_lock);
	while (first < end)
		__xa_erase(pages, first++);
}

/*
 * Reserves the lowest run of @count pages that starts within @starts. The lock may be dropped to
 * allocate, so each page is claimed as it is reached, and a run that meets a taken one is undone.
 */
static int mmap_pages_reserve(struct xarray *pages, struct xa_limit starts, u32 count, u32 *first)
{
	lockdep_assert_held(&pages->xa_lock);

	starts.max = min(starts.max, U32_MAX - count);
	while (starts.min <= starts.max) {
		int err = __xa_alloc(pages, first, NULL, starts, GFP_KERNEL);
		u32 page;

		if (err)
			return err;

		for (page = *first + 1; page < *first + count; page++) {
			err = __xa_insert(pages, page, NULL, GFP_KERNEL);
			if (err)
				break;
		}
		if (!err)
			return 0;

		mmap_pages_release(pages, *first, page);
		if (err != -EBUSY)
			return err;
		starts.min = page + 1;
	}
	return -EBUSY;
}

static int mmap_entry_publish(struct rdma_user_mmap_entry *entry, struct xa_limit starts)
{
	struct xarray *pages = &entry->ucontext->mmap_xa;
	u32 first;
	int err;

	xa_lock(pages);
	err = mmap_pages_reserve(pages, starts, entry->npages, &first);
	if (!err) {
		/* The slot is reserved, so storing allocates nothing and cannot fail. */
		entry->start_pgoff = first;
		__xa_store(pages, first, entry, GFP_NOWAIT);
	}
	xa_unlock(pages);
	return err;
}

/**
 * rdma_user_mmap_entry_insert_range() - Give an entry an offset within bounds
 * @ucontext: the context whose file will be mapped
 * @entry: the driver's entry, zeroed; the driver's reference ends in rdma_user_mmap_entry_remove()
 * @length: in bytes, rounded up to pages. An empty entry takes no offset, and cannot be mapped.
 * @min_pgoff: the lowest page at which it may start
 * @max_pgoff: the highest at which it may start; it may end beyond
 *
 * Context: Process.
 * Return: 0, -EINVAL without an entry, or -ENOMEM for want of either memory or offsets.
 */
int rdma_user_mmap_entry_insert_range(struct ib_ucontext *ucontext,
				      struct rdma_user_mmap_entry *entry, size_t length,
				      u32 min_pgoff, u32 max_pgoff)
{
	size_t count = (length >> PAGE_SHIFT) + !PAGE_ALIGNED(length);
	int err = -EBUSY;

	if (!entry)
		return refuse(why_context(ucontext), -EINVAL,
			      "mmap offset: the driver gave no entry");

	entry->ucontext = ucontext;
	entry->npages = count;
	entry->start_pgoff = min_pgoff;
	kref_init(&entry->ref);
	if (!count)
		return 0;

	if (count == (u32)count)
		err = mmap_entry_publish(entry, XA_LIMIT(min_pgoff, max_pgoff));
	if (err == -EBUSY)
		return refuse(why_context(ucontext), -ENOMEM,
			      "mmap offset: no run of %zu free pages starts between %#x and %#x",
			      count, min_pgoff, max_pgoff);
	return err;
}
EXPORT_SYMBOL(rdma_user_mmap_entry_insert_range);

/**
 * rdma_user_mmap_entry_insert() - Give an entry the lowest offset that is free
 * @ucontext: the context whose file will be mapped
 * @entry: the driver's entry
 * @length: in bytes
 *
 * Return: as rdma_user_mmap_entry_insert_range().
 */
int rdma_user_mmap_entry_insert(struct ib_ucontext *ucontext, struct rdma_user_mmap_entry *entry,
				size_t length)
{
	return rdma_user_mmap_entry_insert_range(ucontext, entry, length, 0, U32_MAX);
}
EXPORT_SYMBOL(rdma_user_mmap_entry_insert);

/**
 * rdma_user_mmap_entry_get_pgoff() - Find the entry that starts at a page
 * @ucontext: the context
 * @pgoff: the page, as user space gave it
 *
 * Return: the entry, to be let go with rdma_user_mmap_entry_put(); or NULL.
 */
struct rdma_user_mmap_entry *rdma_user_mmap_entry_get_pgoff(struct ib_ucontext *ucontext,
							    unsigned long pgoff)
{
	struct rdma_user_mmap_entry *found = NULL;

	scoped_guard(spinlock, &ucontext->mmap_xa.xa_lock) {
		found = xa_load(&ucontext->mmap_xa, pgoff);
		if (found && !found->driver_removed && kref_get_unless_zero(&found->ref))
			return found;
	}

	refuse(why_context(ucontext), 0, "mmap at page %#lx: %s", pgoff,
	       found ? "its object has been destroyed" : "the driver handed out no such offset");
	return NULL;
}
EXPORT_SYMBOL(rdma_user_mmap_entry_get_pgoff);

/* The adapter would never see what a process wrote to a private copy. */
static int mmap_check_shared(struct ib_ucontext *ucontext, const struct vm_area_struct *vma)
{
	if (vma->vm_flags & VM_SHARED)
		return 0;
	return refuse(why_context(ucontext), -EINVAL, "mmap at page %#lx: it must be MAP_SHARED",
		      vma->vm_pgoff);
}

static int mmap_check_size(struct ib_ucontext *ucontext, const struct vm_area_struct *vma,
			   unsigned long size)
{
	unsigned long asked = vma->vm_end - vma->vm_start;

	if (asked == size)
		return 0;
	return refuse(why_context(ucontext), -EINVAL,
		      "mmap at page %#lx: %lu bytes asked for, but the object has %lu",
		      vma->vm_pgoff, asked, size);
}

/**
 * rdma_user_mmap_entry_get() - Find the entry that a mapping asks for
 * @ucontext: the context
 * @vma: the mapping, which must be shared and cover exactly the entry
 *
 * Return: as rdma_user_mmap_entry_get_pgoff().
 */
struct rdma_user_mmap_entry *rdma_user_mmap_entry_get(struct ib_ucontext *ucontext,
						      struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *found;

	if (mmap_check_shared(ucontext, vma))
		return NULL;

	found = rdma_user_mmap_entry_get_pgoff(ucontext, vma->vm_pgoff);
	if (found && mmap_check_size(ucontext, vma, found->npages << PAGE_SHIFT)) {
		rdma_user_mmap_entry_put(found);
		return NULL;
	}
	return found;
}
EXPORT_SYMBOL(rdma_user_mmap_entry_get);

static void mmap_entry_release(struct kref *ref)
{
	struct rdma_user_mmap_entry *entry = container_of(ref, typeof(*entry), ref);
	const struct ib_device_ops *ops = &entry->ucontext->device->ops;
	struct xarray *pages = &entry->ucontext->mmap_xa;

	scoped_guard(spinlock, &pages->xa_lock)
		mmap_pages_release(pages, entry->start_pgoff, entry->start_pgoff + entry->npages);
	if (ops->mmap_free)
		ops->mmap_free(entry);
}

/**
 * rdma_user_mmap_entry_put() - Let go of an entry
 * @entry: the entry; the last reference frees its offset and calls the driver's mmap_free()
 */
void rdma_user_mmap_entry_put(struct rdma_user_mmap_entry *entry)
{
	kref_put(&entry->ref, mmap_entry_release);
}
EXPORT_SYMBOL(rdma_user_mmap_entry_put);

/**
 * rdma_user_mmap_entry_remove() - Allow no new mappings, and drop the driver's reference
 * @entry: the entry, or NULL; the mappings that exist keep it alive
 */
void rdma_user_mmap_entry_remove(struct rdma_user_mmap_entry *entry)
{
	if (entry) {
		scoped_guard(spinlock, &entry->ucontext->mmap_xa.xa_lock)
			entry->driver_removed = true;
		rdma_user_mmap_entry_put(entry);
	}
}
EXPORT_SYMBOL(rdma_user_mmap_entry_remove);

/**
 * rdma_umap_priv_init() - Record a mapping, so that ib_uverbs can revoke it if the device goes
 * @priv: a zeroed record, which ib_uverbs frees when the mapping closes
 * @vma: a mapping of a uverbs file
 * @entry: the entry that the mapping keeps alive, or NULL
 *
 * Context: Process.
 */
void rdma_umap_priv_init(struct rdma_umap_priv *priv, struct vm_area_struct *vma,
			 struct rdma_user_mmap_entry *entry)
{
	struct ib_uverbs_file *file = vma->vm_file->private_data;

	if (entry)
		kref_get(&entry->ref);
	*priv = (struct rdma_umap_priv){ .vma = vma, .entry = entry };
	vma->vm_private_data = priv;

	guard(mutex)(&file->umap_lock);
	list_add(&priv->list, &file->umaps);
}
EXPORT_SYMBOL(rdma_umap_priv_init);

/**
 * rdma_user_mmap_io() - Map a device's memory, from a driver's mmap()
 * @ucontext: the context
 * @vma: the mapping
 * @pfn: the first page frame
 * @size: in bytes
 * @prot: the protection and caching
 * @entry: the entry that @vma was matched to, or NULL if the driver uses none
 *
 * Return: 0; -EINVAL unless @vma is a shared mapping of @size bytes of the context's own file;
 * -ENOMEM; or -EAGAIN if the pages cannot be mapped.
 */
int rdma_user_mmap_io(struct ib_ucontext *ucontext, struct vm_area_struct *vma, unsigned long pfn,
		      unsigned long size, pgprot_t prot, struct rdma_user_mmap_entry *entry)
{
	int err = mmap_check_shared(ucontext, vma) ?: mmap_check_size(ucontext, vma, size);
	struct rdma_umap_priv *record;

	if (err)
		return err;
	if (!vma->vm_file || vma->vm_file->private_data != ucontext->ufile)
		return refuse(why_context(ucontext), -EINVAL,
			      "mmap at page %#lx: the driver passed a mapping of another file",
			      vma->vm_pgoff);

	record = kzalloc(sizeof(*record), GFP_KERNEL);
	if (!record)
		return -ENOMEM;

	vma->vm_page_prot = prot;
	err = io_remap_pfn_range(vma, vma->vm_start, pfn, size, prot);
	if (!err) {
		rdma_umap_priv_init(record, vma, entry);
		return 0;
	}
	kfree(record);
	return refuse(why_context(ucontext), -EAGAIN,
		      "mmap at page %#lx: %lu bytes of device memory cannot be mapped: %pe",
		      vma->vm_pgoff, size, ERR_PTR(err));
}
EXPORT_SYMBOL(rdma_user_mmap_io);
