// SPDX-License-Identifier: GPL-2.0
/* What an M does on its own stack: find a goroutine, run it, and put it away. */
#include <linux/delay.h>

#include "sched/idle.h"
#include "sched/owner.h"
#include "sched/spawn.h"
#include "sched/stack.h"

#define STEAL_ROUNDS		4
/* How long a P may keep its run-next G waiting before a thief takes it. */
#define RUN_NEXT_GRACE_US	3

static __always_inline void new_slice(struct kgo_p *p)
{
	WRITE_ONCE(p->slice, p->slice + 1);
}

/* Returns an inbox's oldest G, and puts the rest in @p's ring. Adds them all to @count. */
static noinline struct kgo_g *take_inbox(struct kgo_p *p, struct llist_head *inbox, u64 *count)
{
	struct llist_node *first = kgo_inbox_take(inbox);
	struct kgo_g *g, *tmp;

	if (!first)
		return NULL;
	++*count;
	if (first->next) {
		kgo_for_each_g_safe(g, tmp, first->next) {
			kgo_runq_put(p, g);
			++*count;
		}
		/* They were in no queue for a moment, so a spinning M may have missed them. */
		kgo_wake(p->rt);
	}
	return kgo_link_to_g(first);
}

static void inbox_to_ring(struct kgo_p *p)
{
	struct kgo_g *g, *tmp;

	kgo_for_each_g_safe(g, tmp, kgo_inbox_take(&p->inbox)) {
		kgo_runq_put(p, g);
		p->counters.inbox_gets++;
	}
}

/*
 * Gs that pass the run-next slot between them share one slice. When it is over,
 * everyone else gets a place in the ring ahead of them.
 */
static noinline void end_slice(struct kgo_p *p)
{
	struct kgo_g *g;

	p->counters.preemptions++;
	new_slice(p);
	inbox_to_ring(p);
	g = kgo_global_get(p, 1);
	if (g)
		kgo_runq_put(p, g);
	g = kgo_runq_get_next(p);
	if (g)
		kgo_runq_put(p, g);
	if (READ_ONCE(p->rt->nr_returning))
		p->poll_at = p->slice;
	kgo_wake_if_work(p->rt, false);
}

/* Look at the queues that a busy ring would starve. May give the P away. */
static noinline struct kgo_g *poll(struct kgo_m *m, struct kgo_p *p)
{
	struct kgo_g *g = kgo_global_empty(p->rt) ? NULL : kgo_global_get(p, 1);

	p->poll_at = p->slice + KGO_POLL_INTERVAL;
	if (!llist_empty(&p->inbox)) {
		inbox_to_ring(p);
		kgo_wake(p->rt);
	}
	if (!READ_ONCE(p->rt->nr_returning))
		return g;
	if (g)
		kgo_runq_put(p, g);
	kgo_pinned_give_p(m);
	return NULL;
}

/* The P's own sources of work, in Go's order. May give the P away. */
static __always_inline struct kgo_g *pick(struct kgo_m *m, struct kgo_p *p)
{
	struct kgo_g *g;

	if (unlikely((s32)(p->slice - p->poll_at) >= 0 || kgo_shuffle(p, 16))) {
		g = poll(m, p);
		if (g)
			goto found;
		if (!m->p)
			return NULL;
	}
	/* These two inherit the slice. */
	if (unlikely(!llist_empty(&p->due))) {
		g = take_inbox(p, &p->due, &p->counters.inbox_gets);
		if (g)
			return g;
	}
	g = kgo_runq_get_next(p);
	if (g)
		return g;

	g = kgo_runq_get(p);
	if (!g && !kgo_global_empty(p->rt))
		g = kgo_global_get(p, KGO_RUNQ_SLOTS / 2);
	if (!g && !llist_empty(&p->inbox))
		g = take_inbox(p, &p->inbox, &p->counters.inbox_gets);
	if (!g) {
		if (READ_ONCE(p->rt->nr_returning))
			kgo_pinned_give_p(m);
		return NULL;
	}
found:
	new_slice(p);
	return g;
}

/* Only if @victim is not about to run it, or a pair of Gs would bounce between Ps. */
static struct kgo_g *steal_run_next(struct kgo_p *victim)
{
	u64 runs = READ_ONCE(victim->counters.runs);

	if (!READ_ONCE(victim->next))
		return NULL;
	if (READ_ONCE(victim->m)) {
		udelay(RUN_NEXT_GRACE_US);
		if (READ_ONCE(victim->counters.runs) != runs)
			return NULL;
	}
	return kgo_runq_get_next(victim);
}

static struct kgo_g *steal_from(struct kgo_p *p, struct kgo_p *victim, bool last_round)
{
	u64 *stolen = &p->counters.stolen;
	struct kgo_g *g;

	g = kgo_runq_steal(p, victim) ?: take_inbox(p, &victim->due, stolen) ?:
	    take_inbox(p, &victim->inbox, stolen);
	if (!g && last_round) {
		g = steal_run_next(victim);
		*stolen += !!g;
	}
	return g;
}

static struct kgo_g *steal(struct kgo_p *p, bool last_round)
{
	const struct kgo_runtime *rt = p->rt;
	unsigned int start = kgo_random(p, rt->nr_procs);

	for (unsigned int i = 0; i < rt->nr_procs; i++) {
		struct kgo_p *victim = rt->ps[(start + i) % rt->nr_procs];
		struct kgo_g *g = victim == p ? NULL : steal_from(p, victim, last_round);

		if (g) {
			p->counters.steals++;
			new_slice(p);
			return g;
		}
	}
	return NULL;
}

/* Returns whether the M may go on looking for work with the P that it has. */
static bool attend(struct kgo_m *m)
{
	if (!kgo_m_attend(m))
		return false;
	if (kgo_slice_is_over(m->p))
		end_slice(m->p);
	return true;
}

/* Returns a G, with the M holding a P; or NULL for the M to exit. */
static noinline struct kgo_g *find_runnable(struct kgo_m *m)
{
	unsigned int round = 0;
	struct kgo_g *g;

	for (;;) {
		if (m->p && attend(m)) {
			g = pick(m, m->p);
			if (g)
				break;
			if (m->p && round++ < STEAL_ROUNDS && kgo_spin_begin(m)) {
				g = steal(m->p, round == STEAL_ROUNDS);
				if (g)
					break;
				continue;
			}
		}
		if (!kgo_m_idle(m))
			return NULL;
		round = 0;
	}
	if (m->spinning)
		kgo_spin_end(m);
	return g;
}

/* Keep the M for @g alone. Its P goes first, since @g can be woken as soon as it is pinned. */
static noinline void pin(struct kgo_m *m, struct kgo_g *g)
{
	WARN(!g->thread_locks && lockdep_depth(current),
	     "kgo: a goroutine parked with a lock held\n");
	kgo_p_hand_off(m);
	m->pinned_g = g;
	g->pinned_m = m;
}

static __always_inline bool needs_its_m(const struct kgo_m *m, const struct kgo_g *g)
{
	return g->thread_locks || kgo_task_state_changed(m);
}

static __always_inline void park(struct kgo_m *m, struct kgo_g *g)
{
	kgo_set_state(g, KGO_G_WAITING);
	if (unlikely(needs_its_m(m, g)))
		pin(m, g);
	/* See arrive() in wait.c. */
	if (unlikely(test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &g->wait.state)))
		kgo_ready(g);
}

static __always_inline void yield_to_others(struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_p *p = READ_ONCE(m->p);

	kgo_set_state(g, KGO_G_RUNNABLE);
	/* Before @g is queued, or it might be the one that is let in from the global queue. */
	if (p && unlikely(kgo_slice_is_over(p)))
		end_slice(p);
	if (unlikely(needs_its_m(m, g))) {
		pin(m, g);
		kgo_pinned_ready(m, true);
		return;
	}
	kgo_global_put(m->rt, g);
	kgo_wake(m->rt);
}

/* Returns whether @g can go straight on, on this M. */
static noinline bool call_on_g0(struct kgo_m *m, struct kgo_g *g)
{
	/* The description is on the G's stack. */
	struct kgo_call call = *m->call;

	kgo_home_release(g->home);
	kgo_blocking_call(m, g, call);
	if (!needs_its_m(m, g) && kgo_m_attend(m) && !kgo_slice_is_over(m->p))
		return true;
	yield_to_others(m, g);
	return false;
}

static __always_inline void finish(struct kgo_m *m, struct kgo_g *g)
{
	if (WARN_ONCE(m->blocked_g, "kgo: a goroutine returned before kgo_exit_blocking()\n"))
		kgo_blocking_end(m, g);
	if (unlikely(kgo_task_state_changed(m)))
		kgo_task_state_reset(m);
	if (g->compact)
		kgo_home_move_out(g);
	else
		kgo_stack_put(m, g->stack);
	g->stack = NULL;
	kgo_g_finish(m, g);
}

/* With @g's home held. */
static __always_inline bool move_in(struct kgo_m *m, struct kgo_g *g)
{
	return likely(g->home->resident == g) || kgo_home_move_in(m, g);
}

/* Make @g's stack ready to switch to. Otherwise @g will be made runnable again later. */
static __always_inline bool enter_stack(struct kgo_m *m, struct kgo_g *g)
{
	if (!g->compact) {
		if (g->stack)
			return true;
		g->stack = kgo_stack_get(m);
		if (likely(g->stack)) {
			kgo_context_init(&g->context, g->stack, kgo_g_main);
			return true;
		}
	} else if (!g->home) {
		if (likely(kgo_home_settle(m, g, kgo_g_main)))
			return true;
	} else if (unlikely(!kgo_home_try_hold(g->home)) && !kgo_home_hold_or_queue(g)) {
		return false;
	} else if (move_in(m, g)) {
		return true;
	}
	kgo_sysmon_retry(g);
	return false;
}

static __always_inline void leave_stack(struct kgo_g *g)
{
	if (g->compact)
		kgo_home_release(g->home);
}

static __always_inline void account(struct kgo_p *p, struct kgo_g *g)
{
	WRITE_ONCE(p->counters.runs, p->counters.runs + 1);
	g->p = p;
}

/* Wait until the M's pinned G can run, and enter its stack. */
static noinline struct kgo_g *resume_pinned(struct kgo_m *m)
{
	struct kgo_g *g = m->pinned_g;

	kgo_pinned_wait(m);
	m->pinned_g = NULL;
	g->pinned_m = NULL;
	account(m->p, g);
	/* This M has nothing else to do, and sleeping hands its P off. */
	while (g->compact && !(kgo_home_try_hold(g->home) && move_in(m, g)))
		schedule_timeout_idle(1);
	return g;
}

/* Run @g until it gives up the M. Returns it if it is to run again at once. */
static __always_inline struct kgo_g *run(struct kgo_m *m, struct kgo_g *g)
{
	if (unlikely(kgo_owner_creds_changed(m)))
		kgo_owner_update_creds(m);
	kgo_set_state(g, KGO_G_RUNNING);
	m->hot.g = g;
	kgo_context_switch(&m->g0, &g->context);
	m->hot.g = NULL;

	if (m->action == KGO_YIELD) {
		leave_stack(g);
		yield_to_others(m, g);
	} else if (m->action == KGO_PARK) {
		leave_stack(g);
		park(m, g);
	} else if (likely(m->action == KGO_EXIT)) {
		finish(m, g);
	} else if (call_on_g0(m, g)) {
		return g;
	}
	return NULL;
}

void kgo_schedule(struct kgo_m *m)
{
	struct kgo_g *g = NULL;

	for (;;) {
		/* An M that has no P always has the flag set. */
		if (likely(!g && !READ_ONCE(m->hot.attention)))
			g = pick(m, m->p);

		if (unlikely(!g) && m->pinned_g) {
			g = resume_pinned(m);
		} else {
			g = g ?: find_runnable(m);
			if (unlikely(!g))
				return;
			account(m->p, g);
			if (unlikely(!enter_stack(m, g))) {
				g = NULL;
				continue;
			}
		}
		g = run(m, g);
	}
}
