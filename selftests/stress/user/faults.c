// SPDX-License-Identifier: GPL-2.0
/*
 * Fault injection. A task's fail-nth file makes its Nth allocation or user copy
 * fail, and a filter on the stack leaves only those that a module asked for.
 */
#include <glob.h>
#include <limits.h>

#include "round.h"

#define KTHREADD	2
#define MODULES_START	0xffffffffa0000000	/* without KASLR */
#define TIMES		1000000000

static const char *const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

static void set_attribute(const char *kind, const char *name, unsigned long value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", kind, name);
	must(set(path, "%lu", value));
}

static void set_for_all(const char *name, unsigned long value)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		set_attribute(kinds[i], name, value);
}

/* Fail nothing in the kernel's functions from @first to @last, which lie in that order. */
static void spare(const char *first, const char *last)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	unsigned long address, start = 0;
	char name[512];

	require(symbols);
	do {
		require(fscanf(symbols, "%lx %*c %511[^\n]", &address, name) == 2);
		if (!strcmp(name, first))
			start = address;
	} while (strcmp(name, last));
	require(start && fscanf(symbols, "%lx", &address) == 1);
	set_for_all("reject-start", start);
	set_for_all("reject-end", address);
	fclose(symbols);
}

static void configure(void)
{
	require(can_inject_faults());
	set_for_all("verbose", 0);
	set_for_all("require-start", MODULES_START);
	set_attribute("fail_page_alloc", "ignore-gfp-wait", 0);
	set_attribute("fail_page_alloc", "ignore-gfp-highmem", 0);
	set_attribute("fail_page_alloc", "min-order", 0);
}

static bool disarm(pid_t task)
{
	bool came = disarm_fault(task);

	count(faults, came);
	return came;
}

/* The one path that @pattern matches. */
static char *find_path(const char *pattern)
{
	glob_t found;

	require(!glob(pattern, 0, NULL, &found) && found.gl_pathc == 1);
	return found.gl_pathv[0];
}

static bool fail_set_up(unsigned int nth)
{
	struct player player = {};
	bool came;
	int err;

	arm_fault(getpid(), nth);
	err = kgo_open(&player.kgo, NULL) ?: prepare(&player);
	came = disarm(getpid());
	require(!err || (came && (err == -ENOMEM || err == -EFAULT)));
	if (!err)
		play(&player, &acts[0]);
	kgo_close(player.kgo);
	return came;
}

/* It makes the first M, and those that goroutines which block ask for. */
static bool fail_kthreadd(unsigned int nth)
{
	struct kgo *kgo;
	bool came;
	int err;

	set_for_all("require-start", 0);
	arm_fault(KTHREADD, nth);
	err = kgo_open(&kgo, NULL);
	require(!err || err == -ENOMEM || err == -EAGAIN);
	for (int i = 0; !err && i < 5; i++)
		must(kgo_call(kgo, func_op(kgo, "torture", i, NULL)));
	came = disarm(KTHREADD);
	set_for_all("require-start", MODULES_START);
	kgo_close(kgo);
	return came;
}

/* An act with fixed dice, and the task that meets the fault. */
struct series {
	const struct act *act;
	unsigned int seed;
	pid_t task;
	unsigned int nth;
};

static bool fail_next(struct series *series, const struct player *player)
{
	srandom(series->seed);
	arm_fault(series->task, ++series->nth);
	play(player, series->act);
	return disarm(series->task);
}

/* With one M, so that its count covers every goroutine. */
static void fail_in_turn(double until)
{
	const struct player player = {
		.kgo = open_with((struct kgo_options){ .maxprocs = 1, .max_threads = 1 }),
		.faults = true,
	};
	struct series all[2 * nr_acts];
	unsigned int finished = 0, seed = random();
	const char *shrinker = find_path("/sys/kernel/debug/shrinker/kgo-*/scan");
	const pid_t tasks[] = { getpid(), only_m() };

	must(prepare(&player));
	for (unsigned int i = 0; i < ARRAY_SIZE(all); i++)
		all[i] = (struct series){ &acts[i / 2], seed++, tasks[i % 2], 0 };
	for (unsigned int i = 0; within(until); i = (i + 1) % ARRAY_SIZE(all)) {
		/* Or the pools would answer what should be an allocation. */
		must(set(shrinker, "0 0 1000000"));
		if (!fail_next(&all[i], &player)) {
			all[i].seed = seed++;
			all[i].nth = 0;
			finished++;
		}
	}
	printf("faults: %u acts had each of their allocations and copies fail\n", finished);
	kgo_close(player.kgo);
}

/* Several at once, on any number of Ms, and in workers and interrupts too. */
static void fail_at_random(void)
{
	const struct player player = { .kgo = open_default(), .faults = true };
	char dir[PATH_MAX];

	must(prepare(&player));
	set_for_all("times", TIMES);
	set_for_all("probability", 1);
	do
		play(&player, &acts[roll(nr_acts)]);
	while (has_time());
	set_for_all("probability", 0);
	kgo_close(player.kgo);

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		snprintf(dir, sizeof(dir), "/sys/kernel/debug/%s", kinds[i]);
		count(faults, TIMES - read_number(dir, "times", ""));
	}
}

/* Until there is no Nth left to fail, or no time. */
static void fail_each(const char *what, bool (*fail)(unsigned int nth), double until)
{
	unsigned int failed = 0;
	bool more = true;

	while (more && within(until)) {
		more = fail(failed + 1);
		failed += more;
	}
	printf("%s: failed at %s %u points in turn\n", what, more ? "the first" : "all", failed);
}

void inject_faults(void)
{
	configure();
	/* TCP never tries these again, so the peer would wait for ever. */
	spare("tcp_send_fin", "tcp_send_active_reset");
	load_acts();
	must(load_module("kgo_torture", "background=0"));
	fail_each("set-up", fail_set_up, 0.15);
	fail_each("thread creation", fail_kthreadd, 0.25);
	fail_in_turn(0.8);
	fail_at_random();
	must(unload_module("kgo_torture"));
}

static bool fail_load(unsigned int nth)
{
	bool came;
	int err;

	arm_fault(getpid(), nth);
	err = load_module("kgo", "");
	came = disarm(getpid());
	require(!err || (came && err == -ENOMEM));
	if (!err)
		must(unload_module("kgo"));
	count(operations, 1);
	return came;
}

void fail_to_load(void)
{
	configure();
	/* SLUB leaks the name of a new cache if this fails. */
	spare("sysfs_slab_add", "sysfs_slab_add");
	must(unload_module("kgo"));
	fail_each("loading", fail_load, 1);
	must(load_module("kgo", ""));
}
