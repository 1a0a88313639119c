// SPDX-License-Identifier: GPL-2.0
/* Spawns, joins, limits, and every way of leaving a P. */
#include "torture.h"

#include <linux/delay.h>
#include <linux/mutex.h>

#define ROOM 3

struct spawn_state {
	atomic_t inside;	/* the limited group */
};

static DEFINE_MUTEX(kernel_mutex);

static long nap(void *unused)
{
	usleep_range(100, 200);
	return 0;
}

static long descend(void *depth)
{
	u8 frame[512];
	long err;

	memset(frame, (long)depth, sizeof(frame));
	barrier_data(frame);
	err = depth ? kgo_call_deep(descend, depth - 1) : kgo_yield();
	expect(!memchr_inv(frame, (long)depth, sizeof(frame)));
	return err;
}

static int park_with_kernel_mutex(void)
{
	const struct task_struct *thread;
	int err;

	kgo_lock_thread();
	thread = current;
	mutex_lock(&kernel_mutex);
	err = kgo_sleep(100 * NSEC_PER_USEC);
	expect(current == thread);
	mutex_unlock(&kernel_mutex);
	kgo_unlock_thread();
	return err;
}

long dawdle(const struct task *task)
{
	struct round *round = task->round;

	switch (roll(round, 32)) {
	case 0 ... 7:
		return kgo_yield();
	case 8 ... 9:
		return kgo_sleep(roll(round, NSEC_PER_MSEC));
	case 10:
		return nap(NULL);
	case 11:
		return kgo_call_blocking(nap, NULL);
	case 12:
		kgo_enter_blocking();
		nap(NULL);
		return kgo_exit_blocking();
	case 13:
		/* One that slept on the mutex in a shared home would keep its holder out. */
		return task->compact ? 0 : park_with_kernel_mutex();
	case 14:
		return descend((void *)(long)roll(round, 24));
	case 15:
		udelay(one_in(round, 64) ? 15000 : 100);
		return 0;
	default:
		return kgo_check();
	}
}

/* Enough of them overflow the run queue. */
static long spawn_crowd(const struct task *task)
{
	return go(task->round, roll(task->round, one_in(task->round, 8) ? 400 : 24), dawdle);
}

static long await_permit(const struct task *task)
{
	int err;

	while ((err = kgo_park(soon_or_never(task->round))) == -ETIMEDOUT)
		;
	return err ?: kgo_g_id(kgo_self());
}

static long wake_and_join(const struct task *task)
{
	struct round *round = task->round;
	bool cancels = one_in(round, 2);
	struct kgo_g *g;
	long result;
	int err;

	err = go_in(round, round->group, await_permit, 0, &g);
	if (err)
		return err;
	err = dawdle(task);
	(cancels ? kgo_cancel : kgo_unpark)(g);
	while (!err && (err = kgo_join(g, &result, soon_or_never(round))) == -ETIMEDOUT)
		err = 0;
	if (!err) {
		expect(kgo_g_state(g) == KGO_G_DEAD);
		expect(result == (cancels ? -ECANCELED : kgo_g_id(g)) || kgo_check());
	}
	kgo_g_put(g);
	return err;
}

static long occupy(const struct task *task)
{
	struct spawn_state *state = task->round->state;
	long err;

	expect(atomic_inc_return(&state->inside) <= ROOM);
	err = dawdle(task);
	atomic_dec(&state->inside);
	return err;
}

static long fill_limited_group(const struct task *task)
{
	struct round *round = task->round;
	const struct kgo_group_opts opts = { .deadline = soon_or_never(round), .limit = ROOM };
	struct kgo_group *group = kgo_group_create(round->group, &opts);
	int err = 0;

	if (IS_ERR(group))
		return PTR_ERR(group);
	for (int i = 0; i < 4 * ROOM && !err; i++)
		err = go_in(round, group, occupy, 0, NULL);
	if (err == -ECANCELED && kgo_group_cancelled(group))
		err = 0;

	if (one_in(round, 2))
		return kgo_group_destroy(group) ?: err;
	if (one_in(round, 2))
		kgo_group_release(group);
	return err;
}

static int start(struct round *round)
{
	return go(round, 1, spawn_crowd) ?: go(round, 4, wake_and_join) ?:
	       go(round, 1, fill_limited_group);
}

const struct act spawn_act = { "spawn", sizeof(struct spawn_state), start };
