// SPDX-License-Identifier: GPL-2.0
/*
 * Regions for fast registration, and what a request does to one.
 *
 * Mapping only lists pages in host memory, since users map a region again while its last key still
 * works. The adapter's tables change when a request is carried out, and a region's MTTs only while
 * the adapter can have no entry for it, cached or not.
 */
#include "fastreg/private.h"
#include "path/path.h"

#define REMOTE_CHANGE (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define KNOWN_ACCESS \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | REMOTE_CHANGE | IB_ACCESS_OPTIONAL)

static u32 first_index(const struct mthca_fastreg *fastreg, u32 key)
{
	return round_down(mthca_key_index(fastreg->dev, key), fastreg->span);
}

static void mr_free(struct kref *users)
{
	struct mthca_fast_mr *mr = container_of(users, struct mthca_fast_mr, users);

	kfree(mr->pages);
	kfree(mr);
}

struct mthca_fast_mr *mthca_fast_mr_new(struct ib_pd *pd, u32 key, const struct mthca_mtt *mtt,
					u32 max_pages)
{
	struct mthca_fastreg *fastreg = to_mthca_dev(pd->device)->fastreg;
	struct mthca_fast_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return NULL;
	kref_init(&mr->users);
	spin_lock_init(&mr->lock);
	mr->fastreg = fastreg;
	mr->pdn = to_mthca_pd(pd)->pdn;
	mr->mtt = *mtt;
	mr->max_pages = max_pages;
	mr->key = key;
	/* Lustre invalidates a new region, by this key, after it has counted the key up. */
	mr->promised_key = key;
	mr->ib.lkey = key;
	mr->ib.rkey = key;
	mr->ib.type = IB_MR_TYPE_MEM_REG;
	mr->pages = kcalloc(max_pages, sizeof(*mr->pages), GFP_KERNEL);
	if (mr->pages &&
	    !xa_insert_irq(&fastreg->regions, first_index(fastreg, key), mr, GFP_KERNEL))
		return mr;
	kref_put(&mr->users, mr_free);
	return NULL;
}

static struct ib_mr *mr_create(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct mthca_dev *dev = to_mthca_dev(pd->device);
	struct mthca_fast_mr *mr;
	struct mthca_mtt mtt;
	u32 key;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "there are no regions of type %u", type));
	if (!max_pages || max_pages > MTHCA_FASTREG_MAX_PAGES)
		return ERR_PTR(mthca_refuse(dev, -EINVAL, "a fast region has 1 to %u pages, not %u",
					    MTHCA_FASTREG_MAX_PAGES, max_pages));
	err = mthca_mtt_alloc(dev, &mtt, max_pages);
	if (err)
		return ERR_PTR(err);
	err = mthca_mpt_reserve(dev, dev->fastreg->span, &key);
	if (err)
		goto free_mtt;
	mr = mthca_fast_mr_new(pd, key, &mtt, max_pages);
	if (mr)
		return &mr->ib;

	err = -ENOMEM;
	mthca_mpt_release(dev, dev->fastreg->span, key);
free_mtt:
	mthca_mtt_free(dev, &mtt);
	return ERR_PTR(err);
}

static void mr_revoke(struct mthca_fast_mr *mr)
{
	struct mthca_dev *dev = mr->fastreg->dev;

	lockdep_assert_held(&mr->lock);
	if (!mr->live)
		return;
	/* A card that is dead or being reset may not answer at its BAR. */
	if (!READ_ONCE(dev->dead))
		mthca_mpt_revoke(dev, mr->live_key);
	mr->live = false;
	mr->ticket = mthca_ticket_take(mr->fastreg);
}

/* Requests that still point to the region will leave the tables alone. */
void mthca_fast_mr_end(struct mthca_fast_mr *mr)
{
	xa_erase_irq(&mr->fastreg->regions, first_index(mr->fastreg, mr->key));
	scoped_guard(spinlock_irqsave, &mr->lock) {
		mr_revoke(mr);
		mr->gone = true;
	}
	kref_put(&mr->users, mr_free);
}

void mthca_fastreg_mr_destroy(struct ib_mr *ib)
{
	struct mthca_fast_mr *mr = to_mthca_fast_mr(ib);
	struct mthca_fastreg *fastreg = mr->fastreg;
	struct mthca_mtt mtt = mr->mtt;
	u32 key = mr->key;

	mthca_fast_mr_end(mr);
	mthca_mpt_release(fastreg->dev, fastreg->span, key);
	mthca_mtt_free(fastreg->dev, &mtt);
}

/*
 * On a Tavor, a user that counts its key up walks through other regions' MPT entries. Users count
 * once for each mapping, some before it and some after, and then read the key back. So a mapping
 * returns the key to the first of the region's two entries, and makes it new in the bits above the
 * index instead.
 */
static void mr_renew_key(struct mthca_fast_mr *mr)
{
	u32 lap = mr->fastreg->dev->tables[MTHCA_TABLE_MPT].entries;

	mr->key += lap;
	if (mr->key == MTHCA_KEY_END_OF_LIST)
		mr->key += lap;
	mr->ib.lkey = mr->key;
	mr->ib.rkey = mr->key;
}

static int mr_add_page(struct ib_mr *ib, u64 address)
{
	struct mthca_fast_mr *mr = to_mthca_fast_mr(ib);

	if (mr->nr_pages == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->nr_pages++] = address;
	return 0;
}

static int mr_map(struct ib_mr *ib, struct scatterlist *sg, int count, unsigned int *offset)
{
	struct mthca_dev *dev = to_mthca_dev(ib->device);
	struct mthca_fast_mr *mr = to_mthca_fast_mr(ib);

	if (ib->type != IB_MR_TYPE_MEM_REG)
		return mthca_refuse(dev, -EINVAL, "only a region from ib_alloc_mr() can be mapped");
	if (!is_power_of_2(ib->page_size) || ib->page_size < MTHCA_PAGE_SIZE ||
	    !(ib->page_size & dev->caps.page_sizes))
		return mthca_refuse(dev, -EINVAL, "there are no pages of %u bytes", ib->page_size);

	scoped_guard(spinlock_irqsave, &mr->lock) {
		mr->mappings++;
		if (mr->fastreg->span > 1)
			mr_renew_key(mr);
	}
	mr->nr_pages = 0;
	return ib_sg_to_pages(ib, sg, count, offset, mr_add_page);
}

const struct ib_device_ops mthca_fast_mr_ops = {
	.alloc_mr = mr_create,
	.map_mr_sg = mr_map,
};

/* The adapter counts pages from the address, and would run on into another region's MTTs. */
static bool mr_pages_suffice(const struct mthca_fast_mr *mr)
{
	u64 room = (u64)mr->nr_pages * mr->ib.page_size;

	return room && is_power_of_2(mr->ib.page_size) && mr->ib.page_size >= MTHCA_PAGE_SIZE &&
	       mr->ib.length <= room - (mr->ib.iova & (mr->ib.page_size - 1));
}

int mthca_request_register(struct mthca_qp *qp, const struct ib_reg_wr *wr,
			   struct mthca_fast_request *request)
{
	struct mthca_fast_mr *mr;

	if (!wr->mr || wr->mr->type != IB_MR_TYPE_MEM_REG)
		return qp_refuse(qp, -EINVAL, "a registration needs a region from ib_alloc_mr()");
	if (wr->mr->pd != qp->ib.pd)
		return qp_refuse(qp, -EINVAL, "the region to register belongs to another PD");
	if ((wr->access & ~KNOWN_ACCESS) ||
	    ((wr->access & REMOTE_CHANGE) && !(wr->access & IB_ACCESS_LOCAL_WRITE)))
		return qp_refuse(qp, -EINVAL, "a region cannot have access flags %#x", wr->access);
	mr = to_mthca_fast_mr(wr->mr);
	if (!mr_pages_suffice(mr))
		return qp_refuse(qp, -EINVAL, "%u mapped pages do not hold a region of %llu bytes",
				 mr->nr_pages, mr->ib.length);

	guard(spinlock)(&mr->lock);
	if ((wr->key ^ mr->key) & ~mr->fastreg->user_bits)
		return qp_refuse(qp, -EINVAL, "key %#x may differ from %#x only in bits %#x",
				 wr->key, mr->key, mr->fastreg->user_bits);
	kref_get(&mr->users);
	*request = (struct mthca_fast_request){
		.mr = mr,
		.revokes = mr->promised || mr->live,
		.page_shift = ilog2(mr->ib.page_size),
		.key = wr->key,
		.access = wr->access,
		.mappings = mr->mappings,
		.nr_pages = mr->nr_pages,
		.iova = mr->ib.iova,
		.length = mr->ib.length,
	};
	mr->promised = true;
	mr->promised_key = wr->key;
	return 0;
}

static struct mthca_fast_mr *mr_find(struct mthca_fastreg *fastreg, u32 key)
{
	struct mthca_fast_mr *mr;

	guard(spinlock)(&fastreg->regions.xa_lock);
	mr = xa_load(&fastreg->regions, first_index(fastreg, key));
	if (mr)
		kref_get(&mr->users);
	return mr;
}

/* A user that has changed the key and then failed to post knows only the changed one. */
static bool mr_withdraw_promise(struct mthca_fast_mr *mr, u32 key)
{
	guard(spinlock)(&mr->lock);
	if (key != READ_ONCE(mr->ib.rkey) && key != mr->promised_key &&
	    !(mr->live && key == mr->live_key))
		return false;
	mr->promised = false;
	return true;
}

int mthca_request_invalidate(struct mthca_qp *qp, u32 key, struct mthca_fast_request *request)
{
	struct mthca_fast_mr *mr = mr_find(to_mthca_dev(qp->ib.device)->fastreg, key);

	if (mr && mr->pdn == to_mthca_pd(qp->ib.pd)->pdn && mr_withdraw_promise(mr, key)) {
		*request = (struct mthca_fast_request){ .mr = mr, .revokes = true };
		return 0;
	}
	if (mr)
		kref_put(&mr->users, mr_free);
	return qp_refuse(qp, -EINVAL, "no fast region of its PD has key %#x to invalidate", key);
}

static void mr_register(struct mthca_fast_mr *mr, const struct mthca_fast_request *request)
{
	struct mthca_dev *dev = mr->fastreg->dev;
	const struct mthca_region region = {
		.pdn = mr->pdn,
		.access = request->access,
		.iova = request->iova,
		.length = request->length,
		.page_shift = request->page_shift,
		.mtt = &mr->mtt,
	};

	lockdep_assert_held(&mr->lock);
	if (READ_ONCE(dev->dead))
		return;
	/* The key must not come to lead to pages that were meant for the next one. */
	if (request->mappings != mr->mappings) {
		mthca_notice(dev, "key %#x stays invalid: its region was mapped again too soon",
			     request->key);
		return;
	}
	mthca_mtt_store(dev, &mr->mtt, 0, mr->pages, request->nr_pages);
	mthca_mpt_store(dev, request->key, &region);
	mr->live = true;
	mr->live_key = request->key;
}

/* A registration starts as an invalidation, in case the one before it was flushed or left out. */
bool mthca_request_carry_out(struct mthca_fast_request *request, bool registers)
{
	struct mthca_fast_mr *mr = request->mr;

	guard(spinlock)(&mr->lock);
	mr_revoke(mr);
	if (!registers) {
		request->ticket = mr->ticket;
		return true;
	}
	if (!mthca_ticket_served(mr->fastreg, mr->ticket))
		return false;
	if (!mr->gone)
		mr_register(mr, request);
	return true;
}

void mthca_request_finish(struct mthca_fast_request *request)
{
	if (request->mr)
		kref_put(&request->mr->users, mr_free);
	request->mr = NULL;
}
