// SPDX-License-Identifier: GPL-2.0
/*
 * The load for the echo cases and for connect. Prints the nanoseconds taken and the
 * requests made; or, for echo-p99, that percentile of their times, and 1.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "net.h"

#define USUAL_BYTES	64
#define BYTES_CONNS	4	/* for echo-bytes */
#define MAX_EVENTS	64
#define TIMEOUT_MS	60000

/* Each message starts elsewhere in this, so that a stale or misdirected reply is noticed. */
#define OFFSETS		65521
static char *noise;
static size_t msg_size = USUAL_BYTES;
static int epoll_fd;

struct conn {
	int fd;
	bool wants_room;
	const char *msg;
	size_t sent, echoed;
	long long asked_at;
};

static void conn_send(struct conn *conn, unsigned int index)
{
	ssize_t len = send(conn->fd, conn->msg + conn->sent, msg_size - conn->sent,
			   MSG_NOSIGNAL | MSG_DONTWAIT);
	struct epoll_event event = { .data.u32 = index };
	bool wanted_room = conn->wants_room;

	if (len < 0 && errno != EAGAIN)
		err(1, "send");
	conn->sent += MAX(len, 0);
	conn->wants_room = conn->sent < msg_size;
	if (conn->wants_room == wanted_room)
		return;
	event.events = conn->wants_room ? EPOLLIN | EPOLLOUT : EPOLLIN;
	if (epoll_ctl(epoll_fd, EPOLL_CTL_MOD, conn->fd, &event))
		err(1, "epoll_ctl");
}

static void conn_request(struct conn *conn, unsigned int index, long serial)
{
	conn->msg = noise + serial % OFFSETS;
	conn->sent = 0;
	conn->echoed = 0;
	conn_send(conn, index);
}

/* Returns the bytes of the reply that are still to come. */
static size_t conn_receive(struct conn *conn)
{
	static char buf[65536];
	ssize_t len = recv(conn->fd, buf, sizeof(buf), 0);

	if (len < 0)
		err(1, "recv");
	if (!len)
		errx(1, "the server closed a connection");
	if (conn->echoed + len > conn->sent || memcmp(buf, conn->msg + conn->echoed, len))
		errx(1, "a reply differs from its request");
	conn->echoed += len;
	return msg_size - conn->echoed;
}

/* Returns the time taken. @delays may be NULL, which spares the clock. */
static long long exchange(const char *address, int nr_conns, long count, long *delays)
{
	struct conn *conns = must_alloc(nr_conns, sizeof(*conns));
	long sent = 0, done = 0;
	long long start;

	for (int i = 0; i < nr_conns; i++) {
		conns[i].fd = net_connect(address);
		net_watch(epoll_fd, conns[i].fd, i);
	}

	start = now_ns();
	for (; sent < nr_conns; sent++) {
		conns[sent].asked_at = delays ? now_ns() : 0;
		conn_request(&conns[sent], sent, sent);
	}
	while (done < count) {
		struct epoll_event events[MAX_EVENTS];
		int ready = epoll_wait(epoll_fd, events, MAX_EVENTS, TIMEOUT_MS);

		if (!ready)
			errx(1, "the server stopped replying");
		for (int i = 0; i < ready; i++) {
			unsigned int index = events[i].data.u32;
			struct conn *conn = &conns[index];

			if (events[i].events & EPOLLOUT)
				conn_send(conn, index);
			if (events[i].events == EPOLLOUT || conn_receive(conn))
				continue;
			if (delays) {
				delays[done] = now_ns() - conn->asked_at;
				conn->asked_at += delays[done];
			}
			done++;
			if (sent < count)
				conn_request(conn, index, sent++);
		}
	}
	return now_ns() - start;
}

static long long connect_in_turn(const char *address, long count)
{
	long long start = now_ns();

	for (long i = 0; i < count; i++) {
		struct conn conn = { .fd = net_connect(address) };

		conn_request(&conn, 0, i);
		while (conn_receive(&conn))
			;
		close(conn.fd);
	}
	return now_ns() - start;
}

int main(int argc, char **argv)
{
	long count, nr_conns, *delays = NULL;
	long long amount;

	if (argc != 5)
		errx(1, "usage: bench-echo-load HOST:PORT COUNT CASE SIZE");
	count = parse_count(argv[2]);
	nr_conns = parse_count(argv[4]);
	if (!strcmp(argv[3], "echo-bytes")) {
		msg_size = nr_conns;
		nr_conns = BYTES_CONNS;
		/* The count is for messages of up to 32 KiB. */
		count = count * 32768 / MAX(msg_size, 32768);
	}
	count = MAX(count, nr_conns);
	if (!strcmp(argv[3], "echo-p99"))
		delays = must_alloc(count, sizeof(*delays));
	noise = must_alloc(OFFSETS + msg_size, 1);
	for (size_t i = 0; i < OFFSETS + msg_size; i++)
		noise[i] = i * 2654435761U >> 24;
	epoll_fd = epoll_create1(0);

	amount = strcmp(argv[3], "connect") ? exchange(argv[1], nr_conns, count, delays) :
					      connect_in_turn(argv[1], count);
	if (delays)
		printf("%ld 1\n", percentile(delays, count, 99));
	else
		printf("%lld %ld\n", amount, count);
	return 0;
}
