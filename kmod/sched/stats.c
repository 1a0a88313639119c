// SPDX-License-Identifier: GPL-2.0
/* Snapshots of a runtime's counters. */
#include "sched/sched.h"

static void add_counters(struct kgo_p_counters *sum, const struct kgo_p *p)
{
	const u64 *from = (const u64 *)&p->counters;
	u64 *to = (u64 *)sum;

	for (size_t i = 0; i < sizeof(*sum) / sizeof(u64); i++)
		/* The P counts with plain writes, and a stale value will do. */
		to[i] += data_race(READ_ONCE(from[i]));
}

int kgo_p_stats(const struct kgo_runtime *rt, unsigned int index, struct kgo_p_stats *stats)
{
	const struct kgo_p *p;
	u32 head;

	if (index >= rt->nr_ps)
		return -ENOENT;
	p = rt->p_by_index[index];
	/* Acquire, so that the tail is no older than the head. */
	head = smp_load_acquire(&p->head);
	*stats = (struct kgo_p_stats){
		.cpu = p->cpu,
		.queued = min_t(u32, READ_ONCE(p->tail) - head, KGO_RUNQ_SLOTS) +
			  !!READ_ONCE(p->next),
		.active = READ_ONCE(p->active),
		.running = READ_ONCE(p->m),
	};
	add_counters(&stats->counters, p);
	return 0;
}
EXPORT_SYMBOL_GPL(kgo_p_stats);

void kgo_runtime_stats(struct kgo_runtime *rt, struct kgo_runtime_stats *stats)
{
	const struct list_head *node;
	unsigned long flags;

	spin_lock_irqsave(&rt->lock, flags);
	*stats = (struct kgo_runtime_stats){
		.wakeups = rt->wakeups,
		.handoffs = rt->handoffs,
		.world_stops = rt->world_stops,
		.sysmon_ticks = rt->sysmon_ticks,
		.stack_waits = rt->stack_waits,
		.ps = rt->nr_ps,
		.procs = rt->nr_procs,
		.idle_procs = rt->nr_idle_ps,
		.threads = rt->nr_ms,
		.spinning = atomic_read(&rt->nr_spinning),
		.global_queued = atomic_read(&rt->global.count),
		.goroutines = atomic_read(&rt->nr_gs),
		.stacks = atomic_read(&rt->nr_stacks),
	};
	list_for_each(node, &rt->idle_ms)
		stats->idle_threads++;
	spin_unlock_irqrestore(&rt->lock, flags);

	for (unsigned int i = 0; i < rt->nr_ps; i++)
		add_counters(&stats->total, rt->p_by_index[i]);
}
EXPORT_SYMBOL_GPL(kgo_runtime_stats);

int kgo_p_self(void)
{
	const struct kgo_m *m = kgo_current_m();
	const struct kgo_p *p = m ? kgo_current_p(m->rt) : NULL;

	return p ? p->index : -ENOENT;
}
EXPORT_SYMBOL_GPL(kgo_p_self);
