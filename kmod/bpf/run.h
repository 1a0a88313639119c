/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A BPF program that runs as a goroutine, and what every kfunc does first.
 *
 * A kfunc finds its goroutine through "current", and every object through that
 * goroutine's runtime, so no argument can reach another's. Memory that it is given
 * may be a map's, which others write: it reads what it must check only once.
 */
#ifndef _KGO_BPF_RUN_H
#define _KGO_BPF_RUN_H

#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/kgo_bpf.h>
#include <linux/percpu-refcount.h>
#include <linux/rcupdate_trace.h>
#include <linux/uio.h>

#include "sched/safepoint.h"
#include "user/user.h"

#define KGO_BPF_CACHED 4	/* handles that a goroutine keeps at hand; a power of two */

/* An admitted program, registered in one runtime. Constant, but for @links and @spawned. */
struct kgo_bpf_body {
	struct kgo_body body;
	struct bpf_prog *prog;
	struct kgo_user *user;		/* outlasts every goroutine that runs this */
	struct llist_head links;	/* only grows; see spawn.c */
	struct percpu_ref spawned;	/* goroutines that BPF spawned, and one for @body */
	bool guarded;			/* see kgo_bpf_enter() */
	unsigned int nr_globals;
	struct kvec globals[];		/* its literals and global variables */
};

static __always_inline struct kgo_bpf_body *kgo_bpf_body_of(struct kgo_body *common)
{
	return container_of(common, struct kgo_bpf_body, body);
}

struct kgo_bpf_buf {
	struct kgo_buf buf;	/* with a reference to its file */
	u64 handle;		/* of that file */
};

/* Memory that strings may refer to. A free one is all zeroes. */
struct kgo_bpf_block {
	char *data;
	u32 size;
	bool is_buf;
	union {
		u64 key;			/* of a variable */
		struct kgo_bpf_buf *buf;	/* whose input this is */
	};
};

/* What most short goroutines never need. */
struct kgo_bpf_extras {
	struct kgo_bpf_block blocks[KGO_BPF_BLOCKS_MAX];
	unsigned int nr_blocks;		/* that have ever been used */
	struct kgo_bpf_select *select;
	struct kgo_handle *name;	/* its id */
	unsigned int nr_held;
	u8 held_as[KGO_BPF_HELD_MAX];	/* enum kgo_bpf_lock_kind */
	struct kgo_handle *held[KGO_BPF_HELD_MAX];
};

/* On the goroutine's stack, and for it alone. */
struct kgo_bpf_run {
	struct kgo_bpf_body *body;
	u64 user_data;
	struct kgo_bpf_extras *extras;
	struct kgo_handle *cached[KGO_BPF_CACHED];	/* a reference, or kgo_bpf_no_handle */
	u32 work;					/* see kgo_bpf_charge() */
	bool guarded;					/* the body's */
	bool untidy;					/* it has @extras or @cached */
	bool spent;					/* it was cancelled at a rest */
	bool lost_case;					/* of its next select, for want of memory */
};

/* The caller's run, or NULL if its program was not started by kgo. */
static __always_inline struct kgo_bpf_run *kgo_bpf_self(void)
{
	const struct kgo_g *g = kgo_current_g();

	/* A timer's callback may have interrupted a goroutine that is none of its business. */
	return g && in_task() ? g->bpf : NULL;
}

/*
 * The goroutine whose program calls, if a safe point would do nothing; or NULL. Admission
 * rules out all that kgo_safe_point() tests beyond kgo_check(), but for credentials.
 * Those matter only to I/O, which follows them itself.
 */
static __always_inline struct kgo_g *kgo_bpf_quiet_g(void)
{
	struct kgo_g *g = kgo_quiet_g(current, 0);

	return g && g->bpf ? g : NULL;
}

/*
 * The kernel's helpers expect a sleepable program to stay on its CPU, in an RCU
 * section. Both belong to the thread, so a goroutine gives them up whenever it
 * might park; admission is what makes that safe. kgo's own kfuncs need neither,
 * so a program that calls no helper is not guarded at all.
 */
static __always_inline void kgo_bpf_enter(void)
{
	rcu_read_lock_trace();
	migrate_disable();
}

static __always_inline void kgo_bpf_leave(void)
{
	migrate_enable();
	rcu_read_unlock_trace();
}

/* Evaluate @call, which may park or wait for long. */
#define kgo_bpf_may_park(run, call)	\
({					\
	typeof(call) __ret;		\
					\
	if ((run)->guarded) {		\
		kgo_bpf_leave();	\
		__ret = (call);		\
		kgo_bpf_enter();	\
	} else {			\
		__ret = (call);		\
	}				\
	__ret;				\
})

/* run.c */
extern struct kgo_handle kgo_bpf_no_handle;
void kgo_bpf_tidy(struct kgo_bpf_run *run);
long kgo_bpf_call(struct kgo_body *body, struct kgo_args *args);
struct kgo_bpf_extras *kgo_bpf_extras(struct kgo_bpf_run *run);
struct kgo_handle *kgo_bpf_handle_slow(struct kgo_bpf_run *run, u64 id,
				       const struct kgo_handle_type *type);

static __always_inline long kgo_bpf_execute(struct kgo_g *g, struct kgo_bpf_body *body,
					    u64 user_data, struct kgo_bpf_args *args)
{
	const struct bpf_prog *prog = body->prog;
	struct kgo_bpf_run run __uninitialized;

	/* One by one, since a compiler clears this much with a slow string instruction. */
	run.body = body;
	run.user_data = user_data;
	run.extras = NULL;
	for (int i = 0; i < KGO_BPF_CACHED; i++)
		run.cached[i] = &kgo_bpf_no_handle;
	run.work = 0;
	run.guarded = body->guarded;
	run.untidy = false;
	run.spent = false;
	run.lost_case = false;
	g->bpf = &run;
	/* Not bpf_prog_run(), whose statistics are per CPU, and would count time parked. */
	if (run.guarded)
		kgo_bpf_enter();
	prog->bpf_func(args, prog->insnsi);
	if (run.guarded)
		kgo_bpf_leave();
	g->bpf = NULL;
	if (run.untidy)
		kgo_bpf_tidy(&run);
	return args->result;
}

/* The cached handle that @id would be. */
static __always_inline struct kgo_handle *kgo_bpf_slot(const struct kgo_bpf_run *run, u64 id)
{
	return run->cached[id % KGO_BPF_CACHED];
}

static __always_inline struct kgo_handle *kgo_bpf_cached(struct kgo_bpf_run *run, u64 id,
							 const struct kgo_handle_type *type)
{
	struct kgo_handle *handle = kgo_bpf_slot(run, id);

	return likely(kgo_handle_is(handle, id, type)) ? handle : NULL;
}

/*
 * As kgo_handle_get(), but the reference is the goroutine's, and lasts until its
 * next look-up. So a loop over a few handles writes nothing that others share.
 * Fails with -EPERM if @run is NULL.
 */
static __always_inline struct kgo_handle *kgo_bpf_handle(struct kgo_bpf_run *run, u64 id,
							 const struct kgo_handle_type *type)
{
	if (unlikely(!run))
		return ERR_PTR(-EPERM);
	return kgo_bpf_cached(run, id, type) ?: kgo_bpf_handle_slow(run, id, type);
}

/* What a goroutine has left behind when its program returns, by buf.c, lock.c and select.c. */
int kgo_bpf_buf_end(struct kgo_bpf_block *block);
void kgo_bpf_locks_end(struct kgo_bpf_extras *extras);
void kgo_bpf_select_end(struct kgo_bpf_select *select);

/* spawn.c */
void kgo_bpf_links_free(struct kgo_bpf_body *body);

#endif /* _KGO_BPF_RUN_H */
