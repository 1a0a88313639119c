/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for the calls that start, steer and end a goroutine. */
#ifndef BENCH_CONTROL_BPF_H
#define BENCH_CONTROL_BPF_H

#include "row.bpf.h"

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

#endif /* BENCH_CONTROL_BPF_H */
