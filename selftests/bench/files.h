/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the cases, as handles of a runtime. These exit on failure. */
#ifndef BENCH_FILES_H
#define BENCH_FILES_H

#include <fcntl.h>
#include <kgo.h>
#include <netinet/in.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "read.h"
#include "util.h"

#define MESSAGE_LEN 64

struct files {
	int64_t in, out;
	size_t message_len;
	struct sockaddr_in address;	/* of a socket */
};

static inline int64_t import(struct kgo *kgo, int fd)
{
	return check_handle(kgo_import(kgo, fd), "import");
}

/* A UDP socket that is connected to itself, or a TCP one that listens. */
static inline struct files open_socket(struct kgo *kgo, int type)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, type, 0);
	socklen_t len = sizeof(self);
	int64_t sock;

	if (bind(fd, (void *)&self, len) || getsockname(fd, (void *)&self, &len) ||
	    (type == SOCK_DGRAM ? connect(fd, (void *)&self, len) : listen(fd, SOMAXCONN)))
		err(1, "socket");
	sock = import(kgo, fd);
	return (struct files){ .in = sock, sock, MESSAGE_LEN, self };
}

static inline struct files open_udp(struct kgo *kgo)
{
	return open_socket(kgo, SOCK_DGRAM);
}

static inline struct files open_listener(struct kgo *kgo)
{
	return open_socket(kgo, SOCK_STREAM);
}

static inline struct files open_pipe(struct kgo *kgo)
{
	int fds[2];

	if (pipe(fds))
		err(1, "pipe");
	return (struct files){ .in = import(kgo, fds[0]), import(kgo, fds[1]), MESSAGE_LEN };
}

/* As a semaphore, so that each write of 1 is read on its own. */
static inline struct files open_eventfd(struct kgo *kgo)
{
	int64_t counter = import(kgo, eventfd(0, EFD_SEMAPHORE));

	return (struct files){ .in = counter, counter, sizeof(eventfd_t) };
}

static inline struct files open_scratch(struct kgo *kgo)
{
	int fd = open(SCRATCH_DIR, O_TMPFILE | O_WRONLY, 0600);

	if (fd < 0)
		err(1, SCRATCH_DIR);
	return (struct files){ .out = import(kgo, fd) };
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
