// SPDX-License-Identifier: GPL-2.0
/*
 * Copying from one file to another, in rounds of one read and one write.
 *
 * A little data goes through a buffer in a stack frame that is gone before the
 * goroutine parks. More, and whatever the destination cannot take at once, goes
 * in a chunk of pages that lasts one round. An idle copy thus holds no memory.
 * What a failed round has not written goes back to the source.
 */
#include <linux/sizes.h>

#include "compat.h"
#include "io/chunk.h"
#include "io/disk.h"
#include "io/pos.h"
#include "io/tcp.h"
#include "io/turn.h"

#define SMALL_MAX	1024
#define ROUND_MAX	SZ_1M
#define BULK_LEN	SZ_64K	/* to read from a source that does not say how much it has */

/* Results of a round's read, besides errors. */
enum { ROUND_EOF, ROUND_DATA };

struct copy {
	struct kgo_file *dst;
	struct kgo_copy_opts *opts;
	struct kgo_chunk *chunk;	/* read, and not yet written */
	loff_t chunk_end;		/* in a disk source */
	bool has_turn;			/* the destination's, until the round ends */
	bool bulk;			/* the last read suggests that there is much more */
};

/* The most that the next read may take. */
static size_t room(const struct copy *copy, const struct kgo_file *src)
{
	const struct kgo_copy_opts *opts = copy->opts;
	size_t most = copy->dst->datagrams && !src->datagrams ? SMALL_MAX : ROUND_MAX;

	return opts->limit ? min_t(u64, most, opts->limit - opts->copied) : most;
}

/* A datagram may be empty, and may not be cut short. */
static long judge_read(const struct kgo_file *src, long got, size_t asked)
{
	if (got < 0)
		return got;
	if (got > asked)
		return -EMSGSIZE;
	return got || (src->sock && src->sock->type == SOCK_DGRAM) ? ROUND_DATA : ROUND_EOF;
}

/* Hold on to a chunk that a read has put @got bytes in, unless its @round came to nothing. */
static long keep_chunk(struct copy *copy, struct kgo_chunk *chunk, long got, long round)
{
	if (round == ROUND_DATA) {
		kgo_chunk_filled(chunk, got);
		copy->chunk = chunk;
	} else {
		kgo_chunk_free(chunk);
	}
	return round;
}

static noinline long keep_rest(struct copy *copy, struct kgo_file *src, const struct kvec *rest)
{
	struct kgo_chunk *chunk = kgo_chunk_alloc(rest->iov_len);
	struct iov_iter iter;

	if (chunk)
		return keep_chunk(copy, chunk,
				  copy_to_iter(rest->iov_base, rest->iov_len, &chunk->iter),
				  ROUND_DATA);
	iov_iter_kvec(&iter, ITER_SOURCE, rest, 1, rest->iov_len);
	kgo_leftover_keep(src, &iter);
	return -ENOMEM;
}

/* Send what a socket takes at once, and keep the rest. Never parks. */
static long forward(struct copy *copy, struct kgo_file *src, struct kvec *data)
{
	struct kgo_file *dst = copy->dst;
	int sent;

	if (!dst->sock || !kgo_turn_try(dst))
		return keep_rest(copy, src, data);

	sent = kgo_send_now(dst, data->iov_base, data->iov_len);
	if (likely(sent == data->iov_len)) {
		copy->opts->copied += sent;
		kgo_turn_end(dst);
		return ROUND_DATA;
	}

	copy->has_turn = true;
	if (sent < 0 && sent != -EAGAIN) {
		copy->opts->write_failed = true;
		return min(keep_rest(copy, src, data), 0L) ?: sent;
	}
	sent = max(sent, 0);
	copy->opts->copied += sent;
	data->iov_base += sent;
	data->iov_len -= sent;
	return keep_rest(copy, src, data);
}

static noinline long read_small(struct copy *copy, struct kgo_file *src, size_t len)
{
	char buffer[SMALL_MAX] __uninitialized;
	struct kvec data = { buffer, len };
	long got, round;

	got = kgo_try_read_flat(src, buffer, len, src->datagrams ? MSG_TRUNC : 0);
	round = judge_read(src, got, len);
	if (round != ROUND_DATA)
		return round;
	copy->bulk = got == SMALL_MAX;
	data.iov_len = got;
	return forward(copy, src, &data);
}

static noinline long read_chunk(struct copy *copy, struct kgo_file *src, size_t len)
{
	struct kgo_chunk *chunk = kgo_chunk_alloc(len);
	struct kgo_transfer transfer = { .flags = src->datagrams ? MSG_TRUNC : 0 };
	long got;

	if (!chunk)
		return -ENOMEM;
	transfer.iter = &chunk->iter;
	got = kgo_try_read(src, &transfer);
	copy->bulk = got >= SMALL_MAX;
	return keep_chunk(copy, chunk, got, judge_read(src, got, len));
}

/* About what @dst takes without waiting, so that a slow one has little held for it. */
static size_t appetite(struct kgo_file *dst)
{
	int space = 0;

	if (dst->kind == KGO_FILE_TCP && kgo_file_enter(dst)) {
		space = sk_stream_wspace(dst->sock->sk);
		kgo_file_leave(dst);
	}
	return max(space, BULK_LEN);
}

/*
 * A socket's pages are charged to nobody once they are taken. So only the holder
 * of the destination's turn takes any, and the copies behind it use their own.
 */
static noinline long take_tcp_pages(struct copy *copy, struct kgo_file *src, size_t len)
{
	struct kgo_chunk *chunk;
	long got, round = -ENOMEM;

	if (!kgo_turn_try(copy->dst))
		return read_chunk(copy, src, min_t(size_t, len, BULK_LEN));
	chunk = kgo_chunk_alloc(0);
	if (chunk) {
		got = kgo_tcp_take_pages(src, chunk, min(len, appetite(copy->dst)));
		round = keep_chunk(copy, chunk, got, judge_read(src, got, len));
	}
	copy->has_turn = round == ROUND_DATA;
	if (!copy->has_turn)
		kgo_turn_end(copy->dst);
	return round ?: read_small(copy, src, SMALL_MAX);
}

static __always_inline long try_round(struct kgo_file *src, void *op)
{
	struct copy *copy = op;
	size_t len;
	long next;

	if (kgo_nothing_to_read(src))
		return -EAGAIN;

	len = room(copy, src);
	if (src->datagrams) {
		next = kgo_try_read_kvec(src, NULL, 0, MSG_PEEK | MSG_TRUNC);
		if (next < 0 || next > min(len, KGO_CHUNK_MAX))
			return next < 0 ? next : -EMSGSIZE;
		if (next > SMALL_MAX)
			return read_chunk(copy, src, next);
	} else if (len > SMALL_MAX && kgo_tcp_can_read(src)) {
		if (kgo_tcp_unread(src) > SMALL_MAX)
			return take_tcp_pages(copy, src, len);
	} else if (len > SMALL_MAX && copy->bulk) {
		return read_chunk(copy, src, min_t(size_t, len, BULK_LEN));
	}
	return read_small(copy, src, min_t(size_t, len, SMALL_MAX));
}

static long take_disk_pages(struct copy *copy, struct kgo_file *src, ktime_t deadline)
{
	struct kgo_chunk *chunk = kgo_chunk_alloc(0);
	size_t len = room(copy, src);
	long got;

	if (!chunk)
		return -ENOMEM;
	got = kgo_disk_take_pages(src, chunk, len, deadline);
	return keep_chunk(copy, chunk, got, judge_read(src, got, len));
}

static long fill_from_disk(struct copy *copy, struct kgo_file *src, ktime_t deadline)
{
	size_t len = min_t(size_t, room(copy, src), BULK_LEN);
	long got = kgo_is_stream_socket(copy->dst) ? take_disk_pages(copy, src, deadline) : 0;
	struct kgo_chunk *chunk;

	if (got)
		return got;
	chunk = kgo_chunk_alloc(len);
	if (!chunk)
		return -ENOMEM;
	got = kgo_read_iter(src, &chunk->iter, KGO_AT_POS, deadline);
	return keep_chunk(copy, chunk, got, judge_read(src, got, len));
}

static noinline long read_disk(struct copy *copy, struct kgo_file *src, ktime_t deadline)
{
	loff_t start = kgo_pos_tell(src);
	long round = fill_from_disk(copy, src, deadline);

	if (copy->chunk)
		copy->chunk_end = start + iov_iter_count(&copy->chunk->iter);
	return round;
}

static int write_chunk(struct copy *copy, ktime_t deadline)
{
	struct kgo_transfer transfer = { .iter = &copy->chunk->iter };
	size_t len = iov_iter_count(transfer.iter);
	int err;

	if (len > SMALL_MAX && kgo_is_stream_socket(copy->dst))
		transfer.flags = MSG_SPLICE_PAGES;
	if (copy->has_turn)
		err = kgo_write_in_turn(copy->dst, &transfer, deadline);
	else
		err = kgo_write_all(copy->dst, &transfer, deadline);
	copy->opts->copied += len - iov_iter_count(transfer.iter);
	copy->opts->write_failed = err;
	return err;
}

static void give_back(struct copy *copy, struct kgo_file *src)
{
	struct iov_iter *rest = &copy->chunk->iter;

	if (src->kind != KGO_FILE_DISK)
		kgo_leftover_keep(src, rest);
	else
		kgo_pos_rewind(src, copy->chunk_end, copy->chunk_end - iov_iter_count(rest));
}

/* Write the chunk, unless the @round has failed already, and let go of it. */
static noinline long finish_chunk(struct copy *copy, struct kgo_file *src, long round,
				  ktime_t deadline)
{
	int err = round < 0 ? round : write_chunk(copy, deadline);

	if (err)
		give_back(copy, src);
	kgo_chunk_free(copy->chunk);
	copy->chunk = NULL;
	return err ?: ROUND_DATA;
}

static ktime_t next_deadline(const struct kgo_copy_opts *opts, ktime_t deadline)
{
	return opts->idle_ns ? min(deadline, kgo_after(opts->idle_ns)) : deadline;
}

static __always_inline long copy_round(struct copy *copy, struct kgo_file *src, ktime_t deadline)
{
	ktime_t until = next_deadline(copy->opts, deadline);
	long ret;

	if (src->kind == KGO_FILE_DISK)
		ret = read_disk(copy, src, until);
	else
		ret = kgo_poll_retry(src, READ, try_round, copy, until);
	if (copy->chunk)
		ret = finish_chunk(copy, src, ret, next_deadline(copy->opts, deadline));
	if (unlikely(copy->has_turn)) {
		copy->has_turn = false;
		kgo_turn_end(copy->dst);
	}
	return ret;
}

int kgo_copy_with(struct kgo_file *dst, struct kgo_file *src, struct kgo_copy_opts *opts,
		  ktime_t deadline)
{
	struct copy copy = { .dst = kgo_file_get(dst), .opts = opts };
	long ret;

	kgo_file_get(src);
	opts->copied = 0;
	opts->write_failed = false;
	for (;;) {
		ret = copy_round(&copy, src, deadline);
		if (ret != ROUND_DATA || (opts->limit && opts->copied == opts->limit))
			break;
		/* A source that never runs dry must not outlast the deadline. */
		if (kgo_has_passed(deadline)) {
			ret = -ETIMEDOUT;
			break;
		}
	}

	if (ret == ROUND_EOF && opts->shutdown && dst->sock) {
		ret = kgo_shutdown(dst, SHUT_WR);
		/* The peer has gone already, which leaves nobody to tell. */
		if (ret == -ENOTCONN)
			ret = 0;
		opts->write_failed = ret;
	}
	kgo_file_put(src);
	kgo_file_put(dst);
	return min(ret, 0L);
}
EXPORT_SYMBOL_GPL(kgo_copy_with);

s64 kgo_copy(struct kgo_file *dst, struct kgo_file *src, ktime_t deadline)
{
	struct kgo_copy_opts opts = {};

	return kgo_copy_with(dst, src, &opts, deadline) ?: (s64)opts.copied;
}
EXPORT_SYMBOL_GPL(kgo_copy);
