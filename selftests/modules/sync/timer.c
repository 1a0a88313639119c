// SPDX-License-Identifier: GPL-2.0
/* Sleeps, timers and delayed spawns. */
#include "common.h"

#include <linux/hrtimer.h>

KGO_TEST_EACH(a_sleep_never_ends_early)
{
	for (u64 ns = 1; ns < 10 * NSEC_PER_MSEC; ns *= 3) {
		ktime_t before = ktime_get();

		EXPECT_EQ(kgo_sleep(ns), 0);
		EXPECT_GE(ktime_get() - before, ns);
	}
	EXPECT_EQ(kgo_sleep(0), 0);
	EXPECT_EQ(kgo_sleep_until(KTIME_MIN), 0);
}

static long sleep_for(void *ns)
{
	return kgo_sleep((u64)ns);
}

KGO_TEST_EACH(the_largest_duration_does_not_wrap)
{
	const u64 durations[] = { U64_MAX, S64_MAX, S64_MAX - ktime_get() - NEVER_NS };
	struct kgo_timer *timer = make_timer();

	EXPECT_EQ(kgo_after(U64_MAX), KGO_FOREVER);
	for (unsigned int i = 0; i < ARRAY_SIZE(durations); i++) {
		struct task *sleeper = start_blocked(sleep_for, (void *)durations[i]);
		int err;

		kgo_timer_start(timer, KGO_NOW, durations[i]);
		EXPECT_EQ(kgo_timer_wait(timer, kgo_test_deadline()), 0);
		EXPECT_EQ(kgo_timer_wait(timer, soon()), -ETIMEDOUT);
		err = interrupt(sleeper);
		EXPECT_EQ(finish(sleeper), err);
	}
}

KGO_TEST_EACH(a_timer_moved_earlier_fires_earlier)
{
	struct kgo_timer *timer = make_timer();
	struct task *waiter;
	ktime_t when;

	EXPECT_EQ(kgo_timer_start(timer, kgo_after(NEVER_NS), 0), false);
	waiter = start_blocked(await_tick, timer);
	when = soon();
	EXPECT_EQ(kgo_timer_start(timer, when, 0), true);
	EXPECT_EQ(finish(waiter), 0);
	EXPECT_GE(ktime_get(), when);
}

/* A busy host can delay any one sleep, but rounding would delay them all. */
KGO_TEST_EACH(timers_are_finer_than_a_millisecond)
{
	ktime_t guard = kgo_test_deadline(), before, took;

	SKIP_IF(hrtimer_resolution > NSEC_PER_USEC, "needs high-resolution timers");
	do {
		before = ktime_get();
		ASSERT_EQ(kgo_sleep(20 * NSEC_PER_USEC) ?: kgo_sleep(20 * NSEC_PER_USEC), 0);
		took = ktime_get() - before;
	} while (took >= NSEC_PER_MSEC && before < guard);
	EXPECT_LT(took, NSEC_PER_MSEC);
}

KGO_TEST_EACH(a_one_shot_ticks_once)
{
	struct kgo_timer *timer = make_timer();
	ktime_t when = soon();

	EXPECT_EQ(kgo_timer_wait(timer, KGO_NOW), -ETIMEDOUT);
	kgo_timer_start(timer, when, 0);
	EXPECT_EQ(kgo_timer_wait(timer, kgo_test_deadline()), 0);
	EXPECT_GE(ktime_get(), when);
	EXPECT_EQ(kgo_timer_wait(timer, soon()), -ETIMEDOUT);
	EXPECT_FALSE(kgo_timer_stop(timer));
}

KGO_TEST_EACH(stop_and_reset_leave_no_stale_tick)
{
	struct kgo_timer *timer = make_timer();

	kgo_timer_start(timer, KGO_NOW, 0);
	kgo_sleep(SOON_NS);
	EXPECT_TRUE(kgo_timer_stop(timer));
	EXPECT_EQ(kgo_timer_wait(timer, soon()), -ETIMEDOUT);

	kgo_timer_start(timer, KGO_NOW, 1);
	kgo_sleep(SOON_NS);
	EXPECT_EQ(kgo_timer_start(timer, kgo_after(NEVER_NS), 0), true);
	EXPECT_EQ(kgo_timer_wait(timer, soon()), -ETIMEDOUT);
}

KGO_TEST_EACH(a_periodic_timer_goes_on_however_its_ticks_are_taken)
{
	struct kgo_timer *timer = make_timer();
	ktime_t first = soon(), guard = kgo_test_deadline();

	kgo_timer_start(timer, first, SOON_NS);
	for (int tick = 0; tick < 15; tick++) {
		/* Let some fall due first. */
		if (tick % 2)
			kgo_sleep(2 * SOON_NS);
		if (tick % 3 == 0)
			ASSERT_EQ(kgo_timer_wait(timer, guard), 0);
		else if (tick % 3 == 1)
			ASSERT_EQ(kgo_select(NULL, guard, kgo_case_timer(timer)), 0);
		else
			ASSERT_EVENTUALLY(!kgo_try_select(NULL, kgo_case_timer(timer)));
		EXPECT_GE(ktime_get(), first + tick * SOON_NS);
	}
	EXPECT_TRUE(kgo_timer_stop(timer));
	EXPECT_EQ(kgo_timer_wait(timer, kgo_after(2 * SOON_NS)), -ETIMEDOUT);
}

KGO_TEST_EACH(missed_ticks_are_skipped)
{
	struct kgo_timer *timer = make_timer();

	/* Billions are overdue, and the machine carries on. */
	kgo_timer_start(timer, KGO_NOW, 1);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(kgo_timer_wait(timer, kgo_test_deadline()), 0);
}

KGO_TEST_EACH(free_wakes_waiters_with_an_error)
{
	struct kgo_timer *timer = kgo_timer_make(NULL);
	struct task *waiter;

	ASSERT_PTR(timer);
	kgo_timer_start(timer, kgo_after(NEVER_NS), 0);
	waiter = start_blocked(await_tick, timer);
	kgo_timer_get(timer);
	kgo_timer_free(timer);
	EXPECT_EQ(kgo_timer_start(timer, KGO_NOW, 0), -EIDRM);
	EXPECT_EQ(await_tick(timer), -EIDRM);
	kgo_timer_free(timer);
	kgo_timer_put(timer);
	EXPECT_EQ(finish(waiter), -EIDRM);
}

static long read_clock(void *unused)
{
	return ktime_get();
}

KGO_TEST_EACH(a_delayed_spawn_starts_late_or_not_at_all)
{
	struct kgo_g *g;
	struct kgo_spawn_opts opts = { .start_at = soon(), .handle = &g };
	long result = 0;

	ASSERT_EQ(kgo_spawn_with(kgo_test_group(), read_clock, NULL, &opts), 0);
	EXPECT_EQ(kgo_join(g, &result, kgo_test_deadline()), 0);
	EXPECT_GE(result, opts.start_at);
	kgo_g_put(g);

	opts.start_at = kgo_after(NEVER_NS);
	ASSERT_EQ(kgo_spawn_with(kgo_test_group(), read_clock, NULL, &opts), 0);
	kgo_cancel(g);
	EXPECT_EQ(kgo_join(g, &result, kgo_test_deadline()), 0);
	EXPECT_EQ(result, -ECANCELED);
	kgo_g_put(g);
}
