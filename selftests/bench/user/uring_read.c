// SPDX-License-Identifier: GPL-2.0
/* Reads through io_uring, with a registered file and buffers. */
#include <fcntl.h>
#include <liburing.h>

#include "../read.h"
#include "bench.h"

static char blocks[READ_DEPTH][READ_SIZE] __attribute__((aligned(READ_SIZE)));
static struct io_uring ring;

static void open_disk(int flags)
{
	struct iovec memory = { blocks, sizeof(blocks) };
	int fd = open(READ_DISK, O_RDONLY | flags);

	if (fd < 0)
		err(1, READ_DISK);
	check(io_uring_queue_init(READ_DEPTH, &ring, IORING_SETUP_SINGLE_ISSUER |
				  IORING_SETUP_DEFER_TASKRUN), "io_uring_queue_init");
	check(io_uring_register_files(&ring, &fd, 1), "register files");
	check(io_uring_register_buffers(&ring, &memory, 1), "register buffers");
}

void uring_cached_setup(unsigned int procs)
{
	(void)procs;
	open_disk(0);
}

void uring_direct_setup(unsigned int procs)
{
	(void)procs;
	open_disk(O_DIRECT);
}

static void queue_read(unsigned int slot, long n)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	io_uring_prep_read_fixed(sqe, 0, blocks[slot], READ_SIZE, read_offset(n), 0);
	io_uring_sqe_set_flags(sqe, IOSQE_FIXED_FILE);
	io_uring_sqe_set_data64(sqe, slot);
}

long uring_read(long count)
{
	long queued, done = 0;

	for (queued = 0; queued < READ_DEPTH; queued++)
		queue_read(queued, queued);
	while (done < queued) {
		unsigned int head, seen = 0;
		struct io_uring_cqe *cqe;

		check(io_uring_submit_and_wait(&ring, 1), "submit");
		io_uring_for_each_cqe(&ring, head, cqe) {
			if (check(cqe->res, "read") != READ_SIZE)
				errx(1, "short read");
			if (queued < count)
				queue_read(cqe->user_data, queued++);
			seen++;
		}
		io_uring_cq_advance(&ring, seen);
		done += seen;
	}
	return done;
}
