// SPDX-License-Identifier: GPL-2.0
/*
 * The kgo-bpf rows. Each function that is named for a case gets the count and
 * the number of Ps, and returns how many operations it did.
 */
#include <kgo/bpf.h>

#include "../read.h"

#define SKYNET_LEAVES	100000L
#define SKYNET_TASKS	111111
#define MESSAGE_MAX	32768
#define SLEEP		(100 * KGO_MICROSECOND)

char LICENSE[] SEC("license") = "GPL";

/* The latency cases leave their samples here. */
long samples[4096];

/* The size of the case, which the verifier takes as a constant. */
const volatile unsigned long size = 1;

/* For the cases that have files. */
long file_in, file_out;

static kgo_handle chans[64];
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

/* Each of @size tasks' part of the count: at least a few, however many they are. */
static __u64 share_of(__u64 count)
{
	return count < 4 * size ? 4 : count / size;
}

/* In tens, as a program that cares would, since each round of a loop is a call. */
#define spawn_all(fn, ...)						\
({									\
	long __err = 0;							\
									\
	kgo_for(i, size / 10)						\
		for (int j = 0; j < 10; j++)				\
			__err |= kgo_spawn(tasks, fn, __VA_ARGS__);	\
	kgo_for(i, size % 10)						\
		__err |= kgo_spawn(tasks, fn, __VA_ARGS__);		\
	__err ? -EAGAIN : 0;						\
})

ROW(spawn, args)
{
	__u64 batches = (args->arg + size - 1) / size;

	kgo_for(batch, batches)
		if (spawn_all(empty) || kgo_group_wait(tasks, KGO_FOREVER))
			return -EAGAIN;
	return finish(tasks, batches * size);
}

KGO_FUNC(yielder, args)
{
	kgo_for(i, args->arg)
		kgo_yield();
	return 0;
}

ROW(yield, args)
{
	__u64 each = share_of(args->arg);

	return spawn_all(yielder, .arg = each) ?: finish(tasks, each * size);
}

KGO_FUNC(sleeper, args)
{
	kgo_for(i, args->arg)
		kgo_sleep(SLEEP);
	return 0;
}

ROW(sleeps, args)
{
	__u64 each = share_of(args->arg);

	return spawn_all(sleeper, .arg = each) ?: finish(tasks, each * size);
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

struct message {
	char data[MESSAGE_MAX];
};

/* The header's macros take an element's size from its type. Here it is the case's. */
KGO_FUNC(answerer, args)
{
	struct message *ball = kgo_local(struct message);

	if (!ball || size > MESSAGE_MAX)
		return -ENOMEM;
	kgo_loop
		if (kgo_bpf_chan_recv(args->handle, ball, size, KGO_FOREVER) ||
		    kgo_bpf_chan_send(args->arg, ball, size, KGO_FOREVER))
			break;
	return 0;
}

ROW(message, args)
{
	kgo_handle ping = __kgo_do(CHAN_MAKE, .len = size), pong = __kgo_do(CHAN_MAKE, .len = size);
	struct message *ball = kgo_local(struct message);

	if (!ball || size > MESSAGE_MAX || kgo_spawn(tasks, answerer, .handle = ping, .arg = pong))
		return -ENOMEM;
	kgo_for(i, args->arg)
		if (kgo_bpf_chan_send(ping, ball, size, KGO_FOREVER) ||
		    kgo_bpf_chan_recv(pong, ball, size, KGO_FOREVER))
			return -EPIPE;
	return args->arg;
}

ROW(buffered, args)
{
	kgo_handle chan = word_chan(tasks, size);
	__u64 batches = args->arg / size;
	long word;

	kgo_for(batch, batches) {
		kgo_for(i, size)
			if (kgo_chan_send(chan, i, KGO_FOREVER))
				return -EPIPE;
		kgo_for(i, size)
			if (kgo_chan_recv(chan, &word, KGO_FOREVER))
				return -EPIPE;
	}
	return batches * size;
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

/* What kgo_select() does, for more cases than the stack has room for. */
static long select_many(long *word)
{
	int err, chosen;

	for (int i = 0; i < size && i < 64; i++)
		kgo_bpf_select_add(KGO_ON_RECV, chans[i], word, sizeof(*word));
	chosen = kgo_bpf_select(false, false, KGO_FOREVER, &err);
	return kgo_bpf_select_take(word, sizeof(*word)) ?: chosen;
}

ROW(selects, args)
{
	__u64 each = args->arg / size;
	long word, chosen;

	for (int i = 0; i < size && i < 64; i++) {
		chans[i] = word_chan(tasks, 0);
		if (kgo_spawn(tasks, sender, .handle = chans[i], .arg = each))
			return -EAGAIN;
	}
	kgo_for(i, each * size) {
		if (size == 4)
			chosen = kgo_select(NULL, KGO_FOREVER, kgo_case_recv(chans[0], &word),
					    kgo_case_recv(chans[1], &word),
					    kgo_case_recv(chans[2], &word),
					    kgo_case_recv(chans[3], &word));
		else
			chosen = select_many(&word);
		if (chosen < 0)
			return chosen;
	}
	return finish(tasks, each * size);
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
	kgo_handle contended = kgo_mutex_make();

	counter = 0;
	kgo_group_own(tasks, contended);
	for (int i = 0; i < 8; i++)
		if (kgo_spawn(tasks, locker, .handle = contended, .arg = args->arg / 8))
			return -EAGAIN;
	return finish(tasks, 0) ?: counter;
}

ROW(lock, args)
{
	kgo_handle held = kgo_mutex_make();

	kgo_for(i, args->arg)
		if (kgo_mutex_lock(held, KGO_FOREVER) || kgo_mutex_unlock(held))
			return -ENOLCK;
	return args->arg;
}

ROW(read_lock, args)
{
	kgo_handle rw = kgo_rwmutex_make();

	kgo_for(i, args->arg)
		if (kgo_rwmutex_read_lock(rw, KGO_FOREVER) || kgo_rwmutex_read_unlock(rw))
			return -ENOLCK;
	return args->arg;
}

ROW(semaphore, args)
{
	kgo_handle sem = kgo_sem_make(1);

	kgo_for(i, args->arg)
		if (kgo_sem_acquire(sem, 1, KGO_FOREVER) || kgo_sem_release(sem, 1))
			return -ENOLCK;
	return args->arg;
}

KGO_FUNC(until_cancelled, args)
{
	return kgo_park(KGO_FOREVER);
}

ROW(group, args)
{
	kgo_for(i, args->arg) {
		kgo_handle scope = kgo_group_create(tasks);

		if (kgo_spawn(scope, until_cancelled) || kgo_group_cancel(scope) ||
		    kgo_group_wait(scope, KGO_FOREVER) || kgo_close(scope))
			return -EAGAIN;
	}
	return args->arg;
}

ROW(timer, args)
{
	kgo_handle alarm = kgo_timer_make();

	kgo_for(i, args->arg)
		if (kgo_timer_start(alarm, kgo_after(60 * KGO_SECOND), 0) || !kgo_timer_stop(alarm))
			return -EILSEQ;
	return args->arg;
}

ROW(pass_messages, args)
{
	__u64 batches = args->arg / size;
	char message[64] = {};

	kgo_for(batch, batches) {
		kgo_for(i, size)
			if (kgo_write(file_out, message, sizeof(message), KGO_FOREVER) < 0)
				return -EIO;
		kgo_for(i, size)
			if (kgo_read(file_in, message, sizeof(message), KGO_FOREVER) < 0)
				return -EIO;
	}
	return batches * size;
}

KGO_FUNC(reader, args)
{
	struct { char data[READ_SIZE]; } *block = kgo_local(typeof(*block));

	if (!block)
		return -ENOMEM;
	kgo_for(i, args->arg)
		if (kgo_pread(file_in, block->data, READ_SIZE,
			      read_offset(args->arg2 + i * READ_DEPTH), KGO_FOREVER) != READ_SIZE)
			return -EIO;
	return 0;
}

ROW(read_disk, args)
{
	__u64 each = args->arg / READ_DEPTH;

	kgo_for(first, READ_DEPTH)
		if (kgo_spawn(tasks, reader, .arg = each, .arg2 = first))
			return -EAGAIN;
	return finish(tasks, each * READ_DEPTH);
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
	kgo_handle first = word_chan(tasks, 1), in = first;
	__u64 laps = share_of(args->arg);

	kgo_chan_try_send(first, 0L);
	kgo_for(i, size) {
		kgo_handle out = i < size - 1 ? word_chan(tasks, 1) : first;

		if (kgo_spawn(tasks, passer, .handle = in, .arg = laps, .arg2 = out))
			return -EAGAIN;
		in = out;
	}
	return finish(tasks, laps * size);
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
