/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_NET_H
#define BENCH_NET_H

#include "../util.h"

#define ECHO_BUF_SIZE	4096

/* These exit on failure. Their sockets, and accepted ones, have TCP_NODELAY. */
int net_listen(int argc, char **argv);
int net_connect(const char *host_port);
int net_connect_from(const char *ipv4, const char *host_port);
void net_watch(int epoll_fd, int fd, unsigned int cookie);

#endif /* BENCH_NET_H */
