// SPDX-License-Identifier: GPL-2.0
/*
 * The kgo-bpf rows. Each function that is named for a case gets the count and
 * the number of Ps, and returns how many operations it did.
 */
#include <kgo/bpf.h>

#define SPAWN_BATCH	200
#define SKYNET_LEAVES	100000L
#define SKYNET_TASKS	111111
#define CHURN_TASKS	1000
#define SLEEP		(100 * KGO_MICROSECOND)

char LICENSE[] SEC("license") = "GPL";

/* The latency cases leave their samples here. */
long samples[4096];

static kgo_handle chans[CHURN_TASKS];
static long counter;

/* The process closes this group after each run. */
#define tasks (args->handle)

/* A row's second result is the time that it took. */
#define ROW(name, args)							\
	__kgo_inline long name##_row(struct kgo_bpf_args *args);	\
	KGO_FUNC(name, args)						\
	{								\
		__s64 start = kgo_now();				\
		long ops = name##_row(args);				\
									\
		args->value = kgo_now() - start;			\
		return ops;						\
	}								\
	__kgo_inline long name##_row(struct kgo_bpf_args *args)

static long finish(kgo_handle group, long ops)
{
	return kgo_group_wait(group, KGO_FOREVER) ?: kgo_group_error(group) ?: ops;
}

static kgo_handle word_chan(kgo_handle owner, long capacity)
{
	kgo_handle chan = kgo_chan_make(long, capacity);

	kgo_group_own(owner, chan);
	return chan;
}

static void steps(__u64 count)
{
	__u64 x = 1;

	kgo_for(i, count / 100) {
		for (int j = 0; j < 100; j++) {
			barrier_var(x);
			x ^= x << 13;
			x ^= x >> 7;
			x ^= x << 17;
		}
	}
}

KGO_FUNC(empty, args)
{
	return 0;
}

ROW(spawn, args)
{
	kgo_for(i, args->arg / SPAWN_BATCH) {
		for (int j = 0; j < SPAWN_BATCH; j++) {
			long err = kgo_spawn(tasks, empty);

			if (err)
				return err;
		}
		kgo_group_wait(tasks, KGO_FOREVER);
	}
	return finish(tasks, args->arg / SPAWN_BATCH * SPAWN_BATCH);
}

KGO_FUNC(yielder, args)
{
	kgo_for(i, args->arg)
		kgo_yield();
	return 0;
}

ROW(yield, args)
{
	return kgo_spawn(tasks, yielder, .arg = args->arg / 2) ?:
	       kgo_spawn(tasks, yielder, .arg = args->arg / 2) ?: finish(tasks, args->arg / 2 * 2);
}

KGO_FUNC(compute, args)
{
	steps(50000);
	return 0;
}

ROW(independent, args)
{
	kgo_for(i, args->arg)
		if (kgo_spawn(tasks, compute))
			return -EAGAIN;
	return finish(tasks, args->arg);
}

KGO_FUNC(ponger, args)
{
	kgo_handle ping = args->handle, pong = args->arg;
	long ball;

	kgo_loop
		if (kgo_chan_recv(ping, &ball, KGO_FOREVER) ||
		    kgo_chan_send(pong, ball, KGO_FOREVER))
			break;
	return 0;
}

ROW(pingpong, args)
{
	kgo_handle ping = word_chan(tasks, 0), pong = word_chan(tasks, 0);
	long ball = 0;

	if (kgo_spawn(tasks, ponger, .handle = ping, .arg = pong))
		return -EAGAIN;
	kgo_for(i, args->arg)
		if (kgo_chan_send(ping, ball, KGO_FOREVER) ||
		    kgo_chan_recv(pong, &ball, KGO_FOREVER))
			return -EPIPE;
	return args->arg;
}

KGO_FUNC(node, args)
{
	__u64 first = args->arg, share = args->arg2 / 10;
	kgo_handle children;
	long sum = 0, part;

	if (!share)
		return kgo_chan_send(args->handle, first, KGO_FOREVER);

	children = kgo_chan_make(long, 10);
	for (int i = 0; i < 10; i++)
		if (kgo_spawn(KGO_GROUP_SELF, node, .handle = children, .arg = first + i * share,
			      .arg2 = share))
			return -EAGAIN;
	for (int i = 0; i < 10 && !kgo_chan_recv(children, &part, KGO_FOREVER); i++)
		sum += part;
	kgo_close(children);
	return kgo_chan_send(args->handle, sum, KGO_FOREVER);
}

ROW(skynet, args)
{
	__u64 trees = (args->arg + SKYNET_TASKS - 1) / SKYNET_TASKS;
	kgo_handle root = word_chan(tasks, 1);
	long sum;

	kgo_for(i, trees)
		if (kgo_spawn(tasks, node, .handle = root, .arg2 = SKYNET_LEAVES) ||
		    kgo_chan_recv(root, &sum, KGO_FOREVER) ||
		    sum != SKYNET_LEAVES * (SKYNET_LEAVES - 1) / 2)
			return -EDOM;
	return trees * SKYNET_TASKS;
}

KGO_FUNC(sender, args)
{
	kgo_for(i, args->arg)
		if (kgo_chan_send(args->handle, i, KGO_FOREVER))
			return -EPIPE;
	return 0;
}

KGO_FUNC(receiver, args)
{
	long word;

	kgo_for(i, args->arg)
		if (kgo_chan_recv(args->handle, &word, KGO_FOREVER))
			return -EPIPE;
	return 0;
}

ROW(mpmc, args)
{
	kgo_handle chan = word_chan(tasks, 128);

	for (int i = 0; i < 4; i++)
		if (kgo_spawn(tasks, sender, .handle = chan, .arg = args->arg / 4) ||
		    kgo_spawn(tasks, receiver, .handle = chan, .arg = args->arg / 4))
			return -EAGAIN;
	return finish(tasks, args->arg / 4 * 4);
}

ROW(select4, args)
{
	long word;

	for (int i = 0; i < 4; i++) {
		chans[i] = word_chan(tasks, 0);
		if (kgo_spawn(tasks, sender, .handle = chans[i], .arg = args->arg / 4))
			return -EAGAIN;
	}
	kgo_for(i, args->arg / 4 * 4)
		if (kgo_select(NULL, KGO_FOREVER, kgo_case_recv(chans[0], &word),
			       kgo_case_recv(chans[1], &word), kgo_case_recv(chans[2], &word),
			       kgo_case_recv(chans[3], &word)) < 0)
			return -EPIPE;
	return finish(tasks, args->arg / 4 * 4);
}

KGO_FUNC(locker, args)
{
	kgo_for(i, args->arg) {
		if (kgo_mutex_lock(args->handle, KGO_FOREVER))
			return -ENOLCK;
		counter++;
		kgo_yield();
		kgo_mutex_unlock(args->handle);
	}
	return 0;
}

ROW(mutex, args)
{
	kgo_handle lock = kgo_mutex_make();

	counter = 0;
	kgo_group_own(tasks, lock);
	for (int i = 0; i < 8; i++)
		if (kgo_spawn(tasks, locker, .handle = lock, .arg = args->arg / 8))
			return -EAGAIN;
	return finish(tasks, 0) ?: counter;
}

KGO_FUNC(passer, args)
{
	long token;

	kgo_for(i, args->arg)
		if (kgo_chan_recv(args->handle, &token, kgo_after(60 * KGO_SECOND)) ||
		    kgo_chan_send(args->arg2, token, KGO_FOREVER))
			return -EPIPE;
	return 0;
}

ROW(timer_churn, args)
{
	__u64 laps = args->arg / CHURN_TASKS;

	kgo_for(i, CHURN_TASKS)
		chans[i] = word_chan(tasks, 1);
	kgo_chan_try_send(chans[0], 0L);
	kgo_for(i, CHURN_TASKS)
		if (kgo_spawn(tasks, passer, .handle = chans[i], .arg = laps,
			      .arg2 = i < CHURN_TASKS - 1 ? chans[i + 1] : chans[0]))
			return -EAGAIN;
	return finish(tasks, laps * CHURN_TASKS);
}

KGO_FUNC(wait_at_gate, args)
{
	long word;

	kgo_sem_release(args->arg, 1);
	return kgo_chan_recv(args->handle, &word, KGO_FOREVER);
}

ROW(parked, args)
{
	kgo_handle gate = word_chan(tasks, 0), arrivals = kgo_sem_make(0);

	kgo_for(i, args->arg)
		if (kgo_spawn(tasks, wait_at_gate, .handle = gate, .arg = arrivals))
			return -EAGAIN;
	return kgo_sem_acquire(arrivals, args->arg, KGO_FOREVER) ?: args->arg;
}

static long sample_lateness(__u64 count)
{
	kgo_for(i, count) {
		long *sample = kgo_element(samples, i);
		__s64 start = kgo_now();

		if (!sample || kgo_sleep(SLEEP))
			return -E2BIG;
		*sample = kgo_now() - start - SLEEP;
	}
	return count;
}

ROW(timer_idle, args)
{
	return sample_lateness(args->arg);
}

KGO_FUNC(bursts, args)
{
	kgo_loop {
		steps(100);
		kgo_yield();
	}
	return 0;
}

ROW(timer_busy, args)
{
	kgo_for(i, 4 * args->arg2)
		if (kgo_spawn(tasks, bursts))
			return -EAGAIN;
	return sample_lateness(args->arg);
}
