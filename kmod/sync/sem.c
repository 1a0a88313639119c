// SPDX-License-Identifier: GPL-2.0
/*
 * The semaphore, and the read-write mutex that is one. A waiter's data is the
 * number of units that it wants, and it is woken with them already taken.
 */
#include <linux/export.h>

#include "sched/safepoint.h"
#include "sync/uncontended.h"

/*
 * Beside the units in kgo_sem.state, which it makes negative: the list has visitors.
 * The state then changes only under the list's lock. Otherwise no lock is needed.
 */
#define SEM_CONTENDED INT_MIN

void kgo_sem_init(struct kgo_sem *sem, unsigned int count)
{
	kgo_waitlist_init(&sem->list);
	atomic_set(&sem->state, WARN_ON_ONCE(count > KGO_SEM_MAX) ? KGO_SEM_MAX : count);
}
EXPORT_SYMBOL_GPL(kgo_sem_init);

static unsigned int sem_units(const struct kgo_sem *sem)
{
	return atomic_read(&sem->state) & ~SEM_CONTENDED;
}

/* A waiter that has given up can stop this early, but it calls this again as it leaves. */
static void sem_serve(struct kgo_sem *sem)
{
	struct kgo_waiter *first;

	lockdep_assert_held(&sem->list.lock);
	while ((first = list_first_entry_or_null(&sem->list.waiters, struct kgo_waiter, node))) {
		unsigned long n = (unsigned long)first->data;

		if (n > sem_units(sem) || !kgo_waiter_claim(first))
			break;
		atomic_sub(n, &sem->state);
		kgo_wait_wake(first->wait, 0);
	}
}

static noinline int sem_acquire_slow(struct kgo_sem *sem, unsigned long n,
				     enum kgo_wait_reason reason, ktime_t deadline)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&sem->list.lock, flags);
	/* Pairs with the release in sem_release(). */
	atomic_fetch_or_acquire(SEM_CONTENDED, &sem->state);
	if (n <= sem_units(sem) && list_empty(&sem->list.waiters))
		atomic_sub(n, &sem->state);
	else
		err = kgo_waitlist_wait(&sem->list, &flags, (void *)n, reason, deadline);
	if (err)
		sem_serve(sem);
	/* Pairs with the acquire in kgo_sem_grab(). */
	if (!sem->list.visitors)
		atomic_fetch_andnot_release(SEM_CONTENDED, &sem->state);
	spin_unlock_irqrestore(&sem->list.lock, flags);
	return err;
}

static __always_inline int sem_acquire(struct kgo_sem *sem, int n, enum kgo_wait_reason reason,
				       ktime_t deadline)
{
	return likely(kgo_sem_grab(sem, n)) ? 0 : sem_acquire_slow(sem, n, reason, deadline);
}

/* Apart, like rwmutex_lock_slow(), so that the usual case needs no frame. */
static noinline int sem_acquire_attending(struct kgo_sem *sem, int n, ktime_t deadline)
{
	return kgo_safe_point_slow() ?: sem_acquire(sem, n, KGO_WAIT_SEMAPHORE, deadline);
}

int kgo_sem_acquire(struct kgo_sem *sem, unsigned int n, ktime_t deadline)
{
	if (n > KGO_SEM_MAX)
		return -E2BIG;
	return likely(kgo_undisturbed_g()) ? sem_acquire(sem, n, KGO_WAIT_SEMAPHORE, deadline) :
					     sem_acquire_attending(sem, n, deadline);
}
EXPORT_SYMBOL_GPL(kgo_sem_acquire);

int kgo_sem_try_acquire(struct kgo_sem *sem, unsigned int n)
{
	return n > KGO_SEM_MAX || sem_acquire(sem, n, KGO_WAIT_SEMAPHORE, KGO_NOW) ? -EAGAIN : 0;
}
EXPORT_SYMBOL_GPL(kgo_sem_try_acquire);

/* Returns -EAGAIN if the last visitor has left meanwhile. */
static noinline int sem_release_slow(struct kgo_sem *sem, unsigned int n)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&sem->list.lock, flags);
	if (atomic_read(&sem->state) >= 0) {
		err = -EAGAIN;
	} else if (n > KGO_SEM_MAX - sem_units(sem)) {
		err = -EOVERFLOW;
	} else {
		atomic_add(n, &sem->state);
		sem_serve(sem);
	}
	spin_unlock_irqrestore(&sem->list.lock, flags);
	return err;
}

static __always_inline int sem_release(struct kgo_sem *sem, unsigned int n)
{
	for (;;) {
		int state = atomic_read(&sem->state), err;

		if (unlikely(state < 0)) {
			err = sem_release_slow(sem, n);
			if (err != -EAGAIN)
				return err;
		} else if (n > KGO_SEM_MAX - state) {
			return -EOVERFLOW;
		} else if (atomic_try_cmpxchg_release(&sem->state, &state, state + n)) {
			return 0;
		}
	}
}

int kgo_sem_release(struct kgo_sem *sem, unsigned int n)
{
	return sem_release(sem, n);
}
EXPORT_SYMBOL_GPL(kgo_sem_release);

void kgo_sem_destroy(struct kgo_sem *sem)
{
	kgo_waitlist_destroy(&sem->list, KGO_WAIT_SEMAPHORE);
}
EXPORT_SYMBOL_GPL(kgo_sem_destroy);

void kgo_rwmutex_init(struct kgo_rwmutex *rw)
{
	kgo_sem_init(&rw->sem, KGO_SEM_MAX);
	rw->writer = 0;
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_init);

static __always_inline bool rwmutex_is_mine(const struct kgo_rwmutex *rw)
{
	unsigned long writer = READ_ONCE(rw->writer);

	return writer && writer == kgo_locker_id(kgo_locker());
}

/* Record the caller, whose kgo_locker() is @g, as a holder. Returns 0. */
static __always_inline int rwmutex_taken(struct kgo_rwmutex *rw, struct kgo_g *g, bool write)
{
	if (write)
		WRITE_ONCE(rw->writer, kgo_locker_id(g));
	kgo_locker_count(g, 1);
	return 0;
}

static noinline int rwmutex_lock_slow(struct kgo_rwmutex *rw, bool write, ktime_t deadline)
{
	if (rwmutex_is_mine(rw))
		return -EDEADLK;
	return kgo_safe_point() ?:
	       sem_acquire(&rw->sem, write ? KGO_SEM_MAX : 1, KGO_WAIT_RWMUTEX, deadline) ?:
	       rwmutex_taken(rw, kgo_locker(), write);
}

static __always_inline int rwmutex_lock(struct kgo_rwmutex *rw, bool write, ktime_t deadline)
{
	struct kgo_g *g = kgo_undisturbed_g();

	if (likely(g && kgo_sem_grab(&rw->sem, write ? KGO_SEM_MAX : 1)))
		return rwmutex_taken(rw, g, write);
	return rwmutex_lock_slow(rw, write, deadline);
}

int kgo_rwmutex_lock(struct kgo_rwmutex *rw, ktime_t deadline)
{
	return rwmutex_lock(rw, true, deadline);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_lock);

int kgo_rwmutex_read_lock(struct kgo_rwmutex *rw, ktime_t deadline)
{
	return rwmutex_lock(rw, false, deadline);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_read_lock);

int kgo_rwmutex_try_lock(struct kgo_rwmutex *rw)
{
	return kgo_sem_try_acquire(&rw->sem, KGO_SEM_MAX) ?: rwmutex_taken(rw, kgo_locker(), true);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_try_lock);

int kgo_rwmutex_try_read_lock(struct kgo_rwmutex *rw)
{
	return kgo_sem_try_acquire(&rw->sem, 1) ?: rwmutex_taken(rw, kgo_locker(), false);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_try_read_lock);

int kgo_rwmutex_unlock(struct kgo_rwmutex *rw)
{
	if (!rwmutex_is_mine(rw))
		return -EPERM;
	WRITE_ONCE(rw->writer, 0);
	kgo_locker_count(kgo_locker(), -1);
	return kgo_sem_release(&rw->sem, KGO_SEM_MAX);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_unlock);

int kgo_rwmutex_read_unlock(struct kgo_rwmutex *rw)
{
	struct kgo_g *g = kgo_locker();

	/* Readers are not recorded, so this catches only some misuse. */
	if (READ_ONCE(rw->writer) || (g && !g->locks_held) || sem_release(&rw->sem, 1))
		return -EPERM;
	kgo_locker_count(g, -1);
	return 0;
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_read_unlock);

void kgo_rwmutex_destroy(struct kgo_rwmutex *rw)
{
	kgo_waitlist_destroy(&rw->sem.list, KGO_WAIT_RWMUTEX);
	if (rwmutex_is_mine(rw))
		kgo_rwmutex_unlock(rw);
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_destroy);
