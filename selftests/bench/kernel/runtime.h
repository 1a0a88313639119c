/* SPDX-License-Identifier: GPL-2.0 */
/* What all of kgo's rows share: a runtime, and a way into it. */
#ifndef KGO_BENCH_RUNTIME_H
#define KGO_BENCH_RUNTIME_H

#include <kgo/kgo.h>

#include "bench.h"

DECLARE_KGO_CHAN(word_chan, long);

extern struct kgo_runtime *bench_rt;
/* For a row's tasks. Whatever is left in it is cancelled when the row returns. */
extern struct kgo_group *bench_tasks;
extern bool bench_compact;
/* Of the runtime that was torn down last. */
extern struct kgo_runtime_stats bench_last_stats;

/* A group's setup, for impl kgo-c or kgo-compact, and its teardown. */
int bench_kgo_setup(struct bench *b);
int bench_compact_setup(struct bench *b);
void bench_kgo_teardown(void);

/* Run @fn(@b) as a goroutine outside bench_tasks, and return its result. */
long bench_kgo_run(kgo_fn_t fn, struct bench *b);

/* Define the row NAME_row, whose body is the goroutine NAME. */
#define BENCH_KGO_ROW(name) \
	static long name##_row(struct bench *b) { return bench_kgo_run(name, b); }

static inline int bench_spawn(kgo_fn_t fn, void *arg)
{
	static const struct kgo_spawn_opts compact = { .compact = true };

	return bench_compact ? kgo_spawn_with(bench_tasks, fn, arg, &compact) :
			       kgo_spawn(bench_tasks, fn, arg);
}

long bench_empty(void *unused);

/* Spawn @count tasks, and wait for all of bench_tasks. Returns the first error. */
int bench_spawn_and_wait(kgo_fn_t fn, void *arg, long count);

#endif /* KGO_BENCH_RUNTIME_H */
