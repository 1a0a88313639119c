// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows for channels and timers. */
#include <sys/param.h>

#include "ring.h"

#define SELECT_MAX 64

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
