// SPDX-License-Identifier: GPL-2.0
/*
 * The monitor, which ends time slices and rescues work from Ps that do not get
 * to it. It is a timer interrupt rather than a thread, so that it runs even on
 * a CPU that a goroutine will not let go of. It stops when all Ps are idle.
 */
#include <linux/moduleparam.h>

#include "sched/idle.h"
#include "sched/stall.h"

#define TICK_MS		2
#define TICK_NS		(TICK_MS * NSEC_PER_MSEC)
/* A P is quick if its Gs run for less than this on average, about an M's wake-up. */
#define QUICK_RUN_NS	(20 * NSEC_PER_USEC)

static unsigned int slice_ms = 10;

static int slice_ms_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, TICK_MS, INT_MAX);
}

static const struct kernel_param_ops slice_ms_ops = {
	.set = slice_ms_set,
	.get = param_get_uint,
};
module_param_cb(slice_ms, &slice_ms_ops, &slice_ms, 0644);
MODULE_PARM_DESC(slice_ms, "Milliseconds until a goroutine is preempted (default: 10)");

static unsigned int ticks_per_slice(void)
{
	return READ_ONCE(slice_ms) / TICK_MS;
}

static void watch_slice(struct kgo_p *p)
{
	u32 slice = READ_ONCE(p->slice);

	/* A G that keeps taking its P back after short blocking calls uses up its slice too. */
	if (slice != p->seen.slice || !(p->m || p->rt->wake_pending)) {
		p->seen.slice = slice;
		p->seen.slice_ticks = 0;
	} else if (++p->seen.slice_ticks >= ticks_per_slice()) {
		WRITE_ONCE(p->expired_slice, slice);
	}
}

/* Gs that each use most of a slice would leave the inbox waiting for 61 of them. */
static void watch_inbox(struct kgo_p *p)
{
	u64 gets = READ_ONCE(p->counters.inbox_gets);

	if (llist_empty(&p->inbox) || gets != p->seen.inbox_gets)
		p->seen.inbox_ticks = 0;
	else if (++p->seen.inbox_ticks >= ticks_per_slice())
		WRITE_ONCE(p->expired_slice, p->seen.slice);
	p->seen.inbox_gets = gets;
}

/* Busy Ps do not steal, so the work of a stuck one must move to where they do look. */
static bool is_stuck(const struct kgo_p *p, u64 runs)
{
	return !runs && p->seen.slice_ticks > ticks_per_slice() && p->rt->nr_procs > 1;
}

/* Returns whether @p may have work that another P should take. */
static bool watch_p(struct kgo_p *p)
{
	u64 runs = READ_ONCE(p->counters.runs) - p->seen.runs;
	bool stuck;

	p->seen.runs += runs;
	watch_slice(p);
	watch_inbox(p);
	kgo_stall_watch_p(p, runs);
	if (!p->m) {
		/* No M has come for a whole slice: all that there can be are blocked or busy. */
		if (is_stuck(p, runs))
			kgo_p_to_global(p);
		return false;
	}
	if (kgo_p_retake(p->m))
		return true;

	WRITE_ONCE(p->quick, runs > TICK_NS / QUICK_RUN_NS);
	/* Pairs with kgo_m_attend(). On every tick, for the sake of RCU. */
	smp_store_release(&p->m->hot.attention, true);

	stuck = is_stuck(p, runs);
	if (p->closed != stuck)
		WRITE_ONCE(p->closed, stuck);
	if (stuck)
		kgo_p_to_global(p);
	return !runs;
}

static enum hrtimer_restart sysmon_tick(struct hrtimer *timer)
{
	struct kgo_runtime *rt = container_of(timer, struct kgo_runtime, sysmon);
	struct llist_node *starved;
	struct kgo_g *g, *tmp;
	/* A yield may have woken nobody. */
	bool rescue = !kgo_global_empty(rt);
	bool busy;

	spin_lock(&rt->lock);
	rt->sysmon_ticks++;
	for (unsigned int i = 0; i < rt->nr_procs; i++)
		rescue |= watch_p(rt->ps[i]);
	starved = rt->starved.first;
	kgo_g_list_init(&rt->starved);

	busy = rt->nr_idle_ps != rt->nr_procs && !rt->exiting;
	rt->sysmon_on = busy;
	if (busy)
		hrtimer_forward_now(timer, TICK_NS);
	spin_unlock(&rt->lock);

	kgo_for_each_g_safe(g, tmp, starved)
		kgo_ready_remote(g, false);
	if (READ_ONCE(rt->cpu_claimed))
		kgo_release_cpu(rt);
	else if (rescue)
		kgo_wake_if_work(rt, true);
	return busy ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

void kgo_sysmon_start(struct kgo_runtime *rt)
{
	lockdep_assert_held(&rt->lock);
	if (rt->sysmon_on || rt->exiting)
		return;
	rt->sysmon_on = true;
	hrtimer_start(&rt->sysmon, TICK_NS, HRTIMER_MODE_REL);
	kgo_trim_later(rt);
}

/* There is no memory for @g's stack: try again on the next tick. */
void kgo_sysmon_retry(struct kgo_g *g)
{
	struct kgo_runtime *rt = g->rt;

	spin_lock_irq(&rt->lock);
	kgo_g_list_add(&rt->starved, g);
	rt->stack_waits++;
	kgo_sysmon_start(rt);
	spin_unlock_irq(&rt->lock);
}

void kgo_sysmon_init(struct kgo_runtime *rt)
{
	kgo_g_list_init(&rt->starved);
	hrtimer_init(&rt->sysmon, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	rt->sysmon.function = sysmon_tick;
}
