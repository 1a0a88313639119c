// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "io/leftover.h"
#include "io/poll.h"

/* A copy, since the pages that a socket gave up are charged to nobody. */
struct kgo_leftover {
	struct kgo_leftover *next;
	size_t start, end;
	u8 data[];
};

static void drop_first(struct kgo_file *file)
{
	struct kgo_leftover *first = file->leftover;

	lockdep_assert_held(&file->leftover_lock);
	WRITE_ONCE(file->leftover, first->next);
	kvfree(first);
}

void kgo_leftover_keep(struct kgo_file *file, struct iov_iter *data)
{
	size_t len = iov_iter_count(data);
	struct kgo_leftover *rest;

	/* The bytes have left the source, which is about as much smaller for it. */
	rest = kvmalloc(struct_size(rest, data, len), GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);
	rest->start = 0;
	rest->end = copy_from_iter(rest->data, len, data);

	mutex_lock(&file->leftover_lock);
	rest->next = file->leftover;
	WRITE_ONCE(file->leftover, rest);
	if (kgo_file_closed(file))
		drop_first(file);
	mutex_unlock(&file->leftover_lock);
	kgo_poll_announce_data(file);
}

static long read_first(struct kgo_file *file, struct iov_iter *iter, unsigned int flags)
{
	struct kgo_leftover *first = file->leftover;
	size_t held = first->end - first->start;
	size_t len = min(held, iov_iter_count(iter));
	size_t copied = copy_to_iter(first->data + first->start, len, iter);

	if (copied != len) {
		iov_iter_revert(iter, copied);
		return -EFAULT;
	}
	if (!(flags & MSG_PEEK)) {
		first->start += len;
		if (file->datagrams || len == held)
			drop_first(file);
	}
	return flags & MSG_TRUNC ? held : len;
}

long kgo_leftover_read(struct kgo_file *file, struct iov_iter *iter, unsigned int flags)
{
	long ret;

	mutex_lock(&file->leftover_lock);
	ret = file->leftover ? read_first(file, iter, flags) : -EAGAIN;
	mutex_unlock(&file->leftover_lock);
	return ret;
}

void kgo_leftover_discard(struct kgo_file *file)
{
	mutex_lock(&file->leftover_lock);
	while (file->leftover)
		drop_first(file);
	mutex_unlock(&file->leftover_lock);
}
