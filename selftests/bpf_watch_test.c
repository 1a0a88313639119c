// SPDX-License-Identifier: GPL-2.0
/* What kgoctl shows of BPF goroutines, which are in bpf/watched.bpf.c. */
#include <poll.h>
#include <regex.h>
#include <signal.h>

#include "bpf/objects.h"
#include "common/fixture.h"

#define TRIES 300

static char output[16384];

/* Its process id is the first line of what it prints. */
static FILE *start_kgoctl(const char *arguments)
{
	char command[256];
	FILE *kgoctl;

	snprintf(command, sizeof(command), "echo $$; exec \"$KGO_BIN/kgoctl\" --pid %d %s",
		 getpid(), arguments);
	kgoctl = popen(command, "r");
	require(kgoctl);
	return kgoctl;
}

static void run_kgoctl(const char *arguments)
{
	FILE *kgoctl = start_kgoctl(arguments);

	output[fread(output, 1, sizeof(output) - 1, kgoctl)] = '\0';
	require(!pclose(kgoctl));
}

static bool printed(const char *pattern)
{
	regex_t regex;
	bool found;

	require(!regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE));
	found = !regexec(&regex, output, 0, NULL, 0);
	regfree(&regex);
	return found;
}

FIXTURE(watch) { struct kgo *kgo; };

FIXTURE_SETUP(watch)
{
	if (!kernel_has_bpf())
		SKIP(return, "the kernel cannot run BPF goroutines");
	self->kgo = open_default();
	must(kgo_load_object(self->kgo, open_object("watched")));
}

FIXTURE_TEARDOWN(watch)
{
	kgo_close(self->kgo);
}

TEST_F_TIMEOUT(watch, a_dump_has_source_lines, 120)
{
	ASSERT_EQ(via_ring(self->kgo, func_op(self->kgo, "parent", 0, NULL)), 0);
	for (int i = 0; i < TRIES && !printed("^goroutine [0-9]+ \\[sleep.*compact"); i++)
		run_kgoctl("dump");

	EXPECT_TRUE(printed("^\tbpf_prog_[0-9a-f]+_doze\\+.*\n"
			    "\t\t.*kgo/bpf/goroutine.h:[0-9]+: .*sleep.*\n"
			    "\t\tnear .*watched.bpf.c:9: return kgo_sleep.*\n"
			    "\tbpf_prog_[0-9a-f]+_child\\+.*\n"
			    "\t\t.*watched.bpf.c:14: return doze\\(args->arg\\) \\+ 1;$"))
		TH_LOG("%s", output);
	EXPECT_TRUE(printed("^\tspawned at bpf_prog_[0-9a-f]+_parent\\+.*\n"
			    "\t\t.*watched.bpf.c:19: return kgo_spawn"));
	run_kgoctl("dump --json");
	EXPECT_TRUE(printed("watched.bpf.c\",\"line\":14,\"source\":\"return doze"));
}

/* The line has an escape sequence, quotes, a newline and a byte that is not UTF-8. */
static void expect_log(struct __test_metadata *_metadata, struct kgo *kgo, const char *arguments,
		       const char *pattern)
{
	FILE *kgoctl = start_kgoctl(arguments);
	struct pollfd line = { .fd = fileno(kgoctl), .events = POLLIN };
	pid_t pid;

	require(fgets(output, sizeof(output), kgoctl));
	pid = atoi(output);
	do
		require(!via_ring(kgo, func_op(kgo, "say", 42, NULL)));
	while (!poll(&line, 1, 100));
	require(fgets(output, sizeof(output), kgoctl));
	EXPECT_TRUE(printed(pattern))
		TH_LOG("%s", output);

	kill(pid, SIGINT);
	while (fgetc(kgoctl) != EOF)
		;
	EXPECT_EQ(pclose(kgoctl), 0);
}

TEST_F_TIMEOUT(watch, log_lines_stay_text, 120)
{
	expect_log(_metadata, self->kgo, "log",
		   "\\(bpf_watch_test, pid [0-9]+\\) goroutine [0-9]+: \\\\x1b\\[2J\"42\"\\\\x0a\\\\xff$");
	expect_log(_metadata, self->kgo, "log --json",
		   "\"goroutine\":[0-9]+,\"text\":\"\\\\\\\\x1b\\[2J\\\\\"42\\\\\"\\\\\\\\x0a");
}

TEST_HARNESS_MAIN
