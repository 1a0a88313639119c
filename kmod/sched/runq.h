/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where runnable goroutines wait: a P's ring and run-next slot, its inboxes, and
 * the global queue. Nothing here wakes an M; see idle.h.
 *
 * Only a P's holder adds to its ring, and publishes slots by a release store of
 * the tail. Anyone may consume, by reading slots and then moving the head with
 * a release cmpxchg, which pairs with the holder's acquire load before it
 * reuses a slot.
 */
#ifndef _KGO_SCHED_RUNQ_H
#define _KGO_SCHED_RUNQ_H

#include "sched/sched.h"
#include "sched/trace.h"

static inline void kgo_g_list_init(struct kgo_g_list *list)
{
	list->first = NULL;
	list->tail = &list->first;
	list->count = 0;
}

static inline void kgo_g_list_add(struct kgo_g_list *list, struct kgo_g *g)
{
	g->link.next = NULL;
	*list->tail = &g->link;
	list->tail = &g->link.next;
	list->count++;
}

#define kgo_link_to_g(node) llist_entry(node, struct kgo_g, link)
#define kgo_for_each_g_safe(g, tmp, first) llist_for_each_entry_safe(g, tmp, first, link)

void kgo_global_init(struct kgo_global *global);
void kgo_global_put_list(struct kgo_runtime *rt, const struct kgo_g_list *list);

/* Add a chain that ends in a NULL at @last_link. Any context, with preemption off. */
static __always_inline void kgo_global_append(struct kgo_global *global, struct llist_node *first,
					      struct llist_node **last_link, unsigned int count)
{
	struct llist_node **link = xchg(&global->tail, last_link);

	lockdep_assert_preemption_disabled();
	/* Pairs with kgo_global_follow(). */
	smp_store_release(link, first);
	atomic_add(count, &global->count);
}

static __always_inline void kgo_global_put(struct kgo_runtime *rt, struct kgo_g *g)
{
	g->link.next = NULL;
	kgo_global_append(&rt->global, &g->link, &g->link.next, 1);
}

static inline bool kgo_global_empty(const struct kgo_runtime *rt)
{
	return !atomic_read(&rt->global.count);
}

/* Its producer may be between its two steps, but is not preemptible there. */
static __always_inline struct llist_node *kgo_global_follow(struct llist_node **link)
{
	/* Pairs with the release in kgo_global_append(). */
	return smp_cond_load_acquire(link, VAL);
}

/* Take the Gs up to @last off the global queue, whose lock is held. */
static __always_inline void kgo_global_cut(struct kgo_global *global, struct llist_node *last)
{
	WRITE_ONCE(global->first, NULL);
	if (READ_ONCE(last->next) ||
	    cmpxchg(&global->tail, &last->next, &global->first) != &last->next)
		WRITE_ONCE(global->first, kgo_global_follow(&last->next));
}

static __always_inline void kgo_global_unlock(struct kgo_p *p, struct kgo_global *global,
					      unsigned int taken)
{
	p->counters.global_gets += taken;
	atomic_sub(taken, &global->count);
	arch_spin_unlock(&global->lock);
	trace_kgo_global_get(p, taken);
}

struct kgo_g *kgo_global_get_share(struct kgo_p *p, unsigned int max);

/*
 * Take @p's share of the global queue, but at most @max. Returns the first, and
 * puts the rest in the ring, which must have room. With preemption off.
 */
static __always_inline struct kgo_g *kgo_global_get(struct kgo_p *p, unsigned int max)
{
	struct kgo_global *global = &p->rt->global;
	struct llist_node *only;

	lockdep_assert_preemption_disabled();
	arch_spin_lock(&global->lock);
	if (atomic_read(&global->count) != 1)
		return kgo_global_get_share(p, max);
	only = kgo_global_follow(&global->first);
	kgo_global_cut(global, only);
	kgo_global_unlock(p, global, 1);
	return kgo_link_to_g(only);
}

void kgo_runq_overflow(struct kgo_p *p, struct kgo_g *g);
struct kgo_g *kgo_runq_steal(struct kgo_p *p, struct kgo_p *victim);
void kgo_inboxes_to_global(struct kgo_p *p);
void kgo_p_to_global(struct kgo_p *p);

static __always_inline bool kgo_runq_try_put(struct kgo_p *p, struct kgo_g *g)
{
	u32 tail = p->tail;

	/* Pairs with consumers' cmpxchg: they have read the slot that is reused. */
	if (unlikely(tail - smp_load_acquire(&p->head) >= KGO_RUNQ_SLOTS))
		return false;
	WRITE_ONCE(p->slots[tail % KGO_RUNQ_SLOTS], g);
	/* Pairs with consumers' acquire load of the tail. */
	smp_store_release(&p->tail, tail + 1);
	return true;
}

static __always_inline void kgo_runq_put(struct kgo_p *p, struct kgo_g *g)
{
	if (!kgo_runq_try_put(p, g))
		kgo_runq_overflow(p, g);
}

/* Fill the run-next slot. Returns NULL, or a G that is left for the caller to put in the ring. */
static __always_inline struct kgo_g *kgo_runq_swap_next(struct kgo_p *p, struct kgo_g *g)
{
	return kgo_shuffle(p, 4) ? g : xchg(&p->next, g);
}

static __always_inline struct kgo_g *kgo_runq_get_next(struct kgo_p *p)
{
	return READ_ONCE(p->next) ? xchg(&p->next, NULL) : NULL;
}

static __always_inline struct kgo_g *kgo_runq_get(struct kgo_p *p)
{
	struct kgo_g *g;
	u32 head;

	do {
		/* Acquire, which a failed cmpxchg is not, so that the tail is no older. */
		head = smp_load_acquire(&p->head);
		/* Pairs with the release in kgo_runq_try_put(). */
		if (head == smp_load_acquire(&p->tail))
			return NULL;
		g = READ_ONCE(p->slots[head % KGO_RUNQ_SLOTS]);
	} while (!try_cmpxchg(&p->head, &head, head + 1));
	return g;
}

/* Empty an inbox, oldest first. Anyone may. */
static inline struct llist_node *kgo_inbox_take(struct llist_head *inbox)
{
	struct llist_node *newest = llist_empty(inbox) ? NULL : llist_del_all(inbox);

	return newest && newest->next ? llist_reverse_order(newest) : newest;
}

/* Whether @p has Gs queued, apart from the run-next slot. */
static inline bool kgo_p_has_backlog(const struct kgo_p *p)
{
	return READ_ONCE(p->head) != READ_ONCE(p->tail) ||
	       !llist_empty(&p->inbox) || !llist_empty(&p->due);
}

static inline bool kgo_p_has_work(const struct kgo_p *p)
{
	return kgo_p_has_backlog(p) || READ_ONCE(p->next);
}

#endif /* _KGO_SCHED_RUNQ_H */
