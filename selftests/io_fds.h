/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptors that io_fds opens for the I/O suite. */
#ifndef KGO_TEST_IO_FDS_H
#define KGO_TEST_IO_FDS_H

enum {
	IO_FD_EVENT = 100,
	IO_FD_TIMER,	/* ticks every 20 ms */
	IO_FD_PIPE,	/* the reading end of an empty pipe */
	IO_FD_SIGNAL,
	IO_FD_EPOLL,
};

#endif /* KGO_TEST_IO_FDS_H */
