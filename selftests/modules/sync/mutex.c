// SPDX-License-Identifier: GPL-2.0
/* The mutex, the condition and once. */
#include "common.h"

#include <linux/slab.h>

#define CONTENDERS	6
#define INCREMENTS	100

struct guarded {
	struct kgo_mutex mutex;
	struct kgo_cond cond;
	long counter;
};

static struct guarded *make_guarded(void)
{
	struct guarded *s = kgo_test_new(struct guarded);

	kgo_mutex_init(&s->mutex);
	kgo_cond_init(&s->cond);
	return s;
}

/* Returns the counter as it found it. */
static long increment(void *arg)
{
	struct guarded *s = arg;
	long found = kgo_mutex_lock(&s->mutex, KGO_FOREVER);

	if (found)
		return found;
	found = READ_ONCE(s->counter);
	kgo_yield();
	WRITE_ONCE(s->counter, found + 1);
	return kgo_mutex_unlock(&s->mutex) ?: found;
}

static long increment_often(void *s)
{
	for (int i = 0; i < INCREMENTS; i++)
		if (!EXPECT_GE(increment(s), 0))
			break;
	return 0;
}

KGO_TEST(excludes_threads_and_goroutines_alike)
{
	struct guarded *s = make_guarded();
	struct task *tasks[CONTENDERS];

	for (unsigned int i = 0; i < CONTENDERS; i++)
		tasks[i] = start_as(nth_caller(i), increment_often, s);
	for (unsigned int i = 0; i < CONTENDERS; i++)
		finish(tasks[i]);
	EXPECT_EQ(s->counter, CONTENDERS * INCREMENTS);
}

KGO_TEST_EACH(waiters_are_served_in_order)
{
	struct guarded *s = make_guarded();
	struct task *tasks[CONTENDERS];

	ASSERT_EQ(kgo_mutex_try_lock(&s->mutex), 0);
	for (unsigned int i = 0; i < CONTENDERS; i++)
		tasks[i] = start_blocked(increment, s);
	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), 0);
	for (unsigned int i = 0; i < CONTENDERS; i++)
		EXPECT_EQ(finish(tasks[i]), i);
}

KGO_TEST_EACH(relocking_in_a_loop_starves_no_contender)
{
	struct guarded *s = make_guarded();
	struct task *contender;
	int relocks;

	ASSERT_EQ(kgo_mutex_try_lock(&s->mutex), 0);
	contender = start_blocked(increment, s);
	for (relocks = 0; relocks < 10 && !s->counter; relocks++) {
		kgo_mutex_unlock(&s->mutex);
		ASSERT_EQ(kgo_mutex_lock(&s->mutex, kgo_test_deadline()), 0);
		/* Keep it until the contender has had its try: a woken one can look blocked. */
		EXPECT_EVENTUALLY(s->counter || !list_empty(&s->mutex.list.waiters));
	}
	kgo_mutex_unlock(&s->mutex);
	EXPECT_LE(relocks, 2);
	EXPECT_EQ(finish(contender), 0);
}

static long fail_to_take(void *arg)
{
	struct guarded *s = arg;

	EXPECT_EQ(kgo_mutex_try_lock(&s->mutex), -EAGAIN);
	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), -EPERM);
	EXPECT_EQ(kgo_cond_wait(&s->cond, &s->mutex, KGO_FOREVER), -EPERM);
	return kgo_mutex_lock(&s->mutex, soon());
}

KGO_TEST_EACH(misuse_and_deadlines)
{
	struct guarded *s = make_guarded();

	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), -EPERM);
	ASSERT_EQ(kgo_mutex_lock(&s->mutex, KGO_NOW), 0);
	EXPECT_EQ(kgo_mutex_lock(&s->mutex, KGO_FOREVER), -EDEADLK);
	EXPECT_EQ(finish(start(fail_to_take, s)), -ETIMEDOUT);
	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), 0);
	EXPECT_EQ(increment(s), 0);
}

KGO_TEST_EACH(a_cancelled_waiter_strands_nobody)
{
	for (int unlock_first = 0; unlock_first < 2; unlock_first++) {
		struct guarded *s = make_guarded();
		struct task *first, *second;
		int err;

		ASSERT_EQ(kgo_mutex_try_lock(&s->mutex), 0);
		first = start_blocked(increment, s);
		second = start_blocked(increment, s);
		if (unlock_first)
			kgo_mutex_unlock(&s->mutex);
		err = interrupt(first);
		if (!unlock_first)
			kgo_mutex_unlock(&s->mutex);
		/* Either it got the mutex, or it gave up. */
		if (finish(first))
			EXPECT_EQ(finish(first), err);
		EXPECT_EQ(finish(second), !finish(first));
	}
}

KGO_TEST_EACH(destroy_fails_waiters_and_lets_memory_go)
{
	struct guarded *s = kzalloc(sizeof(*s), GFP_KERNEL);
	struct task *tasks[3];

	ASSERT_PTR(s);
	kgo_mutex_init(&s->mutex);
	EXPECT_EQ(kgo_mutex_try_lock(&s->mutex), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = start_blocked(increment, s);
	kgo_mutex_destroy(&s->mutex);
	kfree_sensitive(s);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		EXPECT_EQ(finish(tasks[i]), -EIDRM);
}

static long await_signal(void *arg)
{
	struct guarded *s = arg;
	int err = kgo_mutex_lock(&s->mutex, KGO_FOREVER);

	if (err)
		return err;
	err = kgo_cond_wait(&s->cond, &s->mutex, KGO_FOREVER);
	if (err != -EIDRM)
		EXPECT_EQ(kgo_mutex_unlock(&s->mutex), 0);
	return err;
}

KGO_TEST_EACH(a_late_waiter_cannot_take_an_earlier_signal)
{
	struct guarded *s = make_guarded();
	struct task *early = start_blocked(await_signal, s);

	ASSERT_EQ(kgo_mutex_lock(&s->mutex, kgo_test_deadline()), 0);
	kgo_cond_signal(&s->cond);
	EXPECT_EQ(kgo_cond_wait(&s->cond, &s->mutex, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), 0);
	EXPECT_EQ(finish(early), 0);
}

KGO_TEST_EACH(signal_wakes_one_and_broadcast_all)
{
	struct guarded *s = make_guarded();
	struct task *tasks[4];
	int err;

	kgo_cond_signal(&s->cond);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = start_blocked(await_signal, s);
	err = interrupt(tasks[0]);
	EXPECT_EQ(finish(tasks[0]), err);
	kgo_cond_signal(&s->cond);
	EXPECT_EQ(finish(tasks[1]), 0);
	EXPECT_TRUE(task_is_blocked(tasks[2]) && task_is_blocked(tasks[3]));
	kgo_cond_broadcast(&s->cond);
	EXPECT_EQ(finish(tasks[2]), 0);
	EXPECT_EQ(finish(tasks[3]), 0);
}

KGO_TEST_EACH(destroying_a_condition_fails_its_waiters)
{
	struct guarded *s = make_guarded();
	struct task *task = start_blocked(await_signal, s);

	kgo_cond_destroy(&s->cond);
	EXPECT_EQ(finish(task), -EIDRM);
	/* The waiter did not take the mutex again. */
	EXPECT_EQ(kgo_mutex_try_lock(&s->mutex), 0);
	EXPECT_EQ(kgo_mutex_unlock(&s->mutex), 0);
}

KGO_TEST_EACH(destroy_waits_for_a_signalled_waiter)
{
	struct guarded *s = kzalloc(sizeof(*s), GFP_KERNEL);
	struct task *task;

	ASSERT_PTR(s);
	kgo_mutex_init(&s->mutex);
	kgo_cond_init(&s->cond);
	task = start_blocked(await_signal, s);
	EXPECT_EQ(kgo_mutex_lock(&s->mutex, kgo_test_deadline()), 0);
	kgo_cond_signal(&s->cond);
	kgo_cond_destroy(&s->cond);
	kgo_mutex_destroy(&s->mutex);
	kfree_sensitive(s);
	EXPECT_EQ(finish(task), -EIDRM);
}

struct lazy {
	struct kgo_once once;
	struct long_chan *source;
};

static long get_lazily(void *arg)
{
	struct lazy *lazy = arg;

	return kgo_once_do(&lazy->once, recv_one, lazy->source, KGO_FOREVER);
}

KGO_TEST_EACH(once_runs_once_and_others_wait)
{
	struct lazy *lazy = kgo_test_new(struct lazy);
	struct task *tasks[3];

	kgo_once_init(&lazy->once);
	lazy->source = make_chan(0);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = start_blocked(get_lazily, lazy);
	EXPECT_EQ(kgo_once_do(&lazy->once, recv_one, lazy->source, soon()), -ETIMEDOUT);
	EXPECT_EQ(send_seven(lazy->source), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		EXPECT_EQ(finish(tasks[i]), 7);
	EXPECT_EQ(get_lazily(lazy), 7);
	kgo_once_destroy(&lazy->once);
}

KGO_TEST_EACH(static_locks_need_no_init)
{
	static DEFINE_KGO_RWMUTEX(rw);
	static DEFINE_KGO_MUTEX(mutex);
	static DEFINE_KGO_SEM(sem, 2);
	static DEFINE_KGO_COND(cond);
	static DEFINE_KGO_ONCE(once);

	ASSERT_EQ(kgo_mutex_lock(&mutex, KGO_NOW), 0);
	EXPECT_EQ(kgo_cond_wait(&cond, &mutex, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_mutex_unlock(&mutex), 0);
	EXPECT_EQ(kgo_rwmutex_lock(&rw, KGO_NOW), 0);
	EXPECT_EQ(kgo_rwmutex_unlock(&rw), 0);
	EXPECT_EQ(kgo_sem_acquire(&sem, 3, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_sem_try_acquire(&sem, 2), 0);
	EXPECT_EQ(kgo_sem_release(&sem, 2), 0);
	EXPECT_EQ(kgo_once_do(&once, identity, (void *)1, KGO_NOW), 1);
	EXPECT_EQ(kgo_once_do(&once, identity, (void *)2, KGO_NOW), 1);
}
