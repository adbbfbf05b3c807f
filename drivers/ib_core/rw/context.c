// SPDX-License-Identifier: GPL-2.0
/* Turns a scatterlist into the chain of work requests that reads or writes it remotely. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "rw/rw.h"

/**
 * struct rw_cursor - The part of a transfer that has no work request yet
 * @qp: the QP
 * @port: its port
 * @dir: %DMA_TO_DEVICE for a WRITE, %DMA_FROM_DEVICE for a READ
 * @sg: the next entry, mapped for DMA
 * @entries: how many are left, that one included
 * @offset: the bytes to leave out at its start
 * @rkey: the peer's key
 * @remote_addr: where the next byte lies at the peer
 */
struct rw_cursor {
	struct ib_qp *qp;
	u32 port;
	enum dma_data_direction dir;
	struct scatterlist *sg;
	u32 entries;
	u32 offset;
	u32 rkey;
	u64 remote_addr;
};

static __always_inline void rw_cursor_advance(struct rw_cursor *at)
{
	at->offset = 0;
	if (--at->entries)
		at->sg = sg_next(at->sg);
}

/* Moves to the entry that holds the byte at @offset. False if the list ends before it. */
static __always_inline bool rw_cursor_seek(struct rw_cursor *at, u32 offset)
{
	while (at->entries && offset >= sg_dma_len(at->sg)) {
		offset -= sg_dma_len(at->sg);
		rw_cursor_advance(at);
	}
	at->offset = offset;
	return at->entries;
}

/* Starts a READ or WRITE at the cursor's remote address. */
static __always_inline void rw_wr_init(struct ib_rdma_wr *wr, const struct rw_cursor *at,
				       struct ib_sge *sges, int count)
{
	*wr = (struct ib_rdma_wr){
		.wr.opcode = at->dir == DMA_TO_DEVICE ? IB_WR_RDMA_WRITE : IB_WR_RDMA_READ,
		.wr.sg_list = sges,
		.wr.num_sge = count,
		.remote_addr = at->remote_addr,
		.rkey = at->rkey,
	};
}

static __always_inline void rw_sge_init(struct ib_sge *sge, const struct rw_cursor *at, u32 lkey)
{
	*sge = (struct ib_sge){
		.addr = sg_dma_address(at->sg) + at->offset,
		.length = sg_dma_len(at->sg) - at->offset,
		.lkey = lkey,
	};
}

static __always_inline int rw_build_one_sge(struct rdma_rw_ctx *ctx, const struct rw_cursor *at)
{
	rw_sge_init(&ctx->single.sge, at, at->qp->pd->local_dma_lkey);
	rw_wr_init(&ctx->single.wr, at, &ctx->single.sge, 1);
	ctx->type = RW_ONE_SGE;
	ctx->nr_ops = 1;
	return 1;
}

static __always_inline int rw_build_sge_list(struct rdma_rw_ctx *ctx, struct rw_cursor *at)
{
	u32 per_wr = at->dir == DMA_TO_DEVICE ? at->qp->max_write_sge : at->qp->max_read_sge;
	u32 lkey = at->qp->pd->local_dma_lkey;
	struct ib_rdma_wr *wr;
	struct ib_sge *sge;
	u32 count;

	if (unlikely(!per_wr))
		return refuse(why_rw(at->qp), -EINVAL,
			      "rdma_rw: %u entries to move, but the QP allows no SGE in a %s",
			      at->entries, at->dir == DMA_TO_DEVICE ? "WRITE" : "READ");

	/* One block holds the requests and then their SGEs. Every byte of it is written below. */
	count = DIV_ROUND_UP(at->entries, per_wr);
	wr = kmalloc(size_add(size_mul(count, sizeof(*wr)), size_mul(at->entries, sizeof(*sge))),
		     GFP_KERNEL);
	if (!wr)
		return -ENOMEM;
	sge = (struct ib_sge *)(wr + count);

	ctx->type = RW_SGE_LIST;
	ctx->nr_ops = count;
	ctx->map.wrs = wr;
	ctx->map.sges = sge;

	for (; at->entries; wr++) {
		struct ib_sge *end = sge + min(per_wr, at->entries);

		rw_wr_init(wr, at, sge, end - sge);
		for (; sge < end; sge++) {
			rw_sge_init(sge, at, lkey);
			at->remote_addr += sge->length;
			rw_cursor_advance(at);
		}
		if (at->entries)
			wr->wr.next = &wr[1].wr;
	}
	return count;
}

/* The first of the two or three requests that go with one MR. */
static struct ib_send_wr *rw_reg_head(struct rdma_rw_reg_ctx *reg)
{
	return reg->inv_wr.next ? &reg->inv_wr : &reg->reg_wr.wr;
}

/*
 * Links the requests for a zeroed @reg whose MR is mapped, and returns their number. The new key
 * is left to rw_reg_rekey(): a context may be destroyed without ever being posted.
 */
static int rw_reg_link(struct rdma_rw_reg_ctx *reg, const struct rw_cursor *at,
		       enum ib_wr_opcode opcode)
{
	struct ib_mr *mr = reg->mr;

	reg->sge = (struct ib_sge){ .addr = mr->iova, .length = mr->length };
	rw_wr_init(&reg->wr, at, &reg->sge, 1);

	reg->reg_wr.wr.next = &reg->wr.wr;
	reg->reg_wr.wr.opcode = opcode;
	reg->reg_wr.mr = mr;
	reg->reg_wr.access = IB_ACCESS_LOCAL_WRITE;
	if (rdma_protocol_iwarp(mr->device, at->port))
		reg->reg_wr.access |= IB_ACCESS_REMOTE_WRITE;
	if (!mr->need_inval)
		return 2;

	reg->inv_wr.next = &reg->reg_wr.wr;
	reg->inv_wr.opcode = IB_WR_LOCAL_INV;
	reg->inv_wr.ex.invalidate_rkey = mr->lkey;
	return 3;
}

/* Each use of an MR gets a key of its own, so that a stale one opens nothing. */
static void rw_reg_rekey(struct rdma_rw_reg_ctx *reg)
{
	bool self_invalidating = reg->wr.wr.opcode == IB_WR_RDMA_READ_WITH_INV;
	struct ib_mr *mr = reg->mr;

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->lkey));
	mr->need_inval = !self_invalidating;
	reg->sge.lkey = mr->lkey;
	reg->reg_wr.key = mr->lkey;
	if (self_invalidating)
		reg->wr.wr.ex.invalidate_rkey = mr->lkey;
}

static void rw_regs_free(struct rdma_rw_reg_ctx *regs, u32 count, struct ib_qp *qp,
			 struct list_head *pool)
{
	while (count--)
		ib_mr_pool_put(qp, pool, regs[count].mr);
	kfree(regs);
}

/* Takes all @count MRs or none. Returns -EAGAIN, with no reason logged, if the pool runs out. */
static struct rdma_rw_reg_ctx *rw_regs_alloc(u32 count, struct ib_qp *qp, struct list_head *pool)
{
	struct rdma_rw_reg_ctx *regs = kcalloc(count, sizeof(*regs), GFP_KERNEL);

	if (!regs)
		return ERR_PTR(-ENOMEM);

	for (u32 taken = 0; taken < count; taken++) {
		regs[taken].mr = ib_mr_pool_get(qp, pool);
		if (!regs[taken].mr) {
			rw_regs_free(regs, taken, qp, pool);
			return ERR_PTR(-EAGAIN);
		}
	}
	return regs;
}

/* Maps up to @pages entries into reg->mr, and returns the number of requests that move them. */
static int rw_reg_fill(struct rdma_rw_reg_ctx *reg, struct rw_cursor *at, u32 pages)
{
	int entries = min(pages, at->entries);
	int mapped, wrs;

	mapped = ib_map_mr_sg(reg->mr, at->sg, entries, &at->offset, PAGE_SIZE);
	if (unlikely(mapped < entries))
		return refuse(why_rw(at->qp), -EINVAL,
			      "rdma_rw: mapping %d entries gave %d; they must join at page boundaries and fit an MR of %u pages",
			      entries, mapped, pages);

	wrs = rw_reg_link(reg, at, IB_WR_REG_MR);
	if (at->dir != DMA_TO_DEVICE && rdma_cap_read_inv(at->qp->device, at->port))
		reg->wr.wr.opcode = IB_WR_RDMA_READ_WITH_INV;

	at->remote_addr += reg->sge.length;
	while (entries--)
		rw_cursor_advance(at);
	return wrs;
}

/* Takes the cursor by value, which lets the other forms keep theirs in registers. */
static noinline int rw_build_registered(struct rdma_rw_ctx *ctx, struct rw_cursor at)
{
	struct ib_qp *qp = at.qp;
	u32 pages = rw_mr_pages(qp->device, qp->integrity_en);
	struct rdma_rw_reg_ctx *regs;
	int total = 0;
	u32 count;

	if (unlikely(!pages))
		return refuse(why_rw(qp), -EINVAL,
			      "rdma_rw: the transfer needs an MR, but the device has no fast registration");

	count = DIV_ROUND_UP(at.entries, pages);
	regs = rw_regs_alloc(count, qp, &qp->rdma_mrs);
	if (IS_ERR(regs))
		return PTR_ERR(regs);

	for (u32 i = 0; i < count; i++) {
		int wrs = rw_reg_fill(&regs[i], &at, pages);

		if (wrs < 0) {
			rw_regs_free(regs, count, qp, &qp->rdma_mrs);
			return wrs;
		}
		if (i)
			regs[i - 1].wr.wr.next = rw_reg_head(&regs[i]);
		total += wrs;
	}

	ctx->type = RW_REGISTERED;
	ctx->nr_ops = count;
	ctx->reg = regs;
	return total;
}

static int rw_refuse_no_mr(struct ib_qp *qp)
{
	return refuse(why_rw(qp), -EAGAIN,
		      "rdma_rw: too few MRs are free, with %d in use; the QP has one per max_rdma_ctxs",
		      READ_ONCE(qp->mrs_used));
}

static __always_inline int rw_build(struct rdma_rw_ctx *ctx, struct rw_cursor *at)
{
	const struct ib_device *device = at->qp->device;
	bool must = rw_must_register(device, at->port, at->dir);

	if (must || rw_should_register(device, at->dir, at->entries)) {
		int wrs = rw_build_registered(ctx, *at);

		if (wrs != -EAGAIN)
			return wrs;
		if (must)
			return rw_refuse_no_mr(at->qp);
	}
	return at->entries == 1 ? rw_build_one_sge(ctx, at) : rw_build_sge_list(ctx, at);
}

/* Maps a list for DMA, and returns how many entries it has then: an IOMMU may merge some. */
static __always_inline int rw_dma_map(struct ib_qp *qp, struct scatterlist *sg, u32 entries,
				      enum dma_data_direction dir)
{
	struct sg_table table = { .sgl = sg, .orig_nents = entries };
	int err = entries ? ib_dma_map_sgtable_attrs(qp->device, &table, dir, 0) : -EIO;

	if (unlikely(err))
		return refuse(why_rw(qp), err,
			      "rdma_rw: a list of %u entries cannot be mapped for DMA", entries);
	return table.nents;
}

/**
 * rdma_rw_ctx_init() - Prepare an RDMA READ or WRITE
 * @ctx: the context to fill in
 * @qp: the QP
 * @port_num: its port
 * @sg: the local memory, which stays mapped for DMA until rdma_rw_ctx_destroy()
 * @sg_cnt: its number of entries
 * @sg_offset: the bytes to leave out at its start
 * @remote_addr: the address at the peer
 * @rkey: the peer's key for it
 * @dir: %DMA_TO_DEVICE to WRITE, %DMA_FROM_DEVICE to READ
 *
 * Context: Process.
 * Return: the send queue entries that posting will take. On failure nothing is held: -EIO if no
 * byte lies after @sg_offset, -EAGAIN if the QP is out of MRs, -EINVAL if an MR cannot map the
 * list, -ENOMEM, or an error of the DMA API.
 */
int rdma_rw_ctx_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num,
		     struct scatterlist *sg, u32 sg_cnt, u32 sg_offset, u64 remote_addr, u32 rkey,
		     enum dma_data_direction dir)
{
	int ret = rw_dma_map(qp, sg, sg_cnt, dir);
	struct rw_cursor at = {
		.qp = qp, .port = port_num, .dir = dir, .sg = sg, .entries = ret,
		.rkey = rkey, .remote_addr = remote_addr,
	};

	if (ret < 0)
		return ret;

	if (likely(rw_cursor_seek(&at, sg_offset)))
		ret = rw_build(ctx, &at);
	else
		ret = refuse(why_rw(qp), -EIO,
			     "rdma_rw: offset %u is not within the list's %u bytes", sg_offset,
			     sg_offset - at.offset);
	if (unlikely(ret < 0))
		ib_dma_unmap_sg(qp->device, sg, sg_cnt, dir);
	return ret;
}
EXPORT_SYMBOL(rdma_rw_ctx_init);

static int rw_build_signature(struct rdma_rw_ctx *ctx, const struct rw_cursor *at,
			      struct scatterlist *prot, int prot_entries,
			      const struct ib_sig_attrs *attrs)
{
	struct ib_qp *qp = at->qp;
	struct rdma_rw_reg_ctx *reg = rw_regs_alloc(1, qp, &qp->sig_mrs);
	int ret;

	if (IS_ERR(reg))
		return PTR_ERR(reg) == -EAGAIN ? rw_refuse_no_mr(qp) : PTR_ERR(reg);

	*reg->mr->sig_attrs = *attrs;
	ret = ib_map_mr_sg_pi(reg->mr, at->sg, at->entries, NULL, prot, prot_entries, NULL, SZ_4K);
	if (unlikely(ret)) {
		rw_regs_free(reg, 1, qp, &qp->sig_mrs);
		return refuse(why_rw(qp), ret < 0 ? ret : -EINVAL,
			      "rdma_rw: the driver cannot map %u data and %d protection entries into one MR",
			      at->entries, prot_entries);
	}

	ret = rw_reg_link(reg, at, IB_WR_REG_MR_INTEGRITY);
	/* The MR's length counts the protection information, whether or not that is sent. */
	if (attrs->wire.sig_type == IB_SIG_TYPE_NONE)
		reg->sge.length -= reg->mr->sig_attrs->meta_length;

	ctx->type = RW_SIGNATURE;
	ctx->nr_ops = 1;
	ctx->reg = reg;
	return ret;
}

/**
 * rdma_rw_ctx_signature_init() - Prepare a READ or WRITE whose integrity the adapter checks
 * @ctx: the context to fill in; the caller finds the MR to check afterwards in ctx->reg->mr
 * @qp: a QP made with %IB_QP_CREATE_INTEGRITY_EN
 * @port_num: its port
 * @sg: the data
 * @sg_cnt: its number of entries
 * @prot_sg: the protection information
 * @prot_sg_cnt: its number of entries, which may be 0
 * @sig_attrs: the formats in memory and on the wire
 * @remote_addr: the address at the peer
 * @rkey: the peer's key for it
 * @dir: %DMA_TO_DEVICE to WRITE, %DMA_FROM_DEVICE to READ
 *
 * Context: Process.
 * Return: as rdma_rw_ctx_init(). Each list must fit one MR, or the result is -EINVAL.
 */
int rdma_rw_ctx_signature_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num,
			       struct scatterlist *sg, u32 sg_cnt, struct scatterlist *prot_sg,
			       u32 prot_sg_cnt, struct ib_sig_attrs *sig_attrs, u64 remote_addr,
			       u32 rkey, enum dma_data_direction dir)
{
	struct rw_cursor at = {
		.qp = qp, .port = port_num, .dir = dir, .sg = sg,
		.rkey = rkey, .remote_addr = remote_addr,
	};
	u32 pages = rw_mr_pages(qp->device, qp->integrity_en);
	int ret;

	if (max(sg_cnt, prot_sg_cnt) > pages)
		return refuse(why_rw(qp), -EINVAL,
			      "rdma_rw: %u data and %u protection entries, but an integrity MR maps %u of each",
			      sg_cnt, prot_sg_cnt, pages);

	ret = rw_dma_map(qp, sg, sg_cnt, dir);
	if (ret < 0)
		return ret;
	at.entries = ret;

	ret = prot_sg_cnt ? rw_dma_map(qp, prot_sg, prot_sg_cnt, dir) : 0;
	if (ret < 0)
		goto unmap_data;

	ret = rw_build_signature(ctx, &at, prot_sg, ret, sig_attrs);
	if (ret >= 0)
		return ret;

	if (prot_sg_cnt)
		ib_dma_unmap_sg(qp->device, prot_sg, prot_sg_cnt, dir);
unmap_data:
	ib_dma_unmap_sg(qp->device, sg, sg_cnt, dir);
	return ret;
}
EXPORT_SYMBOL(rdma_rw_ctx_signature_init);

/**
 * rdma_rw_ctx_wrs() - Finish a context's chain of work requests, which the caller must then post
 * @ctx: the context
 * @qp: its QP
 * @port_num: its port
 * @cqe: completes when the transfer has, if there is no @chain_wr
 * @chain_wr: requests to follow the transfer, whose completion stands for it; or NULL
 *
 * Context: Any.
 * Return: the first request.
 */
struct ib_send_wr *rdma_rw_ctx_wrs(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num,
				   struct ib_cqe *cqe, struct ib_send_wr *chain_wr)
{
	struct ib_send_wr *head = &ctx->single.wr.wr, *tail = head;

	if (ctx->type == RW_SGE_LIST) {
		head = &ctx->map.wrs->wr;
		tail = &ctx->map.wrs[ctx->nr_ops - 1].wr;
	} else if (ctx->type != RW_ONE_SGE) {
		head = rw_reg_head(ctx->reg);
		for (struct rdma_rw_reg_ctx *reg = ctx->reg; reg < ctx->reg + ctx->nr_ops; reg++) {
			rw_reg_rekey(reg);
			tail = &reg->wr.wr;
		}
	}

	tail->next = chain_wr;
	if (!chain_wr) {
		tail->send_flags |= IB_SEND_SIGNALED;
		tail->wr_cqe = cqe;
	}
	return head;
}
EXPORT_SYMBOL(rdma_rw_ctx_wrs);

/**
 * rdma_rw_ctx_post() - Post the chain that rdma_rw_ctx_wrs() gives
 * @ctx: the context
 * @qp: its QP
 * @port_num: its port
 * @cqe: as for rdma_rw_ctx_wrs()
 * @chain_wr: likewise
 *
 * Context: Any.
 * Return: 0, or the driver's error.
 */
int rdma_rw_ctx_post(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num, struct ib_cqe *cqe,
		     struct ib_send_wr *chain_wr)
{
	int err = ib_post_send(qp, rdma_rw_ctx_wrs(ctx, qp, port_num, cqe, chain_wr), NULL);

	if (unlikely(err))
		return refuse(why_rw(qp), err,
			      "rdma_rw: the driver refused the chain; the send queue is full or not ready");
	return 0;
}
EXPORT_SYMBOL(rdma_rw_ctx_post);

static void rw_release(struct rdma_rw_ctx *ctx, struct ib_qp *qp)
{
	if (ctx->type == RW_SGE_LIST)
		kfree(ctx->map.wrs);
	else if (ctx->type != RW_ONE_SGE)
		rw_regs_free(ctx->reg, ctx->nr_ops, qp,
			     ctx->type == RW_SIGNATURE ? &qp->sig_mrs : &qp->rdma_mrs);
}

/**
 * rdma_rw_ctx_destroy() - Undo rdma_rw_ctx_init()
 * @ctx: a context that has completed, or was never posted
 * @qp: as given to rdma_rw_ctx_init()
 * @port_num: likewise
 * @sg: likewise
 * @sg_cnt: likewise
 * @dir: likewise
 *
 * Context: Any.
 */
void rdma_rw_ctx_destroy(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num,
			 struct scatterlist *sg, u32 sg_cnt, enum dma_data_direction dir)
{
	rw_release(ctx, qp);
	ib_dma_unmap_sg(qp->device, sg, sg_cnt, dir);
}
EXPORT_SYMBOL(rdma_rw_ctx_destroy);

/**
 * rdma_rw_ctx_destroy_signature() - Undo rdma_rw_ctx_signature_init()
 * @ctx: a context that has completed, or was never posted
 * @qp: as given to rdma_rw_ctx_signature_init()
 * @port_num: likewise
 * @sg: likewise
 * @sg_cnt: likewise
 * @prot_sg: likewise
 * @prot_sg_cnt: likewise
 * @dir: likewise
 *
 * Context: Any.
 */
void rdma_rw_ctx_destroy_signature(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port_num,
				   struct scatterlist *sg, u32 sg_cnt, struct scatterlist *prot_sg,
				   u32 prot_sg_cnt, enum dma_data_direction dir)
{
	if (ctx->type != RW_SIGNATURE) {
		refuse(why_rw(qp), -EINVAL,
		       "rdma_rw: context not destroyed: it was made without a signature");
		return;
	}
	rdma_rw_ctx_destroy(ctx, qp, port_num, sg, sg_cnt, dir);
	if (prot_sg_cnt)
		ib_dma_unmap_sg(qp->device, prot_sg, prot_sg_cnt, dir);
}
EXPORT_SYMBOL(rdma_rw_ctx_destroy_signature);
