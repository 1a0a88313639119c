// SPDX-License-Identifier: GPL-2.0
/* Allocating stacks, and continuing on another one. */
#include <linux/kprobes.h>

#include "sched/census.h"
#include "sched/owner.h"
#include "sched/stack.h"

noinline void *kgo_stack_alloc(struct kgo_runtime *rt)
{
	void *stack = kgo_arch_stack_alloc(kgo_stack_gfp(rt));

	if (stack)
		atomic_inc(&rt->nr_stacks);
	return stack;
}

/* Free up to @count stacks from the depot, and return how many. */
unsigned long kgo_stacks_free(struct kgo_runtime *rt, unsigned long count)
{
	struct kgo_pooled *pooled, *doomed = NULL;
	unsigned long freed = 0;
	bool unwound;

	while (count-- && (pooled = kgo_depot_get(&rt->stacks))) {
		pooled->next = doomed;
		doomed = pooled;
	}
	kgo_census_sync(rt);
	/* Someone who is unwinding an M may still be reading a stack that it has left. */
	unwound = doomed && kgo_ms_being_unwound(rt);
	while ((pooled = doomed)) {
		doomed = pooled->next;
		if (unwound) {
			kgo_depot_put(&rt->stacks, pooled);
			continue;
		}
		kgo_arch_stack_free(kgo_pooled_to_stack(pooled));
		atomic_dec(&rt->nr_stacks);
		freed++;
		cond_resched();
	}
	return freed;
}

struct segment_call {
	struct kgo_call call;
	struct kgo_context caller;
	long result;
};

static void segment_main(void)
{
	struct segment_call *segment;
	struct kgo_g *g;

	kgo_context_begin();
	g = kgo_current_g();
	segment = container_of(kgo_current_m()->call, struct segment_call, call);
	if (!g->segments++)
		g->home_sp = segment->caller.sp;

	segment->result = segment->call.fn(segment->call.arg);

	g->segments--;
	g->context.stack = segment->caller.stack;
	kgo_context_switch(&g->context, &segment->caller);
}

NOKPROBE_SYMBOL(segment_main);

static noinline long call_on_segment(struct kgo_g *g, kgo_fn_t fn, void *arg)
{
	struct segment_call segment = { .call = { fn, arg }, .caller.stack = g->context.stack };
	struct kgo_m *m = kgo_current_m();
	void *stack;

	if (g->segments + 1 >= KGO_SEGMENTS_MAX)
		return -EOVERFLOW;
	stack = kgo_stack_get(m);
	if (!stack)
		return -ENOMEM;

	m->call = &segment.call;
	kgo_context_init(&g->context, stack, segment_main);
	kgo_context_switch(&segment.caller, &g->context);
	kgo_stack_put(kgo_current_m(), stack);
	return segment.result;
}

long kgo_call_deep(kgo_fn_t fn, void *arg)
{
	struct kgo_g *g = in_task() ? kgo_current_g() : NULL;

	might_sleep();
	if (!g)
		return -EPERM;
	if (current_stack_pointer - (unsigned long)g->context.stack > THREAD_SIZE / 2)
		return fn(arg);
	return call_on_segment(g, fn, arg);
}
EXPORT_SYMBOL_GPL(kgo_call_deep);
