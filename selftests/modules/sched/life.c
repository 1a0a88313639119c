// SPDX-License-Identifier: GPL-2.0
/* A goroutine from its spawn to its reuse. */
#include "common.h"

#include <linux/sort.h>

#define IDS SCALED(4000)

static long store_id(void *id)
{
	*(u64 *)id = kgo_g_id(kgo_self());
	return 0;
}

static long spawn_storers(void *arg)
{
	u64 *ids = arg;

	for (int i = 0; i < IDS / 8; i++) {
		go(store_id, &ids[i]);
		kgo_yield();
	}
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	const u64 *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

KGO_TEST(ids_are_unique_across_ps_runtimes_and_reuse)
{
	u64 *ids = kgo_test_alloc(IDS * sizeof(*ids));
	struct kgo_group *other;
	struct kgo_runtime *rt;

	for (int i = 0; i < 4; i++)
		go(spawn_storers, &ids[i * IDS / 8]);
	rt = kgo_test_make_runtime(NULL);
	ASSERT_PTR(rt);
	other = kgo_runtime_root(rt);
	for (int i = IDS / 2; i < IDS; i++)
		EXPECT_EQ(kgo_spawn(other, store_id, &ids[i]), 0);
	EXPECT_EQ(kgo_group_wait(other, kgo_test_deadline()), 0);
	wait_for_all();

	sort(ids, IDS, sizeof(*ids), compare_ids, NULL);
	EXPECT_GT(ids[0], 0);
	for (int i = 1; i < IDS; i++)
		ASSERT_NE(ids[i], ids[i - 1]);
}

static long pass_through_states(void *gate)
{
	EXPECT_EQ(kgo_g_state(kgo_self()), KGO_G_RUNNING);
	EXPECT_EQ(kgo_park(KGO_FOREVER), 0);
	block_at_gate(gate);
	EXPECT_EQ(kgo_check(), 0);
	EXPECT_EQ(kgo_g_state(kgo_self()), KGO_G_RUNNING);
	return 42;
}

KGO_TEST(states_follow_what_a_goroutine_does)
{
	struct completion *gate;
	struct hog *hog;
	struct kgo_g *g;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	gate = new_gate();
	hog = start_hog(NULL, NULL, NULL);
	g = go_handle(false, pass_through_states, gate);
	EXPECT_EQ(kgo_g_state(g), KGO_G_RUNNABLE);
	release_hog(hog);
	ASSERT_TRUE(wait_until_parked(g));

	hog = start_hog(NULL, NULL, NULL);
	kgo_unpark(g);
	EXPECT_EQ(kgo_g_state(g), KGO_G_RUNNABLE);
	release_hog(hog);
	EXPECT_EVENTUALLY(kgo_g_state(g) == KGO_G_SYSCALL);

	complete(gate);
	EXPECT_EQ(result_of(g), 42);
	EXPECT_EQ(kgo_g_state(g), KGO_G_DEAD);
}

KGO_TEST(stack_is_bound_at_the_first_run)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	unsigned int stacks;
	struct hog *hog;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	hog = start_hog(NULL, NULL, NULL);
	stacks = STAT(stacks);
	go_many(200, false, count_then_park, runs);
	EXPECT_EQ(STAT(stacks), stacks);

	release_hog(hog);
	ASSERT_EVENTUALLY(atomic_read(runs) == 200);
	EXPECT_GE(STAT(stacks), 200);
}

static long spawn_one_at_a_time(void *runs)
{
	for (int i = 1; i <= SCALED(10000); i++) {
		go(count_run, runs);
		while (atomic_read(runs) < i && EXPECT_EQ(kgo_yield(), 0))
			;
	}
	return 0;
}

KGO_TEST(dead_goroutines_and_stacks_are_reused)
{
	atomic_t *runs = kgo_test_new(atomic_t);

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	go(spawn_one_at_a_time, runs);
	wait_for_all();
	EXPECT_EQ(atomic_read(runs), SCALED(10000));
	EXPECT_LE(STAT(goroutines), 128);
	EXPECT_LE(STAT(stacks), 8);
}

static long check_copy(void *arg)
{
	EXPECT_EQ(kgo_yield(), 0);
	EXPECT_FALSE(memchr_inv(arg, 0x5a, KGO_ARG_MAX));
	return 0;
}

KGO_TEST_EACH(argument_is_copied_up_to_the_limit)
{
	struct kgo_spawn_opts opts = { .arg_size = KGO_ARG_MAX };
	char arg[KGO_ARG_MAX + 1];

	memset(arg, 0x5a, sizeof(arg));
	EXPECT_EQ(kgo_spawn_with(kgo_test_group(), check_copy, arg, &opts), 0);
	memzero_explicit(arg, sizeof(arg));
	opts.arg_size++;
	EXPECT_EQ(kgo_spawn_with(kgo_test_group(), check_copy, arg, &opts), -E2BIG);
	wait_for_all();
}

static long return_time(void *unused)
{
	return ktime_get();
}

KGO_TEST_EACH(delayed_start_is_never_early)
{
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .start_at = kgo_after(5000000), .handle = &g };

	ASSERT_EQ(kgo_spawn_with(kgo_test_group(), return_time, NULL, &opts), 0);
	EXPECT_GE(result_of(g), opts.start_at);
	kgo_g_put(g);
}

KGO_TEST(cancelled_delayed_start_never_runs)
{
	const struct kgo_spawn_opts opts = { .start_at = kgo_after(3600ULL * NSEC_PER_SEC) };
	atomic_t *runs = kgo_test_new(atomic_t);

	ASSERT_EQ(kgo_spawn_with(kgo_test_group(), count_run, runs, &opts), 0);
	EXPECT_EQ(kgo_group_wait(kgo_test_group(), kgo_after(NSEC_PER_MSEC)), -ETIMEDOUT);
	kgo_group_cancel(kgo_test_group());
	wait_for_all();
	EXPECT_EQ(atomic_read(runs), 0);
}

KGO_TEST_GO(joining_oneself_is_refused)
{
	EXPECT_EQ(kgo_join(kgo_self(), NULL, KGO_FOREVER), -EDEADLK);
}

KGO_TEST_EACH(group_wait_outlasts_every_member)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct kgo_g *last = go_handle(false, park_then_count, runs);

	go_many(100, false, count_run, runs);
	EXPECT_EVENTUALLY(atomic_read(runs) == 100);
	EXPECT_EQ(kgo_group_wait(kgo_test_group(), kgo_after(NSEC_PER_MSEC)), -ETIMEDOUT);
	kgo_unpark(last);
	wait_for_all();
	EXPECT_EQ(atomic_read(runs), 101);
}

static long sleep_for_ever(void *unused)
{
	return kgo_sleep(U64_MAX);
}

KGO_TEST_EACH(group_cancel_ends_parks_sleeps_and_loops)
{
	struct kgo_g *parked = go_handle(false, park_once, NULL);
	struct kgo_g *asleep = go_handle(true, sleep_for_ever, NULL);
	struct kgo_g *busy = go_handle(false, check_until_cancelled, NULL);

	wait_until_parked(parked);
	wait_until_parked(asleep);
	kgo_group_cancel(kgo_test_group());
	EXPECT_EQ(result_of(parked), -ECANCELED);
	EXPECT_EQ(result_of(asleep), -ECANCELED);
	EXPECT_EQ(result_of(busy), -ECANCELED);
	EXPECT_EQ(kgo_spawn(kgo_test_group(), do_nothing, NULL), -ECANCELED);
}
