// SPDX-License-Identifier: GPL-2.0
/* Where a goroutine goes when it becomes runnable again. */
#include "sched/idle.h"

/* Through its last P's inbox, or that P's list of due timers. Any context but NMI. */
void kgo_ready_remote(struct kgo_g *g, bool due)
{
	struct kgo_runtime *rt = g->rt;
	struct kgo_p *p = g->p;

	kgo_set_state(g, KGO_G_RUNNABLE);
	/* Once queued, @g can finish and let its runtime be freed, but only through RCU. */
	preempt_disable();
	if (unlikely(g->pinned_m)) {
		kgo_pinned_ready(g->pinned_m, false);
	} else {
		llist_add(&g->link, due ? &p->due : &p->inbox);
		if (unlikely(READ_ONCE(p->closed)))
			kgo_inboxes_to_global(p);
		else
			kgo_p_enter_play(p);
		kgo_wake(rt);
	}
	preempt_enable();
}

/* Next on the caller's P if it has one, and otherwise as above. */
void kgo_ready(struct kgo_g *g)
{
	__kgo_ready(g);
}

/* Returns 0, so that it can be a tail call. */
int kgo_call_for_help(struct kgo_p *p, struct kgo_g *displaced)
{
	__kgo_call_for_help(p, displaced);
	return 0;
}
