// SPDX-License-Identifier: GPL-2.0
/*
 * Buffered readers and writers for BPF goroutines. One is known by its block's
 * slot, plus one. What it reads, it returns as strings that refer to that block.
 *
 * A call that its buffer can satisfy is not a safe point: the loop around it is.
 */
#include <linux/slab.h>

#include "bpf/format.h"
#include "bpf/handover.h"
#include "io/buf.h"

/* Returns NULL for a bad @id, and then the error is no_buf()'s. */
static __always_inline struct kgo_bpf_block *find_block(struct kgo_bpf_run *run, u64 id)
{
	struct kgo_bpf_block *block;

	if (unlikely(!run || !run->extras || id - 1 >= KGO_BPF_BLOCKS_MAX))
		return NULL;
	block = &run->extras->blocks[(id - 1) % KGO_BPF_BLOCKS_MAX];
	return block->is_buf ? block : NULL;
}

static int no_buf(const struct kgo_bpf_run *run)
{
	return run ? -EBADF : -EPERM;
}

static __always_inline int write_bytes(struct kgo_bpf_run *run, struct kgo_buf *buf,
				       struct kgo_bpf_bytes bytes)
{
	/* A reply with a hole in it must not go out, and only the flush need be checked. */
	if (unlikely(bytes.len < 0)) {
		buf->write_error = buf->write_error ?: bytes.len;
		return bytes.len;
	}
	if (likely(kgo_buf_try_write(buf, bytes.data, bytes.len)))
		return 0;
	return kgo_bpf_may_park(run, kgo_buf_write(buf, bytes.data, bytes.len));
}

/* The same for a text whose charge has yet to be settled. */
static __always_inline int write_text(struct kgo_bpf_run *run, struct kgo_buf *buf,
				      struct kgo_bpf_bytes text)
{
	return kgo_bpf_settle(run, write_bytes(run, buf, text));
}

static noinline s64 wait_for_line(struct kgo_bpf_run *run, struct kgo_bpf_block *block)
{
	struct kgo_buf *buf = &block->buf->buf;
	char *line;
	/* Unlike a line's, the unread bytes can be searched again and again. */
	long len = kgo_bpf_charge(run, kgo_buf_unread(buf)) ?:
		   kgo_bpf_may_park(run, kgo_buf_wait_for_line(buf, &line));

	return len < 0 ? len : kgo_bpf_str(block - run->extras->blocks, block, line, len);
}

/* Consume @len bytes, or else show all that there are. */
static __always_inline s64 unread_bytes(u64 slot, struct kgo_bpf_block *block, u64 len,
					bool consume)
{
	struct kgo_buf *buf = &block->buf->buf;
	const char *start = buf->in + buf->in_start;

	if (consume)
		buf->in_start += len;
	return kgo_bpf_str(slot, block, start, consume ? len : kgo_buf_unread(buf));
}

static noinline s64 wait_for_bytes(struct kgo_bpf_run *run, struct kgo_bpf_block *block, u64 len,
				   bool consume)
{
	char *data;
	long ret = kgo_bpf_may_park(run, kgo_buf_peek(&block->buf->buf, len, &data));

	return ret < 0 ? ret : unread_bytes(block - run->extras->blocks, block, len, consume);
}

int kgo_bpf_buf_end(struct kgo_bpf_block *block)
{
	struct kgo_buf *buf = &block->buf->buf;
	int err = kgo_buf_flush(buf);

	kgo_file_put(buf->file);
	kfree(block->buf);
	kgo_bpf_block_free(block);
	return err;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_buf_create(u64 file, u64 size)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_handle *handle = kgo_bpf_handle(run, file, &kgo_file_handle);
	struct kgo_bpf_block *block;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	block = kgo_bpf_block_make(run, size, size);
	if (IS_ERR(block))
		return PTR_ERR(block);
	block->buf = kmalloc(sizeof(*block->buf), GFP_KERNEL_ACCOUNT);
	if (!block->buf) {
		kgo_bpf_block_free(block);
		return -ENOMEM;
	}

	block->is_buf = true;
	block->buf->handle = file;
	kgo_buf_init(&block->buf->buf, kgo_file_get(handle->object), block->data, size, size);
	return block - run->extras->blocks + 1;
}

__bpf_kfunc int kgo_bpf_buf_destroy(u64 id)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	return block ? kgo_bpf_may_park(run, kgo_bpf_buf_end(block)) : no_buf(run);
}

__bpf_kfunc int kgo_bpf_buf_set_deadline(u64 id, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	if (!block)
		return no_buf(run);
	block->buf->buf.deadline = deadline;
	return 0;
}

__bpf_kfunc s64 kgo_bpf_buf_read_line(u64 id)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);
	char *line;
	long len;

	if (!block)
		return no_buf(run);
	if (unlikely(run->spent))
		return -ECANCELED;
	if (!kgo_buf_unread(&block->buf->buf))
		return wait_for_line(run, block);
	len = kgo_buf_try_read_line(&block->buf->buf, 0, &line);
	return len < 0 ? wait_for_line(run, block) : kgo_bpf_str(id - 1, block, line, len);
}

__bpf_kfunc s64 kgo_bpf_buf_peek(u64 id, u64 len, u32 consume)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	if (!block)
		return no_buf(run);
	if (kgo_buf_unread(&block->buf->buf) < len)
		return wait_for_bytes(run, block, len, consume);
	return unread_bytes(id - 1, block, len, consume);
}

__bpf_kfunc int kgo_bpf_buf_skip(u64 id, u64 len)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	if (!block)
		return no_buf(run);
	return kgo_bpf_may_park(run, kgo_buf_read_full(&block->buf->buf, NULL, len));
}

__bpf_kfunc long kgo_bpf_buf_read(u64 id, void *data, u32 data__sz, u64 len, u32 full)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	if (!block)
		return no_buf(run);
	if (len > data__sz)
		return -E2BIG;
	return kgo_bpf_may_park(run, full ? kgo_buf_read_full(&block->buf->buf, data, len) :
					    kgo_buf_read(&block->buf->buf, data, len));
}

__bpf_kfunc int kgo_bpf_buf_write(u64 id, void *data, u32 data__sz, u64 len)
{
	struct kgo_bpf_bytes bytes = { data, len > data__sz ? -E2BIG : len };
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	return block ? write_bytes(run, &block->buf->buf, bytes) : no_buf(run);
}

__bpf_kfunc int kgo_bpf_buf_write_str(u64 id, u64 text__ign, u64 len)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	if (!block)
		return no_buf(run);
	return write_text(run, &block->buf->buf, kgo_bpf_find_text(run, text__ign, len));
}

__bpf_kfunc int kgo_bpf_buf_printf(u64 id, const char *fmt__str, void *args, u32 args__sz)
{
	struct kgo_bpf_format format = { fmt__str, args, args__sz };
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);
	int err = block ? 0 : no_buf(run);

	while (!err && *format.rest)
		err = write_text(run, &block->buf->buf, kgo_bpf_format_next(run, &format));
	return err;
}

__bpf_kfunc int kgo_bpf_buf_wait_readable(u64 id)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	return block ? kgo_bpf_may_park(run, kgo_buf_wait_readable(&block->buf->buf)) : no_buf(run);
}

__bpf_kfunc int kgo_bpf_buf_flush(u64 id)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);

	return block ? kgo_bpf_may_park(run, kgo_buf_flush(&block->buf->buf)) : no_buf(run);
}

__bpf_kfunc long kgo_bpf_hand_over(u64 id, u64 payload__ign, u64 len, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block = find_block(run, id);
	struct kgo_bpf_bytes payload;

	if (!block)
		return no_buf(run);
	payload = kgo_bpf_text(run, payload__ign, len);
	if (payload.len < 0)
		return payload.len;
	return kgo_bpf_may_park(run, kgo_hand_over(run, block->buf, payload, deadline));
}

__bpf_kfunc_end_defs();
