// SPDX-License-Identifier: GPL-2.0
/* Timers and kernel wait queues: nothing comes early, and nothing fails to come. */
#include "torture.h"

#include <linux/wait.h>

#define TURNS		8
#define PLAYERS		3
#define MOMENT_NS	(2 * NSEC_PER_MSEC)

struct timer_state {
	struct kgo_timer *ticker;	/* constant */
	struct wait_queue_head turn_ended;
	atomic_t turn;
};

static long use_own_timer(const struct task *task)
{
	struct round *round = task->round;
	struct kgo_timer *timer = kgo_timer_make(round->group);
	int err = PTR_ERR_OR_ZERO(timer);

	for (int i = 0; i < TURNS && !err; i++) {
		ktime_t when = kgo_after(roll(round, MOMENT_NS));

		expect(kgo_timer_start(timer, when, 0) >= 0);
		err = dawdle(task) ?: kgo_timer_wait(timer, soon_or_never(round));
		if (!err)
			expect(ktime_get() >= when && !kgo_timer_stop(timer));
		else if (err == -ETIMEDOUT)
			err = kgo_sleep_until(when);
		expect(err || ktime_get() >= when);
	}
	if (one_in(round, 2))
		kgo_timer_free(timer);
	return err;
}

static long share_ticker(const struct task *task)
{
	struct round *round = task->round;
	const struct timer_state *state = round->state;
	int ret = 0;

	for (int i = 0; i < TURNS && (ret >= 0 || ret == -ETIMEDOUT); i++) {
		if (one_in(round, 3)) {
			kgo_timer_stop(state->ticker);
			kgo_timer_start(state->ticker, kgo_after(roll(round, MOMENT_NS)),
					MOMENT_NS);
		}
		ret = kgo_select(NULL, soon_or_never(round), kgo_case_timer(state->ticker),
				 kgo_case_finished(round->group));
		expect(ret <= 0);
	}
	return ret == -ETIMEDOUT ? 0 : ret;
}

static long take_turns(const struct task *task)
{
	struct timer_state *state = task->round->state;
	int err = 0;

	for (int turn = task->arg; turn < PLAYERS * TURNS && !err; turn += PLAYERS) {
		do
			err = kgo_wait_event(state->turn_ended, atomic_read(&state->turn) == turn,
					     soon_or_never(task->round));
		while (err == -ETIMEDOUT);
		if (!err) {
			atomic_inc(&state->turn);
			wake_up_all(&state->turn_ended);
		}
	}
	return err;
}

static long start_late(void *start_at)
{
	expect(ktime_get() >= *(ktime_t *)start_at);
	return 0;
}

static int start(struct round *round)
{
	struct timer_state *state = round->state;
	ktime_t later = kgo_after(roll(round, 10 * MOMENT_NS));
	const struct kgo_spawn_opts opts = { .start_at = later, .arg_size = sizeof(later) };

	init_waitqueue_head(&state->turn_ended);
	state->ticker = kgo_timer_make(round->group);
	return PTR_ERR_OR_ZERO(state->ticker) ?: kgo_timer_start(state->ticker, 0, MOMENT_NS) ?:
	       kgo_spawn_with(round->group, start_late, &later, &opts) ?:
	       go(round, 3, use_own_timer) ?: go(round, 3, share_ticker) ?:
	       go(round, PLAYERS, take_turns);
}

const struct act timer_act = { "timer", sizeof(struct timer_state), start };
