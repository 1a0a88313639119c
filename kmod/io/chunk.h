/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_IO_CHUNK_H
#define _KGO_IO_CHUNK_H

#include <linux/bvec.h>
#include <linux/uio.h>

#define KGO_CHUNK_PIECES	60	/* so that a chunk fits a 1 KiB slab object */
#define KGO_CHUNK_MAX		(KGO_CHUNK_PIECES * PAGE_SIZE)	/* what one can always hold */

/*
 * Data on its way through a copy, as references to pages. kgo never writes
 * to them once they are filled, so a socket can take them over as they are.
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

/* Fill the next piece, which must exist, taking over a reference to @page. */
void kgo_chunk_add(struct kgo_chunk *chunk, struct page *page, size_t offset, size_t len);

/* The same with up to @len bytes of new memory. Returns how many, or 0. */
size_t kgo_chunk_grow(struct kgo_chunk *chunk, size_t len);

#endif /* _KGO_IO_CHUNK_H */
