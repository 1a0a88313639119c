/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KGO_BENCH_H
#define KGO_BENCH_H

#include <linux/errno.h>
#include <linux/minmax.h>
#include <linux/types.h>

/**
 * struct bench - one measurement
 * @procs: the Ps, or CPUs, to work on
 * @count: the operations asked for
 * @size: the size of the case; what that means is up to the row
 * @amount: set by a row that measures something other than its own duration,
 *	such as bytes or a percentile. It is divided by what the row returns.
 */
struct bench {
	unsigned int procs;
	long count;
	long size;
	s64 amount;
};

/* Each of @b->size tasks' part of the count: at least a few, however many they are. */
static inline long bench_share(const struct bench *b)
{
	return max(b->count / b->size, 4L);
}

/* The error for a call whose result is not what its row needs. */
static inline int bench_expect(bool ok)
{
	return ok ? 0 : -EILSEQ;
}

/**
 * struct bench_row - one case of an implementation
 * @name: the case
 * @run: called to warm up and again to be timed, in process context. Returns
 *	the operations done, or a negative errno.
 */
struct bench_row {
	const char *name;
	long (*run)(struct bench *b);
};

/**
 * struct bench_group - rows of one implementation
 * @impl: its name, which several groups may share
 * @setup: optional and untimed; makes what the warm-up is to leave warm
 * @teardown: optional; undoes a successful @setup
 * @rows: ends with an empty row
 *
 * Measurements never overlap, so a group may keep its state in static storage.
 */
struct bench_group {
	const char *impl;
	int (*setup)(struct bench *b);
	void (*teardown)(void);
	const struct bench_row *rows;
};

extern const struct bench_group bench_calls;
extern const struct bench_group bench_control;
extern const struct bench_group bench_io;
extern const struct bench_group bench_kthread;
extern const struct bench_group bench_locks;
extern const struct bench_group bench_read;
extern const struct bench_group bench_sched;
extern const struct bench_group bench_sched_compact;
extern const struct bench_group bench_sync;
extern const struct bench_group bench_sync_compact;
extern const struct bench_group bench_workqueue;

extern const struct file_operations bench_echo_fops;

#endif /* KGO_BENCH_H */
