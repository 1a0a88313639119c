// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for sockets and files. */
#include "runtime.h"

static long udp(void *arg)
{
	struct kgo_file *sock = kgo_listen(bench_tasks, SOCK_DGRAM, "127.0.0.1:0");
	const struct bench *b = arg;
	char message[64] = {};
	struct kgo_addr self;
	long ops, ret = PTR_ERR_OR_ZERO(sock) ?: kgo_local_addr(sock, &self) ?:
			kgo_connect(sock, &self, KGO_FOREVER);

	for (ops = 0; ops < b->count && ret >= 0; ops += b->size) {
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_write(sock, message, sizeof(message), KGO_FOREVER);
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_read(sock, message, sizeof(message), KGO_FOREVER);
	}
	return ret < 0 ? ret : ops;
}

BENCH_KGO_ROW(udp)

static const struct bench_row rows[] = {
	{ "udp", udp_row },
	{}
};

const struct bench_group bench_io = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
