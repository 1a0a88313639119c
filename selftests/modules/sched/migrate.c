// SPDX-License-Identifier: GPL-2.0
/* A goroutine that resumes on another M. */
#include "common.h"

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/stacktrace.h>

#define MOVES		20
#define TRACING		"/sys/kernel/debug/tracing/"

struct journey {
	struct completion *gate;
	struct kgo_g *traveller, *evictor;
	struct task_struct *blocked;
};

/* Runs on the M that the traveller has just left, and keeps that M from it. */
static long evict(void *arg)
{
	struct journey *journey = arg;

	journey->blocked = current;
	kgo_unpark(journey->traveller);
	return block_at_gate(journey->gate);
}

/* Right even where the compiler caches current, since it cannot merge these calls. */
static noinline struct task_struct *running_task(void)
{
	barrier();
	return current;
}

/* Not static, so that the compiler keeps it under this name, for the probe. */
long kgo_test_park_and_move(struct journey *journey, long token);

/* Returns @token if the caller came back on another M. */
noinline long kgo_test_park_and_move(struct journey *journey, long token)
{
	const struct task_struct *before = current;
	char guarded[8];

	/* An array gives this frame a canary, which the other M checks. */
	barrier_data(guarded);
	journey->evictor = go_handle(false, evict, journey);
	EXPECT_EQ(kgo_park(kgo_test_deadline()), 0);
	EXPECT_EQ(current, running_task());
	EXPECT_NE(current, journey->blocked);
	return current != before ? token : 0;
}

static long travel(void *arg)
{
	struct journey *journey = arg;
	ktime_t deadline = kgo_test_deadline();
	long moves = 0, trips = 0;

	journey->traveller = kgo_self();
	while (moves < MOVES && EXPECT_LT(ktime_get(), deadline)) {
		long token = kgo_test_park_and_move(journey, ++trips);

		moves += token && EXPECT_EQ(token, trips);
		complete(journey->gate);
		result_of(journey->evictor);
	}
	return trips;
}

/* Returns how many times the travellers parked. */
static long expect_moves(void)
{
	struct journey *journey = kgo_test_new(struct journey);
	long trips = 0;

	journey->gate = new_gate();
	for (int compact = 0; compact < 2; compact++) {
		trips += result_of(go_handle(compact, travel, journey));
		wait_for_all();
	}
	return trips;
}

KGO_TEST(current_is_the_new_m)
{
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	expect_moves();
}

KGO_TEST(survives_the_function_graph_tracer)
{
	char *trace = kgo_test_alloc(PAGE_SIZE);

	SKIP_UNLESS_CONFIG(CONFIG_FUNCTION_GRAPH_TRACER);
	SKIP_UNLESS_TWO_CPUS();
	/* The first M is older than the tracer, and others are newer. */
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	ASSERT_EQ(knob_set(TRACING "set_ftrace_filter", "*:mod:kgo*\n", "\n"), 0);
	ASSERT_EQ(knob_set(TRACING "current_tracer", "function_graph", NULL), 0);
	expect_moves();

	ASSERT_EQ(knob_read(TRACING "trace", trace, PAGE_SIZE), 0);
	EXPECT_TRUE(strstr(trace, "[kgo"));
}

struct probe {
	struct kretprobe kretprobe;
	atomic_t returns;
};

static int count_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *kretprobe = get_kretprobe(instance);

	/* Gone, if the call began before the probe was removed. */
	if (kretprobe)
		atomic_inc(&container_of(kretprobe, struct probe, kretprobe)->returns);
	return 0;
}

static void remove_probe(void *kretprobe)
{
	unregister_kretprobe(kretprobe);
}

static struct probe *probe_returns_of(const char *function)
{
	struct probe *probe = kgo_test_new(struct probe);

	probe->kretprobe.kp.symbol_name = function;
	probe->kretprobe.handler = count_return;
	if (EXPECT_EQ(register_kretprobe(&probe->kretprobe), 0))
		kgo_test_defer(remove_probe, &probe->kretprobe);
	return probe;
}

KGO_TEST(survives_kretprobes_on_functions_that_park)
{
	struct probe *outer, *inner, *innermost;
	long trips;

	SKIP_UNLESS_CONFIG(CONFIG_KRETPROBES);
	outer = probe_returns_of("kgo_test_park_and_move");
	inner = probe_returns_of("kgo_park");
	innermost = probe_returns_of("kgo_switch_park");
	/* This one is on the M's own stack all along, and must stay with the M. */
	probe_returns_of("kgo_schedule");
	ASSERT_PTR(use_runtime(.maxprocs = 1));

	trips = expect_moves();
	EXPECT_EQ(atomic_read(&outer->returns), trips);
	EXPECT_EQ(atomic_read(&inner->returns), trips);
	EXPECT_GT(atomic_read(&innermost->returns), 0);
}

/* Where in the caller's backtrace a function is, or -1. */
static int depth_in_backtrace(const char *function)
{
	char *name = kgo_test_alloc(KSYM_SYMBOL_LEN);
	unsigned long frames[16];
	int count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);

	for (int i = 0; i < count; i++) {
		sprint_symbol_no_offset(name, frames[i]);
		if (strstarts(name, function))
			return i;
	}
	return -1;
}

static noinline void inner_frame(void)
{
	for (int round = 0; round < 2; round++) {
		int inner = depth_in_backtrace("inner_frame");

		EXPECT_GE(inner, 0);
		EXPECT_EQ(depth_in_backtrace("outer_frame"), inner + 1);
		EXPECT_EQ(kgo_sleep(NSEC_PER_MSEC), 0);
	}
}

static noinline void outer_frame(void)
{
	inner_frame();
	/* Not a tail call. */
	barrier();
}

KGO_TEST_EACH(backtrace_shows_the_frames_before_and_after_a_park)
{
	SKIP_UNLESS_CONFIG(CONFIG_STACKTRACE);
	outer_frame();
}
