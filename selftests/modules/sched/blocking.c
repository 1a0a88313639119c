// SPDX-License-Identifier: GPL-2.0
/* Goroutines that sleep in the kernel, and so block their M. */
#include "common.h"

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>

#define EAGER_HANDOFF "/sys/module/kgo/parameters/eager_handoff"

static DEFINE_MUTEX(lock);

static long take_lock(void *unused)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
	return 0;
}

static void expect_others_run_behind_a_mutex(void)
{
	struct kgo_g *blocked;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	kgo_test_group();
	mutex_lock(&lock);
	blocked = go_handle(false, take_lock, NULL);
	EXPECT_EVENTUALLY(kgo_g_state(blocked) == KGO_G_SYSCALL);
	EXPECT_EQ(result_of(go_handle(false, do_nothing, NULL)), 0);
	EXPECT_EQ(kgo_g_state(blocked), KGO_G_SYSCALL);
	EXPECT_GE(STAT(handoffs), 1);
	EXPECT_GE(STAT(threads), 2);
	mutex_unlock(&lock);
	EXPECT_EQ(result_of(blocked), 0);
}

KGO_TEST(unannotated_sleep_hands_off_the_p)
{
	expect_others_run_behind_a_mutex();
}

KGO_TEST(sysmon_alone_hands_off_the_p)
{
	ASSERT_EQ(knob_set(EAGER_HANDOFF, "N", NULL), 0);
	expect_others_run_behind_a_mutex();
}

static long read_terminal(void *file)
{
	char byte;

	return kernel_read(file, &byte, 1, NULL);
}

static long write_terminal(void *file)
{
	return kernel_write(file, "x", 1, NULL);
}

static void close_file(void *file)
{
	fput(file);
}

/* A new terminal has nothing to read until it echoes a write. */
KGO_TEST(kernel_read_hands_off_the_p)
{
	struct file *terminal = filp_open("/dev/ptmx", O_RDWR | O_NOCTTY, 0);
	struct kgo_g *reader;

	ASSERT_PTR(terminal);
	kgo_test_defer(close_file, terminal);
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	reader = go_handle(false, read_terminal, terminal);
	EXPECT_EVENTUALLY(kgo_g_state(reader) == KGO_G_SYSCALL);
	EXPECT_EQ(result_of(go_handle(false, write_terminal, terminal)), 1);
	EXPECT_EQ(result_of(reader), 1);
}

static long open_it(void *gate)
{
	complete(gate);
	return 0;
}

/* Each round needs a hand-off. However slow the machine, one falls between two ticks. */
static long block_on_own_children(void *gate)
{
	ktime_t deadline = kgo_test_deadline();
	struct kgo_runtime_stats before, after;

	do {
		EXPECT_EQ(kgo_check(), 0);
		go(open_it, gate);
		before = runtime_stats();
		block_at_gate(gate);
		after = runtime_stats();
	} while ((after.sysmon_ticks != before.sysmon_ticks || after.handoffs == before.handoffs) &&
		 EXPECT_LT(ktime_get(), deadline));
	return 0;
}

KGO_TEST(hand_off_does_not_wait_for_sysmon)
{
	SKIP_UNLESS_CONFIG(CONFIG_PREEMPT_NOTIFIERS);
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	go(block_on_own_children, new_gate());
	wait_for_all();
}

static long block_and_compare_ps(void *gate)
{
	int before = kgo_p_self();

	block_at_gate(gate);
	EXPECT_EQ(kgo_check(), 0);
	EXPECT_GE(kgo_p_self(), 0);
	return kgo_p_self() == before;
}

static struct kgo_g *start_blocked(kgo_fn_t fn, struct completion *gate)
{
	struct kgo_g *g = go_handle(false, fn, gate);

	EXPECT_EVENTUALLY(kgo_g_state(g) == KGO_G_SYSCALL && STAT(idle_procs) == STAT(procs) &&
			  !STAT(spinning));
	return g;
}

KGO_TEST(afterwards_takes_its_old_p)
{
	struct completion *gate;

	SKIP_UNLESS_CPUS(2);
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime());
	gate = new_gate();
	for (int round = 0; round < 10; round++) {
		struct kgo_g *g = start_blocked(block_and_compare_ps, gate);

		complete(gate);
		ASSERT_EQ(result_of(g), true);
	}
}

KGO_TEST(afterwards_takes_an_idle_p)
{
	struct completion *gate;
	struct hog *other;
	struct kgo_g *g;
	u64 gets;

	SKIP_UNLESS_CPUS(2);
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 2));
	gate = new_gate();
	other = start_hog(NULL, NULL, NULL);
	g = go_handle(false, block_and_compare_ps, gate);
	ASSERT_EVENTUALLY(kgo_g_state(g) == KGO_G_SYSCALL);

	/* Occupy the P that it had, and free the other. */
	start_hog(NULL, NULL, NULL);
	release_hog(other);
	ASSERT_EVENTUALLY(STAT(idle_procs) == 1 && !STAT(spinning));
	gets = STAT(total.global_gets);
	complete(gate);
	EXPECT_EQ(result_of(g), false);
	EXPECT_EQ(STAT(total.global_gets), gets);
}

KGO_TEST(afterwards_joins_the_global_queue_and_its_m_idles)
{
	struct completion *gate;
	struct hog *hog;
	struct kgo_g *g;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	gate = new_gate();
	g = start_blocked(block_and_compare_ps, gate);
	hog = start_hog(NULL, NULL, NULL);

	complete(gate);
	EXPECT_EVENTUALLY(STAT(global_queued) == 1);
	EXPECT_EQ(kgo_g_state(g), KGO_G_RUNNABLE);
	EXPECT_EVENTUALLY(STAT(idle_threads) == STAT(threads) - 1);
	release_hog(hog);
	EXPECT_EQ(result_of(g), true);
}

static long spin_while_declared_blocking(void *unused)
{
	atomic_t *runs = kgo_test_new(atomic_t);

	go(count_run, runs);
	kgo_enter_blocking();
	EXPECT_EQ(kgo_p_self(), -ENOENT);
	SPIN_UNTIL(atomic_read(runs));
	EXPECT_EQ(kgo_exit_blocking(), 0);
	return kgo_p_self();
}

/* The goroutine never sleeps, so only the declaration can have freed its P. */
KGO_TEST(enter_blocking_hands_off_at_once)
{
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	EXPECT_EQ(result_of(go_handle(false, spin_while_declared_blocking, NULL)), 0);
}

static long sleep_interruptibly(void *gate)
{
	return wait_for_completion_interruptible(gate);
}

static long sleep_killably(void *gate)
{
	long err;

	kgo_enter_blocking();
	err = wait_for_completion_killable(gate);
	EXPECT_EQ(kgo_exit_blocking(), -ECANCELED);
	return err;
}

static long call_sleep_interruptibly(void *gate)
{
	return kgo_call_blocking(sleep_interruptibly, gate);
}

static long has_signal(void *unused)
{
	return signal_pending(current);
}

KGO_TEST(cancellation_interrupts_a_declared_sleep_and_leaves_no_signal)
{
	struct completion *gate;
	struct kgo_g *g;

	ASSERT_PTR(use_runtime(.maxprocs = 1, .max_threads = 1));
	gate = new_gate();
	g = start_blocked(sleep_killably, gate);
	kgo_cancel(g);
	EXPECT_EQ(result_of(g), -ERESTARTSYS);
	EXPECT_EQ(result_of(go_handle(false, has_signal, NULL)), false);

	g = start_blocked(call_sleep_interruptibly, gate);
	kgo_group_cancel(kgo_test_group());
	EXPECT_EQ(result_of(g), -ERESTARTSYS);
	EXPECT_EQ(kgo_test_run_as(KGO_TEST_GOROUTINE, has_signal, NULL), false);
}

static long cancel_self_then_sleep(void *gate)
{
	kgo_cancel(kgo_self());
	return sleep_killably(gate);
}

static long shield_while_blocking(void *unused)
{
	kgo_enter_blocking();
	kgo_cancel(kgo_self());
	EXPECT_TRUE(fatal_signal_pending(current));
	kgo_shield();
	EXPECT_FALSE(signal_pending(current));
	kgo_unshield();
	EXPECT_TRUE(fatal_signal_pending(current));
	return kgo_exit_blocking();
}

KGO_TEST(shield_takes_effect_inside_a_declared_sleep)
{
	EXPECT_EQ(result_of(go_handle(false, shield_while_blocking, NULL)), -ECANCELED);
}

KGO_TEST(earlier_cancellation_interrupts_a_declared_sleep)
{
	EXPECT_EQ(result_of(go_handle(false, cancel_self_then_sleep, new_gate())), -ERESTARTSYS);
}

static int block_briefly(void)
{
	usleep_range(50, 100);
	return kgo_check();
}

static int block_briefly_declared(void)
{
	kgo_enter_blocking();
	usleep_range(50, 100);
	return kgo_exit_blocking();
}

static int declare_without_blocking(void)
{
	kgo_enter_blocking();
	return kgo_exit_blocking();
}

static void expect_short_calls_progress(void)
{
	struct workers *plain, *declared, *empty;

	ASSERT_PTR(use_runtime(.maxprocs = 1));
	empty = start_workers(2, ORDINARY, declare_without_blocking);
	plain = start_workers(4, ORDINARY, block_briefly);
	declared = start_workers(4, ORDINARY, block_briefly_declared);
	for (int round = 0; round < 3; round++) {
		expect_progress(empty);
		expect_progress(plain);
		expect_progress(declared);
	}
}

KGO_TEST(loops_of_short_calls_all_progress)
{
	expect_short_calls_progress();
}

KGO_TEST(loops_of_short_calls_all_progress_with_sysmon_alone)
{
	ASSERT_EQ(knob_set(EAGER_HANDOFF, "N", NULL), 0);
	expect_short_calls_progress();
}
