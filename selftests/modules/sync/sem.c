// SPDX-License-Identifier: GPL-2.0
/* The semaphore and the read-write mutex. */
#include "common.h"

#include <linux/slab.h>

static struct kgo_sem *make_sem(unsigned int count)
{
	struct kgo_sem *sem = kgo_test_new(struct kgo_sem);

	kgo_sem_init(sem, count);
	return sem;
}

static long take_one(void *sem)
{
	return kgo_sem_acquire(sem, 1, KGO_FOREVER);
}

static long take_three(void *sem)
{
	return kgo_sem_acquire(sem, 3, KGO_FOREVER);
}

KGO_TEST_EACH(counts_units_within_its_limit)
{
	struct kgo_sem *sem = make_sem(3);

	EXPECT_EQ(kgo_sem_acquire(sem, 2, KGO_NOW), 0);
	EXPECT_EQ(kgo_sem_acquire(sem, 2, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_sem_try_acquire(sem, 2), -EAGAIN);
	EXPECT_EQ(kgo_sem_release(sem, KGO_SEM_MAX), -EOVERFLOW);
	EXPECT_EQ(kgo_sem_acquire(sem, KGO_SEM_MAX + 1U, KGO_FOREVER), -E2BIG);
	EXPECT_EQ(kgo_sem_try_acquire(sem, 1), 0);
	EXPECT_EQ(kgo_sem_try_acquire(sem, 1), -EAGAIN);
}

KGO_TEST_EACH(small_requests_cannot_starve_a_large_one)
{
	struct kgo_sem *sem = make_sem(2);
	struct task *large = start_blocked(take_three, sem);
	struct task *small = start_blocked(take_one, sem);

	EXPECT_EQ(kgo_sem_try_acquire(sem, 1), -EAGAIN);
	EXPECT_EQ(kgo_sem_release(sem, 1), 0);
	EXPECT_EQ(finish(large), 0);
	EXPECT_TRUE(task_is_blocked(small));
	EXPECT_EQ(kgo_sem_release(sem, 1), 0);
	EXPECT_EQ(finish(small), 0);
}

KGO_TEST_EACH(a_waiter_that_gives_up_lets_the_next_in)
{
	struct kgo_sem *sem = make_sem(1);
	struct task *large = start_blocked(take_three, sem);
	struct task *small = start_blocked(take_one, sem);
	int err = interrupt(large);

	EXPECT_EQ(finish(large), err);
	EXPECT_EQ(finish(small), 0);
}

KGO_TEST_EACH(destroy_fails_waiters_and_lets_memory_go)
{
	struct kgo_sem *sem = kmalloc(sizeof(*sem), GFP_KERNEL);
	struct task *large, *small;

	ASSERT_PTR(sem);
	kgo_sem_init(sem, 1);
	large = start_blocked(take_three, sem);
	small = start_blocked(take_one, sem);
	kgo_sem_destroy(sem);
	kfree_sensitive(sem);
	EXPECT_EQ(finish(large), -EIDRM);
	EXPECT_EQ(finish(small), -EIDRM);
}

struct table {
	struct kgo_rwmutex rw;
	long left, right;	/* equal, unless a writer is inside */
};

static struct table *make_table(void)
{
	struct table *table = kgo_test_new(struct table);

	kgo_rwmutex_init(&table->rw);
	return table;
}

/* Returns how many writes came before. */
static long read_table(void *arg)
{
	struct table *table = arg;
	long seen = kgo_rwmutex_read_lock(&table->rw, KGO_FOREVER);

	if (seen)
		return seen;
	seen = READ_ONCE(table->left);
	kgo_yield();
	EXPECT_EQ(READ_ONCE(table->right), seen);
	return kgo_rwmutex_read_unlock(&table->rw) ?: seen;
}

static long write_table(void *arg)
{
	struct table *table = arg;
	int err = kgo_rwmutex_lock(&table->rw, KGO_FOREVER);

	if (err)
		return err;
	table->left++;
	kgo_yield();
	table->right++;
	return kgo_rwmutex_unlock(&table->rw);
}

KGO_TEST_EACH(readers_share_but_queue_behind_a_writer)
{
	struct table *table = make_table();
	struct task *writer, *reader;

	ASSERT_EQ(kgo_rwmutex_try_read_lock(&table->rw), 0);
	EXPECT_EQ(finish(start(read_table, table)), 0);
	writer = start_blocked(write_table, table);
	reader = start_blocked(read_table, table);
	EXPECT_EQ(kgo_rwmutex_read_unlock(&table->rw), 0);
	EXPECT_EQ(finish(writer), 0);
	EXPECT_EQ(finish(reader), 1);
}

#define WRITES 40

static long use_table(void *table)
{
	for (int i = 0; i < 3 * WRITES; i++)
		if (!EXPECT_GE(i % 3 ? read_table(table) : write_table(table), 0))
			break;
	return 0;
}

KGO_TEST(a_writer_excludes_everyone)
{
	struct table *table = make_table();
	struct task *tasks[6];

	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = start_as(nth_caller(i), use_table, table);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		finish(tasks[i]);
	EXPECT_EQ(read_table(table), ARRAY_SIZE(tasks) * WRITES);
}

KGO_TEST_EACH(rwmutex_misuse_and_destroy)
{
	struct table *table = make_table();
	struct task *reader;

	EXPECT_EQ(kgo_rwmutex_unlock(&table->rw), -EPERM);
	EXPECT_EQ(kgo_rwmutex_read_unlock(&table->rw), -EPERM);
	ASSERT_EQ(kgo_rwmutex_try_lock(&table->rw), 0);
	EXPECT_EQ(kgo_rwmutex_lock(&table->rw, KGO_FOREVER), -EDEADLK);
	EXPECT_EQ(kgo_rwmutex_read_lock(&table->rw, KGO_FOREVER), -EDEADLK);
	EXPECT_EQ(kgo_rwmutex_try_read_lock(&table->rw), -EAGAIN);
	EXPECT_EQ(kgo_rwmutex_read_unlock(&table->rw), -EPERM);

	reader = start_blocked(read_table, table);
	kgo_rwmutex_destroy(&table->rw);
	EXPECT_EQ(finish(reader), -EIDRM);
}

struct crowd {
	struct kgo_sem sem;
	atomic_t inside;
};

/* Some take a free unit with no lock, while others wait, or give up waiting. */
static long come_and_go(void *arg)
{
	struct crowd *crowd = arg;

	for (int i = 0; i < 200; i++) {
		int units = 1 + i % 2;

		if (kgo_sem_acquire(&crowd->sem, units, i % 3 ? KGO_FOREVER : kgo_after(1000)))
			continue;
		EXPECT_LE(atomic_add_return(units, &crowd->inside), 3);
		if (i % 5 == 0)
			kgo_yield();
		atomic_sub(units, &crowd->inside);
		EXPECT_EQ(kgo_sem_release(&crowd->sem, units), 0);
	}
	return 0;
}

KGO_TEST(no_unit_is_lost_or_made_under_contention)
{
	struct crowd *crowd = kgo_test_new(struct crowd);
	struct task *tasks[6];

	kgo_sem_init(&crowd->sem, 3);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = start_as(nth_caller(i), come_and_go, crowd);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		finish(tasks[i]);
	EXPECT_EQ(kgo_sem_try_acquire(&crowd->sem, 3), 0);
	EXPECT_EQ(kgo_sem_try_acquire(&crowd->sem, 1), -EAGAIN);
}
