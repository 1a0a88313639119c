/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_USER_H
#define BENCH_USER_H

#include "../util.h"

#define RING_BATCH_MAX	1024

/* The size of the case; what that means is up to the row. */
extern long bench_size;

/*
 * One case of one implementation. @setup runs once, untimed, and may be NULL.
 * @run is called to warm up and again to be timed: it does at least @count
 * operations and returns how many. Both exit on failure.
 */
struct bench_row {
	const char *name;
	const char *impl;
	void (*setup)(unsigned int procs);
	long (*run)(long count);
};

void uring_setup(unsigned int procs);
long uring_ring(long count);
long uring_open(long count);
void uring_cached_setup(unsigned int procs);
void uring_direct_setup(unsigned int procs);
long uring_read(long count);

void ring_setup(unsigned int procs);
long ring_nops(long count);
long ring_open(long count);
long ring_buffered(long count);
long ring_select(long count);
long ring_sleep(long count);
long ring_join(long count);
long ring_group(long count);
long ring_timer(long count);
long ring_udp(long count);
long ring_pipe(long count);
long ring_chan(long count);
long ring_ticker(long count);
long ring_park(long count);
long ring_cancel(long count);
long ring_check(long count);
long ring_spawn_limit(long count);
long ring_func(long count);
long ring_eventfd(long count);
long ring_dial(long count);
long ring_write_sync(long count);
void ring_cached_setup(unsigned int procs);
void ring_direct_setup(unsigned int procs);
long ring_read(long count);

#endif /* BENCH_USER_H */
