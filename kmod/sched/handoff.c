// SPDX-License-Identifier: GPL-2.0
/* Taking the P from an M as soon as it sleeps, where the kernel tells of that. */
#include "compat.h"
#include "sched/idle.h"

static void handoff_work(struct irq_work *work)
{
	struct kgo_m *m = container_of(work, struct kgo_m, handoff_work);
	bool taken;

	spin_lock(&m->rt->lock);
	taken = kgo_p_retake(m);
	spin_unlock(&m->rt->lock);
	if (taken)
		kgo_wake_if_work(m->rt, false);
}

/* Under the run-queue lock, where nothing can be woken. */
static void m_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct kgo_m *m = container_of(notifier, struct kgo_m, notifier);

	if (READ_ONCE(m->p) && !task_is_runnable(m->task))
		irq_work_queue(&m->handoff_work);
}

static void m_sched_in(struct preempt_notifier *notifier, int cpu)
{
}

static struct preempt_ops m_preempt_ops __ro_after_init = {
	.sched_in = m_sched_in,
	.sched_out = m_sched_out,
};

/* Hand the calling M's P off as soon as it sleeps. Otherwise sysmon does, later. */
void kgo_handoff_watch(struct kgo_m *m)
{
	if (!m->rt->eager_handoff)
		return;
	init_irq_work(&m->handoff_work, handoff_work);
	preempt_notifier_init(&m->notifier, &m_preempt_ops);
	preempt_disable();
	preempt_notifier_register(&m->notifier);
	preempt_enable();
}

void kgo_handoff_unwatch(struct kgo_m *m)
{
	if (!m->rt->eager_handoff)
		return;
	preempt_disable();
	preempt_notifier_unregister(&m->notifier);
	preempt_enable();
	irq_work_sync(&m->handoff_work);
}

void kgo_handoff_init(void)
{
	preempt_notifier_inc();
}

void kgo_handoff_exit(void)
{
	preempt_notifier_dec();
}
