/* SPDX-License-Identifier: GPL-2.0 */
/* The test that ends nearly every safe point. */
#ifndef _KGO_SCHED_SAFEPOINT_H
#define _KGO_SCHED_SAFEPOINT_H

#include "sched/group.h"
#include "sched/owner.h"

/*
 * For an M that is running a G. A stale answer only puts the work off until the next
 * safe point. Under lockdep, every one takes the long way.
 */
static __always_inline bool kgo_m_is_quiet(const struct task_struct *task,
					   const struct kgo_m_hot *m)
{
	const struct kgo_g *g = m->g;

	/* Others set these, and each stays set until it has been acted on. */
	return !IS_ENABLED(CONFIG_PROVE_LOCKING) &&
	       !data_race(m->attention || g->group->cancelled ||
			  g->signals & (BIT(KGO_G_CANCELLED) | BIT(KGO_G_SUSPENDED)) ||
			  task->thread_info.flags & _TIF_NEED_RESCHED);
}

/* The goroutine that the caller, @task, runs, if kgo_check() would do nothing; or NULL. */
static __always_inline struct kgo_g *kgo_quiet_g(const struct task_struct *task)
{
	const struct kgo_m_hot *m = kgo_task_m(task);

	return m && m->g && !preempt_count() && kgo_m_is_quiet(task, m) ? m->g : NULL;
}

/* The same for kgo_safe_point(). */
static __always_inline struct kgo_g *kgo_undisturbed_g(void)
{
	const struct task_struct *task = current;
	const struct kgo_m *m = (const struct kgo_m *)kgo_task_m(task);
	struct kgo_g *g = kgo_quiet_g(task);

	if (!g || task->plug || rcu_preempt_depth() || kgo_owner_creds_changed(m) ||
	    irqs_disabled())
		return NULL;
	return g;
}

/* Whether kgo_check() would do nothing, for a caller that is sure to be a goroutine. */
static __always_inline bool kgo_g_is_quiet(void)
{
	const struct task_struct *task = current;

	return kgo_m_is_quiet(task, (__force const struct kgo_m_hot *)task->set_child_tid);
}

#endif /* _KGO_SCHED_SAFEPOINT_H */
