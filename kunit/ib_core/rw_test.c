// SPDX-License-Identifier: GPL-2.0
/* The work requests that rdma_rw builds, and the MR pools that it draws on. */
#include "ib_core/fake/device.h"
#include "rw/rw.h"

#define PAGES 40
#define REMOTE 0x7000000ULL
#define RKEY 0xabcd
/* The fake device allows 4 SGEs in a request, and 16 pages in an MR. */
#define MRS 3

struct rw_rig {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	u8 *memory;
	struct scatterlist sg[PAGES];
	struct scatterlist prot[1];
	struct rdma_rw_ctx ctx;
	struct ib_cqe cqe;
	const struct ib_send_wr *posted;
	int mrs_left;
	int live_mrs;
	int pi_error;
};

#define rig_of(object) ((struct rw_rig *)to_fake((object)->device)->context)

static struct ib_mr *rig_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	struct rw_rig *rig = rig_of(pd);
	struct ib_mr *mr = rig->mrs_left ? kzalloc(sizeof(*mr), GFP_KERNEL) : NULL;

	if (!mr)
		return ERR_PTR(-ENOSPC);
	rig->mrs_left--;
	mr->lkey = ++rig->live_mrs << 8;
	mr->rkey = mr->lkey;
	return mr;
}

static struct ib_mr *rig_alloc_mr_integrity(struct ib_pd *pd, u32 data, u32 meta)
{
	return rig_alloc_mr(pd, IB_MR_TYPE_INTEGRITY, data);
}

static int rig_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	rig_of(mr)->live_mrs--;
	kfree(mr);
	return 0;
}

static int rig_map_mr_sg_pi(struct ib_mr *mr, struct scatterlist *data, int data_count,
			    unsigned int *data_offset, struct scatterlist *meta, int meta_count,
			    unsigned int *meta_offset)
{
	mr->sig_attrs->meta_length = meta_count ? sg_dma_len(meta) : 0;
	mr->length = data_count * PAGE_SIZE + mr->sig_attrs->meta_length;
	mr->iova = 0;
	return rig_of(mr)->pi_error;
}

static int rig_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
			 const struct ib_send_wr **bad)
{
	if (rig_of(qp)->posted)
		return -ENOMEM;
	rig_of(qp)->posted = wr;
	return 0;
}

static const struct ib_device_ops rig_ops = {
	.alloc_mr = rig_alloc_mr,
	.alloc_mr_integrity = rig_alloc_mr_integrity,
	.dereg_mr = rig_dereg_mr,
	.map_mr_sg_pi = rig_map_mr_sg_pi,
	.post_send = rig_post_send,
};

static struct rw_rig *rig_device(struct kunit *test, u32 caps)
{
	struct rw_rig *rig = test->priv;
	struct fake_device *fake = fake_device_add(test, caps, &rig_ops);
	struct ib_pd *pd;
	struct ib_cq *cq;

	fake->context = rig;
	rig->device = &fake->ibdev;
	rig->device->attrs.max_pi_fast_reg_page_list_len = 8;
	rig->device->attrs.kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
	rig->device->local_dma_lkey = 0x77;
	pd = ib_alloc_pd(rig->device, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	rig->pd = pd;
	cq = ib_alloc_cq(rig->device, NULL, 8, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	rig->cq = cq;
	return rig;
}

static int rig_create_qp(struct rw_rig *rig, u32 flags)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC, .port_num = 1, .create_flags = flags,
		.send_cq = rig->cq, .recv_cq = rig->cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 4, .max_rdma_ctxs = MRS },
	};
	struct ib_qp *qp = ib_create_qp(rig->pd, &attr);

	rig->qp = IS_ERR(qp) ? NULL : qp;
	return PTR_ERR_OR_ZERO(qp);
}

static struct rw_rig *rig_open(struct kunit *test, u32 caps, u32 flags)
{
	struct rw_rig *rig = rig_device(test, caps);

	KUNIT_ASSERT_EQ(test, rig_create_qp(rig, flags), 0);
	return rig;
}

static int rw_test_init(struct kunit *test)
{
	struct rw_rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	test->priv = rig;
	rig->mrs_left = INT_MAX;
	rig->memory = kunit_kmalloc(test, 64 * PAGE_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig->memory);
	sg_init_table(rig->sg, PAGES);
	for (int i = 0; i < PAGES; i++)
		sg_set_buf(&rig->sg[i], rig->memory + i * PAGE_SIZE, PAGE_SIZE);
	sg_init_one(rig->prot, rig->memory + PAGES * PAGE_SIZE, 128);
	return 0;
}

static void rw_test_exit(struct kunit *test)
{
	struct rw_rig *rig = test->priv;

	rw_force_mr = false;
	if (rig->qp)
		KUNIT_EXPECT_EQ(test, ib_destroy_qp(rig->qp), 0);
	if (rig->cq)
		ib_free_cq(rig->cq);
	if (rig->pd)
		ib_dealloc_pd(rig->pd);
	KUNIT_EXPECT_EQ(test, rig->live_mrs, 0);
}

static int rig_init(struct rw_rig *rig, u32 pages, u32 offset, enum dma_data_direction dir)
{
	memset(&rig->ctx, 0x5a, sizeof(rig->ctx));
	return rdma_rw_ctx_init(&rig->ctx, rig->qp, 1, rig->sg, pages, offset, REMOTE, RKEY, dir);
}

static struct ib_send_wr *rig_wrs(struct rw_rig *rig)
{
	return rdma_rw_ctx_wrs(&rig->ctx, rig->qp, 1, &rig->cqe, NULL);
}

static void rig_destroy(struct rw_rig *rig, u32 pages, enum dma_data_direction dir)
{
	rdma_rw_ctx_destroy(&rig->ctx, rig->qp, 1, rig->sg, pages, dir);
}

/*
 * Runs a chain as an adapter would, checking that it moves each byte from @offset on once and in
 * order, under a valid key. Returns a letter for each request, and the SGE count for a transfer.
 */
static const char *run_chain(struct kunit *test, const struct ib_send_wr *wr, u32 pages, u32 offset)
{
	char *shape = kunit_kzalloc(test, 64, GFP_KERNEL), *end = shape;
	struct rw_rig *rig = test->priv;
	u32 key = 0x77, invalidated = 0;
	u64 start = (uintptr_t)rig->memory + offset, moved = 0;

	KUNIT_ASSERT_NOT_NULL(test, shape);
	for (; wr && end < shape + 60; wr = wr->next) {
		KUNIT_EXPECT_EQ(test, wr->send_flags, wr->next ? 0 : IB_SEND_SIGNALED);
		KUNIT_EXPECT_PTR_EQ(test, wr->wr_cqe, wr->next ? NULL : &rig->cqe);
		if (wr->opcode == IB_WR_LOCAL_INV) {
			invalidated = wr->ex.invalidate_rkey;
			*end++ = 'i';
			continue;
		}
		if (wr->opcode == IB_WR_REG_MR) {
			key = reg_wr(wr)->key;
			KUNIT_EXPECT_EQ(test, key, reg_wr(wr)->mr->lkey);
			if (invalidated)
				KUNIT_EXPECT_EQ(test, key, invalidated + 1);
			invalidated = 0;
			*end++ = reg_wr(wr)->access & IB_ACCESS_REMOTE_WRITE ? 'M' : 'm';
			continue;
		}

		if (wr->opcode == IB_WR_RDMA_READ_WITH_INV) {
			KUNIT_EXPECT_EQ(test, wr->ex.invalidate_rkey, key);
			*end++ = 'X';
		} else {
			*end++ = wr->opcode == IB_WR_RDMA_READ ? 'R' :
				 wr->opcode == IB_WR_RDMA_WRITE ? 'W' : '?';
		}
		*end++ = '0' + wr->num_sge;
		KUNIT_EXPECT_EQ(test, rdma_wr(wr)->rkey, RKEY);
		KUNIT_EXPECT_EQ(test, rdma_wr(wr)->remote_addr, REMOTE + moved);
		for (int i = 0; i < wr->num_sge; i++) {
			KUNIT_EXPECT_EQ(test, wr->sg_list[i].lkey, key);
			KUNIT_EXPECT_EQ(test, wr->sg_list[i].addr, start + moved);
			moved += wr->sg_list[i].length;
		}
	}
	KUNIT_EXPECT_EQ(test, moved, pages * PAGE_SIZE - offset);
	return shape;
}

#define IWARP RDMA_CORE_PORT_IWARP
#define READ_IN DMA_FROM_DEVICE
#define WRITE_OUT DMA_TO_DEVICE

static const struct chain_case {
	const char *name;
	u32 caps;
	enum dma_data_direction dir;
	u32 pages;
	u32 offset;
	int wrs;
	const char *shape;
	u32 max_sgl_rd;
	bool force_mr;
} chain_cases[] = {
	{ "one SGE", 0, WRITE_OUT, 1, 0, 1, "W1" },
	{ "one SGE, at an offset", 0, READ_IN, 1, 100, 1, "R1" },
	{ "an offset leaves one SGE", 0, READ_IN, 3, 2 * PAGE_SIZE, 1, "R1" },
	{ "the last byte", 0, WRITE_OUT, 3, 3 * PAGE_SIZE - 1, 1, "W1" },
	{ "a full request", 0, WRITE_OUT, 4, 0, 1, "W4" },
	{ "several requests", 0, READ_IN, 9, 0, 3, "R4R4R1" },
	{ "several, at an offset", 0, WRITE_OUT, 9, PAGE_SIZE + 7, 2, "W4W4" },
	{ "iWARP writes need no MR", IWARP, WRITE_OUT, 5, 0, 2, "W4W1" },
	{ "iWARP reads do", IWARP, READ_IN, 1, 0, 2, "MX1" },
	{ "three MRs, at an offset", IWARP, READ_IN, 40, 2 * PAGE_SIZE + 9, 6, "MX1MX1MX1" },
	{ "within max_sgl_rd", 0, READ_IN, 3, 0, 1, "R3", 3 },
	{ "beyond max_sgl_rd", 0, READ_IN, 4, 0, 2, "mR1", 3 },
	{ "max_sgl_rd is for reads", 0, WRITE_OUT, 4, 0, 1, "W4", 3 },
	{ "force_mr", 0, WRITE_OUT, 17, 0, 4, "mW1mW1", 0, true },
};

KUNIT_ARRAY_PARAM_DESC(chain, chain_cases, name);

static void rw_chain_moves_every_byte(struct kunit *test)
{
	const struct chain_case *c = test->param_value;
	struct rw_rig *rig = rig_device(test, c->caps);

	rig->device->attrs.max_sgl_rd = c->max_sgl_rd;
	rw_force_mr = c->force_mr;
	KUNIT_ASSERT_EQ(test, rig_create_qp(rig, 0), 0);
	KUNIT_ASSERT_EQ(test, rig_init(rig, c->pages, c->offset, c->dir), c->wrs);
	KUNIT_EXPECT_STREQ(test, run_chain(test, rig_wrs(rig), c->pages, c->offset), c->shape);
	rig_destroy(rig, c->pages, c->dir);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 0);
}

static void rw_only_a_posted_mr_needs_invalidating(struct kunit *test)
{
	struct rw_rig *rig;

	rw_force_mr = true;
	rig = rig_open(test, 0, 0);
	KUNIT_ASSERT_EQ(test, rig_init(rig, 20, 0, READ_IN), 4);
	rig_destroy(rig, 20, READ_IN);

	KUNIT_ASSERT_EQ(test, rig_init(rig, 20, 0, READ_IN), 4);
	KUNIT_EXPECT_STREQ(test, run_chain(test, rig_wrs(rig), 20, 0), "mR1mR1");
	rig_destroy(rig, 20, READ_IN);

	KUNIT_ASSERT_EQ(test, rig_init(rig, 40, 0, READ_IN), 8);
	KUNIT_EXPECT_STREQ(test, run_chain(test, rig_wrs(rig), 40, 0), "imR1imR1mR1");
	rig_destroy(rig, 40, READ_IN);
}

static void rw_iwarp_read_invalidates_itself(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, IWARP, 0);

	for (int use = 1; use <= 2; use++) {
		KUNIT_ASSERT_EQ(test, rig_init(rig, 2, 0, READ_IN), 2);
		KUNIT_EXPECT_STREQ(test, run_chain(test, rig_wrs(rig), 2, 0), "MX1");
		KUNIT_EXPECT_EQ(test, rig->ctx.reg->mr->lkey & 0xff, use);
		rig_destroy(rig, 2, READ_IN);
	}
}

static void rw_post_appends_the_callers_request(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, 0, 0);
	struct ib_send_wr response = {};

	KUNIT_ASSERT_EQ(test, rig_init(rig, 5, 0, WRITE_OUT), 2);
	KUNIT_ASSERT_EQ(test, rdma_rw_ctx_post(&rig->ctx, rig->qp, 1, NULL, &response), 0);
	KUNIT_EXPECT_EQ(test, rig->posted->next->send_flags, 0);
	KUNIT_EXPECT_PTR_EQ(test, rig->posted->next->next, &response);
	KUNIT_EXPECT_EQ(test, rdma_rw_ctx_post(&rig->ctx, rig->qp, 1, NULL, &response), -ENOMEM);
	rig_destroy(rig, 5, WRITE_OUT);
}

static void rw_bad_lists_are_refused(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, IWARP, 0);

	KUNIT_EXPECT_EQ(test, rig_init(rig, 0, 0, WRITE_OUT), -EIO);
	KUNIT_EXPECT_EQ(test, rig_init(rig, 2, 2 * PAGE_SIZE, WRITE_OUT), -EIO);
	KUNIT_EXPECT_EQ(test, rig_init(rig, PAGES, U32_MAX, READ_IN), -EIO);

	/* A gap, in the second MR's share of the list. */
	sg_set_buf(&rig->sg[18], rig->memory + 18 * PAGE_SIZE + 8, 100);
	KUNIT_EXPECT_EQ(test, rig_init(rig, PAGES, 0, READ_IN), -EINVAL);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 0);

	rig->qp->max_write_sge = 0;
	KUNIT_EXPECT_EQ(test, rig_init(rig, 2, 0, WRITE_OUT), -EINVAL);
	rig->device->attrs.max_fast_reg_page_list_len = 0;
	KUNIT_EXPECT_EQ(test, rig_init(rig, 2, 0, READ_IN), -EINVAL);
}

static void rw_needed_mrs_running_out_is_an_error(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, IWARP, 0);
	struct ib_mr *held = ib_mr_pool_get(rig->qp, &rig->qp->rdma_mrs);

	KUNIT_EXPECT_EQ(test, rig_init(rig, 33, 0, READ_IN), -EAGAIN);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 1);
	ib_mr_pool_put(rig->qp, &rig->qp->rdma_mrs, held);
}

static void rw_optional_mrs_running_out_falls_back(struct kunit *test)
{
	struct rw_rig *rig = rig_device(test, 0);

	rig->device->attrs.max_sgl_rd = 2;
	rig->device->attrs.max_fast_reg_page_list_len = 2;
	KUNIT_ASSERT_EQ(test, rig_create_qp(rig, 0), 0);
	KUNIT_ASSERT_EQ(test, rig_init(rig, 7, 5, READ_IN), 2);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 0);
	KUNIT_EXPECT_STREQ(test, run_chain(test, rig_wrs(rig), 7, 5), "R4R3");
	rig_destroy(rig, 7, READ_IN);
}

static int rig_init_signature(struct rw_rig *rig, u32 pages, enum ib_signature_type on_wire)
{
	struct ib_sig_attrs attrs = { .check_mask = 0xc0, .wire.sig_type = on_wire };

	return rdma_rw_ctx_signature_init(&rig->ctx, rig->qp, 1, rig->sg, pages, rig->prot, 1,
					  &attrs, REMOTE, RKEY, WRITE_OUT);
}

static void rw_signature_counts_what_is_on_the_wire(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, 0, IB_QP_CREATE_INTEGRITY_EN);
	struct ib_send_wr *wr;

	KUNIT_EXPECT_EQ(test, rig->live_mrs, 2 * MRS);
	KUNIT_ASSERT_EQ(test, rig_init_signature(rig, 2, IB_SIG_TYPE_T10_DIF), 2);
	KUNIT_EXPECT_EQ(test, rig->ctx.reg->mr->sig_attrs->check_mask, 0xc0);
	wr = rig_wrs(rig);
	KUNIT_EXPECT_EQ(test, wr->opcode, IB_WR_REG_MR_INTEGRITY);
	KUNIT_EXPECT_EQ(test, reg_wr(wr)->mr->type, IB_MR_TYPE_INTEGRITY);
	KUNIT_EXPECT_EQ(test, wr->next->opcode, IB_WR_RDMA_WRITE);
	KUNIT_EXPECT_EQ(test, wr->next->sg_list->lkey, reg_wr(wr)->key);
	KUNIT_EXPECT_EQ(test, wr->next->sg_list->length, 2 * PAGE_SIZE + 128);
	KUNIT_EXPECT_EQ(test, rdma_wr(wr->next)->remote_addr, REMOTE);
	rdma_rw_ctx_destroy_signature(&rig->ctx, rig->qp, 1, rig->sg, 2, rig->prot, 1, WRITE_OUT);

	KUNIT_ASSERT_EQ(test, rig_init_signature(rig, 2, IB_SIG_TYPE_NONE), 3);
	wr = rig_wrs(rig);
	KUNIT_EXPECT_EQ(test, wr->opcode, IB_WR_LOCAL_INV);
	KUNIT_EXPECT_EQ(test, wr->next->next->sg_list->length, 2 * PAGE_SIZE);
	rdma_rw_ctx_destroy_signature(&rig->ctx, rig->qp, 1, rig->sg, 2, rig->prot, 1, WRITE_OUT);
	KUNIT_EXPECT_EQ(test, list_count_nodes(&rig->qp->sig_mrs), MRS);
}

static void rw_failed_signature_holds_nothing(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, 0, IB_QP_CREATE_INTEGRITY_EN);

	KUNIT_EXPECT_EQ(test, rig_init_signature(rig, 9, IB_SIG_TYPE_NONE), -EINVAL);
	rig->pi_error = -E2BIG;
	KUNIT_EXPECT_EQ(test, rig_init_signature(rig, 8, IB_SIG_TYPE_NONE), -E2BIG);
	KUNIT_EXPECT_EQ(test, list_count_nodes(&rig->qp->sig_mrs), MRS);
	ib_mr_pool_destroy(rig->qp, &rig->qp->sig_mrs);
	KUNIT_EXPECT_EQ(test, rig_init_signature(rig, 8, IB_SIG_TYPE_NONE), -EAGAIN);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 0);
}

static void rw_sizing_allows_for_registration(struct kunit *test)
{
	struct ib_qp_init_attr attr = {
		.port_num = 1, .cap = { .max_send_wr = 5, .max_rdma_ctxs = 10 },
	};
	struct ib_device *device = rig_device(test, 0)->device;

	KUNIT_EXPECT_EQ(test, rdma_rw_mr_factor(device, 1, 17), 5);
	KUNIT_EXPECT_EQ(test, rdma_rw_max_send_wr(device, 1, 10, 0), 10);
	KUNIT_EXPECT_EQ(test, rdma_rw_max_send_wr(device, 1, 10, IB_QP_CREATE_INTEGRITY_EN), 30);

	device->attrs.max_sgl_rd = 3;
	KUNIT_EXPECT_EQ(test, rdma_rw_mr_factor(device, 1, 17), 2);
	KUNIT_EXPECT_EQ(test, rdma_rw_max_send_wr(device, 1, 0x60000000, 0), UINT_MAX);
	device->attrs.max_fast_reg_page_list_len = 4096;
	KUNIT_EXPECT_EQ(test, rdma_rw_mr_factor(device, 1, 513), 3);

	rdma_rw_init_qp(device, &attr);
	KUNIT_EXPECT_EQ(test, attr.cap.max_send_wr, 35);
	attr.cap.max_rdma_ctxs = 0x55555555;
	rdma_rw_init_qp(device, &attr);
	KUNIT_EXPECT_EQ(test, attr.cap.max_send_wr, 1 << 14);
}

static void rw_pool_lends_each_mr_once(struct kunit *test)
{
	struct rw_rig *rig = rig_open(test, 0, 0);
	struct ib_mr *first, *second;
	LIST_HEAD(pool);

	KUNIT_EXPECT_EQ_MSG(test, rig->live_mrs, 0, "this device needs no MRs of its own");
	KUNIT_ASSERT_EQ(test, ib_mr_pool_init(rig->qp, &pool, 2, IB_MR_TYPE_MEM_REG, 16, 0), 0);
	first = ib_mr_pool_get(rig->qp, &pool);
	second = ib_mr_pool_get(rig->qp, &pool);
	KUNIT_ASSERT_NOT_NULL(test, second);
	KUNIT_EXPECT_PTR_NE(test, first, second);
	KUNIT_EXPECT_NULL(test, ib_mr_pool_get(rig->qp, &pool));
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 2);

	ib_mr_pool_put(rig->qp, &pool, first);
	ib_mr_pool_put(rig->qp, &pool, second);
	KUNIT_EXPECT_EQ(test, rig->qp->mrs_used, 0);
	ib_mr_pool_destroy(rig->qp, &pool);
	KUNIT_EXPECT_TRUE(test, list_empty(&pool));
}

static void rw_qp_without_all_its_mrs_is_undone(struct kunit *test)
{
	struct rw_rig *rig = rig_device(test, 0);

	for (int available = 0; available < 2 * MRS; available++) {
		rig->mrs_left = available;
		KUNIT_ASSERT_EQ(test, rig_create_qp(rig, IB_QP_CREATE_INTEGRITY_EN), -ENOSPC);
		KUNIT_EXPECT_EQ(test, rig->live_mrs, 0);
	}
}

static struct kunit_case rw_cases[] = {
	KUNIT_CASE_PARAM(rw_chain_moves_every_byte, chain_gen_params),
	KUNIT_CASE(rw_only_a_posted_mr_needs_invalidating),
	KUNIT_CASE(rw_iwarp_read_invalidates_itself),
	KUNIT_CASE(rw_post_appends_the_callers_request),
	KUNIT_CASE(rw_bad_lists_are_refused),
	KUNIT_CASE(rw_needed_mrs_running_out_is_an_error),
	KUNIT_CASE(rw_optional_mrs_running_out_falls_back),
	KUNIT_CASE(rw_signature_counts_what_is_on_the_wire),
	KUNIT_CASE(rw_failed_signature_holds_nothing),
	KUNIT_CASE(rw_sizing_allows_for_registration),
	KUNIT_CASE(rw_pool_lends_each_mr_once),
	KUNIT_CASE(rw_qp_without_all_its_mrs_is_undone),
	{}
};

static struct kunit_suite rw_suite = {
	.name = "rw_contexts",
	.init = rw_test_init,
	.exit = rw_test_exit,
	.test_cases = rw_cases,
};

kunit_test_suite(rw_suite);
