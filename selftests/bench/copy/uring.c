// SPDX-License-Identifier: GPL-2.0
/*
 * Copies one connection at a time back to itself, with io_uring receives and
 * sends. Its splice would run on a worker thread.
 */
#include <liburing.h>
#include <unistd.h>

#include "../echo/net.h"

static char buf[256 << 10];
static struct io_uring ring;

/* Run the one request that is queued. */
static int run(void)
{
	struct io_uring_cqe *cqe;
	int res;

	check(io_uring_submit_and_wait(&ring, 1), "submit");
	check(io_uring_wait_cqe(&ring, &cqe), "wait");
	res = cqe->res;
	io_uring_cqe_seen(&ring, cqe);
	return res;
}

static void copy(int fd)
{
	int len;

	do {
		io_uring_prep_recv(io_uring_get_sqe(&ring), fd, buf, sizeof(buf), 0);
		len = run();
		if (len <= 0)
			return;
		io_uring_prep_send(io_uring_get_sqe(&ring), fd, buf, len,
				   MSG_WAITALL | MSG_NOSIGNAL);
	} while (run() == len);
}

int main(int argc, char **argv)
{
	int listener = net_listen(argc, argv);

	check(io_uring_queue_init(2, &ring, IORING_SETUP_SINGLE_ISSUER |
				  IORING_SETUP_DEFER_TASKRUN), "io_uring_queue_init");
	for (;;) {
		int fd;

		io_uring_prep_accept(io_uring_get_sqe(&ring), listener, NULL, NULL, 0);
		fd = check(run(), "accept");
		copy(fd);
		close(fd);
	}
}
