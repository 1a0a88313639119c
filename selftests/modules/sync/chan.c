// SPDX-License-Identifier: GPL-2.0
/* Channels. */
#include "common.h"

#include <linux/delay.h>
#include <linux/slab.h>

#define ITEMS 300

static long send_sequence(void *arg)
{
	struct long_chan *ch = arg;
	int err = 0;

	for (long i = 0; i < ITEMS && !err; i++)
		err = kgo_chan_send(ch, i, KGO_FOREVER);
	return err ?: kgo_chan_close(ch);
}

KGO_TEST_EACH(fifo_at_every_capacity)
{
	static const size_t capacities[] = { 0, 1, 2, 3, 7, 64, ITEMS, ITEMS + 1 };

	for (unsigned int i = 0; i < ARRAY_SIZE(capacities); i++) {
		struct long_chan *ch = make_chan(capacities[i]);
		struct task *sender = start_as(nth_caller(i), send_sequence, ch);
		long value, expected = 0;
		int err;

		while (!(err = kgo_chan_recv(ch, &value, kgo_test_deadline())))
			ASSERT_EQ(value, expected++);
		EXPECT_EQ(err, -EPIPE);
		EXPECT_EQ(expected, ITEMS);
		EXPECT_EQ(finish(sender), 0);
	}
}

/* Returns the sum of what it received, which has to ascend. */
static long recv_ascending(void *arg)
{
	struct long_chan *ch = arg;
	long value, last = -1, sum = 0;

	while (!kgo_chan_recv(ch, &value, KGO_FOREVER) && EXPECT_GT(value, last)) {
		last = value;
		sum += value;
	}
	return sum;
}

KGO_TEST_EACH(many_consumers_share_in_order)
{
	struct long_chan *ch = make_chan(4);
	struct task *consumers[6];
	long sum = 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(consumers); i++)
		consumers[i] = start_as(nth_caller(i), recv_ascending, ch);
	ASSERT_EQ(send_sequence(ch), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(consumers); i++)
		sum += finish(consumers[i]);
	EXPECT_EQ(sum, ITEMS * (ITEMS - 1) / 2);
}

KGO_TEST_EACH(a_send_goes_straight_to_the_earliest_waiter)
{
	struct long_chan *ch = make_chan(4);
	struct task *receivers[3];

	for (unsigned int i = 0; i < ARRAY_SIZE(receivers); i++)
		receivers[i] = start_blocked(recv_one, ch);
	for (long i = 0; i < ARRAY_SIZE(receivers); i++) {
		EXPECT_EQ(kgo_chan_try_send(ch, i), 0);
		EXPECT_EQ(kgo_chan_try_recv(ch, NULL), -EAGAIN);
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(receivers); i++)
		EXPECT_EQ(finish(receivers[i]), i);
}

KGO_TEST_EACH(a_waiting_sender_follows_the_buffer)
{
	struct long_chan *ch = make_chan(1);
	struct task *sender;

	ASSERT_EQ(kgo_chan_try_send(ch, 1), 0);
	sender = start_blocked(send_seven, ch);
	EXPECT_EQ(recv_one(ch), 1);
	EXPECT_EQ(kgo_chan_try_send(ch, 2), -EAGAIN);
	EXPECT_EQ(finish(sender), 0);
	EXPECT_EQ(recv_one(ch), 7);
}

KGO_TEST_EACH(close_wakes_all)
{
	struct long_chan *in = make_chan(0), *out = make_chan(0);
	struct task *tasks[6];

	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		tasks[i] = i % 2 ? start_blocked(recv_one, in) : start_blocked(send_seven, out);
	EXPECT_EQ(kgo_chan_close(in), 0);
	EXPECT_EQ(kgo_chan_close(out), 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(tasks); i++)
		EXPECT_EQ(finish(tasks[i]), -EPIPE);
}

KGO_TEST_EACH(receivers_drain_then_see_the_close)
{
	struct long_chan *ch = make_chan(2);
	struct task *late;

	ASSERT_EQ(kgo_chan_send(ch, 1, KGO_NOW), 0);
	ASSERT_EQ(kgo_chan_send(ch, 2, KGO_NOW), 0);
	late = start_blocked(send_seven, ch);
	EXPECT_EQ(kgo_chan_close(ch), 0);
	EXPECT_EQ(finish(late), -EPIPE);
	EXPECT_EQ(recv_one(ch), 1);
	EXPECT_EQ(recv_one(ch), 2);
	EXPECT_EQ(recv_one(ch), -EPIPE);
	EXPECT_EQ(kgo_chan_try_recv(ch, NULL), -EPIPE);
}

KGO_TEST_EACH(misuse_after_close_is_an_error)
{
	struct long_chan *ch = make_chan(1);

	EXPECT_EQ(kgo_chan_close(ch), 0);
	EXPECT_EQ(kgo_chan_close(ch), -EPIPE);
	EXPECT_EQ(send_seven(ch), -EPIPE);
	EXPECT_EQ(kgo_chan_try_send(ch, 1), -EPIPE);
	EXPECT_EQ(kgo_chan_len(ch), 0);
}

KGO_TEST_EACH(length_capacity_and_try)
{
	struct long_chan *ch = make_chan(2), *unbuffered = make_chan(0);
	long value = 0;

	EXPECT_EQ(kgo_chan_cap(ch), 2);
	EXPECT_EQ(kgo_chan_elem_size(ch), sizeof(long));
	EXPECT_EQ(kgo_chan_try_recv(ch, &value), -EAGAIN);
	EXPECT_EQ(kgo_chan_try_send(ch, 1), 0);
	EXPECT_EQ(kgo_chan_try_send(ch, 2), 0);
	EXPECT_EQ(kgo_chan_try_send(ch, 3), -EAGAIN);
	EXPECT_EQ(kgo_chan_len(ch), 2);
	EXPECT_EQ(kgo_chan_try_recv(ch, NULL), 0);
	EXPECT_EQ(kgo_chan_try_recv(ch, &value), 0);
	EXPECT_EQ(value, 2);
	EXPECT_EQ(kgo_chan_len(ch), 0);
	EXPECT_EQ(kgo_chan_try_send(unbuffered, 1), -EAGAIN);
	EXPECT_EQ(kgo_chan_try_recv(unbuffered, &value), -EAGAIN);
}

KGO_TEST_EACH(a_timed_out_transfer_moves_nothing)
{
	struct long_chan *ch = make_chan(0);
	ktime_t deadline = soon();
	long value = 5;

	EXPECT_EQ(kgo_chan_send(ch, 1, deadline), -ETIMEDOUT);
	EXPECT_GE(ktime_get(), deadline);
	EXPECT_EQ(kgo_chan_try_recv(ch, &value), -EAGAIN);
	EXPECT_EQ(kgo_chan_recv(ch, &value, soon()), -ETIMEDOUT);
	EXPECT_EQ(kgo_chan_recv(ch, &value, KGO_NOW), -ETIMEDOUT);
	EXPECT_EQ(kgo_chan_recv(ch, &value, -1), -ETIMEDOUT);
	EXPECT_EQ(kgo_chan_try_send(ch, 1), -EAGAIN);
	EXPECT_EQ(value, 5);
}

KGO_TEST_EACH(a_cancelled_transfer_moves_nothing)
{
	struct long_chan *ch = make_chan(0);
	struct task *task = start_blocked(send_seven, ch);
	int err = interrupt(task);

	EXPECT_EQ(finish(task), err);
	EXPECT_EQ(kgo_chan_try_recv(ch, NULL), -EAGAIN);

	task = start_blocked(recv_one, ch);
	interrupt(task);
	EXPECT_EQ(finish(task), err);
	EXPECT_EQ(kgo_chan_try_send(ch, 1), -EAGAIN);
}

KGO_TEST_EACH(a_transfer_that_races_with_cancellation_is_whole)
{
	struct long_chan *ch = make_chan(0);

	for (int i = 0; i < 20; i++) {
		struct task *receiver = start_blocked(recv_one, ch);
		int err = interrupt(receiver);
		bool sent = !kgo_chan_try_send(ch, 7);

		EXPECT_EQ(finish(receiver), sent ? 7 : err);
	}
}

KGO_TEST_EACH(free_wakes_waiters_with_an_error)
{
	struct long_chan *owned = make_chan(0), *own = kgo_chan_make(long_chan, NULL, 0);
	struct task *receiver, *sender;

	ASSERT_PTR(own);
	receiver = start_blocked(recv_one, owned);
	sender = start_blocked(send_seven, own);
	kgo_chan_free(owned);
	kgo_chan_free(own);
	EXPECT_EQ(finish(receiver), -EIDRM);
	EXPECT_EQ(finish(sender), -EIDRM);
}

KGO_TEST(a_reference_outlasts_free)
{
	struct long_chan *ch = kgo_chan_make(long_chan, NULL, 1);

	ASSERT_PTR(ch);
	EXPECT_EQ(send_seven(ch), 0);
	kgo_chan_get(ch);
	kgo_chan_free(ch);
	kgo_chan_free(ch);
	EXPECT_EQ(send_seven(ch), -EIDRM);
	EXPECT_EQ(recv_one(ch), 7);
	EXPECT_EQ(recv_one(ch), -EIDRM);
	EXPECT_EQ(kgo_chan_close(ch), -EIDRM);
	kgo_chan_put(ch);
	kgo_chan_free((struct long_chan *)NULL);
}

#define ON_STACK_MAX	200
#define ROUNDS		5

/* Elements are on the stack where they fit, which a compact goroutine has to work around. */
static long move_patterns(struct kgo_chan *chan, bool send)
{
	size_t size = kgo_chan_elem_size(chan);
	u8 local[ON_STACK_MAX + 1], *elem = local;
	int err = 0;

	if (size > ON_STACK_MAX)
		elem = kgo_test_alloc(size + 1);
	for (u8 round = 1; round <= ROUNDS && !err; round++) {
		elem[size] = 0xff;
		memset(elem, send ? round : 0, size);
		err = send ? kgo_chan_send_raw(chan, elem, kgo_test_deadline()) :
			     kgo_chan_recv_raw(chan, elem, kgo_test_deadline());
		EXPECT_FALSE(memchr_inv(elem, round, size));
		EXPECT_EQ(elem[size], 0xff);
	}
	return err;
}

static long send_patterns(void *chan)
{
	return move_patterns(chan, true);
}

KGO_TEST_EACH(any_element_size)
{
	static const size_t sizes[] = { 0, 1, 4, 8, 16, 17, ON_STACK_MAX, KGO_CHAN_ELEM_MAX };

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i / 2], capacity = i % 2 * 2;
		struct kgo_chan *chan = kgo_chan_make_raw(kgo_test_group(), size, capacity);
		struct task *sender;

		ASSERT_PTR(chan);
		sender = start(send_patterns, chan);
		EXPECT_EQ(move_patterns(chan, false), 0);
		EXPECT_EQ(finish(sender), 0);
	}
}

KGO_TEST(sizes_past_the_limits_are_refused)
{
	struct kgo_chan *chan;

	EXPECT_EQ(PTR_ERR(kgo_chan_make_raw(NULL, KGO_CHAN_ELEM_MAX + 1, 0)), -E2BIG);
	EXPECT_EQ(PTR_ERR(kgo_chan_make_raw(NULL, 0, KGO_CHAN_BUFFER_MAX + 1UL)), -E2BIG);
	EXPECT_EQ(PTR_ERR(kgo_chan_make_raw(NULL, 2, KGO_CHAN_BUFFER_MAX / 2 + 1)), -E2BIG);
	EXPECT_EQ(PTR_ERR(kgo_chan_make_raw(NULL, 2, SIZE_MAX / 2 + 1)), -E2BIG);

	chan = kgo_chan_make_raw(NULL, 0, KGO_CHAN_BUFFER_MAX);
	ASSERT_PTR(chan);
	EXPECT_EQ(kgo_chan_cap(chan), KGO_CHAN_BUFFER_MAX);
	kgo_chan_free(chan);
}

/* More than a P has stacks for, so that theirs are copied away while they wait. */
#define CROWD 600

struct triple {
	long a, b, c;
};

DECLARE_KGO_CHAN(triple_chan, struct triple);

static long relay_triple(void *arg)
{
	struct triple_chan **chans = arg;
	struct triple t;
	int err = kgo_chan_recv(chans[0], &t, KGO_FOREVER);

	if (!err)
		err = kgo_select(NULL, KGO_FOREVER, kgo_case_send(chans[1], t));
	if (!err)
		err = kgo_select(NULL, KGO_FOREVER, kgo_case_recv(chans[2], &t));
	return err ?: kgo_chan_send(chans[3], t, KGO_FOREVER);
}

static void pass_triples(struct triple_chan *to, struct triple_chan *from)
{
	struct triple t;
	long sum = 0;

	for (long i = 0; i < CROWD; i++) {
		t = (struct triple){ i, -i, 3 * i };
		ASSERT_EQ(kgo_chan_send(to, t, kgo_test_deadline()), 0);
	}
	for (long i = 0; i < CROWD; i++) {
		ASSERT_EQ(kgo_chan_recv(from, &t, kgo_test_deadline()), 0);
		ASSERT_TRUE(t.b == -t.a && t.c == 3 * t.a);
		sum += t.a;
	}
	EXPECT_EQ(sum, CROWD * (CROWD - 1) / 2);
}

KGO_TEST(elements_reach_stacks_that_were_copied_away)
{
	struct triple_chan **chans = kgo_test_alloc(4 * sizeof(*chans));
	struct kgo_spawn_opts opts = { .compact = true };
	struct kgo_runtime_stats stats;

	use_one_p();
	for (int i = 0; i < 4; i++) {
		chans[i] = kgo_chan_make(triple_chan, kgo_test_group(), 0);
		ASSERT_PTR(chans[i]);
	}
	for (int i = 0; i < CROWD; i++)
		ASSERT_EQ(kgo_spawn_with(kgo_test_group(), relay_triple, chans, &opts), 0);
	pass_triples(chans[0], chans[1]);
	pass_triples(chans[2], chans[3]);
	kgo_runtime_stats(kgo_test_runtime(), &stats);
	EXPECT_GT(stats.total.stack_copies, 0);
}

#define PINNED_ITEMS (IS_ENABLED(CONFIG_KASAN) ? 100 : 2000)

static long receive_on_one_thread(void *arg)
{
	const struct task_struct *thread;
	struct long_chan *chan = arg;
	long item, moves = 0;

	kgo_lock_thread();
	thread = current;
	for (int i = 0; i < PINNED_ITEMS && !kgo_chan_recv(chan, &item, KGO_FOREVER); i++)
		moves += current != thread;
	kgo_unlock_thread();
	return moves;
}

/* The varying delay lands the send on each step of the receiver's way to park. */
KGO_TEST_GO(a_send_leaves_a_receiver_on_its_locked_thread)
{
	struct long_chan *chan = make_chan(0);
	struct task *receiver = start_as(KGO_TEST_GOROUTINE, receive_on_one_thread, chan);

	for (long i = 0; i < PINNED_ITEMS; i++) {
		udelay(i % 64);
		ASSERT_EQ(kgo_chan_send(chan, i, kgo_test_deadline()), 0);
	}
	EXPECT_EQ(finish(receiver), 0);
}
