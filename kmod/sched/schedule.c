// SPDX-License-Identifier: GPL-2.0
/*
 * Passing an M from one goroutine to the next. A goroutine that stops picks its
 * successor, and switches straight to it if that is ready to resume. One that
 * returns lends its stack to a successor that has yet to start. Anything else
 * goes through the M's own stack, where kgo_schedule() can allocate and sleep.
 *
 * A goroutine must be off its stack before another M can find it, so it is put
 * away by whatever runs after it.
 */
#include <linux/debug_locks.h>
#include <linux/kprobes.h>

#include "sched/find.h"
#include "sched/park.h"
#include "sched/spawn.h"
#include "sched/stack.h"

static __always_inline struct kgo_g *account(struct kgo_p *p, struct kgo_g *g)
{
	if (g) {
		WRITE_ONCE(p->counters.runs, p->counters.runs + 1);
		g->p = p;
	}
	return g;
}

/* With preemption off. An M that has no P always has the attention flag set. */
static __always_inline struct kgo_g *choose(struct kgo_m *m)
{
	struct kgo_p *p = READ_ONCE(m->p);

	return likely(!READ_ONCE(m->hot.attention)) ? account(p, kgo_pick(m, p)) : NULL;
}

static __always_inline void set_running(struct kgo_m *m, struct kgo_g *g)
{
	kgo_set_state(g, KGO_G_RUNNING);
	m->hot.g = g;
}

static __always_inline bool needs_its_m(const struct kgo_m *m, const struct kgo_g *g)
{
	/* Admission leaves a BPF program no way to. */
	if (g->bpf && !IS_ENABLED(CONFIG_LOCKDEP))
		return false;
	return g->thread_locks || kgo_task_state_changed(m);
}

/* Keep the M for @g alone. Its P goes first, since @g can be woken as soon as it is pinned. */
static noinline void pin(struct kgo_m *m, struct kgo_g *g)
{
	if (WARN(!g->thread_locks && lockdep_depth(current),
		 "kgo: goroutine %ps parked with a lock held\n", g->fn))
		debug_show_held_locks(current);
	kgo_p_hand_off(m);
	m->pinned_g = g;
	g->pinned_m = m;
}

static __always_inline void leave_stack(struct kgo_g *g)
{
	if (g->compact)
		kgo_home_release(g->home);
}

static __always_inline void put_parked(struct kgo_g *g)
{
	kgo_set_state(g, KGO_G_WAITING);
	/* See arrive() in wait.c. */
	if (unlikely(test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &g->wait.state)))
		kgo_ready(g);
}

/* As in kgo_run_next(): a G that alone waits for a quick P runs before another M could. */
static noinline void wake_for_yielded(const struct kgo_m *m)
{
	const struct kgo_p *p = READ_ONCE(m->p);

	if (!p || !READ_ONCE(p->quick) || kgo_p_has_work(p) ||
	    atomic_read(&m->rt->global.count) > 1)
		__kgo_wake(m->rt);
}

static __always_inline void put_yielded(const struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_runtime *rt = m->rt;

	kgo_set_state(g, KGO_G_RUNNABLE);
	kgo_global_put(rt, g);
	/* As in kgo_wake(). */
	smp_mb__after_atomic();
	if (READ_ONCE(rt->nr_idle_ps))
		wake_for_yielded(m);
}

/* What a goroutine does first when it is resumed. */
static __always_inline void put_predecessor_away(void)
{
	struct kgo_m *m = kgo_this_m();
	struct kgo_g *g = m->predecessor;

	if (!g)
		return;
	m->predecessor = NULL;
	leave_stack(g);
	if (m->action == KGO_YIELD)
		put_yielded(m, g);
	else
		put_parked(g);
}

/* Whether @g's frames are in place, with its home now held if it has one. */
static __always_inline bool try_enter_stack(struct kgo_g *g)
{
	if (!g->stack || !g->compact)
		return g->stack;
	if (unlikely(!kgo_home_try_hold(g->home)))
		return false;
	if (likely(g->home->resident == g))
		return true;
	kgo_home_release(g->home);
	return false;
}

/*
 * Stop running @g in favour of @next, which may be NULL. Called with preemption
 * off, and returns with it on, on any M.
 */
static __always_inline void switch_away(struct kgo_m *m, struct kgo_g *g, enum kgo_action action,
					struct kgo_g *next)
{
	const struct kgo_context *to = &m->g0;

	m->action = action;
	/*
	 * Whoever woke @next may have dropped a privilege since @g's safe point. BPF uses
	 * credentials only in I/O, which follows them itself.
	 */
	if (likely(next && (next->bpf || !kgo_owner_creds_changed(m)) && try_enter_stack(next))) {
		m->predecessor = g;
		set_running(m, next);
		to = &next->context;
	} else {
		m->successor = next;
	}
	__kgo_context_switch(&g->context, to);
	put_predecessor_away();
	preempt_enable();
	trace_kgo_run(g);
}

/* Have the M do @action for the running G, on its own stack. */
void kgo_switch_to_g0(struct kgo_m *m, enum kgo_action action)
{
	preempt_disable();
	switch_away(m, m->hot.g, action, NULL);
}

/* Park the running G, whose wait is open, and return the wait's result. */
int kgo_switch_park(struct kgo_g *g)
{
	struct kgo_m *m = kgo_this_m();

	if (unlikely(kgo_g_missed_cancellation(g)) && kgo_wait_claim(&g->wait)) {
		g->wait.result = -ECANCELED;
	} else {
		trace_kgo_park(g);
		preempt_disable();
		switch_away(m, g, KGO_PARK, unlikely(needs_its_m(m, g)) ? NULL : choose(m));
	}
	return kgo_g_wait_close(g);
}

/* Let others run before the running G does again. Returns as kgo_yield(). */
int kgo_switch_yield(struct kgo_m *m)
{
	struct kgo_g *g = m->hot.g;
	struct kgo_g *next;

	trace_kgo_yield(g);
	preempt_disable();
	next = unlikely(needs_its_m(m, g)) ? NULL : choose(m);
	if (unlikely(!next)) {
		const struct kgo_p *p = READ_ONCE(m->p);

		/* With nobody to give way to, it would come straight back. */
		if (p && !kgo_p_has_work(p) && kgo_global_empty(m->rt) &&
		    !READ_ONCE(m->rt->nr_returning)) {
			preempt_enable();
			trace_kgo_run(g);
			return 0;
		}
	}
	switch_away(m, g, KGO_YIELD, next);
	return kgo_g_cancellation(g);
}

static __always_inline struct kgo_g *finish_and_choose(struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_group *group = g->group;
	u32 holds = g->spare_holds + 1;

	kgo_g_finish(m, g);
	/* Whoever waits for the group should be in time to run next. */
	if (kgo_group_ends_with(group, holds)) {
		kgo_group_bequeath(group, holds, NULL);
		group = NULL;
	}
	preempt_disable();
	g = choose(m);
	preempt_enable();
	if (group)
		kgo_group_bequeath(group, holds, g);
	return g;
}

/* End @g, which has returned. Returns only with a G to start on the same stack. */
static noinline struct kgo_g *succeed(struct kgo_g *g)
{
	void *stack = g->context.stack;
	struct kgo_home *home = g->compact ? g->home : NULL;
	struct kgo_m *m = kgo_this_m();

	trace_kgo_exit(g);
	if (WARN_ONCE(m->blocked_g, "kgo: a goroutine returned before kgo_exit_blocking()\n"))
		kgo_blocking_end(m, g);
	if (unlikely(kgo_task_state_changed(m)))
		kgo_task_state_reset(m);
	m->hot.g = NULL;
	if (home)
		kgo_home_forget(g);
	g->stack = NULL;
	g = finish_and_choose(m, g);
	/* In a home that others use too, it could hold them up for no reason. */
	if (g && !g->stack && (home ? g->compact && home->users == 1 : !g->compact) &&
	    likely(!kgo_owner_creds_changed(m))) {
		g->context.stack = stack;
		if (home)
			kgo_home_occupy(home, g);
		else
			g->stack = stack;
		set_running(m, g);
		return g;
	}

	m->action = KGO_EXIT;
	m->successor = g;
	m->spent_home = home;
	m->spent.stack = stack;
	/* Nothing resumes this context. */
	kgo_context_switch(&m->spent, &m->g0);
	return NULL;
}

/* These two may never return, so a return probe on them would never be given back. */
NOKPROBE_SYMBOL(succeed);

/* The first function on every goroutine's stack. */
static void kgo_g_main(void)
{
	kgo_context_begin();
	for (struct kgo_g *g = kgo_this_m()->hot.g;; g = succeed(g)) {
		trace_kgo_run(g);
		g->result = kgo_g_may_start(g) ? g->fn(g->arg) : -ECANCELED;
	}
}

NOKPROBE_SYMBOL(kgo_g_main);

/* The rest runs on the M's own stack. */

static void yield_to_others(struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_p *p = READ_ONCE(m->p);

	/* Before @g is queued, or it might be the one that is let in from the global queue. */
	if (p && kgo_slice_is_over(p))
		kgo_end_slice(p);
	if (unlikely(needs_its_m(m, g))) {
		kgo_set_state(g, KGO_G_RUNNABLE);
		pin(m, g);
		kgo_pinned_ready(m, true);
	} else {
		preempt_disable();
		put_yielded(m, g);
		preempt_enable();
	}
}

static noinline void call_on_g0(struct kgo_m *m, struct kgo_g *g)
{
	/* The description is on the G's stack. */
	struct kgo_call call = *m->call;

	kgo_home_release(g->home);
	kgo_blocking_call(m, g, call);
	if (!needs_its_m(m, g) && kgo_m_attend(m) && !kgo_slice_is_over(m->p)) {
		m->successor = account(m->p, g);
	} else {
		trace_kgo_preempt(g);
		yield_to_others(m, g);
	}
}

/* With @g's home held. */
static __always_inline bool move_in(struct kgo_m *m, struct kgo_g *g)
{
	return g->home->resident == g || kgo_home_move_in(m, g);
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

/* enter_stack() for a compact G that is pinned, and so is woken by being given a P. */
static bool enter_home_pinned(struct kgo_m *m, struct kgo_g *g)
{
	bool held = kgo_home_try_hold(g->home);

	if (held && move_in(m, g))
		return true;
	kgo_p_hand_off(m);
	if (held) {
		kgo_sysmon_retry(g);
	} else if (kgo_home_hold_or_queue(g)) {
		kgo_home_release(g->home);
		kgo_pinned_ready(m, false);
	}
	return false;
}

/* Wait until the M's pinned G can run, and enter its stack. */
static noinline struct kgo_g *resume_pinned(struct kgo_m *m)
{
	struct kgo_g *g = m->pinned_g;

	do {
		kgo_pinned_wait(m);
		account(m->p, g);
	} while (g->compact && !enter_home_pinned(m, g));
	m->pinned_g = NULL;
	g->pinned_m = NULL;
	return g;
}

/* The M slept while it made ready for @g, which only it can run now. */
static noinline void regain_p(struct kgo_m *m, struct kgo_g *g)
{
	kgo_pinned_ready(m, false);
	kgo_pinned_wait(m);
	g->p = m->p;
}

/* Run @g and its successors, until one needs the M. Sets m->successor. */
static __always_inline void run(struct kgo_m *m, struct kgo_g *g)
{
	kgo_owner_follow_creds(m);
	if (unlikely(!READ_ONCE(m->p)))
		regain_p(m, g);
	set_running(m, g);
	kgo_context_switch(&m->g0, &g->context);
	g = m->hot.g;
	m->hot.g = NULL;

	if (m->action == KGO_PARK) {
		leave_stack(g);
		if (!m->successor && unlikely(needs_its_m(m, g)))
			pin(m, g);
		put_parked(g);
	} else if (m->action == KGO_EXIT) {
		if (m->spent_home)
			kgo_home_move_out(m->spent_home);
		else
			kgo_stack_put(m, m->spent.stack);
	} else if (m->action == KGO_YIELD) {
		leave_stack(g);
		yield_to_others(m, g);
	} else {
		call_on_g0(m, g);
	}
}

void kgo_schedule(struct kgo_m *m)
{
	for (;;) {
		struct kgo_g *g = m->successor;

		if (unlikely(m->pinned_g)) {
			g = resume_pinned(m);
		} else {
			if (!g) {
				g = kgo_find_runnable(m);
				if (unlikely(!g))
					return;
				account(m->p, g);
			}
			if (unlikely(!enter_stack(m, g))) {
				m->successor = NULL;
				continue;
			}
		}
		run(m, g);
	}
}
