// SPDX-License-Identifier: GPL-2.0
/* Waiting on the kernel's wait queues. */
#include "common.h"

#include <linux/poll.h>

struct device_state {
	wait_queue_head_t wq;
	int level;
};

static struct device_state *make_device(void)
{
	struct device_state *dev = kgo_test_new(struct device_state);

	init_waitqueue_head(&dev->wq);
	return dev;
}

static long await_level_two(void *arg)
{
	struct device_state *dev = arg;

	return kgo_wait_event(dev->wq, READ_ONCE(dev->level) == 2, KGO_FOREVER);
}

static long raise_level(void *arg)
{
	struct device_state *dev = arg;

	WRITE_ONCE(dev->level, dev->level + 1);
	wake_up_interruptible(&dev->wq);
	return 0;
}

KGO_TEST_EACH(driver_code_wakes_it_until_the_condition_holds)
{
	struct device_state *dev = make_device();
	struct task *waiter = start_blocked(await_level_two, dev);

	raise_level(dev);
	EXPECT_EVENTUALLY(task_is_blocked(waiter));
	in_interrupt_call(raise_level, dev);
	EXPECT_EQ(finish(waiter), 0);
	EXPECT_FALSE(wq_has_sleeper(&dev->wq));
	EXPECT_EQ(await_level_two(dev), 0);
}

KGO_TEST_EACH(times_out_and_is_cancelled)
{
	struct device_state *dev = make_device();
	struct task *waiter = start_blocked(await_level_two, dev);
	int err = interrupt(waiter);

	EXPECT_EQ(finish(waiter), err);
	EXPECT_EQ(kgo_wait_event(dev->wq, false, soon()), -ETIMEDOUT);
	/* Also on a queue so busy that it never gets to sleep. */
	EXPECT_EQ(kgo_wait_event(dev->wq, raise_level(dev), soon()), -ETIMEDOUT);
	EXPECT_FALSE(wq_has_sleeper(&dev->wq));
}

KGO_TEST_EACH(a_queue_that_goes_away_fails_it)
{
	struct device_state *dev = make_device();
	struct task *waiter = start_blocked(await_level_two, dev);

	/* What wake_up_pollfree(), which is not exported, does. */
	wake_up_poll(&dev->wq, EPOLLHUP | POLLFREE);
	EXPECT_FALSE(wq_has_sleeper(&dev->wq));
	EXPECT_EQ(finish(waiter), -EIDRM);
}

#define TURNS 500

static long take_turns(struct device_state *dev, int first)
{
	int err = 0;

	for (int turn = first; turn < TURNS && !err; turn += 2)
		err = kgo_wait_event(dev->wq, READ_ONCE(dev->level) == turn, kgo_test_deadline()) ?:
		      raise_level(dev);
	return err;
}

static long take_odd_turns(void *dev)
{
	return take_turns(dev, 1);
}

KGO_TEST_EACH(loses_no_wake_up)
{
	struct device_state *dev = make_device();
	struct task *other = start(take_odd_turns, dev);

	EXPECT_EQ(take_turns(dev, 0), 0);
	EXPECT_EQ(finish(other), 0);
}
