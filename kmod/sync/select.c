// SPDX-License-Identifier: GPL-2.0
/*
 * Select.
 *
 * Go locks all of a select's channels at once. That needs a sort, keeps
 * interrupts off throughout, and would take lockdep past its 48 held locks, so
 * this select holds one at a time:
 *
 * 1. Poll: look at every case without a lock, and try those that seem ready.
 * 2. Enlist: open the wait, and join each case's waiters. From then on a
 *    partner may claim the wait and perform that case. So on meeting a case that
 *    has become ready, the select has to claim its own wait before it acts,
 *    which also keeps it from pairing with itself.
 * 3. Sleep, and leave all the lists.
 */
#include <linux/bitmap.h>
#include <linux/export.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "sync/timer.h"

struct select {
	const struct kgo_case *cases;
	struct kgo_waiter *waiters;	/* one for each case, while it blocks */
	unsigned int count;
	int status;			/* of the chosen case */
	bool ordered;
	bool has_sources;		/* found while preparing to block */
	bool collided;			/* see collision_lock */
};

/*
 * Two selects that face each other can each see the other's waiter, claim their
 * own waits, and find no partner left. A select that this has happened to
 * enlists under this lock, so the same two cannot go on doing it.
 */
static DEFINE_SPINLOCK(collision_lock);

static DEFINE_PER_CPU(u64, random_state);

/* A counter, scrambled by one wide multiplication. Fair, and in no way secret. */
static u32 random_below(u32 bound)
{
	u64 x = this_cpu_add_return(random_state, 0xa0761d6478bd642fULL);
	u64 y = x ^ 0xe7037ed1a0b428dbULL;

	return reciprocal_scale(mul_u64_u64_shr(x, y, 64) ^ (x * y), bound);
}

static bool case_has_chan(const struct kgo_case *c)
{
	return c->object && c->kind != KGO_CASE_SOURCE;
}

static bool case_has_source(const struct kgo_case *c)
{
	return c->object && c->kind == KGO_CASE_SOURCE;
}

static enum kgo_chan_dir case_dir(const struct kgo_case *c)
{
	return c->kind == KGO_CASE_SEND ? KGO_CHAN_SEND : KGO_CHAN_RECV;
}

static bool case_seems_ready(const struct kgo_case *c)
{
	const struct kgo_chan *chan = c->object;

	if (!c->object)
		return false;
	if (c->kind == KGO_CASE_SOURCE)
		return c->source->ready(c->object);
	return kgo_chan_ready_alone(chan, case_dir(c)) ||
	       !list_empty(&chan->waiters[kgo_chan_opposite(case_dir(c))]);
}

/* The exact answer, under the channel's lock. The waiters of @own are no partners. */
static __always_inline bool chan_is_ready(const struct kgo_chan *chan, enum kgo_chan_dir dir,
					  const struct kgo_wait *own)
{
	const struct kgo_waiter *waiter;

	lockdep_assert_held(&chan->lock);
	if (kgo_chan_ready_alone(chan, dir))
		return true;
	list_for_each_entry(waiter, &chan->waiters[kgo_chan_opposite(dir)], node)
		if (waiter->wait != own && test_bit(KGO_WAIT_OPEN_BIT, &waiter->wait->state))
			return true;
	return false;
}

/* Perform a case that seemed ready. Returns whether it was. */
static bool select_try(struct select *sel, const struct kgo_case *c)
{
	sel->status = 0;
	if (c->kind != KGO_CASE_SOURCE)
		sel->status = kgo_chan_try(c->object, case_dir(c), c->elem);
	if (c->kind == KGO_CASE_TIMER && !sel->status)
		kgo_timer_tick_taken(c->object);
	return sel->status != -EAGAIN;
}

static unsigned int nth_set_bit(const unsigned long *map, unsigned int n)
{
	unsigned int base = 0;
	unsigned long word;

	for (;; base += BITS_PER_LONG)
		for (word = *map++; word; word &= word - 1)
			if (!n--)
				return base + __ffs(word);
}

/* Returns the case performed, or -EAGAIN. Its frame is too large to keep while parked. */
static noinline_for_stack int select_poll(struct select *sel)
{
	DECLARE_BITMAP(ready, KGO_SELECT_MAX);
	unsigned int i, candidates = 0;
	unsigned long word = 0;

	/* Backwards, so that a case that was ready before a later one is seen to be. */
	for (i = sel->count; i--;) {
		word <<= 1;
		if (case_seems_ready(&sel->cases[i])) {
			word |= 1;
			candidates++;
			/* Pairs with the unlock of whoever made the earlier case ready. */
			smp_rmb();
		}
		if (i % BITS_PER_LONG == 0) {
			ready[BIT_WORD(i)] = word;
			word = 0;
		}
	}

	for (; candidates; candidates--) {
		i = sel->ordered || candidates == 1 ? 0 : random_below(candidates);
		i = nth_set_bit(ready, i);
		if (select_try(sel, &sel->cases[i]))
			return i;
		__clear_bit(i, ready);
	}
	return -EAGAIN;
}

/*
 * A poll can miss every case although one or another was ready all along. So
 * before taking the default, see each channel not ready, and then see that none
 * has had an event since: between the two passes, none was ready.
 */
static bool select_none_ready(const struct select *sel)
{
	const struct kgo_case *c, *end = sel->cases + sel->count;
	struct kgo_chan *chan;
	unsigned long flags;
	u32 events = 0;
	bool ready;

	for (c = sel->cases; c < end; c++) {
		if (!case_has_chan(c))
			continue;
		chan = c->object;
		spin_lock_irqsave(&chan->lock, flags);
		ready = chan_is_ready(chan, case_dir(c), NULL);
		events += chan->events[case_dir(c)];
		spin_unlock_irqrestore(&chan->lock, flags);
		if (ready)
			return false;
	}

	/* Keeps the passes apart. Pairs with the unlock after kgo_chan_note_event(). */
	smp_rmb();
	for (c = sel->cases; c < end; c++) {
		chan = c->object;
		if (case_has_chan(c))
			events -= READ_ONCE(chan->events[case_dir(c)]);
		else if (case_seems_ready(c))
			return false;
	}
	return !events;
}

/*
 * The enlist functions return -EINPROGRESS if the select should go on to sleep,
 * which ends at once if a partner has claimed it. Otherwise it has claimed its
 * own wait, and they return the case performed, or -EAGAIN to poll again.
 */
static int select_enlist_chans(struct select *sel, struct kgo_wait *wait, struct kgo_wait **partner)
{
	struct kgo_waiter *waiter = sel->waiters;
	const struct kgo_case *c = sel->cases;
	struct kgo_chan *chan;
	enum kgo_chan_dir dir;
	unsigned long flags;
	unsigned int i;
	int ret;

	for (i = 0; i < sel->count; i++, c++, waiter++) {
		if (!case_has_chan(c))
			continue;
		chan = c->object;
		dir = case_dir(c);
		spin_lock_irqsave(&chan->lock, flags);
		if (unlikely(chan_is_ready(chan, dir, wait)))
			goto ready;
		waiter->wait = wait;
		kgo_waiter_add(waiter, &chan->waiters[dir], &chan->lock);
		kgo_chan_note_event(chan, kgo_chan_opposite(dir));
		spin_unlock_irqrestore(&chan->lock, flags);
	}
	return -EINPROGRESS;

ready:
	ret = -EINPROGRESS;
	if (kgo_wait_claim(wait)) {
		sel->status = kgo_chan_move(chan, dir, c->elem, partner);
		ret = sel->status == -EAGAIN ? -EAGAIN : i;
	}
	spin_unlock_irqrestore(&chan->lock, flags);
	return ret;
}

static int select_enlist_sources(struct select *sel, struct kgo_wait *wait)
{
	const struct kgo_case *c = sel->cases;
	unsigned int i;

	for (i = 0; i < sel->count; i++, c++) {
		if (!case_has_source(c))
			continue;
		sel->waiters[i].wait = wait;
		c->source->watch(c->object, &sel->waiters[i]);
		if (c->source->ready(c->object))
			return kgo_wait_claim(wait) ? -EAGAIN : -EINPROGRESS;
	}
	return -EINPROGRESS;
}

static noinline_for_stack int select_enlist(struct select *sel, struct kgo_wait *wait)
{
	struct kgo_wait *partner = NULL;
	int ret;

	if (likely(!sel->collided)) {
		ret = select_enlist_chans(sel, wait, &partner);
	} else {
		spin_lock(&collision_lock);
		ret = select_enlist_chans(sel, wait, &partner);
		spin_unlock(&collision_lock);
	}
	if (ret == -EINPROGRESS)
		return sel->has_sources ? select_enlist_sources(sel, wait) : ret;

	sel->collided = ret == -EAGAIN;
	if (partner)
		kgo_wait_wake(partner, 0);
	if (ret >= 0 && sel->cases[ret].kind == KGO_CASE_TIMER && !sel->status)
		kgo_timer_tick_taken(sel->cases[ret].object);
	return ret;
}

/* The select was woken with @result. Returns the case performed, -EAGAIN or an error. */
static int select_woken(struct select *sel, const struct kgo_waiter *winner, int result)
{
	const struct kgo_case *c;

	if (!winner)
		return result;

	c = &sel->cases[winner - sel->waiters];
	if (c->kind == KGO_CASE_SOURCE && !result)
		return -EAGAIN;
	if (c->kind == KGO_CASE_RECV && !result && winner->data != c->elem)
		kgo_elem_copy(c->elem, winner->data, ((struct kgo_chan *)c->object)->elem_size);
	sel->status = result;
	return winner - sel->waiters;
}

/* One round of waiting. Returns as select_woken(). */
static int select_wait(struct select *sel, struct kgo_wait *spare, ktime_t deadline)
{
	struct kgo_wait *wait = kgo_wait_open(spare, KGO_WAIT_SELECT);
	int ret = select_enlist(sel, wait);
	unsigned int i;

	if (ret == -EINPROGRESS) {
		ret = kgo_wait_sleep(wait, deadline);
		ret = select_woken(sel, wait->winner, ret);
	}
	for (i = 0; i < sel->count; i++)
		kgo_waiter_remove(&sel->waiters[i]);
	return ret;
}

/* Room for an element in transit, if the case's own is out of reach while @g is parked. */
static size_t case_bounce_size(const struct kgo_case *c, const struct kgo_g *g)
{
	const struct kgo_chan *chan = c->object;

	if (!c->elem || !case_has_chan(c) || !kgo_moves_when_parked(g, c->elem))
		return 0;
	return chan->elem_size;
}

static size_t select_memory_size(const struct select *sel, const struct kgo_g *g)
{
	size_t size = sel->count * sizeof(struct kgo_waiter);
	unsigned int i;

	if (g && g->compact)
		for (i = 0; i < sel->count; i++)
			size += case_bounce_size(&sel->cases[i], g);
	return size;
}

/* Fill in the waiters, and the bounces that follow them in memory. */
static void select_prepare(struct select *sel, const struct kgo_g *g)
{
	struct kgo_waiter *waiter = sel->waiters, *end = waiter + sel->count;
	const struct kgo_case *c = sel->cases;
	void *bounce = end;
	size_t size;

	for (; waiter < end; waiter++, c++) {
		waiter->lock = NULL;
		waiter->data = c->elem;
		if (c->kind == KGO_CASE_SOURCE)
			sel->has_sources = true;

		size = case_bounce_size(c, g);
		if (!size)
			continue;
		if (c->kind == KGO_CASE_SEND)
			kgo_elem_copy(bounce, c->elem, size);
		waiter->data = bounce;
		bounce += size;
	}
}

static __always_inline void select_visit_chans(const struct select *sel,
					       void (*fn)(struct kgo_chan *chan))
{
	for (unsigned int i = 0; i < sel->count; i++)
		if (case_has_chan(&sel->cases[i]))
			fn(sel->cases[i].object);
}

/*
 * Others take the select to be waiting, and so may free any of its channels, once
 * it is on the first list. But it has the rest still to join, and polls them all
 * again if a source wakes it in vain. So it holds references.
 */
static int select_block(struct select *sel, const struct kgo_g *g, struct kgo_wait *spare,
			ktime_t deadline)
{
	int ret;

	select_prepare(sel, g);
	select_visit_chans(sel, __kgo_chan_get);
	do {
		ret = select_wait(sel, spare, deadline);
		if (likely(ret != -EAGAIN))
			break;
		ret = kgo_safe_point() ?: select_poll(sel);
	} while (ret == -EAGAIN);
	select_visit_chans(sel, __kgo_chan_put);
	return ret;
}

static noinline_for_stack int select_block_thread(struct select *sel, ktime_t deadline)
{
	struct kgo_wait wait;
	int ret;

	sel->waiters = kvmalloc(select_memory_size(sel, NULL), GFP_KERNEL_ACCOUNT);
	if (!sel->waiters)
		return -ENOMEM;
	ret = select_block(sel, NULL, &wait, deadline);
	kvfree(sel->waiters);
	return ret;
}

static int select_run(struct select *sel, bool nowait, ktime_t deadline)
{
	struct kgo_g *g;
	int ret;

	if (nowait) {
		do
			ret = select_poll(sel);
		while (ret == -EAGAIN && !select_none_ready(sel));
		return ret;
	}

	ret = kgo_safe_point() ?: select_poll(sel);
	if (ret != -EAGAIN)
		return ret;

	g = kgo_current_g();
	if (!g)
		return select_block_thread(sel, deadline);
	/* For dumps, which find the waiters at the start of the scratch memory. */
	g->wait.waiter.data = (void *)(unsigned long)sel->count;
	sel->waiters = kgo_scratch(g, select_memory_size(sel, g));
	return sel->waiters ? select_block(sel, g, NULL, deadline) : -ENOMEM;
}

int kgo_select_cases(const struct kgo_case *cases, unsigned int count, unsigned int flags,
		     int *status, ktime_t deadline)
{
	struct select sel = {
		.cases = cases,
		.count = count,
		.ordered = flags & KGO_SELECT_ORDERED,
	};
	int ret;

	if (count > KGO_SELECT_MAX)
		return -E2BIG;
	if (flags & ~(KGO_SELECT_ORDERED | KGO_SELECT_NOWAIT))
		return -EINVAL;

	ret = select_run(&sel, flags & KGO_SELECT_NOWAIT, deadline);
	if (ret < 0)
		return ret;
	if (!status)
		return sel.status ?: ret;
	*status = sel.status;
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_select_cases);
