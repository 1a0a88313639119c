/* SPDX-License-Identifier: GPL-2.0 */
/* The process's side of the case func, for a module's function and a BPF one alike. */
#ifndef BENCH_FUNC_H
#define BENCH_FUNC_H

#include <kgo.h>

#include "util.h"

/* The function @name posts its argument, and then returns it. */
static inline long run_reporter(struct kgo *kgo, const char *name, long count)
{
	int func = check(kgo_lookup(kgo, name), name);
	struct kgo_cqe cqes[2];

	for (long i = 0; i < count; i++) {
		check(kgo_queue(kgo, kgo_op_func(func, i, 0, NULL, 0)), "queue");
		expect(kgo_wait(kgo, cqes, 2, 2, KGO_DEADLINE_NONE) == 2 &&
		       cqes[0].result == i && cqes[1].result == i, name);
	}
	return count;
}

#endif /* BENCH_FUNC_H */
