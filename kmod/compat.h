/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Differences between kernels. Kbuild.features defines the KGO_HAVE_ macros, and each
 * difference names the mainline release in which it ends.
 */
#ifndef _KGO_COMPAT_H
#define _KGO_COMPAT_H

#ifdef __ASSEMBLY__

#ifndef KGO_HAVE_END_OF_STACK_HINT	/* until 6.4 */
#define UNWIND_HINT_END_OF_STACK UNWIND_HINT_EMPTY
#endif

#else /* !__ASSEMBLY__ */

#include <linux/eventfd.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/uio.h>
#include <linux/workqueue.h>
#include <net/sock.h>
#ifdef KGO_HAVE_RPS_H		/* from 6.9 */
#include <net/rps.h>
#endif

/* Before 6.2, modules cannot reach the variable. */
static __always_inline void kgo_set_top_of_stack(unsigned long top)
{
#ifdef KGO_HAVE_PCPU_HOT
	raw_cpu_write(pcpu_hot.top_of_stack, top);
#endif
}

#ifndef __no_stack_protector	/* until 6.4 */
#define __no_stack_protector __attribute__((__no_stack_protector__))
#endif

#ifndef KGO_HAVE_TASK_IS_RUNNABLE	/* until 6.12 */
static inline bool task_is_runnable(struct task_struct *task)
{
	return READ_ONCE(task->on_rq);
}
#endif

typedef unsigned long (*kgo_shrink_fn_t)(struct shrinker *shrinker, struct shrink_control *control);

/* Until 6.7, the caller allocates a shrinker. */
static inline struct shrinker *kgo_shrinker_create(kgo_shrink_fn_t count, kgo_shrink_fn_t scan)
{
#ifdef KGO_HAVE_SHRINKER_ALLOC
	struct shrinker *shrinker = shrinker_alloc(0, "kgo");
#else
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);
#endif

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	/* Nothing in a pool takes I/O to make again. */
	shrinker->seeks = 0;
#ifdef KGO_HAVE_SHRINKER_ALLOC
	shrinker_register(shrinker);
#else
	if (register_shrinker(shrinker, "kgo")) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

static inline void kgo_shrinker_destroy(struct shrinker *shrinker)
{
#ifdef KGO_HAVE_SHRINKER_ALLOC
	shrinker_free(shrinker);
#else
	unregister_shrinker(shrinker);
	kfree(shrinker);
#endif
}

struct kgo_fput_work {
	struct work_struct work;
	struct file *filp;
};

static inline void kgo_fput_work_fn(struct work_struct *work)
{
	__fput_sync(container_of(work, struct kgo_fput_work, work)->filp);
}

/*
 * Until 6.6, only a kthread may release a file on the spot. No header shows that
 * change, so go by the next one to close(), in 6.8.
 */
static inline void kgo_fput_now(struct file *filp)
{
	if (__is_defined(KGO_HAVE_FILE_CLOSE_FD) || current->flags & PF_KTHREAD) {
		__fput_sync(filp);
	} else if (file_count(filp) > 1 || current->flags & PF_EXITING) {
		/* A worker would let a socket linger, which an exit must not wait for. */
		fput(filp);
	} else {
		struct kgo_fput_work put = { .filp = filp };

		INIT_WORK_ONSTACK(&put.work, kgo_fput_work_fn);
		queue_work(system_unbound_wq, &put.work);
		flush_work(&put.work);
		destroy_work_on_stack(&put.work);
	}
}

/* Until 6.5, direct I/O takes references to pages, which kernel memory may not allow. */
#define KGO_DIRECT_IO_TAKES_KVEC __is_defined(KGO_HAVE_BIO_PAGE_PINNED)

/*
 * Until 6.2, a bio from the per-CPU cache must not be freed in an interrupt. No header
 * shows that change, so go by a later one.
 */
#define KGO_IOCB_ALLOC_CACHE (__is_defined(KGO_HAVE_BIO_PAGE_PINNED) ? IOCB_ALLOC_CACHE : 0)

#ifndef MSG_SPLICE_PAGES	/* until 6.5, a send copies */
#define MSG_SPLICE_PAGES 0
#endif

#ifndef PF_USER_WORKER		/* until 6.4, only io_uring adds threads to a process */
#define PF_USER_WORKER PF_IO_WORKER
#endif

#ifndef __uninitialized		/* until 6.10 */
#define __uninitialized
#endif

/* Where the iterator's next @len bytes are, if that is one piece of user memory; or NULL. */
static inline void __user *kgo_iter_user_addr(const struct iov_iter *iter, size_t len)
{
	const struct iovec *vec;

	if (iov_iter_count(iter) < len || !user_backed_iter(iter))
		return NULL;
	if (iter_is_ubuf(iter))
		return iter->ubuf + iter->iov_offset;
#ifdef KGO_HAVE_ITER_IOV	/* from 6.4 */
	vec = iter_iov(iter);
#else
	vec = iter->iov;
#endif
	return vec->iov_len - iter->iov_offset < len ? NULL : vec->iov_base + iter->iov_offset;
}

/* Until 6.10, a timerfd can be read only into user memory. */
static inline ssize_t kgo_vfs_read(struct kiocb *iocb, struct iov_iter *iter)
{
	struct file *filp = iocb->ki_filp;
	void __user *count;
	ssize_t ret;

	if (filp->f_op->read_iter)
		return vfs_iocb_iter_read(filp, iocb, iter);
	count = kgo_iter_user_addr(iter, sizeof(u64));
	if (!count)
		return -EINVAL;
	ret = rw_verify_area(READ, filp, NULL, sizeof(u64)) ?:
	      filp->f_op->read(filp, count, sizeof(u64), NULL);
	if (ret > 0)
		iov_iter_advance(iter, ret);
	return ret;
}

/* Until 6.8 and its backing files, the caller keeps the file system from freezing. */
static inline ssize_t kgo_vfs_write(struct kiocb *iocb, struct iov_iter *iter)
{
	const bool by_caller = !__is_defined(KGO_HAVE_BACKING_FILE);
	ssize_t ret;

	if (by_caller)
		kiocb_start_write(iocb);
	ret = vfs_iocb_iter_write(iocb->ki_filp, iocb, iter);
	if (by_caller && ret != -EIOCBQUEUED)
		kiocb_end_write(iocb);
	return ret;
}

static inline void kgo_eventfd_signal(struct eventfd_ctx *ctx)
{
#ifdef KGO_HAVE_EVENTFD_SIGNAL_ONE	/* from 6.8 */
	eventfd_signal(ctx);
#else
	eventfd_signal(ctx, 1);
#endif
}

static inline int kgo_sock_accept(struct socket *listener, struct socket *sock, bool kern)
{
#ifdef KGO_HAVE_PROTO_ACCEPT_ARG	/* from 6.10 */
	struct proto_accept_arg arg = { .flags = O_NONBLOCK, .kern = kern };

	return sock->ops->accept(listener, sock, &arg);
#else
	return sock->ops->accept(listener, sock, O_NONBLOCK, kern);
#endif
}

/* Until 6.7, modules cannot reach the system call's own path, with its security hook. */
static inline int kgo_sock_setsockopt(struct socket *sock, int level, int name, void *value,
				      int len)
{
#ifdef KGO_HAVE_DO_SOCK_SETSOCKOPT
	return do_sock_setsockopt(sock, false, level, name, KERNEL_SOCKPTR(value), len);
#else
	const struct proto_ops *ops = READ_ONCE(sock->ops);

	if (level == SOL_SOCKET)
		return sock_setsockopt(sock, level, name, KERNEL_SOCKPTR(value), len);
	if (!ops->setsockopt)
		return -EOPNOTSUPP;
	return ops->setsockopt(sock, level, name, KERNEL_SOCKPTR(value), len);
#endif
}

#endif /* !__ASSEMBLY__ */

#endif /* _KGO_COMPAT_H */
