// SPDX-License-Identifier: GPL-2.0
/*
 * Select for BPF goroutines.
 *
 * The verifier cannot check pointers inside an array of cases. So a program adds
 * its cases one by one, each with a copy of its element, then selects, and then
 * takes the element that it received. A loop adds the same cases every time, so
 * each position keeps what it had.
 */
#include <linux/slab.h>

#include "bpf/memory.h"
#include "sync/chan.h"
#include "user/op.h"

struct position {
	struct kgo_handle *handle;	/* NULL, or a reference */
	void *elem;			/* with room for @size bytes */
	u32 size;
	u32 kind;
	u64 word;			/* is that room, if it is enough */
};

struct kgo_bpf_select {
	unsigned int count;
	unsigned int room;		/* in both arrays */
	int error;			/* of the first case that could not be added */
	const struct position *received;	/* by the last select, or NULL */
	struct position *positions;
	struct kgo_case *cases;
};

static struct kgo_bpf_select *own_select(struct kgo_bpf_run *run)
{
	struct kgo_bpf_extras *extras = kgo_bpf_extras(run);

	if (extras && !extras->select)
		extras->select = kzalloc(sizeof(*extras->select), GFP_KERNEL_ACCOUNT);
	return extras ? extras->select : NULL;
}

static __always_inline struct kgo_bpf_select *select_at_hand(const struct kgo_bpf_run *run)
{
	return run && run->extras ? run->extras->select : NULL;
}

static void bind_case(struct kgo_bpf_select *select, unsigned int index)
{
	struct position *position = &select->positions[index];
	void *object = position->handle ? position->handle->object : NULL;

	if (position->elem && position->size <= sizeof(position->word))
		position->elem = &position->word;
	select->cases[index] = kgo_case_of(position->kind, object, position->elem);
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
	grown = krealloc_array(select->positions, room, sizeof(*select->positions),
			       GFP_KERNEL_ACCOUNT);
	if (!grown)
		return -ENOMEM;
	select->positions = grown;
	/* Their words have moved. */
	for (unsigned int i = 0; i < select->room; i++)
		bind_case(select, i);
	while (select->room < room)
		select->positions[select->room++] = (struct position){};
	return 0;
}

static void vacate(struct position *position)
{
	if (position->handle)
		kgo_handle_put(position->handle);
	if (position->elem != &position->word)
		kvfree(position->elem);
	*position = (struct position){};
}

/* Make the next position ready for this case. */
static int occupy(struct kgo_bpf_run *run, struct kgo_bpf_select *select, u32 kind, u64 id,
		  u32 size)
{
	const struct kgo_handle_type *type = kgo_case_type(kind);
	int err = type ? make_room(select) : -EINVAL;
	struct kgo_handle *handle = NULL;
	struct position *position;
	void *elem = NULL;

	if (!err && id) {
		handle = kgo_bpf_handle(run, id, type);
		err = PTR_ERR_OR_ZERO(handle);
	}
	if (err)
		return err;

	position = &select->positions[select->count];
	if (handle && type == &kgo_chan_handle) {
		if (__kgo_chan_elem_size(handle->object) != size)
			return -EMSGSIZE;
		elem = size > sizeof(position->word) ? kvmalloc(size, GFP_KERNEL_ACCOUNT) :
						       &position->word;
		if (!elem)
			return -ENOMEM;
	}
	vacate(position);
	*position = (struct position){ handle ? kgo_handle_hold(handle) : NULL, elem, size, kind };
	bind_case(select, select->count);
	return 0;
}

static __always_inline bool next_is_ready(const struct kgo_bpf_select *select, u32 kind, u64 id,
					  u32 size)
{
	const struct position *position = &select->positions[select->count];

	return select->count < select->room && position->handle && position->handle->id == id &&
	       position->kind == kind && position->size == size &&
	       READ_ONCE(position->handle->open_as);
}

static __always_inline void add_case(struct kgo_bpf_select *select, const void *elem)
{
	const struct position *position = &select->positions[select->count++];

	select->received = NULL;
	if (position->kind == KGO_ON_SEND && position->elem)
		kgo_elem_copy(position->elem, elem, position->size);
}

static noinline int add_case_slowly(u32 kind, u64 id, const void *elem, u32 size)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select = run ? own_select(run) : NULL;

	if (!run)
		return -EPERM;
	if (!select) {
		run->lost_case = true;
		return -ENOMEM;
	}
	select->received = NULL;
	if (!select->error)
		select->error = kgo_bpf_charge(run, size);
	if (!select->error && !next_is_ready(select, kind, id, size))
		select->error = occupy(run, select, kind, id, size);
	if (!select->error)
		add_case(select, elem);
	return select->error;
}

void kgo_bpf_select_end(struct kgo_bpf_select *select)
{
	for (unsigned int i = 0; i < select->room; i++)
		vacate(&select->positions[i]);
	kfree(select->cases);
	kfree(select->positions);
	kfree(select);
}

__bpf_kfunc_start_defs();

__bpf_kfunc int kgo_bpf_select_add(u32 kind, u64 handle, void *elem, u32 elem__sz)
{
	struct kgo_bpf_select *select = select_at_hand(kgo_bpf_self());

	/* A word is too little to charge for. */
	if (unlikely(!select || elem__sz > sizeof(u64) ||
		     !next_is_ready(select, kind, handle, elem__sz)))
		return add_case_slowly(kind, handle, elem, elem__sz);
	add_case(select, elem);
	return select->error;
}

__bpf_kfunc int kgo_bpf_select(u32 ordered, u32 nowait, s64 deadline, int *status)
{
	unsigned int flags = (ordered ? KGO_SELECT_ORDERED : 0) | (nowait ? KGO_SELECT_NOWAIT : 0);
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select;
	int ret, err = 0;

	if (!run)
		return -EPERM;
	select = select_at_hand(run) ?: own_select(run);
	ret = !select || run->lost_case ? -ENOMEM : select->error;
	run->lost_case = false;
	if (!select)
		return ret;

	ret = ret ?: kgo_bpf_may_park(run, kgo_select_cases(select->cases, select->count, flags,
							    &err, deadline));
	select->received = ret >= 0 && !err && select->positions[ret].kind == KGO_ON_RECV ?
			   &select->positions[ret] : NULL;
	select->count = 0;
	select->error = 0;
	*status = err;
	return ret;
}

__bpf_kfunc int kgo_bpf_select_take(void *elem, u32 elem__sz)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_select *select = select_at_hand(run);

	if (!select || !select->received)
		return run ? -ENODATA : -EPERM;
	if (elem__sz != select->received->size)
		return -EMSGSIZE;
	kgo_elem_copy(elem, select->received->elem, elem__sz);
	select->received = NULL;
	return 0;
}

__bpf_kfunc_end_defs();
