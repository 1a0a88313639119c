// SPDX-License-Identifier: GPL-2.0
/* Reads and writes: the calls, and the attempts on sockets, pipes and timers. */
#include <linux/fs.h>

#include "compat.h"
#include "io/disk.h"
#include "io/tcp.h"

#define RECV_FLAGS (MSG_PEEK | MSG_WAITALL | MSG_TRUNC)
#define SEND_FLAGS (MSG_MORE | MSG_EOR)

static noinline long call_recvmsg(struct kgo_file *file, struct kgo_transfer *transfer)
{
	struct msghdr msg = { .msg_name = transfer->addr, .msg_iter = *transfer->iter };
	int ret = sock_recvmsg(file->sock, &msg, transfer->flags | MSG_DONTWAIT);

	if (ret < 0)
		return ret;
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

/*
 * For a file that cannot be told not to wait, short of changing flags that
 * others share. It waits only if someone else gets in first, and then the call
 * can still be cancelled.
 */
static long call_file_if_ready(struct kgo_file *file, struct iov_iter *iter)
{
	bool on_goroutine = kgo_current_g();
	long ret;

	if (!kgo_poll_ready(file, iov_iter_rw(iter)))
		return -EAGAIN;
	if (iov_iter_rw(iter) == WRITE)
		iov_iter_truncate(iter, PIPE_BUF);
	if (on_goroutine)
		kgo_enter_blocking();
	ret = kgo_blocking_result(call_file(file->filp, iter));
	/* What was moved counts, and the next safe point reports any cancellation. */
	if (on_goroutine)
		kgo_exit_blocking();
	return ret;
}

static noinline long try_file(struct kgo_file *file, struct iov_iter *iter)
{
	if (!(file->filp->f_mode & (iov_iter_rw(iter) == READ ? FMODE_READ : FMODE_WRITE)))
		return -EBADF;
	if (!iov_iter_count(iter))
		return 0;
	if ((file->kind == KGO_FILE_PIPE && !KGO_PIPE_HEEDS_NOWAIT) ||
	    (file->kind == KGO_FILE_TIMERFD && !KGO_TIMERFD_HEEDS_NOWAIT))
		return call_file_if_ready(file, iter);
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

	return file->sock ? try_recv(file, transfer) : try_file(file, transfer->iter);
}

long kgo_try_write(struct kgo_file *file, void *op)
{
	struct kgo_transfer *transfer = op;
	long ret = file->sock ? try_send(file, transfer) : try_write_file(file, transfer->iter);

	/* Both worked on a copy, since a write may consume more than it reports. */
	if (ret > 0)
		iov_iter_advance(transfer->iter, ret);
	return ret;
}

/* What a call returns when @err ended it, and @iter began with @len bytes. */
static ssize_t progress_or(const struct iov_iter *iter, size_t len, int err)
{
	return len - iov_iter_count(iter) ?: err;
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
		ret = progress_or(iter, len, kgo_disk_transfer(file, iter, offset, deadline));
	else
		ret = offset == KGO_AT_POS ? read_some(file, &transfer, deadline) : -ESPIPE;
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_read_iter);

ssize_t kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
	return kgo_read_iter(file, &iter, KGO_AT_POS, deadline);
}
EXPORT_SYMBOL_GPL(kgo_read);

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
	kgo_file_put(file);
	return wait_all ? progress_or(iter, len, ret) : ret;
}
EXPORT_SYMBOL_GPL(kgo_recv);

int kgo_write_in_turn(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline)
{
	long ret;

	do {
		ret = kgo_poll_retry(file, WRITE, kgo_try_write, transfer, deadline);
	} while (ret >= 0 && iov_iter_count(transfer->iter));
	return min(ret, 0L);
}

int kgo_write_all(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline)
{
	int err;

	if (file->kind == KGO_FILE_DISK)
		return kgo_disk_transfer(file, transfer->iter, KGO_AT_POS, deadline);
	err = kgo_turn_take(file, deadline);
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
	int err;

	if (iov_iter_rw(iter) != WRITE)
		return -EINVAL;
	kgo_file_get(file);
	if (file->kind == KGO_FILE_DISK)
		err = kgo_disk_transfer(file, iter, offset, deadline);
	else
		err = offset == KGO_AT_POS ? kgo_write_all(file, &transfer, deadline) : -ESPIPE;
	kgo_file_put(file);
	return progress_or(iter, len, err);
}
EXPORT_SYMBOL_GPL(kgo_write_iter);

ssize_t kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline)
{
	struct kvec vec = { (void *)data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, len);
	return kgo_write_iter(file, &iter, KGO_AT_POS, deadline);
}
EXPORT_SYMBOL_GPL(kgo_write);

int kgo_send_begin(struct kgo_file *file, ktime_t deadline)
{
	return file->sock ? kgo_turn_take(file, deadline) : -ENOTSOCK;
}

ssize_t kgo_send_more(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		      const struct kgo_addr *to, ktime_t deadline)
{
	struct kgo_transfer transfer = { iter, flags, (struct kgo_addr *)to };
	size_t len = iov_iter_count(iter);

	if (flags & ~SEND_FLAGS || iov_iter_rw(iter) != WRITE)
		return -EINVAL;
	return progress_or(iter, len, kgo_write_in_turn(file, &transfer, deadline));
}

void kgo_send_end(struct kgo_file *file)
{
	kgo_turn_end(file);
}

ssize_t kgo_send(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 const struct kgo_addr *to, ktime_t deadline)
{
	ssize_t ret = kgo_send_begin(kgo_file_get(file), deadline);

	if (!ret) {
		ret = kgo_send_more(file, iter, flags, to, deadline);
		kgo_send_end(file);
	}
	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_send);
