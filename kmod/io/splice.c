// SPDX-License-Identifier: GPL-2.0
/* Taking a disk file's pages from the page cache, as sendfile() does. */
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/pipe_fs_i.h>
#include <linux/sizes.h>
#include <linux/splice.h>

#include "compat.h"
#include "io/chunk.h"
#include "io/disk.h"
#include "io/turn.h"

/* Less than this is cheaper to copy than to hand the P off for. */
#define WORTH_SPLICING SZ_64K

struct splice_request {
	struct splice_desc desc;
	struct file *filp;
};

static int take_buffers(struct pipe_inode_info *pipe, struct splice_desc *desc)
{
	struct kgo_chunk *chunk = desc->u.data;
	int taken = 0;

	while (!pipe_empty(pipe->head, pipe->tail) && chunk->count < KGO_CHUNK_PIECES) {
		struct pipe_buffer *buf = &pipe->bufs[pipe->tail & (pipe->ring_size - 1)];
		int err = pipe_buf_confirm(pipe, buf);

		if (err)
			return taken ?: err;
		get_page(buf->page);
		kgo_chunk_add(chunk, buf->page, buf->offset, buf->len);
		taken += buf->len;
		pipe_buf_release(pipe, buf);
		pipe->tail++;
	}
	return taken;
}

/* Splicing cannot be told not to wait for the disk. */
static long splice_blocking(void *arg)
{
	struct splice_request *req = arg;
	struct splice_desc *desc = &req->desc;
	struct file *filp = req->filp;
	long ret = mutex_lock_killable(&filp->f_pos_lock);
	loff_t pos;

	if (ret)
		return kgo_blocking_result(ret);
	pos = filp->f_pos;
	desc->pos = pos;
	ret = rw_verify_area(READ, filp, &pos, desc->total_len) ?:
	      splice_direct_to_actor(filp, desc, take_buffers);
	if (ret > 0)
		WRITE_ONCE(filp->f_pos, pos + ret);
	mutex_unlock(&filp->f_pos_lock);
	if (ret > 0)
		fsnotify_access(filp);
	return kgo_blocking_result(ret);
}

static bool worth_splicing(const struct file *filp, size_t max)
{
	loff_t left = i_size_read(filp->f_mapping->host) - READ_ONCE(filp->f_pos);

	return MSG_SPLICE_PAGES && max >= WORTH_SPLICING && left >= WORTH_SPLICING &&
	       (filp->f_mode & FMODE_READ) && (filp->f_mode & FMODE_LSEEK) &&
	       filp->f_op->splice_read && !kgo_is_direct(filp);
}

static long splice_at_pos(struct file *filp, struct kgo_chunk *chunk, size_t max)
{
	struct splice_request *req = kzalloc(sizeof(*req), GFP_KERNEL_ACCOUNT);
	long ret;

	if (!req)
		return -ENOMEM;
	req->filp = filp;
	req->desc.total_len = min(max, KGO_CHUNK_MAX);
	req->desc.u.data = chunk;
	ret = kgo_call_blocking(splice_blocking, req);
	kfree(req);
	return ret;
}

long kgo_disk_take_pages(struct kgo_file *file, struct kgo_chunk *chunk, size_t max,
			 ktime_t deadline)
{
	long ret = kgo_turn_take(file, deadline);

	if (ret)
		return ret;
	if (kgo_file_enter(file)) {
		if (worth_splicing(file->filp, max) && !kgo_has_passed(deadline))
			ret = splice_at_pos(file->filp, chunk, max);
		kgo_file_leave(file);
	}
	kgo_turn_end(file);
	return ret;
}
