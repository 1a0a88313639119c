// SPDX-License-Identifier: GPL-2.0
/* Making an M work for a process. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/highuid.h>
#include <linux/kcov.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/nsproxy.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <net/net_namespace.h>

#include "compat.h"
#include "sched/owner.h"

/* Record the calling process. */
int kgo_owner_init(struct kgo_owner *owner)
{
	owner->mm = get_task_mm(current);
	if (!owner->mm)
		return -EINVAL;
	owner->memcg = get_mem_cgroup_from_mm(owner->mm);
	owner->nice = task_nice(current);
	owner->kcov_handle = kcov_common_handle();
	owner->tgid = get_task_pid(current, PIDTYPE_TGID);
	return 0;
}

void kgo_owner_release(struct kgo_owner *owner)
{
	if (!owner->mm)
		return;
	put_pid(owner->tgid);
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
	if (!owner->mm)
		return 0;
	set_user_nice(task, owner->nice);
	/*
	 * memory.oom.group would mark it as a victim. It exits without an mm, so the mark
	 * would never be taken off, and would veto every suspend.
	 */
	task->signal->oom_score_adj = OOM_SCORE_ADJ_MIN;
	/* Attaching takes global locks and waits for RCU. */
	return same_cgroups(task, model) ? 0 : cgroup_attach_task_all(model, task);
}

/*
 * The owner's oldest thread that still runs its program, with a reference; or
 * NULL. A setuid() in libc reaches neither a zombie leader nor the workers that
 * the kernel adds to a process, so those say nothing about its privileges.
 */
static struct task_struct *find_model(const struct kgo_owner *owner)
{
	struct task_struct *leader, *thread, *model = NULL;

	rcu_read_lock();
	leader = pid_task(owner->tgid, PIDTYPE_TGID);
	if (!leader)
		goto unlock;
	for_each_thread(leader, thread) {
		if (!(READ_ONCE(thread->flags) & (PF_EXITING | PF_USER_WORKER)) &&
		    READ_ONCE(thread->mm) == owner->mm) {
			model = get_task_struct(thread);
			break;
		}
		/* Pairs with the lock in copy_process(): threads made before that exit are seen. */
		smp_rmb();
	}
unlock:
	rcu_read_unlock();
	return model;
}

static void set_model(struct kgo_m *m, struct task_struct *task)
{
	m->model = task;
	m->model_cred = get_task_cred(task);
}

static void drop_model(struct kgo_m *m)
{
	put_cred(m->model_cred);
	put_task_struct(m->model);
}

/* Returns false, having chosen the M itself, if the owner has exited or called exec(). */
static bool choose_model(struct kgo_m *m)
{
	const struct kgo_owner *owner = &m->rt->owner;
	struct task_struct *task;

	while ((task = find_model(owner))) {
		set_model(m, task);
		/* Pairs with the unlock in exec_mmap(), which precedes the new credentials. */
		smp_rmb();
		if (READ_ONCE(task->mm) == owner->mm)
			return true;
		drop_model(m);
	}
	set_model(m, get_task_struct(current));
	return false;
}

static void strip_privileges(struct cred *cred)
{
	cred->uid = KUIDT_INIT(DEFAULT_OVERFLOWUID);
	cred->euid = cred->uid;
	cred->suid = cred->uid;
	cred->fsuid = cred->uid;
	cred->gid = KGIDT_INIT(DEFAULT_OVERFLOWGID);
	cred->egid = cred->gid;
	cred->sgid = cred->gid;
	cred->fsgid = cred->gid;
	cap_clear(cred->cap_permitted);
	cap_clear(cred->cap_effective);
}

/* The goroutines of an owner that has gone only wind up, and do so as nobody. */
static void lose_owner(struct kgo_runtime *rt, struct cred *cred)
{
	struct kgo_agent *agent = READ_ONCE(rt->owner.agent);

	strip_privileges(cred);
	kgo_group_cancel(rt->root);
	if (agent)
		agent->owner_gone(agent);
}

/*
 * The M runs on a private copy, so that any override_creds() by a goroutine
 * shows as a changed pointer, even one to the owner's own credentials.
 */
static void take_creds(struct kgo_m *m)
{
	bool has_owner = choose_model(m);
	const struct cred *own = override_creds(m->model_cred);
	/* A cgroup that is full may get room only when its goroutines have run to their end. */
	struct mem_cgroup *memcg = set_active_memcg(NULL);
	struct cred *copy;

	/* Running on with the old credentials is not an option. */
	while (!(copy = prepare_creds()))
		fsleep(USEC_PER_MSEC);
	set_active_memcg(memcg);
	revert_creds(own);
	if (!has_owner)
		lose_owner(m->rt, copy);
	override_creds(copy);
	put_cred(copy);
	m->cred = copy;
}

/* Follow a change of the owner's credentials, unless a G has overridden them. May sleep. */
noinline void kgo_owner_update_creds(struct kgo_m *m)
{
	if (current_cred() != m->cred)
		return;
	revert_creds(current_real_cred());
	drop_model(m);
	take_creds(m);
}

void kgo_owner_adopt(struct kgo_m *m)
{
	const struct kgo_owner *owner = &m->rt->owner;

	if (!owner->mm) {
		m->cred = current_cred();
		return;
	}
	take_creds(m);
	kthread_use_mm(owner->mm);
	m->memcg = owner->memcg;
	set_active_memcg(m->memcg);
	kcov_remote_start_common(owner->kcov_handle);
}

void kgo_owner_leave(struct kgo_m *m)
{
	if (!m->rt->owner.mm)
		return;
	kcov_remote_stop();
	drop_model(m);
	set_active_memcg(NULL);
	kthread_unuse_mm(m->rt->owner.mm);
	revert_creds(current_real_cred());
}

/*
 * The network namespace that the process which the caller works for is in now,
 * with a reference; or NULL if that process has gone.
 */
struct net *kgo_owner_net(void)
{
	const struct kgo_m *m = kgo_current_m();
	struct task_struct *task;
	struct net *net = NULL;

	if (!m || !m->rt->owner.mm)
		return get_net(current->nsproxy->net_ns);

	while (!net && (task = find_model(&m->rt->owner))) {
		task_lock(task);
		if (task->nsproxy)
			net = get_net(task->nsproxy->net_ns);
		task_unlock(task);
		put_task_struct(task);
	}
	return net;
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
