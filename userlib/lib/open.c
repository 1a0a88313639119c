// SPDX-License-Identifier: MIT
/* Making and ending a runtime. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "private.h"

#define DEFAULT_SQ_ENTRIES	256
#define CQES_PER_SQE		8

static size_t rings_size(const struct kgo *kgo)
{
	return KGO_RINGS_SIZE(kgo->sq_entries, kgo->cq_entries);
}

static bool is_ring_size(uint32_t entries, uint32_t max)
{
	return entries <= max && !(entries & (entries - 1));
}

static bool are_valid(const struct kgo_options *options)
{
	static const struct kgo_options zeroes;

	return is_ring_size(options->sq_entries, KGO_SQ_ENTRIES_MAX) &&
	       is_ring_size(options->cq_entries, KGO_CQ_ENTRIES_MAX) &&
	       !memcmp(options->reserved, zeroes.reserved, sizeof(zeroes.reserved));
}

static int map_rings(struct kgo *kgo, const struct kgo_options *options)
{
	char *memory;

	kgo->sq_entries = options->sq_entries ?: DEFAULT_SQ_ENTRIES;
	kgo->cq_entries = options->cq_entries ?: CQES_PER_SQE * kgo->sq_entries;
	if (kgo->cq_entries > KGO_CQ_ENTRIES_MAX)
		kgo->cq_entries = KGO_CQ_ENTRIES_MAX;

	/* Private, so that a forked child cannot take its parent's completions. */
	memory = mmap(NULL, rings_size(kgo), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return -errno;
	kgo->rings = (struct kgo_rings *)memory;
	kgo->sqes = (struct kgo_sqe *)(kgo->rings + 1);
	kgo->cqes = (struct kgo_cqe *)(memory + KGO_CQES_OFFSET(kgo->sq_entries));
	return 0;
}

static int set_up(struct kgo *kgo, const struct kgo_options *options)
{
	struct kgo_setup_args args = {
		.size = sizeof(args),
		.flags = options->flags,
		.rings = (uintptr_t)kgo->rings,
		.sq_entries = kgo->sq_entries,
		.cq_entries = kgo->cq_entries,
		.maxprocs = options->maxprocs ?: kgo_cpu_quota(),
		.max_threads = options->max_threads,
		.max_goroutines = options->max_goroutines,
		.max_handles = options->max_handles,
		.max_pinned = options->max_pinned,
		.eventfd = options->eventfd,
	};
	int err;

	kgo->fd = open("/dev/kgo", O_RDWR | O_CLOEXEC);
	if (kgo->fd < 0)
		return -errno;
	err = kgo_ioctl(kgo, KGO_IOC_SETUP, &args);
	if (err == -ENOTTY || err == -EMSGSIZE || (!err && args.ops < KGO_OP_COUNT))
		return -EPROTO;
	kgo->features = args.features;
	return err;
}

int kgo_open(struct kgo **result, const struct kgo_options *options)
{
	static const struct kgo_options defaults;
	struct kgo *kgo;
	int err;

	*result = NULL;
	options = options ?: &defaults;
	if (!are_valid(options))
		return -EINVAL;
	kgo = calloc(1, sizeof(*kgo));
	if (!kgo)
		return -ENOMEM;
	kgo->fd = -1;
	pthread_mutex_init(&kgo->queue_lock, NULL);

	err = map_rings(kgo, options) ?: set_up(kgo, options);
	if (err)
		kgo_close(kgo);
	else
		*result = kgo;
	return err;
}

const char *kgo_open_error(int err)
{
	switch (-err) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "/dev/kgo is missing: run 'modprobe kgo', or pass it into the container";
	case EACCES:
	case EPERM:
		return "/dev/kgo is forbidden: run as root, or join the group kgo; see kgo(4)";
	case EPROTO:
		return "the module does not match libkgo: reload the one built with this library";
	case ENOMEM:
		return "no memory for the runtime: raise 'ulimit -l', or ask for smaller rings";
	case EINVAL:
	case E2BIG:
		return "bad kgo_options: check the limits, and that ring sizes are powers of two";
	default:
		return strerror(-err);
	}
}

void kgo_close(struct kgo *kgo)
{
	if (!kgo)
		return;
	if (kgo->fd >= 0)
		close(kgo->fd);
	if (kgo->rings)
		munmap(kgo->rings, rings_size(kgo));
	pthread_mutex_destroy(&kgo->queue_lock);
	free(kgo);
}

int kgo_fd(const struct kgo *kgo)
{
	return kgo->fd;
}

uint64_t kgo_features(const struct kgo *kgo)
{
	return kgo->features;
}
