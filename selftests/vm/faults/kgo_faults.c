// SPDX-License-Identifier: GPL-2.0
/*
 * Goroutines that go wrong on purpose, for ../check.sh. Writing a fault's name to
 * the "run" parameter commits it. Several of them take the kernel down.
 */
#include <kgo/kgo.h>

#include <linux/module.h>
#include <linux/slab.h>

#define STALL_SECONDS	120
#define RACE_SECONDS	3
#define LEAKS		16

static noinline void fault_dump(void)
{
	dump_stack();
	/* Not a tail call. */
	barrier();
}

static noinline void fault_warn(void)
{
	WARN(1, "a warning on purpose\n");
}

static noinline void fault_oops(void)
{
	int *nowhere = NULL;

	OPTIMIZER_HIDE_VAR(nowhere);
	WRITE_ONCE(*nowhere, 1);
}

static noinline void recurse(unsigned int depth)
{
	char ballast[256];

	barrier_data(ballast);
	if (depth)
		recurse(depth - 1);
	barrier_data(ballast);
}

static noinline void fault_overflow(void)
{
	recurse(THREAD_SIZE);
}

static noinline void fault_stall(void)
{
	unsigned long end = jiffies + STALL_SECONDS * HZ;

	preempt_disable();
	/* With no call: the kernel cannot unwind from the thunk of an indirect one. */
	while (time_before(jiffies, end))
		cpu_relax();
	preempt_enable();
}

static noinline void fault_use_after_free(void)
{
	int *object = kzalloc(sizeof(*object), GFP_KERNEL | __GFP_NOFAIL);
	int *stale = object;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(object);
	READ_ONCE(*stale);
}

/* Several, since a stale copy of a pointer can hide one. */
static noinline void fault_leak(void)
{
	for (int i = 0; i < LEAKS; i++) {
		void *object = kzalloc(100, GFP_KERNEL);

		barrier_data(object);
	}
}

static unsigned long unguarded;

static long count_unguarded(void *unused)
{
	ktime_t end = kgo_after(RACE_SECONDS * NSEC_PER_SEC);

	while (ktime_get() < end && !kgo_check())
		unguarded++;
	return 0;
}

static noinline void fault_race(void)
{
	if (!kgo_spawn(kgo_group_self(), count_unguarded, NULL))
		count_unguarded(NULL);
}

static const struct fault {
	const char *name;
	void (*commit)(void);
} faults[] = {
	{ "dump", fault_dump },
	{ "warn", fault_warn },
	{ "oops", fault_oops },
	{ "overflow", fault_overflow },
	{ "stall", fault_stall },
	{ "use-after-free", fault_use_after_free },
	{ "leak", fault_leak },
	{ "race", fault_race },
};

static long park_then_commit(void *arg)
{
	const struct fault *fault = arg;
	int err = kgo_sleep(NSEC_PER_MSEC);

	if (!err)
		fault->commit();
	return err;
}

static int run_in_goroutine(const struct fault *fault)
{
	struct kgo_group *group = kgo_group_create(NULL, NULL);
	int err;

	if (IS_ERR(group))
		return PTR_ERR(group);
	err = kgo_spawn(group, park_then_commit, (void *)fault);
	if (!err)
		err = kgo_group_wait(group, KGO_FOREVER);
	kgo_group_destroy(group);
	return err;
}

static int run_set(const char *name, const struct kernel_param *param)
{
	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		if (sysfs_streq(name, faults[i].name))
			return run_in_goroutine(&faults[i]);
	}
	return -EINVAL;
}

static const struct kernel_param_ops run_ops = { .set = run_set };
module_param_cb(run, &run_ops, NULL, 0200);
MODULE_PARM_DESC(run, "The fault to commit");

MODULE_DESCRIPTION("Faults that a kgo guest must catch");
MODULE_LICENSE("GPL");
