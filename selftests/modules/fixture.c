// SPDX-License-Identifier: GPL-2.0
/* The runtime and the group of a case, and ways to run code in them. */
#include "kgo_test.h"

#include <linux/delay.h>

#define PAUSE_US 1000

static struct kgo_runtime *runtime;
static struct kgo_group *group;
static enum kgo_test_caller body_caller;

static void destroy_runtime(void *rt)
{
	kgo_runtime_destroy(rt);
	if (rt == runtime) {
		runtime = NULL;
		group = NULL;
	}
}

struct kgo_runtime *kgo_test_make_runtime(const struct kgo_runtime_opts *opts)
{
	struct kgo_runtime *rt = kgo_runtime_create(opts);

	if (IS_ERR(rt))
		return rt;

	if (!runtime)
		runtime = rt;
	kgo_test_defer(destroy_runtime, rt);
	return rt;
}

struct kgo_runtime *kgo_test_runtime(void)
{
	/* Callers do not check: let a case that has failed finish elsewhere. */
	if (!runtime && !EXPECT_PTR(kgo_test_make_runtime(NULL)))
		return kgo_runtime_shared();
	return runtime;
}

struct kgo_group *kgo_test_group(void)
{
	struct kgo_group *root, *made;

	if (group)
		return group;

	root = kgo_runtime_root(kgo_test_runtime());
	made = kgo_group_create(root, NULL);
	if (!EXPECT_PTR(made))
		return root;
	group = made;
	return group;
}

bool kgo_test_pause(ktime_t deadline)
{
	if (kgo_self()) {
		kgo_shield();
		kgo_sleep(PAUSE_US * NSEC_PER_USEC);
		kgo_unshield();
	} else {
		usleep_range(PAUSE_US, 2 * PAUSE_US);
	}
	return ktime_before(ktime_get(), deadline) && !kgo_test_is_over();
}

long kgo_test_run_as(enum kgo_test_caller caller, kgo_fn_t fn, void *arg)
{
	struct kgo_g *g;
	struct kgo_spawn_opts opts = { .compact = caller == KGO_TEST_COMPACT, .handle = &g };
	long result = -ETIMEDOUT;

	/* Made here, so that the function can ask for it in any context. */
	kgo_test_group();
	if (caller == KGO_TEST_THREAD)
		return fn(arg);

	/* Beside the case's group, so that the function can wait for that or cancel it. */
	if (!EXPECT_EQ(kgo_spawn_with(kgo_runtime_root(kgo_test_runtime()), fn, arg, &opts), 0))
		return -ECHILD;

	/* Outlast the function's own hang guard, whose message says more. */
	EXPECT_EQ(kgo_join(g, &result, ktime_add_ms(kgo_test_deadline(), 30 * MSEC_PER_SEC)), 0);
	kgo_g_put(g);
	return result;
}

static long call_body(void *arg)
{
	void (*body)(void) = arg;

	body();
	return 0;
}

void kgo_test_run_body(enum kgo_test_caller caller, void (*body)(void))
{
	body_caller = caller;
	kgo_test_run_as(caller, call_body, body);
	body_caller = KGO_TEST_THREAD;
}

enum kgo_test_caller kgo_test_caller(void)
{
	return body_caller;
}
