// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for the calls that start, steer and end a goroutine. */
#include "runtime.h"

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

static const struct bench_row rows[] = {
	{ "join", join_row },
	{ "group", group_row },
	{}
};

const struct bench_group bench_control = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
