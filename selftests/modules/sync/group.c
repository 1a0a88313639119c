// SPDX-License-Identifier: GPL-2.0
/* Groups: nesting, cancellation, deadlines, limits and errors. */
#include "common.h"

#include "sched/group.h"

/* Spawn the same kind of goroutine as the body is, or else an ordinary one. */
static int spawn(struct kgo_group *group, kgo_fn_t fn, void *arg)
{
	struct kgo_spawn_opts opts = { .compact = kgo_test_caller() == KGO_TEST_COMPACT };

	return kgo_spawn_with(group, fn, arg, &opts);
}

KGO_TEST_EACH(wait_covers_nested_groups)
{
	struct kgo_group *outer = make_group(NULL, NULL);
	struct kgo_group *inner = make_group(make_group(outer, NULL), NULL);
	struct long_chan *gate = make_chan(0);

	for (int use = 0; use < 2; use++) {
		EXPECT_EQ(kgo_group_wait(outer, KGO_NOW), 0);
		ASSERT_EQ(spawn(inner, recv_one, gate), 0);
		EXPECT_EQ(kgo_group_wait(outer, soon()), -ETIMEDOUT);
		EXPECT_EQ(send_seven(gate), 0);
		EXPECT_EQ(kgo_group_wait(outer, kgo_test_deadline()), 0);
	}
}

static long wait_for_group(void *group)
{
	return kgo_group_wait(group, KGO_FOREVER);
}

KGO_TEST(waiting_from_inside_is_refused)
{
	struct kgo_group *outer = make_group(NULL, NULL), *inner = make_group(outer, NULL);

	ASSERT_EQ(spawn(inner, wait_for_group, outer), 0);
	EXPECT_EQ(kgo_group_wait(outer, kgo_test_deadline()), 0);
	EXPECT_EQ(kgo_group_error(inner), -EDEADLK);
	EXPECT_EQ(kgo_group_error(outer), 0);
}

KGO_TEST_EACH(nesting_has_a_limit)
{
	struct kgo_group *top = kgo_group_create(kgo_runtime_root(kgo_test_runtime()), NULL);
	struct kgo_group *group = top;

	ASSERT_PTR(top);
	for (int depth = 1; depth < KGO_GROUP_DEPTH_MAX; depth++) {
		group = kgo_group_create(group, NULL);
		ASSERT_PTR(group);
	}
	EXPECT_EQ(PTR_ERR(kgo_group_create(group, NULL)), -EMLINK);
	EXPECT_EQ(spawn(group, sleep_forever, NULL), 0);
	EXPECT_EQ(kgo_group_destroy(top), 0);
}

KGO_TEST_EACH(cancellation_travels_down_only)
{
	struct kgo_group *parent = make_group(NULL, NULL), *sibling = make_group(parent, NULL);
	struct kgo_group *group = make_group(parent, NULL), *child = make_group(group, NULL);
	struct long_chan *gate = make_chan(0);

	ASSERT_EQ(spawn(parent, recv_one, gate), 0);
	ASSERT_EQ(spawn(sibling, recv_one, gate), 0);
	ASSERT_EQ(spawn(group, sleep_forever, NULL), 0);
	ASSERT_EQ(spawn(child, sleep_forever, NULL), 0);
	kgo_group_cancel(group);
	EXPECT_EQ(kgo_group_wait(group, kgo_test_deadline()), 0);
	EXPECT_EQ(kgo_group_cancelled(child), -ECANCELED);
	EXPECT_EQ(kgo_group_error(child), 0);
	EXPECT_EQ(kgo_group_cancelled(parent), 0);
	EXPECT_EQ(kgo_group_cancelled(sibling), 0);
	EXPECT_EQ(kgo_chan_send(gate, 1, kgo_test_deadline()), 0);
	EXPECT_EQ(kgo_chan_send(gate, 1, kgo_test_deadline()), 0);
}

KGO_TEST_EACH(a_child_of_a_cancelled_group_starts_cancelled)
{
	struct kgo_group *parent = make_group(NULL, NULL), *child;

	kgo_group_cancel(parent);
	child = make_group(parent, NULL);
	EXPECT_EQ(kgo_group_cancelled(child), -ECANCELED);
	EXPECT_EQ(spawn(child, identity, NULL), -ECANCELED);

	kgo_group_destroy(parent);
	EXPECT_EQ(PTR_ERR(kgo_group_create(parent, NULL)), -ECANCELED);
	EXPECT_EQ(spawn(parent, identity, NULL), -ECANCELED);
}

#define CHAIN 6

struct chain {
	struct kgo_group *groups[CHAIN];
	struct long_chan *gate;
	atomic_t next;
};

static long cancel_a_link(void *arg)
{
	struct chain *chain = arg;
	unsigned int i = atomic_fetch_inc(&chain->next);

	recv_one(chain->gate);
	if (i % 3 == 2)
		kgo_group_destroy(chain->groups[i]);
	else
		kgo_group_cancel(chain->groups[i]);
	return kgo_group_cancelled(chain->groups[i]);
}

KGO_TEST_EACH(racing_cancels_finish)
{
	for (int round = 0; round < 5; round++) {
		struct chain *chain = kgo_test_new(struct chain);
		struct task *tasks[CHAIN];

		chain->gate = make_chan(0);
		for (int i = 0; i < CHAIN; i++) {
			chain->groups[i] = make_group(i ? chain->groups[i - 1] : NULL, NULL);
			for (int n = 0; n < 5; n++)
				ASSERT_EQ(spawn(chain->groups[i], sleep_forever, NULL), 0);
		}
		for (int i = 0; i < CHAIN; i++)
			tasks[i] = start_blocked(cancel_a_link, chain);
		kgo_chan_close(chain->gate);
		for (int i = 0; i < CHAIN; i++)
			EXPECT_EQ(finish(tasks[i]), -ECANCELED);
		EXPECT_EQ(kgo_group_wait(chain->groups[0], kgo_test_deadline()), 0);
	}
}

KGO_TEST_EACH(a_deadline_cancels_a_group_and_its_children)
{
	struct kgo_group_opts opts = { .deadline = kgo_after(NEVER_NS) };
	struct kgo_group *parent = make_group(NULL, &opts), *group, *child;
	int err;

	opts.deadline = kgo_after(10 * SOON_NS);
	group = make_group(parent, &opts);
	child = make_group(group, NULL);
	err = spawn(child, sleep_forever, NULL);
	EXPECT_TRUE(!err || err == -ECANCELED);
	EXPECT_EQ(kgo_group_wait(group, kgo_test_deadline()), 0);
	EXPECT_GE(ktime_get(), opts.deadline);
	EXPECT_EQ(kgo_group_cancelled(group), -ETIMEDOUT);
	EXPECT_EQ(kgo_group_cancelled(child), -ETIMEDOUT);
	EXPECT_EQ(kgo_group_cancelled(parent), 0);
	EXPECT_EQ(kgo_group_cancelled(make_group(parent, &opts)), -ETIMEDOUT);
}

static long spawn_when_there_is_room(void *group)
{
	return kgo_spawn_wait(group, sleep_forever, NULL, NULL, KGO_FOREVER);
}

KGO_TEST_EACH(a_full_group_refuses_or_waits_for_room)
{
	struct kgo_group *group = make_group(NULL, &(struct kgo_group_opts){ .limit = 1 });
	struct long_chan *gate = make_chan(0);
	struct task *first, *second;

	ASSERT_EQ(spawn(group, recv_one, gate), 0);
	EXPECT_EQ(spawn(group, identity, NULL), -EAGAIN);
	EXPECT_EQ(spawn(make_group(group, NULL), identity, NULL), 0);
	EXPECT_EQ(kgo_spawn_wait(group, identity, NULL, NULL, soon()), -ETIMEDOUT);

	first = start_blocked(spawn_when_there_is_room, group);
	second = start_blocked(spawn_when_there_is_room, group);
	EXPECT_EQ(send_seven(gate), 0);
	EXPECT_EQ(finish(first), 0);
	EXPECT_TRUE(task_is_blocked(second));
	kgo_group_destroy(group);
	EXPECT_EQ(finish(second), -ECANCELED);
}

#define LIMIT	3
#define JOBS	200

struct tally {
	atomic_t inside, done;
};

static long count_inside(void *arg)
{
	struct tally *tally = arg;

	EXPECT_LE(atomic_inc_return(&tally->inside), LIMIT);
	kgo_yield();
	atomic_dec(&tally->inside);
	atomic_inc(&tally->done);
	return 0;
}

KGO_TEST_EACH(the_limit_is_never_exceeded)
{
	struct kgo_group *group = make_group(NULL, &(struct kgo_group_opts){ .limit = LIMIT });
	struct tally *tally = kgo_test_new(struct tally);

	for (int i = 0; i < JOBS; i++)
		ASSERT_EQ(kgo_spawn_wait(group, count_inside, tally, NULL, kgo_test_deadline()), 0);
	EXPECT_EQ(kgo_group_wait(group, kgo_test_deadline()), 0);
	EXPECT_EQ(atomic_read(&tally->done), JOBS);
}

static long fail_late(void *unused)
{
	sleep_forever(NULL);
	return -ENOENT;
}

KGO_TEST_EACH(the_first_error_is_kept_and_cancels_on_request)
{
	for (int on_error = 0; on_error < 2; on_error++) {
		struct kgo_group_opts opts = { .cancel_on_error = on_error };
		struct kgo_group *group = make_group(NULL, &opts);

		ASSERT_EQ(spawn(group, fail_late, NULL), 0);
		ASSERT_EQ(spawn(group, identity, (void *)-EIO), 0);
		EXPECT_EVENTUALLY(kgo_group_error(group));
		EXPECT_EQ(kgo_group_wait(group, on_error ? kgo_test_deadline() : soon()),
			  on_error ? 0 : -ETIMEDOUT);
		EXPECT_EQ(kgo_group_cancelled(group), on_error ? -ECANCELED : 0);
		EXPECT_EQ(kgo_group_destroy(group), -EIO);
		EXPECT_EQ(kgo_group_cancelled(kgo_test_group()), 0);
	}
}

static long join_self(void *unused)
{
	return kgo_join(kgo_self(), NULL, KGO_FOREVER);
}

KGO_TEST_EACH(join_gives_the_result_even_after_the_group_ends)
{
	struct kgo_group *group = make_group(NULL, NULL);
	struct long_chan *gate = make_chan(1);
	struct kgo_g *g;
	struct kgo_spawn_opts opts = { .handle = &g };
	long result = 0;

	ASSERT_EQ(kgo_spawn_with(group, recv_one, gate, &opts), 0);
	EXPECT_EQ(kgo_join(g, &result, soon()), -ETIMEDOUT);
	EXPECT_EQ(send_seven(gate), 0);
	EXPECT_EQ(kgo_join(g, NULL, kgo_test_deadline()), 0);
	kgo_group_destroy(group);
	EXPECT_EQ(kgo_join(g, &result, KGO_NOW), 0);
	EXPECT_EQ(result, 7);
	kgo_g_put(g);
	EXPECT_EQ(finish(start_as(KGO_TEST_GOROUTINE, join_self, NULL)), -EDEADLK);
}

#define MANY_WAITERS	(IS_ENABLED(CONFIG_KASAN) ? 10000 : 100000)

struct crowd {
	struct long_chan *chan;
	struct kgo_sem arrivals;
	atomic_t cancelled;
};

static long wait_in_crowd(void *arg)
{
	struct crowd *crowd = arg;

	kgo_sem_release(&crowd->arrivals, 1);
	if (recv_one(crowd->chan) == -ECANCELED)
		atomic_inc(&crowd->cancelled);
	return 0;
}

static long bystander(void *arg)
{
	struct crowd *crowd = arg;
	long runs_midway = 0;
	int cancelled;

	while (!kgo_sleep(SOON_NS) && (cancelled = atomic_read(&crowd->cancelled)) < MANY_WAITERS)
		runs_midway += cancelled > 0;
	return runs_midway;
}

/* Quadratic work on this many would outlast the hang guard many times over. */
static void cancel_a_crowd(long *runs_midway)
{
	struct kgo_spawn_opts opts = { .compact = true };
	struct crowd *crowd = kgo_test_new(struct crowd);
	struct kgo_group *group = make_group(NULL, NULL);
	struct task *other;

	crowd->chan = make_chan(0);
	kgo_sem_init(&crowd->arrivals, 0);
	for (int i = 0; i < MANY_WAITERS; i++) {
		ASSERT_EQ(kgo_spawn_with(group, wait_in_crowd, crowd, &opts), 0);
		cond_resched();
	}
	ASSERT_EQ(kgo_sem_acquire(&crowd->arrivals, MANY_WAITERS, kgo_test_deadline()), 0);

	other = start_as(KGO_TEST_GOROUTINE, bystander, crowd);
	EXPECT_EVENTUALLY(task_is_blocked(other));
	kgo_group_cancel(group);
	EXPECT_EQ(kgo_group_wait(group, kgo_test_deadline()), 0);
	EXPECT_EQ(atomic_read(&crowd->cancelled), MANY_WAITERS);
	*runs_midway = finish(other);
}

KGO_TEST(cancelling_many_waiters_is_linear_and_others_progress)
{
	long runs_midway = 0;

	SKIP_UNLESS_TWO_CPUS();
	/* A bystander whose slice ends just as the crowd is woken rightly goes behind it all. */
	for (int round = 0; round < 3 && !runs_midway; round++)
		cancel_a_crowd(&runs_midway);
	EXPECT_GT(runs_midway, 0);
}

/* A delayed goroutine joins its group's members on the CPU that spawns it. */
static void spawn_for_later(void *group)
{
	struct kgo_spawn_opts opts = { .start_at = kgo_after(NEVER_NS) };

	EXPECT_EQ(kgo_spawn_with(group, sleep_forever, NULL, &opts), 0);
}

/* Returns whether they joined lists of their own CPUs. */
static bool spawn_on_each_cpu(struct kgo_group *group)
{
	bool spread = READ_ONCE(group->members_by_cpu);
	int cpu;

	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, spawn_for_later, group, true);
	return spread;
}

KGO_TEST(cancellation_finds_members_that_joined_on_any_cpu)
{
	struct kgo_group *group = make_group(NULL, NULL);

	SKIP_UNLESS_CPUS(2);
	/* The lists come from a per-CPU reserve, which may be empty until a worker refills it. */
	EXPECT_EVENTUALLY(spawn_on_each_cpu(group));
	EXPECT_EQ(kgo_group_wait(group, soon()), -ETIMEDOUT);
	kgo_group_cancel(group);
	EXPECT_EQ(kgo_group_wait(group, kgo_test_deadline()), 0);
}
