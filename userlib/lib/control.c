// SPDX-License-Identifier: MIT
/* The calls that are one ioctl each, and what little goes with them. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "private.h"

int64_t kgo_after(uint64_t ns)
{
	struct timespec time;
	int64_t now;

	clock_gettime(CLOCK_MONOTONIC, &time);
	now = time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
	return ns < (uint64_t)(INT64_MAX - now) ? now + (int64_t)ns : INT64_MAX;
}

static int64_t run(struct kgo *kgo, unsigned long cmd, uint32_t flags, const struct kgo_sqe *op,
		   int64_t *value)
{
	struct kgo_run_args args = { .size = sizeof(args), .flags = flags, .sqe = *op };
	int err = kgo_ioctl(kgo, cmd, &args);

	if (value)
		*value = args.value;
	return err ?: args.result;
}

int64_t kgo_call(struct kgo *kgo, struct kgo_sqe op)
{
	return run(kgo, KGO_IOC_CALL, KGO_RUN_WAIT_FOR_ROOM, &op, NULL);
}

int64_t kgo_call_value(struct kgo *kgo, struct kgo_sqe op, int64_t *value)
{
	return run(kgo, KGO_IOC_CALL, KGO_RUN_WAIT_FOR_ROOM, &op, value);
}

int64_t kgo_spawn(struct kgo *kgo, struct kgo_sqe op)
{
	return run(kgo, KGO_IOC_SPAWN, 0, &op, NULL);
}

int64_t kgo_spawn_wait(struct kgo *kgo, struct kgo_sqe op)
{
	return run(kgo, KGO_IOC_SPAWN, KGO_RUN_WAIT_FOR_ROOM, &op, NULL);
}

static int signal_goroutine(struct kgo *kgo, unsigned long cmd, int64_t id)
{
	struct kgo_id_args args = { .size = sizeof(args), .id = id };

	return kgo_ioctl(kgo, cmd, &args);
}

int kgo_park(struct kgo *kgo, int64_t id)
{
	return signal_goroutine(kgo, KGO_IOC_PARK, id);
}

int kgo_unpark(struct kgo *kgo, int64_t id)
{
	return signal_goroutine(kgo, KGO_IOC_UNPARK, id);
}

int kgo_cancel(struct kgo *kgo, int64_t id)
{
	return signal_goroutine(kgo, KGO_IOC_CANCEL, id);
}

int64_t kgo_import(struct kgo *kgo, int fd)
{
	struct kgo_fd_args args = { .size = sizeof(args), .fd = fd };

	return kgo_ioctl(kgo, KGO_IOC_IMPORT, &args) ?: (int64_t)args.handle;
}

int kgo_export(struct kgo *kgo, int64_t file)
{
	struct kgo_fd_args args = { .size = sizeof(args), .handle = file };

	return kgo_ioctl(kgo, KGO_IOC_EXPORT, &args) ?: args.fd;
}

/* Where the host allows it, connect() then waits for data to send, and the peer sees nothing. */
static void defer_syn(int fd)
{
	const int on = 1;

	setsockopt(fd, IPPROTO_TCP, TCP_FASTOPEN_CONNECT, &on, sizeof(on));
	setsockopt(fd, IPPROTO_TCP, TCP_FASTOPEN_NO_COOKIE, &on, sizeof(on));
}

int kgo_allow_dial(struct kgo *kgo, int type, const struct kgo_sockaddr *to)
{
	int fd = socket(to->addr.ss_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	int64_t ret;

	if (fd < 0)
		return -errno;
	defer_syn(fd);
	if (connect(fd, (const struct sockaddr *)&to->addr, to->len) && errno != EINPROGRESS)
		ret = -errno;
	else
		ret = kgo_import(kgo, fd);
	close(fd);
	return ret < 0 ? ret : kgo_call(kgo, kgo_op_close(ret));
}

int kgo_lookup(struct kgo *kgo, const char *name)
{
	struct kgo_lookup_args args = { .size = sizeof(args) };

	memcpy(args.name, name, strnlen(name, sizeof(args.name)));
	return kgo_ioctl(kgo, KGO_IOC_LOOKUP, &args) ?: (int)args.func;
}

int kgo_set_maxprocs(struct kgo *kgo, unsigned int maxprocs)
{
	struct kgo_maxprocs_args args = { .size = sizeof(args), .maxprocs = maxprocs };

	return kgo_ioctl(kgo, KGO_IOC_MAXPROCS, &args) ?: (int)args.previous;
}

int kgo_stats(struct kgo *kgo, struct kgo_stats_args *stats)
{
	*stats = (struct kgo_stats_args){ .size = sizeof(*stats) };
	return kgo_ioctl(kgo, KGO_IOC_STATS, stats);
}

int kgo_p_stats(struct kgo *kgo, unsigned int index, struct kgo_p_stats_args *stats)
{
	*stats = (struct kgo_p_stats_args){ .size = sizeof(*stats), .index = index };
	return kgo_ioctl(kgo, KGO_IOC_P_STATS, stats);
}
