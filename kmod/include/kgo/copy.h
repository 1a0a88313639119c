/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_COPY_H
#define _KGO_COPY_H

#include <kgo/file.h>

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
 * As with sendfile(), a later write to a source file can change data that a
 * socket has yet to deliver.
 *
 * After a failure, the next read or copy from @src starts with the first byte
 * that was not written. The exceptions are -ENOMEM, and a disk file whose
 * position somebody else has moved meanwhile.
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

#endif /* _KGO_COPY_H */
