/* SPDX-License-Identifier: GPL-2.0 */
/* What a buffered reader and writer can do with no I/O, and so with no safe point. */
#ifndef _KGO_IO_BUF_H
#define _KGO_IO_BUF_H

#include <kgo/buf.h>

#include <linux/string.h>
#include <asm/word-at-a-time.h>

/* memchr(), which in the kernel takes one byte at a time. */
static __always_inline char *kgo_find_byte(const char *data, u8 byte, size_t len)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const char *end = data + len;
	unsigned long word, bits;

	for (; end - data >= sizeof(word); data += sizeof(word)) {
		__builtin_memcpy(&word, data, sizeof(word));
		word ^= REPEAT_BYTE(byte);
		if (has_zero(word, &bits, &constants)) {
			bits = prep_zero_mask(word, bits, &constants);
			return (char *)data + find_zero(create_zero_mask(bits));
		}
	}
	for (; data < end; data++)
		if ((u8)*data == byte)
			return (char *)data;
	return NULL;
}

static inline size_t kgo_buf_unread(const struct kgo_buf *buf)
{
	return buf->in_end - buf->in_start;
}

/* kgo_buf_read_line(), or -EAGAIN. The first @searched unread bytes have no newline. */
static __always_inline ssize_t kgo_buf_try_read_line(struct kgo_buf *buf, size_t searched,
						     char **line)
{
	char *start = buf->in + buf->in_start;
	char *end = kgo_find_byte(start + searched, '\n', kgo_buf_unread(buf) - searched);

	if (!end)
		return -EAGAIN;
	buf->in_start = end + 1 - buf->in;
	if (end > start && end[-1] == '\r')
		end--;
	*end = '\0';
	*line = start;
	return end - start;
}

/* The rest of kgo_buf_read_line(), once that has failed. This one does I/O. */
ssize_t kgo_buf_wait_for_line(struct kgo_buf *buf, char **line);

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
