// SPDX-License-Identifier: GPL-2.0
/* kgo's rows for sockets and files. */
#include "runtime.h"

#include <linux/fcntl.h>
#include <linux/kstrtox.h>

#include "../read.h"

#define ANY_PORT	"127.0.0.1:0"
#define LINES_BUFFER	4096

/* A UDP socket that is connected to itself. */
static struct kgo_file *open_udp(void)
{
	struct kgo_file *sock = kgo_listen(bench_tasks, SOCK_DGRAM, ANY_PORT);
	struct kgo_addr self;
	int err = PTR_ERR_OR_ZERO(sock) ?: kgo_local_addr(sock, &self) ?:
		  kgo_connect(sock, &self, KGO_FOREVER);

	return err ? ERR_PTR(err) : sock;
}

static long udp(void *arg)
{
	struct kgo_file *sock = open_udp();
	const struct bench *b = arg;
	char message[64] = {};
	long ops, ret = PTR_ERR_OR_ZERO(sock);

	for (ops = 0; ops < b->count && ret >= 0; ops += b->size) {
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_write(sock, message, sizeof(message), KGO_FOREVER);
		for (long i = b->size; i && ret >= 0; i--)
			ret = kgo_read(sock, message, sizeof(message), KGO_FOREVER);
	}
	return ret < 0 ? ret : ops;
}

BENCH_KGO_ROW(udp)

static int read_key(struct kgo_buf *buf, long expected)
{
	char tag[4], *text;
	long key;

	if (kgo_buf_peek(buf, 1, &text) < 1 || *text != 'k' ||
	    kgo_buf_read_full(buf, tag, sizeof(tag)) || kgo_buf_read_line(buf, &text) < 0)
		return -EIO;
	return kstrtol(text, 10, &key) ?: bench_expect(key == expected);
}

static long lines(void *arg)
{
	struct kgo_file *sock = open_udp();
	struct kgo_buf *buf = IS_ERR(sock) ? ERR_CAST(sock) : kgo_buf_create(sock, LINES_BUFFER);
	const struct bench *b = arg;
	int err = 0;
	long ops;

	if (IS_ERR(buf))
		return PTR_ERR(buf);
	for (ops = 0; ops < b->count && !err; ops += b->size) {
		for (long i = 0; i < b->size && !err; i++)
			err = kgo_buf_write(buf, "key ", 4) ?: kgo_buf_printf(buf, "%ld\n", i);
		err = err ?: kgo_buf_flush(buf) ?: kgo_buf_wait_readable(buf);
		for (long i = 0; i < b->size && !err; i++)
			err = read_key(buf, i);
	}
	return kgo_buf_destroy(buf) ?: err ?: ops;
}

BENCH_KGO_ROW(lines)

static bool converse(struct kgo_file *client, struct kgo_file *server)
{
	struct kgo_addr local, peer;
	struct iov_iter out, in;
	char byte = 0;
	const struct kvec vec = { &byte, 1 };

	iov_iter_kvec(&out, ITER_SOURCE, &vec, 1, 1);
	iov_iter_kvec(&in, ITER_DEST, &vec, 1, 1);
	return !kgo_set_option(client, SOL_SOCKET, SO_KEEPALIVE, 1) &&
	       !kgo_local_addr(client, &local) && !kgo_peer_addr(server, &peer) &&
	       local.in.sin_port == peer.in.sin_port &&
	       kgo_send(client, &out, 0, NULL, KGO_FOREVER) == 1 &&
	       !kgo_shutdown(client, SHUT_WR) && !kgo_wait_readable(server, KGO_FOREVER) &&
	       kgo_recv(server, &in, 0, NULL, KGO_FOREVER) == 1;
}

static int dial_once(struct kgo_file *listener, const char *address)
{
	struct kgo_file *server, *client = kgo_dial(NULL, SOCK_STREAM, address, KGO_FOREVER);
	int err;

	if (IS_ERR(client))
		return PTR_ERR(client);
	server = kgo_accept(NULL, listener, KGO_FOREVER);
	err = PTR_ERR_OR_ZERO(server);
	if (!err) {
		err = bench_expect(converse(client, server));
		kgo_close(server);
	}
	kgo_close(client);
	return err;
}

static long dial(void *arg)
{
	struct kgo_file *listener = kgo_listen(bench_tasks, SOCK_STREAM, ANY_PORT);
	char address[sizeof("127.0.0.1:65535")];
	const struct bench *b = arg;
	struct kgo_addr self;
	int err = PTR_ERR_OR_ZERO(listener) ?: kgo_local_addr(listener, &self);

	if (!err)
		scnprintf(address, sizeof(address), "%pISp", &self.sa);
	for (long i = b->count; i && !err; i--)
		err = dial_once(listener, address);
	return err ?: b->count;
}

BENCH_KGO_ROW(dial)

static long write_sync(void *arg)
{
	struct kgo_file *file = kgo_open(bench_tasks, SCRATCH_DIR, O_TMPFILE | O_WRONLY, 0600);
	static char block[READ_SIZE];
	const struct kvec vec = { block, READ_SIZE };
	int err = PTR_ERR_OR_ZERO(file);
	const struct bench *b = arg;
	struct iov_iter iter;
	ssize_t ret;

	for (long i = 0; i < b->count && !err; i++) {
		iov_iter_kvec(&iter, ITER_SOURCE, &vec, 1, READ_SIZE);
		ret = kgo_write_iter(file, &iter, 0, KGO_FOREVER);
		err = ret < 0 ? ret : bench_expect(ret == READ_SIZE) ?: kgo_fsync(file, false);
	}
	return err ?: b->count;
}

BENCH_KGO_ROW(write_sync)

static const struct bench_row rows[] = {
	{ "udp", udp_row },
	{ "lines", lines_row },
	{ "dial", dial_row },
	{ "write-sync", write_sync_row },
	{}
};

const struct bench_group bench_io = {
	.impl		= "kgo-c",
	.setup		= bench_kgo_setup,
	.teardown	= bench_kgo_teardown,
	.rows		= rows,
};
