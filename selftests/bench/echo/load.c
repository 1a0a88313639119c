// SPDX-License-Identifier: GPL-2.0
/* The load for the echo case. Prints the nanoseconds taken and the requests made. */
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "net.h"

#define NR_CONNS	64
#define MSG_SIZE	64
#define TIMEOUT_MS	10000

struct conn {
	int fd;
	size_t echoed;
	char msg[MSG_SIZE];
};

/* Messages differ, so that a stale or misdirected reply is noticed. */
static void conn_request(struct conn *conn, long serial)
{
	for (size_t i = 0; i < MSG_SIZE; i += sizeof(serial)) {
		long word = serial * MSG_SIZE + i;

		memcpy(conn->msg + i, &word, sizeof(word));
	}
	conn->echoed = 0;
	if (send(conn->fd, conn->msg, MSG_SIZE, MSG_NOSIGNAL) != MSG_SIZE)
		err(1, "send");
}

/* Returns the bytes of the reply that are still to come. */
static size_t conn_receive(struct conn *conn)
{
	char buf[MSG_SIZE + 1];
	ssize_t len = recv(conn->fd, buf, sizeof(buf), 0);

	if (len < 0)
		err(1, "recv");
	if (!len)
		errx(1, "the server closed a connection");
	if (conn->echoed + len > MSG_SIZE || memcmp(buf, conn->msg + conn->echoed, len))
		errx(1, "a reply differs from its request");
	conn->echoed += len;
	return MSG_SIZE - conn->echoed;
}

int main(int argc, char **argv)
{
	int epoll_fd = epoll_create1(0);
	long count, sent = 0, done = 0;
	struct conn conns[NR_CONNS];
	long long start;

	if (argc != 3)
		errx(1, "usage: bench-echo-load HOST:PORT COUNT");
	count = parse_count(argv[2]);
	for (int i = 0; i < NR_CONNS; i++) {
		conns[i].fd = net_connect(argv[1]);
		net_watch(epoll_fd, conns[i].fd, i);
	}

	start = now_ns();
	for (; sent < NR_CONNS; sent++)
		conn_request(&conns[sent], sent);
	while (done < sent) {
		struct epoll_event events[NR_CONNS];
		int ready = epoll_wait(epoll_fd, events, NR_CONNS, TIMEOUT_MS);

		if (!ready)
			errx(1, "the server stopped replying");
		for (int i = 0; i < ready; i++) {
			struct conn *conn = &conns[events[i].data.u32];

			if (conn_receive(conn))
				continue;
			done++;
			if (sent < count)
				conn_request(conn, sent++);
		}
	}
	printf("%lld %ld\n", now_ns() - start, done);
	return 0;
}
