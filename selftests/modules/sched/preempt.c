// SPDX-License-Identifier: GPL-2.0
/* No goroutine holds up the others, or the rest of the machine. */
#include "common.h"

#include <linux/rcupdate.h>
#include <linux/workqueue.h>

#define SLICE_MS	10
#define SYSMON_TICK_MS	2

static long time_own_slice(void *unused)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	ktime_t deadline = kgo_test_deadline();

	go(count_run, runs);
	while (!atomic_read(runs) && EXPECT_LT(ktime_get(), deadline))
		EXPECT_EQ(kgo_check(), 0);
	return ktime_get();
}

KGO_TEST(slice_ends_at_a_safe_point_and_not_early)
{
	ktime_t start;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	start = ktime_get();
	EXPECT_GE(ktime_ms_delta(result_of(go_handle(false, time_own_slice, NULL)), start),
		  SLICE_MS - SYSMON_TICK_MS);
	EXPECT_GE(STAT(total.preemptions), 1);
}

static long spawn_counter(void *runs)
{
	go(count_run, runs);
	return 0;
}

KGO_TEST(never_happens_between_safe_points)
{
	atomic_t *runs = kgo_test_new(atomic_t);

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	start_hog(spawn_counter, NULL, runs);
	go(count_run, runs);
	EXPECT_EVENTUALLY(STAT(sysmon_ticks) > 3 * SLICE_MS / SYSMON_TICK_MS);
	EXPECT_EQ(atomic_read(runs), 0);
}

static int sleep_briefly(void)
{
	return kgo_sleep(NSEC_PER_MSEC);
}

static long wait_in_local_queue(void *runs)
{
	/* The second spawn takes run-next from the first. */
	go(count_run, runs);
	go(do_nothing, NULL);
	return 0;
}

/* Work in the local queue, the global queue, the inbox and the timers all gets its turn. */
static void expect_others_get_turns(kgo_fn_t start)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct workers *sleeper;
	struct kgo_g *parked;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	parked = go_handle(false, park_then_count, runs);
	wait_until_parked(parked);
	sleeper = start_workers(1, ORDINARY, sleep_briefly);
	release_hog(start_hog(wait_in_local_queue, start, runs));
	EXPECT_EVENTUALLY(atomic_read(runs) == 1);

	for (int turn = 2; turn < 5; turn++) {
		go(count_run, runs);
		EXPECT_EVENTUALLY(atomic_read(runs) == turn);
	}
	kgo_unpark(parked);
	EXPECT_EVENTUALLY(atomic_read(runs) == 5);
	expect_progress(sleeper);
}

static long answer_until_cancelled(void *peer)
{
	do {
		kgo_unpark(peer);
	} while (!kgo_park(KGO_FOREVER));
	kgo_g_put(peer);
	return 0;
}

static atomic_t round_trips;

static long ping_pong(void *unused)
{
	struct kgo_g *peer;
	const struct kgo_spawn_opts opts = { .handle = &peer };
	struct kgo_g *self = kgo_g_get(kgo_self());

	if (!EXPECT_EQ(kgo_spawn_with(kgo_group_self(), answer_until_cancelled, self, &opts), 0))
		return 0;
	while (!kgo_park(KGO_FOREVER)) {
		atomic_inc(&round_trips);
		kgo_unpark(peer);
	}
	kgo_g_put(peer);
	return 0;
}

KGO_TEST(ping_pong_pair_lets_others_run)
{
	expect_others_get_turns(ping_pong);
}

static long chain_of_spawns(void *unused)
{
	int err = kgo_spawn(kgo_group_self(), chain_of_spawns, NULL);

	EXPECT_TRUE(!err || err == -ECANCELED);
	return 0;
}

KGO_TEST(chain_of_spawns_lets_others_run)
{
	expect_others_get_turns(chain_of_spawns);
}

KGO_TEST(loop_of_yields_lets_others_run)
{
	expect_others_get_turns(yield_until_cancelled);
}

static long loop_of_ready_parks(void *unused)
{
	do {
		kgo_unpark(kgo_self());
	} while (!kgo_park(KGO_FOREVER));
	return 0;
}

KGO_TEST(always_ready_park_lets_others_run)
{
	expect_others_get_turns(loop_of_ready_parks);
}

static long loop_of_past_sleeps(void *unused)
{
	while (!kgo_sleep_until(KGO_NOW))
		;
	return 0;
}

KGO_TEST(always_ready_sleep_lets_others_run)
{
	expect_others_get_turns(loop_of_past_sleeps);
}

static long loop_of_tiny_sleeps(void *unused)
{
	while (!kgo_sleep(2 * NSEC_PER_USEC))
		;
	return 0;
}

static long crowd_of_tiny_sleeps(void *unused)
{
	go_many(8, false, loop_of_tiny_sleeps, NULL);
	return 0;
}

KGO_TEST(timers_that_are_always_due_let_others_run)
{
	expect_others_get_turns(crowd_of_tiny_sleeps);
}

KGO_TEST(one_timer_that_is_always_due_lets_others_run)
{
	expect_others_get_turns(loop_of_tiny_sleeps);
}

static long locked_loop_of_tiny_sleeps(void *unused)
{
	kgo_lock_thread();
	loop_of_tiny_sleeps(NULL);
	kgo_unlock_thread();
	return 0;
}

KGO_TEST(short_waits_on_a_locked_thread_let_others_run)
{
	expect_others_get_turns(locked_loop_of_tiny_sleeps);
}

/* Each turn is longer than a sysmon tick and shorter than a slice, however late ticks come. */
static long take_long_turns(void *turns)
{
	do {
		u64 until = STAT(sysmon_ticks) + 2;

		while (STAT(sysmon_ticks) < until)
			compute_for(100);
		atomic_inc(turns);
	} while (!kgo_yield());
	return 0;
}

static long park_then_read(void *turns)
{
	return kgo_park(KGO_FOREVER) ?: atomic_read(turns);
}

KGO_TEST(wake_up_does_not_wait_for_61_long_turns)
{
	atomic_t *turns = kgo_test_new(atomic_t);

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	go_many(2, false, take_long_turns, turns);
	for (int round = 0; round < 3; round++) {
		struct kgo_g *parked = go_handle(false, park_then_read, turns);
		int before;

		wait_until_parked(parked);
		kgo_unpark(parked);
		before = atomic_read(turns);
		EXPECT_LT(result_of(parked) - before, 30);
	}
}

KGO_TEST(timers_and_wake_ups_arrive_while_every_p_is_busy)
{
	struct kgo_g *parked;

	ASSERT_PTR(use_runtime(.maxprocs = some_procs()));
	parked = go_handle(false, park_once, NULL);
	wait_until_parked(parked);
	expect_progress(start_workers(2 * some_procs(), ORDINARY, kgo_check));

	kgo_unpark(parked);
	EXPECT_EQ(result_of(parked), 0);
	expect_progress(start_workers(4, COMPACT, sleep_briefly));
}

KGO_TEST(hand_overs_do_not_each_wake_an_m)
{
	SKIP_UNLESS_CPUS(2);
	SKIP_IF(IS_ENABLED(CONFIG_KASAN), "no P switches quickly under KASAN");
	atomic_set(&round_trips, 0);
	go(ping_pong, NULL);
	ASSERT_EVENTUALLY(atomic_read(&round_trips) > 20000);
	EXPECT_LT(STAT(wakeups), atomic_read(&round_trips) / 10);
}

/* After so many hand-overs the P counts as switching quickly, and wakes nobody. */
KGO_TEST_GO(run_next_of_a_goroutine_with_no_safe_point_is_taken_over)
{
	struct kgo_g *peer;

	SKIP_UNLESS_CPUS(2);
	peer = go_handle(false, answer_until_cancelled, kgo_g_get(kgo_self()));
	for (int round = 0; round < SCALED(5000); round++) {
		ASSERT_EQ(kgo_park(KGO_FOREVER), 0);
		kgo_unpark(peer);
	}
	SPIN_UNTIL(kgo_g_state(peer) == KGO_G_WAITING);
}

KGO_TEST_GO(lone_spawn_of_a_goroutine_with_no_safe_point_is_taken_over)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	int spawns = 0;

	SKIP_UNLESS_CPUS(2);
	while (++spawns < SCALED(5000)) {
		go(count_run, runs);
		while (atomic_read(runs) != spawns)
			ASSERT_EQ(kgo_yield(), 0);
	}
	go(count_run, runs);
	SPIN_UNTIL(atomic_read(runs) == spawns);
}

static long fill_queue(void *runs)
{
	go_many(10, false, count_run, runs);
	return 0;
}

KGO_TEST(queue_of_a_goroutine_with_no_safe_point_is_taken_over)
{
	atomic_t *runs = kgo_test_new(atomic_t);

	SKIP_UNLESS_CPUS(2);
	start_hog(fill_queue, NULL, runs);
	EXPECT_EVENTUALLY(atomic_read(runs) == 10);
}

/* The other P never runs out of work, and so never steals. */
KGO_TEST(loop_of_yields_lets_goroutines_queued_elsewhere_run)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct hog *yielder;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	yielder = start_hog(NULL, yield_until_cancelled, NULL);
	start_hog(fill_queue, NULL, runs);
	release_hog(yielder);
	EXPECT_EVENTUALLY(atomic_read(runs) == 10);
}

static long sleep_then_count(void *runs)
{
	return kgo_sleep(100 * NSEC_PER_MSEC) ?: count_run(runs);
}

KGO_TEST(inbox_and_timers_of_a_goroutine_with_no_safe_point_are_taken_over)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct kgo_g *parked, *asleep;
	struct hog *other;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));

	/* With one P taken, all that follows happens on the other. */
	other = start_hog(NULL, NULL, NULL);
	parked = go_handle(false, park_then_count, runs);
	wait_until_parked(parked);
	asleep = go_handle(false, sleep_then_count, runs);
	EXPECT_EVENTUALLY(kgo_g_state(asleep) == KGO_G_WAITING || atomic_read(runs));
	start_hog(NULL, NULL, NULL);

	kgo_unpark(parked);
	release_hog(other);
	EXPECT_EVENTUALLY(atomic_read(runs) == 2);
}

static long sleep_in_kworker(void *unused)
{
	usleep_range(1000, 2000);
	return 0;
}

/* The Ms never run out of work, and never sleep. */
static void expect_linux_progresses(const char *model)
{
	static const kgo_fn_t loads[] = { loop_of_ready_parks, yield_until_cancelled,
					  chain_of_spawns, ping_pong };
	unsigned int cpu;

	SKIP_UNLESS_CONFIG(CONFIG_PREEMPT_DYNAMIC);
	SKIP_IF(num_online_cpus() > 2, "runs on 1 or 2 CPUs");
	ASSERT_EQ(knob_set("/sys/kernel/debug/sched/preempt", model, NULL), 0);
	ASSERT_PTR(use_runtime(.bind = true));

	for (int i = 0; i < ARRAY_SIZE(loads); i++) {
		/* Should Linux starve, the deadline lets this thread go on to say so. */
		const struct kgo_group_opts opts = { .deadline = kgo_test_deadline() };
		struct kgo_group *group = kgo_group_create(kgo_test_group(), &opts);

		ASSERT_PTR(group);
		for_each_online_cpu(cpu)
			EXPECT_EQ(kgo_spawn(group, loads[i], NULL), 0);
		EXPECT_EVENTUALLY(!STAT(idle_procs));

		for_each_online_cpu(cpu)
			work_on_cpu(cpu, sleep_in_kworker, NULL);
		synchronize_rcu();
		synchronize_rcu_tasks();
		EXPECT_EQ(kgo_group_cancelled(group), 0);
		kgo_group_destroy(group);
	}
}

KGO_TEST(linux_and_rcu_progress_under_preempt_none)
{
	expect_linux_progresses("none");
}

KGO_TEST(linux_and_rcu_progress_under_preempt_voluntary)
{
	expect_linux_progresses("voluntary");
}

KGO_TEST(linux_and_rcu_progress_under_preempt_full)
{
	expect_linux_progresses("full");
}
