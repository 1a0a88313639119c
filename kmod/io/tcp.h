/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a TCP socket's queue in place, which costs less than recvmsg(). All for users. */
#ifndef _KGO_IO_TCP_H
#define _KGO_IO_TCP_H

#include <linux/tcp.h>

#include "io/rw.h"

struct kgo_chunk;

/* The security check needs a file. */
static inline bool kgo_tcp_can_read(const struct kgo_file *file)
{
	return file->kind == KGO_FILE_TCP && file->filp && kgo_sock_is_plain(file->sock->sk) &&
	       !kgo_has_leftover(file);
}

/* About how many bytes are queued. */
static inline u32 kgo_tcp_unread(const struct kgo_file *file)
{
	const struct tcp_sock *tp = tcp_sk(file->sock->sk);

	return READ_ONCE(tp->rcv_nxt) - READ_ONCE(tp->copied_seq);
}

/*
 * Move up to @max bytes into kernel memory, or into an empty chunk by taking
 * their pages. Returns how many; 0 if recvmsg() should deal with what comes
 * next, such as the end or an error; or an error.
 */
long kgo_tcp_read(struct kgo_file *file, void *data, size_t max);
long kgo_tcp_take_pages(struct kgo_file *file, struct kgo_chunk *chunk, size_t max);

/* An attempt to read any kind of file into kernel memory. */
static __always_inline long kgo_try_read_flat(struct kgo_file *file, void *data, size_t len,
					      unsigned int flags)
{
	return (len && kgo_tcp_can_read(file) ? kgo_tcp_read(file, data, len) : 0) ?:
	       kgo_try_read_kvec(file, data, len, flags);
}

#endif /* _KGO_IO_TCP_H */
