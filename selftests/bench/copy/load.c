// SPDX-License-Identifier: GPL-2.0
/* The load for the copy case. Prints the nanoseconds taken and the blocks that came back. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "../echo/net.h"

#define BLOCK_SIZE	(64 << 10)
#define TIMEOUT_MS	10000
/* The stream repeats with a period that no buffer size divides, so a slip is noticed. */
#define PERIOD		65521
/*
 * The most that is on its way. With no bound, TCP's own windows fill. The server's
 * data then leaves when the load reads, at the load's expense, and by a varying share.
 */
#define WINDOW		(4 * BLOCK_SIZE)

static char pattern[PERIOD + BLOCK_SIZE];

static size_t moved(ssize_t ret)
{
	if (ret < 0 && errno != EAGAIN)
		err(1, "send or recv");
	if (!ret)
		errx(1, "the server closed the connection");
	return MAX(ret, 0);
}

int main(int argc, char **argv)
{
	long long start, taken, total, sent = 0, back = 0;
	static char buf[BLOCK_SIZE];
	struct pollfd conn;
	size_t len;

	if (argc != 5)
		errx(1, "usage: bench-copy-load HOST:PORT COUNT CASE SIZE");
	total = (long long)parse_count(argv[2]) * BLOCK_SIZE;
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = i < PERIOD ? random() : pattern[i - PERIOD];
	conn.fd = net_connect(argv[1]);

	start = now_ns();
	while (back < total) {
		conn.events = POLLIN | (sent < total && sent - back < WINDOW ? POLLOUT : 0);
		if (poll(&conn, 1, TIMEOUT_MS) < 1)
			errx(1, "the server stopped copying");
		if (conn.revents & POLLOUT)
			sent += moved(send(conn.fd, pattern + sent % PERIOD,
					   MIN(total - sent, BLOCK_SIZE), MSG_DONTWAIT));
		if (!(conn.revents & ~POLLOUT))
			continue;
		len = moved(recv(conn.fd, buf, sizeof(buf), MSG_DONTWAIT));
		if (memcmp(buf, pattern + back % PERIOD, len))
			errx(1, "what came back differs from what was sent");
		back += len;
	}
	taken = now_ns() - start;
	if (shutdown(conn.fd, SHUT_WR) || recv(conn.fd, buf, 1, 0) || back != total)
		errx(1, "the stream did not end where it should");
	printf("%lld %lld\n", taken, back / BLOCK_SIZE);
	return 0;
}
