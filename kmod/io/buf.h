/* SPDX-License-Identifier: GPL-2.0 */
/* What a buffered reader and writer can do with no I/O, and so with no safe point. */
#ifndef _KGO_IO_BUF_H
#define _KGO_IO_BUF_H

#include <kgo/buf.h>

#include <linux/string.h>

static inline size_t kgo_buf_unread(const struct kgo_buf *buf)
{
	return buf->in_end - buf->in_start;
}

/* kgo_buf_read_line(), or -EAGAIN. The first @searched unread bytes have no newline. */
static __always_inline ssize_t kgo_buf_try_read_line(struct kgo_buf *buf, size_t searched,
						     char **line)
{
	char *start = buf->in + buf->in_start;
	char *end = memchr(start + searched, '\n', kgo_buf_unread(buf) - searched);

	if (!end)
		return -EAGAIN;
	buf->in_start = end + 1 - buf->in;
	if (end > start && end[-1] == '\r')
		end--;
	*end = '\0';
	*line = start;
	return end - start;
}

/* kgo_buf_write(), if that would succeed without a flush. */
static __always_inline bool kgo_buf_try_write(struct kgo_buf *buf, const void *data, size_t len)
{
	if (buf->write_error || len > buf->out_size - buf->out_end)
		return false;
	memcpy(buf->out + buf->out_end, data, len);
	buf->out_end += len;
	return true;
}

#endif /* _KGO_IO_BUF_H */
