// SPDX-License-Identifier: GPL-2.0
/* The watchdog's eyes. None of them keeps a timer going in an idle runtime. */
#include <linux/moduleparam.h>

#include "sched/group.h"
#include "sched/stall.h"

#define WATCHDOG_SECS_MAX 86400

static unsigned int watchdog_secs = 5;

static int watchdog_secs_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 0, WATCHDOG_SECS_MAX);
}

static const struct kernel_param_ops watchdog_secs_ops = {
	.set = watchdog_secs_set,
	.get = param_get_uint,
};
module_param_cb(watchdog_secs, &watchdog_secs_ops, &watchdog_secs, 0644);
MODULE_PARM_DESC(watchdog_secs, "Seconds before a stall is logged, or 0 for never (default: 5)");

static const struct kgo_stall_ops *stall_ops;	/* single loads and stores */

void kgo_stall_set_ops(const struct kgo_stall_ops *ops)
{
	WRITE_ONCE(stall_ops, ops);
}

/* Who to tell of a stall of @seconds, if it is due. @told is its length when last told. */
static const struct kgo_stall_ops *due(unsigned int seconds, unsigned int *told)
{
	unsigned int limit = READ_ONCE(watchdog_secs);

	if (!limit || seconds < max(limit, 2 * *told))
		return NULL;
	*told = seconds;
	return READ_ONCE(stall_ops);
}

/* This goes by CPU time, since an M that Linux keeps waiting is not to blame. */
static void tell_if_spinning(const struct kgo_m *m, struct kgo_spin_watch *watch)
{
	const struct kgo_stall_ops *ops;
	unsigned int seconds;

	if (!kgo_task_on_cpu(m->task))
		return;
	seconds = div_u64(READ_ONCE(m->task->se.sum_exec_runtime) - watch->cpu_ns, NSEC_PER_SEC);
	ops = due(seconds, &watch->told);
	if (ops)
		ops->no_safe_point(m, seconds);
}

/* On each sysmon tick, before it sets the attention flag that a safe point clears. */
void kgo_stall_watch_p(struct kgo_p *p, bool progressed)
{
	const struct kgo_m *m = p->m;
	u64 cpu_ns;

	lockdep_assert_held(&p->rt->lock);
	if (!m || progressed || !READ_ONCE(m->hot.attention)) {
		p->stalled_m = NULL;
		return;
	}
	cpu_ns = READ_ONCE(m->task->se.sum_exec_runtime);
	if (p->stalled_m != m || cpu_ns < p->stall.cpu_ns) {
		p->stalled_m = m;
		p->stall = (struct kgo_spin_watch){ cpu_ns };
	}
	tell_if_spinning(m, &p->stall);
}

static void watch_each_second(struct kgo_runtime *rt)
{
	lockdep_assert_held(&rt->lock);
	if (!rt->exiting)
		queue_delayed_work(kgo_freezable_workqueue, &rt->stall.work, HZ);
}

/* @m has lost its P to a sleep. It gets one back at its G's next safe point, if there is one. */
void kgo_stall_watch_m(struct kgo_m *m)
{
	m->stall.cpu_ns = READ_ONCE(m->task->se.sum_exec_runtime);
	m->stall.told = 0;
	watch_each_second(m->rt);
}

static void watch_ms_without_p(struct kgo_runtime *rt)
{
	struct kgo_m *m;

	list_for_each_entry(m, &rt->ms, node) {
		if (m->p || !READ_ONCE(m->hot.g))
			continue;
		tell_if_spinning(m, &m->stall);
		watch_each_second(rt);
	}
}

/* Wait for as long as it takes until a cancelled group is empty. */
void kgo_stall_wait_empty(struct kgo_group *group)
{
	unsigned int seconds = 0, told = 0;
	const struct kgo_stall_ops *ops;

	while (kgo_group_wait_empty(group, KGO_WAIT_GROUP | KGO_WAIT_UNCANCELLABLE,
				    kgo_after(NSEC_PER_SEC))) {
		ops = due(++seconds, &told);
		if (ops)
			ops->group_held_up(group, seconds);
	}
}

/* Call when an M is wanted, and the cap allows no more. */
void kgo_stall_watch_cap(struct kgo_runtime *rt)
{
	watch_each_second(rt);
}

/* Each second, for as long as no M is idle, or a G runs with no P. */
static void stall_work(struct work_struct *work)
{
	struct kgo_runtime *rt = container_of(work, struct kgo_runtime, stall.work.work);
	const struct kgo_stall_ops *ops;
	bool capped, blocked;

	spin_lock_irq(&rt->lock);
	capped = rt->nr_ms >= rt->max_threads && list_empty(&rt->idle_ms);
	/* An M that came back and blocked again has made another hand-off. */
	blocked = capped && rt->nr_idle_ps == rt->nr_procs && rt->handoffs == rt->stall.handoffs;
	rt->stall.handoffs = rt->handoffs;
	if (capped)
		watch_each_second(rt);
	watch_ms_without_p(rt);
	spin_unlock_irq(&rt->lock);

	if (!blocked) {
		rt->stall.seconds = 0;
		rt->stall.told = 0;
		return;
	}
	ops = due(++rt->stall.seconds, &rt->stall.told);
	if (ops)
		ops->all_ms_blocked(rt, rt->stall.seconds);
}

void kgo_stall_init(struct kgo_runtime *rt)
{
	INIT_DELAYED_WORK(&rt->stall.work, stall_work);
}
