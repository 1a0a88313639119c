/* SPDX-License-Identifier: GPL-2.0 */
/* A goroutine, and what the layers above the scheduler may do with one. */
#ifndef _KGO_SCHED_G_H
#define _KGO_SCHED_G_H

#include <kgo/kgo.h>

#include <linux/llist.h>
#include <linux/refcount.h>

#include "arch/context.h"
#include "sched/alarm.h"
#include "sched/pool.h"
#include "sched/wait.h"

/* Bits of kgo_g.signals */
enum {
	KGO_G_CANCELLED,
	KGO_G_SUSPENDED,
	KGO_G_PERMIT,
};

/* Bits of kgo_g.extras: rare things, so that the usual start and exit test once. */
#define KGO_G_DELAYED	BIT(0)	/* it has yet to finish waiting for its start time */
#define KGO_G_ENLISTED	BIT(1)	/* on its group's list of members */
#define KGO_G_SCRATCH	BIT(2)	/* @scratch is allocated */
#define KGO_G_HAS_ROOM	BIT(3)	/* it counts towards its group's limit */
#define KGO_G_ALARMED	BIT(4)	/* @deadline has been started */

/*
 * What guards each field:
 *
 * I: Set before the G is queued, and constant until it is dead.
 * O: Its owner: the M that runs it, the queue that holds it, or its waker.
 * H: Whoever holds its home; see compact.c.
 * A: Atomic operations.
 */
struct kgo_g {
	union {
		struct {
			struct llist_node link;		/* O: in any queue but a P's ring */
			struct kgo_context context;	/* O */
		};
		struct kgo_pooled pooled;	/* O: once dead */
	};
	struct kgo_runtime *rt;			/* I */
	struct kgo_group *group;		/* I */
	struct kgo_p *p;			/* O: where it ran last */
	struct kgo_m *pinned_m;			/* O: the only M that may resume it */
	unsigned long signals;			/* A */
	u8 state;				/* O: enum kgo_g_state; read by anyone */
	u8 extras;				/* O */
	bool compact;				/* I */
	bool copying;				/* H: read by anyone */
	u16 shields;				/* O: depth of kgo_shield() */
	u16 thread_locks;			/* O: depth of kgo_lock_thread() */
	int locks_held;				/* O: kgo locks, which put off suspension */
	u16 spare_holds;			/* O: counted in group->live besides itself */
	s16 member_cpu;				/* O: which list @member is on */
	refcount_t refs;
	u16 segments;				/* O */
	u16 saved_words;			/* H: room at @saved */
	u64 id;					/* I */
	kgo_fn_t fn;				/* I */
	union {
		void *arg;			/* O: until it starts */
		long call_result;		/* O: of kgo_call_blocking() */
		long result;			/* constant once it is dead */
	};
	union {
		void *stack;			/* O: from its first run */
		struct kgo_home *home;		/* O: the same, if compact */
	};
	void *saved;				/* H: its frames, while another G is in its home */
	void *home_sp;				/* O: where it left its first stack for a segment */

	unsigned long spawn_site;		/* I: a return address */
	unsigned long since;			/* O: jiffies when it last parked or blocked */
	struct kgo_bpf_run *bpf;		/* O: on its stack, while it runs a BPF program */
	struct kgo_wait wait;
	ktime_t wake_at;			/* O: its wait's deadline; read by @deadline */
	struct kgo_alarm deadline;		/* O: see deadline.c */
	struct list_head member;		/* the lock of that list */
	struct list_head joiners;		/* @lock */
	spinlock_t lock;			/* also orders death against joins */
	u32 scratch_size;			/* O */
	void *scratch;				/* O */
	struct kgo_m *blocked_m;		/* @lock: the M for cancellation to signal */
	u64 small_scratch[2];			/* O */
	u64 local[KGO_ARG_MAX / sizeof(u64)];	/* O: the copy of its argument */
	struct list_head census_node;		/* rt->census_lock */
	u64 ready_at;				/* O: only while latency is measured */
};

static_assert(THREAD_SIZE / sizeof(long) <= U16_MAX && CONFIG_NR_CPUS <= S16_MAX);

/* For one who does not own @g, but keeps its memory from being freed. */
static inline bool kgo_g_is_live(const struct kgo_g *g)
{
	/* Pairs with the release in kgo_g_prepare(). */
	u8 state = smp_load_acquire(&g->state);

	return state != KGO_G_IDLE && state != KGO_G_DEAD;
}

/* The part of an M that its goroutine's fast paths read. */
struct kgo_m_hot {
	struct kgo_g *g;	/* the G on its stack, unless that declared itself blocking */
	bool attention;		/* set by anyone: look around at the next safe point */
};

/*
 * A kthread's set_child_tid is otherwise always NULL, and reading it is much
 * cheaper than kthread_func() and kthread_data().
 */
static __always_inline struct kgo_m_hot *kgo_task_m(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD ? (__force struct kgo_m_hot *)task->set_child_tid : NULL;
}

/* The goroutine that a wait by this task would park, or NULL. Not for interrupts. */
static __always_inline struct kgo_g *kgo_current_g(void)
{
	const struct kgo_m_hot *m = kgo_task_m(current);

	return m ? m->g : NULL;
}

/* What every call that may park does first: kgo_check(), but stricter about context. */
int kgo_safe_point(void);

/* Whether this memory of the caller's is unusable by others while it is parked. */
static inline bool kgo_moves_when_parked(const struct kgo_g *g, const void *object)
{
	return g && g->compact &&
	       (g->segments || (unsigned long)(object - g->context.stack) < THREAD_SIZE);
}

/* Count a lock that the caller has taken or released. @g is NULL for a thread. */
static __always_inline void kgo_locker_count(struct kgo_g *g, int change)
{
	if (g)
		g->locks_held += change;
}

void *kgo_scratch_grow(struct kgo_g *g, size_t size);

/*
 * Memory that stays put while the calling goroutine @g is parked, for wait
 * records, payloads and kiocbs; or NULL. There is one block, valid until the
 * next call. May sleep if @size is more than sizeof(g->small_scratch).
 */
static inline void *kgo_scratch(struct kgo_g *g, size_t size)
{
	if (size <= sizeof(g->small_scratch))
		return g->small_scratch;
	return size <= g->scratch_size ? g->scratch : kgo_scratch_grow(g, size);
}

/*
 * Hold @g at its next safe point where locks_held is zero, until it is resumed
 * or cancelled. kgo_g_resume() returns whether it had been suspended.
 */
void kgo_g_suspend(struct kgo_g *g);
bool kgo_g_resume(struct kgo_g *g);

/* Goroutines in order, linked through kgo_g.link. */
struct kgo_g_list {
	struct llist_node *first;
	struct llist_node **tail;
	unsigned int count;
};

/* Spawns from a thread, which reach the global queue together. */
struct kgo_batch {
	struct kgo_runtime *rt;
	struct kgo_cache cache;
	struct kgo_g_list spawned;
	u64 next_id, end_id;
};

void kgo_batch_begin(struct kgo_batch *batch, struct kgo_runtime *rt);

/*
 * Returns a goroutine, or an ERR_PTR() as for kgo_spawn(). Its argument points
 * at its local[], for the caller to fill. It runs after a flush, or the end.
 * With @has_room, it takes over what kgo_group_wait_for_room() gave the caller.
 */
struct kgo_g *kgo_batch_spawn(struct kgo_batch *batch, struct kgo_group *group, kgo_fn_t fn,
			      bool compact, bool has_room);
/* Let those that have been spawned so far run. */
void kgo_batch_flush(struct kgo_batch *batch);
void kgo_batch_end(struct kgo_batch *batch);

/* The first half of kgo_spawn_wait(). The caller has a reference to @group. */
int kgo_group_wait_for_room(struct kgo_group *group, ktime_t deadline);

/*
 * Let the caller's group see now what it would see when the caller returns
 * @result, a failure and more room, for one that is about to tell others.
 */
void kgo_g_conclude(struct kgo_g *g, long result);

/* kgo_group_create() with a reference, for a caller that cannot keep @parent from ending. */
struct kgo_group *kgo_group_create_and_get(struct kgo_group *parent,
					   const struct kgo_group_opts *opts);

/* kgo_group_release() that may sleep, and so can spare an idle group the trip to a worker. */
void kgo_group_close(struct kgo_group *group);

struct kgo_runtime *kgo_group_runtime(const struct kgo_group *group);

/* Print a runtime's counters, as for fdinfo. */
struct seq_file;
void kgo_runtime_show(struct seq_file *seq, struct kgo_runtime *rt);

/* For the module's start-up and exit. */
int kgo_sched_init(void);
void kgo_sched_exit(void);

#endif /* _KGO_SCHED_G_H */
