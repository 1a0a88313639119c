// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows. */
#include <fcntl.h>
#include <kgo.h>

#include "../read.h"
#include "bench.h"

static char blocks[READ_DEPTH][READ_SIZE] __attribute__((aligned(READ_SIZE)));
static struct kgo *kgo;
static int64_t disk;

void ring_setup(unsigned int procs)
{
	int err = kgo_open(&kgo, &(struct kgo_options){ .maxprocs = procs });

	if (err)
		errx(1, "%s", kgo_open_error(err));
}

long ring_nops(long count)
{
	struct kgo_sqe nops[RING_BATCH];
	struct kgo_cqe cqes[RING_BATCH];
	long ops = 0;

	while (ops < count) {
		int seen;

		for (int i = 0; i < RING_BATCH; i++)
			nops[i] = kgo_op_nop();
		check(kgo_queue_many(kgo, nops, RING_BATCH), "queue");
		seen = kgo_wait(kgo, cqes, RING_BATCH, RING_BATCH, KGO_DEADLINE_NONE);
		check(seen, "wait");
		for (int i = 0; i < seen; i++)
			check(cqes[i].result, "nop");
		ops += seen;
	}
	return ops;
}

static void open_disk(unsigned int procs, int flags)
{
	int fd = open(READ_DISK, O_RDONLY | flags);

	if (fd < 0)
		err(1, READ_DISK);
	ring_setup(procs);
	disk = kgo_import(kgo, fd);
	if (disk < 0)
		check(disk, "import");
}

void ring_cached_setup(unsigned int procs)
{
	open_disk(procs, 0);
}

void ring_direct_setup(unsigned int procs)
{
	open_disk(procs, O_DIRECT);
}

static void queue_read(unsigned int slot, long n)
{
	struct kgo_sqe op = kgo_op_pread(disk, blocks[slot], READ_SIZE, read_offset(n));

	op.user_data = slot;
	check(kgo_queue(kgo, op), "queue");
}

long ring_read(long count)
{
	struct kgo_cqe cqes[READ_DEPTH];
	long queued, done = 0;

	for (queued = 0; queued < READ_DEPTH; queued++)
		queue_read(queued, queued);
	while (done < queued) {
		int seen = check(kgo_wait(kgo, cqes, 1, READ_DEPTH, KGO_DEADLINE_NONE), "wait");

		for (int i = 0; i < seen; i++) {
			if (check(cqes[i].result, "read") != READ_SIZE)
				errx(1, "short read");
			if (queued < count)
				queue_read(cqes[i].user_data, queued++);
		}
		done += seen;
	}
	return done;
}
