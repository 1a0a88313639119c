/* SPDX-License-Identifier: GPL-2.0 */
/* What a goroutine was doing at one moment, taken without stopping its runtime. */
#ifndef _KGO_DEBUG_SNAPSHOT_H
#define _KGO_DEBUG_SNAPSHOT_H

#include <linux/kallsyms.h>

#include "arch/unwind.h"
#include "sched/census.h"

#define KGO_OBJECTS_SHOWN 8

/* What a parked goroutine waits for. Zero is unknown, or none. */
struct kgo_wait_info {
	const char *reason;
	unsigned int nr_objects;		/* may be more than are shown */
	const void *objects[KGO_OBJECTS_SHOWN];	/* only to tell one from another */
	u64 holder;				/* the goroutine that it waits for */
	pid_t holder_thread;			/* or the thread, in the first pid namespace */
	unsigned long inode;			/* of a socket or a pipe */
	ktime_t deadline;
};

struct kgo_snapshot {
	u64 id;
	enum kgo_g_state state;
	bool compact;
	bool cancelled;
	int locks_held;
	unsigned long since;		/* as in struct kgo_g */
	struct kgo_wait_info wait;
	unsigned long fn;
	unsigned long spawn_site;
	struct kgo_backtrace trace;	/* empty if it has not started, or would not keep still */
};

/* A walk over one runtime's goroutines after another's, in constant memory. */
struct kgo_walk {
	struct kgo_g *cursor;
	const struct kgo_group *within;	/* if set, only goroutines in or under this group */
	bool only_with_m;		/* only those that occupy an M */
	struct kgo_snapshot snapshot;
	struct kgo_context copy;	/* of the frames; @sp is NULL if there are none */
	struct task_struct *stand_in;
};

int kgo_walk_init(struct kgo_walk *walk);
void kgo_walk_destroy(struct kgo_walk *walk);

/* Fill in walk->snapshot for the next goroutine, or return false. May sleep. */
bool kgo_walk_next(struct kgo_walk *walk);

const char *kgo_state_name(enum kgo_g_state state);
const char *kgo_symbol(char name[KSYM_SYMBOL_LEN], unsigned long address, bool is_return);

/* waits.c */
void kgo_describe_wait(struct kgo_wait_info *info, const struct kgo_g *g);

#endif /* _KGO_DEBUG_SNAPSHOT_H */
