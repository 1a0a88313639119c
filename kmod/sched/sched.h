/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's own types. Documentation/scheduler.rst has the design, the
 * invariants and the lock order.
 *
 * What guards each field:
 *
 * I: Set at creation, and constant.
 * P: The M that holds the P, in task context. For an idle P, rt->lock.
 * M: The M itself.
 * L: rt->lock. "L+" may also be read without it.
 * W: Written under rt->lock with the world stopped.
 * A: Atomic operations, or single loads and stores.
 */
#ifndef _KGO_SCHED_SCHED_H
#define _KGO_SCHED_SCHED_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/percpu-refcount.h>
#include <linux/preempt.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "sched/g.h"
#include "sched/linger.h"

#define KGO_RUNQ_SLOTS		256
#define KGO_POLL_INTERVAL	61	/* slices between looks at the global queue; prime */
#define KGO_HOMES		256	/* stacks per P for compact goroutines */

#define KGO_LATENCY_BUCKETS	40

/* How long goroutines were runnable before they ran; see debug/latency.c. */
struct kgo_latency {
	u64 total_ns;
	u64 buckets[KGO_LATENCY_BUCKETS];	/* bucket n: less than 2^n ns */
};

/* A stack that compact goroutines take turns on. */
struct kgo_home {
	unsigned long holder;		/* A: 0, held, or held with a chain of Gs that want it */
	/* The holder guards these: */
	void *stack;
	struct kgo_g *resident;		/* whose frames are on it */
	unsigned int users;		/* Gs that have their address in it */
	struct kgo_homes *set;		/* I */
};

struct kgo_homes {
	struct kgo_home *hot;			/* P: where the next new G starts */
	unsigned int cursor;			/* P: the next to share, once none is vacant */
	DECLARE_BITMAP(vacant, KGO_HOMES);	/* A: a hint that users is zero */
	struct kgo_home home[KGO_HOMES];
};

/* How long an M has run with no safe point; see stall.c. */
struct kgo_spin_watch {
	u64 cpu_ns;		/* its CPU time at the start */
	unsigned int told;
};

struct kgo_p {
	/* The run queue; see runq.h. */
	u32 head;			/* A: advanced by any consumer */
	u32 tail;			/* P: read by any consumer */
	struct kgo_g *next;		/* A: set only by the holder */

	u32 slice;			/* P: counts time slices; read by sysmon */
	u32 poll_at;			/* P: the slice at which to look at the global queue */
	u32 expired_slice;		/* A: set by sysmon to a slice that is over */
	bool quick;			/* A: set by sysmon while Gs run only briefly */
	u32 random;			/* P */
	u32 due_end;			/* P: @tail, just after the last G from @due */
	u64 next_id, end_id;		/* P */
	struct kgo_runtime *rt;		/* I */
	struct kgo_cache dead_gs;	/* P */
	struct kgo_cache stacks;	/* P */
	struct kgo_p_counters counters;	/* P: read by anyone */

	/* What other CPUs write. */
	struct llist_head inbox ____cacheline_aligned;	/* A: Gs woken from elsewhere */
	struct llist_head due;		/* A: Gs woken by their deadline */
	bool closed;			/* L+: inactive or stuck; do not leave Gs in the inbox */
	bool active;			/* W */
	struct kgo_m *m;		/* L+ */
	struct list_head idle_node;	/* L */
	unsigned int cpu;		/* I */
	unsigned int index;		/* I */
	struct {			/* L: as of sysmon's last tick */
		u64 runs;
		u32 slice;
		u32 slice_ticks;
		u64 inbox_gets;
		u32 inbox_ticks;
	} seen;
	const struct kgo_m *stalled_m;	/* L: only to compare with */
	struct kgo_spin_watch stall;	/* L */

	struct kgo_alarms alarms ____cacheline_aligned;
	struct kgo_g *slots[KGO_RUNQ_SLOTS] ____cacheline_aligned;	/* as @tail */
	struct kgo_homes homes;
	struct kgo_latency latency;	/* P: read by anyone */
};

/* Why a G gave up its M. */
enum kgo_action {
	KGO_PARK,
	KGO_YIELD,
	KGO_CALL,
	KGO_EXIT,
};

/* A function to run on another stack. */
struct kgo_call {
	kgo_fn_t fn;
	void *arg;
};

struct kgo_m {
	struct kgo_m_hot hot;
	/*
	 * L+. Others change it only while the M is asleep, so the M may rely on
	 * it up to its next call that can sleep.
	 */
	struct kgo_p *p;
	struct kgo_runtime *rt;			/* I */
	struct task_struct *task;		/* I */
	struct kgo_context g0;			/* M */
	enum kgo_action action;			/* M */
	struct kgo_g *predecessor;		/* M: for the G that it resumes to put away */
	struct kgo_g *successor;		/* M: chosen already, for g0 to run */
	struct kgo_home *spent_home;		/* M: what a G that exited ran on, */
	struct kgo_context spent;		/* M: for g0 to give back */
	bool spinning;				/* M: counted in rt->nr_spinning */
	bool in_call;				/* M: inside kgo_call_blocking() */
	bool keep_p;				/* A: asleep only to change CPU */
	bool stale;				/* L: idle since the last trim */
	bool retired;				/* L: it is to exit */
	bool sleeps_alone;			/* L: it left its CPU idle */
	ktime_t woken_at;			/* L: 0 unless its wake-up is being timed */
	struct kgo_linger linger;		/* M */
	struct percpu_ref *kept_ref;		/* M: see kgo_m_keep_ref() */
	struct kgo_call *call;			/* M: passed across a switch */
	struct kgo_g *blocked_g;		/* M: its G, after kgo_enter_blocking() */
	struct kgo_g *pinned_g;			/* M: the only G that it may run */
	struct kgo_p *old_p;			/* L */
	struct kgo_spin_watch stall;		/* L: since it lost @old_p */

	/* M: the task state that belongs to the M and not to a G; see owner.c. */
	const struct cred *cred;
	struct task_struct *model;		/* whose credentials it follows, if anyone's */
	const struct cred *model_cred;		/* what they were last */
	struct mem_cgroup *memcg;

	unsigned int placed_seq;		/* M: rt->hotplug_seq when it set its affinity */
	unsigned int placed_cpu;		/* M: the CPU that it bound itself to */
	struct list_head wait_node;		/* L: in rt->idle_ms or rt->returning */
	struct list_head node;			/* L: in rt->ms */
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct irq_work handoff_work;
	struct preempt_notifier notifier;
#endif
};

/* The process that a runtime works for. I, but for @agent; all NULL if none. */
struct kgo_owner {
	struct pid *tgid;
	struct kgo_agent *agent;	/* set before the first spawn */
	struct mm_struct *mm;
	struct mem_cgroup *memcg;
	u64 kcov_handle;		/* for a fuzzer to trace the Ms by */
	int nice;
};

/* The global queue. Producers swap the tail and then link to what it was. */
struct kgo_global {
	struct llist_node *first;	/* @lock; or the producer that found the queue empty */
	struct llist_node **tail;	/* A */
	atomic_t count;		/* raised once linked; lowered under @lock */
	arch_spinlock_t lock;	/* a leaf, inline for speed; serialises consumers, which are Ms */
};

struct kgo_runtime {
	/* Read all the time, and written rarely. */
	struct kgo_p **ps;			/* W: the first @nr_procs are active */
	struct kgo_p **p_by_index;		/* I */
	struct kgo_p **p_by_cpu;		/* I: NULL outside @cpus */
	unsigned int nr_ps;			/* I */
	unsigned int nr_procs;			/* W */
	unsigned int stops;			/* L+: requests to keep the world stopped */
	unsigned int hotplug_seq;		/* A: written by one work item */
	unsigned int max_threads;		/* I */
	unsigned int max_goroutines;		/* I */
	bool bind;				/* I */
	bool eager_handoff;			/* I */
	bool randomise;				/* I */
	bool dying;				/* A: its goroutines have been cancelled */
	u64 measured_since;			/* A: 0 unless latency is being measured */
	struct kgo_group *root;			/* I */
	struct kgo_owner owner;

	/* Read by every spawn and wake-up; written as Ms start and stop. */
	atomic_t nr_spinning ____cacheline_aligned;	/* with one for @wake_pending */
	unsigned int nr_idle_ps;		/* L+ */
	unsigned int nr_returning;		/* L+ */
	cpumask_var_t in_play;			/* A: see idle.h */

	struct kgo_global global ____cacheline_aligned;
	bool cpu_claimed;			/* A: see kgo_claim_cpu() */

	spinlock_t lock ____cacheline_aligned;	/* guards what is marked L */
	struct list_head idle_ps;		/* L */
	struct list_head idle_ms;		/* L: most recently used first */
	struct list_head returning;		/* L: pinned Ms whose G needs only a P */
	struct list_head ms;			/* L: oldest first */
	unsigned int nr_ms;			/* L */
	bool wake_pending;			/* L: the next free M is to look for work */
	bool sysmon_on;				/* L */
	bool exiting;				/* L: start nothing more */
	u64 wakeups, handoffs, world_stops, sysmon_ticks, stack_waits;	/* L */
	struct kgo_g_list starved;		/* L: Gs that wait for memory for a stack */

	struct kgo_depot dead_gs ____cacheline_aligned;
	struct kgo_depot stacks;
	atomic_t nr_gs;
	atomic_t nr_stacks;
	spinlock_t census_lock;			/* see census.c */
	struct list_head census;		/* @census_lock */

	struct mutex resize_lock;		/* serialises changes to the active Ps */
	unsigned int maxprocs;			/* @resize_lock */
	wait_queue_head_t stopped;
	struct hrtimer sysmon;
	struct delayed_work make_m_work;
	unsigned int next_m_number;		/* @make_m_work */
	struct delayed_work trim_work;
	struct delayed_work hotplug_work;
	struct list_head node;			/* kgo_runtimes_lock */
	bool suspended;				/* kgo_runtimes_lock: counted in @stops */
	atomic_t pins;				/* watchers, who hold off its destruction */
	unsigned int measurers;			/* measurers_lock, in debug/latency.c */
	struct {				/* see stall.c; the work item guards the rest */
		struct delayed_work work;
		u64 handoffs;
		unsigned int seconds, told;
	} stall;
	struct rcu_head rcu;
	u64 id;					/* I: from 1, in the order of kgo_runtimes */
	cpumask_var_t cpus;			/* I */
	char name[TASK_COMM_LEN];		/* I */
};

/* Not for interrupts, which may have landed on an M. */
static __always_inline struct kgo_m *kgo_current_m(void)
{
	BUILD_BUG_ON(offsetof(struct kgo_m, hot));
	return (struct kgo_m *)kgo_task_m(current);
}

/* The same, for a caller that is known to be an M. */
static __always_inline struct kgo_m *kgo_this_m(void)
{
	return (__force struct kgo_m *)current->set_child_tid;
}

/* The P of @rt that the caller holds, or NULL. Valid until the caller sleeps. */
static __always_inline struct kgo_p *kgo_current_p(const struct kgo_runtime *rt)
{
	const struct kgo_m *m = kgo_current_m();

	return m && in_task() && m->rt == rt ? READ_ONCE(m->p) : NULL;
}

/* The caller's P, or else the one that suits its CPU. The caller need not hold it. */
static inline struct kgo_p *kgo_nearest_p(const struct kgo_runtime *rt)
{
	struct kgo_p *p = kgo_current_p(rt) ?: rt->p_by_cpu[raw_smp_processor_id()];

	return p && READ_ONCE(p->active) ? p : READ_ONCE(rt->ps[0]);
}

/*
 * Leave a reference, or NULL, with the calling M. A goroutine that returns does so for a
 * successor that may want the same. The M drops it when it attends, idles or hands off.
 */
static __always_inline void kgo_m_keep_ref(struct kgo_m *m, struct percpu_ref *ref)
{
	swap(ref, m->kept_ref);
	if (ref)
		percpu_ref_put(ref);
}

static __always_inline void kgo_set_state(struct kgo_g *g, enum kgo_g_state state)
{
	if (state == KGO_G_WAITING || state == KGO_G_SYSCALL)
		WRITE_ONCE(g->since, jiffies);
	WRITE_ONCE(g->state, state);
}

/* task_curr(), which is not exported. */
static inline bool kgo_task_on_cpu(const struct task_struct *task)
{
	return READ_ONCE(task->on_cpu);
}

static inline bool kgo_slice_is_over(const struct kgo_p *p)
{
	return READ_ONCE(p->expired_slice) == p->slice;
}

/* A number below @limit. */
static inline u32 kgo_random(struct kgo_p *p, u32 limit)
{
	p->random = p->random * 1664525 + 1013904223;
	return reciprocal_scale(p->random, limit);
}

/* On lockdep kernels, true one time in @odds, to shake out reliance on order. */
static __always_inline bool kgo_shuffle(struct kgo_p *p, u32 odds)
{
	return IS_ENABLED(CONFIG_PROVE_LOCKING) && p && p->rt->randomise && !kgo_random(p, odds);
}

/* runtime.c */
extern struct workqueue_struct *kgo_workqueue;
extern struct workqueue_struct *kgo_freezable_workqueue;
extern struct list_head kgo_runtimes;
extern struct mutex kgo_runtimes_lock;

/* schedule.c */
void kgo_schedule(struct kgo_m *m);
void kgo_switch_to_g0(struct kgo_m *m, enum kgo_action action);
int kgo_switch_park(struct kgo_g *g);
int kgo_switch_yield(struct kgo_m *m);

/* m.c */
int kgo_ms_start(struct kgo_runtime *rt);
void kgo_ms_stop(struct kgo_runtime *rt);
void kgo_m_request(struct kgo_runtime *rt);
bool kgo_m_attend(struct kgo_m *m);
bool kgo_ms_trim(struct kgo_runtime *rt);
bool kgo_ms_being_unwound(struct kgo_runtime *rt);

/* blocking.c */
void kgo_blocking_interrupt(struct kgo_g *g);
void kgo_blocking_allow_cancel(struct kgo_m *m, struct kgo_g *g);
void kgo_blocking_forbid_cancel(struct kgo_g *g);
void kgo_blocking_end(struct kgo_m *m, struct kgo_g *g);
void kgo_blocking_call(struct kgo_m *m, struct kgo_g *g, struct kgo_call call);

/* handoff.c */
#ifdef CONFIG_PREEMPT_NOTIFIERS
void kgo_handoff_watch(struct kgo_m *m);
void kgo_handoff_unwatch(struct kgo_m *m);
void kgo_handoff_init(void);
void kgo_handoff_exit(void);
#else
static inline void kgo_handoff_watch(struct kgo_m *m) {}
static inline void kgo_handoff_unwatch(struct kgo_m *m) {}
static inline void kgo_handoff_init(void) {}
static inline void kgo_handoff_exit(void) {}
#endif

/* sysmon.c */
void kgo_sysmon_init(struct kgo_runtime *rt);
void kgo_sysmon_start(struct kgo_runtime *rt);
void kgo_sysmon_retry(struct kgo_g *g);

/* procs.c */
int kgo_procs_create(struct kgo_runtime *rt, u32 seed);
int kgo_procs_start(struct kgo_runtime *rt);
void kgo_procs_suspend(struct kgo_runtime *rt);
void kgo_procs_resume(struct kgo_runtime *rt);
void kgo_procs_stop(struct kgo_runtime *rt);
void kgo_procs_free(struct kgo_runtime *rt);
int kgo_procs_init(void);
void kgo_procs_exit(void);

/* trim.c */
void kgo_trim_init(struct kgo_runtime *rt);
void kgo_trim_later(struct kgo_runtime *rt);
void kgo_trim_all(struct kgo_runtime *rt);
int kgo_shrinker_init(void);
void kgo_shrinker_exit(void);

#endif /* _KGO_SCHED_SCHED_H */
