// SPDX-License-Identifier: GPL-2.0
/*
 * Locks for BPF goroutines. Nothing makes a program unlock what it locked, so the
 * goroutine keeps a list, and releases what is left on it when the program returns.
 *
 * There is no condition variable, because its wait takes the mutex back even when
 * cancelled, and two programs could deadlock there for good.
 */
#include <linux/slab.h>

#include "bpf/run.h"
#include "sync/uncontended.h"

union lock {
	struct kgo_mutex mutex;
	struct kgo_rwmutex rw;
	struct kgo_sem sem;
};

/* A lock lives as long as its handle, to which every holder and waiter has a reference. */
static void lock_get(void *lock)
{
}

static void lock_put(void *lock)
{
	kfree(lock);
}

static void close_mutex(void *lock)
{
	kgo_waitlist_close(&((union lock *)lock)->mutex.list);
}

static void close_rwmutex(void *lock)
{
	kgo_waitlist_close(&((union lock *)lock)->rw.sem.list);
}

static void close_sem(void *lock)
{
	kgo_waitlist_close(&((union lock *)lock)->sem.list);
}

static const struct kgo_handle_type mutex_handle = { lock_get, lock_put, close_mutex };
static const struct kgo_handle_type rwmutex_handle = { lock_get, lock_put, close_rwmutex };
static const struct kgo_handle_type sem_handle = { lock_get, lock_put, close_sem };

static __always_inline const struct kgo_handle_type *type_of(enum kgo_bpf_lock_kind kind)
{
	if (kind == KGO_LOCK_MUTEX)
		return &mutex_handle;
	return kind == KGO_LOCK_SEM ? &sem_handle : &rwmutex_handle;
}

static union lock *make_lock(enum kgo_bpf_lock_kind kind, unsigned int units)
{
	union lock *lock = kmalloc(sizeof(*lock), GFP_KERNEL_ACCOUNT);

	if (!lock)
		return ERR_PTR(-ENOMEM);
	if (kind == KGO_LOCK_MUTEX)
		kgo_mutex_init(&lock->mutex);
	else if (kind == KGO_LOCK_SEM)
		kgo_sem_init(&lock->sem, units);
	else
		kgo_rwmutex_init(&lock->rw);
	return lock;
}

static int try_take(union lock *lock, enum kgo_bpf_lock_kind kind, unsigned int units)
{
	switch (kind) {
	case KGO_LOCK_MUTEX:
		return kgo_mutex_try_lock(&lock->mutex);
	case KGO_LOCK_WRITE:
		return kgo_rwmutex_try_lock(&lock->rw);
	case KGO_LOCK_READ:
		return kgo_rwmutex_try_read_lock(&lock->rw);
	default:
		return kgo_sem_try_acquire(&lock->sem, units);
	}
}

static int take(union lock *lock, enum kgo_bpf_lock_kind kind, unsigned int units,
		ktime_t deadline)
{
	switch (kind) {
	case KGO_LOCK_MUTEX:
		return kgo_mutex_lock(&lock->mutex, deadline);
	case KGO_LOCK_WRITE:
		return kgo_rwmutex_lock(&lock->rw, deadline);
	case KGO_LOCK_READ:
		return kgo_rwmutex_read_lock(&lock->rw, deadline);
	default:
		return kgo_sem_acquire(&lock->sem, units, deadline);
	}
}

static __always_inline void add_held(struct kgo_bpf_extras *extras, struct kgo_handle *handle,
				     enum kgo_bpf_lock_kind kind)
{
	unsigned int index = extras->nr_held++;

	extras->held_as[index] = kind;
	extras->held[index] = handle;
	kgo_handle_hold(handle);
}

static __always_inline bool is_held_at(const struct kgo_bpf_extras *extras, unsigned int index,
				       u64 lock, enum kgo_bpf_lock_kind kind)
{
	return extras->held[index]->id == lock && extras->held_as[index] == kind;
}

static void release_held(struct kgo_bpf_extras *extras, unsigned int index)
{
	struct kgo_handle *handle = extras->held[index];
	union lock *lock = handle->object;

	if (extras->held_as[index] == KGO_LOCK_MUTEX)
		kgo_mutex_unlock(&lock->mutex);
	else if (extras->held_as[index] == KGO_LOCK_WRITE)
		kgo_rwmutex_unlock(&lock->rw);
	else
		kgo_rwmutex_read_unlock(&lock->rw);
	kgo_handle_put(handle);

	extras->nr_held--;
	extras->held[index] = extras->held[extras->nr_held];
	extras->held_as[index] = extras->held_as[extras->nr_held];
}

void kgo_bpf_locks_end(struct kgo_bpf_extras *extras)
{
	while (extras->nr_held)
		release_held(extras, extras->nr_held - 1);
}

static int check_args(const struct kgo_bpf_run *run, u32 kind, u64 units)
{
	if (!run)
		return -EPERM;
	if (kind > KGO_LOCK_SEM)
		return -EINVAL;
	return units > KGO_SEM_MAX ? -E2BIG : 0;
}

static noinline int lock_any(u64 lock, u32 kind, u64 units, u32 nowait, s64 deadline)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	int err = check_args(run, kind, units);
	struct kgo_bpf_extras *extras = NULL;
	struct kgo_handle *handle;

	if (err)
		return err;
	handle = kgo_bpf_handle(run, lock, type_of(kind));
	if (IS_ERR(handle))
		return PTR_ERR(handle);
	/* A semaphore's units belong to nobody. */
	if (kind != KGO_LOCK_SEM) {
		extras = run->extras ?: kgo_bpf_extras(run);
		if (!extras || extras->nr_held == KGO_BPF_HELD_MAX)
			return extras ? -ENOLCK : -ENOMEM;
	}

	err = nowait || kgo_g_is_quiet() ? try_take(handle->object, kind, units) : -EAGAIN;
	if (err && !nowait)
		err = kgo_bpf_may_park(run, take(handle->object, kind, units, deadline));
	if (!err && extras)
		add_held(extras, handle, kind);
	return err;
}

static noinline int unlock_any(u64 lock, u32 kind, u64 units)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_extras *extras;
	struct kgo_handle *handle;

	if (kind == KGO_LOCK_SEM) {
		handle = kgo_bpf_handle(run, lock, &sem_handle);
		if (IS_ERR(handle))
			return PTR_ERR(handle);
		return units > KGO_SEM_MAX ? -EOVERFLOW :
		       kgo_sem_release(&((union lock *)handle->object)->sem, units);
	}

	extras = run ? run->extras : NULL;
	for (unsigned int i = extras ? extras->nr_held : 0; i--;) {
		if (is_held_at(extras, i, lock, kind)) {
			release_held(extras, i);
			return 0;
		}
	}
	return -EPERM;
}

/* These two deal with a mutex or read lock that nobody waits for, or else do nothing. */
static __always_inline bool lock_at_once(u64 id, enum kgo_bpf_lock_kind kind)
{
	struct kgo_g *g = kgo_bpf_quiet_g();
	struct kgo_bpf_extras *extras = g ? g->bpf->extras : NULL;
	struct kgo_handle *handle;
	union lock *lock;

	if (!extras || extras->nr_held == KGO_BPF_HELD_MAX)
		return false;
	handle = kgo_bpf_slot(g->bpf, id);
	lock = handle->object;
	if (!kgo_handle_is(handle, id, type_of(kind)))
		return false;
	if (kind == KGO_LOCK_MUTEX ? !kgo_mutex_grab(&lock->mutex, g) :
				     !kgo_read_lock_grab(&lock->rw, g))
		return false;
	add_held(extras, handle, kind);
	return true;
}

static __always_inline bool unlock_at_once(u64 id, enum kgo_bpf_lock_kind kind)
{
	const struct kgo_bpf_run *run = kgo_bpf_self();
	struct kgo_bpf_extras *extras = run ? run->extras : NULL;
	struct kgo_handle *handle;
	union lock *lock;
	struct kgo_g *g;

	if (!extras || !extras->nr_held || !is_held_at(extras, extras->nr_held - 1, id, kind))
		return false;
	handle = extras->held[extras->nr_held - 1];
	lock = handle->object;
	g = kgo_this_m()->hot.g;
	if (kind == KGO_LOCK_MUTEX ? !kgo_mutex_drop(&lock->mutex, g) :
				     !kgo_read_lock_drop(&lock->rw, g))
		return false;
	extras->nr_held--;
	kgo_handle_put(handle);
	return true;
}

__bpf_kfunc_start_defs();

__bpf_kfunc long kgo_bpf_lock_make(u32 kind, u64 units)
{
	struct kgo_bpf_run *run = kgo_bpf_self();
	int err = check_args(run, kind, units);
	struct kgo_handle *handle;

	if (err)
		return err;
	handle = kgo_handle_reserve(&run->body->user->handles);
	return PTR_ERR_OR_ZERO(handle) ?:
	       kgo_handle_install(handle, type_of(kind), make_lock(kind, units));
}

__bpf_kfunc int kgo_bpf_lock(u64 lock, u32 kind, u64 units, u32 nowait, s64 deadline)
{
	if (kind == KGO_LOCK_MUTEX ? lock_at_once(lock, KGO_LOCK_MUTEX) :
	    kind == KGO_LOCK_READ && lock_at_once(lock, KGO_LOCK_READ))
		return 0;
	return lock_any(lock, kind, units, nowait, deadline);
}

__bpf_kfunc int kgo_bpf_unlock(u64 lock, u32 kind, u64 units)
{
	if (kind == KGO_LOCK_MUTEX ? unlock_at_once(lock, KGO_LOCK_MUTEX) :
	    kind == KGO_LOCK_READ && unlock_at_once(lock, KGO_LOCK_READ))
		return 0;
	return unlock_any(lock, kind, units);
}

__bpf_kfunc_end_defs();
