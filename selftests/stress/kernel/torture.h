/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Torture of the kernel API. A round plays one act: a few goroutines that end by
 * themselves, and whose books must balance even if they are cancelled, or an
 * allocation fails, at any point.
 */
#ifndef KGO_TORTURE_H
#define KGO_TORTURE_H

#include <kgo/kgo.h>

#define TASKS_MAX 512

struct round {
	struct kgo_group *group;	/* constant; its first failure cancels it */
	void *state;			/* constant; the act's own, zeroed at first */
	u32 seed;			/* constant */
	atomic_t dice;
	atomic_t nr_tasks;
	bool spawned[TASKS_MAX];	/* each is its spawner's, until the group has ended */
	atomic_t runs[TASKS_MAX];
};

struct task;
typedef long task_fn_t(const struct task *task);

/* A goroutine's argument. */
struct task {
	struct round *round;
	task_fn_t *fn;
	unsigned int number;		/* in the round */
	unsigned int arg;
	bool compact;
};

struct act {
	const char *name;
	size_t state_size;
	int (*start)(struct round *round);
	/* After the group has ended, even if @start failed. May be NULL. */
	void (*audit)(struct round *round);
};

extern const struct act spawn_act, chan_act, lock_act, timer_act, io_act;

#define expect(condition) WARN(!(condition), "kgo_torture: %s is false\n", #condition)

/* A number below @limit. */
u32 roll(struct round *round, u32 limit);

static inline bool one_in(struct round *round, u32 odds)
{
	return !roll(round, odds);
}

/* Count an operation, and give it no deadline, or one near enough to race with its wake-up. */
ktime_t soon_or_never(struct round *round);

/* Spawn a goroutine of either kind. It may wait for room in @group, and @handle may be NULL. */
int go_in(struct round *round, struct kgo_group *group, task_fn_t *fn, unsigned int arg,
	  struct kgo_g **handle);

/* Spawn @count in the round's group, with arguments from 0. */
int go(struct round *round, unsigned int count, task_fn_t *fn);

/* Give up the P in one of the many ways that there are. */
long dawdle(const struct task *task);

#endif /* KGO_TORTURE_H */
