// SPDX-License-Identifier: GPL-2.0
/* Parking and its permit, from every context. */
#include "common.h"

#include <linux/blkdev.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>

KGO_TEST_GO(permit_given_early_is_kept_but_does_not_add_up)
{
	kgo_unpark(kgo_self());
	kgo_unpark(kgo_self());
	EXPECT_EQ(kgo_park(KGO_NOW), 0);
	EXPECT_EQ(kgo_park(KGO_NOW), -ETIMEDOUT);
}

KGO_TEST_GO(deadline_ends_a_park_and_never_early)
{
	ktime_t deadline = kgo_after(3 * NSEC_PER_MSEC);

	EXPECT_EQ(kgo_park(deadline), -ETIMEDOUT);
	EXPECT_GE(ktime_get(), deadline);
}

KGO_TEST(thread_has_no_permit)
{
	EXPECT_EQ(kgo_park(KGO_FOREVER), -EPERM);
}

KGO_TEST_EACH(sleep_never_ends_early)
{
	for (u64 ns = 1; ns < 10 * NSEC_PER_MSEC; ns *= 3) {
		ktime_t end = kgo_after(ns);

		EXPECT_EQ(kgo_sleep_until(end), 0);
		EXPECT_GE(ktime_get(), end);
	}
}

static long answer_every_unpark(void *answered)
{
	while (!kgo_park(KGO_FOREVER))
		complete(answered);
	return 0;
}

/* The varying delay lands the unpark on each step of the M's way to sleep. */
KGO_TEST(no_unpark_is_lost_as_ms_go_idle)
{
	struct completion *answered = new_gate();
	struct kgo_g *g = go_handle(false, answer_every_unpark, answered);

	use_short_lingering();
	for (int round = 0; round < SCALED(500); round++) {
		compute_for(round * 7 % 100);
		kgo_unpark(g);
		ASSERT_TRUE(wait_for_completion_timeout(answered, 60 * HZ));
	}
}

static long complete_it(void *completion)
{
	complete(completion);
	return 0;
}

KGO_TEST(no_spawn_is_lost_as_ms_go_idle)
{
	struct completion *answered = new_gate();

	use_short_lingering();
	for (int round = 0; round < SCALED(500); round++) {
		compute_for(round * 7 % 100);
		go(complete_it, answered);
		ASSERT_TRUE(wait_for_completion_timeout(answered, 60 * HZ));
	}
}

/* A function that a timer interrupt calls, once for each fire(). */
struct interrupt {
	struct hrtimer timer;
	void (*handler)(void *arg);
	void *arg;
};

static enum hrtimer_restart call_handler(struct hrtimer *timer)
{
	struct interrupt *irq = container_of(timer, struct interrupt, timer);

	EXPECT_TRUE(in_hardirq());
	irq->handler(irq->arg);
	return HRTIMER_NORESTART;
}

static void cancel_timer(void *timer)
{
	hrtimer_cancel(timer);
}

static struct interrupt *new_interrupt(void (*handler)(void *arg), void *arg)
{
	struct interrupt *irq = kgo_test_new(struct interrupt);

	kgo_test_group();
	hrtimer_init(&irq->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	irq->timer.function = call_handler;
	irq->handler = handler;
	irq->arg = arg;
	kgo_test_defer(cancel_timer, &irq->timer);
	return irq;
}

static void fire(struct interrupt *irq, u64 ns)
{
	hrtimer_start(&irq->timer, ns, HRTIMER_MODE_REL_PINNED_HARD);
}

static void spawn_ten(void *runs)
{
	EXPECT_FALSE(kgo_self());
	for (int i = 0; i < 10; i++)
		go(count_run, runs);
}

KGO_TEST(interrupt_spawns_into_an_idle_runtime)
{
	atomic_t *runs = kgo_test_new(atomic_t);

	fire(new_interrupt(spawn_ten, runs), NSEC_PER_MSEC);
	EXPECT_EVENTUALLY(atomic_read(runs) == 10);
}

/* Both the goroutine and the interrupt that breaks into it spawn. */
KGO_TEST_GO(interrupt_spawns_over_a_running_goroutine)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct interrupt *irq = new_interrupt(spawn_ten, runs);
	int spawned = 0;

	for (int round = 0; round < SCALED(60); round++) {
		fire(irq, 20 * NSEC_PER_USEC);
		for (spawned += 10; hrtimer_active(&irq->timer); spawned++)
			go(count_run, runs);
		wait_for_all();
	}
	EXPECT_EQ(atomic_read(runs), spawned);
}

static void unpark_it(void *g)
{
	kgo_unpark(g);
}

/* The interrupt comes before, during and after the switch away. */
KGO_TEST_GO(interrupt_unparks_at_any_moment)
{
	struct interrupt *irq = new_interrupt(unpark_it, kgo_self());

	for (int round = 0; round < SCALED(300); round++) {
		fire(irq, round * 300 / SCALED(300) * NSEC_PER_USEC);
		ASSERT_EQ(kgo_park(kgo_test_deadline()), 0);
	}
	hrtimer_cancel(&irq->timer);
}

KGO_TEST(unpark_works_with_interrupts_and_softirqs_off)
{
	struct kgo_g *first = go_handle(false, park_once, NULL);
	struct kgo_g *second = go_handle(true, park_once, NULL);

	ASSERT_TRUE(wait_until_parked(first) && wait_until_parked(second));
	local_bh_disable();
	kgo_unpark(first);
	local_irq_disable();
	kgo_unpark(second);
	EXPECT_TRUE(irqs_disabled());
	local_irq_enable();
	local_bh_enable();
	EXPECT_EQ(result_of(first), 0);
	EXPECT_EQ(result_of(second), 0);
}

static void expect_refusal(void)
{
	kgo_test_expect_report("WARNING: .*kgo: .*atomic context");
}

KGO_TEST_GO(refused_under_a_spinlock)
{
	static DEFINE_SPINLOCK(lock);

	SKIP_UNLESS_CONFIG(CONFIG_PREEMPT_COUNT);
	expect_refusal();
	spin_lock(&lock);
	EXPECT_EQ(kgo_park(KGO_FOREVER), -EDEADLK);
	spin_unlock(&lock);
	EXPECT_EQ(kgo_yield(), 0);
}

KGO_TEST_GO(refused_with_interrupts_off)
{
	expect_refusal();
	local_irq_disable();
	EXPECT_EQ(kgo_yield(), -EDEADLK);
	local_irq_enable();
}

KGO_TEST_EACH(refused_in_an_rcu_section)
{
	SKIP_UNLESS_CONFIG(CONFIG_PREEMPT_COUNT);
	expect_refusal();
	rcu_read_lock();
	EXPECT_EQ(kgo_sleep(NSEC_PER_MSEC), -EDEADLK);
	rcu_read_unlock();
}

static void try_to_sleep(void *result)
{
	atomic_set(result, kgo_sleep(NSEC_PER_MSEC) ?: 1);
}

KGO_TEST_GO(refused_in_an_interrupt_over_a_goroutine)
{
	atomic_t *result = kgo_test_new(atomic_t);

	expect_refusal();
	fire(new_interrupt(try_to_sleep, result), 0);
	SPIN_UNTIL(atomic_read(result));
	EXPECT_EQ(atomic_read(result), -EDEADLK);
}

static long park_with_a_mutex(void *unused)
{
	static DEFINE_MUTEX(lock);
	int err;

	mutex_lock(&lock);
	err = kgo_park(KGO_FOREVER);
	mutex_unlock(&lock);
	return err;
}

KGO_TEST(holding_a_mutex_is_reported_under_lockdep)
{
	struct kgo_g *g;

	SKIP_UNLESS_CONFIG(CONFIG_LOCKDEP);
	/* A preemption at the park's safe point would make a second report. */
	ASSERT_TRUE(use_endless_slices());
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	kgo_test_expect_report("WARNING: .*kgo: .*lock");
	g = go_handle(false, park_with_a_mutex, NULL);
	ASSERT_TRUE(wait_until_parked(g));
	kgo_unpark(g);
	EXPECT_EQ(result_of(g), 0);
}

KGO_TEST_GO(refused_with_a_block_plug)
{
	struct blk_plug plug;

	kgo_test_expect_report("WARNING: .*kgo: .*block plug");
	blk_start_plug(&plug);
	EXPECT_EQ(kgo_sleep(NSEC_PER_MSEC), -EDEADLK);
	blk_finish_plug(&plug);
}
