// SPDX-License-Identifier: GPL-2.0
/* Channels, select, timers and groups, through libkgo and the rings. */
#include <pthread.h>

#include "common/fixture.h"

static int64_t make_chan(struct kgo *kgo, size_t capacity)
{
	return must(kgo_call(kgo, kgo_op_chan_make(sizeof(int), capacity)));
}

static int64_t make_group(struct kgo *kgo, int64_t parent)
{
	return must(kgo_call(kgo, kgo_op_group_make(parent, 0, 0)));
}

static struct kgo_sqe send_op(int64_t chan, const int *n)
{
	return kgo_op_chan_send(chan, n, sizeof(*n));
}

static struct kgo_sqe recv_op(int64_t chan, int *n)
{
	return kgo_op_chan_recv(chan, n, sizeof(*n));
}

static struct kgo_select_case on_recv(int64_t chan, int *n)
{
	return kgo_on_recv(chan, n, sizeof(*n));
}

/* How many of the next @count completions have this result. */
static int count_results(struct kgo *kgo, int count, int64_t result)
{
	int matches = 0;

	while (count--)
		matches += next_cqe(kgo).result == result;
	return matches;
}

RUNTIME_FIXTURE(chan)

struct producer {
	struct kgo *kgo;
	int64_t chan;
	int count;
};

static void *produce(void *arg)
{
	const struct producer *producer = arg;

	for (int i = 0; i < producer->count; i++)
		must(kgo_call(producer->kgo, send_op(producer->chan, &i)));
	must(kgo_call(producer->kgo, kgo_op_chan_close(producer->chan)));
	return NULL;
}

TEST_F(chan, fifo_at_every_capacity_and_drained_before_the_close)
{
	static const int capacities[] = { 0, 1, 2, 7, 100, 1000 };

	for (size_t c = 0; c < ARRAY_SIZE(capacities); c++) {
		struct producer producer = { self->kgo, make_chan(self->kgo, capacities[c]), 200 };
		pthread_t thread;
		int n;

		ASSERT_EQ(pthread_create(&thread, NULL, produce, &producer), 0);
		for (int i = 0; i < producer.count; i++) {
			ASSERT_EQ(via_ring(self->kgo, recv_op(producer.chan, &n)), 0);
			ASSERT_EQ(n, i);
		}
		EXPECT_EQ(via_ring(self->kgo, recv_op(producer.chan, &n)), -EPIPE);
		pthread_join(thread, NULL);
	}
}

TEST_F(chan, waiters_are_served_in_order)
{
	static const int numbers[] = { 0, 1, 2, 3, 4 };
	int64_t chan = make_chan(self->kgo, 1), capacity;
	int n;

	for (int i = 0; i < 5; i++) {
		queue(self->kgo, i, send_op(chan, &numbers[i]));
		settle(self->kgo);
	}
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_chan_len(chan), &capacity), 1);
	EXPECT_EQ(capacity, 1);
	for (int i = 0; i < 5; i++) {
		ASSERT_EQ(call_now(self->kgo, recv_op(chan, &n)), 0);
		EXPECT_EQ(n, i);
	}
	EXPECT_EQ(count_results(self->kgo, 5, 0), 5);
}

TEST_F(chan, elements_of_any_size_arrive_whole)
{
	static const size_t sizes[] = { 0, 1, 16, 17, 4097, 65536 };
	static char sent[65536], got[65536];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int64_t chan = must(kgo_call(self->kgo, kgo_op_chan_make(sizes[i], 0)));
		struct kgo_select_case one = kgo_on_recv(chan, got, sizes[i]);

		for (int selects = 0; selects < 2; selects++) {
			fill(sent, sizes[i], i + selects);
			queue(self->kgo, 0, selects ? kgo_op_select(&one, 1) :
						      kgo_op_chan_recv(chan, got, sizes[i]));
			settle(self->kgo);
			queue(self->kgo, 1, kgo_op_chan_send(chan, sent, sizes[i]));
			ASSERT_EQ(count_results(self->kgo, 2, 0), 2);
			EXPECT_EQ(memcmp(sent, got, sizes[i]), 0);
		}
	}
}

TEST_F(chan, closing_and_freeing_wake_all)
{
	int64_t closed = make_chan(self->kgo, 0), freed = make_chan(self->kgo, 0);
	int n = 0;

	for (int i = 0; i < 10; i++) {
		queue(self->kgo, i, recv_op(closed, &n));
		queue(self->kgo, i, send_op(freed, &n));
	}
	ASSERT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_close(closed)), 0);
	EXPECT_EQ(count_results(self->kgo, 10, -EPIPE), 10);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_close(freed)), 0);
	EXPECT_EQ(count_results(self->kgo, 10, -EIDRM), 10);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_chan_close(closed)), -EPIPE);
	EXPECT_EQ(kgo_call(self->kgo, send_op(closed, &n)), -EPIPE);
}

/* Each round races a receive against a send that times out or is cancelled. */
TEST_F(chan, a_send_that_gave_up_transferred_nothing)
{
	int64_t chan = make_chan(self->kgo, 0);

	for (int i = 0; i < 400; i++) {
		int64_t deadline = i % 2 ? kgo_after(i * 2000) : KGO_DEADLINE_NONE;
		struct kgo_sqe send = kgo_with_deadline(send_op(chan, &i), deadline);
		int64_t id = must(kgo_spawn(self->kgo, send)), received, sent;
		int n = -1;

		received = kgo_call(self->kgo, kgo_with_deadline(recv_op(chan, &n),
								 kgo_after(i % 20 * 20000)));
		if (!deadline)
			kgo_cancel(self->kgo, id);
		sent = next_cqe(self->kgo).result;
		ASSERT_EQ(sent, received ? deadline ? -ETIMEDOUT : -ECANCELED : 0);
		ASSERT_EQ(n, received ? -1 : i);
	}
}

static void *close_chan(void *arg)
{
	const struct producer *producer = arg;

	must(kgo_call(producer->kgo, kgo_op_chan_close(producer->chan)));
	return NULL;
}

TEST_F(chan, a_try_succeeds_while_the_channel_stays_ready)
{
	for (int i = 0; i < 100; i++) {
		struct producer closer = { self->kgo, make_chan(self->kgo, 1) };
		pthread_t thread;
		int n;

		ASSERT_EQ(call_now(self->kgo, send_op(closer.chan, &i)), 0);
		ASSERT_EQ(pthread_create(&thread, NULL, close_chan, &closer), 0);
		ASSERT_EQ(call_now(self->kgo, recv_op(closer.chan, &n)), 0);
		pthread_join(thread, NULL);
	}
}

RUNTIME_FIXTURE(select)

TEST_F(select, a_default_is_not_taken_while_some_case_stays_ready)
{
	int64_t first = make_chan(self->kgo, 1), second = make_chan(self->kgo, 1);
	int n;
	const struct kgo_select_case cases[] = { on_recv(first, &n), on_recv(second, &n) };

	EXPECT_EQ(call_now(self->kgo, kgo_op_select(cases, 2)), -ETIMEDOUT);
	for (int i = 0; i < 300; i++) {
		must(call_now(self->kgo, send_op(first, &i)));
		must(kgo_spawn(self->kgo, kgo_with_deadline(kgo_op_select(cases, 2),
							    KGO_DEADLINE_NOW)));
		must(call_now(self->kgo, send_op(second, &i)));
		call_now(self->kgo, kgo_op_chan_recv(first, NULL, 0));
		ASSERT_GE(next_cqe(self->kgo).result, 0);
		call_now(self->kgo, kgo_op_chan_recv(second, NULL, 0));
	}
}

TEST_F(select, never_pairs_with_itself_and_may_list_a_channel_twice)
{
	int64_t chan = make_chan(self->kgo, 0);
	int out = 5, in = 0;
	const struct kgo_select_case cases[] = {
		kgo_on_send(chan, &out, sizeof(out)), on_recv(chan, &in), on_recv(chan, &in),
	};

	EXPECT_EQ(call_briefly(self->kgo, kgo_op_select(cases, 3)), -ETIMEDOUT);
	queue(self->kgo, 0, kgo_op_select(cases, 3));
	ASSERT_TRUE(stays_quiet(self->kgo));
	ASSERT_EQ(call_now(self->kgo, send_op(chan, &(int){ 9 })), 0);
	EXPECT_GE(next_cqe(self->kgo).result, 1);
	EXPECT_EQ(in, 9);
	EXPECT_EQ(call_now(self->kgo, send_op(chan, &out)), -ETIMEDOUT);
}

TEST_F(select, is_uniform_wherever_the_idle_cases_stand_or_else_in_order)
{
	enum { ROUNDS = 3000 };
	int64_t idle = make_chan(self->kgo, 0), ready = make_chan(self->kgo, 0), status;
	const struct kgo_select_case off = kgo_on_recv(idle, NULL, 0);
	const struct kgo_select_case on = kgo_on_recv(ready, NULL, 0);
	const struct kgo_select_case cases[] = { off, off, off, on, on, kgo_on_timer(0), on };
	struct kgo_sqe op = kgo_op_select(cases, ARRAY_SIZE(cases));
	int chosen[ARRAY_SIZE(cases)] = {};

	must(kgo_call(self->kgo, kgo_op_chan_close(ready)));
	for (int i = 0; i < ROUNDS; i++)
		chosen[must(kgo_call_value(self->kgo, op, &status))]++;
	EXPECT_EQ(status, -EPIPE);
	EXPECT_EQ(chosen[3] + chosen[4] + chosen[6], ROUNDS);
	/* Over seven standard deviations from a third. */
	EXPECT_GT(chosen[3], 800);
	EXPECT_GT(chosen[4], 800);
	EXPECT_GT(chosen[6], 800);
	for (int i = 0; i < 50; i++)
		ASSERT_EQ(via_ring(self->kgo, kgo_with_flags(op, KGO_SELECT_IN_ORDER)), 3);
}

TEST_F(select, takes_timers_groups_and_files)
{
	int64_t timer = must(kgo_call(self->kgo, kgo_op_timer_make()));
	int64_t doomed = make_group(self->kgo, 0), busy = make_group(self->kgo, 0);
	int64_t worker = must(kgo_spawn(self->kgo, kgo_with_group(kgo_op_park(), busy)));
	int peer;
	int64_t conn = tcp_pair(self->kgo, &peer);
	struct kgo_select_case cases[] = {
		kgo_on_timer(timer), kgo_on_cancelled(doomed), kgo_on_readable(conn),
		kgo_on_finished(busy),
	};
	struct kgo_cqe cqe;

	for (int i = 0; i < 4; i++) {
		queue(self->kgo, 1, kgo_op_select(cases, 4));
		ASSERT_TRUE(stays_quiet(self->kgo));
		if (i == 0)
			must(kgo_call(self->kgo, kgo_op_timer_start(timer, kgo_after(MS), 0)));
		else if (i == 1)
			must(kgo_call(self->kgo, kgo_op_group_cancel(doomed)));
		else if (i == 2)
			must_sys(write(peer, "x", 1));
		else
			must(kgo_unpark(self->kgo, worker));
		do {
			cqe = next_cqe(self->kgo);
		} while (cqe.user_data != 1);
		EXPECT_EQ(cqe.result, i);
		cases[i].handle = 0;
	}
	cases[0] = kgo_on_writable(conn);
	EXPECT_EQ(call_now(self->kgo, kgo_op_select(cases, 4)), 0);
}

RUNTIME_FIXTURE(timer)

TEST_F(timer, moved_earlier_it_fires_earlier_but_never_early)
{
	int64_t timer = must(kgo_call(self->kgo, kgo_op_timer_make())), when;

	EXPECT_EQ(kgo_call(self->kgo, kgo_op_timer_start(timer, INT64_MAX, UINT64_MAX)), 0);
	queue(self->kgo, 0, kgo_op_timer_wait(timer));
	ASSERT_TRUE(stays_quiet(self->kgo));
	when = kgo_after(MOMENT);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_timer_start(timer, when, 0)), 1);
	EXPECT_EQ(next_cqe(self->kgo).result, 0);
	EXPECT_GE(kgo_after(0), when);
	EXPECT_EQ(call_briefly(self->kgo, kgo_op_timer_wait(timer)), -ETIMEDOUT);
}

TEST_F(timer, ticks_until_stopped_and_wakes_waiters_when_freed)
{
	int64_t timer = must(kgo_call(self->kgo, kgo_op_timer_make())), start = kgo_after(0);

	must(kgo_call(self->kgo, kgo_op_timer_start(timer, start + MS, MS)));
	for (int i = 1; i <= 10; i++) {
		ASSERT_EQ(via_ring(self->kgo, kgo_op_timer_wait(timer)), 0);
		ASSERT_GE(kgo_after(0), start + i * MS);
	}
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_timer_stop(timer)), 1);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_timer_stop(timer)), 0);
	queue(self->kgo, 0, kgo_op_timer_wait(timer));
	ASSERT_TRUE(stays_quiet(self->kgo));
	must(kgo_call(self->kgo, kgo_op_close(timer)));
	EXPECT_EQ(next_cqe(self->kgo).result, -EIDRM);
}

/* Queued latest first, so that a coarser grain would leave them out of order. */
TEST(deadlines_are_finer_than_a_millisecond)
{
	enum { COUNT = 20 };
	struct kgo *kgo = open_with((struct kgo_options){ KGO_SETUP_STRICT_ORDER, .maxprocs = 1 });
	struct kgo_cqe cqes[COUNT];
	int64_t lead = MOMENT, base;
	bool in_time;

	do {
		base = kgo_after(lead *= 2);
		for (int i = COUNT; i--;)
			queue(kgo, i, kgo_op_sleep_until(base + i * MS / 50));
		settle(kgo);
		in_time = kgo_after(0) < base;
		ASSERT_EQ(kgo_wait(kgo, cqes, COUNT, COUNT, kgo_after(PATIENCE)), COUNT);
	} while (!in_time);
	for (int i = 0; i < COUNT; i++)
		EXPECT_EQ(cqes[i].user_data, i);
	kgo_close(kgo);
}

RUNTIME_FIXTURE(group)

TEST_F(group, cancellation_travels_down_only)
{
	int64_t top = make_group(self->kgo, 0), middle = make_group(self->kgo, top);
	int64_t bottom = make_group(self->kgo, middle), late, cause;

	queue(self->kgo, 0, kgo_with_group(kgo_op_park(), top));
	queue(self->kgo, 1, kgo_with_group(kgo_op_park(), middle));
	queue(self->kgo, 2, kgo_with_group(kgo_op_park(), bottom));
	settle(self->kgo);
	must(kgo_call(self->kgo, kgo_op_group_cancel(middle)));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_wait(middle)), 0);
	EXPECT_EQ(count_results(self->kgo, 2, -ECANCELED), 2);
	EXPECT_TRUE(stays_quiet(self->kgo));
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_cancelled(top)), 0);
	EXPECT_EQ(call_now(self->kgo, kgo_op_group_wait(top)), -ETIMEDOUT);

	late = make_group(self->kgo, bottom);
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_group_cancelled(late), &cause), 1);
	EXPECT_EQ(cause, -ECANCELED);
	EXPECT_EQ(via_ring(self->kgo, kgo_with_group(kgo_op_nop(), late)), -ECANCELED);
}

TEST_F(group, racing_cancels_closes_and_makes_all_finish)
{
	int64_t outside = make_group(self->kgo, 0);

	for (int round = 0; round < 100; round++) {
		int64_t top = make_group(self->kgo, 0), child = make_group(self->kgo, top);
		const struct kgo_sqe racers[] = {
			kgo_op_group_cancel(top), kgo_op_group_cancel(child), kgo_op_close(top),
			kgo_op_group_make(child, 0, 0), kgo_op_close(child),
		};

		queue(self->kgo, 1, kgo_with_group(kgo_op_park(), child));
		for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
			queue(self->kgo, 0, kgo_with_group(racers[(round + i) % 5], outside));
		for (size_t i = 0; i <= ARRAY_SIZE(racers); i++) {
			struct kgo_cqe cqe = next_cqe(self->kgo);

			ASSERT_TRUE(cqe.result == -ECANCELED ||
				    (!cqe.user_data && (cqe.result >= 0 || cqe.result == -EBADF)));
		}
	}
}

TEST_F(group, a_deadline_cancels_it)
{
	int64_t deadline = kgo_after(MOMENT), cause;
	int64_t group = must(kgo_call(self->kgo, kgo_op_group_make(0, deadline, 0)));

	EXPECT_EQ(kgo_call(self->kgo, kgo_with_group(kgo_op_sleep(HOUR), group)), -ECANCELED);
	EXPECT_GE(kgo_after(0), deadline);
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_group_cancelled(group), &cause), 1);
	EXPECT_EQ(cause, -ETIMEDOUT);
}

TEST_F(group, the_first_failure_cancels_the_rest_on_request)
{
	struct kgo_sqe make = kgo_with_flags(kgo_op_group_make(0, 0, 0), KGO_GROUP_FAIL_FAST);
	int64_t group = must(kgo_call(self->kgo, make)), error;

	queue(self->kgo, 0, kgo_with_group(kgo_op_park(), group));
	queue(self->kgo, 1, kgo_with_group(kgo_op_chan_len(0), group));
	next_cqe(self->kgo);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_cancelled(group)), 1);
	EXPECT_EQ(kgo_call_value(self->kgo, kgo_op_group_wait(group), &error), 0);
	EXPECT_EQ(error, -EBADF);
}

TEST_F(group, a_limit_refuses_or_waits_and_a_completion_means_room)
{
	int64_t group = must(kgo_call(self->kgo, kgo_op_group_make(0, 0, 1)));
	struct kgo_sqe nop = kgo_with_group(kgo_op_nop(), group);
	int64_t id = must(kgo_spawn(self->kgo, kgo_with_group(kgo_op_park(), group))), until;

	EXPECT_EQ(kgo_spawn(self->kgo, nop), -EAGAIN);
	EXPECT_EQ(via_ring(self->kgo, nop), -EAGAIN);
	EXPECT_EQ(kgo_spawn_wait(self->kgo, kgo_with_deadline(nop, kgo_after(MS))), -ETIMEDOUT);
	must(kgo_unpark(self->kgo, id));
	ASSERT_EQ(next_cqe(self->kgo).result, 0);
	for (int i = 0; i < 300; i++)
		ASSERT_EQ(via_ring(self->kgo, nop), 0);

	until = kgo_after(MOMENT);
	must(kgo_spawn(self->kgo, kgo_with_group(kgo_op_sleep_until(until), group)));
	EXPECT_GT(kgo_spawn_wait(self->kgo, nop), 0);
	EXPECT_GE(kgo_after(0), until);
}

TEST_F(group, closes_what_it_owns_when_it_ends)
{
	int64_t group = make_group(self->kgo, 0), chan = make_chan(self->kgo, 0);
	int peer, n;
	int64_t conn = tcp_pair(self->kgo, &peer);

	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_own(group, chan)), 0);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_own(group, chan)), -EBUSY);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_own(group, conn)), 0);
	EXPECT_EQ(kgo_call(self->kgo, kgo_op_group_own(group, group)), 0);
	queue(self->kgo, 0, recv_op(chan, &n));
	ASSERT_TRUE(stays_quiet(self->kgo));
	must(kgo_call(self->kgo, kgo_op_close(group)));
	EXPECT_EQ(read(peer, &n, 1), 0);
	EXPECT_EQ(next_cqe(self->kgo).result, -EIDRM);
	EXPECT_EQ(stats_of(self->kgo).handles, 0);
}

/* Anything worse than linear would outlast the harness. */
TEST(cancelling_many_waiters_leaves_others_running)
{
	/* The debug kernel is some fifty times slower. */
	const int count = access("/proc/lockdep", F_OK) ? 100000 : 10000;
	struct kgo *kgo = open_with((struct kgo_options){ .sq_entries = 4096 });
	int64_t group = make_group(kgo, 0), chan = make_chan(kgo, 0);
	int n;

	for (int i = 0; i < count; i++)
		queue(kgo, 0, kgo_with_group(kgo_op_chan_recv(chan, NULL, 0), group));
	settle(kgo);
	must(kgo_call(kgo, kgo_op_group_cancel(group)));
	EXPECT_EQ(kgo_call(kgo, kgo_op_nop()), 0);
	for (int done = 0; done < count;) {
		struct kgo_cqe cqes[512];

		n = must(kgo_wait(kgo, cqes, 1, ARRAY_SIZE(cqes), kgo_after(PATIENCE)));
		for (done += n; n--;)
			ASSERT_EQ(cqes[n].result, -ECANCELED);
	}
	EXPECT_TRUE(stays_quiet(kgo));
	kgo_close(kgo);
}

TEST(each_of_many_handles_names_its_own_object)
{
	struct kgo *kgo = open_default();
	int64_t chans[600], capacity;

	for (size_t i = 0; i < ARRAY_SIZE(chans); i++)
		chans[i] = must(kgo_call(kgo, kgo_op_chan_make(1, i)));
	for (size_t i = 0; i < ARRAY_SIZE(chans); i += 3)
		must(kgo_call(kgo, kgo_op_close(chans[i])));
	for (size_t i = 0; i < ARRAY_SIZE(chans); i++) {
		ASSERT_EQ(kgo_call_value(kgo, kgo_op_chan_len(chans[i]), &capacity),
			  i % 3 ? 0 : -EBADF);
		ASSERT_TRUE(i % 3 == 0 || capacity == (int64_t)i);
	}
	kgo_close(kgo);
}

/* The 64th handle takes two more nodes. kmemleak fails the run if one of them stays. */
TEST(a_table_of_handles_that_could_not_grow_is_freed)
{
	int64_t ret = -ENOMEM;
	unsigned int budget;

	if (!can_inject_faults())
		SKIP(return, "needs CONFIG_FAILSLAB");
	for (budget = 0; ret == -ENOMEM && budget < 8192; budget += 128) {
		struct kgo *kgo = open_default();

		for (int i = 0; i < 63; i++)
			make_chan(kgo, 0);
		ret = call_with_slab_budget(kgo, kgo_op_chan_make(1, 0), budget);
		EXPECT_EQ(stats_of(kgo).handles, ret > 0 ? 64 : 63);
		kgo_close(kgo);
	}
	EXPECT_GT(ret, 0);
	EXPECT_GT(budget, 128);
}

TEST_HARNESS_MAIN
