// SPDX-License-Identifier: GPL-2.0
/*
 * Waking a thread costs its waker an interrupt, and takes far longer than most
 * goroutines run. So whoever expects work soon polls first, for a few times as long as
 * a wake-up takes on this machine. Each miss in a row doubles the sleeps before the next
 * try, so a light load pays almost nothing.
 */
#include <linux/moduleparam.h>
#include <linux/sched.h>

#include "sched/linger.h"

#define WAKES_PER_LINGER	4
#define MISSES_MAX		6
#define AVERAGE_OVER		8

static unsigned short linger_us = 200;
module_param(linger_us, ushort, 0644);
MODULE_PARM_DESC(linger_us, "Most microseconds to poll before a sleep, or 0 (default: 200)");

/* A moving average, which racing updates only blur. */
static u32 usual_wake_ns;

static u32 longest_ns(void)
{
	return READ_ONCE(linger_us) * NSEC_PER_USEC;
}

void kgo_linger_calibrate(ktime_t wake_ns)
{
	u32 sample = clamp_t(s64, wake_ns, 0, longest_ns() / WAKES_PER_LINGER);
	u32 usual = READ_ONCE(usual_wake_ns);

	WRITE_ONCE(usual_wake_ns, usual - usual / AVERAGE_OVER + sample / AVERAGE_OVER);
}

bool kgo_linger(struct kgo_linger *history, bool (*done)(const void *arg), const void *arg,
		ktime_t deadline)
{
	u8 misses = READ_ONCE(history->misses), skips = READ_ONCE(history->skips);
	ktime_t end;

	if (skips) {
		WRITE_ONCE(history->skips, skips - 1);
		return false;
	}

	end = ktime_get() + min(WAKES_PER_LINGER * READ_ONCE(usual_wake_ns), longest_ns());
	/* A deadline this near is the timer's to keep. */
	if (deadline < end)
		return false;

	while (!done(arg)) {
		if (need_resched() || !single_task_running() || ktime_get() >= end) {
			WRITE_ONCE(history->skips, BIT(misses) - 1);
			WRITE_ONCE(history->misses, min(misses + 1, MISSES_MAX));
			return false;
		}
		cpu_relax();
	}
	WRITE_ONCE(history->misses, 0);
	return true;
}
