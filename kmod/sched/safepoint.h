/* SPDX-License-Identifier: GPL-2.0 */
/* The test that ends nearly every safe point. */
#ifndef _KGO_SCHED_SAFEPOINT_H
#define _KGO_SCHED_SAFEPOINT_H

#include "sched/group.h"
#include "sched/owner.h"

/*
 * For an M that is running a G, with @more of the caller's own reasons to say no, since
 * one branch for all is cheaper. A stale answer only puts the work off until the next safe
 * point. Under lockdep, every one takes the long way.
 */
static __always_inline bool kgo_m_is_quiet(const struct task_struct *task,
					   const struct kgo_m_hot *m, unsigned long more)
{
	const struct kgo_g *g = m->g;

	return !IS_ENABLED(CONFIG_PROVE_LOCKING) &&
	       /* Others set these, and each stays set until it has been acted on. */
	       !data_race(more | (u32)(m->attention | g->group->cancelled) ||
			  g->signals & (BIT(KGO_G_CANCELLED) | BIT(KGO_G_SUSPENDED)) ||
			  task->thread_info.flags & _TIF_NEED_RESCHED);
}

/* The goroutine that the caller, @task, runs, if kgo_check() would do nothing; or NULL. */
static __always_inline struct kgo_g *kgo_quiet_g(const struct task_struct *task, unsigned long more)
{
	const struct kgo_m_hot *m = kgo_task_m(task);

	return m && m->g && !preempt_count() && kgo_m_is_quiet(task, m, more) ? m->g : NULL;
}

/* rcu_preempt_depth(), for a caller that has the task at hand. */
static __always_inline u32 kgo_rcu_depth(const struct task_struct *task)
{
#ifdef CONFIG_PREEMPT_RCU
	return task->rcu_read_lock_nesting;
#else
	return 0;
#endif
}

/* The same as kgo_quiet_g(), for kgo_safe_point(). */
static __always_inline struct kgo_g *kgo_undisturbed_g(void)
{
	const struct task_struct *task = current;
	const struct kgo_m *m = (const struct kgo_m *)kgo_task_m(task);
	struct kgo_g *g = kgo_quiet_g(task, (unsigned long)task->plug | kgo_rcu_depth(task));

	return g && !kgo_owner_creds_changed(m) && !irqs_disabled() ? g : NULL;
}

/* The rest of kgo_safe_point(), for a caller to whom that gave NULL. */
int kgo_safe_point_slow(void);

/* Whether kgo_check() would do nothing, for a caller that is sure to be a goroutine. */
static __always_inline bool kgo_g_is_quiet(void)
{
	const struct task_struct *task = current;

	return kgo_m_is_quiet(task, (__force const struct kgo_m_hot *)task->set_child_tid, 0);
}

#endif /* _KGO_SCHED_SAFEPOINT_H */
