// SPDX-License-Identifier: GPL-2.0
/*
 * The workqueue at its cheapest: items that already exist, run on the caller's
 * CPU. Spreading empty items over two CPUs, or an unbound queue, only slows it.
 */
#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/workqueue.h>

#include "bench.h"

static struct work_struct works[SPAWN_BATCH];
static struct workqueue_struct *wq;
static DECLARE_COMPLETION(batch_done);
static atomic_t pending;

static void empty_work(struct work_struct *work)
{
	if (atomic_dec_and_test(&pending))
		complete(&batch_done);
}

static int workqueue_setup(struct bench *b)
{
	int i;

	for (i = 0; i < SPAWN_BATCH; i++)
		INIT_WORK(&works[i], empty_work);
	wq = alloc_workqueue(KBUILD_MODNAME, 0, 0);
	return wq ? 0 : -ENOMEM;
}

static void workqueue_teardown(void)
{
	destroy_workqueue(wq);
}

static long workqueue_spawn(struct bench *b)
{
	long ops;
	int i;

	for (ops = 0; ops < b->count; ops += SPAWN_BATCH) {
		atomic_set(&pending, SPAWN_BATCH);
		for (i = 0; i < SPAWN_BATCH; i++)
			queue_work(wq, &works[i]);
		wait_for_completion(&batch_done);
	}
	return ops;
}

static const struct bench_row rows[] = {
	{ "spawn", workqueue_spawn },
	{}
};

const struct bench_group bench_workqueue = {
	.impl		= "workqueue",
	.setup		= workqueue_setup,
	.teardown	= workqueue_teardown,
	.rows		= rows,
};
