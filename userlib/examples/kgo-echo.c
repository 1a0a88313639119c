// SPDX-License-Identifier: MIT
/*
 * A TCP echo server. Each connection has a goroutine in the kernel, which copies
 * it to itself; this process only sets that up, and waits.
 */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/example.h"

static void usage(int status)
{
	fputs("Usage: kgo-echo --listen HOST:PORT\n", status ? stderr : stdout);
	exit(status);
}

static const char *parse_address(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	const char *address = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "l:h", options, NULL)) == 'l')
		address = optarg;
	if (option != -1 || !address || optind < argc)
		usage(option == 'h' ? 0 : 2);
	return address;
}

int main(int argc, char **argv)
{
	const char *address = parse_address(argc, argv);
	struct kgo *kgo = open_runtime();
	int64_t listener = listen_on(kgo, address);
	int echo = check(kgo_lookup(kgo, "echo"), "find the handler");
	int64_t server = check(kgo_call(kgo, kgo_op_serve(listener, echo, 0, NULL, 0)), "serve");

	check(kgo_call(kgo, kgo_op_server_wait(server)), "accept");
	kgo_close(kgo);
	return 0;
}
