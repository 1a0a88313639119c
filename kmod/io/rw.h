/* SPDX-License-Identifier: GPL-2.0 */
/* Reading and writing, as the rest of this layer uses them. Callers hold a reference. */
#ifndef _KGO_IO_RW_H
#define _KGO_IO_RW_H

#include <net/sock.h>
#include <net/tcp_states.h>

#include "io/leftover.h"
#include "io/poll.h"

/* A read or write of anything but a disk file. Only sockets heed @flags and @addr. */
struct kgo_transfer {
	struct iov_iter *iter;
	unsigned int flags;
	struct kgo_addr *addr;
	int sock_error;		/* set to what the socket itself last failed with */
};

/* Whether the file is a socket that takes a stream of bytes. */
static inline bool kgo_is_stream_socket(const struct kgo_file *file)
{
	return file->sock && !file->datagrams;
}

/* Whether a socket's data is where its own protocol puts it, unlike under TLS or a sockmap. */
static inline bool kgo_sock_is_plain(const struct sock *sk)
{
	return READ_ONCE(sk->sk_prot) == sk->sk_prot_creator;
}

/*
 * Whether a receive is bound to find nothing, which is a hundred times cheaper
 * to see than to try. Whatever ends this state is an event. For users.
 */
static inline bool kgo_nothing_to_read(const struct kgo_file *file)
{
	const unsigned long receiving = TCPF_ESTABLISHED | TCPF_FIN_WAIT1 | TCPF_FIN_WAIT2;
	const struct sock *sk;

	if (!kgo_is_stream_socket(file) || kgo_has_leftover(file))
		return false;
	sk = file->sock->sk;
	return skb_queue_empty_lockless(&sk->sk_receive_queue) &&
	       BIT(READ_ONCE(sk->sk_state)) & receiving &&
	       !READ_ONCE(sk->sk_err) && !(READ_ONCE(sk->sk_shutdown) & RCV_SHUTDOWN) &&
	       kgo_sock_is_plain(sk);
}

/* An attempt for kgo_poll_retry(), on a struct kgo_transfer whose iterator it advances. */
long kgo_try_read(struct kgo_file *file, void *transfer);
long kgo_try_read_kvec(struct kgo_file *file, void *data, size_t len, unsigned int flags);

/* What a call returns when @err ended a transfer that began with @len bytes. */
ssize_t kgo_progress_or(struct kgo_file *file, const struct kgo_transfer *transfer, size_t len,
			int err);

/* flat.c: one send on a socket whose turn the caller has. Never parks. */
int kgo_send_now(struct kgo_file *file, const void *data, size_t len);

/* kgo_read() and kgo_write(). The third returns an error even if some of it went. */
ssize_t __kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline);
ssize_t __kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline);
ssize_t kgo_write_whole(struct kgo_file *file, const void *data, size_t len, ktime_t deadline);

/* eventfd.c: an attempt to write, which may use @iter up even if it fails. */
long kgo_try_write_eventfd(struct kgo_file *file, struct iov_iter *iter);

/*
 * Write everything to any kind of file, and return 0 or an error: the iterator
 * tells how much went. A safe point. For kgo_write_in_turn(), the caller has
 * the file's turn.
 */
int kgo_write_all(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline);
int kgo_write_in_turn(struct kgo_file *file, struct kgo_transfer *transfer, ktime_t deadline);

/*
 * Around a call on a file that cannot be told not to wait, short of changing
 * flags that others share. In between, a signal seems to be pending, so the
 * file's interruptible wait gives up at once. kgo_nowait_end() returns the
 * call's result, with -EAGAIN for that.
 */
void kgo_nowait_begin(void);
long kgo_nowait_end(long ret);

/* In kgo_call_blocking(), cancellation is a signal, and must not be reported as one. */
static inline long kgo_blocking_result(long ret)
{
	if (ret != -EINTR && ret != -ERESTARTSYS)
		return ret;
	return kgo_self() ? -ECANCELED : -EINTR;
}

#endif /* _KGO_IO_RW_H */
