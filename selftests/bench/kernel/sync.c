// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for channels, locks and timers. */
#include "runtime.h"

#include <linux/mm.h>
#include <linux/slab.h>

#define SKYNET_FANOUT	10
#define SKYNET_LEAVES	100000L
#define SKYNET_TASKS	111111
#define MPMC_PAIRS	4
#define MPMC_CAPACITY	128
#define SELECT_MAX	64
#define MUTEX_TASKS	8
#define CHURN_TIMEOUT	(60 * NSEC_PER_SEC)

/* The argument of most tasks, of which each gets a copy. */
struct job {
	struct word_chan *in, *out;
	long first, count;
};

static int spawn_job(kgo_fn_t fn, struct job job)
{
	struct kgo_spawn_opts opts = { .compact = bench_compact, .arg_size = sizeof(job) };

	return kgo_spawn_with(bench_tasks, fn, &job, &opts);
}

static int wait_for_tasks(void)
{
	return kgo_group_wait(bench_tasks, KGO_FOREVER) ?: kgo_group_error(bench_tasks);
}

static int make_chans(struct word_chan **chans, unsigned int count, size_t capacity)
{
	for (unsigned int i = 0; i < count; i++) {
		chans[i] = kgo_chan_make(word_chan, bench_tasks, capacity);
		if (IS_ERR(chans[i]))
			return PTR_ERR(chans[i]);
	}
	return 0;
}

static long ping(void *arg)
{
	const struct job *job = arg;
	long reply;
	int err = 0;

	for (long i = 0; i < job->count && !err; i++)
		err = kgo_chan_send(job->out, i, KGO_FOREVER) ?:
		      kgo_chan_recv(job->in, &reply, KGO_FOREVER);
	kgo_chan_close(job->out);
	return err;
}

static long pong(void *arg)
{
	const struct job *job = arg;
	long word;
	int err;

	do
		err = kgo_chan_recv(job->in, &word, KGO_FOREVER) ?:
		      kgo_chan_send(job->out, word, KGO_FOREVER);
	while (!err);
	return err == -EPIPE ? 0 : err;
}

static long pingpong(void *arg)
{
	const struct bench *b = arg;
	struct word_chan *ch[2];

	return make_chans(ch, 2, 0) ?:
	       spawn_job(pong, (struct job){ .in = ch[0], .out = ch[1] }) ?:
	       spawn_job(ping, (struct job){ .in = ch[1], .out = ch[0], .count = b->count }) ?:
	       wait_for_tasks() ?: b->count;
}

BENCH_KGO_ROW(pingpong)

static struct kgo_chan *message_chans[2];
static long message_count;

/* The first side sends first. Each has its own buffer. */
static __always_inline long pass_messages(void *buffer, bool first)
{
	int err = first ? kgo_chan_send_raw(message_chans[0], buffer, KGO_FOREVER) : 0;

	for (long left = message_count; left && !err; left--) {
		err = kgo_chan_recv_raw(message_chans[first], buffer, KGO_FOREVER);
		if (!err && left > first)
			err = kgo_chan_send_raw(message_chans[!first], buffer, KGO_FOREVER);
	}
	return err;
}

static long ask(void *buffer)
{
	return pass_messages(buffer, true);
}

static long answer(void *buffer)
{
	return pass_messages(buffer, false);
}

static long message(void *arg)
{
	static char buffers[2][KGO_CHAN_ELEM_MAX];
	const struct bench *b = arg;

	message_count = b->count;
	for (int i = 0; i < 2; i++) {
		message_chans[i] = kgo_chan_make_raw(bench_tasks, b->size, 0);
		if (IS_ERR(message_chans[i]))
			return PTR_ERR(message_chans[i]);
	}
	return bench_spawn(answer, buffers[0]) ?: bench_spawn_and_wait(ask, buffers[1], 1) ?:
	       b->count;
}

BENCH_KGO_ROW(message)

static long skynet_node(void *arg);

/* The sum of the leaves from @first on, or an errno. */
static long skynet_sum(long first, long leaves)
{
	struct job job = { .first = first, .count = leaves / SKYNET_FANOUT };
	long sum = 0, word;
	int err = 0;

	job.out = kgo_chan_make(word_chan, bench_tasks, SKYNET_FANOUT);
	if (IS_ERR(job.out))
		return PTR_ERR(job.out);
	for (int i = 0; i < SKYNET_FANOUT && !err; i++, job.first += job.count)
		err = spawn_job(skynet_node, job);
	for (int i = 0; i < SKYNET_FANOUT && !err; i++) {
		err = kgo_chan_recv(job.out, &word, KGO_FOREVER) ?: min(word, 0L);
		sum += word;
	}
	/* After a failure, children may still send: leave the channel to the group. */
	if (!err)
		kgo_chan_free(job.out);
	return err ?: sum;
}

static long skynet_node(void *arg)
{
	const struct job *job = arg;
	long sum = job->count == 1 ? job->first : skynet_sum(job->first, job->count);

	return kgo_chan_send(job->out, sum, KGO_FOREVER);
}

static long skynet(void *arg)
{
	const struct bench *b = arg;
	long ops, sum;

	for (ops = 0; ops < b->count; ops += SKYNET_TASKS) {
		sum = skynet_sum(0, SKYNET_LEAVES);
		if (sum != SKYNET_LEAVES * (SKYNET_LEAVES - 1) / 2)
			return sum < 0 ? sum : -EILSEQ;
	}
	return ops;
}

BENCH_KGO_ROW(skynet)

static long produce(void *arg)
{
	const struct job job = *(struct job *)arg;
	int err = 0;

	for (long i = 0; i < job.count && !err; i++)
		err = kgo_chan_send(job.out, i, KGO_FOREVER);
	return err;
}

static long consume(void *arg)
{
	const struct job job = *(struct job *)arg;
	long word;
	int err = 0;

	for (long i = 0; i < job.count && !err; i++)
		err = kgo_chan_recv(job.in, &word, KGO_FOREVER);
	return err;
}

static long mpmc(void *arg)
{
	const struct bench *b = arg;
	long each = b->count / MPMC_PAIRS;
	struct word_chan *ch;
	int err = make_chans(&ch, 1, MPMC_CAPACITY);

	for (int i = 0; i < 2 * MPMC_PAIRS && !err; i++)
		err = spawn_job(i < MPMC_PAIRS ? produce : consume,
				(struct job){ .in = ch, .out = ch, .count = each });
	return err ?: wait_for_tasks() ?: each * MPMC_PAIRS;
}

BENCH_KGO_ROW(mpmc)

static struct word_chan *select_chans[SELECT_MAX];

/* The cases are filled in each time, as kgo_select() does. */
static long select_all(void *arg)
{
	static struct kgo_case cases[SELECT_MAX];
	const struct job job = *(struct job *)arg;
	int ret = 0;

	for (long i = 0; i < job.count && ret >= 0; i++) {
		for (long j = 0; j < job.first; j++)
			cases[j] = kgo_case_recv(select_chans[j], NULL);
		ret = kgo_select_cases(cases, job.first, 0, NULL, KGO_FOREVER);
	}
	return min(ret, 0);
}

static long selects(void *arg)
{
	const struct bench *b = arg;
	long each = b->count / b->size, ops = each * b->size;
	int err = b->size > SELECT_MAX ? -E2BIG : make_chans(select_chans, b->size, 0);

	for (int i = 0; i < b->size && !err; i++)
		err = spawn_job(produce, (struct job){ .out = select_chans[i], .count = each });
	return err ?: spawn_job(select_all, (struct job){ .first = b->size, .count = ops }) ?:
	       wait_for_tasks() ?: ops;
}

BENCH_KGO_ROW(selects)

static DEFINE_KGO_MUTEX(counter_mutex);
static long counter;

static long count_up(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count / MUTEX_TASKS; i && !err; i--) {
		err = kgo_mutex_lock(&counter_mutex, KGO_FOREVER);
		if (err)
			break;
		counter++;
		err = kgo_yield();
		kgo_mutex_unlock(&counter_mutex);
	}
	return err;
}

static long mutex(void *b)
{
	counter = 0;
	return bench_spawn_and_wait(count_up, b, MUTEX_TASKS) ?: counter;
}

BENCH_KGO_ROW(mutex)

static long pass_token(void *arg)
{
	const struct job *job = arg;
	long token;
	int err = 0;

	for (long i = 0; i < job->count && !err; i++)
		err = kgo_chan_recv(job->in, &token, kgo_after(CHURN_TIMEOUT)) ?:
		      kgo_chan_send(job->out, token, KGO_FOREVER);
	return err;
}

static long timer_churn(void *arg)
{
	const struct bench *b = arg;
	struct word_chan **links = kvcalloc(b->size, sizeof(*links), GFP_KERNEL);
	struct job job = { .count = bench_share(b) };
	int err = links ? make_chans(links, b->size, 1) ?: kgo_chan_try_send(links[0], 0) : -ENOMEM;

	for (long i = 0; i < b->size && !err; i++) {
		job.in = links[i];
		job.out = links[(i + 1) % b->size];
		err = spawn_job(pass_token, job);
	}
	kvfree(links);
	return err ?: wait_for_tasks() ?: job.count * b->size;
}

BENCH_KGO_ROW(timer_churn)

static struct kgo_sem arrivals;

static long wait_at_gate(void *arg)
{
	struct word_chan *gate = arg;
	long word;

	kgo_sem_release(&arrivals, 1);
	return kgo_chan_recv(gate, &word, KGO_FOREVER);
}

/* Free pages, with those that the allocator keeps for each CPU. */
static s64 free_bytes(void)
{
	const struct per_cpu_pages *pcp;
	struct zone *zone;
	int node, cpu;
	s64 pages = 0;

	for_each_online_node(node) {
		for (int i = 0; i < MAX_NR_ZONES; i++) {
			zone = &NODE_DATA(node)->node_zones[i];
			if (!populated_zone(zone))
				continue;
			pages += zone_page_state_snapshot(zone, NR_FREE_PAGES);
			for_each_online_cpu(cpu) {
				pcp = per_cpu_ptr(zone->per_cpu_pageset, cpu);
				pages += READ_ONCE(pcp->count);
			}
		}
	}
	return pages * PAGE_SIZE;
}

static long parked(void *arg)
{
	struct bench *b = arg;
	s64 before = free_bytes();
	struct word_chan *gate;
	int err = make_chans(&gate, 1, 0);

	kgo_sem_init(&arrivals, 0);
	for (long i = 0; i < b->count && !err; i++)
		err = bench_spawn(wait_at_gate, gate);
	if (!err)
		err = kgo_sem_acquire(&arrivals, b->count, KGO_FOREVER);
	b->amount = before - free_bytes();
	return err ?: b->count;
}

BENCH_KGO_ROW(parked)

static const struct bench_row rows[] = {
	{ "pingpong", pingpong_row },
	{ "skynet", skynet_row },
	{ "mpmc", mpmc_row },
	{ "select4", selects_row },
	{ "select", selects_row },
	{ "message", message_row },
	{ "mutex", mutex_row },
	{ "timer-churn", timer_churn_row },
	{ "parked", parked_row },
	{}
};

const struct bench_group bench_sync = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};

const struct bench_group bench_sync_compact = {
	.impl		= "kgo-compact",
	.setup		= bench_compact_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
