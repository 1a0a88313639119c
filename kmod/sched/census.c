// SPDX-License-Identifier: GPL-2.0
/*
 * A runtime lists its Gs from allocation until they are freed, dead or alive, so
 * a spawn from the pool pays nothing for it. While the list's lock is held, no G
 * of the runtime and no stack is freed.
 *
 * A walk keeps its place with a cursor: a G that never lives. So it can drop the
 * lock after each step, and rest for as long as it likes. New Gs go in behind it.
 */
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "sched/census.h"

/* The first runtime whose id is at least @id, or NULL. It lasts until it is unpinned. */
struct kgo_runtime *kgo_runtime_pin_from(u64 id)
{
	struct kgo_runtime *rt, *found = NULL;

	mutex_lock(&kgo_runtimes_lock);
	list_for_each_entry(rt, &kgo_runtimes, node) {
		if (rt->id >= id) {
			atomic_inc(&rt->pins);
			found = rt;
			break;
		}
	}
	mutex_unlock(&kgo_runtimes_lock);
	return found;
}

struct kgo_runtime *kgo_runtime_pin(u64 id)
{
	struct kgo_runtime *rt = kgo_runtime_pin_from(id);

	if (!rt || rt->id == id)
		return rt;
	kgo_runtime_unpin(rt);
	return NULL;
}

void kgo_runtime_unpin(struct kgo_runtime *rt)
{
	if (atomic_dec_and_test(&rt->pins))
		wake_up_var(&rt->pins);
}

/* Once it is off the list. */
void kgo_runtime_wait_unpinned(struct kgo_runtime *rt)
{
	/* Pairs with the decrement: the watcher is done with the runtime. */
	wait_var_event(&rt->pins, !atomic_read_acquire(&rt->pins));
}

void kgo_census_add(struct kgo_g *g)
{
	unsigned long flags;

	spin_lock_irqsave(&g->rt->census_lock, flags);
	list_add(&g->census_node, &g->rt->census);
	spin_unlock_irqrestore(&g->rt->census_lock, flags);
}

void kgo_census_remove(struct kgo_g *g)
{
	spin_lock_irq(&g->rt->census_lock);
	list_del(&g->census_node);
	spin_unlock_irq(&g->rt->census_lock);
}

/* Outlast any walker that is reading a stack which was given up before the call. */
void kgo_census_sync(struct kgo_runtime *rt)
{
	spin_lock_irq(&rt->census_lock);
	spin_unlock_irq(&rt->census_lock);
}

/* Once the Gs are freed, all that is left is the cursors of unfinished walks. */
void kgo_census_destroy(struct kgo_runtime *rt)
{
	struct kgo_g *cursor, *next;

	list_for_each_entry_safe(cursor, next, &rt->census, census_node)
		if (!WARN_ON_ONCE(cursor->id))
			kfree(cursor);
}

/* Returns NULL without memory. Use a cursor only while its runtime is pinned, or in use. */
struct kgo_g *kgo_cursor_open(struct kgo_runtime *rt)
{
	struct kgo_g *cursor = kzalloc(sizeof(*cursor), GFP_KERNEL_ACCOUNT);

	if (cursor) {
		cursor->rt = rt;
		kgo_census_add(cursor);
	}
	return cursor;
}

/* The next G, which may not be live, or NULL. */
struct kgo_g *kgo_cursor_next(struct kgo_g *cursor)
{
	struct kgo_g *g = cursor;

	lockdep_assert_held(&cursor->rt->census_lock);
	list_for_each_entry_continue(g, &cursor->rt->census, census_node) {
		/* Only Gs that have lived have an id. Two cursors could leapfrog for ever. */
		if (READ_ONCE(g->id)) {
			list_move(&cursor->census_node, &g->census_node);
			return g;
		}
	}
	return NULL;
}

void kgo_cursor_close(struct kgo_g *cursor)
{
	kgo_census_remove(cursor);
	kfree(cursor);
}
