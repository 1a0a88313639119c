// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying runtimes, and the one that modules share. */
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "sched/census.h"
#include "sched/owner.h"
#include "sched/runq.h"
#include "sched/spawn.h"
#include "sched/stall.h"

#define GS_PER_CHAIN		64
#define STACKS_PER_CHAIN	8

struct workqueue_struct *kgo_workqueue __ro_after_init;
struct workqueue_struct *kgo_freezable_workqueue __ro_after_init;
LIST_HEAD(kgo_runtimes);
DEFINE_MUTEX(kgo_runtimes_lock);	/* guards kgo_runtimes and last_id */
static u64 last_id;

static struct kgo_runtime *shared;	/* changed under kernel_param_lock() */

static unsigned int default_maxprocs;

static int maxprocs_set(const char *text, const struct kernel_param *param)
{
	unsigned int maxprocs;
	int err = kstrtouint(text, 0, &maxprocs);

	if (!err && shared)
		err = kgo_set_maxprocs(shared, maxprocs);
	if (err < 0)
		return err;
	WRITE_ONCE(default_maxprocs, maxprocs);
	return 0;
}

static const struct kernel_param_ops maxprocs_ops = {
	.set = maxprocs_set,
	.get = param_get_uint,
};
module_param_cb(maxprocs, &maxprocs_ops, &default_maxprocs, 0644);
MODULE_PARM_DESC(maxprocs, "Ps of the shared runtime and of new ones (default: 0, one per CPU)");

static int limit_set(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, 1, INT_MAX);
}

static const struct kernel_param_ops limit_ops = {
	.set = limit_set,
	.get = param_get_uint,
};

static unsigned int default_max_threads = 1024;
module_param_cb(max_threads, &limit_ops, &default_max_threads, 0644);
MODULE_PARM_DESC(max_threads, "Most Ms of a new runtime (default: 1024)");

static unsigned int default_max_goroutines = 1 << 24;
module_param_cb(max_goroutines, &limit_ops, &default_max_goroutines, 0644);
MODULE_PARM_DESC(max_goroutines, "Most goroutines of a new runtime (default: 16777216)");

static bool eager_handoff = true;
module_param(eager_handoff, bool, 0644);
MODULE_PARM_DESC(eager_handoff,
		 "New runtimes hand off a sleeping M's P at once, not on a sysmon tick (default: Y)");

static unsigned int seed;
#ifdef CONFIG_PROVE_LOCKING
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Seed of the randomised scheduling decisions (default: random)");
#endif

static int set_cpus(struct kgo_runtime *rt, const struct kgo_runtime_opts *opts)
{
	const struct cpumask *allowed = opts->for_process ? &current->cpus_mask : cpu_possible_mask;

	if (!alloc_cpumask_var(&rt->cpus, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	cpumask_and(rt->cpus, allowed, opts->cpus ?: cpu_possible_mask);
	cpumask_and(rt->cpus, rt->cpus, cpu_possible_mask);
	/* Isolated CPUs are used if they are asked for, or are all there is. */
	if (!opts->cpus && cpumask_intersects(rt->cpus, housekeeping_cpumask(HK_TYPE_DOMAIN)))
		cpumask_and(rt->cpus, rt->cpus, housekeeping_cpumask(HK_TYPE_DOMAIN));
	return cpumask_intersects(rt->cpus, cpu_online_mask) ? 0 : -EINVAL;
}

static void configure(struct kgo_runtime *rt, const struct kgo_runtime_opts *opts)
{
	if (opts->name)
		strscpy(rt->name, opts->name, sizeof(rt->name));
	else
		snprintf(rt->name, sizeof(rt->name), "%d", task_tgid_nr(current));
	rt->maxprocs = opts->maxprocs ?: READ_ONCE(default_maxprocs);
	rt->max_threads = opts->max_threads ?: READ_ONCE(default_max_threads);
	rt->max_goroutines = opts->max_goroutines ?: READ_ONCE(default_max_goroutines);
	if (opts->for_process) {
		rt->max_threads = min(rt->max_threads, READ_ONCE(default_max_threads));
		rt->max_goroutines = min(rt->max_goroutines, READ_ONCE(default_max_goroutines));
	}
	rt->bind = opts->bind;
	rt->eager_handoff = READ_ONCE(eager_handoff);
	rt->randomise = !opts->strict_order;

	spin_lock_init(&rt->lock);
	kgo_global_init(&rt->global);
	INIT_LIST_HEAD(&rt->idle_ms);
	INIT_LIST_HEAD(&rt->returning);
	INIT_LIST_HEAD(&rt->ms);
	kgo_depot_init(&rt->dead_gs, GS_PER_CHAIN);
	kgo_depot_init(&rt->stacks, STACKS_PER_CHAIN);
	spin_lock_init(&rt->census_lock);
	INIT_LIST_HEAD(&rt->census);
	kgo_stall_init(rt);
	kgo_sysmon_init(rt);
	kgo_trim_init(rt);
}

static void free_rcu(struct rcu_head *rcu)
{
	struct kgo_runtime *rt = container_of(rcu, struct kgo_runtime, rcu);

	kgo_procs_free(rt);
	free_cpumask_var(rt->cpus);
	kfree(rt);
}

/* Whoever queued the last G may still be looking at the runtime, with preemption off. */
static void runtime_free(struct kgo_runtime *rt)
{
	kgo_group_put(rt->root);
	kgo_owner_release(&rt->owner);
	call_rcu(&rt->rcu, free_rcu);
}

struct kgo_runtime *kgo_runtime_create(const struct kgo_runtime_opts *opts)
{
	static const struct kgo_runtime_opts defaults;
	struct kgo_runtime *rt = kzalloc(sizeof(*rt), GFP_KERNEL_ACCOUNT);
	int err;

	if (!rt)
		return ERR_PTR(-ENOMEM);
	opts = opts ?: &defaults;
	configure(rt, opts);
	rt->root = kgo_group_create_root(rt);

	err = rt->root ? set_cpus(rt, opts) : -ENOMEM;
	if (!err && opts->for_process)
		err = kgo_owner_init(&rt->owner);
	if (!err)
		err = kgo_procs_create(rt, seed);
	if (!err)
		err = kgo_ms_start(rt);
	if (err) {
		runtime_free(rt);
		return ERR_PTR(err);
	}

	/* Beside the one that it drops when it ends. */
	kgo_group_get(rt->root);
	mutex_lock(&kgo_runtimes_lock);
	rt->id = ++last_id;
	list_add_tail(&rt->node, &kgo_runtimes);
	kgo_procs_suspend(rt);
	mutex_unlock(&kgo_runtimes_lock);
	trace_kgo_create(rt);

	err = kgo_procs_start(rt);
	if (err) {
		kgo_runtime_destroy(rt);
		return ERR_PTR(err);
	}
	return rt;
}
EXPORT_SYMBOL_GPL(kgo_runtime_create);

void kgo_runtime_destroy(struct kgo_runtime *rt)
{
	mutex_lock(&kgo_runtimes_lock);
	WRITE_ONCE(rt->dying, true);
	kgo_procs_resume(rt);
	mutex_unlock(&kgo_runtimes_lock);

	kgo_group_destroy(rt->root);

	/* No G is left. Stop what could start an M or a timer, then those themselves. */
	mutex_lock(&kgo_runtimes_lock);
	list_del(&rt->node);
	mutex_unlock(&kgo_runtimes_lock);
	kgo_runtime_wait_unpinned(rt);
	spin_lock_irq(&rt->lock);
	rt->exiting = true;
	spin_unlock_irq(&rt->lock);

	kgo_procs_stop(rt);
	cancel_delayed_work_sync(&rt->trim_work);
	cancel_delayed_work_sync(&rt->stall.work);
	hrtimer_cancel(&rt->sysmon);
	kgo_ms_stop(rt);
	kgo_trim_all(rt);
	kgo_census_destroy(rt);
	runtime_free(rt);
}
EXPORT_SYMBOL_GPL(kgo_runtime_destroy);

struct kgo_runtime *kgo_runtime_shared(void)
{
	return shared;
}
EXPORT_SYMBOL_GPL(kgo_runtime_shared);

struct kgo_group *kgo_runtime_root(const struct kgo_runtime *rt)
{
	return rt->root;
}
EXPORT_SYMBOL_GPL(kgo_runtime_root);

static int __init shared_create(void)
{
	struct kgo_runtime *rt;

	/* The parameters can be written while the module is still starting. */
	kernel_param_lock(THIS_MODULE);
	rt = kgo_runtime_create(&(struct kgo_runtime_opts){ .name = "shared" });
	if (!IS_ERR(rt))
		shared = rt;
	kernel_param_unlock(THIS_MODULE);
	return PTR_ERR_OR_ZERO(rt);
}

static void workqueues_destroy(void)
{
	if (kgo_freezable_workqueue)
		destroy_workqueue(kgo_freezable_workqueue);
	if (kgo_workqueue)
		destroy_workqueue(kgo_workqueue);
}

int __init kgo_sched_init(void)
{
	int err = -ENOMEM;

	seed = seed ?: get_random_u32();
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		pr_info("kgo: scheduling is randomised, seed=%u\n", seed);

	kgo_workqueue = alloc_workqueue("kgo", WQ_UNBOUND, 0);
	kgo_freezable_workqueue = alloc_workqueue("kgo_upkeep", WQ_UNBOUND | WQ_FREEZABLE, 0);
	if (!kgo_workqueue || !kgo_freezable_workqueue)
		goto destroy_workqueues;
	err = kgo_gs_init();
	if (err)
		goto destroy_workqueues;
	err = kgo_procs_init();
	if (err)
		goto exit_gs;
	err = kgo_shrinker_init();
	if (err)
		goto exit_procs;
	kgo_handoff_init();
	err = shared_create();
	if (!err)
		return 0;

	rcu_barrier();
	kgo_handoff_exit();
	kgo_shrinker_exit();
exit_procs:
	kgo_procs_exit();
exit_gs:
	kgo_gs_exit();
destroy_workqueues:
	workqueues_destroy();
	return err;
}

void kgo_sched_exit(void)
{
	struct kgo_runtime *rt = shared;

	kernel_param_lock(THIS_MODULE);
	shared = NULL;
	kernel_param_unlock(THIS_MODULE);
	kgo_runtime_destroy(rt);

	rcu_barrier();
	kgo_handoff_exit();
	kgo_shrinker_exit();
	kgo_procs_exit();
	workqueues_destroy();
	kgo_gs_exit();
}
