// SPDX-License-Identifier: MIT
/*
 * A key-value store that speaks the Redis protocol. All of it is in BPF, from
 * kgo-kv.bpf.c on; this process only loads that, and waits.
 */
#include <getopt.h>
#include <libkgo_bpf.h>
#include <stdlib.h>

#include "common/example.h"
#include "kgo-kv.skel.h"

#define DEFAULT_MAX_KEYS 100000

struct settings {
	const char *address;
	uint32_t max_keys;
};

static void usage(int status)
{
	fprintf(status ? stderr : stdout,
		"Usage: kgo-kv --listen HOST:PORT [--max-keys N]\n"
		"  --max-keys N  room for N keys, which takes 1.2 KB each at once; default %d\n",
		DEFAULT_MAX_KEYS);
	exit(status);
}

static struct settings parse_settings(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "max-keys", required_argument, NULL, 'k' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct settings settings = { .max_keys = DEFAULT_MAX_KEYS };
	int option;

	while ((option = getopt_long(argc, argv, "l:h", options, NULL)) != -1) {
		if (option == 'l')
			settings.address = optarg;
		else if (option == 'k')
			settings.max_keys = parse_count("--max-keys", optarg);
		else
			usage(option == 'h' ? 0 : 2);
	}
	if (!settings.address || optind < argc)
		usage(2);
	return settings;
}

int main(int argc, char **argv)
{
	struct settings settings = parse_settings(argc, argv);
	struct kgo *kgo = open_runtime();
	struct kgo_kv_bpf *skel = kgo_kv_bpf__open();
	int64_t listener, server;

	check(skel ? 0 : -errno, "open the goroutines");
	check(bpf_map__set_max_entries(skel->maps.store, settings.max_keys), "size the store");
	check(kgo_load_skeleton(kgo, skel->skeleton), "load the goroutines");
	check(kgo_call(kgo, kgo_op_func(kgo_lookup(kgo, "kv_init"), 0, 0, NULL, 0)), "start");

	listener = listen_on(kgo, settings.address);
	server = check(kgo_call(kgo, kgo_op_serve(listener, kgo_lookup(kgo, "kv"), 0, NULL, 0)),
		       "serve");
	check(kgo_call(kgo, kgo_op_server_wait(server)), "accept");
	kgo_close(kgo);
	kgo_kv_bpf__destroy(skel);
	return 0;
}
