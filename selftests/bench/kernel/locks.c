// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for locks, conditions and wait queues. */
#include "runtime.h"

static DEFINE_KGO_MUTEX(mutex);
static DEFINE_KGO_RWMUTEX(rw);
static DEFINE_KGO_SEM(sem, 1);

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
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_rwmutex_read_lock(&rw, KGO_FOREVER) ?: kgo_rwmutex_read_unlock(&rw);
	return err ?: b->count;
}

BENCH_KGO_ROW(lock_to_read)

static long semaphore(void *arg)
{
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

/* Run two of @fn, of which the one with no argument has the even turns. */
static long alternate(kgo_fn_t fn, struct bench *b)
{
	turns = 0;
	turns_each = b->count / 2;
	return bench_spawn(fn, NULL) ?: bench_spawn_and_wait(fn, b, 1) ?: turns;
}

static long cond(void *b)
{
	return alternate(take_turns, b);
}

BENCH_KGO_ROW(cond)

static long try_locks(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_rwmutex_lock(&rw, KGO_FOREVER) ?: kgo_rwmutex_unlock(&rw) ?:
		      kgo_rwmutex_try_lock(&rw) ?: kgo_rwmutex_unlock(&rw) ?:
		      kgo_rwmutex_try_read_lock(&rw) ?: kgo_rwmutex_read_unlock(&rw) ?:
		      kgo_mutex_try_lock(&mutex) ?: kgo_mutex_unlock(&mutex) ?:
		      kgo_sem_try_acquire(&sem, 1) ?: kgo_sem_release(&sem, 1);
	return err ?: b->count;
}

BENCH_KGO_ROW(try_locks)

static long meet(void *arg)
{
	const struct bench *b = arg;
	int err = kgo_mutex_lock(&mutex, KGO_FOREVER);

	for (long all = b->size; all <= b->count && !err; all += b->size) {
		if (++turns == all)
			kgo_cond_broadcast(&changed);
		while (turns < all && !err)
			err = kgo_cond_wait(&changed, &mutex, KGO_FOREVER);
	}
	kgo_mutex_unlock(&mutex);
	return err;
}

static long broadcast(void *arg)
{
	const struct bench *b = arg;

	turns = 0;
	return bench_spawn_and_wait(meet, arg, b->size) ?: turns;
}

BENCH_KGO_ROW(broadcast)

/* Only the task whose turn it is writes the count, so this needs no mutex. */
static long queue_for_turns(void *parity)
{
	static DECLARE_WAIT_QUEUE_HEAD(queue);
	int err = 0;

	for (long i = 0; i < turns_each && !err; i++) {
		err = kgo_wait_event(queue, (READ_ONCE(turns) & 1) == !!parity, KGO_FOREVER);
		WRITE_ONCE(turns, turns + 1);
		wake_up(&queue);
	}
	return err;
}

static long wait_queue(void *b)
{
	return alternate(queue_for_turns, b);
}

BENCH_KGO_ROW(wait_queue)

static const struct bench_row rows[] = {
	{ "lock", lock_and_unlock_row },
	{ "read-lock", lock_to_read_row },
	{ "semaphore", semaphore_row },
	{ "once", once_row },
	{ "cond", cond_row },
	{ "try-lock", try_locks_row },
	{ "broadcast", broadcast_row },
	{ "wait-queue", wait_queue_row },
	{}
};

const struct bench_group bench_locks = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
