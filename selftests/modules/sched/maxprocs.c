// SPDX-License-Identifier: GPL-2.0
/* Changing the number of Ps, by stopping the world. */
#include "common.h"

#include <linux/kthread.h>
#include <linux/sched/signal.h>

static int set_maxprocs(unsigned int maxprocs)
{
	ktime_t deadline = kgo_test_deadline();
	int before;

	/* A starved emulator can keep an M from its safe point for a second. */
	do {
		before = kgo_set_maxprocs(kgo_test_runtime(), maxprocs);
	} while (before == -EBUSY && ktime_before(ktime_get(), deadline));
	return before;
}

KGO_TEST_EACH(returns_the_old_value_and_stops_at_the_cpu_count)
{
	unsigned int cpus = STAT(procs);

	EXPECT_EQ(set_maxprocs(1), cpus);
	EXPECT_EQ(STAT(procs), 1);
	EXPECT_EQ(set_maxprocs(UINT_MAX), 1);
	EXPECT_EQ(STAT(procs), cpus);
	EXPECT_EQ(set_maxprocs(1), cpus);
	EXPECT_EQ(set_maxprocs(0), 1);
	EXPECT_EQ(STAT(procs), cpus);
}

static atomic_t running, most_running;

static int count_overlap(void)
{
	int now = atomic_inc_return(&running);

	if (now > atomic_read(&most_running))
		atomic_set(&most_running, now);
	compute_for(100);
	atomic_dec(&running);
	return kgo_yield();
}

KGO_TEST(sets_how_many_run_at_once)
{
	struct workers *workers;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	atomic_set(&most_running, 0);
	workers = start_workers(8, ORDINARY, count_overlap);
	expect_progress(workers);
	EXPECT_EQ(atomic_read(&most_running), 1);

	ASSERT_EQ(set_maxprocs(2), 1);
	EXPECT_EVENTUALLY(atomic_read(&most_running) == 2);

	ASSERT_EQ(set_maxprocs(1), 2);
	EXPECT_GE(STAT(world_stops), 2);
	atomic_set(&most_running, 0);
	for (int round = 0; round < 10; round++)
		expect_progress(workers);
	EXPECT_EQ(atomic_read(&most_running), 1);
}

struct leftovers {
	atomic_t arrived, runs;
	ktime_t wake_time;
};

static long sleep_then_count(void *arg)
{
	struct leftovers *left = arg;

	return kgo_sleep_until(left->wake_time) ?: count_run(&left->runs);
}

static long check_until_one_p(void *arg)
{
	struct leftovers *left = arg;

	while (STAT(procs) > 1 && EXPECT_EQ(kgo_check(), 0))
		;
	return count_run(&left->runs);
}

/* Two of these hold a P each, and leave it with timers and a long queue. */
static long load_own_p(void *arg)
{
	struct leftovers *left = arg;

	atomic_inc(&left->arrived);
	SPIN_UNTIL(atomic_read(&left->arrived) >= 2);
	go_many(10, false, sleep_then_count, left);
	go_many(40, false, check_until_one_p, left);
	atomic_inc(&left->arrived);
	SPIN_UNTIL(atomic_read(&left->arrived) == 4);
	return 0;
}

KGO_TEST(moves_queues_and_timers)
{
	struct leftovers *left = kgo_test_new(struct leftovers);

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	left->wake_time = kgo_after(500 * NSEC_PER_MSEC);
	go_many(2, false, load_own_p, left);
	ASSERT_EVENTUALLY(P_STAT(0, counters.runs) > 12 && P_STAT(1, counters.runs) > 12);

	ASSERT_EQ(set_maxprocs(1), 2);
	EXPECT_NE(P_STAT(0, active), P_STAT(1, active));
	EXPECT_EQ(P_STAT(P_STAT(0, active), queued), 0);
	wait_for_all();
	EXPECT_EQ(atomic_read(&left->runs), 100);
}

KGO_TEST(works_under_load)
{
	struct workers *load;

	SKIP_UNLESS_CPUS(2);
	load = start_mixed_load();
	for (int round = 0; round < max(SCALED(20), 4); round++) {
		ASSERT_GT(set_maxprocs(1 + round % some_procs()), 0);
		ASSERT_TRUE(expect_progress(load));
	}
}

KGO_TEST(gives_up_on_a_goroutine_with_no_safe_point)
{
	struct workers *others;
	struct hog *hog;

	SKIP_UNLESS_TWO_CPUS();
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	hog = start_hog(NULL, NULL, NULL);
	others = start_workers(2, ORDINARY, kgo_yield);
	EXPECT_EQ(kgo_set_maxprocs(kgo_test_runtime(), 1), -EBUSY);
	EXPECT_EQ(STAT(procs), 2);
	expect_progress(others);

	release_hog(hog);
	EXPECT_EQ(set_maxprocs(1), 2);
}

KGO_TEST(does_not_wait_for_a_blocked_goroutine)
{
	struct completion *gate;
	struct kgo_g *g;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	gate = new_gate();
	g = go_handle(false, block_at_gate, gate);
	ASSERT_EVENTUALLY(kgo_g_state(g) == KGO_G_SYSCALL);
	EXPECT_EQ(set_maxprocs(1), 2);
	complete(gate);
	EXPECT_EQ(result_of(g), 0);
}

static int change_until_killed(void *result)
{
	allow_signal(SIGKILL);
	atomic_set(result, 1);
	atomic_set(result, set_maxprocs(1));
	return 0;
}

KGO_TEST(is_killable)
{
	atomic_t *result = kgo_test_new(atomic_t);
	struct task_struct *task;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	start_hog(NULL, NULL, NULL);
	task = kthread_create(change_until_killed, result, "kgo_test");
	ASSERT_PTR(task);
	wake_up_process(get_task_struct(task));

	EXPECT_EVENTUALLY(atomic_read(result) == 1 && !task_is_running(task));
	send_sig(SIGKILL, task, 1);
	EXPECT_EVENTUALLY(atomic_read(result) != 1);
	kthread_stop(task);
	put_task_struct(task);
	EXPECT_EQ(atomic_read(result), -EINTR);
	EXPECT_EQ(STAT(procs), 2);
	EXPECT_EQ(result_of(go_handle(false, do_nothing, NULL)), 0);
}
