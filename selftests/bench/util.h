/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Exit on a negative errno, as liburing and libkgo return them. */
static inline int check(int ret, const char *what)
{
	if (ret < 0)
		errx(1, "%s: %s", what, strerror(-ret));
	return ret;
}

/* The same for a result that may not fit an int. */
static inline int64_t check_handle(int64_t ret, const char *what)
{
	return ret < 0 ? check(ret, what) : ret;
}

static inline void expect(bool ok, const char *what)
{
	if (!ok)
		errx(1, "wrong result of %s", what);
}

static inline long parse_count(const char *s)
{
	char *end;
	long n = strtol(s, &end, 10);

	if (end == s || *end || n < 0)
		errx(1, "not a count: %s", s);
	return n;
}

static inline void *must_alloc(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

static inline int compare_longs(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

/* Sorts the samples. */
static inline long percentile(long *samples, long count, int percent)
{
	qsort(samples, count, sizeof(*samples), compare_longs);
	return samples[count * percent / 100];
}

static inline long long now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000LL + ts.tv_nsec;
}

#endif /* BENCH_UTIL_H */
