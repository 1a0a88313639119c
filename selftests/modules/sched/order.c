// SPDX-License-Identifier: GPL-2.0
/* The order in which one P runs goroutines. */
#include "common.h"

#define QUEUE_SLOTS	256
#define GLOBAL_TICKS	61

/* The numbers of the goroutines that have run, and what the first of them saw. */
static struct {
	int numbers[2 * QUEUE_SLOTS];
	int count;
	unsigned int local_queued, global_queued;
} ran;

static long record(void *number)
{
	ran.numbers[ran.count++] = (long)number;
	return 0;
}

static long record_queues(void *number)
{
	ran.local_queued = P_STAT(0, queued);
	ran.global_queued = STAT(global_queued);
	return record(number);
}

static int position_of(int number)
{
	for (int i = 0; i < ran.count; i++) {
		if (ran.numbers[i] == number)
			return i;
	}
	EXPECT_EQ(number, -1);
	return -1;
}

static void spawn_numbered(struct kgo_group *group, long first, long last)
{
	for (long number = first; number <= last; number++)
		EXPECT_EQ(kgo_spawn(group, record, (void *)number), 0);
}

static long spawn_locally(void *count)
{
	spawn_numbered(kgo_group_self(), 1, (long)count);
	return 0;
}

static void expect_numbers(const int *numbers, int count)
{
	ASSERT_EQ(ran.count, count);
	for (int i = 0; i < count; i++)
		EXPECT_EQ(ran.numbers[i], numbers[i]);
}

#define EXPECT_ORDER(...) \
	expect_numbers((int []){ __VA_ARGS__ }, sizeof((int []){ __VA_ARGS__ }) / sizeof(int))

static bool use_one_p(void)
{
	ran.count = 0;
	/* A second M would run the next goroutine while the first slept for a stack. */
	return use_endless_slices() && EXPECT_PTR(use_runtime(.maxprocs = 1, .max_threads = 1));
}

static void run_in_one_slice(kgo_fn_t scenario, void *arg)
{
	ASSERT_TRUE(use_one_p());
	go(scenario, arg);
	wait_for_all();
}

KGO_TEST(last_spawn_runs_next_and_the_rest_in_order)
{
	run_in_one_slice(spawn_locally, (void *)5);
	EXPECT_ORDER(5, 1, 2, 3, 4);
}

static long spawn_then_yield(void *unused)
{
	spawn_locally((void *)3);
	EXPECT_EQ(kgo_yield(), 0);
	return record((void *)4);
}

KGO_TEST(yield_goes_behind_the_local_queue)
{
	run_in_one_slice(spawn_then_yield, NULL);
	EXPECT_ORDER(3, 1, 2, 4);
}

static long spawn_observer_then_yield(void *unused)
{
	go(record_queues, NULL);
	return kgo_yield();
}

KGO_TEST(yield_goes_to_the_global_queue)
{
	ASSERT_TRUE(use_one_p());
	EXPECT_EQ(result_of(go_handle(false, spawn_observer_then_yield, NULL)), 0);
	wait_for_all();
	EXPECT_EQ(ran.global_queued, 1);
	EXPECT_EQ(ran.local_queued, 0);
}

static long park_then_record(void *number)
{
	return kgo_park(KGO_FOREVER) ?: record(number);
}

static long spawn_then_unpark(void *unused)
{
	struct kgo_g *parked;
	const struct kgo_spawn_opts opts = { .handle = &parked };

	if (!EXPECT_EQ(kgo_spawn_with(kgo_group_self(), park_then_record, (void *)9, &opts), 0))
		return 0;
	kgo_yield();
	spawn_locally((void *)3);
	kgo_unpark(parked);
	kgo_g_put(parked);
	return 0;
}

KGO_TEST(unpark_by_a_goroutine_takes_run_next)
{
	run_in_one_slice(spawn_then_unpark, NULL);
	EXPECT_ORDER(9, 1, 2, 3);
}

static long spawn_successor(void *left)
{
	if (left)
		return kgo_spawn(kgo_group_self(), spawn_successor, left - 1);
	return record((void *)2);
}

static long queue_one_then_chain(void *length)
{
	spawn_locally((void *)1);
	return spawn_successor(length);
}

KGO_TEST(run_next_keeps_the_p_for_the_rest_of_the_slice)
{
	run_in_one_slice(queue_one_then_chain, (void *)10);
	EXPECT_ORDER(2, 1);
}

KGO_TEST(spawns_from_outside_wait_in_the_global_queue_in_order)
{
	struct hog *hog;

	ASSERT_TRUE(use_one_p());
	hog = start_hog(NULL, NULL, NULL);
	spawn_numbered(kgo_test_group(), 1, 6);
	EXPECT_EQ(STAT(global_queued), 6);
	EXPECT_EQ(P_STAT(0, queued), 0);

	release_hog(hog);
	wait_for_all();
	EXPECT_ORDER(1, 2, 3, 4, 5, 6);
	EXPECT_EQ(STAT(total.global_gets), 1 + 6);
}

KGO_TEST(local_queue_comes_first_then_the_global_queue_then_the_inbox)
{
	struct kgo_g *parked;
	struct hog *hog;

	ASSERT_TRUE(use_one_p());
	parked = go_handle(false, park_then_record, (void *)9);
	ASSERT_TRUE(wait_until_parked(parked));
	hog = start_hog(spawn_locally, NULL, (void *)1);
	kgo_unpark(parked);
	spawn_numbered(kgo_test_group(), 5, 5);

	release_hog(hog);
	wait_for_all();
	EXPECT_EQ(STAT(total.inbox_gets), 1);
	EXPECT_ORDER(1, 5, 9);
}

/* With interrupts off, since one that is due before its spawn ends takes the run-next slot. */
static struct kgo_g *spawn_soon(kgo_fn_t fn, long number)
{
	struct kgo_g *g = NULL;
	struct kgo_spawn_opts opts = { .start_at = kgo_after(NSEC_PER_MSEC), .handle = &g };

	local_irq_disable();
	EXPECT_EQ(kgo_spawn_with(kgo_test_group(), fn, (void *)number, &opts), 0);
	local_irq_enable();
	return g;
}

/* With no safe point, so that the P takes nothing off its due list meanwhile. */
static void spin_until_due(struct kgo_g *g)
{
	while (g && kgo_g_state(g) == KGO_G_WAITING && !kgo_test_is_over())
		cpu_relax();
	if (g)
		kgo_g_put(g);
}

static long record_as_another_falls_due(void *number)
{
	spin_until_due(spawn_soon(record, 3));
	return record(number);
}

static long have_two_fall_due(void *unused)
{
	spin_until_due(spawn_soon(record_as_another_falls_due, 1));
	spin_until_due(spawn_soon(record, 2));
	return 0;
}

KGO_TEST(a_later_deadline_does_not_pass_an_earlier_one)
{
	ASSERT_TRUE(use_one_p());
	go(have_two_fall_due, NULL);
	wait_for_all();
	EXPECT_ORDER(1, 2, 3);
}

KGO_TEST(global_queue_is_taken_half_a_local_queue_at_a_time)
{
	struct hog *hog;

	ASSERT_TRUE(use_one_p());
	hog = start_hog(NULL, NULL, NULL);
	go(record_queues, NULL);
	spawn_numbered(kgo_test_group(), 1, 299);

	release_hog(hog);
	wait_for_all();
	EXPECT_EQ(ran.count, 300);
	EXPECT_EQ(ran.local_queued, QUEUE_SLOTS / 2 - 1);
	EXPECT_EQ(ran.global_queued, 300 - QUEUE_SLOTS / 2);
}

KGO_TEST(global_queue_gets_every_61st_tick)
{
	struct hog *hog;

	ASSERT_TRUE(use_one_p());
	hog = start_hog(spawn_locally, NULL, (void *)250);
	spawn_numbered(kgo_test_group(), 1001, 1003);

	release_hog(hog);
	wait_for_all();
	ASSERT_EQ(ran.count, 253);
	/* The hog took a tick, and the goroutine in run-next may have taken none. */
	EXPECT_GE(position_of(1001), GLOBAL_TICKS - 2);
	EXPECT_LE(position_of(1001), GLOBAL_TICKS + 1);
	EXPECT_EQ(position_of(1002) - position_of(1001), GLOBAL_TICKS);
	EXPECT_EQ(position_of(1003) - position_of(1002), GLOBAL_TICKS);
}

static long fill_then_overflow(void *unused)
{
	spawn_numbered(kgo_group_self(), 1, QUEUE_SLOTS + 1);
	EXPECT_EQ(P_STAT(0, queued), QUEUE_SLOTS + 1);
	EXPECT_EQ(STAT(total.overflows), 0);
	EXPECT_EQ(STAT(global_queued), 0);

	/* The goroutine that found no room goes along with the half. */
	spawn_numbered(kgo_group_self(), QUEUE_SLOTS + 2, QUEUE_SLOTS + 2);
	EXPECT_EQ(STAT(total.overflows), 1);
	EXPECT_EQ(STAT(global_queued), QUEUE_SLOTS / 2 + 1);
	EXPECT_EQ(P_STAT(0, queued), QUEUE_SLOTS / 2 + 1);
	return 0;
}

KGO_TEST(overflow_moves_the_older_half_to_the_global_queue)
{
	ASSERT_TRUE(use_one_p());
	go(fill_then_overflow, NULL);
	wait_for_all();

	ASSERT_EQ(ran.count, QUEUE_SLOTS + 2);
	for (int number = 1; number <= QUEUE_SLOTS + 2; number++)
		position_of(number);
	EXPECT_LT(position_of(QUEUE_SLOTS / 2 + 1), position_of(1));
	EXPECT_LT(position_of(QUEUE_SLOTS), position_of(QUEUE_SLOTS / 2));
}

struct sleeper {
	ktime_t until;
	long number;
};

static long sleep_then_record(void *arg)
{
	const struct sleeper *sleeper = arg;

	return kgo_sleep_until(sleeper->until) ?: record((void *)sleeper->number);
}

/* Returns false if the guest was too slow to put them all to sleep before @base. */
static bool sleep_out_of_order(ktime_t base)
{
	static const int numbers[] = { 3, 1, 5, 4, 2 };
	struct kgo_g *gs[ARRAY_SIZE(numbers)];
	struct hog *hog;
	bool in_time;

	ran.count = 0;
	for (int i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sleeper *sleeper = kgo_test_new(struct sleeper);

		*sleeper = (struct sleeper){ ktime_add_ms(base, numbers[i]), numbers[i] };
		gs[i] = go_handle(false, sleep_then_record, sleeper);
	}
	hog = start_hog(NULL, NULL, NULL);
	in_time = ktime_before(ktime_get(), base);
	for (int i = 0; i < ARRAY_SIZE(numbers); i++)
		EXPECT_EVENTUALLY(kgo_g_state(gs[i]) != KGO_G_WAITING);
	release_hog(hog);
	wait_for_all();
	return in_time;
}

KGO_TEST(sleepers_wake_in_order_of_time)
{
	u64 margin = 20 * NSEC_PER_MSEC;

	ASSERT_TRUE(use_one_p());
	while (!sleep_out_of_order(kgo_after(margin)))
		ASSERT_LT(margin *= 2, 30ULL * NSEC_PER_SEC);
	EXPECT_ORDER(1, 2, 3, 4, 5);
}
