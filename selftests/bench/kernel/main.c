// SPDX-License-Identifier: GPL-2.0
/*
 * The driver for rows that run in the kernel. In debugfs, kgo_bench/rows lists
 * them, and kgo_bench/run takes a request and gives the reply on the same open
 * file. Documentation/performance.rst defines both, and the workloads.
 */
#include "runtime.h"

#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>

/* A row cannot be interrupted, so bound what it may be asked. */
#define BENCH_MAX_COUNT	100000000L
#define BENCH_MAX_SIZE	1000000L

static const struct bench_group *const groups[] = {
	&bench_workqueue,
	&bench_kthread,
	&bench_read,
	&bench_calls,
	&bench_io,
	&bench_locks,
	&bench_control,
	&bench_sched,
	&bench_sched_compact,
	&bench_sync,
	&bench_sync_compact,
	NULL
};

static DEFINE_MUTEX(bench_lock);	/* one measurement at a time */
static struct dentry *bench_dir;
static struct kgo_export *report_export;

static long bench_time(const struct bench_row *row, struct bench *b, long count)
{
	u64 start = ktime_get_ns();
	long ops;

	b->count = count;
	b->amount = S64_MIN;
	ops = row->run(b);
	if (b->amount == S64_MIN)
		b->amount = ktime_get_ns() - start;
	return ops;
}

static long bench_measure(const struct bench_group *group, const struct bench_row *row,
			  struct bench *b, long warmup, long count)
{
	long ret = group->setup ? group->setup(b) : 0;

	if (ret)
		return ret;
	if (warmup)
		ret = bench_time(row, b, warmup);
	if (ret >= 0)
		ret = bench_time(row, b, count);
	if (group->teardown)
		group->teardown();
	return ret;
}

static long bench_request(const char *request, struct bench *b)
{
	const struct bench_group *const *group;
	const struct bench_row *row;
	char name[32], impl[32];
	long warmup, count;

	if (sscanf(request, "%31s %31s %u %ld %ld %ld", name, impl, &b->procs, &warmup, &count,
		   &b->size) != 6)
		return -EINVAL;
	if (!b->procs || b->procs > num_online_cpus() || b->size < 1 || b->size > BENCH_MAX_SIZE ||
	    count < 1 || count > BENCH_MAX_COUNT || warmup < 0 || warmup > count)
		return -ERANGE;

	for (group = groups; *group; group++)
		for (row = (*group)->rows; row->name; row++)
			if (!strcmp(row->name, name) && !strcmp((*group)->impl, impl))
				return bench_measure(*group, row, b, warmup, count);
	return -ENOENT;
}

static ssize_t run_write(struct file *file, const char __user *ubuf, size_t len, loff_t *pos)
{
	char *buf = simple_transaction_get(file, ubuf, len);
	struct bench b = {};
	long ops;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	if (mutex_lock_killable(&bench_lock))
		return -EINTR;
	ops = bench_request(buf, &b);
	mutex_unlock(&bench_lock);
	if (ops < 0)
		return ops;

	simple_transaction_set(file, scnprintf(buf, SIMPLE_TRANSACTION_LIMIT,
					       "%lld %ld\n", b.amount, ops));
	return len;
}

static const struct file_operations run_fops = {
	.owner		= THIS_MODULE,
	.write		= run_write,
	.read		= simple_transaction_read,
	.release	= simple_transaction_release,
};

static int rows_show(struct seq_file *m, void *unused)
{
	const struct bench_group *const *group;
	const struct bench_row *row;

	for (group = groups; *group; group++)
		for (row = (*group)->rows; row->name; row++)
			seq_printf(m, "%s %s\n", row->name, (*group)->impl);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(rows);

/* For the kgo-ring row of func. */
static long report(struct kgo_args *args)
{
	return kgo_post(args, args->arg, 0) ?: args->arg;
}

static int __init bench_init(void)
{
	report_export = kgo_export("bench_report", report);
	if (IS_ERR(report_export))
		return PTR_ERR(report_export);

	bench_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("rows", 0400, bench_dir, NULL, &rows_fops);
	debugfs_create_file("run", 0600, bench_dir, NULL, &run_fops);
	debugfs_create_file("echo", 0200, bench_dir, NULL, &bench_echo_fops);
	debugfs_create_u64("steal_tries", 0400, bench_dir, &bench_last_stats.total.steal_tries);
	debugfs_create_u64("wakeups", 0400, bench_dir, &bench_last_stats.wakeups);
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(bench_dir);
	kgo_unexport(report_export);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmarks of kgo and its peers in the kernel");
MODULE_LICENSE("GPL");
