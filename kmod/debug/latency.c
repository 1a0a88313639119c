// SPDX-License-Identifier: GPL-2.0
/*
 * Scheduling latency: from when a goroutine becomes runnable until it runs. Reading
 * the clock twice a switch is too dear to do always, so probes on the tracepoints
 * do it, for the runtimes that somebody is measuring.
 */
#include <linux/seq_file.h>

#include "debug/debug.h"
#include "sched/trace.h"

static DEFINE_MUTEX(measurers_lock);	/* guards measurers, and each runtime's */
static unsigned int measurers;

/* A tracepoint promises not to change the G, but this field is here for us alone. */
static void set_ready_at(const struct kgo_g *g, u64 now)
{
	WRITE_ONCE(((struct kgo_g *)g)->ready_at, now);
}

static void on_runnable(void *unused, const struct kgo_g *g)
{
	if (READ_ONCE(g->rt->measured_since))
		set_ready_at(g, ktime_get_mono_fast_ns());
}

static void on_ready(void *unused, const struct kgo_g *g, enum kgo_wake_route route)
{
	on_runnable(unused, g);
}

static void on_run(void *unused, const struct kgo_g *g)
{
	u64 since = READ_ONCE(g->rt->measured_since), ready_at = READ_ONCE(g->ready_at), ns;
	struct kgo_latency *latency;
	struct kgo_p *p;
	u64 *bucket;

	/* An older time is left from an earlier measurement. */
	if (!since || ready_at < since)
		return;
	set_ready_at(g, 0);
	p = kgo_current_p(g->rt);
	if (!p)
		return;

	ns = max_t(s64, ktime_get_mono_fast_ns() - ready_at, 0);
	latency = &p->latency;
	bucket = &latency->buckets[min(fls64(ns), KGO_LATENCY_BUCKETS - 1)];
	WRITE_ONCE(*bucket, *bucket + 1);
	WRITE_ONCE(latency->total_ns, latency->total_ns + ns);
}

/* The first @count of them, since removing one that is not there warns. */
static void remove_probes(unsigned int count)
{
	if (count > 4)
		unregister_trace_kgo_run(on_run, NULL);
	if (count > 3)
		unregister_trace_kgo_ready(on_ready, NULL);
	if (count > 2)
		unregister_trace_kgo_preempt(on_runnable, NULL);
	if (count > 1)
		unregister_trace_kgo_yield(on_runnable, NULL);
	if (count > 0)
		unregister_trace_kgo_spawn(on_runnable, NULL);
}

static int counted(int err, unsigned int *count)
{
	*count += !err;
	return err;
}

static int add_probes(void)
{
	unsigned int count = 0;
	int err;

	err = counted(register_trace_kgo_spawn(on_runnable, NULL), &count) ?:
	      counted(register_trace_kgo_yield(on_runnable, NULL), &count) ?:
	      counted(register_trace_kgo_preempt(on_runnable, NULL), &count) ?:
	      counted(register_trace_kgo_ready(on_ready, NULL), &count) ?:
	      counted(register_trace_kgo_run(on_run, NULL), &count);
	if (err)
		remove_probes(count);
	return err;
}

int kgo_latency_start(struct kgo_runtime *rt)
{
	int err;

	mutex_lock(&measurers_lock);
	err = measurers ? 0 : add_probes();
	if (!err) {
		measurers++;
		if (!rt->measurers++)
			WRITE_ONCE(rt->measured_since, ktime_get_mono_fast_ns());
	}
	mutex_unlock(&measurers_lock);
	return err;
}

/* Undo one kgo_latency_start(). @rt is NULL if the runtime has ended since. */
void kgo_latency_stop(struct kgo_runtime *rt)
{
	mutex_lock(&measurers_lock);
	if (rt && !--rt->measurers)
		WRITE_ONCE(rt->measured_since, 0);
	if (!--measurers)
		remove_probes(UINT_MAX);
	mutex_unlock(&measurers_lock);
}

void kgo_latency_show(struct seq_file *seq, const struct kgo_runtime *rt)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < rt->nr_ps; i++)
		sum += READ_ONCE(rt->p_by_index[i]->latency.total_ns);
	seq_printf(seq, "latency_ns:\t%llu\nlatency_buckets:", sum);

	for (unsigned int bucket = 0; bucket < KGO_LATENCY_BUCKETS; bucket++) {
		sum = 0;
		for (unsigned int i = 0; i < rt->nr_ps; i++)
			sum += READ_ONCE(rt->p_by_index[i]->latency.buckets[bucket]);
		seq_put_decimal_ull(seq, bucket ? " " : "\t", sum);
	}
	seq_putc(seq, '\n');
}
