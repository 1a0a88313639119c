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

static kgo_handle asleep;	/* only the one that is awake uses this */

static long change_places(__u64 rounds)
{
	kgo_for(i, rounds) {
		kgo_handle other = asleep;
		long err;

		asleep = kgo_self();
		err = kgo_unpark(other) ?: kgo_park(KGO_FOREVER);
		if (err)
			return err;
	}
	return 0;
}

KGO_FUNC(partner, args)
{
	return change_places(~0ULL);
}

ROW(park, args)
{
	asleep = kgo_self();
	return kgo_spawn(tasks, partner) ?: kgo_park(KGO_FOREVER) ?:
	       change_places(args->arg / 2) ?: args->arg / 2 * 2;
}

/* A spawn gives no id, so the goroutine sends its own. */
KGO_FUNC(victim, args)
{
	return kgo_chan_send(args->handle, kgo_self(), KGO_FOREVER) ?:
	       kgo_park(KGO_FOREVER) == -ECANCELED ? 0 : -EILSEQ;
}

ROW(cancel, args)
{
	kgo_handle ids = word_chan(tasks, 0), id;

	kgo_for(i, args->arg)
		if (kgo_spawn(tasks, victim, .handle = ids) ||
		    kgo_chan_recv(ids, &id, KGO_FOREVER) || kgo_cancel(id) ||
		    kgo_group_wait(tasks, KGO_FOREVER))
			return -EAGAIN;
	return finish(tasks, args->arg);
}

ROW(check, args)
{
	kgo_for(i, args->arg)
		if (kgo_check() || kgo_group_cancelled(tasks))
			return -ECANCELED;
	return args->arg;
}

ROW(spawn_limit, args)
{
	kgo_handle few = kgo_group_create(tasks, .limit = size);

	kgo_for(i, args->arg)
		if (kgo_spawn_wait(few, KGO_FOREVER, empty))
			return -EAGAIN;
	return finish(few, args->arg);
}

KGO_FUNC(report, args)
{
	return kgo_post(args->arg, 0, KGO_FOREVER) ?: args->arg;
}

#endif /* BENCH_CONTROL_BPF_H */
