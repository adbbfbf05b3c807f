// SPDX-License-Identifier: GPL-2.0
/* Turns DMA-mapped scatterlists into the page lists that adapters want. This is a data path. */
#include <rdma/iter.h>

#include "verbs/private.h"

static __cold noinline int map_refused(struct ib_mr *mr, int nents, int err)
{
	return refuse(why_tracked(mr->device, WHY_MR, mr), err,
		      "map MR: the driver refused %d entries with a page size of %u", nents,
		      mr->page_size);
}

/**
 * ib_map_mr_sg() - Point a region at as much of a scatterlist as it can describe
 * @mr: a region from ib_alloc_mr()
 * @sg: the list, mapped for DMA
 * @nents: its length
 * @offset: as for ib_sg_to_pages()
 * @page_size: the size of the region's pages
 *
 * Unless the region is of type IB_MR_TYPE_SG_GAPS, the rules of ib_sg_to_pages() apply.
 *
 * Context: Any.
 * Return: the number of entries that were mapped whole, or an error.
 */
int ib_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int nents, unsigned int *offset,
		 unsigned int page_size)
{
	const struct ib_device_ops *ops = &mr->device->ops;
	int mapped;

	if (unlikely(!ops->map_mr_sg))
		return verbs_missing(why_tracked(mr->device, WHY_MR, mr), "map MR");
	mr->page_size = page_size;
	mapped = ops->map_mr_sg(mr, sg, nents, offset);
	return unlikely(mapped < 0) ? map_refused(mr, nents, mapped) : mapped;
}
EXPORT_SYMBOL(ib_map_mr_sg);

/**
 * ib_map_mr_sg_pi() - Point an integrity region at data and its protection information
 * @mr: a region from ib_alloc_mr_integrity()
 * @data: the data, mapped for DMA
 * @data_nents: the length of that list
 * @data_offset: where to start in its first entry, or NULL
 * @meta: the protection information, mapped for DMA
 * @meta_nents: the length of that list
 * @meta_offset: where to start in its first entry, or NULL
 * @page_size: the size of the region's pages
 *
 * Context: Any.
 * Return: 0, or an error.
 */
int ib_map_mr_sg_pi(struct ib_mr *mr, struct scatterlist *data, int data_nents,
		    unsigned int *data_offset, struct scatterlist *meta, int meta_nents,
		    unsigned int *meta_offset, unsigned int page_size)
{
	const struct ib_device_ops *ops = &mr->device->ops;
	int err;

	if (unlikely(!ops->map_mr_sg_pi))
		return verbs_missing(why_tracked(mr->device, WHY_MR, mr), "map integrity MR");
	if (unlikely(mr->type != IB_MR_TYPE_INTEGRITY))
		return refuse(why_tracked(mr->device, WHY_MR, mr), -EOPNOTSUPP,
			      "map integrity MR: this one is of type %d", mr->type);
	mr->page_size = page_size;
	err = ops->map_mr_sg_pi(mr, data, data_nents, data_offset, meta, meta_nents, meta_offset);
	return unlikely(err < 0) ? map_refused(mr, data_nents + meta_nents, err) : err;
}
EXPORT_SYMBOL(ib_map_mr_sg_pi);

/**
 * ib_sg_to_pages() - Hand a driver the pages of a scatterlist, as far as they form one range
 * @mr: the region, whose page_size is set; gets its iova and length
 * @sg: the list, mapped for DMA
 * @nents: its length
 * @offset: NULL, or where to start in the first entry; gets the place in the first entry not
 *	mapped whole at which the next region must start
 * @set_page: takes the next page, or returns an error when the region is full
 *
 * An entry continues the range if it starts where the last one ended, or if both meet page
 * boundaries. When the region fills up inside an entry, its length stops short of the last page
 * taken from that entry.
 *
 * Context: Any.
 * Return: the number of entries mapped whole, -EINVAL for an empty list or an @offset beyond the
 * first entry, or the error of @set_page if there was no room for anything.
 */
int ib_sg_to_pages(struct ib_mr *mr, struct scatterlist *sg, int nents, unsigned int *offset,
		   int (*set_page)(struct ib_mr *, u64))
{
	const u64 page_size = mr->page_size, in_page = page_size - 1;
	unsigned int skip = offset ? *offset : 0;
	u64 start, end = 0;
	int whole;

	if (unlikely(nents < 1 || skip > sg_dma_len(sg)))
		return refuse(why_tracked(mr->device, WHY_MR, mr), -EINVAL,
			      "map MR: offset %u is not within the first of %d entries", skip,
			      nents);
	mr->length = 0;
	mr->iova = sg_dma_address(sg) + skip;

	for (whole = 0; whole < nents; whole++, sg = sg_next(sg), skip = 0) {
		bool mid_page;
		u64 page, done;

		start = sg_dma_address(sg) + skip;
		mid_page = whole && (start | end) & in_page;
		if (mid_page && start != end)
			break;
		end = sg_dma_address(sg) + sg_dma_len(sg);

		/* An entry that joins in mid-page has had its first page taken already. */
		page = (start & ~in_page) + (mid_page ? page_size : 0);
		for (done = start; page < end || page == start; page += page_size) {
			int err = set_page(mr, page);

			if (likely(err >= 0)) {
				done = max(page, start);
				continue;
			}
			mr->length += done - start;
			skip += done - start;
			if (offset)
				*offset = skip;
			return whole || skip ? whole : err;
		}
		mr->length += end - start;
	}
	if (offset)
		*offset = 0;
	return whole;
}
EXPORT_SYMBOL(ib_sg_to_pages);

/* The two halves of rdma_for_each_block(). */

void __rdma_block_iter_start(struct ib_block_iter *iter, struct scatterlist *sg, unsigned int nents,
			     unsigned long block_size)
{
	*iter = (struct ib_block_iter){
		.__sg = sg,
		.__sg_nents = nents,
		.__pg_bit = __fls(block_size),
	};
}
EXPORT_SYMBOL(__rdma_block_iter_start);

static bool iter_has_entry(const struct ib_block_iter *iter)
{
	return iter->__sg && iter->__sg_nents;
}

bool __rdma_block_iter_next(struct ib_block_iter *iter)
{
	u64 block_size = BIT_ULL(iter->__pg_bit);
	u64 next;

	if (!iter_has_entry(iter))
		return false;
	iter->__dma_addr = sg_dma_address(iter->__sg) + iter->__sg_advance;

	/* Where the next block begins, counted from this entry; a block can span several. */
	next = iter->__sg_advance + block_size - (iter->__dma_addr & (block_size - 1));
	for (; iter_has_entry(iter) && next >= sg_dma_len(iter->__sg); iter->__sg_nents--) {
		next -= sg_dma_len(iter->__sg);
		iter->__sg = sg_next(iter->__sg);
	}
	iter->__sg_advance = next;
	return true;
}
EXPORT_SYMBOL(__rdma_block_iter_next);
