/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_IO_H
#define _KGO_IO_H

#include <kgo/select.h>

#include <linux/in.h>
#include <linux/in6.h>
#include <linux/ktime.h>
#include <linux/net.h>
#include <linux/socket.h>
#include <linux/types.h>
#include <linux/uio.h>
#include <linux/un.h>

/**
 * DOC: Files
 *
 * A struct kgo_file is a socket, pipe, eventfd, timerfd, regular file or block
 * device. Any number of goroutines and threads may use one at once.
 *
 * Calls that make a file take a group, which closes the file when it ends if
 * nobody has by then. With NULL, closing it is up to the caller. They fail with
 * -ECANCELED if the group has ended.
 *
 * Besides a safe point's errors and those of the matching system call, every
 * call fails with -EBADF once the file is closed. With the deadline %KGO_NOW a
 * call does what it can without waiting, and otherwise returns -ETIMEDOUT.
 */

struct file;
struct kgo_file;
struct kgo_group;

#define KGO_AT_POS ((loff_t)-1)	/* the offset that means the file's own position */

/**
 * struct kgo_addr - a socket address
 * @sa: its family
 * @in: for AF_INET
 * @in6: for AF_INET6
 * @un: for AF_UNIX
 * @storage: room for any family
 * @len: how many bytes of it count
 */
struct kgo_addr {
	union {
		struct sockaddr sa;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
		struct sockaddr_storage storage;
	};
	int len;
};

/**
 * kgo_addr_parse() - turn text into an address
 * @addr: filled in
 * @text: "192.0.2.1:80", "[2001:db8::1]:80", ":80" for any IPv4 address,
 *	"/path" for a Unix socket, or "@name" for an abstract one
 *
 * Context: Any.
 * Return: 0, -EINVAL or -ENAMETOOLONG.
 */
int kgo_addr_parse(struct kgo_addr *addr, const char *text);

/**
 * kgo_listen() - make a socket that takes connections or datagrams
 * @group: its owner, or NULL
 * @type: SOCK_STREAM, SOCK_DGRAM or SOCK_SEQPACKET
 * @address: as for kgo_addr_parse(); port 0 picks a free one
 *
 * The socket is in the initial network namespace. A TCP one has SO_REUSEADDR,
 * and its connections have TCP_NODELAY.
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_listen(struct kgo_group *group, int type, const char *address);

/**
 * kgo_dial() - make a socket and connect it
 * @group: its owner, or NULL
 * @type: as for kgo_listen()
 * @address: as for kgo_addr_parse()
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_dial(struct kgo_group *group, int type, const char *address,
			  ktime_t deadline);

/**
 * kgo_socket() - make a socket that is neither bound nor connected
 * @group: its owner, or NULL
 * @family: AF_INET, AF_INET6 or AF_UNIX
 * @type: as for kgo_listen()
 *
 * The socket is in the initial network namespace. A TCP one has TCP_NODELAY.
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR().
 */
struct kgo_file *kgo_socket(struct kgo_group *group, int family, int type);

/**
 * kgo_connect() - connect a socket
 * @file: the socket
 * @addr: where to
 * @deadline: when to stop waiting; another call waits on for the same attempt
 *
 * Context: May park.
 * Return: 0.
 */
int kgo_connect(struct kgo_file *file, const struct kgo_addr *addr, ktime_t deadline);

/**
 * kgo_accept() - take the next connection
 * @group: the connection's owner, or NULL
 * @listener: a listening socket
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: the connection, or an ERR_PTR().
 */
struct kgo_file *kgo_accept(struct kgo_group *group, struct kgo_file *listener, ktime_t deadline);

/**
 * kgo_open() - open a regular file, block device or FIFO by name
 * @group: its owner, or NULL
 * @path: as for filp_open()
 * @flags: as for filp_open()
 * @mode: as for filp_open()
 *
 * Context: May park.
 * Return: the file, or an ERR_PTR() as for filp_open() and kgo_file_import().
 */
struct kgo_file *kgo_open(struct kgo_group *group, const char *path, int flags, umode_t mode);

/**
 * kgo_file_import() - use a file that is already open
 * @group: the owner of the result, or NULL
 * @filp: the file; kgo takes a reference of its own
 *
 * Context: Process. May sleep.
 * Return: the file, or an ERR_PTR(): -EOPNOTSUPP unless it is a TCP, UDP or Unix
 * socket, a pipe, an eventfd, a timerfd, a block device, or a regular file that
 * stores data, unlike those of procfs and sysfs.
 */
struct kgo_file *kgo_file_import(struct kgo_group *group, struct file *filp);

/**
 * kgo_file_borrow() - use a socket that stays the caller's
 * @group: the owner of the result, or NULL
 * @sock: a TCP, UDP or Unix socket, with the usual callbacks; it needs no file
 *
 * Once the result is closed kgo no longer touches @sock, which stays open.
 *
 * Context: Process. May sleep.
 * Return: as kgo_file_import().
 */
struct kgo_file *kgo_file_borrow(struct kgo_group *group, struct socket *sock);

/**
 * kgo_file_export() - get at the kernel's file, to install or configure it
 * @file: the file
 *
 * Context: Process.
 * Return: a reference for fput(), or an ERR_PTR(): -EOPNOTSUPP if borrowed.
 */
struct file *kgo_file_export(struct kgo_file *file);

/**
 * kgo_close() - close a file
 * @file: the file, which is freed unless kgo_file_get() keeps it
 *
 * Calls that wait on it fail with -EBADF. Unless the kernel's file has other
 * users it is released now, so a connection's FIN goes at once.
 *
 * Context: Process. May sleep, but never parks.
 */
void kgo_close(struct kgo_file *file);

/**
 * kgo_file_get() - keep a pointer to a file usable after the file is closed
 * @file: the file
 *
 * Needed by whoever may start a call, or be in a select, while another closes
 * the file. Closing it again does nothing.
 *
 * Context: Any.
 * Return: @file.
 */
struct kgo_file *kgo_file_get(struct kgo_file *file);

/**
 * kgo_file_put() - undo kgo_file_get()
 * @file: the file
 *
 * Context: Any but NMI.
 */
void kgo_file_put(struct kgo_file *file);

/**
 * kgo_shutdown() - end one or both directions of a socket
 * @file: the socket
 * @how: SHUT_RD, SHUT_WR or SHUT_RDWR
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_shutdown(struct kgo_file *file, int how);

/**
 * kgo_set_option() - set one of the common socket options
 * @file: the socket
 * @level: SOL_SOCKET, SOL_TCP, SOL_IP or SOL_IPV6
 * @name: SO_KEEPALIVE, SO_RCVBUF, SO_SNDBUF, SO_BROADCAST, SO_LINGER;
 *	TCP_NODELAY, TCP_CORK, TCP_QUICKACK, TCP_KEEPIDLE, TCP_KEEPINTVL,
 *	TCP_KEEPCNT, TCP_USER_TIMEOUT, TCP_NOTSENT_LOWAT; IP_TOS, IP_TTL;
 *	IPV6_TCLASS or IPV6_UNICAST_HOPS
 * @value: as for setsockopt(); for SO_LINGER, 0 to reset the connection on
 *	close, or -1 not to
 *
 * Context: Process. May sleep.
 * Return: 0, or -ENOPROTOOPT for another option.
 */
int kgo_set_option(struct kgo_file *file, int level, int name, int value);

/**
 * kgo_local_addr() - a socket's own address
 * @file: the socket
 * @addr: filled in
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_local_addr(struct kgo_file *file, struct kgo_addr *addr);

/**
 * kgo_peer_addr() - the address of a socket's peer, even after a reset
 * @file: the socket
 * @addr: filled in
 *
 * Context: Process. May sleep.
 * Return: 0.
 */
int kgo_peer_addr(struct kgo_file *file, struct kgo_addr *addr);

/**
 * kgo_read() - wait for data, and read what there is
 * @file: the file
 * @data: where to
 * @len: the most to read
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: how many bytes, or 0 at the end of the file.
 */
ssize_t kgo_read(struct kgo_file *file, void *data, size_t len, ktime_t deadline);

/**
 * kgo_write() - write all of a buffer
 * @file: the file
 * @data: what to write
 * @len: how much
 * @deadline: when to give up
 *
 * Writes to one file take turns, so they never interleave.
 *
 * Context: May park.
 * Return: @len; or, if something stopped it, how many bytes went; or the error,
 * if none did.
 */
ssize_t kgo_write(struct kgo_file *file, const void *data, size_t len, ktime_t deadline);

/**
 * kgo_read_iter() - kgo_read() into any kind of memory, at any offset
 * @file: the file
 * @iter: where to; advanced past what was read
 * @offset: where from, in a regular file or block device, or %KGO_AT_POS
 * @deadline: when to give up. A request that a disk or file system has been
 *	given is waited for regardless.
 *
 * Context: May park.
 * Return: as kgo_read(), or -ESPIPE for an offset in a stream.
 */
ssize_t kgo_read_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		      ktime_t deadline);

/**
 * kgo_write_iter() - kgo_write() from any kind of memory, at any offset
 * @file: the file
 * @iter: what to write; advanced past what was written
 * @offset: as for kgo_read_iter()
 * @deadline: as for kgo_read_iter()
 *
 * Context: May park.
 * Return: as kgo_write(), or -ESPIPE for an offset in a stream.
 */
ssize_t kgo_write_iter(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		       ktime_t deadline);

/**
 * kgo_recv() - read from a socket, with flags and the sender's address
 * @file: the socket
 * @iter: where to; advanced past what was read
 * @flags: any of MSG_PEEK, MSG_WAITALL, and for a datagram's full length MSG_TRUNC
 * @from: if set, receives the sender's address, whose length is 0 if it has none
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_read(). With MSG_WAITALL, a count as kgo_write() gives.
 */
ssize_t kgo_recv(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 struct kgo_addr *from, ktime_t deadline);

/**
 * kgo_send() - write to a socket, with flags and an address
 * @file: the socket
 * @iter: what to write; advanced past what was written
 * @flags: any of MSG_MORE and MSG_EOR
 * @to: if set, where a datagram goes
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: as kgo_write().
 */
ssize_t kgo_send(struct kgo_file *file, struct iov_iter *iter, unsigned int flags,
		 const struct kgo_addr *to, ktime_t deadline);

/**
 * kgo_fsync() - write a regular file or block device out
 * @file: the file
 * @data_only: as fdatasync()
 *
 * Context: May park.
 * Return: 0.
 */
int kgo_fsync(struct kgo_file *file, bool data_only);

/**
 * kgo_wait_readable() - wait until a read or accept would not have to
 * @file: the file
 * @deadline: when to give up
 *
 * A handler calls this between requests, to hear when its server drains.
 *
 * Context: May park.
 * Return: 0, or -ESHUTDOWN if there is nothing to read and kgo_draining().
 */
int kgo_wait_readable(struct kgo_file *file, ktime_t deadline);

/*
 * For select, with a file as the object: ready when a read or accept, or a
 * write, would not wait. A connection that is draining counts as readable.
 */
extern const struct kgo_source kgo_file_readable_source;
extern const struct kgo_source kgo_file_writable_source;

/**
 * kgo_case_readable() - a case of a select, ready when a read or accept would not wait
 * @file: the file
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_readable(struct kgo_file *file)
{
	return kgo_case_source(&kgo_file_readable_source, file);
}

/**
 * kgo_case_writable() - a case of a select, ready when a write would not wait
 * @file: the file
 *
 * Return: the case.
 */
static inline struct kgo_case kgo_case_writable(struct kgo_file *file)
{
	return kgo_case_source(&kgo_file_writable_source, file);
}

/**
 * struct kgo_copy_opts - how to copy, and what came of it; zeroes are kgo_copy()
 * @limit: if not zero, the most bytes to copy
 * @idle_ns: if not zero, the longest that one read or write may wait
 * @shutdown: at the end of the source, shut down the destination for writing,
 *	if it is a socket
 * @write_failed: set if the error came from writing
 * @copied: set to how many bytes were written, also on failure
 */
struct kgo_copy_opts {
	u64 limit;
	u64 idle_ns;
	bool shutdown;
	bool write_failed;
	u64 copied;
};

/**
 * kgo_copy() - copy until the end of the source
 * @dst: where to
 * @src: where from; may be @dst
 * @deadline: when to give up
 *
 * Datagrams keep their boundaries. It holds no buffer while the source is idle.
 *
 * Context: May park.
 * Return: how many bytes.
 */
s64 kgo_copy(struct kgo_file *dst, struct kgo_file *src, ktime_t deadline);

/**
 * kgo_copy_with() - kgo_copy() with options
 * @dst: where to
 * @src: where from
 * @opts: the options, and the results
 * @deadline: when to give up
 *
 * Context: May park.
 * Return: 0 at the end of the source or at the limit.
 */
int kgo_copy_with(struct kgo_file *dst, struct kgo_file *src, struct kgo_copy_opts *opts,
		  ktime_t deadline);

/**
 * kgo_relay() - copy both ways until both have ended
 * @a: one socket
 * @b: the other
 * @deadline: when to give up
 *
 * The end of each direction is passed on as a half-close. Neither is closed.
 *
 * Context: May park.
 * Return: how many bytes, both ways together, or the first error.
 */
s64 kgo_relay(struct kgo_file *a, struct kgo_file *b, ktime_t deadline);

/**
 * struct kgo_buf - a buffered reader and writer, for one goroutine at a time
 * @file: what it reads and writes
 * @deadline: for every call on it; starts as %KGO_FOREVER, and may be changed
 * @in: the input buffer
 * @out: the output buffer
 * @in_size: room at @in
 * @out_size: room at @out
 * @in_start: where the unread bytes start
 * @in_end: where they end
 * @out_end: where the unwritten bytes end
 * @write_error: why a write failed; all later ones fail likewise
 *
 * Output is flushed before more input is fetched, so the replies to pipelined
 * requests leave in one send, and none is held back while the reader waits.
 */
struct kgo_buf {
	struct kgo_file *file;
	ktime_t deadline;
	char *in;
	char *out;
	u32 in_size;
	u32 out_size;
	u32 in_start;
	u32 in_end;
	u32 out_end;
	int write_error;
};

#define KGO_BUF_MAX (16U << 20)	/* largest buffer */

/**
 * kgo_buf_init() - set up a buffered reader and writer in the caller's memory
 * @buf: filled in
 * @file: the file, which must stay usable for as long as @buf is used
 * @memory: @in_size + @out_size bytes
 * @in_size: the longest line or peek
 * @out_size: the most output to gather
 *
 * Context: Any.
 */
void kgo_buf_init(struct kgo_buf *buf, struct kgo_file *file, void *memory, u32 in_size,
		  u32 out_size);

/**
 * kgo_buf_create() - allocate a buffered reader and writer
 * @file: as for kgo_buf_init()
 * @size: of each of its two buffers, from 1 to %KGO_BUF_MAX
 *
 * Context: Process. May sleep.
 * Return: it, or an ERR_PTR() of -EINVAL or -ENOMEM.
 */
struct kgo_buf *kgo_buf_create(struct kgo_file *file, size_t size);

/**
 * kgo_buf_destroy() - flush and free what kgo_buf_create() made
 * @buf: it; its file stays open
 *
 * Context: May park.
 * Return: as kgo_buf_flush().
 */
int kgo_buf_destroy(struct kgo_buf *buf);

/**
 * kgo_buf_read_line() - read up to and including the next newline
 * @buf: the reader
 * @line: receives the line, without its "\n" or "\r\n" and ended by a NUL;
 *	valid until the next read or peek
 *
 * On failure nothing is consumed.
 *
 * Context: May park.
 * Return: its length; -ENODATA at the end of the file, or -EPROTO if that comes
 * inside a line; -EMSGSIZE if the line does not fit the buffer.
 */
ssize_t kgo_buf_read_line(struct kgo_buf *buf, char **line);

/**
 * kgo_buf_peek() - wait for some bytes, and look at them without consuming them
 * @buf: the reader
 * @len: the fewest to wait for; 0 never waits
 * @data: receives where they are; valid until the next read or peek
 *
 * Context: May park.
 * Return: how many there are, at least @len; or errors as kgo_buf_read_line().
 */
ssize_t kgo_buf_peek(struct kgo_buf *buf, size_t len, char **data);

/**
 * kgo_buf_read() - kgo_read() through the buffer
 * @buf: the reader
 * @data: where to
 * @len: the most to read
 *
 * Context: May park.
 * Return: as kgo_read().
 */
ssize_t kgo_buf_read(struct kgo_buf *buf, void *data, size_t len);

/**
 * kgo_buf_read_full() - read an exact number of bytes
 * @buf: the reader
 * @data: where to, or NULL to skip them
 * @len: how many. If they fit the buffer, a failure consumes none.
 *
 * Context: May park.
 * Return: 0; -ENODATA at the end of the file, or -EPROTO if that comes part way.
 */
int kgo_buf_read_full(struct kgo_buf *buf, void *data, size_t len);

/**
 * kgo_buf_write() - add to the output, flushing if it does not fit
 * @buf: the writer
 * @data: what to write
 * @len: how much
 *
 * Context: May park.
 * Return: 0. Failure lasts, so it is enough to check kgo_buf_flush().
 */
int kgo_buf_write(struct kgo_buf *buf, const void *data, size_t len);

/**
 * kgo_buf_printf() - kgo_buf_write() of formatted text
 * @buf: the writer
 * @fmt: as for printk()
 * @...: its arguments
 *
 * Context: May park.
 * Return: as kgo_buf_write().
 */
__printf(2, 3) int kgo_buf_printf(struct kgo_buf *buf, const char *fmt, ...);

/**
 * kgo_buf_flush() - write out what has been gathered
 * @buf: the writer
 *
 * Context: May park.
 * Return: 0, or the first error of any write.
 */
int kgo_buf_flush(struct kgo_buf *buf);

struct kgo_server;

/**
 * typedef kgo_handler_t - the body of a connection's goroutine
 * @conn: the connection, which is closed when this returns; see kgo_peer_addr()
 * @arg: what kgo_serve() was given
 *
 * Return: a negative errno to count as a failure.
 */
typedef long (*kgo_handler_t)(struct kgo_file *conn, void *arg);

/**
 * struct kgo_serve_opts - how to serve; zeroes select the defaults
 * @max_conns: if not zero, accepting pauses while this many are being handled
 * @compact: handlers are compact; see &struct kgo_spawn_opts
 */
struct kgo_serve_opts {
	unsigned int max_conns;
	bool compact;
};

/**
 * struct kgo_server_stats - a snapshot of a server
 * @accepted: connections accepted
 * @failed: handlers that returned an error, other than for being cancelled
 * @accept_errors: times that accepting or spawning failed, and was tried again
 * @active: connections being handled
 */
struct kgo_server_stats {
	u64 accepted;
	u64 failed;
	u64 accept_errors;
	unsigned int active;
};

/**
 * kgo_serve() - start accepting, with a goroutine for each connection
 * @group: where the server's goroutines nest. Cancelling it stops the server,
 *	and ending it destroys the server.
 * @listener: a listening socket, which the server never closes
 * @handler: run for each connection
 * @arg: passed to @handler
 * @opts: the options, or NULL
 *
 * Whatever runs short, the server pauses and tries again. It stops accepting
 * only if it is cancelled or drained, or @listener is closed or shut down.
 *
 * Context: Process. May sleep.
 * Return: the server, or an ERR_PTR(): -ENOTSOCK, -EINVAL if @listener is not
 * listening, or as kgo_spawn().
 */
struct kgo_server *kgo_serve(struct kgo_group *group, struct kgo_file *listener,
			     kgo_handler_t handler, void *arg, const struct kgo_serve_opts *opts);

/**
 * kgo_server_wait() - wait until a server has stopped and its handlers have returned
 * @server: the server
 * @deadline: when to give up
 *
 * Context: May park. Not from a handler.
 * Return: 0 if it was drained, or else why it stopped accepting.
 */
int kgo_server_wait(struct kgo_server *server, ktime_t deadline);

/**
 * kgo_server_drain() - stop a server gracefully
 * @server: the server
 * @deadline: when to cancel the handlers that are left
 *
 * Stops accepting, tells the handlers through kgo_draining() and
 * kgo_wait_readable(), and waits until all have returned.
 *
 * Context: May park. Not from a handler.
 * Return: 0, or -ETIMEDOUT if some had to be cancelled.
 */
int kgo_server_drain(struct kgo_server *server, ktime_t deadline);

/**
 * kgo_draining() - whether a connection's server wants it to finish
 * @conn: the connection
 *
 * Context: Any.
 * Return: true from the start of kgo_server_drain().
 */
bool kgo_draining(const struct kgo_file *conn);

/**
 * kgo_server_stats() - read a server's counters
 * @server: the server
 * @stats: filled in
 *
 * Context: Process.
 */
void kgo_server_stats(struct kgo_server *server, struct kgo_server_stats *stats);

/**
 * kgo_server_destroy() - cancel a server, wait for it and free it, before its group ends
 * @server: the server
 *
 * Context: May park. Not from a handler.
 */
void kgo_server_destroy(struct kgo_server *server);

/**
 * kgo_server_get() - keep a pointer to a server usable after it is destroyed
 * @server: the server
 *
 * Context: Any.
 * Return: @server.
 */
struct kgo_server *kgo_server_get(struct kgo_server *server);

/**
 * kgo_server_put() - undo kgo_server_get()
 * @server: the server
 *
 * Context: Any but NMI.
 */
void kgo_server_put(struct kgo_server *server);

#endif /* _KGO_IO_H */
