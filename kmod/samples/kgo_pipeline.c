// SPDX-License-Identifier: GPL-2.0
/*
 * A pipeline with a pool of workers, which counts the primes below a limit:
 *
 *	generate --numbers--> test (a pool) --primes--> collect
 *
 *	insmod kgo_pipeline.ko limit=100000 workers=4 timeout_ms=500
 *
 * No stage knows about cancellation. When the deadline passes, a stage fails or
 * the module is unloaded, their channel calls fail and they return.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <kgo/kgo.h>

#include <linux/module.h>

static unsigned int limit = 10000;
module_param(limit, uint, 0444);
MODULE_PARM_DESC(limit, "Count the primes below this");

static unsigned int workers = 4;
module_param(workers, uint, 0444);
MODULE_PARM_DESC(workers, "Size of the pool");

static unsigned int timeout_ms;
module_param(timeout_ms, uint, 0444);
MODULE_PARM_DESC(timeout_ms, "Give up after this long; by default never");

DECLARE_KGO_CHAN(number_chan, unsigned int);

static struct kgo_group *pipeline;
static struct number_chan *numbers, *primes;

static long generate(void *unused)
{
	int err = 0;

	for (unsigned int n = 2; n < limit && !err; n++)
		err = kgo_chan_send(numbers, n, KGO_FOREVER);
	return err ?: kgo_chan_close(numbers);
}

static bool is_prime(unsigned int n)
{
	for (unsigned int d = 2; d <= n / d; d++)
		if (n % d == 0)
			return false;
	return true;
}

static long test(void *unused)
{
	unsigned int n;
	int err;

	do {
		err = kgo_chan_recv(numbers, &n, KGO_FOREVER);
		if (!err && is_prime(n))
			err = kgo_chan_send(primes, n, KGO_FOREVER);
	} while (!err);
	return err == -EPIPE ? 0 : err;
}

/* The workers have a group of their own, so that this can wait for the last of them. */
static long run_pool(void *unused)
{
	struct kgo_group *pool = kgo_group_create(pipeline, NULL);
	int err = PTR_ERR_OR_ZERO(pool);

	for (unsigned int i = 0; i < workers && !err; i++)
		err = kgo_spawn(pool, test, NULL);
	return err ?: kgo_group_wait(pool, KGO_FOREVER) ?: kgo_group_error(pool) ?:
	       kgo_chan_close(primes);
}

static long collect(void *unused)
{
	unsigned int count = 0;
	int err;

	while (!(err = kgo_chan_recv(primes, NULL, KGO_FOREVER)))
		count++;
	if (err == -EPIPE)
		pr_info("%u primes below %u\n", count, limit);
	else if (kgo_group_cancelled(pipeline) == -ETIMEDOUT)
		pr_info("timed out after %u primes\n", count);
	else
		pr_info("stopped after %u primes\n", count);
	return 0;
}

static int __init start(void)
{
	numbers = kgo_chan_make(number_chan, pipeline, 64);
	primes = kgo_chan_make(number_chan, pipeline, 64);
	return PTR_ERR_OR_ZERO(numbers) ?: PTR_ERR_OR_ZERO(primes) ?:
	       kgo_spawn(pipeline, collect, NULL) ?: kgo_spawn(pipeline, run_pool, NULL) ?:
	       kgo_spawn(pipeline, generate, NULL);
}

static int __init kgo_pipeline_init(void)
{
	struct kgo_group_opts opts = { .cancel_on_error = true };
	int err;

	if (!workers)
		return -EINVAL;
	if (timeout_ms)
		opts.deadline = kgo_after((u64)timeout_ms * NSEC_PER_MSEC);
	pipeline = kgo_group_create(NULL, &opts);
	if (IS_ERR(pipeline))
		return PTR_ERR(pipeline);
	err = start();
	if (err)
		kgo_group_destroy(pipeline);
	return err;
}
module_init(kgo_pipeline_init);

/* This stops the stages, waits for them, and frees the pool and the channels. */
static void __exit kgo_pipeline_exit(void)
{
	kgo_group_destroy(pipeline);
}
module_exit(kgo_pipeline_exit);

MODULE_DESCRIPTION("kgo sample: a pipeline with a worker pool");
MODULE_LICENSE("GPL");
