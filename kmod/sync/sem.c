// SPDX-License-Identifier: GPL-2.0
/*
 * The semaphore, and the read-write mutex that is one. A waiter's data is the
 * number of units that it wants, and it is woken with them already taken.
 */
#include <linux/export.h>

#include "sync/waitlist.h"

void kgo_sem_init(struct kgo_sem *sem, unsigned int count)
{
	kgo_waitlist_init(&sem->list);
	sem->count = WARN_ON_ONCE(count > KGO_SEM_MAX) ? KGO_SEM_MAX : count;
}
EXPORT_SYMBOL_GPL(kgo_sem_init);

/* A waiter that has given up can stop this early, but it calls this again as it leaves. */
static void sem_serve(struct kgo_sem *sem)
{
	struct kgo_waiter *first;

	lockdep_assert_held(&sem->list.lock);
	while ((first = list_first_entry_or_null(&sem->list.waiters, struct kgo_waiter, node))) {
		unsigned long n = (unsigned long)first->data;

		if (n > sem->count || !kgo_waiter_claim(first))
			break;
		sem->count -= n;
		kgo_wait_wake(first->wait, 0);
	}
}

static bool sem_take(struct kgo_sem *sem, unsigned int n)
{
	lockdep_assert_held(&sem->list.lock);
	if (n > sem->count || !list_empty(&sem->list.waiters))
		return false;
	sem->count -= n;
	return true;
}

static int sem_acquire(struct kgo_sem *sem, unsigned long n, enum kgo_wait_reason reason,
		       ktime_t deadline)
{
	int err = kgo_safe_point();
	unsigned long flags;

	if (err)
		return err;

	spin_lock_irqsave(&sem->list.lock, flags);
	if (!sem_take(sem, n)) {
		err = kgo_waitlist_wait(&sem->list, &flags, (void *)n, reason, deadline);
		if (err)
			sem_serve(sem);
	}
	spin_unlock_irqrestore(&sem->list.lock, flags);
	return err;
}

int kgo_sem_acquire(struct kgo_sem *sem, unsigned int n, ktime_t deadline)
{
	return n > KGO_SEM_MAX ? -E2BIG : sem_acquire(sem, n, KGO_WAIT_SEMAPHORE, deadline);
}
EXPORT_SYMBOL_GPL(kgo_sem_acquire);

int kgo_sem_try_acquire(struct kgo_sem *sem, unsigned int n)
{
	unsigned long flags;
	bool taken;

	spin_lock_irqsave(&sem->list.lock, flags);
	taken = sem_take(sem, n);
	spin_unlock_irqrestore(&sem->list.lock, flags);
	return taken ? 0 : -EAGAIN;
}
EXPORT_SYMBOL_GPL(kgo_sem_try_acquire);

int kgo_sem_release(struct kgo_sem *sem, unsigned int n)
{
	unsigned long flags;
	int err = -EOVERFLOW;

	spin_lock_irqsave(&sem->list.lock, flags);
	if (n <= KGO_SEM_MAX - sem->count) {
		sem->count += n;
		sem_serve(sem);
		err = 0;
	}
	spin_unlock_irqrestore(&sem->list.lock, flags);
	return err;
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

static bool rwmutex_is_mine(const struct kgo_rwmutex *rw)
{
	return READ_ONCE(rw->writer) == kgo_locker_id(kgo_locker());
}

/* Record the caller as a holder, unless its attempt failed with @err. */
static int rwmutex_taken(struct kgo_rwmutex *rw, bool write, int err)
{
	struct kgo_g *g = kgo_locker();

	if (err)
		return err;
	if (write)
		WRITE_ONCE(rw->writer, kgo_locker_id(g));
	kgo_locker_count(g, 1);
	return 0;
}

static int rwmutex_lock(struct kgo_rwmutex *rw, bool write, ktime_t deadline)
{
	unsigned int units = write ? KGO_SEM_MAX : 1;

	if (rwmutex_is_mine(rw))
		return -EDEADLK;
	return rwmutex_taken(rw, write, sem_acquire(&rw->sem, units, KGO_WAIT_RWMUTEX, deadline));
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
	return rwmutex_taken(rw, true, kgo_sem_try_acquire(&rw->sem, KGO_SEM_MAX));
}
EXPORT_SYMBOL_GPL(kgo_rwmutex_try_lock);

int kgo_rwmutex_try_read_lock(struct kgo_rwmutex *rw)
{
	return rwmutex_taken(rw, false, kgo_sem_try_acquire(&rw->sem, 1));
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
	if (READ_ONCE(rw->writer) || (g && !g->locks_held) || kgo_sem_release(&rw->sem, 1))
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
