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
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "compat.h"
#include "io/disk.h"
#include "io/pos.h"
#include "io/turn.h"

#define STEP_MAX	SZ_1M	/* between safe points; also what one bio can hold */
#define BOUNCE_MAX	SZ_32K

/* A step that waits. None of it may be on a stack that could move meanwhile. */
struct disk_request {
	struct kgo_file *file;
	struct kiocb iocb;		/* its position may be KGO_AT_POS */
	struct iov_iter iter;
	const void *segments;		/* our copy of the iterator's array, if any */
	struct bio_vec bounce;		/* our copy of the data, if any */

	spinlock_t lock;		/* guards the rest */
	struct list_head waiters;
	long result;			/* -EIOCBQUEUED until it completes */
};

/* The M takes its owner's limit on, since only the file system knows where an append lands. */
static ssize_t write_for_owner(const struct kgo_io_policy *policy, struct kiocb *iocb,
			       struct iov_iter *iter)
{
	struct rlimit *limit = &current->signal->rlim[RLIMIT_FSIZE];
	unsigned long own = limit->rlim_cur;
	ssize_t ret;

	WRITE_ONCE(limit->rlim_cur, READ_ONCE(policy->rlimits[RLIMIT_FSIZE].rlim_cur));
	ret = kgo_vfs_write(iocb, iter);
	WRITE_ONCE(limit->rlim_cur, own);
	return ret;
}

static ssize_t call_vfs(const struct kgo_file *file, struct kiocb *iocb, struct iov_iter *iter)
{
	if (iov_iter_rw(iter) == READ)
		return vfs_iocb_iter_read(iocb->ki_filp, iocb, iter);
	if (file->policy && kgo_self())
		return write_for_owner(file->policy, iocb, iter);
	return kgo_vfs_write(iocb, iter);
}

/* call_vfs() for a request that finishes within the call, and may be at the file's position. */
static ssize_t call_vfs_sync(const struct kgo_file *file, struct kiocb *iocb,
			     struct iov_iter *iter, bool may_wait)
{
	struct file *filp = file->filp;
	ssize_t ret;

	if (iocb->ki_pos != KGO_AT_POS)
		return call_vfs(file, iocb, iter);
	if (!mutex_trylock(&filp->f_pos_lock)) {
		ret = may_wait ? mutex_lock_killable(&filp->f_pos_lock) : -EAGAIN;
		if (ret)
			return ret;
	}
	iocb->ki_pos = filp->f_pos;
	ret = call_vfs(file, iocb, iter);
	if (ret > 0)
		WRITE_ONCE(filp->f_pos, iocb->ki_pos);
	mutex_unlock(&filp->f_pos_lock);
	return ret;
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

bool kgo_disk_must_wait(struct kgo_file *file)
{
	bool waits;

	if (file->kind != KGO_FILE_DISK || !kgo_file_enter(file))
		return false;
	waits = !may_finish_now(file->filp, READ);
	kgo_file_leave(file);
	return waits;
}

/* Do what needs no waiting, or return -EAGAIN. Uses @iter up. */
static noinline ssize_t step_now(const struct kgo_file *file, struct iov_iter *iter, loff_t pos)
{
	struct kiocb iocb;

	init_iocb(&iocb, file->filp, iter, pos);
	if (!lives_in_memory(file->filp))
		iocb.ki_flags |= IOCB_NOWAIT;
	return call_vfs_sync(file, &iocb, iter, false);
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

	/* A freeze waits for this, and the submitter may not get to run until the thaw. */
	if (iocb->ki_flags & IOCB_WRITE)
		kiocb_end_write(iocb);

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

	ret = call_vfs(req->file, &req->iocb, &req->iter);
	if (ret == -EIOCBQUEUED) {
		ret = await_completion(req);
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

	return kgo_blocking_result(call_vfs_sync(req->file, &req->iocb, &req->iter, true));
}

/* A write waits for a frozen file system, whatever its flags say. */
static bool may_submit(const struct kiocb *iocb)
{
	const struct super_block *sb = file_inode(iocb->ki_filp)->i_sb;

	if (iocb->ki_flags & IOCB_WRITE && READ_ONCE(sb->s_writers.frozen) != SB_UNFROZEN)
		return false;
	return iocb->ki_filp->f_mode & FMODE_NOWAIT;
}

static ssize_t run_direct(struct disk_request *req)
{
	ssize_t len = iov_iter_count(&req->iter), ret = -EAGAIN;
	loff_t reserved = KGO_AT_POS;

	if (may_submit(&req->iocb)) {
		if (req->iocb.ki_pos == KGO_AT_POS) {
			reserved = kgo_pos_reserve(req->file->filp, len);
			req->iocb.ki_pos = reserved;
		}
		if (req->iocb.ki_pos != KGO_AT_POS)
			ret = submit_direct(req);
	}
	if (ret == -EAGAIN)
		ret = kgo_call_blocking(call_vfs_blocking, req);
	if (reserved != KGO_AT_POS && ret != len)
		kgo_pos_move_back(req->file->filp, reserved + len, reserved + max(ret, 0L));
	return ret;
}

static ssize_t run_request(struct disk_request *req, bool direct)
{
	struct kgo_io_policy *policy = req->file->policy;
	size_t pinned = iov_iter_count(&req->iter);
	ssize_t ret = -ENOBUFS;

	if (!direct)
		return kgo_call_blocking(call_vfs_blocking, req);
	if (!policy)
		return run_direct(req);
	if (atomic_long_add_return(pinned, &policy->pinned) <= READ_ONCE(policy->max_pinned))
		ret = run_direct(req);
	atomic_long_sub(pinned, &policy->pinned);
	return ret;
}

/* Uses @iter up. */
static ssize_t step_waiting(struct disk_request *req, struct kgo_file *file, struct iov_iter *iter,
			    loff_t pos)
{
	bool direct = kgo_is_direct(file->filp);
	ssize_t ret;

	req->file = file;
	req->segments = NULL;
	req->bounce.bv_page = NULL;
	init_iocb(&req->iocb, file->filp, iter, pos);
	ret = settle_request(req, iter, direct) ?: run_request(req, direct);

	if (req->bounce.bv_page) {
		if (ret > 0 && iov_iter_rw(iter) == READ)
			ret = copy_to_iter(page_address(req->bounce.bv_page), ret, iter);
		put_page(req->bounce.bv_page);
	}
	kfree(req->segments);
	return ret;
}

static noinline ssize_t step_from_stack(struct kgo_file *file, struct iov_iter *iter, loff_t pos)
{
	struct disk_request req __uninitialized;

	return step_waiting(&req, file, iter, pos);
}

static ssize_t step_from_heap(struct kgo_file *file, struct iov_iter *iter, loff_t pos)
{
	struct disk_request *req = kmalloc(sizeof(*req), GFP_KERNEL_ACCOUNT);
	ssize_t ret = req ? step_waiting(req, file, iter, pos) : -ENOMEM;

	kfree(req);
	return ret;
}

static ssize_t step(struct kgo_file *file, const struct iov_iter *iter, loff_t pos,
		    ktime_t deadline)
{
	struct iov_iter part = *iter;
	ssize_t ret;

	if (may_finish_now(file->filp, iov_iter_rw(iter))) {
		iov_iter_truncate(&part, STEP_MAX);
		ret = step_now(file, &part, pos);
		if (ret != -EAGAIN)
			return ret;
		part = *iter;
	}
	if (kgo_has_passed(deadline))
		return -ETIMEDOUT;
	iov_iter_truncate(&part, STEP_MAX);
	if (kgo_moves_when_parked(kgo_current_g(), &part))
		return step_from_heap(file, &part, pos);
	return step_from_stack(file, &part, pos);
}

int kgo_disk_transfer_at(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
			 ktime_t deadline)
{
	const bool at_pos = offset == KGO_AT_POS;
	loff_t start = at_pos ? kgo_pos_tell(file) : offset;
	size_t done = 0;
	ssize_t ret;

	for (;;) {
		ret = kgo_safe_point();
		if (ret)
			return ret;
		if (!kgo_file_enter(file))
			return -EBADF;
		if (iov_iter_count(iter))
			ret = step(file, iter, at_pos ? KGO_AT_POS : start + done, deadline);
		kgo_file_leave(file);
		if (ret <= 0)
			break;
		iov_iter_advance(iter, ret);
		if (!iov_iter_count(iter))
			return 0;
		done += ret;
	}

	/* A short read would pass for the end of the file, and it can just be made again. */
	if (ret == -ETIMEDOUT && iov_iter_rw(iter) == READ && done &&
	    (!at_pos || kgo_pos_rewind(file, start + done, start)))
		iov_iter_revert(iter, done);
	return !ret && iov_iter_rw(iter) == WRITE && iov_iter_count(iter) ? -EIO : ret;
}

int kgo_disk_transfer(struct kgo_file *file, struct iov_iter *iter, loff_t offset, ktime_t deadline)
{
	int err;

	if (offset >= 0)
		return kgo_disk_transfer_at(file, iter, offset, deadline);
	if (offset != KGO_AT_POS)
		return -EINVAL;

	err = kgo_turn_take(file, deadline);
	if (err)
		return err;
	err = kgo_disk_transfer_at(file, iter, KGO_AT_POS, deadline);
	kgo_turn_end(file);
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
