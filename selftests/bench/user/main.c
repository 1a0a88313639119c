// SPDX-License-Identifier: GPL-2.0
/*
 * The driver for rows that run in a user program. The workloads and the driver
 * protocol are defined in Documentation/performance.rst.
 */
#include <stdio.h>

#include "bench.h"

long bench_size;

static const struct bench_row rows[] = {
	{ "ring", "io_uring", uring_setup, uring_ring },
	{ "open", "io_uring", NULL, uring_open },
	{ "read-cached", "io_uring", uring_cached_setup, uring_read },
	{ "read-direct", "io_uring", uring_direct_setup, uring_read },
	{ "ring", "kgo-ring", ring_setup, ring_nops },
	{ "open", "kgo-ring", NULL, ring_open },
	{ "buffered", "kgo-ring", ring_setup, ring_buffered },
	{ "select", "kgo-ring", ring_setup, ring_select },
	{ "sleep", "kgo-ring", ring_setup, ring_sleep },
	{ "join", "kgo-ring", ring_setup, ring_join },
	{ "group", "kgo-ring", ring_setup, ring_group },
	{ "timer", "kgo-ring", ring_setup, ring_timer },
	{ "udp", "kgo-ring", ring_setup, ring_udp },
	{ "pipe", "kgo-ring", ring_setup, ring_pipe },
	{ "chan", "kgo-ring", ring_setup, ring_chan },
	{ "ticker", "kgo-ring", ring_setup, ring_ticker },
	{ "park", "kgo-ring", ring_setup, ring_park },
	{ "cancel", "kgo-ring", ring_setup, ring_cancel },
	{ "check", "kgo-ring", ring_setup, ring_check },
	{ "spawn-limit", "kgo-ring", ring_setup, ring_spawn_limit },
	{ "func", "kgo-ring", ring_setup, ring_func },
	{ "eventfd", "kgo-ring", ring_setup, ring_eventfd },
	{ "dial", "kgo-ring", ring_setup, ring_dial },
	{ "write-sync", "kgo-ring", ring_setup, ring_write_sync },
	{ "read-cached", "kgo-ring", ring_cached_setup, ring_read },
	{ "read-direct", "kgo-ring", ring_direct_setup, ring_read },
	{}
};

static void measure(const struct bench_row *row, unsigned int procs,
		    long warmup, long count)
{
	long long start;
	long ops;

	if (row->setup)
		row->setup(procs);
	if (warmup)
		row->run(warmup);
	start = now_ns();
	ops = row->run(count);
	printf("%lld %ld\n", now_ns() - start, ops);
}

int main(int argc, char **argv)
{
	const struct bench_row *row;

	if (argc == 1) {
		for (row = rows; row->name; row++)
			printf("%s %s\n", row->name, row->impl);
		return 0;
	}
	if (argc != 7)
		errx(1, "usage: bench-user [CASE IMPL PROCS WARMUP COUNT SIZE]");
	bench_size = parse_count(argv[6]);

	for (row = rows; row->name; row++) {
		if (strcmp(row->name, argv[1]) || strcmp(row->impl, argv[2]))
			continue;
		measure(row, parse_count(argv[3]), parse_count(argv[4]),
			parse_count(argv[5]));
		return 0;
	}
	errx(1, "no row for %s by %s", argv[1], argv[2]);
}
