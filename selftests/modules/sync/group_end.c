// SPDX-License-Identifier: GPL-2.0
/* How groups end, and what becomes of the things that they own. */
#include "common.h"

/* Things note their release in a shared log, as one decimal digit each. */
struct thing {
	struct kgo_owned owned;
	atomic_t *log;
	int digit;
};

static void log_digit(atomic_t *log, int digit)
{
	atomic_set(log, atomic_read(log) * 10 + digit);
}

static void release_thing(struct kgo_owned *owned)
{
	struct thing *thing = container_of(owned, struct thing, owned);

	/* Whoever ends the group may be cancelled, and this can wait all the same. */
	EXPECT_EQ(kgo_sleep(SOON_NS), 0);
	log_digit(thing->log, thing->digit);
}

static struct thing *own(struct kgo_group *group, atomic_t *log, int digit)
{
	struct thing *thing = kgo_test_new(struct thing);

	thing->log = log;
	thing->digit = digit;
	EXPECT_EQ(kgo_group_own(group, &thing->owned, release_thing), 0);
	return thing;
}

/* Once cancelled, takes its time and logs a 9. */
static long clean_up_slowly(void *log)
{
	EXPECT_EQ(sleep_forever(NULL), -ECANCELED);
	kgo_shield();
	EXPECT_EQ(kgo_sleep(SOON_NS), 0);
	kgo_unshield();
	EXPECT_EQ(kgo_check(), -ECANCELED);
	log_digit(log, 9);
	return 0;
}

KGO_TEST_EACH(goroutines_end_first_then_children_then_the_newest_thing)
{
	struct kgo_group *group = make_group(NULL, NULL), *child = make_group(group, NULL);
	atomic_t *log = kgo_test_new(atomic_t);
	struct thing *taken_back, *kept;

	kept = own(group, log, 1);
	own(child, log, 2);
	taken_back = own(group, log, 3);
	own(group, log, 4);
	ASSERT_EQ(kgo_spawn(child, clean_up_slowly, log), 0);
	EXPECT_TRUE(kgo_group_disown(&taken_back->owned));
	EXPECT_FALSE(kgo_group_disown(&taken_back->owned));

	EXPECT_EQ(kgo_group_destroy(group), 0);
	EXPECT_EQ(atomic_read(log), 9241);
	EXPECT_FALSE(kgo_group_disown(&kept->owned));
	EXPECT_EQ(kgo_group_own(group, &kept->owned, release_thing), -ECANCELED);
	EXPECT_EQ(kgo_group_destroy(group), 0);
	EXPECT_EQ(atomic_read(log), 9241);
}

static long await_readable(void *file)
{
	return kgo_select(NULL, KGO_FOREVER, kgo_case_readable(file)) ?:
	       kgo_wait_readable(file, KGO_NOW);
}

KGO_TEST_EACH(it_frees_channels_timers_and_files_under_outside_waiters)
{
	struct kgo_group *group = make_group(NULL, NULL);
	struct kgo_file *listener = kgo_listen(group, SOCK_STREAM, "127.0.0.1:0");
	struct long_chan *ch = kgo_chan_make(long_chan, group, 0);
	struct kgo_timer *timer = kgo_timer_make(group);
	struct task *on_chan, *on_timer, *on_file;

	ASSERT_PTR(listener);
	ASSERT_PTR(ch);
	ASSERT_PTR(timer);
	kgo_timer_start(timer, kgo_after(NEVER_NS), 0);
	kgo_file_get(listener);
	on_chan = start_blocked(recv_one, ch);
	on_timer = start_blocked(await_tick, timer);
	on_file = start_blocked(await_readable, listener);
	kgo_group_destroy(group);
	EXPECT_EQ(finish(on_chan), -EIDRM);
	EXPECT_EQ(finish(on_timer), -EIDRM);
	EXPECT_EQ(finish(on_file), -EBADF);
	kgo_file_put(listener);
	EXPECT_EQ(PTR_ERR(kgo_chan_make(long_chan, group, 0)), -ECANCELED);
	EXPECT_EQ(PTR_ERR(kgo_timer_make(group)), -ECANCELED);
}

static long say_goodbye(void *chan)
{
	int err;

	sleep_forever(NULL);
	kgo_shield();
	kgo_shield();
	kgo_unshield();
	err = send_seven(chan);
	kgo_unshield();
	EXPECT_EQ(send_seven(chan), -ECANCELED);
	return err;
}

KGO_TEST_EACH(shielded_clean_up_can_block_in_a_cancelled_group)
{
	struct kgo_group *group = make_group(NULL, NULL);
	struct long_chan *ch = make_chan(0);

	ASSERT_EQ(kgo_spawn(group, say_goodbye, ch), 0);
	kgo_group_cancel(group);
	EXPECT_EQ(kgo_group_wait(group, soon()), -ETIMEDOUT);
	EXPECT_EQ(recv_one(ch), 7);
	EXPECT_EQ(kgo_group_destroy(group), 0);
}

static long destroy_group(void *group)
{
	return kgo_group_destroy(group);
}

KGO_TEST_EACH(nothing_cuts_a_destroy_short)
{
	struct kgo_group *group = make_group(NULL, NULL);
	struct long_chan *ch = make_chan(0);
	struct task *first, *second;

	ASSERT_EQ(kgo_spawn(group, say_goodbye, ch), 0);
	first = start_blocked(destroy_group, group);
	second = start_blocked(destroy_group, group);
	interrupt(first);
	interrupt(second);
	kgo_sleep(SOON_NS);
	EXPECT_FALSE(task_is_done(first) || task_is_done(second));
	EXPECT_EQ(recv_one(ch), 7);
	EXPECT_EQ(finish(first), 0);
	EXPECT_EQ(finish(second), 0);
}

static long release_own_group(void *log)
{
	kgo_group_release(kgo_group_self());
	return clean_up_slowly(log);
}

KGO_TEST_EACH(a_goroutine_can_release_its_own_group)
{
	struct kgo_spawn_opts opts = { .compact = kgo_test_caller() == KGO_TEST_COMPACT };

	for (int destroy_parent = 0; destroy_parent < 2; destroy_parent++) {
		struct kgo_group *parent = make_group(NULL, NULL);
		struct kgo_group *group = kgo_group_create(parent, NULL);
		atomic_t *log = kgo_test_new(atomic_t);

		ASSERT_PTR(group);
		own(group, log, 1);
		ASSERT_EQ(kgo_spawn_with(group, release_own_group, log, &opts), 0);
		if (destroy_parent) {
			EXPECT_EVENTUALLY(atomic_read(log));
			kgo_group_destroy(parent);
		} else {
			EXPECT_EVENTUALLY(atomic_read(log) > 9);
			EXPECT_EQ(kgo_group_cancelled(parent), 0);
		}
		EXPECT_EQ(atomic_read(log), 91);
	}
}

KGO_TEST(destroying_its_own_group_warns_and_releases)
{
	struct kgo_group *group = make_group(NULL, NULL);
	atomic_t *log = kgo_test_new(atomic_t);

	kgo_test_expect_report("WARNING: .*cannot destroy its own group");
	own(group, log, 1);
	ASSERT_EQ(kgo_spawn(group, destroy_group, group), 0);
	EXPECT_EVENTUALLY(atomic_read(log) == 1);
}

/* One connection of a server: a group that releases itself, with a deadline and a channel. */
static long serve_briefly(void *unused)
{
	struct kgo_group *own = kgo_group_self();

	kgo_chan_make(long_chan, own, 1);
	kgo_yield();
	kgo_group_release(own);
	return 0;
}

static long accept_forever(void *started)
{
	while (!kgo_yield()) {
		struct kgo_group_opts opts = { .deadline = kgo_after(100 * NSEC_PER_USEC) };
		struct kgo_group *group = kgo_group_create(kgo_group_self(), &opts);

		if (IS_ERR(group))
			return PTR_ERR(group);
		if (kgo_spawn(group, serve_briefly, NULL))
			kgo_group_release(group);
		atomic_inc(started);
	}
	return 0;
}

static long cancel_again_and_again(void *group)
{
	while (!kgo_check())
		kgo_group_cancel(group);
	return 0;
}

KGO_TEST(cancelling_a_group_that_has_ended_leaves_its_parent_empty)
{
	struct kgo_group *parent = make_group(NULL, NULL), *helpers = make_group(NULL, NULL);
	struct kgo_group *ended = kgo_group_create(parent, NULL);
	int err = 0;

	ASSERT_PTR(ended);
	kgo_group_destroy(kgo_group_get(ended));
	EXPECT_EQ(kgo_spawn(helpers, cancel_again_and_again, ended), 0);
	for (int i = 0; i < 100000 && !err; i++)
		err = kgo_group_wait(parent, KGO_NOW);
	EXPECT_EQ(err, 0);
	kgo_group_destroy(helpers);
	kgo_group_put(ended);
}

KGO_TEST_EACH(destroy_races_with_children_that_come_and_go)
{
	for (int round = 0; round < 10; round++) {
		struct kgo_group *server = make_group(NULL, NULL);
		atomic_t *started = kgo_test_new(atomic_t);

		ASSERT_EQ(kgo_spawn(server, accept_forever, started), 0);
		ASSERT_EQ(kgo_spawn(server, accept_forever, started), 0);
		EXPECT_EVENTUALLY(atomic_read(started) > 20);
		EXPECT_EQ(kgo_group_destroy(server), 0);
		EXPECT_EQ(kgo_group_wait(kgo_test_group(), KGO_NOW), 0);
	}
}
