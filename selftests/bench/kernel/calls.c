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
		err = kgo_timer_stop(alarm) ? 0 : -EILSEQ;
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(timer)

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
	{ "open", open_and_close },
	{}
};

const struct bench_group bench_calls = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
