// SPDX-License-Identifier: GPL-2.0
#include "runtime.h"

#include <linux/err.h>

struct kgo_runtime *bench_rt;
struct kgo_group *bench_tasks;
bool bench_compact;
struct kgo_runtime_stats bench_last_stats;

int bench_kgo_setup(struct bench *b)
{
	bench_compact = false;
	bench_rt = kgo_runtime_create(&(struct kgo_runtime_opts){ .maxprocs = b->procs });
	return PTR_ERR_OR_ZERO(bench_rt);
}

int bench_compact_setup(struct bench *b)
{
	int err = bench_kgo_setup(b);

	bench_compact = true;
	return err;
}

void bench_kgo_teardown(void)
{
	kgo_runtime_stats(bench_rt, &bench_last_stats);
	kgo_runtime_destroy(bench_rt);
}

long bench_kgo_run(kgo_fn_t fn, struct bench *b)
{
	struct kgo_group *root = kgo_runtime_root(bench_rt);
	struct kgo_g *g;
	long result;
	int err;

	bench_tasks = kgo_group_create(root, NULL);
	if (IS_ERR(bench_tasks))
		return PTR_ERR(bench_tasks);
	err = kgo_spawn_with(root, fn, b, &(struct kgo_spawn_opts){ .handle = &g });
	if (!err) {
		err = kgo_join(g, &result, KGO_FOREVER);
		kgo_g_put(g);
	}
	/* After a signal the goroutine still uses the group, which then ends with the runtime. */
	return err ?: kgo_group_destroy(bench_tasks) ?: result;
}

long bench_empty(void *unused)
{
	return 0;
}

int bench_spawn_and_wait(kgo_fn_t fn, void *arg, long count)
{
	int err = 0;

	while (count-- && !err)
		err = bench_spawn(fn, arg);
	return err ?: kgo_group_wait(bench_tasks, KGO_FOREVER) ?: kgo_group_error(bench_tasks);
}
