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

static DEFINE_KGO_MUTEX(mutex);

static long lock_and_unlock(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_mutex_lock(&mutex, KGO_FOREVER) ?: kgo_mutex_unlock(&mutex);
	return err ?: b->count;
}

BENCH_KGO_ROW(lock_and_unlock)

static long lock_to_read(void *arg)
{
	static DEFINE_KGO_RWMUTEX(rw);
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_rwmutex_read_lock(&rw, KGO_FOREVER) ?: kgo_rwmutex_read_unlock(&rw);
	return err ?: b->count;
}

BENCH_KGO_ROW(lock_to_read)

static long semaphore(void *arg)
{
	static DEFINE_KGO_SEM(sem, 1);
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_sem_acquire(&sem, 1, KGO_FOREVER) ?: kgo_sem_release(&sem, 1);
	return err ?: b->count;
}

BENCH_KGO_ROW(semaphore)

static long once(void *arg)
{
	static DEFINE_KGO_ONCE(first);
	const struct bench *b = arg;
	long err = 0;

	for (long i = b->count; i && !err; i--)
		err = kgo_once_do(&first, bench_empty, NULL, KGO_FOREVER);
	return err ?: b->count;
}

BENCH_KGO_ROW(once)

static DEFINE_KGO_COND(changed);
static long turns, turns_each;	/* mutex */

static long take_turns(void *parity)
{
	int err = kgo_mutex_lock(&mutex, KGO_FOREVER);

	for (long i = 0; i < turns_each && !err; i++) {
		while ((turns & 1) != !!parity && !err)
			err = kgo_cond_wait(&changed, &mutex, KGO_FOREVER);
		turns++;
		kgo_cond_signal(&changed);
	}
	kgo_mutex_unlock(&mutex);
	return err;
}

static long cond(void *arg)
{
	const struct bench *b = arg;

	turns = 0;
	turns_each = b->count / 2;
	return bench_spawn(take_turns, NULL) ?: bench_spawn_and_wait(take_turns, arg, 1) ?: turns;
}

BENCH_KGO_ROW(cond)

static long join(void *arg)
{
	const struct bench *b = arg;
	struct kgo_g *g;
	const struct kgo_spawn_opts opts = { .handle = &g };
	long result;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		err = kgo_spawn_with(bench_tasks, bench_empty, NULL, &opts);
		if (err)
			break;
		err = kgo_join(g, &result, KGO_FOREVER);
		kgo_g_put(g);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(join)

static long until_cancelled(void *unused)
{
	return kgo_park(KGO_FOREVER);
}

static long group(void *arg)
{
	const struct bench *b = arg;
	int err = 0;

	for (long i = b->count; i && !err; i--) {
		struct kgo_group *scope = kgo_group_create(bench_tasks, NULL);

		err = PTR_ERR_OR_ZERO(scope) ?: kgo_spawn(scope, until_cancelled, NULL) ?:
		      kgo_group_destroy(scope);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(group)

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

static long udp(void *arg)
{
	struct kgo_file *sock = kgo_listen(bench_tasks, SOCK_DGRAM, "127.0.0.1:0");
	const struct bench *b = arg;
	char message[64] = {};
	struct kgo_addr self;
	long ops, ret = PTR_ERR_OR_ZERO(sock) ?: kgo_local_addr(sock, &self) ?:
			kgo_connect(sock, &self, KGO_FOREVER);

	for (ops = 0; ops < b->count && ret >= 0; ops += b->size) {
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_write(sock, message, sizeof(message), KGO_FOREVER);
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_read(sock, message, sizeof(message), KGO_FOREVER);
	}
	return ret < 0 ? ret : ops;
}

BENCH_KGO_ROW(udp)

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
	{ "lock", lock_and_unlock_row },
	{ "read-lock", lock_to_read_row },
	{ "semaphore", semaphore_row },
	{ "once", once_row },
	{ "cond", cond_row },
	{ "join", join_row },
	{ "group", group_row },
	{ "timer", timer_row },
	{ "udp", udp_row },
	{ "open", open_and_close },
	{}
};

const struct bench_group bench_calls = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
