// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at a goroutine that somebody else owns. The census lock keeps the G and all
 * stacks from being freed, but not from being used. So:
 *
 * - A parked G is held parked, which keeps all of it still.
 * - A compact G cannot run, nor its frames move, while we hold its home.
 * - Any other suspended stack is copied, and the copy kept if the G has not stirred.
 * - A G that is on an M is unwound as that task, or by an interrupt on its CPU.
 *
 * Copies are unwound after the lock is dropped.
 */
#include <linux/ctype.h>
#include <linux/smp.h>

#include "debug/snapshot.h"
#include "sched/group.h"
#include "sched/stack.h"

#define TRIES 3

int kgo_walk_init(struct kgo_walk *walk)
{
	*walk = (struct kgo_walk){
		.copy.stack = kvzalloc(THREAD_SIZE, GFP_KERNEL_ACCOUNT),
		.stand_in = kvzalloc(sizeof(*walk->stand_in), GFP_KERNEL_ACCOUNT),
	};
	if (walk->copy.stack && walk->stand_in)
		return 0;
	kgo_walk_destroy(walk);
	return -ENOMEM;
}

void kgo_walk_destroy(struct kgo_walk *walk)
{
	kvfree(walk->copy.stack);
	kvfree(walk->stand_in);
}

/* Whether all that was read from @g since its id was belongs to that goroutine. */
static bool still_is(const struct kgo_g *g, u64 id)
{
	/* Pairs with the release in g_prepare(), and the barrier in kgo_g_finish(). */
	smp_rmb();
	return kgo_g_is_live(g) && READ_ONCE(g->id) == id;
}

/* Copy @context's frames, which are at @frames if they have been saved. */
static void copy_frames(struct kgo_context *copy, const struct kgo_context *context,
			const unsigned long *frames)
{
	unsigned long offset = context->sp - context->stack;
	unsigned long *to = copy->stack + offset, *end = kgo_stack_top(copy->stack);

	if (offset >= (void *)end - copy->stack)
		return;
	copy->sp = to;
	for (; to < end; to++, frames++) {
		unsigned long word = READ_ONCE_NOCHECK(*frames);

		/* Frame pointers have to lead through the copy. */
		offset = word - (unsigned long)context->stack;
		*to = offset < THREAD_SIZE ? (unsigned long)copy->stack + offset : word;
	}
}

static void copy_compact(struct kgo_context *copy, struct kgo_g *g, struct kgo_home *home, u64 id,
			 bool parked)
{
	bool held = kgo_home_try_hold(home);
	/* Pairs with the release in save_resident(). */
	bool resident = smp_load_acquire(&home->resident) == g;

	/* Once saved, a G's frames stay as they are until it runs. */
	if (held ? still_is(g, id) && READ_ONCE(g->home) == home : parked && !resident)
		copy_frames(copy, &g->context, resident || g->segments ? g->context.sp : g->saved);
	if (held)
		kgo_home_release(home);
}

static void copy_plain(struct kgo_context *copy, const struct kgo_g *g, const void *stack, u64 id)
{
	struct kgo_context context = { READ_ONCE(g->context.sp), READ_ONCE(g->context.stack) };
	u8 state = READ_ONCE(g->state);

	/* A G is given its stack a moment before its context is set up. */
	if ((context.stack != stack && !READ_ONCE(g->segments)) || !still_is(g, id) ||
	    (state != KGO_G_RUNNABLE && state != KGO_G_WAITING))
		return;
	copy_frames(copy, &context, context.sp);
	if (!still_is(g, id) || READ_ONCE(g->state) != state ||
	    READ_ONCE(g->context.sp) != context.sp)
		copy->sp = NULL;
}

static bool has(const struct kgo_m *m, const struct kgo_g *g)
{
	return READ_ONCE(m->hot.g) == g || READ_ONCE(m->blocked_g) == g;
}

static unsigned long switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* Unwind the M that has @g. If that is on a CPU, return the CPU instead; otherwise -1. */
static int unwind_m(struct kgo_backtrace *trace, const struct kgo_g *g)
{
	struct kgo_runtime *rt = g->rt;
	const struct kgo_m *m;
	unsigned long before;
	int cpu = -1;

	spin_lock(&rt->lock);
	list_for_each_entry(m, &rt->ms, node) {
		/* One that died in an oops takes the G's stack with it, after a grace period. */
		if (!has(m, g) || data_race(m->task->flags) & PF_EXITING)
			continue;
		before = switches(m->task);
		if (m->task == current || !kgo_task_on_cpu(m->task))
			kgo_unwind_task(trace, m->task);
		if (m->task != current &&
		    (kgo_task_on_cpu(m->task) || switches(m->task) != before)) {
			trace->count = 0;
			cpu = task_cpu(m->task);
		}
		break;
	}
	spin_unlock(&rt->lock);
	return cpu;
}

/* On the CPU where the G was running a moment ago. */
static void unwind_if_running(void *arg)
{
	const struct kgo_m *m = (const struct kgo_m *)kgo_task_m(current);
	struct kgo_snapshot *snapshot = arg;
	const struct kgo_g *g = m ? m->hot.g ?: m->blocked_g : NULL;

	if (g && g->id == snapshot->id && in_hardirq())
		kgo_unwind_interrupted(&snapshot->trace);
}

static bool is_within(const struct kgo_group *group, const struct kgo_group *ancestor)
{
	while (group && group != ancestor)
		group = group->parent;
	return group;
}

/* Returns whether @g is one to show. @cpu is set as by unwind_m(). */
static bool examine(struct kgo_walk *walk, struct kgo_g *g, bool parked, int *cpu)
{
	struct kgo_snapshot *snapshot = &walk->snapshot;
	/* Acquire, so that the state is no older than the id; see still_is(). */
	u64 id = smp_load_acquire(&g->id);
	const struct kgo_group *group;
	void *stack;
	bool on_m;

	if (!kgo_g_is_live(g))
		return false;
	group = READ_ONCE(g->group);
	stack = READ_ONCE(g->stack);
	snapshot->id = id;
	snapshot->state = READ_ONCE(g->state);
	snapshot->compact = READ_ONCE(g->compact);
	snapshot->locks_held = READ_ONCE(g->locks_held);
	snapshot->since = READ_ONCE(g->since);
	snapshot->fn = (unsigned long)READ_ONCE(g->fn);
	snapshot->spawn_site = READ_ONCE(g->spawn_site);
	if (!still_is(g, id) || (walk->within && !is_within(group, walk->within)))
		return false;
	on_m = snapshot->state == KGO_G_RUNNING || snapshot->state == KGO_G_SYSCALL;
	if (walk->only_with_m && !on_m && !READ_ONCE(g->pinned_m))
		return false;
	snapshot->cancelled = test_bit(KGO_G_CANCELLED, &g->signals) || READ_ONCE(group->cancelled);

	snapshot->wait = (struct kgo_wait_info){};
	if (parked)
		kgo_describe_wait(&snapshot->wait, g);
	else if (snapshot->state == KGO_G_WAITING)
		snapshot->state = KGO_G_RUNNABLE;	/* its waker is at work */

	snapshot->trace.count = 0;
	walk->copy.sp = NULL;
	*cpu = on_m ? unwind_m(&snapshot->trace, g) : -1;
	/* A compact G that makes a blocking call has frames on the M's stack, then on its own. */
	for (unsigned int try = 0; stack && !walk->copy.sp && try < TRIES; try++) {
		if (snapshot->compact)
			copy_compact(&walk->copy, g, stack, id, parked);
		else if (!on_m)
			copy_plain(&walk->copy, g, stack, id);
	}
	return true;
}

/* Returns 1 for a snapshot, 0 for a G that is not to be shown, or -ENOENT at the end. */
static int step(struct kgo_walk *walk, int *cpu)
{
	struct kgo_runtime *rt = walk->cursor->rt;
	int ret = -ENOENT;
	struct kgo_g *g;
	bool parked;

	/* For the groups. */
	rcu_read_lock();
	spin_lock_irq(&rt->census_lock);
	g = kgo_cursor_next(walk->cursor);
	if (g) {
		parked = kgo_wait_hold(g);
		ret = examine(walk, g, parked, cpu);
		if (parked)
			kgo_wait_release(g);
	}
	spin_unlock_irq(&rt->census_lock);
	rcu_read_unlock();
	return ret;
}

bool kgo_walk_next(struct kgo_walk *walk)
{
	int ret, cpu;

	do {
		cond_resched();
		ret = step(walk, &cpu);
	} while (!ret);
	if (ret < 0)
		return false;

	if (cpu >= 0)
		smp_call_function_single(cpu, unwind_if_running, &walk->snapshot, true);
	/* A compact G in a blocking call is the only one to have both. */
	if (walk->copy.sp && (cpu < 0 || walk->snapshot.state == KGO_G_SYSCALL ||
			      !walk->snapshot.trace.count))
		kgo_unwind_context(&walk->snapshot.trace, &walk->copy, walk->stand_in);
	return true;
}

const char *kgo_state_name(enum kgo_g_state state)
{
	switch (state) {
	case KGO_G_RUNNING:	return "running";
	case KGO_G_SYSCALL:	return "syscall";
	case KGO_G_WAITING:	return "waiting";
	default:		return "runnable";
	}
}

/* A function, or where a call returns to. Never a number, which would give the address away. */
const char *kgo_symbol(char name[KSYM_SYMBOL_LEN], unsigned long address, bool is_return)
{
	if (is_return)
		snprintf(name, KSYM_SYMBOL_LEN, "%pB", (void *)address);
	else
		snprintf(name, KSYM_SYMBOL_LEN, "%ps", (void *)address);
	return IS_ENABLED(CONFIG_KALLSYMS) && !isdigit(name[0]) ? name : "?";
}
