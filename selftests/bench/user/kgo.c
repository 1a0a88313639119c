// SPDX-License-Identifier: GPL-2.0
/* The runtime of the kgo-ring rows, its batches, and the rows that time only those. */
#include "ring.h"

struct kgo *kgo;
static struct kgo_cqe cqes[RING_BATCH_MAX];

void ring_setup(unsigned int procs)
{
	struct kgo_options options = { .maxprocs = procs };
	int err;

	if (bench_size > 256)
		options.sq_entries = RING_BATCH_MAX;
	err = kgo_open(&kgo, &options);
	if (err)
		errx(1, "%s", kgo_open_error(err));
}

long ring_open(long count)
{
	for (long i = 0; i < count; i++) {
		ring_setup(1);
		kgo_close(kgo);
	}
	return count;
}

/* Check the completions that a wait or peek has just put in cqes, and return how many. */
static int succeeded(int seen)
{
	check(seen, "wait");
	for (int i = 0; i < seen; i++)
		check(cqes[i].result, "an operation");
	return seen;
}

int peek(void)
{
	return succeeded(kgo_peek(kgo, cqes, RING_BATCH_MAX));
}

int reap(unsigned int min)
{
	return succeeded(kgo_wait(kgo, cqes, min, RING_BATCH_MAX, KGO_DEADLINE_NONE));
}

void run_all(const struct kgo_sqe *ops, long count)
{
	check(kgo_queue_many(kgo, ops, count), "queue");
	reap(count);
}

/* Run @op as one batch, of the case's size. */
static void run_batch(struct kgo_sqe op)
{
	static struct kgo_sqe ops[RING_BATCH_MAX];
	const long size = bench_size;

	if (size > RING_BATCH_MAX)
		errx(1, "a batch has at most %d operations", RING_BATCH_MAX);
	for (int i = 0; i < size; i++)
		ops[i] = op;
	run_all(ops, size);
}

long ring_nops(long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size)
		run_batch(kgo_op_nop());
	return ops;
}

long write_and_read(struct kgo_sqe write_op, struct kgo_sqe read_op, long count)
{
	long ops;

	for (ops = 0; ops < count; ops += bench_size) {
		run_batch(write_op);
		run_batch(read_op);
	}
	return ops;
}
