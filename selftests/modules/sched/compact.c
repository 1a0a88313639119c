// SPDX-License-Identifier: GPL-2.0
/* Compact goroutines, which share stacks. */
#include "common.h"

#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#define STACKS_PER_P 256

/* Frames of a size and content that depend on the goroutine. */
static noinline void park_under_frames(u8 pattern, int depth)
{
	u8 bytes[100];

	memset(bytes, pattern, sizeof(bytes));
	barrier_data(bytes);
	if (depth)
		park_under_frames(pattern + 1, depth - 1);
	else
		EXPECT_EQ(pattern & 1 ? kgo_yield() : kgo_sleep(NSEC_PER_MSEC), 0);
	EXPECT_FALSE(memchr_inv(bytes, pattern, sizeof(bytes)));
}

static long park_at_varying_depths(void *missing)
{
	u64 id = kgo_g_id(kgo_self());
	int rounds = 0;

	/* Stay until all have started, so that they have to share. */
	atomic_dec(missing);
	while (++rounds <= 3 || (atomic_read(missing) && !kgo_test_is_over()))
		park_under_frames(id + rounds, (id + 2 * rounds) % 8);
	return 0;
}

KGO_TEST(frames_survive_sharing_a_stack)
{
	unsigned int procs = IS_ENABLED(CONFIG_KASAN) ? 1 : min(num_online_cpus(), 2U);
	unsigned int count = 3 * procs * STACKS_PER_P;
	atomic_t *missing = kgo_test_new(atomic_t);
	struct hog *hogs[2];

	ASSERT_PTR(kgo_test_make_runtime(&(struct kgo_runtime_opts){ .maxprocs = procs }));
	atomic_set(missing, count);
	for (int i = 0; i < procs; i++)
		hogs[i] = start_hog(NULL, NULL, NULL);
	go_many(count, true, park_at_varying_depths, missing);
	for (int i = 0; i < procs; i++)
		release_hog(hogs[i]);

	wait_for_all();
	EXPECT_GT(STAT(total.stack_copies), count / 2);
	EXPECT_LT(STAT(stacks), count / 2);
}

static void park_many(unsigned int count)
{
	atomic_t *parked = kgo_test_new(atomic_t);

	go_many(count, true, count_then_park, parked);
	EXPECT_EVENTUALLY(atomic_read(parked) == count);
}

KGO_TEST(nothing_is_copied_until_every_stack_is_in_use)
{
	/* One that is preempted on its way to park may have to move back in. */
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	park_many(STACKS_PER_P);
	EXPECT_EQ(STAT(total.stack_copies), 0);
	park_many(10);
	EXPECT_EQ(STAT(total.stack_copies), 10);
}

KGO_TEST(overlap_on_several_ps_when_stacks_are_shared)
{
	atomic_t *missing = kgo_test_new(atomic_t);

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	park_many(4 * STACKS_PER_P);
	for (int round = 0; round < 20; round++) {
		struct kgo_g *first, *second;

		atomic_set(missing, 2);
		first = go_handle(true, meet_the_others, missing);
		second = go_handle(true, meet_the_others, missing);
		ASSERT_EQ(result_of(first) ?: result_of(second), 0);
	}
}

static long call_block_at_gate(void *gate)
{
	return kgo_call_blocking(block_at_gate, gate);
}

static int sleep_briefly(void)
{
	return kgo_sleep((IS_ENABLED(CONFIG_KASAN) ? 1000 : 100) * NSEC_PER_MSEC);
}

/* Every stack has several tenants, so some share the blocked goroutine's. */
KGO_TEST(one_that_blocks_holds_up_no_other)
{
	struct completion *gate;
	struct workers *others;
	struct kgo_g *blocked;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	gate = new_gate();
	others = start_workers(3 * STACKS_PER_P, COMPACT, sleep_briefly);
	expect_progress(others);
	blocked = go_handle(true, call_block_at_gate, gate);
	ASSERT_EVENTUALLY(kgo_g_state(blocked) == KGO_G_SYSCALL);

	expect_progress(others);
	complete(gate);
	EXPECT_EQ(result_of(blocked), 0);
}

KGO_TEST(one_that_blocks_undeclared_holds_up_no_new_one)
{
	struct kgo_g *blocked;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	blocked = go_handle(true, block_at_gate, new_gate());
	ASSERT_EVENTUALLY(kgo_g_state(blocked) == KGO_G_SYSCALL);
	park_many(3 * STACKS_PER_P);
}

struct census {
	atomic_t parked, finished;
};

static long park_for_census(void *arg)
{
	struct census *census = arg;

	atomic_inc(&census->parked);
	if (kgo_park(KGO_FOREVER) == 0)
		atomic_inc(&census->finished);
	return 0;
}

/* A million take longer than one hang guard, which here only bounds a standstill. */
static bool count_reaches(atomic_t *count, int target)
{
	int seen;

	while ((seen = atomic_read(count)) < target) {
		if (!EXPECT_EVENTUALLY(atomic_read(count) > seen))
			return false;
	}
	return true;
}

KGO_TEST(a_million_park_and_all_finish)
{
	const int count = IS_ENABLED(CONFIG_KASAN) ? 2000 : 1000000;
	struct census *census = kgo_test_new(struct census);
	struct kgo_spawn_opts opts = { .compact = true };
	struct kgo_g **handles;
	long available;
	int spawned;

	SKIP_UNLESS_TWO_CPUS();
	SKIP_IF(totalram_pages() < SZ_1G / PAGE_SIZE * 3 / 2, "needs 2 GiB");
	handles = kgo_test_alloc(count * sizeof(*handles));
	available = si_mem_available();

	for (spawned = 0; spawned < count; spawned++) {
		opts.handle = &handles[spawned];
		if (!EXPECT_EQ(kgo_spawn_with(kgo_test_group(), park_for_census, census, &opts), 0))
			break;
		cond_resched();
	}
	count_reaches(&census->parked, spawned);
	EXPECT_EQ(atomic_read(&census->finished), 0);
	kgo_test_note("%d parked, in %ld bytes each", spawned,
		      (available - si_mem_available()) * (long)PAGE_SIZE / count);

	for (int i = 0; i < spawned; i++) {
		kgo_unpark(handles[i]);
		kgo_g_put(handles[i]);
		cond_resched();
	}
	count_reaches(&census->finished, spawned);
	wait_for_all();
}
