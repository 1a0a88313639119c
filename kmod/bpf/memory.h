/* SPDX-License-Identifier: GPL-2.0 */
/* A BPF goroutine's memory, and the strings that refer to it. */
#ifndef _KGO_BPF_MEMORY_H
#define _KGO_BPF_MEMORY_H

#include <linux/sizes.h>

#include "bpf/run.h"

#define KGO_BPF_WORK_MAX SZ_256K	/* bytes that kfuncs go through between safe points */

/* A string, once it has been checked. It stays put while the goroutine is parked. */
struct kgo_bpf_bytes {
	const char *data;
	long len;	/* or a negative errno */
};

/* A free slot, filled with @size zeroes that strings may refer to and @more that they may not. */
struct kgo_bpf_block *kgo_bpf_block_make(struct kgo_bpf_run *run, u64 size, u64 more);
void kgo_bpf_block_free(struct kgo_bpf_block *block);

long kgo_bpf_rest(struct kgo_bpf_run *run, long result);

/* The string for bytes that the caller knows to be in @block, which is in @slot. */
static inline s64 kgo_bpf_str(u64 slot, const struct kgo_bpf_block *block, const char *data,
			      u64 len)
{
	return slot << KGO_STR_BLOCK_SHIFT | (u64)(data - block->data) << KGO_STR_START_SHIFT | len;
}

static __always_inline bool kgo_bpf_needs_rest(const struct kgo_bpf_run *run)
{
	return unlikely(run->work >= KGO_BPF_WORK_MAX);
}

/*
 * The verifier counts a kfunc as one instruction, however many bytes it goes
 * through. So every so many bytes there is a safe point, whose error replaces @result.
 * Ending a kfunc with this, and not charging first, spares it a frame.
 */
static __always_inline long kgo_bpf_settle(struct kgo_bpf_run *run, long result)
{
	return kgo_bpf_needs_rest(run) ? kgo_bpf_rest(run, result) : result;
}

static __always_inline int kgo_bpf_charge(struct kgo_bpf_run *run, long bytes)
{
	run->work += bytes;
	return kgo_bpf_settle(run, 0);
}

/* The block that @text would be a string in, or NULL. */
static __always_inline const struct kgo_bpf_block *kgo_bpf_block_of(const struct kgo_bpf_run *run,
								    u64 text)
{
	u64 slot = text >> KGO_STR_BLOCK_SHIFT;

	if (slot >= KGO_BPF_BLOCKS_MAX || !run->extras)
		return NULL;
	return &run->extras->blocks[slot % KGO_BPF_BLOCKS_MAX];
}

static __always_inline struct kgo_bpf_bytes kgo_bpf_block_bytes(const struct kgo_bpf_block *block,
								u64 str)
{
	u32 start = str >> KGO_STR_START_SHIFT & KGO_STR_LEN_MASK, len = str & KGO_STR_LEN_MASK;

	if (unlikely(start + len > block->size))
		return (struct kgo_bpf_bytes){ .len = -EFAULT };
	return (struct kgo_bpf_bytes){ block->data + start, len };
}

static __always_inline struct kgo_bpf_bytes kgo_bpf_global_bytes(const struct kgo_bpf_body *body,
								 u64 address, u64 len)
{
	const struct kvec *globals = body->globals, *end = globals + body->nr_globals;

	for (; globals < end; globals++) {
		u64 start = address - (unsigned long)globals->iov_base;
		const char *data = globals->iov_base + start;

		if (start >= globals->iov_len)
			continue;
		/* Not strnlen(), whose call would cost every caller a frame. */
		if (unlikely(len == KGO_TEXT_TO_NUL))
			for (len = 0; len < globals->iov_len - start && data[len]; len++)
				;
		if (len > globals->iov_len - start)
			break;
		return (struct kgo_bpf_bytes){ data, len };
	}
	/* An empty string needs no memory, and an errno is passed on. */
	return (struct kgo_bpf_bytes){ "", !address || IS_ERR_VALUE(address) ? address : -EFAULT };
}

/* Check a "text" argument (see <linux/kgo_bpf.h>), and leave its charge for kgo_bpf_settle(). */
static __always_inline struct kgo_bpf_bytes kgo_bpf_find_text(struct kgo_bpf_run *run, u64 text,
							      u64 len)
{
	const struct kgo_bpf_block *block = kgo_bpf_block_of(run, text);
	struct kgo_bpf_bytes bytes = { .len = -ECANCELED };

	if (unlikely(run->spent))
		return bytes;
	bytes = block ? kgo_bpf_block_bytes(block, text) :
			kgo_bpf_global_bytes(run->body, text, len);
	if (likely(bytes.len >= 0))
		run->work += bytes.len;
	return bytes;
}

/* The same, settled. @run may be NULL. May park. */
struct kgo_bpf_bytes kgo_bpf_text(struct kgo_bpf_run *run, u64 text, u64 len);

#endif /* _KGO_BPF_MEMORY_H */
