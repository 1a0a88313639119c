// SPDX-License-Identifier: GPL-2.0
/* The driver for the rows in rows.bpf.c; Documentation/performance.rst has its protocol. */
#include <libkgo_bpf.h>
#include <unistd.h>

#include "../files.h"
#include "../func.h"
#include "rows.skel.h"

static const struct row {
	const char *name;
	const char *func;
	int percentile;		/* of the samples; or 0 */
	bool memory;
	struct files (*open)(struct kgo *kgo);
	/* If set, the process repeats the function, and keeps the time. */
	long (*loop)(struct kgo *kgo, const char *func, long count);
} rows[] = {
	{ .name = "spawn", "spawn" },
	{ .name = "yield", "yield" },
	{ .name = "independent", "independent" },
	{ .name = "pingpong", "pingpong" },
	{ .name = "skynet", "skynet" },
	{ .name = "mpmc", "mpmc" },
	{ .name = "select4", "selects" },
	{ .name = "select", "selects" },
	{ .name = "message", "message" },
	{ .name = "sleep", "sleeps" },
	{ .name = "buffered", "buffered" },
	{ .name = "lock", "lock" },
	{ .name = "read-lock", "read_lock" },
	{ .name = "semaphore", "semaphore" },
	{ .name = "group", "group" },
	{ .name = "timer", "timer" },
	{ .name = "udp", "pass_messages", .open = open_udp },
	{ .name = "pipe", "pass_messages", .open = open_pipe },
	{ .name = "read-cached", "read_disk", .open = open_cached },
	{ .name = "read-direct", "read_disk", .open = open_direct },
	{ .name = "chan", "chan_life" },
	{ .name = "ticker", "ticker" },
	{ .name = "try-lock", "try_locks" },
	{ .name = "park", "park" },
	{ .name = "cancel", "cancel" },
	{ .name = "check", "check" },
	{ .name = "spawn-limit", "spawn_limit" },
	{ .name = "func", "report", .loop = run_reporter },
	{ .name = "eventfd", "pass_messages", .open = open_eventfd },
	{ .name = "lines", "lines", .open = open_udp },
	{ .name = "dial", "dial", .open = open_listener },
	{ .name = "write-sync", "write_sync", .open = open_scratch },
	{ .name = "mutex", "mutex" },
	{ .name = "timer-churn", "timer_churn" },
	{ .name = "timer-idle-p50", "timer_idle", .percentile = 50 },
	{ .name = "timer-idle-p99", "timer_idle", .percentile = 99 },
	{ .name = "timer-busy-p50", "timer_busy", .percentile = 50 },
	{ .name = "timer-busy-p99", "timer_busy", .percentile = 99 },
	{ .name = "parked", "parked", .memory = true },
	{}
};

/* With the pages on each CPU's own lists, which /proc/meminfo leaves out. */
static int64_t free_bytes(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "r");
	long long pages = 0, n;
	char line[128];

	if (!zones)
		err(1, "/proc/zoneinfo");
	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, " pages free %lld", &n) == 1 ||
		    sscanf(line, " count: %lld", &n) == 1)
			pages += n;
	fclose(zones);
	return pages * getpagesize();
}

/* Returns the operations done, and sets *@amount to the time or memory that they took. */
static long run(struct kgo *kgo, const struct row *row, long procs, long count, int64_t *amount)
{
	int64_t group = kgo_call(kgo, kgo_op_group_make(0, 0, 0));
	struct kgo_sqe op = kgo_op_func(kgo_lookup(kgo, row->func), count, group, NULL, 0);
	int64_t before = free_bytes();
	long long start = now_ns();
	long ops;

	if (row->loop) {
		ops = row->loop(kgo, row->func, count);
		*amount = now_ns() - start;
	} else {
		op.arg2 = procs;
		ops = check(kgo_call_value(kgo, op, amount), row->name);
	}
	if (row->memory)
		*amount = before - free_bytes();
	kgo_call(kgo, kgo_op_group_cancel(group));
	kgo_call(kgo, kgo_op_group_wait(group));
	kgo_call(kgo, kgo_op_close(group));
	return ops;
}

static void measure(struct kgo *kgo, const struct row *row, long procs, long warmup, long count,
		    long size)
{
	struct rows_bpf *skel = rows_bpf__open();
	int64_t amount;
	long ops;

	if (!skel)
		err(1, "open");
	skel->rodata->size = size;
	check(kgo_load_skeleton(kgo, skel->skeleton), "load");
	check(kgo_set_maxprocs(kgo, procs), "set maxprocs");
	if (row->open) {
		struct files files = row->open(kgo);

		skel->bss->file_in = files.in;
		skel->bss->file_out = files.out;
		skel->bss->message_len = files.message_len;
		sprintf(skel->bss->address, "127.0.0.1:%u", ntohs(files.address.sin_port));
	}
	if (warmup)
		run(kgo, row, procs, warmup, &amount);
	ops = run(kgo, row, procs, count, &amount);
	if (row->percentile) {
		amount = percentile(skel->bss->samples, ops, row->percentile);
		ops = 1;
	}
	printf("%lld %ld\n", (long long)amount, ops);
}

int main(int argc, char **argv)
{
	const struct row *row;
	struct kgo *kgo;

	check(kgo_open(&kgo, NULL), "open");
	if (argc == 1) {
		for (row = rows; row->name && kgo_features(kgo) & KGO_FEATURE_BPF; row++)
			printf("%s kgo-bpf\n", row->name);
		return 0;
	}
	if (argc != 7)
		errx(1, "usage: bench-bpf [CASE IMPL PROCS WARMUP COUNT SIZE]");

	for (row = rows; row->name && strcmp(row->name, argv[1]); row++)
		;
	if (!row->name)
		errx(1, "no row for %s by %s", argv[1], argv[2]);
	measure(kgo, row, parse_count(argv[3]), parse_count(argv[4]), parse_count(argv[5]),
		parse_count(argv[6]));
	return 0;
}
