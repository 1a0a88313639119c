// SPDX-License-Identifier: GPL-2.0
/* The set of Ps, and stopping the world to change it: maxprocs, hotplug and suspend. */
#include <linux/cpu.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "sched/idle.h"
#include "sched/stack.h"

#define STOP_TIMEOUT	HZ

static int hotplug_state __ro_after_init;
static bool suspending;		/* kgo_runtimes_lock */

static bool world_is_stopped(struct kgo_runtime *rt)
{
	bool stopped;

	spin_lock_irq(&rt->lock);
	stopped = rt->nr_idle_ps == rt->nr_procs;
	spin_unlock_irq(&rt->lock);
	return stopped;
}

/* Ms give up their Ps at their next safe point, and can take none until start_world(). */
static void request_stop(struct kgo_runtime *rt)
{
	spin_lock_irq(&rt->lock);
	WRITE_ONCE(rt->stops, rt->stops + 1);
	rt->world_stops += !!rt->nr_procs;
	trace_kgo_stop_world(rt);
	for (unsigned int i = 0; i < rt->nr_procs; i++)
		if (rt->ps[i]->m)
			/* Pairs with kgo_m_attend(). */
			smp_store_release(&rt->ps[i]->m->hot.attention, true);
	spin_unlock_irq(&rt->lock);
}

static int wait_for_stop(struct kgo_runtime *rt)
{
	long left = wait_event_killable_timeout(rt->stopped, world_is_stopped(rt), STOP_TIMEOUT);

	return left > 0 ? 0 : left ? -EINTR : -EBUSY;
}

static void start_world(struct kgo_runtime *rt)
{
	spin_lock_irq(&rt->lock);
	WRITE_ONCE(rt->stops, rt->stops - 1);
	trace_kgo_start_world(rt);
	spin_unlock_irq(&rt->lock);
	kgo_wake_restarted(rt);
}

/* The first @maxprocs online CPUs. With none, Linux runs the Ms elsewhere, on one P. */
static void choose_cpus(const struct kgo_runtime *rt, unsigned int maxprocs, struct cpumask *chosen)
{
	unsigned int cpu, count = 0;

	cpumask_clear(chosen);
	cpus_read_lock();
	for_each_cpu_and(cpu, rt->cpus, cpu_online_mask)
		if (!maxprocs || count++ < maxprocs)
			cpumask_set_cpu(cpu, chosen);
	cpus_read_unlock();
	if (cpumask_empty(chosen))
		cpumask_set_cpu(cpumask_first(rt->cpus), chosen);
}

static bool active_set_is(const struct kgo_runtime *rt, const struct cpumask *chosen)
{
	for (unsigned int i = 0; i < rt->nr_ps; i++)
		if (rt->ps[i]->active != cpumask_test_cpu(rt->ps[i]->cpu, chosen))
			return false;
	return true;
}

/* With the world stopped. A retired P's alarms still fire, and wake Gs elsewhere. */
static void activate(struct kgo_runtime *rt, const struct cpumask *chosen)
{
	unsigned int active = 0, inactive = rt->nr_ps;

	spin_lock_irq(&rt->lock);
	for (unsigned int i = 0; i < rt->nr_ps; i++) {
		struct kgo_p *p = rt->p_by_index[i];

		WRITE_ONCE(p->active, cpumask_test_cpu(p->cpu, chosen));
		WRITE_ONCE(p->closed, !p->active);
		WRITE_ONCE(rt->ps[p->active ? active++ : --inactive], p);
		list_del_init(&p->idle_node);
		if (p->active)
			list_add_tail(&p->idle_node, &rt->idle_ps);
		else
			kgo_p_to_global(p);
	}
	WRITE_ONCE(rt->nr_procs, active);
	WRITE_ONCE(rt->nr_idle_ps, active);
	spin_unlock_irq(&rt->lock);
}

static int resize(struct kgo_runtime *rt, unsigned int maxprocs)
{
	cpumask_var_t chosen;
	int err = 0;

	lockdep_assert_held(&rt->resize_lock);
	if (!alloc_cpumask_var(&chosen, GFP_KERNEL))
		return -ENOMEM;
	choose_cpus(rt, maxprocs, chosen);
	if (!active_set_is(rt, chosen)) {
		request_stop(rt);
		err = wait_for_stop(rt);
		if (!err)
			activate(rt, chosen);
		start_world(rt);
	}
	if (!err)
		rt->maxprocs = maxprocs;
	free_cpumask_var(chosen);
	return err;
}

int kgo_set_maxprocs(struct kgo_runtime *rt, unsigned int maxprocs)
{
	bool holds_p = kgo_current_g();
	int ret = kgo_safe_point();
	unsigned int before;

	if (ret)
		return ret;
	/* The caller's own P has to stop too. */
	if (holds_p)
		kgo_enter_blocking();
	ret = mutex_lock_killable(&rt->resize_lock);
	if (!ret) {
		before = rt->nr_procs;
		ret = resize(rt, maxprocs) ?: before;
		mutex_unlock(&rt->resize_lock);
	}
	if (holds_p)
		kgo_exit_blocking();
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_set_maxprocs);

static void hotplug_work(struct work_struct *work)
{
	struct kgo_runtime *rt = container_of(work, struct kgo_runtime, hotplug_work.work);

	mutex_lock(&rt->resize_lock);
	if (resize(rt, rt->maxprocs))
		queue_delayed_work(kgo_freezable_workqueue, &rt->hotplug_work, 10 * STOP_TIMEOUT);
	mutex_unlock(&rt->resize_lock);
	/* Linux widens the affinity of an M whose CPUs all went away. */
	WRITE_ONCE(rt->hotplug_seq, rt->hotplug_seq + 1);
}

/* Only queues work: Gs may be waiting for the hotplug lock, which the caller holds. */
static int cpus_changed(unsigned int cpu)
{
	struct kgo_runtime *rt;

	mutex_lock(&kgo_runtimes_lock);
	list_for_each_entry(rt, &kgo_runtimes, node)
		if (rt->p_by_cpu[cpu])
			mod_delayed_work(kgo_freezable_workqueue, &rt->hotplug_work, 0);
	mutex_unlock(&kgo_runtimes_lock);
	return 0;
}

/*
 * Stop the world if the system is going to sleep, since Gs must not touch devices then.
 * Ms are not freezable: one that is blocked in a G's call would veto the suspend.
 */
void kgo_procs_suspend(struct kgo_runtime *rt)
{
	lockdep_assert_held(&kgo_runtimes_lock);
	/* A dying runtime keeps running: a task that cannot freeze may wait for it. */
	if (!suspending || rt->suspended || READ_ONCE(rt->dying))
		return;
	rt->suspended = true;
	request_stop(rt);
	wait_for_stop(rt);
}

static int pm_event(struct notifier_block *block, unsigned long event, void *unused)
{
	struct kgo_runtime *rt;

	mutex_lock(&kgo_runtimes_lock);
	suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		     event == PM_RESTORE_PREPARE;
	list_for_each_entry(rt, &kgo_runtimes, node) {
		if (suspending)
			kgo_procs_suspend(rt);
		else
			kgo_procs_resume(rt);
	}
	mutex_unlock(&kgo_runtimes_lock);
	return NOTIFY_OK;
}

static struct notifier_block pm_notifier = { .notifier_call = pm_event };

void kgo_procs_resume(struct kgo_runtime *rt)
{
	lockdep_assert_held(&kgo_runtimes_lock);
	if (rt->suspended)
		start_world(rt);
	rt->suspended = false;
}

static struct kgo_p *p_create(struct kgo_runtime *rt, unsigned int cpu, u32 seed)
{
	struct kgo_p *p = kvzalloc_node(sizeof(*p), GFP_KERNEL_ACCOUNT, cpu_to_node(cpu));

	if (!p)
		return NULL;
	p->rt = rt;
	p->cpu = cpu;
	p->index = rt->nr_ps;
	p->random = seed + cpu * GOLDEN_RATIO_32;
	p->poll_at = KGO_POLL_INTERVAL;
	p->expired_slice = -1;
	INIT_LIST_HEAD(&p->idle_node);
	kgo_alarms_init(&p->alarms);
	kgo_homes_init(&p->homes);
	return p;
}

/* Make a P for each CPU, all inactive. After a failure too, call kgo_procs_free(). */
int kgo_procs_create(struct kgo_runtime *rt, u32 seed)
{
	unsigned int count = cpumask_weight(rt->cpus), cpu;

	INIT_LIST_HEAD(&rt->idle_ps);
	mutex_init(&rt->resize_lock);
	init_waitqueue_head(&rt->stopped);
	INIT_DELAYED_WORK(&rt->hotplug_work, hotplug_work);

	rt->ps = kcalloc(count, sizeof(*rt->ps), GFP_KERNEL_ACCOUNT);
	rt->p_by_index = kcalloc(count, sizeof(*rt->p_by_index), GFP_KERNEL_ACCOUNT);
	rt->p_by_cpu = kcalloc(nr_cpu_ids, sizeof(*rt->p_by_cpu), GFP_KERNEL_ACCOUNT);
	if (!rt->ps || !rt->p_by_index || !rt->p_by_cpu ||
	    !zalloc_cpumask_var(&rt->in_play, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;

	for_each_cpu(cpu, rt->cpus) {
		struct kgo_p *p = p_create(rt, cpu, seed);

		if (!p)
			return -ENOMEM;
		rt->p_by_cpu[cpu] = p;
		rt->p_by_index[rt->nr_ps] = p;
		rt->ps[rt->nr_ps++] = p;
	}
	return 0;
}

/* Activate the first Ps. The runtime is listed already, so no hotplug event is missed. */
int kgo_procs_start(struct kgo_runtime *rt)
{
	int err;

	mutex_lock(&rt->resize_lock);
	err = resize(rt, rt->maxprocs);
	mutex_unlock(&rt->resize_lock);
	return err;
}

/* Once the runtime is off the list. */
void kgo_procs_stop(struct kgo_runtime *rt)
{
	cancel_delayed_work_sync(&rt->hotplug_work);
	for (unsigned int i = 0; i < rt->nr_ps; i++)
		kgo_alarms_destroy(&rt->ps[i]->alarms);
}

void kgo_procs_free(struct kgo_runtime *rt)
{
	for (unsigned int i = 0; i < rt->nr_ps; i++)
		kvfree(rt->ps[i]);
	kfree(rt->ps);
	kfree(rt->p_by_index);
	kfree(rt->p_by_cpu);
	free_cpumask_var(rt->in_play);
}

int __init kgo_procs_init(void)
{
	int err;

	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "kgo:online",
						  cpus_changed, cpus_changed);
	if (hotplug_state < 0)
		return hotplug_state;
	err = register_pm_notifier(&pm_notifier);
	if (err)
		cpuhp_remove_state_nocalls(hotplug_state);
	return err;
}

void kgo_procs_exit(void)
{
	unregister_pm_notifier(&pm_notifier);
	cpuhp_remove_state_nocalls(hotplug_state);
}
