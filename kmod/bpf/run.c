// SPDX-License-Identifier: GPL-2.0
/* Starting a program for the process, and clearing up after any. */
#include <linux/slab.h>

#include "bpf/memory.h"

/* Never open, so that a look-up need not test for an empty slot. */
struct kgo_handle kgo_bpf_no_handle __ro_after_init;

struct kgo_bpf_extras *kgo_bpf_extras(struct kgo_bpf_run *run)
{
	if (!run->extras) {
		run->extras = kzalloc(sizeof(*run->extras), GFP_KERNEL_ACCOUNT);
		run->untidy = true;
	}
	return run->extras;
}

static void uncache(struct kgo_handle *handle)
{
	if (handle != &kgo_bpf_no_handle)
		kgo_handle_put(handle);
}

/* Where @id is in the cache, if it was pushed out of its own slot; else a spare slot, or @own. */
static struct kgo_handle **other_slot(struct kgo_bpf_run *run, u64 id, struct kgo_handle **own)
{
	struct kgo_handle **vacant = own;

	for (int i = 0; i < KGO_BPF_CACHED; i++) {
		if (!READ_ONCE(run->cached[i]->open_as))
			vacant = &run->cached[i];
		else if (run->cached[i]->id == id)
			return &run->cached[i];
	}
	return vacant;
}

struct kgo_handle *kgo_bpf_handle_slow(struct kgo_bpf_run *run, u64 id,
				       const struct kgo_handle_type *type)
{
	struct kgo_handle **own = &run->cached[id % KGO_BPF_CACHED];
	struct kgo_handle **other = other_slot(run, id, own), *handle;

	if (!kgo_handle_is(*other, id, type)) {
		handle = kgo_handle_get(&run->body->user->handles, id, type);
		if (IS_ERR(handle))
			return handle;
		uncache(*other);
		*other = handle;
		run->untidy = true;
	}
	swap(*own, *other);
	return *own;
}

/* Locks go first, since flushing a buffer may wait for a peer. */
static noinline void free_extras(struct kgo_bpf_extras *extras)
{
	kgo_bpf_locks_end(extras);
	if (extras->select)
		kgo_bpf_select_end(extras->select);
	for (unsigned int i = 0; i < extras->nr_blocks; i++) {
		if (extras->blocks[i].is_buf)
			kgo_bpf_buf_end(&extras->blocks[i]);
		else if (extras->blocks[i].data)
			kgo_bpf_block_free(&extras->blocks[i]);
	}
	if (extras->name)
		kgo_handle_close_and_put(extras->name);
	kfree(extras);
}

/* May park. */
void kgo_bpf_tidy(struct kgo_bpf_run *run)
{
	for (int i = 0; i < KGO_BPF_CACHED; i++)
		uncache(run->cached[i]);
	if (run->extras)
		free_extras(run->extras);
}

/* A program names everything by handle, so a server's connection gets one while it runs. */
long kgo_bpf_call(struct kgo_body *common, struct kgo_args *args)
{
	struct kgo_bpf_body *body = kgo_bpf_body_of(common);
	struct kgo_bpf_args context = {
		.arg = args->arg,
		.arg2 = (unsigned long)args->addr,
		.handle = args->handle,
		.deadline = args->deadline,
	};
	struct kgo_handle *conn = NULL;
	long result;

	if (args->conn) {
		conn = kgo_handle_reserve(&body->user->handles);
		if (IS_ERR(conn))
			return PTR_ERR(conn);
		context.conn = kgo_handle_install(kgo_handle_hold(conn), &kgo_file_handle,
						  args->conn);
	}
	result = kgo_bpf_execute(kgo_current_g(), body, args->user_data, &context);
	if (conn)
		kgo_handle_close_and_put(conn);
	args->value = context.value;
	return result;
}
