// SPDX-License-Identifier: GPL-2.0
/* Safe points, and the signals that a goroutine acts on there. */
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>

#include "sched/safepoint.h"
#include "sched/trace.h"

static __always_inline bool in_atomic_context(void)
{
	return preempt_count() || irqs_disabled() || rcu_preempt_depth();
}

/* Park, unless signal @bit is @wanted. Whoever changes the bit calls wake_for(). */
static int wait_for(struct kgo_g *g, int bit, bool wanted, enum kgo_wait_reason reason,
		    ktime_t deadline)
{
	struct kgo_wait *wait = kgo_wait_open(NULL, reason);

	/* Pairs with the atomic operation on the bit before wake_for(). */
	smp_mb();
	if (test_bit(bit, &g->signals) == wanted && kgo_wait_claim(wait))
		return 0;
	return kgo_wait_sleep(wait, deadline);
}

static void wake_for(struct kgo_g *g, enum kgo_wait_reason reason)
{
	kgo_wait_interrupt(g, KGO_WAIT_REASON_MASK, reason, 0);
}

noinline int kgo_safe_point_slow(void)
{
	struct kgo_m *m = kgo_current_m();
	struct kgo_g *g;

	if (WARN_RATELIMIT(in_atomic_context(), "kgo: cannot park in atomic context\n"))
		return -EDEADLK;

	g = m ? m->hot.g : NULL;
	if (!g) {
		cond_resched();
		g = kgo_self();
		return g ? kgo_g_cancellation(g) : 0;
	}

	/* The plug is on the G's stack, and the M would flush it whenever it slept. */
	if (WARN_RATELIMIT(current->plug, "kgo: cannot park with a block plug\n"))
		return -EDEADLK;

	kgo_owner_follow_creds(m);
	if (kgo_m_attend(m) && !kgo_slice_is_over(m->p) && !kgo_shuffle(m->p, 32)) {
		if (READ_ONCE(g->state) != KGO_G_RUNNING) {
			kgo_set_state(g, KGO_G_RUNNING);
			g->p = m->p;
			trace_kgo_run(g);
		}
	} else {
		trace_kgo_preempt(g);
		kgo_switch_to_g0(m, KGO_YIELD);
	}

	/* A shielded G is cleaning up, and cancellation could not end its wait. */
	while (test_bit(KGO_G_SUSPENDED, &g->signals) && !g->locks_held && !g->shields &&
	       !kgo_g_cancelled(g))
		wait_for(g, KGO_G_SUSPENDED, false, KGO_WAIT_SUSPENDED, KGO_FOREVER);

	/* A switch to a BPF goroutine does not look at them. */
	kgo_owner_follow_creds(kgo_this_m());
	return kgo_g_cancellation(g);
}

/* What this leaves out of kgo_safe_point(), sysmon's next tick brings up. */
int kgo_check(void)
{
	return likely(kgo_quiet_g(current, 0)) ? 0 : kgo_safe_point_slow();
}
EXPORT_SYMBOL_GPL(kgo_check);

int kgo_safe_point(void)
{
	return likely(kgo_undisturbed_g()) ? 0 : kgo_safe_point_slow();
}

static noinline int yield_slow(void)
{
	int err = kgo_safe_point_slow();

	return err || !kgo_current_g() ? err : kgo_switch_yield(kgo_current_m());
}

int kgo_yield(void)
{
	return likely(kgo_undisturbed_g()) ? kgo_switch_yield(kgo_this_m()) : yield_slow();
}
EXPORT_SYMBOL_GPL(kgo_yield);

int kgo_sleep_until(ktime_t deadline)
{
	int err = kgo_safe_point();
	struct kgo_wait spare;

	if (!err)
		err = kgo_wait_sleep(kgo_wait_open(&spare, KGO_WAIT_SLEEP), deadline);
	return err == -ETIMEDOUT ? 0 : err;
}
EXPORT_SYMBOL_GPL(kgo_sleep_until);

int kgo_park(ktime_t deadline)
{
	int err = kgo_safe_point();
	struct kgo_g *g = kgo_current_g();

	if (err || !g)
		return err ?: -EPERM;
	while (!err && !test_and_clear_bit(KGO_G_PERMIT, &g->signals))
		err = wait_for(g, KGO_G_PERMIT, true, KGO_WAIT_PARK, deadline);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_park);

void kgo_unpark(struct kgo_g *g)
{
	if (!test_and_set_bit(KGO_G_PERMIT, &g->signals))
		wake_for(g, KGO_WAIT_PARK);
}
EXPORT_SYMBOL_GPL(kgo_unpark);

void kgo_g_suspend(struct kgo_g *g)
{
	set_bit(KGO_G_SUSPENDED, &g->signals);
}

bool kgo_g_resume(struct kgo_g *g)
{
	if (!test_and_clear_bit(KGO_G_SUSPENDED, &g->signals))
		return false;
	wake_for(g, KGO_WAIT_SUSPENDED);
	return true;
}

void kgo_cancel(struct kgo_g *g)
{
	/* Pairs with kgo_g_missed_cancellation() and kgo_blocking_allow_cancel(). */
	if (!test_and_set_bit(KGO_G_CANCELLED, &g->signals))
		kgo_wait_cancel(g);
}
EXPORT_SYMBOL_GPL(kgo_cancel);

void kgo_shield(void)
{
	struct kgo_g *g = kgo_self();

	if (g && !g->shields++ && kgo_this_m()->blocked_g)
		kgo_blocking_forbid_cancel(g);
}
EXPORT_SYMBOL_GPL(kgo_shield);

void kgo_unshield(void)
{
	struct kgo_g *g = kgo_self();

	if (g && !WARN_ON_ONCE(!g->shields) && !--g->shields && kgo_this_m()->blocked_g)
		kgo_blocking_allow_cancel(kgo_this_m(), g);
}
EXPORT_SYMBOL_GPL(kgo_unshield);

void kgo_lock_thread(void)
{
	struct kgo_g *g = kgo_self();

	if (g)
		g->thread_locks++;
}
EXPORT_SYMBOL_GPL(kgo_lock_thread);

void kgo_unlock_thread(void)
{
	struct kgo_g *g = kgo_self();

	if (g && !WARN_ON_ONCE(!g->thread_locks))
		g->thread_locks--;
}
EXPORT_SYMBOL_GPL(kgo_unlock_thread);
