/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A goroutine's side of the waits in wait.h, inline for the paths where a call
 * and its saved registers would be a large part of the cost.
 */
#ifndef _KGO_SCHED_PARK_H
#define _KGO_SCHED_PARK_H

#include "sched/safepoint.h"

/*
 * spin_trylock_irq() and spin_unlock_irq() without the calls, for a holder that
 * wakes no task. Where locks are being debugged, the first always fails.
 */
static __always_inline bool kgo_quick_trylock(spinlock_t *lock)
{
	if (IS_ENABLED(CONFIG_DEBUG_SPINLOCK))
		return false;
	local_irq_disable();
	if (likely(arch_spin_trylock(&spinlock_check(lock)->raw_lock)))
		return true;
	local_irq_enable();
	return false;
}

static __always_inline void kgo_quick_unlock(spinlock_t *lock)
{
	arch_spin_unlock(&spinlock_check(lock)->raw_lock);
	local_irq_enable();
}

static __always_inline void __kgo_wait_open(struct kgo_wait *wait, unsigned int how, bool shielded)
{
	if (unlikely(shielded))
		how |= KGO_WAIT_UNCANCELLABLE;
	wait->winner = NULL;
	/* Pairs with the claim, which for cancellation is not under any lock of ours. */
	smp_store_release(&wait->state, how | BIT(KGO_WAIT_OPEN_BIT));
}

static __always_inline void kgo_g_wait_open(struct kgo_g *g, unsigned int how)
{
	__kgo_wait_open(&g->wait, how, g->shields);
}

/* Put an open wait's own waiter on a list, whose lock is held. */
static __always_inline void kgo_wait_enqueue(struct kgo_wait *wait, struct list_head *waiters,
					     spinlock_t *lock, void *data, unsigned int how)
{
	wait->waiter.data = data;
	/* The tail of a list that begins after the head is the front. */
	kgo_waiter_add(&wait->waiter, how & KGO_WAIT_FRONT ? waiters->next : waiters, lock);
}

/* Whether cancellation came too early to find @g's wait open. */
static __always_inline bool kgo_g_missed_cancellation(struct kgo_g *g)
{
	/* Others change only the state's other bits. */
	if (unlikely(data_race(g->wait.state) & KGO_WAIT_UNCANCELLABLE))
		return false;
	if (unlikely(!(g->extras & KGO_G_ENLISTED)))
		kgo_group_enlist(g);
	/* Pairs with the barrier before kgo_wait_cancel(). */
	smp_mb();
	return unlikely(kgo_g_cancelled(g));
}

/* kgo_wait_sleep() for the calling goroutine. */
static __always_inline int kgo_g_sleep(struct kgo_g *g, ktime_t deadline)
{
	if (unlikely(kgo_g_missed_cancellation(g)) && kgo_wait_claim(&g->wait))
		return -ECANCELED;
	if (deadline != KGO_FOREVER) {
		if (deadline <= ktime_get() && kgo_wait_claim(&g->wait))
			return -ETIMEDOUT;
		kgo_alarm_start(&g->deadline, g->rt, deadline);
	}
	kgo_switch_park(kgo_this_m());
	if (deadline != KGO_FOREVER)
		kgo_alarm_stop(&g->deadline);
	return g->wait.result;
}

/* The rest of kgo_wait_on(), once the goroutine is on the list and has dropped the lock. */
static __always_inline int kgo_g_sleep_enqueued(struct kgo_g *g, ktime_t deadline)
{
	int result = kgo_g_sleep(g, deadline);

	/* As in kgo_waiter_remove(). */
	if (unlikely(smp_load_acquire(&g->wait.waiter.lock)))
		kgo_waiter_remove(&g->wait.waiter);
	return result;
}

#endif /* _KGO_SCHED_PARK_H */
