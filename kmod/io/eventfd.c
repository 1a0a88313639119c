// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to an eventfd. Its own write method takes only user memory; all
 * that the kernel offers besides is to add one.
 */
#include <linux/eventfd.h>

#include "compat.h"
#include "io/rw.h"

static long add_from_user(struct file *filp, const char __user *value)
{
	kgo_nowait_begin();
	return kgo_nowait_end(filp->f_op->write(filp, value, sizeof(u64), NULL));
}

long kgo_try_write_eventfd(struct kgo_file *file, struct iov_iter *iter)
{
	const char __user *user = kgo_iter_user_addr(iter, sizeof(u64));
	struct eventfd_ctx *ctx;
	u64 value;
	int err;

	if (iov_iter_count(iter) != sizeof(value))
		return -EINVAL;
	err = rw_verify_area(WRITE, file->filp, NULL, sizeof(value));
	if (err)
		return err;
	if (!copy_from_iter_full(&value, sizeof(value), iter))
		return -EFAULT;
	if (!kgo_poll_ready(file, WRITE))
		return -EAGAIN;
	if (value != 1)
		return user ? add_from_user(file->filp, user) : -EINVAL;

	ctx = eventfd_ctx_fileget(file->filp);
	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	kgo_eventfd_signal(ctx);
	eventfd_ctx_put(ctx);
	return sizeof(value);
}
