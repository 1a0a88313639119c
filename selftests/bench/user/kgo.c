// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows that need no file. */
#include <errno.h>
#include <sys/param.h>

#include "../func.h"
#include "ring.h"

#define SELECT_MAX 64

struct kgo *kgo;
static struct kgo_cqe cqes[RING_BATCH_MAX];

void ring_setup(unsigned int procs)
{
	struct kgo_options options = { .maxprocs = procs };
	int err;

	if (bench_size > 256)
		options.sq_entries = RING_BATCH_MAX;
	err = kgo_open(&kgo, &options);
	if (err)
		errx(1, "%s", kgo_open_error(err));
}

long ring_open(long count)
{
	for (long i = 0; i < count; i++) {
		ring_setup(1);
		kgo_close(kgo);
	}
	return count;
}

/* Check the completions that a wait or peek has just put in cqes, and return how many. */
static int succeeded(int seen)
{
	check(seen, "wait");
	for (int i = 0; i < seen; i++)
		check(cqes[i].result, "an operation");
	return seen;
}

/* Take at least @min completions, and return how many. */
static int reap(unsigned int min)
{
	return succeeded(kgo_wait(kgo, cqes, min, RING_BATCH_MAX, KGO_DEADLINE_NONE));
}

static void run_all(const struct kgo_sqe *ops, long count)
{
	check(kgo_queue_many(kgo, ops, count), "queue");
	reap(count);
}

/* Run @op as one batch, of the case's size. */
static void run_batch(struct kgo_sqe op)
{
	static struct kgo_sqe ops[RING_BATCH_MAX];
	const long size = bench_size;

	if (size > RING_BATCH_MAX)
		errx(1, "a batch has at most %d operations", RING_BATCH_MAX);
	for (int i = 0; i < size; i++)
		ops[i] = op;
	run_all(ops, size);
}

long ring_nops(long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size)
		run_batch(kgo_op_nop());
	return ops;
}

long write_and_read(struct kgo_sqe write_op, struct kgo_sqe read_op, long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size) {
		run_batch(write_op);
		run_batch(read_op);
	}
	return ops;
}

long ring_buffered(long count)
{
	int64_t chan = call(kgo_op_chan_make(sizeof(long), bench_size));
	long word = 0;

	return write_and_read(kgo_op_chan_send(chan, &word, sizeof(word)),
			      kgo_op_chan_recv(chan, &word, sizeof(word)), count);
}

/* Each round is one batch: a send on every channel, and as many selects. */
long ring_select(long count)
{
	static struct kgo_select_case cases[SELECT_MAX];
	static struct kgo_sqe ops[2 * SELECT_MAX];
	const long size = MIN(bench_size, SELECT_MAX);
	static long word;
	long done;

	for (int i = 0; i < size; i++) {
		int64_t chan = call(kgo_op_chan_make(sizeof(word), 0));

		cases[i] = kgo_on_recv(chan, &word, sizeof(word));
		ops[i] = kgo_op_chan_send(chan, &word, sizeof(word));
		ops[size + i] = kgo_op_select(cases, size);
	}
	for (done = 0; done < count; done += size)
		run_all(ops, 2 * size);
	return done;
}

/* As many sleeps at a time as the case's size. */
long ring_sleep(long count)
{
	const long total = MAX(count / bench_size, 4) * bench_size;
	long queued = 0, done = 0;

	while (done < total) {
		while (queued < MIN(total, done + bench_size) &&
		       !kgo_queue(kgo, kgo_op_sleep(100000)))
			queued++;
		done += reap(MIN(queued - done, 256));
	}
	return done;
}

long ring_join(long count)
{
	for (long i = 0; i < count; i++)
		call(kgo_op_nop());
	return count;
}

long ring_group(long count)
{
	struct kgo_cqe cqe;

	for (long i = 0; i < count; i++) {
		int64_t group = call(kgo_op_group_make(0, 0, 0));

		check(kgo_queue(kgo, kgo_with_group(kgo_op_park(), group)), "queue");
		check(kgo_submit(kgo), "submit");
		call(kgo_op_close(group));
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
	}
	return count;
}

long ring_timer(long count)
{
	int64_t timer = call(kgo_op_timer_make());

	for (long i = 0; i < count; i++) {
		call(kgo_op_timer_start(timer, kgo_after(60000000000), 0));
		call(kgo_op_timer_stop(timer));
	}
	return count;
}

static int64_t try(struct kgo_sqe op)
{
	return call(kgo_with_deadline(op, KGO_DEADLINE_NOW));
}

long ring_chan(long count)
{
	for (long i = 0, word; i < count; i++) {
		int64_t chan = call(kgo_op_chan_make(sizeof(i), 1));
		const struct kgo_select_case cases[] = {
			kgo_on_send(chan, &i, sizeof(i)),
			kgo_on_recv(chan, &word, sizeof(word)),
		};

		try(kgo_op_chan_send(chan, &i, sizeof(i)));
		expect(call(kgo_op_chan_len(chan)) == 1, "len");
		try(kgo_op_chan_recv(chan, &word, sizeof(word)));
		expect(word == i, "receive");
		expect(try(kgo_op_select(cases, 2)) == 0, "select");
		call(kgo_op_chan_close(chan));
		call(kgo_op_close(chan));
	}
	return count;
}

long ring_ticker(long count)
{
	for (long i = 0; i < count; i++) {
		int64_t ticks = call(kgo_op_timer_make());
		const struct kgo_select_case tick = kgo_on_timer(ticks);

		call(kgo_op_timer_start(ticks, kgo_after(1), 1));
		call(kgo_op_timer_wait(ticks));
		call(kgo_op_select(&tick, 1));
		call(kgo_op_close(ticks));
	}
	return count;
}

/* Start a goroutine that parks, and have @wake end it with @result. */
static long park_and(int (*wake)(struct kgo *kgo, int64_t id), int64_t result, long count)
{
	struct kgo_cqe cqe;

	for (long i = 0; i < count; i++) {
		check(wake(kgo, kgo_spawn(kgo, kgo_op_park())), "wake");
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
		expect(cqe.result == result, "park");
	}
	return count;
}

long ring_park(long count)
{
	return park_and(kgo_unpark, 0, count);
}

long ring_cancel(long count)
{
	return park_and(kgo_cancel, -ECANCELED, count);
}

long ring_check(long count)
{
	int64_t group = call(kgo_op_group_make(0, 0, 0));

	for (long i = 0; i < count; i++)
		expect(!call(kgo_op_group_cancelled(group)), "cancelled");
	return count;
}

long ring_spawn_limit(long count)
{
	int64_t few = call(kgo_op_group_make(0, 0, bench_size));
	const struct kgo_sqe op = kgo_with_group(kgo_op_nop(), few);
	long done = 0;

	for (long i = 0; i < count; i++) {
		check_handle(kgo_spawn_wait(kgo, op), "spawn");
		done += succeeded(kgo_peek(kgo, cqes, RING_BATCH_MAX));
	}
	call(kgo_op_group_wait(few));
	return done + reap(count - done);
}

/* kgo_bench.ko exports the function. */
long ring_func(long count)
{
	return run_reporter(kgo, "bench_report", count);
}
