// SPDX-License-Identifier: GPL-2.0
/*
 * The mutex, and the condition and once that are built on it.
 *
 * Handing the mutex to a waiter on every unlock would make each later lock cost
 * a switch, for as long as the queue lasts. So an unlock frees the mutex and
 * wakes one waiter to compete for it. If that one loses, it goes back to the
 * front and asks for the mutex to be handed over.
 */
#include <linux/export.h>

#include "sched/safepoint.h"
#include "sync/uncontended.h"

/*
 * Beside the holder in kgo_mutex.state: the unlock must look for a waiter. It
 * may be clear while one is waking, since that one will set it for the rest.
 */
#define MUTEX_CONTENDED	1L

/* What a waiter is woken with if it does not hold the mutex yet. */
#define MUTEX_COMPETE	1

void kgo_mutex_init(struct kgo_mutex *mutex)
{
	atomic_long_set(&mutex->state, 0);
	kgo_waitlist_init(&mutex->list);
	mutex->waking = false;
}
EXPORT_SYMBOL_GPL(kgo_mutex_init);

static bool mutex_held_by(const struct kgo_mutex *mutex, long id)
{
	return (atomic_long_read(&mutex->state) & ~MUTEX_CONTENDED) == id;
}

static noinline int mutex_lock_slow(struct kgo_mutex *mutex, struct kgo_g *g, unsigned int how,
				    ktime_t deadline)
{
	struct kgo_waitlist *list = &mutex->list;
	long id = kgo_locker_id(g);
	void *hand_to = NULL;
	unsigned long flags;
	long state, want;
	int ret = 0;

	if (mutex_held_by(mutex, id))
		return -EDEADLK;

	spin_lock_irqsave(&list->lock, flags);
	for (;;) {
		state = atomic_long_read(&mutex->state);
		do {
			want = state ?: id;
			if (state || !list_empty(&list->waiters))
				want |= MUTEX_CONTENDED;
		} while (!atomic_long_try_cmpxchg_acquire(&mutex->state, &state, want));
		if (!state) {
			ret = 0;
			break;
		}

		ret = kgo_waitlist_wait(list, &flags, hand_to, how, deadline);
		if (ret != MUTEX_COMPETE)
			break;
		mutex->waking = false;
		hand_to = (void *)id;
		how |= KGO_WAIT_FRONT;
	}
	spin_unlock_irqrestore(&list->lock, flags);
	if (!ret)
		kgo_locker_count(g, 1);
	return ret;
}

/* @g is kgo_locker(). */
static __always_inline int mutex_take(struct kgo_mutex *mutex, struct kgo_g *g, unsigned int how,
				      ktime_t deadline)
{
	return kgo_mutex_grab(mutex, g) ? 0 : mutex_lock_slow(mutex, g, how, deadline);
}

/* Apart, so that the usual case needs no frame. */
static noinline int mutex_lock_attending(struct kgo_mutex *mutex, ktime_t deadline)
{
	return kgo_safe_point_slow() ?: mutex_take(mutex, kgo_locker(), KGO_WAIT_MUTEX, deadline);
}

int kgo_mutex_lock(struct kgo_mutex *mutex, ktime_t deadline)
{
	struct kgo_g *g = kgo_undisturbed_g();

	return likely(g) ? mutex_take(mutex, g, KGO_WAIT_MUTEX, deadline) :
			   mutex_lock_attending(mutex, deadline);
}
EXPORT_SYMBOL_GPL(kgo_mutex_lock);

int kgo_mutex_try_lock(struct kgo_mutex *mutex)
{
	return kgo_mutex_grab(mutex, kgo_locker()) ? 0 : -EAGAIN;
}
EXPORT_SYMBOL_GPL(kgo_mutex_try_lock);

static noinline int mutex_unlock_slow(struct kgo_mutex *mutex, struct kgo_g *g)
{
	struct kgo_waiter *waiter = NULL;
	unsigned long flags;
	long heir = 0;

	if (!mutex_held_by(mutex, kgo_locker_id(g)))
		return -EPERM;

	spin_lock_irqsave(&mutex->list.lock, flags);
	if (!mutex->waking)
		waiter = kgo_waiters_claim(&mutex->list.waiters);
	if (waiter) {
		heir = (long)waiter->data;
		mutex->waking = !heir;
	}
	/* Pairs with the acquire of whoever takes the mutex next. */
	atomic_long_set_release(&mutex->state, heir ? heir | MUTEX_CONTENDED : 0);
	spin_unlock_irqrestore(&mutex->list.lock, flags);
	if (waiter)
		kgo_wait_wake(waiter->wait, heir ? 0 : MUTEX_COMPETE);
	kgo_locker_count(g, -1);
	return 0;
}

int kgo_mutex_unlock(struct kgo_mutex *mutex)
{
	struct kgo_g *g = kgo_locker();

	return kgo_mutex_drop(mutex, g) ? 0 : mutex_unlock_slow(mutex, g);
}
EXPORT_SYMBOL_GPL(kgo_mutex_unlock);

void kgo_mutex_destroy(struct kgo_mutex *mutex)
{
	kgo_waitlist_destroy(&mutex->list, KGO_WAIT_MUTEX);
	if (mutex_held_by(mutex, kgo_locker_id(kgo_locker())))
		kgo_mutex_unlock(mutex);
}
EXPORT_SYMBOL_GPL(kgo_mutex_destroy);

void kgo_cond_init(struct kgo_cond *cond)
{
	spin_lock_init(&cond->lock);
	INIT_LIST_HEAD(&cond->waiters);
}
EXPORT_SYMBOL_GPL(kgo_cond_init);

int kgo_cond_wait(struct kgo_cond *cond, struct kgo_mutex *mutex, ktime_t deadline)
{
	const unsigned int relock = KGO_WAIT_MUTEX | KGO_WAIT_UNCANCELLABLE;
	unsigned long flags;
	int err;

	if (!mutex_held_by(mutex, kgo_locker_id(kgo_locker())))
		return -EPERM;
	err = kgo_safe_point();
	if (err)
		return err;

	/* Whatever ends the wait, this waiter comes back, so the mutex must outlast it. */
	spin_lock_irq(&mutex->list.lock);
	mutex->list.visitors++;
	spin_unlock_irq(&mutex->list.lock);

	/* The mutex's next holder cannot signal until this waiter is on the list. */
	spin_lock_irqsave(&cond->lock, flags);
	kgo_mutex_unlock(mutex);
	err = kgo_wait_on(&cond->waiters, &cond->lock, flags, NULL, KGO_WAIT_COND, deadline);
	if (err != -EIDRM)
		err = mutex_take(mutex, kgo_locker(), relock, KGO_FOREVER) ?: err;

	spin_lock_irq(&mutex->list.lock);
	if (err != -EIDRM && mutex->list.destroyed)
		kgo_locker_count(kgo_locker(), -1);
	err = kgo_waitlist_leave(&mutex->list, err);
	spin_unlock_irq(&mutex->list.lock);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_cond_wait);

void kgo_cond_signal(struct kgo_cond *cond)
{
	struct kgo_waiter *waiter;
	unsigned long flags;

	spin_lock_irqsave(&cond->lock, flags);
	waiter = kgo_waiters_claim(&cond->waiters);
	spin_unlock_irqrestore(&cond->lock, flags);
	if (waiter)
		kgo_wait_wake(waiter->wait, 0);
}
EXPORT_SYMBOL_GPL(kgo_cond_signal);

void kgo_cond_broadcast(struct kgo_cond *cond)
{
	unsigned long flags;

	spin_lock_irqsave(&cond->lock, flags);
	kgo_waiters_wake_all(&cond->waiters, 0);
	spin_unlock_irqrestore(&cond->lock, flags);
}
EXPORT_SYMBOL_GPL(kgo_cond_broadcast);

void kgo_cond_destroy(struct kgo_cond *cond)
{
	kgo_waiters_flush(&cond->waiters, &cond->lock, -EIDRM);
}
EXPORT_SYMBOL_GPL(kgo_cond_destroy);

void kgo_once_init(struct kgo_once *once)
{
	kgo_mutex_init(&once->mutex);
	once->done = false;
}
EXPORT_SYMBOL_GPL(kgo_once_init);

static __always_inline bool once_is_done(const struct kgo_once *once)
{
	/* Pairs with the release below. */
	return smp_load_acquire(&once->done);
}

static noinline long once_do_slow(struct kgo_once *once, long (*fn)(void *arg), void *arg,
				  ktime_t deadline)
{
	long ret = kgo_safe_point();

	if (ret || once_is_done(once))
		return ret ?: once->result;

	ret = mutex_take(&once->mutex, kgo_locker(), KGO_WAIT_ONCE, deadline);
	if (ret)
		return ret;
	if (!once->done) {
		once->result = fn(arg);
		/* Publishes the result, and what @fn did, to the acquire above. */
		smp_store_release(&once->done, true);
	}
	ret = once->result;
	kgo_mutex_unlock(&once->mutex);
	return ret;
}

long kgo_once_do(struct kgo_once *once, long (*fn)(void *arg), void *arg, ktime_t deadline)
{
	if (likely(kgo_undisturbed_g() && once_is_done(once)))
		return once->result;
	return once_do_slow(once, fn, arg, deadline);
}
EXPORT_SYMBOL_GPL(kgo_once_do);

void kgo_once_destroy(struct kgo_once *once)
{
	/* A waiter that has got the mutex is no longer a visitor, but is about to unlock. */
	if (!mutex_take(&once->mutex, kgo_locker(), KGO_WAIT_ONCE | KGO_WAIT_UNCANCELLABLE,
			KGO_FOREVER))
		kgo_mutex_destroy(&once->mutex);
}
EXPORT_SYMBOL_GPL(kgo_once_destroy);
