// SPDX-License-Identifier: GPL-2.0
/* Channels and select: each message that was sent is received once, and no other. */
#include "torture.h"

#include <linux/hrtimer.h>

#define CHANS		3
#define SENDERS		4
#define SHARE		24
#define MESSAGES	((SENDERS + 1) * SHARE)	/* the last share is an interrupt's */
#define WORDS_MAX	25
#define TICK_NS		(500 * NSEC_PER_USEC)

struct chan_state {
	struct round *round;		/* constant, as are the next two */
	struct kgo_chan *chans[CHANS];
	unsigned int words;		/* in a message; each is its number */
	atomic_t senders_done;
	struct hrtimer interrupt;
	unsigned int ticks;		/* the interrupt's */
	bool sent[MESSAGES];		/* each is its sender's */
	atomic_t received[MESSAGES];
};

static struct kgo_chan *any_chan(const struct chan_state *state)
{
	return state->chans[roll(state->round, CHANS)];
}

static int offer(const struct chan_state *state, const u64 *message)
{
	ktime_t deadline = soon_or_never(state->round);

	switch (roll(state->round, 4)) {
	case 0:
		return kgo_chan_try_send_raw(any_chan(state), message);
	case 1:
		return min(0, kgo_select(NULL, deadline,
					 kgo_case_send_raw(any_chan(state), message),
					 kgo_case_send_raw(any_chan(state), message)));
	default:
		return kgo_chan_send_raw(any_chan(state), message, deadline);
	}
}

static long send_share(const struct task *task)
{
	struct chan_state *state = task->round->state;
	u64 message[WORDS_MAX];
	int err = 0;

	for (u64 id = task->arg * SHARE; id < (task->arg + 1) * SHARE && !err; id++) {
		memset64(message, id, WORDS_MAX);
		do
			err = (one_in(task->round, 4) ? dawdle(task) : 0) ?: offer(state, message);
		while (err == -EAGAIN || err == -ETIMEDOUT);
		state->sent[id] = !err;
	}
	if (atomic_inc_return(&state->senders_done) == SENDERS)
		for (int i = 0; i < CHANS; i++)
			expect(!kgo_chan_close(state->chans[i]));
	return err;
}

static enum hrtimer_restart send_from_interrupt(struct hrtimer *timer)
{
	struct chan_state *state = container_of(timer, struct chan_state, interrupt);
	u64 id = SENDERS * SHARE + state->ticks, message[WORDS_MAX];

	memset64(message, id, WORDS_MAX);
	state->sent[id] = !kgo_chan_try_send_raw(any_chan(state), message);
	hrtimer_forward_now(timer, TICK_NS);
	return ++state->ticks < SHARE ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

static void record(struct chan_state *state, const u64 *message)
{
	if (!expect(message[0] < MESSAGES && message[state->words - 1] == message[0]))
		atomic_inc(&state->received[message[0]]);
}

/* Every channel has one of these, so that no send waits for ever. */
static long drain_one(const struct task *task)
{
	struct chan_state *state = task->round->state;
	u64 message[WORDS_MAX];
	int err;

	do {
		err = kgo_chan_recv_raw(state->chans[task->arg], message,
					soon_or_never(task->round));
		if (!err)
			record(state, message);
		if (!err && one_in(task->round, 4))
			err = dawdle(task);
	} while (!err || err == -ETIMEDOUT);
	return err == -EPIPE ? 0 : err;
}

static long drain_any(const struct task *task)
{
	struct chan_state *state = task->round->state;
	u64 message[WORDS_MAX];
	int ret;

	do {
		ret = kgo_select(NULL, soon_or_never(task->round),
				 kgo_case_recv_raw(any_chan(state), message),
				 kgo_case_recv_raw(any_chan(state), message),
				 kgo_case_recv_raw(any_chan(state), message));
		if (ret >= 0)
			record(state, message);
	} while (ret >= 0 || ret == -ETIMEDOUT);
	return ret == -EPIPE ? 0 : ret;
}

static int start(struct round *round)
{
	static const u8 sizes[] = { 1, 1, 3, WORDS_MAX }, capacities[] = { 0, 0, 1, 8 };
	struct chan_state *state = round->state;

	state->round = round;
	state->words = sizes[roll(round, ARRAY_SIZE(sizes))];
	hrtimer_init(&state->interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	state->interrupt.function = send_from_interrupt;
	for (int i = 0; i < CHANS; i++) {
		u8 capacity = capacities[roll(round, ARRAY_SIZE(capacities))];

		state->chans[i] = kgo_chan_make_raw(NULL, state->words * sizeof(u64), capacity);
		if (IS_ERR(state->chans[i]))
			return PTR_ERR(state->chans[i]);
	}
	hrtimer_start(&state->interrupt, TICK_NS, HRTIMER_MODE_REL);
	return go(round, CHANS, drain_one) ?: go(round, 2, drain_any) ?:
	       go(round, SENDERS, send_share);
}

static void audit(struct round *round)
{
	struct chan_state *state = round->state;
	u64 message[WORDS_MAX];

	hrtimer_cancel(&state->interrupt);
	for (int i = 0; i < CHANS && !IS_ERR(state->chans[i]); i++) {
		while (!kgo_chan_try_recv_raw(state->chans[i], message))
			record(state, message);
		kgo_chan_free(state->chans[i]);
	}
	for (int id = 0; id < MESSAGES; id++)
		expect(atomic_read(&state->received[id]) == state->sent[id]);
}

const struct act chan_act = { "chan", sizeof(struct chan_state), start, audit };
