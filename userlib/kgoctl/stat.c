// SPDX-License-Identifier: MIT
/* kgoctl stat and kgoctl maxprocs. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "kgoctl.h"

/* How long a single line measures for. */
#define GLANCE_NS (100 * NS_PER_MS)

static uint64_t bucket(const json_object *runtime, size_t index)
{
	json_object *buckets = json_object_object_get(runtime, "latency_buckets");

	return json_object_get_int64(json_object_array_get_idx(buckets, index));
}

/* What @percent of the @count waits since @before were shorter than. */
static uint64_t percentile(const json_object *now, const json_object *before, uint64_t count,
			   unsigned int percent)
{
	uint64_t seen = 0;
	size_t i = 0;

	while ((seen += bucket(now, i) - bucket(before, i)) * 100 < count * percent)
		i++;
	return 1ULL << i;
}

static json_object *latency_between(const json_object *now, const json_object *before)
{
	size_t buckets = json_object_array_length(json_object_object_get(now, "latency_buckets"));
	uint64_t total = get_number(now, "latency_ns") - get_number(before, "latency_ns");
	json_object *latency = must(json_object_new_object());
	uint64_t count = 0;

	for (size_t i = 0; i < buckets; i++)
		count += bucket(now, i) - bucket(before, i);
	put_number(latency, "samples", count);
	if (count) {
		put_number(latency, "mean_ns", total / count);
		put_number(latency, "p50_below_ns", percentile(now, before, count, 50));
		put_number(latency, "p99_below_ns", percentile(now, before, count, 99));
	}
	return latency;
}

static void print_each_p(const json_object *runtime, const char *label, const char *key)
{
	const char *separator = "";
	json_object *p;

	printf(" %s=[", label);
	for_each_element(p, i, json_object_object_get(runtime, "ps")) {
		if (!get_number(p, "active"))
			continue;
		printf("%s%" PRIu64, separator, get_number(p, key));
		separator = " ";
	}
	putchar(']');
}

static void print_line(const json_object *now, const json_object *before, uint64_t elapsed_ns,
		       const json_object *latency)
{
	static const char *const levels[] = {
		"procs", "idle_procs", "threads", "spinning", "idle_threads", "goroutines", NULL
	};
	static const char *const rates[] = { "runs", "steals", "handoffs", "preemptions", NULL };

	printf("%s:", runtime_title(now));
	for (const char *const *key = levels; *key; key++)
		printf(" %s=%" PRIu64, *key, get_number(now, *key));
	printf(" global=%" PRIu64, get_number(now, "global_queued"));
	print_each_p(now, "local", "queued");
	print_each_p(now, "inbox", "inbox");
	for (const char *const *key = rates; *key; key++)
		printf(" %s/s=%.0f", *key,
		       (double)(get_number(now, *key) - get_number(before, *key)) * NS_PER_S /
		       elapsed_ns);

	printf(" latency=");
	if (get_number(latency, "samples")) {
		print_duration(get_number(latency, "mean_ns"));
		printf(" p99<");
		print_duration(get_number(latency, "p99_below_ns"));
	} else {
		putchar('-');
	}
	putchar('\n');
}

static void report(const json_object *now, const json_object *before, uint64_t elapsed_ns,
		   bool json)
{
	json_object *latency = latency_between(now, before), *line;

	if (!json) {
		print_line(now, before, elapsed_ns, latency);
		json_object_put(latency);
		return;
	}
	line = runtime_identity(now);
	json_object_object_foreach(now, key, value)
		json_object_object_add(line, key, json_object_get(value));
	json_object_object_del(line, "latency_ns");
	json_object_object_del(line, "latency_buckets");
	json_object_object_add(line, "latency", latency);
	print_json(line);
}

/* Latency is measured until @control is closed. A runtime may have ended already. */
static void start_measuring(int control, json_object *runtimes)
{
	static bool warned;
	json_object *runtime;

	for_each_element(runtime, i, runtimes) {
		if (dprintf(control, "measure %" PRIu64, get_number(runtime, "runtime")) >= 0 ||
		    errno == ESRCH || warned)
			continue;
		warn("cannot measure latency");
		warned = true;
	}
}

int cmd_stat(const struct options *options)
{
	uint64_t interval_ns = options->nr_args ? parse_seconds(options->args[0]) : GLANCE_NS;
	uint64_t count = options->nr_args ? UINT64_MAX : 1, then, elapsed_ns;
	json_object *before, *now, *runtime, *earlier;
	int control;

	if (options->nr_args > 1)
		count = parse_number(options->args[1], 1, INT64_MAX);
	control = open_kgo_file(RUNTIMES_FILE);
	before = choose_runtimes(options);
	then = now_ns();

	while (count--) {
		start_measuring(control, before);
		sleep_ns(interval_ns);
		now = choose_runtimes(options);
		elapsed_ns = now_ns() - then;
		then += elapsed_ns;
		for_each_element(runtime, i, now) {
			earlier = find_runtime(before, get_number(runtime, "runtime"));
			report(runtime, earlier ?: runtime, elapsed_ns, options->json);
		}
		flush_output();
		json_object_put(before);
		before = now;
	}
	json_object_put(before);
	close(control);
	return EXIT_SUCCESS;
}

static int set_maxprocs(json_object *runtimes, unsigned int maxprocs)
{
	int control = open_kgo_file(RUNTIMES_FILE), status = EXIT_SUCCESS;
	json_object *runtime;

	for_each_element(runtime, i, runtimes) {
		if (dprintf(control, "maxprocs %" PRIu64 " %u", get_number(runtime, "runtime"),
			    maxprocs) >= 0)
			continue;
		if (errno == EBUSY)
			warnx("%s: a goroutine reached no safe point", runtime_title(runtime));
		else
			warn("%s", runtime_title(runtime));
		status = EXIT_FAILURE;
	}
	close(control);
	return status;
}

int cmd_maxprocs(const struct options *options)
{
	unsigned int maxprocs = options->nr_args ? parse_number(options->args[0], 0, UINT_MAX) : 0;
	json_object *runtimes = choose_runtimes(options), *runtime, *line;
	int status = EXIT_SUCCESS;

	if (options->nr_args) {
		status = set_maxprocs(runtimes, maxprocs);
		json_object_put(runtimes);
		runtimes = read_runtimes(options);
	}
	for_each_element(runtime, i, runtimes) {
		if (options->json) {
			line = runtime_identity(runtime);
			put_number(line, "procs", get_number(runtime, "procs"));
			print_json(line);
		} else {
			printf("%s: procs=%" PRIu64 "\n", runtime_title(runtime),
			       get_number(runtime, "procs"));
		}
	}
	json_object_put(runtimes);
	return status;
}
