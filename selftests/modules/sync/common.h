/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of channels, locks, timers and groups share. */
#ifndef _KGO_TEST_SYNC_COMMON_H
#define _KGO_TEST_SYNC_COMMON_H

#include "kgo_test.h"

#include <linux/sched/signal.h>

#define SOON_NS		(2 * NSEC_PER_MSEC)
#define NEVER_NS	(3600 * NSEC_PER_SEC)

DECLARE_KGO_CHAN(long_chan, long);

/* A deadline that a test waits out. */
static inline ktime_t soon(void)
{
	return kgo_after(SOON_NS);
}

/* A call that the test makes on the side, and whose result it collects. */
struct task;

/*
 * Have the same kind of caller as the body's run @fn; or, with start_as(), a
 * given kind. A goroutine is in kgo_test_group(). The task is interrupted when
 * the case ends.
 */
struct task *start(kgo_fn_t fn, void *arg);
struct task *start_as(enum kgo_test_caller caller, kgo_fn_t fn, void *arg);
/* start(), and then wait until the task blocks. */
struct task *start_blocked(kgo_fn_t fn, void *arg);

bool task_is_blocked(const struct task *task);
bool task_is_done(const struct task *task);
/* Cancel a goroutine, or signal a thread. Returns the error that its waits give. */
int interrupt(struct task *task);
/* Wait for the task's result. */
long finish(struct task *task);

/* Cycles through the kinds of caller. */
static inline enum kgo_test_caller nth_caller(unsigned int n)
{
	return n % (KGO_TEST_COMPACT + 1);
}

/* A channel, timer or nested group that lasts until the case's tasks have ended. */
struct long_chan *make_chan(size_t capacity);
struct kgo_timer *make_timer(void);
struct kgo_group *make_group(struct kgo_group *parent, const struct kgo_group_opts *opts);

/* Make the case's runtime one with a single P, which keeps to the documented order. */
void use_one_p(void);

/* Call @fn from a hard interrupt, and return its result. */
long in_interrupt_call(kgo_fn_t fn, void *arg);

/* Bodies for tasks. The first returns the element, and the last its argument. */
long recv_one(void *chan);
long send_seven(void *chan);
long sleep_forever(void *unused);
long await_tick(void *timer);
long identity(void *arg);

#endif /* _KGO_TEST_SYNC_COMMON_H */
