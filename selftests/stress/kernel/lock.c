// SPDX-License-Identifier: GPL-2.0
/* Locks: they exclude, lose no wake-up, and are whole again at the end. */
#include "torture.h"

#define UNITS	3
#define WRITER	1000	/* what one adds to @sharing */

struct lock_state {
	struct kgo_mutex mutex;
	struct kgo_cond has_token;
	unsigned int holder;	/* @mutex */
	unsigned int tokens;	/* @mutex */
	struct kgo_rwmutex rw;
	atomic_t sharing;
	struct kgo_sem sem;
	atomic_t units_out;
	struct kgo_once once;
	unsigned int calls;	/* @once */
};

static long hold_mutex(const struct task *task, struct lock_state *state)
{
	long err = one_in(task->round, 4) ? kgo_mutex_try_lock(&state->mutex) :
		   kgo_mutex_lock(&state->mutex, soon_or_never(task->round));

	if (err)
		return err;
	state->holder = task->number;
	err = dawdle(task);
	expect(state->holder == task->number);
	expect(!kgo_mutex_unlock(&state->mutex));
	return err;
}

static long hold_rwmutex(const struct task *task, struct lock_state *state)
{
	ktime_t deadline = soon_or_never(task->round);
	bool writes = one_in(task->round, 3);
	long err = (writes ? kgo_rwmutex_lock : kgo_rwmutex_read_lock)(&state->rw, deadline);

	if (err)
		return err;
	expect(atomic_fetch_add(writes ? WRITER : 1, &state->sharing) < (writes ? 1 : WRITER));
	err = dawdle(task);
	atomic_sub(writes ? WRITER : 1, &state->sharing);
	expect(!(writes ? kgo_rwmutex_unlock : kgo_rwmutex_read_unlock)(&state->rw));
	return err;
}

static long hold_units(const struct task *task, struct lock_state *state)
{
	unsigned int n = 1 + roll(task->round, UNITS);
	long err = kgo_sem_acquire(&state->sem, n, soon_or_never(task->round));

	if (err)
		return err;
	expect(atomic_add_return(n, &state->units_out) <= UNITS);
	err = dawdle(task);
	atomic_sub(n, &state->units_out);
	expect(!kgo_sem_release(&state->sem, n));
	return err;
}

static long count_call(void *arg)
{
	struct lock_state *state = arg;

	kgo_yield();
	return ++state->calls;
}

static long contend(const struct task *task)
{
	static long (*const holds[])(const struct task *task, struct lock_state *state) = {
		hold_mutex, hold_rwmutex, hold_units
	};
	struct lock_state *state = task->round->state;
	long err = kgo_once_do(&state->once, count_call, state, KGO_FOREVER);

	expect(err < 0 || err == 1);
	for (int i = 0; i < 12 && (err >= 0 || err == -ETIMEDOUT || err == -EAGAIN); i++)
		err = holds[roll(task->round, ARRAY_SIZE(holds))](task, state);
	return err == -ETIMEDOUT || err == -EAGAIN ? 0 : err;
}

static long give_token(const struct task *task)
{
	struct lock_state *state = task->round->state;
	int err = dawdle(task) ?: kgo_mutex_lock(&state->mutex, KGO_FOREVER);

	if (err)
		return err;
	state->tokens++;
	(one_in(task->round, 4) ? kgo_cond_broadcast : kgo_cond_signal)(&state->has_token);
	return kgo_mutex_unlock(&state->mutex);
}

static long take_token(const struct task *task)
{
	struct lock_state *state = task->round->state;
	int err = kgo_mutex_lock(&state->mutex, KGO_FOREVER);

	if (err)
		return err;
	while (!state->tokens && (!err || err == -ETIMEDOUT))
		err = kgo_cond_wait(&state->has_token, &state->mutex, soon_or_never(task->round));
	if (state->tokens) {
		state->tokens--;
		err = 0;
	}
	expect(!kgo_mutex_unlock(&state->mutex));
	return err;
}

static int start(struct round *round)
{
	struct lock_state *state = round->state;

	kgo_mutex_init(&state->mutex);
	kgo_cond_init(&state->has_token);
	kgo_rwmutex_init(&state->rw);
	kgo_sem_init(&state->sem, UNITS);
	kgo_once_init(&state->once);
	return go(round, 4, take_token) ?: go(round, 6, contend) ?: go(round, 4, give_token);
}

static void audit(struct round *round)
{
	struct lock_state *state = round->state;

	expect(!kgo_mutex_try_lock(&state->mutex) && !kgo_mutex_unlock(&state->mutex));
	expect(!kgo_rwmutex_try_lock(&state->rw) && !kgo_rwmutex_unlock(&state->rw));
	expect(!kgo_sem_try_acquire(&state->sem, UNITS) && kgo_sem_try_acquire(&state->sem, 1));
}

const struct act lock_act = { "lock", sizeof(struct lock_state), start, audit };
