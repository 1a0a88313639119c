// SPDX-License-Identifier: GPL-2.0
/* CPUs that come and go, and suspend. */
#include "common.h"

#include <linux/cpu.h>
#include <linux/suspend.h>

static unsigned int last_cpu;

static void bring_back(void *unused)
{
	EXPECT_GE(add_cpu(last_cpu), 0);
}

static bool can_unplug(void)
{
	last_cpu = cpumask_last(cpu_online_mask);
	if (num_online_cpus() < 2 || !cpu_is_hotpluggable(last_cpu))
		return false;
	kgo_test_defer(bring_back, NULL);
	return true;
}

static void expect_load_survives_hotplug(bool bind)
{
	struct workers *load;
	unsigned int procs;

	SKIP_IF(!can_unplug(), "needs a CPU to unplug");
	ASSERT_PTR(use_runtime(.bind = bind, .cpus = cpu_online_mask, .maxprocs = UINT_MAX));
	procs = STAT(procs);
	load = start_mixed_load();
	for (int round = 0; round < 2; round++) {
		ASSERT_EQ(remove_cpu(last_cpu), 0);
		EXPECT_EVENTUALLY(STAT(procs) == procs - 1);
		EXPECT_FALSE(P_STAT(procs - 1, active));
		expect_progress(load);

		ASSERT_EQ(add_cpu(last_cpu), 0);
		EXPECT_EVENTUALLY(STAT(procs) == procs);
		expect_progress(load);
	}
}

KGO_TEST(hotplug_works_under_load)
{
	expect_load_survives_hotplug(false);
}

KGO_TEST(hotplug_works_under_load_with_bound_ms)
{
	expect_load_survives_hotplug(true);
}

/* Each sleep is short, so one is pending when the CPU goes. */
static int sleep_briefly(void)
{
	return kgo_sleep(20 * NSEC_PER_MSEC);
}

KGO_TEST(timers_survive_their_cpu_going_offline)
{
	struct cpumask *cpus = kgo_test_alloc(cpumask_size());
	struct workers *sleepers;
	struct hog *hogs[2];

	SKIP_IF(!can_unplug(), "needs a CPU to unplug");
	cpumask_set_cpu(cpumask_first(cpu_online_mask), cpus);
	cpumask_set_cpu(last_cpu, cpus);
	ASSERT_PTR(use_runtime(.bind = true, .cpus = cpus, .maxprocs = 2));

	/* Keep the first P busy, so that the sleepers use the last CPU's. */
	hogs[0] = start_hog(NULL, NULL, NULL);
	hogs[1] = start_hog(NULL, NULL, NULL);
	release_hog(hogs[hogs[1]->p]);
	sleepers = start_workers(8, ORDINARY, sleep_briefly);
	expect_progress(sleepers);

	ASSERT_EQ(remove_cpu(last_cpu), 0);
	release_hog(hogs[hogs[0]->p]);
	EXPECT_EVENTUALLY(STAT(procs) == 1);
	expect_progress(sleepers);
}

KGO_TEST(runtime_outlives_its_only_cpu)
{
	struct workers *load;

	SKIP_IF(!can_unplug(), "needs a CPU to unplug");
	ASSERT_PTR(use_runtime(.bind = true, .cpus = cpumask_of(last_cpu)));
	load = start_mixed_load();
	ASSERT_EQ(remove_cpu(last_cpu), 0);
	expect_progress(load);
	EXPECT_EQ(PTR_ERR(use_runtime(.cpus = cpumask_of(last_cpu))), -EINVAL);
}

static u64 runs_when_stopped;
static unsigned int suspends;
static struct kgo_runtime *latecomer;	/* made once the others have stopped */
static bool latecomer_ran;

static long note_run(void *unused)
{
	WRITE_ONCE(latecomer_ran, true);
	return 0;
}

static int after_kgo_stops(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_SUSPEND_PREPARE) {
		EXPECT_EVENTUALLY(STAT(idle_procs) == STAT(procs));
		runs_when_stopped = STAT(total.runs);
		latecomer_ran = false;
		latecomer = kgo_runtime_create(NULL);
		if (!IS_ERR(latecomer))
			EXPECT_EQ(kgo_spawn(kgo_runtime_root(latecomer), note_run, NULL), 0);
		msleep(20);
	}
	return NOTIFY_OK;
}

static int before_kgo_restarts(struct notifier_block *block, unsigned long event, void *unused)
{
	if (event == PM_POST_SUSPEND) {
		EXPECT_EQ(STAT(total.runs), runs_when_stopped);
		EXPECT_FALSE(READ_ONCE(latecomer_ran));
		suspends++;
	}
	return NOTIFY_OK;
}

static struct notifier_block watchers[] = {
	{ .notifier_call = before_kgo_restarts, .priority = 1 },
	{ .notifier_call = after_kgo_stops, .priority = -1 },
};

/* No deeper than the freezer: a guest's 9p root does not survive its device's suspend. */
KGO_TEST(suspend_works_under_load)
{
	struct workers *load, *busy;

	SKIP_UNLESS_CONFIG(CONFIG_PM_SLEEP_DEBUG);
	SKIP_UNLESS_TWO_CPUS();
	ASSERT_EQ(knob_set("/sys/power/pm_test", "freezer", NULL), 0);
	ASSERT_EQ(knob_set("/sys/power/sync_on_suspend", "0", NULL), 0);
	ASSERT_EQ(knob_set("/sys/module/suspend/parameters/pm_test_delay", "0", NULL), 0);
	load = start_mixed_load();
	busy = start_workers(2, COMPACT, kgo_check);
	go(block_at_gate, new_gate());

	suspends = 0;
	for (int i = 0; i < ARRAY_SIZE(watchers); i++)
		EXPECT_EQ(register_pm_notifier(&watchers[i]), 0);
	for (int round = 0; round < 2; round++) {
		EXPECT_EQ(knob_write("/sys/power/state", "freeze"), 0);
		EXPECT_EVENTUALLY(READ_ONCE(latecomer_ran));
		if (!IS_ERR_OR_NULL(latecomer))
			kgo_runtime_destroy(latecomer);
		latecomer = NULL;
		expect_progress(load);
		expect_progress(busy);
	}
	for (int i = 0; i < ARRAY_SIZE(watchers); i++)
		unregister_pm_notifier(&watchers[i]);
	EXPECT_EQ(suspends, 2);
}
