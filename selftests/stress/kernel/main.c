// SPDX-License-Identifier: GPL-2.0
/* Playing rounds: in the background until unloaded, and for processes as the function "torture". */
#include "torture.h"

#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/slab.h>

/* A round that takes longer has a goroutine that nothing will run. */
#define PATIENCE_NS (120 * NSEC_PER_SEC)

static unsigned int seed;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the background's choices");

static bool background = true;
module_param(background, bool, 0444);
MODULE_PARM_DESC(background, "Play rounds until unloaded (default: Y)");

static atomic_t operations;

static int operations_get(char *text, const struct kernel_param *param)
{
	return sysfs_emit(text, "%u\n", atomic_read(&operations));
}

module_param_call(operations, NULL, operations_get, NULL, 0444);
MODULE_PARM_DESC(operations, "How many have been done");

static const struct act *const acts[] = { &spawn_act, &chan_act, &lock_act, &timer_act, &io_act };

static struct kgo_export *export;
static struct kgo_runtime *own_runtime;
static struct kgo_group *in_shared;

u32 roll(struct round *round, u32 limit)
{
	return jhash_1word(atomic_inc_return(&round->dice), round->seed) % limit;
}

ktime_t soon_or_never(struct round *round)
{
	atomic_inc(&operations);
	return one_in(round, 2) ? KGO_FOREVER : kgo_after(roll(round, 2 * NSEC_PER_MSEC));
}

static long run_task(void *arg)
{
	const struct task *task = arg;

	atomic_inc(&task->round->runs[task->number]);
	atomic_inc(&operations);
	return task->fn(task);
}

int go_in(struct round *round, struct kgo_group *group, task_fn_t *fn, unsigned int arg,
	  struct kgo_g **handle)
{
	struct task task = { round, fn, atomic_fetch_inc(&round->nr_tasks), arg, one_in(round, 2) };
	const struct kgo_spawn_opts opts = {
		.compact = task.compact,
		.arg_size = sizeof(task),
		.handle = handle,
	};
	int err;

	if (WARN_ON(task.number >= TASKS_MAX))
		return -E2BIG;
	err = kgo_spawn_with(group, run_task, &task, &opts);
	if (err == -EAGAIN)
		err = kgo_spawn_wait(group, run_task, &task, &opts, KGO_FOREVER);
	round->spawned[task.number] = !err;
	return err;
}

int go(struct round *round, unsigned int count, task_fn_t *fn)
{
	int err = 0;

	for (unsigned int i = 0; i < count && !err; i++)
		err = go_in(round, round->group, fn, i, NULL);
	return err;
}

static int run_act(struct round *round, const struct act *act)
{
	int err = act->start(round);

	if (!err && one_in(round, 4)) {
		err = kgo_sleep(roll(round, 20 * NSEC_PER_MSEC));
		kgo_group_cancel(round->group);
	}
	err = err ?: kgo_group_wait(round->group, kgo_after(PATIENCE_NS));
	if (WARN(err == -ETIMEDOUT, "kgo_torture: %s is stuck, seed %u\n", act->name, round->seed))
		/* Leave it for a dump to show. */
		kgo_sleep_until(KGO_FOREVER);
	err = kgo_group_destroy(round->group) ?: err;

	for (int i = 0; i < TASKS_MAX; i++)
		expect(atomic_read(&round->runs[i]) == round->spawned[i]);
	if (act->audit)
		act->audit(round);
	return err;
}

/* Returns 0, or the first error that the act met. */
static int play(u32 round_seed)
{
	const struct act *act = acts[round_seed % ARRAY_SIZE(acts)];
	struct round *round = kzalloc(sizeof(*round) + act->state_size, GFP_KERNEL);
	int err;

	if (!round)
		return -ENOMEM;
	round->state = round + 1;
	round->seed = round_seed;
	round->group = kgo_group_create(kgo_group_self(),
					&(struct kgo_group_opts){ .cancel_on_error = true });
	err = PTR_ERR_OR_ZERO(round->group) ?: run_act(round, act);
	kfree(round);
	return err;
}

static long play_for_process(struct kgo_args *args)
{
	return play(args->arg);
}

static long play_until_cancelled(void *player)
{
	u32 round_seed = jhash_1word((unsigned long)player, seed);
	int err;

	while (!(err = play(round_seed)))
		round_seed = jhash_1word(round_seed, seed);
	WARN(!kgo_check(), "kgo_torture: error %d, seed %u\n", err, round_seed);
	return 0;
}

static long resize_until_cancelled(void *unused)
{
	for (u32 i = 0; !kgo_sleep(100 * NSEC_PER_MSEC); i++)
		kgo_set_maxprocs(own_runtime, jhash_1word(i, seed) % (num_online_cpus() + 1));
	return 0;
}

static int start_background(void)
{
	own_runtime = kgo_runtime_create(&(struct kgo_runtime_opts){
		.name = "torture",
		.bind = seed & 1,
	});
	in_shared = kgo_group_create(NULL, NULL);
	return PTR_ERR_OR_ZERO(own_runtime) ?: PTR_ERR_OR_ZERO(in_shared) ?:
	       kgo_spawn(kgo_runtime_root(own_runtime), play_until_cancelled, (void *)0) ?:
	       kgo_spawn(kgo_runtime_root(own_runtime), play_until_cancelled, (void *)1) ?:
	       kgo_spawn(in_shared, play_until_cancelled, (void *)2) ?:
	       kgo_spawn(in_shared, resize_until_cancelled, NULL);
}

static void kgo_torture_exit(void)
{
	kgo_unexport(export);
	if (!IS_ERR_OR_NULL(in_shared))
		kgo_group_destroy(in_shared);
	if (!IS_ERR_OR_NULL(own_runtime))
		kgo_runtime_destroy(own_runtime);
}
module_exit(kgo_torture_exit);

static int __init kgo_torture_init(void)
{
	int err;

	export = kgo_export("torture", play_for_process);
	err = PTR_ERR_OR_ZERO(export) ?: background ? start_background() : 0;
	if (err)
		kgo_torture_exit();
	return err;
}
module_init(kgo_torture_init);

MODULE_DESCRIPTION("Torture of kgo's kernel API");
MODULE_LICENSE("GPL");
