// SPDX-License-Identifier: GPL-2.0
/* A runtime's defaults. sched_test.sh runs the "follow" cases again with other parameters. */
#include "common.h"

#include <linux/sched/isolation.h>

static unsigned int module_parameter(const char *name)
{
	unsigned int value = 0;
	char text[64];

	snprintf(text, sizeof(text), "/sys/module/kgo/parameters/%s", name);
	if (EXPECT_EQ(knob_read(text, text, sizeof(text)), 0))
		EXPECT_EQ(kstrtouint(text, 10, &value), 0);
	return value;
}

KGO_TEST(follow_maxprocs_or_the_cpus_that_are_not_isolated)
{
	const struct cpumask *not_isolated = housekeeping_cpumask(HK_TYPE_DOMAIN);
	unsigned int cpus = cpumask_weight_and(cpu_online_mask, not_isolated);
	struct kgo_runtime_stats shared;

	kgo_runtime_stats(kgo_runtime_shared(), &shared);
	EXPECT_EQ(shared.procs, min_not_zero(module_parameter("maxprocs"), cpus));
	EXPECT_EQ(STAT(procs), shared.procs);
}

KGO_TEST(follow_a_write_to_maxprocs)
{
	struct kgo_runtime_stats shared;

	ASSERT_EQ(knob_set("/sys/module/kgo/parameters/maxprocs", "1", NULL), 0);
	kgo_runtime_stats(kgo_runtime_shared(), &shared);
	EXPECT_EQ(shared.procs, 1);
	EXPECT_EQ(STAT(procs), 1);
	EXPECT_EQ(knob_write("/sys/module/kgo/parameters/maxprocs", "many"), -EINVAL);
}

KGO_TEST(follow_max_threads)
{
	unsigned int limit = module_parameter("max_threads");
	struct completion *gate = new_gate();

	SKIP_IF(limit > 100, "needs a small max_threads");
	go_many(limit + 10, false, block_at_gate, gate);
	EXPECT_EVENTUALLY(STAT(handoffs) >= limit && STAT(threads) >= limit);
	msleep(50);
	EXPECT_EQ(STAT(threads), limit);
}

static void expect_goroutine_limit(unsigned int limit)
{
	atomic_t *runs = kgo_test_new(atomic_t);
	struct hog *hog = start_hog(NULL, NULL, NULL);

	go_many(limit - 1, true, count_run, runs);
	EXPECT_EQ(kgo_spawn(kgo_test_group(), count_run, runs), -EAGAIN);
	release_hog(hog);
	wait_for_all();
	EXPECT_EQ(atomic_read(runs), limit - 1);
	EXPECT_EQ(kgo_spawn(kgo_test_group(), count_run, runs), 0);
}

KGO_TEST(follow_max_goroutines)
{
	unsigned int limit = module_parameter("max_goroutines");

	SKIP_IF(limit > 10000, "needs a small max_goroutines");
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	expect_goroutine_limit(limit);
}

KGO_TEST(yield_to_a_limit_on_goroutines)
{
	ASSERT_PTR(use_runtime(.maxprocs = 1, .max_goroutines = 300));
	expect_goroutine_limit(300);
}

static const struct cpumask *allowed;

static int check_cpu_is_allowed(void)
{
	EXPECT_TRUE(cpumask_subset(current->cpus_ptr, allowed));
	usleep_range(100, 200);
	return kgo_yield();
}

static void expect_ms_stay_on(const struct cpumask *cpus)
{
	allowed = cpus;
	expect_progress(start_workers(8, ORDINARY, check_cpu_is_allowed));
}

KGO_TEST(leave_isolated_cpus_alone)
{
	SKIP_IF(!housekeeping_enabled(HK_TYPE_DOMAIN), "needs isolcpus=");
	expect_ms_stay_on(housekeeping_cpumask(HK_TYPE_DOMAIN));
}

KGO_TEST(respect_the_cpus_asked_for)
{
	const struct cpumask *last = cpumask_of(cpumask_last(cpu_online_mask));

	ASSERT_PTR(use_runtime(.cpus = last));
	EXPECT_EQ(STAT(procs), 1);
	EXPECT_EQ(P_STAT(0, cpu), cpumask_first(last));
	expect_ms_stay_on(last);
	EXPECT_EQ(PTR_ERR(use_runtime(.cpus = cpu_none_mask)), -EINVAL);
}

KGO_TEST(respect_the_affinity_of_the_process)
{
	const struct cpumask *last = cpumask_of(cpumask_last(cpu_online_mask));
	struct cpumask *usual = kgo_test_alloc(cpumask_size());
	struct kgo_runtime *rt;

	cpumask_copy(usual, current->cpus_ptr);
	ASSERT_EQ(set_cpus_allowed_ptr(current, last), 0);
	rt = use_runtime(.for_process = true);
	EXPECT_EQ(set_cpus_allowed_ptr(current, usual), 0);

	ASSERT_PTR(rt);
	EXPECT_EQ(STAT(procs), 1);
	expect_ms_stay_on(last);
}
