/* SPDX-License-Identifier: MIT */
#ifndef LIBKGO_PRIVATE_H
#define LIBKGO_PRIVATE_H

#include <errno.h>
#include <kgo.h>
#include <pthread.h>
#include <sys/ioctl.h>

/* Constant after kgo_open(), but for what the rings hold. */
struct kgo {
	struct kgo_rings *rings;
	struct kgo_sqe *sqes;
	struct kgo_cqe *cqes;
	uint32_t sq_entries;
	uint32_t cq_entries;
	uint64_t features;
	int fd;
	pthread_mutex_t queue_lock;	/* for writing submissions and their tail */
};

static inline int kgo_ioctl(const struct kgo *kgo, unsigned long cmd, void *args)
{
	return ioctl(kgo->fd, cmd, args) ? -errno : 0;
}

#endif /* LIBKGO_PRIVATE_H */
