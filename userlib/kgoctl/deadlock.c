// SPDX-License-Identifier: MIT
/* Cycles of goroutines that wait for one another. Each waits for at most one. */
#include <err.h>
#include <stdlib.h>

#include "kgoctl.h"

#define WAITS_MAX 131072

static struct wait {
	uint64_t waiter;
	uint64_t holder;
	size_t walk;	/* the one that came here first, from 1 */
} waits[WAITS_MAX];

static size_t nr_waits;

void deadlock_note(uint64_t waiter, uint64_t holder)
{
	if (nr_waits < WAITS_MAX)
		waits[nr_waits] = (struct wait){ .waiter = waiter, .holder = holder };
	if (nr_waits++ == WAITS_MAX)
		warnx("looking for deadlocks among the first %d waits only", WAITS_MAX);
}

static struct wait *wait_of_holder(const struct wait *wait)
{
	return bsearch(&wait->holder, waits, nr_waits, sizeof(*waits), compare_ids);
}

static json_object *cycle_from(const struct wait *first)
{
	json_object *cycle = must(json_object_new_array());
	const struct wait *wait = first;

	do {
		json_object_array_add(cycle, must(json_object_new_int64(wait->waiter)));
		wait = wait_of_holder(wait);
	} while (wait != first);
	return cycle;
}

json_object *deadlock_take_cycles(void)
{
	json_object *cycles = must(json_object_new_array());

	if (nr_waits > WAITS_MAX)
		nr_waits = WAITS_MAX;
	qsort(waits, nr_waits, sizeof(*waits), compare_ids);
	for (size_t walk = 1; walk <= nr_waits; walk++) {
		struct wait *wait = &waits[walk - 1];

		for (; wait && !wait->walk; wait = wait_of_holder(wait))
			wait->walk = walk;
		if (wait && wait->walk == walk)
			json_object_array_add(cycles, cycle_from(wait));
	}
	nr_waits = 0;
	return cycles;
}
