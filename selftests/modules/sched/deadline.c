// SPDX-License-Identifier: GPL-2.0
/* One goroutine's deadlines, each of which finds the alarm of the one before still queued. */
#include "common.h"

#define STEP_NS		(30 * NSEC_PER_MSEC)
#define NEVER_NS	(3600 * NSEC_PER_SEC)

static long unpark_it(void *g)
{
	kgo_unpark(g);
	return 0;
}

/* On one P, the unpark comes once the caller has parked. A slow guest may time out first. */
static void leave_alarm_at(ktime_t when)
{
	go(unpark_it, kgo_self());
	if (kgo_park(when))
		EXPECT_EQ(kgo_park(kgo_test_deadline()), 0);
}

static long expect_timeout(ktime_t deadline)
{
	EXPECT_EQ(kgo_park(deadline), -ETIMEDOUT);
	EXPECT_GE(ktime_get(), deadline);
	return 0;
}

static void run_on_one_p(kgo_fn_t fn)
{
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	go(fn, NULL);
	wait_for_all();
}

static long wait_longer(void *unused)
{
	leave_alarm_at(kgo_after(STEP_NS));
	return expect_timeout(kgo_after(3 * STEP_NS));
}

KGO_TEST(a_later_one_comes_at_its_own_time)
{
	run_on_one_p(wait_longer);
}

static long wait_less(void *unused)
{
	leave_alarm_at(kgo_after(NEVER_NS));
	expect_timeout(kgo_after(STEP_NS));
	leave_alarm_at(kgo_after(NEVER_NS));
	return expect_timeout(ktime_get());
}

KGO_TEST(an_earlier_one_comes_at_its_own_time)
{
	run_on_one_p(wait_less);
}

static long unpark_later(void *g)
{
	return kgo_sleep(3 * STEP_NS) ?: unpark_it(g);
}

static long wait_for_ever(void *unused)
{
	leave_alarm_at(kgo_after(STEP_NS));
	go(unpark_later, kgo_self());
	EXPECT_EQ(kgo_park(KGO_FOREVER), 0);
	return 0;
}

KGO_TEST(an_old_one_does_not_end_a_wait_that_has_none)
{
	run_on_one_p(wait_for_ever);
}

static long just_return(void *unused)
{
	leave_alarm_at(kgo_after(NEVER_NS));
	return 0;
}

/* A runtime that ends with an alarm queued warns, which fails the run. */
KGO_TEST(the_alarm_ends_with_its_goroutine)
{
	run_on_one_p(just_return);
}

static long unpark_at_random(void *g)
{
	for (unsigned int round = 0; !kgo_yield(); round++) {
		compute_for(round * 13 % 150);
		kgo_unpark(g);
	}
	kgo_g_put(g);
	return 0;
}

/* Alarms fire at each step of the goroutine's way from one wait to the next. */
KGO_TEST_GO(none_comes_early_while_wake_ups_race_with_it)
{
	struct kgo_g *waker = go_handle(false, unpark_at_random, kgo_g_get(kgo_self()));

	for (unsigned int round = 0; round < SCALED(4000); round++) {
		u64 ns = round % 8 ? round * 7 % 200 * NSEC_PER_USEC : NEVER_NS;
		ktime_t deadline = kgo_after(ns);
		int err = kgo_park(deadline);

		ASSERT_TRUE(!err || (err == -ETIMEDOUT && ktime_get() >= deadline));
	}
	kgo_cancel(waker);
}
