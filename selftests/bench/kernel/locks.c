// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for locks and conditions. */
#include "runtime.h"

static DEFINE_KGO_MUTEX(mutex);

static long lock_and_unlock(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_mutex_lock(&mutex, KGO_FOREVER) ?: kgo_mutex_unlock(&mutex);
	return err ?: b->count;
}

BENCH_KGO_ROW(lock_and_unlock)

static long lock_to_read(void *arg)
{
	static DEFINE_KGO_RWMUTEX(rw);
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_rwmutex_read_lock(&rw, KGO_FOREVER) ?: kgo_rwmutex_read_unlock(&rw);
	return err ?: b->count;
}

BENCH_KGO_ROW(lock_to_read)

static long semaphore(void *arg)
{
	static DEFINE_KGO_SEM(sem, 1);
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_sem_acquire(&sem, 1, KGO_FOREVER) ?: kgo_sem_release(&sem, 1);
	return err ?: b->count;
}

BENCH_KGO_ROW(semaphore)

static long once(void *arg)
{
	static DEFINE_KGO_ONCE(first);
	const struct bench *b = arg;
	long err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_once_do(&first, bench_empty, NULL, KGO_FOREVER);
	return err ?: b->count;
}

BENCH_KGO_ROW(once)

static DEFINE_KGO_COND(changed);
static long turns, turns_each;	/* mutex */

static long take_turns(void *parity)
{
	int err = kgo_mutex_lock(&mutex, KGO_FOREVER);

	for (long i = 0; i < turns_each && !err; i++) {
		while ((turns & 1) != !!parity && !err)
			err = kgo_cond_wait(&changed, &mutex, KGO_FOREVER);
		turns++;
		kgo_cond_signal(&changed);
	}
	kgo_mutex_unlock(&mutex);
	return err;
}

static long cond(void *arg)
{
	const struct bench *b = arg;

	turns = 0;
	turns_each = b->count / 2;
	return bench_spawn(take_turns, NULL) ?: bench_spawn_and_wait(take_turns, arg, 1) ?: turns;
}

BENCH_KGO_ROW(cond)

static const struct bench_row rows[] = {
	{ "lock", lock_and_unlock_row },
	{ "read-lock", lock_to_read_row },
	{ "semaphore", semaphore_row },
	{ "once", once_row },
	{ "cond", cond_row },
	{}
};

const struct bench_group bench_locks = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
