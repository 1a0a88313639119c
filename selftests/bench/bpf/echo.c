// SPDX-License-Identifier: GPL-2.0
/* An echo server with a BPF goroutine for each connection. */
#include <libkgo_bpf.h>

#include "../echo/net.h"
#include "echo.skel.h"

int main(int argc, char **argv)
{
	struct echo_bpf *skel = echo_bpf__open();
	int64_t listener, server;
	struct kgo *kgo;

	check(skel ? kgo_open(&kgo, NULL) : -errno, "open");
	check(kgo_load_skeleton(kgo, skel->skeleton), "load");
	listener = kgo_import(kgo, net_listen(argc, argv));
	server = kgo_call(kgo, kgo_op_serve(listener, kgo_lookup(kgo, "echo"), 0, NULL, 0));
	return check(server < 0 ? server : kgo_call(kgo, kgo_op_server_wait(server)), "serve");
}
