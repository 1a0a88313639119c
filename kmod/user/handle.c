// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "user/handle.h"

static unsigned long index_of(u64 id)
{
	return id & KGO_HANDLES_MAX;
}

static struct kgo_handle __rcu **recent_slot(struct kgo_handles *handles, u64 id)
{
	return &handles->recent[id % KGO_HANDLES_RECENT];
}

/* A handle is in the table from when it is reserved, but is open only once installed. */
static bool is_open(const struct kgo_handle *handle)
{
	/* Pairs with the release in kgo_handle_install(). */
	return handle && smp_load_acquire(&handle->open_as);
}

void kgo_handles_init(struct kgo_handles *handles, unsigned int limit)
{
	xa_init_flags(&handles->table, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	handles->limit = limit;
}

struct kgo_handle *kgo_handle_reserve(struct kgo_handles *handles)
{
	struct kgo_handle *handle;
	u32 index;
	int err;

	handle = kzalloc(sizeof(*handle), GFP_KERNEL_ACCOUNT);
	if (!handle)
		return ERR_PTR(-ENOMEM);

	handle->handles = handles;
	refcount_set(&handle->refs, 1);

	xa_lock(&handles->table);
	err = __xa_alloc(&handles->table, &index, handle, XA_LIMIT(1, handles->limit),
			 GFP_KERNEL_ACCOUNT);
	if (!err)
		handle->id = (++handles->generation << KGO_HANDLE_INDEX_BITS | index) & S64_MAX;
	xa_unlock(&handles->table);
	if (err) {
		kfree(handle);
		return ERR_PTR(err == -EBUSY ? -EMFILE : err);
	}

	return handle;
}

long kgo_handle_install(struct kgo_handle *handle, const struct kgo_handle_type *type,
			void *object)
{
	struct kgo_handles *handles = handle->handles;
	u64 id = handle->id;
	bool too_late;

	if (IS_ERR(object)) {
		xa_erase(&handles->table, index_of(id));
		kfree_rcu(handle, rcu);
		return PTR_ERR(object);
	}

	type->get(object);
	handle->type = type;
	handle->object = object;

	xa_lock(&handles->table);
	/* Pairs with is_open(). */
	smp_store_release(&handle->open_as, type);
	rcu_assign_pointer(*recent_slot(handles, id), handle);
	WRITE_ONCE(handles->count, handles->count + 1);
	too_late = handles->closing;
	if (too_late)
		kgo_handle_hold(handle);
	xa_unlock(&handles->table);

	if (too_late)
		kgo_handle_close_and_put(handle);
	return id;
}

struct kgo_handle *kgo_handle_get(struct kgo_handles *handles, u64 id,
				  const struct kgo_handle_type *type)
{
	struct kgo_handle *handle;
	int err = 0;

	rcu_read_lock();
	handle = rcu_dereference(*recent_slot(handles, id));
	if (!handle || handle->id != id)
		handle = xa_load(&handles->table, index_of(id));
	if (!is_open(handle) || handle->id != id)
		err = -EBADF;
	else if (type && handle->type != type)
		err = -EBADFD;
	else if (!refcount_inc_not_zero(&handle->refs))
		err = -EBADF;
	rcu_read_unlock();
	return err ? ERR_PTR(err) : handle;
}

void kgo_handle_put(struct kgo_handle *handle)
{
	if (refcount_dec_and_test(&handle->refs)) {
		handle->type->put(handle->object);
		kfree_rcu(handle, rcu);
	}
}

void *kgo_handle_get_object(struct kgo_handles *handles, u64 id,
			    const struct kgo_handle_type *type)
{
	struct kgo_handle *handle = kgo_handle_get(handles, id, type);
	void *object;

	if (IS_ERR(handle))
		return ERR_CAST(handle);
	object = handle->object;
	type->get(object);
	kgo_handle_put(handle);
	return object;
}

int kgo_handle_close(struct kgo_handle *handle)
{
	struct kgo_handles *handles = handle->handles;
	struct kgo_handle __rcu **recent = recent_slot(handles, handle->id);
	bool removed;

	xa_lock(&handles->table);
	removed = handle->open_as;
	if (removed) {
		if (rcu_access_pointer(*recent) == handle)
			RCU_INIT_POINTER(*recent, NULL);
		__xa_erase(&handles->table, index_of(handle->id));
		WRITE_ONCE(handles->count, handles->count - 1);
		WRITE_ONCE(handle->open_as, NULL);
	}
	xa_unlock(&handles->table);
	if (!removed)
		return -EBADF;

	handle->type->close(handle->object);
	if (kgo_group_disown(&handle->owned))
		kgo_handle_put(handle);
	kgo_handle_put(handle);		/* the table's reference */
	return 0;
}

static void release_owned(struct kgo_owned *owned)
{
	kgo_handle_close_and_put(container_of(owned, struct kgo_handle, owned));
}

int kgo_handle_own(struct kgo_handle *handle, struct kgo_group *group)
{
	int err;

	if (atomic_xchg(&handle->has_owner, 1))
		return -EBUSY;

	err = kgo_group_own(group, &kgo_handle_hold(handle)->owned, release_owned);
	if (err) {
		atomic_set(&handle->has_owner, 0);
		kgo_handle_put(handle);
	}
	return err;
}

void kgo_handles_close_all(struct kgo_handles *handles)
{
	struct kgo_handle *handle;
	unsigned long index;

	xa_lock(&handles->table);
	handles->closing = true;
	xa_unlock(&handles->table);

	rcu_read_lock();
	xa_for_each(&handles->table, index, handle) {
		if (!is_open(handle) || !refcount_inc_not_zero(&handle->refs))
			continue;
		rcu_read_unlock();
		kgo_handle_close_and_put(handle);
		cond_resched();
		rcu_read_lock();
	}
	rcu_read_unlock();
}
