/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing Ms with Ps, and waking them.
 *
 * No wake-up is lost because of one pattern, on both sides of a full barrier:
 *
 *	who queues a G				who stops looking
 *	  put it in a queue			  make the P idle, stop spinning
 *	  smp_mb()				  smp_mb()
 *	  if a P idles and nobody spins,	  if any queue has a G,
 *	    wake an M				    do as on the left
 *
 * Only one M is woken at a time. It counts as spinning from then on, and wakes
 * the next if it finds a G and sees more.
 */
#ifndef _KGO_SCHED_IDLE_H
#define _KGO_SCHED_IDLE_H

#include "sched/runq.h"

void kgo_wake_slow(struct kgo_runtime *rt);

static __always_inline void __kgo_wake(struct kgo_runtime *rt)
{
	if (READ_ONCE(rt->nr_idle_ps) && !atomic_read(&rt->nr_spinning))
		kgo_wake_slow(rt);
}

/* Call after queueing a G, without rt->lock. Any context but NMI. */
static __always_inline void kgo_wake(struct kgo_runtime *rt)
{
	/* Pairs with the barrier in kgo_wake_if_work(). */
	smp_mb();
	__kgo_wake(rt);
}

void kgo_wake_if_work(struct kgo_runtime *rt, bool count_run_next);
void kgo_wake_restarted(struct kgo_runtime *rt);

bool kgo_spin_begin(struct kgo_m *m);
void kgo_spin_end(struct kgo_m *m);
bool kgo_m_idle(struct kgo_m *m);

void kgo_p_hand_off(struct kgo_m *m);
bool kgo_p_retake(struct kgo_m *m);
void kgo_p_reacquire(struct kgo_m *m);

void kgo_pinned_ready(struct kgo_m *m, bool yielded);
void kgo_pinned_wait(struct kgo_m *m);
void kgo_pinned_give_p(struct kgo_m *m);

void kgo_ready(struct kgo_g *g);
void kgo_ready_remote(struct kgo_g *g, bool due);

#endif /* _KGO_SCHED_IDLE_H */
