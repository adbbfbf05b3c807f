// SPDX-License-Identifier: GPL-2.0
/* The kernel's allocators. Each block has exactly the size asked for, so that ASan sees its end. */
#include "runtime.h"

unsigned int fuzz_nr_allocated, fuzz_nr_refused, fuzz_refusals;

/* kmalloc() picks from these, and its choice is ignored. */
kmem_buckets kmalloc_caches[NR_KMALLOC_TYPES];

bool fuzz_refuse_allocation(void)
{
	bool refused = fuzz_refusals & 1;

	fuzz_refusals >>= 1;
	fuzz_nr_refused += refused;
	return refused;
}

void *__kmalloc_noprof(size_t size, gfp_t flags)
{
	void *block;

	might_sleep_if(gfpflags_allow_blocking(flags));
	if (fuzz_refuse_allocation())
		return NULL;
	block = flags & __GFP_ZERO ? __builtin_calloc(1, size) : __builtin_malloc(size);
	CHECK(block);
	fuzz_nr_allocated++;
	return block;
}

void *__kmalloc_cache_noprof(struct kmem_cache *cache, gfp_t flags, size_t size)
{
	return __kmalloc_noprof(size, flags);
}

void *__kvmalloc_node_noprof(DECL_BUCKET_PARAMS(size, buckets), gfp_t flags, int node)
{
	return __kmalloc_noprof(size, flags);
}

/* A cache is nothing but the size of its objects. */
void *kmem_cache_alloc_noprof(struct kmem_cache *cache, gfp_t flags)
{
	return __kmalloc_noprof((size_t)cache, flags);
}

void kfree(const void *block)
{
	fuzz_nr_allocated -= !!block;
	__builtin_free((void *)block);
}

void kvfree(const void *block)
{
	kfree(block);
}

void refcount_warn_saturate(refcount_t *count, enum refcount_saturation_type type)
{
	CHECK(!"a reference count is in range");
}
