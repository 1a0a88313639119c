// SPDX-License-Identifier: GPL-2.0
/*
 * The workqueue at its cheapest: items that already exist, run on the caller's
 * CPU. Spreading empty items over two CPUs, or an unbound queue, only slows it.
 */
#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "bench.h"

static struct work_struct *works;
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
	works = kvcalloc(b->size, sizeof(*works), GFP_KERNEL);
	wq = works ? alloc_workqueue(KBUILD_MODNAME, 0, 0) : NULL;
	if (!wq) {
		kvfree(works);
		return -ENOMEM;
	}
	for (long i = 0; i < b->size; i++)
		INIT_WORK(&works[i], empty_work);
	return 0;
}

static void workqueue_teardown(void)
{
	destroy_workqueue(wq);
	kvfree(works);
}

static long workqueue_open(struct bench *b)
{
	for (long i = 0; i < b->count; i++) {
		struct workqueue_struct *other = alloc_workqueue(KBUILD_MODNAME, 0, 0);

		if (!other)
			return -ENOMEM;
		destroy_workqueue(other);
	}
	return b->count;
}

static long workqueue_spawn(struct bench *b)
{
	long ops;
	int i;

	for (ops = 0; ops < b->count; ops += b->size) {
		atomic_set(&pending, b->size);
		for (i = 0; i < b->size; i++)
			queue_work(wq, &works[i]);
		wait_for_completion(&batch_done);
	}
	return ops;
}

static const struct bench_row rows[] = {
	{ "spawn", workqueue_spawn },
	{ "open", workqueue_open },
	{}
};

const struct bench_group bench_workqueue = {
	.impl		= "workqueue",
	.setup		= workqueue_setup,
	.teardown	= workqueue_teardown,
	.rows		= rows,
};
