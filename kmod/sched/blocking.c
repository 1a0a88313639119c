// SPDX-License-Identifier: GPL-2.0
/* Goroutines that say that they will put their M to sleep. */
#include <linux/sched/signal.h>

#include "sched/group.h"
#include "sched/idle.h"

/* SIGKILL ends killable sleeps too. To a kthread that allows it, it is just a signal. */
void kgo_blocking_interrupt(struct kgo_g *g)
{
	unsigned long flags;

	if (!READ_ONCE(g->blocked_m))
		return;
	spin_lock_irqsave(&g->lock, flags);
	if (g->blocked_m)
		send_sig(SIGKILL, g->blocked_m->task, 1);
	spin_unlock_irqrestore(&g->lock, flags);
}

static void set_blocked_m(struct kgo_g *g, struct kgo_m *m)
{
	unsigned long flags;

	spin_lock_irqsave(&g->lock, flags);
	WRITE_ONCE(g->blocked_m, m);
	spin_unlock_irqrestore(&g->lock, flags);
}

/* Let cancellation signal the calling M, on which @g is blocking. */
void kgo_blocking_allow_cancel(struct kgo_m *m, struct kgo_g *g)
{
	if (!(g->extras & KGO_G_ENLISTED))
		kgo_group_enlist(g);
	set_blocked_m(g, m);
	/* Pairs with the barrier before kgo_wait_cancel(). */
	smp_mb();
	if (kgo_g_cancelled(g))
		kgo_blocking_interrupt(g);
}

void kgo_blocking_forbid_cancel(struct kgo_g *g)
{
	set_blocked_m(g, NULL);
	if (signal_pending(current))
		flush_signals(current);
}

static void begin_blocking(struct kgo_m *m, struct kgo_g *g)
{
	m->blocked_g = g;
	m->hot.g = NULL;
	kgo_set_state(g, KGO_G_SYSCALL);
	kgo_p_hand_off(m);
	if (!g->shields)
		kgo_blocking_allow_cancel(m, g);
}

void kgo_blocking_end(struct kgo_m *m, struct kgo_g *g)
{
	kgo_blocking_forbid_cancel(g);
	m->blocked_g = NULL;
}

void kgo_enter_blocking(void)
{
	struct kgo_g *g = kgo_current_g();

	if (g)
		begin_blocking(kgo_current_m(), g);
}
EXPORT_SYMBOL_GPL(kgo_enter_blocking);

int kgo_exit_blocking(void)
{
	struct kgo_m *m = kgo_current_m();

	/* Not inside kgo_call_blocking(), which ends its own region. */
	if (m && m->blocked_g && !m->in_call) {
		m->hot.g = m->blocked_g;
		kgo_blocking_end(m, m->hot.g);
	}
	return kgo_safe_point();
}
EXPORT_SYMBOL_GPL(kgo_exit_blocking);

/* The M's half of kgo_call_blocking() for a compact G, whose home it has released. */
void kgo_blocking_call(struct kgo_m *m, struct kgo_g *g, struct kgo_call call)
{
	begin_blocking(m, g);
	m->in_call = true;
	g->call_result = call.fn(call.arg);
	m->in_call = false;
	kgo_blocking_end(m, g);
}

long kgo_call_blocking(kgo_fn_t fn, void *arg)
{
	struct kgo_call call = { fn, arg };
	long result = kgo_safe_point();
	struct kgo_m *m = kgo_current_m();
	struct kgo_g *g = kgo_current_g();

	if (result)
		return result;
	if (!g)
		return fn(arg);

	if (g->compact) {
		m->call = &call;
		kgo_switch_to_g0(m, KGO_CALL);
		return g->call_result;
	}
	begin_blocking(m, g);
	m->in_call = true;
	result = fn(arg);
	m->in_call = false;
	kgo_exit_blocking();
	return result;
}
EXPORT_SYMBOL_GPL(kgo_call_blocking);
