// SPDX-License-Identifier: GPL-2.0
/* Run a command with the kinds of file that a module cannot make for itself. */
#include <err.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "io_fds.h"

static void place(int fd, int number)
{
	if (fd < 0 || dup2(fd, number) < 0 || close(fd))
		err(1, "descriptor %d", number);
}

int main(int argc, char **argv)
{
	const struct timespec period = { .tv_nsec = 20000000 };
	sigset_t none;
	int ends[2];

	if (argc < 2)
		errx(1, "usage: io_fds COMMAND...");
	sigemptyset(&none);
	place(eventfd(0, 0), IO_FD_EVENT);
	place(timerfd_create(CLOCK_MONOTONIC, 0), IO_FD_TIMER);
	place(pipe(ends) ?: ends[0], IO_FD_PIPE);
	place(signalfd(-1, &none, 0), IO_FD_SIGNAL);
	place(epoll_create1(0), IO_FD_EPOLL);
	if (timerfd_settime(IO_FD_TIMER, 0, &(struct itimerspec){ period, period }, NULL))
		err(1, "timerfd_settime");
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
