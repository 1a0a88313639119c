// SPDX-License-Identifier: GPL-2.0
/* Moving goroutines between queues. */
#include "sched/runq.h"

void kgo_global_init(struct kgo_global *global)
{
	global->lock = (arch_spinlock_t)__ARCH_SPIN_LOCK_UNLOCKED;
	global->tail = &global->first;
}

void kgo_global_put_list(struct kgo_runtime *rt, const struct kgo_g_list *list)
{
	if (!list->count)
		return;
	trace_kgo_global_put(rt, list->count);
	preempt_disable();
	kgo_global_append(&rt->global, list->first, list->tail, list->count);
	preempt_enable();
}

/* The rest of kgo_global_get(), which has taken the lock. */
struct kgo_g *kgo_global_get_share(struct kgo_p *p, unsigned int max)
{
	struct kgo_global *global = &p->rt->global;
	unsigned int count = atomic_read(&global->count);
	struct llist_node *first, *last;
	u32 tail = p->tail;

	if (!count) {
		arch_spin_unlock(&global->lock);
		return NULL;
	}
	count = min3(count, count / p->rt->nr_procs + 1, max);
	first = kgo_global_follow(&global->first);
	last = first;
	for (unsigned int i = 1; i < count; i++) {
		last = kgo_global_follow(&last->next);
		WRITE_ONCE(p->slots[tail++ % KGO_RUNQ_SLOTS], kgo_link_to_g(last));
	}
	kgo_global_cut(global, last);
	/* Pairs with consumers' acquire load of the tail. */
	smp_store_release(&p->tail, tail);
	kgo_global_unlock(p, global, count);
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
