/* SPDX-License-Identifier: GPL-2.0 */
/* Per-P timers, on which deadlines and the public timers are built. */
#ifndef _KGO_SCHED_ALARM_H
#define _KGO_SCHED_ALARM_H

#include <linux/hrtimer.h>
#include <linux/spinlock.h>
#include <linux/timerqueue.h>

struct kgo_runtime;

/* One P's alarms, behind a single hrtimer. */
struct kgo_alarms {
	spinlock_t lock;		/* guards the rest, and each queued alarm */
	struct timerqueue_head queue;
	ktime_t armed_for;		/* when @hrtimer fires, or KTIME_MAX */
	struct hrtimer hrtimer;
};

/* Its user serialises starts and stops, and stops it before the runtime ends. */
struct kgo_alarm {
	struct timerqueue_node node;
	struct kgo_alarms *base;	/* set from start until stop, even once fired */
	/*
	 * Runs with base->lock held and interrupts off. It may take an object's
	 * lock and wake its waiters, so never start or stop an alarm under such
	 * a lock. Returns when to fire again, after @now, or 0.
	 */
	ktime_t (*fire)(struct kgo_alarm *alarm, ktime_t now);
};

static inline void kgo_alarm_init(struct kgo_alarm *alarm,
				  ktime_t (*fire)(struct kgo_alarm *alarm, ktime_t now))
{
	alarm->base = NULL;
	alarm->fire = fire;
}

/* Queue a new or stopped alarm on the caller's P, or on its CPU's. Any context. */
void kgo_alarm_start(struct kgo_alarm *alarm, struct kgo_runtime *rt, ktime_t when);

/* Returns whether it was still to fire. Afterwards fire() is not running. Any context. */
bool kgo_alarm_stop(struct kgo_alarm *alarm);

void kgo_alarms_init(struct kgo_alarms *base);
void kgo_alarms_destroy(struct kgo_alarms *base);

#endif /* _KGO_SCHED_ALARM_H */
