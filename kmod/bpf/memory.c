// SPDX-License-Identifier: GPL-2.0
/*
 * Memory beyond BPF's 512 bytes of stack. The verifier cannot tell when a program
 * has finished with a pointer that it was given, so such a block lasts until the
 * program returns.
 */
#include <linux/slab.h>

#include "bpf/memory.h"

static_assert(KGO_BPF_MEMORY_MAX <= KGO_STR_LEN_MASK);
static_assert(!(KGO_BPF_BLOCKS_MAX & (KGO_BPF_BLOCKS_MAX - 1)), "the slot is masked");

struct kgo_bpf_block *kgo_bpf_block_make(struct kgo_bpf_run *run, u64 size, u64 more)
{
	struct kgo_bpf_extras *extras = kgo_bpf_extras(run);
	struct kgo_bpf_block *block;

	if (!size || size > KGO_BPF_MEMORY_MAX)
		return ERR_PTR(-EINVAL);
	if (!extras)
		return ERR_PTR(-ENOMEM);

	for (block = extras->blocks; block->data; block++)
		if (block == &extras->blocks[KGO_BPF_BLOCKS_MAX - 1])
			return ERR_PTR(-ENOBUFS);
	if (kgo_bpf_charge(run, size))
		return ERR_PTR(-ECANCELED);
	block->data = kvmalloc(size + more, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!block->data)
		return ERR_PTR(-ENOMEM);
	memset(block->data, 0, size);
	block->size = size;
	if (block == &extras->blocks[extras->nr_blocks])
		extras->nr_blocks++;
	return block;
}

void kgo_bpf_block_free(struct kgo_bpf_block *block)
{
	kvfree(block->data);
	*block = (struct kgo_bpf_block){};
}

/* After a cancellation the debt stays, so that every later charge fails too. */
long kgo_bpf_rest(struct kgo_bpf_run *run, long result)
{
	int err = kgo_bpf_may_park(run, kgo_check());

	run->work = err ? KGO_BPF_WORK_MAX : 0;
	run->spent = err;
	return err ?: result;
}

struct kgo_bpf_bytes kgo_bpf_text(struct kgo_bpf_run *run, u64 text, u64 len)
{
	struct kgo_bpf_bytes bytes = { .len = -EPERM };

	if (run) {
		bytes = kgo_bpf_find_text(run, text, len);
		bytes.len = kgo_bpf_settle(run, bytes.len);
	}
	return bytes;
}

__bpf_kfunc_start_defs();

__bpf_kfunc char *kgo_bpf_local(u64 key__ign, const u32 rdwr_buf_size)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_block *block;

	if (!run)
		return NULL;
	for (unsigned int i = 0; run->extras && i < run->extras->nr_blocks; i++) {
		block = &run->extras->blocks[i];
		if (block->data && !block->is_buf && block->key == key__ign)
			return rdwr_buf_size <= block->size ? block->data : NULL;
	}

	block = kgo_bpf_block_make(run, rdwr_buf_size, 0);
	if (IS_ERR(block))
		return NULL;
	block->key = key__ign;
	return block->data;
}

__bpf_kfunc s64 kgo_bpf_str_of(u64 data__ign, u64 len)
{
	struct kgo_bpf_run *run = kgo_bpf_self();

	if (!run)
		return -EPERM;
	for (unsigned int i = 0; run->extras && i < run->extras->nr_blocks; i++) {
		const struct kgo_bpf_block *block = &run->extras->blocks[i];
		u64 start = data__ign - (unsigned long)block->data;

		if (start < block->size && len <= block->size - start)
			return kgo_bpf_str(i, block, block->data + start, len);
	}
	return len ? -EFAULT : 0;
}

__bpf_kfunc long kgo_bpf_memcpy(void *to, u32 to__sz, void *from, u32 from__sz, u64 len)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	int err;

	if (!run)
		return -EPERM;
	if (len > min(to__sz, from__sz))
		return -E2BIG;
	err = kgo_bpf_charge(run, len);
	if (err)
		return err;
	memmove(to, from, len);
	return len;
}

__bpf_kfunc_end_defs();
