// SPDX-License-Identifier: GPL-2.0
/* The pages that a copy passes from its source to its destination. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "io/chunk.h"

void kgo_chunk_add(struct kgo_chunk *chunk, struct page *page, size_t offset, size_t len)
{
	chunk->pieces[chunk->count++] = (struct bio_vec){
		.bv_page = page, .bv_offset = offset, .bv_len = len,
	};
}

size_t kgo_chunk_grow(struct kgo_chunk *chunk, size_t len)
{
	const gfp_t if_cheap = (GFP_KERNEL_ACCOUNT & ~__GFP_DIRECT_RECLAIM) | __GFP_COMP |
			       __GFP_NOWARN | __GFP_NORETRY;
	unsigned int order = min(get_order(len), PAGE_ALLOC_COSTLY_ORDER);
	struct page *page = order ? alloc_pages(if_cheap, order) : NULL;

	if (!page)
		page = alloc_page(GFP_KERNEL_ACCOUNT);
	if (!page)
		return 0;
	len = min(len, page_size(page));
	kgo_chunk_add(chunk, page, 0, len);
	return len;
}

struct kgo_chunk *kgo_chunk_alloc(size_t len)
{
	struct kgo_chunk *chunk = kmalloc(sizeof(*chunk), GFP_KERNEL_ACCOUNT);
	size_t added;

	if (!chunk)
		return NULL;
	chunk->count = 0;
	for (size_t left = len; left; left -= added) {
		added = chunk->count < KGO_CHUNK_PIECES ? kgo_chunk_grow(chunk, left) : 0;
		if (!added) {
			kgo_chunk_free(chunk);
			return NULL;
		}
	}
	iov_iter_bvec(&chunk->iter, ITER_DEST, chunk->pieces, chunk->count, len);
	return chunk;
}

void kgo_chunk_free(struct kgo_chunk *chunk)
{
	for (unsigned int i = 0; i < chunk->count; i++)
		put_page(chunk->pieces[i].bv_page);
	kfree(chunk);
}

void kgo_chunk_filled(struct kgo_chunk *chunk, size_t len)
{
	iov_iter_bvec(&chunk->iter, ITER_SOURCE, chunk->pieces, chunk->count, len);
}
