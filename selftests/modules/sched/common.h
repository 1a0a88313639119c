/* SPDX-License-Identifier: GPL-2.0 */
/* Goroutines and runtimes that the scheduler's tests are built from. */
#ifndef _KGO_TEST_SCHED_COMMON_H
#define _KGO_TEST_SCHED_COMMON_H

#include "kgo_test.h"

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/sched.h>

/* Make the case's runtime, with strict order and these options. */
#define use_runtime(...) \
	kgo_test_make_runtime(&(struct kgo_runtime_opts){ .strict_order = true, __VA_ARGS__ })

/* One field of the case's runtime's statistics, or of one P's. */
#define STAT(field)		(runtime_stats().field)
#define P_STAT(index, field)	(p_stats(index).field)

struct kgo_runtime_stats runtime_stats(void);
struct kgo_p_stats p_stats(unsigned int index);

/* EXPECT_EVENTUALLY() with no safe point and no sleep, so a goroutine keeps its P. */
#define SPIN_UNTIL(cond) ({						\
	ktime_t __guard = kgo_test_deadline();				\
	bool __held;							\
									\
	while (!(__held = (cond)) && keep_spinning(__guard))		\
		;							\
	__EXPECT_OP(__held, ==, true, "spinning until " #cond);		\
})

bool keep_spinning(ktime_t deadline);

static inline void compute_for(unsigned int microseconds)
{
	udelay(microseconds);
}

/* Spawn in kgo_test_group(). A handle is dropped when the case ends. */
void go(kgo_fn_t fn, void *arg);
void go_many(unsigned int count, bool compact, kgo_fn_t fn, void *arg);
struct kgo_g *go_handle(bool compact, kgo_fn_t fn, void *arg);

/* Wait for all of kgo_test_group(), for one result, and for a goroutine to park. */
bool wait_for_all(void);
long result_of(struct kgo_g *g);
bool wait_until_parked(struct kgo_g *g);

/* Bodies. Those that count take an atomic_t. */
long do_nothing(void *unused);
long count_run(void *counter);
long park_once(void *unused);
long park_then_count(void *counter);
long count_then_park(void *counter);
long meet_the_others(void *missing);
long check_until_cancelled(void *unused);
long yield_until_cancelled(void *unused);
long current_task_of(void *unused);

/* A goroutine that keeps its P, with no safe point, until it is released. */
struct hog {
	kgo_fn_t before, after;	/* optional; they run on that P */
	void *arg;
	int p;
	bool holding, released;
};

struct hog *start_hog(kgo_fn_t before, kgo_fn_t after, void *arg);
void release_hog(struct hog *hog);

/* A completion that is completed for all when the body returns, at the latest. */
struct completion *new_gate(void);
long block_at_gate(void *gate);

/* Goroutines that repeat a step, which must reach a safe point, until the case ends. */
struct workers;
enum worker_kind { ORDINARY, COMPACT, BOTH };

struct workers *start_workers(unsigned int count, enum worker_kind kind, int (*step)(void));
bool expect_progress(struct workers *workers);

/* Workers that between them compute, yield, sleep, block, lock their threads and spawn. */
struct workers *start_mixed_load(void);

/* Of a case's repeats, the debug kernel does a few: it is some fifty times slower. */
#define SCALED(count) ((count) / (IS_ENABLED(CONFIG_KASAN) ? 20 : 1))

/* Enough Ps to race, and few enough for an emulator with more CPUs than its host. */
static inline unsigned int some_procs(void)
{
	return min(num_online_cpus(), 4U);
}

/*
 * Files of procfs, sysfs and debugfs, for the case's own thread. When the case
 * ends, knob_set() writes @undo, or if that is NULL the value that it found.
 */
int knob_read(const char *path, char *text, size_t size);
int knob_write(const char *path, const char *text);
int knob_set(const char *path, const char *text, const char *undo);

/* The end of a slice rightly changes the order, and a slow guest can reach it anywhere. */
static inline bool use_endless_slices(void)
{
	return EXPECT_EQ(knob_set("/sys/module/kgo/parameters/slice_ms", "600000", NULL), 0);
}

/* So that a delay of up to 100 us covers all of an M's way to sleep. */
static inline void use_short_lingering(void)
{
	EXPECT_EQ(knob_set("/sys/module/kgo/parameters/linger_us", "20", NULL), 0);
}

#endif /* _KGO_TEST_SCHED_COMMON_H */
