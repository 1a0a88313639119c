/* SPDX-License-Identifier: GPL-2.0 */
/* Taking and releasing a lock that nobody waits for. @g is kgo_locker(). */
#ifndef _KGO_SYNC_UNCONTENDED_H
#define _KGO_SYNC_UNCONTENDED_H

#include "sync/waitlist.h"

static __always_inline bool kgo_mutex_grab(struct kgo_mutex *mutex, struct kgo_g *g)
{
	long unlocked = 0;

	if (unlikely(!atomic_long_try_cmpxchg_acquire(&mutex->state, &unlocked, kgo_locker_id(g))))
		return false;
	kgo_locker_count(g, 1);
	return true;
}

static __always_inline bool kgo_mutex_drop(struct kgo_mutex *mutex, struct kgo_g *g)
{
	long id = kgo_locker_id(g);

	if (unlikely(!atomic_long_try_cmpxchg_release(&mutex->state, &id, 0)))
		return false;
	kgo_locker_count(g, -1);
	return true;
}

/* A semaphore's state is negative while it has waiters. */
static __always_inline bool kgo_sem_grab(struct kgo_sem *sem, int n)
{
	int state = atomic_read(&sem->state);

	do {
		if (state < n)
			return false;
	} while (!atomic_try_cmpxchg_acquire(&sem->state, &state, state - n));
	return true;
}

static __always_inline bool kgo_read_lock_grab(struct kgo_rwmutex *rw, struct kgo_g *g)
{
	if (unlikely(!kgo_sem_grab(&rw->sem, 1)))
		return false;
	kgo_locker_count(g, 1);
	return true;
}

/* For a caller that is sure to hold it. */
static __always_inline bool kgo_read_lock_drop(struct kgo_rwmutex *rw, struct kgo_g *g)
{
	int state = atomic_read(&rw->sem.state);

	if (unlikely(state < 0 || !atomic_try_cmpxchg_release(&rw->sem.state, &state, state + 1)))
		return false;
	kgo_locker_count(g, -1);
	return true;
}

#endif /* _KGO_SYNC_UNCONTENDED_H */
