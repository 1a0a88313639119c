// SPDX-License-Identifier: GPL-2.0
/*
 * Per-P timers. They fire from an hrtimer's interrupt and not from the
 * scheduling loop, which therefore reads no clock; and they keep time whether
 * their P is busy, stuck, idle or retired, and whether its CPU is online.
 */
#include "sched/sched.h"

/* When many are due at once, the interrupt takes turns with the CPU's other work. */
#define ALARMS_PER_INTERRUPT	256

static void arm(struct kgo_alarms *base, ktime_t when)
{
	base->armed_for = when;
	hrtimer_start(&base->hrtimer, when, HRTIMER_MODE_ABS);
}

static enum hrtimer_restart alarms_fire(struct hrtimer *hrtimer)
{
	struct kgo_alarms *base = container_of(hrtimer, struct kgo_alarms, hrtimer);
	unsigned int budget = ALARMS_PER_INTERRUPT;
	struct timerqueue_node *node;
	ktime_t now = ktime_get();

	spin_lock(&base->lock);
	base->armed_for = KTIME_MAX;
	while ((node = timerqueue_getnext(&base->queue)) && node->expires <= now && budget) {
		struct kgo_alarm *alarm = container_of(node, struct kgo_alarm, node);
		ktime_t again;

		budget--;
		timerqueue_del(&base->queue, node);
		again = alarm->fire(alarm, now);
		if (again) {
			WRITE_ONCE(node->expires, again);
			timerqueue_add(&base->queue, node);
		}
	}
	if (node) {
		/* Pause for as long as this took, or the interrupt might never return. */
		ktime_t end = ktime_get();

		arm(base, node->expires > end ? node->expires : ktime_add(end, end - now));
	}
	spin_unlock(&base->lock);
	return HRTIMER_NORESTART;
}

void kgo_alarm_start(struct kgo_alarm *alarm, struct kgo_runtime *rt, ktime_t when)
{
	struct kgo_alarms *base = &kgo_nearest_p(rt)->alarms;
	unsigned long flags;

	timerqueue_init(&alarm->node);
	alarm->node.expires = when;
	alarm->base = base;

	spin_lock_irqsave(&base->lock, flags);
	if (timerqueue_add(&base->queue, &alarm->node) && when < base->armed_for)
		arm(base, when);
	spin_unlock_irqrestore(&base->lock, flags);
}

/* The hrtimer is left alone: one needless interrupt is cheaper than reprogramming it. */
bool kgo_alarm_stop(struct kgo_alarm *alarm)
{
	struct kgo_alarms *base = alarm->base;
	unsigned long flags;
	bool queued;

	if (!base)
		return false;
	spin_lock_irqsave(&base->lock, flags);
	queued = timerqueue_node_queued(&alarm->node);
	if (queued)
		timerqueue_del(&base->queue, &alarm->node);
	spin_unlock_irqrestore(&base->lock, flags);
	alarm->base = NULL;
	return queued;
}

void kgo_alarms_init(struct kgo_alarms *base)
{
	spin_lock_init(&base->lock);
	timerqueue_init_head(&base->queue);
	base->armed_for = KTIME_MAX;
	hrtimer_init(&base->hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	base->hrtimer.function = alarms_fire;
}

void kgo_alarms_destroy(struct kgo_alarms *base)
{
	WARN_ON_ONCE(timerqueue_getnext(&base->queue));
	hrtimer_cancel(&base->hrtimer);
}

ktime_t kgo_after(u64 ns)
{
	return ktime_add_safe(ktime_get(), min_t(u64, ns, KTIME_MAX));
}
EXPORT_SYMBOL_GPL(kgo_after);
