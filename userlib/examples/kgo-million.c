// SPDX-License-Identifier: MIT
/* Run a million short goroutines, or as many as asked, and show how the Ps shared them. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/example.h"

#define IN_FLIGHT 1024

static void run_goroutines(struct kgo *kgo, long count)
{
	struct kgo_cqe done[IN_FLIGHT];
	long started = 0, finished = 0;

	while (finished < count) {
		int ready;

		for (; started < count && started - finished < IN_FLIGHT; started++)
			check(kgo_queue(kgo, kgo_op_nop()), "queue");
		ready = kgo_wait(kgo, done, (started - finished + 1) / 2, IN_FLIGHT,
				 KGO_DEADLINE_NONE);
		finished += check(ready, "wait");
		for (int i = 0; i < ready; i++)
			check(done[i].result, "goroutine");
	}
}

static void show_ps(struct kgo *kgo)
{
	struct kgo_p_stats_args p;

	printf("%3s %4s %10s %8s %8s\n", "P", "CPU", "runs", "steals", "stolen");
	for (unsigned int i = 0; !kgo_p_stats(kgo, i, &p); i++)
		printf("%3u %4u %10llu %8llu %8llu\n", i, p.cpu, p.counters.runs, p.counters.steals,
		       p.counters.stolen);
}

int main(int argc, char **argv)
{
	char *end = "";
	long count = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
	struct kgo *kgo;
	int64_t start;

	if (argc > 2 || *end || count <= 0)
		errx(2, "usage: kgo-million [COUNT]");
	kgo = open_runtime();
	start = kgo_after(0);
	run_goroutines(kgo, count);
	printf("%ld goroutines in %.2f s\n", count, (double)(kgo_after(0) - start) / NSEC_PER_SEC);
	show_ps(kgo);
	kgo_close(kgo);
	return 0;
}
