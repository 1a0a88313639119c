// SPDX-License-Identifier: GPL-2.0
/*
 * A timer is an alarm that sends on a channel.
 *
 * A periodic timer's alarm goes on only if a waiter took the tick. Otherwise
 * whoever takes it from the buffer starts the alarm again. So however short the
 * period, a timer causes no more interrupts than its reader keeps up with.
 */
#include <linux/export.h>
#include <linux/math64.h>
#include <linux/slab.h>

#include "sync/timer.h"

static_assert(offsetof(struct kgo_timer, ticks) == 0);

/* Move a periodic timer to its first tick after @now. */
static ktime_t timer_advance(struct kgo_timer *timer, ktime_t now)
{
	u64 late, step;

	if (timer->when > now)
		return timer->when;

	div64_u64_rem(now - timer->when, timer->period, &late);
	step = timer->period - late;
	timer->when = step < KTIME_MAX - now ? now + step : KTIME_MAX;
	return timer->when;
}

static ktime_t timer_fire(struct kgo_alarm *alarm, ktime_t now)
{
	struct kgo_timer *timer = container_of(alarm, struct kgo_timer, alarm);
	struct kgo_wait *waiter;

	spin_lock(&timer->ticks.lock);
	kgo_chan_move(&timer->ticks, KGO_CHAN_SEND, NULL, &waiter);
	spin_unlock(&timer->ticks.lock);
	if (!waiter)
		return 0;

	/* The waiter may free the timer, but that first waits for this function. */
	kgo_wait_wake(waiter, 0);
	return timer->period ? timer_advance(timer, now) : 0;
}

/* To be called after taking a tick without having waited for it. */
void kgo_timer_tick_taken(struct kgo_timer *timer)
{
	unsigned long flags;

	spin_lock_irqsave(&timer->lock, flags);
	if (timer->period) {
		/* It is still to fire only if it was reset meanwhile. */
		if (!kgo_alarm_stop(&timer->alarm))
			timer_advance(timer, ktime_get());
		kgo_alarm_start(&timer->alarm, timer->rt, timer->when);
	}
	spin_unlock_irqrestore(&timer->lock, flags);
}

static bool timer_stop_locked(struct kgo_timer *timer)
{
	bool active = kgo_alarm_stop(&timer->alarm) || timer->period;

	lockdep_assert_held(&timer->lock);
	timer->period = 0;
	if (READ_ONCE(timer->ticks.count) && !kgo_chan_try(&timer->ticks, KGO_CHAN_RECV, NULL))
		active = true;
	return active;
}

int kgo_timer_start(struct kgo_timer *timer, ktime_t when, u64 period)
{
	unsigned long flags;
	int ret = -EIDRM;

	spin_lock_irqsave(&timer->lock, flags);
	if (timer->rt) {
		ret = timer_stop_locked(timer);
		timer->when = max(when, KGO_NOW);
		timer->period = period;
		kgo_alarm_start(&timer->alarm, timer->rt, timer->when);
	}
	spin_unlock_irqrestore(&timer->lock, flags);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_timer_start);

bool kgo_timer_stop(struct kgo_timer *timer)
{
	unsigned long flags;
	bool active;

	spin_lock_irqsave(&timer->lock, flags);
	active = timer_stop_locked(timer);
	spin_unlock_irqrestore(&timer->lock, flags);
	return active;
}
EXPORT_SYMBOL_GPL(kgo_timer_stop);

int kgo_timer_wait(struct kgo_timer *timer, ktime_t deadline)
{
	struct kgo_chan *ticks = &timer->ticks;
	struct kgo_wait *no_sender;
	unsigned long flags;
	int err;

	err = kgo_safe_point();
	if (err)
		return err;

	spin_lock_irqsave(&ticks->lock, flags);
	err = kgo_chan_move(ticks, KGO_CHAN_RECV, NULL, &no_sender);
	if (err == -EAGAIN)
		return kgo_wait_on(&ticks->waiters[KGO_CHAN_RECV], &ticks->lock, flags, NULL,
				   KGO_WAIT_TIMER, deadline);
	spin_unlock_irqrestore(&ticks->lock, flags);
	if (!err)
		kgo_timer_tick_taken(timer);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_timer_wait);

/* Stop for good. Done while the owner still has the timer, and so keeps the runtime alive. */
static void timer_retire(struct kgo_timer *timer)
{
	unsigned long flags;

	spin_lock_irqsave(&timer->lock, flags);
	timer_stop_locked(timer);
	timer->rt = NULL;
	spin_unlock_irqrestore(&timer->lock, flags);
}

static void timer_release(struct kgo_owned *owned)
{
	timer_retire(container_of(owned, struct kgo_timer, ticks.owned));
	kgo_chan_release(owned);
}

void kgo_timer_free(struct kgo_timer *timer)
{
	if (IS_ERR_OR_NULL(timer))
		return;
	timer_retire(timer);
	kgo_chan_free(&timer->ticks);
}
EXPORT_SYMBOL_GPL(kgo_timer_free);

void kgo_timer_get(struct kgo_timer *timer)
{
	kgo_chan_get(&timer->ticks);
}
EXPORT_SYMBOL_GPL(kgo_timer_get);

void kgo_timer_put(struct kgo_timer *timer)
{
	kgo_chan_put(&timer->ticks);
}
EXPORT_SYMBOL_GPL(kgo_timer_put);

struct kgo_timer *kgo_timer_make(struct kgo_group *owner)
{
	struct kgo_timer *timer = kmalloc(sizeof(*timer), GFP_KERNEL_ACCOUNT);
	int err;

	if (!timer)
		return ERR_PTR(-ENOMEM);
	kgo_chan_init(&timer->ticks, 0, 1, NULL);
	spin_lock_init(&timer->lock);
	timer->rt = owner ? kgo_group_runtime(owner) : kgo_runtime_shared();
	timer->period = 0;
	kgo_alarm_init(&timer->alarm, timer_fire);
	err = kgo_chan_set_owner(&timer->ticks, owner, timer_release);
	return err ? ERR_PTR(err) : timer;
}
EXPORT_SYMBOL_GPL(kgo_timer_make);
