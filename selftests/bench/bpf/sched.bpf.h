/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for the scheduling and latency cases. */
#ifndef BENCH_SCHED_BPF_H
#define BENCH_SCHED_BPF_H

#include "row.bpf.h"

#define SLEEP (100 * KGO_MICROSECOND)

/* The latency cases leave their samples here. */
long samples[4096];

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

#endif /* BENCH_SCHED_BPF_H */
