// SPDX-License-Identifier: GPL-2.0
/*
 * Most deadlines are timeouts that never come, each later than the one before. So a
 * goroutine's alarm stays queued after a wait, and serves any later deadline: when it
 * fires, it looks at g->wake_at, and ends the wait, moves on to that time, or stops.
 *
 * The alarm's time is KTIME_MAX unless it is queued. Each side writes its own word,
 * makes a full barrier, and reads the other's. So either the alarm sees a new
 * wake_at, or the goroutine sees that the alarm is off, and takes its lock.
 */
#include "sched/idle.h"
#include "sched/park.h"

static ktime_t deadline_fire(struct kgo_alarm *alarm, ktime_t now)
{
	struct kgo_g *g = container_of(alarm, struct kgo_g, deadline);
	ktime_t wake_at;

	/* Pairs with the barrier in set_wake_at(). */
	smp_store_mb(alarm->node.expires, KTIME_MAX);
	wake_at = READ_ONCE(g->wake_at);
	if (wake_at > now)
		return wake_at == KGO_FOREVER ? 0 : wake_at;
	kgo_wait_expire(g);
	return 0;
}

/* Returns when the alarm is to fire. */
static __always_inline ktime_t set_wake_at(struct kgo_g *g, ktime_t wake_at)
{
	/* Pairs with the barrier in deadline_fire(). */
	smp_store_mb(g->wake_at, wake_at);
	return READ_ONCE(g->deadline.node.expires);
}

void kgo_deadline_init(struct kgo_g *g)
{
	kgo_alarm_init(&g->deadline, deadline_fire);
	g->deadline.node.expires = KTIME_MAX;
	g->wake_at = KGO_FOREVER;
}

void kgo_deadline_stop(struct kgo_g *g)
{
	kgo_alarm_stop(&g->deadline);
	g->deadline.node.expires = KTIME_MAX;
	g->extras &= ~KGO_G_ALARMED;
}

static void start_alarm(struct kgo_g *g, ktime_t when)
{
	if (g->extras & KGO_G_ALARMED)
		kgo_alarm_stop(&g->deadline);
	g->extras |= KGO_G_ALARMED;
	kgo_alarm_start(&g->deadline, g->rt, when);
}

/* Returns false, having ended the wait, if the time has passed. */
static noinline bool bring_alarm_forward(struct kgo_g *g)
{
	if (g->wake_at <= ktime_get() && kgo_wait_claim(&g->wait)) {
		g->wait.result = -ETIMEDOUT;
		return false;
	}
	start_alarm(g, g->wake_at);
	return true;
}

/* An alarm that is firing must not go on to claim the next wait. */
static __always_inline void end_deadline(struct kgo_g *g)
{
	if (set_wake_at(g, KGO_FOREVER) == KTIME_MAX)
		kgo_deadline_stop(g);
}

/* kgo_switch_park() until @deadline, which is not KGO_FOREVER. */
int kgo_deadline_park(struct kgo_g *g, ktime_t deadline)
{
	if (set_wake_at(g, deadline) <= deadline || bring_alarm_forward(g))
		kgo_switch_park(g);
	end_deadline(g);
	return kgo_g_wait_close(g);
}

/* Park a goroutine that has never run. */
void kgo_deadline_delay_start(struct kgo_g *g, ktime_t start_at)
{
	g->p = kgo_nearest_p(g->rt);
	g->extras |= KGO_G_DELAYED;
	kgo_set_state(g, KGO_G_WAITING);
	kgo_g_wait_open(g, KGO_WAIT_SLEEP);
	WRITE_ONCE(g->wake_at, start_at);
	start_alarm(g, start_at);
	if (kgo_g_missed_cancellation(g))
		kgo_wait_cancel(g);
	if (test_and_set_bit(KGO_WAIT_ARRIVED_BIT, &g->wait.state))
		kgo_ready(g);
}

/* What that goroutine does first. False if it was cancelled instead. */
bool kgo_deadline_start_came(struct kgo_g *g)
{
	end_deadline(g);
	return g->wait.result == -ETIMEDOUT && !kgo_g_cancelled(g);
}
