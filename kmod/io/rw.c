// SPDX-License-Identifier: GPL-2.0
/* Reads and writes: the calls, and the attempts on sockets, pipes and timers. */
#include <linux/fs.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "io/disk.h"
#include "io/tcp.h"
#include "io/turn.h"

#define RECV_FLAGS (MSG_PEEK | MSG_WAITALL | MSG_TRUNC)
#define SEND_FLAGS (MSG_MORE | MSG_EOR)

static noinline long call_recvmsg(struct kgo_file *file, struct kgo_transfer *transfer)
{
	struct msghdr msg = { .msg_name = transfer->addr, .msg_iter = *transfer->iter };
	int ret = sock_recvmsg(file->sock, &msg, transfer->flags | MSG_DONTWAIT);

	if (ret < 0) {
		transfer->sock_error = ret;
		return ret;
	}
	*transfer->iter = msg.msg_iter;
	if (transfer->addr)
		transfer->addr->len = msg.msg_namelen;
	return ret;
}

static long try_recv(struct kgo_file *file, struct kgo_transfer *transfer)
{
	struct iov_iter *iter = transfer->iter;
	long ret = 0;

	if (!file->datagrams && !iov_iter_count(iter))
		return 0;
	if (kgo_nothing_to_read(file))
		return -EAGAIN;
	if (iov_iter_is_kvec(iter) && iter->nr_segs == 1 && !transfer->flags &&
	    kgo_tcp_can_read(file))
		ret = kgo_tcp_read(file, iter->kvec->iov_base + iter->iov_offset, iter->count);
	if (ret > 0)
		iov_iter_advance(iter, ret);
	return ret ?: call_recvmsg(file, transfer);
}

/*
 * A Unix datagram that finds its peer full is freed, which is itself an event.
 * So a send has to look first, or it would never park.
 */
static bool unix_peer_is_full(struct kgo_file *file)
{
	return file->kind == KGO_FILE_UNIX && file->sock->type == SOCK_DGRAM &&
	       !(READ_ONCE(file->sock->sk->sk_shutdown) & SEND_SHUTDOWN) &&
	       !kgo_poll_ready(file, WRITE);
}

static long try_send(struct kgo_file *file, struct kgo_transfer *transfer)
{
	struct msghdr msg = {
		.msg_iter = *transfer->iter,
		.msg_flags = transfer->flags | MSG_DONTWAIT | MSG_NOSIGNAL,
	};
	int ret;

	if (transfer->addr) {
		if (file->sock->type != SOCK_DGRAM)
			return -EISCONN;
		ret = kgo_addr_check(file, transfer->addr, false);
		if (ret)
			return ret;
		msg.msg_name = transfer->addr;
		msg.msg_namelen = transfer->addr->len;
	} else if (unlikely(file->datagrams) && unix_peer_is_full(file)) {
		return -EAGAIN;
	}
	ret = sock_sendmsg(file->sock, &msg);
	transfer->sock_error = min(ret, 0);
	/* A full Unix socket tells only those who are connected to it that it has room. */
	if (ret == -EAGAIN && transfer->addr && file->kind == KGO_FILE_UNIX)
		return KGO_POLL_UNANNOUNCED;
	return ret;
}

static long call_file(struct file *filp, struct iov_iter *iter)
{
	struct kiocb iocb;

	init_sync_kiocb(&iocb, filp);
	iocb.ki_flags |= IOCB_NOWAIT;
	if (iov_iter_rw(iter) == READ)
		return kgo_vfs_read(&iocb, iter);
	/* The VFS's wrapper would also wait for the file system of a FIFO to thaw. */
	return rw_verify_area(WRITE, filp, NULL, iov_iter_count(iter)) ?:
	       filp->f_op->write_iter(&iocb, iter);
}

void kgo_nowait_begin(void)
{
	set_thread_flag(TIF_SIGPENDING);
}

long kgo_nowait_end(long ret)
{
	/* Only the task itself changes the pointer. */
	struct sighand_struct *sighand = rcu_dereference_protected(current->sighand, true);

	spin_lock_irq(&sighand->siglock);
	recalc_sigpending();
	spin_unlock_irq(&sighand->siglock);
	return ret == -ERESTARTSYS ? -EAGAIN : ret;
}

static noinline long try_file(struct kgo_file *file, struct iov_iter *iter)
{
	if (!(file->filp->f_mode & (iov_iter_rw(iter) == READ ? FMODE_READ : FMODE_WRITE)))
		return -EBADF;
	if (!iov_iter_count(iter))
		return 0;
	if (!(file->filp->f_mode & FMODE_NOWAIT) &&
	    (file->kind == KGO_FILE_PIPE || file->kind == KGO_FILE_TIMERFD)) {
		kgo_nowait_begin();
		return kgo_nowait_end(call_file(file->filp, iter));
	}
	return call_file(file->filp, iter);
}

static noinline long try_write_file(struct kgo_file *file, const struct iov_iter *iter)
{
	struct iov_iter copy = *iter;

	if (file->kind == KGO_FILE_EVENTFD)
		return kgo_try_write_eventfd(file, &copy);
	return file->kind == KGO_FILE_TIMERFD ? -EINVAL : try_file(file, &copy);
}

long kgo_try_read(struct kgo_file *file, void *op)
{
	struct kgo_transfer *transfer = op;

	if (kgo_has_leftover(file)) {
		long ret = kgo_leftover_read(file, transfer->iter, transfer->flags);

		if (ret != -EAGAIN)
			return ret;
	}
	return file->sock ? try_recv(file, transfer) : try_file(file, transfer->iter);
}

long kgo_try_read_kvec(struct kgo_file *file, void *data, size_t len, unsigned int flags)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;
	struct kgo_transfer transfer = { &iter, flags };

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
	return kgo_try_read(file, &transfer);
}

static long try_write(struct kgo_file *file, void *op)
{
	struct kgo_transfer *transfer = op;
	long ret = file->sock ? try_send(file, transfer) : try_write_file(file, transfer->iter);

	/* Both worked on a copy, since a write may consume more than it reports. */
	if (ret > 0)
		iov_iter_advance(transfer->iter, ret);
	return ret;
}

/* A broken connection says why only once, so leave that for the next call. */
static noinline void put_error_back(struct kgo_file *file, int err)
{
	struct sock *sk;

	/* These say nothing of the connection, or come again by themselves. */
	if (err == -EAGAIN || err == -EFAULT || err == -EPIPE || !kgo_file_enter(file))
		return;
	sk = file->sock->sk;
	if (READ_ONCE(sk->sk_shutdown) == SHUTDOWN_MASK && !cmpxchg(&sk->sk_err, 0, -err))
		sk_error_report(sk);
	kgo_file_leave(file);
}

ssize_t kgo_progress_or(struct kgo_file *file, const struct kgo_transfer *transfer, size_t len,
			int err)
{
	size_t done = len - iov_iter_count(transfer->iter);

	if (done && unlikely(err < 0) && err == transfer->sock_error)
		put_error_back(file, err);
	return done ?: err;
}

static ssize_t read_some(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline)
{
	return kgo_poll_retry(file, READ, kgo_try_read, transfer, deadline);
}

ssize_t kgo_read_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset, ktime_t deadline)
{
	struct kgo_transfer transfer = { .iter = iter };
	size_t len = iov_iter_count(iter);
	ssize_t ret;

	if (iov_iter_rw(iter) != READ)
		return -EINVAL;
	kgo_file_get(file);
	if (file->kind == KGO_FILE_DISK)
		ret = kgo_progress_or(file, &transfer, len,
				      kgo_disk_transfer(file, iter, offset, deadline));
	else
		ret = offset == KGO_AT_POS ? read_some(file, &transfer, deadline) : -ESPIPE;
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_read_iter);

ssize_t kgo_recv(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 struct kgo_addr *from, ktime_t deadline)
{
	struct kgo_transfer transfer = { iter, flags & ~MSG_WAITALL, from };
	bool wait_all = (flags & MSG_WAITALL) && !file->datagrams;
	size_t len = iov_iter_count(iter);
	ssize_t ret;

	if (!file->sock)
		return -ENOTSOCK;
	if (flags & ~RECV_FLAGS || iov_iter_rw(iter) != READ ||
	    (wait_all && flags & MSG_PEEK) || (!file->datagrams && flags & MSG_TRUNC))
		return -EINVAL;
	if (from)
		memset(from, 0, sizeof(*from));

	kgo_file_get(file);
	do {
		ret = read_some(file, &transfer, deadline);
	} while (wait_all && ret > 0 && iov_iter_count(iter));
	if (wait_all)
		ret = kgo_progress_or(file, &transfer, len, ret);
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_recv);

int kgo_write_in_turn(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline)
{
	long ret;

	if (file->kind == KGO_FILE_DISK)
		return kgo_disk_transfer_at(file, transfer->iter, KGO_AT_POS, deadline);
	do {
		ret = kgo_poll_retry(file, WRITE, try_write, transfer, deadline);
	} while (ret >= 0 && iov_iter_count(transfer->iter));
	return min(ret, 0L);
}

int kgo_write_all(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline)
{
	int err = kgo_turn_take(file, deadline);

	if (err)
		return err;
	err = kgo_write_in_turn(file, transfer, deadline);
	kgo_turn_end(file);
	return err;
}

ssize_t kgo_write_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		       ktime_t deadline)
{
	struct kgo_transfer transfer = { .iter = iter };
	size_t len = iov_iter_count(iter);
	ssize_t ret;

	if (iov_iter_rw(iter) != WRITE)
		return -EINVAL;
	kgo_file_get(file);
	if (file->kind == KGO_FILE_DISK)
		ret = kgo_disk_transfer(file, iter, offset, deadline);
	else
		ret = offset == KGO_AT_POS ? kgo_write_all(file, &transfer, deadline) : -ESPIPE;
	ret = kgo_progress_or(file, &transfer, len, ret);
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_write_iter);

ssize_t kgo_send(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 const struct kgo_addr *to, ktime_t deadline)
{
	struct kgo_transfer transfer = { iter, flags, (struct kgo_addr *)to };
	size_t len = iov_iter_count(iter);
	ssize_t ret;

	if (!file->sock)
		return -ENOTSOCK;
	if (flags & ~SEND_FLAGS || iov_iter_rw(iter) != WRITE)
		return -EINVAL;
	ret = kgo_write_all(kgo_file_get(file), &transfer, deadline);
	ret = kgo_progress_or(file, &transfer, len, ret);
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_send);
