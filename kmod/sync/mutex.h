/* SPDX-License-Identifier: GPL-2.0 */
/* Taking and releasing a mutex that nobody else wants. @g is kgo_locker(). */
#ifndef _KGO_SYNC_MUTEX_H
#define _KGO_SYNC_MUTEX_H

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

#endif /* _KGO_SYNC_MUTEX_H */
