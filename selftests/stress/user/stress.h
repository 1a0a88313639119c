/* SPDX-License-Identifier: GPL-2.0 */
/* What the stages of kgo-stress share. A check that fails ends the process, as in helpers.h. */
#ifndef KGO_STRESS_H
#define KGO_STRESS_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/helpers.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* In memory that child processes share. Added to atomically. */
struct totals {
	uint64_t operations;
	uint64_t faults;
};

extern struct totals *totals;

#define count(what, n) __atomic_fetch_add(&totals->what, n, __ATOMIC_RELAXED)

/* Give the stage its whole time from now, after a slow start. */
void start_clock(void);

/* Whether the stage has time left; or, for a part of it, less than @share of its time is gone. */
bool has_time(void);
bool within(double share);

static inline uint32_t roll(uint32_t limit)
{
	return random() % limit;
}

static inline bool one_in(uint32_t odds)
{
	return !roll(odds);
}

/* fork() for a child that has dice of its own, and dies with its parent. */
pid_t fork_child(void);

/* A copy that has no debug information loads far faster. Both return 0 or a negative errno. */
int load_module(const char *name, const char *parameters);
int unload_module(const char *name);

/* Write to a file in procfs or sysfs. Returns 0 or a negative errno. */
__attribute__((format(printf, 2, 3))) int set(const char *path, const char *format, ...);

/* Read a file to its end, and return how many of its lines start with @prefix. */
int count_lines(const char *path, const char *prefix);

/* Wait until the only runtime left is the one that modules share. */
void await_teardown(void);

void torture(void);
void fuzz_abi(void);
void fuzz_servers(void);
void inject_faults(void);
void run_out_of_memory(void);
void load_and_unload(void);
void fail_to_load(void);

#endif /* KGO_STRESS_H */
