/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KGO_RUNTIME_H
#define _KGO_RUNTIME_H

#include <linux/types.h>

struct cpumask;
struct kgo_group;
struct kgo_runtime;

/**
 * struct kgo_runtime_opts - what kind of runtime; zeroes select the defaults
 * @name: its Ms are called "kgo/NAME:N"; by default the caller's pid
 * @cpus: where its Ms may run; by default every CPU that is not isolated
 * @maxprocs: the most Ps to use; by default the module parameter, or else one
 *	for each CPU
 * @max_threads: the most Ms; by default the module parameter
 * @max_goroutines: the most goroutines; by default the module parameter. Each
 *	P may keep up to 128 dead ones that count towards it.
 * @for_process: the Ms work for the calling process: in its memory, with its
 *	credentials, and in the cgroup, affinity and nice that it has now. The
 *	module parameters then also cap the two limits, and the goroutines are
 *	cancelled once the process has exited or called exec().
 * @bind: an M runs only on the CPU of its P
 * @strict_order: do not randomise scheduling, even on a lockdep kernel
 */
struct kgo_runtime_opts {
	const char *name;
	const struct cpumask *cpus;
	unsigned int maxprocs;
	unsigned int max_threads;
	unsigned int max_goroutines;
	bool for_process;
	bool bind;
	bool strict_order;
};

/**
 * struct kgo_p_counters - what one P has done
 * @runs: times that it started or resumed a goroutine
 * @spawns: goroutines spawned by its goroutines
 * @steal_tries: looks that it took at another P, for goroutines to steal
 * @steals: times that it took work from another P
 * @stolen: goroutines that those steals took
 * @global_gets: goroutines that it took from the global queue
 * @overflows: times that its queue was full, and half went to the global queue
 * @inbox_gets: goroutines that it took from its inbox and its timers
 * @preemptions: time slices that ran out
 * @stack_copies: compact stacks that it saved, to make room for another
 */
struct kgo_p_counters {
	u64 runs;
	u64 spawns;
	u64 steal_tries;
	u64 steals;
	u64 stolen;
	u64 global_gets;
	u64 overflows;
	u64 inbox_gets;
	u64 preemptions;
	u64 stack_copies;
};

/**
 * struct kgo_p_stats - a snapshot of one P
 * @counters: its totals
 * @cpu: its CPU
 * @queued: goroutines in its queue and run-next slot
 * @active: it is within maxprocs, and its CPU is online
 * @running: an M holds it
 */
struct kgo_p_stats {
	struct kgo_p_counters counters;
	unsigned int cpu;
	unsigned int queued;
	bool active;
	bool running;
};

/**
 * struct kgo_runtime_stats - a snapshot of a runtime
 * @total: the sum over its Ps
 * @wakeups: times that an M was asked to look for work
 * @handoffs: times that an M gave up its P to block
 * @world_stops: times that the world was stopped
 * @sysmon_ticks: times that sysmon ran
 * @stack_waits: times that a goroutine had to wait for memory for its stack
 * @ps: Ps, active or not
 * @procs: active Ps
 * @idle_procs: active Ps that no M holds
 * @threads: Ms
 * @idle_threads: Ms that wait for work
 * @spinning: Ms that are looking for work, or have been asked to
 * @global_queued: goroutines in the global queue
 * @goroutines: goroutines allocated, with the dead ones in pools
 * @stacks: stacks allocated, with the unused ones in pools
 */
struct kgo_runtime_stats {
	struct kgo_p_counters total;
	u64 wakeups;
	u64 handoffs;
	u64 world_stops;
	u64 sysmon_ticks;
	u64 stack_waits;
	unsigned int ps;
	unsigned int procs;
	unsigned int idle_procs;
	unsigned int threads;
	unsigned int idle_threads;
	unsigned int spinning;
	unsigned int global_queued;
	unsigned int goroutines;
	unsigned int stacks;
};

/**
 * kgo_runtime_create() - make a runtime with its own Ps, Ms and queues
 * @opts: the options, or NULL
 *
 * Context: Process. May sleep.
 * Return: the runtime, or an ERR_PTR(): -EINVAL if none of its CPUs is online,
 * -ENOMEM, or why its first M could not be made.
 */
struct kgo_runtime *kgo_runtime_create(const struct kgo_runtime_opts *opts);

/**
 * kgo_runtime_destroy() - destroy a runtime's root group, then the runtime
 * @rt: the runtime
 *
 * Context: May park. Not from one of its own goroutines.
 */
void kgo_runtime_destroy(struct kgo_runtime *rt);

/**
 * kgo_runtime_shared() - the runtime that kgo keeps for all modules
 *
 * Context: Any.
 * Return: the runtime.
 */
struct kgo_runtime *kgo_runtime_shared(void);

/**
 * kgo_runtime_root() - the group in which all of a runtime's others nest
 * @rt: the runtime
 *
 * Context: Any.
 * Return: the group, which ends with the runtime.
 */
struct kgo_group *kgo_runtime_root(const struct kgo_runtime *rt);

/**
 * kgo_set_maxprocs() - stop the world and change the number of active Ps
 * @rt: the runtime
 * @maxprocs: the most to use, or 0 for all. No more are active than the
 *	runtime has CPUs online.
 *
 * Context: May park.
 * Return: how many were active before; -EBUSY if a goroutine reached no safe
 * point within a second; -EINTR if the caller was killed or cancelled.
 */
int kgo_set_maxprocs(struct kgo_runtime *rt, unsigned int maxprocs);

/**
 * kgo_runtime_stats() - read a runtime's counters
 * @rt: the runtime
 * @stats: filled in
 *
 * Context: Any but NMI.
 */
void kgo_runtime_stats(struct kgo_runtime *rt, struct kgo_runtime_stats *stats);

/**
 * kgo_p_stats() - read one P's counters
 * @rt: the runtime
 * @index: which P, counting in the order of their CPUs
 * @stats: filled in
 *
 * Context: Any.
 * Return: 0, or -ENOENT past the last P.
 */
int kgo_p_stats(const struct kgo_runtime *rt, unsigned int index, struct kgo_p_stats *stats);

/**
 * kgo_p_self() - which P the calling goroutine runs on
 *
 * Context: Any.
 * Return: its index, or -ENOENT if the caller has none.
 */
int kgo_p_self(void);

#endif /* _KGO_RUNTIME_H */
