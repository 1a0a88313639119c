// SPDX-License-Identifier: GPL-2.0
/* A kernel thread per task, with completions where Go has channels. */
#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/kthread.h>
#include <linux/numa.h>

#include "bench.h"

static DECLARE_COMPLETION(exited);
static DECLARE_COMPLETION(ping);
static DECLARE_COMPLETION(pong);

/* Start the @nth thread. Linux places it, unless it must keep to fewer CPUs. */
static int thread_start(struct bench *b, int (*fn)(void *), unsigned int nth)
{
	struct task_struct *task = kthread_create(fn, b, KBUILD_MODNAME);

	if (IS_ERR(task))
		return PTR_ERR(task);
	if (b->procs < num_online_cpus())
		kthread_bind(task, cpumask_local_spread(nth % b->procs, NUMA_NO_NODE));
	wake_up_process(task);
	return 0;
}

static int empty_thread(void *arg)
{
	kthread_complete_and_exit(&exited, 0);
}

static long kthread_spawn(struct bench *b)
{
	int started, err = 0;
	long ops;

	for (ops = 0; ops < b->count && !err; ops += b->size) {
		for (started = 0; started < b->size; started++) {
			err = thread_start(b, empty_thread, started);
			if (err)
				break;
		}
		while (started--)
			wait_for_completion(&exited);
	}
	return err ?: ops;
}

static int ping_thread(void *arg)
{
	struct bench *b = arg;
	long i;

	for (i = 0; i < b->count; i++) {
		complete(&ping);
		wait_for_completion(&pong);
	}
	kthread_complete_and_exit(&exited, 0);
}

static int pong_thread(void *arg)
{
	struct bench *b = arg;
	long i;

	for (i = 0; i < b->count; i++) {
		wait_for_completion(&ping);
		complete(&pong);
	}
	kthread_complete_and_exit(&exited, 0);
}

static long kthread_pingpong(struct bench *b)
{
	int err;

	reinit_completion(&ping);
	reinit_completion(&pong);
	err = thread_start(b, pong_thread, 0);
	if (err)
		return err;

	err = thread_start(b, ping_thread, 1);
	if (err)
		complete_all(&ping);	/* let the lone thread run out */
	else
		wait_for_completion(&exited);
	wait_for_completion(&exited);
	return err ?: b->count;
}

static const struct bench_row rows[] = {
	{ "spawn", kthread_spawn },
	{ "pingpong", kthread_pingpong },
	{}
};

const struct bench_group bench_kthread = {
	.impl	= "kthread",
	.rows	= rows,
};
