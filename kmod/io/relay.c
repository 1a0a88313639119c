// SPDX-License-Identifier: GPL-2.0
/* A two-way copy: a goroutine for each direction, in a group of their own. */
#include <linux/slab.h>

#include "io/file.h"

struct direction {
	struct kgo_file *dst;
	struct kgo_file *src;
	struct kgo_copy_opts opts;
	ktime_t deadline;
};

static long relay_one_way(void *arg)
{
	struct direction *way = arg;
	int err = kgo_copy_with(way->dst, way->src, &way->opts, way->deadline);

	/*
	 * A peer that takes no more data may have sent some, such as the reason
	 * why, so the other direction runs on to its own end. Any other failure
	 * stops both.
	 */
	if (err && !(way->opts.write_failed && (err == -EPIPE || err == -ECONNRESET)))
		kgo_group_cancel(kgo_group_self());
	return err;
}

static int run_both_ways(struct direction *ways)
{
	const struct kgo_spawn_opts compact = { .compact = true };
	struct kgo_group *group = kgo_group_create(kgo_group_self(), NULL);
	int err, failure;

	if (IS_ERR(group))
		return PTR_ERR(group);
	err = kgo_spawn_with(group, relay_one_way, &ways[0], &compact) ?:
	      kgo_spawn_with(group, relay_one_way, &ways[1], &compact) ?:
	      kgo_group_wait(group, KGO_FOREVER) ?:
	      kgo_group_cancelled(group);
	failure = kgo_group_destroy(group);
	return failure ?: err;
}

s64 kgo_relay(struct kgo_file *a, struct kgo_file *b, ktime_t deadline)
{
	struct direction *ways = kcalloc(2, sizeof(*ways), GFP_KERNEL_ACCOUNT);
	s64 ret;

	if (!ways)
		return -ENOMEM;
	ways[0] = (struct direction){ kgo_file_get(a), b, { .shutdown = true }, deadline };
	ways[1] = (struct direction){ kgo_file_get(b), a, { .shutdown = true }, deadline };
	ret = kgo_safe_point() ?: run_both_ways(ways);
	if (!ret)
		ret = ways[0].opts.copied + ways[1].opts.copied;
	kgo_file_put(a);
	kgo_file_put(b);
	kfree(ways);
	return ret;
}
EXPORT_SYMBOL_GPL(kgo_relay);
