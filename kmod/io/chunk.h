/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_IO_CHUNK_H
#define _KGO_IO_CHUNK_H

#include <linux/bvec.h>
#include <linux/uio.h>

struct kgo_file;

#define KGO_CHUNK_PIECES	60	/* so that a chunk fits a 1 KiB slab object */
#define KGO_CHUNK_MAX		(KGO_CHUNK_PIECES * PAGE_SIZE)	/* what one can always hold */

/*
 * Data on its way through a copy, as references to pages. Nothing writes to
 * them once they are filled, so a socket can take them over as they are.
 */
struct kgo_chunk {
	struct iov_iter iter;
	unsigned int count;
	struct bio_vec pieces[KGO_CHUNK_PIECES];
};

/* Returns NULL, or a chunk whose iterator is a destination for @len bytes of new pages. */
struct kgo_chunk *kgo_chunk_alloc(size_t len);
void kgo_chunk_free(struct kgo_chunk *chunk);

/* Make the iterator a source for the first @len bytes. */
void kgo_chunk_filled(struct kgo_chunk *chunk, size_t len);

/*
 * Move up to @max bytes from a plain TCP socket into an empty chunk, by taking
 * its pages. Returns how many, 0 if recvmsg() should deal with what comes next,
 * or an error. For users of @file.
 */
long kgo_chunk_take_from_tcp(struct kgo_chunk *chunk, struct kgo_file *file, size_t max);

#endif /* _KGO_IO_CHUNK_H */
