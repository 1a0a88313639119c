// SPDX-License-Identifier: MIT
/*
 * A TCP proxy. For each connection, a goroutine in the kernel dials the target and
 * copies both ways, passing half-closes on. This process only waits for a signal.
 */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/example.h"

#define TARGETS_MAX 16

struct config {
	const char *listen;
	const char *to;
	uint64_t connect_ns;
	uint64_t drain_ns;
};

static void usage(int status)
{
	fputs("Usage: kgo-proxy --listen HOST:PORT --to HOST:PORT [OPTION]...\n"
	      "  --connect-timeout SECONDS  how long to try each of the target's addresses (10)\n"
	      "  --drain-timeout SECONDS    how long connections may last after SIGTERM (30)\n",
	      status ? stderr : stdout);
	exit(status);
}

static struct config parse_config(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "to", required_argument, NULL, 't' },
		{ "connect-timeout", required_argument, NULL, 'c' },
		{ "drain-timeout", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct config config = { .connect_ns = 10 * NSEC_PER_SEC, .drain_ns = 30 * NSEC_PER_SEC };
	int option;

	while ((option = getopt_long(argc, argv, "l:t:h", options, NULL)) != -1) {
		if (option == 'l')
			config.listen = optarg;
		else if (option == 't')
			config.to = optarg;
		else if (option == 'c')
			config.connect_ns = parse_seconds("--connect-timeout", optarg);
		else if (option == 'd')
			config.drain_ns = parse_seconds("--drain-timeout", optarg);
		else
			usage(option == 'h' ? 0 : 2);
	}
	if (!config.listen || !config.to || optind < argc)
		usage(2);
	return config;
}

/* Fill in those of the target's addresses that this process may dial, and return how many. */
static size_t find_targets(struct kgo *kgo, const char *to, struct kgo_sockaddr *targets)
{
	size_t found = resolve(to, targets, TARGETS_MAX), usable = 0;
	int err = 0;

	for (size_t i = 0; i < found; i++) {
		err = kgo_allow_dial(kgo, SOCK_STREAM, &targets[i]);
		if (!err)
			targets[usable++] = targets[i];
	}
	if (!usable)
		errx(1, "cannot reach %s: %s", to, strerror(-err));
	return usable;
}

static void drain(struct kgo *kgo, int64_t server, uint64_t timeout_ns)
{
	struct kgo_sqe op = kgo_with_deadline(kgo_op_server_drain(server), kgo_after(timeout_ns));
	struct kgo_server_counters counters;
	int64_t result = kgo_call(kgo, op);

	if (result == -ETIMEDOUT)
		warnx("cut off the connections that were left");
	else
		check(result, "drain");
	check(kgo_call(kgo, kgo_op_server_stats(server, &counters)), "read the counters");
	warnx("%llu connections, %llu failed", counters.accepted, counters.failed);
}

int main(int argc, char **argv)
{
	const struct config config = parse_config(argc, argv);
	struct kgo_sockaddr targets[TARGETS_MAX];
	struct kgo *kgo = open_runtime();
	size_t size = find_targets(kgo, config.to, targets) * sizeof(*targets);
	int proxy = check(kgo_lookup(kgo, "proxy"), "find the handler");
	int64_t listener, server;
	sigset_t stop;
	int signal;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	listener = listen_on(kgo, config.listen);
	server = kgo_call(kgo, kgo_op_serve(listener, proxy, config.connect_ns, targets, size));
	check(server, "serve");

	sigwait(&stop, &signal);
	/* From here on, new clients are refused, and a second signal ends it at once. */
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	check(kgo_call(kgo, kgo_op_close(listener)), "close the listener");
	drain(kgo, server, config.drain_ns);
	kgo_close(kgo);
	return 0;
}
