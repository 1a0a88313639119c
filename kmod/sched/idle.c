// SPDX-License-Identifier: GPL-2.0
/* Pairing Ms with Ps, and waking them. idle.h states the protocol. */
#include <linux/sched/task.h>

#include "compat.h"
#include "sched/idle.h"
#include "sched/stall.h"

static void p_attach(struct kgo_p *p, struct kgo_m *m)
{
	/* It may have to change CPU. */
	WRITE_ONCE(m->hot.attention, true);
	WRITE_ONCE(p->m, m);
	WRITE_ONCE(m->p, p);
	/* Pairs with the barrier in kgo_p_leave_play_if_idle(). */
	smp_mb();
	kgo_p_enter_play(p);
}

static bool p_is_at_rest(const struct kgo_p *p)
{
	return !READ_ONCE(p->m) && !kgo_p_has_work(p);
}

/* For a spinning M. */
void kgo_p_leave_play_if_idle(const struct kgo_p *p)
{
	if (!p_is_at_rest(p))
		return;
	cpumask_clear_cpu(p->cpu, p->rt->in_play);
	/* Pairs with the barrier before kgo_p_enter_play(). */
	smp_mb__after_atomic();
	/* An M that came and went in between has left its work visible. */
	if (smp_load_acquire(&p->m) || kgo_p_has_work(p))
		kgo_p_enter_play(p);
}

static struct kgo_p *p_detach(struct kgo_m *m)
{
	struct kgo_p *p = m->p;

	m->old_p = p;
	WRITE_ONCE(m->hot.attention, true);
	WRITE_ONCE(m->p, NULL);
	/* Pairs with the acquire in kgo_p_leave_play_if_idle(). */
	smp_store_release(&p->m, NULL);
	WRITE_ONCE(p->closed, false);
	return p;
}

/* Give @m an idle P, @preferred if that is idle. */
static bool p_take(struct kgo_m *m, struct kgo_p *preferred)
{
	struct kgo_runtime *rt = m->rt;
	struct kgo_p *p = preferred;

	lockdep_assert_held(&rt->lock);
	if (rt->stops || !rt->nr_idle_ps)
		return false;
	if (!p || list_empty(&p->idle_node))
		p = list_first_entry(&rt->idle_ps, struct kgo_p, idle_node);
	list_del_init(&p->idle_node);
	WRITE_ONCE(rt->nr_idle_ps, rt->nr_idle_ps - 1);
	p_attach(p, m);
	if (!rt->sysmon_on)
		kgo_sysmon_start(rt);
	return true;
}

static void p_put(struct kgo_p *p)
{
	struct kgo_runtime *rt = p->rt;

	lockdep_assert_held(&rt->lock);
	list_add(&p->idle_node, &rt->idle_ps);
	WRITE_ONCE(rt->nr_idle_ps, rt->nr_idle_ps + 1);
	if (unlikely(rt->stops) && rt->nr_idle_ps == rt->nr_procs)
		wake_up(&rt->stopped);
}

static struct kgo_m *first_returning(struct kgo_runtime *rt)
{
	return list_first_entry_or_null(&rt->returning, struct kgo_m, wait_node);
}

/* Wake a returning M that has just been given a P. */
static void resume_returning(struct kgo_m *m)
{
	list_del_init(&m->wait_node);
	WRITE_ONCE(m->rt->nr_returning, m->rt->nr_returning - 1);
	wake_up_process(m->task);
}

/* A hand-off should not have to wait for an M to be made. */
static void keep_a_spare(struct kgo_runtime *rt)
{
	if (list_empty(&rt->idle_ms))
		kgo_m_request(rt);
}

/* Find an M for a pending wake-up. */
static void dispatch(struct kgo_runtime *rt)
{
	struct kgo_m *m = list_first_entry_or_null(&rt->idle_ms, struct kgo_m, wait_node);

	lockdep_assert_held(&rt->lock);
	if (m) {
		list_del_init(&m->wait_node);
		if (m->sleeps_alone)
			m->woken_at = ktime_get();
		wake_up_process(m->task);
	} else {
		/* There may never be a free M to pass these their P. */
		while ((m = first_returning(rt)) && p_take(m, m->old_p))
			resume_returning(m);
	}
	keep_a_spare(rt);
}

/* A P or a returning M has become available, which a stalled wake-up may need. */
static void redispatch(struct kgo_runtime *rt)
{
	if (unlikely(rt->wake_pending && rt->nr_returning) && list_empty(&rt->idle_ms))
		dispatch(rt);
}

noinline void kgo_wake_slow(struct kgo_runtime *rt)
{
	unsigned long flags;

	/* Only while another P is busy, for that keeps sysmon ticking. */
	if (READ_ONCE(rt->cpu_claimed) && READ_ONCE(rt->nr_idle_ps) == 1 &&
	    READ_ONCE(rt->nr_procs) > 1)
		return;
	if (atomic_cmpxchg(&rt->nr_spinning, 0, 1))
		return;
	spin_lock_irqsave(&rt->lock, flags);
	if (rt->nr_idle_ps && !rt->stops && !rt->exiting) {
		rt->wake_pending = true;
		rt->wakeups++;
		dispatch(rt);
	} else {
		/* Whoever next makes a P available looks at the queues after us. */
		atomic_dec(&rt->nr_spinning);
	}
	spin_unlock_irqrestore(&rt->lock, flags);
}

/*
 * The run-next slot of a running P is about to be used there. An M that gave up
 * stealing must not count it, or it would never sleep; sysmon is the backstop.
 */
static bool work_anywhere(const struct kgo_runtime *rt, bool count_run_next)
{
	unsigned int cpu;

	if (!kgo_global_empty(rt) || READ_ONCE(rt->nr_returning))
		return true;
	for (cpu = kgo_next_in_play(rt, 0); cpu < nr_cpu_ids; cpu = kgo_next_in_play(rt, cpu + 1)) {
		const struct kgo_p *p = rt->p_by_cpu[cpu];

		if (kgo_p_has_backlog(p) ||
		    (READ_ONCE(p->next) && (count_run_next || !READ_ONCE(p->m))))
			return true;
	}
	return false;
}

void kgo_wake_if_work(struct kgo_runtime *rt, bool count_run_next)
{
	/* Pairs with the barrier in kgo_wake(). */
	smp_mb();
	if (READ_ONCE(rt->nr_idle_ps) && work_anywhere(rt, count_run_next))
		kgo_wake(rt);
}

/*
 * For a thread that is about to submit work and linger for it. Where every CPU has a P,
 * an M for the last idle one could only take the CPU from this thread, so that wake-up
 * is put off until kgo_release_cpu(), or sysmon's next tick. Returns whether it is.
 */
bool kgo_claim_cpu(struct kgo_runtime *rt)
{
	if (rt->nr_ps == 1 || READ_ONCE(rt->nr_procs) != rt->nr_ps ||
	    !rt->p_by_cpu[raw_smp_processor_id()] || !kgo_may_linger())
		return false;
	WRITE_ONCE(rt->cpu_claimed, true);
	return true;
}

/* Ends the claim of any thread. */
void kgo_release_cpu(struct kgo_runtime *rt)
{
	WRITE_ONCE(rt->cpu_claimed, false);
	kgo_wake_if_work(rt, true);
}

/* May @m steal? At most half of the busy Ps spin. */
bool kgo_spin_begin(struct kgo_m *m)
{
	struct kgo_runtime *rt = m->rt;

	if (rt->nr_procs == 1)
		return false;
	if (m->spinning)
		return true;
	if (2 * atomic_read(&rt->nr_spinning) >= rt->nr_procs - READ_ONCE(rt->nr_idle_ps))
		return false;
	m->spinning = true;
	atomic_inc(&rt->nr_spinning);
	return true;
}

static void stop_spinning(struct kgo_m *m)
{
	if (m->spinning)
		atomic_dec(&m->rt->nr_spinning);
	m->spinning = false;
}

/* A spinning M has found a G. Others may have left theirs for it to find. */
void kgo_spin_end(struct kgo_m *m)
{
	stop_spinning(m);
	kgo_wake_if_work(m->rt, true);
}

static void sleep_unlocked(struct kgo_runtime *rt) __must_hold(&rt->lock)
{
	__set_current_state(TASK_IDLE);
	spin_unlock_irq(&rt->lock);
	schedule();
	spin_lock_irq(&rt->lock);
}

static void sleep_and_time_wake(struct kgo_m *m) __must_hold(&m->rt->lock)
{
	m->sleeps_alone = kgo_may_linger();
	m->woken_at = 0;
	sleep_unlocked(m->rt);
	m->sleeps_alone = false;
	if (m->woken_at)
		kgo_linger_calibrate(ktime_get() - m->woken_at);
}

static bool is_last_busy(const struct kgo_runtime *rt)
{
	return READ_ONCE(rt->nr_idle_ps) + 1 == rt->nr_procs;
}

static bool has_news(const void *arg)
{
	const struct kgo_m *m = arg;

	return READ_ONCE(m->hot.attention) || !is_last_busy(m->rt) || work_anywhere(m->rt, false);
}

/* Poll before the whole runtime goes idle. Returns whether @m should look for work again. */
bool kgo_m_linger(struct kgo_m *m)
{
	return kgo_may_linger() && is_last_busy(m->rt) &&
	       kgo_linger(&m->linger, has_news, m, KGO_FOREVER);
}

/* Answer a pending wake-up, by becoming the spinning M that it was counted as. */
static bool answer_wake(struct kgo_m *m)
{
	struct kgo_runtime *rt = m->rt;

	if (!rt->wake_pending)
		return false;
	rt->wake_pending = false;
	if (!p_take(m, rt->p_by_cpu[smp_processor_id()])) {
		atomic_dec(&rt->nr_spinning);
		return false;
	}
	m->spinning = true;
	m->stale = false;
	m->p->slice++;
	return true;
}

/* Give up the P, if any, and sleep. Returns true with a P, or false to exit. */
bool kgo_m_idle(struct kgo_m *m)
{
	struct kgo_runtime *rt = m->rt;
	bool retired;

	kgo_m_keep_ref(m, NULL);
	spin_lock_irq(&rt->lock);
	if (m->p)
		p_put(p_detach(m));
	/* Listed already, so that the wake-up below picks this M and not a sleeping one. */
	if (!m->retired)
		list_move(&m->wait_node, &rt->idle_ms);
	spin_unlock_irq(&rt->lock);

	stop_spinning(m);
	kgo_wake_if_work(rt, false);

	spin_lock_irq(&rt->lock);
	while (!(retired = m->retired) && !answer_wake(m)) {
		if (list_empty(&m->wait_node))
			list_add(&m->wait_node, &rt->idle_ms);
		sleep_and_time_wake(m);
	}
	if (!retired) {
		list_del_init(&m->wait_node);
		keep_a_spare(rt);
	}
	spin_unlock_irq(&rt->lock);
	return !retired;
}

static void hand_off(struct kgo_p *p)
{
	p_put(p);
	p->rt->handoffs++;
	redispatch(p->rt);
}

/* The calling M is about to block: let another have its P. */
void kgo_p_hand_off(struct kgo_m *m)
{
	unsigned long flags;

	kgo_m_keep_ref(m, NULL);
	spin_lock_irqsave(&m->rt->lock, flags);
	if (m->p) {
		trace_kgo_handoff(m);
		hand_off(p_detach(m));
	}
	spin_unlock_irqrestore(&m->rt->lock, flags);
	kgo_wake_if_work(m->rt, false);
}

/*
 * Take the P from @m if it is asleep, in which case the caller follows up with
 * kgo_wake_if_work(). The task's pi_lock holds off wake-ups, so the M cannot be
 * in the middle of using the P, and needs no atomic operation to keep it.
 */
bool kgo_p_retake(struct kgo_m *m)
{
	struct task_struct *task = m->task;
	struct kgo_p *p = NULL;
	unsigned int state;
	bool asleep;

	lockdep_assert_held(&m->rt->lock);
	if (!m->p || task_is_running(task))
		return false;

	raw_spin_lock(&task->pi_lock);
	state = READ_ONCE(task->__state);
	/* As in try_to_wake_up(): pairs with the barrier after __schedule()'s lock. */
	smp_rmb();
	asleep = state != TASK_RUNNING && state != TASK_WAKING && !task_is_runnable(task);
	/* Pairs with the same barrier: all that the M did before it slept is visible. */
	smp_rmb();
	if (asleep && !READ_ONCE(m->keep_p)) {
		if (m->hot.g)
			kgo_set_state(m->hot.g, KGO_G_SYSCALL);
		trace_kgo_handoff(m);
		p = p_detach(m);
	}
	raw_spin_unlock(&task->pi_lock);

	if (!p)
		return false;
	hand_off(p);
	kgo_stall_watch_m(m);
	return true;
}

/* Back from blocking: take the old P, or any idle one, if possible. */
void kgo_p_reacquire(struct kgo_m *m)
{
	spin_lock_irq(&m->rt->lock);
	p_take(m, m->old_p);
	spin_unlock_irq(&m->rt->lock);
}

/*
 * The G that is pinned to @m is runnable. It never enters a queue, since only
 * @m can run it; @m queues for a P instead. After a yield, others go first.
 */
void kgo_pinned_ready(struct kgo_m *m, bool yielded)
{
	struct kgo_runtime *rt = m->rt;
	unsigned long flags;

	spin_lock_irqsave(&rt->lock, flags);
	list_add_tail(&m->wait_node, &rt->returning);
	WRITE_ONCE(rt->nr_returning, rt->nr_returning + 1);
	if (!(yielded && rt->wake_pending) && p_take(m, m->old_p))
		resume_returning(m);
	else
		redispatch(rt);
	spin_unlock_irqrestore(&rt->lock, flags);
	kgo_wake_if_work(rt, false);
}

/*
 * Sleep until the calling M's pinned G is runnable and has a P. The G inherits the
 * slice, or short waits would let it keep the P from others for ever.
 */
void kgo_pinned_wait(struct kgo_m *m)
{
	struct kgo_runtime *rt = m->rt;

	spin_lock_irq(&rt->lock);
	while (!m->p)
		sleep_unlocked(rt);
	spin_unlock_irq(&rt->lock);
}

/* Pass the calling M's P to the pinned M that has waited longest, if any. */
void kgo_pinned_give_p(struct kgo_m *m)
{
	struct kgo_runtime *rt = m->rt;
	struct kgo_m *next;

	spin_lock_irq(&rt->lock);
	next = first_returning(rt);
	if (next && !rt->stops) {
		p_attach(p_detach(m), next);
		resume_returning(next);
	}
	spin_unlock_irq(&rt->lock);
}

/* The world runs again. */
void kgo_wake_restarted(struct kgo_runtime *rt)
{
	spin_lock_irq(&rt->lock);
	redispatch(rt);
	spin_unlock_irq(&rt->lock);
	kgo_wake_if_work(rt, false);
}
