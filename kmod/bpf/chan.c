// SPDX-License-Identifier: GPL-2.0
/*
 * Channels and select for BPF goroutines.
 *
 * The verifier cannot check pointers inside an array of cases. So a program adds
 * its cases one by one, each with a copy of its element, then selects, and then
 * takes the element that it received.
 */
#include <linux/slab.h>

#include "bpf/memory.h"
#include "sync/chan.h"
#include "user/op.h"

struct kgo_bpf_select {
	unsigned int count;
	unsigned int room;
	int error;			/* of the first case that could not be added */
	u32 received_size;
	void *received;			/* by the last select, or NULL */
	struct kgo_handle **handles;	/* for each case, NULL or a reference */
	struct kgo_case *cases;		/* a channel's element is allocated */
};

static __always_inline struct kgo_chan *find_chan(struct kgo_bpf_run *run, u64 id, u32 elem_size)
{
	struct kgo_handle *handle = kgo_bpf_handle(run, id, &kgo_chan_handle);
	struct kgo_chan *chan;

	if (IS_ERR(handle))
		return ERR_CAST(handle);
	chan = handle->object;
	return chan->elem_size == elem_size ? chan : ERR_PTR(-EMSGSIZE);
}

/* The channel, if the call needs nothing around it, and so can be a tail call with no frame. */
static __always_inline struct kgo_chan *chan_at_hand(u64 id, u32 elem_size)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_handle *handle = kgo_bpf_cached(run, id, &kgo_chan_handle);
	struct kgo_chan *chan;

	if (!handle || run->guarded)
		return NULL;
	chan = handle->object;
	return chan->elem_size == elem_size ? chan : NULL;
}

static noinline int transfer(u64 id, void *elem, u32 elem_size, ktime_t deadline, bool send)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_chan *chan = find_chan(run, id, elem_size);

	if (IS_ERR(chan))
		return PTR_ERR(chan);
	return kgo_bpf_may_park(run, send ? kgo_chan_send_raw(chan, elem, deadline) :
					    kgo_chan_recv_raw(chan, elem, deadline));
}

static struct kgo_bpf_select *own_select(struct kgo_bpf_run *run)
{
	struct kgo_bpf_extras *extras = kgo_bpf_extras(run);

	if (extras && !extras->select)
		extras->select = kzalloc(sizeof(*extras->select), GFP_KERNEL_ACCOUNT);
	return extras ? extras->select : NULL;
}

static int make_room(struct kgo_bpf_select *select)
{
	unsigned int room = 2 * select->room ?: 4;
	void *grown;

	if (select->count < select->room)
		return 0;
	if (select->count == KGO_SELECT_MAX)
		return -E2BIG;

	grown = krealloc_array(select->cases, room, sizeof(*select->cases), GFP_KERNEL_ACCOUNT);
	if (!grown)
		return -ENOMEM;
	select->cases = grown;
	grown = krealloc_array(select->handles, room, sizeof(*select->handles), GFP_KERNEL_ACCOUNT);
	if (!grown)
		return -ENOMEM;
	select->handles = grown;
	select->room = room;
	return 0;
}

static int add_case(struct kgo_bpf_run *run, struct kgo_bpf_select *select, u32 kind, u64 id,
		    const void *elem, u32 size)
{
	const struct kgo_handle_type *type = kgo_case_type(kind);
	int err = type ? kgo_bpf_charge(run, size) ?: make_room(select) : -EINVAL;
	struct kgo_handle *handle = NULL;
	void *object = NULL, *copy = NULL;

	if (!err && id) {
		handle = kgo_bpf_handle(run, id, type);
		err = PTR_ERR_OR_ZERO(handle);
	}
	if (err)
		return err;

	if (handle && type == &kgo_chan_handle) {
		if (__kgo_chan_elem_size(handle->object) != size)
			return -EMSGSIZE;
		copy = kvmemdup(elem, size, GFP_KERNEL_ACCOUNT);
		if (!copy)
			return -ENOMEM;
	}
	if (handle)
		object = kgo_handle_hold(handle)->object;
	select->handles[select->count] = handle;
	select->cases[select->count++] = kgo_case_of(kind, object, copy);
	return 0;
}

/* Forget the cases, but for what case @chosen received. */
static void clear_cases(struct kgo_bpf_select *select, int chosen)
{
	kvfree(select->received);
	select->received = NULL;
	for (int i = 0; i < select->count; i++) {
		const struct kgo_case *c = &select->cases[i];

		if (i == chosen && c->kind == KGO_CASE_RECV) {
			select->received = c->elem;
			select->received_size = __kgo_chan_elem_size(c->object);
		} else if (c->kind == KGO_CASE_SEND || c->kind == KGO_CASE_RECV) {
			kvfree(c->elem);
		}
		if (select->handles[i])
			kgo_handle_put(select->handles[i]);
	}
	select->count = 0;
	select->error = 0;
}

void kgo_bpf_select_end(struct kgo_bpf_select *select)
{
	clear_cases(select, -1);
	kfree(select->cases);
	kfree(select->handles);
	kfree(select);
}

__bpf_kfunc_start_defs();

__bpf_kfunc int kgo_bpf_chan_send(u64 chan, void *elem, u32 elem__sz, s64 deadline)
{
	struct kgo_chan *found = chan_at_hand(chan, elem__sz);

	return likely(found) ? kgo_chan_send_raw(found, elem, deadline) :
			       transfer(chan, elem, elem__sz, deadline, true);
}

__bpf_kfunc int kgo_bpf_chan_recv(u64 chan, void *elem, u32 elem__sz, s64 deadline)
{
	struct kgo_chan *found = chan_at_hand(chan, elem__sz);

	return likely(found) ? kgo_chan_recv_raw(found, elem, deadline) :
			       transfer(chan, elem, elem__sz, deadline, false);
}

__bpf_kfunc int kgo_bpf_chan_try(u64 chan, void *elem, u32 elem__sz, u32 send)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_chan *found = find_chan(run, chan, elem__sz);

	return PTR_ERR_OR_ZERO(found) ?: kgo_bpf_charge(run, elem__sz) ?:
	       kgo_chan_try(found, send ? KGO_CHAN_SEND : KGO_CHAN_RECV, elem);
}

__bpf_kfunc int kgo_bpf_select_add(u32 kind, u64 handle, void *elem, u32 elem__sz)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select = run ? own_select(run) : NULL;

	if (!run)
		return -EPERM;
	if (!select) {
		run->lost_case = true;
		return -ENOMEM;
	}
	if (!select->error)
		select->error = add_case(run, select, kind, handle, elem, elem__sz);
	return select->error;
}

__bpf_kfunc int kgo_bpf_select(u32 ordered, u32 nowait, s64 deadline, int *status)
{
	unsigned int flags = (ordered ? KGO_SELECT_ORDERED : 0) | (nowait ? KGO_SELECT_NOWAIT : 0);
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select = run ? own_select(run) : NULL;
	int ret, err = 0;

	if (!run)
		return -EPERM;
	if (select && run->lost_case)
		select->error = -ENOMEM;
	run->lost_case = false;
	if (!select)
		return -ENOMEM;
	ret = select->error ?: kgo_bpf_may_park(run, kgo_select_cases(select->cases, select->count,
								      flags, &err, deadline));
	clear_cases(select, err ? -1 : ret);
	*status = err;
	return ret;
}

__bpf_kfunc int kgo_bpf_select_take(void *elem, u32 elem__sz)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select = run && run->extras ? run->extras->select : NULL;

	if (!select || !select->received)
		return run ? -ENODATA : -EPERM;
	if (elem__sz != select->received_size)
		return -EMSGSIZE;
	memcpy(elem, select->received, elem__sz);
	kvfree(select->received);
	select->received = NULL;
	return 0;
}

__bpf_kfunc_end_defs();
