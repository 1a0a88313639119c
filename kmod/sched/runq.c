// SPDX-License-Identifier: GPL-2.0
/* Moving goroutines between queues. */
#include "sched/runq.h"

void kgo_global_put(struct kgo_runtime *rt, struct kgo_g *g)
{
	unsigned long flags;

	spin_lock_irqsave(&rt->global_lock, flags);
	kgo_g_list_add(&rt->global, g);
	spin_unlock_irqrestore(&rt->global_lock, flags);
}

void kgo_global_put_list(struct kgo_runtime *rt, const struct kgo_g_list *list)
{
	unsigned long flags;

	if (!list->count)
		return;
	spin_lock_irqsave(&rt->global_lock, flags);
	*rt->global.tail = list->first;
	rt->global.tail = list->tail;
	WRITE_ONCE(rt->global.count, rt->global.count + list->count);
	spin_unlock_irqrestore(&rt->global_lock, flags);
}

/*
 * Take @p's share of the global queue, but at most @max. Returns the first, and
 * puts the rest in the ring, which must have room. Interrupts must be on.
 */
struct kgo_g *kgo_global_get(struct kgo_p *p, unsigned int max)
{
	struct kgo_runtime *rt = p->rt;
	struct llist_node *first, *node;
	unsigned int count, taken;
	u32 tail = p->tail;

	spin_lock_irq(&rt->global_lock);
	first = rt->global.first;
	if (!first) {
		spin_unlock_irq(&rt->global_lock);
		return NULL;
	}
	count = rt->global.count;
	taken = min3(count, count / rt->nr_procs + 1, max);
	node = first->next;
	for (unsigned int i = 1; i < taken; i++, node = node->next)
		WRITE_ONCE(p->slots[tail++ % KGO_RUNQ_SLOTS], kgo_link_to_g(node));
	rt->global.first = node;
	if (!node)
		rt->global.tail = &rt->global.first;
	/* Pairs with consumers' acquire load of the tail. */
	smp_store_release(&p->tail, tail);
	WRITE_ONCE(rt->global.count, count - taken);
	spin_unlock_irq(&rt->global_lock);

	p->counters.global_gets += taken;
	return kgo_link_to_g(first);
}

/* The ring was full: move its older half, and @g, to the global queue. */
noinline void kgo_runq_overflow(struct kgo_p *p, struct kgo_g *g)
{
	u32 head = p->tail - KGO_RUNQ_SLOTS;
	struct kgo_g_list list;

	if (cmpxchg(&p->head, head, head + KGO_RUNQ_SLOTS / 2) != head) {
		/* A thief has made room. */
		WARN_ON_ONCE(!kgo_runq_try_put(p, g));
		return;
	}
	kgo_g_list_init(&list);
	for (u32 i = 0; i < KGO_RUNQ_SLOTS / 2; i++)
		kgo_g_list_add(&list, p->slots[(head + i) % KGO_RUNQ_SLOTS]);
	kgo_g_list_add(&list, g);
	kgo_global_put_list(p->rt, &list);
	p->counters.overflows++;
}

/*
 * Take the older half of @victim's ring, rounded up. Returns the first, and puts
 * the rest in @p's ring, which must be empty.
 */
struct kgo_g *kgo_runq_steal(struct kgo_p *p, struct kgo_p *victim)
{
	struct kgo_g *first;
	u32 head, count;

	do {
		/* Acquire, so that the tail is no older than the head. */
		head = smp_load_acquire(&victim->head);
		/* Pairs with the release in kgo_runq_try_put(). */
		count = smp_load_acquire(&victim->tail) - head;
		if (!count)
			return NULL;
		/* More than fits means that the head has moved, and the cmpxchg fails. */
		count = min_t(u32, count - count / 2, KGO_RUNQ_SLOTS / 2);
		first = READ_ONCE(victim->slots[head % KGO_RUNQ_SLOTS]);
		for (u32 i = 1; i < count; i++)
			WRITE_ONCE(p->slots[(p->tail + i - 1) % KGO_RUNQ_SLOTS],
				   READ_ONCE(victim->slots[(head + i) % KGO_RUNQ_SLOTS]));
	} while (cmpxchg(&victim->head, head, head + count) != head);

	/* Pairs with consumers' acquire load of the tail. */
	smp_store_release(&p->tail, p->tail + count - 1);
	p->counters.stolen += count;
	return first;
}

static void inbox_to_list(struct llist_head *inbox, struct kgo_g_list *list)
{
	struct kgo_g *g, *tmp;

	kgo_for_each_g_safe(g, tmp, kgo_inbox_take(inbox))
		kgo_g_list_add(list, g);
}

/* Any context, as is the next. */
void kgo_inboxes_to_global(struct kgo_p *p)
{
	struct kgo_g_list list;

	kgo_g_list_init(&list);
	inbox_to_list(&p->due, &list);
	inbox_to_list(&p->inbox, &list);
	kgo_global_put_list(p->rt, &list);
}

/* Move all that is queued on a P that was just closed to the global queue. */
void kgo_p_to_global(struct kgo_p *p)
{
	struct kgo_g *g = kgo_runq_get_next(p) ?: kgo_runq_get(p);
	struct kgo_g_list list;

	kgo_g_list_init(&list);
	/* Bounded, since the holder may be adding more. */
	for (; g; g = list.count <= KGO_RUNQ_SLOTS ? kgo_runq_get(p) : NULL)
		kgo_g_list_add(&list, g);
	kgo_global_put_list(p->rt, &list);

	/* Pairs with llist_add() in kgo_ready_remote(): it sees p->closed, or we see its G. */
	smp_mb();
	kgo_inboxes_to_global(p);
}
