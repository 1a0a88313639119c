// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for the calls that start, steer and end a goroutine. */
#include "runtime.h"

#define SPAWN_DELAY_NS (10 * NSEC_PER_USEC)

static long join(void *arg)
{
	const struct bench *b = arg;
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .handle = &g };
	long result;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		err = kgo_spawn_with(bench_tasks, bench_empty, NULL, &opts);
		if (err)
			break;
		err = kgo_join(g, &result, KGO_FOREVER);
		kgo_g_put(g);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(join)

static long until_cancelled(void *unused)
{
	return kgo_park(KGO_FOREVER);
}

static long group(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		struct kgo_group *scope = kgo_group_create(bench_tasks, NULL);

		err = PTR_ERR_OR_ZERO(scope) ?: kgo_spawn(scope, until_cancelled, NULL) ?:
		      kgo_group_destroy(scope);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(group)

static struct kgo_g *sleeper;	/* only the one that is awake uses this */

static int change_places(long rounds)
{
	int err = 0;

	while (rounds-- && !err) {
		struct kgo_g *other = sleeper;

		sleeper = kgo_self();
		kgo_unpark(other);
		err = kgo_park(KGO_FOREVER);
	}
	return err;
}

static long partner(void *unused)
{
	return change_places(LONG_MAX);
}

static long park(void *arg)
{
	const struct bench *b = arg;

	sleeper = kgo_self();
	return bench_spawn(partner, NULL) ?: kgo_park(KGO_FOREVER) ?:
	       change_places(b->count / 2) ?: b->count / 2 * 2;
}

BENCH_KGO_ROW(park)

static long cancel(void *arg)
{
	const struct bench *b = arg;
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .handle = &g };
	long result;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		err = kgo_spawn_with(bench_tasks, until_cancelled, NULL, &opts);
		if (err)
			break;
		err = kgo_yield();
		kgo_cancel(g);
		err = err ?: kgo_join(g, &result, KGO_FOREVER) ?:
		      bench_expect(result == -ECANCELED);
		kgo_g_put(g);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(cancel)

static long check(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_check() ?: kgo_group_cancelled(kgo_group_self());
	return err ?: b->count;
}

BENCH_KGO_ROW(check)

static long lock_thread(void *arg)
{
	const struct bench *b = arg;

	for (long i = b->count; i; i--) {
		kgo_shield();
		kgo_lock_thread();
		kgo_unlock_thread();
		kgo_unshield();
	}
	return kgo_check() ?: b->count;
}

BENCH_KGO_ROW(lock_thread)

static long blocking(void *arg)
{
	const struct bench *b = arg;
	long ops, err = 0;

	for (ops = 0; ops < b->count && !err; ops += 2) {
		kgo_enter_blocking();
		err = kgo_exit_blocking() ?: kgo_call_blocking(bench_empty, NULL);
	}
	return err ?: ops;
}

BENCH_KGO_ROW(blocking)

static long spawn_limit(void *arg)
{
	const struct bench *b = arg;
	const struct kgo_group_opts opts = { .limit = b->size };
	struct kgo_group *few = kgo_group_create(bench_tasks, &opts);
	int err = PTR_ERR_OR_ZERO(few);

	for (long i = b->count; i && !err; i--)
		err = kgo_spawn_wait(few, bench_empty, NULL, NULL, KGO_FOREVER);
	return err ?: kgo_group_wait(few, KGO_FOREVER) ?: b->count;
}

BENCH_KGO_ROW(spawn_limit)

static long spawn_later(void *arg)
{
	const struct bench *b = arg;
	struct kgo_spawn_opts opts = {};
	int err = 0;
	long ops;

	for (ops = 0; ops < b->count && !err; ops += b->size) {
		for (long i = b->size; i && !err; i--) {
			opts.start_at = kgo_after(SPAWN_DELAY_NS);
			err = kgo_spawn_with(bench_tasks, bench_empty, NULL, &opts);
		}
		err = err ?: kgo_group_wait(bench_tasks, KGO_FOREVER);
	}
	return err ?: ops;
}

BENCH_KGO_ROW(spawn_later)

static const struct bench_row rows[] = {
	{ "join", join_row },
	{ "group", group_row },
	{ "park", park_row },
	{ "cancel", cancel_row },
	{ "check", check_row },
	{ "lock-thread", lock_thread_row },
	{ "blocking", blocking_row },
	{ "spawn-limit", spawn_limit_row },
	{ "spawn-later", spawn_later_row },
	{}
};

const struct bench_group bench_control = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
