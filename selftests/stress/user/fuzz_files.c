// SPDX-License-Identifier: GPL-2.0
/* Files of every kind for the fuzzer to work on, most with something to read. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "fuzz_values.h"

static void offer(struct kgo *kgo, int fd)
{
	offer_value('f', kgo_import(kgo, must_sys(fd)));
	close(fd);
}

static void offer_pair(struct kgo *kgo, int reader, int writer)
{
	static const char lines[] = "12 one line\r\nand another\nand no end";

	if (!rarely(4))
		must_sys(write(writer, lines, sizeof(lines)));
	offer(kgo, reader);
	if (rarely(4))
		close(writer);
	else
		offer(kgo, writer);
}

static void offer_sockets(struct kgo *kgo)
{
	static const int families[] = { AF_INET, AF_INET, AF_INET6, AF_UNIX };
	int family = pick(families);
	int type = rarely(3) ? SOCK_DGRAM : family == AF_UNIX && rarely(2) ? SOCK_SEQPACKET :
									     SOCK_STREAM;
	struct kgo_sockaddr addr;
	int bound = bound_socket(family, type, &addr);
	int client = connected_socket(type, &addr);

	offer_address(&addr);
	if (type != SOCK_DGRAM && rarely(2)) {
		offer_pair(kgo, must_sys(accept(bound, NULL, NULL)), client);
		offer(kgo, bound);
	} else {
		offer_pair(kgo, bound, client);
	}
}

void offer_files(struct kgo *kgo)
{
	const struct itimerspec ticks = { { 0, 5 * MS }, { 0, MS } };
	int fds[2];

	switch (choose(12)) {
	case 0 ... 1:
		must_sys(pipe2(fds, rarely(8) ? O_DIRECT : 0));
		offer_pair(kgo, fds[0], fds[1]);
		break;
	case 2:
		offer(kgo, eventfd(choose(3), rarely(2) ? EFD_SEMAPHORE : 0));
		break;
	case 3:
		fds[0] = must_sys(timerfd_create(CLOCK_MONOTONIC, 0));
		must_sys(timerfd_settime(fds[0], 0, &ticks, NULL));
		offer(kgo, fds[0]);
		break;
	case 4:
		fds[0] = open("/tmp", O_TMPFILE | O_RDWR | (rarely(4) ? O_APPEND : 0), 0600);
		must_sys(ftruncate(fds[0], 20000));
		offer(kgo, fds[0]);
		break;
	case 5:
		offer(kgo, open(getenv("KGO_DISK"), choose(3) | (rarely(2) ? O_DIRECT : 0) |
						    (rarely(4) ? O_DSYNC : 0)));
		break;
	case 6:
		offer(kgo, rarely(2) ? dup(kgo_fd(kgo)) : socket(AF_INET, SOCK_STREAM, 0));
		break;
	default:
		offer_sockets(kgo);
	}
}
