/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What mutexes and semaphores share. Unlike a channel's, their waiters come
 * back to the lock after waking, so destroying one has to wait for them.
 */
#ifndef _KGO_SYNC_WAITLIST_H
#define _KGO_SYNC_WAITLIST_H

#include "sched/g.h"

/* A macro, so that each kind of lock has its own lockdep class. */
#define kgo_waitlist_init(waitlist)			\
do {							\
	struct kgo_waitlist *__list = (waitlist);	\
							\
	spin_lock_init(&__list->lock);			\
	INIT_LIST_HEAD(&__list->waiters);		\
	__list->visitors = 0;				\
	__list->destroyed = false;			\
} while (0)

/* Stop being a visitor. Returns @ret, or -EIDRM if the lock is being destroyed. */
static __always_inline int kgo_waitlist_leave(struct kgo_waitlist *list, int ret)
{
	lockdep_assert_held(&list->lock);
	list->visitors--;
	if (likely(!list->destroyed))
		return ret;

	if (!list->visitors)
		kgo_waiters_wake_all(&list->waiters, -EIDRM);
	return -EIDRM;
}

/* kgo_wait_on() that returns with the lock held again, and with -EIDRM after a destroy. */
static __always_inline int kgo_waitlist_wait(struct kgo_waitlist *list, unsigned long *flags,
					     void *data, unsigned int how, ktime_t deadline)
	__must_hold(&list->lock)
{
	int ret;

	if (unlikely(list->destroyed))
		return -EIDRM;

	list->visitors++;
	ret = kgo_wait_on(&list->waiters, &list->lock, *flags, data, how, deadline);
	spin_lock_irqsave(&list->lock, *flags);
	return kgo_waitlist_leave(list, ret);
}

/* Fail the waiters, which will still come back to the lock before they leave. */
static inline void kgo_waitlist_close(struct kgo_waitlist *list)
{
	unsigned long flags;

	spin_lock_irqsave(&list->lock, flags);
	list->destroyed = true;
	spin_unlock_irqrestore(&list->lock, flags);
	kgo_waiters_flush(&list->waiters, &list->lock, -EIDRM);
}

static inline void kgo_waitlist_destroy(struct kgo_waitlist *list, enum kgo_wait_reason reason)
{
	unsigned long flags;

	might_sleep();
	kgo_waitlist_close(list);

	spin_lock_irqsave(&list->lock, flags);
	while (list->visitors) {
		kgo_wait_on(&list->waiters, &list->lock, flags, NULL,
			    reason | KGO_WAIT_UNCANCELLABLE, KGO_FOREVER);
		spin_lock_irqsave(&list->lock, flags);
	}
	spin_unlock_irqrestore(&list->lock, flags);
}

/* The goroutine that takes or releases a lock, even while it is blocking; or NULL. */
static __always_inline struct kgo_g *kgo_locker(void)
{
	return kgo_current_g() ?: kgo_self();
}

#define KGO_LOCKER_THREAD	2	/* the number is a pid, and not a goroutine's id */
#define KGO_LOCKER_SHIFT	2

/*
 * What a lock records as its holder; bit 0 is clear. An address would not do, since
 * a holder that returns without unlocking leaves its memory to another.
 */
static __always_inline unsigned long kgo_locker_id(const struct kgo_g *g)
{
	if (g)
		return g->id << KGO_LOCKER_SHIFT;
	return (unsigned long)current->pid << KGO_LOCKER_SHIFT | KGO_LOCKER_THREAD;
}

#endif /* _KGO_SYNC_WAITLIST_H */
