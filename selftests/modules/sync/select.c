// SPDX-License-Identifier: GPL-2.0
/* Select. */
#include "common.h"

struct pair {
	struct long_chan *a, *b;
};

static struct pair *make_pair(size_t capacity)
{
	struct pair *pair = kgo_test_new(struct pair);

	pair->a = make_chan(capacity);
	pair->b = make_chan(capacity);
	return pair;
}

/* Returns what it received from a, or 0 for sending 7 on b, or an error. */
static long recv_a_or_send_b(void *arg)
{
	struct pair *pair = arg;
	long value = 0;
	int ret = kgo_select(NULL, KGO_FOREVER, kgo_case_recv(pair->a, &value),
			     kgo_case_send(pair->b, 7));

	return ret < 0 ? ret : value;
}

KGO_TEST_EACH(performs_one_case_alone)
{
	struct pair *pair = make_pair(0);
	struct task *task = start_blocked(recv_a_or_send_b, pair);

	EXPECT_EQ(kgo_chan_try_send(pair->a, 3), 0);
	EXPECT_EQ(kgo_chan_try_recv(pair->b, NULL), -EAGAIN);
	EXPECT_EQ(finish(task), 3);

	task = start_blocked(recv_a_or_send_b, pair);
	EXPECT_EQ(recv_one(pair->b), 7);
	EXPECT_EQ(kgo_chan_try_send(pair->a, 3), -EAGAIN);
	EXPECT_EQ(finish(task), 0);
}

KGO_TEST_EACH(default_deadline_and_cancellation)
{
	struct pair *pair = make_pair(0);
	ktime_t deadline = soon();
	struct task *task;
	int err;

	EXPECT_EQ(kgo_try_select(NULL, kgo_case_recv(pair->a, NULL), kgo_case_send(pair->b, 1)),
		  -EAGAIN);
	EXPECT_EQ(kgo_select(NULL, deadline, kgo_case_recv(pair->a, NULL),
			     kgo_case_send(pair->b, 1)), -ETIMEDOUT);
	EXPECT_GE(ktime_get(), deadline);

	task = start_blocked(recv_a_or_send_b, pair);
	err = interrupt(task);
	EXPECT_EQ(finish(task), err);
	EXPECT_EQ(kgo_chan_try_send(pair->a, 1), -EAGAIN);
	EXPECT_EQ(kgo_chan_try_recv(pair->b, NULL), -EAGAIN);
}

KGO_TEST_EACH(null_cases_are_never_ready)
{
	struct long_chan *none = NULL;

	EXPECT_EQ(kgo_select(NULL, soon(), kgo_case_recv(none, NULL), kgo_case_send(none, 1),
			     kgo_case_timer(NULL), kgo_case_cancelled(NULL)), -ETIMEDOUT);
	EXPECT_EQ(kgo_select_cases(NULL, 0, 0, NULL, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_select_cases(NULL, 0, KGO_SELECT_NOWAIT, NULL, KGO_FOREVER), -EAGAIN);
}

KGO_TEST_EACH(a_closed_channel_is_ready)
{
	struct pair *pair = make_pair(0);
	struct task *task = start_blocked(recv_a_or_send_b, pair);
	int status = 0;

	kgo_chan_close(pair->b);
	EXPECT_EQ(finish(task), -EPIPE);
	EXPECT_EQ(kgo_select(&status, KGO_FOREVER, kgo_case_recv(pair->a, NULL),
			     kgo_case_recv(pair->b, NULL)), 1);
	EXPECT_EQ(status, -EPIPE);
}

KGO_TEST_EACH(its_channels_can_be_freed_under_it)
{
	struct pair *pair = make_pair(0);
	struct task *task = start_blocked(recv_a_or_send_b, pair);

	kgo_chan_free(pair->a);
	kgo_chan_free(pair->b);
	EXPECT_EQ(finish(task), -EIDRM);
}

struct wide {
	struct kgo_case cases[KGO_SELECT_MAX];
};

static long select_wide(void *arg)
{
	struct wide *wide = arg;

	return kgo_select_cases(wide->cases, KGO_SELECT_MAX, 0, NULL, KGO_FOREVER);
}

/* A send succeeds as soon as the select is on the first list, with many still to join. */
KGO_TEST_EACH(its_partner_can_free_its_channels_at_once)
{
	struct wide *wide = kgo_test_new(struct wide);

	SKIP_UNLESS_CPUS(2);
	for (int round = 0; round < 5; round++) {
		struct pair *pair = make_pair(0);
		ktime_t guard = kgo_test_deadline();
		struct task *task;

		wide->cases[0] = kgo_case_recv(pair->a, NULL);
		for (unsigned int i = 1; i < KGO_SELECT_MAX; i++)
			wide->cases[i] = kgo_case_recv(pair->b, NULL);
		task = start_as(KGO_TEST_THREAD, select_wide, wide);
		while (kgo_chan_try_send(pair->a, 1) && !kgo_check())
			ASSERT_LT(ktime_get(), guard);
		kgo_chan_free(pair->a);
		kgo_chan_free(pair->b);
		ASSERT_EQ(finish(task), 0);
	}
}

#define SELF_ROUNDS 200

/* Sends its own mark, and must never receive that. */
static long send_or_recv(void *arg)
{
	struct long_chan *ch = arg;
	long mark = (long)kgo_test_new(char), value = 0;
	int ret = 0;

	for (int i = 0; i < SELF_ROUNDS && ret >= 0 && EXPECT_NE(value, mark); i++)
		ret = kgo_select(NULL, kgo_test_deadline(), kgo_case_send(ch, mark),
				 kgo_case_recv(ch, &value));
	return min(ret, 0);
}

KGO_TEST_EACH(never_pairs_with_itself)
{
	struct long_chan *ch = make_chan(0);
	struct task *other;

	EXPECT_EQ(kgo_select(NULL, soon(), kgo_case_send(ch, 1), kgo_case_recv(ch, NULL)),
		  -ETIMEDOUT);
	other = start(send_or_recv, ch);
	EXPECT_EQ(send_or_recv(ch), 0);
	EXPECT_EQ(finish(other), 0);
}

static long recv_twice_listed(void *arg)
{
	struct long_chan *ch = arg;
	long first = 0, second = 0;
	int ret = kgo_select(NULL, KGO_FOREVER, kgo_case_recv(ch, &first),
			     kgo_case_recv(ch, &second));

	return ret < 0 ? ret : first + second;
}

KGO_TEST_EACH(may_list_one_channel_twice)
{
	struct long_chan *ch = make_chan(0);
	struct task *selector = start_blocked(recv_twice_listed, ch);
	struct task *behind = start_blocked(recv_one, ch);

	EXPECT_EQ(kgo_chan_try_send(ch, 1), 0);
	EXPECT_EQ(kgo_chan_try_send(ch, 2), 0);
	EXPECT_EQ(kgo_chan_try_send(ch, 3), -EAGAIN);
	EXPECT_EQ(finish(selector), 1);
	EXPECT_EQ(finish(behind), 2);
}

#define TRIALS		3000
#define READY_CASES	3

KGO_TEST_EACH(is_uniform_wherever_idle_cases_stand)
{
	static const u8 places[][READY_CASES] = { { 0, 1, 2 }, { 0, 1, 69 }, { 5, 63, 64 } };
	const unsigned int count = 70;
	struct kgo_case *cases = kgo_test_alloc(count * sizeof(*cases));
	struct pair *pair = make_pair(0);
	int status;

	kgo_chan_close(pair->b);
	for (unsigned int layout = 0; layout < ARRAY_SIZE(places); layout++) {
		unsigned int wins[READY_CASES] = {};

		for (unsigned int i = 0; i < count; i++)
			cases[i] = kgo_case_recv(pair->a, NULL);
		for (unsigned int i = 0; i < READY_CASES; i++)
			cases[places[layout][i]] = kgo_case_recv(pair->b, NULL);

		for (unsigned int trial = 0; trial < TRIALS; trial++) {
			int chosen = kgo_select_cases(cases, count, 0, &status, KGO_FOREVER);

			for (unsigned int i = 0; i < READY_CASES; i++)
				wins[i] += chosen == places[layout][i];
		}
		/* Seven standard deviations. */
		for (unsigned int i = 0; i < READY_CASES; i++)
			EXPECT_LT(abs((int)wins[i] - TRIALS / READY_CASES), 180);
	}
}

KGO_TEST_EACH(ordered_prefers_the_first_ready_case)
{
	struct long_chan *idle = make_chan(0);
	struct pair *pair = make_pair(20);

	for (int i = 0; i < 40; i++)
		EXPECT_EQ(kgo_select_ordered(NULL, KGO_NOW, kgo_case_send(idle, 1),
					     kgo_case_send(pair->a, 1), kgo_case_send(pair->b, 1)),
			  1 + i / 20);
}

KGO_TEST_EACH(takes_the_most_cases_and_no_more)
{
	struct kgo_case *cases = kgo_test_alloc((KGO_SELECT_MAX + 1) * sizeof(*cases));
	struct pair *pair = make_pair(0);

	for (unsigned int i = 0; i < KGO_SELECT_MAX; i++)
		cases[i] = kgo_case_recv(pair->a, NULL);
	cases[KGO_SELECT_MAX - 1] = kgo_case_recv(pair->b, NULL);
	EXPECT_EQ(kgo_select_cases(cases, KGO_SELECT_MAX + 1, 0, NULL, KGO_NOW), -E2BIG);
	EXPECT_EQ(kgo_select_cases(cases, 1, BIT(31), NULL, KGO_NOW), -EINVAL);
	EXPECT_EQ(kgo_select_cases(cases, KGO_SELECT_MAX, 0, NULL, soon()), -ETIMEDOUT);
	start(send_seven, pair->b);
	EXPECT_EQ(kgo_select_cases(cases, KGO_SELECT_MAX, 0, NULL, kgo_test_deadline()),
		  KGO_SELECT_MAX - 1);
}

struct mix {
	struct long_chan *chan;
	struct kgo_timer *timer;
	struct kgo_group *cancelled, *finished;
};

static long select_mix(void *arg)
{
	struct mix *mix = arg;

	return kgo_select(NULL, KGO_FOREVER, kgo_case_recv(mix->chan, NULL),
			  kgo_case_timer(mix->timer), kgo_case_cancelled(mix->cancelled),
			  kgo_case_finished(mix->finished));
}

KGO_TEST_EACH(mixes_channels_timers_and_groups)
{
	struct long_chan *gate = make_chan(0);
	struct mix *mix = kgo_test_new(struct mix);
	struct task *task;

	*mix = (struct mix){ make_chan(0), make_timer(), make_group(NULL, NULL),
			     make_group(NULL, NULL) };
	ASSERT_EQ(kgo_spawn(mix->finished, recv_one, gate), 0);

	task = start_blocked(select_mix, mix);
	EXPECT_EQ(send_seven(mix->chan), 0);
	EXPECT_EQ(finish(task), 0);

	task = start_blocked(select_mix, mix);
	kgo_timer_start(mix->timer, soon(), 0);
	EXPECT_EQ(finish(task), 1);

	task = start_blocked(select_mix, mix);
	kgo_group_cancel(mix->cancelled);
	EXPECT_EQ(finish(task), 2);
	EXPECT_EQ(select_mix(mix), 2);

	mix->cancelled = NULL;
	task = start_blocked(select_mix, mix);
	EXPECT_EQ(send_seven(gate), 0);
	EXPECT_EQ(finish(task), 3);
	EXPECT_EQ(kgo_try_select(NULL, kgo_case_finished(mix->finished)), 0);
}

struct file_or_chan {
	struct kgo_file *file;
	struct long_chan *chan;
};

static long select_file_or_chan(void *arg)
{
	struct file_or_chan *either = arg;

	return kgo_select(NULL, KGO_FOREVER, kgo_case_readable(either->file),
			  kgo_case_recv(either->chan, NULL));
}

KGO_TEST_EACH(mixes_files_and_channels)
{
	struct file_or_chan *either = kgo_test_new(struct file_or_chan);
	struct kgo_file *client = kgo_socket(kgo_test_group(), AF_INET, SOCK_STREAM);
	struct kgo_addr *addr = kgo_test_new(struct kgo_addr);
	struct task *task;

	either->file = kgo_listen(kgo_test_group(), SOCK_STREAM, "127.0.0.1:0");
	either->chan = make_chan(0);
	ASSERT_PTR(client);
	ASSERT_PTR(either->file);
	ASSERT_EQ(kgo_local_addr(either->file, addr), 0);

	task = start_blocked(select_file_or_chan, either);
	EXPECT_EQ(send_seven(either->chan), 0);
	EXPECT_EQ(finish(task), 1);

	task = start_blocked(select_file_or_chan, either);
	EXPECT_EQ(kgo_connect(client, addr, kgo_test_deadline()), 0);
	EXPECT_EQ(finish(task), 0);
	EXPECT_EQ(kgo_try_select(NULL, kgo_case_readable(client), kgo_case_writable(client)), 1);
}

#define RACE_ROUNDS 2000

/*
 * In each round of a race, one task polls once while the body changes which
 * case is ready. They meet by spinning, so as to overlap.
 */
struct race {
	struct pair pair;
	int (*poll)(struct race *race);
	int round, polled;
};

static bool spin_until(const int *counter, int value)
{
	/* Pairs with the releases of the two counters. */
	for (unsigned int spins = 1; smp_load_acquire(counter) != value; spins++)
		if (kgo_test_is_over() || (spins % 64 == 0 && kgo_yield()))
			return false;
	return true;
}

static long poller(void *arg)
{
	struct race *race = arg;

	for (int round = 1; round <= RACE_ROUNDS && spin_until(&race->round, round); round++) {
		EXPECT_NE(race->poll(race), -EAGAIN);
		/* Pairs with spin_until(). */
		smp_store_release(&race->polled, round);
	}
	return 0;
}

static void run_race(int (*poll)(struct race *race),
		     void (*change)(struct long_chan *full, struct long_chan *empty))
{
	struct race *race = kgo_test_new(struct race);
	ktime_t enough = kgo_after(NSEC_PER_SEC / 2);

	race->poll = poll;
	start(poller, race);
	for (int round = 1; round <= RACE_ROUNDS && ktime_get() < enough; round++) {
		struct long_chan *full = make_chan(1), *empty = make_chan(1);

		race->pair.a = round % 2 ? full : empty;
		race->pair.b = round % 2 ? empty : full;
		send_seven(full);
		/* Pairs with spin_until(). */
		smp_store_release(&race->round, round);
		change(full, empty);
		ASSERT_TRUE(spin_until(&race->polled, round));
		kgo_chan_free(full);
		kgo_chan_free(empty);
	}
}

static int poll_recv(struct race *race)
{
	return kgo_chan_try_recv(race->round % 2 ? race->pair.a : race->pair.b, NULL);
}

static void close_then_drain(struct long_chan *full, struct long_chan *empty)
{
	kgo_chan_close(full);
	kgo_chan_try_recv(full, NULL);
}

KGO_TEST_EACH(nonblocking_recv_never_misses_a_ready_channel)
{
	run_race(poll_recv, close_then_drain);
}

static int poll_select(struct race *race)
{
	return kgo_try_select(NULL, kgo_case_recv(race->pair.a, NULL),
			      kgo_case_recv(race->pair.b, NULL));
}

static void fill_then_drain(struct long_chan *full, struct long_chan *empty)
{
	kgo_chan_try_send(empty, 1);
	kgo_chan_try_recv(full, NULL);
}

KGO_TEST_EACH(nonblocking_select_never_misses_a_ready_case)
{
	run_race(poll_select, fill_then_drain);
}
