/* SPDX-License-Identifier: GPL-2.0 */
/* Regular files and block devices. Callers hold a reference. */
#ifndef _KGO_IO_DISK_H
#define _KGO_IO_DISK_H

#include <linux/fs.h>

#include "io/rw.h"

struct kgo_chunk;

static inline bool kgo_is_direct(const struct file *filp)
{
	return READ_ONCE(filp->f_flags) & O_DIRECT;
}

/* Whether @file is a disk file that no read can finish with at once. Only a hint. */
bool kgo_disk_must_wait(struct kgo_file *file);

/* As kgo_write_all(), in either direction. A read also returns 0 at the end of the file. */
int kgo_disk_transfer(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
		      ktime_t deadline);

/* The same, for a caller that has the turn or an offset. */
int kgo_disk_transfer_at(struct kgo_file *file, struct iov_iter *iter, loff_t offset,
			 ktime_t deadline);

/*
 * Fill an empty chunk with up to @max bytes from the file's position, without
 * copying. Returns how many, 0 if a read should deal with what comes next, or
 * an error.
 */
long kgo_disk_take_pages(struct kgo_file *file, struct kgo_chunk *chunk, size_t max,
			 ktime_t deadline);

#endif /* _KGO_IO_DISK_H */
