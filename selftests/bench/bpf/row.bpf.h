/* SPDX-License-Identifier: GPL-2.0 */
/* What all of the kgo-bpf rows share. */
#ifndef BENCH_ROW_BPF_H
#define BENCH_ROW_BPF_H

#include <kgo/bpf.h>

/* The size of the case, which the verifier takes as a constant. */
const volatile unsigned long size = 1;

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

#endif /* BENCH_ROW_BPF_H */
