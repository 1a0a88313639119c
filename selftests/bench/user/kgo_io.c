// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows for sockets and files. */
#include "../files.h"
#include "ring.h"

static char blocks[READ_DEPTH][READ_SIZE] __attribute__((aligned(READ_SIZE)));
static int64_t disk;

static long pass_messages(struct files files, long count)
{
	return write_and_read(kgo_op_write(files.out, blocks[0], 64),
			      kgo_op_read(files.in, blocks[1], 64), count);
}

long ring_udp(long count)
{
	return pass_messages(open_udp(kgo), count);
}

long ring_pipe(long count)
{
	return pass_messages(open_pipe(kgo), count);
}

void ring_cached_setup(unsigned int procs)
{
	ring_setup(procs);
	disk = open_cached(kgo).in;
}

void ring_direct_setup(unsigned int procs)
{
	ring_setup(procs);
	disk = open_direct(kgo).in;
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
