// SPDX-License-Identifier: GPL-2.0
/*
 * An echo server on epoll: one receive and one send a request. The load has one
 * small message in flight per connection, so a send never has to wait.
 */
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "net.h"

#define MAX_EVENTS	128

static void echo(int fd)
{
	char buf[ECHO_BUF_SIZE];
	ssize_t len = recv(fd, buf, sizeof(buf), 0);

	if (len <= 0 || send(fd, buf, len, MSG_NOSIGNAL) != len)
		close(fd);
}

int main(int argc, char **argv)
{
	int listener = net_listen(argc, argv);
	int epoll_fd = epoll_create1(0);

	net_watch(epoll_fd, listener, listener);
	for (;;) {
		struct epoll_event events[MAX_EVENTS];
		int ready = epoll_wait(epoll_fd, events, MAX_EVENTS, -1);

		for (int i = 0; i < ready; i++) {
			int fd = events[i].data.u32;

			if (fd != listener) {
				echo(fd);
				continue;
			}
			fd = accept(listener, NULL, NULL);
			if (fd < 0)
				err(1, "accept");
			net_watch(epoll_fd, fd, fd);
		}
	}
}
