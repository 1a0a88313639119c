// SPDX-License-Identifier: GPL-2.0
/*
 * Known workloads to watch the scheduler on, for Documentation/watching.rst and for
 * the tests of kgoctl:
 *
 *	insmod kgo_scenes.ko scene=NAME[,NAME]... [count=N]
 *
 * Each scene plays in a runtime of that name, and loading returns when it has. What
 * it leaves behind stays until the module is removed.
 */
#include <kgo/kgo.h>

#include <linux/delay.h>
#include <linux/module.h>

#define SCENES_MAX	16
#define STALL_NS	(2500 * NSEC_PER_MSEC)
#define PATIENCE_NS	(60 * NSEC_PER_SEC)

DECLARE_KGO_CHAN(int_chan, int);

static char *scene[SCENES_MAX];
static int nr_scenes;
module_param_array(scene, charp, &nr_scenes, 0444);
MODULE_PARM_DESC(scene, "The scenes to play");

static unsigned int count = 1000;
module_param(count, uint, 0444);
MODULE_PARM_DESC(count, "Goroutines that the scene \"leak\" leaves (default: 1000)");

static struct kgo_runtime *runtimes[SCENES_MAX];

static int go(kgo_fn_t fn, void *arg)
{
	return kgo_spawn(kgo_group_self(), fn, arg);
}

static int go_many(unsigned int n, kgo_fn_t fn, void *arg, bool compact)
{
	struct kgo_spawn_opts opts = { .compact = compact };
	int err = 0;

	while (n-- && !err)
		err = kgo_spawn_with(kgo_group_self(), fn, arg, &opts);
	return err;
}

/* Run @n of @fn in a group of their own, and wait for them. */
static int run_all(unsigned int n, kgo_fn_t fn, void *arg)
{
	struct kgo_group *group = kgo_group_create(kgo_group_self(), NULL);
	int err = 0;

	if (IS_ERR(group))
		return PTR_ERR(group);
	while (n-- && !err)
		err = kgo_spawn(group, fn, arg);
	err = err ?: kgo_group_wait(group, KGO_FOREVER);
	return kgo_group_destroy(group) ?: err;
}

static struct int_chan *make_chan(void)
{
	return kgo_chan_make(int_chan, kgo_group_self(), 0);
}

static struct kgo_p_counters totals(struct kgo_runtime *rt)
{
	struct kgo_runtime_stats stats;

	kgo_runtime_stats(rt, &stats);
	return stats.total;
}

static long nothing(void *unused)
{
	return 0;
}

#define STEP_US 100

static long work(void *milliseconds)
{
	int err = 0;

	for (long i = 10 * (long)milliseconds; i && !err; i--) {
		udelay(STEP_US);
		err = kgo_check();
	}
	return err;
}

static long receiver(void *chan)
{
	int err;

	while (!(err = kgo_chan_recv((struct int_chan *)chan, NULL, KGO_FOREVER)))
		;
	return err == -EPIPE ? 0 : err;
}

static long joiner(void *g)
{
	int err = kgo_join(g, NULL, KGO_FOREVER);

	kgo_g_put(g);
	return err;
}

static long next(void *rt)
{
	return run_all(3, nothing, NULL);
}

static long overflow(void *rt)
{
	return run_all(300, nothing, NULL);
}

static long pingpong(void *rt)
{
	struct int_chan *chan = make_chan();
	struct kgo_g *partner = NULL;
	const struct kgo_spawn_opts opts = { .handle = &partner };
	int err = PTR_ERR_OR_ZERO(chan) ?: kgo_spawn_with(kgo_group_self(), receiver, chan, &opts);

	if (err)
		return err;
	for (int i = 0; i < 4 && !err; i++)
		err = kgo_chan_send(chan, i, KGO_FOREVER);
	kgo_chan_close(chan);
	/* Or a recording could end between its wake-up and its run. */
	return joiner(partner) ?: err;
}

/* Linux may be slow to run the second M, so this goes on until it has. */
static long steal(void *rt)
{
	ktime_t give_up = kgo_after(PATIENCE_NS);
	int err = 0;

	while (!err && !totals(rt).steals && ktime_get() < give_up)
		err = run_all(8, work, (void *)1);
	return err;
}

static long blocker(void *unused)
{
	usleep_range(10000, 11000);
	return 0;
}

/* A sleep can be over before the M has left its CPU, so this goes on until the other has run. */
static long handoff(void *rt)
{
	ktime_t give_up = kgo_after(PATIENCE_NS);
	struct kgo_g *other = NULL;
	const struct kgo_spawn_opts opts = { .handle = &other };
	int err = kgo_spawn_with(kgo_group_self(), nothing, NULL, &opts);

	if (err)
		return err;
	while (kgo_g_state(other) != KGO_G_DEAD && ktime_get() < give_up)
		blocker(NULL);
	kgo_g_put(other);
	return kgo_yield();
}

/* With one P, the count moves under a goroutine only if that one is preempted. */
static long hog(void *rt)
{
	int err = 0;

	for (int i = 0; i < 2 && !err; i++) {
		u64 before = totals(rt).preemptions;

		while (!err && totals(rt).preemptions == before)
			err = work((void *)1);
	}
	return err;
}

static long preempt(void *rt)
{
	return run_all(2, hog, rt);
}

static struct kgo_g *sleeper;

static void unpark_sleeper(struct work_struct *unused)
{
	while (kgo_g_state(sleeper) != KGO_G_WAITING)
		fsleep(USEC_PER_MSEC);
	kgo_unpark(sleeper);
	kgo_g_put(sleeper);
}

static long wake(void *rt)
{
	static DECLARE_WORK(unpark_work, unpark_sleeper);
	u64 runs = totals(rt).runs;
	int err = 0;

	/* It does not park if the deadline has passed by then. */
	while (!err && totals(rt).runs == runs)
		err = kgo_sleep(50 * NSEC_PER_MSEC);

	sleeper = kgo_g_get(kgo_self());
	schedule_work(&unpark_work);
	err = kgo_park(KGO_FOREVER) ?: err;
	flush_work(&unpark_work);
	return err;
}

static long worker(void *results)
{
	return work((void *)2) ?: kgo_chan_send((struct int_chan *)results, 0, KGO_FOREVER);
}

/* Several rules in one timeline. */
static long tour(void *rt)
{
	struct int_chan *results = make_chan();
	int err = PTR_ERR_OR_ZERO(results) ?: go_many(6, worker, results, false);

	for (int i = 0; i < 6 && !err; i++)
		err = kgo_chan_recv(results, NULL, KGO_FOREVER);
	return err ?: go_many(2, work, (void *)6, false) ?: blocker(NULL) ?: work((void *)2);
}

static noinline long leaker(void *chan)
{
	return kgo_chan_recv((struct int_chan *)chan, NULL, KGO_FOREVER) ? 0 : -EINVAL;
}

static long leak(void *rt)
{
	struct int_chan *chan = make_chan();
	int err = PTR_ERR_OR_ZERO(chan);

	for (unsigned int i = 0; i < count && !err; i++)
		err = go_many(1, leaker, chan, true) ?: kgo_yield();
	return err;
}

static noinline long lock_both(struct kgo_mutex *first, struct kgo_mutex *second)
{
	static atomic_t holders;
	int err = kgo_mutex_lock(first, KGO_FOREVER);

	if (err)
		return err;
	atomic_inc(&holders);
	while (atomic_read(&holders) < 2 && !kgo_yield())
		;
	if (!kgo_mutex_lock(second, KGO_FOREVER))
		kgo_mutex_unlock(second);
	return kgo_mutex_unlock(first) ? -EINVAL : 0;
}

static DEFINE_KGO_MUTEX(accounts);
static DEFINE_KGO_MUTEX(ledger);

static long deposit(void *unused)
{
	return lock_both(&accounts, &ledger);
}

static long audit(void *unused)
{
	return lock_both(&ledger, &accounts);
}

static long deadlock(void *rt)
{
	return go(deposit, NULL) ?: go(audit, NULL);
}

static long selecter(void *chan)
{
	struct int_chan *other = make_chan();

	return PTR_ERR_OR_ZERO(other) ?:
	       kgo_select(NULL, KGO_FOREVER, kgo_case_recv((struct int_chan *)chan, NULL),
			  kgo_case_send(other, 0));
}

static noinline long sleep_in_linux(void *unused)
{
	return msleep_interruptible(UINT_MAX) ? 0 : -ETIME;
}

static noinline long caller(void *unused)
{
	return kgo_call_blocking(sleep_in_linux, NULL) ? -EINVAL : 0;
}

static DEFINE_KGO_RWMUTEX(table);

static long reader(void *unused)
{
	return kgo_rwmutex_read_lock(&table, KGO_FOREVER) ?: kgo_rwmutex_read_unlock(&table);
}

static long writer(void *unused)
{
	int err = kgo_rwmutex_lock(&table, KGO_FOREVER);

	if (err)
		return err;
	err = go(joiner, kgo_g_get(kgo_self()));
	if (err)
		kgo_g_put(kgo_self());
	err = err ?: go(reader, NULL) ?: kgo_sleep(3600 * NSEC_PER_SEC);
	return kgo_rwmutex_unlock(&table) ?: err;
}

/* One goroutine in each of several kinds of wait. */
static long waits(void *rt)
{
	struct kgo_spawn_opts later = { .start_at = kgo_after(3600 * NSEC_PER_SEC) };
	struct int_chan *chan = make_chan();

	return PTR_ERR_OR_ZERO(chan) ?: go(receiver, chan) ?: go(selecter, chan) ?:
	       go(writer, NULL) ?: go_many(1, caller, NULL, true) ?:
	       kgo_spawn_with(kgo_group_self(), nothing, NULL, &later);
}

/* One runs, and the others are runnable. */
static long compute(void *rt)
{
	return go_many(3, work, (void *)INT_MAX, false);
}

static noinline long descend(void *depth)
{
	char ballast[1000] = "";
	long err;

	barrier_data(ballast);
	err = depth ? kgo_call_deep(descend, depth - 1) : kgo_yield();
	barrier_data(ballast);
	return err;
}

static noinline long churn(void *chan)
{
	struct kgo_g *child;
	struct kgo_spawn_opts opts = { .handle = &child };
	long err = 0;

	for (long i = 0; !err; i++) {
		opts.compact = i % 2;
		err = kgo_spawn_with(kgo_group_self(), descend, (void *)(i % 3 * 6), &opts) ?:
		      joiner(child) ?: kgo_chan_send((struct int_chan *)chan, 0, KGO_FOREVER);
		if (!err && i % 8 == 0)
			err = kgo_sleep(100 * NSEC_PER_USEC);
	}
	return err;
}

/* Goroutines of both kinds are born, wait, move and die, and share homes. */
static long busy(void *rt)
{
	struct int_chan *chan = make_chan();

	return PTR_ERR_OR_ZERO(chan) ?: go_many(600, receiver, chan, true) ?:
	       go_many(4, churn, chan, false) ?: go_many(4, churn, chan, true);
}

static noinline long spin(void *rt)
{
	u64 until = current->se.sum_exec_runtime + STALL_NS;

	while (READ_ONCE(current->se.sum_exec_runtime) < until)
		cpu_relax();
	return 0;
}

static noinline long nap_and_spin(void *rt)
{
	msleep(20);
	return spin(rt) ?: spin(rt);
}

static noinline long linger(void *unused)
{
	kgo_shield();
	kgo_sleep(STALL_NS);
	kgo_unshield();
	return 0;
}

static long holdout(void *rt)
{
	struct kgo_group *group = kgo_group_create(kgo_group_self(), NULL);

	return PTR_ERR_OR_ZERO(group) ?: go(work, (void *)1) ?: kgo_spawn(group, linger, NULL) ?:
	       kgo_group_destroy(group);
}

static long cap(void *rt)
{
	return go_many(3, caller, NULL, false);
}

static const struct scene {
	const char *name;
	kgo_fn_t play;		/* is passed the runtime */
	unsigned int maxprocs;
	unsigned int max_threads;
} scenes[] = {
	{ "next", next, 1 },		{ "overflow", overflow, 1 },
	{ "pingpong", pingpong, 1 },	{ "steal", steal, 2 },
	{ "handoff", handoff, 1 },	{ "preempt", preempt, 1 },
	{ "wake", wake, 1 },		{ "tour", tour, 2 },
	{ "leak", leak, 1 },		{ "deadlock", deadlock, 1 },
	{ "waits", waits, 1 },		{ "compute", compute, 1 },
	{ "busy", busy, 2 },		{ "spin", spin, 1 },
	{ "holdout", holdout, 1 },	{ "cap", cap, 1, 2 },
	{ "nap", nap_and_spin, 1 },	{}
};

/* A second M is made while the first is busy. Until then, no hand-off or steal can show. */
static long warm_up(void *rt)
{
	struct kgo_runtime_stats stats;

	do {
		fsleep(USEC_PER_MSEC);
		kgo_runtime_stats(rt, &stats);
	} while (stats.threads < 2 && !kgo_check());
	return 0;
}

static int run_in(struct kgo_runtime *rt, kgo_fn_t fn)
{
	struct kgo_g *g;
	long result;
	int err;

	err = kgo_spawn_with(kgo_runtime_root(rt), fn, rt,
			     &(struct kgo_spawn_opts){ .handle = &g });
	if (err)
		return err;
	err = kgo_join(g, &result, KGO_FOREVER);
	kgo_g_put(g);
	return err ?: result;
}

static int play(const char *name, struct kgo_runtime **rt)
{
	const struct scene *chosen = scenes;

	while (chosen->name && strcmp(chosen->name, name))
		chosen++;
	if (!chosen->name)
		return -EINVAL;

	*rt = kgo_runtime_create(&(struct kgo_runtime_opts){
		.name = name,
		.maxprocs = chosen->maxprocs,
		.max_threads = chosen->max_threads,
		.bind = chosen->maxprocs > 1,
		.strict_order = true,
	});
	return PTR_ERR_OR_ZERO(*rt) ?: run_in(*rt, warm_up) ?: run_in(*rt, chosen->play);
}

static void kgo_scenes_exit(void)
{
	for (int i = 0; i < nr_scenes; i++)
		if (!IS_ERR_OR_NULL(runtimes[i]))
			kgo_runtime_destroy(runtimes[i]);
}
module_exit(kgo_scenes_exit);

static int __init kgo_scenes_init(void)
{
	int err = 0;

	for (int i = 0; i < nr_scenes && !err; i++)
		err = play(scene[i], &runtimes[i]);
	if (err)
		kgo_scenes_exit();
	return err;
}
module_init(kgo_scenes_init);

MODULE_DESCRIPTION("Workloads to watch kgo's scheduler on");
MODULE_LICENSE("GPL");
