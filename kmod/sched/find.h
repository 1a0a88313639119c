/* SPDX-License-Identifier: GPL-2.0 */
/* Which goroutine runs next. */
#ifndef _KGO_SCHED_FIND_H
#define _KGO_SCHED_FIND_H

#include "sched/idle.h"

struct kgo_g *kgo_take_inbox(struct kgo_p *p, struct llist_head *inbox, u64 *count);
struct kgo_g *kgo_take_due(struct kgo_p *p);
struct kgo_g *kgo_poll_queues(struct kgo_m *m, struct kgo_p *p);
void kgo_end_slice(struct kgo_p *p);
struct kgo_g *kgo_find_runnable(struct kgo_m *m);

static __always_inline void kgo_new_slice(struct kgo_p *p)
{
	WRITE_ONCE(p->slice, p->slice + 1);
}

/* The P's own sources of work, in Go's order. May give the P away. Preemption is off. */
static __always_inline struct kgo_g *kgo_pick(struct kgo_m *m, struct kgo_p *p)
{
	struct kgo_g *g;

	if (unlikely((s32)(p->slice - p->poll_at) >= 0 || kgo_shuffle(p, 16))) {
		g = kgo_poll_queues(m, p);
		if (g)
			goto found;
		if (!m->p)
			return NULL;
	}
	/* These two inherit the slice. */
	if (unlikely(!llist_empty(&p->due))) {
		g = kgo_take_due(p);
		if (g)
			return g;
	}
	g = kgo_runq_get_next(p);
	if (g)
		return g;

	g = kgo_runq_get(p);
	if (!g && !kgo_global_empty(p->rt))
		g = kgo_global_get(p, KGO_RUNQ_SLOTS / 2);
	if (!g && !llist_empty(&p->inbox))
		g = kgo_take_inbox(p, &p->inbox, &p->counters.inbox_gets);
	if (!g) {
		if (READ_ONCE(p->rt->nr_returning))
			kgo_pinned_give_p(m);
		return NULL;
	}
found:
	kgo_new_slice(p);
	return g;
}

#endif /* _KGO_SCHED_FIND_H */
