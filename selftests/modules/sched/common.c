// SPDX-License-Identifier: GPL-2.0
#include "common.h"

#include <linux/overflow.h>
#include <linux/random.h>

struct worker {
	int (*step)(void);
	unsigned long rounds;
};

struct workers {
	unsigned int count;
	struct worker each[];
};

struct kgo_runtime_stats runtime_stats(void)
{
	struct kgo_runtime_stats stats;

	kgo_runtime_stats(kgo_test_runtime(), &stats);
	return stats;
}

struct kgo_p_stats p_stats(unsigned int index)
{
	struct kgo_p_stats stats = {};

	EXPECT_EQ(kgo_p_stats(kgo_test_runtime(), index, &stats), 0);
	return stats;
}

bool keep_spinning(ktime_t deadline)
{
	cond_resched();
	cpu_relax();
	return ktime_before(ktime_get(), deadline) && !kgo_test_is_over();
}

void go(kgo_fn_t fn, void *arg)
{
	EXPECT_EQ(kgo_spawn(kgo_test_group(), fn, arg), 0);
}

void go_many(unsigned int count, bool compact, kgo_fn_t fn, void *arg)
{
	const struct kgo_spawn_opts opts = { .compact = compact };

	while (count--) {
		ASSERT_EQ(kgo_spawn_with(kgo_test_group(), fn, arg, &opts), 0);
		cond_resched();
	}
}

static void put_handle(void *g)
{
	kgo_g_put(g);
}

struct kgo_g *go_handle(bool compact, kgo_fn_t fn, void *arg)
{
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .compact = compact, .handle = &g };

	/* Callers do not check, so wait out a shortage of memory. */
	while (!EXPECT_EQ(kgo_spawn_with(kgo_test_group(), fn, arg, &opts), 0))
		msleep(MSEC_PER_SEC);
	kgo_test_defer(put_handle, g);
	return g;
}

bool wait_for_all(void)
{
	return EXPECT_EQ(kgo_group_wait(kgo_test_group(), kgo_test_deadline()), 0);
}

long result_of(struct kgo_g *g)
{
	long result = -ETIME;

	EXPECT_EQ(kgo_join(g, &result, kgo_test_deadline()), 0);
	return result;
}

bool wait_until_parked(struct kgo_g *g)
{
	return EXPECT_EVENTUALLY(kgo_g_state(g) == KGO_G_WAITING);
}

long do_nothing(void *unused)
{
	return 0;
}

long count_run(void *counter)
{
	atomic_inc(counter);
	return 0;
}

long park_once(void *unused)
{
	return kgo_park(KGO_FOREVER);
}

long park_then_count(void *counter)
{
	return kgo_park(KGO_FOREVER) ?: count_run(counter);
}

long count_then_park(void *counter)
{
	count_run(counter);
	return kgo_park(KGO_FOREVER);
}

long check_until_cancelled(void *unused)
{
	int err;

	while (!(err = kgo_check()))
		;
	return err;
}

long yield_until_cancelled(void *unused)
{
	int err;

	while (!(err = kgo_yield()))
		;
	return err;
}

long meet_the_others(void *missing)
{
	atomic_dec(missing);
	SPIN_UNTIL(!atomic_read(missing));
	return 0;
}

long current_task_of(void *unused)
{
	return (long)current;
}

static long hog_main(void *arg)
{
	struct hog *hog = arg;
	ktime_t deadline = kgo_test_deadline();

	if (hog->before)
		hog->before(hog->arg);
	hog->p = kgo_p_self();
	/* Pairs with start_hog(). */
	smp_store_release(&hog->holding, true);
	while (!READ_ONCE(hog->released) && keep_spinning(deadline))
		;
	EXPECT_TRUE(READ_ONCE(hog->released) || kgo_test_is_over());
	return hog->after ? hog->after(hog->arg) : 0;
}

struct hog *start_hog(kgo_fn_t before, kgo_fn_t after, void *arg)
{
	struct hog *hog = kgo_test_new(struct hog);

	*hog = (struct hog){ .before = before, .after = after, .arg = arg };
	go(hog_main, hog);
	/* Pairs with hog_main(). */
	EXPECT_EVENTUALLY(smp_load_acquire(&hog->holding));
	return hog;
}

void release_hog(struct hog *hog)
{
	WRITE_ONCE(hog->released, true);
}

static void open_gate(void *gate)
{
	complete_all(gate);
}

struct completion *new_gate(void)
{
	struct completion *gate = kgo_test_new(struct completion);

	/* Made first, the runtime is destroyed after the gate opens. */
	kgo_test_runtime();
	init_completion(gate);
	kgo_test_defer(open_gate, gate);
	return gate;
}

long block_at_gate(void *gate)
{
	wait_for_completion(gate);
	return 0;
}

static long worker_main(void *arg)
{
	struct worker *worker = arg;
	int err = kgo_check();

	while (!err && !(err = worker->step()))
		WRITE_ONCE(worker->rounds, worker->rounds + 1);
	EXPECT_EQ(err, -ECANCELED);
	return 0;
}

struct workers *start_workers(unsigned int count, enum worker_kind kind, int (*step)(void))
{
	struct workers *workers = kgo_test_alloc(struct_size(workers, each, count));

	workers->count = count;
	for (unsigned int i = 0; i < count; i++) {
		workers->each[i].step = step;
		go_many(1, kind == COMPACT || (kind == BOTH && i % 2), worker_main,
			&workers->each[i]);
	}
	return workers;
}

bool expect_progress(struct workers *workers)
{
	unsigned long *before = kgo_test_alloc(workers->count * sizeof(*before));

	for (unsigned int i = 0; i < workers->count; i++)
		before[i] = READ_ONCE(workers->each[i].rounds);
	for (unsigned int i = 0; i < workers->count; i++) {
		if (!EXPECT_EVENTUALLY(READ_ONCE(workers->each[i].rounds) > before[i] + 1))
			return false;
	}
	return true;
}

static int spawn_and_join(void)
{
	struct kgo_g *child;
	const struct kgo_spawn_opts opts = { .compact = true, .handle = &child };
	int err = kgo_spawn_with(kgo_group_self(), do_nothing, NULL, &opts);

	if (err)
		return err;
	err = kgo_join(child, NULL, KGO_FOREVER);
	kgo_g_put(child);
	return err;
}

static long nap(void *unused)
{
	usleep_range(500, 1000);
	return 0;
}

static int wait_on_locked_thread(void)
{
	const struct task_struct *task = current;
	int err;

	kgo_lock_thread();
	err = kgo_yield() ?: kgo_sleep(NSEC_PER_MSEC);
	EXPECT_EQ(current, task);
	kgo_unlock_thread();
	return err;
}

static int mixed_step(void)
{
	switch (get_random_u8() % 8) {
	case 0:
		compute_for(50);
		return kgo_check();
	case 1:
		return kgo_yield();
	case 2:
		return kgo_sleep(NSEC_PER_MSEC);
	case 3:
		return nap(NULL) ?: kgo_check();
	case 4:
		kgo_enter_blocking();
		nap(NULL);
		return kgo_exit_blocking();
	case 5:
		return kgo_call_blocking(nap, NULL);
	case 6:
		return wait_on_locked_thread();
	default:
		return spawn_and_join();
	}
}

struct workers *start_mixed_load(void)
{
	return start_workers(12, BOTH, mixed_step);
}
