/* SPDX-License-Identifier: GPL-2.0 */
/* Polling for a moment, on a CPU that would otherwise idle, in place of a sleep. */
#ifndef _KGO_SCHED_LINGER_H
#define _KGO_SCHED_LINGER_H

#include <linux/cpumask.h>
#include <linux/ktime.h>
#include <linux/sched/stat.h>

/* How polling has fared at one place. Only hints, which any number of threads may share. */
struct kgo_linger {
	u8 misses;	/* in a row */
	u8 skips;	/* sleeps to come before the next try */
};

/* Whether the caller's CPU is free, and another could bring what it waits for. */
static inline bool kgo_may_linger(void)
{
	return num_online_cpus() > 1 && single_task_running();
}

/* Returns whether @done became true in time. For a caller that kgo_may_linger() allows. */
bool kgo_linger(struct kgo_linger *history, bool (*done)(const void *arg), const void *arg,
		ktime_t deadline);

/* Report how long a thread took to run, from being woken on an idle CPU. */
void kgo_linger_calibrate(ktime_t wake_ns);

#endif /* _KGO_SCHED_LINGER_H */
