// SPDX-License-Identifier: GPL-2.0
/* Runs the stages of "make stress", with kgo loaded. See Documentation/testing.rst. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "stress.h"

#define KCOV		"/sys/kernel/debug/kcov"
#define FAILSLAB	"/sys/kernel/debug/failslab"

static const struct stage {
	const char *name;
	void (*run)(void);
	unsigned int weight;	/* its share of the time */
	const char *needs;	/* a file, which not every kernel has */
} stages[] = {
	/* First, since the first memory cgroup patches code, which can make QEMU start again. */
	{ "oom",	run_out_of_memory,	1, NULL },
	{ "lifecycle",	load_and_unload,	3, NULL },
	{ "load-faults", fail_to_load,		1, FAILSLAB },
	{ "torture",	torture,		6, NULL },
	{ "fuzz",	fuzz_abi,		5, KCOV },
	{ "parsers",	fuzz_servers,		1, NULL },
	{ "faults",	inject_faults,		4, FAILSLAB },
};

struct totals *totals;
static int64_t stage_start, stage_length;

void start_clock(void)
{
	stage_start = kgo_after(0);
}

bool within(double share)
{
	return kgo_after(0) - stage_start < share * stage_length;
}

bool has_time(void)
{
	return within(1);
}

pid_t fork_child(void)
{
	unsigned int seed = random();
	pid_t pid = must_sys(fork());

	if (!pid) {
		must_sys(prctl(PR_SET_PDEATHSIG, SIGKILL));
		srandom(seed);
	}
	return pid;
}

int load_module(const char *name, const char *parameters)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "stripped/%s", name);
	return insert_module(path, parameters);
}

/* A runtime or a BPF program that has just ended holds kgo for a little longer. */
int unload_module(const char *name)
{
	int err;

	(void)eventually((err = syscall(SYS_delete_module, name, 0) ? -errno : 0) != -EAGAIN);
	return err;
}

int set(const char *path, const char *format, ...)
{
	int fd = must_sys(open(path, O_WRONLY)), err;
	va_list args;

	va_start(args, format);
	err = vdprintf(fd, format, args) < 0 ? -errno : 0;
	va_end(args);
	close(fd);
	return err;
}

int count_lines(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "r");
	char line[512];
	int lines = 0;

	require(file);
	while (fgets(line, sizeof(line), file))
		lines += !strncmp(line, prefix, strlen(prefix));
	fclose(file);
	return lines;
}

void await_teardown(void)
{
	require(eventually(count_lines("/proc/kgo/runtimes", "runtime:") == 1));
}

static bool is_chosen(const struct stage *stage, char *const *names)
{
	bool named = !*names;

	for (; *names; names++)
		named |= !strcmp(*names, stage->name);
	return named && (!stage->needs || !access(stage->needs, F_OK));
}

static void report(const char *name, struct totals since)
{
	printf("%s: %" PRIu64 " operations, %" PRIu64 " faults injected\n", name,
	       totals->operations - since.operations, totals->faults - since.faults);
}

/* In a process of its own, so that nothing is left of it for the next. */
static void run_stage(const struct stage *stage, unsigned int seed)
{
	struct totals before = *totals;
	pid_t pid;

	start_clock();
	pid = fork_child();
	if (!pid) {
		srandom(seed);
		stage->run();
		exit(0);
	}
	if (wait_for(pid))
		errx(1, "%s failed, with seed %u", stage->name, seed);
	await_teardown();
	report(stage->name, before);
}

int main(int argc, char **argv)
{
	unsigned int seconds, seed, weights = 0;

	if (argc < 3 || sscanf(argv[1], "%u", &seconds) != 1 || sscanf(argv[2], "%u", &seed) != 1)
		errx(2, "usage: kgo-stress SECONDS SEED [STAGE]...");
	for (size_t i = 0; i < ARRAY_SIZE(stages); i++)
		weights += is_chosen(&stages[i], argv + 3) * stages[i].weight;
	if (!weights)
		errx(2, "no such stage runs on this kernel");

	setlinebuf(stdout);
	signal(SIGPIPE, SIG_IGN);
	totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	require(totals != MAP_FAILED);
	printf("seed %u\n", seed);
	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		stage_length = 1000 * MS * seconds * stages[i].weight / weights;
		if (is_chosen(&stages[i], argv + 3))
			run_stage(&stages[i], seed);
	}
	report("in all", (struct totals){});
	return 0;
}
