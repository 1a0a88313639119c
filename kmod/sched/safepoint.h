/* SPDX-License-Identifier: GPL-2.0 */
/* The test that ends nearly every safe point. */
#ifndef _KGO_SCHED_SAFEPOINT_H
#define _KGO_SCHED_SAFEPOINT_H

#include "sched/group.h"

#define KGO_URGENT_SIGNALS (BIT(KGO_G_CANCELLED) | BIT(KGO_G_SUSPENDED))

/* For an M that is running a G. Under lockdep, every safe point takes the long way. */
static __always_inline bool kgo_m_is_quiet(const struct task_struct *task, const struct kgo_m *m)
{
	const struct kgo_g *g = m->hot.g;

	return !IS_ENABLED(CONFIG_PROVE_LOCKING) && !READ_ONCE(m->hot.attention) &&
	       !(READ_ONCE(g->signals) & KGO_URGENT_SIGNALS) && !READ_ONCE(g->group->cancelled) &&
	       !kgo_need_resched(task);
}

/* Whether kgo_check() would do nothing, for a caller that is sure to be a goroutine. */
static __always_inline bool kgo_g_is_quiet(void)
{
	const struct task_struct *task = current;

	return kgo_m_is_quiet(task, (__force const struct kgo_m *)task->set_child_tid);
}

#endif /* _KGO_SCHED_SAFEPOINT_H */
