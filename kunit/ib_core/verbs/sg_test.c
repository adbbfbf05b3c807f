// SPDX-License-Identifier: GPL-2.0
/* Scatterlists become the right pages and blocks. */
#include <kunit/test.h>
#include <rdma/iter.h>

#define MAX_PIECES 3
#define MAX_PAGES 4

struct piece {
	u64 address;
	u32 length;
};

struct paged_mr {
	struct ib_mr mr;
	int room, count;
	u64 pages[MAX_PAGES];
};

/* The list is longer than the count that is returned, as after an IOMMU has merged entries. */
static int fill_list(struct scatterlist sg[MAX_PIECES + 1], const struct piece pieces[MAX_PIECES])
{
	int count;

	sg_init_table(sg, MAX_PIECES + 1);
	for (count = 0; count < MAX_PIECES && pieces[count].length; count++) {
		sg_dma_address(&sg[count]) = pieces[count].address;
		sg_dma_len(&sg[count]) = pieces[count].length;
	}
	return count;
}

static int take_page(struct ib_mr *mr, u64 address)
{
	struct paged_mr *paged = container_of(mr, struct paged_mr, mr);

	if (paged->count == paged->room)
		return -ENOMEM;
	paged->pages[paged->count++] = address;
	return 0;
}

static const struct pages_case {
	const char *name;
	struct piece pieces[MAX_PIECES];
	unsigned int offset;
	int room;
	/* What comes of it, with pages of 0x1000 bytes. */
	int result;
	unsigned int next_offset;
	u64 iova, length, pages[MAX_PAGES];
} pages_cases[] = {
	{ "two whole pages", { { 0x1000, 0x2000 } }, 0, 4,
	  1, 0, 0x1000, 0x2000, { 0x1000, 0x2000 } },
	{ "two bytes across a boundary", { { 0x1fff, 2 } }, 0, 4,
	  1, 0, 0x1fff, 2, { 0x1000, 0x2000 } },
	{ "above 4 GiB", { { 0x7fffff800, 0x1000 } }, 0, 4,
	  1, 0, 0x7fffff800, 0x1000, { 0x7fffff000, 0x800000000 } },
	{ "scattered pages, ragged at both ends",
	  { { 0x5800, 0x800 }, { 0x2000, 0x1000 }, { 0x9000, 0x10 } }, 0, 4,
	  3, 0, 0x5800, 0x1810, { 0x5000, 0x2000, 0x9000 } },
	{ "pieces that touch within a page",
	  { { 0x1000, 0x100 }, { 0x1100, 0x100 }, { 0x1200, 0x1000 } }, 0, 4,
	  3, 0, 0x1000, 0x1200, { 0x1000, 0x2000 } },
	{ "a gap after a short piece", { { 0x1000, 0x100 }, { 0x3000, 0x1000 } }, 0, 4,
	  1, 0, 0x1000, 0x100, { 0x1000 } },
	{ "a gap before a late piece", { { 0x1000, 0x1000 }, { 0x3010, 0x10 } }, 0, 4,
	  1, 0, 0x1000, 0x1000, { 0x1000 } },
	{ "an offset past the first page", { { 0x1000, 0x2000 }, { 0x8000, 0x10 } }, 0x1004, 4,
	  2, 0, 0x2004, 0x100c, { 0x2000, 0x8000 } },
	{ "full between pieces", { { 0x1000, 0x2000 }, { 0x8000, 0x1000 } }, 0, 2,
	  1, 0, 0x1000, 0x2000, { 0x1000, 0x2000 } },
	{ "full within a piece", { { 0x1000, 0x8000 } }, 0, 3,
	  0, 0x2000, 0x1000, 0x2000, { 0x1000, 0x2000, 0x3000 } },
	{ "full within a piece, from an offset", { { 0x1000, 0x8000 } }, 0x2000, 3,
	  0, 0x4000, 0x3000, 0x2000, { 0x3000, 0x4000, 0x5000 } },
	{ "full after half a page", { { 0x1800, 0x2000 } }, 0, 1,
	  -ENOMEM, 0, 0x1800, 0, { 0x1000 } },
	{ "no room at all", { { 0x1000, 0x1000 } }, 0, 0, -ENOMEM, 0, 0x1000, 0 },
	{ "an offset beyond the piece", { { 0x1000, 0x10 } }, 0x11, 4, -EINVAL, 0x11 },
	{ "an empty list", {}, 0, 4, -EINVAL },
};

KUNIT_ARRAY_PARAM_DESC(pages, pages_cases, name);

static void pages_cover_the_longest_range(struct kunit *test)
{
	const struct pages_case *c = test->param_value;
	struct paged_mr paged = { .mr.page_size = 0x1000, .room = c->room };
	struct scatterlist sg[MAX_PIECES + 1];
	int count = fill_list(sg, c->pieces);
	unsigned int offset = c->offset;

	KUNIT_EXPECT_EQ(test, ib_sg_to_pages(&paged.mr, sg, count, &offset, take_page), c->result);
	KUNIT_EXPECT_EQ(test, offset, c->next_offset);
	KUNIT_EXPECT_EQ(test, paged.mr.iova, c->iova);
	KUNIT_EXPECT_EQ(test, paged.mr.length, c->length);
	KUNIT_EXPECT_MEMEQ(test, paged.pages, c->pages, sizeof(c->pages));
}

static void the_offset_is_optional(struct kunit *test)
{
	struct paged_mr paged = { .mr.page_size = 0x10000, .room = MAX_PAGES };
	const struct piece pieces[MAX_PIECES] = { { 0x1f000, 0x2000 } };
	struct scatterlist sg[MAX_PIECES + 1];
	int count = fill_list(sg, pieces);

	KUNIT_EXPECT_EQ(test, ib_sg_to_pages(&paged.mr, sg, count, NULL, take_page), 1);
	KUNIT_EXPECT_EQ(test, paged.count, 2);
	KUNIT_EXPECT_EQ(test, paged.pages[1], 0x20000);
}

static const struct blocks_case {
	const char *name;
	struct piece pieces[MAX_PIECES];
	unsigned long size;
	u64 blocks[MAX_PAGES];
} blocks_cases[] = {
	{ "aligned", { { 0x1000, 0x2000 }, { 0x7000, 0x1000 } }, 0x1000,
	  { 0x1000, 0x2000, 0x7000 } },
	{ "ragged at both ends", { { 0x1ff0, 0x1020 } }, 0x1000, { 0x1000, 0x2000, 0x3000 } },
	{ "one block over three pieces",
	  { { 0x10000, 0x1000 }, { 0x11000, 0x1000 }, { 0x12000, 0xf000 } }, 0x10000,
	  { 0x10000, 0x20000 } },
	{ "a piece of nearly 4 GiB", { { 0x180000000, 0xfffff000 } }, 0x80000000,
	  { 0x180000000, 0x200000000 } },
	{ "blocks of 4 GiB", { { 0x100000000, 0x80000000 }, { 0x180000000, 0xc0000000 } },
	  0x100000000, { 0x100000000, 0x200000000 } },
	{ "an empty list", {}, 0x1000 },
};

KUNIT_ARRAY_PARAM_DESC(blocks, blocks_cases, name);

static void each_block_is_visited_once(struct kunit *test)
{
	const struct blocks_case *c = test->param_value;
	struct scatterlist sg[MAX_PIECES + 1];
	int count = fill_list(sg, c->pieces);
	u64 blocks[MAX_PAGES] = {};
	struct ib_block_iter iter;
	int seen = 0;

	rdma_for_each_block(sg, &iter, count, c->size) {
		KUNIT_ASSERT_LT(test, seen, MAX_PAGES);
		blocks[seen] = rdma_block_iter_dma_address(&iter);
		KUNIT_EXPECT_NE(test, blocks[seen++], 0);
	}
	KUNIT_EXPECT_MEMEQ(test, blocks, c->blocks, sizeof(blocks));
}

static struct kunit_case verbs_sg_cases[] = {
	KUNIT_CASE_PARAM(pages_cover_the_longest_range, pages_gen_params),
	KUNIT_CASE(the_offset_is_optional),
	KUNIT_CASE_PARAM(each_block_is_visited_once, blocks_gen_params),
	{}
};

static struct kunit_suite verbs_sg_suite = {
	.name = "verbs_sg",
	.test_cases = verbs_sg_cases,
};

kunit_test_suite(verbs_sg_suite);
