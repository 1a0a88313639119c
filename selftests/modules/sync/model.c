// SPDX-License-Identifier: GPL-2.0
/*
 * Random programs of channel and select calls, checked against a model. A
 * failure's notes give its seed: the parameter model_seed starts from it.
 */
#include "common.h"

#include <linux/moduleparam.h>
#include <linux/prandom.h>

#define CHANS		4
#define CAPACITY_MAX	4
#define CASES_MAX	4
#define ACTORS		6
#define STEPS		250

static unsigned int first_seed = 1;
module_param_named(model_seed, first_seed, uint, 0644);
static unsigned int programs = 8;
module_param_named(model_programs, programs, uint, 0644);

struct op {
	unsigned int chan;
	bool send;
	long value;
};

/* One call, which offers one op or several. */
struct call {
	struct op ops[CASES_MAX];
	unsigned int count;
	enum { PLAIN, SELECT, ORDERED } form;
	bool nowait;
	int status;
};

static u32 below(struct rnd_state *rnd, u32 bound)
{
	return reciprocal_scale(prandom_u32_state(rnd), bound);
}

static void make_chans(struct long_chan **chans, struct rnd_state *rnd)
{
	for (int i = 0; i < CHANS; i++)
		chans[i] = make_chan(below(rnd, 2) ? below(rnd, CAPACITY_MAX + 1) : 0);
}

static void invent(struct call *call, struct rnd_state *rnd, long value)
{
	call->form = below(rnd, ORDERED + 1);
	call->count = call->form == PLAIN ? 1 : 1 + below(rnd, CASES_MAX);
	call->nowait = !below(rnd, 4);
	for (unsigned int i = 0; i < call->count; i++) {
		call->ops[i].chan = below(rnd, CHANS);
		call->ops[i].send = below(rnd, 2);
		call->ops[i].value = call->ops[i].send ? value : -1;
	}
}

static int perform_plain(struct long_chan *ch, struct op *op, bool nowait, ktime_t deadline)
{
	if (nowait)
		return op->send ? kgo_chan_try_send(ch, op->value) :
				  kgo_chan_try_recv(ch, &op->value);
	return op->send ? kgo_chan_send(ch, op->value, deadline) :
			  kgo_chan_recv(ch, &op->value, deadline);
}

/* Returns the op that went ahead, with its result in call->status; or an error. */
static int perform(struct call *call, struct long_chan **chans, ktime_t deadline)
{
	unsigned int flags = call->nowait ? KGO_SELECT_NOWAIT : 0;
	struct kgo_case cases[CASES_MAX];
	struct op *op = call->ops;

	if (call->form == PLAIN) {
		call->status = perform_plain(chans[op->chan], op, call->nowait, deadline);
		return call->status == -EPIPE ? 0 : call->status;
	}
	for (unsigned int i = 0; i < call->count; i++, op++) {
		if (op->send)
			cases[i] = kgo_case_send_raw(kgo_chan_raw(chans[op->chan]), &op->value);
		else
			cases[i] = kgo_case_recv(chans[op->chan], &op->value);
	}
	if (call->form == ORDERED)
		flags |= KGO_SELECT_ORDERED;
	return kgo_select_cases(cases, call->count, flags, &call->status, deadline);
}

static void run_programs(bool (*program)(struct rnd_state *rnd))
{
	struct rnd_state rnd;

	for (unsigned int seed = first_seed; seed - first_seed < programs; seed++) {
		prandom_seed_state(&rnd, seed);
		if (!program(&rnd)) {
			kgo_test_note("seed %u", seed);
			return;
		}
	}
}

/* With one caller, a channel is a queue and every outcome can be predicted. */
struct queue {
	long values[CAPACITY_MAX];
	unsigned int len, cap;
	bool closed;
};

static bool queue_ready(const struct queue *q, bool send)
{
	return q->closed || (send ? q->len < q->cap : q->len);
}

static bool queue_apply(struct queue *q, const struct op *op, int status)
{
	long oldest = q->values[0];

	if (q->closed && (op->send || !q->len))
		return EXPECT_EQ(status, -EPIPE);
	if (op->send) {
		q->values[q->len++] = op->value;
		return EXPECT_EQ(status, 0);
	}
	memmove(q->values, q->values + 1, --q->len * sizeof(long));
	return EXPECT_EQ(status, 0) && EXPECT_EQ(op->value, oldest);
}

static bool matches_queues(struct queue *queues, const struct call *call, int chosen)
{
	const struct op *op = call->ops;
	int first = 0;

	while (first < call->count && !queue_ready(&queues[op[first].chan], op[first].send))
		first++;
	if (first == call->count)
		return EXPECT_EQ(chosen, call->nowait ? -EAGAIN : -ETIMEDOUT);
	if (!EXPECT_GE(chosen, first) || (call->form == ORDERED && !EXPECT_EQ(chosen, first)))
		return false;
	op += chosen;
	return EXPECT_TRUE(queue_ready(&queues[op->chan], op->send)) &&
	       queue_apply(&queues[op->chan], op, call->status);
}

static bool sequential_program(struct rnd_state *rnd)
{
	struct queue queues[CHANS] = {};
	struct long_chan *chans[CHANS];
	struct call call;
	unsigned int c;

	make_chans(chans, rnd);
	for (c = 0; c < CHANS; c++)
		queues[c].cap = kgo_chan_cap(chans[c]);

	for (long step = 0; step < STEPS; step++) {
		invent(&call, rnd, step);
		if (!matches_queues(queues, &call, perform(&call, chans, KGO_NOW)))
			return false;
		c = below(rnd, CHANS);
		if (!EXPECT_EQ(kgo_chan_len(chans[c]), queues[c].len))
			return false;
		if (below(rnd, STEPS / 2))
			continue;
		if (!EXPECT_EQ(kgo_chan_close(chans[c]), queues[c].closed ? -EPIPE : 0))
			return false;
		queues[c].closed = true;
	}
	return true;
}

KGO_TEST_EACH(one_caller_sees_plain_queues)
{
	run_programs(sequential_program);
}

/*
 * With many callers, each call is stamped from one counter as it starts and as it
 * ends. Every value is unique, and indexes the history.
 */
struct span {
	int start, end;		/* zero if it never happened */
	unsigned int chan;
};

struct history {
	struct span sent, received;
	atomic_t receipts;
};

struct world {
	struct long_chan *chans[CHANS];
	struct history values[ACTORS * STEPS];
	atomic_t clock, progress;
};

struct actor {
	struct world *world;
	struct rnd_state rnd;
	long first_value;
};

static bool record(struct world *world, const struct op *op, int start)
{
	struct span span = { start, atomic_inc_return(&world->clock), op->chan };

	if (!EXPECT_LT((u32)op->value, ARRAY_SIZE(world->values)))
		return false;
	if (op->send) {
		world->values[op->value].sent = span;
	} else {
		world->values[op->value].received = span;
		atomic_inc(&world->values[op->value].receipts);
	}
	return true;
}

static long act(void *arg)
{
	struct actor *actor = arg;
	struct world *world = actor->world;
	struct call call;
	int start, ret;

	for (long step = 0; step < STEPS; step++) {
		invent(&call, &actor->rnd, actor->first_value + step);
		atomic_inc(&world->progress);
		start = atomic_inc_return(&world->clock);
		/* Short enough for deadlines to race with partners. */
		ret = perform(&call, world->chans, kgo_after(below(&actor->rnd, NSEC_PER_MSEC)));
		if (ret >= 0 && !call.status && !record(world, &call.ops[ret], start))
			return -EILSEQ;
		if (ret == -ECANCELED || ret == -EINTR)
			break;
		if (ret < 0 && !EXPECT_EQ(ret, call.nowait ? -EAGAIN : -ETIMEDOUT))
			return ret;
		if (!below(&actor->rnd, ACTORS * STEPS))
			kgo_chan_close(world->chans[call.ops[0].chan]);
	}
	return 0;
}

static bool drain(struct world *world)
{
	struct op op = {};

	for (; op.chan < CHANS; op.chan++)
		while (!kgo_chan_try_recv(world->chans[op.chan], &op.value))
			if (!record(world, &op, atomic_inc_return(&world->clock)))
				return false;
	return true;
}

static bool history_holds(const struct world *world)
{
	const struct history *a, *b, *end = world->values + ARRAY_SIZE(world->values);
	int transfers = 0;

	for (a = world->values; a < end; a++) {
		/* Nothing is lost, doubled or invented. */
		if (!EXPECT_EQ(atomic_read(&a->receipts), !!a->sent.end))
			return false;
		if (!a->sent.end)
			continue;
		transfers++;
		if (!EXPECT_EQ(a->received.chan, a->sent.chan) ||
		    !EXPECT_LT(a->sent.start, a->received.end))
			return false;
		/* Without a buffer, a send cannot end before its receive starts. */
		if (!kgo_chan_cap(world->chans[a->sent.chan]) &&
		    !EXPECT_LT(a->received.start, a->sent.end))
			return false;
		/* Nothing that was sent after it is received before it. */
		for (b = world->values; b < end; b++)
			if (b->sent.start > a->sent.end && b->sent.chan == a->sent.chan &&
			    !EXPECT_GT(b->received.end, a->received.start))
				return false;
		cond_resched();
	}
	return EXPECT_GT(transfers, 0);
}

static bool concurrent_program(struct rnd_state *rnd)
{
	struct world *world = kgo_test_new(struct world);
	struct task *tasks[ACTORS];
	bool held = true;

	make_chans(world->chans, rnd);
	for (int i = 0; i < ACTORS; i++) {
		struct actor *actor = kgo_test_new(struct actor);

		actor->world = world;
		actor->first_value = i * STEPS;
		prandom_seed_state(&actor->rnd, prandom_u32_state(rnd));
		tasks[i] = start_as(nth_caller(below(rnd, 3)), act, actor);
	}
	EXPECT_EVENTUALLY(atomic_read(&world->progress) > ACTORS * STEPS / 2);
	interrupt(tasks[0]);
	for (int i = 0; i < ACTORS; i++)
		held &= EXPECT_EQ(finish(tasks[i]), 0);
	return held && drain(world) && history_holds(world);
}

KGO_TEST(many_callers_lose_double_and_reorder_nothing)
{
	run_programs(concurrent_program);
}
