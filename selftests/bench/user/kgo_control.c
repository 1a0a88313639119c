// SPDX-License-Identifier: GPL-2.0
/* The kgo-ring rows for the calls that start, steer and end a goroutine. */
#include <errno.h>

#include "../func.h"
#include "ring.h"

long ring_join(long count)
{
	for (long i = 0; i < count; i++)
		call(kgo_op_nop());
	return count;
}

long ring_group(long count)
{
	struct kgo_cqe cqe;

	for (long i = 0; i < count; i++) {
		int64_t group = call(kgo_op_group_make(0, 0, 0));

		check(kgo_queue(kgo, kgo_with_group(kgo_op_park(), group)), "queue");
		check(kgo_submit(kgo), "submit");
		call(kgo_op_close(group));
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
	}
	return count;
}

/* Start a goroutine that parks, and have @wake end it with @result. */
static long park_and(int (*wake)(struct kgo *kgo, int64_t id), int64_t result, long count)
{
	struct kgo_cqe cqe;

	for (long i = 0; i < count; i++) {
		check(wake(kgo, kgo_spawn(kgo, kgo_op_park())), "wake");
		check(kgo_wait(kgo, &cqe, 1, 1, KGO_DEADLINE_NONE), "wait");
		expect(cqe.result == result, "park");
	}
	return count;
}

long ring_park(long count)
{
	return park_and(kgo_unpark, 0, count);
}

long ring_cancel(long count)
{
	return park_and(kgo_cancel, -ECANCELED, count);
}

long ring_check(long count)
{
	int64_t group = call(kgo_op_group_make(0, 0, 0));

	for (long i = 0; i < count; i++)
		expect(!call(kgo_op_group_cancelled(group)), "cancelled");
	return count;
}

long ring_spawn_limit(long count)
{
	int64_t few = call(kgo_op_group_make(0, 0, bench_size));
	const struct kgo_sqe op = kgo_with_group(kgo_op_nop(), few);
	long done = 0;

	for (long i = 0; i < count; i++) {
		check_handle(kgo_spawn_wait(kgo, op), "spawn");
		done += peek();
	}
	call(kgo_op_group_wait(few));
	return done + reap(count - done);
}

/* kgo_bench.ko exports the function. */
long ring_func(long count)
{
	return run_reporter(kgo, "bench_report", count);
}
