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
		kgo_wake(rt);
	}
	preempt_enable();
}

/* Next on the caller's P if it has one, since the caller often parks right after. */
void kgo_ready(struct kgo_g *g)
{
	struct kgo_runtime *rt = g->rt;
	struct kgo_p *p = kgo_current_p(rt);

	if (unlikely(!p || g->pinned_m))
		return kgo_ready_remote(g, false);

	kgo_set_state(g, KGO_G_RUNNABLE);
	/* If Gs here run only briefly, this one starts sooner than another M could. */
	if (kgo_runq_put_next(p, g) || !READ_ONCE(p->quick))
		kgo_wake(rt);
}
