// SPDX-License-Identifier: GPL-2.0
/*
 * Compact stacks. Frames cannot be relocated, so a compact goroutine keeps the
 * stack that it started on, its home, for life. Others may have the same home,
 * and take turns: the M that runs one holds the home, and first copies out the
 * frames of whoever was there last. So nothing is copied until a P has more
 * compact goroutines alive than it has homes.
 *
 * A goroutine whose home is held is chained to it, and is queued again on release.
 */
#include "sched/idle.h"
#include "sched/spawn.h"
#include "sched/stack.h"

void kgo_homes_init(struct kgo_homes *homes)
{
	homes->hot = &homes->home[0];
	bitmap_fill(homes->vacant, KGO_HOMES);
	for (unsigned int i = 0; i < KGO_HOMES; i++)
		homes->home[i].set = homes;
}

static struct llist_node *chain_of(unsigned long holder)
{
	return (struct llist_node *)(holder & ~KGO_HOME_HELD);
}

bool kgo_home_hold_or_queue(struct kgo_g *g)
{
	struct kgo_home *home = g->home;
	unsigned long holder = READ_ONCE(home->holder), new;

	do {
		g->link.next = chain_of(holder);
		new = KGO_HOME_HELD | (holder ? (unsigned long)&g->link : 0);
	} while (!try_cmpxchg(&home->holder, &holder, new));
	return !holder;
}

void kgo_home_requeue(unsigned long holder)
{
	struct kgo_g *g, *tmp;

	kgo_for_each_g_safe(g, tmp, llist_reverse_order(chain_of(holder)))
		kgo_ready(g);
}

/* The lowest address in its home that @g uses. */
static void *home_sp(const struct kgo_g *g)
{
	return g->segments ? g->home_sp : g->context.sp;
}

/* May sleep. */
static bool save_resident(struct kgo_m *m, struct kgo_home *home)
{
	struct kgo_g *g = home->resident;
	size_t size = kgo_stack_top(home->stack) - home_sp(g);

	if (m->p)
		m->p->counters.stack_copies++;
	if (size > g->saved_words * sizeof(long) && !kgo_g_grow_saved(g, size))
		return false;
	WRITE_ONCE(g->copying, true);
	kgo_stack_unpoison(home->stack);
	memcpy(g->saved, home_sp(g), size);
	WRITE_ONCE(g->copying, false);
	/* Pairs with the acquire in debug/snapshot.c, which then reads the saved frames. */
	smp_store_release(&home->resident, NULL);
	return true;
}

/* Make a held home ready for another G, or release it. May sleep. */
static bool vacate(struct kgo_m *m, struct kgo_home *home)
{
	if (!home->stack)
		home->stack = kgo_stack_get(m);
	if (home->stack && (!home->resident || save_resident(m, home)))
		return true;
	kgo_home_release(home);
	return false;
}

/* Bring @g's frames back into its held home. Without memory, releases the home. */
bool kgo_home_move_in(struct kgo_m *m, struct kgo_g *g)
{
	struct kgo_home *home = g->home;

	if (!vacate(m, home))
		return false;
	memcpy(home_sp(g), g->saved, kgo_stack_top(home->stack) - home_sp(g));
	home->resident = g;
	return true;
}

/* Hold a home that nobody uses, or else the next in turn, so that sharing is even. */
static struct kgo_home *hold_another(struct kgo_homes *homes)
{
	struct kgo_home *home;
	unsigned int i;

	for_each_set_bit(i, homes->vacant, KGO_HOMES) {
		home = &homes->home[i];
		if (!kgo_home_try_hold(home))
			continue;
		clear_bit(i, homes->vacant);
		if (!home->users)
			return home;
		kgo_home_release(home);
	}
	for (i = 0; i < KGO_HOMES; i++) {
		home = &homes->home[homes->cursor++ % KGO_HOMES];
		if (kgo_home_try_hold(home))
			return home;
	}
	return NULL;
}

/* Give a new G a home, held, in which it starts at @entry. The M has a P. */
bool kgo_home_settle(struct kgo_m *m, struct kgo_g *g, void (*entry)(void))
{
	struct kgo_homes *homes = &m->p->homes;
	struct kgo_home *home = homes->hot;
	bool held = kgo_home_try_hold(home);

	/* Gs that finish without parking all use the same stack, which stays hot. */
	if (unlikely(!held || home->resident || !home->stack)) {
		if (held)
			kgo_home_release(home);
		home = hold_another(homes);
		if (!home)
			return false;
		homes->hot = home;
		if (!vacate(m, home))
			return false;
	}
	home->users++;
	kgo_home_occupy(home, g);
	kgo_context_init(&g->context, home->stack, entry);
	return true;
}

/* A G that has returned gives up its place in @home, and releases that. */
void kgo_home_move_out(struct kgo_home *home)
{
	struct kgo_homes *homes = home->set;

	kgo_stack_unpoison(home->stack);
	if (!--home->users && !test_bit(home - homes->home, homes->vacant))
		set_bit(home - homes->home, homes->vacant);
	kgo_home_release(home);
}

/* Return the stacks of unused homes to the depot. The caller need not hold @p. */
void kgo_homes_trim(struct kgo_p *p)
{
	for (unsigned int i = 0; i < KGO_HOMES; i++) {
		struct kgo_home *home = &p->homes.home[i];

		/* Only a hint, until the home is held. */
		if (!data_race(home->stack && !home->users) || !kgo_home_try_hold(home))
			continue;
		if (home->stack && !home->users) {
			kgo_depot_put(&p->rt->stacks, kgo_stack_to_pooled(home->stack));
			home->stack = NULL;
		}
		kgo_home_release(home);
	}
}
