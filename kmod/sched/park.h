/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A goroutine's side of the waits in wait.h, inline for the paths where a call
 * and its saved registers would be a large part of the cost.
 */
#ifndef _KGO_SCHED_PARK_H
#define _KGO_SCHED_PARK_H

#include "sched/deadline.h"
#include "sched/idle.h"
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

/* The first half of kgo_wait_on(), for a goroutine that took @lock by kgo_quick_trylock(). */
static __always_inline void kgo_g_enqueue_and_unlock(struct kgo_g *g, struct list_head *waiters,
						     spinlock_t *lock, void *data, unsigned int how)
{
	kgo_g_wait_open(g, how);
	kgo_wait_enqueue(&g->wait, waiters, lock, data, how);
	kgo_quick_unlock(lock);
}

/* kgo_wait_wake() with 0, which it also returns, so that it can be a tail call. */
int kgo_wait_grant(struct kgo_wait *wait);

/* kgo_wait_grant() by a goroutine. Most wake one that is parked, in the same runtime. */
static __always_inline int kgo_g_grant(struct kgo_wait *wait)
{
	struct kgo_g *g = container_of(wait, struct kgo_g, wait);
	const struct kgo_m *m = kgo_this_m();
	struct kgo_p *p = READ_ONCE(m->p);

	if (unlikely(wait->thread || !p || g->rt != m->rt ||
		     /* As in arrive(). Until it has arrived, its M may yet pin it. */
		     !test_bit_acquire(KGO_WAIT_ARRIVED_BIT, &wait->state) || g->pinned_m) ||
	    trace_kgo_ready_enabled())
		return kgo_wait_grant(wait);
	wait->result = 0;
	kgo_set_state(g, KGO_G_RUNNABLE);
	g = kgo_runq_swap_next(p, g);
	return kgo_run_next_is_enough(p, g) ? 0 : kgo_call_for_help(p, g);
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

/* The end of a wait that has been claimed. Returns its result. */
static __always_inline int kgo_g_wait_close(struct kgo_g *g)
{
	/* As in kgo_waiter_remove(). */
	if (unlikely(smp_load_acquire(&g->wait.waiter.lock)))
		kgo_waiter_remove(&g->wait.waiter);
	return g->wait.result;
}

/* kgo_wait_sleep() for the calling goroutine, which also takes its own waiter off any list. */
static __always_inline int kgo_g_sleep(struct kgo_g *g, ktime_t deadline)
{
	return deadline == KGO_FOREVER ? kgo_switch_park(g) : kgo_deadline_park(g, deadline);
}

#endif /* _KGO_SCHED_PARK_H */
