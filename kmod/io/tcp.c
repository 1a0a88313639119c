// SPDX-License-Identifier: GPL-2.0
/* Reading TCP in place. The actors run under the socket's lock, and never park. */
#include <net/tcp.h>

#include "compat.h"
#include "io/chunk.h"
#include "io/tcp.h"

static __always_inline long read_queue(struct kgo_file *file, sk_read_actor_t actor, void *to,
				       size_t max)
{
	read_descriptor_t desc = { .arg.data = to, .count = min_t(size_t, max, MAX_RW_COUNT) };
	struct sock *sk = file->sock->sk;
	int ret;

	/* The check that splice() makes, in place of the one in recvmsg(). */
	ret = rw_verify_area(READ, file->filp, NULL, desc.count);
	if (ret)
		return ret;
	sock_rps_record_flow(sk);
	lock_sock(sk);
	/* TLS or a sockmap may have taken the socket over since the caller looked. */
	if (likely(kgo_sock_is_plain(sk)))
		ret = tcp_read_sock(sk, &desc, actor);
	release_sock(sk);
	return ret;
}

static int copy_out(read_descriptor_t *desc, struct sk_buff *skb, unsigned int offset, size_t len)
{
	len = min(len, desc->count);
	if (unlikely(skb_copy_bits(skb, offset, desc->arg.data, len)))
		return -EFAULT;
	desc->arg.data += len;
	desc->count -= len;
	return len;
}

long kgo_tcp_read(struct kgo_file *file, void *data, size_t max)
{
	return read_queue(file, copy_out, data, max);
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
		kgo_chunk_add(chunk, page, skb_frag_off(frag) + offset, len);
		return len;
	}
	return 0;
}

static int copy_part(struct kgo_chunk *chunk, const struct sk_buff *skb, size_t offset, size_t len)
{
	struct page *page;

	if (offset < skb_headlen(skb))
		len = min(len, skb_headlen(skb) - offset);
	len = kgo_chunk_grow(chunk, len);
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

long kgo_tcp_take_pages(struct kgo_file *file, struct kgo_chunk *chunk, size_t max)
{
	return read_queue(file, take_piece, chunk, max);
}
