// SPDX-License-Identifier: GPL-2.0
/*
 * Reads and writes of one piece of kernel memory. Most are of a socket and finish in one
 * attempt, which needs no iterator. The rest go on to rw.c.
 */
#include "io/tcp.h"
#include "io/turn.h"
#include "sched/safepoint.h"

static __always_inline long try_read(struct kgo_file *file, void *op)
{
	const struct kvec *vec = op;

	if (vec->iov_len && kgo_nothing_to_read(file))
		return -EAGAIN;
	return kgo_try_read_flat(file, vec->iov_base, vec->iov_len, 0);
}

static noinline ssize_t read_disk(struct kgo_file *file, void *data, size_t len, ktime_t deadline)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;

	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
	return kgo_read_iter(file, &iter, KGO_AT_POS, deadline);
}

ssize_t __kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline)
{
	struct kvec vec = { data, len };

	if (file->kind == KGO_FILE_DISK)
		return read_disk(file, data, len, deadline);
	return kgo_poll_retry(file, READ, try_read, &vec, deadline);
}

ssize_t kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline)
{
	ssize_t ret = __kgo_read(kgo_file_get(file), data, len, deadline);

	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_read);

int kgo_send_now(struct kgo_file *file, const void *data, size_t len)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT | MSG_NOSIGNAL };
	struct kvec vec = { (void *)data, len };
	int sent;

	if (unlikely(!kgo_file_enter(file)))
		return -EBADF;
	iov_iter_kvec(&msg.msg_iter, ITER_SOURCE, &vec, 1, len);
	sent = sock_sendmsg(file->sock, &msg);
	kgo_file_leave(file);
	return sent;
}

/* Write what follows the first @sent bytes. The caller has the turn unless that is negative. */
static noinline ssize_t write_rest(struct kgo_file *file, const void *data, size_t len,
				   ktime_t deadline, long sent, bool whole)
{
	struct kvec vec = { (void *)data, len };
	struct iov_iter iter;
	struct kgo_transfer transfer = { &iter };
	int err;

	iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, len);
	if (sent < 0) {
		err = kgo_write_all(file, &transfer, deadline);
	} else {
		iov_iter_advance(&iter, sent);
		err = kgo_write_in_turn(file, &transfer, deadline);
	}
	return whole && err ? err : kgo_progress_or(file, &transfer, len, err);
}

static __always_inline ssize_t write_flat(struct kgo_file *file, const void *data, size_t len,
					  ktime_t deadline, bool whole)
{
	struct kgo_g *g = kgo_undisturbed_g();
	ssize_t sent;

	if (!g || !len || !kgo_is_stream_socket(file) || !__kgo_turn_try(file, g))
		return write_rest(file, data, len, deadline, -1, whole);

	sent = kgo_send_now(file, data, len);
	if (unlikely(sent != len) && (sent >= 0 || sent == -EAGAIN))
		sent = write_rest(file, data, len, deadline, max(sent, 0L), whole);
	__kgo_turn_end(file, g);
	return sent;
}

ssize_t __kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline)
{
	return write_flat(file, data, len, deadline, false);
}

ssize_t kgo_write_whole(struct kgo_file *file, const void *data, size_t len, ktime_t deadline)
{
	return write_flat(file, data, len, deadline, true);
}

ssize_t kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline)
{
	ssize_t ret = __kgo_write(kgo_file_get(file), data, len, deadline);

	kgo_file_put(file);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_write);
