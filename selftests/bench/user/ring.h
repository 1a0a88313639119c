/* SPDX-License-Identifier: GPL-2.0 */
/* What the kgo-ring rows share. These exit on failure. */
#ifndef BENCH_RING_H
#define BENCH_RING_H

#include <kgo.h>

#include "bench.h"

extern struct kgo *kgo;

static inline int64_t call(struct kgo_sqe op)
{
	return check_handle(kgo_call(kgo, op), "an operation");
}

/* Take the completions that are there, or at least @min. Both return how many. */
int peek(void);
int reap(unsigned int min);

/* Run the operations as one batch. */
void run_all(const struct kgo_sqe *ops, long count);

/* Alternate a batch of each, of the case's size. Returns how many were read. */
long write_and_read(struct kgo_sqe write_op, struct kgo_sqe read_op, long count);

#endif /* BENCH_RING_H */
