// SPDX-License-Identifier: GPL-2.0
/* The kgo-c rows that read a disk. */
#include "runtime.h"

#include <linux/bvec.h>
#include <linux/fcntl.h>
#include <linux/gfp.h>

#include "../read.h"

/* Open for the whole measurement, since the last close empties the device's page cache. */
static struct kgo_file *cached, *direct;

struct reader {
	struct kgo_file *disk;
	long first;
	long count;
};

static long read_blocks(void *arg)
{
	const struct reader *reader = arg;
	struct bio_vec block = { .bv_page = alloc_page(GFP_KERNEL), .bv_len = READ_SIZE };
	ssize_t ret = READ_SIZE;
	struct iov_iter iter;

	if (!block.bv_page)
		return -ENOMEM;
	for (long n = reader->first; n < reader->count && ret == READ_SIZE; n += READ_DEPTH) {
		iov_iter_bvec(&iter, ITER_DEST, &block, 1, READ_SIZE);
		ret = kgo_read_iter(reader->disk, &iter, read_offset(n), KGO_FOREVER);
	}
	__free_page(block.bv_page);
	return ret < 0 || ret == READ_SIZE ? ret : -EIO;
}

static long run_readers(struct kgo_file *disk, long count)
{
	const struct kgo_spawn_opts opts = { .arg_size = sizeof(struct reader) };
	struct reader reader = { disk, 0, count };
	int err = 0;

	for (; reader.first < READ_DEPTH && !err; reader.first++)
		err = kgo_spawn_with(bench_tasks, read_blocks, &reader, &opts);
	return err ?: kgo_group_wait(bench_tasks, KGO_FOREVER) ?: count;
}

static long read_cached(void *b)
{
	return run_readers(cached, ((struct bench *)b)->count);
}

BENCH_KGO_ROW(read_cached)

static long read_direct(void *b)
{
	return run_readers(direct, ((struct bench *)b)->count);
}

BENCH_KGO_ROW(read_direct)

static int read_setup(struct bench *b)
{
	int err = bench_kgo_setup(b);

	if (err)
		return err;
	cached = kgo_open(kgo_runtime_root(bench_rt), READ_DISK, O_RDONLY, 0);
	direct = kgo_open(kgo_runtime_root(bench_rt), READ_DISK, O_RDONLY | O_DIRECT, 0);
	err = PTR_ERR_OR_ZERO(cached) ?: PTR_ERR_OR_ZERO(direct);
	if (err)
		bench_kgo_teardown();
	return err;
}

static const struct bench_row rows[] = {
	{ "read-cached", read_cached_row },
	{ "read-direct", read_direct_row },
	{}
};

const struct bench_group bench_read = {
	.impl		= "kgo-c",
	.setup		= read_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
