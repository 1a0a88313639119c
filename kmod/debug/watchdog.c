// SPDX-License-Identifier: GPL-2.0
/* Logging the stalls that sched/stall.c notices, with backtraces. */
#undef pr_fmt	/* <kgo/current.h> may have brought in the default */
#define pr_fmt(fmt) "kgo: watchdog: " fmt

#include <linux/delay.h>
#include <linux/ratelimit.h>
#include <linux/smp.h>

#include "debug/debug.h"
#include "debug/snapshot.h"
#include "sched/group.h"
#include "sched/stall.h"

#define GOROUTINES_SHOWN	8
#define REPORTS_PER_MINUTE	5	/* of each kind, since any user can cause some */

/* A goroutine that will not stop, on its way to the CPU that can unwind it. */
static struct {
	unsigned long busy;		/* bit 0 guards the rest */
	call_single_data_t call;
	const struct kgo_m *m;		/* only to compare with */
	unsigned int seconds;
	struct kgo_backtrace trace;
} spinner;

static noinline_for_stack void print_symbol_line(const char *label, unsigned long address,
						 bool is_return)
{
	char name[KSYM_SYMBOL_LEN];

	pr_warn("    %s%s\n", label, kgo_symbol(name, address, is_return));
}

static void print_backtrace(const struct kgo_backtrace *trace)
{
	for (unsigned int i = 0; i < trace->count; i++)
		print_symbol_line("", trace->ips[i], true);
}

/* If Linux has switched the M out just now, the next report will have to do. */
static void report_spinner(void *unused)
{
	static DEFINE_RATELIMIT_STATE(limit, 60 * HZ, REPORTS_PER_MINUTE);
	const struct kgo_m *m = (const struct kgo_m *)kgo_task_m(current);

	if (m == spinner.m && m->hot.g && __ratelimit(&limit)) {
		pr_warn("goroutine %llu of runtime %llu (%s) has run for %u s with no safe point\n",
			m->hot.g->id, m->rt->id, m->rt->name, spinner.seconds);
		spinner.trace.count = 0;
		kgo_unwind_interrupted(&spinner.trace);
		print_backtrace(&spinner.trace);
		print_symbol_line("spawned at ", m->hot.g->spawn_site, true);
	}
	clear_bit_unlock(0, &spinner.busy);
}

static void no_safe_point(const struct kgo_m *m, unsigned int seconds)
{
	if (test_and_set_bit_lock(0, &spinner.busy))
		return;
	spinner.m = m;
	spinner.seconds = seconds;
	if (smp_call_function_single_async(task_cpu(m->task), &spinner.call))
		clear_bit_unlock(0, &spinner.busy);
}

static void print_goroutine(const struct kgo_snapshot *snapshot)
{
	pr_warn("  goroutine %llu [%s]\n", snapshot->id,
		snapshot->wait.reason ?: kgo_state_name(snapshot->state));
	print_backtrace(&snapshot->trace);
	print_symbol_line("body ", snapshot->fn, false);
	print_symbol_line("spawned at ", snapshot->spawn_site, true);
}

/* The first few that are in @group, if that is set; and otherwise that are on an M. */
static void print_goroutines(struct kgo_runtime *rt, const struct kgo_group *group)
{
	struct kgo_walk *walk = kmalloc(sizeof(*walk), GFP_KERNEL);
	unsigned int shown = 0;

	if (!walk || kgo_walk_init(walk))
		goto free;
	walk->within = group;
	walk->only_with_m = !group;
	walk->cursor = kgo_cursor_open(rt);
	if (walk->cursor) {
		while (shown <= GOROUTINES_SHOWN && kgo_walk_next(walk))
			if (shown++ < GOROUTINES_SHOWN)
				print_goroutine(&walk->snapshot);
		if (shown > GOROUTINES_SHOWN)
			pr_warn("  and more: see kgoctl dump --runtime %llu\n", rt->id);
		kgo_cursor_close(walk->cursor);
	}
	kgo_walk_destroy(walk);
free:
	kfree(walk);
}

static void group_held_up(struct kgo_group *group, unsigned int seconds)
{
	static DEFINE_RATELIMIT_STATE(limit, 60 * HZ, REPORTS_PER_MINUTE);

	if (!__ratelimit(&limit))
		return;
	pr_warn("the destruction of a group of runtime %llu (%s) has waited %u s for:\n",
		group->rt->id, group->rt->name, seconds);
	print_goroutines(group->rt, group);
}

static void all_ms_blocked(struct kgo_runtime *rt, unsigned int seconds)
{
	static DEFINE_RATELIMIT_STATE(limit, 60 * HZ, REPORTS_PER_MINUTE);

	if (!__ratelimit(&limit))
		return;
	pr_warn("runtime %llu (%s) is at max_threads, and all %u Ms have been blocked for %u s by:\n",
		rt->id, rt->name, rt->max_threads, seconds);
	print_goroutines(rt, NULL);
}

static const struct kgo_stall_ops watchdog_ops = {
	.no_safe_point	= no_safe_point,
	.group_held_up	= group_held_up,
	.all_ms_blocked	= all_ms_blocked,
};

void __init kgo_watchdog_init(void)
{
	INIT_CSD(&spinner.call, report_spinner, NULL);
	kgo_stall_set_ops(&watchdog_ops);
}

void kgo_watchdog_exit(void)
{
	kgo_stall_set_ops(NULL);
	/* no_safe_point() has interrupts off. Those that may sleep end with their runtime. */
	synchronize_rcu();
	while (test_bit(0, &spinner.busy))
		fsleep(USEC_PER_MSEC);
}
