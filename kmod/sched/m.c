// SPDX-License-Identifier: GPL-2.0
/* The kthreads: making them, what they owe to Linux, and ending them. */
#include <linux/delay.h>
#include <linux/ftrace.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "sched/idle.h"
#include "sched/owner.h"
#include "sched/stall.h"

#define MAKE_RETRY_DELAY	(HZ / 10)
#define MS_KEPT			2	/* one to run on, and one to hand off to */

static void set_affinity(struct kgo_m *m, const struct cpumask *cpus)
{
	WRITE_ONCE(m->keep_p, true);
	/* This fails if all of them are offline; hotplug_seq changes when one is back. */
	set_cpus_allowed_ptr(current, cpus);
	WRITE_ONCE(m->keep_p, false);
}

static void place(struct kgo_m *m)
{
	const struct kgo_runtime *rt = m->rt;
	unsigned int seq = READ_ONCE(rt->hotplug_seq);
	unsigned int cpu = rt->bind ? m->p->cpu : nr_cpu_ids;

	if (likely(m->placed_seq == seq && m->placed_cpu == cpu))
		return;
	m->placed_seq = seq;
	m->placed_cpu = cpu;
	set_affinity(m, rt->bind ? cpumask_of(cpu) : rt->cpus);
}

/*
 * Do what the attention flag or Linux may be asking for, on any stack. Returns
 * whether the M has a P that it may go on using; if not, the flag stays set.
 */
bool kgo_m_attend(struct kgo_m *m)
{
	/* Pairs with setting the flag, which comes after what it draws attention to. */
	smp_store_mb(m->hot.attention, false);
	kgo_m_keep_ref(m, NULL);
	cond_resched_tasks_rcu_qs();
	if (!m->p)
		kgo_p_reacquire(m);
	if (m->p && !READ_ONCE(m->rt->stops)) {
		place(m);
		return true;
	}
	WRITE_ONCE(m->hot.attention, true);
	return false;
}

static bool being_unwound(const struct kgo_m *m)
{
	return refcount_read(&m->task->stack_refcount) > 1;
}

/* If false, nobody is still reading a stack that all Ms had left before the call. */
bool kgo_ms_being_unwound(struct kgo_runtime *rt)
{
	const struct kgo_m *m;
	bool unwound = false;

	/* Pairs with try_get_task_stack(), which precedes the unwinder's read of ->stack. */
	smp_mb();
	spin_lock_irq(&rt->lock);
	list_for_each_entry(m, &rt->ms, node)
		unwound |= being_unwound(m);
	spin_unlock_irq(&rt->lock);
	return unwound;
}

static void m_main(void *arg)
{
	struct kgo_m *m = arg;

	/* The graph tracer's return addresses could not follow a G to another M. */
	pause_graph_tracing();
	allow_kernel_signal(SIGKILL);
	kgo_owner_adopt(m);
	kgo_handoff_watch(m);
	m->g0.stack = current->stack;
	current->set_child_tid = (__force int __user *)&m->hot;

	kgo_schedule(m);

	current->set_child_tid = NULL;
	kgo_handoff_unwatch(m);
	kgo_owner_leave(m);
	unpause_graph_tracing();
	/* Once off the list, kgo_ms_being_unwound() no longer covers this M. */
	while (being_unwound(m))
		schedule_timeout_idle(1);
}

static int m_thread(void *m)
{
	kgo_arch_run_thread(m_main, m);
	return 0;
}

/* Add an idle M, in the cgroups of @model. */
static int m_create(struct kgo_runtime *rt, struct task_struct *model)
{
	struct kgo_m *m = kzalloc(sizeof(*m), GFP_KERNEL);
	int err;

	if (!m)
		return -ENOMEM;
	m->rt = rt;
	m->hot.attention = true;
	m->placed_cpu = nr_cpu_ids;
	m->placed_seq = READ_ONCE(rt->hotplug_seq);
	m->task = kthread_create(m_thread, m, "kgo/%s:%u", rt->name, rt->next_m_number);
	err = PTR_ERR_OR_ZERO(m->task);
	if (err)
		goto free;
	err = kgo_owner_prepare(&rt->owner, m->task, model);
	if (err) {
		kthread_stop(m->task);
		goto free;
	}
	set_cpus_allowed_ptr(m->task, rt->cpus);
	get_task_struct(m->task);
	rt->next_m_number++;

	spin_lock_irq(&rt->lock);
	list_add_tail(&m->node, &rt->ms);
	list_add_tail(&m->wait_node, &rt->idle_ms);
	rt->nr_ms++;
	wake_up_process(m->task);
	spin_unlock_irq(&rt->lock);
	return 0;
free:
	kfree(m);
	return err;
}

/* The first M lasts as long as the runtime, and so remembers the owner's cgroups. */
static struct kgo_m *first_m(const struct kgo_runtime *rt)
{
	return list_first_entry(&rt->ms, struct kgo_m, node);
}

static bool may_add_m(const struct kgo_runtime *rt)
{
	lockdep_assert_held(&rt->lock);
	return rt->nr_ms < rt->max_threads && !rt->exiting;
}

/* Ask for an idle M, because there is none. */
void kgo_m_request(struct kgo_runtime *rt)
{
	if (may_add_m(rt))
		queue_delayed_work(kgo_workqueue, &rt->make_m_work, 0);
	else
		kgo_stall_watch_cap(rt);
}

static void make_m_work(struct work_struct *work)
{
	struct kgo_runtime *rt = container_of(work, struct kgo_runtime, make_m_work.work);
	struct task_struct *model;
	bool wanted;

	spin_lock_irq(&rt->lock);
	wanted = list_empty(&rt->idle_ms) && may_add_m(rt);
	model = first_m(rt)->task;
	spin_unlock_irq(&rt->lock);
	if (wanted && m_create(rt, model))
		queue_delayed_work(kgo_workqueue, &rt->make_m_work, MAKE_RETRY_DELAY);
}

int kgo_ms_start(struct kgo_runtime *rt)
{
	INIT_DELAYED_WORK(&rt->make_m_work, make_m_work);
	return m_create(rt, current);
}

/* Called with rt->lock held, which it drops meanwhile. The M exits when it next idles. */
static void m_destroy(struct kgo_runtime *rt, struct kgo_m *m) __must_hold(&rt->lock)
{
	m->retired = true;
	list_del_init(&m->wait_node);
	spin_unlock_irq(&rt->lock);
	kthread_stop(m->task);

	spin_lock_irq(&rt->lock);
	list_del(&m->node);
	rt->nr_ms--;
	/* Until now it counted towards the cap. */
	if (list_empty(&rt->idle_ms))
		kgo_m_request(rt);
	spin_unlock_irq(&rt->lock);

	put_task_struct(m->task);
	kfree(m);
	spin_lock_irq(&rt->lock);
}

/* The M that has been idle longest, if it is one too many. */
static struct kgo_m *spare_m(const struct kgo_runtime *rt)
{
	struct kgo_m *m;

	if (rt->nr_ms <= MS_KEPT || list_is_singular(&rt->idle_ms))
		return NULL;
	list_for_each_entry_reverse(m, &rt->idle_ms, wait_node)
		if (m != first_m(rt))
			return m;
	return NULL;
}

/* End the spare Ms that have been idle since the last call. Returns whether any are left. */
bool kgo_ms_trim(struct kgo_runtime *rt)
{
	struct kgo_m *m;
	bool more;

	spin_lock_irq(&rt->lock);
	while ((m = spare_m(rt)) && m->stale)
		m_destroy(rt, m);
	more = m;
	list_for_each_entry(m, &rt->idle_ms, wait_node)
		m->stale = true;
	spin_unlock_irq(&rt->lock);
	return more;
}

/* Once there are no Gs, and rt->exiting is set. */
void kgo_ms_stop(struct kgo_runtime *rt)
{
	cancel_delayed_work_sync(&rt->make_m_work);
	spin_lock_irq(&rt->lock);
	while (!list_empty(&rt->ms))
		m_destroy(rt, list_last_entry(&rt->ms, struct kgo_m, node));
	spin_unlock_irq(&rt->lock);
}
