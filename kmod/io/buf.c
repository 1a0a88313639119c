// SPDX-License-Identifier: GPL-2.0
/* The buffered reader and writer. */
#include <linux/slab.h>

#include "io/buf.h"
#include "io/rw.h"

void kgo_buf_init(struct kgo_buf *buf, struct kgo_file *file, void *memory, u32 in_size,
		  u32 out_size)
{
	*buf = (struct kgo_buf){
		.file = file,
		.deadline = KGO_FOREVER,
		.in = memory,
		.out = memory + in_size,
		.in_size = in_size,
		.out_size = out_size,
	};
}
EXPORT_SYMBOL_GPL(kgo_buf_init);

struct kgo_buf *kgo_buf_create(struct kgo_file *file, size_t size)
{
	struct kgo_buf *buf;
	void *memory;

	if (!size || size > KGO_BUF_MAX)
		return ERR_PTR(-EINVAL);
	/* Apart, or the header would double the usual power-of-two allocation. */
	buf = kmalloc(sizeof(*buf), GFP_KERNEL_ACCOUNT);
	memory = kvmalloc(2 * size, GFP_KERNEL_ACCOUNT);
	if (!buf || !memory) {
		kfree(buf);
		kvfree(memory);
		return ERR_PTR(-ENOMEM);
	}
	kgo_buf_init(buf, kgo_file_get(file), memory, size, size);
	return buf;
}
EXPORT_SYMBOL_GPL(kgo_buf_create);

int kgo_buf_destroy(struct kgo_buf *buf)
{
	int err = kgo_buf_flush(buf);

	kgo_file_put(buf->file);
	kvfree(buf->in);
	kfree(buf);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_buf_destroy);

/* Write what has been gathered and then @data, as one write. */
static int write_out(struct kgo_buf *buf, const void *data, size_t len)
{
	struct kvec vecs[] = { { buf->out, buf->out_end }, { (void *)data, len } };
	struct iov_iter iter;
	struct kgo_transfer transfer = { &iter };

	iov_iter_kvec(&iter, ITER_SOURCE, vecs, ARRAY_SIZE(vecs), buf->out_end + len);
	buf->out_end = 0;
	buf->write_error = kgo_write_all(kgo_file_get(buf->file), &transfer, buf->deadline);
	kgo_file_put(buf->file);
	return buf->write_error;
}

/* The caller has a reference to the file. */
static __always_inline int flush(struct kgo_buf *buf)
{
	u32 len = buf->out_end;

	if (len && !buf->write_error) {
		ssize_t ret;

		buf->out_end = 0;
		ret = kgo_write_whole(buf->file, buf->out, len, buf->deadline);
		buf->write_error = min(ret, 0L);
	}
	return buf->write_error;
}

int kgo_buf_flush(struct kgo_buf *buf)
{
	if (buf->write_error || !buf->out_end)
		return buf->write_error;
	kgo_file_get(buf->file);
	flush(buf);
	kgo_file_put(buf->file);
	return buf->write_error;
}
EXPORT_SYMBOL_GPL(kgo_buf_flush);

int kgo_buf_write(struct kgo_buf *buf, const void *data, size_t len)
{
	if (!buf->write_error)
		buf->write_error = kgo_safe_point();
	if (buf->write_error)
		return buf->write_error;
	return kgo_buf_try_write(buf, data, len) ? 0 : write_out(buf, data, len);
}
EXPORT_SYMBOL_GPL(kgo_buf_write);

int kgo_buf_printf(struct kgo_buf *buf, const char *fmt, ...)
{
	size_t room = buf->out_size - buf->out_end;
	va_list args;
	char *text;
	int len;

	if (!buf->write_error)
		buf->write_error = kgo_safe_point();
	if (buf->write_error)
		return buf->write_error;

	va_start(args, fmt);
	len = vsnprintf(buf->out + buf->out_end, room, fmt, args);
	va_end(args);
	if (len < room) {
		buf->out_end += len;
		return 0;
	}

	va_start(args, fmt);
	text = kvasprintf(GFP_KERNEL_ACCOUNT, fmt, args);
	va_end(args);
	buf->write_error = text ? kgo_buf_write(buf, text, len) : -ENOMEM;
	kfree(text);
	return buf->write_error;
}
EXPORT_SYMBOL_GPL(kgo_buf_printf);

/* The peer may be waiting for our output before it sends any more. */
static __always_inline ssize_t flush_and_read(struct kgo_buf *buf, void *data, size_t len)
{
	struct kgo_file *file = kgo_file_get(buf->file);
	ssize_t ret = flush(buf) ?: __kgo_read(file, data, len, buf->deadline);

	kgo_file_put(file);
	return ret;
}

int kgo_buf_wait_readable(struct kgo_buf *buf)
{
	if (kgo_buf_unread(buf))
		return kgo_safe_point();
	return kgo_buf_flush(buf) ?: kgo_wait_readable(buf->file, buf->deadline);
}
EXPORT_SYMBOL_GPL(kgo_buf_wait_readable);

/* Add at least one byte to the unread ones, which may move. */
static __always_inline int fill(struct kgo_buf *buf)
{
	ssize_t got;

	if (buf->in_start) {
		if (kgo_buf_unread(buf))
			memmove(buf->in, buf->in + buf->in_start, kgo_buf_unread(buf));
		buf->in_end -= buf->in_start;
		buf->in_start = 0;
	}
	if (buf->in_end == buf->in_size)
		return -EMSGSIZE;
	got = flush_and_read(buf, buf->in + buf->in_end, buf->in_size - buf->in_end);
	if (got <= 0)
		return got ?: buf->in_end ? -EPROTO : -ENODATA;
	buf->in_end += got;
	return 0;
}

ssize_t kgo_buf_wait_for_line(struct kgo_buf *buf, char **line)
{
	ssize_t len;

	do {
		size_t searched = kgo_buf_unread(buf);
		int err = fill(buf);

		if (err)
			return err;
		len = kgo_buf_try_read_line(buf, searched, line);
	} while (len < 0);
	return len;
}

ssize_t kgo_buf_read_line(struct kgo_buf *buf, char **line)
{
	ssize_t len = kgo_safe_point() ?: kgo_buf_try_read_line(buf, 0, line);

	return len == -EAGAIN ? kgo_buf_wait_for_line(buf, line) : len;
}
EXPORT_SYMBOL_GPL(kgo_buf_read_line);

ssize_t kgo_buf_peek(struct kgo_buf *buf, size_t len, char **data)
{
	int err = len > buf->in_size ? -EMSGSIZE : kgo_safe_point();

	while (!err && kgo_buf_unread(buf) < len)
		err = fill(buf);
	if (err)
		return err;
	*data = buf->in + buf->in_start;
	return kgo_buf_unread(buf);
}
EXPORT_SYMBOL_GPL(kgo_buf_peek);

/* Wait for @least bytes, and consume up to @most, into @data unless that is NULL. */
static ssize_t take(struct kgo_buf *buf, void *data, size_t least, size_t most)
{
	char *from;
	ssize_t len = kgo_buf_peek(buf, least, &from);

	if (len < 0)
		return len;
	len = min_t(size_t, len, most);
	if (data)
		memcpy(data, from, len);
	buf->in_start += len;
	return len;
}

ssize_t kgo_buf_read(struct kgo_buf *buf, void *data, size_t len)
{
	ssize_t got;

	if (data && !kgo_buf_unread(buf) && len >= buf->in_size)
		return flush_and_read(buf, data, len);
	got = take(buf, data, !!len, len);
	return got == -ENODATA ? 0 : got;
}
EXPORT_SYMBOL_GPL(kgo_buf_read);

int kgo_buf_read_full(struct kgo_buf *buf, void *data, size_t len)
{
	ssize_t got;

	if (len <= buf->in_size) {
		got = take(buf, data, len, len);
		return got < 0 ? got : 0;
	}
	for (size_t done = 0; done < len; done += got) {
		got = kgo_buf_read(buf, data ? data + done : NULL, len - done);
		if (got <= 0)
			return got ?: done ? -EPROTO : -ENODATA;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(kgo_buf_read_full);
