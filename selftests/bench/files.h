/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the cases, as handles of a runtime. These exit on failure. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include <fcntl.h>
#include <kgo.h>
#include <netinet/in.h>
#include <unistd.h>

#include "read.h"
#include "util.h"

struct files {
	int64_t in, out;
};

static inline int64_t import(struct kgo *kgo, int fd)
{
	return check_handle(kgo_import(kgo, fd), "import");
}

static inline struct files open_udp(struct kgo *kgo)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t len = sizeof(self);
	int64_t sock;

	if (bind(fd, (void *)&self, len) || getsockname(fd, (void *)&self, &len) ||
	    connect(fd, (void *)&self, len))
		err(1, "UDP socket");
	sock = import(kgo, fd);
	return (struct files){ sock, sock };
}

static inline struct files open_pipe(struct kgo *kgo)
{
	int fds[2];

	if (pipe(fds))
		err(1, "pipe");
	return (struct files){ import(kgo, fds[0]), import(kgo, fds[1]) };
}

static inline struct files open_disk(struct kgo *kgo, int flags)
{
	int fd = open(READ_DISK, O_RDONLY | flags);

	if (fd < 0)
		err(1, READ_DISK);
	return (struct files){ .in = import(kgo, fd) };
}

static inline struct files open_cached(struct kgo *kgo)
{
	return open_disk(kgo, 0);
}

static inline struct files open_direct(struct kgo *kgo)
{
	return open_disk(kgo, O_DIRECT);
}

#endif /* BENCH_FILES_H */
