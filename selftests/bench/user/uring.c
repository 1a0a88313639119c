// SPDX-License-Identifier: GPL-2.0
#include <liburing.h>

#include "bench.h"

static struct io_uring ring;

void uring_setup(unsigned int procs)
{
	(void)procs;	/* io_uring sizes its own pool of workers */
	check(io_uring_queue_init(bench_size, &ring, IORING_SETUP_SINGLE_ISSUER |
				  IORING_SETUP_DEFER_TASKRUN), "io_uring_queue_init");
}

long uring_ring(long count)
{
	long ops = 0;

	while (ops < count) {
		unsigned int head, seen = 0;
		struct io_uring_cqe *cqe;

		for (int i = 0; i < bench_size; i++) {
			struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

			io_uring_prep_nop(sqe);
			io_uring_sqe_set_flags(sqe, IOSQE_ASYNC);
		}
		check(io_uring_submit_and_wait(&ring, bench_size), "submit");
		io_uring_for_each_cqe(&ring, head, cqe) {
			check(cqe->res, "nop");
			seen++;
		}
		io_uring_cq_advance(&ring, seen);
		ops += seen;
	}
	return ops;
}

long uring_open(long count)
{
	for (long i = 0; i < count; i++) {
		check(io_uring_queue_init(256, &ring, 0), "io_uring_queue_init");
		io_uring_queue_exit(&ring);
	}
	return count;
}
