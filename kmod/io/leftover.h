/* SPDX-License-Identifier: GPL-2.0 */
/* Data that a copy took from a file and could not write. The next read gets it first. */
#ifndef _KGO_IO_LEFTOVER_H
#define _KGO_IO_LEFTOVER_H

#include "io/file.h"

static inline bool kgo_has_leftover(const struct kgo_file *file)
{
	return unlikely(READ_ONCE(file->leftover));
}

/* Put a copy of @data, or a whole datagram, in front of the file's own. */
void kgo_leftover_keep(struct kgo_file *file, struct iov_iter *data);

/*
 * As a receive that heeds MSG_PEEK and MSG_TRUNC. Returns -EAGAIN if another
 * reader has had it all.
 */
long kgo_leftover_read(struct kgo_file *file, struct iov_iter *iter, unsigned int flags);

/* For a file that has been marked closed. */
void kgo_leftover_discard(struct kgo_file *file);

#endif /* _KGO_IO_LEFTOVER_H */
