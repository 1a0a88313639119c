// SPDX-License-Identifier: GPL-2.0
/* Guarded stacks, segments, and the pools that they come from. */
#include "common.h"

#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/vmalloc.h>

#define FAILSLAB "/sys/kernel/debug/failslab/"

static bool is_mapped(const void *address)
{
	return vmalloc_to_page(address);
}

static long check_guard_page(void *unused)
{
	const void *frame = __builtin_frame_address(0);
	const void *base = task_stack_page(current);

	EXPECT_LT((unsigned long)(frame - base), THREAD_SIZE);
	EXPECT_TRUE(IS_ALIGNED((unsigned long)base, THREAD_ALIGN));
	EXPECT_TRUE(is_mapped(base));
	EXPECT_FALSE(is_mapped(base - 1));
	return (long)base;
}

KGO_TEST(have_a_guard_page_below)
{
	kgo_test_run_as(KGO_TEST_GOROUTINE, check_guard_page, NULL);
	kgo_test_run_as(KGO_TEST_COMPACT, check_guard_page, NULL);
}

static long store_answer(void *answer)
{
	*(int *)answer = 42;
	return 0;
}

KGO_TEST_GO(stay_put_while_an_ordinary_goroutine_is_parked)
{
	int answer = 0;

	go(store_answer, &answer);
	wait_for_all();
	EXPECT_EQ(answer, 42);
}

struct descent {
	unsigned int depth, limit;
	unsigned int segments;
	bool wait_for_permit;
	long stack;
};

/* Each level takes a kilobyte, and checks afterwards that it is unharmed. */
static long descend(void *arg)
{
	struct descent *descent = arg;
	unsigned int depth = ++descent->depth;
	u8 ballast[768];
	long result;

	memset(ballast, depth, sizeof(ballast));
	barrier_data(ballast);
	if (descent->stack != (long)task_stack_page(current)) {
		descent->stack = check_guard_page(NULL);
		descent->segments++;
	}

	if (depth != descent->limit)
		result = kgo_call_deep(descend, descent);
	else if (descent->wait_for_permit)
		result = kgo_park(KGO_FOREVER) ?: 42;
	else
		result = kgo_sleep(NSEC_PER_MSEC) ?: 42;
	EXPECT_FALSE(memchr_inv(ballast, (u8)depth, sizeof(ballast)));
	return result;
}

KGO_TEST(recursion_continues_on_segments_and_parks_there)
{
	for (int compact = 0; compact < 2; compact++) {
		struct descent *descent = kgo_test_new(struct descent);

		descent->limit = 500;
		EXPECT_EQ(result_of(go_handle(compact, descend, descent)), 42);
		EXPECT_GT(descent->segments, 500 * 768 / THREAD_SIZE);
		EXPECT_LT(descent->segments, 500 / 2);
	}
}

/* Its first stack is copied out while it is parked on a later one. */
KGO_TEST(recursion_survives_sharing_its_first_stack)
{
	struct descent *descent = kgo_test_new(struct descent);
	atomic_t *runs = kgo_test_new(atomic_t);
	struct kgo_g *g;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	descent->limit = 50;
	descent->wait_for_permit = true;
	g = go_handle(true, descend, descent);
	ASSERT_TRUE(wait_until_parked(g));
	go_many(600, true, count_then_park, runs);
	ASSERT_EVENTUALLY(atomic_read(runs) == 600);
	kgo_unpark(g);
	EXPECT_EQ(result_of(g), 42);
	EXPECT_GT(descent->segments, 1);
}

KGO_TEST(recursion_past_the_limit_gets_an_error)
{
	struct descent *descent = kgo_test_new(struct descent);

	SKIP_UNLESS_TWO_CPUS();
	EXPECT_EQ(result_of(go_handle(false, descend, descent)), -EOVERFLOW);
	EXPECT_EQ(descent->segments, KGO_SEGMENTS_MAX);
}

KGO_TEST(thread_gets_no_segments)
{
	EXPECT_EQ(kgo_call_deep(do_nothing, NULL), -EPERM);
}

#define POOLED 600

/* In jiffies. The periodic trim frees nothing until a second later. */
static unsigned long pooled_at;

static void fill_pools(void)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	const struct kgo_spawn_opts compact = { .compact = true };
	struct kgo_group *group = kgo_group_create(kgo_test_group(), NULL);

	ASSERT_PTR(group);
	for (int i = 0; i < POOLED / 2; i++) {
		EXPECT_EQ(kgo_spawn(group, count_then_park, runs), 0);
		EXPECT_EQ(kgo_spawn_with(group, count_then_park, runs, &compact), 0);
	}
	EXPECT_EVENTUALLY(atomic_read(runs) == POOLED);
	EXPECT_GE(STAT(goroutines), POOLED);
	EXPECT_GE(STAT(stacks), POOLED / 2);
	pooled_at = jiffies;
	kgo_group_destroy(group);
}

static bool pools_are_small(void)
{
	return STAT(goroutines) <= 128 && STAT(stacks) <= POOLED / 10;
}

KGO_TEST(pools_shrink_when_idle)
{
	SKIP_UNLESS_TWO_CPUS();
	fill_pools();
	EXPECT_EVENTUALLY(pools_are_small());
}

KGO_TEST(pools_shrink_under_memory_pressure)
{
	ktime_t deadline = kgo_test_deadline();
	struct kgo_runtime_stats left;

	SKIP_UNLESS_TWO_CPUS();
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	/* After a slow round, the trim may hold stacks that it has yet to free. */
	do {
		fill_pools();
		ASSERT_EVENTUALLY(STAT(idle_procs) == 1);
		ASSERT_EQ(knob_write("/proc/sys/vm/drop_caches", "2"), 0);
		left = runtime_stats();
	} while (left.stacks > POOLED / 10 && time_after_eq(jiffies, pooled_at + HZ) &&
		 ktime_before(ktime_get(), deadline));
	/* The kernel stops asking once a pass frees little. */
	EXPECT_LT(left.goroutines, POOLED / 2);
	EXPECT_LE(left.stacks, POOLED / 10);
}

/* As an unwinder on another CPU does, hold only the reference to the M's own stack. */
KGO_TEST(are_not_freed_while_an_m_is_being_unwound)
{
	struct task_struct *m;

	SKIP_UNLESS_TWO_CPUS();
	ASSERT_PTR(use_runtime(.maxprocs = 1, .max_threads = 1));
	m = (struct task_struct *)result_of(go_handle(false, current_task_of, NULL));
	refcount_inc(&m->stack_refcount);
	fill_pools();
	EXPECT_EQ(knob_write("/proc/sys/vm/drop_caches", "2"), 0);
	EXPECT_GE(STAT(stacks), POOLED / 2);
	refcount_dec(&m->stack_refcount);
	EXPECT_EVENTUALLY(pools_are_small());
}

/* The next call of vmap() by an M of the runtime "slow-stacks" first waits here. */
static struct completion *vmap_gate;

static void *vmap_after_gate(struct page **pages, unsigned int count, unsigned long flags,
			     pgprot_t prot)
{
	wait_for_completion(xchg(&vmap_gate, NULL));
	return vmap(pages, count, flags, prot);
}

static int divert_vmap(struct kprobe *probe, struct pt_regs *regs)
{
	if (!READ_ONCE(vmap_gate) || !strstarts(current->comm, "kgo/slow-stacks"))
		return 0;
	instruction_pointer_set(regs, (unsigned long)vmap_after_gate);
	return 1;
}

/* Having this keeps the probe from becoming a jump, which could not divert. */
static void after_vmap_probe(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void remove_probe(void *probe)
{
	unregister_kprobe(probe);
}

static long own_p(void *unused)
{
	return kgo_p_self();
}

KGO_TEST(goroutine_starts_with_a_p_though_its_m_slept_for_one)
{
	struct kprobe *probe = kgo_test_new(struct kprobe);
	struct completion *gate;
	struct hog *hog;
	struct kgo_g *g;

	SKIP_UNLESS_CONFIG(CONFIG_KPROBES);
	probe->symbol_name = "vmap";
	probe->pre_handler = divert_vmap;
	probe->post_handler = after_vmap_probe;
	ASSERT_EQ(register_kprobe(probe), 0);
	kgo_test_defer(remove_probe, probe);
	ASSERT_PTR(use_runtime(.name = "slow-stacks", .maxprocs = 1));
	gate = new_gate();
	WRITE_ONCE(vmap_gate, gate);

	g = go_handle(false, own_p, NULL);
	ASSERT_EVENTUALLY(!READ_ONCE(vmap_gate));
	hog = start_hog(NULL, NULL, NULL);
	complete(gate);
	EXPECT_EVENTUALLY(STAT(stacks) == 2);
	release_hog(hog);
	EXPECT_EQ(result_of(g), 0);
}

#ifdef CONFIG_FAILSLAB
static void expect_waits_for_memory(bool compact, int count)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct task_struct *m;

	ASSERT_EQ(knob_set(FAILSLAB "task-filter", "Y", NULL), 0);
	ASSERT_EQ(knob_set(FAILSLAB "ignore-gfp-wait", "N", NULL), 0);
	ASSERT_EQ(knob_set(FAILSLAB "verbose", "0", NULL), 0);
	ASSERT_EQ(knob_set(FAILSLAB "times", "-1", NULL), 0);
	ASSERT_EQ(knob_set(FAILSLAB "probability", "100", NULL), 0);
	ASSERT_PTR(use_runtime(.maxprocs = 1, .max_threads = 1));
	m = (struct task_struct *)result_of(go_handle(false, current_task_of, NULL));

	WRITE_ONCE(m->make_it_fail, true);
	go_many(count, compact, count_then_park, runs);
	EXPECT_EVENTUALLY(STAT(stack_waits) >= 3);
	EXPECT_LT(atomic_read(runs), count);

	WRITE_ONCE(m->make_it_fail, false);
	EXPECT_EVENTUALLY(atomic_read(runs) == count);
}
#else
static void expect_waits_for_memory(bool compact, int count)
{
	SKIP_UNLESS_CONFIG(CONFIG_FAILSLAB);
}
#endif

KGO_TEST(goroutine_waits_until_one_can_be_had)
{
	expect_waits_for_memory(false, 50);
}

KGO_TEST(compact_goroutine_waits_until_one_can_be_had)
{
	expect_waits_for_memory(true, 300);
}
