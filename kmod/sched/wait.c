// SPDX-License-Identifier: GPL-2.0
/* Sleeping and waking. wait.h states the protocol. */
#include <linux/sched/signal.h>

#include "sched/census.h"
#include "sched/idle.h"
#include "sched/park.h"

struct kgo_wait *kgo_wait_open(struct kgo_wait *spare, unsigned int how)
{
	struct kgo_g *g = kgo_current_g();

	if (g) {
		kgo_g_wait_open(g, how);
		return &g->wait;
	}
	spare->thread = current;
	/* It may be a goroutine that is blocking. */
	g = kgo_self();
	__kgo_wait_open(spare, how, g && g->shields);
	return spare;
}

/* The thread can return and exit once it sees the bit. */
static noinline void wake_thread(struct kgo_wait *wait)
{
	struct task_struct *thread = wait->thread;

	rcu_read_lock();
	test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &wait->state);
	wake_up_process(thread);
	rcu_read_unlock();
}

/*
 * A goroutine can be woken before it has left its stack. So its M, once it has
 * switched away, and the waker each set the ARRIVED bit, and the second of them
 * makes it runnable. Returns the goroutine if that is the caller.
 */
static __always_inline struct kgo_g *arrive(struct kgo_wait *wait, int result,
					    enum kgo_wake_route route)
{
	wait->result = result;
	if (unlikely(wait->thread)) {
		wake_thread(wait);
		return NULL;
	}
	trace_kgo_ready(container_of(wait, struct kgo_g, wait), route);
	/* Pairs with test_and_set_bit() in put_parked(). */
	if (likely(test_bit_acquire(KGO_WAIT_ARRIVED_BIT, &wait->state)) ||
	    test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &wait->state))
		return container_of(wait, struct kgo_g, wait);
	return NULL;
}

void kgo_wait_wake(struct kgo_wait *wait, int result)
{
	struct kgo_g *g = arrive(wait, result, KGO_WAKE_NEXT);

	if (g)
		__kgo_ready(g);
}

int kgo_wait_grant(struct kgo_wait *wait)
{
	kgo_wait_wake(wait, 0);
	return 0;
}

void kgo_wait_complete(struct kgo_wait *wait, int result)
{
	struct kgo_g *g = arrive(wait, result, KGO_WAKE_INBOX);

	if (g)
		kgo_ready_remote(g, false);
}

/*
 * If @g is parked, keep it so until kgo_wait_release(). Taking back the ARRIVED bit
 * makes it look to wakers as if it had yet to leave its stack.
 */
bool kgo_wait_hold(struct kgo_g *g)
{
	const unsigned long parked = BIT(KGO_WAIT_OPEN_BIT) | BIT(KGO_WAIT_ARRIVED_BIT);
	unsigned long state = READ_ONCE(g->wait.state);

	return (state & parked) == parked &&
	       try_cmpxchg(&g->wait.state, &state, state & ~BIT(KGO_WAIT_ARRIVED_BIT));
}

void kgo_wait_release(struct kgo_g *g)
{
	if (test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &g->wait.state))
		kgo_ready_remote(g, false);
}

/* End @g's wait with @result, if it has one open whose "how" is @how under @mask. */
bool kgo_wait_interrupt(struct kgo_g *g, unsigned int mask, unsigned int how, int result)
{
	const unsigned long open = BIT(KGO_WAIT_OPEN_BIT);
	unsigned long state = READ_ONCE(g->wait.state);

	do {
		if ((state & (mask | open)) != (how | open))
			return false;
	} while (!try_cmpxchg(&g->wait.state, &state, state & ~open));
	kgo_wait_wake(&g->wait, result);
	return true;
}

/* The caller has set a cancellation flag that @g will see, and made a full barrier. */
void kgo_wait_cancel(struct kgo_g *g)
{
	if (!kgo_wait_interrupt(g, KGO_WAIT_UNCANCELLABLE, 0, -ECANCELED))
		kgo_blocking_interrupt(g);
}

/* End the wait that @g has open, if any, from its alarm. */
void kgo_wait_expire(struct kgo_g *g)
{
	if (kgo_wait_claim(&g->wait) && arrive(&g->wait, -ETIMEDOUT, KGO_WAKE_DUE))
		kgo_ready_remote(g, true);
}

static noinline int thread_sleep(struct kgo_wait *wait, ktime_t deadline)
{
	unsigned int state = READ_ONCE(wait->state) & KGO_WAIT_UNCANCELLABLE ?
			     TASK_IDLE : TASK_INTERRUPTIBLE;
	int err = 0;

	for (;;) {
		set_current_state(state);
		/* Pairs with test_and_set_bit() in wake_thread(). */
		if (test_bit_acquire(KGO_WAIT_ARRIVED_BIT, &wait->state)) {
			err = wait->result;
			break;
		}
		if (signal_pending_state(state, current))
			err = kgo_self() ? -ECANCELED : -EINTR;
		if (err) {
			if (kgo_wait_claim(wait))
				break;
			/* Someone else won, and is about to wake us. */
			state = TASK_UNINTERRUPTIBLE;
			deadline = KGO_FOREVER;
			err = 0;
		} else if (deadline == KGO_FOREVER) {
			schedule();
		} else if (deadline <= 0 || !schedule_hrtimeout(&deadline, HRTIMER_MODE_ABS)) {
			err = -ETIMEDOUT;
		}
	}
	__set_current_state(TASK_RUNNING);
	return err;
}

int kgo_wait_sleep(struct kgo_wait *wait, ktime_t deadline)
{
	if (unlikely(wait->thread))
		return thread_sleep(wait, deadline);
	return kgo_g_sleep(container_of(wait, struct kgo_g, wait), deadline);
}

/* Apart, to keep a struct kgo_wait out of goroutines' frames. */
static noinline int thread_wait_on(struct list_head *waiters, spinlock_t *lock,
				   unsigned long irq_flags, void *data, unsigned int how,
				   ktime_t deadline) __releases(lock)
{
	struct kgo_wait wait;
	int result;

	wait.waiter.wait = kgo_wait_open(&wait, how);
	kgo_wait_enqueue(&wait, waiters, lock, data, how);
	spin_unlock_irqrestore(lock, irq_flags);
	result = thread_sleep(&wait, deadline);
	kgo_waiter_remove(&wait.waiter);
	return result;
}

int kgo_wait_on(struct list_head *waiters, spinlock_t *lock, unsigned long irq_flags,
		void *data, unsigned int how, ktime_t deadline) __releases(lock)
{
	struct kgo_g *g;

	/* This case is for interrupts too. */
	if (unlikely(deadline == KGO_NOW)) {
		spin_unlock_irqrestore(lock, irq_flags);
		return -ETIMEDOUT;
	}
	g = kgo_current_g();
	if (unlikely(!g))
		return thread_wait_on(waiters, lock, irq_flags, data, how, deadline);

	kgo_g_wait_open(g, how);
	kgo_wait_enqueue(&g->wait, waiters, lock, data, how);
	spin_unlock_irqrestore(lock, irq_flags);
	return kgo_g_sleep(g, deadline);
}

/*
 * Interrupts are off from taking the pointer until the unlock, so that
 * kgo_waiters_flush() can spin for this from any context.
 */
void kgo_waiter_remove(struct kgo_waiter *waiter)
{
	unsigned long flags;
	spinlock_t *lock; /* the object's */

	/* Pairs with xchg() in evict(), after which it does not touch the waiter. */
	if (!smp_load_acquire(&waiter->lock))
		return;
	local_irq_save(flags);
	lock = xchg(&waiter->lock, NULL);
	if (lock) {
		spin_lock(lock);
		list_del(&waiter->node);
		spin_unlock(lock);
	}
	local_irq_restore(flags);
}

/* Unlink a waiter that lost, unless its sleeper is already on the way to do so. */
static void evict(struct kgo_waiter *waiter)
{
	struct list_head *prev = waiter->node.prev;

	/* The waiter can be gone right after the xchg, so this has to come first. */
	list_del(&waiter->node);
	if (!xchg(&waiter->lock, NULL))
		list_add(&waiter->node, prev);
}

/* Evicting the losers keeps many wake-ups after a mass cancellation linear. */
struct kgo_waiter *kgo_waiters_claim_slow(struct list_head *waiters)
{
	struct kgo_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, waiters, node) {
		if (kgo_waiter_claim(waiter))
			return waiter;
		evict(waiter);
	}
	return NULL;
}

void kgo_waiters_wake_all(struct list_head *waiters, int result)
{
	struct kgo_waiter *waiter;

	while ((waiter = kgo_waiters_claim(waiters)))
		kgo_wait_wake(waiter->wait, result);
}

void kgo_waiters_flush(struct list_head *waiters, spinlock_t *lock, int result)
{
	for (;;) {
		struct kgo_waiter *waiter;
		unsigned long flags;
		bool empty;

		spin_lock_irqsave(lock, flags);
		waiter = list_first_entry_or_null(waiters, struct kgo_waiter, node);
		if (waiter && !kgo_waiter_claim(waiter)) {
			evict(waiter);
			waiter = NULL;
		}
		empty = list_empty(waiters);
		spin_unlock_irqrestore(lock, flags);
		if (waiter)
			kgo_wait_wake(waiter->wait, result);
		if (empty)
			return;
		cpu_relax();
	}
}
