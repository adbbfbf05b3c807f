// SPDX-License-Identifier: GPL-2.0
/* The kernel's indexes at their simplest: unbalanced trees, and one table for all xarrays. */
#include "runtime.h"

static struct xa_row {
	struct xarray *xa;
	unsigned long index;
	void *entry;
} rows[256];
static unsigned int nr_rows, nr_ids;

void rb_insert_color(struct rb_node *node, struct rb_root *root)
{
}

static struct rb_node *leftmost(struct rb_node *node)
{
	while (node && node->rb_left)
		node = node->rb_left;
	return node;
}

struct rb_node *rb_first(const struct rb_root *root)
{
	return leftmost(root->rb_node);
}

struct rb_node *rb_next(const struct rb_node *node)
{
	if (node->rb_right)
		return leftmost(node->rb_right);
	while (rb_parent(node) && rb_parent(node)->rb_right == node)
		node = rb_parent(node);
	return rb_parent(node);
}

static void hang(struct rb_node *subtree, struct rb_node *parent, struct rb_node **link)
{
	*link = subtree;
	if (subtree)
		subtree->__rb_parent_color = (unsigned long)parent;
}

/* The left subtree goes below the next node, which leaves one subtree to take the node's place. */
void rb_erase(struct rb_node *node, struct rb_root *root)
{
	struct rb_node *parent = rb_parent(node), *next = leftmost(node->rb_right);
	struct rb_node **link = &root->rb_node;

	if (parent)
		link = parent->rb_left == node ? &parent->rb_left : &parent->rb_right;
	CHECK(*link == node);
	if (next)
		hang(node->rb_left, next, &next->rb_left);
	hang(node->rb_right ?: node->rb_left, parent, link);
}

static struct xa_row *row_find(struct xarray *xa, unsigned long first, unsigned long last)
{
	struct xa_row *found = NULL;

	for (struct xa_row *row = rows; row < rows + nr_rows; row++) {
		if (row->xa == xa && row->index >= first && row->index <= last) {
			found = row;
			last = row->index;
		}
	}
	return found;
}

void *xa_find(struct xarray *xa, unsigned long *index, unsigned long last, xa_mark_t mark)
{
	struct xa_row *row = row_find(xa, *index, last);

	if (!row)
		return NULL;
	*index = row->index;
	return row->entry;
}

void *xa_find_after(struct xarray *xa, unsigned long *index, unsigned long last, xa_mark_t mark)
{
	return ++*index ? xa_find(xa, index, last, mark) : NULL;
}

void *xa_load(struct xarray *xa, unsigned long index)
{
	return xa_find(xa, &index, index, XA_PRESENT);
}

void *xa_erase(struct xarray *xa, unsigned long index)
{
	struct xa_row *row = row_find(xa, index, index);
	void *entry;

	if (!row)
		return NULL;
	entry = row->entry;
	*row = rows[--nr_rows];
	return entry;
}

void *xa_store(struct xarray *xa, unsigned long index, void *entry, gfp_t gfp)
{
	void *old = xa_erase(xa, index);

	CHECK(nr_rows < ARRAY_SIZE(rows));
	if (entry)
		rows[nr_rows++] = (struct xa_row){ xa, index, entry };
	return old;
}

/* The caller's cursor outlives an input, so it is not used. */
int __xa_alloc_cyclic(struct xarray *xa, u32 *id, void *entry, struct xa_limit limit, u32 *next,
		      gfp_t gfp)
{
	if (fuzz_refuse_allocation())
		return -ENOMEM;
	*id = limit.min + nr_ids++;
	xa_store(xa, *id, entry, gfp);
	return 0;
}

void fuzz_xarrays_reset(void)
{
	CHECK_EQ(nr_rows, 0);
	nr_ids = 0;
}
