// SPDX-License-Identifier: GPL-2.0
/* A runtime's counters as text, in the style of fdinfo. Documentation/watching.rst has the keys. */
#include <linux/seq_file.h>

#include "sched/sched.h"

static unsigned int cached(const struct kgo_cache *cache, const struct kgo_depot *depot)
{
	return READ_ONCE(cache->count) + (READ_ONCE(cache->full) ? depot->chain_len : 0);
}

/* Exact only while nothing is spawned and nothing returns. */
static unsigned int live_goroutines(const struct kgo_runtime *rt)
{
	int live = atomic_read(&rt->nr_gs) - READ_ONCE(rt->dead_gs.count);

	for (unsigned int i = 0; i < rt->nr_ps; i++)
		live -= cached(&rt->p_by_index[i]->dead_gs, &rt->dead_gs);
	return max(live, 0);
}

/*
 * Counts no further than a ring holds. The Gs may be taken meanwhile, but their links
 * lead only to others of the runtime, and the lock keeps all of those from being freed.
 */
static unsigned int inbox_length(struct kgo_runtime *rt, const struct llist_head *inbox)
{
	const struct llist_node *node;
	unsigned int length = 0;

	spin_lock_irq(&rt->census_lock);
	for (node = READ_ONCE(inbox->first); node && length < KGO_RUNQ_SLOTS;
	     node = READ_ONCE(node->next))
		length++;
	spin_unlock_irq(&rt->census_lock);
	return length;
}

/* Each with @before and @between around its name. */
static void show_counters(struct seq_file *seq, const struct kgo_p_counters *counters,
			  const char *before, const char *between)
{
#define SHOW(name) seq_printf(seq, "%s" #name "%s%llu", before, between, counters->name)
	SHOW(runs);
	SHOW(spawns);
	SHOW(steals);
	SHOW(stolen);
	SHOW(global_gets);
	SHOW(overflows);
	SHOW(inbox_gets);
	SHOW(preemptions);
	SHOW(stack_copies);
#undef SHOW
	seq_putc(seq, '\n');
}

void kgo_runtime_show(struct seq_file *seq, struct kgo_runtime *rt)
{
	struct kgo_runtime_stats stats;
	struct kgo_p_stats p_stats;

	kgo_runtime_stats(rt, &stats);
	seq_printf(seq, "runtime:\t%llu\n", rt->id);
	seq_printf(seq, "procs:\t%u\n", stats.procs);
	seq_printf(seq, "idle_procs:\t%u\n", stats.idle_procs);
	seq_printf(seq, "threads:\t%u\n", stats.threads);
	seq_printf(seq, "idle_threads:\t%u\n", stats.idle_threads);
	seq_printf(seq, "max_threads:\t%u\n", rt->max_threads);
	seq_printf(seq, "spinning:\t%u\n", stats.spinning);
	seq_printf(seq, "goroutines:\t%u\n", live_goroutines(rt));
	seq_printf(seq, "stacks:\t%u\n", stats.stacks);
	seq_printf(seq, "global_queued:\t%u\n", stats.global_queued);
	seq_printf(seq, "wakeups:\t%llu\n", stats.wakeups);
	seq_printf(seq, "handoffs:\t%llu\n", stats.handoffs);
	seq_printf(seq, "world_stops:\t%llu\n", stats.world_stops);
	seq_printf(seq, "sysmon_ticks:\t%llu\n", stats.sysmon_ticks);
	seq_printf(seq, "stack_waits:\t%llu", stats.stack_waits);
	show_counters(seq, &stats.total, "\n", ":\t");

	for (unsigned int i = 0; !kgo_p_stats(rt, i, &p_stats); i++) {
		const struct kgo_p *p = rt->p_by_index[i];

		seq_printf(seq, "p:\tindex=%u cpu=%u active=%d running=%d queued=%u inbox=%u", i,
			   p_stats.cpu, p_stats.active, p_stats.running, p_stats.queued,
			   inbox_length(rt, &p->inbox) + inbox_length(rt, &p->due));
		show_counters(seq, &p_stats.counters, " ", "=");
	}
}
