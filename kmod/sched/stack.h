/* SPDX-License-Identifier: GPL-2.0 */
/* Giving a goroutine a stack to run on. */
#ifndef _KGO_SCHED_STACK_H
#define _KGO_SCHED_STACK_H

#include <linux/kasan.h>
#include <linux/slab.h>

#include "sched/sched.h"

void *kgo_stack_alloc(struct kgo_runtime *rt);
unsigned long kgo_stacks_free(struct kgo_runtime *rt, unsigned long count);

/* A pooled stack is linked where its first frame goes, which is in the cache anyway. */
static __always_inline struct kgo_pooled *kgo_stack_to_pooled(void *stack)
{
	return (struct kgo_pooled *)kgo_stack_top(stack) - 1;
}

static __always_inline void *kgo_pooled_to_stack(struct kgo_pooled *pooled)
{
	return (void *)pooled - (unsigned long)kgo_stack_to_pooled(NULL);
}

/* Clear KASAN's red zones from frames that will not return on this stack. */
static __always_inline void kgo_stack_unpoison(void *stack)
{
#ifdef CONFIG_KASAN_GENERIC
	__memset(kasan_mem_to_shadow(stack), 0, THREAD_SIZE >> KASAN_SHADOW_SCALE_SHIFT);
#endif
}

/* For the calling M. May sleep, and so lose the P. */
static __always_inline void *kgo_stack_get(struct kgo_m *m)
{
	struct kgo_p *p = READ_ONCE(m->p);
	struct kgo_pooled *pooled;

	pooled = likely(p) ? kgo_cache_get(&p->stacks, &m->rt->stacks) :
			     kgo_depot_get(&m->rt->stacks);
	return likely(pooled) ? kgo_pooled_to_stack(pooled) : kgo_stack_alloc(m->rt);
}

static __always_inline void kgo_stack_put(struct kgo_m *m, void *stack)
{
	struct kgo_p *p = READ_ONCE(m->p);

	kgo_stack_unpoison(stack);
	if (likely(p))
		kgo_cache_put(&p->stacks, &m->rt->stacks, kgo_stack_to_pooled(stack));
	else
		kgo_depot_put(&m->rt->stacks, kgo_stack_to_pooled(stack));
}

/* compact.c */
#define KGO_HOME_HELD 1UL

void kgo_homes_init(struct kgo_homes *homes);
void kgo_homes_trim(struct kgo_p *p);
bool kgo_home_settle(struct kgo_m *m, struct kgo_g *g, void (*entry)(void));
bool kgo_home_hold_or_queue(struct kgo_g *g);
bool kgo_home_move_in(struct kgo_m *m, struct kgo_g *g);
void kgo_home_requeue(unsigned long holder);
void kgo_home_move_out(struct kgo_home *home);

static __always_inline bool kgo_home_try_hold(struct kgo_home *home)
{
	return !cmpxchg_acquire(&home->holder, 0, KGO_HOME_HELD);
}

static __always_inline void kgo_home_release(struct kgo_home *home)
{
	unsigned long holder = xchg(&home->holder, 0);

	if (unlikely(holder != KGO_HOME_HELD))
		kgo_home_requeue(holder);
}

static __always_inline void kgo_home_occupy(struct kgo_home *home, struct kgo_g *g)
{
	home->resident = g;
	g->home = home;
}

/* @g has returned, so its frames need never be saved again. Its home stays held. */
static __always_inline void kgo_home_forget(struct kgo_g *g)
{
	g->home->resident = NULL;
	if (g->saved_words) {
		kfree(g->saved);
		g->saved = NULL;
		g->saved_words = 0;
	}
}

#endif /* _KGO_SCHED_STACK_H */
