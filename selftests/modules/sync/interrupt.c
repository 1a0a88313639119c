// SPDX-License-Identifier: GPL-2.0
/* What an interrupt handler may do, and what nobody may do in atomic context. */
#include "common.h"

#include <linux/sizes.h>

static long try_send_seven(void *chan)
{
	struct long_chan *ch = chan;

	return kgo_chan_try_send(ch, 7);
}

static long try_select_recv(void *chan)
{
	struct long_chan *ch = chan;
	long value;

	return kgo_try_select(NULL, kgo_case_recv(ch, &value)) ?: value;
}

static long close_chan(void *chan)
{
	return kgo_chan_close((struct long_chan *)chan);
}

static long free_chan(void *chan)
{
	kgo_chan_free((struct long_chan *)chan);
	return 0;
}

KGO_TEST_EACH(can_send_receive_close_and_free)
{
	/* Too large for kmalloc(). */
	struct long_chan *large = make_chan(SZ_1M), *ch = make_chan(0);
	struct task *task = start_blocked(recv_one, ch);

	EXPECT_EQ(in_interrupt_call(try_send_seven, ch), 0);
	EXPECT_EQ(finish(task), 7);
	EXPECT_EQ(in_interrupt_call(try_send_seven, ch), -EAGAIN);

	task = start_blocked(send_seven, ch);
	EXPECT_EQ(in_interrupt_call(try_select_recv, ch), 7);
	EXPECT_EQ(finish(task), 0);

	task = start_blocked(recv_one, ch);
	EXPECT_EQ(in_interrupt_call(close_chan, ch), 0);
	EXPECT_EQ(finish(task), -EPIPE);

	task = start_blocked(recv_one, large);
	in_interrupt_call(free_chan, large);
	EXPECT_EQ(finish(task), -EIDRM);
}

static long park_then_sleep(void *steps)
{
	int err = kgo_park(KGO_FOREVER);

	atomic_inc(steps);
	return err ?: sleep_forever(NULL);
}

static long unpark(void *g)
{
	kgo_unpark(g);
	return 0;
}

static long cancel(void *g)
{
	kgo_cancel(g);
	return 0;
}

static long cancel_group(void *group)
{
	kgo_group_cancel(group);
	return 0;
}

KGO_TEST(can_unpark_and_cancel)
{
	for (int i = 0; i < 4; i++) {
		struct kgo_group *group = make_group(NULL, NULL), *child = make_group(group, NULL);
		atomic_t *steps = kgo_test_new(atomic_t);
		struct kgo_g *g;
		struct kgo_spawn_opts opts = { .compact = i & 1, .handle = &g };
		long result = 0;

		ASSERT_EQ(kgo_spawn_with(child, park_then_sleep, steps, &opts), 0);
		EXPECT_EVENTUALLY(kgo_g_state(g) == KGO_G_WAITING);
		in_interrupt_call(unpark, g);
		EXPECT_EVENTUALLY(atomic_read(steps) && kgo_g_state(g) == KGO_G_WAITING);
		if (i & 2)
			in_interrupt_call(cancel, g);
		else
			in_interrupt_call(cancel_group, group);
		EXPECT_EQ(kgo_join(g, &result, kgo_test_deadline()), 0);
		EXPECT_EQ(result, -ECANCELED);
		kgo_g_put(g);
	}
}

struct signals {
	struct kgo_sem sem;
	struct kgo_timer *timer;
};

static long await_signals(void *arg)
{
	struct signals *s = arg;

	return kgo_sem_acquire(&s->sem, 1, KGO_FOREVER) ?: kgo_timer_wait(s->timer, KGO_FOREVER);
}

static long give_signals(void *arg)
{
	struct signals *s = arg;

	return kgo_sem_release(&s->sem, 1) ?: kgo_timer_start(s->timer, soon(), 0);
}

KGO_TEST_EACH(can_release_a_semaphore_and_start_a_timer)
{
	struct signals *s = kgo_test_new(struct signals);
	struct task *task;

	kgo_sem_init(&s->sem, 0);
	s->timer = make_timer();
	task = start_blocked(await_signals, s);
	EXPECT_EQ(in_interrupt_call(give_signals, s), 0);
	EXPECT_EQ(finish(task), 0);
}

KGO_TEST(cannot_make_a_call_that_may_park)
{
	struct long_chan *ch = make_chan(1);

	kgo_test_expect_report("WARNING: .*cannot park in atomic context");
	EXPECT_EQ(in_interrupt_call(send_seven, ch), -EDEADLK);
	EXPECT_EQ(kgo_chan_len(ch), 0);
}
