// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for single calls that seldom or never wait. */
#include "runtime.h"

static long buffered(void *arg)
{
	const struct bench *b = arg;
	struct word_chan *ch = kgo_chan_make(word_chan, bench_tasks, b->size);
	int err = PTR_ERR_OR_ZERO(ch);
	long ops, word;

	for (ops = 0; ops < b->count && !err; ops += b->size) {
		for (long i = b->size; i && !err; i--)
			err = kgo_chan_send(ch, i, KGO_FOREVER);
		for (long i = b->size; i && !err; i--)
			err = kgo_chan_recv(ch, &word, KGO_FOREVER);
	}
	return err ?: ops;
}

BENCH_KGO_ROW(buffered)

static long timer(void *arg)
{
	struct kgo_timer *alarm = kgo_timer_make(bench_tasks);
	int err = PTR_ERR_OR_ZERO(alarm);
	const struct bench *b = arg;

	for (long i = b->count; i && !err; i--) {
		kgo_timer_start(alarm, kgo_after(60 * NSEC_PER_SEC), 0);
		err = bench_expect(kgo_timer_stop(alarm));
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(timer)

static bool use_once(struct word_chan *ch, long sent)
{
	long word;

	return !kgo_chan_try_send(ch, sent) && kgo_chan_len(ch) == 1 &&
	       !kgo_chan_try_recv(ch, &word) && word == sent &&
	       kgo_try_select(NULL, kgo_case_send(ch, sent), kgo_case_recv(ch, &word)) == 0 &&
	       !kgo_chan_close(ch);
}

static long chan(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		struct word_chan *ch = kgo_chan_make(word_chan, NULL, 1);

		err = PTR_ERR_OR_ZERO(ch) ?: bench_expect(use_once(ch, i));
		kgo_chan_free(ch);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(chan)

static long ticker(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		struct kgo_timer *ticks = kgo_timer_make(bench_tasks);

		err = PTR_ERR_OR_ZERO(ticks) ?: kgo_timer_start(ticks, kgo_after(1), 1) ?:
		      kgo_timer_wait(ticks, KGO_FOREVER) ?:
		      kgo_select(NULL, KGO_FOREVER, kgo_case_timer(ticks));
		kgo_timer_free(ticks);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(ticker)

static long open_and_close(struct bench *b)
{
	for (long i = 0; i < b->count; i++) {
		struct kgo_runtime_opts opts = { .maxprocs = b->procs };
		struct kgo_runtime *rt = kgo_runtime_create(&opts);

		if (IS_ERR(rt))
			return PTR_ERR(rt);
		kgo_runtime_destroy(rt);
	}
	return b->count;
}

static const struct bench_row rows[] = {
	{ "buffered", buffered_row },
	{ "timer", timer_row },
	{ "chan", chan_row },
	{ "ticker", ticker_row },
	{ "open", open_and_close },
	{}
};

const struct bench_group bench_calls = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
