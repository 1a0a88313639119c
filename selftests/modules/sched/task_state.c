// SPDX-License-Identifier: GPL-2.0
/* State of an M's task never passes from one goroutine to another. */
#include "common.h"

#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/sched/mm.h>

static DEFINE_MUTEX(lock);

/* A piece of task state, which a goroutine holds across parks. */
struct task_state {
	void (*take)(struct task_state *state);
	void (*drop)(struct task_state *state);
	bool (*is_held)(void);
	const struct cred *cred;
	unsigned int flags;
	struct task_struct *holder;
};

static long look_for_leak(void *arg)
{
	struct task_state *state = arg;

	EXPECT_NE(current, state->holder);
	EXPECT_FALSE(state->is_held());
	return 0;
}

static long hold_across_parks(void *arg)
{
	struct task_state *state = arg;

	state->take(state);
	state->holder = current;
	for (int round = 0; round < 10; round++) {
		struct kgo_g *other = go_handle(round & 1, look_for_leak, state);

		EXPECT_EQ(kgo_yield(), 0);
		result_of(other);
		EXPECT_EQ(kgo_sleep(100 * NSEC_PER_USEC), 0);
		EXPECT_EQ(current, state->holder);
		EXPECT_TRUE(state->is_held());
	}
	state->drop(state);
	return 0;
}

static void expect_keeps_its_m(struct task_state *state)
{
	ASSERT_PTR(use_runtime(.maxprocs = 1));
	result_of(go_handle(false, hold_across_parks, state));
	result_of(go_handle(true, hold_across_parks, state));
}

static void take_mutex(struct task_state *state)
{
	kgo_lock_thread();
	mutex_lock(&lock);
	/* Locks nest. */
	kgo_lock_thread();
	kgo_unlock_thread();
}

static void drop_mutex(struct task_state *state)
{
	mutex_unlock(&lock);
	kgo_unlock_thread();
}

static bool owns_mutex(void)
{
	return (atomic_long_read(&lock.owner) & ~7L) == (long)current;
}

KGO_TEST(locked_thread_holds_a_mutex_across_parks)
{
	static struct task_state state = { take_mutex, drop_mutex, owns_mutex };

	expect_keeps_its_m(&state);
}

static void become_nobody(struct task_state *state)
{
	struct cred *cred = prepare_creds();

	ASSERT_PTR(cred);
	cred->fsuid = KUIDT_INIT(65534);
	state->cred = override_creds(cred);
	put_cred(cred);
}

static void become_root(struct task_state *state)
{
	revert_creds(state->cred);
}

static bool is_nobody(void)
{
	return !uid_eq(current_fsuid(), GLOBAL_ROOT_UID);
}

KGO_TEST(changed_credentials_keep_the_m)
{
	static struct task_state state = { become_nobody, become_root, is_nobody };

	expect_keeps_its_m(&state);
}

static void enter_noio(struct task_state *state)
{
	state->flags = memalloc_noio_save();
}

static void leave_noio(struct task_state *state)
{
	memalloc_noio_restore(state->flags);
}

static bool in_noio(void)
{
	return current->flags & PF_MEMALLOC_NOIO;
}

KGO_TEST(memalloc_scope_keeps_the_m)
{
	static struct task_state state = { enter_noio, leave_noio, in_noio };

	expect_keeps_its_m(&state);
}

static long leave_state_behind(void *arg)
{
	struct task_state *state = arg;

	enter_noio(state);
	return 0;
}

static long sees_noio(void *unused)
{
	return in_noio();
}

KGO_TEST(what_a_goroutine_leaves_behind_is_reported_and_undone)
{
	static struct task_state state;

	ASSERT_PTR(use_runtime(.maxprocs = 1, .max_threads = 1));
	kgo_test_expect_report("WARNING: .*kgo: a goroutine returned with");
	result_of(go_handle(false, leave_state_behind, &state));
	EXPECT_FALSE(result_of(go_handle(false, sees_noio, NULL)));
}
