/* SPDX-License-Identifier: MIT */
/*
 * Part of <kgo/bpf.h>: sockets, files, and the buffered reader and writer. The
 * process opens files and listeners, and passes their handles in.
 *
 * Where @data is an array, @len may be anything, and gets -E2BIG if it is too long.
 * Where it is a pointer, the verifier has to see that @len fits.
 */
#ifndef KGO_BPF_IO_H
#define KGO_BPF_IO_H

#include <kgo/bpf/text.h>

/* Only libc's headers have these, and they do not compile for BPF. */
#define AF_UNIX		1
#define AF_INET		2
#define AF_INET6	10
#define SOCK_STREAM	1
#define SOCK_DGRAM	2
#define SHUT_RD		0
#define SHUT_WR		1
#define SHUT_RDWR	2

/* Tells the verifier what the kfunc ensures: it read no more than there is room for. */
__kgo_inline long __kgo_at_most(long count, long room)
{
	barrier_var(count);
	return count > room ? -EIO : count;
}

/* Wait for data, and read up to @len bytes. Returns how many, or 0 at the end of the file. */
#define kgo_read(file, data, len, deadline) __kgo_read(file, data, __kgo_room(data), len, deadline)

__kgo_inline long __kgo_read(kgo_handle file, void *data, __u64 room, __u64 len, __s64 deadline)
{
	return __kgo_at_most(kgo_bpf_read(file, data, room ?: len, len, deadline), room ?: len);
}

/* Write all of @data, which may be a literal. Returns @len, or how much went, or an error. */
#define kgo_write(file, data, len, deadline)						\
	__builtin_choose_expr(__kgo_is_literal(data),					\
			      kgo_bpf_write_str(file, (__u64)(data), len, deadline),	\
			      __kgo_write(file, data, __kgo_room(data), len, deadline))

__kgo_inline long __kgo_write(kgo_handle file, const void *data, __u64 room, __u64 len,
			      __s64 deadline)
{
	return kgo_bpf_write(file, (void *)data, room ?: len, len, deadline);
}

#define kgo_write_str(file, text, deadline) kgo_bpf_write_str(file, __kgo_text(text), deadline)

/* The same at an offset in a regular file or block device. */
#define kgo_pread(file, data, len, offset, deadline) \
	__kgo_transfer(file, data, __kgo_room(data), len, offset, NULL, NULL, false, deadline)
#define kgo_pwrite(file, data, len, offset, deadline) \
	__kgo_transfer(file, data, __kgo_room(data), len, offset, NULL, NULL, true, deadline)

/* The same for a socket, with a struct kgo_address or NULL. */
#define kgo_recv(sock, data, len, from, deadline) \
	__kgo_transfer(sock, data, __kgo_room(data), len, -1, from, NULL, false, deadline)
#define kgo_send(sock, data, len, to, deadline) \
	__kgo_transfer(sock, data, __kgo_room(data), len, -1, NULL, to, true, deadline)

__kgo_inline long __kgo_transfer(kgo_handle file, const void *data, __u64 room, __u64 len,
				 __s64 offset, struct kgo_address *from,
				 const struct kgo_address *to, bool write, __s64 deadline)
{
	struct kgo_bpf_transfer transfer = { .len = len, .deadline = deadline, .offset = offset };
	long ret;

	if (to)
		transfer.peer = *to;
	ret = kgo_bpf_transfer(file, (void *)data, room ?: len, &transfer, write);
	if (from)
		*from = transfer.peer;
	return __kgo_at_most(ret, room ?: len);
}

/* Connect to a text such as "192.0.2.1:80" or "[::1]:80"; see kgo_allow_dial() in libkgo. */
#define kgo_dial(type, address, deadline) kgo_bpf_dial(type, __kgo_text(address), deadline)

__kgo_inline kgo_handle kgo_accept(kgo_handle listener, __s64 deadline)
{
	return __kgo_op(deadline, (__s64 *)NULL, ACCEPT, .handle = listener);
}

__kgo_inline long kgo_shutdown(kgo_handle sock, int how)
{
	return __kgo_do(SHUTDOWN, .handle = sock, .aux = how);
}

__kgo_inline long kgo_set_option(kgo_handle sock, int level, int name, int value)
{
	return __kgo_do(SET_OPTION, .handle = sock, .aux = level, .arg2 = name, .arg = value);
}

__kgo_inline long kgo_local_addr(kgo_handle sock, struct kgo_address *address)
{
	return kgo_bpf_address(sock, false, address);
}

__kgo_inline long kgo_peer_addr(kgo_handle sock, struct kgo_address *address)
{
	return kgo_bpf_address(sock, true, address);
}

__kgo_inline long kgo_fsync(kgo_handle file, bool data_only)
{
	return __kgo_do(FSYNC, .handle = file, .op_flags = data_only ? KGO_FSYNC_DATA_ONLY : 0);
}

/* Copy @limit bytes, or with 0 to the end of @src. Returns how many. */
__kgo_inline long kgo_copy(kgo_handle dst, kgo_handle src, __u64 limit, __s64 deadline)
{
	return __kgo_op(deadline, (__s64 *)NULL, COPY, .handle = dst, .arg = src, .arg2 = limit);
}

/* Copy both ways until both have ended. */
__kgo_inline long kgo_relay(kgo_handle a, kgo_handle b, __s64 deadline)
{
	return __kgo_op(deadline, (__s64 *)NULL, RELAY, .handle = a, .arg = b);
}

/* Returns 0, or -ESHUTDOWN if there is nothing to read and its server is draining. */
__kgo_inline long kgo_wait_readable(kgo_handle file, __s64 deadline)
{
	return kgo_bpf_wait_readable(file, deadline);
}

__kgo_inline bool kgo_draining(kgo_handle conn)
{
	return kgo_bpf_draining(conn) > 0;
}

/*
 * A buffered reader and writer, for the goroutine that made it; or a negative errno.
 * Output is flushed before more input is fetched, and when the goroutine returns.
 * A string that is read from it is good until the next read.
 *
 * Reads fail with -ENODATA at the end of the file, -EPROTO if that comes part way,
 * and -EMSGSIZE for more than the buffer holds. Once a write fails, all later ones do.
 */
typedef long kgo_buf;

/* @size is that of each of its two buffers. */
#define kgo_buf_create(file, size)		kgo_bpf_buf_create(file, size)
#define kgo_buf_destroy(buf)			kgo_bpf_buf_destroy(buf)
/* For all calls on it from now on; at first there is none. */
#define kgo_buf_set_deadline(buf, deadline)	kgo_bpf_buf_set_deadline(buf, deadline)

/* As kgo_wait_readable(), between requests. */
#define kgo_buf_wait_readable(buf)		kgo_bpf_buf_wait_readable(buf)
/* The next line, without its "\n" or "\r\n". */
#define kgo_buf_read_line(buf)			kgo_bpf_buf_read_line(buf)
/* The next @len bytes. */
#define kgo_buf_next(buf, len)			kgo_bpf_buf_peek(buf, len, true)
/* All the unread bytes, once there are at least @len; they stay unread. */
#define kgo_buf_peek(buf, len)			kgo_bpf_buf_peek(buf, len, false)
/* Discard @len bytes, however many. Returns 0. */
#define kgo_buf_skip(buf, len)			kgo_bpf_buf_skip(buf, len)

/* As kgo_read(); and exactly @len bytes, returning 0. */
#define kgo_buf_read(buf, data, len)	  __kgo_buf_read(buf, data, __kgo_room(data), len, false)
#define kgo_buf_read_full(buf, data, len) __kgo_buf_read(buf, data, __kgo_room(data), len, true)

__kgo_inline long __kgo_buf_read(kgo_buf buf, void *data, __u64 room, __u64 len, bool full)
{
	return __kgo_at_most(kgo_bpf_buf_read(buf, data, room ?: len, len, full), room ?: len);
}

/* These return 0. */
#define kgo_buf_write(buf, data, len)						\
	__builtin_choose_expr(__kgo_is_literal(data),				\
			      (long)kgo_bpf_buf_write_str(buf, (__u64)(data), len),	\
			      __kgo_buf_write(buf, data, __kgo_room(data), len))
#define kgo_buf_write_str(buf, text)	kgo_bpf_buf_write_str(buf, __kgo_text(text))
#define kgo_buf_printf(buf, fmt, ...) \
	__kgo_format(kgo_bpf_buf_printf(buf, "" fmt, __kgo_values), __VA_ARGS__)
#define kgo_buf_flush(buf)		kgo_bpf_buf_flush(buf)

__kgo_inline long __kgo_buf_write(kgo_buf buf, const void *data, __u64 room, __u64 len)
{
	return kgo_bpf_buf_write(buf, (void *)data, room ?: len, len);
}

/*
 * Flush, and hand the connection to the process with its unread bytes and a @payload,
 * a text of up to KGO_PAYLOAD_MAX. Returns the result that the process hands it back
 * with, or -EIDRM if the process keeps it.
 */
#define kgo_hand_over(buf, payload, deadline) kgo_bpf_hand_over(buf, __kgo_text(payload), deadline)

#endif /* KGO_BPF_IO_H */
