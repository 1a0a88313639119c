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

int kgo_bpf_rest(struct kgo_bpf_run *run);
struct kgo_bpf_bytes kgo_bpf_global_text(struct kgo_bpf_run *run, u64 address, u64 len);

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
 * through. So every so many bytes there is a safe point, whose error this returns.
 */
static __always_inline int kgo_bpf_charge(struct kgo_bpf_run *run, long bytes)
{
	run->work += bytes;
	return kgo_bpf_needs_rest(run) ? kgo_bpf_rest(run) : 0;
}

static __always_inline struct kgo_bpf_bytes kgo_bpf_charged(struct kgo_bpf_run *run,
							    const char *data, long len)
{
	return (struct kgo_bpf_bytes){ data, kgo_bpf_charge(run, len) ?: len };
}

/* Check and charge a "text" argument; see <linux/kgo_bpf.h>. @run may be NULL. May park. */
static __always_inline struct kgo_bpf_bytes kgo_bpf_text(struct kgo_bpf_run *run, u64 text, u64 len)
{
	u32 start = text >> KGO_STR_START_SHIFT & KGO_STR_LEN_MASK;
	u64 slot = text >> KGO_STR_BLOCK_SHIFT;
	const struct kgo_bpf_block *block;

	if (unlikely(!run))
		return (struct kgo_bpf_bytes){ .len = -EPERM };
	if (slot >= KGO_BPF_BLOCKS_MAX || !run->extras)
		return kgo_bpf_global_text(run, text, len);

	block = &run->extras->blocks[slot % KGO_BPF_BLOCKS_MAX];
	len = text & KGO_STR_LEN_MASK;
	if (unlikely(start + len > block->size))
		return (struct kgo_bpf_bytes){ .len = -EFAULT };
	return kgo_bpf_charged(run, block->data + start, len);
}

#endif /* _KGO_BPF_MEMORY_H */
