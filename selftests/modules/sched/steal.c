// SPDX-License-Identifier: GPL-2.0
/* Work that moves between Ps. */
#include "common.h"

#define QUEUED 100

/* What the first goroutine to run saw. */
static struct {
	atomic_t runs;
	long number;
	struct kgo_p_stats p;
} first;

static long record_if_first(void *number)
{
	if (atomic_inc_return(&first.runs) == 1) {
		first.number = (long)number;
		first.p = p_stats(kgo_p_self());
	}
	return 0;
}

/* One more than @count, which stays in run-next. */
static long fill_queue(void *count)
{
	for (long number = 0; number <= (long)count; number++)
		go(record_if_first, (void *)number);
	return 0;
}

KGO_TEST(idle_p_steals_the_older_half)
{
	struct kgo_p_counters before;
	struct hog *thief, *victim;

	SKIP_UNLESS_CPUS(2);
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	atomic_set(&first.runs, 0);
	thief = start_hog(NULL, NULL, NULL);
	victim = start_hog(fill_queue, NULL, (void *)QUEUED);
	ASSERT_EQ(P_STAT(victim->p, queued), QUEUED + 1);
	before = P_STAT(thief->p, counters);

	release_hog(thief);
	EXPECT_EVENTUALLY(atomic_read(&first.runs) == QUEUED + 1);
	release_hog(victim);
	wait_for_all();

	EXPECT_EQ(first.p.counters.steals - before.steals, 1);
	EXPECT_EQ(first.p.counters.stolen - before.stolen, QUEUED / 2);
	EXPECT_EQ(first.p.queued, QUEUED / 2 - 1);
	EXPECT_LT(first.number, QUEUED / 2);
	EXPECT_EQ(P_STAT(thief->p, counters.stolen) - before.stolen, QUEUED + 1);
}

KGO_TEST(global_queue_comes_before_stealing)
{
	struct hog *thief, *victim;

	SKIP_UNLESS_CPUS(2);
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	atomic_set(&first.runs, 0);
	thief = start_hog(NULL, NULL, NULL);
	victim = start_hog(fill_queue, NULL, (void *)4);
	go(record_if_first, (void *)-1);

	release_hog(thief);
	EXPECT_EVENTUALLY(atomic_read(&first.runs) == 6);
	release_hog(victim);
	wait_for_all();
	EXPECT_EQ(first.number, -1);
}

static long queue_two(void *number)
{
	go(record_if_first, number);
	go(record_if_first, number);
	return 0;
}

/* Once three hold a P each, P0 goes off to steal and the others offer it work. */
static long take_a_side(void *arrived)
{
	long p = kgo_p_self();

	atomic_inc(arrived);
	SPIN_UNTIL(atomic_read(arrived) >= 3);
	if (p == 0) {
		SPIN_UNTIL(atomic_read(arrived) == 5);
		return 0;
	}
	queue_two((void *)p);
	atomic_inc(arrived);
	SPIN_UNTIL(atomic_read(&first.runs) > 0);
	return 0;
}

KGO_TEST(victim_is_chosen_at_random)
{
	atomic_t *arrived = kgo_test_new(atomic_t);
	unsigned long robbed = 0;

	SKIP_UNLESS_CPUS(3);
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 3));
	for (int round = 0; round < 64 && hweight_long(robbed) < 2; round++) {
		atomic_set(&first.runs, 0);
		atomic_set(arrived, 0);
		go_many(3, false, take_a_side, arrived);
		ASSERT_TRUE(wait_for_all());
		robbed |= BIT(first.number);
	}
	EXPECT_EQ(robbed, BIT(1) | BIT(2));
}

static long spawn_the_others_and_meet(void *missing)
{
	go_many(atomic_read(missing) - 1, false, meet_the_others, missing);
	return meet_the_others(missing);
}

KGO_TEST(n_spinning_goroutines_overlap_on_n_ps)
{
	atomic_t *missing = kgo_test_new(atomic_t);

	SKIP_UNLESS_CPUS(2);
	atomic_set(missing, num_online_cpus());
	go_many(num_online_cpus(), false, meet_the_others, missing);
	wait_for_all();
}

KGO_TEST_GO(goroutines_overlap_when_spawned_as_ms_go_idle)
{
	atomic_t *missing = kgo_test_new(atomic_t);

	SKIP_UNLESS_CPUS(2);
	for (int round = 0; round < 30; round++) {
		compute_for(round * 10);
		atomic_set(missing, some_procs());
		spawn_the_others_and_meet(missing);
		ASSERT_TRUE(wait_for_all());
	}
}

static long spawn_tree(void *arg)
{
	long depth = (long)arg;

	atomic_inc(&first.runs);
	if (depth)
		go_many(4, depth & 1, spawn_tree, (void *)(depth - 1));
	return 0;
}

KGO_TEST(every_goroutine_runs_once_however_it_moves)
{
	const long depth = IS_ENABLED(CONFIG_KASAN) ? 5 : 7;
	const int nodes = (int_pow(4, depth + 1) - 1) / 3;

	atomic_set(&first.runs, 0);
	go(spawn_tree, (void *)depth);
	wait_for_all();
	EXPECT_EQ(atomic_read(&first.runs), nodes);
	EXPECT_EQ(STAT(total.spawns), nodes - 1);
	EXPECT_EQ(STAT(total.runs), nodes);
}
