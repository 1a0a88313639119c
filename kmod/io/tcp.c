// SPDX-License-Identifier: GPL-2.0
/* Reading TCP in place. Nothing parks under the socket's lock. */
#include <linux/sizes.h>
#include <net/tcp.h>

#include "compat.h"
#include "io/chunk.h"
#include "io/tcp.h"

/* Up to this much is copied with the socket's spinlock held, which costs less. */
#define QUICK_MAX SZ_4K

/* The check that splice() makes, in place of the one in recvmsg(). */
static __always_inline int begin_read(struct kgo_file *file, size_t len)
{
	sock_rps_record_flow(file->sock->sk);
	return rw_verify_area(READ, file->filp, NULL, len);
}

/* TLS or a sockmap may have taken the socket over since the caller looked. */
static __always_inline long copy_queue(struct sock *sk, void *data, u32 max)
{
	const struct tcp_sock *tp = tcp_sk(sk);
	struct sk_buff *skb;
	u32 done = 0;

	if (unlikely(!kgo_sock_is_plain(sk) || tp->urg_data || sk->sk_state == TCP_LISTEN))
		return 0;
	skb_queue_walk(&sk->sk_receive_queue, skb) {
		u32 offset = tp->copied_seq + done - TCP_SKB_CB(skb)->seq;
		u32 len = min(skb->len - offset, max - done);

		if (offset >= skb->len || skb_copy_bits(skb, offset, data + done, len))
			break;
		done += len;
		if (done == max)
			break;
	}
	if (done)
		tcp_read_done(sk, done);
	return done;
}

long kgo_tcp_read(struct kgo_file *file, void *data, size_t max)
{
	u32 len = min3(max, (size_t)kgo_tcp_unread(file), (size_t)MAX_RW_COUNT);
	struct sock *sk = file->sock->sk;
	long ret = begin_read(file, len);

	if (ret)
		return ret;
	if (likely(len <= QUICK_MAX)) {
		bool slow = lock_sock_fast(sk);

		ret = copy_queue(sk, data, len);
		unlock_sock_fast(sk, slow);
	} else {
		lock_sock(sk);
		ret = copy_queue(sk, data, len);
		release_sock(sk);
	}
	return ret;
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
	read_descriptor_t desc = { .arg.data = chunk, .count = max };
	struct sock *sk = file->sock->sk;
	int ret = begin_read(file, max);

	if (ret)
		return ret;
	lock_sock(sk);
	/* As in copy_queue(). */
	if (likely(kgo_sock_is_plain(sk)))
		ret = tcp_read_sock(sk, &desc, take_piece);
	release_sock(sk);
	return ret;
}
