/* SPDX-License-Identifier: GPL-2.0 */
/* An M's task state: what it takes from the runtime's owner, and keeps from its Gs. */
#ifndef _KGO_SCHED_OWNER_H
#define _KGO_SCHED_OWNER_H

#include <linux/sched/mm.h>

#include "sched/sched.h"

/* The task flags that kernel code sets for a scope. */
#define KGO_SCOPED_FLAGS \
	(PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO | PF_MEMALLOC_PIN | PF_LOCAL_THROTTLE)

struct net;

/* Whoever runs a runtime for its process embeds this, and so hears when that has gone. */
struct kgo_agent {
	/* From an M that finds so, and perhaps more than once. Must not wait for goroutines. */
	void (*owner_gone)(struct kgo_agent *agent);
};

int kgo_owner_init(struct kgo_owner *owner);
void kgo_owner_release(struct kgo_owner *owner);
int kgo_owner_prepare(const struct kgo_owner *owner, struct task_struct *task,
		      struct task_struct *model);
void kgo_owner_adopt(struct kgo_m *m);
void kgo_owner_leave(struct kgo_m *m);
void kgo_owner_update_creds(struct kgo_m *m);
void kgo_task_state_reset(struct kgo_m *m);
struct net *kgo_owner_net(void);

/* An exec() shows here too: it either replaces the thread's credentials, or kills it. */
static __always_inline bool kgo_owner_creds_changed(const struct kgo_m *m)
{
	const struct task_struct *model = m->model;

	return model && (rcu_access_pointer(model->real_cred) != m->model_cred ||
			 /* Only the task writes these, and this bit never clears. */
			 data_race(model->flags) & PF_EXITING);
}

/* May sleep. */
static __always_inline void kgo_owner_follow_creds(struct kgo_m *m)
{
	if (unlikely(kgo_owner_creds_changed(m)))
		kgo_owner_update_creds(m);
}

/* Whether the G that ran last has left something of its own in the task. */
static __always_inline bool kgo_task_state_changed(const struct kgo_m *m)
{
	const struct task_struct *task = m->task;

#ifdef CONFIG_MEMCG
	if (task->active_memcg != m->memcg)
		return true;
#endif
	return task->flags & KGO_SCOPED_FLAGS || rcu_access_pointer(task->cred) != m->cred ||
	       lockdep_depth(task);
}

/* Cancelled Gs need stacks to finish on, also when the owner's cgroup is full. */
static inline gfp_t kgo_stack_gfp(const struct kgo_runtime *rt)
{
	return (READ_ONCE(rt->dying) ? GFP_KERNEL : GFP_KERNEL_ACCOUNT) | __GFP_NOWARN;
}

#endif /* _KGO_SCHED_OWNER_H */
