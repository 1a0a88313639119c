// SPDX-License-Identifier: GPL-2.0
/* Groups: wait group, cancellation scope, deadline, first error and owner in one. */
#include <linux/slab.h>

#include "sched/group.h"
#include "sched/stall.h"

/* Under the lock, so that the group cannot be freed meanwhile. */
static void queue_end(struct kgo_group *group)
{
	kgo_group_get(group);
	if (!queue_work(kgo_workqueue, &group->end_work))
		kgo_group_put(group);
}

/* The parent is held first, so that it never looks empty while the child is not. */
void kgo_group_hold_first(struct kgo_group *group)
{
	struct kgo_group *parent = group->parent;

	if (parent)
		kgo_group_hold(parent);
	if (atomic_inc_return(&group->live) != 1 && parent)
		kgo_group_drop(parent);
}

/* Returns whether that emptied the group, which is then settling. Interrupts are off. */
static bool drop_one(struct kgo_group *group)
{
	bool emptied;

	if (atomic_add_unless(&group->live, -1, 1))
		return false;
	spin_lock(&group->lock);
	emptied = atomic_dec_and_test(&group->live);
	if (emptied) {
		atomic_inc(&group->settling);
		kgo_waiters_wake_all(&group->empty_waiters, 0);
		if (group->released && group->stage == KGO_GROUP_LIVE)
			queue_end(group);
	}
	spin_unlock(&group->lock);
	return emptied;
}

void kgo_group_drop_last(struct kgo_group *first)
{
	struct kgo_group *group = first;
	unsigned long flags;

	local_irq_save(flags);
	while (group && drop_one(group))
		group = group->parent;
	while (first != group) {
		struct kgo_group *settled = first;

		first = settled->parent;
		/* Pairs with the acquire in finish(), after which the group may be freed. */
		atomic_dec_return_release(&settled->settling);
	}
	local_irq_restore(flags);
}

/* Count one more G towards the limit, waiting until @deadline for room. */
int kgo_group_take_room(struct kgo_group *group, ktime_t deadline)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&group->lock, flags);
	if (group->cancelled)
		err = -ECANCELED;
	else if (group->room_used < group->limit)
		group->room_used++;
	else
		return kgo_wait_on(&group->room_waiters, &group->lock, flags, NULL,
				   KGO_WAIT_GROUP_ROOM, deadline);
	spin_unlock_irqrestore(&group->lock, flags);
	return err;
}

void kgo_group_give_room(struct kgo_group *group)
{
	struct kgo_waiter *waiter;
	unsigned long flags;

	spin_lock_irqsave(&group->lock, flags);
	waiter = kgo_waiters_claim(&group->room_waiters);
	if (waiter)
		kgo_wait_wake(waiter->wait, 0);
	else
		group->room_used--;
	spin_unlock_irqrestore(&group->lock, flags);
}

/*
 * Children are taken to a private list and put back one by one, so the lock can
 * be dropped after each while others come and go. Newcomers see the flag.
 */
static void cancel(struct kgo_group *group, int cause)
{
	unsigned long flags;
	LIST_HEAD(todo);
	bool waited_on;

	/* The hold would make the ancestors of a group that has ended look busy. */
	if (READ_ONCE(group->cancelled))
		return;
	/* Whoever ends the group waits for this, and so finds the lists whole. */
	kgo_group_hold(group);
	spin_lock_irqsave(&group->lock, flags);
	if (group->cancelled) {
		spin_unlock_irqrestore(&group->lock, flags);
		kgo_group_drop(group);
		return;
	}
	/* Pairs with kgo_group_cancelled() and kgo_g_cancellation(). */
	smp_wmb();
	/* Pairs with kgo_g_missed_cancellation() and kgo_blocking_allow_cancel(). */
	smp_store_mb(group->cancelled, cause);

	/* Children first, so that a G which wakes up finds those below it cancelled. */
	list_splice_init(&group->children, &todo);
	while (!list_empty(&todo)) {
		struct kgo_group *child = list_first_entry(&todo, struct kgo_group, sibling);

		list_move_tail(&child->sibling, &group->children);
		kgo_group_get(child);
		spin_unlock_irqrestore(&group->lock, flags);
		cancel(child, cause);
		kgo_group_put(child);
		spin_lock_irqsave(&group->lock, flags);
	}
	waited_on = !list_empty(&group->cancel_waiters) || !list_empty(&group->room_waiters);
	spin_unlock_irqrestore(&group->lock, flags);

	kgo_members_cancel(group);
	if (waited_on) {
		kgo_waiters_flush(&group->cancel_waiters, &group->lock, 0);
		kgo_waiters_flush(&group->room_waiters, &group->lock, -ECANCELED);
	}
	kgo_group_drop(group);
}

void kgo_group_cancel(struct kgo_group *group)
{
	cancel(group, -ECANCELED);
}
EXPORT_SYMBOL_GPL(kgo_group_cancel);

void kgo_group_fail(struct kgo_group *group, int error)
{
	if (!READ_ONCE(group->error) && !cmpxchg(&group->error, 0, error) &&
	    group->cancel_on_error)
		kgo_group_cancel(group);
}

static bool caller_is_inside(const struct kgo_group *group)
{
	for (const struct kgo_group *own = kgo_group_self(); own; own = own->parent)
		if (own == group)
			return true;
	return false;
}

int kgo_group_wait_empty(struct kgo_group *group, unsigned int how, ktime_t deadline)
{
	unsigned long flags;

	spin_lock_irqsave(&group->lock, flags);
	/* Pairs with the decrements: what the Gs wrote is visible. */
	if (atomic_read_acquire(&group->live))
		return kgo_wait_on(&group->empty_waiters, &group->lock, flags, NULL, how, deadline);
	spin_unlock_irqrestore(&group->lock, flags);
	return 0;
}

int kgo_group_wait(struct kgo_group *group, ktime_t deadline)
{
	int err = kgo_safe_point();

	if (err)
		return err;
	if (caller_is_inside(group))
		return -EDEADLK;
	return kgo_group_wait_empty(group, KGO_WAIT_GROUP, deadline);
}
EXPORT_SYMBOL_GPL(kgo_group_wait);

/* Returns true if the caller is to end the group, and false once someone else has. */
static bool claim_end(struct kgo_group *group)
{
	unsigned long flags;
	bool claimed;

	spin_lock_irqsave(&group->lock, flags);
	claimed = group->stage == KGO_GROUP_LIVE;
	if (claimed)
		group->stage = KGO_GROUP_ENDING;
	while (!claimed && group->stage != KGO_GROUP_ENDED) {
		kgo_wait_on(&group->empty_waiters, &group->lock, flags, NULL,
			    KGO_WAIT_GROUP | KGO_WAIT_UNCANCELLABLE, KGO_FOREVER);
		spin_lock_irqsave(&group->lock, flags);
	}
	spin_unlock_irqrestore(&group->lock, flags);
	return claimed;
}

/* Returns the newest child with a reference, or closes the group if it has none. */
static struct kgo_group *last_child_or_close(struct kgo_group *group)
{
	struct kgo_group *child = NULL;

	spin_lock_irq(&group->lock);
	if (list_empty(&group->children))
		group->stage = KGO_GROUP_CLOSED;
	else
		child = kgo_group_get(list_last_entry(&group->children, struct kgo_group, sibling));
	spin_unlock_irq(&group->lock);
	return child;
}

static void release_owned(struct kgo_group *group)
{
	spin_lock_irq(&group->lock);
	while (!list_empty(&group->owned)) {
		struct kgo_owned *owned = list_last_entry(&group->owned, struct kgo_owned, node);

		list_del_init(&owned->node);
		/* Whoever clears the pointer has the thing, and its reference to the group. */
		if (!xchg(&owned->group, NULL))
			continue;
		spin_unlock_irq(&group->lock);
		owned->release(owned);
		kgo_group_put(group);
		cond_resched();
		spin_lock_irq(&group->lock);
	}
	spin_unlock_irq(&group->lock);
}

static void end(struct kgo_group *group);

/* For whoever has cancelled the group, and has claimed its end. */
static void finish(struct kgo_group *group)
{
	struct kgo_group *parent = group->parent, *child;
	bool waited_on;

	/* Pairs with kgo_group_hold(): a spawn is counted here, or sees the cancellation. */
	smp_mb();
	kgo_stall_wait_empty(group);
	/* Pairs with kgo_group_drop_last(): its ancestors no longer count it either. */
	atomic_cond_read_acquire(&group->settling, !VAL);
	while ((child = last_child_or_close(group))) {
		end(child);
		kgo_group_put(child);
		cond_resched();
	}
	kgo_alarm_stop(&group->deadline);
	if (group->expired)
		cancel_work_sync(&group->expiry_work);
	release_owned(group);

	if (parent) {
		spin_lock_irq(&parent->lock);
		list_del(&group->sibling);
		spin_unlock_irq(&parent->lock);
	}
	spin_lock_irq(&group->lock);
	group->stage = KGO_GROUP_ENDED;
	waited_on = !list_empty(&group->empty_waiters);
	spin_unlock_irq(&group->lock);
	if (waited_on)
		kgo_waiters_flush(&group->empty_waiters, &group->lock, 0);
	kgo_group_put(group);
}

/* The caller has a reference of its own. */
static void end(struct kgo_group *group)
{
	kgo_group_cancel(group);
	if (claim_end(group))
		finish(group);
}

int kgo_group_destroy(struct kgo_group *group)
{
	int error;

	might_sleep();
	kgo_group_get(group);
	if (WARN(caller_is_inside(group), "kgo: a goroutine cannot destroy its own group\n")) {
		kgo_group_release(group);
	} else {
		/* The release functions may have to wait. */
		kgo_shield();
		end(group);
		kgo_unshield();
	}
	error = kgo_group_error(group);
	kgo_group_put(group);
	return error;
}
EXPORT_SYMBOL_GPL(kgo_group_destroy);

void kgo_group_release(struct kgo_group *group)
{
	unsigned long flags;

	kgo_group_hold(group);
	kgo_group_cancel(group);
	spin_lock_irqsave(&group->lock, flags);
	group->released = true;
	spin_unlock_irqrestore(&group->lock, flags);
	kgo_group_drop(group);
}
EXPORT_SYMBOL_GPL(kgo_group_release);

void kgo_group_close(struct kgo_group *group)
{
	bool idle;

	kgo_group_cancel(group);
	spin_lock_irq(&group->lock);
	idle = group->stage == KGO_GROUP_LIVE && !atomic_read(&group->live) &&
	       list_empty(&group->children) && list_empty(&group->owned);
	/* So it stays without children or belongings, whose end might have to wait. */
	if (idle)
		group->stage = KGO_GROUP_CLOSED;
	spin_unlock_irq(&group->lock);
	if (idle)
		finish(group);
	else
		kgo_group_release(group);
}

static void end_released(struct work_struct *work)
{
	struct kgo_group *group = container_of(work, struct kgo_group, end_work);
	bool ends;

	spin_lock_irq(&group->lock);
	ends = group->released && group->stage == KGO_GROUP_LIVE && !atomic_read(&group->live);
	spin_unlock_irq(&group->lock);
	if (ends)
		end(group);
	kgo_group_put(group);
}

/* Too long for a timer interrupt. */
static void expire(struct work_struct *work)
{
	cancel(container_of(work, struct kgo_group, expiry_work), -ETIMEDOUT);
}

static ktime_t deadline_fire(struct kgo_alarm *alarm, ktime_t now)
{
	struct kgo_group *group = container_of(alarm, struct kgo_group, deadline);

	group->expired = true;
	queue_work(kgo_workqueue, &group->expiry_work);
	return 0;
}

static struct kgo_group *group_alloc(struct kgo_runtime *rt)
{
	struct kgo_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);

	if (!group)
		return NULL;
	group->rt = rt;
	refcount_set(&group->refs, 1);
	spin_lock_init(&group->lock);
	kgo_members_init(group);
	INIT_LIST_HEAD(&group->children);
	INIT_LIST_HEAD(&group->owned);
	INIT_LIST_HEAD(&group->empty_waiters);
	INIT_LIST_HEAD(&group->cancel_waiters);
	INIT_LIST_HEAD(&group->room_waiters);
	kgo_alarm_init(&group->deadline, deadline_fire);
	INIT_WORK(&group->expiry_work, expire);
	INIT_WORK(&group->end_work, end_released);
	return group;
}

struct kgo_group *kgo_group_create_root(struct kgo_runtime *rt)
{
	return group_alloc(rt);
}

/* Link @group under its parent, from which it takes any cancellation. */
static bool adopt(struct kgo_group *parent, struct kgo_group *group, ktime_t deadline)
{
	bool adopted;

	/* While held, a parent that is not cancelled yet keeps the runtime alive. */
	kgo_group_hold(parent);
	if (deadline && !READ_ONCE(parent->cancelled)) {
		if (deadline <= ktime_get())
			group->cancelled = -ETIMEDOUT;
		else
			kgo_alarm_start(&group->deadline, group->rt, deadline);
	}

	spin_lock_irq(&parent->lock);
	adopted = parent->stage < KGO_GROUP_CLOSED;
	if (adopted) {
		list_add_tail(&group->sibling, &parent->children);
		if (parent->cancelled)
			cmpxchg(&group->cancelled, 0, parent->cancelled);
	}
	spin_unlock_irq(&parent->lock);
	kgo_group_drop(parent);
	return adopted;
}

struct kgo_group *kgo_group_create_and_get(struct kgo_group *parent,
					   const struct kgo_group_opts *opts)
{
	static const struct kgo_group_opts defaults;
	struct kgo_group *group;

	parent = parent ?: kgo_runtime_root(kgo_runtime_shared());
	opts = opts ?: &defaults;
	if (parent->depth == KGO_GROUP_DEPTH_MAX)
		return ERR_PTR(-EMLINK);

	group = group_alloc(parent->rt);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->parent = kgo_group_get(parent);
	group->depth = parent->depth + 1;
	group->limit = opts->limit;
	group->cancel_on_error = opts->cancel_on_error;
	if (adopt(parent, kgo_group_get(group), opts->deadline))
		return group;
	kgo_group_put(group);
	kgo_group_put(group);
	return ERR_PTR(-ECANCELED);
}

struct kgo_group *kgo_group_create(struct kgo_group *parent, const struct kgo_group_opts *opts)
{
	struct kgo_group *group = kgo_group_create_and_get(parent, opts);

	if (!IS_ERR(group))
		kgo_group_put(group);
	return group;
}
EXPORT_SYMBOL_GPL(kgo_group_create);

struct kgo_group *kgo_group_get(struct kgo_group *group)
{
	refcount_inc(&group->refs);
	return group;
}
EXPORT_SYMBOL_GPL(kgo_group_get);

void kgo_group_put(struct kgo_group *group)
{
	while (group && refcount_dec_and_test(&group->refs)) {
		struct kgo_group *parent = group->parent;

		kgo_members_free(group);
		kfree_rcu(group, rcu);
		group = parent;
	}
}
EXPORT_SYMBOL_GPL(kgo_group_put);

int kgo_group_own(struct kgo_group *group, struct kgo_owned *owned,
		  void (*release)(struct kgo_owned *owned))
{
	unsigned long flags;
	int err = -ECANCELED;

	spin_lock_irqsave(&group->lock, flags);
	if (group->stage < KGO_GROUP_CLOSED) {
		owned->release = release;
		list_add_tail(&owned->node, &group->owned);
		WRITE_ONCE(owned->group, kgo_group_get(group));
		err = 0;
	}
	spin_unlock_irqrestore(&group->lock, flags);
	return err;
}
EXPORT_SYMBOL_GPL(kgo_group_own);

bool kgo_group_disown(struct kgo_owned *owned)
{
	struct kgo_group *group = xchg(&owned->group, NULL);
	unsigned long flags;

	if (!group)
		return false;
	spin_lock_irqsave(&group->lock, flags);
	list_del_init(&owned->node);
	spin_unlock_irqrestore(&group->lock, flags);
	kgo_group_put(group);
	return true;
}
EXPORT_SYMBOL_GPL(kgo_group_disown);

struct kgo_group *kgo_group_self(void)
{
	const struct kgo_g *g = kgo_self();

	return g ? g->group : NULL;
}
EXPORT_SYMBOL_GPL(kgo_group_self);

int kgo_group_cancelled(const struct kgo_group *group)
{
	/* Pairs with the barrier in cancel(): the error that led to it is visible. */
	return smp_load_acquire(&group->cancelled);
}
EXPORT_SYMBOL_GPL(kgo_group_cancelled);

int kgo_group_error(const struct kgo_group *group)
{
	/* Pairs with cmpxchg() in kgo_group_fail(): what the failed G wrote is visible. */
	return smp_load_acquire(&group->error);
}
EXPORT_SYMBOL_GPL(kgo_group_error);

struct kgo_runtime *kgo_group_runtime(const struct kgo_group *group)
{
	return group->rt;
}

static void watch(struct kgo_group *group, struct kgo_waiter *waiter, struct list_head *waiters)
{
	spin_lock_irq(&group->lock);
	kgo_waiter_add(waiter, waiters, &group->lock);
	spin_unlock_irq(&group->lock);
}

static bool is_cancelled(void *group)
{
	return kgo_group_cancelled(group);
}

static void watch_cancelled(void *object, struct kgo_waiter *waiter)
{
	struct kgo_group *group = object;

	watch(group, waiter, &group->cancel_waiters);
}

const struct kgo_source kgo_group_cancelled_source = {
	.ready = is_cancelled,
	.watch = watch_cancelled,
};
EXPORT_SYMBOL_GPL(kgo_group_cancelled_source);

static bool is_empty(void *object)
{
	const struct kgo_group *group = object;

	/* Pairs with the decrements: what the Gs wrote is visible. */
	return !atomic_read_acquire(&group->live);
}

static void watch_empty(void *object, struct kgo_waiter *waiter)
{
	struct kgo_group *group = object;

	watch(group, waiter, &group->empty_waiters);
}

const struct kgo_source kgo_group_empty_source = {
	.ready = is_empty,
	.watch = watch_empty,
};
EXPORT_SYMBOL_GPL(kgo_group_empty_source);
