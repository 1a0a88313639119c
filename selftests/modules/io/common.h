/* SPDX-License-Identifier: GPL-2.0 */
/* What the I/O tests share. Files belong to kgo_test_group(). */
#ifndef _KGO_TEST_IO_COMMON_H
#define _KGO_TEST_IO_COMMON_H

#include "kgo_test.h"

#include <linux/fcntl.h>
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/string.h>

#define IO_DIR		"/run/kgo-io"	/* made by wrap.sh */
#define IO_TCP4		"127.0.0.1:0"
#define IO_TCP6		"[::1]:0"
#define IO_UNIX		"@"		/* io_listen() picks the rest of the name */
#define GUARD		kgo_test_deadline()

#define SKIP_UNLESS_DISK() SKIP_IF(!io_have_disk(), "needs a scratch disk")
bool io_have_disk(void);

/* What is written to one end is read from the other. Sockets also work from @b to @a. */
struct io_pair {
	struct kgo_file *a, *b;
};

/* These record a failure, and then return NULL or false. */
struct kgo_file *io_keep(struct kgo_file *file);	/* so that it can be used once closed */
struct kgo_file *io_listen(int type, const char *address);
struct kgo_file *io_dial(struct kgo_file *listener);
bool io_sockets(struct io_pair *pair, int type, const char *address);
bool io_pipe(struct io_pair *pair);
struct kgo_file *io_open(const char *path, int flags);

static inline bool io_tcp(struct io_pair *pair)
{
	return io_sockets(pair, SOCK_STREAM, IO_TCP4);
}

/* The kernel's socket, for as long as @file is open. */
struct socket *io_socket_of(struct kgo_file *file);

/* Wait for @count unread datagrams. Loopback reorders those that different CPUs send. */
bool io_queued(struct kgo_file *file, unsigned int count);

/* Make a socket's buffers small, so that a write of some hundred KiB must wait. */
void io_shrink(struct kgo_file *file);

/* Write until a Unix socket or a pipe is full, and return how much it took. */
size_t io_fill(struct kgo_file *file);

/* Expect to write or read exactly @text. */
bool io_say(struct kgo_file *file, const char *text);
bool io_hear(struct kgo_file *file, const char *text);
bool io_hear_eof(struct kgo_file *file);

/* Bytes that do not repeat; the same at each call. */
void *io_pattern(size_t len);

/* Expect to read @len bytes equal to those at @expected. */
bool io_hear_bytes(struct kgo_file *file, const void *expected, size_t len);

ssize_t io_recv(struct kgo_file *file, void *data, size_t len, unsigned int flags,
		struct kgo_addr *from);
ssize_t io_send(struct kgo_file *file, const void *data, size_t len, const struct kgo_addr *to);

/* Goroutines in kgo_test_group(). The case holds the references. */
struct kgo_g *io_start(kgo_fn_t fn, void *arg, bool compact);
long io_finish(struct kgo_g *g);

static inline bool io_parked(struct kgo_g *g)
{
	return EXPECT_EVENTUALLY(kgo_g_state(g) == KGO_G_WAITING);
}

/* Write from a goroutine, and then shut a socket down for writing or close a pipe. */
struct kgo_g *io_start_writing(struct kgo_file *file, const void *data, size_t len);

/* Have a goroutine call @fn once the caller is waiting. */
void io_once_waiting(kgo_fn_t fn, void *arg);

/* Some such functions, of a file. */
long io_read_byte(void *file);	/* with no deadline; returns it, or -ENODATA at the end */
long io_say_hello(void *file);
long io_close(void *file);

#endif /* _KGO_TEST_IO_COMMON_H */
