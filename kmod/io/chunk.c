// SPDX-License-Identifier: GPL-2.0
/* The pages that a copy passes from its source to its destination. */
#include <linux/slab.h>
#include <net/tcp.h>

#include "compat.h"
#include "io/chunk.h"
#include "io/file.h"

static void add_piece(struct kgo_chunk *chunk, struct page *page, size_t offset, size_t len)
{
	chunk->pieces[chunk->count++] = (struct bio_vec){
		.bv_page = page, .bv_offset = offset, .bv_len = len,
	};
}

/* Add up to @len bytes of new memory. Returns how many, or 0. */
static size_t add_new_piece(struct kgo_chunk *chunk, size_t len)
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
	add_piece(chunk, page, 0, len);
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
		added = chunk->count < KGO_CHUNK_PIECES ? add_new_piece(chunk, left) : 0;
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

/* Share the part of @skb at @offset if it is a page fragment. Returns how many bytes, or 0. */
static size_t share_fragment(struct kgo_chunk *chunk, const struct sk_buff *skb, size_t offset,
			     size_t len)
{
	const struct skb_shared_info *info = skb_shinfo(skb);

	if (offset < skb_headlen(skb))
		return 0;
	offset -= skb_headlen(skb);
	for (const skb_frag_t *frag = info->frags; frag < info->frags + info->nr_frags; frag++) {
		struct page *page = skb_frag_page(frag);

		if (offset >= skb_frag_size(frag)) {
			offset -= skb_frag_size(frag);
			continue;
		}
		if (!page || !sendpage_ok(page))
			return 0;
		len = min(len, skb_frag_size(frag) - offset);
		get_page(page);
		add_piece(chunk, page, skb_frag_off(frag) + offset, len);
		return len;
	}
	return 0;
}

static int copy_part(struct kgo_chunk *chunk, const struct sk_buff *skb, size_t offset, size_t len)
{
	struct page *page;

	if (offset < skb_headlen(skb))
		len = min(len, skb_headlen(skb) - offset);
	len = add_new_piece(chunk, len);
	if (!len)
		return -ENOMEM;
	page = chunk->pieces[chunk->count - 1].bv_page;
	return skb_copy_bits(skb, offset, page_address(page), len) ?: len;
}

/* Takes one piece; TCP calls it again for the rest. */
static int take_piece(read_descriptor_t *desc, struct sk_buff *skb, unsigned int offset, size_t len)
{
	struct kgo_chunk *chunk = desc->arg.data;
	int taken;

	len = min(len, desc->count);
	if (!len || chunk->count == KGO_CHUNK_PIECES)
		return 0;
	taken = share_fragment(chunk, skb, offset, len) ?: copy_part(chunk, skb, offset, len);
	if (taken > 0)
		desc->count -= taken;
	return taken;
}

long kgo_chunk_take_from_tcp(struct kgo_chunk *chunk, struct kgo_file *file, size_t max)
{
	read_descriptor_t desc = { .arg.data = chunk, .count = max };
	struct sock *sk = file->sock->sk;
	int ret;

	/* The check that splice() makes, in place of the one in recvmsg(). */
	ret = rw_verify_area(READ, file->filp, NULL, max);
	if (ret)
		return ret;
	lock_sock(sk);
	ret = tcp_read_sock(sk, &desc, take_piece);
	release_sock(sk);
	return ret;
}
