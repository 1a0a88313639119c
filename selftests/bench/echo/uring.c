// SPDX-License-Identifier: GPL-2.0
/*
 * An echo server on io_uring, with multishot receives into a ring of provided
 * buffers and deferred task work. The load has one message in flight per
 * connection, so sends need no ordering and the buffers never run out.
 */
#include <liburing.h>
#include <unistd.h>

#include "net.h"

#define NR_BUFS		256
#define BUF_GROUP	0

enum op { OP_ACCEPT, OP_RECV, OP_SEND };

/* What a completion is for: the request's user_data. */
union tag {
	struct {
		int fd;
		__u16 op;
		__u16 buf;
	};
	__u64 data;
};

static char bufs[NR_BUFS][ECHO_BUF_SIZE];
static struct io_uring_buf_ring *buf_ring;
static struct io_uring ring;

static void buf_provide(unsigned int buf)
{
	io_uring_buf_ring_add(buf_ring, bufs[buf], ECHO_BUF_SIZE, buf,
			      io_uring_buf_ring_mask(NR_BUFS), 0);
	io_uring_buf_ring_advance(buf_ring, 1);
}

static void bufs_register(void)
{
	struct io_uring_buf_reg reg = { .ring_entries = NR_BUFS, .bgid = BUF_GROUP };

	check(-posix_memalign((void **)&buf_ring, getpagesize(),
			      NR_BUFS * sizeof(struct io_uring_buf)), "buffer ring");
	io_uring_buf_ring_init(buf_ring);
	reg.ring_addr = (unsigned long)buf_ring;
	check(io_uring_register_buf_ring(&ring, &reg, 0), "buffer ring");
	for (int i = 0; i < NR_BUFS; i++)
		buf_provide(i);
}

static void queue(enum op op, int fd, unsigned int buf, size_t len)
{
	union tag tag = { .fd = fd, .op = op, .buf = buf };
	struct io_uring_sqe *sqe;

	while (!(sqe = io_uring_get_sqe(&ring)))
		check(io_uring_submit(&ring), "submit");

	switch (op) {
	case OP_ACCEPT:
		io_uring_prep_multishot_accept(sqe, fd, NULL, NULL, 0);
		break;
	case OP_RECV:
		io_uring_prep_recv_multishot(sqe, fd, NULL, 0, 0);
		io_uring_sqe_set_flags(sqe, IOSQE_BUFFER_SELECT);
		sqe->buf_group = BUF_GROUP;
		break;
	case OP_SEND:
		io_uring_prep_send(sqe, fd, bufs[buf], len, MSG_WAITALL | MSG_NOSIGNAL);
		break;
	}
	io_uring_sqe_set_data64(sqe, tag.data);
}

static void handle(const struct io_uring_cqe *cqe)
{
	union tag tag = { .data = cqe->user_data };

	switch (tag.op) {
	case OP_ACCEPT:
		queue(OP_RECV, check(cqe->res, "accept"), 0, 0);
		break;
	case OP_RECV:
		if (cqe->res <= 0) {
			close(tag.fd);
			return;
		}
		queue(OP_SEND, tag.fd, cqe->flags >> IORING_CQE_BUFFER_SHIFT, cqe->res);
		break;
	case OP_SEND:
		buf_provide(tag.buf);
		return;
	}
	if (!(cqe->flags & IORING_CQE_F_MORE))
		queue(tag.op, tag.fd, 0, 0);
}

int main(int argc, char **argv)
{
	int listener = net_listen(argc, argv);

	check(io_uring_queue_init(NR_BUFS, &ring, IORING_SETUP_SINGLE_ISSUER |
				  IORING_SETUP_DEFER_TASKRUN), "io_uring_queue_init");
	bufs_register();
	queue(OP_ACCEPT, listener, 0, 0);
	for (;;) {
		unsigned int head, seen = 0;
		struct io_uring_cqe *cqe;

		check(io_uring_submit_and_wait(&ring, 1), "submit");
		io_uring_for_each_cqe(&ring, head, cqe) {
			handle(cqe);
			seen++;
		}
		io_uring_cq_advance(&ring, seen);
	}
}
