/* SPDX-License-Identifier: GPL-2.0 */
/* The rows for sockets and files. */
#ifndef BENCH_IO_BPF_H
#define BENCH_IO_BPF_H

#include "../read.h"
#include "row.bpf.h"

#define LINES_BUFFER	4096

/* As in libc's headers, which do not compile for BPF. */
#define SOL_SOCKET	1
#define SO_KEEPALIVE	9

/* For the cases that have files. */
long file_in, file_out;
__u64 message_len;
char address[sizeof("127.0.0.1:65535")];

ROW(pass_messages, args)
{
	__u64 batches = args->arg / size;
	__u64 message[8] = { 1 };	/* the only value that an eventfd takes */

	kgo_for(batch, batches) {
		kgo_for(i, size)
			if (kgo_write(file_out, message, message_len, KGO_FOREVER) < 0)
				return -EIO;
		kgo_for(i, size)
			if (kgo_read(file_in, message, message_len, KGO_FOREVER) < 0)
				return -EIO;
	}
	return batches * size;
}

struct block {
	char data[READ_SIZE];
};

KGO_FUNC(reader, args)
{
	struct block *block = kgo_local(struct block);

	if (!block)
		return -ENOMEM;
	kgo_for(i, args->arg)
		if (kgo_pread(file_in, block->data, READ_SIZE,
			      read_offset(args->arg2 + i * READ_DEPTH), KGO_FOREVER) != READ_SIZE)
			return -EIO;
	return 0;
}

ROW(read_disk, args)
{
	__u64 each = args->arg / READ_DEPTH;

	kgo_for(first, READ_DEPTH)
		if (kgo_spawn(tasks, reader, .arg = each, .arg2 = first))
			return -EAGAIN;
	return finish(tasks, each * READ_DEPTH);
}

ROW(lines, args)
{
	kgo_buf buf = kgo_buf_create(file_in, LINES_BUFFER);
	__u64 batches = args->arg / size;
	char tag[4];
	long key;

	kgo_for(batch, batches) {
		kgo_for(i, size)
			if (kgo_buf_write(buf, "key ", 4) || kgo_buf_printf(buf, "%d\n", i))
				return -EIO;
		if (kgo_buf_flush(buf) || kgo_buf_wait_readable(buf))
			return -EIO;
		kgo_for(i, size)
			if (kgo_at(kgo_buf_peek(buf, 1), 0) != 'k' ||
			    kgo_buf_read_full(buf, tag, sizeof(tag)) ||
			    kgo_parse_int(kgo_buf_read_line(buf), 10, &key) || key != i)
				return -EILSEQ;
	}
	return kgo_buf_destroy(buf) ?: batches * size;
}

ROW(dial, args)
{
	struct kgo_address local, peer;
	char byte[1] = {};

	kgo_for(i, args->arg) {
		kgo_handle client = kgo_dial(SOCK_STREAM, address, KGO_FOREVER);
		kgo_handle server = client < 0 ? client : kgo_accept(file_in, KGO_FOREVER);

		if (server < 0)
			return server;
		if (kgo_set_option(client, SOL_SOCKET, SO_KEEPALIVE, 1) ||
		    kgo_local_addr(client, &local) || kgo_peer_addr(server, &peer) ||
		    local.port != peer.port || kgo_send(client, byte, 1, NULL, KGO_FOREVER) != 1 ||
		    kgo_shutdown(client, SHUT_WR) || kgo_wait_readable(server, KGO_FOREVER) ||
		    kgo_recv(server, byte, 1, NULL, KGO_FOREVER) != 1 ||
		    kgo_close(server) || kgo_close(client))
			return -EILSEQ;
	}
	return args->arg;
}

ROW(write_sync, args)
{
	struct block *block = kgo_local(struct block);

	if (!block)
		return -ENOMEM;
	kgo_for(i, args->arg)
		if (kgo_pwrite(file_out, block->data, READ_SIZE, 0, KGO_FOREVER) != READ_SIZE ||
		    kgo_fsync(file_out, false))
			return -EIO;
	return args->arg;
}

#endif /* BENCH_IO_BPF_H */
