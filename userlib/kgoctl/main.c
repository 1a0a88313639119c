// SPDX-License-Identifier: MIT
/* kgoctl: see what kgo's scheduler is doing. */
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "kgoctl.h"

#define BUFFER_MIB_DEFAULT	32
#define BUFFER_MIB_MAX		65536

static const char usage[] =
	"Usage: kgoctl COMMAND [OPTION]...\n"
	"See what kgo's scheduler is doing.\n"
	"\n"
	"  stat [INTERVAL [COUNT]]   a line for each runtime, once or every INTERVAL seconds\n"
	"  dump                      every goroutine and its backtrace, like ones together\n"
	"  trace [-- PROGRAM...]     record a timeline for https://ui.perfetto.dev (as root)\n"
	"  log [-- PROGRAM...]       follow the log lines of BPF goroutines (as root)\n"
	"  maxprocs [N]              show or set the number of Ps; 0 is one for each CPU\n"
	"\n"
	"  -p, --pid PID             only the runtimes of this process\n"
	"  -r, --runtime ID          only this runtime\n"
	"  -j, --json                print a JSON object on each line\n"
	"  -a, --all                 dump: print each goroutine by itself\n"
	"  -d, --duration SECONDS    trace, log: stop after this long\n"
	"  -b, --buffer MIB          trace: room for events (default: 32)\n"
	"  -o, --output FILE         trace: where to write (default: kgo-trace.json)\n"
	"  -h, --help                print this help\n"
	"\n"
	"trace and log also stop on Ctrl-C, and when PROGRAM exits. Users see only their own\n"
	"runtimes. The exit status is 1 after a failure, and 2 for a wrong command line.\n";

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *options;	/* beside those that all take */
	int max_args;
} commands[] = {
	{ "stat",	cmd_stat,	"",	2 },
	{ "dump",	cmd_dump,	"a",	0 },
	{ "trace",	cmd_trace,	"dbo",	INT_MAX },
	{ "log",	cmd_log,	"d",	INT_MAX },
	{ "maxprocs",	cmd_maxprocs,	"",	1 },
	{}
};

static const struct option long_options[] = {
	{ "pid",	required_argument,	NULL, 'p' },
	{ "runtime",	required_argument,	NULL, 'r' },
	{ "json",	no_argument,		NULL, 'j' },
	{ "all",	no_argument,		NULL, 'a' },
	{ "duration",	required_argument,	NULL, 'd' },
	{ "buffer",	required_argument,	NULL, 'b' },
	{ "output",	required_argument,	NULL, 'o' },
	{ "help",	no_argument,		NULL, 'h' },
	{}
};

/* Sets @given for each option letter that is. */
static void parse_options(int argc, char **argv, struct options *options, bool given[CHAR_MAX])
{
	int letter;

	while ((letter = getopt_long(argc, argv, "p:r:jad:b:o:h", long_options, NULL)) != -1) {
		given[letter] = true;
		switch (letter) {
		case 'p':
			options->pid = parse_number(optarg, 1, INT_MAX);
			break;
		case 'r':
			options->runtime = parse_number(optarg, 1, INT64_MAX);
			break;
		case 'j':
			options->json = true;
			break;
		case 'a':
			options->all = true;
			break;
		case 'd':
			options->duration_ns = parse_seconds(optarg);
			break;
		case 'b':
			options->buffer_mib = parse_number(optarg, 1, BUFFER_MIB_MAX);
			break;
		case 'o':
			options->output = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			flush_output();
			exit(EXIT_SUCCESS);
		default:
			errx(EXIT_USAGE, "see kgoctl --help");
		}
	}
}

int main(int argc, char **argv)
{
	struct options options = { .output = "kgo-trace.json", .buffer_mib = BUFFER_MIB_DEFAULT };
	const struct command *command = commands;
	bool given[CHAR_MAX] = {};
	int status;

	parse_options(argc, argv, &options, given);
	if (optind == argc) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	while (command->name && strcmp(command->name, argv[optind]))
		command++;
	if (!command->name)
		errx(EXIT_USAGE, "no command is called '%s'; see kgoctl --help", argv[optind]);

	for (const struct option *option = long_options; option->name; option++)
		if (given[option->val] && !strchr("prj", option->val) &&
		    !strchr(command->options, option->val))
			errx(EXIT_USAGE, "%s does not take --%s", command->name, option->name);
	options.args = argv + optind + 1;
	options.nr_args = argc - optind - 1;
	if (options.nr_args > command->max_args)
		errx(EXIT_USAGE, "%s does not take '%s'", command->name,
		     options.args[command->max_args]);

	status = command->run(&options);
	flush_output();
	return status;
}
