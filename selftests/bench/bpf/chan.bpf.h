/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for channels and timers. */
#ifndef BENCH_CHAN_BPF_H
#define BENCH_CHAN_BPF_H

#include "row.bpf.h"

#define SKYNET_LEAVES	100000L
#define SKYNET_TASKS	111111
#define MESSAGE_MAX	32768

static kgo_handle chans[64];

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

ROW(timer, args)
{
	kgo_handle alarm = kgo_timer_make();

	kgo_for(i, args->arg)
		if (kgo_timer_start(alarm, kgo_after(60 * KGO_SECOND), 0) || !kgo_timer_stop(alarm))
			return -EILSEQ;
	return args->arg;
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

ROW(chan_life, args)
{
	__u64 word;

	kgo_for(i, args->arg) {
		kgo_handle chan = kgo_chan_make(__u64, 1);

		if (kgo_chan_try_send(chan, i) || kgo_chan_len(chan) != 1 ||
		    kgo_chan_try_recv(chan, &word) || word != i ||
		    kgo_try_select(NULL, kgo_case_send(chan, i), kgo_case_recv(chan, &word)) ||
		    kgo_chan_close(chan) || kgo_close(chan))
			return -EILSEQ;
	}
	return args->arg;
}

ROW(ticker, args)
{
	kgo_for(i, args->arg) {
		kgo_handle ticks = kgo_timer_make();

		if (kgo_timer_start(ticks, kgo_after(1), 1) || kgo_timer_wait(ticks, KGO_FOREVER) ||
		    kgo_select(NULL, KGO_FOREVER, kgo_case_timer(ticks)) || kgo_close(ticks))
			return -EILSEQ;
	}
	return args->arg;
}

#endif /* BENCH_CHAN_BPF_H */
