// SPDX-License-Identifier: GPL-2.0
/*
 * Regular files and block devices, which are always "ready" and so cannot be
 * polled. Each transfer takes the cheapest way that works: the page cache on
 * the spot, direct I/O that parks until its completion, or a blocking call.
 */
#include <linux/bvec.h>
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/magic.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "compat.h"
#include "io/disk.h"

#define STEP_MAX	SZ_1M	/* between safe points; also what one bio can hold */
#define BOUNCE_MAX	SZ_32K

/* A step that waits. None of it may be on a stack that could move meanwhile. */
struct disk_request {
	struct kiocb iocb;
	struct iov_iter iter;
	const void *segments;		/* our copy of the iterator's array, if any */
	struct bio_vec bounce;		/* our copy of the data, if any */

	spinlock_t lock;		/* guards the rest */
	struct list_head waiters;
	long result;			/* -EIOCBQUEUED until it completes */
};

static ssize_t call_vfs(struct kiocb *iocb, struct iov_iter *iter)
{
	if (iov_iter_rw(iter) == READ)
		return vfs_iocb_iter_read(iocb->ki_filp, iocb, iter);
	return kgo_vfs_write(iocb, iter);
}

static void init_iocb(struct kiocb *iocb, struct file *filp, const struct iov_iter *iter,
		      loff_t pos)
{
	init_sync_kiocb(iocb, filp);
	iocb->ki_pos = pos;
	if (iov_iter_rw(iter) == WRITE)
		iocb->ki_flags |= IOCB_WRITE;
}

/* These wait only for swap, like any access to a process's memory. */
static bool lives_in_memory(const struct file *filp)
{
	const struct inode *inode = file_inode(filp);

	return S_ISREG(inode->i_mode) &&
	       (inode->i_sb->s_magic == TMPFS_MAGIC || inode->i_sb->s_magic == RAMFS_MAGIC);
}

static bool may_finish_now(const struct file *filp, int dir)
{
	return (dir == READ && !kgo_is_direct(filp) && filp->f_mode & FMODE_NOWAIT) ||
	       lives_in_memory(filp);
}

/* Do what needs no waiting, or return -EAGAIN. Uses @iter up. */
static noinline ssize_t step_now(struct file *filp, struct iov_iter *iter, loff_t *pos)
{
	struct kiocb iocb;
	ssize_t ret;

	init_iocb(&iocb, filp, iter, *pos);
	if (!lives_in_memory(filp))
		iocb.ki_flags |= IOCB_NOWAIT;
	ret = call_vfs(&iocb, iter);
	if (ret > 0)
		*pos = iocb.ki_pos;
	return ret;
}

static bool needs_bounce(const struct iov_iter *iter, bool direct)
{
	const struct kgo_g *g = kgo_current_g();
	size_t left = iter->iov_offset + iov_iter_count(iter);

	if (!iov_iter_is_kvec(iter))
		return false;
	if (direct && !KGO_DIRECT_IO_TAKES_KVEC)
		return true;
	for (const struct kvec *vec = iter->kvec; left; left -= min(left, vec->iov_len), vec++) {
		if (kgo_moves_when_parked(g, vec->iov_base))
			return true;
	}
	return false;
}

static int bounce_request(struct disk_request *req, struct iov_iter *iter)
{
	size_t len = min_t(size_t, iov_iter_count(iter), BOUNCE_MAX);
	struct page *page = alloc_pages(GFP_KERNEL_ACCOUNT | __GFP_COMP, get_order(len));

	if (!page)
		return -ENOMEM;
	req->bounce = (struct bio_vec){ .bv_page = page, .bv_len = len };
	iov_iter_bvec(&req->iter, iov_iter_rw(iter), &req->bounce, 1, len);
	if (iov_iter_rw(iter) == WRITE && !copy_from_iter_full(page_address(page), len, iter))
		return -EFAULT;
	return 0;
}

/* Give @req an iterator over the same data that stays valid while the caller is parked. */
static int settle_request(struct disk_request *req, struct iov_iter *iter, bool direct)
{
	bool has_array = iter_is_iovec(iter) || iov_iter_is_kvec(iter) || iov_iter_is_bvec(iter);

	if (needs_bounce(iter, direct))
		return bounce_request(req, iter);
	/* The three kinds of array share one pointer. */
	if (has_array && kgo_moves_when_parked(kgo_current_g(), iter->kvec)) {
		req->segments = dup_iter(&req->iter, iter, GFP_KERNEL_ACCOUNT);
		return req->segments ? 0 : -ENOMEM;
	}
	req->iter = *iter;
	return 0;
}

/* May run in an interrupt, or before the submitter has parked. */
static void on_completion(struct kiocb *iocb, long result)
{
	struct disk_request *req = container_of(iocb, struct disk_request, iocb);
	struct kgo_waiter *waiter;
	unsigned long flags;

	spin_lock_irqsave(&req->lock, flags);
	req->result = result;
	waiter = kgo_waiters_claim(&req->waiters);
	spin_unlock_irqrestore(&req->lock, flags);
	if (waiter)
		kgo_wait_complete(waiter->wait, 0);
}

/* The device has the memory until it says otherwise, so nothing cuts this short. */
static long await_completion(struct disk_request *req)
{
	unsigned long flags;

	spin_lock_irqsave(&req->lock, flags);
	if (req->result == -EIOCBQUEUED)
		kgo_wait_on(&req->waiters, &req->lock, flags, NULL,
			    KGO_WAIT_IO_DONE | KGO_WAIT_UNCANCELLABLE, KGO_FOREVER);
	else
		spin_unlock_irqrestore(&req->lock, flags);
	return req->result;
}

/* Returns -EAGAIN, with @req as it was, if even submitting would have had to wait. */
static noinline ssize_t submit_direct(struct disk_request *req)
{
	struct file *filp = req->iocb.ki_filp;
	struct iov_iter start = req->iter;
	loff_t pos = req->iocb.ki_pos;
	ssize_t ret;

	spin_lock_init(&req->lock);
	INIT_LIST_HEAD(&req->waiters);
	req->result = -EIOCBQUEUED;
	req->iocb.ki_flags |= IOCB_NOWAIT | KGO_IOCB_ALLOC_CACHE;
	req->iocb.ki_complete = on_completion;

	ret = call_vfs(&req->iocb, &req->iter);
	if (ret == -EIOCBQUEUED) {
		ret = await_completion(req);
		if (iov_iter_rw(&start) == WRITE)
			kiocb_end_write(&req->iocb);
		if (ret > 0 && iov_iter_rw(&start) == WRITE)
			fsnotify_modify(filp);
		else if (ret > 0)
			fsnotify_access(filp);
	}
	if (ret != -EAGAIN && ret != -EOPNOTSUPP)
		return ret;
	req->iter = start;
	init_iocb(&req->iocb, filp, &start, pos);
	return -EAGAIN;
}

static long call_vfs_blocking(void *arg)
{
	struct disk_request *req = arg;

	return kgo_blocking_result(call_vfs(&req->iocb, &req->iter));
}

static ssize_t run_request(struct disk_request *req, struct kgo_io_policy *policy, bool direct)
{
	size_t pinned = direct && policy ? iov_iter_count(&req->iter) : 0;
	ssize_t ret = -EAGAIN;

	if (pinned &&
	    atomic_long_add_return(pinned, &policy->pinned) > READ_ONCE(policy->max_pinned))
		ret = -ENOBUFS;
	else if (direct && req->iocb.ki_filp->f_mode & FMODE_NOWAIT)
		ret = submit_direct(req);
	if (ret == -EAGAIN)
		ret = kgo_call_blocking(call_vfs_blocking, req);
	if (pinned)
		atomic_long_sub(pinned, &policy->pinned);
	return ret;
}

/* Uses @iter up. */
static ssize_t step_waiting(struct disk_request *req, struct kgo_file *file, struct iov_iter *iter,
			    loff_t *pos)
{
	bool direct = kgo_is_direct(file->filp);
	ssize_t ret;

	req->segments = NULL;
	req->bounce.bv_page = NULL;
	init_iocb(&req->iocb, file->filp, iter, *pos);
	ret = settle_request(req, iter, direct) ?: run_request(req, file->policy, direct);
	/* Only an append can end anywhere else, and then the file system has said where. */
	if (ret > 0)
		*pos = max(*pos + ret, req->iocb.ki_pos);

	if (req->bounce.bv_page) {
		if (ret > 0 && iov_iter_rw(iter) == READ)
			ret = copy_to_iter(page_address(req->bounce.bv_page), ret, iter);
		put_page(req->bounce.bv_page);
	}
	kfree(req->segments);
	return ret;
}

static noinline ssize_t step_from_stack(struct kgo_file *file, struct iov_iter *iter, loff_t *pos)
{
	struct disk_request req __uninitialized;

	return step_waiting(&req, file, iter, pos);
}

static ssize_t step_from_heap(struct kgo_file *file, struct iov_iter *iter, loff_t *pos)
{
	struct disk_request *req = kmalloc(sizeof(*req), GFP_KERNEL_ACCOUNT);
	ssize_t ret = req ? step_waiting(req, file, iter, pos) : -ENOMEM;

	kfree(req);
	return ret;
}

/* How much one step may move, or -EFBIG. An M has no RLIMIT_FSIZE of its own. */
static ssize_t step_limit(const struct kgo_file *file, const struct iov_iter *iter, loff_t pos)
{
	const struct inode *inode = file_inode(file->filp);
	unsigned long limit;

	if (iov_iter_rw(iter) == READ || !file->policy || !S_ISREG(inode->i_mode))
		return STEP_MAX;
	if (READ_ONCE(file->filp->f_flags) & O_APPEND)
		pos = i_size_read(inode);
	limit = READ_ONCE(file->policy->rlimits[RLIMIT_FSIZE].rlim_cur);
	return pos < limit ? min_t(u64, limit - pos, STEP_MAX) : -EFBIG;
}

static ssize_t step(struct kgo_file *file, const struct iov_iter *iter, loff_t *pos,
		    ktime_t deadline)
{
	ssize_t limit = step_limit(file, iter, *pos);
	struct iov_iter part = *iter;
	ssize_t ret;

	if (limit < 0)
		return limit;
	if (may_finish_now(file->filp, iov_iter_rw(iter))) {
		iov_iter_truncate(&part, limit);
		ret = step_now(file->filp, &part, pos);
		if (ret != -EAGAIN)
			return ret;
		part = *iter;
	}
	if (kgo_has_passed(deadline))
		return -ETIMEDOUT;
	iov_iter_truncate(&part, limit);
	if (kgo_moves_when_parked(kgo_current_g(), &part))
		return step_from_heap(file, &part, pos);
	return step_from_stack(file, &part, pos);
}

static int transfer_at(struct kgo_file *file, struct iov_iter *iter, loff_t *pos, ktime_t deadline)
{
	size_t done = 0;
	ssize_t ret;

	for (;;) {
		ret = kgo_safe_point();
		if (ret)
			return ret;
		if (!kgo_file_enter(file))
			return -EBADF;
		if (iov_iter_count(iter))
			ret = step(file, iter, pos, deadline);
		kgo_file_leave(file);
		if (ret <= 0)
			break;
		iov_iter_advance(iter, ret);
		if (!iov_iter_count(iter))
			return 0;
		done += ret;
	}

	/* A short read would pass for the end of the file, and it can just be made again. */
	if (ret == -ETIMEDOUT && iov_iter_rw(iter) == READ) {
		iov_iter_revert(iter, done);
		*pos -= done;
	}
	return !ret && iov_iter_rw(iter) == WRITE && iov_iter_count(iter) ? -EIO : ret;
}

int kgo_disk_hold_pos(struct kgo_file *file, ktime_t deadline)
{
	int err = kgo_turn_take(file, deadline);

	if (err || kgo_file_enter(file))
		return err;
	kgo_turn_end(file);
	return -EBADF;
}

void kgo_disk_release_pos(struct kgo_file *file)
{
	kgo_file_leave(file);
	kgo_turn_end(file);
}

int kgo_disk_transfer(struct kgo_file *file, struct iov_iter *iter, loff_t offset, ktime_t deadline)
{
	int err;

	if (offset >= 0)
		return transfer_at(file, iter, &offset, deadline);
	if (offset != KGO_AT_POS)
		return -EINVAL;

	err = kgo_disk_hold_pos(file, deadline);
	if (err)
		return err;
	offset = READ_ONCE(file->filp->f_pos);
	err = transfer_at(file, iter, &offset, deadline);
	WRITE_ONCE(file->filp->f_pos, offset);
	kgo_disk_release_pos(file);
	return err;
}

static long sync_all(void *filp)
{
	return kgo_blocking_result(vfs_fsync(filp, false));
}

static long sync_data(void *filp)
{
	return kgo_blocking_result(vfs_fsync(filp, true));
}

int kgo_fsync(struct kgo_file *file, bool data_only)
{
	int err = -EINVAL;

	if (!kgo_file_enter(file))
		return -EBADF;
	kgo_file_get(file);
	if (file->kind == KGO_FILE_DISK)
		err = kgo_call_blocking(data_only ? sync_data : sync_all, file->filp);
	kgo_file_leave(file);
	kgo_file_put(file);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_fsync);
