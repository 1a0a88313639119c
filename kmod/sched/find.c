// SPDX-License-Identifier: GPL-2.0
/* Finding a goroutine to run, when that takes more than kgo_pick(). */
#include <linux/delay.h>

#include "sched/find.h"

#define STEAL_ROUNDS		4
/* The Ps that a round looks at, but for the last, which looks at all in play. */
#define STEAL_SAMPLE		1
/* How long a P may keep its run-next G waiting before a thief takes it. */
#define RUN_NEXT_GRACE_US	3

/* Returns an inbox's oldest G, and puts the rest in @p's ring. Adds them all to @count. */
struct kgo_g *kgo_take_inbox(struct kgo_p *p, struct llist_head *inbox, u64 *count)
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

static void inbox_to_ring(struct kgo_p *p, struct llist_head *inbox)
{
	struct kgo_g *g, *tmp;

	kgo_for_each_g_safe(g, tmp, kgo_inbox_take(inbox)) {
		kgo_runq_put(p, g);
		p->counters.inbox_gets++;
	}
}

/* A G whose deadline has come runs next, unless that would take it past an earlier one. */
struct kgo_g *kgo_take_due(struct kgo_p *p)
{
	u32 tail = p->tail;
	struct kgo_g *g = NULL;

	if (p->due_end - READ_ONCE(p->head) - 1 < KGO_RUNQ_SLOTS) {
		inbox_to_ring(p, &p->due);
		kgo_wake(p->rt);
	} else {
		g = kgo_take_inbox(p, &p->due, &p->counters.inbox_gets);
	}
	if (p->tail != tail)
		p->due_end = p->tail;
	return g;
}

/*
 * Gs that pass the run-next slot between them share one slice. When it is over,
 * everyone else gets a place in the ring ahead of them.
 */
void kgo_end_slice(struct kgo_p *p)
{
	struct kgo_g *g;

	p->counters.preemptions++;
	kgo_new_slice(p);
	inbox_to_ring(p, &p->inbox);
	preempt_disable();
	g = kgo_global_get(p, 1);
	preempt_enable();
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
struct kgo_g *kgo_poll_queues(struct kgo_m *m, struct kgo_p *p)
{
	struct kgo_g *g = kgo_global_empty(p->rt) ? NULL : kgo_global_get(p, 1);

	p->poll_at = p->slice + KGO_POLL_INTERVAL;
	if (!llist_empty(&p->inbox)) {
		inbox_to_ring(p, &p->inbox);
		kgo_wake(p->rt);
	}
	if (!READ_ONCE(p->rt->nr_returning))
		return g;
	if (g)
		kgo_runq_put(p, g);
	kgo_pinned_give_p(m);
	return NULL;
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

	p->counters.steal_tries++;
	g = kgo_runq_steal(p, victim) ?: kgo_take_inbox(p, &victim->due, stolen) ?:
	    kgo_take_inbox(p, &victim->inbox, stolen);
	if (!g && last_round) {
		g = steal_run_next(victim);
		*stolen += !!g;
	}
	return g;
}

/* Try the Ps in play whose CPUs are from @cpu to before @end, while there are @looks left. */
static struct kgo_g *steal_among(struct kgo_p *p, unsigned int cpu, unsigned int end,
				 unsigned int *looks, bool last_round)
{
	u64 stolen = p->counters.stolen;

	for (; *looks && (cpu = kgo_next_in_play(p->rt, cpu)) < end; cpu++) {
		struct kgo_p *victim = p->rt->p_by_cpu[cpu];
		struct kgo_g *g;

		if (victim == p)
			continue;
		--*looks;
		g = steal_from(p, victim, last_round);
		kgo_p_leave_play_if_idle(victim);
		if (g) {
			trace_kgo_steal(p, victim, p->counters.stolen - stolen);
			p->counters.steals++;
			kgo_new_slice(p);
			return g;
		}
	}
	return NULL;
}

static struct kgo_g *steal(struct kgo_p *p, bool last_round)
{
	unsigned int start = p->rt->ps[kgo_random(p, p->rt->nr_procs)]->cpu;
	unsigned int looks = last_round ? UINT_MAX : STEAL_SAMPLE;

	return steal_among(p, start, nr_cpu_ids, &looks, last_round) ?:
	       steal_among(p, 0, start, &looks, last_round);
}

/* Returns whether the M may go on looking for work with the P that it has. */
static bool attend(struct kgo_m *m)
{
	if (!kgo_m_attend(m))
		return false;
	if (kgo_slice_is_over(m->p))
		kgo_end_slice(m->p);
	return true;
}

/* Returns a G, with the M holding a P; or NULL for the M to exit. */
struct kgo_g *kgo_find_runnable(struct kgo_m *m)
{
	unsigned int round = 0;
	bool lingered = false;
	struct kgo_g *g;

	for (;;) {
		if (m->p && attend(m)) {
			preempt_disable();
			g = kgo_pick(m, m->p);
			preempt_enable();
			if (g)
				break;
			if (m->p && round++ < STEAL_ROUNDS && kgo_spin_begin(m)) {
				g = steal(m->p, round == STEAL_ROUNDS);
				if (g)
					break;
				continue;
			}
			if (m->p && !lingered && kgo_m_linger(m)) {
				lingered = true;
				round = 0;
				continue;
			}
		}
		if (!kgo_m_idle(m))
			return NULL;
		round = 0;
		lingered = false;
	}
	if (m->spinning)
		kgo_spin_end(m);
	return g;
}
