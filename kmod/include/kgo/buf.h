/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_BUF_H
#define _KGO_BUF_H

#include <kgo/file.h>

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
 * kgo_buf_wait_readable() - unless there is unread input, flush and wait for some
 * @buf: the reader
 *
 * A handler calls this between requests, to hear when its server drains.
 *
 * Context: May park.
 * Return: as kgo_wait_readable() or kgo_buf_flush().
 */
int kgo_buf_wait_readable(struct kgo_buf *buf);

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

#endif /* _KGO_BUF_H */
