// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for the scheduling and latency cases. */
#include "runtime.h"

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/sort.h>

#define INDEPENDENT_STEPS	50000
#define BURST_STEPS		100
#define BUSY_TASKS_PER_P	4
#define SLEEP_NS		(100 * NSEC_PER_USEC)
#define BLOCK_US		1000

static long spawn(void *arg)
{
	const struct bench *b = arg;
	long ops;
	int err = 0;

	for (ops = 0; ops < b->count && !err; ops += b->size)
		err = bench_spawn_and_wait(bench_empty, NULL, b->size);
	return err ?: ops;
}

BENCH_KGO_ROW(spawn)

static long yielder(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = bench_share(b); i && !err; i--)
		err = kgo_yield();
	return err;
}

static long yields(void *arg)
{
	const struct bench *b = arg;

	return bench_spawn_and_wait(yielder, arg, b->size) ?: bench_share(b) * b->size;
}

BENCH_KGO_ROW(yields)

static long sleeper(void *b)
{
	int err = 0;

	for (long i = bench_share(b); i && !err; i--)
		err = kgo_sleep(SLEEP_NS);
	return err;
}

static long sleeps(void *arg)
{
	const struct bench *b = arg;

	return bench_spawn_and_wait(sleeper, arg, b->size) ?: bench_share(b) * b->size;
}

BENCH_KGO_ROW(sleeps)

static void steps(unsigned int count)
{
	u64 x = 1;

	OPTIMIZER_HIDE_VAR(x);
	while (count--) {
		x ^= x << 13;
		x ^= x >> 7;
		x ^= x << 17;
	}
	barrier_data(x);
}

static long compute(void *unused)
{
	steps(INDEPENDENT_STEPS);
	return 0;
}

static long independent(void *arg)
{
	const struct bench *b = arg;

	return bench_spawn_and_wait(compute, NULL, b->count) ?: b->count;
}

BENCH_KGO_ROW(independent)

static int compare(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

/* Report a percentile of b->count samples, each of which is a duration or an errno. */
static long percentile(struct bench *b, s64 (*sample)(void), unsigned int percent)
{
	s64 *samples = kvmalloc_array(b->count, sizeof(*samples), GFP_KERNEL);
	long ret = 1;

	if (!samples)
		return -ENOMEM;
	for (long i = 0; i < b->count && ret > 0; i++) {
		samples[i] = sample();
		if (samples[i] < 0)
			ret = samples[i];
	}
	if (ret > 0) {
		sort(samples, b->count, sizeof(*samples), compare, NULL);
		b->amount = samples[b->count * percent / 100];
	}
	kvfree(samples);
	return ret;
}

static ktime_t started_at;

static long note_start(void *unused)
{
	started_at = ktime_get();
	return 0;
}

/* The sleep is not announced, as Go's is to its runtime: kgo has to notice it. */
static s64 handoff_sample(void)
{
	int err = bench_spawn(note_start, NULL);
	ktime_t blocked_at = ktime_get();

	fsleep(BLOCK_US);
	return err ?: kgo_group_wait(bench_tasks, KGO_FOREVER) ?: max(started_at - blocked_at, 0LL);
}

static long handoff(void *b)
{
	return percentile(b, handoff_sample, 50);
}

BENCH_KGO_ROW(handoff)

static s64 lateness_sample(void)
{
	ktime_t start = ktime_get();

	return kgo_sleep(SLEEP_NS) ?: ktime_get() - start - SLEEP_NS;
}

static long idle_p50(void *b)
{
	return percentile(b, lateness_sample, 50);
}

BENCH_KGO_ROW(idle_p50)

static long idle_p99(void *b)
{
	return percentile(b, lateness_sample, 99);
}

BENCH_KGO_ROW(idle_p99)

static long bursts(void *unused)
{
	int err;

	do {
		steps(BURST_STEPS);
		err = kgo_yield();
	} while (!err);
	return err;
}

static long busy_lateness(struct bench *b, unsigned int percent)
{
	int err = 0;

	for (unsigned int i = 0; i < b->procs * BUSY_TASKS_PER_P && !err; i++)
		err = bench_spawn(bursts, NULL);
	return err ?: percentile(b, lateness_sample, percent);
}

static long busy_p50(void *b)
{
	return busy_lateness(b, 50);
}

BENCH_KGO_ROW(busy_p50)

static long busy_p99(void *b)
{
	return busy_lateness(b, 99);
}

BENCH_KGO_ROW(busy_p99)

static const struct bench_row rows[] = {
	{ "spawn", spawn_row },
	{ "yield", yields_row },
	{ "sleep", sleeps_row },
	{ "independent", independent_row },
	{ "handoff", handoff_row },
	{ "timer-idle-p50", idle_p50_row },
	{ "timer-idle-p99", idle_p99_row },
	{ "timer-busy-p50", busy_p50_row },
	{ "timer-busy-p99", busy_p99_row },
	{}
};

const struct bench_group bench_sched = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};

static const struct bench_row compact_rows[] = {
	{ "spawn", spawn_row },
	{ "yield", yields_row },
	{ "sleep", sleeps_row },
	{}
};

const struct bench_group bench_sched_compact = {
	.impl		= "kgo-compact",
	.setup		= bench_compact_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= compact_rows,
};
