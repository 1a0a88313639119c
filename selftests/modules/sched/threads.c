// SPDX-License-Identifier: GPL-2.0
/* Ms: their names, their number, and what they do when there is no work. */
#include "common.h"

#include <linux/sched/task.h>

/* What an idle runtime may keep: its first M and a spare. */
#define RESTING_THREADS 2

static long copy_thread_name(void *name)
{
	EXPECT_TRUE(current->flags & PF_KTHREAD);
	strscpy(name, current->comm, TASK_COMM_LEN);
	return 0;
}

KGO_TEST(are_kthreads_named_after_the_runtime)
{
	char *name = kgo_test_alloc(TASK_COMM_LEN);
	unsigned int number;

	ASSERT_PTR(use_runtime(.name = "test"));
	result_of(go_handle(false, copy_thread_name, name));
	ASSERT_TRUE(strstarts(name, "kgo/test:"));
	EXPECT_EQ(kstrtouint(name + strlen("kgo/test:"), 10, &number), 0);
}

/* Goroutines that each block an M. */
struct crowd {
	struct completion *gate;
	atomic_t entered;
};

static long count_and_block(void *arg)
{
	struct crowd *crowd = arg;

	atomic_inc(&crowd->entered);
	return block_at_gate(crowd->gate);
}

static struct crowd *start_crowd(unsigned int size)
{
	struct crowd *crowd = kgo_test_new(struct crowd);

	crowd->gate = new_gate();
	go_many(size, false, count_and_block, crowd);
	return crowd;
}

KGO_TEST(are_made_on_demand_and_exit_when_idle)
{
	struct crowd *crowd;

	EXPECT_LE(STAT(threads), RESTING_THREADS);
	crowd = start_crowd(20);
	ASSERT_EVENTUALLY(atomic_read(&crowd->entered) == 20);
	EXPECT_GE(STAT(threads), 20);

	complete_all(crowd->gate);
	wait_for_all();
	EXPECT_EVENTUALLY(STAT(threads) <= RESTING_THREADS);
	EXPECT_EQ(result_of(go_handle(false, do_nothing, NULL)), 0);
}

KGO_TEST(ten_thousand_blocking_calls_queue_behind_the_cap)
{
	const int calls = SCALED(10000);
	struct crowd *crowd;

	ASSERT_PTR(use_runtime(.max_threads = 8));
	crowd = start_crowd(calls);
	ASSERT_EVENTUALLY(atomic_read(&crowd->entered) >= 8);
	msleep(50);
	EXPECT_EQ(atomic_read(&crowd->entered), 8);

	/* Make them all block in earnest, by letting one out for each that comes in. */
	for (int released = 1; released <= calls - 8; released++) {
		complete(crowd->gate);
		if (!(released % 8) || released < 8)
			ASSERT_TRUE(SPIN_UNTIL(atomic_read(&crowd->entered) == released + 8));
	}
	EXPECT_EQ(STAT(threads), 8);
	complete_all(crowd->gate);
	wait_for_all();
	EXPECT_EQ(atomic_read(&crowd->entered), calls);
	EXPECT_EQ(kgo_group_error(kgo_test_group()), 0);
}

static long queue_work_and_block(void *arg)
{
	struct crowd *crowd = arg;

	go_many(10, false, count_run, &crowd->entered);
	return block_at_gate(crowd->gate);
}

/* No M is free for the P that was handed off, and the one that runs never steals. */
KGO_TEST(at_the_cap_a_busy_one_serves_every_p)
{
	struct crowd *crowd = kgo_test_new(struct crowd);
	struct kgo_g *blocked;
	struct hog *busy;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.maxprocs = 2, .max_threads = 2));
	crowd->gate = new_gate();
	busy = start_hog(NULL, check_until_cancelled, NULL);
	blocked = go_handle(false, queue_work_and_block, crowd);
	ASSERT_EVENTUALLY(kgo_g_state(blocked) == KGO_G_SYSCALL);
	release_hog(busy);
	EXPECT_EVENTUALLY(atomic_read(&crowd->entered) == 10);
}

static void expect_mixed_load_progresses(unsigned int cap)
{
	struct workers *load;

	ASSERT_PTR(kgo_test_make_runtime(&(struct kgo_runtime_opts){ .max_threads = cap }));
	load = start_mixed_load();
	for (int round = 0; round < SCALED(20); round++)
		ASSERT_TRUE(expect_progress(load));
	EXPECT_LE(STAT(threads), cap);
}

KGO_TEST(one_is_enough_for_a_mixed_load)
{
	expect_mixed_load_progresses(1);
}

KGO_TEST(three_share_a_mixed_load)
{
	expect_mixed_load_progresses(3);
}

KGO_TEST(carry_on_while_no_more_can_be_made)
{
	static const char threads_max[] = "/proc/sys/kernel/threads-max";
	struct crowd *crowd;
	char usual[16];

	kgo_test_group();
	ASSERT_EQ(knob_read(threads_max, usual, sizeof(usual)), 0);
	ASSERT_EQ(knob_set(threads_max, "20", NULL), 0);
	EXPECT_EQ(PTR_ERR(kgo_test_make_runtime(NULL)), -EAGAIN);

	crowd = start_crowd(30);
	for (int entered = 1; entered <= 10; entered++) {
		ASSERT_EVENTUALLY(atomic_read(&crowd->entered) >= entered);
		complete(crowd->gate);
	}
	EXPECT_LE(STAT(threads), RESTING_THREADS);

	/* Nothing prompts the runtime to try again. */
	ASSERT_EQ(knob_write(threads_max, usual), 0);
	EXPECT_EVENTUALLY(atomic_read(&crowd->entered) == 30);
}

static bool is_at_rest(void)
{
	struct kgo_runtime_stats stats = runtime_stats();

	return stats.idle_procs == stats.procs && stats.idle_threads == stats.threads &&
	       !stats.spinning;
}

static bool sysmon_rests_for(unsigned int ms)
{
	u64 ticks = STAT(sysmon_ticks);

	msleep(ms);
	return STAT(sysmon_ticks) == ticks;
}

/* Its state says so earlier, before the switch has been counted. */
static bool is_asleep(const struct task_struct *task)
{
	return !READ_ONCE(task->on_rq) && !READ_ONCE(task->on_cpu);
}

static long hold_own_thread(void *task)
{
	*(struct task_struct **)task = get_task_struct(current);
	return kgo_sleep(3600ULL * NSEC_PER_SEC);
}

KGO_TEST(idle_runtime_takes_no_ticks_and_no_cpu)
{
	struct task_struct **task = kgo_test_new(struct task_struct *);
	unsigned long switches;
	struct hog *hog;
	u64 ticks;

	ASSERT_PTR(use_runtime(.max_threads = 1));
	hog = start_hog(NULL, NULL, NULL);
	EXPECT_EVENTUALLY(STAT(sysmon_ticks) >= 3);
	release_hog(hog);

	ASSERT_TRUE(wait_until_parked(go_handle(false, hold_own_thread, task)));
	EXPECT_EVENTUALLY(is_at_rest() && is_asleep(*task) && sysmon_rests_for(20));
	switches = (*task)->nvcsw + (*task)->nivcsw;
	ticks = STAT(sysmon_ticks);
	/* The one tick that stops sysmon may still be due, on a CPU that is held up. */
	EXPECT_TRUE(sysmon_rests_for(300) || sysmon_rests_for(300));
	EXPECT_LE(STAT(sysmon_ticks), ticks + 1);
	EXPECT_EQ((*task)->nvcsw + (*task)->nivcsw, switches);
	put_task_struct(*task);
}

KGO_TEST(stop_spinning_while_one_p_stays_busy)
{
	SKIP_UNLESS_CPUS(2);
	go_many(100, false, do_nothing, NULL);
	start_hog(NULL, NULL, NULL);
	EXPECT_EVENTUALLY(STAT(idle_procs) == STAT(procs) - 1 && !STAT(spinning) &&
			  STAT(idle_threads) == STAT(threads) - 1);
}

/* An M that spun through the gaps would never have to be woken. */
KGO_TEST_GO(do_not_spin_between_frequent_wake_ups)
{
	u64 wakeups = STAT(wakeups);
	int rounds = 0;

	while (rounds++ < 100)
		ASSERT_EQ(kgo_sleep(2 * NSEC_PER_MSEC), 0);
	wakeups = STAT(wakeups) - wakeups;
	EXPECT_GE(wakeups, 25);
	/* Nor does each wake-up rouse every other M. */
	EXPECT_LE(wakeups, 3 * 100);
}

static int check_cpu_of_p(void)
{
	EXPECT_EQ(raw_smp_processor_id(), P_STAT(kgo_p_self(), cpu));
	return kgo_sleep(100 * NSEC_PER_USEC) ?: kgo_yield();
}

KGO_TEST(bound_ones_run_on_the_cpu_of_their_p)
{
	struct workers *workers;

	SKIP_UNLESS_CPUS(2);
	ASSERT_PTR(use_runtime(.bind = true));
	workers = start_workers(16, ORDINARY, check_cpu_of_p);
	for (int round = 0; round < 20; round++)
		expect_progress(workers);
}
