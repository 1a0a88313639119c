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
 *
 * Only the Ps in rt->in_play are looked at, so idle ones cost nothing. A P joins when it
 * is given an M or a G. A thief that finds it with neither takes it out, makes a full
 * barrier, and looks again. What others miss meanwhile, the thief sees as it stops spinning.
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

/* After giving @p an M or a G, and a full barrier. */
static __always_inline void kgo_p_enter_play(const struct kgo_p *p)
{
	if (!cpumask_test_cpu(p->cpu, p->rt->in_play))
		cpumask_set_cpu(p->cpu, p->rt->in_play);
}

/* The first CPU from @cpu on whose P is in play, or at least nr_cpu_ids. */
static __always_inline unsigned int kgo_next_in_play(const struct kgo_runtime *rt, unsigned int cpu)
{
	/* Whoever sets a bit that this misses goes on to wake an M. */
	return data_race(find_next_bit(cpumask_bits(rt->in_play), nr_cpu_ids, cpu));
}

void kgo_p_leave_play_if_idle(const struct kgo_p *p);
void kgo_wake_if_work(struct kgo_runtime *rt, bool count_run_next);
void kgo_wake_restarted(struct kgo_runtime *rt);
bool kgo_claim_cpu(struct kgo_runtime *rt);
void kgo_release_cpu(struct kgo_runtime *rt);

bool kgo_spin_begin(struct kgo_m *m);
void kgo_spin_end(struct kgo_m *m);
bool kgo_m_linger(struct kgo_m *m);
bool kgo_m_idle(struct kgo_m *m);

void kgo_p_hand_off(struct kgo_m *m);
bool kgo_p_retake(struct kgo_m *m);
void kgo_p_reacquire(struct kgo_m *m);

void kgo_pinned_ready(struct kgo_m *m, bool yielded);
void kgo_pinned_wait(struct kgo_m *m);
void kgo_pinned_give_p(struct kgo_m *m);

void kgo_ready(struct kgo_g *g);
void kgo_ready_remote(struct kgo_g *g, bool due);

/* Having filled @p's run-next slot, and so pushed out @displaced or NULL. */
static __always_inline bool kgo_run_next_is_enough(const struct kgo_p *p,
						   const struct kgo_g *displaced)
{
	/* If Gs here run only briefly, this one starts sooner than another M could. */
	return !displaced && READ_ONCE(p->quick);
}

static __always_inline void __kgo_call_for_help(struct kgo_p *p, struct kgo_g *displaced)
{
	if (displaced)
		kgo_runq_put(p, displaced);
	kgo_wake(p->rt);
}

int kgo_call_for_help(struct kgo_p *p, struct kgo_g *displaced);

/* Queue @g to run next on the caller's @p, since the caller often parks right after. */
static __always_inline void kgo_run_next(struct kgo_p *p, struct kgo_g *g)
{
	g = kgo_runq_swap_next(p, g);
	if (!kgo_run_next_is_enough(p, g))
		__kgo_call_for_help(p, g);
}

static __always_inline void __kgo_ready(struct kgo_g *g)
{
	struct kgo_p *p = kgo_current_p(g->rt);

	if (unlikely(!p || g->pinned_m))
		return kgo_ready_remote(g, false);
	kgo_set_state(g, KGO_G_RUNNABLE);
	kgo_run_next(p, g);
}

#endif /* _KGO_SCHED_IDLE_H */
