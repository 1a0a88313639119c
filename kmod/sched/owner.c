// SPDX-License-Identifier: GPL-2.0
/* Making an M work for a process. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>

#include "sched/owner.h"

/* Record the calling process. */
int kgo_owner_init(struct kgo_owner *owner)
{
	owner->mm = get_task_mm(current);
	if (!owner->mm)
		return -EINVAL;
	owner->memcg = get_mem_cgroup_from_mm(owner->mm);
	owner->nice = task_nice(current);
	/* exec() in another thread replaces the leader. */
	rcu_read_lock();
	owner->task = get_task_struct(current->group_leader);
	rcu_read_unlock();
	return 0;
}

void kgo_owner_release(struct kgo_owner *owner)
{
	if (!owner->task)
		return;
	put_task_struct(owner->task);
	mem_cgroup_put(owner->memcg);
	mmput(owner->mm);
}

static bool same_cgroups(const struct task_struct *a, const struct task_struct *b)
{
#ifdef CONFIG_CGROUPS
	return rcu_access_pointer(a->cgroups) == rcu_access_pointer(b->cgroups);
#else
	return true;
#endif
}

/* Put a new M, which has not started, in the cgroups of @model. */
int kgo_owner_prepare(const struct kgo_owner *owner, struct task_struct *task,
		      struct task_struct *model)
{
	if (!owner->task)
		return 0;
	set_user_nice(task, owner->nice);
	/* Attaching takes global locks and waits for RCU. */
	return same_cgroups(task, model) ? 0 : cgroup_attach_task_all(model, task);
}

static void drop_creds(struct kgo_m *m)
{
	revert_creds(current_real_cred());
	put_cred(m->owner_cred_seen);
}

/*
 * The M runs on a private copy, so that any override_creds() by a goroutine
 * shows as a changed pointer, even one to the owner's own credentials.
 */
static void take_creds(struct kgo_m *m)
{
	const struct cred *own;
	struct cred *copy;

	m->owner_cred_seen = get_task_cred(m->rt->owner.task);
	own = override_creds(m->owner_cred_seen);
	/* Running on with the old credentials is not an option. */
	while (!(copy = prepare_creds()))
		fsleep(USEC_PER_MSEC);
	revert_creds(own);
	override_creds(copy);
	put_cred(copy);
	m->cred = copy;
}

/* Follow a change of the owner's credentials, unless a G has overridden them. May sleep. */
noinline void kgo_owner_update_creds(struct kgo_m *m)
{
	if (current_cred() != m->cred || !m->rt->owner.task)
		return;
	drop_creds(m);
	take_creds(m);
}

void kgo_owner_adopt(struct kgo_m *m)
{
	const struct kgo_owner *owner = &m->rt->owner;

	m->owner_cred = &(owner->task ?: current)->real_cred;
	if (!owner->task) {
		m->cred = current_cred();
		m->owner_cred_seen = current_real_cred();
		return;
	}
	take_creds(m);
	kthread_use_mm(owner->mm);
	m->memcg = owner->memcg;
	set_active_memcg(m->memcg);
}

void kgo_owner_leave(struct kgo_m *m)
{
	if (!m->rt->owner.task)
		return;
	set_active_memcg(NULL);
	kthread_unuse_mm(m->rt->owner.mm);
	drop_creds(m);
}

/* A G has returned without undoing what it did to the task. */
noinline void kgo_task_state_reset(struct kgo_m *m)
{
	WARN(1, "kgo: a goroutine returned with a lock held or its task's state changed\n");
	current->flags &= ~KGO_SCOPED_FLAGS;
	set_active_memcg(m->memcg);
	if (current_cred() != m->cred)
		revert_creds(m->cred);
}
