/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_SCHED_GROUP_H
#define _KGO_SCHED_GROUP_H

#include "sched/members.h"
#include "sched/sched.h"

enum kgo_group_stage {
	KGO_GROUP_LIVE,
	KGO_GROUP_ENDING,	/* someone has taken on ending it */
	KGO_GROUP_CLOSED,	/* it takes no more children or things to own */
	KGO_GROUP_ENDED,
};

/* I: constant. L: @lock, which never nests with another group's. */
struct kgo_group {
	/* Read at every safe point. */
	int cancelled;			/* L, and read by anyone: 0, or the cause */
	int error;			/* set once, by cmpxchg */
	unsigned int limit;		/* I */
	unsigned int depth;		/* I */
	bool cancel_on_error;		/* I */
	struct kgo_runtime *rt;		/* I: valid until the group has ended */
	struct kgo_group *parent;	/* I: counted in its @refs */
	struct kgo_member_list __percpu *members_by_cpu;	/* set once, by cmpxchg */

	/*
	 * Its own Gs, its children whose @live is not zero, and calls that need
	 * it not to end yet. Reaches zero only under @lock.
	 *
	 * So that Ps seldom write this, a G may count several times: it takes
	 * holds in batches for the Gs that it spawns, and inherits those of a G
	 * that returned before it. The group is not empty while it lives anyway.
	 */
	atomic_t live ____cacheline_aligned;
	atomic_t settling;		/* calls that emptied it, and are telling its ancestors */
	refcount_t refs;		/* with one that it keeps until it ends */
	spinlock_t lock;		/* guards what is marked L */
	enum kgo_group_stage stage;	/* L */
	unsigned int room_used;		/* L: only with a limit */
	bool released;			/* L: it ends when empty */
	bool expired;			/* set by @deadline; read once that is stopped */
	struct kgo_members members;
	struct list_head children;	/* L */
	struct list_head sibling;	/* the parent's L */
	struct list_head owned;		/* L */
	struct list_head empty_waiters;	/* L: also woken when it has ended */
	struct list_head cancel_waiters;/* L */
	struct list_head room_waiters;	/* L */
	struct kgo_alarm deadline;	/* started by its maker, stopped by whoever ends it */
	struct work_struct expiry_work;	/* over before the group ends */
	struct work_struct end_work;	/* holds a reference while queued */
	struct rcu_head rcu;		/* so that a dump can follow a live G to its groups */
};

struct kgo_group *kgo_group_create_root(struct kgo_runtime *rt);
void kgo_group_hold_first(struct kgo_group *group);
void kgo_group_drop_last(struct kgo_group *group);
int kgo_group_take_room(struct kgo_group *group, ktime_t deadline);
void kgo_group_give_room(struct kgo_group *group);
void kgo_group_fail(struct kgo_group *group, int error);
int kgo_group_wait_empty(struct kgo_group *group, unsigned int how, ktime_t deadline);

/* A full barrier, which pairs with the one in finish(), between cancelling and waiting. */
static __always_inline void kgo_group_hold(struct kgo_group *group)
{
	if (unlikely(!atomic_inc_not_zero(&group->live)))
		kgo_group_hold_first(group);
}

static __always_inline void kgo_group_drop(struct kgo_group *group)
{
	if (unlikely(!atomic_add_unless(&group->live, -1, 1)))
		kgo_group_drop_last(group);
}

#define KGO_SPARE_HOLDS_MAX 64

/* kgo_group_hold() for the group of the calling goroutine @g. */
static __always_inline void kgo_group_hold_own(struct kgo_g *g)
{
	if (unlikely(!g->spare_holds)) {
		g->spare_holds = KGO_SPARE_HOLDS_MAX / 2;
		atomic_add(g->spare_holds, &g->group->live);
	}
	g->spare_holds--;
}

/* Whether @group would be empty without @holds of the caller's. Only a hint. */
static __always_inline bool kgo_group_ends_with(const struct kgo_group *group, u32 holds)
{
	return atomic_read(&group->live) == holds;
}

/* Drop @holds on @group, or leave them to @heir, a G of the caller's or NULL. */
static __always_inline void kgo_group_bequeath(struct kgo_group *group, u32 holds,
					       struct kgo_g *heir)
{
	if (heir && heir->group == group && heir->spare_holds + holds <= KGO_SPARE_HOLDS_MAX) {
		heir->spare_holds += holds;
		return;
	}
	if (holds > 1)
		atomic_sub_return_release(holds - 1, &group->live);
	kgo_group_drop(group);
}

/* Whether cancellation has been asked for, shielded or not. */
static __always_inline bool kgo_g_cancelled(const struct kgo_g *g)
{
	return test_bit(KGO_G_CANCELLED, &g->signals) || READ_ONCE(g->group->cancelled);
}

/* wait.c */
bool kgo_wait_interrupt(struct kgo_g *g, unsigned int mask, unsigned int how, int result);
void kgo_wait_cancel(struct kgo_g *g);
void kgo_wait_expire(struct kgo_g *g);

/* What a safe point returns. */
static __always_inline int kgo_g_cancellation(const struct kgo_g *g)
{
	if (!kgo_g_cancelled(g) || g->shields)
		return 0;
	/* Pairs with the barriers in cancel() and kgo_cancel(): the reason for it is visible. */
	smp_rmb();
	return -ECANCELED;
}

#endif /* _KGO_SCHED_GROUP_H */
